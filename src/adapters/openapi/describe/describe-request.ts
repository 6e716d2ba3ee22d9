import type { CredentialPlace } from '../../../model/credential.js';
import { isObject, setOwn } from '../../../model/json.js';
import type { JsonSchema } from '../../../model/operation.js';
import { TRANSPORT_HEADER } from '../../../wire/http-fields.js';
import type { Definition } from '../document/definition.js';
import { asNode, asTexts, type Node } from '../document/node.js';
import { SchemaView } from '../document/schema-view.js';
import { JSON_RPC } from '../json-rpc/envelope.js';
import { covers, essenceOf, MERGE_PATCH, STRATEGIC_MERGE_PATCH } from '../media-type.js';
import type { OperationNode, Parameter, RequestBody, RequestLayout } from './layout.js';
import { type DeclaredParameter, declaredParameters, toParameter, writable } from './parameters.js';
import { addedBody, describeBody, isFileParameter, type MediaChoice, swaggerRequestBody } from './request-body.js';
import { ANY_SEGMENTS, aliasesOf, demandsSlashes, type PathVariable, parseKey, VARIABLE } from './route.js';
import type { Server } from './servers.js';

/** OpenAPI says to ignore parameters of these names. */
const IGNORED_HEADER = /^(?:accept|content-type|authorization)$/i;

const ANY_JSON_BODY = { required: false, content: { 'application/json': {} } };

function isLeftOut({ in: place, name }: DeclaredParameter, keys: readonly CredentialPlace[]): boolean {
  const isHeader = place === 'header';
  if (isHeader && (TRANSPORT_HEADER.test(name) || IGNORED_HEADER.test(name))) return true;
  return keys.some(
    (key) => key.in === place && (isHeader ? key.name.toLowerCase() === name.toLowerCase() : key.name === name),
  );
}

/** A key may carry a query, and so may the server's URL. */
function splitKey(
  key: string,
  server: Server,
  declared: readonly DeclaredParameter[],
): Pick<RequestLayout, 'template' | 'fixedQuery'> {
  const [path = '', ...query] = key.split('?');
  const template = `${server.basePath}${path.startsWith('/') ? '' : '/'}${path}`;
  if (query.length === 0 && server.query === '') return { template, fixedQuery: [] };
  const repeatsParameter = (pair: string): boolean =>
    pair.includes('{') && declared.some(({ in: place, name }) => place === 'query' && pair.startsWith(`${name}=`));
  const pairs = [server.query, ...query].flatMap((part) => part.split('&'));
  return { template, fixedQuery: pairs.filter((pair) => pair !== '' && !repeatsParameter(pair)) };
}

function pathParameter(
  variable: PathVariable,
  declared: readonly DeclaredParameter[],
  definition: Definition,
): Parameter {
  const { name, written, isOptional } = variable;
  const match = declared.find((each) => each.in === 'path' && (each.name === name || each.name === written));
  const parameter = toParameter('path', name, match?.node ?? { type: 'string' }, definition);
  const { pattern, $ref, allOf, anyOf } = asNode(parameter.schema);
  if (written === name && !(pattern ?? $ref ?? allOf ?? anyOf)) return parameter;
  const patterns = asTexts(new SchemaView([parameter.schema], definition.resolveRef).all('pattern'));
  const demanded = patterns.find(demandsSlashes);
  const segments = variable.segments === ANY_SEGMENTS ? (demanded ?? ANY_SEGMENTS) : (variable.segments ?? demanded);
  // A caller learns the form of a resource name only from its pattern.
  const isUntold = segments !== undefined && segments !== ANY_SEGMENTS && patterns.length === 0;
  const schema = isUntold ? { ...asNode(parameter.schema), pattern: `^${segments}$` } : parameter.schema;
  return { ...parameter, schema, required: !isOptional, variable: { ...variable, segments } };
}

/** springfox declares an upload as a parameter of the query, where no file can go. */
function withFilesInBody({ method, operation }: OperationNode, declared: DeclaredParameter[]): DeclaredParameter[] {
  const hasBody = operation.requestBody !== undefined || declared.some((parameter) => parameter.in === 'body');
  if (hasBody || (method !== 'POST' && method !== 'PUT')) return declared;
  return declared.map((each) => (each.in === 'query' && isFileParameter(each) ? { ...each, in: 'formdata' } : each));
}

