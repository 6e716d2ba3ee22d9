import type { XmlElement, XmlName } from '../../../wire/xml.js';
import { type Components, documentationOf, nameOf, type SchemaNode } from './components.js';
import { type ElementDeclaration, type Facets, LIMIT_FACETS, type SchemaType, type SimpleType } from './types.js';

/** What reading one type needs of all the others. */
export interface TypeSource {
  readonly components: Components;
  readType(declared: SchemaNode): SchemaType;
  typeNamed(written: string, from: SchemaNode): SchemaType;
  typeOf(from: SchemaNode, attribute: string): SchemaType | undefined;
  asSimple(type: SchemaType | undefined, from: SchemaNode): SimpleType;
  readElement(declared: SchemaNode, namespace: string): ElementDeclaration;
  substitutesFor(head: SchemaNode): ElementDeclaration[];
  once<T>(declared: SchemaNode, read: () => T): T;
}

export function typeNameOf(declared: SchemaNode): XmlName | undefined {
  return declared.node.attribute('name') === undefined ? undefined : nameOf(declared);
}

const valuesOf = (restriction: XmlElement, facet: string): string[] =>
  restriction.childrenNamed(facet).flatMap((child) => child.attribute('value') ?? []);

/** `base` with the facets inside `restriction`. */
export function restrict(base: SimpleType, restriction: XmlElement): SimpleType {
  const facets: Facets = { ...base.facets };
  for (const facet of LIMIT_FACETS) {
    const limit = restriction.child(facet)?.attribute('value');
    if (limit !== undefined) facets[facet] = limit.trim();
  }
  const enumeration = valuesOf(restriction, 'enumeration');
  if (enumeration.length > 0) {
    facets.enumeration = enumeration;
    facets.meanings = restriction.childrenNamed('enumeration').map(documentationOf);
  }
  const patterns = valuesOf(restriction, 'pattern');
  if (patterns.length > 0) facets.patterns = [patterns, ...(facets.patterns ?? [])];
  return { ...base, facets };
}

function readDerivation({ node, document }: SchemaNode, source: TypeSource): SimpleType {
  const inner = node.child('restriction') ?? node.child('list') ?? node.child('union') ?? node;
  const derivation = { node: inner, document };
  const simple = (type: SchemaType | undefined): SimpleType => source.asSimple(type, derivation);
  if (inner.name === 'restriction') return restrict(simple(source.typeOf(derivation, 'base')), inner);
  if (inner.name === 'list') return { ...simple(undefined), item: simple(source.typeOf(derivation, 'itemType')) };
  const named = inner.attribute('memberTypes')?.match(/\S+/g) ?? [];
  const members = [
    ...named.map((written) => source.typeNamed(written, derivation)),
    ...inner.childrenNamed('simpleType').map((child) => source.readType({ node: child, document })),
  ].map(simple);
  // A union of unions is the union of all their members, unless it narrows them.
  const flat = members.flatMap((member) => (member.facets.enumeration ? member : (member.members ?? member)));
  return { ...simple(undefined), members: flat.length > 0 ? [...new Set(flat)] : undefined };
}

export function readSimpleType(declared: SchemaNode, source: TypeSource): SimpleType {
  const type = readDerivation(declared, source);
  return {
    ...type,
    name: typeNameOf(declared) ?? type.name,
    documentation: documentationOf(declared.node) ?? type.documentation,
  };
}
