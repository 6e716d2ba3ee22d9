import type { IncomingHttpHeaders } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AuthInfo, ProgressToken, ServerContext } from '@modelcontextprotocol/server';
import type { Endpoint } from '../app/endpoint.js';
import {
  type CallObserver,
  type CallRequest,
  claimsOf,
  type ProgressUpdate,
  STDIO_FILE_BYTES,
} from '../calls/call-request.js';
import { UnknownNameError } from '../model/errors.js';
import { callerName, scopesOf } from '../model/identity.js';
import type { JsonObject } from '../model/json.js';
import type { CallRecord } from './metrics.js';
import type { Runtime } from './runtime.js';
import type { Tasks } from './tasks.js';
import { readTraceHeaders, type TraceHeaders } from './tracing.js';

/** What one MCP server instance serves, and to which kind of client. */
export interface ServerSetup {
  readonly runtime: Runtime;
  readonly endpoint: Endpoint;
  /** `modern` is revision 2026-07-28, and `legacy` all before it. */
  readonly era: 'legacy' | 'modern';
  /** Set for an older HTTP client without a session, which nothing reaches between its requests. */
  readonly isSessionless?: boolean;
  /** Set for the revisions that have tasks. */
  readonly tasks?: Tasks;
  /** Set where one HTTP request stands for the whole connection. */
  readonly inbound?: Inbound;
}

/** Who sent an HTTP request, and with which headers. The SDK carries it to the handlers as their `authInfo`. */
export class Inbound implements AuthInfo {
  readonly token = '';
  readonly clientId = '';
  readonly scopes: string[];
  readonly headers: Readonly<Record<string, string>>;
  /** Set by a handler that sent nothing because the caller lacks some of these scopes. */
  neededScopes: readonly string[] | undefined;

  constructor(
    readonly caller: JsonObject | undefined,
    headers: IncomingHttpHeaders,
    /** Where the client reaches this server, without `/mcp`. */
    readonly baseUrl: string,
  ) {
    this.scopes = caller ? scopesOf(caller) : [];
    this.headers = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)]));
  }
}

/** The 1.x client drops progress that it reads together with the result, so the two are kept this far apart. */
const GAP_MS = 50;

/** Sends one request's progress to its client. */
export class ProgressRelay {
  #last = Number.NEGATIVE_INFINITY;
  #sentAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly progressToken: ProgressToken,
    private readonly request: ServerContext['mcpReq'],
  ) {}

  readonly send = (update: ProgressUpdate): void => {
    // A confirmed call runs twice under one token, and its values must still increase.
    if (update.progress <= this.#last || this.request.signal.aborted) return;
    this.#last = update.progress;
    this.#sentAt = performance.now();
    const params = { progressToken: this.progressToken, ...update };
    // It fails only when the client has gone, which aborts the call too.
    this.request.notify({ method: 'notifications/progress', params }).catch(() => {});
  };

  async keepApart(): Promise<void> {
    const remaining = this.#sentAt + GAP_MS - performance.now();
    if (remaining > 0) await sleep(remaining);
  }
}

/** How a call that may become a task differs from another. */
export interface Supervision {
  /** Stands in for the request's own, which the call may outlive. */
  signal: AbortSignal;
  stopWaiting: AbortSignal;
  /** Starts the clock. Checks and confirmations come before this, so they are never part of a task. */
  started: Required<CallObserver>['started'];
  resumable: NonNullable<CallObserver['resumable']>;
  /** Notes an update as the status. True once the call is a task, whose request gets no more progress. */
  takesProgress(update: ProgressUpdate): boolean;
  /** Keeps the call from becoming a task, which cannot ask for input. False if it is too late for that. */
  keepAsCall(): boolean;
}

/** Passes what happens in a call on to its client, its task and the audit log. */
class RequestObserver implements CallObserver {
  readonly progress: CallObserver['progress'];
  readonly resumable: CallObserver['resumable'];

  constructor(
    private readonly runtime: Runtime,
    private readonly record: CallRecord,
    private readonly trace: TraceHeaders | undefined,
    private readonly inbound: Inbound | undefined,
    private readonly supervision: Supervision | undefined,
    relay: ProgressRelay | undefined,
  ) {
    this.progress = supervision ? (update) => supervision.takesProgress(update) || relay?.send(update) : relay?.send;
    this.resumable = supervision?.resumable;
  }

