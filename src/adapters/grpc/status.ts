import { status as Code, type StatusObject } from '@grpc/grpc-js';
import { durationToString } from '../../model/duration.js';
import { Rpc2McpError, TimedOutError, UnavailableError, UnsentError } from '../../model/errors.js';
import type { Json } from '../../model/json.js';
import type { Reply } from '../../model/reply.js';
import { withoutOpenSslCodes } from '../../wire/tls.js';
import { objectOf } from './options.js';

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

export function neverConnected({ place, advice }: Pick<CallFacts, 'place' | 'advice'>, timeoutMs: number): UnsentError {
  return new UnsentError(`no connection came about within ${durationToString(timeoutMs)}`, {
    place,
    remedy: `Check that the server is running and that the target is right.${advice}`,
  });
}

/** grpc-js reports its own failures as statuses too. Only their wording tells them from a server's. */
const NO_CONNECTION =
  /^(?:No connection established|Name resolution failed|Channel (?:closed|has been shut down)|Failed to parse DNS)/;
const CONNECTION_LOST =
  /^(?:Connection dropped|Received RST_STREAM|Call cancelled$|Write error|(?:read|write) E[A-Z]+)/;
/** HTTP/2 promises that a refused stream was not processed. */
const REFUSED = /^Stream refused by server/;
const NEVER_STARTED = /waiting for (?:name resolution|LB pick|metadata filters)/i;
const TOO_LARGE = /^Received message (?:larger than max|that decompresses)/;
/** The server's timer for the same deadline may fire a little before ours. */
const DEADLINE_SLACK = 0.9;

export interface CallFacts {
  place: string;
  /** Absent for a call without a deadline. */
  timeoutMs: number | undefined;
  startedAt: number;
  maxBytes: number;
  /** What a failed connection says about the proxy. */
  advice: string;
  /** The server has sent its headers. It may be passing on the words of a failed call of its own. */
  wasAnswered: boolean;
}

/** The error that a call with this status ends in. */
export function failureOf(status: StatusObject, facts: CallFacts): Error {
  const { place, timeoutMs, startedAt, maxBytes, advice, wasAnswered } = facts;
  const { code, details } = status;
  if (
    code === Code.DEADLINE_EXCEEDED &&
    timeoutMs !== undefined &&
    Date.now() - startedAt >= timeoutMs * DEADLINE_SLACK
  ) {
    const isOwn = !wasAnswered && Object.keys(status.metadata.getMap()).length === 0;
    if (isOwn && NEVER_STARTED.test(details)) return neverConnected(facts, timeoutMs);
    const remedy = 'Raise `timeout` to wait longer.';
    return new TimedOutError(`no answer came within ${durationToString(timeoutMs)}`, { place, remedy });
  }
  if (Object.keys(status.metadata.getMap()).length > 0) return new StatusError(status);
  if (code === Code.RESOURCE_EXHAUSTED && TOO_LARGE.test(details)) {
    return new Rpc2McpError(`the reply is larger than ${maxBytes} bytes`, {
      place,
      remedy: 'Ask for less, or raise limits.replyBytes.',
    });
  }
  if (!wasAnswered && (NO_CONNECTION.test(details) || REFUSED.test(details))) {
    const cause = details
      .replace(/^No connection established\. Last error: (?:Error: )?|\.? Resolution note:.*$/gs, '')
      .trim();
    return new UnsentError(`cannot connect (${withoutOpenSslCodes(cause)})`, {
      place,
      remedy: `Check that the server is running, and that the target and \`tls\` fit it: grpcs:// is for TLS.${advice}`,
    });
  }
  if (CONNECTION_LOST.test(details)) {
    return new UnavailableError(`the connection broke (${details})`, { place });
  }
  return new StatusError(status);
}

export type FailureReply = Reply & { body: { kind: 'json'; value: Json } };

function retryDelayMs(details: readonly Json[]): number | undefined {
  const info = details.map(objectOf).find((detail) => String(detail['@type']).endsWith('/google.rpc.RetryInfo'));
  return Number.parseFloat(String(info?.retry_delay)) * 1000 || undefined;
}

/** The reply for a status other than OK, with its details already decoded. */
export function failureReply(code: number, message: string, details: Json[]): FailureReply {
  const status = statusName(code);
  return {
    ok: false,
    status,
    body: { kind: 'json', value: { code: status, message, ...(details.length > 0 && { details }) } },
    notFound: code === Code.NOT_FOUND,
    transient: isTransient(code),
    inDoubt: code === Code.DEADLINE_EXCEEDED,
    unauthenticated: code === Code.UNAUTHENTICATED,
    retryAfterMs: retryDelayMs(details),
  };
}
