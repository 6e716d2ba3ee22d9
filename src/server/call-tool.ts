import {
  type CallToolResult,
  type InputRequiredResult,
  ProtocolError,
  type Server,
  type ServerContext,
  type StandardSchemaV1,
} from '@modelcontextprotocol/server';
import type { CallContext, CallOutcome } from '../calls/surface.js';
import { UnknownNameError } from '../model/errors.js';
import { callerIdentity } from '../model/identity.js';
import type { Json, JsonObject } from '../model/json.js';
import type { Content, ToolResult } from '../tools/output.js';
import { callOrTask, type Supervision } from './call-or-task.js';
import { answerIn, askDuringCall, askInResult, type ConfirmationAnswer, canElicit, cannotAsk } from './confirmation.js';
import { explain, isJsonObject, toProtocolError } from './messages.js';
import type { CallRecord } from './metrics.js';
import { ownerOfRequest, runRequest, type ServerSetup } from './run-request.js';
import { agreedIn, announceEnd, followsOffer, offerDuringCall, offerInResult, outcomeOf } from './sign-in.js';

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

/** One `tools/call` on its way. */
interface Turn {
  server: Server;
  setup: ServerSetup;
  request: ServerContext;
  supervision: Supervision;
  /** Calls the tool, and notes its outcome for the audit line. */
  run(confirmed: boolean): Promise<CallOutcome>;
  /** What a ticket of this call is good for: the answer to its question, or going on after a yes. */
  subject(stage: 'asked' | 'confirmed'): Json;
}

/** The result of a call. If it lacks a sign-in and the client can open links, that is offered and the call is repeated. */
async function withSignIn(
  { server, setup, request, supervision, run, subject }: Turn,
  { result, signIn: link }: CallOutcome,
  confirmed: boolean,
): Promise<ToolResult | InputRequiredResult> {
  if (!link || !canElicit('url', server, request)) return result;
  const { runtime, era } = setup;
  if (era === 'modern' && !followsOffer(request)) {
    if (!supervision.keepAsCall()) return result;
    return offerInResult(link, confirmed ? runtime.tickets.issue(subject('confirmed')) : undefined);
  }
  const hasAgreed =
    era === 'modern' ? agreedIn(request, link) : await offerDuringCall(link, request, runtime.settings.confirmWithinMs);
  if (hasAgreed === false)
    return refusal(`The person declined to sign in to ${link.service}, so the call was not made.`);
  const outcome = hasAgreed && (await outcomeOf(link, supervision.signal));
  if (!outcome) return result;
  if (era === 'legacy') await announceEnd(link, request);
  if (outcome === true) return (await run(confirmed)).result;
  return refusal(
    `The sign-in to ${link.service} failed, so the call was not made. ${outcome.fault} Call again for a new link.`,
  );
}

/** The result of a call, after the confirmation and the sign-in that it may need. */
async function callTool(turn: Turn, record: CallRecord): Promise<ToolResult | InputRequiredResult> {
  const { server, request, run, subject } = turn;
  const { runtime, era } = turn.setup;
  const overload = runtime.overload();
  if (overload) {
    record.status = 'overloaded';
    return refusal(overload);
  }
  const ticket = era === 'modern' ? request.mcpReq.requestState() : undefined;
  let answer: ConfirmationAnswer | undefined;
  // An answer without a ticket was never asked for, and counts for nothing.
  if (ticket !== undefined) {
    record.status = 'refused';
    const stage = followsOffer(request) ? 'confirmed' : 'asked';
    const fault = await runtime.tickets.redeem(String(ticket), subject(stage));
    answer = fault ? { fault } : stage === 'confirmed' || answerIn(request);
  }
  if (answer === undefined) {
    const outcome = await run(false);
    const { result, question, status } = outcome;
    if (status !== 'unconfirmed' || question === undefined) return withSignIn(turn, outcome, false);
    if (!canElicit('form', server, request)) {
      if (era === 'modern') throw cannotAsk(record.tool);
      return result;
    }
    if (era === 'modern') return askInResult(question, runtime.tickets.issue(subject('asked')));
    answer = await askDuringCall(question, request, runtime.settings.confirmWithinMs);
  }
  if (answer === true) return withSignIn(turn, await run(true), true);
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
  { name, args }: CallParams,
  request: ServerContext,
  supervision: Supervision = { signal: request.mcpReq.signal, adjust: (context) => context, keepAsCall: () => true },
): Promise<CallToolResult | InputRequiredResult> {
  const { log } = setup.runtime;
  const { signal, adjust } = supervision;
  const answer = (context: CallContext, record: CallRecord) => {
    const run: Turn['run'] = async (confirmed) => {
      const outcome = await setup.endpoint.callTool(name, args, { ...adjust(context), confirmed });
      const { tool, service, status } = outcome;
      Object.assign(record, { tool, service, status }, confirmed && { confirmed });
      return outcome;
    };
    const subject: Turn['subject'] = (stage) => {
      const call = [callerIdentity(context.caller), setup.endpoint.toolset ?? null, name, args];
      return stage === 'asked' ? call : [...call, stage];
    };
    return callTool({ server, setup, request, supervision, run, subject }, record);
  };
  try {
    const result = await runRequest(setup, request, { method: 'tools/call', tool: name }, answer, signal);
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
