// A Java type as data: what schemas, requests and replies are all made from.
import type { Annotated } from './annotations.js';
import type { Scalar } from './scalar.js';

export type DataKind =
  | { kind: 'scalar'; scalar: Scalar; name: string }
  | { kind: 'enum'; name: string; constants: readonly string[] }
  /** `made` is the class or array type to send, where the server's default would not do. */
  | { kind: 'list'; item: DataType; made: string | undefined; isArray: boolean }
  | { kind: 'map'; key: DataType; value: DataType; made: string | undefined }
  | { kind: 'bean'; bean: Bean }
  /** An abstract class or an interface. A caller picks one of its known subclasses by a key of `options`. */
  | { kind: 'choice'; bean: Bean; options: ReadonlyMap<string, Bean> }
  /** Any JSON. `name` is the class that the definition mentions but does not hold. */
  | { kind: 'free'; name: string | undefined }
  /** `java.lang.Class`. A caller never names a class, so it is always sent as null. */
  | { kind: 'class' };

export type DataType = DataKind & {
  /** It stands for a type variable or a wildcard, so the server cannot tell its class from the declaration. */
  isErased: boolean;
};

/** A field of a bean, or a parameter of a method. */
export interface Property {
  name: string;
  type: DataType;
  isPrimitive: boolean;
  annotated: Annotated;
  /** What is said of each item, if it is a collection. */
  itemsAnnotated: Annotated;
  /** Its Javadoc. */
  doc: string | undefined;
}

export interface BeanProperty extends Property {
  /** The keys under which a generic invocation sets it. Empty if there is none. */
  genericKeys: readonly string[];
}

export interface BeanMembers {
  properties: ReadonlyMap<string, BeanProperty>;
  /** Field names by the names of their getters, where the two differ: `isVip` by `vip`. */
  fieldsByGetter: ReadonlyMap<string, string>;
  transients: ReadonlySet<string>;
  /** A superclass is not in the definition, so it may have more fields. */
  isOpen: boolean;
  /** A generic invocation can set every property. If not, it must be sent as an object of its class. */
  fitsGenericMap: boolean;
  description: string | undefined;
}

/** A class with fields, with its type arguments filled in. */
export interface Bean {
  name: string;
  /** With the type arguments: `com.acme.Result<com.acme.Order>`. */
  key: string;
  isRecord: boolean;
  /** They are worked out on first use, since beans refer to each other. */
  members(): BeanMembers;
}
