import { checkDefinitions, handWritten } from '../app/library/hand-written.js';
import type { ProgressUpdate, ToolAnnotations, ToolDefinition, ToolResult, TypedSchema } from '../app/library/tool.js';
import { type CallOutcome, claimsOf, STDIO_FILE_BYTES } from '../calls/call-request.js';
import { runCall } from '../calls/chain.js';
import { waitTool } from '../calls/local/built-in-tools.js';
import { callerName } from '../model/identity.js';
import { isObject, type JsonObject, parseExact } from '../model/json.js';
import { holds, readsArguments } from '../tools/allow.js';
import { AuditLines } from './audit-lines.js';
import { resumeWaiter, standaloneHost } from './standalone.js';

export interface ServerCall {
  signal?: AbortSignal | undefined;
  onProgress?: ((update: ProgressUpdate) => void) | undefined;
  /** A person has said yes to this call's question. */
  confirmed?: boolean | undefined;
  caller?: Readonly<Record<string, unknown>> | undefined;
  headers?: Readonly<Record<string, string>> | undefined;
}

/** A tool in the form that the MCP SDK's `registerTool` takes. */
export interface PreparedTool {
  name: string;
  config: {
    title?: string;
    description: string;
    inputSchema: TypedSchema<unknown>;
    outputSchema?: TypedSchema<unknown>;
    annotations: ToolAnnotations;
  };
  /** False where its `allow` hides it from this caller. `headers` say that the caller is a remote one. */
  isOffered(call?: Pick<ServerCall, 'caller' | 'headers'>): boolean;
  /** Repairs and checks the arguments, and runs the tool. With a `question`, nothing has run yet. */
  call(args: unknown, call?: ServerCall): Promise<{ result: ToolResult; question?: string | undefined }>;
}

export interface PrepareOptions {
  /** Adds `wait_for_job`, and ends a wait with a handle for it after 50 s, before hosts give up. */
  waitForJob?: boolean;
  /** In place of those 50 s. */
  handleAfterMs?: number;
  /** What tools read as `vars`. */
  vars?: JsonObject;
  /** Inbound headers that tell callers apart, beside those that are named like a user, a tenant or a credential. */
  callerHeaders?: readonly string[];
}

/** The SDK only publishes it. Checking is left to `call`, which first repairs what is certain. */
function published(schema: JsonObject): TypedSchema<unknown> {
  const jsonSchema = { input: (): JsonObject => schema, output: (): JsonObject => schema };
  return { '~standard': { version: 1, vendor: 'rpc2mcp', validate: (value) => ({ value }), jsonSchema } };
}

/** Arguments come from a parsed message, so all that is inside them is JSON. */
const isParsedObject = (value: unknown): value is JsonObject => isObject(value);

function jsonObjectOf(value: unknown): JsonObject | undefined {
  const json = parseExact(JSON.stringify(value ?? null));
  return isObject(json) ? json : undefined;
}

/** Gives tools the schema dialect that every host accepts, and one way to be called. Audit lines go to stderr. */
export function prepareTools(tools: readonly ToolDefinition[], options: PrepareOptions = {}): PreparedTool[] {
  checkDefinitions(tools);
  const { waitForJob: canResume = false, handleAfterMs, vars = {} } = options;
  const own = tools.map((definition) => handWritten(definition, canResume ? resumeWaiter : undefined));
  const host = standaloneHost(vars, own, options.callerHeaders);
  const audited = new Set(own.filter(({ audit }) => audit?.length).map(({ name }) => name));
  return [...own, ...(canResume ? [waitTool((name) => host.find(name, ''))] : [])].map((tool) => {
    const { name, inputSchema, outputSchema, ...rest } = tool.publish('portable');
    return {
      name,
      config: {
        ...rest,
        inputSchema: published(inputSchema),
        ...(outputSchema && { outputSchema: published(outputSchema) }),
      },
      isOffered({ caller, headers } = {}) {
        const claims = claimsOf({ caller: jsonObjectOf(caller), isRemote: headers !== undefined });
        return (tool.allow ?? []).every((rule) => readsArguments(rule) || holds(rule, { claims, vars }));
      },
      async call(args, { signal, onProgress, confirmed, caller, headers } = {}) {
        const fileBytes = headers ? undefined : STDIO_FILE_BYTES;
        const claims = jsonObjectOf(caller);
        const observer = new AuditLines(audited, callerName(claims), onProgress);
        const request = {
          signal,
          observer,
          confirmed,
          caller: claims,
          headers,
          isRemote: headers !== undefined,
          handleAfterMs,
          fileBytes,
        };
        let status: CallOutcome['status'] = 'failed';
        try {
          const outcome = await runCall(tool, isParsedObject(args) ? args : {}, request, host);
          status = outcome.status;
          return outcome;
        } finally {
          observer.end({ tool: name, status, confirmed });
        }
      },
    };
  });
}
