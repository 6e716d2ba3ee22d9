import { unescape as percentDecode } from 'node:querystring';
import { getOwn, isObject } from '../../../model/json.js';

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

export function childOf(parent: unknown, key: string): unknown {
  return Array.isArray(parent) ? parent[Number(key)] : getOwn(asNode(parent), key);
}

/** No key of a real definition has more slashes. The bound keeps a long pointer cheap to look up. */
const MAX_SLASHES_IN_KEY = 32;

/**
 * What a JSON pointer names, or the key that is missing and the node that lacks it. Generators often leave undone both
 * the percent-encoding and the `~1` for a slash in a key, so those spellings are tried too.
 */
export function atPointer(root: unknown, pointer: string): { value: unknown } | { missing: string; parent: unknown } {
  const tokens = pointer === '' ? [] : pointer.replace(/^\//, '').split('/');
  const keys = tokens.map((token) => token.replaceAll('~1', '/').replaceAll('~0', '~'));
  let value = root;
  for (let start = 0, end = 1; start < keys.length; end++) {
    const key = keys.slice(start, end).join('/');
    const child = childOf(value, key) ?? childOf(value, percentDecode(key));
    if (child !== undefined) [value, start] = [child, end];
    else if (end === keys.length || end - start > MAX_SLASHES_IN_KEY)
      return { missing: keys[start] ?? '', parent: value };
  }
  return { value };
}
