import { FieldError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import type { Json, WireValue } from '../../../model/json.js';
import { isFloat, isInteger, TEXT_FORMS } from './built-in-types.js';
import { inPatternForm } from './number-forms.js';
import type { Facets, SimpleType } from './types.js';

const INTEGER = /^[+-]?\d+$/;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)$/;
const FLOAT = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
const BOOLEANS = new Map([
  ['true', true],
  ['1', true],
  ['false', false],
  ['0', false],
]);

const keepsWhiteSpace = ({ builtIn }: SimpleType): boolean =>
  builtIn === 'string' || builtIn === 'normalizedString' || builtIn === 'anySimpleType';

/** `undefined` for text that is no value of the type. */
function parseValue(written: string, type: SimpleType): Json | undefined {
  const { builtIn, item, members } = type;
  if (item) return (written.match(/\S+/g) ?? []).map((each) => readSimpleValue(each, item));
  if (members) {
    const fitting = members.filter(({ facets }) => facets.enumeration?.includes(written.trim()) ?? true);
    return fitting.map((member) => parseValue(written, member)).find((value) => value !== undefined);
  }
  if (keepsWhiteSpace(type)) return written;
  const text = written.trim();
  if (builtIn === 'boolean') return BOOLEANS.get(text);
  if (isInteger(type)) {
    if (!INTEGER.test(text)) return undefined;
    return Number.isSafeInteger(Number(text)) ? Number(text) : text.replace(/^\+?(-?)0*/, '$1');
  }
  if (isFloat(type)) return FLOAT.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined;
  if (builtIn === 'decimal') return DECIMAL.test(text) ? text : undefined;
  return builtIn === 'base64Binary' ? text.replace(/\s+/g, '') : text;
}

/** The JSON value of some text. Text that does not fit its type stays as it is, and none at all is `null`. */
export function readSimpleValue(text: string, type: SimpleType): Json {
  return parseValue(text, type) ?? (text.trim() === '' ? null : text);
}

/** `String` would write very small and very large numbers with an exponent, which a decimal cannot have. */
function plainNumber(value: number): string {
  const text = String(value);
  return text.includes('e') ? value.toLocaleString('en', { useGrouping: false, maximumSignificantDigits: 21 }) : text;
}

/** Below zero if `a` is the smaller of two decimals. It is exact, however many digits they have. */
function compareDecimals(a: string, b: string): number {
  const places = Math.max(...[a, b].map((each) => each.split('.')[1]?.length ?? 0));
  const scaled = (text: string): bigint => {
    const [whole = '', fraction = ''] = text.split('.');
    return BigInt(whole.replace(/^[+-]?/, (sign) => `${sign}0`) + fraction.padEnd(places, '0'));
  };
  return Math.sign(Number(scaled(a) - scaled(b)));
}

const BOUNDS: readonly [keyof Facets, string, (order: number) => boolean][] = [
  ['minInclusive', 'at least', (order) => order >= 0],
  ['maxInclusive', 'at most', (order) => order <= 0],
  ['minExclusive', 'more than', (order) => order > 0],
  ['maxExclusive', 'less than', (order) => order < 0],
];
/** Far beyond any amount, and short enough to compare at once. */
const MAX_DIGITS = 1000;

/** `orderTo` is below zero if the value is less than a bound, and NaN if they cannot be compared. */
function boundFault(facets: Facets, orderTo: (bound: string) => number): string | undefined {
  for (const [facet, words, holds] of BOUNDS) {
    const bound = facets[facet];
    const order = typeof bound === 'string' ? orderTo(bound) : Number.NaN;
    if (!Number.isNaN(order) && !holds(order)) return `${words} ${bound}`;
  }
  return undefined;
}

/** A date or a dateTime in milliseconds. One without a zone counts as UTC. */
function instantOf(text: string): number {
  const [, day, time = 'T00:00:00', zone = 'Z'] = /^(\d{4}-\d\d-\d\d)(T[\d:.]+)?(.+)?$/.exec(text) ?? [];
  return day ? Date.parse(day + time + zone) : Number.NaN;
}

