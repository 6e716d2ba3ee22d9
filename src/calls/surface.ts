import type { Json, JsonObject } from '../model/json.js';
import type { Reply } from '../model/reply.js';
import type { CallbackPage, SignInLink } from '../model/sign-in.js';
import type { Store } from '../store/store.js';
import type { ResourceContent, ToolResult } from '../tools/output.js';
import type { PublishedTool } from '../tools/tool.js';

export interface ProgressUpdate {
  progress: number;
  total?: number;
  message?: string;
}

/** The official clients end a stdio session at a message of 10 MiB. This much stays under it as base64, beside a text. */
export const STDIO_FILE_BYTES = 7 * 1024 * 1024;

export interface CallContext {
  signal?: AbortSignal | undefined;
  /** Verified claims. A static token gives `{sub: NAME}`. */
  caller?: JsonObject | undefined;
  /** The key of the account to use, in place of the caller's own. */
  account?: string | undefined;
  /** Hears whose credential each request carries: `shared`, or `KIND:NAME`. */
  onCredential?: ((whose: string) => void) | undefined;
  /** What the caller was granted. Default: what its claims say. Without either, no scope is asked for. */
  scopes?: readonly string[] | undefined;
  /** Hears of a tool's scopes when the call ended for lack of one, with nothing sent. */
  onScopesNeeded?: ((scopes: readonly string[]) => void) | undefined;
  /** Inbound headers, with lower-case names. */
  headers?: Readonly<Record<string, string>> | undefined;
  /** Where the caller reaches this server, without `/mcp`. Set only over HTTP. */
  baseUrl?: string | undefined;
  /** `traceparent` and `tracestate`, passed upstream. */
  traceHeaders?: Readonly<Record<string, string>> | undefined;
  /** Updates come thinned and increasing, and none follows the result. */
  onProgress?: ((update: ProgressUpdate) => void) | undefined;
  /** A person has approved this tool with exactly these arguments. */
  confirmed?: boolean | undefined;
  /** Overrides `server.handleAfter`. Infinity waits for a job to its end. */
  handleAfterMs?: number | undefined;
  /** `false` where the caller has no `wait_for_job`, so that no error sends it there. */
  canResume?: boolean | undefined;
  /** Once it fires, waiting for a job ends with a handle, and the job goes on. */
  handOver?: AbortSignal | undefined;
  /** The call has passed every check and confirmation, and is about to run. */
  onStart?: (() => void) | undefined;
  /** Gets each reply of the service, redacted and with secrets masked. A stream comes as one list. */
  onReply?: ((reply: Reply, step?: string) => void) | undefined;
  /** Gets the value that `select` reads, redacted and with secrets masked. Only the first one counts. */
  onValue?: ((value: Json) => void) | undefined;
  /** The bytes of files that one result can carry. Default: 16 MB. */
  fileBytes?: number | undefined;
  /** Takes a result that is one file, of any size. The result then only mentions it. */
  onFile?: ((bytes: Uint8Array, mediaType: string) => void) | undefined;
  /** Hears of each call that the tool has made of another tool. `via` is the tool that made it. */
  onInnerCall?:
    | ((
        call: Pick<CallOutcome, 'tool' | 'service' | 'status'> & { via: string; ms: number; credentials: Set<string> },
      ) => void)
    | undefined;
}

export interface CallOutcome {
  /** `refused` sent nothing upstream. `unconfirmed` is a refusal that `question` can lift. */
  status: 'ok' | 'failed' | 'refused' | 'unconfirmed' | 'cancelled';
  /** The tool that ran, which for `call_tool` is the one that it named. */
  tool: string;
  service?: string | undefined;
  /** For `unconfirmed`, the error to give a client that cannot ask. */
  result: ToolResult;
  /** What to ask the person. After a yes, call again with `confirmed`. */
  question?: string | undefined;
  /** The call ended for lack of a sign-in, and wrote nothing. It can be repeated once the person has used this link. */
  signIn?: SignInLink | undefined;
  /** The service said that there is no such thing. */
  notFound?: boolean | undefined;
}

export interface ResourceListing {
  /** A URI, or a template when `isTemplate` is set. */
  uri: string;
  isTemplate: boolean;
  name: string;
  description: string;
}

/** What a client is told about a server or toolset when it connects. */
export interface Introduction {
  title?: string | undefined;
  instructions?: string | undefined;
}

export interface PromptListing {
  name: string;
  description?: string;
  arguments: { name: string; description?: string; required: boolean }[];
}

/**
 * What one endpoint offers: a toolset, or everything. It always reflects the newest catalog.
 * An unknown name throws `UnknownNameError`; other faults of resources and prompts throw `Rpc2McpError`.
 */
export interface Surface {
  readonly toolset: string | undefined;
  allows(caller: JsonObject | undefined): boolean;
  /** Known before any definition has loaded, so that a handshake never waits. `links` are those to large files. */
  offers(): { links: boolean; resources: boolean; prompts: boolean };
  /** The toolset's own. */
  introduction(): Introduction;
  /** The same array until the catalog changes. */
  listTools(): Promise<readonly PublishedTool[]>;
  callTool(name: string, args: JsonObject, context: CallContext): Promise<CallOutcome>;
  /** Hides the keys that any tool redacts, and every secret, in a message that is about to be logged. */
  maskForLog(message: JsonObject): JsonObject;
  listResources(): Promise<readonly ResourceListing[]>;
  readResource(uri: string, context: CallContext): Promise<ResourceContent[]>;
  /** The enum of an argument of a prompt, or of a variable of a resource template. Empty where there is none. */
  choicesOf(subject: { prompt: string } | { resource: string }, argument: string): Promise<readonly string[]>;
  listPrompts(): Promise<readonly PromptListing[]>;
  getPrompt(name: string, args: Readonly<Record<string, string>>): Promise<{ description?: string; text: string }>;
}

export type ServiceState = 'loading' | 'ready' | 'unavailable';

/** All services and toolsets of one process. */
export interface Hub {
  readonly store: Store;
  toolsetNames(): readonly string[];
  /** Every tool when no toolset is named; `undefined` for an unknown name. */
  surface(toolset?: string): Surface | undefined;
  /** Fires after tools, resources or prompts have changed. Returns the means to stop listening. */
  onChange(listener: () => void): () => void;
  serviceStates(): Readonly<Record<string, ServiceState>>;
  /** Ends a sign-in, given the query with which its provider sent the browser back. */
  finishSignIn(query: URLSearchParams): Promise<CallbackPage>;
}
