// The body of a refusal or an event is one string. Dubbo 3.2 writes it with fastjson2, whatever the request used.
import { DEFAULT_LIMITS } from '../../../model/service-settings.js';
import { ByteReader, MalformedError } from '../../../wire/byte-reader.js';
import { HessianReader } from '../hessian/reader.js';
import { FASTJSON2, type Frame, HESSIAN2 } from './frames.js';

/** In fastjson2's binary format, JSONB, the tags from this one on are Latin-1 strings of 0 to 47 bytes. */
const SHORT_STRING = 0x49;
/** After these tags comes a length in bytes. */
const ENCODINGS = new Map([
  [0x79, 'latin1'],
  [0x7a, 'utf-8'],
  [0x7b, 'utf-16le'],
  [0x7c, 'utf-16le'],
  [0x7d, 'utf-16be'],
  [0x7e, 'gb18030'],
]);

function readLength(bytes: ByteReader): number {
  const tag = bytes.uint8();
  if (tag < 0x30) return tag;
  if (tag < 0x40) return ((tag - 0x38) << 8) + bytes.uint8();
  return tag < 0x48 ? ((tag - 0x44) << 16) + bytes.uint16() : bytes.int32();
}

function readJsonbString(body: Buffer): string | undefined {
  const bytes = new ByteReader(body);
  // Dubbo puts the size in front of each value.
  bytes.skip(4);
  const tag = bytes.uint8();
  if (tag >= SHORT_STRING && tag < SHORT_STRING + 48) return bytes.take(tag - SHORT_STRING).toString('latin1');
  const encoding = ENCODINGS.get(tag);
  return encoding && new TextDecoder(encoding).decode(bytes.take(readLength(bytes)));
}

/** `undefined` for a heartbeat, and for a body that cannot be read. A refusal still has its status then. */
export function noticeIn({ serialization, body }: Frame): string | undefined {
  if (!body) return undefined;
  try {
    if (serialization === FASTJSON2) return readJsonbString(body);
    const value = serialization === HESSIAN2 ? new HessianReader(body, DEFAULT_LIMITS).read() : null;
    return typeof value === 'string' ? value : undefined;
  } catch (error) {
    if (error instanceof MalformedError) return undefined;
    throw error;
  }
}
