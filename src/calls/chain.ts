import { SetupError } from '../model/errors.js';
import type { JsonObject } from '../model/json.js';
import type { WirePreview } from '../model/service.js';
import { present } from '../results/present.js';
import type { Profile } from '../schema/profiles.js';
import type { Tool } from '../tools/tool.js';
import { Call, type CallHost, type Handler, type Stage } from './call.js';
import type { CallOutcome, CallRequest } from './call-request.js';
import { checking } from './check.js';
import { confirming } from './confirm.js';
import { settling } from './failure.js';
import { spellingOut } from './long-decimals.js';
import { endingRuns } from './steps/resume-run.js';
import { remembering } from './write-back.js';

/** The stage after which requests may leave. From here to its end, the call's progress is passed on. */
export function starting<Result>(next: Handler<Result>): Handler<Result> {
  return (call) => {
    call.hasStarted = true;
    if (!call.isForProgram) call.observer.started?.(call.ledger);
    return call.withProgress(next);
  };
}

/** What every call passes through, from the outside in. Nothing is sent before `starting`. */
const STAGES: Stage[] = [remembering, spellingOut, endingRuns, settling, checking, confirming, starting];

/** The end of the chain. The tool gives the true value, and `present` what a model may read of it. */
const runAndPresent: Handler = async (call) => {
  const output = await call.prepared.run();
  const result = await present(call, output);
  const outcome = call.outcome(result.isError ? 'failed' : 'ok', result);
  return output.kind === 'pending' ? { ...outcome, isPending: true } : outcome;
};

const chain = STAGES.reduceRight((next, stage) => stage(next), runAndPresent);

/**
 * One call of any tool. Every fault of the caller or the service ends as an outcome. `profile` is the dialect in which
 * the caller saw the tool.
 */
export function runCall(
  tool: Tool,
  args: JsonObject,
  request: CallRequest,
  host: CallHost,
  profile?: Profile,
): Promise<CallOutcome> {
  return chain(new Call({ name: tool.name, tool, args, profile }, request, host));
}

const previewChain = checking(({ prepared, name }) => {
  if (!prepared.preview) throw new SetupError(`${name} runs in this process and sends no request of its own`);
  return prepared.preview();
});

/** What a call would send, with secrets masked. Throws a `Refusal` for wrong arguments. */
export function previewCall(...[tool, args, request, host, profile]: Parameters<typeof runCall>): Promise<WirePreview> {
  return previewChain(new Call({ name: tool.name, tool, args, profile }, request, host));
}
