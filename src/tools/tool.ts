import type { AllowRule } from '../mapping/rules.js';
import type { JsonObject, WireValue } from '../model/json.js';
import type { ObjectSchema } from '../results/output-schema.js';
import type { Complaint, Scope } from '../schema/binding.js';
import type { Conformer } from '../schema/conform.js';
import type { Flattened } from '../schema/flatten.js';
import type { Profile } from '../schema/profiles.js';
import type { Shape } from '../schema/shape.js';
import type { SearchDocument } from './search/index.js';

/** A tool as `tools/list` gives it. */
export type PublishedTool = {
  name: string;
  title?: string;
  description: string;
  inputSchema: ObjectSchema;
  outputSchema?: ObjectSchema;
  annotations: { readOnlyHint: boolean; destructiveHint?: boolean; idempotentHint?: boolean };
};

/** What any tool offers: converted, of several steps, built in, hand-written or ejected. `calls` runs it. */
export interface Tool {
  readonly name: string;
  readonly serviceName?: string | undefined;
  readonly tags: readonly string[];
  readonly readOnly: boolean;
  readonly destructive: boolean;
  /** Whether to ask a person first, or the question. Absent: only where destructive tools are asked about. */
  readonly confirm: string | boolean | undefined;
  /** A caller with a token needs all of these. */
  readonly scopes?: readonly string[] | undefined;
  /** All must hold for a call. */
  readonly allow?: readonly AllowRule[] | undefined;
  /** The arguments that go in the audit line. */
  readonly audit?: readonly string[] | undefined;
  /** What the audit line hides among them, for a tool that has no `redact` of a mapping. */
  readonly auditHides?: readonly string[] | undefined;
  /** Whether it may end with a handle for `wait_for_job`. */
  readonly canWait: boolean;
  /** Whether it is listed beside the search tools. */
  readonly listed?: boolean | undefined;
  /** How deep its arguments may nest. */
  readonly valueDepth: number;
  /** Worked out on first use. Throws a `SetupError` for an operation that is broken. */
  readonly flattened: Flattened;
  publish(profile: Profile): PublishedTool;
  /** The description without the cuts that a listing makes. */
  wholeDescription(): string;
  /** The shape of its result, where that is known. */
  resultShape?(): Shape;
  /** Costs nothing to make, so that a huge catalog can be searched without flattening it. */
  searchDocument(): SearchDocument;
}

/** A caller's arguments after repair. They are not yet judged as a whole. */
export interface Arguments {
  /** Nested as the tool's input is. */
  nested: WireValue;
  /** Under their listed names and with defaults, so that equal calls look alike. */
  flat: JsonObject;
  /** The same for a person to read, with a `file:` or `result:` reference in place of its bytes. */
  shown: JsonObject;
  scope: Scope;
  conformer: Conformer;
  /** What is wrong with them so far. */
  complaints: Complaint[];
}

/** The question that a person must say yes to, `true` for a general one, or `false` where nobody is asked. */
export function confirmationOf(tool: Tool, confirmDestructive: boolean): string | boolean {
  return tool.confirm ?? (confirmDestructive && tool.destructive);
}

/** About four characters of JSON make a token. */
export function estimateTokens({ name, description, inputSchema }: PublishedTool): number {
  return Math.ceil(JSON.stringify({ name, description, inputSchema }).length / 4);
}

export function annotationsOf(tool: {
  readOnly: boolean;
  destructive: boolean;
  idempotent: boolean;
}): PublishedTool['annotations'] {
  if (tool.readOnly) return { readOnlyHint: true };
  return { readOnlyHint: false, destructiveHint: tool.destructive, idempotentHint: tool.idempotent };
}
