import { getOwn } from '../../../model/json.js';
import type { JsonSchema, RefResolver } from '../../../model/operation.js';
import type { Definition } from '../document/definition.js';
import { asList, asNode, asText, type Node } from '../document/node.js';
import { SchemaView } from '../document/schema-view.js';
import { kindOf } from '../media-type.js';
import type { RequestBody } from './layout.js';

export const BYTES = { type: 'string', format: 'binary' };

/** Marks the field that names a file, and is no part itself. Its value is the file's field. */
export const NAMES_FILE = 'x-companion-of';
const FILE_NAME = { type: 'string', description: "The file's name, such as a.csv." };
const FILE_NAMES = { type: 'array', items: { type: 'string' }, description: "The files' names, such as a.csv." };

export const nameField = (file: string): string => `${file.replace(/\[\]$/, '')}_filename`;

/** The Encoding Object of a part without a name. `layout` is a Media Type Object, or the encoding of an outer part. */
export const encodingAt = (layout: Node, index: number): Node =>
  asNode(asList(layout.prefixEncoding)[index] ?? layout.itemEncoding);

/** What a part's schema must gain so that its files are plainly bytes, if anything. */
function markOf(part: SchemaView, encoding: Node, version: number): Node | undefined {
  const contentType = asText(encoding.contentType)?.split(',', 1)[0];
  const kind = contentType === undefined ? undefined : kindOf(contentType);
  if (kind === 'multipart' && part.isStructured) return marksOf(part, encoding, version);
  if (part.isFile) return part.has('format', 'binary') || part.has('type', 'file') ? undefined : BYTES;
  return part.isUntyped && (kind ? kind === 'binary' : version >= 3.1) ? BYTES : undefined;
}

function marksOf(whole: SchemaView, layout: Node, version: number): Node | undefined {
  const markOfItems = (list: SchemaView, encoding: Node): Node | undefined => {
    const items = list.all('items').length > 0 ? markOf(list.items, encoding, version) : undefined;
    return items && { items };
  };
  if (whole.has('type', 'array')) {
    const length = Math.max(...[layout.prefixEncoding, ...whole.all('prefixItems')].map((list) => asList(list).length));
    const first = Array.from({ length }, (_, i) => markOf(whole.itemAt(i), encodingAt(layout, i), version));
    const rest = markOfItems(whole, asNode(layout.itemEncoding));
    if (length === 0) return rest;
    return rest || first.some(Boolean) ? { prefixItems: first.map((mark) => mark ?? {}), ...rest } : undefined;
  }
  const marks = whole.propertyNames.flatMap((name): [string, Node][] => {
    const field = whole.property(name);
    const encoding = asNode(getOwn(asNode(layout.encoding), name));
    const mark = field.all('items').length > 0 ? markOfItems(field, encoding) : markOf(field, encoding, version);
    return mark ? [[name, mark]] : [];
  });
  return marks.length > 0 ? { properties: Object.fromEntries(marks) } : undefined;
}

/** The fields of a multipart body that hold a file or a list of files. */
export function fileFields(schema: JsonSchema, resolveRef: RefResolver): string[] {
  const view = new SchemaView([schema], resolveRef);
  return view.propertyNames.filter((name) => {
    const field = view.property(name);
    return (field.isFile || field.items.isFile) && !field.has('readOnly', true);
  });
}

/**
 * Since OpenAPI 3.1 a file has only a `contentMediaType`, or no type at all, which would not tell a caller to use
 * base64. Each file also gains a field for its name, unless the body has a field that is called so.
 */
export function withFilesMarked(schema: JsonSchema, media: Node, { resolveRef, version }: Definition): JsonSchema {
  const marks = marksOf(new SchemaView([schema], resolveRef), media, version);
  const typed = marks ? { allOf: [schema, marks] } : schema;
  const view = new SchemaView([typed], resolveRef);
  const names = fileFields(typed, resolveRef)
    .filter((file) => !view.declares(nameField(file)))
    .map((file) => [nameField(file), { ...(view.property(file).isFile ? FILE_NAME : FILE_NAMES), [NAMES_FILE]: file }]);
  return names.length > 0
    ? { allOf: [schema, ...(marks ? [marks] : []), { properties: Object.fromEntries(names) }] }
    : typed;
}

export function withAddedFiles(body: RequestBody, fields: readonly string[]): RequestBody {
  if (fields.length === 0 || body.kind !== 'multipart') return body;
  const properties = Object.fromEntries(fields.map((name) => [name, { ...BYTES, items: BYTES }]));
  return { ...body, schema: { allOf: [body.schema, { properties }] } };
}
