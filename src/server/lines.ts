import { EDGE_LENGTH } from './messages.js';

const NEWLINE = 0x0a;

/** Splits bytes into lines. `readline` would hold a line of any length; of one over `maxBytes`, this keeps the ends. */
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
