import { asText, isObject, type Json } from '../model/json.js';
import { outlineOf } from '../schema/outline.js';
import { clip, firstSentence, plainProse } from '../schema/prose.js';
import type { Shape } from '../schema/shape.js';
import { structureWithin } from '../schema/sketch.js';
import { selectFor } from './cut.js';
import { isIdentity, type Role, roleOf, wordsOf } from './field-roles.js';

// The fields of a result in a line, such as `{total, items[]{id, state(open|closed), author{login, …}}}`.

/** A value, or what a definition says of one. Its fields are read only if it gets room. */
export interface Outlined {
  /** `[]` for each list around its fields, and `.*` for each map. */
  marks: string;
  fields?: (() => (readonly [string, Outlined])[]) | undefined;
  isRequired?: boolean | undefined;
  /** Its few values. */
  values?: string | undefined;
  meaning?: (() => string) | undefined;
}

interface Entry {
  name: string;
  of: Outlined;
  parent: Entry | undefined;
  /** What its fields lose in worth by lying this deep. */
  distance: number;
  level: number;
  worth: number;
  isShown: boolean;
  hints: string[];
  children: Entry[];
}

const WORTH: Record<Role, number> = {
  name: 9,
  state: 8,
  id: 7,
  kind: 6,
  time: 5.5,
  text: 5,
  other: 5,
  reference: 4,
  link: 0,
};
const STRUCTURE_WORTH = 5.2;
const PER_LEVEL = 1.2;
/** Each field that is named lowers its siblings by this, so that one large structure does not take all the room. */
const PER_SIBLING = 0.12;
/** A reply that is mostly one list has few fields around it. */
const MAX_ENVELOPE_FIELDS = 8;
/** Of a list, so many items are read for their fields, and of an object so many fields. */
const MAX_READ = 200;
const MAX_VALUES_CHARS = 60;
const MAX_MEANING_CHARS = 70;

const labelOf = ({ name, of, parent }: Entry): string => `${parent ? selectFor([name.slice(0, 80)]) : ''}${of.marks}`;

function ownWorth(name: string, { fields, isRequired }: Outlined): number {
  const role = roleOf(name);
  if (role === 'link') return WORTH.link;
  // `schedulerName` is seldom what names a record, nor `resizeStatus` its state.
  const isQualified = (role === 'name' || role === 'state' || role === 'kind') && wordsOf(name).includes('_');
  const worth = isQualified ? WORTH.other + 0.4 : WORTH[role];
  return Math.max(worth, fields ? STRUCTURE_WORTH : 0) + (isRequired ? 1.5 : 0);
}

function open(entry: Entry): Entry[] {
  const fields = entry.of.fields?.().slice(0, MAX_READ) ?? [];
  const isThing = fields.some(([name]) => isIdentity(name));
  const isEnvelope = !entry.parent && !entry.of.marks && !isThing && fields.length <= MAX_ENVELOPE_FIELDS;
  // Of another thing that a record refers to, only the name matters at first.
  const isOther = isThing && entry.distance > 0 && fields.some(([name]) => /^id$/i.test(name));
  const isBulk = ({ fields: inner, marks }: Outlined): boolean => isEnvelope && inner !== undefined && marks !== '';
  const hasBulk = fields.some(([, of]) => isBulk(of));
  entry.children = fields.map(([name, of]) => {
    const own = isBulk(of) ? WORTH.name : ownWorth(name, of);
    const worth = own - entry.distance - (isOther && own < WORTH.state ? PER_LEVEL : 0);
    const distance = entry.distance + (isBulk(of) ? 0 : hasBulk ? 1.5 * PER_LEVEL : PER_LEVEL);
    return {
      name,
      of,
      parent: entry,
      level: entry.level + 1,
      distance,
      worth,
      isShown: false,
      hints: [],
      children: [],
    };
  });
  return entry.children;
}

function write(entry: Entry): string {
  const shown = entry.children.filter(({ isShown }) => isShown).map(write);
  if (shown.length < entry.children.length) shown.push('…');
  const hint = entry.hints.length > 0 ? `(${entry.hints.join(': ')})` : '';
  return `${labelOf(entry)}${hint}${shown.length > 0 ? `{${shown.join(', ')}}` : ''}`;
}

/** What the definition says of a field, unless the name says as much. */
function meaningOf({ name, of }: Entry): string | undefined {
  const isPlain = ['name', 'id', 'link', 'time', 'text'].includes(roleOf(name));
  const meaning = isPlain ? undefined : of.meaning?.();
  const said = meaning?.toLowerCase();
  return wordsOf(name)
    .split('_')
    .every((word) => said?.includes(word.replace(/s$/, '')))
    ? undefined
    : meaning;
}

