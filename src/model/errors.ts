import type { FieldPath } from './field-path.js';
import type { Json } from './json.js';

export interface ErrorDetails {
  /** Where the fault is: `FILE:LINE`, a flag, a service or an operation. */
  place?: string | undefined;
  /** What the reader can do about it, as a sentence. */
  remedy?: string | undefined;
}

/** A fault that is explained to a person or a model by its message alone, without a stack trace. */
export class Rpc2McpError extends Error {
  /** Spelled out in each class, because the build shortens class names. */
  override name = 'Rpc2McpError';
  readonly reason: string;
  readonly place: string | undefined;
  readonly remedy: string | undefined;

  constructor(reason: string, { place, remedy }: ErrorDetails = {}) {
    const sentence = remedy && !/[.?!]$/.test(reason) ? `${reason}.` : reason;
    super(`${place ? `${place}: ` : ''}${sentence}${remedy ? ` ${remedy}` : ''}`);
    this.reason = reason;
    this.place = place;
    this.remedy = remedy;
  }
}

/** The usage, config, mapping or definition is wrong. Commands exit with 2. */
export class SetupError extends Rpc2McpError {
  override name = 'SetupError';
}

/** One field of a request cannot go on the wire. The caller is told the field's argument name. */
export class FieldError extends Rpc2McpError {
  override name = 'FieldError';

  constructor(
    readonly path: FieldPath,
    reason: string,
  ) {
    super(reason);
  }
}

/** The upstream gave no usable answer: it is down, too slow or overloaded. Trying again may help. */
export class UnavailableError extends Rpc2McpError {
  override name = 'UnavailableError';
}

/** A limit or the circuit breaker refused the call before anything was sent. */
export class OverloadError extends UnavailableError {
  override name = 'OverloadError';
}

/** The upstream ended a stream with a failure of its own. */
export class StreamError extends Rpc2McpError {
  override name = 'StreamError';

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
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
