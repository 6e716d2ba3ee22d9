import { isObject, type JsonObject, type WireValue } from '../../../model/json.js';
import { HessianDouble, HessianList, type HessianValue, hessianObject } from '../hessian/values.js';
import { handle, type Scalar, type ScalarPlace, type ScalarReader, toInteger } from './scalar.js';

/** A longer number or exponent can keep a JVM's arithmetic busy for minutes. */
const DECIMAL = /^[+-]?(?:\d{1,1000}(?:\.\d{0,1000})?|\.\d{1,1000})(?:[eE][+-]?\d{1,3})?$/;
const BIG_INTEGER = /^-?\d{1,1000}$/;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const LOCALE = /^[a-z]{2,8}(?:[_-]\w+)*$/i;

/** A scalar that is text of one form. A number counts as its digits. */
function textual(
  schema: JsonObject,
  expected: string,
  form: RegExp,
  write: (text: string, place: ScalarPlace) => HessianValue,
): Scalar {
  return {
    schema: { type: 'string', ...schema },
    expected,
    write: (value, place) => (!isObject(value) && form.test(String(value)) ? write(String(value), place) : undefined),
  };
}

/** Hessian has only ints and doubles. Where no declaration says what is meant, Caucho's reader takes a handle. */
function narrowed(name: string, value: HessianValue, { dialect, isDeclared }: ScalarPlace): HessianValue {
  return dialect === 'caucho' && !isDeclared ? handle(dialect, name, { _value: value }) : value;
}

function integer(name: string, bits: number): Scalar {
  const [minimum, maximum] = [-(2n ** BigInt(bits - 1)), 2n ** BigInt(bits - 1) - 1n];
  const range: JsonObject =
    bits < 32 ? { minimum: Number(minimum), maximum: Number(maximum) } : { format: `int${bits}` };
  return {
    schema: { type: 'integer', ...range },
    expected: `an integer from ${minimum} to ${maximum}`,
    write(value, place) {
      const exact = toInteger(value, bits);
      if (exact === undefined || bits === 64) return exact;
      return bits === 32 ? Number(exact) : narrowed(name, Number(exact), place);
    },
  };
}

function floating(format: 'float' | 'double'): Scalar {
  return {
    schema: { type: 'number', format },
    expected: `a number that fits a ${format}`,
    write(value, place) {
      const number = isObject(value) || !DECIMAL.test(String(value)) ? Number.NaN : Number(value);
      if (!Number.isFinite(format === 'float' ? Math.fround(number) : number)) return undefined;
      return format === 'float' ? narrowed('Float', new HessianDouble(number), place) : new HessianDouble(number);
    },
  };
}

const STRING: Scalar = {
  schema: { type: 'string' },
  expected: 'a string',
  write: (value) => (typeof value === 'string' ? value : undefined),
};

const BOOLEAN: Scalar = {
  schema: { type: 'boolean' },
  expected: 'true or false',
  // The key of a map is text.
  write: (value) =>
    value === true || value === 'true' ? true : value === false || value === 'false' ? false : undefined,
};

const CHARACTER = textual({ minLength: 1, maxLength: 1 }, 'one character', /^.$/s, (text) => text);

const BYTES: Scalar = {
  schema: { type: 'string', format: 'byte' },
  expected: 'base64',
  write(value) {
    const digits = typeof value === 'string' ? /^([\w+/-]*)={0,2}$/.exec(value.replace(/[\r\n]/g, ''))?.[1] : undefined;
    return digits !== undefined && digits.length % 4 !== 1 ? Buffer.from(digits, 'base64') : undefined;
  },
};

/** A number whose class nothing declares, as the smallest of Integer, Long and Double that holds it. */
export function undeclaredNumber(value: WireValue): HessianValue | undefined {
  if (typeof value === 'bigint') return toInteger(value, 64);
  if (typeof value !== 'number') return undefined;
  return (value | 0) === value ? value : (toInteger(value, 64) ?? value);
}

function writeBigInteger(text: string): HessianValue {
  const value = BigInt(text);
  const words: number[] = [];
  for (let rest = value < 0n ? -value : value; rest > 0n; rest >>= 32n) words.unshift(Number(BigInt.asIntN(32, rest)));
  return hessianObject('java.math.BigInteger', {
    signum: Math.sign(Number(value)),
    mag: new HessianList(words, '[int'),
  });
}

