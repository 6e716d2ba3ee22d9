import type * as JmesPath from '@jmespath-community/jmespath';
import type { Json } from '../model/json.js';
import { addToIsoDate, TIME_UNITS } from './dates.js';

// The functions that give expressions a clock: `now()` and `date_add(DATE, AMOUNT, UNIT)`.

/** The key under which an expression's data holds the instant of its call. No expression can name a symbol. */
export const NOW = Symbol('now');

/**
 * The library's functions get no context. Evaluation never waits, so a variable can carry the instant to them. It is a
 * global one, since two copies of this package may share the library, and the later one's `now` then serves both.
 */
const INSTANT = Symbol.for('rpc2mcp.instant');

/** Sets what `now()` gives while an expression reads `data`. */
export function setClock(data: Json): void {
  const stamped = typeof data === 'object' && data !== null && NOW in data ? data[NOW] : undefined;
  Reflect.set(globalThis, INSTANT, typeof stamped === 'number' ? stamped : Date.now());
}

/** The unit that a word such as `minutes` or `day` names. */
export function timeUnitOf(word: unknown): (typeof TIME_UNITS)[number] | undefined {
  return TIME_UNITS.find((unit) => unit === word || unit === `${word}s`);
}

function dateAdd([date, amount, word]: readonly unknown[]): string | null {
  if (date === null || amount === null) return null;
  const unit = timeUnitOf(word);
  if (!unit) throw new Error(`date_add() takes one of the units ${TIME_UNITS.join(', ')}`);
  const sum = addToIsoDate(String(date), Number(amount), unit);
  if (sum === undefined) throw new Error('date_add() needs an ISO 8601 date, and a sum within the years 0 to 9999');
  return sum;
}

export function addClock({ register, TYPE_NULL, TYPE_NUMBER, TYPE_STRING }: typeof JmesPath): void {
  register('now', () => new Date(Reflect.get(globalThis, INSTANT)).toISOString(), [], { override: true });
  const signature = [
    { types: [TYPE_STRING, TYPE_NULL] },
    { types: [TYPE_NUMBER, TYPE_NULL] },
    { types: [TYPE_STRING] },
  ];
  register('date_add', dateAdd, signature, { override: true });
}
