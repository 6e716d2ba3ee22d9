import { join } from 'node:path';
import { folderWith } from '../../support/cli.mjs';
import { load } from '../../support/spec.mjs';

const attributes = (more) =>
  Object.entries(more)
    .map(([name, value]) => ` ${name}="${value}"`)
    .join('');
export const tag = (name, more = {}, ...children) =>
  `<${name}${attributes(more)}>${children.flat().join('')}</${name}>`;

/** Elements from `{Name: 'Type'}`. A name that ends in `!` is not nullable, and a bare type is one of Edm's. */
export const typed = (element, types) =>
  Object.entries(types).map(([name, given]) => {
    const [type, more, ...children] = [given].flat();
    const Type = type.includes('.') ? type : `Edm.${type}`;
    return tag(
      element,
      { Name: name.replace('!', ''), Type, ...(name.endsWith('!') && { Nullable: false }), ...more },
      children,
    );
  });
export const properties = (types) => typed('Property', types);
export const key = (...names) =>
  tag(
    'Key',
    {},
    names.map((Name) => tag('PropertyRef', { Name })),
  );

export function restriction(kind, members) {
  const member = ([Property, value]) =>
    Array.isArray(value)
      ? tag(
          'PropertyValue',
          { Property },
          tag(
            'Collection',
            {},
            value.map((path) => tag('PropertyPath', {}, path)),
          ),
        )
      : tag('PropertyValue', { Property, Bool: value });
  return tag('Annotation', { Term: `Cap.${kind}Restrictions` }, tag('Record', {}, Object.entries(members).map(member)));
}

const vocabulary = (name, Alias) =>
  tag(
    'edmx:Reference',
    { Uri: `vocabularies/${name}.xml` },
    tag('edmx:Include', { Namespace: `Org.OData.${name}.V1`, Alias }),
  );

export const csdl4 = (members, container, references = '') =>
  tag(
    'edmx:Edmx',
    { Version: '4.0', 'xmlns:edmx': 'http://docs.oasis-open.org/odata/ns/edmx' },
    vocabulary('Core', 'Core'),
    vocabulary('Capabilities', 'Cap'),
    vocabulary('Validation', 'Validation'),
    references,
    tag(
      'edmx:DataServices',
      {},
      tag(
        'Schema',
        { Namespace: 'Agri.Sales', Alias: 's' },
        members,
        tag('EntityContainer', { Name: 'All' }, container),
      ),
    ),
  );

export const csdl2 = (members, container) =>
  tag(
    'edmx:Edmx',
    {
      Version: '1.0',
      'xmlns:edmx': 'http://schemas.microsoft.com/ado/2007/06/edmx',
      'xmlns:m': 'http://schemas.microsoft.com/ado/2007/08/dataservices/metadata',
      'xmlns:sap': 'http://www.sap.com/Protocols/SAPData',
    },
    tag(
      'edmx:DataServices',
      {},
      tag('Schema', { Namespace: 'Agri' }, members, tag('EntityContainer', { Name: 'All' }, container)),
    ),
  );

const FARM = {
  'Code!': 'String',
  'Name!': 'String',
  Tenant: 'String',
  Phone: 'String',
  Hectares: 'Int32',
  Seeds: 'Int64',
  Price: 'Decimal',
  Yield: 'Double',
  Ref: 'Guid',
  Logo: 'Binary',
  Organic: 'Boolean',
};
const HARVEST = properties({ 'Farm!': 'String', 'Year!': 'Int32', Tons: 'Int32' });
const OWNER = properties({ 'Id!': 'Int32', Name: 'String', Salary: 'Decimal' });
const ADDRESS = tag('ComplexType', { Name: 'Address' }, properties({ 'City!': 'String', Gate: 'String' }));

export const FARMS_4 = csdl4(
  [
    ADDRESS,
    tag('EnumType', { Name: 'Soil' }, tag('Member', { Name: 'Clay' }), tag('Member', { Name: 'Sand' })),
    tag(
      'EntityType',
      { Name: 'Stamped', Abstract: true },
      properties({ Changed: ['DateTimeOffset', {}, tag('Annotation', { Term: 'Core.Computed' })] }),
    ),
    tag(
      'EntityType',
      { Name: 'Farm', BaseType: 's.Stamped' },
      key('Code'),
      properties({
        ...FARM,
        Founded: 'Date',
        Opens: 'TimeOfDay',
        Rest: 'Duration',
        Soil: 's.Soil',
        Address: 's.Address',
      }),
      typed('NavigationProperty', { Owner: 's.Owner', Harvests: 'Collection(s.Harvest)' }),
    ),
    tag('EntityType', { Name: 'Harvest' }, key('Farm', 'Year'), HARVEST),
    tag(
      'EntityType',
      { Name: 'Owner' },
      key('Id'),
      OWNER,
      typed('NavigationProperty', { Farms: 'Collection(s.Farm)' }),
    ),
    tag('Action', { Name: 'Sell', IsBound: true }, typed('Parameter', { it: 's.Farm', 'price!': 'Decimal' })),
    tag(
      'Function',
      { Name: 'Largest', IsBound: true },
      typed('Parameter', { all: 'Collection(s.Farm)' }),
      tag('ReturnType', { Type: 's.Farm' }),
    ),
    tag(
      'Function',
      { Name: 'Near' },
      typed('Parameter', { 'city!': 'String', km: 'Int32', soils: 'Collection(s.Soil)' }),
      tag('ReturnType', { Type: 'Collection(s.Farm)' }),
    ),
    tag('Action', { Name: 'Recount' }, tag('ReturnType', { Type: 'Edm.Int64' })),
    tag(
      'Annotations',
      { Target: 's.Farm/Name' },
      tag('Annotation', { Term: 'Core.Description', String: 'The name on the sign' }),
    ),
    tag(
      'Annotations',
      { Target: 's.All/Harvests' },
      restriction('Delete', { Deletable: false }),
      restriction('Filter', { NonFilterableProperties: ['Tons'] }),
    ),
  ],
  [
    tag(
      'EntitySet',
      { Name: 'Farms', EntityType: 's.Farm' },
      tag('NavigationPropertyBinding', { Path: 'Owner', Target: 'Owners' }),
      tag('Annotation', { Term: 'Core.OptimisticConcurrency' }),
    ),
    tag('EntitySet', { Name: 'Harvests', EntityType: 's.Harvest' }),
    tag('EntitySet', { Name: 'Owners', EntityType: 's.Owner' }),
    tag('FunctionImport', { Name: 'Near', Function: 's.Near' }),
    tag('ActionImport', { Name: 'Recount', Action: 's.Recount' }),
  ],
);

