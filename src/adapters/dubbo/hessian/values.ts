import { asText, type WireValue } from '../../../model/json.js';

/**
 * A Hessian 2 value. A `bigint` is a long. A `number` is written as an int if it fits one, and else as a double.
 * Values that were read may share parts and hold cycles.
 */
export type HessianValue =
  null | boolean | number | bigint | string | Date | Buffer | HessianDouble | HessianList | HessianMap;

/** A number that must arrive as a double even when it is whole. */
export class HessianDouble {
  constructor(readonly value: number) {}
}

export class HessianList {
  constructor(
    readonly items: HessianValue[],
    /** A collection's class, or an array type such as `[string`. */
    readonly type?: string | undefined,
  ) {}
}

export class HessianMap {
  constructor(
    readonly entries: Map<HessianValue, HessianValue>,
    readonly type?: string | undefined,
  ) {}
}

/** An instance of a class, whose entries are its fields. */
export class HessianObject extends HessianMap {
  declare readonly type: string;
}

export const hessianObject = (type: string, fields: Readonly<Record<string, HessianValue>>): HessianObject =>
  new HessianObject(new Map(Object.entries(fields)), type);

/** Hessian's own names for the Java types that it writes natively, as they appear in array types. */
const NATIVE_NAMES = new Map([
  ['java.lang.String', 'string'],
  ['java.lang.Object', 'object'],
  ['java.util.Date', 'date'],
]);

/** `[[int` for `int[][]`. */
export function arrayTypeName(erasure: string): string {
  if (erasure.endsWith('[]')) return `[${arrayTypeName(erasure.slice(0, -2))}`;
  return NATIVE_NAMES.get(erasure) ?? erasure;
}

/** A value of a request as JSON, for previews. An object shows its class under `class`. */
export function hessianToWire(value: HessianValue): WireValue {
  if (value === null || typeof value !== 'object') return value;
  if (value instanceof Date) return value.toISOString();
  if (value instanceof HessianDouble) return value.value;
  if (value instanceof HessianList) return value.items.map(hessianToWire);
  if (value instanceof Uint8Array) return value.toString('base64');
  const entries = [...value.entries].map(([key, each]) => [asText(hessianToWire(key)), hessianToWire(each)]);
  return Object.fromEntries(value instanceof HessianObject ? [['class', value.type], ...entries] : entries);
}
