import { INTERNAL_ERROR, INVALID_PARAMS, ProtocolError, type ServerContext } from '@modelcontextprotocol/server';
import type { CallContext } from '../calls/surface.js';
import { messageOf, Rpc2McpError, UnknownNameError } from '../model/errors.js';
import type { JsonObject } from '../model/json.js';
import type { Logger } from '../model/logger.js';
import type { CallRecord } from './call-record.js';
import type { Endpoint } from './endpoint.js';
import { Inbound } from './inbound.js';
import { ProgressRelay } from './progress-relay.js';
import { readTraceHeaders } from './trace-context.js';

/** The protocol allows no longer tool name, and a made-up one must not flood the log. */
const MAX_NAME_LENGTH = 128;

export function callerName(caller: JsonObject | undefined): string | undefined {
  const name = caller?.sub ?? caller?.client_id ?? caller?.azp;
  return name === undefined ? undefined : String(name);
}

/** Runs a request that may reach an upstream, with its caller, trace, progress and audit line. */
export function runRequest<T>(
  { runtime, surface, era, inbound }: Endpoint,
  { mcpReq, http }: ServerContext,
  { method, tool }: Pick<CallRecord, 'method' | 'tool'>,
  run: (context: CallContext, record: CallRecord) => Promise<T>,
): Promise<T> {
  const { caller, headers } = http?.authInfo instanceof Inbound ? http.authInfo : (inbound ?? {});
  const { signal, _meta } = mcpReq;
  const relay = _meta?.progressToken === undefined ? undefined : new ProgressRelay(_meta.progressToken, mcpReq);
  const record: CallRecord = {
    method,
    tool: tool.slice(0, MAX_NAME_LENGTH),
    toolset: surface.toolset,
    caller: callerName(caller),
    status: 'failed',
  };
  return runtime.observe(record, readTraceHeaders(_meta) ?? readTraceHeaders(headers), async (traceHeaders) => {
    try {
      return await run({ signal, caller, headers, traceHeaders, onProgress: relay?.send }, record);
    } catch (error) {
      if (error instanceof UnknownNameError) record.status = 'unknown';
      throw error;
    } finally {
      if (signal.aborted && record.status !== 'ok') record.status = 'cancelled';
      if (relay && era === 'legacy') await relay.keepApart();
    }
  });
}

/** The text of a fault for the client. An unexpected one may hold anything, so only the log gets that. */
export function explain(error: unknown, log: Logger): string {
  if (error instanceof Rpc2McpError) return error.message;
  log.write('error', 'unexpected fault', { error: (error instanceof Error && error.stack) || messageOf(error) });
  return "rpc2mcp met an unexpected fault. The server's log has the details.";
}

export function toProtocolError(error: unknown, log: Logger): ProtocolError {
  if (error instanceof ProtocolError) return error;
  return new ProtocolError(error instanceof UnknownNameError ? INVALID_PARAMS : INTERNAL_ERROR, explain(error, log));
}
