import {
  CredentialError,
  FaultAfterWrites,
  messageOf,
  OverloadError,
  Refusal,
  Rpc2McpError,
  TimedOutError,
  UnavailableError,
  UnsentError,
} from '../model/errors.js';
import { isObject, type Json } from '../model/json.js';
import { SignInNeeded } from '../model/sign-in.js';
import { maskSecrets } from '../privacy/redact.js';
import { cutToFit, head } from '../results/cut.js';
import { redactedFacts } from '../results/hide.js';
import { textResult } from '../results/output.js';
import type { Call, Stage } from './call.js';
import type { CallOutcome } from './call-request.js';
import { type FailureFacts, InnerFailure, PartFailure, ScopeRefusal, ServiceFailure } from './faults.js';

const MAX_ERROR_CHARS = 4000;

/** A gateway's error page may not suit the mapping's `error`, and then the reply itself is shown. */
function pickError(facts: FailureFacts, data: Json): Json {
  const { error: pick } = facts.rules;
  if (!pick || (typeof data !== 'object' && !pick.readsReply)) return null;
  try {
    return pick.evaluate(data, redactedFacts(facts.reply, facts.redactor));
  } catch (error) {
    if (error instanceof Rpc2McpError) return { reply: data, note: error.message };
    throw error;
  }
}

const saysNothing = (value: Json): boolean =>
  value === null || (isObject(value) && Object.values(value).every((member) => member === null));

/** A bounded, redacted view of what the service said. */
function viewOf(call: Call, facts: FailureFacts): string {
  const { data, redactor, sent, rules } = facts;
  const redacted = redactor.apply(data);
  const picked = pickError(facts, redacted);
  const hideQuoted = call.privacy.hideQuoted(redactor, [data, ...sent], facts.hidden);
  const shown = maskSecrets(saysNothing(picked) ? redacted : picked, hideQuoted);
  call.privacy.noteShown(shown, JSON.stringify(shown));
  const room = Math.min(MAX_ERROR_CHARS, rules.maxChars ?? MAX_ERROR_CHARS);
  if (shown === null) return '';
  if (typeof shown === 'string') return shown.length <= room ? shown : `${head(shown, room)}…`;
  const whole = JSON.stringify(shown);
  return whole.length <= room ? whole : JSON.stringify(cutToFit(shown, room, []));
}

/** What went wrong, with secrets masked. */
function wordFault(call: Call, error: Rpc2McpError): string {
  if (error instanceof InnerFailure) return wordFault(call, error.fault);
  if (error instanceof PartFailure)
    return [call.mask(`${error.message}: `) + wordFault(call, error.fault), ...error.afterword.map(call.mask)].join(
      '\n',
    );
  const { hasSent, hasUnknownWrite } = call.ledger;
  const lines = [error.message];
  const isUnsent =
    error instanceof CredentialError || (error instanceof UnsentError && !(error instanceof OverloadError));
  if (error instanceof ServiceFailure) lines.push(viewOf(call, error.facts), error.facts.advice ?? '');
  else if (error instanceof Refusal && hasSent) lines[0] = error.midway;
  else if (isUnsent && !hasSent) lines.push('Nothing was sent.');
  // Its remedy is to try again, which is wrong for a write that may have been carried out.
  else if (error instanceof UnavailableError && !(error instanceof TimedOutError) && hasUnknownWrite)
    lines[0] = `${error.place ? `${error.place}: ` : ''}${error.reason}`;
  return call.mask(lines.filter(Boolean).join('\n'));
}

function wordAbort({ request: { halt } }: Call): string {
  return halt?.aborted ? messageOf(halt.reason) : 'The call was cancelled.';
}

/** The text of a failed call: what went wrong, and what became of its writes. */
function wordFailure(call: Call, error: Rpc2McpError | 'cancelled'): string {
  const fault = error === 'cancelled' ? wordAbort(call) : wordFault(call, error);
  return [fault, ...call.ledger.remarks(error instanceof ServiceFailure)].join('\n');
}

/** The error for a program to catch. If it lets it pass, the call that it runs in adds the writes. */
export function forProgram(call: Call, error: unknown): unknown {
  if (!(error instanceof Rpc2McpError)) return error;
  const text = wordFailure(call, error);
  return error instanceof Refusal ? new Refusal(text, call.mask(error.midway)) : new InnerFailure(text, error);
}

/** The error at the bottom of the steps and the calls that it has passed through. */
function rootFault(error: Rpc2McpError): Rpc2McpError {
  return error instanceof PartFailure || error instanceof InnerFailure ? rootFault(error.fault) : error;
}

export function statusOf({ signal, hasStarted, ledger }: Call, error: unknown): CallOutcome['status'] {
  if (signal.aborted) return 'cancelled';
  return !hasStarted || (error instanceof Refusal && !ledger.hasSent) ? 'refused' : 'failed';
}

function outcomeOfError(call: Call, error: unknown): CallOutcome {
  const status = statusOf(call, error);
  if (status === 'cancelled') return call.outcome(status, textResult(wordFailure(call, status), true));
  if (error instanceof FaultAfterWrites) throw error;
  if (!(error instanceof Rpc2McpError)) {
    const remarks = call.ledger.remarks(false);
    throw remarks.length > 0 ? new FaultAfterWrites(remarks, error) : error;
  }
  const fault = rootFault(error);
  // A client repeats the whole call with its next token, which is safe only while nothing has been sent.
  if (fault instanceof ScopeRefusal && !call.ledger.hasSent) call.observer.scopesNeeded?.(fault.needed);
  const notFound = fault instanceof ServiceFailure && fault.facts.notFound;
  const signIn = fault instanceof SignInNeeded && !call.ledger.mayHaveWritten && fault.link;
  const outcome = call.outcome(status, textResult(wordFailure(call, error), true));
  return { ...outcome, ...(notFound && { notFound }), ...(signIn && { signIn }) };
}

/** The stage that turns a fault of the caller or the service into an outcome. A bug of ours is thrown on. */
export const settling: Stage = (next) => (call) => next(call).catch((error: unknown) => outcomeOfError(call, error));
