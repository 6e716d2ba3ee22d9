import type { Operation } from '../model/operation.js';
import { Redactor, redactedPaths } from '../privacy/redact.js';

/** Far more spellings than a path of a real definition has. It stops their number from multiplying with each step. */
const MAX_SPELLINGS = 256;

/**
 * The entries of `redact`, and each again with the keys under which a reply gives what the entry names. People copy
 * names from the XML that they saw, and `phones.phone` must hide a list that is read as `phones`.
 */
export function redactedEntries(entries: readonly string[] = [], operations: readonly Operation[]): readonly string[] {
  const renamed = entries.length > 0 ? operations.flatMap((operation) => operation.renamedInReply?.() ?? []) : [];
  if (renamed.length === 0) return entries;
  const respelled = redactedPaths(entries).flatMap((steps) => {
    let paths: string[][] = [[]];
    for (const [at, step] of steps.entries()) {
      const named = new Redactor([step]);
      const keys = new Set([step, ...renamed.filter(({ name }) => named.hides(name)).map(({ key }) => key)]);
      if (at === steps.length - 1) keys.delete('');
      // A list's items have no key of their own.
      const extend = (path: string[]): string[][] =>
        [...keys].map((key) => (key === '' || (key !== step && path.at(-1) === key) ? path : [...path, key]));
      paths = paths.flatMap(extend).slice(0, MAX_SPELLINGS);
    }
    return paths.map((path) => path.map((key) => (key === '*' ? key : `"${key}"`)).join('.'));
  });
  return [...entries, ...new Set(respelled)];
}
