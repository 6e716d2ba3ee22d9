import { status as Code, type StatusObject } from '@grpc/grpc-js';
import { durationToString } from '../../model/duration.js';
import { Rpc2McpError, UnavailableError } from '../../model/errors.js';
import { withoutOpenSslCodes } from '../../wire/tls.js';

/**
 * grpc-js reads a message with `decodeURI`, which leaves `%3F` and its like. Servers that escape those characters,
 * such as Dubbo's and Connect's, escape all of them, so a message that has a bare one is complete.
 */
function fullyDecoded(message: string): string {
  return /[#$&+,/:;=?@]/.test(message) ? message : message.replace(/%(?:2[346BCF]|3[ABDF]|40)/g, decodeURIComponent);
}

/** A status other than OK that the server sent. */
export class StatusError extends Error {
  readonly code: Code;
  /** An encoded google.rpc.Status. */
  readonly details: Uint8Array | undefined;

  constructor({ code, details, metadata }: StatusObject) {
    super(fullyDecoded(details));
    this.code = code;
    this.details = metadata.get('grpc-status-details-bin').find((value) => typeof value !== 'string');
  }
}

export function isTransient(code: number): boolean {
  return code === Code.UNAVAILABLE || code === Code.RESOURCE_EXHAUSTED || code === Code.DEADLINE_EXCEEDED;
}

export function statusName(code: number): string {
  return Code[code] ?? `gRPC status ${code}`;
}

export function timedOut(place: string, timeoutMs: number): UnavailableError {
  return new UnavailableError(`no answer came within ${durationToString(timeoutMs)}`, {
    place,
    remedy: 'The call may still have taken effect. Raise `timeout` to wait longer.',
  });
}

/** grpc-js reports its own failures as statuses too. Only their wording tells them from a server's. */
const NO_CONNECTION =
  /^(?:No connection established|Name resolution failed|Channel (?:closed|has been shut down)|Failed to parse DNS)/;
const CONNECTION_LOST =
  /^(?:Connection dropped|Received RST_STREAM|Call cancelled$|Stream refused|Write error|(?:read|write) E[A-Z]+)/;
const TOO_LARGE = /^Received message (?:larger than max|that decompresses)/;
/** The server's timer for the same deadline may fire a little before ours. */
const DEADLINE_SLACK = 0.9;

export interface CallFacts {
  place: string;
  /** Absent for a call without a deadline. */
  timeoutMs: number | undefined;
  startedAt: number;
  maxBytes: number;
}

/** The error that a call with this status ends in. */
export function failureOf(status: StatusObject, { place, timeoutMs, startedAt, maxBytes }: CallFacts): Error {
  const { code, details } = status;
  if (
    code === Code.DEADLINE_EXCEEDED &&
    timeoutMs !== undefined &&
    Date.now() - startedAt >= timeoutMs * DEADLINE_SLACK
  ) {
    return timedOut(place, timeoutMs);
  }
  if (Object.keys(status.metadata.getMap()).length > 0) return new StatusError(status);
  if (code === Code.RESOURCE_EXHAUSTED && TOO_LARGE.test(details)) {
    return new Rpc2McpError(`the reply is larger than ${maxBytes} bytes`, {
      place,
      remedy: 'Ask for less, or raise limits.replyBytes.',
    });
  }
  if (NO_CONNECTION.test(details)) {
    const cause = details
      .replace(/^No connection established\. Last error: (?:Error: )?|\.? Resolution note:.*$/gs, '')
      .trim();
    return new UnavailableError(`cannot connect (${withoutOpenSslCodes(cause)})`, {
      place,
      remedy: 'Check that the server is running, and that the target and `tls` fit it: grpcs:// is for TLS.',
    });
  }
  if (CONNECTION_LOST.test(details)) {
    return new UnavailableError(`the connection broke (${details})`, {
      place,
      remedy: 'The call may have taken effect.',
    });
  }
  return new StatusError(status);
}
