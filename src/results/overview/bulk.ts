import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { namesRecord } from '../field-roles.js';

const MIN_ITEMS = 3;
const MAX_ENVELOPES = 4;
/** A few alike members may be the parts of one thing. From `many` on, they are records whatever their keys look like. */
const MAP_ENTRIES = { least: 5, many: 50 };
const FIELD_NAME = /^[A-Z_$@]?[a-z][A-Za-z_-]*$/;

/** The list, or the map of records, that a value is, or that makes up most of it. */
export interface Bulk {
  path: readonly string[];
  /** Objects, apart from a few gaps such as `null`. */
  items: readonly Json[];
  /** In a map, the key of each item. */
  keys?: readonly string[];
  /** The length of its JSON. */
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

/** Whether the fields that most of the objects have are several, and make up most of what they hold. */
function areAlike(objects: readonly JsonObject[]): boolean {
  const counts = new Map<string, number>();
  for (const object of objects) for (const key in object) counts.set(key, (counts.get(key) ?? 0) + 1);
  const all = [...counts.values()];
  const common = all.filter((count) => count >= objects.length * 0.8);
  const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);
  return common.length >= 2 && sum(common) > sum(all) / 2;
}

/** The sections of a configuration are objects too, but they differ, and their keys are words that a programmer chose. */
function isMapOfRecords(object: JsonObject): boolean {
  const filled = Object.values(object).filter((member) => member !== null);
  const members = filled.filter((member) => isObject(member));
  if (members.length < Math.max(MAP_ENTRIES.least, filled.length) || !areAlike(members)) return false;
  const ids = Object.keys(object).filter((key) => !FIELD_NAME.test(key));
  return members.length >= MAP_ENTRIES.many || ids.length > members.length / 2 || members.every(isRecord);
}

function listsIn(value: Json, path: readonly string[]): Omit<Bulk, 'size'>[] {
  if (Array.isArray(value)) {
    const objects = value.filter((item) => isObject(item)).length;
    return objects >= MIN_ITEMS && objects > value.length / 2 ? [{ path, items: value }] : [];
  }
  if (!isObject(value) || path.length >= MAX_ENVELOPES || isRecord(value)) return [];
  if (isMapOfRecords(value)) return [{ path, items: Object.values(value), keys: Object.keys(value) }];
  return Object.entries(value).flatMap(([key, inner]) => listsIn(inner, [...path, key]));
}

/** A value with other items in place of its bulk. */
export function withItems(value: Json, [key, ...inner]: readonly string[], items: Json): Json {
  return key === undefined || !isObject(value)
    ? items
    : { ...value, [key]: withItems(value[key] ?? null, inner, items) };
}

/** What the keys of a map add to the JSON of its items. */
export const sizeOfKeys = ({ keys = [] }: Pick<Bulk, 'keys'>): number =>
  keys.reduce((sum, key) => sum + key.length + 3, 0);

/** `size` is the length of the value's JSON. */
export function bulkOf(value: Json, size: number): Bulk | undefined {
  const lists = listsIn(value, []);
  // Measuring what is around a lone list spares writing the list once more.
  const sized = lists.map((list) => ({
    ...list,
    size:
      lists.length === 1
        ? size - JSON.stringify(withItems(value, list.path, [])).length
        : JSON.stringify(list.items).length + sizeOfKeys(list),
  }));
  return sized.find((list) => list.size > size / 2);
}
