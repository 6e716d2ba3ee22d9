import { FaultAfterWrites, Refusal, Rpc2McpError, SetupError } from '../model/errors.js';
import { scopesOf } from '../model/identity.js';
import {
  type Json,
  type JsonObject,
  mapValues,
  nestsDeeperThan,
  quoteBigIntegers,
  type WireObject,
} from '../model/json.js';
import type { WirePreview } from '../model/service.js';
import { SignInNeeded } from '../model/sign-in.js';
import { maskSecrets } from '../privacy/redact.js';
import { shapeResult } from '../results/shape-result.js';
import type { Complaint } from '../schema/binding.js';
import { Conformer } from '../schema/conform.js';
import { argumentsFromProfile, type Profile } from '../schema/profiles.js';
import { rebuild } from '../schema/rebuild.js';
import {
  type Output,
  ServiceFailure,
  type ToolResult,
  textResult,
  valueOfAnswer,
  valueOfResult,
} from '../tools/output.js';
import type { Arguments, Prepared, Tool } from '../tools/tool.js';
import { Call, type CallInner, type CallPolicy } from './call.js';
import { questionFor } from './confirm.js';
import { forProgram, rootFault, wordFailure } from './failure.js';
import { FileArguments } from './file-arguments.js';
import { Ledger } from './ledger.js';
import { resumeOnce } from './resume-once.js';
import type { CallContext, CallOutcome } from './surface.js';

/** Tools that call each other in a circle end here. */
const MAX_CALL_DEPTH = 16;

function repair(tool: Tool, given: JsonObject, profile: Profile, files: FileArguments): Arguments {
  if (nestsDeeperThan(given, tool.valueDepth))
    throw new Refusal(`The arguments nest more than ${tool.valueDepth} deep (limits.valueDepth).`);
  const { scope } = tool.flattened;
  const conformer = new Conformer(files);
  const complaints: Complaint[] = [];
  const settled: WireObject = {};
  const nested = rebuild(scope, argumentsFromProfile(given, scope, profile), conformer, complaints, settled);
  const flat = mapValues(settled, quoteBigIntegers);
  return { nested, flat, shown: flat, scope, conformer, complaints };
}

async function readArguments(call: Call, tool: Tool, given: JsonObject, profile: Profile): Promise<Arguments> {
  const files = new FileArguments(call);
  const withReferences = repair(tool, given, profile, files);
  if (!files.hasReferences) return withReferences;
  await files.load();
  const withBytes = repair(tool, { ...given, ...files.namesFor(withReferences) }, profile, files);
  if (files.isOverLimit(withBytes.nested, given))
    throw Refusal.nothingSent(`: its files are over ${call.policy.keeping.argumentBytes} bytes (server.limits.files).`);
  return { ...withBytes, shown: withReferences.flat };
}

class ScopeRefusal extends Refusal {
  constructor(
    reason: string,
    readonly needed: readonly string[],
  ) {
    super(reason);
  }
}

function checkScopes({ name, scopes: needed = [] }: Tool, { scopes, caller }: CallContext): void {
  if (needed.length === 0) return;
  const granted = scopes ?? (caller && scopesOf(caller));
  const missing = granted ? needed.filter((scope) => !granted.includes(scope)) : [];
  if (missing.length > 0)
    throw new ScopeRefusal(`${name} was not called: it needs a token with the scope ${missing.join(' ')}.`, needed);
}

/** A call that is checked and has sent nothing. With a `question`, it may run only after a person's yes. */
interface Checked extends Prepared {
  question?: string | undefined;
  /** The id of steps that are resumed. */
  once?: string | undefined;
}

async function check(call: Call, tool: Tool, args: JsonObject, profile: Profile = 'portable'): Promise<Checked> {
  call.tool = tool;
  checkScopes(tool, call.context);
  const prepared = await tool.prepare(await readArguments(call, tool, args, profile), call);
  if ('args' in prepared) return check(call, prepared.tool, prepared.args);
  if ('state' in prepared) {
    const { tool: waiting, state } = prepared;
    const resume = waiting.resume?.bind(waiting);
    if (!resume) throw new Refusal(`${waiting.name} no longer waits for jobs.`);
    call.tool = waiting;
    checkScopes(waiting, call.context);
    return { run: () => resume(state, call), once: typeof state.once === 'string' ? state.once : undefined };
  }
  const question = call.context.confirmed ? undefined : questionFor(tool, prepared, call.policy.confirmDestructive);
  return question === undefined ? prepared : { ...prepared, question };
}

function statusOf(call: Call, error: unknown, hasStarted: boolean): CallOutcome['status'] {
  if (call.signal.aborted) return 'cancelled';
  return !hasStarted || (error instanceof Refusal && !call.ledger.hasSent) ? 'refused' : 'failed';
}

/** The whole value that a program reads: redacted, selected and masked, but never cut. */
export function programValue(call: Call, output: Output): Json {
  if (output.kind === 'pending') return output.state;
  const value = output.kind === 'answer' ? valueOfAnswer(output) : valueOfResult(output.result);
  if (output.kind === 'result' && output.result.isError)
    throw new Rpc2McpError(typeof value === 'string' ? value : JSON.stringify(value));
  const text = JSON.stringify(value);
  return call.mask(text) === text ? value : maskSecrets(value, call.mask);
}