const association = (Name, Multiplicity) =>
  tag(
    'Association',
    { Name: `To${Name}` },
    tag('End', { Role: 'from', Type: 'Agri.Farm', Multiplicity: 1 }),
    tag('End', { Role: 'to', Type: `Agri.${Name}`, Multiplicity }),
  );
const navigation = (Name, type) =>
  tag('NavigationProperty', { Name, Relationship: `Agri.To${type}`, FromRole: 'from', ToRole: 'to' });

export const FARMS_2 = csdl2(
  [
    ADDRESS,
    tag(
      'EntityType',
      { Name: 'Farm' },
      key('Code'),
      properties({
        ...FARM,
        'Name!': ['String', { 'sap:label': 'The name on the sign' }],
        Changed: ['DateTimeOffset', { ConcurrencyMode: 'Fixed', 'sap:creatable': false, 'sap:updatable': false }],
        Founded: ['DateTime', { 'sap:display-format': 'Date' }],
        Sown: 'DateTime',
        Opens: 'Time',
        Address: 'Agri.Address',
      }),
      navigation('Owner', 'Owner'),
      navigation('Harvests', 'Harvest'),
    ),
    tag(
      'EntityType',
      { Name: 'Harvest' },
      key('Farm', 'Year'),
      properties({ 'Farm!': 'String', 'Year!': 'Int32', Tons: ['Int32', { 'sap:filterable': false }] }),
    ),
    tag('EntityType', { Name: 'Owner' }, key('Id'), OWNER),
    association('Owner', '0..1'),
    association('Harvest', '*'),
  ],
  [
    tag('EntitySet', { Name: 'Farms', EntityType: 'Agri.Farm', 'sap:searchable': true }),
    tag('EntitySet', { Name: 'Harvests', EntityType: 'Agri.Harvest', 'sap:deletable': false }),
    tag('EntitySet', { Name: 'Owners', EntityType: 'Agri.Owner' }),
    tag(
      'FunctionImport',
      { Name: 'Near', ReturnType: 'Collection(Agri.Farm)', 'm:HttpMethod': 'GET' },
      typed('Parameter', { city: 'String', km: ['Int32', { Nullable: true }] }),
    ),
    tag('FunctionImport', { Name: 'Recount', ReturnType: 'Edm.Int64', 'm:HttpMethod': 'POST' }),
  ],
);

export const FARMS = { 2: FARMS_2, 4: FARMS_4 };

/** A list as each version wraps it. */
export const page = (version, rows, next) => ({
  json: version === 2 ? { d: { results: rows, __next: next } } : { value: rows, '@odata.nextLink': next },
});

/** Loads the farms of this version, or `metadata`, in this process. `files` lie beside it. */
export async function open(
  version,
  { metadata = FARMS[version], files, service, answer, target = '/odata', ...more } = {},
) {
  const spec = join(folderWith({ 'service/metadata.xml': metadata, ...files }), 'service/metadata.xml');
  const loaded = await load({
    operations: {},
    service: (url) => ({ spec, target: url + target, ...service }),
    answer:
      answer ??
      (({ method, url }) =>
        method !== 'GET'
          ? { status: 204 }
          : /^[^?]*\(/.test(url) && !url.includes('Near')
            ? { json: {} }
            : page(version, [])),
    ...more,
  });
  const call = (name, args, request) => loaded.call(args, { name, ...request });
  const tool = (name) => loaded.tools.find((each) => each.name === name);
  return {
    ...loaded,
    call,
    tool,
    argumentsOf: (name) => Object.keys(tool(name).inputSchema.properties),
    refusal: (name, args) => loaded.refusal(args, { name }),
    /** The request of a call that must succeed, with its query decoded. */
    async sent(name, args) {
      const { status, text } = await call(name, args);
      if (status !== 'ok') throw new Error(text);
      const request = loaded.requests.at(-1);
      const [path, search = ''] = request.url.split('?');
      const query = Object.fromEntries(
        search.split('&').flatMap((pair) => (pair ? [pair.split(/=(.*)/, 2).map(decodeURIComponent)] : [])),
      );
      return { ...request, path, query, json: request.text && JSON.parse(request.text) };
    },
  };
}
