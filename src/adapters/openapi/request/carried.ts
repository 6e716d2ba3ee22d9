import { asText, mapValues } from '../../../model/json.js';
import type { SendOptions } from '../../../model/service.js';
import { authorized, withQueryField } from '../../../wire/http-authorize.js';
import type { HttpRequest } from '../../../wire/http-exchange.js';

const escapeInCookie = (text: string): string =>
  text.replace(/[^\x21-\x7e]|[",;\\]/gu, (character) => encodeURIComponent(character));

/** A request that a link or a job gave, with the fields that go along from the call that it follows. */
export function carrying(request: HttpRequest, { carried = {} }: SendOptions): HttpRequest {
  const cookies = Object.entries(carried.cookie ?? {}).map(([name, value]) => ({
    cookie: `${name}=${escapeInCookie(asText(value))}`,
  }));
  const path = Object.entries(carried.query ?? {}).reduce(
    (changed, [name, value]) => withQueryField(changed, name, encodeURIComponent(asText(value))),
    request.path,
  );
  return authorized({ ...request, path }, [mapValues(carried.header ?? {}, asText), ...cookies], undefined);
}
