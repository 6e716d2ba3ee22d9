import { FieldError } from '../model/errors.js';
import type { FieldPath } from '../model/field-path.js';
import { asText, getOwn, isObject, type Json, type JsonObject, setOwn, type WireValue } from '../model/json.js';
import type { XmlElement } from './xml.js';
import { escapeAttribute, escapeContent, isXmlName } from './xml-text.js';

// XML without a schema, as JSON: `<a n="1"><b>x</b><b>y</b></a>` is `{"a": {"b": ["x", "y"], "@n": "1"}}`.

export const PLAIN_TEXT_KEY = '#text';

/** An element's content. Names keep their prefixes, and every value stays text. */
export function plainValueOf(element: XmlElement): Json {
  const { attributes, text, hasChildren } = element;
  const object: JsonObject = {};
  for (const child of element.eachChild()) {
    const earlier = getOwn(object, child.tag);
    if (Array.isArray(earlier)) earlier.push(plainValueOf(child));
    else setOwn(object, child.tag, earlier === undefined ? plainValueOf(child) : [earlier, plainValueOf(child)]);
  }
  const names = Object.keys(attributes);
  if (!hasChildren && names.length === 0) return text;
  if (hasChildren ? text.trim() : text) object[PLAIN_TEXT_KEY] = text;
  for (const name of names) object[`@${name}`] = attributes[name] ?? '';
  return object;
}

export function plainDocumentOf(root: XmlElement): JsonObject {
  return Object.fromEntries([[root.tag, plainValueOf(root)]]);
}

function checkedName(name: string, path: FieldPath, allowsPrefix: boolean): string {
  const parts = name.split(':');
  if (parts.length <= (allowsPrefix ? 2 : 1) && parts.every(isXmlName)) return name;
  throw new FieldError(path, `${JSON.stringify(name)} cannot be the name of an XML element or attribute`);
}

/** The inverse of `plainValueOf`. A list gives one element for each item, and `null` gives none. */
export function writePlainElement(name: string, value: WireValue, path: FieldPath, allowsPrefix: boolean): string {
  if (value === null) return '';
  if (Array.isArray(value)) {
    return value.map((item, index) => writePlainElement(name, item, [...path, index], allowsPrefix)).join('');
  }
  const tag = checkedName(name, path, allowsPrefix);
  let attributes = '';
  let content = '';
  for (const [key, member] of Object.entries(isObject(value) ? value : { [PLAIN_TEXT_KEY]: value })) {
    const at = isObject(value) ? [...path, key] : path;
    if (member === null) continue;
    if (key === PLAIN_TEXT_KEY) content += escapeContent(asText(member), at);
    else if (!key.startsWith('@')) content += writePlainElement(key, member, at, allowsPrefix);
    else attributes += ` ${checkedName(key.slice(1), at, allowsPrefix)}="${escapeAttribute(asText(member), at)}"`;
  }
  return `<${tag}${attributes}>${content}</${tag}>`;
}
