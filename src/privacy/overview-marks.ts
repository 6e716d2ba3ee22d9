import { getOwn, isObject, type Json, type JsonObject } from '../model/json.js';
import { markOf } from './marks.js';

// A map of records may be one setting, such as an access list, that a write replaces whole. Its overview leaves fields
// out, so a few of its entries are marked: each by a field that was shown, and by one that was not.

/** So many entries at each end are marked. */
const END_ENTRIES = 2;
/** Fewer are more likely a change to just those. */
const MIN_ENTRIES = 3;

/** The size of the JSON at each path of a value. The items of a list share their paths. */
function sizesIn(value: Json, path = '', sizes = new Map<string, number>()): Map<string, number> {
  const isFilled = typeof value === 'object' && Object.keys(value ?? {}).length > 0;
  if (isFilled && Array.isArray(value)) for (const item of value) sizesIn(item, path, sizes);
  else if (isFilled && isObject(value))
    for (const [key, member] of Object.entries(value)) sizesIn(member, `${path}.${key}`, sizes);
  else sizes.set(path, (sizes.get(path) ?? 0) + JSON.stringify(value).length);
  return sizes;
}

const largest = (sizes: [string, number][]): string | undefined => sizes.sort(([, a], [, b]) => b - a)[0]?.[0];

/** The marks of a map whose entries show only some of the fields that they have in `whole`. */
export function overviewMarks(shown: JsonObject, whole: JsonObject): string[] {
  const marksOf = (key: string): string[][] => {
    const kept = sizesIn(getOwn(shown, key) ?? null);
    const left = largest([...sizesIn(getOwn(whole, key) ?? null)].filter(([path]) => !kept.has(path)));
    if (left === undefined) return [];
    return [[markOf('entry', key), markOf('kept', key, largest([...kept]) ?? ''), markOf('left', key, left)]];
  };
  const firstOf = (keys: string[]): string[] => {
    const found: string[][] = [];
    for (const key of keys) if (found.push(...marksOf(key)) >= END_ENTRIES) break;
    return found.flat();
  };
  return [...firstOf(Object.keys(shown)), ...firstOf(Object.keys(shown).reverse())];
}

/** Whether an object could have marks of `overviewMarks`. */
export const mayBeOverview = (map: JsonObject): boolean =>
  Object.values(map).filter((member) => isObject(member)).length >= MIN_ENTRIES;

/** Whether the entries of a map have what an overview showed of them, and lack what it left out. */
export function isOverview(map: JsonObject, wasShown: (mark: string) => boolean): boolean {
  const isBrief = ([key, entry]: [string, Json]): boolean => {
    if (!wasShown(markOf('entry', key))) return false;
    const paths = ['', ...sizesIn(entry).keys()];
    const has = (kind: string): boolean => paths.some((path) => wasShown(markOf(kind, key, path)));
    return has('kept') && !has('left');
  };
  return Object.entries(map).filter(isBrief).length >= MIN_ENTRIES;
}
