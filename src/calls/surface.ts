import type { Json, JsonObject } from '../model/json.js';
import type { Reply } from '../model/reply.js';
import type { SignInLink } from '../model/sign-in.js';
import type { ToolResult } from '../tools/output.js';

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
