import type { Readable, Writable } from 'node:stream';
import { EDGE_LENGTH } from './messages.js';

const NEWLINE = 0x0a;

/** Splits bytes into lines. Unlike `readline` it has a limit: of a line over `maxBytes`, only the two ends are kept. */
export class LineReader {
  #parts: Buffer[] = [];
  #bytes = 0;

  constructor(
    private readonly maxBytes: number,
    private readonly onLine: (line: string) => void,
    private readonly onTooLong: (edges: string) => void,
  ) {}

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      this.#append(chunk.subarray(start, end));
      this.endLine();
      start = end + 1;
    }
    if (start < chunk.length) this.#append(chunk.subarray(start));
  }

  endLine(): void {
    // `trim` also takes off a carriage return and a byte order mark.
    const line = Buffer.concat(this.#parts).toString().trim();
    const isTooLong = this.#bytes > this.maxBytes;
    this.#parts = [];
    this.#bytes = 0;
    if (isTooLong) this.onTooLong(line);
    else if (line) this.onLine(line);
  }

  #append(part: Buffer): void {
    this.#bytes += part.length;
    this.#parts.push(part);
    if (this.#bytes <= this.maxBytes) return;
    const kept = Buffer.concat(this.#parts);
    this.#parts = [kept.subarray(0, EDGE_LENGTH), kept.subarray(EDGE_LENGTH).subarray(-EDGE_LENGTH)];
  }
}

/** A client may write many requests before it reads any answer, so this much may go unread without holding it up. */
const MAX_UNREAD_BYTES = 4 * 1024 * 1024;

/** Writes messages as lines of JSON. While the reader is far behind, they wait unserialised and `input` is paused. */
export class LineWriter {
  readonly #waiting: unknown[] = [];
  #written = Promise.resolve();
  #unreadLength = 0;

  constructor(
    private readonly output: Writable,
    private readonly input: Readable,
  ) {}

  /** The messages of one turn of the event loop share one write. */
  write(message: unknown): void {
    if (this.#waiting.push(message) === 1) setImmediate(() => this.#flush());
  }

  /** Resolves once the reader has taken every message, or has gone. */
  async finish(): Promise<void> {
    do {
      this.#flush();
      await this.#written;
    } while (this.#waiting.length > 0);
  }

  discard(): void {
    this.#waiting.length = 0;
  }

  #flush(): void {
    let text = '';
    let taken = 0;
    while (taken < this.#waiting.length && this.#unreadLength + text.length < MAX_UNREAD_BYTES)
      text += `${JSON.stringify(this.#waiting[taken++])}\n`;
    this.#waiting.splice(0, taken);
    if (text) {
      this.#unreadLength += text.length;
      const { length } = text;
      this.#written = new Promise<void>((resolve) => this.output.write(text, () => resolve())).then(() => {
        this.#unreadLength -= length;
        if (this.#waiting.length > 0) this.#flush();
      });
    }
    if (this.#waiting.length > 0) this.input.pause();
    // Once nothing listens, resuming would throw input away and keep the process alive.
    else if (this.input.listenerCount('data') > 0) this.input.resume();
  }
}
