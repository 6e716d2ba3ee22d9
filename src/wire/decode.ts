import { TextDecoder } from 'node:util';
import { Rpc2McpError } from '../model/errors.js';
import { type Json, nestsDeeperThan, tryParseExact } from '../model/json.js';
import { noteLongNumbers } from '../model/long-numbers.js';
import type { Limits } from '../model/service-settings.js';

const UTF8 = new TextDecoder();

export const charsetOf = (contentType: string): string | undefined =>
  /charset\s*=\s*"?([\w.:-]+)/i.exec(contentType)?.[1];

/** A label that names no encoding, such as `utf8mb4`, counts as none. */
export function decoderFor(charset: string | undefined): TextDecoder {
  try {
    return new TextDecoder(charset);
  } catch {
    return new TextDecoder();
  }
}

export function decodeText(bytes: Uint8Array, charset: string | undefined): string {
  if (charset === undefined || /^utf-?8$/i.test(charset)) return UTF8.decode(bytes);
  // Without `stream`, Node 20 reads windows-1252 as Latin-1 and loses the euro sign and curly quotes.
  return decoderFor(charset).decode(bytes, { stream: true });
}

export function tooLarge(what: string, { replyBytes }: Limits): Rpc2McpError {
  return new Rpc2McpError(`${what} is larger than ${replyBytes} bytes`, {
    remedy: 'Ask for less, or raise limits.replyBytes.',
  });
}

export function tooDeep({ valueDepth }: Limits): Rpc2McpError {
  return new Rpc2McpError(`the reply nests deeper than ${valueDepth} levels`, {
    remedy: 'Raise limits.valueDepth to read it.',
  });
}

/** `undefined` for text that is not JSON. */
export function parseBounded(text: string, limits: Limits): Json | undefined {
  const value = tryParseExact(text);
  // Each level takes two brackets, so short text needs no walk.
  if (text.length > 2 * limits.valueDepth && nestsDeeperThan(value, limits.valueDepth)) throw tooDeep(limits);
  if (value !== undefined) noteLongNumbers(value, text);
  return value;
}
