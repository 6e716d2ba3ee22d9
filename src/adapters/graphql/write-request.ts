import { stringifyExact } from '../../model/json.js';
import type { Request } from '../../model/operation.js';
import type { HttpRequest } from '../../wire/http-exchange.js';
import { postTo } from '../../wire/http-post.js';
import type { QueryBody } from './operation.js';

const HEADERS = { 'content-type': 'application/json', accept: 'application/graphql-response+json, application/json' };

/** `added` has what a mapping or a login adds for a gateway. */
export function postQuery(
  url: URL,
  query: QueryBody,
  added: Pick<Request, 'header' | 'query' | 'cookie'>,
): HttpRequest {
  return postTo(url, HEADERS, Buffer.from(stringifyExact(query)), added);
}
