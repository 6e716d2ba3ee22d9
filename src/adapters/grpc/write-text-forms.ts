import type { FieldPath } from '../../model/field-path.js';
import type { WireObject, WireValue } from '../../model/json.js';
import { mismatch } from './write-scalar.js';

const SECOND = 1_000_000_000n;
const UNIT_NANOS: Readonly<Record<string, bigint>> = {
  ns: 1n,
  us: 1000n,
  µs: 1000n,
  ms: 1_000_000n,
  s: SECOND,
  m: 60n * SECOND,
  h: 3600n * SECOND,
  d: 86_400n * SECOND,
};
const DURATION_PART = /(\d{1,21})(?:\.(\d{1,9}))? ?(ns|us|µs|ms|s|m|h|d) ?/gy;
/** Ten thousand years, the range of a Duration. */
const MAX_DURATION_SECONDS = 315_576_000_000n;

/** Reads ProtoJSON's `300s`, and also `5m` and `1h30m`. */
export function durationFields(value: WireValue, path: FieldPath): WireObject {
  const text = typeof value === 'string' ? value.trim().toLowerCase() : '';
  const sign = text.startsWith('-') ? -1n : 1n;
  const unsigned = text.replace(/^-/, '');
  let nanos = 0n;
  let length = 0;
  for (const [part, whole = '', fraction = '', unit = ''] of unsigned.matchAll(DURATION_PART)) {
    nanos += (BigInt(whole + fraction) * (UNIT_NANOS[unit] ?? 0n)) / 10n ** BigInt(fraction.length);
    length += part.length;
  }
  if (length === 0 || length < unsigned.length)
    throw mismatch(path, 'a duration such as "300s", "5m" or "1h30m"', value);
  if (nanos / SECOND > MAX_DURATION_SECONDS) throw mismatch(path, 'a duration of at most 10,000 years', value);
  return { seconds: (sign * nanos) / SECOND, nanos: (sign * nanos) % SECOND };
}

const TIMESTAMP = /^(\d{4}-\d\d-\d\d)[T ]((?!24)\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)$/;
const FIRST_MS = Date.parse('0001-01-01T00:00:00Z');
const LAST_MS = Date.parse('9999-12-31T23:59:59Z');

export function timestampFields(value: WireValue, path: FieldPath): WireObject {
  const [, date = '', time, fraction = '', zone] =
    (typeof value === 'string' && TIMESTAMP.exec(value.toUpperCase())) || [];
  const ms = Date.parse(`${date}T${time}${zone}`);
  // `Date.parse` would turn 30 February into a day in March.
  if (!(ms >= FIRST_MS && ms <= LAST_MS) || !new Date(date).toISOString().startsWith(date)) {
    throw mismatch(path, 'a date and time with its zone, such as "2025-01-31T09:00:00Z"', value);
  }
  return { seconds: ms / 1000, nanos: Number(fraction.padEnd(9, '0')) };
}