function declaredBody(
  { operation }: OperationNode,
  declared: readonly DeclaredParameter[],
  definition: Definition,
): Node | undefined {
  if (!operation.requestBody) return swaggerRequestBody(declared, operation.consumes ?? definition.root.consumes);
  return definition.followIfThere(operation.requestBody, 'the body takes any JSON') ?? ANY_JSON_BODY;
}

/** Whether the definition lists the media type for the body, or has no body that it could conflict with. */
export function offersMediaType(source: OperationNode, definition: Definition, mediaType: string): boolean {
  const content = declaredBody(source, declaredParameters(source, definition), definition)?.content;
  return content === undefined || Object.keys(asNode(content)).some((declared) => covers(declared, mediaType));
}

export function describeRequest(
  source: OperationNode,
  definition: Definition,
  choice: { server: Server; keys: readonly CredentialPlace[] } & MediaChoice,
): RequestLayout {
  const { server, keys } = choice;
  const declared = withFilesInBody(source, declaredParameters(source, definition));
  const key = parseKey(source.path, new Set(declared.filter((each) => each.in === 'path').map(({ name }) => name)));
  const { template: joined, fixedQuery } = splitKey(key.template, server, declared);
  // A JSON-RPC server's URL is the whole address, so `/rpc` must not become `/rpc/`.
  const template = (key.template === '/' && JSON_RPC in source.operation && server.basePath) || joined;

  const parameters: Parameter[] = [];
  for (const [, name = ''] of `${template}&${fixedQuery.join('&')}`.matchAll(VARIABLE)) {
    if (parameters.some((known) => known.name === name)) continue;
    // The server's URL may have variables too.
    const variable = key.variables.find((each) => each.name === name) ?? { name, written: name };
    parameters.push(pathParameter(variable, declared, definition));
  }
  let querystring: RequestLayout['querystring'];
  for (const parameter of declared) {
    const { in: place, name, node } = parameter;
    if (place === 'querystring') {
      const content = describeBody({ required: false, ...node }, definition, {});
      querystring = content && { ...content, name };
    } else if ((place === 'query' || place === 'header' || place === 'cookie') && name && !isLeftOut(parameter, keys)) {
      parameters.push(toParameter(place, name, node, definition));
    }
  }

  const holder = declaredBody(source, declared, definition);
  const body = holder && describeBody(holder, definition, choice);
  return { template, fixedQuery, parameters, querystring, body, sentBody: body ?? addedBody(choice.contentType) };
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

/** Definitions give a merge patch the schema of the whole resource, with all that its creation requires. */
function bodySchema({ schema, mediaType }: RequestBody): JsonSchema {
  const isMergePatch = [MERGE_PATCH, STRATEGIC_MERGE_PATCH].includes(essenceOf(mediaType));
  return writable(isMergePatch && isObject(schema) ? { ...schema, 'x-merge-patch': true } : schema);
}

/** The request as one schema of `{path, query, header, cookie, body}`. */
export function inputSchema({ parameters, querystring, body }: RequestLayout): JsonSchema {
  const input = objectSchema();
  for (const location of ['path', 'query', 'header', 'cookie']) {
    const here = parameters.filter((parameter) => parameter.in === location);
    const whole = location === 'query' ? querystring : undefined;
    if (!whole && here.length === 0) continue;
    const fields = objectSchema();
    for (const { name, schema, required } of here) addField(fields, name, schema, required);
    const renamed = here.flatMap(({ name, variable }) =>
      (variable ? aliasesOf(variable) : []).map((alias) => [alias, name]),
    );
    if (renamed.length > 0) fields['x-aliases'] = Object.fromEntries(renamed);
    if (whole?.kind === 'form') {
      const schema = here.length > 0 ? { allOf: [whole.schema, fields] } : whole.schema;
      addField(input, location, schema, whole.required || fields.required.length > 0);
      continue;
    }
    if (whole) addField(fields, whole.name, whole.schema, whole.required);
    addField(input, location, fields, fields.required.length > 0);
  }
  if (body) addField(input, 'body', bodySchema(body), body.required);
  return input;
}
