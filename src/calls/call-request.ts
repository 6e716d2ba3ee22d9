import type { Tap } from '../client/invocation.js';
import type { Json, JsonObject } from '../model/json.js';
import type { Reply } from '../model/reply.js';
import type { WirePreview } from '../model/service.js';
import type { SignInLink } from '../model/sign-in.js';
import type { ToolResult } from '../results/output.js';
import type { Ledger } from './ledger.js';

// What the server, `call`, the library and the workbench say when they start a call, and what they get back.

/** The official clients end a stdio session at a message of 10 MiB. This much stays under it as base64, beside a text. */
export const STDIO_FILE_BYTES = 7 * 1024 * 1024;

export interface CallRequest {
  signal?: AbortSignal | undefined;
  observer?: CallObserver | undefined;
  /** Verified claims. A static token gives `{sub: NAME}`. */
  caller?: JsonObject | undefined;
  /** The key of the account to use, in place of the caller's own. */
  account?: string | undefined;
  /** What the caller was granted. Default: what its claims say. Without either, no scope is asked for. */
  scopes?: readonly string[] | undefined;
  /** Inbound headers, with lower-case names. */
  headers?: Readonly<Record<string, string>> | undefined;
  /** Where the caller reaches this server, without `/mcp`. Set only over HTTP. */
  baseUrl?: string | undefined;
  /** The call came over a network, so one without a `caller` is a stranger's. Default: whether `baseUrl` is set. */
  isRemote?: boolean | undefined;
  /** `traceparent` and `tracestate`, passed upstream. */
  traceHeaders?: Readonly<Record<string, string>> | undefined;
  /** A person has already approved this tool with exactly these arguments. */
  confirmed?: boolean | undefined;
  /** Puts a question to a person while the call waits. It gives `undefined` if there is nobody to ask. */
  ask?: ((question: string) => boolean | undefined | Promise<boolean | undefined>) | undefined;
  /** Every write needs a yes, also one that its tool would not ask about. */
  confirmsWrites?: boolean | undefined;
  /** Overrides `server.handleAfter`. Infinity waits for a job to its end. */
  handleAfterMs?: number | undefined;
  /** When it fires, a wait for a job ends at once with a handle. Unlike `signal`, it leaves the job running. */
  stopWaiting?: AbortSignal | undefined;
  /** Fires when the server can wait no longer. `signal` fires with it, but jobs are left running. */
  halt?: AbortSignal | undefined;
  /** `false` where the caller has no `wait_for_job`, so that no error sends it there. */
  canResume?: boolean | undefined;
  /** `false` where a program reads the result, and expects every field. */
  overview?: boolean | undefined;
  /** The bytes of files that one result can carry. Default: 16 MB. */
  fileBytes?: number | undefined;
  /** Sees every request of the call, and of the calls inside it. For `test` and `learn`. */
  tap?: Tap | undefined;
}

/** The claims by which `allow` judges a request. It has none where the operator calls, as on stdio. */
export function claimsOf({ caller, baseUrl, isRemote = baseUrl !== undefined }: CallRequest): JsonObject | undefined {
  return caller ?? (isRemote ? {} : undefined);
}

export interface ProgressUpdate {
  progress: number;
  total?: number;
  message?: string;
}

/** Hears what happens in a call, and in the calls inside it. What nobody listens for is not worked out. */
export interface CallObserver {
  /** The call has passed every check and confirmation, and is about to run. */
  started?(ledger: Pick<Ledger, 'remarks'>): void;
  /** The call waits for a job. If this process dies, `wait_for_job` can go on from a handle that `seal` has given. */
  resumable?: ((seal: () => string) => Promise<void>) | undefined;
  /** Updates come thinned and increasing, and none follows the result. */
  progress?: ((update: ProgressUpdate) => void) | undefined;
  /** Whose credential a request carries: `shared`, or `KIND:NAME`. */
  credential?(whose: string): void;
  /** The arguments that the tool's `audit` names, redacted. They come before the call is judged. */
  audited?(args: JsonObject): void;
  /** Each attempt as it leaves, hidden like a preview. One that follows a link or a job has no `wire`. */
  request?(wire: WirePreview | undefined, step?: string): void;
  /** Each reply of the service, redacted and with secrets masked. A stream comes as one list. */
  reply?(reply: Reply, step?: string): void;
  /** The tool's value, which a `view` reads, redacted and with secrets masked. Only the first one counts. */
  value?(value: Json): void;
  /** Takes a result that is one file, of any size. The result then only mentions it. */
  file?(bytes: Uint8Array, mediaType: string): void;
  /** The call ended, with nothing sent, because the caller lacks one of these scopes. */
  scopesNeeded?(scopes: readonly string[]): void;
  /** A tool, `via`, has called another. */
  innerCall?(
    call: Pick<CallOutcome, 'tool' | 'service' | 'status'> & {
      via: string;
      credentials: Set<string> | undefined;
      args: JsonObject | undefined;
    },
    elapsedMs: number,
  ): void;
}

export interface CallOutcome {
  /** `refused` sent nothing upstream. `unconfirmed` is a refusal that a yes to `question` can lift. */
  status: 'ok' | 'failed' | 'refused' | 'unconfirmed' | 'cancelled';
  /** The tool that ran, which for `call_tool` is the one that it named. */
  tool: string;
  service?: string | undefined;
  result: ToolResult;
  /** For a caller that cannot ask while the call waits: after a yes, it calls again with `confirmed`. */
  question?: string | undefined;
  /** The call ended for lack of a sign-in, and wrote nothing. It can be repeated once the person has used this link. */
  signIn?: SignInLink | undefined;
  /** The work goes on, and the result is its handle. */
  isPending?: boolean | undefined;
  /** The service said that there is no such thing. */
  notFound?: boolean | undefined;
}
