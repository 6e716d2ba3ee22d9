import { FieldError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import { getOwn, type WireObject } from '../../../model/json.js';
import { type EdmResource, type KeyField, keyFieldsOf } from '../csdl/resources.js';
import { hasLiteral, literalOf } from '../primitives.js';
import type { QueryOption } from './query-options.js';

/** Text as one part of a URL. Commas and colons mean nothing there, and some servers know them only unescaped. */
export function escapePart(text: string, field: FieldPath = []): string {
  try {
    return encodeURIComponent(text).replace(/%2C|%3A/g, decodeURIComponent);
  } catch {
    throw new FieldError(field, 'it holds half of a surrogate pair, which a URL cannot carry');
  }
}

/** Servers may not know `%24filter`, so the signs of OData's own grammar stay as they are where a query allows them. */
export function queryText(options: readonly QueryOption[]): string {
  const written = (text: string, signs = /%24|%40|%2F/g): string =>
    escapePart(text, ['query']).replace(signs, decodeURIComponent);
  return options
    .map(([name, value]) => `${written(name)}=${name === '$expand' ? written(value, /%24|%2F|%3D/g) : written(value)}`)
    .join('&');
}

/** The keys that address a resource, or one of its records. A parent's are named after it. */
export function addressKeys(
  { parent, isSingle, type }: EdmResource,
  isForRecord: boolean,
): { parent: KeyField[]; own: KeyField[] } {
  return {
    parent: parent && !parent.isSingle ? keyFieldsOf(parent.type(), `${parent.name}_`) : [],
    own: isForRecord && !isSingle ? keyFieldsOf(type()) : [],
  };
}

export function keyLiteral(
  { field, property }: KeyField,
  values: WireObject,
  version: 2 | 4,
  at: FieldPath = ['path'],
): string {
  const value = getOwn(values, field) ?? null;
  const type = property.type();
  if (value === null || !hasLiteral(type)) throw new FieldError([...at, field], 'expected the value of this key');
  return literalOf(value, type, version, [...at, field]);
}

/** Such as `(7)` or `(Farm='a',Year=2025)`, escaped. */
export function keyPredicate(
  keys: readonly KeyField[],
  values: WireObject,
  version: 2 | 4,
  at: FieldPath = ['path'],
): string {
  const parts = keys.map((key) => {
    const literal = escapePart(keyLiteral(key, values, version, at), [...at, key.field]);
    return keys.length > 1 ? `${escapePart(key.name)}=${literal}` : literal;
  });
  return parts.length > 0 ? `(${parts.join(',')})` : '';
}

/** The escaped path of a resource or of one of its records, from the service root. */
export function resourcePath(resource: EdmResource, isForRecord: boolean, values: WireObject, version: 2 | 4): string {
  const { parent, own } = addressKeys(resource, isForRecord);
  const start = resource.parent ? `${escapePart(resource.parent.name)}${keyPredicate(parent, values, version)}/` : '';
  return start + escapePart(resource.name) + keyPredicate(own, values, version);
}
