import { readFile } from 'node:fs/promises';
import { stringify } from 'yaml';
import type { DraftDefinition } from '../../../model/advice.js';
import { messageOf, SetupError } from '../../../model/errors.js';
import type { JsonObject } from '../../../model/json.js';
import { apiKeyHint, BASIC } from '../starter.js';
import { readCommands } from './commands.js';
import { namesCredential, operationOf, templateOf } from './operation.js';
import { type CurlRequest, readRequest } from './request.js';

const MAX_FILE_BYTES = 16 * 1024 * 1024;
/** What a browser or the HTTP client adds by itself. */
const INCIDENTAL =
  /^(?:accept(?:-encoding|-language)?|content-(?:type|length)|user-agent|referer|origin|host|connection|cache-control|pragma|priority|dnt|te|authority|upgrade-insecure-requests|if-(?:none-match|modified-since)|sec-.*|traceparent|tracestate|baggage|sentry-trace)$/i;

async function readText(file: string): Promise<string> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new SetupError(`cannot be read (${messageOf(error).replace(/,.*/, '')})`, {
      place: file,
      remedy: 'Check the path.',
    });
  });
  if (bytes.length > MAX_FILE_BYTES)
    throw new SetupError('is larger than 16 MB', { place: file, remedy: 'Keep one command for each operation.' });
  if (bytes.includes(0)) throw new SetupError('is not UTF-8 text', { place: file, remedy: 'Save it as UTF-8.' });
  return new TextDecoder().decode(bytes);
}

/** A credential becomes a variable: the one that the command names, or else one that `init` makes up. */
function credentialValue(name: string, value: string): string {
  const [, scheme = '', secret = ''] = /^((?:bearer|basic|token) )?(.*)$/is.exec(value) ?? [];
  const variable = /^(?:\$\{?([A-Z_][A-Z\d_]*)\}?|%([A-Z_][A-Z\d_]*)%)$/.exec(secret)?.slice(1).find(Boolean);
  const fallback = name.replace(/\W+/g, '_').toUpperCase();
  return `${scheme}\${${variable ?? fallback}}`;
}

const holdsCredential = ([name, value]: readonly [string, string]): boolean =>
  namesCredential(name) || /^(?:bearer |basic |eyJ|\$\{?[A-Z_]+\}?$)/i.test(value);

/** The headers that the config sends: credentials, and those that several commands all give alike. */
function sharedHeaders(requests: readonly CurlRequest[], prefix: string): Map<string, [string, string]> {
  const shared = new Map<string, [string, string]>();
  for (const header of requests.flatMap(({ headers }) => headers)) {
    const [name, value] = header;
    const key = name.toLowerCase();
    if (shared.has(key) || INCIDENTAL.test(name)) continue;
    const isGiven = ({ headers }: CurlRequest): boolean =>
      headers.some(([other, text]) => other.toLowerCase() === key && text === value);
    // A long value may be a key under a name that does not say so.
    const isConstant = requests.length > 1 && requests.every(isGiven);
    if (holdsCredential(header) || (isConstant && /[\w+/=-]{20}/.test(value)))
      shared.set(key, [name, credentialValue(`${prefix}_${name}`, value)]);
    else if (isConstant) shared.set(key, [name, value.replace(/\$(?=\{)/g, '$$$$')]);
  }
  return shared;
}

/** `api.shop.example` gives `shop`. */
function titleOf(origin: string): string {
  const labels = new URL(origin).hostname.split('.').filter((label) => !/^(?:www|api|localhost|\d+|\[.*)$/.test(label));
  return labels[0] ?? 'api';
}

function draftOf(origin: string, requests: readonly CurlRequest[]): DraftDefinition {
  const title = titleOf(origin);
  const headers = sharedHeaders(requests, title);
  const usesBasic = requests.some(({ usesBasicAuth }) => usesBasicAuth);
  const key = usesBasic ? undefined : requests.flatMap(({ query }) => [...query.keys()]).find(namesCredential);
  const supplied = (place: 'header' | 'query', name: string): boolean =>
    place === 'query' ? name === key : headers.has(name) || INCIDENTAL.test(name);
  // Routes that differ only in the names of their variables are one.
  const routes = new Map<string, ReturnType<typeof templateOf> & { requests: CurlRequest[] }>();
  for (const request of requests) {
    const named = templateOf(request.path);
    const shape = named.template.replace(/\{[^}]*\}/g, '{}');
    const route = routes.get(shape) ?? { ...named, requests: [] };
    route.requests.push(request);
    routes.set(shape, route);
  }
  const paths: JsonObject = {};
  for (const { template, variables, requests: all } of routes.values()) {
    const operations = [...new Set(all.map(({ method }) => method))].map((method) => [
      method.toLowerCase(),
      operationOf(
        all.filter((request) => request.method === method),
        variables,
        supplied,
      ),
    ]);
    paths[template] = Object.fromEntries(operations);
  }
  const document = { openapi: '3.0.3', info: { title, version: '1' }, servers: [{ url: origin }], paths };
  const advice =
    '# Written from curl commands. Give each operation a summary, and mark the fields that are required.\n';
  return {
    title,
    suffix: '.openapi.yaml',
    text: advice + stringify(document, { aliasDuplicateObjects: false, lineWidth: 0, version: '1.1' }),
    target: origin,
    headers: Object.fromEntries(headers.values()),
    auth: usesBasic ? BASIC : key === undefined ? undefined : apiKeyHint('query', key),
  };
}

/** An OpenAPI definition for each origin that a file's curl commands call. */
export async function draftsFromCurl(file: string): Promise<DraftDefinition[]> {
  const requests = readCommands(await readText(file), file).map(readRequest);
  if (requests.length === 0)
    throw new SetupError('holds no curl command', { place: file, remedy: 'Put one in it for each operation.' });
  return [...new Set(requests.map(({ origin }) => origin))].map((origin) =>
    draftOf(
      origin,
      requests.filter((request) => request.origin === origin),
    ),
  );
}
