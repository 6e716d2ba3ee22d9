import {
  type CallToolResult,
  type InputRequiredResult,
  ProtocolError,
  type Server,
  type ServerContext,
  type StandardSchemaV1,
} from '@modelcontextprotocol/server';
import type { CallContext } from '../calls/surface.js';
import { UnknownNameError } from '../model/errors.js';
import { callerIdentity } from '../model/identity.js';
import type { JsonObject } from '../model/json.js';
import type { Content, ToolResult } from '../tools/output.js';
import { callOrTask, type Supervision } from './call-or-task.js';
import { answerIn, askDuringCall, askInResult, type ConfirmationAnswer, canAsk, cannotAsk } from './confirmation.js';
import { explain, isJsonObject, toProtocolError } from './messages.js';
import type { CallRecord } from './metrics.js';
import { ownerOfRequest, runRequest, type ServerSetup } from './run-request.js';

interface CallParams {
  name: string;
  args: JsonObject;
}

/** The SDK's schema copies the arguments, and loses a key named `__proto__` that the caller should hear about. */
const CALL_PARAMS: StandardSchemaV1<unknown, CallParams> = {
  '~standard': {
    version: 1,
    vendor: 'rpc2mcp',
    validate: (params) => {
      const { name, arguments: given } = isJsonObject(params) ? params : {};
      const args = given ?? {};
      if (typeof name === 'string' && isJsonObject(args)) return { value: { name, args } };
      return { issues: [{ message: 'expected `name` as a string and `arguments` as an object' }] };
    },
  },
};

function refusal(text: string): ToolResult {
  return { content: [{ type: 'text', text }], isError: true };
}

/** Audio came with revision 2025-03-26, and links with 2025-06-18. */
function forRevision(block: Content, revision: string | undefined): Content {
  if (block.type === 'resource_link' && revision && revision < '2025-06-18') return { type: 'text', text: block.uri };
  if (block.type !== 'audio' || revision !== '2024-11-05') return block;
  return { type: 'resource', resource: { uri: 'rpc2mcp://result/audio', mimeType: block.mimeType, blob: block.data } };
}

/** One `tools/call`, with the confirmation that it may need. */
async function callTool(
  server: Server,
  { runtime, surface, era }: ServerSetup,
  { name, args }: CallParams,
  request: ServerContext,
  context: CallContext,
  record: CallRecord,
): Promise<ToolResult | InputRequiredResult> {
  const overload = runtime.overload();
  if (overload) {
    record.status = 'overloaded';
    return refusal(overload);
  }
  const subject = () => [callerIdentity(context.caller), surface.toolset ?? null, name, args];
  const ticket = era === 'modern' ? request.mcpReq.requestState() : undefined;
  let answer: ConfirmationAnswer | undefined;
  // An answer without a ticket was never asked for, and counts for nothing.
  if (ticket !== undefined) {
    record.status = 'refused';
    const fault = await runtime.tickets.redeem(String(ticket), subject(), request);
    answer = fault ? { fault } : answerIn(request);
  }
  if (answer === undefined) {
    const { result, question, tool, service, status } = await surface.callTool(name, args, context);
    Object.assign(record, { tool, service, status });
    if (status !== 'unconfirmed' || question === undefined) return result;
    if (!canAsk(server, request)) {
      if (era === 'modern') throw cannotAsk(record.tool);
      return result;
    }
    if (era === 'modern') return askInResult(question, await runtime.tickets.issue(subject()));
    answer = await askDuringCall(question, request, runtime.settings.confirmWithinMs);
  }
  if (answer === true) {
    const { result, tool, service, status } = await surface.callTool(name, args, { ...context, confirmed: true });
    Object.assign(record, { tool, service, status, confirmed: true });
    return result;
  }
  record.status = answer ? 'refused' : 'declined';
  return refusal(
    answer
      ? `The confirmation is refused: ${answer.fault}. Nothing was sent for this call. Call the tool again to ask anew.`
      : 'The person declined to confirm this call, so nothing was sent.',
  );
}

/** Every fault ends as a tool error, but for those that MCP wants as protocol errors. */
async function answerCall(
  server: Server,
  setup: ServerSetup,
  params: CallParams,
  request: ServerContext,
  { signal, adjust }: Supervision = { signal: request.mcpReq.signal, adjust: (context) => context },
): Promise<CallToolResult | InputRequiredResult> {
  const { log } = setup.runtime;
  const run = (context: CallContext, record: CallRecord) =>
    callTool(server, setup, params, request, adjust(context), record);
  try {
    const result = await runRequest(setup, request, { method: 'tools/call', tool: params.name }, run, signal);
    if ('resultType' in result) return result;
    const revision = server.getNegotiatedProtocolVersion();
    return { ...result, content: result.content.map((block) => forRevision(block, revision)) };
  } catch (error) {
    if (signal.aborted) throw error;
    if (error instanceof UnknownNameError || error instanceof ProtocolError) throw toProtocolError(error, log);
    return { ...refusal(explain(error, log)) };
  }
}

export function handleToolCalls(server: Server, setup: ServerSetup): void {
  const { tasks, runtime } = setup;
  server.setRequestHandler('tools/call', { params: CALL_PARAMS }, (params, request) => {
    const answer = (supervision?: Supervision) => answerCall(server, setup, params, request, supervision);
    if (!tasks?.areTakenBy(request)) return answer();
    return callOrTask(tasks, answer, {
      owner: ownerOfRequest(setup, request),
      signal: request.mcpReq.signal,
      stopping: runtime.stopping.signal,
      afterMs: runtime.settings.taskAfterMs,
    });
  });
}
