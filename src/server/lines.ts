const NEWLINE = 0x0a;

/**
 * Splits bytes into lines. `readline` would hold a line of any length; here one over `maxBytes` is reported
 * as soon as it is, and the rest of it is thrown away.
 */
export class LineReader {
  #parts: Buffer[] = [];
  #bytes = 0;

  constructor(
    private readonly maxBytes: number,
    private readonly onLine: (line: string) => void,
    private readonly onTooLong: () => void,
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
    this.#parts = [];
    this.#bytes = 0;
    if (line) this.onLine(line);
  }

  #append(part: Buffer): void {
    if (this.#bytes > this.maxBytes) return;
    this.#bytes += part.length;
    if (this.#bytes <= this.maxBytes) this.#parts.push(part);
    else {
      this.#parts = [];
      this.onTooLong();
    }
  }
}
