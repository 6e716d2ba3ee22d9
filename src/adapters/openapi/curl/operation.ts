import { SetupError } from '../../../model/errors.js';
import {
  isObject,
  type Json,
  type JsonObject,
  mapValues,
  nestsDeeperThan,
  tryParseExact,
} from '../../../model/json.js';
import { looksLikeCredential } from '../../../privacy/secrets.js';
import type { CurlRequest } from './request.js';

const MAX_DEPTH = 100;
const BINARY = { type: 'string', format: 'binary' };
const FORM = 'application/x-www-form-urlencoded';
/** `{id}`, `{{id}}`, `:id`, `<id>`, `$ID`, `${ID}` and `%ID%`, each as a whole segment. */
const PLACEHOLDER = /^(?:\$?\{\{?([\w.-]+)\}?\}|[:$]([A-Za-z_]\w*)|<([\w.-]+)>|%([A-Za-z_]\w*)%)$/;
/** A number, a UUID, or a long run of letters and digits. */
const IDENTIFIER = /^(?:\d+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?:[a-z]+_)?(?=[a-z]*\d)[a-z\d]{14,})$/i;

/** Besides the names that are masked everywhere, those that sign a URL. */
export const namesCredential = (name: string): boolean =>
  looksLikeCredential(name) || /^(?:sig|auth|jwt|sid|[cx]srf)$/i.test(name);

/** Only a short, plain value is kept as an example, since any other may be a token. */
function exampleOf(name: string, value: string | number | boolean): JsonObject {
  const isPlain = typeof value !== 'string' || (/^[^$%{<]{1,40}$/.test(value) && !/[\w+/=-]{20}/.test(value));
  return isPlain && !namesCredential(name) ? { example: value } : {};
}

/** What fits both. Objects keep the fields of each, and where types differ, any value passes. */
export function mergeSchemas(one: JsonObject, other: JsonObject): JsonObject {
  if (one.type === undefined || other.type === undefined) return one.type === undefined ? other : one;
  if (one.type !== other.type) {
    const isNumeric = [one, other].every(({ type }) => type === 'integer' || type === 'number');
    return isNumeric ? { type: 'number' } : {};
  }
  const merged = { ...other, ...one };
  if (isObject(one.items) && isObject(other.items)) merged.items = mergeSchemas(one.items, other.items);
  if (isObject(one.properties) && isObject(other.properties))
    merged.properties = mergeByKey(one.properties, other.properties, mergeSchemas);
  return merged;
}

function mergeByKey(one: JsonObject, other: JsonObject, merge: typeof mergeSchemas): JsonObject {
  const merged = new Map(Object.entries(one));
  for (const [key, value] of Object.entries(other)) {
    const known = merged.get(key);
    merged.set(key, isObject(known) && isObject(value) ? merge(known, value) : value);
  }
  return Object.fromEntries(merged);
}

/** Everything inside a credential is one too. */
function schemaOf(name: string, value: Json): JsonObject {
  if (value === null) return {};
  if (Array.isArray(value))
    return { type: 'array', items: value.map((item) => schemaOf(name, item)).reduce(mergeSchemas, {}) };
  if (isObject(value))
    return {
      type: 'object',
      properties: mapValues(value, (field, key) => schemaOf(namesCredential(name) ? name : key, field)),
    };
  return { type: Number.isInteger(value) ? 'integer' : typeof value, ...exampleOf(name, value) };
}

/** The fields of a query or form. One that repeats is a list. */
function fieldsOf(pairs: URLSearchParams): [string, JsonObject][] {
  const typed = (text: string): Json => (/^(?:true|false|0|-?[1-9]\d{0,8})$/.test(text) ? JSON.parse(text) : text);
  return [...new Set(pairs.keys())].map((name) => {
    const values = pairs.getAll(name).map(typed);
    return [name, schemaOf(name, values.length > 1 || name.endsWith('[]') ? values : (values[0] ?? ''))];
  });
}

const objectOf = (fields: [string, JsonObject][]): JsonObject => ({
  type: 'object',
  properties: Object.fromEntries(fields),
});

/** Browsers copy a multipart body whole, with its boundaries. */
function partsIn(text: string): CurlRequest['parts'] {
  const dispositions = text.matchAll(/^content-disposition: form-data; name="([^"]*)"(; filename)?/gim);
  return [...dispositions].map(([, name = '', file]) => ({ name, value: '', isFile: file !== undefined }));
}

