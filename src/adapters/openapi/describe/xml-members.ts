// Where the properties of a schema stand in XML.
import { isObject } from '../../../model/json.js';
import type { RefResolver, RenamedField } from '../../../model/operation.js';
import { asNode, asText, type Node } from '../document/node.js';
import { SchemaView } from '../document/schema-view.js';

/** The XML Object of a schema; the nearest part wins for each key. */
export const xmlOf = (schema: SchemaView): Node => Object.assign({}, ...schema.all('xml').map(asNode).reverse());

/** OpenAPI 3.2's `nodeType`, or what the older keys say. */
export function nodeTypeOf(xml: Node, isList: boolean): unknown {
  if (xml.nodeType !== undefined) return xml.nodeType;
  if (xml.attribute) return 'attribute';
  if (xml['x-text']) return 'text';
  return isList && !xml.wrapped ? 'none' : 'element';
}

/** Each element, attribute or text at any depth that is read under another key. A list's items count as the list. */
export function renamedMembers(root: Node, resolveRef: RefResolver): RenamedField[] {
  const renamed: RenamedField[] = [];
  const schemas = new Set([root]);
  for (const node of schemas) {
    const schema = new SchemaView([node], resolveRef);
    for (const key of schema.propertyNames) {
      const property = schema.property(key);
      const xml = xmlOf(property);
      const isText = ['text', 'cdata'].includes(String(nodeTypeOf(xml, false)));
      for (const name of [isText ? '#text' : asText(xml.name), asText(xmlOf(property.items).name)])
        if (name !== undefined && name !== key) renamed.push({ name, key });
    }
    const properties = schema.all('properties').flatMap((each) => Object.values(asNode(each)));
    for (const inner of [...properties, ...schema.all('items'), ...schema.all('additionalProperties')])
      if (isObject(inner)) schemas.add(inner);
  }
  return renamed;
}
