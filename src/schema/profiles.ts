import { isObject, type Json, type JsonObject, mapValues } from '../model/json.js';
import type { Binding, Scope } from './binding.js';
import { descriptionWithout } from './description.js';
import { outlineOf } from './outline.js';
import { joinSentences } from './prose.js';
import type { ScopeSchema } from './publish.js';

export const PROFILES = ['portable', 'openai-strict', 'gemini'] as const;
export type Profile = (typeof PROFILES)[number];
type HostProfile = Exclude<Profile, 'portable'>;

const KEPT_KEYWORDS: Readonly<Record<HostProfile, readonly string[]>> = {
  'openai-strict': [
    'minimum',
    'maximum',
    'exclusiveMinimum',
    'exclusiveMaximum',
    'multipleOf',
    'minItems',
    'maxItems',
    'enum',
    'format',
  ],
  gemini: ['minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems', 'pattern', 'enum', 'format'],
};
const STRUCTURAL = new Set(['type', 'description', 'items', 'properties', 'required', 'additionalProperties']);

function keeps(profile: HostProfile, keyword: string, value: Json): boolean {
  if (!KEPT_KEYWORDS[profile].includes(keyword)) return false;
  if (keyword === 'format') return profile === 'gemini' ? value === 'date-time' : value !== 'uri';
  return (
    keyword !== 'enum' ||
    profile !== 'gemini' ||
    (Array.isArray(value) && value.every((item) => typeof item === 'string' && item !== ''))
  );
}

/** Under `openai-strict` a null only pads, so a field is cleared by naming it in this list argument. */
function clearingOf(scope: Scope): { name: string; clearable: string[] } {
  let name = 'set_null';
  while (scope.bindings.some((binding) => binding.name === name)) name += '_';
  const canClear = ({ required, shape }: Binding): boolean => !required && outlineOf(shape).facts.nullable === true;
  return { name, clearable: scope.bindings.filter(canClear).map((binding) => binding.name) };
}

/** Neither host takes an object of unknown fields, so such a value travels as JSON text. */
function isOpenObject(schema: JsonObject, binding: Binding): boolean {
  return (
    schema.type === 'object' &&
    (!isObject(schema.properties) || Object.keys(schema.properties).length === 0 || binding.form === 'folded')
  );
}

function convertValue(schema: JsonObject, binding: Binding, profile: HostProfile): JsonObject {
  // Under `openai-strict` a null only pads, and `set_null` tells which arguments can be cleared.
  const description = profile === 'gemini' ? descriptionWithout(schema) : descriptionWithout(schema, 'null');
  const described = (converted: JsonObject, ...more: string[]): JsonObject => {
    const text = joinSentences([description, ...more]);
    return text ? { ...converted, description: text } : converted;
  };
  if (isOpenObject(schema, binding)) {
    const fields = Object.keys(isObject(schema.properties) ? schema.properties : {});
    return described(
      { type: 'string' },
      `A JSON object, as text${fields.length > 0 ? `, with ${fields.join(', ')}` : ''}.`,
    );
  }
  if (schema.type === 'null') return described({ type: 'string', enum: ['null'] });
  if (schema.type === 'object' && binding.inner) return described(convertScope(schema, binding.inner.scope, profile));
  const converted: JsonObject = { type: schema.type ?? 'string' };
  const said: string[] = [];
  for (const [keyword, value] of Object.entries(schema)) {
    if (keeps(profile, keyword, value)) converted[keyword] = value;
    else if (!STRUCTURAL.has(keyword)) said.push(`${keyword}: ${JSON.stringify(value)}`);
  }
  if (isObject(schema.items)) converted.items = convertValue(schema.items, binding, profile);
  return described(converted, said.length > 0 ? `(${said.join(', ')})` : '');
}

function orNull({ type, enum: values, ...rest }: JsonObject): JsonObject {
  return { type: [type ?? 'string', 'null'], ...(Array.isArray(values) && { enum: [...values, null] }), ...rest };
}

function convertScope(schema: JsonObject, scope: Scope, profile: HostProfile): ScopeSchema & JsonObject {
  const properties: Record<string, JsonObject> = {};
  for (const binding of scope.bindings) {
    const portable = isObject(schema.properties) ? schema.properties[binding.name] : undefined;
    if (!isObject(portable) || (profile === 'openai-strict' && portable.type === 'null' && !binding.required)) continue;
    const converted = convertValue(portable, binding, profile);
    const takesNull = !binding.required || outlineOf(binding.shape).facts.nullable;
    properties[binding.name] = profile === 'openai-strict' && takesNull ? orNull(converted) : converted;
  }
  if (profile === 'gemini') {
    const required = scope.bindings.filter((binding) => binding.required).map(({ name }) => name);
    return { type: 'object', properties, ...(required.length > 0 && { required }) };
  }
  const { name, clearable } = clearingOf(scope);
  if (clearable.length > 0) {
    const description = 'Arguments to send as null, which clears them. Anywhere else, null leaves an argument out.';
    properties[name] = orNull({ type: 'array', items: { type: 'string', enum: clearable }, description });
  }
  return { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };
}

/** A portable schema in the dialect that a host demands. */
export function schemaForProfile(schema: ScopeSchema, scope: Scope, profile: Profile): ScopeSchema {
  return profile === 'portable' ? schema : convertScope(schema, scope, profile);
}

function restoreInside(value: Json, scope: Scope, listDepth: number, profile: Profile): Json {
  if (listDepth > 0 && Array.isArray(value))
    return value.map((item) => restoreInside(item, scope, listDepth - 1, profile));
  return isObject(value) ? argumentsFromProfile(value, scope, profile) : value;
}

/** Arguments that were written for a profile's schema, as the portable schema would have had them. */
export function argumentsFromProfile(args: JsonObject, scope: Scope, profile: Profile): JsonObject {
  if (profile === 'portable') return args;
  const bindings = new Map(scope.bindings.map((binding) => [binding.name, binding]));
  const restored = mapValues(args, (value, name) => {
    const { inner, shape, form } = bindings.get(name) ?? {};
    if (value === 'null' && form === 'alternative' && shape && !outlineOf(shape).has('string')) return null;
    return inner ? restoreInside(value, inner.scope, inner.listDepth, profile) : value;
  });
  if (profile === 'gemini') return restored;
  for (const binding of scope.bindings)
    if (args[binding.name] === null && !binding.required) delete restored[binding.name];
  const { name, clearable } = clearingOf(scope);
  const cleared = [restored[name] ?? []].flat();
  // A wrong name, or one that also has a value, leaves the list in place to be refused as an unknown argument.
  if (!cleared.every((each) => typeof each === 'string' && clearable.includes(each) && !Object.hasOwn(restored, each)))
    return restored;
  delete restored[name];
  for (const each of cleared) restored[String(each)] = null;
  return restored;
}
