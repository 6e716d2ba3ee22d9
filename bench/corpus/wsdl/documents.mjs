// Reads a WSDL and its schemas with libxml2, so that nothing here shares a fault with the product's reader.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { XmlBufferInputProvider, XmlDocument, XsdValidator, xmlRegisterInputProvider } from 'libxml2-wasm';
import { xmlRegisterFsInputProviders } from 'libxml2-wasm/lib/nodejs.mjs';

export const XSD = 'http://www.w3.org/2001/XMLSchema';

const inMemory = new XmlBufferInputProvider({});
xmlRegisterFsInputProviders();
xmlRegisterInputProvider(inMemory);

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

export class Documents {
  /** Global declarations by `KIND {namespace}name`. */
  #declared = new Map();
  #read = new Set();
  #inline = [];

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

  /** libxml2 wants one schema, so one is made that imports each of those inside the WSDLs. */
  validator() {
    const store = (name, text) => {
      inMemory.addBuffer(name, Buffer.from(text));
      return name;
    };
    const byNamespace = new Map();
    for (const [index, { file, schema }] of this.#inline.entries()) {
      const declarations = Object.entries(schema.prefixes).map(
        ([prefix, uri]) => ` xmlns${prefix && `:${prefix}`}="${uri}"`,
      );
      const text = schema.source.replace(
        /^(<[\w:]+)([^>]*)/,
        (_, start, rest) => start + declarations.join('') + rest.replace(/\sxmlns(?::[\w.-]+)?="[^"]*"/g, ''),
      );
      const include = `<include schemaLocation="${store(`${file}.${index}.xsd`, text)}"/>`;
      byNamespace.set(namespaceOf(schema), (byNamespace.get(namespaceOf(schema)) ?? '') + include);
    }
    const imports = [...byNamespace].map(([namespace, includes], index) => {
      const whole = `<schema xmlns="${XSD}" targetNamespace="${namespace}">${includes}</schema>`;
      const location = store(`${this.#inline[0].file}.all.${index}.xsd`, whole);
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
    this.#inline.push(...inline.map((schema) => ({ file, schema })));
    for (const node of [root, ...inline].flatMap(({ children }) => children)) {
      const { name, location, schemaLocation = location } = node.attributes;
      if (name)
        this.#declared.set(
          `${node.tag.replace(/\w+Type/, (tag) => (tag === 'portType' ? tag : 'type'))} {${namespaceOf(node)}}${name}`,
          node,
        );
      if (schemaLocation) this.#add(resolve(dirname(file), schemaLocation));
    }
  }
}
