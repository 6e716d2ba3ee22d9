import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { namesRecord } from '../field-roles.js';

const MIN_ITEMS = 3;
const MAX_ENVELOPES = 4;

/** The list that a value is, or that makes up most of it. */
export interface Bulk {
  path: readonly string[];
  /** Objects, apart from a few gaps such as `null`. */
  items: readonly Json[];
  /** The length of the list's JSON. */
  size: number;
}

const namesItself = (object: JsonObject): boolean =>
  Object.entries(object).some(
    ([key, value]) => namesRecord(key) && value !== null && value !== '' && typeof value !== 'object',
  );

/** A record may be written back whole, so no part of it is ever left out. Some keep their name in their metadata. */
function isRecord(object: JsonObject): boolean {
  return (
    namesItself(object) ||
    Object.entries(object).some(([key, value]) => /^metadata$/i.test(key) && isObject(value) && namesItself(value))
  );
}

function listsIn(value: Json, path: readonly string[]): Omit<Bulk, 'size'>[] {
  if (Array.isArray(value)) {
    const objects = value.filter((item) => isObject(item)).length;
    return objects >= MIN_ITEMS && objects > value.length / 2 ? [{ path, items: value }] : [];
  }
  if (!isObject(value) || path.length >= MAX_ENVELOPES || isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) => listsIn(inner, [...path, key]));
}

/** A value with another list in place of its bulk. */
export function withItems(value: Json, [key, ...inner]: readonly string[], items: Json[]): Json {
  return key === undefined || !isObject(value)
    ? items
    : { ...value, [key]: withItems(value[key] ?? null, inner, items) };
}

/** `size` is the length of the value's JSON. */
export function bulkOf(value: Json, size: number): Bulk | undefined {
  const lists = listsIn(value, []);
  // Measuring what is around a lone list spares writing the list once more.
  const sized = lists.map(({ path, items }) => ({
    path,
    items,
    size: lists.length === 1 ? size - JSON.stringify(withItems(value, path, [])).length : JSON.stringify(items).length,
  }));
  return sized.find((list) => list.size > size / 2);
}
