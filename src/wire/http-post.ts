import type { Credential } from '../model/credential.js';
import { FieldError } from '../model/errors.js';
import { asText } from '../model/json.js';
import type { Request } from '../model/operation.js';
import type { HttpRequest } from './http-exchange.js';
import { checkRequestHeader, withFields } from './http-fields.js';

/**
 * The POST of a protocol that has one address and says all in the body. Its definitions have no headers, query fields or
 * cookies, but a mapping or a login may add some for a gateway. Throws a `FieldError` for one that cannot be sent.
 */
export function postTo(
  { origin, pathname, search }: URL,
  headers: Record<string, string>,
  body: Buffer,
  added: Pick<Request, 'header' | 'query' | 'cookie'>,
): HttpRequest {
  const fields: Credential[] = [];
  for (const place of ['header', 'query', 'cookie'] as const) {
    for (const [name, given] of Object.entries(added[place] ?? {})) {
      if (given === null) continue;
      const value = asText(given);
      if (place === 'header') checkRequestHeader(name, value);
      if (place === 'cookie' && /[^!-~]|;/.test(value)) throw new FieldError([place, name], 'a cookie cannot hold it');
      fields.push({ in: place, name, value });
    }
  }
  const withLength = { 'content-length': String(body.length), ...headers };
  return withFields({ method: 'POST', origin, path: pathname + search, headers: withLength, body }, fields);
}
