import type { Credential } from '../model/credential.js';
import { FieldError } from '../model/errors.js';
import { asText } from '../model/json.js';
import type { Request } from '../model/operation.js';
import type { HttpRequest } from './http-exchange.js';
import { checkRequestHeader, withFields } from './http-fields.js';

type AddedFields = Pick<Request, 'header' | 'query' | 'cookie'>;

/**
 * The request with fields that its definition does not have, which a mapping or a login adds for a gateway.
 * Throws a `FieldError` for one that cannot be sent.
 */
export function withAddedFields(request: HttpRequest, added: AddedFields): HttpRequest {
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
  return withFields(request, fields);
}

/** The POST of a protocol that has one address and says all in the body. */
export function postTo(
  { origin, pathname, search }: URL,
  headers: Record<string, string>,
  body: Buffer,
  added: AddedFields,
): HttpRequest {
  const withLength = { 'content-length': String(body.length), ...headers };
  return withAddedFields({ method: 'POST', origin, path: pathname + search, headers: withLength, body }, added);
}
