import { setOwn } from '../../../model/json.js';
import type { JsonSchema } from '../../../model/operation.js';
import type { CredentialPlace } from '../../../wire/credentials.js';
import type { Definition } from '../document/definition.js';
import type { OperationSource, Parameter, RequestLayout } from './layout.js';
import { type DeclaredParameter, declaredParameters, toParameter, writable } from './parameters.js';
import { describeBody, swaggerRequestBody } from './request-body.js';
import { VARIABLE } from './route.js';
import type { Server } from './servers.js';

/** HTTP itself decides these. */
export const TRANSPORT_HEADER =
  /^(?:content-length|host|connection|keep-alive|transfer-encoding|te|trailer|upgrade|expect|accept-encoding)$/i;
/** OpenAPI says to ignore parameters of these names. */
const IGNORED_HEADER = /^(?:accept|content-type|authorization)$/i;

function isLeftOut({ in: place, name }: DeclaredParameter, keys: readonly CredentialPlace[]): boolean {
  const isHeader = place === 'header';
  if (isHeader && (TRANSPORT_HEADER.test(name) || IGNORED_HEADER.test(name))) return true;
  return keys.some(
    (key) => key.in === place && (isHeader ? key.name.toLowerCase() === name.toLowerCase() : key.name === name),
  );
}

/** A key may carry a query, or a fragment that only tells two operations on one path apart. */
function splitKey(
  key: string,
  server: Server,
  declared: readonly DeclaredParameter[],
): Pick<RequestLayout, 'template' | 'fixedQuery'> {
  // A `#` with more of the path after it is no fragment.
  const [path = '', ...query] = key.replace(/\{[?&][^{}]*\}|#(?!.*\/\{).*/gs, '').split('?');
  const template = `${server.basePath}${path.startsWith('/') ? '' : '/'}${path}`;
  if (query.length === 0 && server.query === '') return { template, fixedQuery: [] };
  const repeatsParameter = (pair: string): boolean =>
    pair.includes('{') && declared.some(({ in: place, name }) => place === 'query' && pair.startsWith(`${name}=`));
  const pairs = [server.query, ...query].flatMap((part) => part.split('&'));
  return { template, fixedQuery: pairs.filter((pair) => pair !== '' && !repeatsParameter(pair)) };
}

export function describeRequest(
  source: OperationSource,
  definition: Definition,
  { server, keys, contentType }: { server: Server; keys: readonly CredentialPlace[]; contentType: string | undefined },
): RequestLayout {
  const { operation } = source;
  const declared = declaredParameters(source, definition);
  const { template, fixedQuery } = splitKey(source.path, server, declared);

  const parameters: Parameter[] = [];
  for (const written of `${template}&${fixedQuery.join('&')}`.match(VARIABLE) ?? []) {
    const name = written.replace(VARIABLE, '$1');
    if (parameters.some((known) => known.name === name)) continue;
    const match = declared.find((each) => each.in === 'path' && (each.name === name || `{${each.name}}` === written));
    parameters.push(toParameter('path', name, match?.node ?? { type: 'string' }, definition));
  }
  let querystring: RequestLayout['querystring'];
  for (const parameter of declared) {
    const { in: place, name, node } = parameter;
    if (place === 'querystring') {
      const content = describeBody({ required: false, ...node }, definition);
      querystring = content && { ...content, name };
    } else if ((place === 'query' || place === 'header' || place === 'cookie') && name && !isLeftOut(parameter, keys)) {
      parameters.push(toParameter(place, name, node, definition));
    }
  }

  const holder = operation.requestBody
    ? definition.follow(operation.requestBody)
    : swaggerRequestBody(declared, operation.consumes ?? definition.root.consumes);
  const body = holder && describeBody(holder, definition, contentType);
  return { template, fixedQuery, parameters, querystring, body };
}

interface ObjectSchema {
  [keyword: string]: unknown;
  type: 'object';
  properties: Record<string, JsonSchema>;
  required: string[];
}

const objectSchema = (): ObjectSchema => ({ type: 'object', properties: {}, required: [] });

function addField(object: ObjectSchema, name: string, schema: JsonSchema, isRequired: boolean): void {
  setOwn(object.properties, name, schema);
  if (isRequired) object.required.push(name);
}

/** The layout as one schema of `{path, query, header, cookie, body}`. */
export function inputSchema({ parameters, querystring, body }: RequestLayout): JsonSchema {
  const input = objectSchema();
  for (const location of ['path', 'query', 'header', 'cookie']) {
    const here = parameters.filter((parameter) => parameter.in === location);
    const whole = location === 'query' ? querystring : undefined;
    if (!whole && here.length === 0) continue;
    const fields = objectSchema();
    for (const { name, schema, required } of here) addField(fields, name, schema, required);
    if (whole?.kind === 'form') {
      const schema = here.length > 0 ? { allOf: [whole.schema, fields] } : whole.schema;
      addField(input, location, schema, whole.required || fields.required.length > 0);
      continue;
    }
    if (whole) addField(fields, whole.name, whole.schema, whole.required);
    addField(input, location, fields, fields.required.length > 0);
  }
  if (body) addField(input, 'body', writable(body.schema), body.required);
  return input;
}
