import {
  type JSONRPCMessage,
  type MessageExtraInfo,
  PROTOCOL_VERSION_META_KEY,
  type RequestId,
  type Transport,
  UnsupportedProtocolVersionError,
} from '@modelcontextprotocol/server';
import type { InboundLimits } from '../config/server-settings.js';
import {
  answeredIdOf,
  cancelledIdOf,
  errorAnswer,
  MODERN_REVISION,
  methodOf,
  parseBody,
  Rejection,
  requestIdOf,
  toMessages,
} from './messages.js';
import { InFlight } from './runtime.js';

export type OutgoingBody = JSONRPCMessage | JSONRPCMessage[];

export interface TextChannel {
  write(body: OutgoingBody): void;
  close(): void;
}

/** The SDK checks the revision of a connection's first request only, and MCP wants each one checked. */
function unknownRevisionAnswer(message: JSONRPCMessage): JSONRPCMessage | undefined {
  if (!('method' in message && 'id' in message)) return undefined;
  const requested = message.params?._meta?.[PROTOCOL_VERSION_META_KEY];
  if (typeof requested !== 'string' || requested === MODERN_REVISION) return undefined;
  const error = new UnsupportedProtocolVersionError({ supported: [MODERN_REVISION], requested });
  return { jsonrpc: '2.0', id: message.id, error: { code: error.code, message: error.message, data: error.data } };
}

/** The answers to a batch, which go out together. */
interface Batch {
  waiting: number;
  answers: JSONRPCMessage[];
}

/**
 * MCP over any channel that carries one JSON text at a time: lines, WebSocket frames or events. Unlike the SDK's
 * stdio transport, it answers a bad message and goes on, and it knows which requests are still unanswered.
 */
export class TextTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: () => void;
  onerror?: (error: Error) => void;
  readonly unanswered = new InFlight();
  readonly #requests = new Map<RequestId, Batch | undefined>();
  #closed = false;

  constructor(
    private readonly channel: TextChannel,
    private readonly limits: InboundLimits,
  ) {}

  async start(): Promise<void> {}

  receive(text: string): void {
    if (this.#closed) return;
    try {
      this.deliver(parseBody(text, this.limits));
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      this.refuse(error);
    }
  }

  /** Throws a `Rejection` for a body that holds no messages. */
  deliver(body: unknown, extra?: MessageExtraInfo): void {
    const messages = toMessages(body);
    const batch = Array.isArray(body) ? { waiting: 0, answers: [] } : undefined;
    for (const message of messages) this.#track(message, batch);
    for (const message of messages) {
      const refusal = unknownRevisionAnswer(message);
      if (refusal) void this.send(refusal);
      else this.onmessage?.(message, extra);
    }
  }

  refuse(rejection: Rejection): void {
    this.#write(rejection.toResponse());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const id = answeredIdOf(message);
    if (id === undefined) this.#write(message);
    else this.#settle(id, message);
  }

  /** Answers every open request with an error. */
  abandon(reason: string): void {
    for (const id of this.#requests.keys()) this.#settle(id, errorAnswer(id, reason));
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    for (const id of this.#requests.keys()) this.#settle(id);
    this.channel.close();
    this.onclose?.();
  }

  #track(message: JSONRPCMessage, batch: Batch | undefined): void {
    const cancelled = cancelledIdOf(message);
    if (cancelled !== undefined) this.#settle(cancelled);
    const id = requestIdOf(message);
    // A subscription is answered only when the connection ends.
    if (id === undefined || this.#requests.has(id) || methodOf(message) === 'subscriptions/listen') return;
    this.#requests.set(id, batch);
    this.unanswered.enter();
    if (batch) batch.waiting++;
  }

  #settle(id: RequestId, answer?: JSONRPCMessage): void {
    const batch = this.#requests.get(id);
    if (batch) {
      if (answer) batch.answers.push(answer);
      batch.waiting--;
      if (batch.waiting === 0 && batch.answers.length > 0) this.#write(batch.answers);
    } else if (answer) this.#write(answer);
    if (this.#requests.delete(id)) this.unanswered.leave();
  }

  #write(body: OutgoingBody): void {
    if (!this.#closed) this.channel.write(body);
  }
}
