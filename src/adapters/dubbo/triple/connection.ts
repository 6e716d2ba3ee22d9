import { once } from 'node:events';
import { type ClientHttp2Session, connect, constants } from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ConnectionOptions } from 'node:tls';
import { Rpc2McpError, UnsentError } from '../../../model/errors.js';
import { addressToString, openSocket, type SocketDeadline, socketFault, waitFor } from '../../../wire/sockets.js';
import type { GenericInvocation, OpenStream, Outcome } from '../invocation.js';
import { type Provider, type ProviderPort, providerPlace } from '../provider.js';
import {
  type ConnectionSettings,
  closedBeforeSending,
  connectionBroke,
  MAX_SILENT_INTERVALS,
  noAnswer,
  noHeartbeat,
  type ProviderConnection,
} from '../provider-connection.js';
import { TripleCall } from './call.js';
import { attachmentsIn, tripleHeaders } from './headers.js';
import { readValue, writeRequest } from './messages.js';
import { EXCEPTION_HEADER, refusalIn, refusalThrown } from './status.js';
import { VersionCheck } from './version-check.js';

/** A provider loads its HTTP/2 classes at its first connection, which takes seconds on a busy machine. */
const HANDSHAKE_MS = 10_000;
/** HTTP/2's default of 64 KB would make a large reply wait for a round trip after each such piece. */
const STREAM_WINDOW_BYTES = 1024 * 1024;
const SESSION_WINDOW_BYTES = 16 * STREAM_WINDOW_BYTES;
/** A provider sends no headers before its first message. A stream that it has not refused by now counts as open. */
const REFUSAL_WINDOW_MS = 100;
/** Netty drops a connection, with all its calls, at 200 cancellations in 30 seconds. A new one is opened before that. */
const MAX_CANCELLATIONS = 100;
/**
 * Around a cancellation, Dubbo can leave its answers to other calls unsent until it next reads a frame. So pings
 * follow one, for long enough that a busy provider has dealt with it.
 */
const NUDGE_MS = 50;
const NUDGES = 60;

/** Waits for the provider's first frame, so that no call is sent to a port that does not speak HTTP/2. */
export async function openTriple(
  port: ProviderPort,
  tls: ConnectionOptions | undefined,
  settings: ConnectionSettings,
): Promise<ProviderConnection> {
  const socket = await openSocket(port, tls && { ...tls, ALPNProtocols: ['h2'] });
  const session = connect(`${tls ? 'https' : 'http'}://${addressToString(port)}`, {
    createConnection: () => socket,
    settings: { enablePush: false, initialWindowSize: STREAM_WINDOW_BYTES },
    // Node counts requests that wait to be written against this. Ours are bounded by limits.concurrency.
    maxSessionMemory: Number.MAX_SAFE_INTEGER,
  });
  const connection = new TripleConnection(session, providerPlace(port), settings);
  const timer = setTimeout(() => session.destroy(), HANDSHAKE_MS);
  await Promise.race([once(session, 'remoteSettings'), connection.closed]).catch(() => {});
  clearTimeout(timer);
  if (!connection.isOpen) {
    socket.destroy();
    throw new Error('the server does not answer in HTTP/2; check `tls`, and that this is the port of its tri protocol');
  }
  session.setLocalWindowSize(SESSION_WINDOW_BYTES);
  session.unref();
  return connection;
}

/** Each call is a stream of one HTTP/2 session. */
class TripleConnection implements ProviderConnection {
  /** Triple has no such notice. After a GOAWAY, the session is no longer open. */
  readonly isReadOnly = false;
  readonly closed: Promise<void>;
  readonly #idleTimer: NodeJS.Timeout;
  readonly #versions = new VersionCheck();
  #inFlight = 0;
  #cancellations = 0;
  #nudgesLeft = 0;
  /** It takes no new call, and ends with its last. */
  #isRetired = false;
  #silentIntervals = 0;
  /** Node gives every stream the code of a GOAWAY that is an error, which says nothing of any one call. */
  #endedWithRefusal = false;
  #fault = 'the provider closed it';

