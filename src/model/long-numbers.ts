import { isObject, type Json, mapValues, mayHoldLongNumber, rewriteNumbers } from './json.js';

// JSON text may hold numbers that a JavaScript number cannot. Steps and code must still pass them on digit for digit.

const SAFE_DIGITS = 15;
const LONG_NUMBER = /\d[\d.]{15,}(?:[eE][+-]?\d+)?/g;

/** For each list or object of a reply, the text of its members that were such numbers. */
const spelledOut = new WeakMap<object, Map<string, string>>();

const significant = (text: string): string => text.replace(/e.*|\D/gi, '').replace(/^0+|0+$/g, '');

/** Whether reading a number changes its digits or its type. */
function isLong(text: string): boolean {
  const value = Math.abs(Number(text));
  if (!Number.isFinite(value)) return false;
  if (value > Number.MAX_SAFE_INTEGER && !/e/i.test(text)) return true;
  if (String(value) === text) return false;
  const [written, read] = [significant(text), significant(String(value))];
  // C prints 0.1 as 0.10000000000000001, and means no other number by it.
  const isPrintedDouble = read.length <= SAFE_DIGITS && written === significant(value.toPrecision(17));
  return written !== read && !isPrintedDouble;
}

/** Notes that a member of a reply's list or object was a number with these digits. */
export function noteLongNumber(holder: object, key: string, digits: string): void {
  spelledOut.set(holder, (spelledOut.get(holder) ?? new Map<string, string>()).set(key, digits));
}

/** Notes where `value`, which was parsed from `text`, had long numbers. */
export function noteLongNumbers(value: Json, text: string): void {
  if (!mayHoldLongNumber(text, isLong)) return;
  // A second reading has a list around the digits of each, where the first has a plain value.
  const walk = (read: Json | undefined, marked: Json | undefined): void => {
    if (typeof read !== 'object' || read === null) return;
    const [own, others] = [Object.values(read), Object.values(marked ?? {})];
    for (const [index, key] of Object.keys(read).entries()) {
      const other: Json = others[index];
      if (typeof own[index] === 'object') walk(own[index], other);
      else if (Array.isArray(other)) noteLongNumber(read, key, String(other[0]));
    }
  };
  const mark = (token: string): string => (token.length > SAFE_DIGITS && isLong(token) ? `["${token}"]` : token);
  walk(value, JSON.parse(rewriteNumbers(text, mark)));
}

/** Lets the copy of a reply's object keep what was noted of the members that it took over. */
export function keepLongNumbers<Copy extends object>(original: object, copy: Copy): Copy {
  const long = spelledOut.get(original);
  if (long) spelledOut.set(copy, long);
  return copy;
}

function nextDouble(value: number, step: bigint): number {
  const bits = new DataView(new ArrayBuffer(8));
  bits.setFloat64(0, value);
  bits.setBigUint64(0, bits.getBigUint64(0) + step);
  return bits.getFloat64(0);
}

/** What `LongNumbers` needs to go on in another call. */
export type SavedNumbers = { decimals: [number, string][]; integers: [string, string[]][]; texts: string[] };

/**
 * The long numbers that the steps or the code of one call have read. A decimal goes through expressions and code as a
 * double that no other value has, and gets its digits back on the wire. A large integer goes as text.
 */
export class LongNumbers {
  /** Both without their sign. */
  readonly #digitsOf = new Map<number, string>();
  readonly #doubleOf = new Map<string, number>();
  /** Each large integer, and the keys that it stood under. */
  readonly #integers = new Map<string, Set<string>>();
  /** Long digits that were text, as `id_str` is beside `id`. */
  readonly #texts = new Set<string>();

  get hasDecimals(): boolean {
    return this.#digitsOf.size > 0;
  }

  get hasIntegers(): boolean {
    return this.#integers.size > 0;
  }

