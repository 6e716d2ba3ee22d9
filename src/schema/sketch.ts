import { asText, isObject } from '../model/json.js';
import { isServerOwned, itemsOf } from './branch.js';
import { type TaggedVariants, taggedVariantsWithin, variantsAt } from './exclusions.js';
import { fieldsOf, outlineOf } from './outline.js';
import { NO_PARTS, type Shape } from './shape.js';

type Wrapper = 'list' | 'map';

interface Within {
  /** The outline of the object with fields, if there is one. */
  structure: Shape | undefined;
  /** The innermost shape, with its unions. */
  holder: Shape;
  /** The lists and maps around it, outermost first. */
  wrappers: readonly Wrapper[];
}

interface Entry extends Within {
  name: string;
  isRequired: boolean;
  /** Its few values, or the tag that it goes with. */
  hint: string;
  children: Entry[];
  isCutShort: boolean;
}

const MAX_WRAPPERS = 4;
const MAX_HINT_CHARS = 40;

/** What lies inside any lists and maps. */
export function structureWithin(shape: Shape): Within {
  const wrappers: Wrapper[] = [];
  let holder = shape;
  while (holder.parts !== NO_PARTS && wrappers.length < MAX_WRAPPERS) {
    const outline = outlineOf(holder);
    if (outline.parts.fields.size > 0) return { structure: outline, holder, wrappers };
    const isList = outline.has('array');
    const inner = isList ? itemsOf(outline) : outline.parts.extra;
    if (!inner) break;
    wrappers.push(isList ? 'list' : 'map');
    holder = inner;
  }
  return { structure: undefined, holder, wrappers };
}

/** Writes lists and maps around a value as JSON nests them: `{<key>: [VALUE]}`. */
export function wrap(value: string, wrappers: readonly Wrapper[]): string {
  return wrappers.reduceRight((inner, wrapper) => (wrapper === 'list' ? `[${inner}]` : `{<key>: ${inner}}`), value);
}

/** Lists right after a name are `[]`, as in `lines[]*{sku*}`. A map, and all inside it, is written out. */
function writeEntry(entry: Entry, isBare: boolean): string {
  const { name, wrappers, structure, children, isRequired, hint } = entry;
  const lists = wrappers.includes('map') ? wrappers.indexOf('map') : wrappers.length;
  const fields = children.length > 0 ? `{${writeFields(entry, isBare)}}` : structure ? '{…}' : '';
  const isWrapped = lists < wrappers.length && (structure !== undefined || !isBare);
  const inside = isWrapped ? wrap(fields || '…', wrappers.slice(lists)) : fields;
  return `${name}${'[]'.repeat(lists)}${isRequired ? '*' : ''}${hint}${inside}`;
}

function writeFields({ children, isCutShort }: Entry, isBare: boolean): string {
  return [...children.map((child) => writeEntry(child, isBare)), ...(isCutShort ? ['…'] : [])].join(', ');
}

function hintFor(name: string, { holder }: Within, tagged: TaggedVariants | undefined): string {
  const holders = variantsAt(tagged, name);
  const isOfSome = holders && tagged && holders.variants.length < tagged.variants.length;
  const hints = [
    outlineOf(holder).facts.enum?.map(asText).join('|'),
    isOfSome && `if ${holders.tag}=${holders.variants.flatMap(({ values }) => values).join('|')}`,
  ].filter((hint) => hint && hint.length <= MAX_HINT_CHARS);
  return hints.length > 0 ? `(${hints.join(' ')})` : '';
}

/** From this many fields on, a structure is likely to be what its parent is about. */
const LARGE_FIELDS = 10;

/** How likely a caller is to need an optional field, by what its definition took the trouble to say. */
function promiseOf(name: string, field: Shape, parent: Shape): number {
  const { description, examples, deprecated } = outlineOf(field).facts;
  const size = structureWithin(field).structure?.parts.fields.size ?? 0;
  const hasExample = examples?.length || parent.facts.examples?.some((each) => isObject(each) && name in each);
  const signs = [
    size >= LARGE_FIELDS ? 2 + Math.min(size, 50) / 50 : 0,
    hasExample ? 2 : 0,
    /^(?:id|name|type)$/i.test(name) ? 2 : 0,
    description ? 1 : 0,
  ];
  return deprecated ? 0 : signs.reduce((sum, sign) => sum + sign);
}

/** Names the fields of a structure breadth first, required ones first and starred, in about `limit` characters. */
export function sketchFields(shape: Shape, limit: number, isBare = false, leftOut: readonly string[] = []): string {
  const root: Entry = {
    ...structureWithin(shape),
    name: '',
    isRequired: true,
    hint: '',
    children: [],
    isCutShort: false,
  };
  const seen = new Set([root.structure?.origin]);
  let room = limit;
  const queue = [root];
  const waitingHints: [Entry, string][] = [];
  for (const entry of queue) {
    if (!entry.structure || (entry !== root && room < 20)) continue;
    const required = new Set(entry.structure.parts.required);
    const fields = [...fieldsOf(entry.structure)].filter(
      ([name, field]) => !field.facts.withheld && !(entry === root && leftOut.includes(name)),
    );
    const weight = ([name, field]: [string, Shape]): number =>
      required.has(name) ? 0 : isServerOwned(name, outlineOf(field)) ? 2 : 1;
    // Half of the room is kept for what a caller must fill further in, and for the siblings of an optional child.
    const leadsOn = fields.some(([name, field]) => required.has(name) && structureWithin(field).structure);
    const floor = entry.isRequired && !leadsOn ? 0 : room / 2;
    // The definition's own order stays where all fields have room.
    const isCrowded = fields.reduce((sum, [name]) => sum + name.length + 4, 0) > room - floor;
    const { structure } = entry;
    const ordered = fields
      .map((field) => ({
        field,
        weight: weight(field),
        promise: isCrowded && weight(field) === 1 ? promiseOf(...field, structure) : 0,
      }))
      .sort((a, b) => a.weight - b.weight || b.promise - a.promise);
    const tagged = taggedVariantsWithin(entry.holder);
    for (const {
      field: [name, field],
    } of ordered) {
      const inner = structureWithin(field);
      const isRequired = required.has(name);
      const hint = isBare ? '' : hintFor(name, inner, tagged);
      const child: Entry = {
        ...inner,
        name,
        isRequired,
        hint: isRequired ? hint : '',
        children: [],
        isCutShort: false,
      };
      const cost = writeEntry(child, isBare).length + 2;
      entry.isCutShort = room - cost < (isRequired ? 0 : floor) && entry.children.length > 0;
      if (entry.isCutShort) break;
      room -= cost;
      entry.children.push(child);
      if (hint && !isRequired) waitingHints.push([child, hint]);
      if (inner.structure && !seen.has(inner.structure.origin)) queue.push(child);
      if (inner.structure) seen.add(inner.structure.origin);
    }
  }
  // The name of one more field is worth more than the values of an optional one.
  for (const [entry, hint] of waitingHints) {
    if (hint.length > room) continue;
    entry.hint = hint;
    room -= hint.length;
  }
  return writeFields(root, isBare);
}
