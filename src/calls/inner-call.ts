import { Refusal } from '../model/errors.js';
import type { Json, JsonObject } from '../model/json.js';
import type { Progress } from '../model/reply.js';
import { SignInNeeded } from '../model/sign-in.js';
import { valueForProgram } from '../results/hide.js';
import { valuePassedOn } from '../results/passed-on.js';
import { selectForProgram } from '../results/select/select.js';
import type { Call } from './call.js';
import type { CallOutcome } from './call-request.js';
import { starting } from './chain.js';
import { checking } from './check.js';
import { refusingQuestions } from './confirm.js';
import { forProgram, statusOf } from './failure.js';
import { ScopeRefusal } from './faults.js';
import { Ledger } from './ledger.js';

/** Tools that call each other in a circle end here. */
const MAX_CALL_DEPTH = 16;

export interface InnerCallOptions {
  /** A yes to the calling tool counts for this call too. */
  inheritsConfirmation?: boolean;
  signal?: AbortSignal;
  /** Gets the call's progress, which otherwise becomes that of the tool that made it. */
  onProgress?: (progress: Progress) => void;
  /** Gets what a model would be told beside the value: notes, and where joined pages go on. */
  onRemarks?: (remarks: { notes: readonly string[]; cursor?: string | undefined }) => void;
}

/** The stages of `chain.ts`, for a program: it cannot ask a person, it catches failures, and it reads whole values. */
const chain = checking(refusingQuestions(starting(async (call) => call.prepared.run())));

/** Calls a tool from inside another, as the same caller, and gives its whole, redacted value. A failure throws. */
export async function callInner(outer: Call, name: string, args: JsonObject, options: InnerCallOptions): Promise<Json> {
  const { inheritsConfirmation = false, signal = outer.signal, onProgress, onRemarks } = options;
  const confirmed = inheritsConfirmation && outer.request.confirmed;
  const call = outer.inner(
    { name, args },
    { confirmed, signal, handleAfterMs: Number.POSITIVE_INFINITY, canResume: false },
    new Ledger({ outer: outer.ledger, tool: name }),
  );
  if (onProgress) call.onProgress = onProgress;
  let status: CallOutcome['status'] = 'ok';
  try {
    if (call.depth > MAX_CALL_DEPTH) throw new Refusal(`Tools call each other more than ${MAX_CALL_DEPTH} deep.`);
    const output = await chain(call);
    const whole = valuePassedOn(output) ?? valueForProgram(call, output);
    // A hand-written tool writes by means of its own, which the ledger cannot see.
    if (!call.tool?.readOnly && call.ledger.isEmpty) call.ledger.enterDone(call.name);
    if (output.kind === 'answer') onRemarks?.(output);
    return output.kind === 'pending' ? whole : await selectForProgram(call, whole);
  } catch (error) {
    status = statusOf(call, error);
    // A hand-written tool may have acted in ways that no ledger knows, so it is not repeated after a sign-in.
    const mayRepeat = error instanceof ScopeRefusal || (error instanceof SignInNeeded && !inheritsConfirmation);
    throw mayRepeat ? error : forProgram(call, error);
  } finally {
    const { name: tool, credentials, startedAt } = call;
    const ended = { tool, service: call.tool?.serviceName, via: outer.name, credentials, status, args: call.audited };
    call.observer.innerCall?.(ended, Date.now() - startedAt);
  }
}
