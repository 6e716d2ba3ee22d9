import type { ServerResponse } from 'node:http';
import {
  INVALID_REQUEST,
  type JSONRPCMessage,
  type RequestId,
  type Transport,
  type TransportSendOptions,
} from '@modelcontextprotocol/server';
import { answeredIdOf, cancelledIdOf, errorAnswer, Rejection, requestIdOf } from '../messages.js';
import { EventStream } from './bodies.js';
import type { Visit } from './gate.js';
import { PostResponse } from './post-response.js';

/**
 * Streamable HTTP before 2026-07-28, straight on Node's responses. The SDK's transport (2.6) is not used because
 * it never ends the response of a cancelled call, and remembers that call for as long as the session lasts.
 */
export class StreamableTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: () => void;
  readonly #responses = new Map<RequestId, PostResponse>();
  #news: EventStream | undefined;

  async start(): Promise<void> {}

  post(
    messages: readonly JSONRPCMessage[],
    isBatch: boolean,
    { inbound, stepUp }: Visit,
    response: ServerResponse,
  ): void {
    const ids = messages.flatMap((message) => requestIdOf(message) ?? []);
    if (new Set(ids).size < ids.length || ids.some((id) => this.#responses.has(id))) {
      throw new Rejection(400, 'A request with this id is still open. Give each its own.', { code: INVALID_REQUEST });
    }
    if (ids.length === 0) response.writeHead(202, { 'content-length': 0 }).end();
    else {
      const shared = new PostResponse(response, ids.length, isBatch, stepUp);
      for (const id of ids) this.#responses.set(id, shared);
    }
    for (const message of messages) {
      this.#settle(cancelledIdOf(message));
      this.onmessage?.(message, { authInfo: inbound });
    }
  }

  /** Opens the stream for what belongs to no request. A client that reconnects replaces its old stream. */
  listen(response: ServerResponse): void {
    this.#news?.end();
    this.#news = new EventStream(response);
  }

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    const relatedId = options?.relatedRequestId;
    if (!('method' in message)) this.#settle(answeredIdOf(message), message);
    else if (relatedId === undefined) this.#news?.send(JSON.stringify(message));
    else this.#responses.get(relatedId)?.send(message);
  }

  abandon(reason: string): void {
    for (const id of this.#responses.keys()) this.#settle(id, errorAnswer(id, reason));
  }

  async close(): Promise<void> {
    this.#news?.end();
    this.onclose?.();
  }

  #settle(id: RequestId | undefined, answer?: JSONRPCMessage): void {
    if (id === undefined) return;
    this.#responses.get(id)?.settle(answer);
    this.#responses.delete(id);
  }
}
