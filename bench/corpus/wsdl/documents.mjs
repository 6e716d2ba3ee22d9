// Reads a WSDL and its schemas with libxml2, so that nothing here shares a fault with the product's reader.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { XmlBufferInputProvider, XmlDocument, XsdValidator, xmlRegisterInputProvider } from 'libxml2-wasm';

export const XSD = 'http://www.w3.org/2001/XMLSchema';

const inMemory = new XmlBufferInputProvider({});
xmlRegisterInputProvider(inMemory);
let stored = 0;

/** An element as plain data. A schema's elements know it as `schema`. */
function toNode(element, schema) {
  const attributes = Object.fromEntries(element.attrs.map(({ name, value }) => [name, value]));
  const node = { tag: element.name, attributes, prefixes: element.namespaces };
  node.schema = node.tag === 'schema' || node.tag === 'definitions' ? node : schema;
  if (node.tag === 'schema') node.source = element.toString();
  node.children = element.find('*').map((child) => toNode(child, node.schema));
  return node;
}

export const childrenOf = (node, ...tags) => node?.children.filter(({ tag }) => tags.includes(tag)) ?? [];
export const childOf = (node, ...tags) => childrenOf(node, ...tags)[0];
export const namespaceOf = (node) => node.schema.attributes.targetNamespace ?? '';

/** `{namespace}name` for a name that is written in an attribute of `node`. */
export function expand(node, written) {
  const [name, prefix = ''] = written.split(':').reverse();
  return `{${node.prefixes[prefix] ?? ''}}${name}`;
}

/** A schema's text with every prefix that it inherits, and without its links to other files. */
function standalone({ source, prefixes }) {
  const declarations = Object.entries(prefixes).map(([prefix, uri]) => ` xmlns${prefix && `:${prefix}`}="${uri}"`);
  return source
    .replace(
      /^(<[\w:]+)([^>]*)/,
      (_, start, rest) => start + declarations.join('') + rest.replace(/\sxmlns(?::[\w.-]+)?="[^"]*"/g, ''),
    )
    .replace(/<(?:\w+:)?include\s[^>]*\/>|\sschemaLocation="[^"]*"/g, '');
}

export class Documents {
  /** Global declarations by `KIND {namespace}name`. */
  #declared = new Map();
  #read = new Set();
  #schemas = [];

  constructor(file) {
    this.#add(file);
  }

  all(kind) {
    return [...this.#declared].flatMap(([key, node]) => (key.startsWith(`${kind} `) ? [node] : []));
  }

  /** What an attribute of `node` names. */
  follow(kind, node, attribute) {
    const written = node.attributes[attribute];
    return written === undefined ? undefined : this.#declared.get(`${kind} ${expand(node, written)}`);
  }

  /** libxml2 reads only the first import of a namespace, so each is imported once, as a schema that includes all its parts. */
  validator() {
    const store = (text) => {
      const name = `${++stored}.xsd`;
      inMemory.addBuffer(name, Buffer.from(text));
      return name;
    };
    const byNamespace = new Map();
    for (const schema of this.#schemas) {
      const include = `<include schemaLocation="${store(standalone(schema))}"/>`;
      byNamespace.set(namespaceOf(schema), (byNamespace.get(namespaceOf(schema)) ?? '') + include);
    }
    const imports = [...byNamespace].map(([namespace, includes]) => {
      const location = store(`<schema xmlns="${XSD}" targetNamespace="${namespace}">${includes}</schema>`);
      return namespace ? `<import namespace="${namespace}" schemaLocation="${location}"/>` : includes;
    });
    // The validator reads from this document for as long as it lives.
    this.root = XmlDocument.fromString(`<schema xmlns="${XSD}">${imports.join('')}</schema>`);
    return XsdValidator.fromDoc(this.root);
  }

  #add(file) {
    if (this.#read.has(file) || !existsSync(file)) return;
    this.#read.add(file);
    const document = XmlDocument.fromBuffer(readFileSync(file));
    const root = toNode(document.root);
    document.dispose();
    const inline = childrenOf(childOf(root, 'types'), 'schema');
    this.#schemas.push(...(root.tag === 'schema' ? [root] : inline));
    for (const node of [root, ...inline].flatMap(({ children }) => children)) {
      const { name, location, schemaLocation = location } = node.attributes;
      const kind = node.tag.replace(/^(?:simple|complex)Type$/, 'type');
      if (name) this.#declared.set(`${kind} {${namespaceOf(node)}}${name}`, node);
      if (schemaLocation) this.#add(resolve(dirname(file), schemaLocation));
    }
  }
}
