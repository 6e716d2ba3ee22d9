// A Java type as data: what schemas, requests and replies are all made from.
import type { WireValue } from '../../../model/json.js';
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
  /** It is declared with exactly one type argument, which Dubbo's generic invocation mistakes for a map's first of two. */
  hasOneArgument?: boolean;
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
  /** What its initializer gives it: null without one, and `undefined` where only running the code would tell. */
  initial: WireValue | undefined;
}

/** What the methods of a class tell about reading its objects. */
export interface Accessors {
  /** The fields that a consumer can read, each with the name that it reads it by. */
  shownAs: ReadonlyMap<string, string>;
  /** Those of them that a generic invocation misses, such as the fields of a record or a fluent bean. */
  withoutGetter: readonly string[];
  /** A getter works out a value that no field holds. */
  hasComputed: boolean;
  /** A getter is written to throw, as `getOrThrow()` is. */
  hasThrowing: boolean;
}

export interface BeanMembers {
  properties: ReadonlyMap<string, BeanProperty>;
  /** Field names by the names of their getters, where the two differ: `isVip` by `vip`. */
  fieldsByGetter: ReadonlyMap<string, string>;
  transients: ReadonlySet<string>;
  /** A superclass is not in the definition, so it may have more fields. */
  isOpen: boolean;
  isSerializable: boolean;
  /** It is a record, or its constructors may refuse null, so only Dubbo 3.3 is sure to build it. */
  mayNotBeBuilt: boolean;
  /** Absent where the definition does not tell the methods. */
  accessors: Accessors | undefined;
  /** A generic invocation can make one and set every property. If not, it must be sent as an object of its class. */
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
  /** The subclasses that a caller may give in its place, by the key that holds the fields which each adds. */
  subclasses(): ReadonlyMap<string, Bean>;
}
