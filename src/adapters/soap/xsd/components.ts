import { SetupError } from '../../../model/errors.js';
import { parseXml, type XmlElement, type XmlName } from '../../../wire/xml.js';
import { XSD_NAMESPACES } from '../namespaces.js';
import { expandedName } from './types.js';
import { wellKnownSchema } from './well-known-schemas.js';

/** One `<schema>`, or the `<definitions>` of a WSDL, which names its parts the same way. */
export interface SchemaDocument {
  readonly root: XmlElement;
  /** For messages. */
  readonly location: string;
  /** Its target namespace. One that has none takes that of the schema that includes it. */
  readonly namespace: string;
}

/** An element of a schema, with the document that gives its names their meaning. */
export interface SchemaNode {
  readonly node: XmlElement;
  readonly document: SchemaDocument;
}

export type ComponentKind = 'type' | 'element' | 'attribute' | 'group' | 'attributeGroup';

const KINDS = new Map<string, ComponentKind>([
  ['simpleType', 'type'],
  ['complexType', 'type'],
  ['element', 'element'],
  ['attribute', 'attribute'],
  ['group', 'group'],
  ['attributeGroup', 'attributeGroup'],
]);

export const placeOf = ({ node, document }: SchemaNode): string => `${document.location}:${node.line}`;

export function nameOf({ node, document }: SchemaNode): XmlName {
  return { namespace: document.namespace, name: node.attribute('name')?.trim() ?? '' };
}

/** The name that an attribute such as `type` or `ref` holds. */
export function referenceIn({ node, document }: SchemaNode, written: string): XmlName {
  const name = node.resolve(written.trim());
  const isAdopted = name.namespace === '' && document.root.attribute('targetNamespace') === undefined;
  return isAdopted ? { namespace: document.namespace, name: name.name } : name;
}

export const isTrue = (value: string | undefined): boolean => value?.trim() === 'true' || value?.trim() === '1';

/** The prose inside an element of a schema or of a WSDL, on one line. */
export function documentationOf(node: XmlElement | undefined): string | undefined {
  const prose = (node?.child('annotation') ?? node)?.child('documentation');
  return prose?.allText.replace(/\s+/g, ' ').trim() || undefined;
}

/** The global declarations of all schemas of a definition, by name and still unread. */
export class Components {
  readonly #byKind = new Map<ComponentKind, Map<string, SchemaNode>>([...KINDS.values()].map((k) => [k, new Map()]));
  /** For a declaration inside `redefine`, the one that it replaces. */
  readonly #replaced = new Map<XmlElement, SchemaNode>();
  readonly #standIns = new Set<string>();

  /** `unread` says, by namespace, why an import could not be read. */
  constructor(
    documents: readonly SchemaDocument[],
    private readonly unread: ReadonlyMap<string, SetupError>,
  ) {
    for (const document of documents) this.#add(document);
    for (const document of documents.toReversed()) {
      for (const node of document.root.childrenNamed('redefine').flatMap(({ children }) => children)) {
        this.#redefine({ node, document });
      }
    }
  }

  all(kind: ComponentKind): Iterable<SchemaNode> {
    return this.#byKind.get(kind)?.values() ?? [];
  }

  find(kind: ComponentKind, name: XmlName): SchemaNode | undefined {
    const found = this.#byKind.get(kind)?.get(expandedName(name));
    const standIn = found || this.#standIns.has(name.namespace) ? undefined : wellKnownSchema(name.namespace);
    if (standIn === undefined) return found;
    this.#standIns.add(name.namespace);
    this.#add({ root: parseXml(standIn, { maxDepth: 20 }), location: name.namespace, namespace: name.namespace });
    return this.find(kind, name);
  }

  /** What `written`, an attribute of `from`, refers to. Throws a `SetupError` if there is no such thing. */
  follow(kind: ComponentKind, written: string, from: SchemaNode): SchemaNode {
    const name = referenceIn(from, written);
    const found = this.find(kind, name) ?? this.#findUnprefixed(kind, written, from);
    if (found) return this.#outsideRedefinition(found, from);
    const unread = this.unread.get(name.namespace);
    const reason = `the ${kind} ${expandedName(name)} is not defined`;
    throw new SetupError(unread ? `${reason}, because ${unread.reason}` : reason, {
      place: placeOf(from),
      remedy: unread?.remedy ?? 'Correct the name, or import the schema that defines it.',
    });
  }

  /** Hand-written schemas leave out the prefix of their own names, which lenient stacks let pass. */
  #findUnprefixed(kind: ComponentKind, written: string, { document }: SchemaNode): SchemaNode | undefined {
    return written.includes(':') ? undefined : this.find(kind, { namespace: document.namespace, name: written.trim() });
  }

  /** A redefinition that names itself as its base, or as a group in itself, means what it replaces. */
  #outsideRedefinition(found: SchemaNode, from: SchemaNode): SchemaNode {
    const replaced = this.#replaced.get(found.node);
    if (!replaced || from.node.name === 'element') return found;
    for (let above = from.node.parent; above; above = above.parent) if (above === found.node) return replaced;
    return found;
  }

  #indexOf(node: XmlElement): Map<string, SchemaNode> | undefined {
    const kind = KINDS.get(node.name);
    return kind && XSD_NAMESPACES.includes(node.namespace) ? this.#byKind.get(kind) : undefined;
  }

  #add(document: SchemaDocument): void {
    for (const node of document.root.children) {
      const index = this.#indexOf(node);
      const key = expandedName(nameOf({ node, document }));
      if (index && !index.has(key)) index.set(key, { node, document });
    }
  }

  #redefine(component: SchemaNode): void {
    const index = this.#indexOf(component.node);
    const key = expandedName(nameOf(component));
    const replaced = index?.get(key);
    if (replaced) this.#replaced.set(component.node, replaced);
    index?.set(key, component);
  }
}
