import {
  isObject,
  type Json,
  type JsonObject,
  mapValues,
  mayHoldLongNumber,
  rewriteNumbers,
  tryParseExact,
  type WireValue,
} from './json.js';

// JSON text may hold numbers that a JavaScript number cannot. Results, steps and code must still pass them on digit for digit.

const SAFE_DIGITS = 15;
/** It ends in a digit, since a full stop may follow it. A URL escapes the plus of an exponent. */
const LONG_NUMBER = /\d[\d.]{14,}\d(?:[eE](?:[+-]|%2B)?\d+)?/g;

/** For each list or object of a reply, the text of its members that were such numbers. */
const spelledOut = new WeakMap<object, Map<string, string>>();

/** How many long decimals this process has read. While it stands still, no reply needs to be searched for one. */
let decimalsRead = 0;

export const significant = (text: string): string => text.replace(/e.*|\D/gi, '').replace(/^0+|0+$/g, '');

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
  if (/[.e]/i.test(digits)) decimalsRead++;
  spelledOut.set(holder, (spelledOut.get(holder) ?? new Map<string, string>()).set(key, digits));
}

export const hasLongNumbers = (json: string): boolean => mayHoldLongNumber(json, isLong);

/** Notes where `value`, which was parsed from `text`, had long numbers. */
export function noteLongNumbers(value: Json, text: string): void {
  if (!hasLongNumbers(text)) return;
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

function addKey(keysOf: Map<string, Set<string>>, digits: string, key: string): void {
  keysOf.set(digits, (keysOf.get(digits) ?? new Set<string>()).add(key));
}

function nextDouble(value: number, step: bigint): number {
  const bits = new DataView(new ArrayBuffer(8));
  bits.setFloat64(0, value);
  bits.setBigUint64(0, bits.getBigUint64(0) + step);
  return bits.getFloat64(0);
}

/** Orders decimals that round to the same double by their size. */
function bySize(one: string, other: string): number {
  const [a, b] = [significant(one), significant(other)];
  const isAcrossPowerOfTen = ['19', '91'].includes(a.charAt(0) + b.charAt(0));
  return a === b ? 0 : a < b === isAcrossPowerOfTen ? 1 : -1;
}

const isBelowRounded = (digits: string): boolean => bySize(digits, String(Number(digits))) < 0;

/** Decimals that round to the same double, the nearest first on each side, so that their stand-ins keep their order. */
function outwards(alike: string[]): string[] {
  if (alike.length === 1) return alike;
  alike.sort(bySize);
  const below = alike.findLastIndex(isBelowRounded) + 1;
  return [...alike.slice(below), ...alike.slice(0, below).reverse()];
}

/** Puts the digits of each long decimal in place of its stand-in. */
export type Speller = (text: string) => string;

/** A value whose texts have their digits. With `alsoNumbers`, each stand-in becomes the nearest double too. */
export function spelledTexts(value: WireValue, spell: Speller, alsoNumbers = false): WireValue {
  if (Array.isArray(value)) return value.map((item) => spelledTexts(item, spell, alsoNumbers));
  if (isObject(value)) return mapValues(value, (member) => spelledTexts(member, spell, alsoNumbers));
  if (typeof value === 'string') return spell(value);
  return alsoNumbers && typeof value === 'number' ? Number(spell(String(value))) : value;
}

/** The numbers of 16 characters or more that a value holds or spells, without their signs. */
const numbersIn = (value: Json): Set<number> => new Set(JSON.stringify(value).match(LONG_NUMBER)?.map(Number));

const isLongDecimal = (token: string): boolean => token.includes('.') && isLong(token);
/** Text that an argument's repair may read as a number, or as JSON with numbers. */
const MAY_BE_READ = /^\s*(?:[[{]|-?\d[\d.eE+-]*\s*$)/;

function hasQuotedDecimal(value: Json): boolean {
  if (typeof value === 'object') return Object.values(value ?? {}).some(hasQuotedDecimal);
  return typeof value === 'string' && MAY_BE_READ.test(value) && mayHoldLongNumber(value, isLongDecimal);
}

/** What `LongNumbers` needs to go on in another call. */
export type SavedNumbers = {
  decimals: [number, string][];
  redacted: number[];
  integers: [string, string[]][];
  texts: string[];
};

/**
 * The long numbers of one call. A decimal goes through expressions and code as its stand-in, a double that no other value
 * has, and gets its digits back on the wire and in the result. A large integer goes as text.
 */
export class LongNumbers {
  /** Both without their sign. */
  readonly #digitsOf = new Map<number, string>();
  readonly #doubleOf = new Map<string, number>();
  /** The stand-ins that only redacted fields have had. They are easy to guess, so a guess must not get their digits. */
  readonly #redacted = new Set<number>();
  /** For stand-ins that are taken, where the search for a free one goes on: downwards, and upwards. */
  readonly #skips = [new Map<number, number>(), new Map<number, number>()] as const;
  /** Each decimal of a reply, without its sign, and the keys that it stood under. */
  readonly #keysOf = new Map<string, Set<string>>();
  readonly #readAtStart = decimalsRead;
  /** Rounded forms of arguments. A service may echo one, and that must not pass for all the digits. */
  readonly #reserved = new Set<number>();
  #reservedFor: Json | undefined;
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
    return { decimals: [...this.#digitsOf], redacted: [...this.#redacted], integers, texts: [...this.#texts] };
  }

  restore({ decimals, redacted, integers, texts }: SavedNumbers): void {
    for (const [double, digits] of decimals) {
      this.#pair(double, digits);
      addKey(this.#keysOf, digits, '');
    }
    for (const double of redacted) this.#redacted.add(double);
    for (const [digits, keys] of integers) this.#integers.set(digits, new Set(keys));
    for (const text of texts) this.#texts.add(text);
  }

  /** Takes over the long numbers of a reply, which it changes in place. Only a program passes integers on. */
  take(reply: Json, withIntegers = false, redact?: (reply: Json) => Json): void {
    if (!withIntegers && decimalsRead === this.#readAtStart) return;
    /** Other numbers, each with a key that it stands under. */
    const ordinary = new Map<number, string>();
    const texts: string[] = [];
    const decimals: [holder: object, key: string, digits: string][] = [];
    const walk = (value: Json, name: string): void => {
      if (typeof value === 'number') ordinary.set(Math.abs(value), name);
      else if (typeof value === 'string' && value.length > SAFE_DIGITS) texts.push(value);
      if (withIntegers && typeof value === 'string' && /^-?\d{16,100}$/.test(value)) this.#texts.add(value);
      if (typeof value !== 'object' || value === null) return;
      const long = spelledOut.get(value);
      for (const [key, member] of Object.entries(value)) {
        const [digits, inner] = [long?.get(key), Array.isArray(value) ? name : key];
        if (digits === undefined) walk(member, inner);
        else if (typeof member === 'number') {
          decimals.push([value, key, digits]);
          addKey(this.#keysOf, digits.replace(/^-/, ''), inner);
        } else if (withIntegers) addKey(this.#integers, digits, inner);
      }
    };
    walk(reply, '');
    if (decimals.length === 0) return;
    const fresh = new Map<number, string[]>();
    for (const digits of new Set(decimals.map(([, , signed]) => signed.replace(/^-/, '')))) {
      if (this.#doubleOf.has(digits)) continue;
      const rounded = Number(digits);
      if (!fresh.get(rounded)?.push(digits)) fresh.set(rounded, [digits]);
      // Where the reply has the rounded number too, a write of it may mean just that.
      const key = ordinary.get(rounded);
      if (key !== undefined) addKey(this.#keysOf, String(rounded), key);
    }
    // A text that spelled a stand-in would get that one's digits.
    for (const each of numbersIn(texts)) ordinary.set(each, '');
    for (const alike of fresh.values())
      for (const digits of outwards(alike)) {
        const double = this.#doubleFor(digits, ordinary);
        if (redact) this.#redacted.add(double);
      }
    for (const [holder, key, digits] of decimals) Reflect.set(holder, key, this.#doubleFor(digits));
    if (this.#redacted.size > 0)
      for (const each of numbersIn(redact ? redact(reply) : reply)) this.#redacted.delete(each);
  }

  /** The value of a JSON text, with stand-ins. Any other text gives null. */
  parse(text: string): Json {
    const value = tryParseExact(text) ?? null;
    noteLongNumbers(value, text);
    this.take(value);
    return value;
  }

  /** Takes over a reply that is declared as one integer, and came as text for its size. */
  takeInteger(text: string): void {
    if (/^-?\d{16,100}$/.test(text)) this.#integers.set(text, this.#integers.get(text) ?? new Set());
  }

  /** Notes that an argument in quotes is meant as a number. */
  noteQuoted(text: string, key: string): void {
    if (!/^-?(?:0|[1-9]\d*)(?:\.\d+(?:[eE][+-]?\d+)?)?$/.test(text)) return;
    addKey(this.#integers, text, key);
    this.#texts.add(text);
  }

  standsIn(value: number): boolean {
    return this.#digitsOf.has(Math.abs(value));
  }

  /** The stand-in of a decimal that one of the arguments `given` means. */
  standInFor(digits: string, given: Json): number {
    this.reserve(given);
    this.#reserved.add(Math.abs(Number(digits)));
    return this.#doubleFor(digits);
  }

  /** Keeps the numbers of these arguments from becoming stand-ins. */
  reserve(given: Json): void {
    if (given !== this.#reservedFor) for (const each of numbersIn(given)) this.#reserved.add(each);
    this.#reservedFor = given;
  }

  /** Arguments whose quoted decimals survive being read as numbers. Those that stay text then need `spelledTexts`. */
  withStandIns(given: JsonObject): JsonObject {
    if (!hasQuotedDecimal(given)) return given;
    const standIn = (token: string): string => (isLongDecimal(token) ? String(this.standInFor(token, given)) : token);
    const visit = (value: Json): Json => {
      if (Array.isArray(value)) return value.map(visit);
      if (isObject(value)) return mapValues(value, visit);
      if (typeof value !== 'string' || !hasQuotedDecimal(value)) return value;
      const changed = rewriteNumbers(value, standIn);
      return this.spellOut(changed) === value ? changed : value;
    };
    return mapValues(given, visit);
  }

  /** The decimals of replies that a text spells, each with the keys that it stood under. */
  *decimalsIn(text: string): Generator<[key: string, digits: string]> {
    for (const digits of new Set(text.match(LONG_NUMBER)))
      for (const key of this.#keysOf.get(digits) ?? []) yield [key, digits];
  }

  /** The number that a text was in its reply, for a field `key` that may hold either. */
  numberFor(text: string, key: string): bigint | number | undefined {
    const keys = this.#integers.get(text);
    if (!keys || (this.#texts.has(text) && !keys.has(key))) return undefined;
    return text.includes('.') ? this.#doubleFor(text) : BigInt(text);
  }

  /** For what a model reads, and what its code sends. */
  readonly spellOut: Speller = (text) => this.#spell(text, this.#redacted);
  /** For what a mapping sends, which may pass a redacted decimal on. */
  readonly spellAll: Speller = (text) => this.#spell(text);

  /** The reverse of `spellAll`. */
  unspell(text: string): string {
    return this.hasDecimals ? text.replace(LONG_NUMBER, (token) => String(this.#doubleOf.get(token) ?? token)) : text;
  }

  /** A value as it would have been read without this class. */
  rounded(value: Json): Json {
    if (!this.hasDecimals) return value;
    if (Array.isArray(value)) return value.map((item) => this.rounded(item));
    if (isObject(value)) return mapValues(value, (member) => this.rounded(member));
    if (typeof value === 'string') return this.spellOut(value);
    return typeof value === 'number' ? Number(this.spellOut(String(value))) : value;
  }

  #spell(text: string, except?: ReadonlySet<number>): string {
    if (!this.hasDecimals) return text;
    return text.replace(LONG_NUMBER, (token) => {
      const unescaped = token.replace('%2B', '+');
      const double = Number(unescaped);
      const digits = this.#digitsOf.get(double);
      if (digits === undefined || except?.has(double)) return token;
      const usual = String(double);
      if (usual === unescaped) return token === unescaped ? digits : digits.replace('+', '%2B');
      // Some protocols write no exponent.
      return usual.includes('e') && !/e/i.test(token) && significant(token) === significant(usual) ? digits : token;
    });
  }

  #pair(double: number, digits: string): void {
    this.#digitsOf.set(double, digits);
    this.#doubleOf.set(digits, double);
  }

  #doubleFor(signed: string, ordinary?: ReadonlyMap<number, string>): number {
    const digits = signed.replace(/^-/, '');
    let double = this.#doubleOf.get(digits);
    if (double === undefined) {
      const isTaken = (each: number): boolean =>
        this.#digitsOf.has(each) ||
        ordinary?.has(each) ||
        this.#reserved.has(each) ||
        significant(String(each)).length <= SAFE_DIGITS;
      double = Number(digits);
      if (isTaken(double)) double = this.#freeBeside(double, isBelowRounded(digits), isTaken);
      this.#pair(double, digits);
    }
    return signed.startsWith('-') ? -double : double;
  }

  /** 1.000000000000000001 reads as 1, which other values are too. It moves to the side on which it truly lies. */
  #freeBeside(taken: number, isBelow: boolean, isTaken: (double: number) => boolean): number {
    const [skips, passed]: [Map<number, number>, number[]] = [this.#skips[isBelow ? 0 : 1], []];
    let double = taken;
    while (double > 1e-300 && double < Number.MAX_VALUE && isTaken(double)) {
      passed.push(double);
      double = skips.get(double) ?? nextDouble(double, isBelow ? -1n : 1n);
    }
    for (const each of passed) skips.set(each, double);
    return double;
  }
}
