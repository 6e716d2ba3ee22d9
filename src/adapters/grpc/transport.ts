import type { Client, ClientUnaryCall, Metadata, ServiceError, StatusObject } from '@grpc/grpc-js';
import { refuseHttpOnlyAuth } from '../../auth/entries.js';
import type { Credential } from '../../model/credential.js';
import { FieldError } from '../../model/errors.js';
import type { JsonObject, WireObject } from '../../model/json.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { proxyAdvice } from '../../wire/proxy.js';
import { noTarget } from '../../wire/service-base.js';
import { Channel, parseTarget, type Target, whenReady } from './channel.js';
import { addReplyMetadata, mergeHeaders, toMetadata } from './metadata.js';
import { failureOf, neverConnected } from './status.js';

/** One call, with its messages already encoded. */
export interface GrpcCall {
  /** `/pkg.Service/Method`. */
  path: string;
  messages: readonly Uint8Array[];
  signal: AbortSignal;
  timeoutMs: number;
  /** Sets of metadata. A later one wins. */
  metadata: readonly (Readonly<WireObject> | undefined)[];
  /** Receives the reply's metadata and trailers as they come. */
  replyHeaders?: JsonObject;
}

export function credentialMetadata(credentials: readonly Credential[] = []): WireObject {
  return Object.fromEntries(credentials.filter((each) => each.in === 'header').map(({ name, value }) => [name, value]));
}

export interface StreamCall extends GrpcCall {
  /** Whether the timeout bounds the whole stream. Otherwise it bounds only the wait for a connection. */
  hasDeadline?: boolean;
  /** Leave the sending side open. */
  staysOpen?: boolean;
  /** Called once the request is on its way to the server. */
  onSent?(): void;
}

const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
const asIs = (bytes: Buffer): Buffer => bytes;
const isServiceError = (error: unknown): error is ServiceError => error instanceof Error && 'metadata' in error;

/** Carries encoded messages to one server, once each. A server's refusal is a `StatusError`. */
export class Transport {
  readonly target: Target | undefined;
  /** How errors name the server. */
  readonly place: string;
  readonly #channel: Channel | undefined;

  constructor(private readonly settings: ServiceSettings) {
    refuseHttpOnlyAuth(settings, 'gRPC', 'metadata');
    this.target = parseTarget(settings);
    this.place = this.target?.origin ?? settings.name;
    this.#channel = this.target && new Channel(this.target, settings);
  }

  /** Sends every message and waits for the one reply. */
  async exchange(call: GrpcCall): Promise<Uint8Array> {
    const [channel, client, metadata] = await this.#prepare(call);
    let cancel = (): void => {};
    try {
      call.signal.throwIfAborted();
      return await new Promise<Uint8Array>((resolve, reject) => {
        const rpc = startExchange(client, call, metadata, (error, reply) =>
          reply ? resolve(reply) : reject(explain(error)),
        );
        const explain = this.#observe(rpc, call, call.timeoutMs);
        cancel = () => cancelSurely(rpc);
        call.signal.addEventListener('abort', cancel);
      });
    } finally {
      call.signal.removeEventListener('abort', cancel);
      channel.release();
    }
  }

  /** Yields replies as they are pulled. Leaving the loop, or the signal, cancels the call. */
  async *stream(call: StreamCall): AsyncGenerator<Uint8Array, void> {
    const [channel, client, metadata] = await this.#prepare(call);
    const rpc = client.makeBidiStreamRequest(call.path, asBuffer, asIs, metadata, {
      deadline: call.hasDeadline ? Date.now() + call.timeoutMs : Number.POSITIVE_INFINITY,
    });
    const explain = this.#observe(rpc, call, call.hasDeadline ? call.timeoutMs : undefined);
    // Cancelling emits an error when the loop below no longer listens.
    rpc.on('error', () => {});
    const connecting = setTimeout(() => rpc.destroy(neverConnected(this.#server(), call.timeoutMs)), call.timeoutMs);
    let isOver = false;
    // This also runs on the signal, because a consumer that has stopped pulling never reaches `finally`.
    const end = (): void => {
      if (isOver) return;
      isOver = true;
      clearTimeout(connecting);
      call.signal.removeEventListener('abort', end);
      cancelSurely(rpc);
      channel.release();
    };
    call.signal.addEventListener('abort', end);
    const onSent = (): void => {
      clearTimeout(connecting);
      call.onSent?.();
    };
    try {
      call.signal.throwIfAborted();
      whenReady(client, onSent);
      for (const message of call.messages) rpc.write(message);
      if (!call.staysOpen) rpc.end();
      for await (const reply of rpc.iterator({ destroyOnReturn: false })) {
        call.signal.throwIfAborted();
        yield reply;
      }
      call.signal.throwIfAborted();
    } catch (error) {
      throw explain(error);
    } finally {
      end();
    }
  }

  async preconnect(): Promise<void> {
    const client = await this.#channel?.acquire();
    if (!client) return;
    client.getChannel().getConnectivityState(true);
    this.#channel?.release();
  }

  async close(): Promise<void> {
    await this.#channel?.close();
  }

  async #prepare(call: GrpcCall): Promise<[Channel, Client, Metadata]> {
    const { limits } = this.settings;
    if (!this.#channel) throw noTarget(this.settings, 'grpc://HOST:PORT', 'a protobuf definition names no server');
    if (call.messages.some(({ length }) => length > limits.replyBytes)) {
      throw new FieldError(
        ['body'],
        `the message is larger than ${limits.replyBytes} bytes. Send less, or raise limits.replyBytes.`,
      );
    }
    const metadata = toMetadata(mergeHeaders(...call.metadata));
    return [this.#channel, await this.#channel.acquire(), metadata];
  }

  /** Collects what the server sends beside its messages. The result turns an error of that call into ours. */
  #observe(rpc: ClientUnaryCall, call: GrpcCall, timeoutMs: number | undefined): (error: unknown) => unknown {
    const { signal, replyHeaders = {} } = call;
    const startedAt = Date.now();
    let wasAnswered = false;
    rpc.on('metadata', (metadata: Metadata) => {
      wasAnswered = true;
      addReplyMetadata(replyHeaders, metadata);
    });
    rpc.on('status', ({ metadata }: StatusObject) => addReplyMetadata(replyHeaders, metadata));
    return (error) => {
      if (signal.aborted) return signal.reason;
      if (!isServiceError(error)) return error;
      const maxBytes = this.settings.limits.replyBytes;
      return failureOf(error, { ...this.#server(), timeoutMs, startedAt, maxBytes, wasAnswered });
    };
  }

  #server(): { place: string; advice: string } {
    return { place: this.place, advice: this.target ? proxyAdvice(this.target.url, this.settings) : '' };
  }
}

/** The library loses a cancellation that comes while it prepares a call, and then starts that call all the same. */
function cancelSurely(rpc: Pick<ClientUnaryCall, 'cancel'>): void {
  rpc.cancel();
  setImmediate(() => rpc.cancel());
}

function startExchange(
  client: Client,
  { path, messages, timeoutMs }: GrpcCall,
  metadata: Metadata,
  done: (error: ServiceError | null, reply?: Buffer) => void,
): ClientUnaryCall {
  const options = { deadline: Date.now() + timeoutMs };
  const [only] = messages;
  // On the wire a stream of one message is a unary call, and this way is cheaper.
  if (only && messages.length === 1)
    return client.makeUnaryRequest(path, asBuffer, asIs, only, metadata, options, done);
  const rpc = client.makeClientStreamRequest(path, asBuffer, asIs, metadata, options, done);
  for (const message of messages) rpc.write(message);
  return rpc.end();
}
