import { exactInteger } from '../../../model/integers.js';
import type { Json, JsonObject, WireValue } from '../../../model/json.js';
import { type HessianObject, type HessianValue, hessianObject } from '../hessian/values.js';

/** Who reads a request. Dubbo's fork of Hessian and Caucho's original write some JDK classes differently. */
export type Dialect = 'dubbo' | 'caucho';

export interface ScalarPlace {
  dialect: Dialect;
  /** The server knows the declared class at this place, and so turns an int into a short by itself. */
  isDeclared: boolean;
}

/** A Java class whose values are one JSON string, number or boolean. */
export interface Scalar {
  schema: JsonObject;
  /** For errors: `a decimal such as "19.90"`. */
  expected: string;
  /** A generic invocation turns text into this class where it is declared, so the text is sent as it is. */
  isParsedByProvider?: boolean;
  /** `undefined` for a value that does not fit. */
  write(value: WireValue, place: ScalarPlace): HessianValue | undefined;
}

/** Gives the JSON for an object of a JDK class from its fields or its getters. `undefined` if they are not the usual ones. */
export type ScalarReader = (fields: JsonObject) => Json | undefined;

export const handleClass = (dialect: Dialect, name: string): string =>
  `${dialect === 'dubbo' ? 'com.alibaba.' : ''}com.caucho.hessian.io.${name}`;

/** The object that Hessian writes in place of one that it cannot take apart, such as a `LocaleHandle`. */
export function handle(dialect: Dialect, name: string, fields: Record<string, HessianValue>): HessianObject {
  return hessianObject(handleClass(dialect, `${name}Handle`), fields);
}

export function toInteger(value: WireValue, bits: number): bigint | undefined {
  const integer = exactInteger(value);
  return integer !== undefined && BigInt.asIntN(bits, integer) === integer ? integer : undefined;
}
