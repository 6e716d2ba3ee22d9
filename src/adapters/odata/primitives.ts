// Each primitive type in its three forms: an argument, a literal in a URL, and a value in a JSON body.
import { FieldError } from '../../model/errors.js';
import type { FieldPath } from '../../model/field-path.js';
import { INTEGER_RANGES } from '../../model/integers.js';
import { asText, type JsonObject, type WireValue } from '../../model/json.js';
import { suggest } from '../../model/suggest.js';
import type { EdmEnum, EdmType, PrimitiveType } from './csdl/types.js';
import { inUtc, readMoment, readTimeOfDay, toTicks } from './times.js';

interface Primitive {
  schema: JsonObject;
  /** For errors. */
  expected: string;
  /** The value in its one spelling, or `undefined` if it is none of this type. No other text reaches a URL. */
  read(text: string): string | undefined;
  /** Default: the text itself. */
  literal?(text: string, version: 2 | 4): string;
  /** Default: the text itself. */
  json?(text: string, version: 2 | 4): WireValue;
}

const matching = (pattern: RegExp) => (text: string) => (pattern.test(text) ? text : undefined);
/** Version 2 marks a literal's type by a word before it, or a letter behind it. */
const prefixed = (word: string) => (text: string, version: 2 | 4) => (version === 2 ? `${word}'${text}'` : text);
const suffixed = (letter: string) => (text: string, version: 2 | 4) => (version === 2 ? text + letter : text);

function integer(least: bigint, most: bigint, keywords?: JsonObject): Primitive {
  const fits = (text: string): boolean => /^[+-]?\d{1,20}$/.test(text) && BigInt(text) >= least && BigInt(text) <= most;
  return {
    schema: { type: 'integer', ...(keywords ?? { minimum: Number(least), maximum: Number(most) }) },
    expected: `an integer from ${least} to ${most}`,
    read: (text) => (fits(text) ? String(BigInt(text)) : undefined),
    json: Number,
  };
}

function floating(format: string, letter: string): Primitive {
  return {
    schema: { type: 'number', format },
    expected: 'a number',
    read: matching(/^(?:-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|-?INF|NaN)$/),
    literal: (text, version) => (/\d$/.test(text) ? suffixed(letter)(text, version) : text),
    json: (text, version) => (version === 4 && /\d$/.test(text) ? Number(text) : text),
  };
}

/** Without an exponent, which a small number gets in JSON, and which only version 4.01 allows. */
export function plainDecimal(text: string): string | undefined {
  const [, sign, whole, fraction = '', exponent] = /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d{1,3}))?$/.exec(text) ?? [];
  if (whole === undefined) return undefined;
  if (exponent === undefined) return text;
  const point = whole.length + Number(exponent);
  const digits = '0'.repeat(Math.max(0, 1 - point)) + (whole + fraction).padEnd(point, '0');
  const cut = Math.max(point, 1);
  return `${sign}${digits.slice(0, cut)}.${digits.slice(cut)}`.replace(/\.$/, '');
}

const DURATION = /^-?P(?=.)(?:\d+D)?(?:T(?=.)(?:\d+H)?(?:\d+M)?(?:\d+(?:\.\d+)?S)?)?$/;
const toBase64Url = (text: string): string => text.replaceAll('+', '-').replaceAll('/', '_');
const A_TIME = { type: 'string', description: 'As 13:20:00.' };

