import { couldBeMap, isUsualName } from '../../../model/field-names.js';
import { groupBy } from '../../../model/group-by.js';
import { isObject, type JsonObject, type WireValue } from '../../../model/json.js';
import { isIdentifier } from './paths.js';
import { isPlainValue, isPrivateName } from './private-values.js';

/** Stands for a Postman variable outside quotes, whose type is not known. */
export const UNKNOWN = '{{unknown}}';

const COUNT = /^(?:page(?:_?(?:size|no|num|number))?|per_?page|limit|offset|skip|max_?results)$/i;
/** Digits under such a name are text that happens to be digits. */
const TEXT =
  /(?:^|[_-])(?:id|no|code|key|name|q|query|search|term|zip|phone|sku|ref|tag|version|cursor|token|value)s?$|[a-z](?:Id|ID|No|Code)s?$/;

const typeOf = (value: WireValue): string =>
  Array.isArray(value) ? 'array' : typeof value === 'bigint' ? 'number' : typeof value;

/** A key that is data, as in a map from ids or addresses to records. */
export const isDataKey = (key: string): boolean =>
  /.@|^\+?\d[\d ().-]*$|\w \w/.test(key) || (isIdentifier(key) && /\d{4}|^[\w-]{20}/.test(key));

/** Operators, and the places of a list. */
const INNER_SYNTAX = /^(?:\d{0,3}|\$?(?:eq|neq?|[gl]te?|n?in|like|contains|before|after|and|or|not))$/;

/** `filter` for `filter[alice]`: the start of a name, up to a key in brackets that is no usual word and so may be data. */
export function mapNamedBy(name: string): string | undefined {
  const keys = [...name.matchAll(/\[([^\]]*)\]/g)];
  const data = keys.find(([, key = '']) => !INNER_SYNTAX.test(key) && (isDataKey(key) || !isUsualName(key)));
  return data && name.slice(0, data.index);
}

/** Where samples come from. The keys of a request are its arguments, so fewer of them are given up. */
export type SampleKind = 'typed' | 'saved' | 'recorded' | 'reply';

/** The keys of an object that may be people, as in `{"alice": 3}`. */
function doubtfulKeys(object: Record<string, WireValue>, kind: SampleKind): string[] {
  const keys = Object.keys(object);
  const unusual = kind !== 'typed' && couldBeMap(object) ? keys.filter((key) => !isUsualName(key)) : [];
  const isRecord = kind === 'saved' ? unusual.length < keys.length : keys.some((key) => /^(?:id|name)$/i.test(key));
  return isRecord ? [] : unusual;
}

function objectSchema(
  objects: readonly Record<string, WireValue>[],
  name: string,
  kind: SampleKind,
  hasExamples: boolean,
): JsonObject {
  const isWholeRequest = kind !== 'reply' && name === '';
  const doubtful = new Set(isWholeRequest ? [] : objects.flatMap((object) => doubtfulKeys(object, kind)));
  const entries = objects.flatMap((object) => Object.entries(object));
  const values = (some: readonly [string, WireValue][]): WireValue[] => some.map(([, value]) => value);
  // A typed example has no keys but those that its author chose.
  const isData = ([key]: [string, WireValue]): boolean =>
    doubtful.has(key) || mapNamedBy(key) !== undefined || (isDataKey(key) && !(hasExamples && !/[@\d]/.test(key)));
  const data = entries.filter(isData);
  const fields = [
    ...groupBy(
      entries.filter((entry) => !isData(entry)),
      ([key]) => key,
    ),
  ];
  const properties = fields.map(([key, same]) => [key, schemaOf(values(same), key, kind, hasExamples)]);
  return {
    ...(properties.length > 0 && { properties: Object.fromEntries(properties) }),
    ...(data.length > 0 && { additionalProperties: schemaOf(values(data), '*', kind, false) }),
  };
}

/**
 * What all samples of a field fit. A sample narrows nothing: no field is required, a whole number may have a fraction
 * next time, and where types differ any value passes.
 */
export function schemaOf(
  samples: readonly WireValue[],
  name: string,
  kind: SampleKind,
  mayShowExample = kind === 'typed',
): JsonObject {
  const values = samples.filter((value) => value !== null && value !== UNKNOWN);
  const [type, ...others] = new Set(values.map(typeOf));
  if (type === undefined || others.length > 0) return {};
  const hasExamples = mayShowExample && !isPrivateName(name);
  const typed = { type, ...(samples.includes(null) && { nullable: true }) };
  if (type === 'array') return { ...typed, items: schemaOf(values.flat(), name, kind, hasExamples) };
  if (type === 'object')
    return {
      ...typed,
      ...objectSchema(
        values.filter((each) => isObject(each)),
        name,
        kind,
        hasExamples,
      ),
    };
  if (values.some((value) => typeof value === 'bigint')) return { ...typed, type: 'integer', format: 'int64' };
  const [first] = values;
  // A parameter that goes by its place has no name to say that it is a password.
  const isScalar =
    (typeof first === 'string' && !/^arg\d+$/.test(name)) || typeof first === 'number' || typeof first === 'boolean';
  return {
    ...typed,
    ...(COUNT.test(name) && values.every(Number.isInteger) && { type: 'integer' }),
    ...(hasExamples && isScalar && isPlainValue(String(first)) && { example: first }),
  };
}

/** The same for a field of a query or a form. Each sample has one text, or several if the field repeats. */
export function schemaOfTexts(samples: readonly (readonly string[])[], name: string, kind: SampleKind): JsonObject {
  const texts = samples.flat();
  const known = texts.filter((text) => text !== '' && !text.startsWith('{{'));
  const areAll = (pattern: RegExp): boolean => known.length > 0 && known.every((text) => pattern.test(text));
  const isTyped = !TEXT.test(name) && (areAll(/^(?:true|false)$/) || areAll(/^-?(?:0|[1-9]\d{0,8})(?:\.\d+)?$/));
  const values: WireValue[] = isTyped ? known.map((text) => JSON.parse(text)) : texts;
  const isList = name.endsWith('[]') || samples.some(({ length }) => length > 1);
  return schemaOf(isList ? [values] : values, name, kind);
}
