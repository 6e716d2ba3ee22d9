import { SetupError } from '../../../model/errors.js';
import type { XmlElement } from '../../../wire/xml.js';
import { AnnotationIndex } from './annotations.js';
import { type CsdlDocument, type CsdlDocuments, namespaceOf, withoutCollection } from './documents.js';
import { type EdmProperty, type EdmType, isStructured, type StructuredType } from './types.js';

/** A child of a schema, with its qualified name. */
export interface SchemaMember {
  name: string;
  element: XmlElement;
  document: CsdlDocument;
}

const TYPE_ELEMENTS = new Set(['EntityType', 'ComplexType', 'EnumType', 'TypeDefinition']);
const MAX_BASE_TYPES = 100;

/** The value of `read`, or `undefined` where it meets a broken type. */
export function unlessBroken<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof SetupError) return undefined;
    throw error;
  }
}

/** The types of a service. Each is read when it is first needed, so a broken one costs only what uses it. */
export class EdmModel {
  /** Versions 1 to 3 are all spoken to as 2. */
  readonly version: 2 | 4;
  readonly annotations: AnnotationIndex;
  readonly members: SchemaMember[] = [];
  readonly #byName = new Map<string, SchemaMember>();
  readonly #derived = new Map<string, string[]>();
  readonly #types = new Map<string, EdmType>();

  constructor(readonly documents: CsdlDocuments) {
    this.version = documents.all[0]?.root.attributes.Version?.startsWith('4') ? 4 : 2;
    this.annotations = new AnnotationIndex(documents.all);
    for (const document of documents.all)
      for (const schema of document.schemas)
        for (const element of schema.children) this.#declare(schema.attributes.Namespace ?? '', element, document);
  }

  #declare(namespace: string, element: XmlElement, document: CsdlDocument): void {
    const { Name, BaseType } = element.attributes;
    if (!Name) return;
    const member = { name: `${namespace}.${Name}`, element, document };
    this.members.push(member);
    const isNamed = TYPE_ELEMENTS.has(element.name) || element.name === 'Association';
    if (!isNamed || this.#byName.has(member.name)) return;
    this.#byName.set(member.name, member);
    if (!BaseType) return;
    const base = document.qualify(BaseType);
    const siblings = this.#derived.get(base) ?? [];
    siblings.push(member.name);
    this.#derived.set(base, siblings);
  }

  /** `place` is where the name is used. */
  type(name: string, place?: string, depth = 0): EdmType {
    const known = this.#types.get(name);
    if (known) return known;
    if (name.startsWith('Edm.')) return { kind: 'primitive', name: name.slice(4) };
    const member = this.#byName.get(name);
    if (!member || !TYPE_ELEMENTS.has(member.element.name)) throw this.#missing(name, place);
    if (depth > MAX_BASE_TYPES)
      throw new SetupError(`the type ${name} is derived from itself`, { place, remedy: 'Correct its BaseType.' });
    const type = this.#read(member, depth);
    this.#types.set(name, type);
    return type;
  }

  structured(name: string, place?: string, depth = 0): StructuredType {
    const type = this.type(name, place, depth);
    if (isStructured(type)) return type;
    throw new SetupError(`${name} is not an entity type or a complex type`, { place, remedy: 'Correct the metadata.' });
  }

  /** The types that are derived from this one, directly or not. Broken ones are left out. */
  subtypesOf({ name }: StructuredType): StructuredType[] {
    const subtypes = this.#derived.get(name)?.flatMap((each) => unlessBroken(() => this.structured(each)) ?? []) ?? [];
    return subtypes.flatMap((subtype) => [subtype, ...this.subtypesOf(subtype)]);
  }

  /** The type that a payload names, as `#Sales.Farm`, if that is `declared` or derived from it. */
  subtype(declared: StructuredType, written: string): StructuredType | undefined {
    const name = written.slice(written.indexOf('#') + 1);
    if (name === declared.name) return declared;
    const qualified = this.documents.all[0]?.qualify(name) ?? name;
    const type = this.#byName.has(qualified) ? unlessBroken(() => this.structured(qualified)) : undefined;
    return type?.lineage.includes(declared.name) ? type : undefined;
  }

