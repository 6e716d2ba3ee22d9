import { TextDecoder } from 'node:util';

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
