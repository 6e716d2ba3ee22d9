import { type JsonObject, setOwn } from '../model/json.js';
import { isTuple, itemsOf } from './branch.js';
import { DETAIL, meaningsOf, proseOf } from './detail.js';
import { exclusionNotes, taggedVariantsWithin } from './exclusions.js';
import { fieldsOf, outlineOf } from './outline.js';
import { clip, joinSentences } from './prose.js';
import { holdsCredential } from './publish.js';
import { LOWER_BOUNDS, type Shape, UPPER_BOUNDS } from './shape.js';
import { sketchFields } from './sketch.js';

const COPIED = [
  ...LOWER_BOUNDS,
  ...UPPER_BOUNDS,
  'format',
  'pattern',
  'multipleOf',
  'uniqueItems',
  'deprecated',
] as const;

const MAX_KINDS_CHARS = 8000;

export interface NestedSchema {
  schema: JsonObject;
  /** Some objects are only sketched, because they recur or the size was reached. */
  partial: boolean;
}

/** The variants of a union are its first choice, and a sketch of their merged fields would not show them. */
function kindsOf(shape: Shape): string | false {
  const tagged = taggedVariantsWithin(shape);
  if (!tagged) return false;
  const kinds = clip(tagged.variants.flatMap(({ values }) => values).join(', '), MAX_KINDS_CHARS);
  return `${tagged.tag} is one of: ${kinds}. Ask for one of these as FIELD to see its fields.`;
}

/**
 * A shape as nested JSON Schema, written breadth first until it takes about `maxChars`. `name` is its field's.
 * `elsewhere` gives the arguments that fill some of its fields, which are then not demanded here.
 */
export function nestedSchema(
  shape: Shape,
  maxChars: number,
  name = '',
  elsewhere: ReadonlyMap<string, string> = new Map(),
): NestedSchema {
  const root: JsonObject = {};
  const queue: { shape: Shape; into: JsonObject; within: readonly string[] }[] = [];
  let size = 0;
  let partial = false;
  const start = (
    inner: Shape,
    within: readonly string[],
    field = '',
    note?: string,
    into: JsonObject = {},
  ): JsonObject => {
    const outline = outlineOf(inner);
    const { types, nullable, enum: values } = outline.facts;
    const names = types && [...types, ...(nullable ? ['null'] : [])];
    if (names?.length) into.type = names.length === 1 ? String(names[0]) : names;
    const description = joinSentences([
      proseOf(outline, within.length <= 1 ? DETAIL.full : DETAIL.sentence),
      meaningsOf(outline, DETAIL.full),
      outline.facts.note,
      note,
    ]);
    if (description) into.description = description;
    if (values) into[types?.length === 1 ? 'enum' : 'examples'] = [...values];
    for (const keyword of COPIED) if (outline.facts[keyword] !== undefined) into[keyword] = outline.facts[keyword];
    const { default: byDefault } = outline.facts;
    if (byDefault !== undefined && !holdsCredential(byDefault, values ? '' : field)) into.default = byDefault;
    size += JSON.stringify(into).length + 30;
    queue.push({ shape: inner, into, within });
    return into;
  };
  start(shape, [], name, undefined, root);
  for (const { shape: current, into, within } of queue) {
    const outline = outlineOf(current);
    const { fields, extra, required } = outline.parts;
    const inside = [...within, outline.origin];
    const isCut =
      within.length > 0 &&
      (size + fields.size * 100 > maxChars || (outline.origin !== '' && within.includes(outline.origin)));
    if (isCut && (fields.size > 0 || within.includes(outline.origin))) {
      partial = true;
      const sketch = fields.size > 0 && size < maxChars * 1.5 && `Fields: ${sketchFields(outline, 80)}`;
      const kinds = size < maxChars && kindsOf(current);
      const told = typeof into.description === 'string' && into.description;
      if (sketch) into.description = joinSentences([told, kinds, sketch]);
      size += 90 + (kinds ? kinds.length : 0);
      continue;
    }
    if (isTuple(outline))
      into.prefixItems = [...(outline.parts.positions?.values() ?? [])].map((item) => start(item, inside));
    else if (outline.has('array')) into.items = start(itemsOf(outline), outline.origin ? inside : within);
    if (extra) into.additionalProperties = start(extra, outline.origin ? inside : within);
    if (fields.size === 0) continue;
    const notes = exclusionNotes(current, (name) => name);
    const properties: JsonObject = {};
    const argumentFor = (key: string): string | undefined => (into === root ? elsewhere.get(key) : undefined);
    for (const [key, field] of fieldsOf(outline)) {
      const note = joinSentences([
        notes.get(key),
        argumentFor(key) && `Also set by ${argumentFor(key)}; give it once.`,
      ]);
      if (!field.facts.withheld) setOwn(properties, key, start(field, inside, key, note));
    }
    into.properties = properties;
    const asked = required.filter((key) => Object.hasOwn(properties, key) && !argumentFor(key));
    if (asked.length > 0) into.required = asked;
  }
  return { schema: root, partial };
}
