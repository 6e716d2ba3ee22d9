import {
  type CallToolResult,
  type InputRequiredResult,
  ProtocolError,
  type Server,
  type ServerContext,
  type StandardSchemaV1,
} from '@modelcontextprotocol/server';
import type { CallOutcome, CallRequest } from '../calls/call-request.js';
import { UnknownNameError } from '../model/errors.js';
import type { Json, JsonObject } from '../model/json.js';
import type { SignInLink } from '../model/sign-in.js';
import type { Content, ToolResult } from '../results/output.js';
import { callOrTask } from './call-or-task.js';
import { answerIn, askDuringCall, askInResult, type ConfirmationAnswer, canElicit, cannotAsk } from './confirmation.js';
import { explain, isJsonObject, toProtocolError } from './messages.js';
import type { CallRecord } from './metrics.js';
import { ownerOfRequest, runRequest, type ServerSetup, type Supervision } from './run-request.js';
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

/** A block for a revision before 2025-06-18, which brought links. Audio came with 2025-03-26. */
function forRevision(block: Content, revision: string): Content {
  if (block.type === 'resource_link') return { type: 'text', text: block.uri };
  if (block.type !== 'audio' || revision !== '2024-11-05') return block;
  return { type: 'resource', resource: { uri: 'rpc2mcp://result/audio', mimeType: block.mimeType, blob: block.data } };
}

/** One `tools/call` on its way. */
class ToolCall {
  /** The person's answer, once there is one. */
  #answer: ConfirmationAnswer | undefined;

  constructor(
    private readonly server: Server,
    private readonly setup: ServerSetup,
    private readonly params: CallParams,
    private readonly request: ServerContext,
    private readonly callRequest: CallRequest,
    private readonly record: CallRecord,
    private readonly supervision: Supervision | undefined,
  ) {}

  /** The result, after the confirmation and the sign-in that the call may need. */
  async result(): Promise<ToolResult | InputRequiredResult> {
    const { server, request, record } = this;
    const { runtime, era } = this.setup;
    const overload = runtime.overload();
    if (overload) {
      record.status = 'overloaded';
      return refusal(overload);
    }
    const ticket = era === 'modern' ? request.mcpReq.requestState() : undefined;
    // An answer without a ticket was never asked for, and counts for nothing.
    if (ticket !== undefined) {
      record.status = 'refused';
      const stage = followsOffer(request) ? 'confirmed' : 'asked';
      const fault = await runtime.tickets.redeem(String(ticket), this.#subject(stage));
      this.#answer = fault ? { fault } : stage === 'confirmed' || answerIn(request);
    }
    const denial = this.#denial();
    if (denial) return denial;
    const { result, question, signIn } = await this.#run();
    if (signIn && canElicit('url', server, request)) return this.#afterSignIn(signIn, result);
    if (question === undefined) return result;
    if (era === 'legacy') return this.#denial() ?? result;
    if (!canElicit('form', server, request)) throw cannotAsk(record.tool);
    return askInResult(question, await runtime.tickets.issue(this.#subject('asked')));
  }

  /** Calls the tool, and notes its outcome for the audit line. */
  async #run(): Promise<CallOutcome> {
    const { setup, params, record, callRequest } = this;
    callRequest.confirmed = this.#answer === true;
    // Only before 2026-07-28 can a client be asked while its call stays open.
    if (setup.era === 'legacy') callRequest.ask = (question) => this.#ask(question);
    const outcome = await setup.endpoint.callTool(params.name, params.args, callRequest);
    record.tool = outcome.tool;
    record.service = outcome.service;
    record.status = outcome.status;
    if (this.#answer === true) record.confirmed = true;
    return outcome;
  }

  async #ask(question: string): Promise<boolean | undefined> {
    if (!canElicit('form', this.server, this.request)) return undefined;
    this.#answer = await askDuringCall(question, this.request, this.setup.runtime.settings.confirmWithinMs);
    return this.#answer === true;
  }

  /** The result after an answer that is anything but a yes. */
  #denial(): ToolResult | undefined {
    const answer = this.#answer;
    if (answer === undefined || answer === true) return undefined;
    this.record.status = answer ? 'refused' : 'declined';
    return refusal(
      answer
        ? `The confirmation is refused: ${answer.fault}. Nothing was sent for this call. Call the tool again to ask anew.`
        : 'The person declined to confirm this call, so nothing was sent.',
    );
  }

  /** What a ticket of this call is good for: the answer to its question, or going on after a yes. */
  #subject(stage: 'asked' | 'confirmed'): Json {
    const { name, args } = this.params;
    const call = [this.setup.endpoint.ownerOf(this.callRequest), name, args];
    return stage === 'asked' ? call : [...call, stage];
  }

  /** Offers a sign-in, and repeats the call after it. `result` is what the call gave without one. */
  async #afterSignIn(link: SignInLink, result: ToolResult): Promise<ToolResult | InputRequiredResult> {
    const { request, supervision } = this;
    const { runtime, era } = this.setup;
    if (era === 'modern' && !followsOffer(request)) {
      if (supervision?.keepAsCall() === false) return result;
      return offerInResult(
        link,
        this.#answer === true ? await runtime.tickets.issue(this.#subject('confirmed')) : undefined,
      );
    }
    const hasAgreed =
      era === 'modern'
        ? agreedIn(request, link)
        : await offerDuringCall(link, request, runtime.settings.confirmWithinMs);
    if (hasAgreed === false)
      return refusal(`The person declined to sign in to ${link.service}, so the call was not made.`);
    const outcome = hasAgreed && (await outcomeOf(link, (supervision ?? request.mcpReq).signal));
    if (!outcome) return result;
    if (era === 'legacy') await announceEnd(link, request);
    if (outcome === true) return (await this.#run()).result;
    return refusal(
      `The sign-in to ${link.service} failed, so the call was not made. ${outcome.fault} Call again for a new link.`,
    );
  }
}

/** Every fault ends as a tool error, but for those that MCP wants as protocol errors. */
async function answerCall(
  server: Server,
  setup: ServerSetup,
  params: CallParams,
  request: ServerContext,
  supervision?: Supervision,
): Promise<CallToolResult | InputRequiredResult> {
  const { log } = setup.runtime;
  const answer = (callRequest: CallRequest, record: CallRecord) =>
    new ToolCall(server, setup, params, request, callRequest, record, supervision).result();
  try {
    const result = await runRequest(setup, request, { method: 'tools/call', tool: params.name }, answer, supervision);
    if ('resultType' in result) return result;
    const revision = server.getNegotiatedProtocolVersion();
    if (!revision || revision >= '2025-06-18') return { ...result };
    return { ...result, content: result.content.map((block) => forRevision(block, revision)) };
  } catch (error) {
    if ((supervision ?? request.mcpReq).signal.aborted) throw error;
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
