import { createRequire } from 'node:module';
import { FieldError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import type { WireValue } from '../../../model/json.js';
import { asText } from '../document/node.js';

const ANY_BYTES = 'application/octet-stream';

/** Many servers judge an upload by its type and extension, and a caller may give only its bytes. */
const SIGNATURES: readonly [RegExp, string][] = [
  [/^\x89PNG/, 'image/png'],
  [/^\xff\xd8\xff/, 'image/jpeg'],
  [/^GIF8/, 'image/gif'],
  [/^RIFF.{4}WEBP/s, 'image/webp'],
  [/^RIFF.{4}WAVE/s, 'audio/wav'],
  [/^%PDF/, 'application/pdf'],
];

/** `Buffer.from` would skip whatever is not base64, and so send other bytes than were meant. */
export function decodeBase64(value: WireValue, path: FieldPath): Buffer {
  const text = typeof value === 'string' ? value.replace(/\s+/g, '').replace(/==?$/, '') : undefined;
  if (text === undefined || text.length % 4 === 1 || /[^\w+/-]/.test(text)) {
    throw new FieldError(path, 'expected the bytes as base64');
  }
  return Buffer.from(text, 'base64');
}

/** The types that a declaration lists, without its ranges. */
export const concreteTypes = (declared: unknown): string[] =>
  (asText(declared) ?? '').split(/ *, */).filter((type) => /^[\w.+-]+\/[\w.+-]+(?:;[ -~]*)?$/.test(type));

/** The table of types is slow to load, so it waits for the first upload. */
const mimeTypes = (): typeof import('mime-types') => createRequire(import.meta.url)('mime-types');

/** The one type that the definition allows, else what the name tells, else the first bytes, else the first listed. */
export function fileType(content: Buffer, declared: string, name: string | undefined): string {
  const [first] = concreteTypes(declared);
  if (first === declared && first !== ANY_BYTES) return first;
  const start = content.toString('latin1', 0, 12);
  const named = name?.includes('.') && mimeTypes().lookup(name);
  return named || (SIGNATURES.find(([signature]) => signature.test(start))?.[1] ?? first ?? ANY_BYTES);
}

/** For a file that its caller did not name: the field's name, with an extension for its type. */
export function defaultFileName(field: string, contentType = ''): string {
  const subtype = /\/([a-z\d]{2,4}|plain)(?:[;+]|$)/.exec(contentType)?.[1];
  return field.replace(/\[\]$/, '') + (subtype ? `.${subtype.replace('plain', 'txt')}` : '');
}

/** A careless server saves an upload under the name that it is given, so a name may not lead to another folder. */
export function checkedFileName(value: WireValue | undefined, path: FieldPath): string | undefined {
  if (value === undefined || value === null || value === '') return undefined;
  if (typeof value === 'string' && !/[/\\\p{Cc}]|^\.\.?$/u.test(value)) return value;
  throw new FieldError(path, 'expected the name of a file, without a folder');
}
