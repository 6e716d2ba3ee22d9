import type { Boundaries, JsonSchema } from '../../model/operation.js';
import { unlessBroken } from './csdl/model.js';
import { type EdmResource, type KeyField, keyFieldsOf } from './csdl/resources.js';
import type { EdmProperty } from './csdl/types.js';
import { etagFieldOf } from './reply/read-value.js';
import { addressKeys } from './request/address.js';
import { besideFixed, OPERATORS } from './request/conditions.js';
import { FieldAccess, pathText } from './request/field-access.js';
import { knownConditions } from './request/fixed-conditions.js';
import { linkTarget } from './request/links.js';
import { objectSchema } from './schemas.js';
import type { ODataApi, ODataSubject } from './subject.js';

type Field = readonly [name: string, schema: JsonSchema];
interface Fields {
  fields: readonly Field[];
  required?: readonly string[];
}

const texts = (description: string): Exclude<JsonSchema, boolean> => ({
  type: 'array',
  items: { type: 'string' },
  description,
});

const SCALARS = ['string', 'number', 'boolean', 'null'];
/** Many hosts take one type for a value, and that must be the one for a single value. */
const LIST = { type: 'array', items: { type: SCALARS }, 'x-unlisted': true };

function whereSchema(fields: readonly string[], note = ''): Exclude<JsonSchema, boolean> {
  const description = 'Plain, without quotes or prefix; dates in ISO 8601; for in, a JSON list as text.';
  const condition = objectSchema(
    [
      ['field', { type: 'string', enum: fields }],
      ['op', { type: 'string', enum: OPERATORS }],
      ['value', { anyOf: [{ type: SCALARS }, LIST], description }],
    ],
    // A required field with one value would be filled in, and no longer be an argument.
    fields.length > 1 ? ['field', 'op', 'value'] : ['op', 'value'],
  );
  return { type: 'array', items: condition, description: `Conditions, all of which must hold${note}.` };
}

/** The fields that the mapping fixes. They are declared for it alone, and may name whatever the service has. */
function fixedFilters({ boundaries, resource, model }: FieldAccess): Field[] {
  const fields: Field[] = [];
  if (boundaries?.isFixed(['query', 'where', 0, 'field']))
    fields.push(['where', { ...whereSchema(new FieldAccess(resource, model).comparable()), readOnly: true }]);
  if (boundaries?.isFixed(['query', 'filter'])) fields.push(['filter', { type: 'string', readOnly: true }]);
  return fields;
}

/** The field, if a caller may use it or the mapping fixes it. */
function optionalField({ boundaries }: FieldAccess, name: string, isOffered: boolean, schema: JsonSchema): Field[] {
  return isOffered || boundaries?.isFixed(['query', name]) ? [[name, schema]] : [];
}

function selectionFields(access: FieldAccess): Field[] {
  const relations = access.expandable();
  // The mapping may filter by any field, and would let more through if a caller took that field away.
  const maySelect = access.resource.capabilities.isSelectable && !access.boundaries?.select;
  return [
    ...optionalField(access, 'fields', maySelect, texts('Names of the fields to return. Default: all.')),
    ...optionalField(
      access,
      'expand',
      relations.length > 0,
      texts(`Relations to include, of: ${relations.join(', ')}.`),
    ),
  ];
}

function listFields(access: FieldAccess): Field[] {
  const { capabilities } = access.resource;
  const { version } = access.model;
  const fixed = fixedFilters(access);
  const own = (name: 'where' | 'filter'): string =>
    fixed.some(([taken]) => taken === name) ? besideFixed(name) : name;
  const comparable = access.comparable();
  const needed = capabilities.requiredInFilter(access.type);
  const note =
    needed.length > 0
      ? `; the service needs one on ${needed.join(' and ')}`
      : capabilities.requiresFilter
        ? '; the service needs at least one'
        : '';
  const filter = { type: 'string', description: `An OData ${version} $filter, for what where cannot say, such as or.` };
  return [
    ...fixed,
    ...optionalField(access, own('where'), comparable.length > 0, whereSchema(comparable, note)),
    ...optionalField(access, own('filter'), capabilities.supports('filter'), filter),
    ...optionalField(access, 'search', access.maySearch, { type: 'string', description: 'Words to search for.' }),
    ...optionalField(
      access,
      'order_by',
      capabilities.supports('sort'),
      texts('Fields to sort by, each as "Field" or "Field desc".'),
    ),
    ...selectionFields(access),
    ['top', { type: 'integer', format: 'int32', minimum: 1, description: 'The most records to return.' }],
  ];
}

