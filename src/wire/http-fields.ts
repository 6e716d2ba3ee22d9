import type { Credential } from '../model/credential.js';
import { FieldError, SetupError } from '../model/errors.js';
import type { HttpRequest } from './http-exchange.js';

/** HTTP itself decides these. */
export const TRANSPORT_HEADER =
  /^(?:content-length|host|connection|keep-alive|transfer-encoding|te|trailer|upgrade|expect|accept-encoding)$/i;
const HEADER_NAME = /^[!#$%&'*+.^_`|~\w-]+$/;
const HEADER_VALUE = /^[\t -~\x80-\xff]*$/;

/** Why HTTP cannot carry this header, or `undefined` when it can. The reason never quotes the value. */
export function headerFault(name: string, value: string): string | undefined {
  if (!HEADER_NAME.test(name)) return `${JSON.stringify(name)} is not a valid header name`;
  if (HEADER_VALUE.test(value)) return undefined;
  return /[\r\n]/.test(value)
    ? 'a header cannot hold a line break'
    : 'a header can hold only printable Latin-1 characters';
}

/** For a header that a call or a mapping sets. Throws a `FieldError` if it may not be sent. */
export function checkRequestHeader(name: string, value: string): void {
  const fault = TRANSPORT_HEADER.test(name) ? 'HTTP itself sets this header' : headerFault(name, value);
  if (fault) throw new FieldError(['header', name], fault);
}

/** `pairs` of `name=value`, with `added` in place of any that have the same names. */
function replacePairs(pairs: readonly string[], added: readonly string[]): string[] {
  const nameOf = (pair: string): string | undefined => pair.split('=', 1)[0];
  const names = new Set(added.map(nameOf));
  return [...pairs.filter((pair) => pair !== '' && !names.has(nameOf(pair))), ...added];
}

/** The path and query with `name` set to the escaped `value`, or removed without one. */
export function withQueryField(path: string, name: string, value?: string): string {
  const [base = '', ...query] = path.split('?');
  const pairs = replacePairs(query.join('?').split('&'), [`${encodeURIComponent(name)}=${value}`]);
  if (value === undefined) pairs.pop();
  return pairs.length > 0 ? `${base}?${pairs.join('&')}` : base;
}

function setHeader(headers: Record<string, string>, name: string, value: string): void {
  const fault = headerFault(name, value);
  if (fault) throw new SetupError(`the configured header ${name} cannot be sent: ${fault}`);
  const known = name === 'cookie' ? headers.cookie : undefined;
  headers[name] = known ? replacePairs(known.split(/; */), value.split(/; */)).join('; ') : value;
}

/** The request with these fields, each winning over what came before it. Cookies merge by name. */
export function withFields(request: HttpRequest, fields: readonly Credential[]): HttpRequest {
  if (fields.length === 0) return request;
  const headers = { ...request.headers };
  let { path } = request;
  for (const { in: place, name, value } of fields) {
    if (place === 'header') setHeader(headers, name.toLowerCase(), value);
    else if (place === 'cookie') setHeader(headers, 'cookie', `${name}=${value}`);
    else path = withQueryField(path, name, encodeURIComponent(value));
  }
  return { ...request, path, headers };
}

export function headerFields(headers: Readonly<Record<string, string>> = {}): Credential[] {
  return Object.entries(headers).map(([name, value]) => ({ in: 'header', name, value: value.trim() }));
}
