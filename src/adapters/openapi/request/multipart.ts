import { randomUUID } from 'node:crypto';
import { FieldError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import { getOwn, isObject, stringifyExact, type WireObject, type WireValue } from '../../../model/json.js';
import { headerFault } from '../../../wire/http-authorize.js';
import { encodingAt } from '../describe/file-parts.js';
import type { RequestBody } from '../describe/layout.js';
import { fieldStyle } from '../describe/parameters.js';
import { asList, asNode, asText, type Node } from '../document/node.js';
import type { SchemaView } from '../document/schema-view.js';
import { essenceOf, kindOf } from '../media-type.js';
import type { EncodedBody } from './body.js';
import { decodeBase64 } from './bytes.js';
import { toPairs, toText, verbatim } from './styles.js';
import { encodeXml } from './xml.js';

interface Part {
  content: string | Buffer;
  contentType?: string | undefined;
  name?: string;
  filename?: string | undefined;
  /** Further header lines, each with its line break. */
  headers?: string;
}

/** What the definition says of one value, and where the caller gave it. */
interface Slot {
  schema: SchemaView;
  encoding: Node;
  path: FieldPath;
  typesEachItem: boolean | undefined;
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

/** The types that a declaration lists, without its ranges. */
const concreteTypes = (declared: unknown): string[] =>
  (asText(declared) ?? '').split(/ *, */).filter((type) => /^[\w.+-]+\/[\w.+-]+(?:;[ -~]*)?$/.test(type));

function filePart(value: WireValue, { schema, encoding, path }: Slot): Part {
  const content = decodeBase64(value, path);
  const declared = asText(encoding.contentType ?? schema.all('contentMediaType')[0]) ?? '';
  const [first] = concreteTypes(declared);
  const isCertain = first === declared && first !== 'application/octet-stream';
  const start = content.toString('latin1', 0, 12);
  const found = isCertain ? undefined : SIGNATURES.find(([signature]) => signature.test(start))?.[1];
  return { content, contentType: found ?? first ?? 'application/octet-stream' };
}

function fileName(field: string, contentType = ''): string {
  const subtype = /\/([a-z\d]{2,4}|plain)(?:[;+]|$)/.exec(contentType)?.[1];
  return field.replace(/\[\]$/, '') + (subtype ? `.${subtype.replace('plain', 'txt')}` : '');
}

/** A caller has no argument for a part's headers, so only those with one possible value are sent. */
function fixedHeaders({ headers }: Node): string {
  const lines = Object.entries(asNode(headers)).map(([name, header]) => {
    const schema = asNode(asNode(header).schema);
    const value = asText(schema.const ?? (asList(schema.enum).length === 1 ? asList(schema.enum)[0] : undefined));
    return value === undefined || /^content-type$/i.test(name) || headerFault(name, value)
      ? ''
      : `${name}: ${value}\r\n`;
  });
  return lines.join('');
}

const isStructure = (value: WireValue): value is WireObject | WireValue[] =>
  typeof value === 'object' && value !== null;

function contentOf(value: WireValue, slot: Slot, name?: string): Part {
  const { schema, encoding, path } = slot;
  if (schema.isFile && !isStructure(value)) return filePart(value, slot);
  const [contentType] = concreteTypes(encoding.contentType);
  const kind = kindOf(contentType ?? '');
  if (kind === 'json') return { content: stringifyExact(value), contentType };
  if (!isStructure(value)) return { content: toText(value), contentType };
  if (kind === 'xml') return { content: encodeXml(value, schema, name, path), contentType };
  if (kind === 'multipart' && contentType) return joinParts(value, contentType, slot);
  return { content: stringifyExact(value), contentType: 'application/json' };
}

function fieldParts(name: string, value: WireValue, whole: Slot, givenName: string | undefined): Part[] {
  const encodings = asNode(whole.encoding.encoding);
  const encoding = asNode(getOwn(encodings, name));
  const field = { ...whole, schema: whole.schema.property(name), encoding, path: [...whole.path, name] };
  const isList = Array.isArray(value);
  const items = isList ? value : [value];
  const schema = isList ? field.schema.items : field.schema;
  const areFiles = schema.isFile && !items.some(isStructure);
  const headers = fixedHeaders(encoding);
  const style = areFiles ? undefined : fieldStyle(encodings, name);
  if (style) return toPairs(name, value, style, verbatim).map(([key, content]) => ({ name: key, content, headers }));
  const isOneText =
    !areFiles && !whole.typesEachItem && kindOf(concreteTypes(encoding.contentType)[0] ?? '') === 'json';
  if (isOneText) return [{ ...contentOf(value, field), name, headers }];
  return items.flatMap((item, i) => {
    if (areFiles && item === null) return [];
    const part = contentOf(item, { ...field, schema, path: isList ? [...field.path, i] : field.path }, name);
    const own = (isList ? undefined : givenName) ?? fileName(name, part.contentType);
    const filename = items.length > 1 ? `${i + 1}-${own}` : own;
    return { ...part, name, headers, filename: areFiles ? filename : undefined };
  });
}

function partsOf(value: WireValue, whole: Slot): Part[] {
  if (Array.isArray(value)) {
    return value.map((item, i) => {
      const encoding = encodingAt(whole.encoding, i);
      const slot = { ...whole, schema: whole.schema.itemAt(i), encoding, path: [...whole.path, i] };
      return { ...contentOf(item, slot), headers: fixedHeaders(encoding) };
    });
  }
  if (!isObject(value)) throw new FieldError(whole.path, 'expected an object or a list, because it is sent in parts');
  const entries = Object.entries(value);
  const named = entries.find(([name, member]) => /^file_?name$/i.test(name) && typeof member === 'string' && member);
  return entries.flatMap(([name, member]) => fieldParts(name, member, whole, named && String(named[1])));
}

/** As browsers do, so that a name cannot end its quotes or its line. */
const quoted = (text: string): string => `"${text.replace(/["\r\n\\]/g, encodeURIComponent)}"`;

function headOf({ name, filename, contentType, headers = '' }: Part): string {
  const file = filename === undefined ? '' : `; filename=${quoted(filename)}`;
  const isNamed = name !== undefined && !/^content-disposition:/im.test(headers);
  const disposition = isNamed ? `Content-Disposition: form-data; name=${quoted(name)}${file}\r\n` : '';
  return `${disposition}${contentType === undefined ? '' : `Content-Type: ${contentType}\r\n`}${headers}\r\n`;
}

function joinParts(value: WireValue, mediaType: string, whole: Slot): EncodedBody {
  const boundary = `rpc2mcp-${randomUUID()}`;
  const chunks = partsOf(value, whole).flatMap((part) => [`--${boundary}\r\n${headOf(part)}`, part.content, '\r\n']);
  const buffers = [...chunks, `--${boundary}--\r\n`].map((chunk) =>
    typeof chunk === 'string' ? Buffer.from(chunk) : chunk,
  );
  // RFC 2387 requires the `type` of `multipart/related`.
  const type = /; *type=(?:"[^"]*"|[^;]*)/i.exec(mediaType)?.[0] ?? '';
  return { contentType: `${essenceOf(mediaType)}${type}; boundary=${boundary}`, content: Buffer.concat(buffers) };
}

/** An object gives a named part for each field or list item. A list gives parts without names, in its order. */
export function encodeMultipart(value: WireValue, body: RequestBody, schema: SchemaView): EncodedBody {
  const { mediaType, encoding, positions, typesEachItem } = body;
  return joinParts(value, mediaType, { schema, encoding: { ...positions, encoding }, path: ['body'], typesEachItem });
}
