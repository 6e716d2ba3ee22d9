import { expect, test } from 'vitest';
import { portableFaults } from '../../support/portable.mjs';
import { load } from '../../support/spec.mjs';
import { csdl2, csdl4, FARMS, key, open, page, properties, restriction, tag, typed } from './support.mjs';

const namesOf = ({ tools }) => tools.map(({ name }) => name).sort();
const entity = (Name, types = {}, ...more) =>
  tag('EntityType', { Name }, key('Id'), properties({ 'Id!': 'Int32', ...types }), ...more);
const set = (Name, EntityType, ...more) => tag('EntitySet', { Name, EntityType }, ...more);

test.each([2, 4])('each set of version %i gets the tools that its annotations allow', async (version) => {
  const farms = await open(version);
  const { tools, tool, argumentsOf, logged } = farms;
  expect([tools.flatMap(portableFaults), logged]).toEqual([[], []]);
  expect(namesOf(farms).filter((name) => name.endsWith('harvests'))).toEqual([
    'create_harvests',
    'get_harvests',
    'list_harvests',
    'update_harvests',
  ]);
  expect(argumentsOf('list_farms')).toEqual(
    expect.arrayContaining(['where', 'filter', 'fields', 'expand', 'order_by', 'search']),
  );
  expect(tool('list_harvests').inputSchema.properties.where.items.properties.field.enum).toEqual(['Farm', 'Year']);
  const { properties: fields, required } = tool('create_farms').inputSchema;
  expect([required, fields.Name.description, fields.Changed]).toEqual([
    ['Name'],
    expect.stringContaining('The name on the sign'),
    undefined,
  ]);
  const hints = (name) => [tool(name).annotations.readOnlyHint, tool(name).annotations.destructiveHint === true];
  expect(['near', 'recount', 'delete_farms'].map(hints)).toEqual([
    [true, false],
    [false, false],
    [false, true],
  ]);
});

test.each([
  ['its $metadata', (url) => ({ spec: `${url}/odata/$metadata?client=100`, target: undefined })],
  ['its protocol and target', (url) => ({ spec: undefined, protocol: 'odata', target: `${url}/odata?client=100` })],
])('a service is found by %s alone', async (_name, service) => {
  const answer = ({ url }) => (url.includes('$metadata') ? { body: FARMS[4] } : page(4, []));
  const { call, requests } = await load({ operations: {}, service, answer });
  await call({}, { name: 'list_owners' });
  expect(requests.map(({ url }) => url)).toEqual(['/odata/$metadata?client=100', '/odata/Owners?client=100']);
});

test('restrictions of OASIS and SAP take away tools and arguments', async () => {
  const off = Object.entries({
    Insert: 'Insertable',
    Update: 'Updatable',
    Delete: 'Deletable',
    Search: 'Searchable',
    Sort: 'Sortable',
  });
  const annotations = [
    ...off.map(([kind, flag]) => restriction(kind, { [flag]: false })),
    restriction('Filter', { RequiresFilter: true }),
  ];
  const four = await open(4, { metadata: csdl4(entity('Log'), set('Logs', 's.Log', annotations)) });
  expect(namesOf(four)).toEqual(['get_logs', 'list_logs']);
  expect(four.argumentsOf('list_logs').filter((name) => /search|order_by/.test(name))).toEqual([]);
  expect(await four.refusal('list_logs')).toContain('only with a condition');
  const sap = { 'sap:addressable': false, 'sap:creatable': false, 'sap:updatable': false };
  const two = await open(2, {
    metadata: csdl2(entity('Log'), tag('EntitySet', { Name: 'Logs', EntityType: 'Agri.Log', ...sap })),
  });
  expect(namesOf(two)).toEqual(['delete_logs', 'get_logs']);
});

