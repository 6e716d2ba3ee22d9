// A Dubbo2 frame is a head of 16 bytes and a body: magic (2), flags (1), status (1), id (8) and the body's length (4).
import { MalformedError } from '../../../wire/byte-reader.js';
import type { HessianValue } from '../hessian/values.js';
import { writeHessian } from '../hessian/writer.js';

export const HEAD_BYTES = 16;
const MAGIC = 0xdabb;

export const REQUEST = 0x80;
/** The request wants an answer. */
export const TWO_WAY = 0x40;
/** A heartbeat or a notice, and no call. */
export const EVENT = 0x20;
const SERIALIZATION_BITS = 0x1f;
export const HESSIAN2 = 2;
export const FASTJSON2 = 23;

export const STATUS_OK = 20;

export interface Frame {
  flags: number;
  serialization: number;
  status: number;
  id: bigint;
  /** `undefined` if it is larger than the limit. */
  body: Buffer | undefined;
}

/** Its id is 0 until `setFrameId` gives it one. */
export function writeFrame(flags: number, values: readonly HessianValue[]): Buffer {
  const frame = writeHessian(Buffer.alloc(HEAD_BYTES), values);
  frame.writeUInt16BE(MAGIC, 0);
  frame.writeUInt8(flags | HESSIAN2, 2);
  frame.writeUInt8(flags & REQUEST ? 0 : STATUS_OK, 3);
  frame.writeUInt32BE(frame.length - HEAD_BYTES, 12);
  return frame;
}

export function setFrameId(frame: Buffer, id: bigint): Buffer {
  frame.writeBigInt64BE(id, 4);
  return frame;
}

/** Finds the frames in a connection's bytes, however they are split. */
export class FrameReader {
  #chunks: Buffer[] = [];
  #size = 0;
  /** How many bytes must be there before it is worth looking again. */
  #needed = 2;
  /** What is left of a body that is too large. It is dropped as it comes, so that other calls go on. */
  #skipping = 0;

  constructor(private readonly maxBodyBytes: number) {}

  /** The frames that `chunk` completes. Throws `MalformedError` at bytes that start none. */
  *read(chunk: Buffer): Generator<Frame> {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    if (this.#size < this.#needed && this.#skipping === 0) return;
    let bytes = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    for (;;) {
      const skipped = Math.min(this.#skipping, bytes.length);
      this.#skipping -= skipped;
      bytes = bytes.subarray(skipped);
      if (bytes.length >= 2 && bytes.readUInt16BE(0) !== MAGIC) throw new MalformedError('it is no Dubbo2 frame');
      this.#needed = bytes.length < 2 ? 2 : HEAD_BYTES;
      if (bytes.length < HEAD_BYTES) break;
      const length = bytes.readUInt32BE(12);
      const fits = length <= this.maxBodyBytes;
      this.#needed = HEAD_BYTES + (fits ? length : 0);
      if (bytes.length < this.#needed) break;
      const flags = bytes.readUInt8(2);
      const body = fits ? bytes.subarray(HEAD_BYTES, this.#needed) : undefined;
      yield {
        flags,
        serialization: flags & SERIALIZATION_BITS,
        status: bytes.readUInt8(3),
        id: bytes.readBigInt64BE(4),
        body,
      };
      this.#skipping = HEAD_BYTES + length;
    }
    this.#chunks = bytes.length > 0 ? [bytes] : [];
    this.#size = bytes.length;
  }
}
