/** The lines from the first to the last in which two texts differ. */
export interface Hunk {
  /** Where they start, counting from 1. */
  line: number;
  removed: string[];
  added: string[];
}

export const linesOf = (text: string): string[] => (text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/));

export function hunkBetween(before: string, after: string): Hunk {
  const [old, now] = [linesOf(before), linesOf(after)];
  const shorter = Math.min(old.length, now.length);
  let [start, end] = [0, 0];
  while (start < shorter && old[start] === now[start]) start++;
  while (start + end < shorter && old.at(-1 - end) === now.at(-1 - end)) end++;
  return { line: start + 1, removed: old.slice(start, old.length - end), added: now.slice(start, now.length - end) };
}
