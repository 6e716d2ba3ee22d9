import type { SetupError } from '../../../model/errors.js';
import type { XmlName } from '../../../wire/xml.js';

/** A name as one string, for maps and messages: `{urn:shop}Order`. */
export const expandedName = ({ namespace, name }: XmlName): string => (namespace ? `{${namespace}}${name}` : name);

export const LIMIT_FACETS = [
  'minInclusive',
  'maxInclusive',
  'minExclusive',
  'maxExclusive',
  'length',
  'minLength',
  'maxLength',
  'totalDigits',
  'fractionDigits',
] as const;

/** Limits are kept as written, since a bound may be a date or have more digits than a number holds. */
export type Facets = { [facet in (typeof LIMIT_FACETS)[number]]?: string } & {
  enumeration?: readonly string[];
  /** The documentation of each value of `enumeration`. */
  meanings?: readonly (string | undefined)[];
  /** For each restriction that has patterns, its patterns. A value matches one of each. */
  patterns?: readonly (readonly string[])[];
};

interface Described {
  /** Absent for a type that is declared in place. */
  readonly name?: XmlName | undefined;
  readonly documentation?: string | undefined;
}

export interface SimpleType extends Described {
  readonly kind: 'simple';
  /** The type of XML Schema's own that it restricts, such as `int`. A list or union has `anySimpleType`. */
  readonly builtIn: string;
  readonly facets: Facets;
  /** Of a list. */
  readonly item?: SimpleType | undefined;
  /** Of a union. */
  readonly members?: readonly SimpleType[] | undefined;
}

/** It holds what it inherits as well. */
export interface ComplexType extends Described {
  readonly kind: 'complex';
  readonly base?: ComplexType | undefined;
  readonly isAbstract?: boolean | undefined;
  readonly content?: Particle | undefined;
  readonly attributes: readonly AttributeDeclaration[];
  readonly takesAnyAttribute?: boolean | undefined;
  /** The type of its simple content, or a string where text is mixed with elements. */
  readonly text?: SimpleType | undefined;
  readonly isMixed?: boolean | undefined;
}

/** An array of SOAP encoding. */
export interface ArrayType extends Described {
  readonly kind: 'array';
  readonly item: ElementDeclaration;
  /** 2 for `string[,]`. */
  readonly dimensions: number;
}

/** A type that could not be read. It fails only the requests that need it. */
export interface BrokenType extends Described {
  readonly kind: 'broken';
  readonly error: SetupError;
}

export interface AnyType extends Described {
  readonly kind: 'any';
}

export type SchemaType = SimpleType | ComplexType | ArrayType | AnyType | BrokenType;

export const ANY_TYPE: AnyType = { kind: 'any' };

interface Declaration extends XmlName {
  readonly documentation?: string | undefined;
  readonly default?: string | undefined;
  readonly fixed?: string | undefined;
}

export interface ElementDeclaration extends Declaration {
  /** Read on first use, which is what lets types hold themselves. */
  readonly type: SchemaType;
  readonly isNillable?: boolean | undefined;
  /** It must be given even though it is nillable, as a part under SOAP encoding must. */
  readonly isDemanded?: boolean | undefined;
  /** It stands for a group of elements, and has no tag of its own on the wire. */
  readonly isGroup?: boolean | undefined;
  /** The name of the message part that it is, where that differs from its own. */
  readonly alias?: string | undefined;
}

export interface AttributeDeclaration extends Declaration {
  readonly type: SimpleType;
  readonly isRequired: boolean;
}

export interface Occurrence {
  readonly min: number;
  readonly max: number;
}

export interface ElementParticle extends Occurrence {
  readonly kind: 'element';
  readonly element: ElementDeclaration;
}

export interface Wildcard extends Occurrence {
  readonly kind: 'wildcard';
  /** The namespace of an element that names none. Absent where the wildcard leaves no obvious one. */
  readonly usualNamespace: string | undefined;
}

/** `all` is a sequence, because the schema's own order is always among those that it allows. */
export interface Group extends Occurrence {
  readonly kind: 'sequence' | 'choice';
  readonly particles: readonly Particle[];
}

export type Particle = ElementParticle | Wildcard | Group;

export const ONCE: Occurrence = { min: 1, max: 1 };
export const ANY_NUMBER: Occurrence = { min: 0, max: Number.POSITIVE_INFINITY };

export function typeHolding(particles: readonly Particle[]): ComplexType {
  return { kind: 'complex', content: { kind: 'sequence', particles, ...ONCE }, attributes: [] };
}

export const NO_FIELDS = typeHolding([]);
