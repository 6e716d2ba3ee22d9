import { startsWith } from '../model/field-path.js';
import { type Json, type JsonObject, parseExact, setOwn, stringifyExact } from '../model/json.js';
import { allBindings, type Binding, type Scope } from './binding.js';
import { itemsOf, primaryType } from './branch.js';
import { formsOf, listValues } from './constraints.js';
import { outlineOf } from './outline.js';
import { compilePattern } from './pattern.js';
import { clip, firstSentence, joinSentences, plainProse } from './prose.js';
import { asType } from './read-facts.js';
import { type Bound, enumBinds, type Shape, type ValueType } from './shape.js';
import { sketchFields, structureWithin } from './sketch.js';

export type ScopeSchema = { type: 'object'; properties: Record<string, JsonObject>; required?: string[] };

export interface Detail {
  /** Characters of a description. Below the fullest level it is also cut to one sentence. */
  prose: number;
  sketch: number;
  examples: number;
  /** An enum or a pattern that takes more characters is left to validation. */
  constraint: number;
}

/** How much is said about each argument, from the most to the least. */
export const DETAIL = {
  full: { prose: 1000, sketch: 400, examples: 3, constraint: 3000 },
  sentence: { prose: 200, sketch: 300, examples: 1, constraint: 1500 },
  clause: { prose: 90, sketch: 180, examples: 0, constraint: 700 },
  phrase: { prose: 50, sketch: 80, examples: 0, constraint: 350 },
} as const satisfies Record<string, Detail>;

