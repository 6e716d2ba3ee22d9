// A JSON number holds an integer exactly only up to 2^53. These are the rules for those beyond.
import type { WireValue } from './json.js';
import type { JsonSchema } from './operation.js';

export type IntegerFormat = 'int32' | 'uint32' | 'int64' | 'uint64';

export const INTEGER_RANGES: Readonly<Record<IntegerFormat, readonly [bigint, bigint]>> = {
  int32: [-(2n ** 31n), 2n ** 31n - 1n],
  uint32: [0n, 2n ** 32n - 1n],
  int64: [-(2n ** 63n), 2n ** 63n - 1n],
  uint64: [0n, 2n ** 64n - 1n],
};

export const isIntegerFormat = (format: string): format is IntegerFormat => Object.hasOwn(INTEGER_RANGES, format);

export const declaresInt64 = (schema: JsonSchema | undefined): boolean =>
  typeof schema === 'object' && schema.format === 'int64';

/** The integer that a request holds. A number beyond 2^53 is none, since it may have lost digits already. */
export function exactInteger(value: WireValue): bigint | undefined {
  const isExact =
    typeof value === 'bigint' ||
    (typeof value === 'number' && Number.isSafeInteger(value)) ||
    (typeof value === 'string' && /^-?\d{1,20}$/.test(value));
  return isExact ? BigInt(value) : undefined;
}

/** A number where that is exact, and otherwise the digits as a string. */
export function integerToJson(value: bigint): number | string {
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}
