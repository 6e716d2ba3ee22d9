import { SetupError } from '../../../model/errors.js';
import type { XmlElement } from '../../../wire/xml.js';
import { SECURITY_UTILITY, WSDL } from '../namespaces.js';
import { Components, nameOf, placeOf, referenceIn, type SchemaNode } from '../xsd/components.js';
import { Schemas } from '../xsd/schemas.js';
import { expandedName } from '../xsd/types.js';
import type { WsdlDocuments } from './load-documents.js';

type PartKind = 'message' | 'portType' | 'binding' | 'service';

/** The children that belong to WSDL itself. An extension may use the same name, as `soap:operation` does. */
export function wsdlChildren({ node, document }: SchemaNode, name: string): SchemaNode[] {
  const own = node.children.filter((child) => child.name === name && child.namespace === WSDL);
  return own.map((child) => ({ node: child, document }));
}

export function extensionOf(node: XmlElement | undefined, name: string, namespace: string): XmlElement | undefined {
  return node?.children.find((child) => child.name === name && child.namespace === namespace);
}

/** The parts of all documents of a definition, by name. */
export class Wsdl {
  readonly schemas: Schemas;
  /** Of every document, the WSDLs first. */
  readonly roots: readonly XmlElement[];
  readonly #parts = new Map<PartKind, Map<string, SchemaNode>>();
  readonly #unread: ReadonlyMap<string, SetupError>;

  constructor(readonly documents: WsdlDocuments) {
    this.#unread = new Map(documents.unread.map(({ namespace, error }) => [namespace, error]));
    this.roots = [...documents.wsdls, ...documents.schemas].map(({ root }) => root);
    this.schemas = new Schemas(new Components(documents.schemas, this.#unread));
  }

  all(kind: PartKind): SchemaNode[] {
    return this.documents.wsdls.flatMap((document) => wsdlChildren({ node: document.root, document }, kind));
  }

  /** What an attribute of `from` refers to. Throws a `SetupError` if there is no such thing. */
  follow(kind: PartKind, attribute: string, from: SchemaNode): SchemaNode {
    const parts = this.#parts.get(kind) ?? new Map(this.all(kind).map((part) => [expandedName(nameOf(part)), part]));
    this.#parts.set(kind, parts);
    const name = referenceIn(from, from.node.attribute(attribute) ?? '');
    const found =
      parts.get(expandedName(name)) ??
      // Hand-written WSDLs often leave out the prefix of their own names.
      (this.#unread.has(name.namespace)
        ? undefined
        : parts.get(expandedName({ ...name, namespace: from.document.namespace })));
    if (found) return found;
    const unread = this.#unread.get(name.namespace);
    const reason = `the ${kind} ${expandedName(name)} is not defined`;
    throw new SetupError(unread ? `${reason}, because ${unread.reason}` : reason, {
      place: placeOf(from),
      remedy: unread?.remedy ?? 'Correct the name, or import the WSDL that defines it.',
    });
  }

  /** The policy that a reference such as `#Secure` names. */
  findPolicy(uri: string): XmlElement | undefined {
    const id = uri.slice(uri.indexOf('#') + 1);
    const isNamed = (policy: XmlElement): boolean =>
      policy.attribute('Name') === uri ||
      (policy.attribute('Id', SECURITY_UTILITY) ?? policy.attributes['xml:id'] ?? policy.attribute('Id')) === id;
    return this.documents.wsdls.flatMap(({ root }) => root.childrenNamed('Policy')).find(isNamed);
  }
}
