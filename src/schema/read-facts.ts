import { isObject, type Json, tryParseExact } from '../model/json.js';
import { type Bound, type Facts, LOWER_BOUNDS, typeOf, UPPER_BOUNDS, type ValueType } from './shape.js';

export type Keywords = { readonly [keyword: string]: unknown };

/** Real definitions also use the names of their own programming language. */
const TYPE_NAMES = new Map<unknown, readonly ValueType[]>([
  ['string', ['string']],
  ['integer', ['integer']],
  ['number', ['number']],
  ['boolean', ['boolean']],
  ['object', ['object']],
  ['array', ['array']],
  ['file', ['string']],
  ['int', ['integer']],
  ['long', ['integer']],
  ['float', ['number']],
  ['double', ['number']],
  ['bool', ['boolean']],
]);

export const listOf = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);
export const entriesOf = (value: unknown): [string, unknown][] => (isObject(value) ? Object.entries(value) : []);

/** A definition is parsed JSON or YAML, so whatever is present in it is JSON. */
const isJson = (value: unknown): value is Json => value !== undefined;

function readNumber(value: unknown): number | undefined {
  const number = typeof value === 'string' && value.trim() ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}

const INTEGER_FORMAT = /^(?:[us]?int(?:eger)?\d*|s?fixed\d+|u?long|u?short|big-?int(?:eger)?)$/i;
const NUMBER_FORMAT = /^(?:float\d*|double|number|(?:big-?)?decimal\d*)$/i;
/** ASP.NET Core types a number as a number or a string, and gives the string one of these patterns. */
const NUMBER_AS_TEXT = new Set(
  ['', '(?:\\.\\d+)?', '(?:\\.\\d+)?(?:[eE][+-]?\\d+)?'].map((rest) => `^-?(?:0|[1-9]\\d*)${rest}$`),
);

function guessType(schema: Keywords): ValueType | undefined {
  const { properties, additionalProperties, patternProperties, required, format } = schema;
  if (properties || isObject(additionalProperties) || patternProperties) return 'object';
  if (schema.items || schema.prefixItems) return 'array';
  if (Array.isArray(required) && required.length > 0) return 'object';
  if (typeof format === 'string')
    return INTEGER_FORMAT.test(format) ? 'integer' : NUMBER_FORMAT.test(format) ? 'number' : 'string';
  if ((schema.pattern ?? schema.maxLength ?? schema.minLength ?? schema.contentEncoding) !== undefined) return 'string';
  return (schema.minimum ?? schema.maximum) === undefined ? undefined : 'number';
}

function readTypes(type: unknown, facts: Facts): void {
  if (type === 'file') facts.format = 'binary';
  facts.types = TYPE_NAMES.get(type);
  if (facts.types) return;
  const names = [type].flat().map((name) => (typeof name === 'string' ? name.toLowerCase() : name));
  const types = names.flatMap((name) => TYPE_NAMES.get(name) ?? []);
  const takesNull = names.includes('null') || names.includes(null);
  if (takesNull) facts.nullable = true;
  if (types.length > 0 || takesNull) facts.types = [...new Set(types)];
}

/** Reads `1` as `"1"` in an enum of strings, and the reverse: YAML and hand-written specs mix them up. */
export function asType(value: Json, types: readonly ValueType[] | undefined): Json | undefined {
  if (typeof value === 'string' && types?.includes('string')) return value;
  const fits = (candidate: Json): boolean => {
    const type = typeOf(candidate);
    return !types || types.some((allowed) => allowed === type || (allowed === 'number' && type === 'integer'));
  };
  if (fits(value)) return value;
  if (typeof value === 'object') return undefined;
  const other = typeof value === 'string' ? tryParseExact(value) : String(value);
  return other !== undefined && fits(other) ? other : undefined;
}

function readEnum(listed: unknown, facts: Facts): void {
  if (!Array.isArray(listed) || listed.length === 0) return;
  const declared = facts.guessed ? undefined : facts.types;
  const values = new Set<Json>();
  const used = new Set<ValueType>();
  for (const written of listed) {
    const value = written === null || !isJson(written) ? undefined : asType(written, declared);
    const type = value === undefined ? 'null' : typeOf(value);
    if (written === null) facts.nullable = true;
    if (value === undefined || type === 'null') continue;
    values.add(value);
    used.add(type === 'integer' && declared?.includes('number') ? 'number' : type);
  }
  if (used.has('number')) used.delete('integer');
  if (values.size > 0) Object.assign(facts, { enum: Array.from(values), types: Array.from(used), guessed: false });
  else if (!declared && facts.nullable) facts.types = [];
  else if (declared?.includes('array')) facts.itemValues = listed.filter(isJson);
}

/** Where generators put the names of an enum's values, and their descriptions: in a list beside it, or by value. */
const NAME_KEYWORDS = ['x-enumNames', 'x-enum-varnames', 'x-enum-names', 'x-enumnames', 'enumNames'];
const ABOUT_KEYWORDS = ['x-enum-descriptions', 'x-enumDescriptions', 'enumDescriptions', 'x-enum-comments'];

const lettersOf = (text: string): string => text.replace(/[^\p{L}\d]/gu, '').toLowerCase();