  /** Reads an element that has a type. `targets` are its names for annotations. */
  property(element: XmlElement, document: CsdlDocument, targets: readonly string[], written?: string): EdmProperty {
    const { Name = '', Nullable, Relationship } = element.attributes;
    const end = Relationship === undefined ? undefined : this.#associationEnd(element, document);
    const typeName = end ?? document.qualify(written ?? element.attributes.Type ?? '');
    const itemName = withoutCollection(typeName);
    let type: EdmType | undefined;
    return {
      name: Name,
      type: () => {
        type ??= this.type(itemName, document.placeOf(element));
        return type;
      },
      isCollection: itemName !== typeName,
      isNullable: Nullable !== 'false',
      isNavigation: element.name === 'NavigationProperty',
      foreignKeys: this.#foreignKeys(element, document),
      element,
      terms: this.annotations.of(element, document, ...targets),
    };
  }

  #foreignKeys(element: XmlElement, document: CsdlDocument): string[] {
    const { Relationship, FromRole } = element.attributes;
    if (Relationship === undefined)
      return element.childrenNamed('ReferentialConstraint').flatMap(({ attributes }) => attributes.Property ?? []);
    const association = this.#byName.get(document.qualify(Relationship))?.element;
    const dependent = association?.child('ReferentialConstraint')?.child('Dependent');
    const own = dependent && dependent.attributes.Role === FromRole ? dependent.childrenNamed('PropertyRef') : [];
    return own.flatMap(({ attributes }) => attributes.Name ?? []);
  }

  /** In version 2, a navigation property has its type from one end of an association. */
  #associationEnd({ attributes }: XmlElement, document: CsdlDocument): string {
    const name = document.qualify(attributes.Relationship ?? '');
    const association = this.#byName.get(name);
    const end = association?.element.childrenNamed('End').find((each) => each.attributes.Role === attributes.ToRole);
    if (!association || !end) return name;
    const type = association.document.qualify(end.attributes.Type ?? '');
    return end.attributes.Multiplicity === '*' ? `Collection(${type})` : type;
  }

  #missing(name: string, place: string | undefined): SetupError {
    const unread = this.documents.unread.find(({ namespaces }) => namespaces.includes(namespaceOf(name)))?.error;
    const reason = `the type ${name || '(no name)'} is not defined${unread ? `, and ${unread.reason}` : ''}`;
    return new SetupError(reason, { place, remedy: unread?.remedy ?? 'Correct the metadata.' });
  }

  #read({ name, element, document }: SchemaMember, depth: number): EdmType {
    const { BaseType, UnderlyingType = '', IsFlags, Abstract, OpenType } = element.attributes;
    const place = document.placeOf(element);
    if (element.name === 'TypeDefinition') return this.type(UnderlyingType, place, depth + 1);
    if (element.name === 'EnumType') {
      const members = element.childrenNamed('Member').flatMap(({ attributes }) => attributes.Name ?? []);
      return { kind: 'enum', name, members, isFlags: IsFlags === 'true' };
    }
    const base = BaseType ? this.structured(document.qualify(BaseType), place, depth + 1) : undefined;
    const properties = new Map(base?.properties);
    for (const child of element.children) {
      const { Name } = child.attributes;
      if (Name && child.name.endsWith('Property'))
        properties.set(Name, this.property(child, document, [`${name}/${Name}`]));
    }
    const keys = element
      .child('Key')
      ?.childrenNamed('PropertyRef')
      .map(({ attributes: { Name = '', Alias } }) => ({ name: Alias ?? Name, path: Name }));
    return {
      kind: element.name === 'EntityType' ? 'entity' : 'complex',
      name,
      lineage: [name, ...(base?.lineage ?? [])],
      isAbstract: Abstract === 'true',
      isOpen: OpenType === 'true' || base?.isOpen === true,
      properties,
      keys: keys ?? base?.keys ?? [],
      element,
      terms: this.annotations.of(element, document, name),
    };
  }
}
