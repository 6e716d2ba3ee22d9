import { Refusal } from '../model/errors.js';
import { isObject, setOwn, type WireObject, type WireValue } from '../model/json.js';
import { PathConflict, withValueAt } from '../schema/value-paths.js';

/** A value as JSON would carry it, with `bigint` kept. A list loses the absent items at its end. */
export function toWire(value: unknown): WireValue | undefined {
  if (value === null || value === undefined) return value;
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') return value;
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value))
    return value.slice(0, value.findLastIndex((item) => item !== undefined) + 1).map((item) => toWire(item) ?? null);
  if (!isObject(value)) return undefined;
  const object: WireObject = {};
  for (const [key, member] of Object.entries(value)) {
    const wire = toWire(member);
    if (wire !== undefined) setOwn(object, key, wire);
  }
  return object;
}

/** An optional object: absent unless one of `fields` is given. `constants` then go with it. */
export function ifAny<Fields extends object>(fields: Fields, constants?: object): Fields | undefined {
  // An absent argument named `toString` reads as the inherited function.
  if (Object.values(fields).every((value) => value === undefined || typeof value === 'function')) return undefined;
  return constants ? { ...fields, ...constants } : fields;
}

/** Joins objects at every depth and skips absent parts. Two values for one field refuse the call. */
export function merge(...parts: unknown[]): unknown {
  try {
    return parts
      .map(toWire)
      .reduce((merged, part) => (part === undefined ? merged : withValueAt(merged, [], part)), undefined);
  } catch (error) {
    if (!(error instanceof PathConflict)) throw error;
    throw Refusal.nothingSent(': one field is given twice, by a nested argument and by a flat one.');
  }
}

/** The fields of an object, without those named. */
export function omit(object: object, ...names: string[]): Record<string, unknown> {
  return Object.fromEntries(Object.entries(object).filter(([name]) => !names.includes(name)));
}