function writeUuid(text: string, { dialect }: ScalarPlace): HessianValue {
  const bits = BigInt(`0x${text.replaceAll('-', '')}`);
  const halves = { mostSigBits: BigInt.asIntN(64, bits >> 64n), leastSigBits: BigInt.asIntN(64, bits) };
  return hessianObject('java.util.UUID', dialect === 'dubbo' ? { value: text } : halves);
}

const BIG_DECIMAL: Scalar = {
  ...textual({ format: 'decimal' }, 'a decimal such as "19.90"', DECIMAL, (value) =>
    hessianObject('java.math.BigDecimal', { value }),
  ),
  isParsedByProvider: true,
};

const PRIMITIVES: [primitive: string, boxed: string, Scalar][] = [
  ['boolean', 'Boolean', BOOLEAN],
  ['char', 'Character', CHARACTER],
  ['byte', 'Byte', integer('Byte', 8)],
  ['short', 'Short', integer('Short', 16)],
  ['int', 'Integer', integer('Integer', 32)],
  ['long', 'Long', integer('Long', 64)],
  ['float', 'Float', floating('float')],
  ['double', 'Double', floating('double')],
];

export const isPrimitive = (name: string): boolean => PRIMITIVES.some(([primitive]) => primitive === name);

export const BASIC_SCALARS: Readonly<Record<string, Scalar>> = {
  ...Object.fromEntries(PRIMITIVES.map(([primitive, , scalar]) => [primitive, scalar])),
  ...Object.fromEntries(PRIMITIVES.map(([, boxed, scalar]) => [`java.lang.${boxed}`, scalar])),
  'byte[]': BYTES,
  'char[]': STRING,
  'java.lang.String': STRING,
  'java.lang.CharSequence': STRING,
  'java.lang.Number': { schema: { type: 'number' }, expected: 'a number', write: undeclaredNumber },
  'java.math.BigDecimal': BIG_DECIMAL,
  'java.math.BigInteger': {
    ...textual({ pattern: '^-?\\d+$' }, 'an integer', BIG_INTEGER, writeBigInteger),
    isParsedByProvider: true,
  },
  'java.util.UUID': textual({ format: 'uuid' }, 'a UUID', UUID, writeUuid),
  'java.util.Locale': textual({ examples: ['zh_CN'] }, 'a locale such as zh_CN', LOCALE, (text, { dialect }) =>
    handle(dialect, 'Locale', { value: text.replaceAll('-', '_') }),
  ),
};

/** The shortest decimal that gives the same float, since widening 0.1f to a double gives 0.10000000149011612. */
export function shortestFloat(value: number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (Math.fround(candidate) === Math.fround(value)) return candidate;
  }
  return value;
}

const readBigInteger: ScalarReader = ({ value, signum, mag }) => {
  if (!Array.isArray(mag)) return value;
  const digits = mag.map((word) => (Number(word) >>> 0).toString(16).padStart(8, '0')).join('');
  return `${signum === -1 ? '-' : ''}${BigInt(`0x0${digits}`)}`;
};

const readUuid: ScalarReader = (fields) => {
  const halves = [fields.mostSigBits ?? fields.mostSignificantBits, fields.leastSigBits ?? fields.leastSignificantBits];
  const hex = halves.map((half) => {
    const bits = toInteger(half ?? null, 64);
    return bits === undefined ? '' : BigInt.asUintN(64, bits).toString(16).padStart(16, '0');
  });
  return hex.includes('') ? fields.value : hex.join('').replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
};

/** By the simple name of the class, or of the class that a handle stands for. */
export const BASIC_READERS: Readonly<Record<string, ScalarReader>> = {
  BigDecimal: ({ value }) => value,
  BigInteger: readBigInteger,
  Class: ({ name }) => name,
  UUID: readUuid,
  Locale: ({ value, language, country, variant }) =>
    language === undefined ? value : [language, country, variant].filter(Boolean).join('_'),
  Byte: ({ _value }) => _value,
  Short: ({ _value }) => _value,
  Float: ({ _value }) => (typeof _value === 'number' ? shortestFloat(_value) : _value),
};