  save(): SavedNumbers {
    const integers = [...this.#integers].map(([digits, keys]): [string, string[]] => [digits, [...keys]]);
    return { decimals: [...this.#digitsOf], integers, texts: [...this.#texts] };
  }

  restore({ decimals, integers, texts }: SavedNumbers): void {
    for (const [double, digits] of decimals) this.#pair(double, digits);
    for (const [digits, keys] of integers) this.#integers.set(digits, new Set(keys));
    for (const text of texts) this.#texts.add(text);
  }

  /** Takes over the long numbers of a reply, which it changes in place. */
  take(reply: Json): void {
    const ordinary = new Set<number>();
    const decimals: [holder: object, key: string, digits: string][] = [];
    const walk = (value: Json, name: string): void => {
      if (typeof value === 'number') ordinary.add(Math.abs(value));
      else if (typeof value === 'string' && /^-?\d{16,100}$/.test(value)) this.#texts.add(value);
      if (typeof value !== 'object' || value === null) return;
      const long = spelledOut.get(value);
      for (const [key, member] of Object.entries(value)) {
        const [digits, inner] = [long?.get(key), Array.isArray(value) ? name : key];
        if (digits === undefined) walk(member, inner);
        else if (typeof member === 'number') decimals.push([value, key, digits]);
        else this.#integers.set(digits, (this.#integers.get(digits) ?? new Set<string>()).add(inner));
      }
    };
    walk(reply, '');
    for (const [holder, key, digits] of decimals) Reflect.set(holder, key, this.#doubleFor(digits, ordinary));
  }

  /** Takes over a reply that is declared as one integer, and came as text for its size. */
  takeInteger(text: string): void {
    if (/^-?\d{16,100}$/.test(text)) this.#integers.set(text, this.#integers.get(text) ?? new Set());
  }

  /** The number that a text was in its reply, for a field `key` that may hold either. */
  numberFor(text: string, key: string): bigint | number | undefined {
    const keys = this.#integers.get(text);
    if (!keys || (this.#texts.has(text) && !keys.has(key))) return undefined;
    return text.includes('.') ? this.#doubleFor(text, new Set()) : BigInt(text);
  }

  /** A request's text with the digits of each decimal that it passes on. */
  readonly spellOut = (text: string): string =>
    text.replace(
      LONG_NUMBER,
      (token) => (String(Number(token)) === token && this.#digitsOf.get(Number(token))) || token,
    );

  /** A value as it would have been read without this class. */
  rounded(value: Json): Json {
    if (!this.hasDecimals) return value;
    if (Array.isArray(value)) return value.map((item) => this.rounded(item));
    if (isObject(value)) return mapValues(value, (member) => this.rounded(member));
    if (typeof value === 'string') return this.spellOut(value);
    const digits = typeof value === 'number' && this.#digitsOf.get(Math.abs(value));
    return digits ? Math.sign(value) * Number(digits) : value;
  }

  #pair(double: number, digits: string): void {
    this.#digitsOf.set(double, digits);
    this.#doubleOf.set(digits, double);
  }

  #doubleFor(signed: string, ordinary: ReadonlySet<number>): number {
    const digits = signed.replace(/^-/, '');
    let double = this.#doubleOf.get(digits);
    if (double === undefined) {
      double = Number(digits);
      // 1.000000000000000001 reads as 1, which other values are too. It moves to the side on which it truly lies.
      const [written, exact] = [significant(digits), significant(double.toExponential(60))];
      const wasCarried = written.startsWith('9') && !exact.startsWith('9');
      const isBelow = wasCarried || (written < exact && !(written.startsWith('1') && exact.startsWith('9')));
      const isTaken = (each: number): boolean =>
        significant(String(each)).length <= SAFE_DIGITS || ordinary.has(each) || this.#digitsOf.has(each);
      while (double > 1e-300 && isTaken(double)) double = nextDouble(double, isBelow ? -1n : 1n);
      this.#pair(double, digits);
    }
    return signed.startsWith('-') ? -double : double;
  }
}
