import type { IncomingHttpHeaders } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AuthInfo, ProgressToken, ServerContext } from '@modelcontextprotocol/server';
import type { Endpoint } from '../app/endpoint.js';
import { type CallContext, type ProgressUpdate, STDIO_FILE_BYTES } from '../calls/surface.js';
import { UnknownNameError } from '../model/errors.js';
import { ANONYMOUS, callerName, ownerOf, scopesOf } from '../model/identity.js';
import type { JsonObject } from '../model/json.js';
import type { CallRecord } from './metrics.js';
import type { Runtime } from './runtime.js';
import type { Tasks } from './tasks.js';
import { readTraceHeaders } from './tracing.js';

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

/** The protocol allows no longer tool name, and a made-up one must not flood the log. */
const MAX_NAME_LENGTH = 128;

/** `undefined` on stdio. */
function inboundOf({ inbound }: ServerSetup, { http }: ServerContext): Inbound | undefined {
  return http?.authInfo instanceof Inbound ? http.authInfo : inbound;
}

/** Whom a task of this request belongs to. */
export function ownerOfRequest(setup: ServerSetup, request: ServerContext): string {
  return ownerOf({ ...ANONYMOUS, toolset: setup.endpoint.toolset, caller: inboundOf(setup, request)?.caller });
}

/** Runs a request that may reach an upstream, with its caller, trace, progress and audit line. */
export function runRequest<T>(
  setup: ServerSetup,
  request: ServerContext,
  { method, tool }: Pick<CallRecord, 'method' | 'tool'>,
  run: (context: CallContext, record: CallRecord) => Promise<T>,
  signal = request.mcpReq.signal,
): Promise<T> {
  const { runtime, endpoint, era } = setup;
  const { mcpReq } = request;
  const inbound = inboundOf(setup, request);
  const { caller, headers, baseUrl, scopes } = inbound ?? {};
  const fileBytes = inbound ? undefined : STDIO_FILE_BYTES;
  const { _meta } = mcpReq;
  const onScopesNeeded = (needed: readonly string[]): void => {
    if (inbound) inbound.neededScopes = needed;
  };
  const relay = _meta?.progressToken === undefined ? undefined : new ProgressRelay(_meta.progressToken, mcpReq);
  const record: CallRecord = {
    method,
    tool: tool.slice(0, MAX_NAME_LENGTH),
    toolset: endpoint.toolset,
    caller: callerName(caller),
    status: 'failed',
  };
  const onCredential = (whose: string): void => {
    record.credentials ??= new Set();
    record.credentials.add(whose);
  };
  return runtime.observe(record, readTraceHeaders(_meta) ?? readTraceHeaders(headers), async (traceHeaders) => {
    const onInnerCall: CallContext['onInnerCall'] = ({ ms, ...inner }) =>
      runtime.audit({ ...record, ...inner, method: 'tools/call' }, ms, traceHeaders);
    try {
      return await run(
        {
          signal,
          // `callTool` sets it for each run, and replacing a key is faster than adding one.
          confirmed: false,
          caller,
          headers,
          baseUrl,
          fileBytes,
          scopes,
          traceHeaders,
          onScopesNeeded,
          onInnerCall,
          onCredential,
          onProgress: relay?.send,
        },
        record,
      );
    } catch (error) {
      if (error instanceof UnknownNameError) record.status = 'unknown';
      throw error;
    } finally {
      if (signal.aborted && record.status !== 'ok') record.status = 'cancelled';
      if (relay && era === 'legacy') await relay.keepApart();
    }
  });
}
