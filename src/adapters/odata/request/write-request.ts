import { FieldError } from '../../../model/errors.js';
import { asText, getOwn, isObject, type WireObject } from '../../../model/json.js';
import type { Boundaries, Request } from '../../../model/operation.js';
import type { Callable } from '../csdl/callables.js';
import { type EdmResource, keyFieldsOf } from '../csdl/resources.js';
import { hasLiteral, literalOf } from '../primitives.js';
import type { ODataApi, ODataSubject } from '../subject.js';
import { addressKeys, escapePart, keyLiteral, keyPredicate, resourcePath } from './address.js';
import { BodyWriter } from './body.js';
import { boundedRecord } from './bounded-record.js';
import { besideFixed, filterOf } from './conditions.js';
import { linkTarget } from './links.js';
import { listOptions, type QueryOption, selectionOptions } from './query-options.js';

/** A request from the service root, before the target and the headers of the protocol are added. */
export interface ODataRequest {
  method: string;
  /** Escaped. */
  path: string;
  options: readonly QueryOption[];
  body?: { text: string; mediaType: string } | undefined;
}

const OWN_QUERY = new Set([
  'where',
  besideFixed('where'),
  'filter',
  besideFixed('filter'),
  'fields',
  'expand',
  'order_by',
  'search',
  'top',
]);

/** The entity tag of a write. A wildcard would overwrite what others changed, so only the operator may send one. */
export function ifMatchOf({ header = {} }: Request, boundaries: Boundaries | undefined): string | undefined {
  let found: string | undefined;
  for (const [name, value] of Object.entries(header)) {
    if (!/^(?:etag|if-match)$/i.test(name) || value === null) continue;
    found = asText(value).trim();
    const isWildcard = found.split(',').some((tag) => tag.replace(/W\/|[\s"']/gi, '') === '*');
    if (boundaries && !boundaries.isFixed(['header', name]) && (isWildcard || found === ''))
      throw new FieldError(
        ['header', name],
        'expected the etag of the record as it was read. Read the record to get it',
      );
  }
  return found;
}

/** What a request has beyond the protocol's own fields, which a mapping or a login adds for a gateway. */
export function addedFields(
  operation: ODataSubject,
  request: Request,
  boundaries: Boundaries | undefined,
): Pick<Request, 'header' | 'query' | 'cookie'> {
  const isOwn = (name: string): boolean =>
    operation.callable?.parameters.some((parameter) => parameter.name === name) || OWN_QUERY.has(name);
  const headers = Object.entries(request.header ?? {}).filter(([name]) => !/^(?:etag|if-match)$/i.test(name));
  const ifMatch = ifMatchOf(request, boundaries);
  if (ifMatch && !operation.traits.readOnly) headers.push(['if-match', ifMatch]);
  return {
    header: Object.fromEntries(headers),
    query: Object.fromEntries(Object.entries(request.query ?? {}).filter(([name]) => !isOwn(name))),
    cookie: request.cookie,
  };
}

function recordBody(resource: EdmResource, given: WireObject, { model, resources }: ODataApi): ODataRequest['body'] {
  const type = resource.type();
  const fields = { ...given };
  const links: WireObject = {};
  for (const [name, keys] of Object.entries(given)) {
    const property = type.properties.get(name);
    const target = property && linkTarget(resource, property, resources);
    if (!target || !isObject(keys)) continue;
    delete fields[name];
    links[`${name}@odata.bind`] =
      escapePart(target.name) + keyPredicate(keyFieldsOf(target.type()), keys, 4, ['body', name]);
  }
  const writer = new BodyWriter(model);
  return writer.finish(() => Object.assign(writer.record(fields, type, ['body']), links));
}

function callRequest(callable: Callable, request: Request, { model }: ODataApi): ODataRequest {
  const { method, resource, isForRecord, parameters, segments } = callable;
  const { version } = model;
  const start = resource ? [resourcePath(resource, isForRecord, request.path ?? {}, version)] : [];
  const path = [...start, ...segments.map((segment) => escapePart(segment))].join('/');
  const writer = new BodyWriter(model);
  if (version === 4 && method === 'POST') {
    const byName = new Map(parameters.map((parameter) => [parameter.name, parameter]));
    const given = isObject(request.body) ? request.body : {};
    return { method, path, options: [], body: writer.finish(() => writer.fields(given, byName, ['body'])) };
  }
  const inline: string[] = [];
  const options: QueryOption[] = [];
  for (const parameter of parameters) {
    const { name, isCollection, terms } = parameter;
    const at = ['query', name];
    const value = getOwn(request.query ?? {}, name) ?? null;
    // Version 4 finds a function by the names of its parameters, so one that is left out is sent as null.
    if (value === null && (version === 2 || terms.has('Core.OptionalParameter'))) continue;
    const type = parameter.type();
    const literal =
      value === null ? 'null' : hasLiteral(type) && !isCollection ? literalOf(value, type, version, at) : undefined;
    const json = (): string => writer.finish(() => writer.value(value, parameter, at)).text;
    if (version === 2) options.push([name, literal ?? json()]);
    else if (literal !== undefined) inline.push(`${escapePart(name)}=${escapePart(literal, at)}`);
    else {
      inline.push(`${escapePart(name)}=@${escapePart(name)}`);
      options.push([`@${name}`, json()]);
    }
  }
  return { method, path: version === 2 ? path : `${path}(${inline.join(',')})`, options };
}

/** Throws a `FieldError` for a value that is not of its type, or that crosses the boundaries. */
export function writeRequest(
  operation: ODataSubject,
  request: Request,
  boundaries: Boundaries | undefined,
): ODataRequest {
  const { api, target } = operation;
  if (target.verb === 'call') return callRequest(target.callable, request, api);
  const { verb, resource } = target;
  const { version } = api.model;
  const { query = {}, body } = request;
  const path = resourcePath(resource, operation.isForRecord, request.path ?? {}, version);
  if (verb === 'list')
    return { method: 'GET', path, options: listOptions(query, operation.access(resource, boundaries)) };
  if (verb === 'get')
    return { method: 'GET', path, options: selectionOptions(query, operation.access(resource, boundaries)) };
  if (verb === 'delete') return { method: 'DELETE', path, options: [] };
  const method = verb === 'create' ? 'POST' : version === 2 ? 'MERGE' : 'PATCH';
  const record = boundedRecord(isObject(body) ? body : {}, query, verb, operation.access(resource, boundaries));
  return { method, path, options: [], body: recordBody(resource, record, api) };
}

/**
 * An address takes no filter. So where a mapping fixes one for an operation on a single record, this list is asked for
 * first: it is empty unless that record is among those that the filter allows.
 */
export function membershipRequest(
  operation: ODataSubject,
  request: Request,
  boundaries: Boundaries | undefined,
): ODataRequest | undefined {
  const { resource, api } = operation;
  const { query = {}, path: values = {} } = request;
  if (!resource || !operation.takesFixedFilter || (query.where ?? query.filter) === undefined) return undefined;
  const { version } = api.model;
  const keys = addressKeys(resource, true).own.map((key) => `${key.path} eq ${keyLiteral(key, values, version)}`);
  const filter = filterOf(query, operation.access(resource, boundaries), keys);
  if (!filter) return undefined;
  return { method: 'GET', path: resourcePath(resource, false, values, version), options: [['$filter', filter]] };
}
