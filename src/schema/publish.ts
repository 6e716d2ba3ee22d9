import { startsWith } from '../model/field-path.js';
import { type Json, type JsonObject, quoteBigIntegers, setOwn } from '../model/json.js';
import { looksLikeCredential } from '../model/secrets.js';
import { ArgumentWriter } from './argument-writer.js';
import type { Binding, Scope } from './binding.js';
import { isTuple, itemsOf } from './branch.js';
import { DETAIL, type Detail, proseOf } from './detail.js';
import { outlineOf } from './outline.js';
import { joinSentences } from './prose.js';
import { asType } from './read-facts.js';
import type { Shape } from './shape.js';
import { sketchFields, structureWithin } from './sketch.js';

export type ScopeSchema = { type: 'object'; properties: Record<string, JsonObject>; required?: string[] };

const MAX_SAMPLE_CHARS = 120;
/** A name with these loses its meaning when it is made portable, so the description repeats it. */
const LOSSY_NAME = /[^\x20-\x7e]|[<>=!+]|^-/;

/** A default or an example, if it is short and of the published type. */
function sample(value: Json | undefined, { type, enum: values }: JsonObject): Json | undefined {
  if (value === undefined) return undefined;
  const types = (['string', 'integer', 'number', 'boolean', 'object', 'array'] as const).filter(
    (each) => each === type,
  );
  const typed = asType(value, types);
  if (typed === undefined || JSON.stringify(typed).length > MAX_SAMPLE_CHARS) return undefined;
  return Array.isArray(values) && !values.includes(typed) ? undefined : typed;
}

/** Whether the fields of an argument, or of one inside it, are only sketched. */
export function isSketched({ form, inner, shape }: Binding): boolean {
  if (form === 'folded') return true;
  return inner
    ? inner.scope.bindings.some(isSketched)
    : form === 'value' && (structureWithin(shape).structure !== undefined || isTuple(outlineOf(shape)));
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
  const writer = new ArgumentWriter(binding, detail, publishScope);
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
    (owner?.facts.description && detail === DETAIL.full ? `Part of: ${proseOf(owner, DETAIL.clause)}` : '');
  const description = joinSentences([
    facts.deprecated && !/^deprecated/i.test(prose) && 'Deprecated.',
    typeof wireName === 'string' && LOSSY_NAME.test(wireName) && wireName,
    prose,
    form === 'alternative' &&
      `Give ${schema.type === 'null' ? 'null' : 'this'} in place of the ${name === 'body' ? 'other body' : `${name}_*`} arguments.`,
    form === 'extra' && 'Further fields, beyond those with arguments of their own.',
    form === 'choice' && 'Give {} to choose it with no fields set.',
    facts.note,
    notes.join(' '),
    writer.sentences.join(' '),
    sketchOf(binding, scope, detail),
  ]);
  if (description) schema.description = description;
  const shownDefault =
    binding.default === undefined
      ? sample(facts.default, schema)
      : looksLikeCredential(name)
        ? undefined
        : quoteBigIntegers(binding.default);
  if (shownDefault !== undefined) schema.default = shownDefault;
  if (!facts.examples || schema.enum || schema.type === 'boolean' || binding.inner) return schema;
  const examples = facts.examples
    .slice(0, detail.examples)
    .map((example) => sample(example, schema))
    .filter((example) => example !== undefined);
  if (examples.length > 0) schema.examples = examples;
  return schema;
}

const plainSchemas = new WeakMap<Shape, JsonObject>();

/** Most arguments are a shared parameter or field and nothing more, and share one schema among all their tools. */
function publishShared(binding: Binding, scope: Scope, detail: Detail): JsonObject {
  const { form, inner, notes, owner, shape, name, paths } = binding;
  const isPlain =
    detail === DETAIL.full &&
    form === 'value' &&
    !inner &&
    !owner &&
    notes.length === 0 &&
    binding.default === undefined &&
    shape.origin === '' &&
    !shape.is64Bit &&
    name === paths[0].at(-1);
  if (!isPlain) return publishBinding(binding, scope, detail);
  const schema = plainSchemas.get(shape) ?? publishBinding(binding, scope, detail);
  plainSchemas.set(shape, schema);
  return schema;
}

/** The portable JSON Schema of a scope's arguments. Parts of it may be shared, so it must not be changed. */
export function publishScope(scope: Scope, detail: Detail): ScopeSchema {
  const properties: Record<string, JsonObject> = {};
  const required: string[] = [];
  for (const binding of scope.bindings) {
    setOwn(properties, binding.name, publishShared(binding, scope, detail));
    if (binding.required) required.push(binding.name);
  }
  return required.length > 0 ? { type: 'object', properties, required } : { type: 'object', properties };
}
