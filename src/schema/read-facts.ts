import { isObject, type Json, tryParseExact } from '../model/json.js';
import { type Facts, LOWER_BOUNDS, typeOf, UPPER_BOUNDS, type ValueType } from './shape.js';

export type Keywords = { readonly [keyword: string]: unknown };

/** Real definitions also use the names of their own programming language. */
const TYPE_NAMES = new Map<string, ValueType>([
  ...(['string', 'integer', 'number', 'boolean', 'object', 'array'] as const).map((type) => [type, type] as const),
  ['file', 'string'],
  ['int', 'integer'],
  ['long', 'integer'],
  ['float', 'number'],
  ['double', 'number'],
  ['bool', 'boolean'],
]);
const BOUNDS = new Set<string>([...LOWER_BOUNDS, ...UPPER_BOUNDS]);
const isBound = (keyword: string): keyword is (typeof LOWER_BOUNDS | typeof UPPER_BOUNDS)[number] =>
  BOUNDS.has(keyword);

/** A definition is parsed JSON or YAML, so whatever is present in it is JSON. */
const isJson = (value: unknown): value is Json => value !== undefined;

function readNumber(value: unknown): number | undefined {
  const number = typeof value === 'string' && value.trim() ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}

function guessType(schema: Keywords): ValueType | undefined {
  const { properties, additionalProperties, patternProperties, required, format } = schema;
  if (properties || isObject(additionalProperties) || patternProperties) return 'object';
  if (schema.items || schema.prefixItems) return 'array';
  if (Array.isArray(required) && required.length > 0) return 'object';
  if (typeof format === 'string')
    return /^u?int/.test(format) ? 'integer' : /^(float|double)$/.test(format) ? 'number' : 'string';
  if ((schema.pattern ?? schema.maxLength ?? schema.minLength ?? schema.contentEncoding) !== undefined) return 'string';
  return (schema.minimum ?? schema.maximum) === undefined ? undefined : 'number';
}

function readTypes(schema: Keywords, facts: Facts): void {
  const names = [schema.type].flat().map((name) => (name === null ? 'null' : String(name).toLowerCase()));
  const types = names.flatMap((name) => TYPE_NAMES.get(name) ?? []);
  if (names.includes('null') || schema.nullable === true || schema['x-nullable'] === true) facts.nullable = true;
  if (names.includes('file')) facts.format = 'binary';
  if (types.length > 0 || names.includes('null')) facts.types = [...new Set(types)];
  else {
    const guess = guessType(schema);
    if (guess) Object.assign(facts, { types: [guess], guessed: true });
  }
}

/** Reads `1` as `"1"` in an enum of strings, and the reverse: YAML and hand-written specs mix them up. */
export function asType(value: Json, types: readonly ValueType[] | undefined): Json | undefined {
  const fits = (candidate: Json): boolean => {
    const type = typeOf(candidate);
    return !types || types.some((allowed) => allowed === type || (allowed === 'number' && type === 'integer'));
  };
  if (fits(value)) return value;
  if (typeof value === 'object') return undefined;
  const other = typeof value === 'string' ? tryParseExact(value) : String(value);
  return other !== undefined && fits(other) ? other : undefined;
}

function readEnum(schema: Keywords, facts: Facts): void {
  const listed: unknown = 'const' in schema ? [schema.const] : schema.enum;
  if (!Array.isArray(listed) || listed.length === 0) return;
  if (listed.includes(null)) facts.nullable = true;
  const declared = facts.guessed ? undefined : facts.types;
  const values = [
    ...new Set(listed.filter(isJson).map((value) => (value === null ? undefined : asType(value, declared)))),
  ].filter(isJson);
  if (values.length === 0) {
    if (!declared && facts.nullable) facts.types = [];
    return;
  }
  const used = new Set(values.map(typeOf));
  if (used.has('number') || declared?.includes('number')) used.delete('integer') && used.add('number');
  Object.assign(facts, { enum: values, types: [...used].filter((type) => type !== 'null'), guessed: false });
}

function readExamples({ example, examples }: Keywords): Json[] {
  if (Array.isArray(examples)) return examples.filter(isJson);
  if (isObject(examples))
    return Object.values(examples)
      .map((named) => (isObject(named) ? named.value : undefined))
      .filter(isJson);
  return isJson(example) ? [example] : [];
}

/** The facts of one schema object, in any dialect. Malformed keywords are passed over. */
export function readFacts(schema: Keywords): Facts {
  const facts: Facts = {};
  if (typeof schema.format === 'string') facts.format = schema.format === 'base64' ? 'byte' : schema.format;
  if (schema.contentEncoding === 'base64' || schema.contentMediaType === 'application/octet-stream')
    facts.format = 'byte';
  readTypes(schema, facts);
  readEnum(schema, facts);
  for (const keyword in schema) {
    if (!isBound(keyword)) continue;
    const bound = readNumber(schema[keyword]);
    const isCount = !/imum$/.test(keyword);
    if (bound !== undefined && (!isCount || (Number.isSafeInteger(bound) && bound >= 0))) facts[keyword] = bound;
  }
  for (const [inclusive, exclusive] of [
    ['minimum', 'exclusiveMinimum'],
    ['maximum', 'exclusiveMaximum'],
  ] as const) {
    if (schema[exclusive] !== true || facts[inclusive] === undefined) continue;
    facts[exclusive] = facts[inclusive];
    delete facts[inclusive];
  }
  const multipleOf = readNumber(schema.multipleOf);
  if (multipleOf && multipleOf > 0) facts.multipleOf = multipleOf;
  if (typeof schema.pattern === 'string' && schema.pattern) facts.pattern = schema.pattern;
  if (schema.uniqueItems === true) facts.uniqueItems = true;
  if (typeof schema.description === 'string' && schema.description) facts.description = schema.description;
  const examples = readExamples(schema);
  if (examples.length > 0) facts.examples = examples;
  if (isJson(schema.default)) facts.default = schema.default;
  if (schema.deprecated === true) facts.deprecated = true;
  if (schema.readOnly === true) facts.withheld = true;
  return facts;
}