const PRIMITIVES = new Map<string, Primitive>(
  Object.entries<Primitive>({
    String: {
      schema: { type: 'string' },
      expected: 'text',
      read: (text) => text,
      literal: (text) => `'${text.replaceAll("'", "''")}'`,
    },
    Boolean: {
      schema: { type: 'boolean' },
      expected: 'true or false',
      read: (text) => matching(/^(?:true|false)$/)(text.toLowerCase()),
      json: (text) => text === 'true',
    },
    // Version 2 writes the smallest and the largest integers as text.
    Byte: { ...integer(0n, 255n), json: (text, version) => (version === 2 ? text : Number(text)) },
    SByte: { ...integer(-128n, 127n), json: (text, version) => (version === 2 ? text : Number(text)) },
    Int16: integer(-32768n, 32767n),
    Int32: integer(...INTEGER_RANGES.int32, { format: 'int32' }),
    Int64: { ...integer(...INTEGER_RANGES.int64, { format: 'int64' }), literal: suffixed('L'), json: (text) => text },
    Decimal: {
      schema: { type: 'string', format: 'decimal', description: 'A decimal number.' },
      expected: 'a decimal number such as 12.50',
      read: plainDecimal,
      literal: suffixed('M'),
    },
    Double: floating('double', 'd'),
    Single: floating('float', 'f'),
    Guid: {
      schema: { type: 'string', format: 'uuid' },
      expected: 'a GUID such as 01234567-89ab-cdef-0123-456789abcdef',
      read: matching(/^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i),
      literal: prefixed('guid'),
    },
    Binary: {
      schema: { type: 'string', format: 'byte' },
      expected: 'base64',
      read: (text) => (/^[\w+/\r\n-]*={0,2}$/.test(text) ? Buffer.from(text, 'base64').toString('base64') : undefined),
      literal: (text, version) =>
        `binary'${version === 2 ? Buffer.from(text, 'base64').toString('hex').toUpperCase() : toBase64Url(text)}'`,
      json: (text, version) => (version === 2 ? text : toBase64Url(text)),
    },
    Date: {
      schema: { type: 'string', format: 'date' },
      expected: 'a date such as 2025-01-31',
      read: (text) => (text.length === 10 && readMoment(text) ? text : undefined),
    },
    DateTime: {
      schema: { type: 'string', format: 'date-time' },
      expected: 'a date such as 2025-01-31 or 2025-01-31T13:20:00Z',
      read(text) {
        const moment = readMoment(text);
        return moment && inUtc(moment);
      },
      literal: prefixed('datetime'),
      json: (text) => toTicks(text, false),
    },
    DateTimeOffset: {
      schema: { type: 'string', format: 'date-time' },
      expected: 'a date and time with its zone, such as 2025-01-31T13:20:00Z',
      read(text) {
        const { local, fraction, zone } = readMoment(text) ?? {};
        return zone && `${local}${fraction}${zone}`;
      },
      literal: prefixed('datetimeoffset'),
      json: (text, version) => (version === 2 ? toTicks(text, true) : text),
    },
    TimeOfDay: { schema: A_TIME, expected: 'a time such as 13:20:00', read: readTimeOfDay },
    Time: {
      schema: A_TIME,
      expected: 'a time such as 13:20:00',
      read: (text) => readTimeOfDay(text)?.replace(/(.*):(.*):(.*)/, 'PT$1H$2M$3S') ?? matching(DURATION)(text),
      literal: prefixed('time'),
    },
    Duration: {
      schema: { type: 'string', format: 'duration' },
      expected: 'a duration such as P1DT2H30M',
      read: matching(DURATION),
      literal: (text) => `duration'${text}'`,
    },
  }),
);

/** A stream, a shape on a map and an untyped value have none. */
export function hasLiteral(type: EdmType): type is PrimitiveType | EdmEnum {
  return type.kind === 'enum' || (type.kind === 'primitive' && PRIMITIVES.has(type.name));
}

export function scalarSchema(type: PrimitiveType | EdmEnum): JsonObject {
  if (type.kind === 'primitive')
    return PRIMITIVES.get(type.name)?.schema ?? (/^Geo/.test(type.name) ? { type: 'object' } : {});
  if (!type.isFlags) return { type: 'string', enum: [...type.members] };
  return { type: 'string', description: `Any of ${type.members.join(', ')}, joined by commas.` };
}

function readMembers(value: WireValue, { members, isFlags }: EdmEnum, path: FieldPath): string {
  const given = isFlags
    ? asText(value)
        .split(',')
        .map((name) => name.trim())
    : [asText(value)];
  const wrong = given.find((name) => !members.includes(name));
  if (wrong !== undefined) throw new FieldError(path, `it is not a value of this field. ${suggest(wrong, members)}`);
  return given.join(',');
}

function readPrimitive(value: WireValue, { name }: PrimitiveType, path: FieldPath): [Primitive, string] {
  const primitive = PRIMITIVES.get(name);
  if (!primitive) throw new FieldError(path, `a value of the type Edm.${name} cannot be written in a URL`);
  const text = typeof value === 'object' ? undefined : primitive.read(asText(value));
  if (text === undefined) throw new FieldError(path, `expected ${primitive.expected}`);
  return [primitive, text];
}

/** Exactly one literal, not yet escaped for a URL. Throws a `FieldError` for `path` if the value is not of this type. */
export function literalOf(value: WireValue, type: PrimitiveType | EdmEnum, version: 2 | 4, path: FieldPath): string {
  if (value === null) return 'null';
  if (type.kind === 'enum') return `${version === 4 ? type.name : ''}'${readMembers(value, type, path)}'`;
  const [primitive, text] = readPrimitive(value, type, path);
  return primitive.literal?.(text, version) ?? text;
}

/** A value for a JSON body. `Int64` and `Decimal` are text. */
export function scalarJson(
  value: WireValue,
  type: PrimitiveType | EdmEnum,
  version: 2 | 4,
  path: FieldPath,
): WireValue {
  if (type.kind === 'enum') return readMembers(value, type, path);
  if (!PRIMITIVES.has(type.name)) return value;
  const [primitive, text] = readPrimitive(value, type, path);
  return primitive.json?.(text, version) ?? text;
}