  constructor(
    private readonly session: ClientHttp2Session,
    private readonly place: string,
    private readonly settings: ConnectionSettings,
  ) {
    this.#idleTimer = setTimeout(() => this.#inFlight === 0 && session.destroy(), settings.idleMs).unref();
    const heartbeats = setInterval(() => this.#beat(), settings.heartbeatMs).unref();
    session.on('error', (error) => {
      this.#fault = socketFault(error);
    });
    session.on('goaway', (code) => {
      this.#endedWithRefusal ||= code === constants.NGHTTP2_REFUSED_STREAM;
    });
    this.closed = new Promise((resolve) => {
      session.once('close', () => {
        clearTimeout(this.#idleTimer);
        clearInterval(heartbeats);
        resolve();
      });
    });
  }

  get isOpen(): boolean {
    return !this.#isRetired && !this.session.closed && !this.session.destroyed;
  }

  async invoke(
    invocation: GenericInvocation,
    provider: Provider,
    deadline: SocketDeadline,
  ): Promise<Outcome | OpenStream> {
    if (!this.#versions.isDue(provider)) return this.#send(invocation, provider, deadline);
    const refusal = await this.#versions.refusalOf(invocation, provider, (echo, to) => this.#send(echo, to, deadline));
    return refusal ?? this.#send(invocation, provider, deadline);
  }

  async #send(
    invocation: GenericInvocation,
    provider: Provider,
    deadline: SocketDeadline,
  ): Promise<Outcome | OpenStream> {
    const call = this.#start(invocation, provider, deadline.signal);
    if (invocation.isStream) return this.#openStream(call, invocation, deadline.signal);
    try {
      return await waitFor(this.#readAnswer(call, invocation), deadline, () => noAnswer(deadline, this.place));
    } finally {
      this.#end(call);
    }
  }

  close(): Promise<void> {
    // The process must not end while this is awaited.
    if (!this.session.destroyed) this.session.ref();
    this.#isRetired = true;
    if (this.#inFlight === 0) this.session.destroy();
    return this.closed;
  }

  #start(invocation: GenericInvocation, provider: Provider, signal: AbortSignal | undefined): TripleCall {
    const message = writeRequest(invocation);
    const headers = Object.fromEntries(tripleHeaders(invocation, provider));
    signal?.throwIfAborted();
    if (!this.isOpen) throw closedBeforeSending(this.place);
    headers[':method'] = 'POST';
    headers[':path'] = `/${provider.path}/${invocation.isTyped ? invocation.method : '$invoke'}`;
    headers['content-type'] = 'application/grpc+proto';
    headers.te = 'trailers';
    const stream = this.session.request(headers);
    const call = new TripleCall(stream, this.settings.limits, () => this.#broken(stream.rstCode));
    stream.end(message);
    if (this.#inFlight++ === 0) this.session.ref();
    return call;
  }

  #end(call: TripleCall): void {
    if (call.cancel()) {
      this.#isRetired ||= ++this.#cancellations >= MAX_CANCELLATIONS;
      if (this.#nudgesLeft === 0) setTimeout(() => this.#nudge(), NUDGE_MS).unref();
      this.#nudgesLeft = NUDGES;
    }
    if (--this.#inFlight > 0 || this.session.destroyed) return;
    if (!this.isOpen) return void this.session.destroy();
    this.session.unref();
    this.#idleTimer.refresh();
  }

  /** The outcome of a call that has one message for an answer. */
  async #readAnswer(call: TripleCall, invocation: GenericInvocation): Promise<Outcome> {
    const message = await call.next();
    if (message && (await call.next())) throw this.#notUnary('several results');
    const { headers, trailers = {} } = call;
    const hasThrown = EXCEPTION_HEADER in headers;
    // Dubbo 3.3 ends a call twice if it cannot write its exception, and Netty then drops the whole connection.
    if (hasThrown && !message) this.#isRetired = true;
    // An exception comes as the message, whatever status follows it.
    const isException = message && hasThrown;
    const refusal = isException ? undefined : refusalIn(headers, trailers, invocation);
    if (refusal) return refusal;
    if (!message) throw this.#notUnary('no result');
    const value = invocation.protobuf ? message : readValue(message, this.place, this.settings.limits);
    const attachments = attachmentsIn(trailers);
    if (!isException) return { kind: 'result', value, attachments };
    return refusalThrown(value, invocation) ?? { kind: 'exception', value, attachments };
  }

  async #openStream(
    call: TripleCall,
    invocation: GenericInvocation,
    signal: AbortSignal | undefined,
  ): Promise<Outcome | OpenStream> {
    let isOver = false;
    // This also runs on the signal, because a reader that has stopped pulling never gets here.
    const cancel = (): void => {
      if (isOver) return;
      isOver = true;
      signal?.removeEventListener('abort', cancel);
      this.#end(call);
    };
    signal?.addEventListener('abort', cancel);
    const pull = async (): Promise<Outcome | undefined> => {
      try {
        const message = await call.next();
        signal?.throwIfAborted();
        if (message)
          return { kind: 'result', value: readValue(message, this.place, this.settings.limits), attachments: null };
        const refusal = isOver ? undefined : refusalIn(call.headers, call.trailers ?? {}, invocation);
        cancel();
        return refusal;
      } catch (error) {
        cancel();
        throw error;
      }
    };
    let first: Promise<Outcome | undefined> | undefined = pull();
    const early = await Promise.race([first, sleep(REFUSAL_WINDOW_MS, undefined, { ref: false })]);
    if (early?.kind === 'refusal') return early;
    const next = (): Promise<Outcome | undefined> => {
      const outcome = first ?? pull();
      first = undefined;
      return outcome;
    };
    return { kind: 'stream', next, cancel };
  }

  #nudge(): void {
    if (this.session.destroyed) return;
    if (this.#inFlight > 0) this.session.ping(() => {});
    if (--this.#nudgesLeft > 0) setTimeout(() => this.#nudge(), NUDGE_MS).unref();
  }

  #beat(): void {
    // Node sends no ping after a GOAWAY, so silence then says nothing.
    if (this.session.closed || this.session.destroyed) return;
    if (++this.#silentIntervals > MAX_SILENT_INTERVALS) this.session.destroy(noHeartbeat(this.settings.heartbeatMs));
    else {
      this.session.ping((error) => {
        if (!error) this.#silentIntervals = 0;
      });
    }
  }

  #broken(resetCode: number): Error {
    // HTTP/2 promises that a refused stream was not processed. So ends one that crossed the provider's GOAWAY.
    if (resetCode === constants.NGHTTP2_REFUSED_STREAM && !this.#endedWithRefusal) {
      const reason = 'the provider turned the call away unread, as it does while it shuts down';
      return new UnsentError(reason, { place: this.place, remedy: 'Try again.' });
    }
    return connectionBroke(
      this.session.destroyed ? this.#fault : `the call ended with the code ${resetCode}`,
      this.place,
    );
  }

  #notUnary(what: string): Rpc2McpError {
    return new Rpc2McpError(`the provider answered with ${what}`, {
      place: this.place,
      remedy: 'Check that the definition is of the release that it runs.',
    });
  }
}
