import { getOwn, type Json, type JsonObject, setOwn } from '../../../model/json.js';
import type { RedactedNames } from '../../../model/service.js';
import type { Limits } from '../../../model/service-settings.js';
import { tooDeep } from '../../../wire/decode.js';
import {
  isNamespaceDeclaration,
  tryParseXml,
  withoutPrefix,
  XmlDepthError,
  type XmlElement,
} from '../../../wire/xml.js';
import { plainDocumentOf } from '../../../wire/xml-json.js';
import { XSI_NAMESPACE } from '../../../wire/xml-text.js';
import { nodeTypeOf, xmlOf } from '../describe/xml-members.js';
import { asText } from '../document/node.js';
import type { SchemaView } from '../document/schema-view.js';

/** Where a property stands in XML. */
interface Member {
  key: string;
  /** Of one element. For a list without a wrapper that is one item. */
  schema: SchemaView;
  isRepeated: boolean;
}

/** What a schema says about an element, worked out once for all elements that have it. */
interface Layout {
  items: SchemaView | undefined;
  isObject: boolean;
  readText(text: string): Json;
  elements: Map<string, Member>;
  attributes: Map<string, Member>;
  text: Member | undefined;
  /** For what the schema does not declare. */
  others: SchemaView;
}

const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
const BOOLEANS: Readonly<Record<string, boolean>> = { true: true, 1: true, false: false, 0: false };

function textReader(schema: SchemaView): Layout['readText'] {
  const isNumber = (schema.has('type', 'integer') || schema.has('type', 'number')) && !schema.has('format', 'decimal');
  const isBoolean = schema.has('type', 'boolean');
  if (schema.has('type', 'string') || !(isNumber || isBoolean)) return (text) => text;
  return (text) => {
    const written = text.trim();
    if (written === '') return null;
    if (!isNumber || !NUMBER.test(written)) return (isBoolean ? getOwn(BOOLEANS, written) : undefined) ?? text;
    const isExact = /[.eE]/.test(written) ? Number.isFinite(Number(written)) : Number.isSafeInteger(Number(written));
    return isExact ? Number(written) : written;
  };
}

const isList = (schema: SchemaView): boolean => schema.has('type', 'array') || schema.all('items').length > 0;

function layoutOf(schema: SchemaView): Layout {
  const layout: Layout = {
    items: isList(schema) ? schema.items : undefined,
    isObject: schema.isStructured,
    readText: textReader(schema),
    elements: new Map(),
    attributes: new Map(),
    text: undefined,
    others: schema.property('#others'),
  };
  for (const key of schema.propertyNames) {
    const property = schema.property(key);
    const xml = xmlOf(property);
    const nodeType = nodeTypeOf(xml, isList(property));
    const isRepeated = nodeType === 'none' && isList(property);
    const member = { key, schema: isRepeated ? property.items : property, isRepeated };
    const name = withoutPrefix(asText(xmlOf(member.schema).name) ?? asText(xml.name) ?? key);
    if (nodeType === 'text' || nodeType === 'cdata') layout.text = member;
    else layout[nodeType === 'attribute' ? 'attributes' : 'elements'].set(name, member);
  }
  return layout;
}

/** Reads elements as the JSON that their schema describes. Whatever strays from it is kept, as text. */
class TypedReader {
  readonly #layouts = new Map<SchemaView, Layout>();

  constructor(private readonly redacted: RedactedNames | undefined) {}

  /** The root has no key, unless `redact` needs one to hide it. */
  readRoot(root: XmlElement, schema: SchemaView): Json {
    const value = this.read(root, schema, true);
    return this.redacted?.hides(root.name) ? { [root.name]: value } : value;
  }

  /** Nor has a list's item. In the middle of a path, `redact` already knows the name that the schema declares. */
  #readItem(item: XmlElement, schema: SchemaView, isInRoot: boolean): Json {
    const { name } = item;
    const value = this.read(item, schema);
    const isOnPath =
      !isInRoot && this.redacted?.leadsThrough(name) && name !== withoutPrefix(asText(xmlOf(schema).name) ?? '');
    return isOnPath || this.redacted?.hides(name) ? { [name]: value } : value;
  }

  read(element: XmlElement, schema: SchemaView, isRoot = false): Json {
    if (/^(?:true|1)$/.test(element.attribute('nil', XSI_NAMESPACE) ?? '')) return null;
    const layout = this.#layout(schema);
    const { items } = layout;
    const hasText = element.text.trim() !== '';
    if (items && !hasText) return Array.from(element.eachChild(), (child) => this.#readItem(child, items, isRoot));
    const attributes = Object.entries(element.attributes).filter(
      ([name]) =>
        !isNamespaceDeclaration(name) && !(name.includes(':') && element.resolve(name).namespace === XSI_NAMESPACE),
    );
    const isScalar = !layout.isObject && (attributes.length === 0 || !schema.isUntyped);
    if (isScalar && !element.hasChildren) return layout.readText(element.text);

    const object = this.#readChildren(element, layout);
    const add = (member: Member | undefined, strayKey: string, text: string): void => {
      const key = member?.key ?? strayKey;
      const value = member ? this.#layout(member.schema).readText(text) : text;
      setOwn(object, Object.hasOwn(object, key) ? `${key}_attribute` : key, value);
    };
    if (hasText) add(layout.text, Object.hasOwn(object, 'value') ? '#text' : 'value', element.text);
    for (const [name, text] of attributes) add(layout.attributes.get(withoutPrefix(name)), withoutPrefix(name), text);
    return object;
  }

  #readChildren(element: XmlElement, { elements, others }: Layout): JsonObject {
    const found = new Map<string, { values: Json[]; isRepeated: boolean }>();
    for (const child of element.eachChild()) {
      const { key = child.name, schema = others, isRepeated = false } = elements.get(child.name) ?? {};
      const field = found.get(key) ?? { values: [], isRepeated };
      field.values.push(this.read(child, schema));
      found.set(key, field);
    }
    const object: JsonObject = {};
    for (const [key, { values, isRepeated }] of found)
      setOwn(object, key, isRepeated || values.length > 1 ? values : (values[0] ?? null));
    return object;
  }

  #layout(schema: SchemaView): Layout {
    const layout = this.#layouts.get(schema) ?? layoutOf(schema);
    this.#layouts.set(schema, layout);
    return layout;
  }
}

/**
 * With a schema, the root's content as that describes it. Without one, elements become keys, attributes `@name`, and
 * every value stays text. `undefined` for malformed XML.
 */
export function readXmlReply(
  text: string,
  schema: SchemaView | undefined,
  limits: Limits,
  redacted?: RedactedNames,
): Json | undefined {
  try {
    const root = tryParseXml(text, { maxDepth: limits.valueDepth + 1, trim: !schema });
    return root && (schema ? new TypedReader(redacted).readRoot(root, schema) : plainDocumentOf(root));
  } catch (error) {
    throw error instanceof XmlDepthError ? tooDeep(limits) : error;
  }
}
