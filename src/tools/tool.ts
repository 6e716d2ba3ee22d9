import type { Delivery } from '../client/invocation.js';
import type { Identity } from '../model/identity.js';
import type { Json, JsonObject, WireValue } from '../model/json.js';
import type { Progress, Reply } from '../model/reply.js';
import type { WirePreview } from '../model/service.js';
import type { CallPrivacy } from '../privacy/call-privacy.js';
import type { Redactor } from '../privacy/redact.js';
import type { Complaint, Scope } from '../schema/binding.js';
import type { Conformer } from '../schema/conform.js';
import type { Flattened } from '../schema/flatten.js';
import type { Profile } from '../schema/profiles.js';
import type { Shape } from '../schema/shape.js';
import type { Store } from '../store/store.js';
import type { Output } from './output.js';
import type { ObjectSchema } from './output-schema.js';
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

/** Every kind of tool: converted, of several steps, built in, hand-written or ejected. */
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
  /** Whether it may end with a handle for `wait_for_job`. */
  readonly canWait: boolean;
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
  /** Checks the arguments and sends nothing, so that a person is asked only about a call that can run. */
  prepare(args: Arguments, context: RunContext): Prepared | Handover | Promise<Prepared | Handover>;
  /** Goes on from the state that it put in a handle. A state with an id under `once` is resumed only once. */
  readonly resume?: ((state: JsonObject, context: RunContext) => Promise<Output>) | undefined;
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

export interface Prepared {
  /** For a question: every argument's name, and the values that a person may see. */
  shown?(): { names: readonly string[]; values: JsonObject };
  run(): Promise<Output> | Output;
  /** What `run` would send first. */
  preview?(): Promise<WirePreview>;
}

/** The call goes on as a call of another tool, or as the rest of one. */
export type Handover = { tool: Tool; args: JsonObject } | { tool: Tool; state: JsonObject };

/** One request in a call's record. */
export interface Sending extends Delivery {
  /** The service said that it carried the request out. */
  succeeded: boolean;
}

/** What a tool has of the call that it runs in. */
export interface RunContext {
  readonly identity: Identity;
  readonly signal: AbortSignal;
  /** `traceparent` and `tracestate`, to pass on. */
  readonly traceHeaders: Readonly<Record<string, string>> | undefined;
  readonly startedAt: number;
  /** When waiting must end with a handle, because the host may give up soon after. */
  readonly handleAt: number;
  /** Brings `handleAt` forward to the moment when it fires. */
  readonly handOver: AbortSignal | undefined;
  readonly handleLifetimeMs: number;
  /** Whether whoever reads this call's error can pass a handle to `wait_for_job`. */
  readonly canResume: boolean;
  /** A program reads the result, so pages and streams are never left incomplete for lack of time or room. */
  readonly isForProgram: boolean;
  readonly store: Store;
  /** Enters a request in the record, from which a failure says what happened. */
  record(label: string, isWrite: boolean): Sending;
  /** `read` runs only for updates that are sent. */
  report(read: () => Progress): void;
  observe(reply: Reply, redactor: Redactor): void;
  /** For a tool that applies its `select` itself: the redacted value that it reads. */
  observeValue(value: Json): void;
  mask(text: string): string;
  readonly privacy: CallPrivacy;
  /** The context of one part of the call, whose result a program reads. `place` fits its progress into the whole. */
  part(label: string, place: (progress: Progress) => Progress): RunContext;
  /** Notes for the audit line whose credential a request carries. */
  noteCredential(whose: string): void;
  /** Text that carries state through a model. Only this caller and toolset can open it, for the same `purpose`. */
  seal(kind: string, state: Json, purpose?: string): string;
  open(kind: string, text: string, purpose?: string): Json;
  /** Calls another tool as this caller, and gives its whole, redacted result. A failure throws. */
  call(name: string, args: JsonObject, options?: InnerCallOptions): Promise<Json>;
  /** Names the writes so far that were sent and got no answer, if there are any. */
  doubts(): string[];
}

export interface InnerCallOptions {
  inheritsConfirmation?: boolean;
  signal?: AbortSignal;
  /** Gets the call's progress, which otherwise becomes that of the tool that made it. */
  onProgress?: (progress: Progress) => void;
  /** Gets what a model would be told beside the value: notes, and where joined pages go on. */
  onRemarks?: (remarks: { notes: readonly string[]; cursor?: string | undefined }) => void;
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
