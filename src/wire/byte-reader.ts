/** Bytes that do not follow their format. Whoever knows where they came from words the error for people. */
export class MalformedError extends Error {}

/** Reads big-endian values in order, and never past the end. */
export class ByteReader {
  at = 0;

  constructor(readonly bytes: Buffer) {}

  get left(): number {
    return this.bytes.length - this.at;
  }

  /** Passes over `length` bytes, and gives the place where they start. */
  skip(length: number): number {
    if (length > this.left) throw new MalformedError('it ends too early');
    this.at += length;
    return this.at - length;
  }

  take(length: number): Buffer {
    return this.bytes.subarray(this.skip(length), this.at);
  }

  uint8(): number {
    return this.bytes.readUInt8(this.skip(1));
  }

  uint16(): number {
    return this.bytes.readUInt16BE(this.skip(2));
  }

  uint32(): number {
    return this.bytes.readUInt32BE(this.skip(4));
  }

  int32(): number {
    return this.bytes.readInt32BE(this.skip(4));
  }

  int64(): bigint {
    return this.bytes.readBigInt64BE(this.skip(8));
  }

  double(): number {
    return this.bytes.readDoubleBE(this.skip(8));
  }

  /**
   * Text of at most `units` UTF-16 units that ends by the place `end`. Java's binary formats write each half
   * of a surrogate pair as three bytes of its own (CESU-8), which a UTF-8 decoder would refuse.
   */
  javaText(units: number, end = Number.POSITIVE_INFINITY): string {
    let text = '';
    while (text.length < units && this.at < end) {
      const start = this.at;
      const last = Math.min(start + units - text.length, end);
      while (this.at < last && (this.bytes[this.at] ?? 0x80) < 0x80) this.at++;
      text += this.at > start ? this.bytes.toString('latin1', start, this.at) : this.#wideCharacter();
    }
    return text;
  }

  #wideCharacter(): string {
    const lead = this.uint8();
    if (lead < 0xc0 || lead > 0xf4) throw new MalformedError('it holds text that is not UTF-8');
    const following = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    let code = lead & (0x3f >> following);
    for (let i = 0; i < following; i++) code = (code << 6) | (this.uint8() & 0x3f);
    return String.fromCodePoint(Math.min(code, 0x10ffff));
  }
}
