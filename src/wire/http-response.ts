import type { Body, Reply } from '../model/reply.js';
import type { Limits } from '../model/service-settings.js';
import { charsetOf, decodeText, tooLarge } from './decode.js';
import type { Exchange, HttpRequest } from './http-exchange.js';
import { isSafeMethod, isSignInPage, isStrayPage, type Redirection } from './http-redirects.js';

const TRANSIENT = new Set([408, 429, 502, 503, 504]);
/** Room for a body of unknown length grows by this factor. Room that is never written to takes no memory. */
const GROWTH = 8;
const NO_BYTES = Buffer.alloc(0);

export const isTransientStatus = (code: number): boolean => TRANSIENT.has(code);

/** `Retry-After` holds seconds or a date. */
function retryAfterMs(header: string): number | undefined {
  const ms = /^\d+(?:\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

/** A response whose body is still to come. Its holder calls one of `bytes`, `text`, `read`, `stream` and `discard`. */
export class HttpResponse {
  /** What this answers: the last redirect's request, if there was one. It holds no credentials. */
  readonly request: HttpRequest;
  readonly status: number;
  readonly statusText: string;
  /** By lower-case name, without `Set-Cookie`. */
  readonly headers: Readonly<Record<string, string>>;
  readonly #exchange: Exchange;
  readonly #limits: Limits;
  readonly #redirection: Redirection | undefined;
  #putBack: Buffer | undefined;

  constructor(exchange: Exchange, limits: Limits, redirection: Redirection | undefined) {
    this.request = exchange.request;
    this.status = exchange.status;
    this.statusText = exchange.statusText;
    this.headers = exchange.headers;
    this.#exchange = exchange;
    this.#limits = limits;
    this.#redirection = redirection;
  }

  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  /** Such as `HTTP 404 Not Found`. */
  get statusLine(): string {
    return `HTTP ${this.status} ${this.statusText}`.trimEnd();
  }

  /** The whole decompressed body. Throws once it passes `limits.replyBytes`. */
  async bytes(): Promise<Buffer> {
    const bytes = await this.read(this.#limits.replyBytes);
    if (!bytes) throw tooLarge(`the reply (${this.statusLine})`, this.#limits);
    return bytes;
  }

  /** The same, decoded by the charset in `Content-Type`, or else as UTF-8. */
  async text(): Promise<string> {
    return decodeText(await this.bytes(), charsetOf(this.headers['content-type'] ?? ''));
  }

  /**
   * The decompressed body, or `undefined` as soon as it passes `maxBytes`. It is also `undefined` once `isStream`
   * holds for the bytes so far, which are then put back for `stream`.
   */
  async read(maxBytes: number, isStream?: (soFar: Buffer) => boolean): Promise<Buffer | undefined> {
    const exchange = this.#exchange;
    const announced = Number(this.headers['content-length']);
    // Each piece is copied into one buffer as it comes. Joining them at the end would hold a large body twice.
    let room: Buffer = NO_BYTES;
    let size = 0;
    try {
      for (let chunk = await exchange.next(); chunk; chunk = await exchange.next()) {
        const needed = size + chunk.length;
        if (size === 0) room = chunk;
        else {
          if (needed > room.length) {
            const wanted = announced >= needed ? announced : needed * GROWTH;
            room = enlarged(room.subarray(0, size), Math.max(needed, Math.min(wanted, maxBytes)));
          }
          chunk.copy(room, size);
        }
        size = needed;
        if (isStream?.(room.subarray(0, size))) {
          this.#putBack = room.subarray(0, size);
          return undefined;
        }
        if (size > maxBytes) {
          this.discard();
          return undefined;
        }
      }
    } catch (error) {
      this.discard();
      throw error;
    }
    return room.subarray(0, size);
  }

  /** The decompressed body with back-pressure and no time limit. */
  stream(): AsyncIterable<Buffer> {
    this.#exchange.liftDeadline();
    return this.#chunks();
  }

  discard(): void {
    this.#exchange.discard();
  }

  /** A reply with this body, and all that the status and headers say. */
  reply(body: Body): Reply {
    const { status: code, headers } = this;
    const redirection = this.#redirection;
    const reply: Reply = { ok: this.ok, status: this.statusLine, code, headers, body };
    const wantsSignIn = redirection !== undefined && isSignInPage(this, body, redirection.first);
    if (wantsSignIn || (redirection && isStrayPage(this, body, redirection))) {
      const page = this.request.origin + this.request.path.replace(/[?;].*/, '');
      reply.ok = false;
      reply.status = wantsSignIn
        ? `Redirected to a sign-in page (${page})`
        : `Redirected to a web page (${page}), which is no answer to this request. Check the target and its base path.`;
      reply.body = { kind: 'empty' };
    }
    if (headers['retry-after']) reply.retryAfterMs = retryAfterMs(headers['retry-after']);
    if (isTransientStatus(code)) reply.transient = true;
    // A write's 302 that is not followed may come after it was carried out.
    if (code === 502 || code === 504 || (code === 302 && !isSafeMethod(this.request.method))) reply.inDoubt = true;
    // Another origin got no credentials, so its 401 says nothing about them.
    const isTurnedAway = wantsSignIn || (code === 401 && !redirection?.leftOrigin);
    if (redirection?.mayFollowWrite) {
      reply.redirected = true;
      if (isTurnedAway) reply.asksForLogin = true;
    } else if (isTurnedAway) reply.unauthenticated = true;
    else if (code === 404 || code === 410) reply.notFound = true;
    return reply;
  }

  async *#chunks(): AsyncGenerator<Buffer> {
    try {
      if (this.#putBack) yield this.#putBack;
      this.#putBack = undefined;
      for (let chunk = await this.#exchange.next(); chunk; chunk = await this.#exchange.next()) yield chunk;
    } finally {
      this.discard();
    }
  }
}

function enlarged(bytes: Buffer, length: number): Buffer {
  const larger = Buffer.alloc(length);
  bytes.copy(larger);
  return larger;
}
