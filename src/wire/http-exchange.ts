import type { ClientRequest, IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { Readable, Transform } from 'node:stream';
import { durationToString } from '../model/duration.js';
import { messageOf, type Rpc2McpError, UnavailableError } from '../model/errors.js';
import { withoutOpenSslCodes } from './tls.js';

export interface HttpRequest {
  method: string;
  origin: string;
  /** The path and query, already escaped. */
  path: string;
  /** Names are in lower case. */
  headers: Record<string, string>;
  /** Never a string: Node would write the headers before it as UTF-8 too, and not as Latin-1. */
  body?: Buffer | undefined;
}

export interface Deadline {
  signal: AbortSignal;
  timeoutMs: number;
}

/** A response whose body is still to come. Its holder calls exactly one of `read`, `stream` and `discard`. */
export interface HttpResponse {
  readonly request: HttpRequest;
  readonly status: number;
  readonly statusText: string;
  readonly headers: IncomingHttpHeaders;
  /**
   * The decompressed body, or `undefined` as soon as it passes `maxBytes`. It is also `undefined` once `isStream`
   * holds for the chunks so far, which are then put back for `stream`.
   */
  read(maxBytes: number, isStream?: (chunks: readonly Buffer[]) => boolean): Promise<Buffer | undefined>;
  /** The decompressed body with back-pressure and no time limit. */
  stream(): AsyncIterable<Buffer>;
  discard(): void;
}

/** The connection was closed by the other side just as it was reused. */
export class StaleConnectionError extends UnavailableError {}

/** `setTimeout` fires at once for anything longer. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

const COMPRESSED = /^(?:x-gzip|gzip|deflate|br)$/i;

async function decompressor(encoding: string): Promise<Transform> {
  const zlib = await import('node:zlib');
  return encoding.toLowerCase() === 'br' ? zlib.createBrotliDecompress() : zlib.createUnzip();
}

/** One request and its response. It owns the timer and the abort listener, and frees both however it ends. */
export class Exchange implements HttpResponse {
  status = 0;
  statusText = '';
  headers: IncomingHttpHeaders = {};
  readonly opened: Promise<HttpResponse>;
  readonly #outgoing: ClientRequest;
  readonly #signal: AbortSignal;
  readonly #timer: NodeJS.Timeout;
  readonly #onEnd: () => void;
  #body: Readable | undefined;
  #ended = false;
  #failure: unknown;
  #reject: (reason: unknown) => void = () => {};

  constructor(
    readonly request: HttpRequest,
    outgoing: ClientRequest,
    { signal, timeoutMs }: Deadline,
    onEnd: () => void,
  ) {
    this.#outgoing = outgoing;
    this.#signal = signal;
    this.#onEnd = onEnd;
    this.#timer = setTimeout(() => this.#timeOut(timeoutMs), Math.min(timeoutMs, MAX_TIMER_MS));
    signal.addEventListener('abort', this.#abort);
    this.opened = new Promise((resolve, reject) => {
      this.#reject = reject;
      outgoing.on('response', (incoming) => this.#open(incoming, resolve));
    });
    outgoing.on('error', this.#break);
    outgoing.on('close', () => this.status === 0 && this.#break(new Error('the connection closed')));
    outgoing.end(request.body);
  }

  read(maxBytes: number, isStream?: (chunks: readonly Buffer[]) => boolean): Promise<Buffer | undefined> {
    return new Promise((resolve, reject) => {
      if (this.#ended) return reject(this.#failure);
      this.#reject = reject;
      const chunks: Buffer[] = [];
      let size = 0;
      const onData = (chunk: Buffer): void => {
        size += chunk.length;
        chunks.push(chunk);
        if (isStream?.(chunks)) {
          resolve(undefined);
          this.#body?.pause().off('data', onData).off('end', onEnd).unshift(Buffer.concat(chunks));
        } else if (size > maxBytes) {
          resolve(undefined);
          this.discard();
        }
      };
      const onEnd = (): void => {
        this.#end();
        resolve(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks));
      };
      this.#body?.on('data', onData).on('end', onEnd);
    });
  }

  stream(): AsyncIterable<Buffer> {
    clearTimeout(this.#timer);
    return this.#chunks();
  }

  discard(): void {
    this.#fail(undefined);
  }

  async *#chunks(): AsyncGenerator<Buffer> {
    try {
      yield* this.#body ?? [];
      this.#end();
    } catch (error) {
      this.#break(error);
      // A discarded stream just ends.
      if (this.#failure !== undefined) throw this.#failure;
    } finally {
      this.discard();
    }
  }

  #open(incoming: IncomingMessage, resolve: (response: HttpResponse) => void): void {
    this.status = incoming.statusCode ?? 0;
    this.statusText = incoming.statusMessage ?? '';
    this.headers = incoming.headers;
    this.#body = incoming.on('error', this.#break);
    const encoding = this.headers['content-encoding'];
    if (encoding === undefined || !COMPRESSED.test(encoding)) {
      resolve(this);
      return;
    }
    decompressor(encoding).then((inflate) => {
      this.#body = incoming.pipe(inflate, { end: false }).on('error', this.#break);
      // zlib takes no bytes at all for a truncated stream, yet HEAD and 204 replies come like that.
      incoming.on('end', () => (incoming.readableDidRead ? inflate.end() : inflate.push(null)));
      resolve(this);
    }, this.#break);
  }

  #timeOut(timeoutMs: number): void {
    const what = this.status === 0 ? 'did not answer' : 'did not finish its reply';
    const reason = `${this.request.origin} ${what} within ${durationToString(timeoutMs)}`;
    this.#fail(new UnavailableError(reason, { remedy: 'Try again later, or raise timeout.' }));
  }

  readonly #abort = (): void => this.#fail(this.#signal.reason);

  // Messages name the origin alone, since the query may hold an API key.
  readonly #break = (error: unknown): void => {
    if (!this.#ended) this.#fail(this.#explain(error));
  };

  #explain(error: unknown): Rpc2McpError {
    const { origin } = this.request;
    const code = error instanceof Error && 'code' in error ? String(error.code) : '';
    const cause = messageOf(error).trim() || code;
    if (this.status !== 0) return new UnavailableError(`the reply from ${origin} broke off or is damaged (${cause})`);
    if (/CERT|_SSL_|_TLS_|SIGNATURE|EPROTO/.test(code)) {
      const remedy = "Check the target's scheme, and the service's tls.ca, tls.cert and tls.key.";
      return new UnavailableError(`TLS with ${origin} failed (${withoutOpenSslCodes(cause)})`, { remedy });
    }
    const isStale = this.#outgoing.reusedSocket && (code === 'ECONNRESET' || code === 'EPIPE');
    return new (isStale ? StaleConnectionError : UnavailableError)(`no answer from ${origin} (${cause})`, {
      remedy: 'Check that the service is running and that the target is right.',
    });
  }

  #fail(failure: unknown): void {
    if (this.#ended) return;
    this.#failure = failure;
    this.#end();
    this.#outgoing.destroy();
    this.#body?.destroy();
    this.#reject(failure);
  }

  #end(): void {
    if (this.#ended) return;
    this.#ended = true;
    clearTimeout(this.#timer);
    this.#signal.removeEventListener('abort', this.#abort);
    this.#onEnd();
  }
}
