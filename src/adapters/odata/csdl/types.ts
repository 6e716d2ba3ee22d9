import type { XmlElement } from '../../../wire/xml.js';
import type { Terms } from './annotations.js';

export interface PrimitiveType {
  kind: 'primitive';
  /** Without `Edm.` */
  name: string;
}

export interface EdmEnum {
  kind: 'enum';
  name: string;
  members: readonly string[];
  isFlags: boolean;
}

/** An entity type or a complex type. */
export interface StructuredType {
  kind: 'entity' | 'complex';
  name: string;
  /** Its own name and those of its base types. */
  lineage: readonly string[];
  isAbstract: boolean;
  /** It may have properties that it does not declare. */
  isOpen: boolean;
  /** With those that it inherits, and its navigation properties. */
  properties: ReadonlyMap<string, EdmProperty>;
  /** Each with its name in a URL, and its path, which may lead into a complex property. */
  keys: readonly { name: string; path: string }[];
  element: XmlElement;
  terms: Terms;
}

export type EdmType = PrimitiveType | EdmEnum | StructuredType;

/** A property, a parameter or a return type. */
export interface EdmProperty {
  name: string;
  /** Of one item, for a collection. It is read on first use, and throws a `SetupError` if it is broken. */
  type(): EdmType;
  isCollection: boolean;
  isNullable: boolean;
  isNavigation: boolean;
  /** For a relation, the paths of its own record's fields that hold the related record's key. */
  foreignKeys: readonly string[];
  element: XmlElement;
  terms: Terms;
}

export const isStructured = (type: EdmType | undefined): type is StructuredType =>
  type?.kind === 'entity' || type?.kind === 'complex';