  started(...told: Parameters<Supervision['started']>): void {
    this.supervision?.started(...told);
  }

  credential(whose: string): void {
    this.record.credentials ??= new Set();
    this.record.credentials.add(whose);
  }

  audited(args: JsonObject): void {
    this.record.args = args;
  }

  scopesNeeded(scopes: readonly string[]): void {
    if (this.inbound) this.inbound.neededScopes = scopes;
  }

  innerCall(...[inner, elapsedMs]: Parameters<Required<CallObserver>['innerCall']>): void {
    this.runtime.audit({ ...this.record, ...inner, method: 'tools/call' }, elapsedMs, this.trace);
  }
}

/** The protocol allows no longer tool name, and a made-up one must not flood the log. */
const MAX_NAME_LENGTH = 128;

/** `undefined` on stdio. */
function inboundOf({ inbound }: ServerSetup, { http }: ServerContext): Inbound | undefined {
  return http?.authInfo instanceof Inbound ? http.authInfo : inbound;
}

/** The claims by which `allow` decides what this request may see. */
export function claimsOfRequest(setup: ServerSetup, request: ServerContext): JsonObject | undefined {
  return claimsOf(inboundOf(setup, request) ?? {});
}

/** Whom a task of this request belongs to. */
export function ownerOfRequest(setup: ServerSetup, request: ServerContext): string {
  return setup.endpoint.ownerOf(inboundOf(setup, request) ?? {});
}

/** Runs a request that may reach an upstream, with its caller, trace, progress and audit line. */
export function runRequest<T>(
  setup: ServerSetup,
  request: ServerContext,
  { method, tool }: Pick<CallRecord, 'method' | 'tool'>,
  run: (callRequest: CallRequest, record: CallRecord) => Promise<T>,
  supervision?: Supervision,
): Promise<T> {
  const { runtime, endpoint, era } = setup;
  const { mcpReq } = request;
  const inbound = inboundOf(setup, request);
  const { caller, headers, baseUrl, scopes } = inbound ?? {};
  const fileBytes = inbound ? undefined : STDIO_FILE_BYTES;
  const { _meta } = mcpReq;
  // The server aborts a call through a signal of its own, since the SDK sends no answer once the request's has fired.
  const abort = new AbortController();
  const { signal } = abort;
  const cancelled = supervision?.signal ?? mcpReq.signal;
  const onCancelled = (): void => abort.abort(cancelled.reason);
  if (cancelled.aborted || runtime.halt.aborted) onCancelled();
  cancelled.addEventListener('abort', onCancelled);
  runtime.aborts.add(abort);
  const relay = _meta?.progressToken === undefined ? undefined : new ProgressRelay(_meta.progressToken, mcpReq);
  const record: CallRecord = {
    method,
    tool: tool.slice(0, MAX_NAME_LENGTH),
    toolset: endpoint.toolset,
    caller: callerName(caller),
    status: 'failed',
  };
  return runtime.observe(record, readTraceHeaders(_meta) ?? readTraceHeaders(headers), async (traceHeaders) => {
    try {
      return await run(
        {
          signal,
          observer: new RequestObserver(runtime, record, traceHeaders, inbound, supervision, relay),
          // `call-tool.ts` sets these two, and replacing a key is faster than adding one.
          confirmed: false,
          ask: undefined,
          caller,
          headers,
          baseUrl,
          fileBytes,
          scopes,
          traceHeaders,
          // A task outlasts its request, so it waits for a job to its end.
          handleAfterMs: supervision && Number.POSITIVE_INFINITY,
          stopWaiting: supervision?.stopWaiting ?? runtime.handOver,
          halt: runtime.halt,
        },
        record,
      );
    } catch (error) {
      if (error instanceof UnknownNameError) record.status = 'unknown';
      throw error;
    } finally {
      // Left in place, the listener would keep the whole call in memory until the next full collection.
      cancelled.removeEventListener('abort', onCancelled);
      runtime.aborts.delete(abort);
      if (signal.aborted && record.status !== 'ok') record.status = 'cancelled';
      if (relay && era === 'legacy') await relay.keepApart();
    }
  });
}