const NUMBER_BOUNDS: readonly Bound[] = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'];
const BOUNDS_OF: Readonly<Record<ValueType, readonly Bound[]>> = {
  string: ['minLength', 'maxLength'],
  integer: NUMBER_BOUNDS,
  number: NUMBER_BOUNDS,
  array: ['minItems', 'maxItems'],
  object: [],
  boolean: [],
};
/** Formats that tell a model how to write a string. Hosts refuse some others. */
const FORMATS = new Set(['date-time', 'date', 'time', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uri', 'uuid']);
const MAX_NESTING = 5;
const MAX_SAMPLE_CHARS = 120;
const SEE_MORE = 'see describe_tool.';
const JSON_TEXT = 'Any value, as JSON text.';

const cleaned = new WeakMap<object, string>();

export function proseOf({ facts }: Shape, detail: Detail): string {
  if (!facts.description) return '';
  const prose = cleaned.get(facts) ?? plainProse(facts.description);
  cleaned.set(facts, prose);
  return clip(detail === DETAIL.full ? prose : firstSentence(prose), detail.prose);
}

/** Writes the portable schema of one argument, gathering what the schema cannot say into sentences. */
class ArgumentWriter {
  readonly sentences: string[] = [];

  constructor(
    private readonly binding: Binding,
    private readonly detail: Detail,
  ) {}

  write(outline: Shape, types: readonly ValueType[] | undefined, depth: number): JsonObject {
    const { form, inner, name } = this.binding;
    if (!types || depth > MAX_NESTING) {
      if (form === 'json') this.sentences.push(JSON_TEXT);
      else if (depth > 0) this.sentences.push('Each item is any value, as JSON text.');
      return { type: 'string' };
    }
    const isInner = inner?.listDepth === depth;
    const isSimplerFirst = depth > 0 && types[0] !== 'object' && types[0] !== 'array';
    const type = isInner
      ? 'object'
      : primaryType(outline, isSimplerFirst ? types.filter((each) => each !== 'object') : types);
    this.#mentionOtherForms(outline, types, type, depth);
    if (!type) return { type: 'null' };
    if (isInner) return publishScope(inner.scope, this.detail);
    const isId = type === 'integer' && outline.is64Bit && /ids?$/i.test(name);
    if (isId) return { type: 'string' };
    const schema: JsonObject = { type };
    if (type === 'array') {
      const items = outlineOf(itemsOf(outline));
      schema.items = this.write(items, items.facts.types, depth + 1);
    }
    const values = type === 'object' && outline.parts.extra ? outlineOf(outline.parts.extra) : undefined;
    const valueTypes = values?.facts.types;
    if (
      values &&
      valueTypes?.length === 1 &&
      !values.has('object') &&
      !values.has('array') &&
      outline.parts.fields.size === 0
    ) {
      schema.additionalProperties = { type: valueTypes[0] ?? 'string' };
    }
    if (outline.has(type)) this.#addConstraints(schema, outline, type);
    return schema;
  }

  #mentionOtherForms(outline: Shape, types: readonly ValueType[], type: ValueType | undefined, depth: number): void {
    const isMixedText =
      type === 'string' && types.length > 1 && types.every((each) => each !== 'object' && each !== 'array');
    const others = isMixedText
      ? types
      : types.filter((each) => each !== type && !(each === 'integer' && type === 'number'));
    const forms = [...formsOf(outline, others), ...(type && outline.facts.nullable && depth === 0 ? ['null'] : [])];
    if (forms.length === 0) return;
    const lead =
      depth > 0 ? (isMixedText ? 'Each item is' : 'An item may also be') : isMixedText ? 'Takes' : 'Also takes';
    this.sentences.push(`${lead} ${clip(forms.join(' or '), this.detail.constraint)}.`);
  }

  #addConstraints(schema: JsonObject, outline: Shape, type: ValueType): void {
    const { facts } = outline;
    const isMixedText =
      type === 'string' && facts.types?.some((each) => each === 'integer' || each === 'number' || each === 'boolean');
    if (isMixedText) return;
    if (enumBinds(facts.enum, type)) {
      const values = facts.enum.filter((value) => enumBinds([value], type));
      if (JSON.stringify(values).length <= this.detail.constraint) schema.enum = values;
      else this.sentences.push(`One of ${listValues(values, 5)}; ${SEE_MORE}`);
      return;
    }
    for (const bound of BOUNDS_OF[type]) {
      const limit = facts[bound];
      const saysNothing =
        limit === undefined ||
        Math.abs(limit) >= (bound === 'maxLength' && this.detail !== DETAIL.full ? 1000 : 2 ** 31 - 1) ||
        (limit === 0 && /^min[LI]/.test(bound));
      if (!saysNothing) schema[bound] = limit;
    }
    if (type === 'array' && facts.uniqueItems) schema.uniqueItems = true;
    if ((type === 'integer' || type === 'number') && facts.multipleOf) schema.multipleOf = facts.multipleOf;
    if (type !== 'string') return;
    if (outline.isBytes) this.sentences.push('Base64-encoded.');
    if (facts.format && FORMATS.has(facts.format)) schema.format = facts.format;
    // Hosts compile patterns with the `u` flag, and one failure disables the tool.
    if (facts.pattern && facts.pattern.length <= this.detail.constraint / 5 && compilePattern(facts.pattern)?.unicode)
      schema.pattern = facts.pattern;
  }
}

/** A default or an example, if it is short and of the published type. */
function sample(value: Json | undefined, { type, enum: values }: JsonObject): Json | undefined {
  const types = (['string', 'integer', 'number', 'boolean', 'object', 'array'] as const).filter(
    (each) => each === type,
  );
  const typed = value === undefined ? undefined : asType(value, types);
  if (typed === undefined || JSON.stringify(typed).length > MAX_SAMPLE_CHARS) return undefined;
  return Array.isArray(values) && !values.includes(typed) ? undefined : typed;
}

/** Whether a published schema leaves out something that only `describe_tool` gives. */
export function hidesDetail(scope: Scope, schema: ScopeSchema): boolean {
  const isSketched = ({ form, inner, shape }: Binding): boolean =>
    form === 'folded' || (form === 'value' && !inner && structureWithin(shape).structure !== undefined);
  return (
    [...allBindings(scope)].some(([, binding]) => isSketched(binding)) || JSON.stringify(schema).includes(SEE_MORE)
  );
}

const sketches = new WeakMap<Shape, Map<string, string>>();

