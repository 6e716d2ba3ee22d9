import { isFloat, isInteger, TEXT_FORMS } from './built-in-types.js';
import { demandsZeros } from './number-forms.js';
import { toJsonPattern } from './pattern.js';
import { readSimpleValue } from './simple-values.js';
import type { Facets, SimpleType } from './types.js';

export type XsdSchema = Record<string, unknown>;

/** A reply's schema describes what arrives, so it has no constraints and no advice on writing. */
export type Direction = 'request' | 'reply';

const INTEGER_FORMATS = new Map([
  ['int', 'int32'],
  ['unsignedInt', 'uint32'],
  ['long', 'int64'],
  ['unsignedLong', 'uint64'],
]);
const TEXT_FORMATS = new Map([
  ['dateTime', 'date-time'],
  ['date', 'date'],
  ['base64Binary', 'byte'],
]);

export function withoutUndefined(schema: XsdSchema): XsdSchema {
  return Object.fromEntries(Object.entries(schema).filter(([, value]) => value !== undefined));
}

export function joinProse(...sentences: (string | undefined)[]): string | undefined {
  const given = sentences.filter((sentence) => sentence !== undefined);
  return given.length > 1 ? given.map((each) => each.replace(/(?<![.?!])$/, '.')).join(' ') : given[0];
}

/** A bound that a JSON number cannot hold exactly is left to the writer. */
function asLimit(written: string | undefined): number | undefined {
  const limit = Number(written);
  return Math.abs(limit) <= Number.MAX_SAFE_INTEGER ? limit : undefined;
}

const numberBounds = (facets: Facets): XsdSchema => ({
  minimum: asLimit(facets.minInclusive),
  maximum: asLimit(facets.maxInclusive),
  exclusiveMinimum: asLimit(facets.minExclusive),
  exclusiveMaximum: asLimit(facets.maxExclusive),
});

function integerSchema(type: SimpleType, direction: Direction): XsdSchema {
  const { builtIn, facets } = type;
  const isUnbounded = /[iI]nteger$/.test(builtIn);
  // A reply quotes an integer beyond 2^53, which is what this format tells the readers of its schema.
  const format = isUnbounded && direction === 'reply' ? 'int64' : INTEGER_FORMATS.get(builtIn);
  const schema: XsdSchema = { type: 'integer', format, ...numberBounds(facets) };
  const digits = Number(facets.totalDigits);
  if (digits < 16) schema.maximum = Math.min(10 ** digits - 1, asLimit(facets.maxInclusive) ?? Number.MAX_VALUE);
  // The format already says these.
  if (builtIn === 'int' && schema.minimum === -(2 ** 31)) schema.minimum = undefined;
  if (format && schema.maximum === (builtIn === 'int' ? 2 ** 31 - 1 : 2 ** 32 - 1)) schema.maximum = undefined;
  // Where a pattern gives the digits a width, people write them as text: "0042".
  if (direction === 'request' && demandsZeros(type)) return { ...schema, type: ['string', 'integer'], minLength: 1 };
  return schema;
}

function patternsOf({ patterns = [] }: Facets): XsdSchema {
  const [pattern, ...others] = patterns.flatMap((each) => toJsonPattern(each) ?? []);
  return { pattern, allOf: others.length > 0 ? others.map((each) => ({ pattern: each })) : undefined };
}

function textSchema({ builtIn, facets }: SimpleType): XsdSchema {
  const format = TEXT_FORMATS.get(builtIn);
  if (builtIn === 'base64Binary') return { type: 'string', format };
  // No such value is empty, so a model's `""` is read as leaving it out.
  if (TEXT_FORMS.has(builtIn))
    return { type: 'string', format, minLength: format ? undefined : 1, ...patternsOf(facets) };
  return {
    type: 'string',
    minLength: asLimit(facets.minLength ?? facets.length),
    maxLength: asLimit(facets.maxLength ?? facets.length),
    ...patternsOf(facets),
  };
}

function plainSchema(type: SimpleType, direction: Direction): XsdSchema {
  const { builtIn, facets, item, members } = type;
  if (item) {
    const [minItems, maxItems] = [facets.minLength, facets.maxLength].map((limit) => asLimit(limit ?? facets.length));
    return { type: 'array', items: simpleSchema(item, direction), minItems, maxItems };
  }
  if (members) return { anyOf: members.map((member) => simpleSchema(member, direction)) };
  if (isInteger(type)) return integerSchema(type, direction);
  if (isFloat(type)) return { type: 'number', format: builtIn, ...numberBounds(facets) };
  if (builtIn === 'boolean') return { type: 'boolean' };
  if (builtIn !== 'decimal') return textSchema(type);
  return direction === 'reply'
    ? { type: 'string' }
    : { type: ['string', 'number'], minLength: 1, ...numberBounds(facets), ...patternsOf(facets) };
}

export function simpleSchema(type: SimpleType, direction: Direction): XsdSchema {
  const values = type.item ? undefined : type.facets.enumeration?.map((value) => readSimpleValue(value, type));
  const meanings = values && type.facets.meanings?.some(Boolean) ? type.facets.meanings : undefined;
  return withoutUndefined({ ...plainSchema(type, direction), enum: values, 'x-enum-descriptions': meanings });
}

/** How to write a value whose schema does not show it. */
export function writingAdvice(type: SimpleType): string | undefined {
  const { builtIn, facets } = type;
  if (facets.enumeration || TEXT_FORMATS.has(builtIn)) return undefined;
  if (demandsZeros(type)) return `An integer of the form ${facets.patterns?.at(-1)?.join(' or ')}.`;
  if (builtIn === 'QName') return 'A name such as {urn:example}name.';
  if (builtIn === 'decimal') {
    return facets.fractionDigits ? `A decimal with up to ${facets.fractionDigits} places.` : 'A decimal.';
  }
  const form = TEXT_FORMS.get(builtIn);
  return form && `A ${builtIn} such as ${form.example}.`;
}
