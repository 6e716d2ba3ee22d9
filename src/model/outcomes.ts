// What `check` and `diff` report, to a person or to a program.
import type { FindingRule } from './advice.js';

/** Something that `check` found. */
export interface Finding {
  /** The id of its rule. */
  rule: string;
  /** What the rule is about. */
  about: string;
  level: FindingRule['level'];
  /** `FILE:LINE`; a file alone where no line is to blame; or a service's name. */
  place: string;
  tool?: string;
  /** The argument that a `secret-argument` is about. */
  argument?: string;
  reason: string;
  remedy: string;
}

export type ChangeKind =
  | 'tool-added'
  | 'tool-removed'
  | 'tool-renamed'
  | 'access-changed'
  | 'confirmation-changed'
  | 'toolset-changed'
  | 'argument-added'
  | 'argument-removed'
  | 'argument-renamed'
  | 'argument-required'
  | 'argument-optional'
  | 'type-narrowed'
  | 'type-widened'
  | 'binding-changed'
  | 'result-changed';

/** One difference between two locks. */
export interface Change {
  kind: ChangeKind;
  /** A call that worked before may now be refused, or do something else. */
  breaking: boolean;
  tool: string;
  /** Its name, and from there the path inside it: `lines[].sku`. */
  argument?: string;
  detail: string;
}

/** How one test of a test file ended. */
export interface TestResult {
  name: string;
  tool: string;
  file: string;
  /** `FILE:LINE`. */
  place: string;
  status: 'passed' | 'failed' | 'skipped';
  /** Each thing that did not hold, with the value that it read. Or why the test was skipped. */
  messages: string[];
  durationMs: number;
}