function readMeanings(schema: Keywords, listed: readonly unknown[], facts: Facts): void {
  const { 'x-ms-enum': microsoft, 'x-apifox-enum': apifox, 'x-apifox': olderApifox } = schema;
  const records = listOf(isObject(microsoft) ? microsoft.values : apifox).filter((record) => isObject(record));
  const [names, abouts] = [NAME_KEYWORDS, ABOUT_KEYWORDS].map((keys) =>
    keys.map((key) => schema[key] ?? (isObject(olderApifox) ? olderApifox[key] : undefined)).find(Boolean),
  );
  const isTitled = listed.length === 1;
  if (!names && !abouts && records.length === 0 && !isTitled) return;
  const meanings = new Map<Json, string>();
  for (const [index, written] of listed.entries()) {
    const value = isJson(written) ? asType(written, facts.itemValues ? undefined : facts.types) : undefined;
    if (value === undefined || typeof value === 'object') continue;
    const record = records.find((each) => String(each.value) === String(value));
    const entryIn = (table: unknown, key: unknown): unknown =>
      isObject(table) ? table[String(key)] : listOf(table)[index];
    const name = entryIn(names, value) ?? record?.name ?? (isTitled ? schema.title : undefined);
    const about =
      entryIn(abouts, value) ??
      entryIn(abouts, name) ??
      record?.description ??
      (schema.const === undefined ? undefined : schema.description);
    // A name such as `StateOpen` adds nothing to the value `open`.
    const isTelling =
      typeof name === 'string' &&
      (typeof value !== 'string' || value.length < 3 || !lettersOf(name).includes(lettersOf(value)));
    const said = [isTelling && name, about].filter((text) => typeof text === 'string' && text && text !== value);
    if (said.length > 0) meanings.set(value, [...new Set(said)].join(', '));
  }
  if (meanings.size > 0) facts.meanings = meanings;
}

function readExamples(examples: unknown): Json[] {
  const named = isObject(examples)
    ? Object.values(examples).map((each) => (isObject(each) ? each.value : undefined))
    : [];
  return (Array.isArray(examples) ? examples : named).filter(isJson);
}

function readBound(bound: Bound, value: unknown, facts: Facts): void {
  const limit = readNumber(value);
  if (limit !== undefined && (bound.endsWith('imum') || (Number.isSafeInteger(limit) && limit >= 0)))
    facts[bound] = limit;
}

const BOUNDS = new Map<string, Bound>([...LOWER_BOUNDS, ...UPPER_BOUNDS].map((bound) => [bound, bound]));

function readKeyword(keyword: string, value: unknown, facts: Facts): void {
  switch (keyword) {
    case 'type':
      readTypes(value, facts);
      break;
    case 'description':
    case 'pattern':
      if (typeof value === 'string' && value) facts[keyword] = value;
      break;
    case 'format':
      if (typeof value === 'string') facts.format ??= value === 'base64' ? 'byte' : value;
      break;
    case 'contentEncoding':
    case 'contentMediaType':
      if (value === 'base64' || value === 'application/octet-stream') facts.format = 'byte';
      break;
    case 'default':
      if (isJson(value)) facts.default = value;
      break;
    case 'example':
      if (isJson(value)) facts.examples ??= [value];
      break;
    case 'examples':
      facts.examples = readExamples(value);
      break;
    case 'nullable':
    case 'x-nullable':
      if (value === true) facts.nullable = true;
      break;
    case 'uniqueItems':
    case 'deprecated':
      if (value === true) facts[keyword] = true;
      break;
    case 'readOnly':
      if (typeof value === 'boolean') facts.withheld = value;
      break;
    case 'x-companion-of':
      if (typeof value === 'string') facts.companionOf = value;
      break;
    case 'x-unlisted':
      if (value === true) facts.unlisted = true;
      break;
    case 'x-item-name':
      if (typeof value === 'string') facts.itemName = value;
      break;
    case 'multipleOf':
      if ((readNumber(value) ?? 0) > 0) facts.multipleOf = readNumber(value);
      break;
    default: {
      const bound = BOUNDS.get(keyword);
      if (bound) readBound(bound, value, facts);
    }
  }
}

/** Before draft 6, `exclusiveMinimum: true` changed the meaning of `minimum`. */
function makeExclusive(facts: Facts, inclusive: 'minimum' | 'maximum', exclusive: Bound): void {
  facts[exclusive] = facts[inclusive];
  delete facts[inclusive];
}

/** The facts of one schema object, in any dialect. Malformed keywords are passed over. */
export function readFacts(schema: Keywords): Facts {
  const facts: Facts = {};
  for (const keyword in schema) readKeyword(keyword, schema[keyword], facts);
  const guess = facts.types ? undefined : guessType(schema);
  if (guess) Object.assign(facts, { types: [guess], guessed: true });
  const isIntOrString = facts.format === 'int-or-string' || schema['x-kubernetes-int-or-string'] === true;
  if (isIntOrString && facts.types?.length === 1) facts.types = ['string', 'integer'];
  const isNumeric = facts.types?.some((type) => type === 'integer' || type === 'number');
  if (isNumeric && NUMBER_AS_TEXT.has(facts.pattern ?? '')) {
    facts.types = facts.types?.filter((type) => type !== 'string');
    facts.readsText = true;
    delete facts.pattern;
  }
  if (guess === 'number' && /decimal/i.test(facts.format ?? '')) facts.readsText = true;
  const listed = schema.const === undefined ? schema.enum : [schema.const];
  readEnum(listed, facts);
  if (Array.isArray(listed)) readMeanings(schema, listed, facts);
  if (facts.minimum !== undefined && schema.exclusiveMinimum === true)
    makeExclusive(facts, 'minimum', 'exclusiveMinimum');
  if (facts.maximum !== undefined && schema.exclusiveMaximum === true)
    makeExclusive(facts, 'maximum', 'exclusiveMaximum');
  return facts;
}
