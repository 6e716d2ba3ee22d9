import { type Client, type ClientUnaryCall, status as Code, type Metadata, type ServiceError } from '@grpc/grpc-js';
import { FieldError, SetupError } from '../../model/errors.js';
import type { WireObject } from '../../model/json.js';
import type { LoadContext } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { type Credential, type Credentials, createCredentials } from '../../wire/credentials.js';
import { Channel, whenReady } from './channel.js';
import { type Headers, mergeHeaders, toMetadata } from './metadata.js';
import { failureOf, StatusError, timedOut } from './status.js';
import { parseTarget, type Target } from './target.js';

/** One call, with its messages already encoded. */
export interface Call {
  /** `/pkg.Service/Method`. */
  path: string;
  messages: readonly Uint8Array[];
  signal: AbortSignal;
  timeoutMs: number;
  /** The request's own metadata, which configured headers override. */
  header?: WireObject | undefined;
  headers?: Readonly<Record<string, string>> | undefined;
}

export interface StreamCall extends Call {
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

/** Carries encoded messages to one server, with its metadata and credentials. A server's refusal is a `StatusError`. */
export class Transport {
  readonly target: Target | undefined;
  /** How errors name the server. */
  readonly place: string;
  readonly #channel: Channel | undefined;
  readonly #credentials: Credentials;

  constructor(
    private readonly settings: ServiceSettings,
    context: LoadContext,
  ) {
    if (settings.auth?.kind === 'apiKey' && settings.auth.place?.in !== 'header') {
      throw new SetupError('gRPC carries an API key only as metadata', {
        place: settings.name,
        remedy: 'Name it with auth.apiKey.header.',
      });
    }
    this.target = parseTarget(settings);
    this.place = this.target?.origin ?? settings.name;
    this.#channel = this.target && new Channel(this.target, settings);
    this.#credentials = createCredentials(settings, context);
  }

  /** The metadata of a call, with its credential masked. */
  previewHeaders(call: Call): Headers {
    return this.#headersOf(call, this.#credentials.masked);
  }

  /** Sends every message and waits for the one reply. */
  async exchange(call: Call, isRetry = false): Promise<Uint8Array> {
    const credential = await this.#credentials.current(call.signal);
    const [channel, client, metadata] = await this.#prepare(call, credential);
    const startedAt = Date.now();
    let cancel = (): void => {};
    try {
      call.signal.throwIfAborted();
      return await new Promise<Uint8Array>((resolve, reject) => {
        const rpc = startExchange(client, call, metadata, (error, reply) => (reply ? resolve(reply) : reject(error)));
        cancel = () => cancelSurely(rpc);
        call.signal.addEventListener('abort', cancel);
      });
    } catch (error) {
      const failure = this.#explain(error, call, startedAt, call.timeoutMs);
      if (isRetry || !this.#canRenew(failure, credential)) throw failure;
    } finally {
      call.signal.removeEventListener('abort', cancel);
      channel.release();
    }
    return this.exchange(call, true);
  }

  /** Yields replies as they are pulled. Leaving the loop, or the signal, cancels the call. */
  async *stream(call: StreamCall, isRetry = false): AsyncGenerator<Uint8Array, void> {
    const credential = await this.#credentials.current(call.signal);
    const [channel, client, metadata] = await this.#prepare(call, credential);
    const startedAt = Date.now();
    const rpc = client.makeBidiStreamRequest(call.path, asBuffer, asIs, metadata, {
      deadline: call.hasDeadline ? startedAt + call.timeoutMs : Number.POSITIVE_INFINITY,
    });
    // Cancelling emits an error when the loop below no longer listens.
    rpc.on('error', () => {});
    const connecting = setTimeout(() => rpc.destroy(timedOut(this.place, call.timeoutMs)), call.timeoutMs);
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
    let received = false;
    try {
      call.signal.throwIfAborted();
      whenReady(client, onSent);
      for (const message of call.messages) rpc.write(message);
      if (!call.staysOpen) rpc.end();
      for await (const reply of rpc.iterator({ destroyOnReturn: false })) {
        call.signal.throwIfAborted();
        received = true;
        yield reply;
      }
      call.signal.throwIfAborted();
      return;
    } catch (error) {
      const failure = this.#explain(error, call, startedAt, call.hasDeadline ? call.timeoutMs : undefined);
      if (isRetry || received || !this.#canRenew(failure, credential)) throw failure;
    } finally {
      end();
    }
    yield* this.stream(call, true);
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

  #headersOf({ header, headers }: Call, credential: Credential | undefined): Headers {
    return mergeHeaders(header, this.settings.headers, headers, credential && { [credential.name]: credential.value });
  }

  async #prepare(call: Call, credential: Credential | undefined): Promise<[Channel, Client, Metadata]> {
    const { name, limits } = this.settings;
    if (!this.#channel) {
      throw new SetupError('this service has no target, and a protobuf definition names no server', {
        place: name,
        remedy: 'Pass --target grpc://HOST:PORT, or set `target`.',
      });
    }
    if (call.messages.some(({ length }) => length > limits.replyBytes)) {
      throw new FieldError(
        ['body'],
        `the message is larger than ${limits.replyBytes} bytes. Send less, or raise limits.replyBytes.`,
      );
    }
    const metadata = toMetadata(this.#headersOf(call, credential));
    return [this.#channel, await this.#channel.acquire(), metadata];
  }

  #explain(error: unknown, { signal }: Call, startedAt: number, timeoutMs: number | undefined): unknown {
    if (signal.aborted) return signal.reason;
    const facts = { place: this.place, timeoutMs, startedAt, maxBytes: this.settings.limits.replyBytes };
    return isServiceError(error) ? failureOf(error, facts) : error;
  }

  #canRenew(failure: unknown, credential: Credential | undefined): boolean {
    return (
      failure instanceof StatusError &&
      failure.code === Code.UNAUTHENTICATED &&
      this.#credentials.invalidate(credential)
    );
  }
}

/** The library loses a cancellation that comes while it prepares a call, and then starts that call all the same. */
function cancelSurely(rpc: Pick<ClientUnaryCall, 'cancel'>): void {
  rpc.cancel();
  setImmediate(() => rpc.cancel());
}

function startExchange(
  client: Client,
  { path, messages, timeoutMs }: Call,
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
