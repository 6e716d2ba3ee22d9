export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** JSON as it travels upstream. An integer beyond 2^53 is a `bigint`; every smaller one is a number. */
export type WireValue = null | boolean | number | bigint | string | WireValue[] | WireObject;
export type WireObject = { [key: string]: WireValue };

export function isObject(value: Json | undefined): value is JsonObject;
export function isObject(value: WireValue | undefined): value is WireObject;
export function isObject(value: unknown): value is Record<string, unknown>;
export function isObject(value: unknown): boolean {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads a key without falling through to `Object.prototype`. */
export function getOwn<T>(object: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** Writes a key as data, even when it is `__proto__`. */
export function setOwn<T>(object: Record<string, T>, key: string, value: T): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

export function mapValues<T, U>(
  object: Readonly<Record<string, T>>,
  change: (value: T, key: string) => U,
): Record<string, U> {
  const changed: Record<string, U> = {};
  for (const [key, value] of Object.entries(object)) setOwn(changed, key, change(value, key));
  return changed;
}

/** Compact JSON in which a `bigint` is a bare number. */
export function stringifyExact(value: WireValue): string {
  if (typeof value === 'bigint') return value.toString();
  if (Array.isArray(value)) return `[${value.map(stringifyExact).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const members = Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}:${stringifyExact(member)}`);
  return `{${members.join(',')}}`;
}

/** A wire value as plain JSON, in which an integer beyond 2^53 is a string. */
export function quoteBigIntegers(value: WireValue): Json {
  if (Array.isArray(value)) return value.map(quoteBigIntegers);
  if (isObject(value)) return mapValues(value, quoteBigIntegers);
  return typeof value === 'bigint' ? String(value) : value;
}

/** A value where text is wanted. Unlike `String`, it is safe for an object with a key such as `toString`. */
export function asText(value: WireValue): string {
  return typeof value === 'string' ? value : stringifyExact(value);
}

/** JSON with sorted keys, so that equal values give equal text. */
export function stringifyCanonical(value: Json): string {
  return JSON.stringify(value, (_key, member: Json) =>
    isObject(member) ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1))) : member,
  );
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;

/** Spelt out, since the engine then skips through a text several times faster than with `{16,}`. */
const LONG_DIGITS = new RegExp(`${'[\\d.]'.repeat(16)}+(?:[eE][+-]?\\d+)?`, 'g');
const BEFORE_NUMBER = /(?:^|[\s:,[])-?$/;

/** Whether a JSON text may have a number of 16 characters or more that passes `test`, which gets it without its sign. */
export function mayHoldLongNumber(json: string, test: (token: string) => boolean): boolean {
  LONG_DIGITS.lastIndex = 0;
  for (let found = LONG_DIGITS.exec(json); found; found = LONG_DIGITS.exec(json))
    if (BEFORE_NUMBER.test(json.slice(Math.max(0, found.index - 2), found.index)) && test(found[0])) return true;
  return false;
}

const isUnsafe = (token: string): boolean =>
  /^-?\d{16,}(?:\.\d+)?$/.test(token) && Math.abs(Number(token)) > Number.MAX_SAFE_INTEGER;

/** Puts what `rewrite` gives in place of each number of a JSON text. */
export function rewriteNumbers(json: string, rewrite: (token: string) => string): string {
  return json.replace(STRING_OR_NUMBER, (token) => (token.startsWith('"') ? token : rewrite(token)));
}

function rewriteUnsafeIntegers(json: string, rewrite: (digits: string) => string): string {
  return rewriteNumbers(json, (token) => (isUnsafe(token) ? rewrite(token) : token));
}

/** `JSON.parse`, except that an integer beyond 2^53 becomes a string and so keeps its digits. */
export function parseExact(text: string): Json {
  const parsed: Json = JSON.parse(text);
  return mayHoldLongNumber(text, isUnsafe)
    ? JSON.parse(rewriteUnsafeIntegers(text, (digits) => `"${digits}"`))
    : parsed;
}

/** Reads JSON that is bound for the upstream: an integer beyond 2^53 becomes a `bigint`. */
export function tryParseWire(text: string): WireValue | undefined {
  const parsed = parseInnerJson(text);
  if (parsed === undefined || !mayHoldLongNumber(text, isUnsafe)) return parsed;
  const mark = `bigint:${Math.random()}:`;
  return JSON.parse(
    rewriteUnsafeIntegers(text, (digits) => (/^-?\d{1,100}$/.test(digits) ? `"${mark}${digits}"` : digits)),
    (_key, value: Json) =>
      typeof value === 'string' && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}

/** `parseExact`, giving `undefined` for text that is not JSON. */
export function tryParseExact(text: string): Json | undefined {
  // Most text is plainly not JSON, and a thrown error costs far more than this look.
  if (!/^\s*(?:[[{"\d-]|(?:true|false|null)\s*$)/.test(text)) return undefined;
  try {
    return parseExact(text);
  } catch {
    return undefined;
  }
}

/** A document inside a value may not bring in nesting that would exhaust the stack. */
export const MAX_INNER_DEPTH = 200;

export function parseInnerJson(text: string): Json | undefined {
  const value = tryParseExact(text);
  return nestsDeeperThan(value, MAX_INNER_DEPTH) ? undefined : value;
}

/** Whether lists and objects nest deeper than `limit`. It never recurses further than that. */
export function nestsDeeperThan(value: unknown, limit: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (limit === 0) return true;
  if (Array.isArray(value)) {
    for (const item of value) if (typeof item === 'object' && nestsDeeperThan(item, limit - 1)) return true;
  } else if (isObject(value)) {
    for (const key in value) if (typeof value[key] === 'object' && nestsDeeperThan(value[key], limit - 1)) return true;
  }
  return false;
}

// Paths into such values. field-path.ts reads and writes their text.

/** `[]`: every item of a list. */
export const EACH = Symbol('[]');
/** `**`: any number of steps, none included. */
export const ANY_DEPTH = Symbol('**');
/** `*` in a codec's path: every value of a map. */
export const EVERY_VALUE = Symbol('*');

export type PathStep = string | number | typeof EACH | typeof ANY_DEPTH | typeof EVERY_VALUE;
export type FieldPath = readonly PathStep[];
