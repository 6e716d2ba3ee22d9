import postman, { type Item } from 'postman-collection';
import type { Drafts } from '../../../model/advice.js';
import { SetupError } from '../../../model/errors.js';
import { isObject, nestsDeeperThan, tryParseWire } from '../../../model/json.js';
import { asList, asNode, asText, type Node } from '../document/node.js';
import { FORM } from './calls.js';
import { inferDrafts } from './infer.js';
import { isIdentifier } from './paths.js';
import { namesCredential } from './private-values.js';
import { headerOf, isHttpMethod, readJson, type SampleRequest } from './sample.js';
import { UNKNOWN } from './schemas.js';

const MAX_DEPTH = 100;
const VARIABLE = /\{\{([^{}]+)\}\}/g;
/** In a path, these are part of the address. Any other variable is an argument. */
const PART_OF_ADDRESS = /version|prefix|(?<!data)base|^(?:v|ver|api)$/i;
const JSON_TOKEN = /"(?:[^"\\\n]|\\.)*"|\{\{[^{}"]+\}\}|\/\/.*|\/\*[\s\S]*?\*\//g;
/** A collection that was generated from a definition has these in place of values. */
const TYPE_NAME = /^"<(?:integer|long|number|float|double|boolean)>"$/;
const RAW_TYPES = new Map([
  ['json', 'application/json'],
  ['xml', 'application/xml'],
  ['text', 'text/plain'],
]);

type List = { all(): unknown };
type Variables = ReadonlyMap<string, string>;

const textOf = (value: unknown): string => asText(value) ?? '';
const membersOf = (list: List | undefined): Node[] => asList(list?.all()).map(asNode);
const descriptionOf = (holder: unknown): string => {
  const { description } = asNode(holder);
  return textOf(asNode(description).content ?? description);
};
const pairsOf = (members: readonly Node[]): [string, string][] =>
  members.map(({ key, value }) => [textOf(key), textOf(value)]);

/** A variable's value may name others. */
function resolved(text: string, variables: Variables, depth = 5): string {
  return text.replace(VARIABLE, (written, name: string) => {
    const value = depth > 0 && text.length < 2000 && !namesCredential(name) && variables.get(name);
    return value ? resolved(value, variables, depth - 1) : written;
  });
}

/** Where the host is a variable with no value here, it is in an environment, which a collection does not hold. */
function addressOf(
  { request: { url } }: Item,
  variables: Variables,
): Pick<SampleRequest, 'base' | 'baseVariable' | 'path'> {
  const host = url.getRemote();
  const [named] = [...host.matchAll(VARIABLE)].map(([, name]) => name);
  const text = resolved(host, variables);
  const parsed = text.includes('{{')
    ? null
    : URL.parse(text.includes('://') ? text : `${url.protocol ?? 'http'}://${text}`);
  const path = url
    .getPath({ unresolved: true })
    .replace(VARIABLE, (written, name: string) =>
      PART_OF_ADDRESS.test(name) ? resolved(written, variables) : written,
    );
  // A webhook's URL is its secret, so it comes from the environment like one that has no value here.
  const isSecret = parsed?.pathname.split('/').some((segment) => segment.length >= 16 && isIdentifier(segment));
  if (!parsed || isSecret) return { base: '', baseVariable: /^\{\{[^{}]+\}\}$/.test(host) ? named : 'url', path };
  return { base: parsed.origin + parsed.pathname.replace(/\/+$/, ''), baseVariable: named, path };
}

/** Postman lets JSON have comments, and variables outside quotes. */
function plainJson(text: string, variables: Variables): string {
  return text.replace(JSON_TOKEN, (token) => {
    if (TYPE_NAME.test(token)) return token === '"<boolean>"' ? 'true' : '0';
    if (!token.startsWith('{')) return token.startsWith('"') ? token : '';
    const value = resolved(token, variables);
    return tryParseWire(value) === undefined ? `"${UNKNOWN}"` : value;
  });
}

