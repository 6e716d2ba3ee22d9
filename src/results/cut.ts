import { type FieldPath, pathToString } from '../model/field-path.js';
import { isObject, type Json, type JsonObject, setOwn } from '../model/json.js';
import type { LongNumbers } from '../model/long-numbers.js';
import { READ_RESULT } from './kept-results.js';

export interface Cut {
  path: FieldPath;
  unit: 'items' | 'fields' | 'characters';
  kept: number;
  total: number;
  /** How many were skipped before those that are kept. */
  start?: number;
}

/** Below this much room a field says nothing, so it is better to drop fields. */
const MIN_FIELD_ROOM = 24;
/** Keys come from the service, and may be of any length. */
const MAX_SUGGESTED_SELECT = 500;
const ASK_FOR_LESS = 'To see the rest, ask for less: use a filter, a smaller page or fewer fields.';

const sizeOf = (value: Json): number => JSON.stringify(value).length;

/** The first `length` code units, without half of a surrogate pair. */
export function head(text: string, length: number): string {
  return text.slice(0, Math.max(length, 0)).replace(/[\uD800-\uDBFF]$/, '');
}

function cutText(text: string, room: number, path: FieldPath, cuts: Cut[]): string {
  let kept = head(text, room - 3);
  while (kept && sizeOf(kept) + 1 > room)
    kept = head(kept, Math.min(kept.length - 1, Math.floor((kept.length * (room - 3)) / sizeOf(kept))));
  cuts.push({ path, unit: 'characters', kept: kept.length, total: text.length });
  return room >= 3 ? `${kept}…` : '';
}

function cutList(list: Json[], room: number, path: FieldPath, cuts: Cut[]): Json[] {
  const kept: Json[] = [];
  let used = 1;
  for (const item of list) {
    used += sizeOf(item) + 1;
    if (used > room) break;
    kept.push(item);
  }
  const [first] = list;
  const inner: Cut[] = [];
  if (kept.length === 0 && first !== undefined && room > MIN_FIELD_ROOM)
    kept.push(cutToFit(first, room - 2, inner, [...path, 0]));
  if (kept.length < list.length) cuts.push({ path, unit: 'items', kept: kept.length, total: list.length });
  cuts.push(...inner);
  return kept;
}

/** Small fields, such as cursors and totals, stay whole. The large ones share what room is left. */
function cutObject(object: JsonObject, room: number, path: FieldPath, cuts: Cut[]): JsonObject {
  const all = Object.entries(object).map(([key, value]) => ({
    key,
    value,
    size: sizeOf(value),
    label: sizeOf(key) + 2,
  }));
  let least = 1;
  const fields = all.filter(({ size, label }) => {
    least += label + Math.min(size, MIN_FIELD_ROOM);
    return least <= room;
  });
  if (fields.length < all.length) cuts.push({ path, unit: 'fields', kept: fields.length, total: all.length });
  let left = fields.reduce((sum, { label }) => sum - label, room - 1);
  for (const [index, field] of fields.toSorted((a, b) => a.size - b.size).entries()) {
    const share = Math.floor(left / (fields.length - index));
    if (field.size > share) field.value = cutToFit(field.value, share, cuts, [...path, field.key]);
    left -= field.size > share ? sizeOf(field.value) : field.size;
  }
  const kept: JsonObject = {};
  for (const { key, value } of fields) setOwn(kept, key, value);
  return kept;
}

/** Cuts a value that is too long, so that its JSON has at most `room` characters. Each cut is noted in `cuts`. */
export function cutToFit(value: Json, room: number, cuts: Cut[], path: FieldPath = []): Json {
  if (typeof value === 'string') return cutText(value, room, path, cuts);
  if (Array.isArray(value)) return cutList(value, room, path, cuts);
  return isObject(value) ? cutObject(value, room, path, cuts) : value;
}

export interface Fitted {
  value: Json;
  text: string;
  cuts: Cut[];
}

/** A value that is too long, cut to `maxChars`. With `isPlain`, a string is its own text, without the quotes of JSON. */
export function cutValue(whole: Json, maxChars: number, isPlain: boolean, { spellOut }: LongNumbers): Fitted {
  if (isPlain && typeof whole === 'string') {
    const text = head(whole, maxChars);
    return { value: text, text, cuts: [{ path: [], unit: 'characters', kept: text.length, total: whole.length }] };
  }
  // Long decimals take more room than their stand-ins, which shows only after a cut.
  for (let room = maxChars; ; ) {
    const cuts: Cut[] = [];
    const value = cutToFit(whole, room, cuts);
    const json = JSON.stringify(value);
    const text = spellOut(json);
    if (text.length <= maxChars || text === json || room < MIN_FIELD_ROOM) return { value, text, cuts };
    room = Math.floor((Math.min(room, json.length) * maxChars) / text.length);
  }
}

/** The outermost cut. Of several, that of the largest value, which is made last. */
export function mainCut(cuts: readonly Cut[]): Cut | undefined {
  const depth = cuts.reduce((least, { path }) => Math.min(least, path.length), Number.POSITIVE_INFINITY);
  return cuts.findLast(({ path }) => path.length === depth);
}

/** A path in JMESPath. */
export function selectFor(path: FieldPath): string {
  const steps = path.map((step) => {
    if (typeof step !== 'string') return `[${String(step)}]`;
    return `.${/^[A-Za-z_]\w*$/.test(step) ? step : JSON.stringify(step)}`;
  });
  return steps.join('').replace(/^\./, '');
}

/** The call that gives what follows a cut. `within` is the expression that found the value that was cut. */
export function wayOn(handle: string, cut: Cut | undefined, within?: string): string {
  const path = cut && selectFor(cut.path);
  const select = within && path ? `${within} | ${path}` : within || path || '';
  const args = [`handle: "${handle}"`];
  if (select && select.length <= MAX_SUGGESTED_SELECT) args.push(`select: ${JSON.stringify(select)}`);
  if (cut && select.length <= MAX_SUGGESTED_SELECT) args.push(`offset: ${(cut.start ?? 0) + cut.kept}`);
  return `To read on, call ${READ_RESULT} with ${args.join(', ')}.`;
}

export function cutsToText(cuts: readonly Cut[], maxChars: number, advice = ASK_FOR_LESS): string {
  const said = cuts.slice(0, 5).map(({ path, unit, kept, total, start }) => {
    const from = start ? `, from offset ${start}` : '';
    return `${pathToString(path).slice(0, 100) || 'it'} shows ${kept} of ${total} ${unit}${from}`;
  });
  const more = cuts.length > 5 ? `, and ${cuts.length - 5} more values are shortened` : '';
  return `The result was cut to ${maxChars} characters: ${said.join('; ')}${more}. ${advice}`;
}
