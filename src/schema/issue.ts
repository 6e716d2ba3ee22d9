import type { FieldPath, Step } from '../model/field-path.js';
import type { WireValue } from '../model/json.js';

/** One way in which a value misses its shape. `others` are fields beside the one that `path` ends in. */
export type Issue = { path: FieldPath } & (
  | { kind: 'invalid'; expected: string; got: WireValue; listed?: boolean }
  | { kind: 'missing'; expected: string; others?: readonly string[] }
  | { kind: 'unknown'; known: readonly string[] }
  | { kind: 'excluded'; others: readonly string[] }
);

/** More would not help a caller, and a huge list of wrong items would cost memory. */
export const MAX_ISSUES = 50;

export interface Verdict {
  /** The same value when nothing was repaired. */
  value: WireValue;
  issues: readonly Issue[];
}

export function addIssues(into: Issue[], step: Step, issues: readonly Issue[]): void {
  for (const issue of issues) if (into.length < MAX_ISSUES) into.push({ ...issue, path: [step, ...issue.path] });
}