function bodyOf(
  { request: { body } }: Item,
  variables: Variables,
): Pick<SampleRequest, 'body' | 'parts'> & { type?: string | undefined } {
  const sent = (text: string | undefined, type?: string) => ({ body: { text, isUpload: false }, parts: [], type });
  if (!body || asNode(body).disabled) return { parts: [] };
  if (body.mode === 'urlencoded') return sent(String(new URLSearchParams(pairsOf(membersOf(body.urlencoded)))), FORM);
  if (body.mode === 'file') return sent(undefined);
  if (body.mode === 'graphql') return sent('{"query": "", "variables": {}}');
  if (body.mode === 'formdata')
    return {
      parts: membersOf(body.formdata).map(({ key, value, type, contentType }) => ({
        name: textOf(key),
        value: textOf(value),
        isFile: type === 'file',
        type: asText(contentType),
      })),
    };
  const raw = textOf(body.raw);
  const json = plainJson(raw, variables).trim();
  const type = RAW_TYPES.get(textOf(asNode(asNode(asNode(body).options).raw).language));
  return /^[{[]/.test(json) ? sent(json, 'application/json') : sent(raw, type ?? 'text/plain');
}

/** Adds the credential that the request has or inherits. Gives its kind, if that is one to be set up by hand. */
function addAuth(item: Item, sample: SampleRequest): string | undefined {
  const auth = item.getAuth();
  const type = textOf(asNode(auth).type);
  const parameter = (name: string): string => textOf(auth.parameters()?.get(name));
  if (type === 'basic') Object.assign(sample, { usesBasicAuth: true, password: parameter('password') });
  else if (type === 'bearer' || type === 'oauth2' || type === 'jwt')
    sample.headers.push(['Authorization', `Bearer ${parameter('token') || '{{token}}'}`]);
  else if (type === 'apikey') {
    const [name, value] = [parameter('key') || 'X-API-Key', parameter('value') || '{{apiKey}}'];
    sample.credential = name;
    if (parameter('in') === 'query') sample.query.set(name, value);
    else sample.headers.push([name, value]);
  } else if (!/^(?:|noauth|inherit)$/.test(type)) return type;
  return undefined;
}

function sampleOf(item: Item, tags: string[], variables: Variables, file: string): SampleRequest {
  const { request } = item;
  const { type, ...body } = bodyOf(item, variables);
  const headers = pairsOf(membersOf(request.headers).filter(({ disabled }) => !disabled)).filter(
    ([name, value]) => /^[\w-]+$/.test(name) && value !== '',
  );
  if (type && !headerOf({ headers }, 'content-type')) headers.push(['content-type', type]);
  const { query, variables: inPath } = request.url;
  const described = [query, inPath, request.headers, request.body?.urlencoded, request.body?.formdata].flatMap(
    membersOf,
  );
  const successes = membersOf(item.responses).filter(({ code }) => !(Number(code) >= 300));
  // A field that is switched off is an optional one, unless it is a credential that is not in use.
  const fields = membersOf(query).filter(({ key, disabled }) => !(disabled && namesCredential(textOf(key))));
  return {
    place: `${file}, ${item.name}`,
    method: request.method,
    ...addressOf(item, variables),
    query: new URLSearchParams(pairsOf(fields)),
    headers,
    usesBasicAuth: Boolean(request.url.auth),
    ...body,
    origin: 'saved',
    isExported: true,
    // A request that nobody has named goes by its URL, with all the values in it.
    summary: /^(?:https?:\/\/|\{\{|\/)\S*$|\?\S+=/.test(textOf(item.name)) ? undefined : textOf(item.name),
    description: descriptionOf(request) || descriptionOf(item),
    tags,
    about: new Map(described.map((field) => [textOf(field.key), descriptionOf(field)])),
    replies: successes.flatMap((reply) =>
      [tryParseWire(plainJson(textOf(reply.body), variables))].filter((value) => value !== undefined),
    ),
  };
}

/** The requests of a folder and of those in it, each with the names of its folders. */
function itemsIn(list: List, folders: string[]): { item: Item; folders: string[] }[] {
  return asList(list.all()).flatMap((member) => {
    if (member instanceof postman.ItemGroup) return itemsIn(member.items, [...folders, textOf(member.name)]);
    return member instanceof postman.Item ? { item: member, folders } : [];
  });
}

export async function draftsFromPostman(file: string): Promise<Drafts> {
  const json = await readJson(file);
  // Postman's own API wraps a collection.
  const root = isObject(json.collection) ? json.collection : json;
  if (!Array.isArray(root.item) || nestsDeeperThan(root, MAX_DEPTH))
    throw new SetupError('is not a Postman collection of format 2', {
      place: file,
      remedy: 'In Postman, export the collection, and not an environment, as "Collection v2.1".',
    });
  const collection = new postman.Collection(root);
  const declared = membersOf(collection.variables).filter(({ disabled }) => !disabled);
  const variables = new Map(pairsOf(declared));
  const all = itemsIn(collection.items, []);
  const items = all.filter(({ item: { request } }) => isHttpMethod(request.method) && request.url.getHost() !== '');
  if (items.length === 0)
    throw new SetupError('holds no request with a URL', { place: file, remedy: 'Export a collection that has some.' });
  const unknownAuth = new Set<string | undefined>();
  const samples = items.map(({ item, folders }) => {
    const sample = sampleOf(item, folders.filter(Boolean), variables, file);
    unknownAuth.add(addAuth(item, sample));
    return sample;
  });
  const secrets = [...variables].filter(([name]) => namesCredential(name)).map(([, value]) => value);
  const left = all.length - items.length;
  return {
    definitions: inferDrafts({ kind: 'a Postman collection', samples, title: asText(collection.name), secrets }),
    notes: [
      ...(left > 0 ? [`Left out ${left} of ${all.length} requests, for lack of a URL or a usual method.`] : []),
      ...[...unknownAuth].flatMap((kind) =>
        kind ? `Its ${kind} credentials were not taken over: set \`auth\` in the config.` : [],
      ),
    ],
  };
}
