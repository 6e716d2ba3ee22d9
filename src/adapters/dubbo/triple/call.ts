import { type ClientHttp2Stream, constants, type IncomingHttpHeaders } from 'node:http2';
import { Rpc2McpError } from '../../../model/errors.js';
import type { Limits } from '../../../model/service-settings.js';
import { tooLarge } from '../../../wire/decode.js';
import { PREFIX_BYTES } from './messages.js';

/** The messages that come on one HTTP/2 stream. They are read as they are asked for, so a fast provider has to wait. */
export class TripleCall {
  headers: IncomingHttpHeaders = {};
  /** Those that hold `grpc-status`, which are the first and only ones of a call that is refused at once. */
  trailers: IncomingHttpHeaders | undefined;
  #isOver = false;
  #isCancelled = false;
  /** The length of the message whose prefix has been read. */
  #length: number | undefined;
  #wake = (): void => {};

  /** `broken` gives the error for a stream that ended without an answer. */
  constructor(
    private readonly stream: ClientHttp2Stream,
    private readonly limits: Limits,
    private readonly broken: () => Error,
  ) {
    const end = (): void => {
      this.#isOver = true;
      this.#wake();
    };
    stream.on('response', (headers) => {
      this.headers = headers;
      // What is not Triple, such as a proxy's error page, has no messages to read.
      const isTriple = headers['content-type']?.startsWith('application/grpc');
      if ('grpc-status' in headers || !isTriple) {
        this.trailers = headers;
        end();
      }
    });
    stream.on('trailers', (trailers) => {
      this.trailers = trailers;
    });
    stream.on('readable', () => this.#wake());
    stream.on('end', end).on('error', end).on('close', end);
  }

  /** `undefined` after the last, and once the call is cancelled. */
  async next(): Promise<Buffer | undefined> {
    while (!this.#isCancelled) {
      const message = this.trailers === this.headers ? undefined : this.#read();
      if (message) return message;
      if (this.#isOver) {
        if (this.trailers && this.#length === undefined) return undefined;
        throw this.broken();
      }
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    return undefined;
  }

  /** Frees the stream. Tells whether the provider had to be told to stop. */
  cancel(): boolean {
    const wasRunning = !this.stream.closed && this.trailers?.['grpc-status'] === undefined;
    this.#isCancelled = true;
    if (wasRunning) this.stream.close(constants.NGHTTP2_CANCEL);
    // A stream is freed only once all that it holds has been read.
    this.stream.removeAllListeners('readable').resume();
    this.#wake();
    return wasRunning;
  }

  #read(): Buffer | undefined {
    if (this.#length === undefined) {
      const prefix = this.#take(PREFIX_BYTES);
      if (!prefix) return undefined;
      if (prefix[0] !== 0) throw new Rpc2McpError('the provider compressed its reply, though that was not offered');
      this.#length = prefix.readUInt32BE(1);
      if (this.#length > this.limits.replyBytes) throw tooLarge('the reply', this.limits);
    }
    const message = this.#length === 0 ? Buffer.alloc(0) : this.#take(this.#length);
    if (message) this.#length = undefined;
    return message;
  }

  /** At its end, a stream gives what is left, even if that is less. */
  #take(size: number): Buffer | undefined {
    const bytes: Buffer | null = this.stream.read(size);
    if (bytes && bytes.length < size) throw this.broken();
    return bytes ?? undefined;
  }
}
