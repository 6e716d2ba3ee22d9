import { hash } from 'node:crypto';
import { type FieldPath, isObject, type Json, parseInnerJson, type WireValue } from '../model/json.js';
import { leavesOf, REDACTED } from './redact.js';
import { MASK } from './secrets.js';

// A mark is the fingerprint of a place where a text differs from the true one: a placeholder with the words beside it,
// or the end of a shortened text. It survives edits elsewhere in that text, and `***` in other company does not have it.

export const PLACEHOLDERS = [MASK, REDACTED] as const;
export type Placeholder = (typeof PLACEHOLDERS)[number];

const PLACEHOLDER = /\*{3,}|\[redacted\]/g;
/** For each caller. Whoever writes back a result with more than this writes some of these too. */
export const MAX_MARKS = 20_000;
const CONTEXT_CHARS = 40;
/** So many characters before a cut tell it from the end of other texts. */
const TAIL_CHARS = 32;
const LONG_TAIL_CHARS = 200;
/** So much at each end of what was cut off is searched for its lines. */
const REST_CHARS = 1000;
/** So many items or lines at each end tell what was cut, so that an edit may remove one of them. */
const END_ITEMS = 2;
const LINE_END = /(?<=\S)[ \t]{0,80}[\r\n]/g;
const ELLIPSIS = /…|\.{3}/g;

export const markOf = (...parts: (string | boolean)[]): string =>
  hash('sha256', parts.join('\0'), 'base64url').slice(0, 12);

export const holdsPlaceholder = (text: string): boolean => text.includes(MASK) || text.includes(REDACTED);

/** Calls `visit` with every text and key of a value. */
export function eachText(value: WireValue, visit: (text: string, path: FieldPath) => void, path: FieldPath = []): void {
  if (typeof value === 'string') visit(value, path);
  else if (Array.isArray(value)) for (const [index, item] of value.entries()) eachText(item, visit, [...path, index]);
  else if (isObject(value))
    for (const [key, member] of Object.entries(value)) {
      visit(key, path);
      eachText(member, visit, [...path, key]);
    }
}

