import { ScalarType } from '@bufbuild/protobuf';
import { FLOAT32_MAX } from '@bufbuild/protobuf/wire';
import { FieldError } from '../../model/errors.js';
import type { FieldPath } from '../../model/field-path.js';
import { exactInteger, INTEGER_RANGES, type IntegerFormat } from '../../model/integers.js';
import { stringifyExact, type WireValue } from '../../model/json.js';

export const INTEGER_FORMATS: Readonly<Partial<Record<ScalarType, IntegerFormat>>> = {
  [ScalarType.INT32]: 'int32',
  [ScalarType.SINT32]: 'int32',
  [ScalarType.SFIXED32]: 'int32',
  [ScalarType.UINT32]: 'uint32',
  [ScalarType.FIXED32]: 'uint32',
  [ScalarType.INT64]: 'int64',
  [ScalarType.SINT64]: 'int64',
  [ScalarType.SFIXED64]: 'int64',
  [ScalarType.UINT64]: 'uint64',
  [ScalarType.FIXED64]: 'uint64',
};

const MAX_QUOTED = 60;
const DECIMAL = /^(?:-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|NaN|-?Infinity)$/;

export function mismatch(path: FieldPath, expected: string, value: WireValue): FieldError {
  const text = stringifyExact(value);
  return new FieldError(
    path,
    `expected ${expected}, got ${text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text}`,
  );
}

function toInteger(format: IntegerFormat, value: WireValue, path: FieldPath): number | bigint {
  const [min, max] = INTEGER_RANGES[format];
  // ProtoJSON also allows an exponent or a fraction of zeros inside quotes.
  const spelled =
    typeof value === 'string' && /^-?\d+(?:\.0+)?(?:[eE]\+?\d+)?$/.test(value) ? Number(value) : Number.NaN;
  const integer = exactInteger(value) ?? exactInteger(spelled);
  if (integer === undefined || integer < min || integer > max)
    throw mismatch(path, `an integer from ${min} to ${max}`, value);
  return format.endsWith('64') ? integer : Number(integer);
}

function toFloat(type: ScalarType, value: WireValue, path: FieldPath): number {
  const isNumeric =
    typeof value === 'number' || typeof value === 'bigint' || (typeof value === 'string' && DECIMAL.test(value));
  if (!isNumeric) throw mismatch(path, 'a number', value);
  const number = type === ScalarType.FLOAT ? Math.fround(Number(value)) : Number(value);
  if (Number.isFinite(number) || /^(?:NaN|-?Infinity)$/.test(String(value))) return number;
  throw mismatch(
    path,
    `a number within ±${type === ScalarType.FLOAT ? FLOAT32_MAX.toPrecision(2) : Number.MAX_VALUE.toPrecision(2)}`,
    value,
  );
}

export function toScalar(
  type: ScalarType,
  value: WireValue,
  path: FieldPath,
): string | boolean | number | bigint | Uint8Array {
  const format = INTEGER_FORMATS[type];
  if (format) return toInteger(format, value, path);
  switch (type) {
    case ScalarType.STRING:
      if (typeof value === 'string') return value;
      throw mismatch(path, 'a string', value);
    case ScalarType.BOOL:
      if (typeof value === 'boolean') return value;
      throw mismatch(path, 'true or false', value);
    case ScalarType.BYTES: {
      const digits =
        typeof value === 'string' ? /^([\w+/-]*)={0,2}$/.exec(value.replace(/[\r\n]/g, ''))?.[1] : undefined;
      if (digits !== undefined && digits.length % 4 !== 1) return Buffer.from(digits, 'base64');
      throw mismatch(path, 'base64', value);
    }
    default:
      return toFloat(type, value, path);
  }
}

export function toMapKey(type: ScalarType, key: string, path: FieldPath): unknown {
  try {
    return toScalar(type, type === ScalarType.BOOL && /^(?:true|false)$/.test(key) ? key === 'true' : key, path);
  } catch (error) {
    throw error instanceof FieldError ? new FieldError(path, `as a key, ${error.reason}`) : error;
  }
}
