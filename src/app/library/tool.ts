import type { ProgressUpdate } from '../../calls/call-request.js';
import type { Json, JsonObject } from '../../model/json.js';
import type { Content, ToolResult } from '../../results/output.js';

export type { Content, ProgressUpdate, ToolResult };

export interface SchemaIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export type SchemaVerdict<Value> =
  { readonly value: Value; readonly issues?: undefined } | { readonly issues: readonly SchemaIssue[] };

type JsonSchemaWriter = (options: { readonly target: string }) => Record<string, unknown>;

/** A Standard Schema that can write itself as JSON Schema, as those of Zod 4 and ArkType can. */
export interface TypedSchema<Value> {
  readonly '~standard': {
    readonly version: 1;
    readonly vendor: string;
    readonly types?: { readonly input: unknown; readonly output: Value } | undefined;
    readonly validate: (value: unknown) => SchemaVerdict<Value> | Promise<SchemaVerdict<Value>>;
    readonly jsonSchema: { readonly input: JsonSchemaWriter; readonly output: JsonSchemaWriter };
  };
}

export interface ToolAnnotations {
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
}

/** What a handler knows about its call. */
export interface ToolContext {
  readonly tool: string;
  /** The checked arguments, as JSON. */
  readonly args: JsonObject;
  readonly signal: AbortSignal;
  /** The caller's verified claims. */
  readonly caller: JsonObject | undefined;
  /** Inbound HTTP headers, with lower-case names. */
  readonly headers: Readonly<Record<string, string>> | undefined;
  /** `traceparent` and `tracestate`, to pass on. */
  readonly traceHeaders: Readonly<Record<string, string>> | undefined;
  /** The toolset's. */
  readonly vars: JsonObject;
  /** Whether `wait_for_job` can resume a long wait. If not, a job is awaited to its end. */
  readonly canResume: boolean;
  /** Updates are thinned and made to increase. */
  progress(update: ProgressUpdate): void;
  /** A JMESPath expression over `args`, `caller`, `headers` and `vars`. Finding nothing refuses the call. */
  from(expression: string): Json;
  /**
   * The same UUID for the same caller, tool and arguments. A tool that writes more than once gives each write a name,
   * and so a key of its own. Default: the tool's name.
   */
  idempotencyKey(write?: string): string;
  /** Calls another tool of this toolset as this caller, and gives its whole result. A failure throws. */
  call(name: string, args?: JsonObject): Promise<Json>;
}

/** A tool that is written by hand, or ejected. */
export interface ToolDefinition<Args = unknown> {
  name: string;
  title?: string;
  description: string;
  /** Of an object: a Zod schema, or plain JSON Schema. */
  input: TypedSchema<Args> | { type: 'object'; [keyword: string]: Json };
  /** False keeps an argument that is an object. By default its fields are offered as flat arguments. */
  flatten?: boolean;
  /** The JSON Schema of `structuredContent`. */
  output?: { type: 'object'; properties: Record<string, JsonObject>; [keyword: string]: Json };
  annotations?: ToolAnnotations;
  /** Asks a person first: `true`, or a question with `{argument}` placeholders. */
  confirm?: boolean | string;
  /** JMESPath over `caller`, `vars` and `args`, as in a mapping. All must hold. */
  allow?: string | readonly string[];
  /** The arguments that go in the audit line. */
  audit?: readonly string[];
  /** Keys whose values the audit line hides, at any depth. It does nothing to the result. */
  auditHides?: readonly string[];
  /** A longer text block is cut, and kept for `read_result`. Default: 50,000. */
  maxChars?: number;
  /** Text is the result's only block. What it throws becomes a tool error. */
  run(args: Args, context: ToolContext): string | ToolResult | Promise<string | ToolResult>;
}

/** Gives `run` the type of its arguments from `input`. */
export function defineTool<Args = JsonObject>(tool: ToolDefinition<Args>): ToolDefinition<Args> {
  return tool;
}