test('derived types, singletons, contained records and overloads have their addresses', async () => {
  const overload = (types) =>
    tag('Function', { Name: 'Weigh' }, typed('Parameter', types), tag('ReturnType', { Type: 'Edm.Int32' }));
  const metadata = csdl4(
    [
      entity('Animal', {}, typed('NavigationProperty', { Shots: ['Collection(s.Shot)', { ContainsTarget: true }] })),
      entity('Shot'),
      tag('EntityType', { Name: 'Cow', BaseType: 's.Animal' }, properties({ Litres: 'Int64' })),
      tag('Action', { Name: 'Milk', IsBound: true }, typed('Parameter', { it: 's.Cow' })),
      overload({ 'tag!': 'String' }),
      overload({ 'pen!': 'Int32' }),
    ],
    [
      set('Animals', 's.Animal'),
      tag('Singleton', { Name: 'Mascot', Type: 's.Cow' }),
      tag('FunctionImport', { Name: 'Weigh', Function: 's.Weigh' }),
    ],
  );
  const cow = { '@odata.type': '#Agri.Sales.Cow', Litres: '5' };
  const { sent, call, refusal } = await open(4, { metadata, answer: () => ({ json: cow }) });
  expect((await call('get_animals', { Id: 1 })).json()).toEqual({ odata_type: 'Agri.Sales.Cow', Litres: 5 });
  expect((await sent('create_animals', { odata_type: 'Agri.Sales.Cow', Litres: 5 })).json).toEqual({
    ...cow,
    Litres: 5,
  });
  expect(await refusal('create_animals', { Litres: 5 })).toContain('odata_type');
  expect((await sent('milk_mascot')).url).toBe('/odata/Mascot/Agri.Sales.Milk');
  expect((await sent('milk_animals', { Id: 1 })).url).toBe('/odata/Animals(1)/Agri.Sales.Cow/Agri.Sales.Milk');
  expect((await sent('get_animals_shots', { Animals_Id: 1, Id: 2 })).url).toBe('/odata/Animals(1)/Shots(2)');
  expect((await sent('weigh_by_pen', { pen: 3 })).url).toBe('/odata/Weigh(pen=3)');
});

test('a broken type costs only its own operations', async () => {
  const metadata = csdl4(
    [
      entity('Good', {}, typed('NavigationProperty', { Lost: 's.Nowhere' })),
      entity('Bad', { Part: 's.Nowhere' }),
      tag('EntityType', { Name: 'Loop', BaseType: 's.Loop' }),
    ],
    [set('Goods', 's.Good'), set('Bads', 's.Bad'), set('Loops', 's.Loop'), set('Ghosts', 's.Ghost')],
  );
  const broken = await open(4, { metadata });
  expect(namesOf(broken).filter((name) => /^list|loops|ghosts/.test(name))).toEqual(['list_goods']);
  expect(broken.logged.join('\n')).toMatch(/metadata.xml:1.*Agri.Sales.Nowhere is not defined/);
  expect((await broken.sent('list_goods')).url).toBe('/odata/Goods');
});

test("a reference is read in the definition's folder, and elsewhere only with allowRefs", async () => {
  const shared = csdl4(entity('Barn'), []).replace('Namespace="Agri.Sales"', 'Namespace="Shared"');
  const referring = (Uri) =>
    csdl4(
      entity('Own'),
      [set('Owns', 's.Own'), set('Barns', 'x.Barn')],
      tag('edmx:Reference', { Uri }, tag('edmx:Include', { Namespace: 'Shared', Alias: 'x' })),
    );
  expect(
    namesOf(await open(4, { metadata: referring('shared.xml'), files: { 'service/shared.xml': shared } })),
  ).toContain('list_barns');
  const other = await open(4, { answer: () => ({ body: shared }) });
  const metadata = referring(`${other.upstream.url}/shared.xml`);
  const refused = await open(4, { metadata });
  expect([namesOf(refused).filter((name) => name.startsWith('list')), other.requests]).toEqual([['list_owns'], []]);
  expect(refused.logged.join('\n')).toContain('allowRefs');
  expect(namesOf(await open(4, { metadata, service: { allowRefs: [other.upstream.url] } }))).toContain('list_barns');
});

test('a file that is cut short is refused with its line', async () => {
  await expect(open(2, { metadata: FARMS[2].slice(0, 900) })).rejects.toThrow(
    /metadata.xml:1: this is not well-formed XML.*cut short/,
  );
});