/** In characters. */
export interface OutlineRoom {
  names: number;
  /** Hints get this, and what the names leave. */
  hints?: number;
  /** Every field at one level comes before any further in. */
  isByLevel?: boolean;
}

/** Names the fields that are worth most. */
export function writeOutline(of: Outlined, { names, hints = 0, isByLevel }: OutlineRoom): string {
  const root: Entry = {
    name: '',
    of,
    parent: undefined,
    level: 0,
    distance: 0,
    worth: 0,
    isShown: true,
    hints: [],
    children: [],
  };
  const waiting = [...open(root)];
  const shown: Entry[] = [];
  let left = names;
  const rank = ({ worth, level }: Entry): number => (isByLevel ? worth - level * 100 : worth);
  while (waiting.length > 0) {
    const next = waiting.reduce((best, entry) => (rank(entry) > rank(best) ? entry : best));
    const values = roleOf(next.name) === 'state' ? next.of.values : undefined;
    const cost = labelOf(next).length + (next.of.fields ? 7 : 2) + (values ? values.length + 2 : 0);
    if (cost > left) break;
    left -= cost;
    next.isShown = true;
    if (values) next.hints.push(values);
    shown.push(next);
    if (next.parent?.distance) for (const sibling of next.parent.children) sibling.worth -= PER_SIBLING;
    waiting.splice(waiting.indexOf(next), 1);
    waiting.push(...open(next));
  }
  left += hints;
  const hint = (entry: Entry, text: string | undefined): void => {
    if (!text || text.length + 2 > left || entry.hints.includes(text)) return;
    entry.hints.push(text);
    left -= text.length + 2;
  };
  for (const entry of shown) hint(entry, entry.of.values);
  for (const entry of shown) if (left > 0) hint(entry, meaningOf(entry));
  return write(root);
}

/** `around` are the types that hold this one, so that one which holds itself is named only once. */
function outlinedShape(shape: Shape, around: readonly string[], isRequired = false): Outlined {
  const { structure, holder, wrappers } = structureWithin(shape);
  const values = outlineOf(holder).facts.enum?.map(asText).join('|');
  const { description } = outlineOf(shape).facts;
  const isRepeat = Boolean(structure?.origin) && around.filter((origin) => origin === structure?.origin).length > 1;
  const within = structure ? [...around, structure.origin] : around;
  return {
    marks: wrappers.map((wrapper) => (wrapper === 'list' ? '[]' : structure ? '.*' : '')).join(''),
    fields:
      structure && !isRepeat
        ? () =>
            [...structure.parts.fields].map(([name, field]) => [
              name,
              outlinedShape(field, within, structure.parts.required.includes(name)),
            ])
        : undefined,
    isRequired,
    values: values && values.length <= MAX_VALUES_CHARS ? values : undefined,
    meaning: () => clip(firstSentence(plainProse(description ?? '')), MAX_MEANING_CHARS).replace(/\.$/, ''),
  };
}

/** The outline of what a definition declares, or `undefined` where that has no fields. */
export function outlineOfShape(shape: Shape, room: OutlineRoom): string | undefined {
  const outlined = outlinedShape(shape, []);
  return outlined.fields && writeOutline(outlined, room);
}

/** What the values at one place have, all taken together. */
function outlinedValues(values: readonly Json[]): Outlined {
  let marks = '';
  let inner = values;
  for (; inner.some(Array.isArray) && marks.length < 8; marks += '[]')
    inner = inner.flatMap((value) => (Array.isArray(value) ? value.slice(0, MAX_READ) : [])).slice(0, MAX_READ);
  const objects = inner.filter((value) => isObject(value));
  const fields = (): [string, Outlined][] => {
    const byName = new Map<string, Json[]>();
    for (const object of objects)
      for (const [name, value] of Object.entries(object).slice(0, MAX_READ)) {
        const seen = byName.get(name);
        if (seen) seen.push(value);
        else byName.set(name, [value]);
      }
    return [...byName].slice(0, MAX_READ).map(([name, seen]) => [name, outlinedValues(seen)]);
  };
  return { marks, fields: objects.length > 0 ? fields : undefined };
}

export function outlineOfValue(value: Json, room: number): string {
  if (typeof value === 'string') return `one text of ${value.length} characters`;
  const outlined = outlinedValues([value]);
  if (outlined.fields) return writeOutline(outlined, { names: room }) || '{}';
  return Array.isArray(value) ? `a list of ${value.length} values` : JSON.stringify(value);
}
