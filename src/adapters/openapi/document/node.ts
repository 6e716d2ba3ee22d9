import { isObject } from '../../../model/json.js';

/** An object of a definition, in which any key may be missing or malformed. */
export type Node = Readonly<Record<string, unknown>>;

const EMPTY: Node = Object.freeze({});

export const asNode = (value: unknown): Node => (isObject(value) ? value : EMPTY);
export const asList = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);

/** YAML reads an unquoted `404` as a number where the author meant text. */
export function asText(value: unknown): string | undefined {
  return typeof value === 'string' ? value : typeof value === 'number' ? String(value) : undefined;
}

/** A list of texts, or one text in its place. */
export function asTexts(value: unknown): string[] {
  return (Array.isArray(value) ? value : [value]).map(asText).filter((text) => text !== undefined);
}

export function asFlag(value: unknown): boolean | undefined {
  if (typeof value === 'boolean') return value;
  return typeof value === 'string' && /^(?:true|false|yes|no)$/i.test(value) ? /^[ty]/i.test(value) : undefined;
}
