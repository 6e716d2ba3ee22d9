import { FieldError } from '../../../model/errors.js';
import { getOwn, isObject, stringifyExact, type WireObject, type WireValue } from '../../../model/json.js';
import type { RequestBody, Style } from '../describe/layout.js';
import { fieldStyle, styleOf } from '../describe/parameters.js';
import { asNode, asText } from '../document/node.js';
import { kindOf } from '../media-type.js';
import type { WireName } from './wire-names.js';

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

/** A name and its escaped value. The name is not escaped. */
export interface Pair extends WireName {
  text: string;
}

type Member = WireName & { value: WireValue };

export const isStructure = (value: WireValue): value is WireObject | WireValue[] =>
  typeof value === 'object' && value !== null;

/** `a[b][0]=c`, as Rails, PHP and Stripe read it. An empty list is `a=`, which clears it there. */
function bracketed({ key, path, value }: Member): Member[] {
  if (!isStructure(value)) return [{ key, path, value }];
  if (Array.isArray(value) && value.length === 0) return [{ key, path, value: '' }];
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([step, inner]) => bracketed({ key: `${key}[${step}]`, path: [...path, step], value: inner }));
}

function exploded(member: Member): Member[] {
  const { key, path, value } = member;
  if (!Array.isArray(value) || value.some(isStructure)) return bracketed(member);
  return value.map((item, index) => ({ key, path: [...path, index], value: item }));
}

/** The pairs of a query, cookie or form field. */
export function toPairs(name: string, value: WireValue, style: Style, encode: Escape): Pair[] {
  const whole = (text: string): Pair[] => [{ key: name, path: [name], text }];
  if (style.mediaType) return whole(encode(asContent(value, style.mediaType)));
  if (!isStructure(value)) return whole(encode(toText(value)));
  const isDeep = style.style === 'deepObject';
  if (!isDeep && !style.explode) return whole(joined(value, style, encode));
  const field = { key: name, path: [name], value };
  const spread = (): Member[] =>
    isObject(value)
      ? Object.entries(value).flatMap(([key, inner]) => exploded({ key, path: [name, key], value: inner }))
      : exploded(field);
  return (isDeep ? bracketed(field) : spread()).map(({ key, path, value }) => ({
    key,
    path,
    text: encode(toText(value)),
  }));
}

export function toQueryPairs(name: string, value: WireValue, style: Style): Pair[] {
  return toPairs(name, value, style, style.allowReserved ? escapeUnlessReserved : escapeAll);
}

const PLAIN = styleOf({}, 'query');
const AS_JSON = { ...PLAIN, mediaType: 'application/json' };

/** The pairs of one field of a form. Without a style, a list repeats its name for each item and an object is JSON. */
export function toFormPairs(name: string, value: WireValue, { encoding, typesEachItem }: RequestBody): Pair[] {
  const style = fieldStyle(encoding, name);
  if (style) return toQueryPairs(name, value, style);
  const isJson = kindOf(asText(asNode(getOwn(encoding, name)).contentType) ?? '') === 'json';
  const items = Array.isArray(value) && (typesEachItem || !isJson) ? value : [value];
  return items.flatMap((item) => toQueryPairs(name, item, isJson || isStructure(item) ? AS_JSON : PLAIN));
}

/** `name=value`, as a query and a form have it. */
export function pairToString(location: string, { key, path, text }: Pair): string {
  // OData servers may not know `%24filter`.
  const escapeKey = (): string => (key.startsWith('$') ? `$${escapeAll(key.slice(1))}` : escapeAll(key));
  return `${forField(location, String(path[0]), escapeKey)}=${text}`;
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
