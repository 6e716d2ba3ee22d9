import {
  INTERNAL_ERROR,
  INVALID_PARAMS,
  INVALID_REQUEST,
  type JSONRPCErrorResponse,
  type JSONRPCMessage,
  PARSE_ERROR,
  ProtocolError,
  parseJSONRPCMessage,
  type RequestId,
} from '@modelcontextprotocol/server';
import type { InboundLimits } from '../config/server-settings.js';
import { FaultAfterWrites, messageOf, Rpc2McpError, UnknownNameError } from '../model/errors.js';
import { isObject, type JsonObject } from '../model/json.js';
import type { Logger } from '../model/logger.js';

/** The code for a refusal by the server itself. MCP has none, and wants new ones outside -32768 to -32000. */
export const SERVER_ERROR = -31000;

/** The revision in which each request names its own. The SDK does not export it. */
export const MODERN_REVISION = '2026-07-28';

/** What a client sent is refused before any handler sees it. */
export class Rejection extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly details: { code?: number; id?: RequestId | undefined; headers?: Record<string, string> } = {},
  ) {
    super(message);
  }

  toResponse(): JSONRPCErrorResponse {
    return errorAnswer(this.details.id, this.message, this.details.code);
  }
}

/** How much of each end of a message is searched for its id. */
export const EDGE_LENGTH = 256;

const ID = String.raw`"id"\s*:\s*(-?\d{1,15}|"[\w.:-]*")`;
const OTHER_KEY = String.raw`"(?:jsonrpc|method)"\s*:\s*"[\w./]*"`;
const LEADING_ID = new RegExp(String.raw`^\s*\{(?:\s*${OTHER_KEY}\s*,)*\s*${ID}\s*,`);
const TRAILING_ID = new RegExp(String.raw`,\s*${ID}(?:\s*,\s*${OTHER_KEY})*\s*\}\s*$`);

/** The id of a request that will not be parsed. Without it, the client would wait for its answer in vain. */
function peekId(text: string): RequestId | undefined {
  const id = (LEADING_ID.exec(text.slice(0, EDGE_LENGTH)) ?? TRAILING_ID.exec(text.slice(-EDGE_LENGTH)))?.[1];
  return id === undefined ? undefined : asRequestId(JSON.parse(id));
}

/** `edges` is the start and the end of the message, where they are known. */
export function tooLarge({ bodyBytes }: InboundLimits, edges = ''): Rejection {
  const reason = `The message is over ${bodyBytes} bytes. Send less, or raise server.limits.body.`;
  return new Rejection(413, reason, { code: INVALID_REQUEST, id: peekId(edges) });
}

/** For a value that `JSON.parse` gave, or that is about to be written as JSON. */
export function isJsonObject(value: unknown): value is JsonObject {
  return isObject(value);
}

/** Reads the text, because parsing 16 MB of brackets first would take seconds and hundreds of megabytes. */
function textNestsDeeperThan(text: string, limit: number): boolean {
  let depth = 0;
  let inString = false;
  for (let index = 0; index < text.length && depth <= limit; index++) {
    const char = text[index];
    if (char === '"') inString = !inString;
    else if (inString) index += char === '\\' ? 1 : 0;
    else if (char === '{' || char === '[') depth++;
    else if (char === '}' || char === ']') depth--;
  }
  return depth > limit;
}

export function parseBody(text: string, { depth }: InboundLimits): unknown {
  if (textNestsDeeperThan(text, depth)) {
    const reason = `The message nests deeper than ${depth} levels. Send less, or raise server.limits.depth.`;
    throw new Rejection(400, reason, { code: INVALID_REQUEST, id: peekId(text) });
  }
  try {
    return JSON.parse(text);
  } catch {
    throw new Rejection(400, 'The message is not valid JSON.', { code: PARSE_ERROR });
  }
}

/** The messages of a body: one, or the batch that revision 2025-03-26 allows. */
export function toMessages(body: unknown): JSONRPCMessage[] {
  try {
    return (Array.isArray(body) && body.length > 0 ? body : [body]).map(parseJSONRPCMessage);
  } catch {
    const id = isObject(body) && 'method' in body ? asRequestId(body.id) : undefined;
    const reason = 'The message is not a JSON-RPC 2.0 request, notification or response.';
    throw new Rejection(400, reason, { code: INVALID_REQUEST, id });
  }
}

export function asRequestId(value: unknown): RequestId | undefined {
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

export function errorAnswer(id: RequestId | undefined, message: string, code = SERVER_ERROR): JSONRPCErrorResponse {
  return { jsonrpc: '2.0', id, error: { code, message } };
}

export function methodOf(message: JSONRPCMessage): string | undefined {
  return 'method' in message ? message.method : undefined;
}

/** The text of a fault for the client. An unexpected one may hold anything, so only the log gets that. */
export function explain(error: unknown, log: Logger): string {
  if (error instanceof Rpc2McpError) return error.message;
  if (error instanceof FaultAfterWrites) return `${explain(error.cause, log)}\n${error.message}`;
  log.write('error', 'unexpected fault', { error: (error instanceof Error && error.stack) || messageOf(error) });
  return "rpc2mcp met an unexpected fault. The server's log has the details.";
}

export function toProtocolError(error: unknown, log: Logger): ProtocolError {
  if (error instanceof ProtocolError) return error;
  return new ProtocolError(error instanceof UnknownNameError ? INVALID_PARAMS : INTERNAL_ERROR, explain(error, log));
}
