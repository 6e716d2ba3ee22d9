// Some services show their metadata only after a login, which then has to be written without it.
import { asText, isObject, type Json, stringifyExact } from '../../model/json.js';
import type { Request } from '../../model/operation.js';
import type { Reply } from '../../model/reply.js';
import type { LoadContext, SendOptions } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { parseBounded } from '../../wire/decode.js';
import { HttpClient } from '../../wire/http-client.js';
import { postTo } from '../../wire/http-post.js';
import { DefinitionDenied, loginOptions } from '../read-definition.js';
import { escapePart, queryText } from './request/address.js';

const HEADERS = { accept: 'application/json', 'content-type': 'application/json' };

/** Version 2 has a value under `d` and the function's name. Version 4 has a plain one under `value`. */
function unwrapped(parsed: Json, name: string): Json {
  if (!isObject(parsed)) return parsed;
  if (isObject(parsed.d)) return parsed.d[name] ?? parsed.d;
  const keys = Object.keys(parsed).filter((key) => !key.includes('@'));
  return keys.join() === 'value' ? (parsed.value ?? null) : parsed;
}

/** As an action of version 4 takes its `body`, and a function import of version 2 its `query`. */
async function sendLogin(
  name: string,
  { body, query = {}, header, cookie }: Request,
  root: URL,
  client: HttpClient,
  options: SendOptions,
  { limits }: ServiceSettings,
): Promise<Reply> {
  const literals = Object.entries(query).map(
    ([key, value]) => [key, typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : asText(value)] as const,
  );
  const url = new URL(root.pathname + escapePart(name), root);
  url.search = [queryText(literals), root.search.slice(1)].filter(Boolean).join('&');
  const post = postTo(url, HEADERS, Buffer.from(body === undefined ? '' : stringifyExact(body)), { header, cookie });
  let response = await client.send(post, options);
  if (response.status === 405 && body === undefined) {
    response.discard();
    response = await client.send({ ...post, method: 'GET', body: undefined }, options);
  }
  const parsed = parseBounded(await response.text(), limits);
  return response.reply(parsed === undefined ? { kind: 'empty' } : { kind: 'json', value: unwrapped(parsed, name) });
}

/** Runs `read`, and once more after the service's login if the service has asked for credentials. */
export async function loggingInIfDenied<T>(
  root: URL | undefined,
  settings: ServiceSettings,
  context: LoadContext,
  read: (context: LoadContext) => Promise<T>,
): Promise<T> {
  const { login } = context;
  try {
    return await read(context);
  } catch (error) {
    if (!(error instanceof DefinitionDenied && login && root)) throw error;
  }
  const client = new HttpClient(settings, context);
  return login
    .during(
      async (request, cookies) =>
        sendLogin(login.operation, request, root, client, await loginOptions(settings, context, cookies), settings),
      (session) => read({ ...context, session }),
    )
    .finally(() => client.close());
}
