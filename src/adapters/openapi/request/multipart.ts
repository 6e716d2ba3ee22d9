import { randomUUID } from 'node:crypto';
import { FieldError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import {
  getOwn,
  isObject,
  stringifyExact,
  tryParseWire,
  type WireObject,
  type WireValue,
} from '../../../model/json.js';
import { headerFault } from '../../../wire/http-fields.js';
import { encodingAt, NAMES_FILE, nameField } from '../describe/file-parts.js';
import type { EncodedBody, RequestBody } from '../describe/layout.js';
import { fieldStyle } from '../describe/parameters.js';
import { asList, asNode, asText, type Node } from '../document/node.js';
import type { SchemaView } from '../document/schema-view.js';
import { essenceOf, kindOf } from '../media-type.js';
import { checkedFileName, concreteTypes, decodeBase64, defaultFileName, fileType } from './files.js';
import { isStructure, toPairs, toText, verbatim } from './styles.js';
import type { NameGuard, WireName } from './wire-names.js';
import { encodeXml } from './xml.js';

interface Part {
  content: string | Buffer;
  contentType?: string | undefined;
  name?: WireName;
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

function filePart(value: WireValue, { schema, encoding, path }: Slot, filename: string | undefined): Part {
  const content = decodeBase64(value, path);
  const declared = asText(encoding.contentType ?? schema.all('contentMediaType')[0]) ?? '';
  return { content, contentType: fileType(content, declared, filename) };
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

/**
 * OpenAPI puts a string in a JSON part in quotes. But definitions also declare a string where they ask for an object
 * "serialized as JSON", and no server wants that text quoted again.
 */
const isJsonDocument = (value: WireValue): value is string =>
  typeof value === 'string' && /^\s*[[{]/.test(value) && tryParseWire(value) !== undefined;

function contentOf(value: WireValue, slot: Slot, name?: string): Part {
  const { schema, encoding, path } = slot;
  if (schema.isFile && !isStructure(value)) return filePart(value, slot, undefined);
  const [contentType] = concreteTypes(encoding.contentType);
  const kind = kindOf(contentType ?? '');
  if (kind === 'json') return { content: isJsonDocument(value) ? value : stringifyExact(value), contentType };
  if (!isStructure(value)) return { content: toText(value), contentType };
  if (kind === 'xml') return { content: encodeXml(value, schema, name, path), contentType };
  if (kind === 'multipart' && contentType) return joinParts(partsOf(value, slot), contentType);
  return { content: stringifyExact(value), contentType: 'application/json' };
}

/** The names that a caller gave the files of a field, or else the name that the form has a field for. */
function givenNames(file: string, fields: WireObject, { schema, path }: Slot): (string | undefined)[] {
  const field = nameField(file);
  const given = schema.property(field).has(NAMES_FILE, file) ? getOwn(fields, field) : undefined;
  const names = [given].flat().map((name) => checkedFileName(name, [...path, field]));
  if (names.some(Boolean) || Array.isArray(fields[file])) return names;
  const own = Object.entries(fields).find(
    ([key, name]) => /^file_?name$/i.test(key) && typeof name === 'string' && name,
  );
  return own ? [String(own[1])] : [];
}

function fieldParts(name: string, value: WireValue, fields: WireObject, whole: Slot): Part[] {
  const encodings = asNode(whole.encoding.encoding);
  const encoding = asNode(getOwn(encodings, name));
  const field = { ...whole, schema: whole.schema.property(name), encoding, path: [...whole.path, name] };
  const isList = Array.isArray(value);
  const items = isList ? value : [value];
  const schema = isList ? field.schema.items : field.schema;
  const areFiles = schema.isFile && !items.some(isStructure);
  const headers = fixedHeaders(encoding);
  const style = areFiles ? undefined : fieldStyle(encodings, name);
  if (style) return toPairs(name, value, style, verbatim).map((pair) => ({ name: pair, content: pair.text, headers }));
  const named = { name: { key: name, path: [name] }, headers };
  const isOneText =
    !areFiles && !whole.typesEachItem && kindOf(concreteTypes(encoding.contentType)[0] ?? '') === 'json';
  if (isOneText) return [{ ...contentOf(value, field), ...named }];
  const filenames = areFiles ? givenNames(name, fields, whole) : [];
  return items.flatMap((item, i) => {
    const slot = { ...field, schema, path: isList ? [...field.path, i] : field.path };
    if (!areFiles) return { ...contentOf(item, slot, name), ...named };
    if (item === null) return [];
    const part = filePart(item, slot, filenames[i]);
    const number = items.length > 1 ? `${i + 1}-` : '';
    return { ...part, ...named, filename: filenames[i] ?? number + defaultFileName(name, part.contentType) };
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
  return Object.entries(value)
    .filter(([name]) => whole.schema.property(name).all(NAMES_FILE).length === 0)
    .flatMap(([name, member]) => fieldParts(name, member, value, whole));
}

/** As browsers do, so that a name cannot end its quotes or its line. */
const quoted = (text: string): string => `"${text.replace(/["\r\n\\]/g, encodeURIComponent)}"`;

function headOf({ name, filename, contentType, headers = '' }: Part): string {
  const file = filename === undefined ? '' : `; filename=${quoted(filename)}`;
  const isNamed = name !== undefined && !/^content-disposition:/im.test(headers);
  const disposition = isNamed ? `Content-Disposition: form-data; name=${quoted(name.key)}${file}\r\n` : '';
  return `${disposition}${contentType === undefined ? '' : `Content-Type: ${contentType}\r\n`}${headers}\r\n`;
}

function joinParts(parts: readonly Part[], mediaType: string): EncodedBody {
  const boundary = `rpc2mcp-${randomUUID()}`;
  const chunks = parts.flatMap((part) => [`--${boundary}\r\n${headOf(part)}`, part.content, '\r\n']);
  const buffers = [...chunks, `--${boundary}--\r\n`].map((chunk) =>
    typeof chunk === 'string' ? Buffer.from(chunk) : chunk,
  );
  // RFC 2387 requires the `type` of `multipart/related`.
  const type = /; *type=(?:"[^"]*"|[^;]*)/i.exec(mediaType)?.[0] ?? '';
  return { contentType: `${essenceOf(mediaType)}${type}; boundary=${boundary}`, content: Buffer.concat(buffers) };
}

/** An object gives a named part for each field or list item. A list gives parts without names, in its order. */
export function encodeMultipart(
  value: WireValue,
  body: RequestBody,
  schema: SchemaView,
  guard: NameGuard,
): EncodedBody {
  const { mediaType, encoding, positions, typesEachItem } = body;
  const parts = partsOf(value, { schema, encoding: { ...positions, encoding }, path: ['body'], typesEachItem });
  guard.check(
    'body',
    parts.flatMap(({ name }) => name ?? []),
  );
  return joinParts(parts, mediaType);
}

export function encodeOnePart(key: string, content: Buffer, mediaType: string): EncodedBody {
  const contentType = fileType(content, '', undefined);
  const part = { name: { key, path: [] }, content, contentType, filename: defaultFileName(key, contentType) };
  return joinParts([part], mediaType);
}
