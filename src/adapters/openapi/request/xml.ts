import { FieldError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import { getOwn, isObject, type WireObject, type WireValue } from '../../../model/json.js';
import { escapeAttribute, escapeContent, XSI_NAMESPACE } from '../../../wire/xml-text.js';
import { nodeTypeOf, xmlOf } from '../describe/xml-members.js';
import { asText, type Node } from '../document/node.js';
import type { SchemaView } from '../document/schema-view.js';
import { toText } from './styles.js';

const NAME = /^[\p{L}_][\p{L}\p{N}_.:-]*$/u;

function qualified(xml: Node, fallback: string, path: FieldPath): string {
  const name = [asText(xml.prefix), asText(xml.name) ?? fallback].filter(Boolean).join(':');
  if (NAME.test(name)) return name;
  throw new FieldError(path, `${JSON.stringify(name)} cannot be the name of an XML element or attribute`);
}

/** An element in the making. Attributes are keyed by name, so a namespace is declared once. */
interface Element {
  attributes: Map<string, string>;
  content: string;
}

function declareNamespace({ attributes }: Element, { prefix, namespace }: Node, path: FieldPath): void {
  if (typeof namespace !== 'string') return;
  attributes.set(asText(prefix) ? `xmlns:${prefix}` : 'xmlns', escapeAttribute(namespace, path));
}

/** An undeclared key that is a property's `xml.name` would set that property, past its checks and the mapping's. */
function refuseSecondNames(value: WireObject, schema: SchemaView, path: FieldPath): void {
  const undeclared = Object.keys(value).filter((key) => !schema.declares(key));
  for (const property of undeclared.length > 0 ? schema.propertyNames : []) {
    const tag = asText(xmlOf(schema.property(property)).name) ?? property;
    const key = undeclared.find((each) => each.replace(/^.*:/, '') === tag);
    if (key !== undefined) throw new FieldError([...path, key], `it would be sent as the field ${property}`);
  }
}

function fill(element: Element, name: string, value: WireValue, schema: SchemaView, path: FieldPath): void {
  if (Array.isArray(value)) {
    const items = schema.all('prefixItems').length > 0 ? undefined : schema.items;
    for (const [i, item] of value.entries()) append(element, name, item, items ?? schema.itemAt(i), [...path, i]);
  } else if (isObject(value)) {
    refuseSecondNames(value, schema, path);
    // A sequence in an XML Schema fixes the order, so follow the definition's and not the caller's.
    for (const key of new Set([...schema.propertyNames, ...Object.keys(value)])) {
      const member = getOwn(value, key);
      if (member !== undefined) append(element, key, member, schema.property(key), [...path, key]);
    }
  } else element.content += escapeContent(toText(value), path);
}

function toElement(name: string, value: WireValue, schema: SchemaView, path: FieldPath): string {
  const xml = xmlOf(schema);
  const tag = qualified(xml, name, path);
  const element: Element = { attributes: new Map(), content: '' };
  declareNamespace(element, xml, path);
  if (value === null) element.attributes.set('xmlns:xsi', XSI_NAMESPACE).set('xsi:nil', 'true');
  else fill(element, asText(xml.name) ?? name, value, schema, path);
  const attributes = [...element.attributes].map(([key, text]) => ` ${key}="${text}"`).join('');
  return `<${tag}${attributes}>${element.content}</${tag}>`;
}

function append(parent: Element, name: string, value: WireValue, schema: SchemaView, path: FieldPath): void {
  const xml = xmlOf(schema);
  const nodeType = nodeTypeOf(xml, value === null ? schema.has('type', 'array') : Array.isArray(value));
  // Only an element can say that it is null.
  if (value === null && nodeType !== 'element') return;
  if (nodeType === 'attribute') {
    if (xml.prefix) declareNamespace(parent, xml, path);
    parent.attributes.set(qualified(xml, name, path), escapeAttribute(toText(value), path));
  } else if (nodeType === 'element') parent.content += toElement(name, value, schema, path);
  else fill(parent, name, value, schema, path);
}

/** The root is named by `xml.name`, else after the schema that the body refers to. */
export function encodeXml(value: WireValue, schema: SchemaView, name = 'root', path: FieldPath = ['body']): string {
  const component = /[/#]([A-Za-z_][\w.-]*)$/.exec(asText(schema.all('$ref')[0]) ?? '')?.[1];
  return `<?xml version="1.0" encoding="UTF-8"?>\n${toElement(component ?? name, value, schema, path)}`;
}