/** Many tools fold the same types, and fitting one tool to its budget publishes it several times. */
function cachedSketch(structure: Shape, limit: number, leftOut: readonly string[]): string {
  const known = sketches.get(structure) ?? new Map<string, string>();
  const key = `${limit} ${leftOut}`;
  const sketch = known.get(key) ?? sketchFields(structure, limit, (name) => leftOut.includes(name));
  sketches.set(structure, known.set(key, sketch));
  return sketch;
}

function sketchOf(binding: Binding, scope: Scope, detail: Detail): string | undefined {
  const { form, inner, shape, paths } = binding;
  if (form !== 'folded' && (form !== 'value' || inner)) return undefined;
  const { structure, marks } = structureWithin(shape);
  if (!structure) return undefined;
  const holder = inner?.scope ?? scope;
  const base = inner ? [] : paths[0];
  const below = holder.bindings
    .map(({ paths: [path] }) => path)
    .filter((path) => path.length > base.length && startsWith(path, base));
  const own = [...new Set(below.map((path) => String(path[base.length])))];
  const sketch = cachedSketch(structure, detail.sketch, own);
  const subject = marks.endsWith('*') ? 'Fields of each value' : marks ? 'Item fields' : 'Fields';
  return sketch && `${own.length > 0 ? `More ${subject.toLowerCase()}` : subject}: ${sketch}`;
}

function publishBinding(binding: Binding, scope: Scope, detail: Detail): JsonObject {
  const { form, shape, notes, name, paths, owner } = binding;
  const outline = outlineOf(shape);
  const { facts } = outline;
  const writer = new ArgumentWriter(binding, detail);
  const isObjectFirst = form === 'folded' && outline.parts.fields.size > 0;
  const types =
    form === 'alternative'
      ? facts.types?.filter((type) => type !== 'object')
      : isObjectFirst
        ? [...new Set(['object' as const, ...(facts.types ?? [])])]
        : facts.types;
  const schema = writer.write(outline, types, 0);
  const wireName = paths[0].at(-1);
  const prose =
    proseOf(outline, detail) ||
    (outline.has('array') ? proseOf(outlineOf(itemsOf(outline)), detail) : '') ||
    (owner && detail === DETAIL.full ? proseOf(owner, DETAIL.clause) : '');
  const description = joinSentences([
    facts.deprecated && !/^deprecated/i.test(prose) && 'Deprecated.',
    typeof wireName === 'string' && /[^\x20-\x7e]|[<>=!]/.test(wireName) && wireName,
    prose,
    form === 'alternative' &&
      `Give ${schema.type === 'null' ? 'null' : 'this'} in place of the ${name === 'body' ? 'other body' : `${name}_*`} arguments.`,
    form === 'extra' && 'Further fields, beyond those with arguments of their own.',
    form === 'choice' && 'Give {} to choose it with no fields set.',
    facts.note,
    ...notes,
    ...writer.sentences,
    sketchOf(binding, scope, detail),
  ]);
  if (description) schema.description = description;
  const shownDefault =
    binding.default === undefined ? sample(facts.default, schema) : parseExact(stringifyExact(binding.default));
  if (shownDefault !== undefined) schema.default = shownDefault;
  const examples =
    schema.enum || schema.type === 'boolean' || binding.inner
      ? []
      : (facts.examples ?? []).slice(0, detail.examples).map((example) => sample(example, schema));
  const shown = examples.filter((example) => example !== undefined);
  if (shown.length > 0) schema.examples = shown;
  return schema;
}

/** The portable JSON Schema of a scope's arguments. */
export function publishScope(scope: Scope, detail: Detail): ScopeSchema {
  const properties: Record<string, JsonObject> = {};
  for (const binding of scope.bindings) setOwn(properties, binding.name, publishBinding(binding, scope, detail));
  const required = scope.bindings.filter((binding) => binding.required).map(({ name }) => name);
  return required.length > 0 ? { type: 'object', properties, required } : { type: 'object', properties };
}