/** Spacing and quoting change when a text is reformatted. */
const bare = (text: string): string => text.replace(/[\s\\"']/g, '');
const isWord = (character = ''): boolean => /[\p{L}\p{N}]/u.test(character);

/** The marks of each placeholder in a text. Either side of it is enough, since an edit may change the other. */
export function placeholderMarks(
  text: string,
  marks = new Map<string, Placeholder>(),
  most = Infinity,
): Map<string, Placeholder> {
  if (marks.size >= most || !holdsPlaceholder(text)) return marks;
  const inner = /^\s*[[{]/.test(text) ? parseInnerJson(text) : undefined;
  if (inner !== undefined) {
    eachText(inner, (each) => placeholderMarks(each, marks, most));
    return marks;
  }
  for (const { 0: found, index } of text.matchAll(PLACEHOLDER)) {
    if (marks.size >= most) break;
    const kind = found === REDACTED ? REDACTED : MASK;
    const before = text.slice(Math.max(0, index - CONTEXT_CHARS), index);
    const after = text.slice(index + found.length, index + found.length + CONTEXT_CHARS);
    const left = bare(/[\p{L}\p{N}]*[^\p{L}\p{N}\n]*$/u.exec(before)?.[0] ?? '');
    const right = bare(/^(?:[^\p{L}\p{N}\s"'\\]{3}|[^\p{L}\p{N}\n]*[\p{L}\p{N}]*)/u.exec(after)?.[0] ?? '');
    // One character, such as a full stop, stands beside all kinds of text.
    if (left.length > 1) marks.set(markOf('left', found, left, isWord(after[0])), kind);
    if (right.length > 1) marks.set(markOf('right', found, right, isWord(before.at(-1))), kind);
    if (left.length > 1 || right.length > 1) continue;
    // A line of stars alone is a rule in Markdown, so the lines around it count.
    const [far, near] = [bare(before).slice(-8), bare(after).slice(0, 8)];
    if (far || !near) marks.set(markOf('below', found, far, right), kind);
    if (near) marks.set(markOf('above', found, left, near), kind);
  }
  return marks;
}

const tailAt = (text: string, end: number, length = TAIL_CHARS): string => text.slice(Math.max(0, end - length), end);

const linesOf = (text: string): string[] => text.split(/[\r\n]+/).flatMap((line) => line.trim() || []);

/** A line after the cut at `place` is known by either of its ends, since an edit may change the other. */
const restMarks = (place: string, line: string): string[] =>
  [line.slice(0, TAIL_CHARS), line.slice(-TAIL_CHARS)].map((part) => markOf('after', place, part));

/** The marks of a text that shows only the start of `whole`. Text that has all of `whole` has none of them. */
export function cutMarks(shown: string, whole: string): string[] {
  const kept = shown.replace(/…$/, '').trimEnd();
  const tail = tailAt(kept, kept.length);
  const marks = kept && shown.endsWith('…') && !whole.includes(`${tail}…`) ? [markOf('dots', tail)] : [];
  if (kept.length < TAIL_CHARS || kept === whole.trimEnd()) return marks;
  marks.push(markOf('all', kept));
  // Where lines are much alike, only a longer tail tells this place from others.
  const isOnlyOne = whole.indexOf(tail) === whole.lastIndexOf(tail);
  const ending = isOnlyOne ? tail : tailAt(kept, kept.length, LONG_TAIL_CHARS);
  if (whole.trimEnd().endsWith(ending)) return marks;
  marks.push(markOf('end', ending));
  // Lines may have been added after the cut.
  const endsLine = whole.split(ending).some((after, index) => index > 0 && /^[ \t]*[\r\n]/.test(after));
  if (!endsLine) return [...marks, markOf('line', ending)];
  // The whole has a line end there too, so only what follows tells the two apart.
  const place = tailAt(kept, kept.length, LONG_TAIL_CHARS);
  const rest = whole.slice(kept.length).trim();
  const sample = [
    ...linesOf(rest.slice(0, REST_CHARS)).slice(0, END_ITEMS),
    ...linesOf(rest.slice(-REST_CHARS)).slice(-END_ITEMS),
  ];
  return [...marks, markOf('break', place), ...sample.flatMap((line) => restMarks(place, line))];
}

/** The marks of a text that shows `whole` from a later place on. */
export function lateStartMarks(shown: string, whole: string): string[] {
  const kept = shown.trim();
  if (kept.length < TAIL_CHARS || kept === whole.trim()) return [];
  const starts = [TAIL_CHARS, LONG_TAIL_CHARS].map((length) => kept.slice(0, length));
  const telling = starts.find((start) => whole.indexOf(start) === whole.lastIndexOf(start));
  return [markOf('all', shown.trimEnd()), ...(telling ? [markOf('start', telling)] : [])];
}

/** Whether a text could have a mark of `cutMarks`. */
export const mayBeCut = (text: string): boolean => text.length >= TAIL_CHARS || /…|\.{3}/.test(text);

/** The marks that a text would have if it were a shortened one. */
function* possibleCutMarks(text: string): Generator<string> {
  for (const { index } of text.matchAll(ELLIPSIS)) {
    const kept = text.slice(Math.max(0, index - 4 * TAIL_CHARS), index).trimEnd();
    yield markOf('dots', tailAt(kept, kept.length));
  }
  const kept = text.trimEnd();
  if (kept.length < TAIL_CHARS) return;
  yield markOf('all', kept);
  for (const length of [TAIL_CHARS, LONG_TAIL_CHARS]) {
    yield markOf('start', kept.trimStart().slice(0, length));
    yield markOf('end', tailAt(kept, kept.length, length));
    for (const { index } of kept.matchAll(LINE_END)) yield markOf('line', tailAt(kept, index, length));
  }
}

/** Whether a text is a shortened one, also after edits. */
export function isCutText(text: string, wasShown: (mark: string) => boolean): boolean {
  for (const mark of possibleCutMarks(text)) if (wasShown(mark)) return true;
  const placeAt = (index: number): string => tailAt(text, index, LONG_TAIL_CHARS);
  const cut = [...text.matchAll(LINE_END)].findLast(({ index }) => wasShown(markOf('break', placeAt(index))));
  if (!cut) return false;
  return !linesOf(text.slice(cut.index)).some((line) => restMarks(placeAt(cut.index), line).some(wasShown));
}

/** An item is known by its values, since a write may name and order its fields otherwise. */
const itemKey = (item: Json = null): string => leavesOf(item).sort().join('\0');

/** The marks of a list of which only `kept` items are shown: its ends, and what comes after the cut. */
export function cutListMarks(kept: number, whole: readonly Json[]): string[] {
  if (kept < 2 * END_ITEMS || kept >= whole.length) return [];
  const [start, end, rest] = [whole.slice(0, END_ITEMS), whole.slice(kept - END_ITEMS, kept), whole.slice(kept)];
  const [lasts, nexts] = [end.map(itemKey), [...rest.slice(0, END_ITEMS), ...rest.slice(-1)].map(itemKey)];
  return start
    .map(itemKey)
    .flatMap((first) => [
      ...lasts.map((last) => markOf('list', first, last)),
      ...nexts.map((next) => markOf('rest', first, next)),
    ]);
}

/** Whether a list could have a mark of `cutListMarks`. */
export const mayBeCutList = (list: readonly unknown[]): boolean => list.length >= 2 * END_ITEMS - 1;

/** Whether a list runs from the start of one that was cut to that cut, and has nothing of its rest. */
export function isCutList(list: readonly Json[], wasShown: (mark: string) => boolean): boolean {
  const keys = list.map(itemKey);
  const has = (kind: string, first: string, among: string[]): boolean =>
    among.some((key) => wasShown(markOf(kind, first, key)));
  const isCutFrom = (first: string): boolean => has('list', first, keys.slice(END_ITEMS)) && !has('rest', first, keys);
  return keys.slice(0, END_ITEMS).some(isCutFrom);
}