function contentOf({
  headers,
  body,
  parts: given,
  place,
}: CurlRequest): [mediaType: string, schema: JsonObject] | undefined {
  const declared = headers
    .find(([name]) => /^content-type$/i.test(name))?.[1]
    .replace(/\s*;.*/s, '')
    .toLowerCase();
  const parts = declared === 'multipart/form-data' && body?.text ? partsIn(body.text) : given;
  if (parts.length > 0) {
    const fields = parts.map(({ name, value, isFile }): [string, JsonObject] => [
      name,
      isFile ? BINARY : schemaOf(name, value),
    ]);
    return ['multipart/form-data', objectOf(fields)];
  }
  if (!body || body.text === '') return undefined;
  const { text, isUpload } = body;
  // Docs often leave out the header, and mean JSON.
  const type =
    declared ??
    (isUpload || text === undefined ? 'application/octet-stream' : /^\s*[{[]/.test(text) ? 'application/json' : FORM);
  if (!/[/+]json$/.test(type)) {
    if (text === undefined) return [type, type.startsWith('text/') ? { type: 'string' } : BINARY];
    return [type, type === FORM ? objectOf(fieldsOf(new URLSearchParams(text))) : { type: 'string' }];
  }
  if (text === undefined) return [type, { type: 'object' }];
  const value = tryParseExact(text);
  if (value === undefined || nestsDeeperThan(value, MAX_DEPTH))
    throw new SetupError(`the body is not JSON of at most ${MAX_DEPTH} levels`, {
      place,
      remedy: 'Check its quotes and commas, and put a value in the place of each variable or "...".',
    });
  return [type, schemaOf('', value)];
}

/** The path with a variable for each placeholder and each segment that looks like an id, and their names. */
export function templateOf(path: string): { template: string; variables: string[] } {
  const variables: string[] = [];
  const segments = path.split('/').map((segment, at, all) => {
    const [, stem = segment, extension = ''] = /^(.+)(\.(?:json|xml|csv))$/.exec(segment) ?? [];
    const before = all[at - 1] ?? '';
    // A number at the start, or after `api`, is a version.
    const isId = IDENTIFIER.test(stem) && !(/^\d+$/.test(stem) && /^(?:|api|rest)$/i.test(before));
    const owner = /^[A-Za-z][\w-]*$/.test(before) && !IDENTIFIER.test(before) ? before : '';
    const guessed = owner
      ? `${owner
          .replace(/ies$/, 'y')
          .replace(/(?<![su])s$/, '')
          .replaceAll('-', '_')}_id`
      : 'id';
    const written = PLACEHOLDER.exec(stem)?.slice(1).find(Boolean);
    const wanted = written ? written.replace(/^[A-Z\d_]+$/, (name) => name.toLowerCase()) : isId && guessed;
    if (!wanted) return segment;
    const name = variables.includes(wanted) ? `${wanted}${variables.length + 1}` : wanted;
    variables.push(name);
    return `{${name}}${extension}`;
  });
  return { template: segments.join('/'), variables };
}

/** One operation from all the commands for its route. The config sends the `supplied` headers and query fields. */
export function operationOf(
  requests: readonly CurlRequest[],
  variables: readonly string[],
  supplied: (place: 'header' | 'query', name: string) => boolean,
): JsonObject {
  const merged = (fieldsIn: (request: CurlRequest) => [string, JsonObject][]): [string, Json][] =>
    Object.entries(
      requests.reduce<JsonObject>(
        (known, request) => mergeByKey(known, Object.fromEntries(fieldsIn(request)), mergeSchemas),
        {},
      ),
    );
  const declare = (place: 'header' | 'query', fields: [string, Json][]): JsonObject[] =>
    fields.filter(([name]) => name && !supplied(place, name)).map(([name, schema]) => ({ name, in: place, schema }));
  const parameters = [
    ...variables.map((name) => ({ name, in: 'path', required: true, schema: { type: 'string' } })),
    ...declare(
      'query',
      merged(({ query }) => fieldsOf(query)),
    ),
    ...declare(
      'header',
      merged(({ headers }) => headers.map(([name, value]) => [name.toLowerCase(), schemaOf(name, value)])),
    ),
  ];
  const content = merged((request) => [contentOf(request)].filter((each) => each !== undefined));
  return {
    summary: '',
    ...(parameters.length > 0 && { parameters }),
    ...(content.length > 0 && {
      requestBody: { content: Object.fromEntries(content.map(([type, schema]) => [type, { schema }])) },
    }),
    responses: { default: { description: 'The reply.' } },
  };
}
