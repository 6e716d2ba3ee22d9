// What is known of a Java class, whether it came from a class file or from Dubbo's service-definition JSON.

export interface ClassType {
  kind: 'class';
  /** A primitive such as `int`, or a binary name such as `com.acme.Order$Line`. */
  name: string;
  args: readonly JavaType[];
}

export type JavaType =
  | ClassType
  | { kind: 'array'; item: JavaType }
  | { kind: 'variable'; name: string }
  | { kind: 'wildcard'; bound: JavaType };

export interface TypeParameter {
  name: string;
  bound: JavaType;
}

/** An enum constant or a class is given by its name. */
export type AnnotationValue = string | number | boolean | Annotation | AnnotationValue[];

export interface Annotation {
  name: string;
  /** Only what the source spells out: a class file holds no defaults. */
  values: ReadonlyMap<string, AnnotationValue>;
}

/** A field or a parameter. */
export interface JavaVariable {
  type: JavaType;
  annotations: Annotation[];
  /** Those on the items of a collection, as in `List<@NotBlank String>`. */
  itemAnnotations: Annotation[];
}

export interface JavaField extends JavaVariable {
  name: string;
  isPublic: boolean;
  isTransient: boolean;
  initial?: InitialValue | undefined;
}

export interface JavaParameter extends JavaVariable {
  name: string | undefined;
  /** The type without generics, by which the JVM tells overloads apart: `java.util.List`, `int[]`. */
  erasure: string;
}

/** What a constructor stores in a field. `static` is a constant by its name, and `new` an object made without arguments. */
export type InitialValue =
  { kind: 'literal'; value: string | number | null } | { kind: 'static'; name: string } | { kind: 'new' | 'unknown' };

/** What a method's code does, by the names of fields and methods. */
export interface JavaCode {
  reads: readonly string[];
  writes: ReadonlyMap<string, InitialValue>;
  calls: readonly string[];
  /** It has a `throw` of its own. */
  throws: boolean;
  /** The field that it returns, if it does nothing else. */
  returnedField: string | undefined;
}

export interface JavaMethod {
  name: string;
  typeParameters: readonly TypeParameter[];
  parameters: readonly JavaParameter[];
  result: JavaType;
  annotations: readonly Annotation[];
  /** Only of a method without parameters, which may be a getter. */
  code?: JavaCode | undefined;
}

export interface JavaClass {
  name: string;
  kind: 'class' | 'abstract' | 'interface' | 'enum' | 'record' | 'annotation';
  isPublic: boolean;
  typeParameters: readonly TypeParameter[];
  /** The superclass first. */
  supertypes: readonly ClassType[];
  /** Without static ones. */
  fields: readonly JavaField[];
  constants: readonly string[];
  /** Public instance methods. `undefined` where the definition does not tell them. */
  methods: readonly JavaMethod[] | undefined;
  /** Each of its constructors takes arguments and does more than store them, so it may refuse null. */
  checksArguments?: boolean;
  annotations: readonly Annotation[];
}

export const classType = (name: string, args: readonly JavaType[] = []): ClassType => ({ kind: 'class', name, args });

export const OBJECT = classType('java.lang.Object');

export const DEPRECATED: Annotation = { name: 'java.lang.Deprecated', values: new Map() };

export const isDeprecated = (annotations: readonly Annotation[]): boolean =>
  annotations.some(({ name }) => name === DEPRECATED.name);

/** `Line` for `com.acme.Order$Line`. */
export const simpleName = (name: string): string =>
  name.slice(Math.max(name.lastIndexOf('.'), name.lastIndexOf('$', name.length - 2)) + 1);

export const isJdkClass = (name: string): boolean => /^javax?\./.test(name);

export function erasureOf(type: JavaType): string {
  if (type.kind === 'array') return `${erasureOf(type.item)}[]`;
  if (type.kind === 'wildcard') return erasureOf(type.bound);
  return type.kind === 'class' ? type.name : OBJECT.name;
}

export function typeToString(type: JavaType): string {
  if (type.kind === 'array') return `${typeToString(type.item)}[]`;
  if (type.kind === 'wildcard') return `? extends ${typeToString(type.bound)}`;
  if (type.kind === 'variable' || type.args.length === 0) return type.name;
  return `${type.name}<${type.args.map(typeToString).join(', ')}>`;
}
