import { INTEGER_RANGES, isIntegerFormat } from '../model/integers.js';
import {
  isObject,
  type Json,
  quoteBigIntegers,
  stringifyCanonical,
  stringifyExact,
  type WireValue,
} from '../model/json.js';
import { clip } from './prose.js';
import { enumBinds, type Facts, type Shape, typeOf } from './shape.js';

/** Formats are otherwise left to the upstream, but a model's `""` for one of these means that it has none. */
const NEVER_EMPTY = new Set<string | undefined>(['date-time', 'date', 'time', 'uuid']);
const MAX_LISTED_VALUES = 30;

export function listValues(values: readonly Json[], most = MAX_LISTED_VALUES, meanings?: Facts['meanings']): string {
  const listed = values.slice(0, most).map((value) => {
    const meaning = values.length > 1 && meanings?.get(value);
    return JSON.stringify(value) + (meaning ? ` (${clip(meaning, 40)})` : '');
  });
  return `${listed.join(', ')}${values.length > most ? `, … (${values.length} in all)` : ''}`;
}

function numberFault(value: number | bigint, facts: Facts, wantsInteger: boolean): string | undefined {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf, format = '' } = facts;
  const mayBeAnId =
    Number.isInteger(value) && Math.abs(Number(value)) <= 2 ** 64 && format !== 'double' && format !== 'float';
  if (typeof value === 'number' && (wantsInteger || mayBeAnId) && !Number.isSafeInteger(value)) {
    return 'an integer in quotes, because a JSON number beyond 2^53 loses digits';
  }
  if (minimum !== undefined && value < minimum) return `at least ${minimum}`;
  if (maximum !== undefined && value > maximum) return `at most ${maximum}`;
  if (exclusiveMinimum !== undefined && value <= exclusiveMinimum) return `more than ${exclusiveMinimum}`;
  if (exclusiveMaximum !== undefined && value >= exclusiveMaximum) return `less than ${exclusiveMaximum}`;
  const range = wantsInteger && isIntegerFormat(format) ? INTEGER_RANGES[format] : undefined;
  // Some definitions say int32 and then allow more; their own bound wins.
  if (range && ((minimum === undefined && value < range[0]) || (maximum === undefined && value > range[1]))) {
    return `an integer from ${range[0]} to ${range[1]}`;
  }
  const quotient = multipleOf ? Number(value) / multipleOf : 0;
  // Decimal steps such as 0.01 are not exact in binary.
  const tolerance = Math.max(1e-9, Math.abs(quotient) * 4 * Number.EPSILON);
  return Math.abs(quotient - Math.round(quotient)) > tolerance ? `a multiple of ${multipleOf}` : undefined;
}

function countFault(
  count: number,
  least: number | undefined,
  most: number | undefined,
  unit: string,
): string | undefined {
  const amount = (n: number): string => `${n} ${unit}${n === 1 ? '' : 's'}`;
  if (least !== undefined && count < least) return `at least ${amount(least)}`;
  return most !== undefined && count > most ? `at most ${amount(most)}` : undefined;
}

export function isBase64(text: string): boolean {
  const digits = text.replace(/[\r\n]/g, '').replace(/={1,2}$/, '');
  return !/[^\w+/-]/.test(digits) && digits.length % 4 !== 1;
}

function textFault(text: string, shape: Shape): string | undefined {
  const { minLength, maxLength } = shape.facts;
  if (shape.isBytes) return isBase64(text) ? undefined : 'base64 text';
  if (text === '' && NEVER_EMPTY.has(shape.facts.format)) return `a ${shape.facts.format}`;
  if (minLength === undefined && maxLength === undefined) return undefined;
  const codePoints = text.replace(/[\uD800-\uDBFF][\uDC00-\uDFFF]/g, '_').length;
  return countFault(codePoints, minLength, maxLength, 'character');
}

/** What a value of an admitted type should have been, if it breaks a constraint other than `pattern`. */
export function constraintFault(value: WireValue, shape: Shape): string | undefined {
  const { facts } = shape;
  if (enumBinds(facts.enum, typeOf(value))) {
    const isListed = (listed: Json): boolean =>
      listed === (typeof value === 'bigint' ? Number(value) : value) ||
      (typeof value === 'object' && stringifyExact(listed) === stringifyExact(value));
    if (facts.enum.some(isListed)) return undefined;
    return `${facts.enum.length > 1 ? 'one of ' : ''}${listValues(facts.enum, MAX_LISTED_VALUES, facts.meanings)}`;
  }
  if (typeof value === 'string') return textFault(value, shape);
  if (typeof value === 'number' || typeof value === 'bigint') return numberFault(value, facts, !shape.admits('number'));
  if (Array.isArray(value)) {
    if (
      facts.uniqueItems &&
      new Set(value.map((item) => stringifyCanonical(quoteBigIntegers(item)))).size < value.length
    )
      return 'items that all differ';
    return countFault(value.length, facts.minItems, facts.maxItems, 'item');
  }
  const isCounted = isObject(value) && (facts.minProperties ?? facts.maxProperties) !== undefined;
  return isCounted
    ? countFault(Object.keys(value).length, facts.minProperties, facts.maxProperties, 'field')
    : undefined;
}

const TYPE_PHRASES = {
  string: 'a string',
  integer: 'an integer',
  number: 'a number',
  boolean: 'true or false',
  object: 'an object',
  array: 'a list',
};

/** The forms that a shape takes, in words: `a string`, `"a", "b"`, `null`. */
export function formsOf({ facts }: Shape, types = facts.types ?? []): string[] {
  return types.map((type) => {
    if (!enumBinds(facts.enum, type)) return TYPE_PHRASES[type];
    const values = facts.enum.filter((value) => enumBinds([value], type));
    return `${values.length > 1 ? 'one of ' : ''}${listValues(values)}`;
  });
}

export function expectedOf(outline: Shape): string {
  if (!outline.facts.types) return 'any JSON value';
  return [...formsOf(outline), ...(outline.facts.nullable ? ['null'] : [])].join(' or ') || 'no value';
}
