import { type FieldPath, startsWith } from '../model/field-path.js';
import { isObject, type Json, type JsonObject, quoteBigIntegers, setOwn } from '../model/json.js';
import { looksLikeCredential } from '../privacy/secrets.js';
import { ArgumentWriter } from './argument-writer.js';
import type { Binding, Scope } from './binding.js';
import { isTuple, itemsOf } from './branch.js';
import { setDescription } from './description.js';
import { DETAIL, type Detail, proseOf } from './detail.js';
import { outlineOf } from './outline.js';
import { clip } from './prose.js';
import { asType } from './read-facts.js';
import type { Shape } from './shape.js';
import { sketchFields, structureWithin, wrap } from './sketch.js';

export type ScopeSchema = { type: 'object'; properties: Record<string, JsonObject>; required?: string[] };

const MAX_SAMPLE_CHARS = 120;
/** A name with these loses its meaning when it is made portable, so the description repeats it. */
const LOSSY_NAME = /[^\x20-\x7e]|[<>=!+]|^-/;

/** A field's own name, from the first step of its path that a flat name cannot spell: `收货人.姓名`. */
function originalName(path: FieldPath): string | undefined {
  const steps = path.filter((step) => typeof step === 'string');
  const from = steps.findIndex((step) => LOSSY_NAME.test(step));
  return from === -1 ? undefined : steps.slice(from).join('.');
}

const TOKEN =
  /\b(?:(?:Bearer|Basic) [\w+/=.~-]*\d[\w+/=.~-]{7}|eyJ[\w-]{8,}\.[\w-]{8}|gh[pousr]_\w{20}|[sr]k_(?:live|test)_\w{8}|xox[abp]-\w|AKIA[A-Z\d]{16})/;

/** Whether a default or example has a credential, by its look or by its field's name. Exports often leave one in. */
export function holdsCredential(value: Json, name: string): boolean {
  if (Array.isArray(value)) return value.some((item) => holdsCredential(item, name));
  if (isObject(value)) return Object.entries(value).some(([key, member]) => holdsCredential(member, key));
  return typeof value === 'string' && value !== '' && (looksLikeCredential(name) || TOKEN.test(value));
}

/** A default or an example, if it is short and of the published type. */
function sample(value: Json | undefined, { type, enum: values }: JsonObject, name: string): Json | undefined {
  if (value === undefined || (!values && holdsCredential(value, name))) return undefined;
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
function cachedSketch(shape: Shape, { sketch: limit, isBare }: Detail, leftOut: readonly string[]): string {
  const known = sketches.get(shape) ?? new Map<string, string>();
  const key = `${limit} ${isBare} ${leftOut}`;
  const sketch = known.get(key) ?? sketchFields(shape, limit, isBare, leftOut);
  sketches.set(shape, known.set(key, sketch));
  return sketch;
}

/** The fields of a partly folded object that have arguments of their own, each with the name or names of those. */
export function fieldsListedBeside(binding: Binding, scope: Scope): Map<string, string> {
  const base = binding.inner ? [] : binding.paths[0];
  const listed = new Map<string, string>();
  for (const {
    name,
    paths: [path],
  } of (binding.inner?.scope ?? scope).bindings) {
    if (path.length <= base.length || !startsWith(path, base)) continue;
    const field = String(path[base.length]);
    listed.set(field, listed.has(field) ? `${listed.get(field)}, ${name}` : name);
  }
  return listed;
}

function sketchOf(binding: Binding, scope: Scope, detail: Detail): string | undefined {
  const { form, inner, shape, name } = binding;
  if (form !== 'folded' && (form !== 'value' || inner)) return undefined;
  const { structure, holder, wrappers } = structureWithin(shape);
  if (!structure) return undefined;
  const listed = [...fieldsListedBeside(binding, scope).keys()];
  const sketch = cachedSketch(holder, detail, listed);
  if (wrappers.length > 1) return sketch && `Form: ${wrap(`{${sketch}}`, wrappers)}`;
  const subject = wrappers[0] === 'map' ? 'Fields of each value' : wrappers[0] ? 'Item fields' : 'Fields';
  if (!sketch || listed.length === 0) return sketch && `${subject}: ${sketch}`;
  const covered =
    inner || detail.isBare ? '' : `The ${name}_* arguments give ${clip(listed.join(', '), detail.sketch / 2)}. `;
  return `${covered}More ${subject.toLowerCase()}: ${sketch}`;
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
  const fieldName = typeof wireName === 'string' ? wireName : name;
  const prose =
    proseOf(outline, detail) ||
    (outline.has('array') ? proseOf(outlineOf(itemsOf(outline)), detail) : '') ||
    (owner?.facts.description && detail === DETAIL.full ? `Part of: ${proseOf(owner, DETAIL.clause)}` : '');
  const opening = [
    facts.deprecated && !/^deprecated/i.test(prose) && 'Deprecated.',
    originalName(paths[0]),
    prose,
    form === 'alternative' &&
      `Give ${schema.type === 'null' ? 'null' : 'this'} in place of the ${name === 'body' ? 'other body' : `${name}_*`} arguments.`,
    form === 'extra' && 'Further fields, beyond those with arguments of their own.',
    form === 'choice' && 'Give {} to choose it with no fields set.',
    facts.note,
    notes.join(' '),
    !detail.isBare && binding.hint,
  ];
  setDescription(schema, { opening, sentences: writer.sentences, closing: sketchOf(binding, scope, detail) });
  const shownDefault =
    binding.default === undefined
      ? sample(facts.default, schema, fieldName)
      : looksLikeCredential(name)
        ? undefined
        : quoteBigIntegers(binding.default);
  if (shownDefault !== undefined) schema.default = shownDefault;
  if (!facts.examples || schema.enum || schema.type === 'boolean' || binding.inner) return schema;
  const examples = facts.examples
    .slice(0, detail.examples)
    .map((example) => sample(example, schema, fieldName))
    .filter((example) => example !== undefined);
  if (examples.length > 0) schema.examples = examples;
  return schema;
}

const plainSchemas = new WeakMap<Shape, { name: string; schema: JsonObject }>();

/** Most arguments are a shared parameter or field and nothing more, and share one schema among all their tools. */
function publishShared(binding: Binding, scope: Scope, detail: Detail): JsonObject {
  const { form, inner, notes, owner, shape, name, paths } = binding;
  const isPlain =
    detail === DETAIL.full &&
    form === 'value' &&
    !inner &&
    !owner &&
    notes.length === 0 &&
    !binding.hint &&
    binding.default === undefined &&
    shape.origin === '' &&
    !shape.is64Bit &&
    name === paths[0].at(-1) &&
    originalName(paths[0]) === undefined;
  if (!isPlain) return publishBinding(binding, scope, detail);
  const known = plainSchemas.get(shape);
  if (known?.name === name) return known.schema;
  const schema = publishBinding(binding, scope, detail);
  plainSchemas.set(shape, { name, schema });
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