function keysOf(keys: readonly KeyField[], { schemas }: ODataApi): Fields {
  return {
    fields: keys.map(({ field, property }) => [field, schemas.property(property, 'create')]),
    required: keys.map(({ field }) => field),
  };
}

/** A new record may bring its lists of related records along. In version 4, a single relation is set by its key. */
function relationSchema(
  property: EdmProperty,
  use: 'create' | 'update',
  access: FieldAccess,
  api: ODataApi,
): JsonSchema | undefined {
  if (!property.isNavigation || !access.mayWrite(property, use)) return undefined;
  if (property.isCollection) return use === 'create' ? api.schemas.property(property, use) : undefined;
  const target = linkTarget(access.resource, property, api.resources);
  if (!target) return undefined;
  const { fields, required } = keysOf(keyFieldsOf(target.type()), api);
  return { ...objectSchema(fields, required), description: `The key of a record of ${target.name}.` };
}

function recordSchema(use: 'create' | 'update', access: FieldAccess, api: ODataApi): JsonSchema {
  const { capabilities } = access.resource;
  const related = [...access.type.properties.values()].flatMap((property): [string, JsonSchema][] => {
    const schema = unlessBroken(() => relationSchema(property, use, access, api));
    return schema ? [[property.name, schema]] : [];
  });
  const keeps = (property: EdmProperty): boolean => capabilities.allows(use, property.name, property);
  const supplied = knownConditions(access).flatMap(({ op, path }) => (op === 'eq' ? pathText(path) : []));
  return api.schemas.record(access.type, use, { keeps, related, required: capabilities.requiredOnCreate, supplied });
}

function etagOf(
  { api, resource, isForRecord, traits, callable }: ODataSubject,
  boundaries: Boundaries | undefined,
): Fields {
  const isSupplied = api.hasIfMatch || boundaries?.isFixed(['header', 'If-Match']);
  if (traits.readOnly || isSupplied || !(isForRecord || callable?.mayNeedETag)) return { fields: [] };
  const isRequired = resource?.hasETags === true;
  if (!isRequired && !api.mayHideETags && !callable?.mayNeedETag) return { fields: [] };
  const name = resource ? etagFieldOf(resource.type()) : 'etag';
  const description = `The record's ${name}, exactly as last read${isRequired ? '' : ', if it has one'}.`;
  return { fields: [['etag', { type: 'string', minLength: 1, description }]], required: isRequired ? ['etag'] : [] };
}

function parametersOf(parameters: readonly EdmProperty[], { schemas }: ODataApi): Fields {
  const isRequired = ({ isNullable, terms }: EdmProperty): boolean =>
    !isNullable && !terms.has('Core.OptionalParameter');
  return {
    fields: parameters.map((parameter) => [parameter.name, schemas.property(parameter, 'create')]),
    required: parameters.filter(isRequired).map(({ name }) => name),
  };
}

export function inputOf(operation: ODataSubject, boundaries: Boundaries | undefined): JsonSchema {
  const { api, target, resource, callable, isForRecord } = operation;
  const { verb } = target;
  const accessTo = (each: EdmResource): FieldAccess => operation.access(each, boundaries);
  const keys = resource && addressKeys(resource, isForRecord);
  const parameters = parametersOf(callable?.parameters ?? [], api);
  const isAction = callable?.method === 'POST' && api.model.version === 4;
  const query = [
    ...(isAction ? [] : parameters.fields),
    ...(resource && (operation.takesFixedFilter || verb === 'create') ? fixedFilters(accessTo(resource)) : []),
    ...(verb === 'list'
      ? listFields(accessTo(target.resource))
      : verb === 'get'
        ? selectionFields(accessTo(target.resource))
        : []),
  ];
  const locations: [string, Fields][] = [
    ['path', keysOf(keys ? [...keys.parent, ...keys.own] : [], api)],
    ['query', { fields: query, required: isAction ? [] : parameters.required }],
    ['header', etagOf(operation, boundaries)],
    ['body', isAction ? parameters : { fields: [] }],
  ];
  const present = locations.filter(([, { fields }]) => fields.length > 0);
  const properties = present.map(([name, { fields, required }]): Field => {
    const { additionalProperties: _closed, ...open } = objectSchema(fields, required);
    return [name, name === 'body' ? objectSchema(fields, required) : open];
  });
  const required = present.flatMap(([name, fields]) => (fields.required?.length ? name : []));
  if (verb === 'create' || verb === 'update') {
    properties.push(['body', recordSchema(verb, accessTo(target.resource), api)]);
    required.push('body');
  }
  return { type: 'object', properties: Object.fromEntries(properties), required };
}
