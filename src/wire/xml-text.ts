import { FieldError } from '../model/errors.js';
import type { FieldPath } from '../model/field-path.js';
import { decodeText } from './decode.js';

export const XSI_NAMESPACE = 'http://www.w3.org/2001/XMLSchema-instance';

/** XML 1.0 has no way to write these, not even as references. */
const FORBIDDEN = /[^\t\n\r -\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/u;
const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

const NAME_START =
  'A-Z_a-z\\xC0-\\xD6\\xD8-\\xF6\\xF8-\\u02FF\\u0370-\\u037D\\u037F-\\u1FFF\\u2070-\\u218F\\u2C00-\\u2FEF\\u3001-\\uD7FF';
const NAME = new RegExp(`^[${NAME_START}][\\u0300-\\u036F${NAME_START}\\d.\\xB7-]*$`);

/** Whether an element or attribute can have this name. A prefix is not part of it. */
export const isXmlName = (name: string): boolean => NAME.test(name);

function escapeAll(text: string, special: RegExp, path: FieldPath): string {
  const forbidden = FORBIDDEN.exec(text)?.[0].charCodeAt(0);
  if (forbidden === undefined) return text.replace(special, (each) => ENTITIES[each] ?? `&#${each.charCodeAt(0)};`);
  const kind = forbidden < 0x20 ? 'control character' : 'code point';
  const code = forbidden.toString(16).toUpperCase().padStart(4, '0');
  throw new FieldError(path, `it holds the ${kind} U+${code}, which XML cannot carry`);
}

/** Text for the inside of an element. Throws a `FieldError` for `path` if XML cannot carry it. */
export const escapeContent = (text: string, path: FieldPath): string => escapeAll(text, /[&<>\r]/g, path);

/** The same for a value between double quotes, where a reader would turn tabs and line breaks into spaces. */
export const escapeAttribute = (text: string, path: FieldPath): string => escapeAll(text, /[&<>"\t\n\r]/g, path);

function markedEncoding([first, second, third]: Buffer): string | undefined {
  if ((first === 0xff && second === 0xfe) || (first === 0x3c && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second === 0x3c)) return 'utf-16be';
  return first === 0xef && second === 0xbb && third === 0xbf ? 'utf-8' : undefined;
}

/** A document's text. As RFC 7303 has it, a byte order mark wins over the transport's charset, and that over its own. */
export function decodeXml(bytes: Buffer, charset?: string): string {
  const declared = /^\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)/.exec(bytes.toString('latin1', 0, 200))?.[1];
  // .NET declares UTF-16 in text that is then saved as UTF-8. In real UTF-16 the pattern above finds nothing.
  const own = declared && /^utf-?16/i.test(declared) ? undefined : declared;
  return decodeText(bytes, markedEncoding(bytes) ?? charset ?? own);
}
