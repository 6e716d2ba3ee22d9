import { randomUUID } from 'node:crypto';
import type { FieldPath } from '../../../model/field-path.js';
import { stringifyExact, type WireObject, type WireValue } from '../../../model/json.js';
import type { RequestBody } from '../describe/endpoint.js';
import { fieldStyle } from '../describe/parameters.js';
import type { SchemaView } from '../document/schema-view.js';
import { essenceOf, kindOf } from '../media-type.js';
import type { EncodedBody } from './body.js';
import { decodeBase64 } from './bytes.js';
import { contentTypeOf } from './form.js';
import { toPairs, toText, verbatim } from './styles.js';

interface Part {
  name: string;
  content: string | Buffer;
  contentType?: string | undefined;
  filename?: string;
}

/** A caller gives a file as bytes alone, and many servers judge an upload by its type and extension. */
const SIGNATURES: readonly [RegExp, string][] = [
  [/^\x89PNG/, 'image/png'],
  [/^\xff\xd8\xff/, 'image/jpeg'],
  [/^GIF8/, 'image/gif'],
  [/^RIFF.{4}WEBP/s, 'image/webp'],
  [/^RIFF.{4}WAVE/s, 'audio/wav'],
  [/^%PDF/, 'application/pdf'],
];

/** The one type that a declaration names, not a range or a choice. */
const singleType = (declared: unknown): string | undefined =>
  typeof declared === 'string' && /^[\w.+-]+\/[\w.+-]+(?:;[ -~]*)?$/.test(declared) ? declared : undefined;

function filePart(name: string, content: Buffer, declared: string | undefined, givenName: string | undefined): Part {
  const start = content.toString('latin1', 0, 12);
  const known = declared === 'application/octet-stream' ? undefined : declared;
  const contentType = known ?? SIGNATURES.find(([signature]) => signature.test(start))?.[1];
  const subtype = /\/([a-z\d]{2,4}|plain)(?:[;+]|$)/.exec(contentType ?? '')?.[1];
  const extension = subtype ? `.${subtype.replace('plain', 'txt')}` : '';
  const filename = givenName ?? `${name.replace(/\[\]$/, '')}${extension}`;
  return { name, content, contentType: contentType ?? 'application/octet-stream', filename };
}

function partsOf(name: string, value: WireValue, body: RequestBody, field: SchemaView, givenName?: string): Part[] {
  const declared = singleType(contentTypeOf(body.encoding, name));
  const isList = Array.isArray(value);
  const items = isList ? value : [value];
  const itemSchema = isList ? field.items : field;
  if (itemSchema.isFile && items.every((item) => typeof item !== 'object' || item === null)) {
    const type = declared ?? singleType(itemSchema.all('contentMediaType')[0]);
    const pathOf = (i: number): FieldPath => (isList ? ['body', name, i] : ['body', name]);
    return items.flatMap((item, i) => {
      if (item === null) return [];
      const part = filePart(name, decodeBase64(item, pathOf(i)), type, isList ? undefined : givenName);
      return items.length > 1 ? { ...part, filename: `${i + 1}-${part.filename}` } : part;
    });
  }
  const style = fieldStyle(body.encoding, name);
  if (style) return toPairs(name, value, style, verbatim).map(([key, content]) => ({ name: key, content }));
  if (declared && kindOf(declared) === 'json') return [{ name, content: stringifyExact(value), contentType: declared }];
  return items.map((item) => {
    const isStructure = typeof item === 'object' && item !== null;
    return { name, content: toText(item), contentType: isStructure ? 'application/json' : declared };
  });
}

/** As browsers do, so that a name cannot end its quotes or its line. */
const quoted = (text: string): string => `"${text.replace(/["\r\n\\]/g, encodeURIComponent)}"`;

export function encodeMultipart(fields: WireObject, body: RequestBody, schema: SchemaView): EncodedBody {
  const entries = Object.entries(fields);
  const named = entries.find(([name, value]) => /^file_?name$/i.test(name) && typeof value === 'string' && value);
  const givenName = named && String(named[1]);
  const boundary = `rpc2mcp-${randomUUID()}`;
  const chunks = entries
    .flatMap(([name, value]) => partsOf(name, value, body, schema.property(name), givenName))
    .flatMap(({ name, content, contentType, filename }) => [
      `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}`,
      filename === undefined ? '' : `; filename=${quoted(filename)}`,
      contentType === undefined ? '' : `\r\nContent-Type: ${contentType}`,
      '\r\n\r\n',
      content,
      '\r\n',
    ]);
  const buffers = [...chunks, `--${boundary}--\r\n`].map((chunk) =>
    typeof chunk === 'string' ? Buffer.from(chunk) : chunk,
  );
  return { contentType: `${essenceOf(body.mediaType)}; boundary=${boundary}`, content: Buffer.concat(buffers) };
}
