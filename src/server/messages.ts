import {
  INVALID_REQUEST,
  type JSONRPCErrorResponse,
  type JSONRPCMessage,
  PARSE_ERROR,
  parseJSONRPCMessage,
  type RequestId,
} from '@modelcontextprotocol/server';
import { isObject, type JsonObject, nestsDeeperThan } from '../model/json.js';
import type { InboundLimits } from './settings.js';

/** The JSON-RPC code for a refusal by the server itself, for which the protocol has none. */
export const SERVER_ERROR = -32000;

/** What a client sent is refused before any handler sees it. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly details: { code?: number; id?: RequestId | undefined; headers?: Record<string, string> } = {},
  ) {
    super(message);
  }

  toResponse(): JSONRPCErrorResponse {
    return {
      jsonrpc: '2.0',
      id: this.details.id,
      error: { code: this.details.code ?? SERVER_ERROR, message: this.message },
    };
  }
}

export function tooLarge({ bodyBytes }: InboundLimits): Refusal {
  return new Refusal(413, `The message is over ${bodyBytes} bytes. Send less, or raise server.limits.body.`, {
    code: INVALID_REQUEST,
  });
}

/** For a value that `JSON.parse` gave, or that is about to be written as JSON. */
export function isJsonObject(value: unknown): value is JsonObject {
  return isObject(value);
}

export function parseBody(text: string, { depth }: InboundLimits): unknown {
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch {
    throw new Refusal(400, 'The message is not valid JSON.', { code: PARSE_ERROR });
  }
  if (nestsDeeperThan(body, depth)) {
    throw invalid(body, `The message nests deeper than ${depth} levels. Send less, or raise server.limits.depth.`);
  }
  return body;
}

/** The messages of a body: one, or the batch that revision 2025-03-26 allows. */
export function toMessages(body: unknown): JSONRPCMessage[] {
  try {
    return (Array.isArray(body) && body.length > 0 ? body : [body]).map(parseJSONRPCMessage);
  } catch {
    throw invalid(body, 'The message is not a JSON-RPC 2.0 request, notification or response.');
  }
}

function invalid(body: unknown, reason: string): Refusal {
  const id = isObject(body) && 'method' in body ? asRequestId(body.id) : undefined;
  return new Refusal(400, reason, { code: INVALID_REQUEST, id });
}

function asRequestId(value: unknown): RequestId | undefined {
  return typeof value === 'string' || typeof value === 'number' ? value : undefined;
}

// The SDK's guards run a schema for each question. These read the keys of a message that is known to be valid.

export function requestIdOf(message: JSONRPCMessage): RequestId | undefined {
  return 'method' in message && 'id' in message ? message.id : undefined;
}

export function answeredIdOf(message: JSONRPCMessage): RequestId | undefined {
  return 'method' in message ? undefined : message.id;
}

export function cancelledIdOf(message: JSONRPCMessage): RequestId | undefined {
  const isCancellation = 'method' in message && message.method === 'notifications/cancelled';
  return isCancellation ? asRequestId(message.params?.requestId) : undefined;
}
