import { pipeline, Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import { durationToString, MAX_TIMER_MS } from '../model/duration.js';
import { codeOf, messageOf, SetupError, TimedOutError, UnavailableError, UnsentError } from '../model/errors.js';
import { withoutOpenSslCodes } from './tls.js';

export interface HttpRequest {
  method: string;
  /** Such as `https://orders.internal:8443`. */
  origin: string;
  /** The path and query, already escaped. */
  path: string;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body?: Buffer | undefined;
}

export interface Deadline {
  signal: AbortSignal;
  timeoutMs: number;
}

/** The kept-alive connections to one origin. */
export interface Connections {
  /** What the message of a failed connection says about the proxy. */
  readonly advice: string;
  /** A proxy reads the requests, and so may answer one itself. */
  readonly isRelayed: boolean;
  dispatch(request: HttpRequest, handler: Dispatcher.DispatchHandler): void;
  preconnect(): Promise<void>;
  destroy(): Promise<void>;
}

type RawHeaders = Readonly<Record<string, string | string[] | undefined>>;

const COMPRESSED = /^(?:x-gzip|gzip|deflate|br)$/i;
/** Reading from the socket pauses while this much of a body waits for its reader. */
const MAX_QUEUED_BYTES = 64 * 1024;
/** A server that repeats one of these, as stacked middleware does, means the first. */
const SINGLE_HEADERS = new Set(['content-type', 'content-length', 'location', 'retry-after', 'etag']);

/** Messages name the origin alone, since the query may hold an API key. */
export function connectionFailure(error: unknown, origin: string, advice: string, mayHaveLeft: boolean): Error {
  const code = codeOf(error);
  const cause = messageOf(error).trim() || code;
  const Failure = mayHaveLeft ? UnavailableError : UnsentError;
  if (!mayHaveLeft && /^UND_ERR_(?:INVALID_ARG|NOT_SUPPORTED)$/.test(code)) {
    return new SetupError(`the request to ${origin} cannot be sent (${cause})`, {
      remedy: "Check the service's headers.",
    });
  }
  const tunnelStatus = /^Proxy response \((\d+)\)/.exec(cause)?.[1];
  if (tunnelStatus) {
    const remedy = `Check the user and password in the proxy's URL, and that it may reach the target.${advice}`;
    return new Failure(`the proxy answered HTTP ${tunnelStatus} when asked for ${origin}`, { remedy });
  }
  if (/CERT|_SSL_|_TLS_|SIGNATURE|EPROTO/.test(code)) {
    const remedy = "Check the target's scheme, and the service's tls.ca, tls.cert, tls.key and tls.serverName.";
    return new Failure(`TLS with ${origin} failed (${withoutOpenSslCodes(cause)})`, { remedy });
  }
  const remedy = `Check that the service is running and that the target is right.${mayHaveLeft ? '' : advice}`;
  return new Failure(`no answer from ${origin} (${cause})`, { remedy });
}

/** One request and its response. It owns the timer and the abort listener, and frees both however it ends. */
export class Exchange implements Dispatcher.DispatchHandler {
  status = 0;
  statusText = '';
  /** Without `Set-Cookie`. The values of a repeated header are joined by commas. */
  readonly headers: Record<string, string> = {};
  setCookies: readonly string[] = [];
  /** Settles when the response's headers have come. */
  readonly opened: Promise<void>;

  readonly #timer: NodeJS.Timeout;
  /** Set from the moment when the request is written. */
  #controller: Dispatcher.DispatchController | undefined;
  /** The request, for as long as it may be tried on a second connection. */
  #spare: HttpRequest | undefined;
  #state: 'open' | 'whole' | 'failed' = 'open';
  #failure: unknown;
  #queue: Buffer[] = [];
  #queuedBytes = 0;
  #inflated: AsyncIterator<Buffer, undefined> | undefined;
  #wake: () => void = () => {};
  #reject: (reason: unknown) => void = () => {};

  constructor(
    readonly request: HttpRequest,
    private readonly connections: Connections,
    private readonly deadline: Deadline,
    /** An earlier request of the same call was answered, so no failure of this one means that nothing was sent. */
    private readonly followsRedirect: boolean,
    private readonly onEnd: () => void,
  ) {
    this.#timer = setTimeout(() => this.#timeOut(), Math.min(deadline.timeoutMs, MAX_TIMER_MS));
    deadline.signal.addEventListener('abort', this.#abort);
    this.opened = new Promise((resolve, reject) => {
      this.#wake = resolve;
      this.#reject = reject;
    });
  }

  /** `outgoing` is the request with its credentials. */
  start(outgoing: HttpRequest): void {
    this.#spare = outgoing;
    this.#dispatch(outgoing);
  }

  #dispatch(outgoing: HttpRequest): void {
    try {
      this.connections.dispatch(outgoing, this);
    } catch (error) {
      this.onResponseError(undefined, error);
    }
  }

  get #isCompressed(): boolean {
    return COMPRESSED.test(this.headers['content-encoding'] ?? '');
  }

  /** The next piece of the decompressed body, or `undefined` at its end. */
  next(): Promise<Buffer | undefined> {
    return this.#isCompressed ? this.#nextInflated() : this.#nextRaw();
  }

  /** A stream may stay open for any time. */
  liftDeadline(): void {
    clearTimeout(this.#timer);
  }

  /** Gives up the rest of the body. Its reader sees it end. */
  discard(): void {
    this.#fail(undefined);
    this.#state = 'failed';
    this.#queue = [];
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    // undici writes a request again when it has itself closed the connection, but the first may have arrived.
    if (this.#controller) this.onResponseError(controller, new Error('the connection closed'));
    this.#controller = controller;
    if (this.#state !== 'open') controller.abort(new Error('given up'));
  }

  onResponseStart(_controller: unknown, status: number, headers: RawHeaders, statusText = ''): void {
    if (status < 200) return;
    if (status === 407 && this.connections.isRelayed) {
      const { request, connections, followsRedirect } = this;
      this.#fail(connectionFailure('Proxy response (407)', request.origin, connections.advice, followsRedirect));
      return;
    }
    this.status = status;
    this.statusText = statusText;
    for (const name in headers) {
      const value = headers[name] ?? '';
      if (name === 'set-cookie') this.setCookies = [value].flat();
      else if (typeof value === 'string') this.headers[name] = value;
      else this.headers[name] = SINGLE_HEADERS.has(name) ? (value[0] ?? '') : value.join(', ');
    }
    // These have no body, whatever their headers announce or the server sends next.
    if (status === 204 || status === 304) this.onResponseEnd();
    this.#wake();
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (this.#state !== 'open' || chunk.length === 0) return;
    this.#queue.push(chunk);
    this.#queuedBytes += chunk.length;
    if (this.#queuedBytes > MAX_QUEUED_BYTES) controller.pause();
    this.#wake();
  }

  onResponseEnd(): void {
    if (this.#state !== 'open') return;
    this.#end('whole');
    this.#wake();
  }

  onResponseError(_controller: unknown, error: unknown): void {
    if (this.#state !== 'open') return;
    // A kept connection may be reset while a request still waits to be written on it. A new one is tried, once.
    const spare = this.#spare;
    if (!this.#controller && spare && codeOf(error) === 'ECONNRESET') {
      this.#spare = undefined;
      setImmediate(() => this.#dispatch(spare));
      return;
    }
    const { request, connections } = this;
    if (this.status !== 0) this.#fail(this.#damaged(error));
    else this.#fail(connectionFailure(error, request.origin, connections.advice, this.#mayHaveLeft));
  }

  get #mayHaveLeft(): boolean {
    return this.#controller !== undefined || this.followsRedirect;
  }

  async #nextRaw(): Promise<Buffer | undefined> {
    while (this.#queue.length === 0 && this.#state === 'open') {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        this.#controller?.resume();
      });
    }
    const chunk = this.#queue.shift();
    if (chunk) this.#queuedBytes -= chunk.length;
    else if (this.#failure !== undefined) throw this.#failure;
    return chunk;
  }

  async #nextInflated(): Promise<Buffer | undefined> {
    try {
      if (!this.#inflated) {
        // zlib takes no bytes at all for a truncated stream, yet HEAD and 204 replies come like that.
        const first = await this.#nextRaw();
        if (!first) return undefined;
        const zlib = await import('node:zlib');
        const isBrotli = this.headers['content-encoding']?.toLowerCase() === 'br';
        const inflate = isBrotli ? zlib.createBrotliDecompress() : zlib.createUnzip();
        const raw = Readable.from(this.#rawFrom(first), { objectMode: false });
        this.#inflated = pipeline(raw, inflate, () => {})[Symbol.asyncIterator]();
      }
      return (await this.#inflated.next()).value;
    } catch (error) {
      if (this.#state !== 'failed') throw this.#damaged(error);
      if (this.#failure !== undefined) throw this.#failure;
      return undefined;
    }
  }

  async *#rawFrom(first: Buffer): AsyncGenerator<Buffer> {
    for (let chunk: Buffer | undefined = first; chunk; chunk = await this.#nextRaw()) yield chunk;
  }

  #damaged(error: unknown): Error {
    return new UnavailableError(`the reply from ${this.request.origin} broke off or is damaged (${messageOf(error)})`);
  }

  #timeOut(): void {
    const { origin } = this.request;
    const within = `within ${durationToString(this.deadline.timeoutMs)}`;
    if (this.#mayHaveLeft) {
      const what = this.status === 0 ? 'did not answer' : 'did not finish its reply';
      this.#fail(new TimedOutError(`${origin} ${what} ${within}`, { remedy: 'Raise `timeout` to wait longer.' }));
    } else {
      const remedy = `Try again later, or raise timeout.${this.connections.advice}`;
      this.#fail(new UnsentError(`no connection to ${origin} ${within}`, { remedy }));
    }
  }

  readonly #abort = (): void => this.#fail(this.deadline.signal.reason);

  #fail(failure: unknown): void {
    if (this.#state !== 'open') return;
    this.#failure = failure;
    this.#end('failed');
    this.#controller?.abort(new Error('given up'));
    this.#reject(failure);
    this.#wake();
  }

  #end(state: 'whole' | 'failed'): void {
    this.#state = state;
    clearTimeout(this.#timer);
    this.deadline.signal.removeEventListener('abort', this.#abort);
    this.onEnd();
  }
}
