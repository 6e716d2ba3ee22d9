// Writes the Hessian 2.0 serialization protocol.
import { HessianDouble, HessianList, type HessianMap, HessianObject, type HessianValue } from './values.js';

/** Of a string in UTF-16 units, and of bytes. */
const CHUNK_LENGTH = 0x8000;

const isHighSurrogate = (unit: number): boolean => unit >= 0xd800 && unit <= 0xdbff;

class HessianWriter {
  #buffer = Buffer.allocUnsafe(1024);
  #at = 0;
  /** The number of each class definition that has been written, by its name and fields. */
  readonly #definitions = new Map<string, number>();

  get written(): Buffer {
    return this.#buffer.subarray(0, this.#at);
  }

  raw(bytes: Uint8Array): void {
    this.#reserve(bytes.length);
    this.#buffer.set(bytes, this.#at);
    this.#at += bytes.length;
  }

  value(value: HessianValue): void {
    if (typeof value === 'string') this.#string(value);
    else if (value === null) this.#tag('N');
    else if (typeof value === 'boolean') this.#tag(value ? 'T' : 'F');
    else if (typeof value === 'number') this.#number(value);
    else if (typeof value === 'bigint') this.#int64('L', value);
    else if (value instanceof Date) this.#int64('J', BigInt(value.getTime()));
    else if (value instanceof HessianDouble) this.#double(value.value);
    else if (value instanceof HessianList) this.#list(value);
    else if (value instanceof Uint8Array) this.#bytes(value);
    else if (value instanceof HessianObject) this.#object(value);
    else this.#map(value);
  }

  #reserve(length: number): void {
    if (this.#at + length <= this.#buffer.length) return;
    const larger = Buffer.allocUnsafe(Math.max(this.#buffer.length * 2, this.#at + length));
    this.#buffer.copy(larger, 0, 0, this.#at);
    this.#buffer = larger;
  }

  /** Also makes room for the eight bytes that may follow. */
  #byte(byte: number): void {
    this.#reserve(9);
    this.#buffer[this.#at++] = byte;
  }

  #tag(letter: string): void {
    this.#byte(letter.charCodeAt(0));
  }

  #chunkHead(letter: string, length: number): void {
    this.#tag(letter);
    this.#at = this.#buffer.writeUInt16BE(length, this.#at);
  }

  #number(value: number): void {
    if ((value | 0) !== value) this.#double(value);
    else if (value >= -16 && value <= 47) this.#byte(0x90 + value);
    else {
      this.#tag('I');
      this.#at = this.#buffer.writeInt32BE(value, this.#at);
    }
  }

  #int64(letter: string, value: bigint): void {
    this.#tag(letter);
    this.#at = this.#buffer.writeBigInt64BE(value, this.#at);
  }

  #double(value: number): void {
    this.#tag('D');
    this.#at = this.#buffer.writeDoubleBE(value, this.#at);
  }

  #string(text: string): void {
    let start = 0;
    while (text.length - start > CHUNK_LENGTH) {
      // A chunk may not end inside a surrogate pair.
      const length = CHUNK_LENGTH - (isHighSurrogate(text.charCodeAt(start + CHUNK_LENGTH - 1)) ? 1 : 0);
      this.#chunkHead('R', length);
      this.#units(text, start, start + length);
      start += length;
    }
    if (text.length - start < 32) this.#byte(text.length - start);
    else this.#chunkHead('S', text.length - start);
    this.#units(text, start, text.length);
  }

  /** Java's readers refuse the four-byte form of UTF-8, so each UTF-16 unit is encoded alone. */
  #units(text: string, start: number, end: number): void {
    this.#reserve((end - start) * 3);
    const buffer = this.#buffer;
    for (let i = start; i < end; i++) {
      const unit = text.charCodeAt(i);
      if (unit < 0x80) {
        buffer[this.#at++] = unit;
        continue;
      }
      if (unit < 0x800) buffer[this.#at++] = 0xc0 | (unit >> 6);
      else {
        buffer[this.#at++] = 0xe0 | (unit >> 12);
        buffer[this.#at++] = 0x80 | ((unit >> 6) & 0x3f);
      }
      buffer[this.#at++] = 0x80 | (unit & 0x3f);
    }
  }

  #bytes(bytes: Uint8Array): void {
    for (let start = 0; start === 0 || start < bytes.length; start += CHUNK_LENGTH) {
      const chunk = bytes.subarray(start, start + CHUNK_LENGTH);
      this.#chunkHead(start + CHUNK_LENGTH < bytes.length ? 'A' : 'B', chunk.length);
      this.raw(chunk);
    }
  }

  #list({ items, type }: HessianList): void {
    this.#tag(type === undefined ? 'X' : 'V');
    if (type !== undefined) this.#string(type);
    this.#number(items.length);
    for (const item of items) this.value(item);
  }

  #map({ entries, type }: HessianMap): void {
    this.#tag(type === undefined ? 'H' : 'M');
    if (type !== undefined) this.#string(type);
    for (const [key, value] of entries) {
      this.value(key);
      this.value(value);
    }
    this.#tag('Z');
  }

  #object({ entries, type }: HessianObject): void {
    const fields = [...entries.keys()];
    const key = [type, ...fields].join(' ');
    let number = this.#definitions.get(key);
    if (number === undefined) {
      number = this.#definitions.size;
      this.#definitions.set(key, number);
      this.#tag('C');
      for (const part of [type, fields.length, ...fields]) this.value(part);
    }
    if (number < 16) this.#byte(0x60 + number);
    else {
      this.#tag('O');
      this.#number(number);
    }
    for (const value of entries.values()) this.value(value);
  }
}

/** The bytes of `head`, and then the values as one Hessian stream. */
export function writeHessian(head: Uint8Array, values: readonly HessianValue[]): Buffer {
  const writer = new HessianWriter();
  writer.raw(head);
  for (const value of values) writer.value(value);
  return writer.written;
}
