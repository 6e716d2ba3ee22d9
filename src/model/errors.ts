import type { FieldPath, Json } from './json.js';

export interface ErrorDetails {
  /** Where the fault is: `FILE:LINE`, a flag, a service or an operation. */
  place?: string | undefined;
  /** What the reader can do about it, as a sentence. */
  remedy?: string | undefined;
  /** The lower-level error. It is never shown, since it may hold a secret. */
  cause?: unknown;
}

/** A fault that is explained to a person or a model by its message alone, without a stack trace. */
export class Rpc2McpError extends Error {
  /** Spelled out in each class, because the build shortens class names. */
  override name = 'Rpc2McpError';
  /** The kind of fault, for programs. Unlike the message, it stays the same across releases. */
  readonly code: string = 'FAILED';
  readonly reason: string;
  readonly place: string | undefined;
  readonly remedy: string | undefined;

  constructor(reason: string, { place, remedy, cause }: ErrorDetails = {}) {
    const sentence = remedy && !/[.?!]$/.test(reason) ? `${reason}.` : reason;
    super(
      `${place ? `${place}: ` : ''}${sentence}${remedy ? ` ${remedy}` : ''}`,
      cause === undefined ? undefined : { cause },
    );
    this.reason = reason;
    this.place = place;
    this.remedy = remedy;
  }
}

/** The usage, config, mapping or definition is wrong. Commands exit with 2. */
export class SetupError extends Rpc2McpError {
  override name = 'SetupError';
  override readonly code = 'SETUP';
}

/** One field of a request cannot go on the wire. The caller is told the field's argument name. */
export class FieldError extends Rpc2McpError {
  override name = 'FieldError';
  override readonly code = 'FIELD';

  constructor(
    readonly path: FieldPath,
    reason: string,
  ) {
    super(reason);
  }
}

/** A call is turned away before its request is sent. */
export class Refusal extends Rpc2McpError {
  override name = 'Refusal';
  override readonly code = 'REFUSED';

  /** `midway` says the same for a tool that has already sent other requests. */
  constructor(
    reason: string,
    readonly midway = reason,
  ) {
    super(reason);
  }

  /** `cause` goes on from "Nothing was sent", as in `: the date is wrong.` */
  static nothingSent(cause: string): Refusal {
    return new Refusal(`Nothing was sent${cause}`, `A later request was not sent${cause}`);
  }
}

/** No credential could be had, so the request that needed it was not sent. */
export class CredentialError extends Rpc2McpError {
  override name = 'CredentialError';
}

/** The upstream gave no usable answer: it is down, too slow or overloaded. It may have acted on the request. */
export class UnavailableError extends Rpc2McpError {
  override name = 'UnavailableError';
  override readonly code: string = 'UNAVAILABLE';
  /** Only a part of the service failed, such as one of its servers, so the circuit breaker does not count it. */
  isPartial = false;
}

/** No answer came in time. Its remedy names the setting, and never says to try again. */
export class TimedOutError extends UnavailableError {}

/** The request provably never reached the service, as when no connection came about. Even a write may be repeated. */
export class UnsentError extends UnavailableError {
  override name = 'UnsentError';
  override readonly code: string = 'UNSENT';
}

/** A limit or the circuit breaker refused the call before anything was sent. */
export class OverloadError extends UnsentError {
  override name = 'OverloadError';
  override readonly code = 'OVERLOAD';
}

/** The upstream ended a stream with a failure of its own. */
export class StreamError extends Rpc2McpError {
  override name = 'StreamError';
  override readonly code = 'STREAM';

  constructor(
    readonly status: string,
    readonly body: Json,
  ) {
    super(status);
  }
}

/** A tool, resource or prompt of that name is not offered. */
export class UnknownNameError extends Rpc2McpError {
  override name = 'UnknownNameError';
  override readonly code = 'UNKNOWN_NAME';
}

/** An unexpected fault, which is `cause`, in a call that had sent writes. The message says what became of them. */
export class FaultAfterWrites extends Error {
  override name = 'FaultAfterWrites';

  constructor(remarks: readonly string[], cause: unknown) {
    super(remarks.join('\n'), { cause });
  }
}

/** An error's `code`, such as `ENOENT`. Empty if it has none. */
export function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
