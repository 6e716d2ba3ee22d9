import { type GraphQLSchema, getIntrospectionQuery, type IntrospectionOptions } from 'graphql';
import { SetupError, UnavailableError } from '../../../model/errors.js';
import { isObject, type Json, tryParseExact } from '../../../model/json.js';
import type { LoadContext } from '../../../model/service.js';
import type { ServiceSettings } from '../../../model/service-settings.js';
import { decodeText } from '../../../wire/decode.js';
import { HttpClient, settingsForOthers } from '../../../wire/http-client.js';
import { DefinitionSizeError, definitionCredentials, displayLocation, unsetCredential } from '../../read-definition.js';
import { errorsIn } from '../read-reply.js';
import { postQuery } from '../write-request.js';
import { holdsSchema, introspectedSchema } from './build-schema.js';

/** From the newest down, since a server refuses the whole query for one field that it lacks. */
const GENERATIONS: readonly IntrospectionOptions[] = [
  { inputValueDeprecation: true, oneOf: true },
  { inputValueDeprecation: true },
  {},
];

const MAX_QUOTED = 300;
const AS_A_FILE =
  'If introspection is turned off, give the schema as a file under `spec` or with --spec, as SDL or introspection JSON.';
const CHECK_CREDENTIALS =
  "Check the service's auth and headers. A caller's own credential is not used here; set specHeaders then.";

function refusal(status: number, statusLine: string, reply: Json | undefined, place: string): Error {
  const said = errorsIn(reply).map((error) => (isObject(error) ? error.message : error));
  const quote = said.length > 0 ? `: ${said.join(' ').slice(0, MAX_QUOTED)}` : '';
  const isPassing = status >= 500 || status === 408 || status === 429;
  if (isPassing && !/introspect/i.test(quote))
    return new UnavailableError(`the server answered introspection with ${statusLine}${quote}`, {
      place,
      remedy: AS_A_FILE,
    });
  const isDenied = status === 401 || status === 403;
  const first = isDenied
    ? `${CHECK_CREDENTIALS} `
    : said.length === 0
      ? 'Check that this is the GraphQL endpoint. '
      : '';
  return new SetupError(`introspection gave no schema (${statusLine})${quote}`, { place, remedy: first + AS_A_FILE });
}

/** Asks a service for its schema. The service's credentials go only to the origin of its `target`. */
export async function introspect(
  url: URL,
  target: URL | undefined,
  settings: ServiceSettings,
  context: LoadContext,
): Promise<GraphQLSchema> {
  const { signal, secrets } = context;
  const { timeoutMs, limits } = settings;
  const place = displayLocation(url.href);
  const isHome = url.origin === target?.origin;
  const credentials = await definitionCredentials(settings, context, { isHome, isSpecOrigin: true })(signal);
  const client = new HttpClient(isHome ? { ...settings, headers: {} } : settingsForOthers(settings), context);
  try {
    for (let generation = 0; ; generation++) {
      const request = postQuery(url, { query: getIntrospectionQuery(GENERATIONS[generation]) }, {});
      const response = await client.send(request, { signal, timeoutMs, ...credentials });
      const bytes = await response.read(limits.definitionBytes);
      if (!bytes)
        throw new DefinitionSizeError(`the schema is larger than ${limits.definitionBytes} bytes`, {
          place,
          remedy: 'Raise limits.definitionBytes to read it.',
        });
      const text = decodeText(bytes, undefined);
      const reply = tryParseExact(text);
      if (isObject(reply) && holdsSchema(reply.data)) return introspectedSchema(reply, place);
      const { status, statusLine } = response;
      const unset =
        (status === 401 || status === 403) && unsetCredential(settings, `the server answered ${statusLine}`, place);
      if (unset) throw unset;
      const mayBeOlder =
        errorsIn(reply).length > 0 ? status !== 401 && status !== 429 : status === 400 || status === 422;
      if (!mayBeOlder || generation === GENERATIONS.length - 1)
        throw refusal(status, statusLine, tryParseExact(secrets.mask(text)), place);
    }
  } finally {
    await client.close();
  }
}