function decimalFault(text: string, facets: Facets): string | undefined {
  if (text.length > MAX_DIGITS) return `at most ${MAX_DIGITS} digits`;
  const fault = boundFault(facets, (bound) => (DECIMAL.test(bound) ? compareDecimals(text, bound) : Number.NaN));
  if (fault) return fault;
  const [whole = '', written = ''] = text.replace(/^[+-]?0*/, '').split('.');
  const fraction = written.replace(/0+$/, '');
  if (fraction.length > Number(facets.fractionDigits)) return `at most ${facets.fractionDigits} digits after the point`;
  const digits = (whole + fraction).length;
  return digits > Number(facets.totalDigits) ? `at most ${facets.totalDigits} digits in all` : undefined;
}

function byteCountFault(count: number, { length, minLength = length, maxLength = length }: Facets): string | undefined {
  if (count < Number(minLength)) return `at least ${minLength} bytes`;
  return count > Number(maxLength) ? `at most ${maxLength} bytes` : undefined;
}

/** Lenient stacks would roll 30 February over into March. */
function hasRealDay(text: string): boolean {
  const [, year, month, day] = /^(\d{4})-(\d\d)-(\d\d)/.exec(text)?.map(Number) ?? [];
  return !year || !month || !day || day <= new Date(Date.UTC(year, month, 0)).getUTCDate();
}

/** What the text should have been. It checks what a JSON Schema cannot say; the tool has checked the rest. */
function textFault(text: string, type: SimpleType): string | undefined {
  const { builtIn, facets } = type;
  if (isInteger(type)) return INTEGER.test(text) ? decimalFault(text, facets) : 'an integer';
  if (builtIn === 'decimal') return DECIMAL.test(text) ? decimalFault(text, facets) : 'a decimal, such as 12.50';
  if (isFloat(type)) return FLOAT.test(text) || /^(?:-?INF|NaN)$/.test(text) ? undefined : 'a number';
  if (builtIn === 'boolean') return BOOLEANS.has(text) ? undefined : 'true or false';
  if (builtIn === 'base64Binary') return byteCountFault(Buffer.byteLength(text, 'base64'), facets);
  const form = TEXT_FORMS.get(builtIn);
  if (!form) return undefined;
  const isHex = builtIn === 'hexBinary';
  const fits = form.pattern.test(text) && (isHex ? text.length % 2 === 0 : hasRealDay(text));
  if (!fits) return `a ${builtIn}, such as ${form.example}`;
  if (isHex) return byteCountFault(text.length / 2, facets);
  return boundFault(facets, (bound) => instantOf(text) - instantOf(bound));
}

/** The text of a value, not yet escaped. Throws a `FieldError` for one that the type cannot hold. */
export function writeSimpleValue(value: WireValue, type: SimpleType, path: FieldPath): string {
  const { builtIn, members } = type;
  const item = type.item ?? (Array.isArray(value) ? members?.find((member) => member.item)?.item : undefined);
  if (item) {
    const items = [value].flat().map((each, index) => writeSimpleValue(each, item, [...path, index]));
    if (items.every((text) => /^\S+$/.test(text))) return items.join(' ');
    throw new FieldError(path, 'expected items that are neither empty nor hold spaces, since spaces part them');
  }
  if (typeof value === 'object') throw new FieldError(path, 'expected a single value');
  let text = typeof value === 'number' && !isFloat(type) ? plainNumber(value) : String(value);
  if (builtIn === 'base64Binary') text = Buffer.from(text, 'base64').toString('base64');
  const faults = (members ?? [type]).map((each) => textFault(text, each));
  if (faults.includes(undefined)) return inPatternForm(text, type, path);
  throw new FieldError(path, `expected ${faults.join(' or ')}`);
}
