import { getOwn } from '../../../model/json.js';
import type { JsonSchema } from '../../../model/operation.js';
import { asList, asNode, asText, type Node } from '../document/node.js';
import type { SchemaView } from '../document/schema-view.js';
import { kindOf } from '../media-type.js';

export const BYTES = { type: 'string', format: 'binary' };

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

/** Since OpenAPI 3.1 a file has only a `contentMediaType`, or no type at all, which would not tell a caller to use base64. */
export function withFilesMarked(schema: JsonSchema, view: SchemaView, media: Node, version: number): JsonSchema {
  const marks = marksOf(view, media, version);
  return marks ? { allOf: [schema, marks] } : schema;
}