const callInner: CallInner = async (outer, name, args, options = {}) => {
  const { inheritsConfirmation = false, signal = outer.signal, onProgress, onRemarks } = options;
  const confirmed = inheritsConfirmation && outer.context.confirmed;
  const call = outer.inner(
    { name },
    { confirmed, signal, handleAfterMs: Number.POSITIVE_INFINITY, canResume: false, ...(onProgress && { onProgress }) },
    new Ledger({ outer: outer.ledger, tool: name }),
  );
  let status: CallOutcome['status'] = 'ok';
  let hasStarted = false;
  try {
    if (call.depth > MAX_CALL_DEPTH) throw new Refusal(`Tools call each other more than ${MAX_CALL_DEPTH} deep.`);
    const tool = await call.policy.find(name, outer.tool.name);
    const { question, run } = await check(call, tool, args);
    if (question !== undefined)
      throw Refusal.nothingSent(`: a person must confirm ${name}, and is asked only when it is called directly.`);
    hasStarted = true;
    const output = await call.withProgress(run);
    const value = programValue(call, output);
    // A hand-written tool writes by means of its own, which the record cannot see.
    if (!tool.readOnly && call.ledger.isEmpty)
      Object.assign(call.record(tool.name, true), { state: 'answered', succeeded: true });
    if (output.kind === 'answer') onRemarks?.(output);
    return value;
  } catch (error) {
    status = statusOf(call, error, hasStarted);
    // A hand-written tool may have acted in ways that no ledger knows, so it is not repeated after a sign-in.
    const mayRepeat = error instanceof ScopeRefusal || (error instanceof SignInNeeded && !inheritsConfirmation);
    throw mayRepeat ? error : forProgram(call, error);
  } finally {
    const ms = Date.now() - call.startedAt;
    outer.context.onInnerCall?.({
      tool: call.tool.name,
      service: call.tool.serviceName,
      via: outer.tool.name,
      credentials: call.credentials,
      status,
      ms,
    });
  }
};

function outcomeOf({ tool }: Call, status: CallOutcome['status'], result: ToolResult): CallOutcome {
  return { status, tool: tool.name, service: tool.serviceName, result };
}

function outcomeOfError(call: Call, error: unknown, hasStarted: boolean): CallOutcome {
  const status = statusOf(call, error, hasStarted);
  if (status === 'cancelled') return outcomeOf(call, status, textResult(wordFailure(call, status), true));
  if (error instanceof FaultAfterWrites) throw error;
  if (!(error instanceof Rpc2McpError)) {
    const remarks = call.ledger.remarks(false);
    throw remarks.length > 0 ? new FaultAfterWrites(remarks, error) : error;
  }
  const fault = rootFault(error);
  // A client repeats the whole call with its next token, which is safe only while nothing has been sent.
  if (fault instanceof ScopeRefusal && !call.ledger.hasSent) call.context.onScopesNeeded?.(fault.needed);
  const notFound = fault instanceof ServiceFailure && fault.facts.notFound;
  const signIn = fault instanceof SignInNeeded && !call.ledger.mayHaveWritten && fault.link;
  const outcome = outcomeOf(call, status, textResult(wordFailure(call, error), true));
  return { ...outcome, ...(notFound && { notFound }), ...(signIn && { signIn }) };
}

async function finish(call: Call, run: Prepared['run']): Promise<CallOutcome> {
  try {
    const result = await shapeResult(call, await run());
    return outcomeOf(call, result.isError ? 'failed' : 'ok', result);
  } catch (error) {
    return outcomeOfError(call, error, true);
  }
}

export function startCall(tool: Call['tool'], context: CallContext, policy: CallPolicy): Call {
  return new Call(tool, context, policy, callInner);
}

/**
 * One call of any tool: repair, check, confirm, run and shape. Every fault of the caller or the service ends as an
 * outcome. `profile` is the dialect in which the caller saw the tool.
 */
export async function execute(
  tool: Tool,
  args: JsonObject,
  context: CallContext,
  policy: CallPolicy,
  profile?: Profile,
): Promise<CallOutcome> {
  const call = startCall(tool, context, policy);
  let hasStarted = false;
  try {
    const { question, run, once } = await check(call, tool, args, profile);
    if (question !== undefined) {
      const refusal = `Nothing was sent: a person must confirm ${call.tool.name}, and this client cannot ask. Use a client that supports MCP elicitation.`;
      return { ...outcomeOf(call, 'unconfirmed', textResult(refusal, true)), question };
    }
    hasStarted = true;
    context.onStart?.();
    return await call.withProgress(() => (once ? resumeOnce(call, once, () => finish(call, run)) : finish(call, run)));
  } catch (error) {
    return outcomeOfError(call, error, hasStarted);
  }
}

/** What a call would send, with secrets masked. Throws a `Refusal` for wrong arguments. */
export async function preview(
  tool: Tool,
  args: JsonObject,
  context: CallContext,
  policy: CallPolicy,
  profile: Profile,
): Promise<WirePreview> {
  const call = startCall(tool, { ...context, confirmed: true }, policy);
  const checked = await check(call, tool, args, profile);
  if (!checked.preview) throw new SetupError(`${call.tool.name} runs in this process and sends no request of its own`);
  return checked.preview();
}
