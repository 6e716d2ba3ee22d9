import type { ResultRules } from '../mapping/rules.js';
import { Refusal, Rpc2McpError } from '../model/errors.js';
import type { Json } from '../model/json.js';
import type { ReplyFacts } from '../model/reply.js';
import type { Redactor } from '../privacy/redact.js';

/** The caller's token lacks a scope. `needed` are all that the tool asks for. */
export class ScopeRefusal extends Refusal {
  constructor(
    reason: string,
    readonly needed: readonly string[],
  ) {
    super(reason);
  }
}

export interface FailureFacts {
  /** What the service said, decoded. */
  data: Json;
  reply?: ReplyFacts | undefined;
  rules: Pick<ResultRules, 'error' | 'maxChars'>;
  redactor: Redactor;
  /** The request's values, which an error may quote without their keys. */
  sent: readonly Json[];
  /** Values that it may quote too, and that have no key to tell them by. */
  hidden?: Json | undefined;
  /** What to do about it, where the reply itself would not say. */
  advice?: string | undefined;
  notFound?: boolean | undefined;
}

/** The service answered, and the answer is a failure. `failure.ts` words the facts, redacted and bounded. */
export class ServiceFailure extends Rpc2McpError {
  constructor(
    heading: string,
    readonly facts: FailureFacts,
  ) {
    super(heading);
  }
}

/** A part of a tool failed. `failure.ts` words `fault` after the heading, and `afterword` on the next lines. */
export class PartFailure extends Rpc2McpError {
  constructor(
    heading: string,
    readonly fault: Rpc2McpError,
    readonly afterword: readonly string[] = [],
  ) {
    super(heading);
  }
}

export class StepFailure extends PartFailure {
  constructor(step: string, fault: Rpc2McpError) {
    super(`Step ${step} failed`, fault);
  }
}

/**
 * What a program catches when a tool that it called has failed. The message speaks of that call alone. If the program
 * lets it pass, `fault` is worded anew for the whole call.
 */
export class InnerFailure extends Rpc2McpError {
  constructor(
    message: string,
    readonly fault: Rpc2McpError,
  ) {
    super(message, { cause: fault.cause });
  }
}
