import { type Codec, createCodec } from '../mapping/codecs.js';
import { Refusal, Rpc2McpError } from '../model/errors.js';
import type { WireValue } from '../model/json.js';
import { toWire } from './request-values.js';

type Encoded = WireValue | undefined;

function apply(codec: Codec, given: unknown): Encoded {
  const value = toWire(given);
  try {
    return value === undefined || value === null ? value : codec.encode(value, false);
  } catch (error) {
    if (!(error instanceof Rpc2McpError)) throw error;
    throw Refusal.nothingSent(`: expected ${error.reason}, got ${JSON.stringify(String(value).slice(0, 100))}`);
  }
}

const dateCodecs = new Map<string, Codec>();

function dateCodec(date: string, zone: string): Codec {
  const key = `${zone} ${date}`;
  const codec = dateCodecs.get(key) ?? createCodec({ date, zone });
  dateCodecs.set(key, codec);
  return codec;
}

/** The codecs of a mapping, as functions. `undefined` and `null` pass through. */
export const encode = {
  /** UTF-8 text as base64. */
  base64: (text: unknown): Encoded => apply(createCodec('base64'), text),
  /** A structure as JSON text. */
  json: (value: unknown): Encoded => apply(createCodec('json'), value),
  /** An object as an XML document. Its one key names the root, and `@name` is an attribute. */
  xml: (value: unknown): Encoded => apply(createCodec('xml'), value),
  /** A list as text with commas. */
  csv: (items: unknown): Encoded => apply(createCodec('csv'), items),
  /** An ISO 8601 date as `epoch-millis`, `epoch-seconds` or a pattern such as `yyyy-MM-dd HH:mm:ss`. */
  date: (iso: unknown, format: string, zone = 'UTC'): Encoded => apply(dateCodec(format, zone), iso),
  /** A name as its code. */
  values: (name: unknown, codes: Record<string, string | number | boolean>): Encoded =>
    apply(createCodec({ values: codes }), name),
};
