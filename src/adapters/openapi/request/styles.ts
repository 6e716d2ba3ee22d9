import { FieldError } from '../../../model/errors.js';
import { isObject, stringifyExact, type WireValue } from '../../../model/json.js';
import type { Style } from '../describe/layout.js';
import { kindOf } from '../media-type.js';

export type Escape = (text: string) => string;

export const verbatim: Escape = (text) => text;

const UNRESERVED = /^[\w.~-]*$/;
const percentEncode: Escape = (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;

/** Leaves only RFC 3986's unreserved characters. Throws `URIError` for half a surrogate pair. */
export const escapeAll: Escape = (text) =>
  UNRESERVED.test(text) ? text : encodeURIComponent(text).replace(/[!'()*]/g, percentEncode);

/** `allowReserved`: keeps escapes and reserved characters, except those that would end or alter the field. */
export const escapeUnlessReserved: Escape = (text) =>
  text.replace(/(?:[^\w.~:/?@!$'()*,;=%-]|%(?![\dA-Fa-f]{2}))+/g, escapeAll);

/** `allowReserved` in a path, where OpenAPI still forbids a bare `/`, `?` or `#`. */
export const escapeUnlessReservedInPath: Escape = (text) =>
  text.replace(/(?:[^\w.~:@!$&'()*+,;=%-]|%(?![\dA-Fa-f]{2}))+/g, escapeAll);

/** `allowReserved` in a cookie, which a bare `;` would end. */
export const escapeUnlessReservedInCookie: Escape = (text) =>
  text.replace(/(?:[^\w.~:/?#[\]@!$&'()*+,=%-]|%(?![\dA-Fa-f]{2}))+/g, escapeAll);

/** A scalar as text. A structure, for which no style has a form at this depth, is JSON. */
export function toText(value: WireValue): string {
  return typeof value === 'object' ? (value === null ? '' : stringifyExact(value)) : String(value);
}

/** A `content` parameter's value, written as its media type. */
export function asContent(value: WireValue, mediaType: string): string {
  return kindOf(mediaType) === 'json' ? stringifyExact(value) : toText(value);
}

/** A comma stays bare, so that it differs from an escaped one inside an item. */
const separator = (delimiter: string, encode: Escape): string => (delimiter === ',' ? ',' : encode(delimiter));

function joined(value: WireValue, { delimiter, innerDelimiter }: Style, encode: Escape): string {
  if (typeof value !== 'object' || value === null) return encode(toText(value));
  const items = Array.isArray(value) ? value : Object.entries(value).flat();
  const itemText = (item: WireValue): string =>
    Array.isArray(item) ? item.map(toText).map(encode).join(separator(innerDelimiter, encode)) : encode(toText(item));
  return items.map(itemText).join(separator(delimiter, encode));
}

/** `a[b][0]=c`, as Rails, PHP and Stripe read it. An empty list is `a=`, which clears it there. */
function bracketed(name: string, value: WireValue): [string, WireValue][] {
  if (typeof value !== 'object' || value === null) return [[name, value]];
  if (Array.isArray(value) && value.length === 0) return [[name, '']];
  return Object.entries(value).flatMap(([key, member]) => bracketed(`${name}[${key}]`, member));
}

function exploded(name: string, value: WireValue): [string, WireValue][] {
  const isStructure = (item: WireValue): boolean => typeof item === 'object' && item !== null;
  if (!Array.isArray(value)) return bracketed(name, value);
  return value.some(isStructure) ? bracketed(name, value) : value.map((item) => [name, item]);
}

/** The names and escaped values of a query, cookie or form field. The names are not escaped. */
export function toPairs(name: string, value: WireValue, style: Style, encode: Escape): [string, string][] {
  if (style.mediaType) return [[name, encode(asContent(value, style.mediaType))]];
  if (typeof value !== 'object' || value === null) return [[name, encode(toText(value))]];
  const isDeep = style.style === 'deepObject';
  if (!isDeep && !style.explode) return [[name, joined(value, style, encode)]];
  const spread = (): [string, WireValue][] =>
    isObject(value) ? Object.entries(value).flatMap(([key, member]) => exploded(key, member)) : exploded(name, value);
  return (isDeep ? bracketed(name, value) : spread()).map(([key, member]) => [key, encode(toText(member))]);
}

/** `name=value` for each pair of a query or form field. */
export function toQueryPairs(name: string, value: WireValue, style: Style): string[] {
  const pairs = toPairs(name, value, style, style.allowReserved ? escapeUnlessReserved : escapeAll);
  // OData servers may not know `%24filter`.
  return pairs.map(([key, text]) => `${key.startsWith('$') ? `$${escapeAll(key.slice(1))}` : escapeAll(key)}=${text}`);
}

/** A path or header value in the simple, label or matrix style. */
export function expand(name: string, value: WireValue, style: Style, encode: Escape): string {
  if (style.mediaType) return encode(asContent(value, style.mediaType));
  const isMatrix = style.style === 'matrix';
  const prefix = isMatrix ? ';' : style.style === 'label' ? '.' : '';
  const pair = (key: string, text: string): string => `${encode(key)}${text || !isMatrix ? '=' : ''}${text}`;
  const named = (text: string): string => (isMatrix ? pair(name, text) : text);
  if (!style.explode || typeof value !== 'object' || value === null)
    return prefix + named(joined(value, style, encode));
  const parts = Array.isArray(value)
    ? value.map((item) => named(encode(toText(item))))
    : Object.entries(value).map(([key, member]) => pair(key, encode(toText(member))));
  return prefix + parts.join(prefix || ',');
}

/** Runs an encoder for one field, and blames that field for text that has no UTF-8 form. */
export function forField<T>(location: string, name: string, encode: () => T): T {
  try {
    return encode();
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
    throw new FieldError([location, name], 'it holds half of a Unicode surrogate pair');
  }
}
