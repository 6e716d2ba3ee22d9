import { describe, expect, test } from 'vitest';
import { FARMS, open, page } from './support.mjs';

const where = (field, op, value) => ({ 'query.where': [{ field, op, value }] });
const NORTH = where('Tenant', 'eq', 'north');
const OWN_TENANT = {
  'query.where[0].field': 'Tenant',
  'query.where[0].op': 'eq',
  'query.where[0].value': { from: 'caller.tenant' },
};
const NEW = { Code: 'a', Name: 'Alder' };
const OLD = { Code: 'a', etag: '"1"' };

/** Every record that is looked up is found. */
function bound(version, fixed, { rules, mapping, metadata } = {}) {
  const answer = ({ method }) => (method === 'GET' ? page(version, [{ Id: 7, Tenant: 'north' }]) : { status: 204 });
  const groups = [{ match: 'Farms/*', fixed, ...rules }];
  return open(version, { metadata, answer, mapping: { groups, ...mapping } });
}

describe.each([2, 4])('version %i', (version) => {
  test.each([
    ['a where', NORTH],
    ['an in of one value', where('Tenant', 'in', ['north'])],
    ['a plain filter', { 'query.filter': "Tenant eq 'north' and Hectares ne 0" }],
  ])('%s holds for what is written', async (_name, fixed) => {
    const { sent, refusal } = await bound(version, fixed);
    for (const args of [NEW, { ...NEW, Tenant: 'north' }])
      expect(await sent('create_farms', args)).toMatchObject({ query: {}, json: { ...NEW, Tenant: 'north' } });
    expect((await sent('update_farms', { ...OLD, Name: 'Birch' })).json).toEqual({ Name: 'Birch' });
    expect((await sent('update_farms', { ...OLD, Tenant: 'north' })).json).toEqual({ Tenant: 'north' });
    expect(await refusal('create_farms', { ...NEW, Tenant: 'south' })).toMatch(/Tenant.*outside/);
    for (const Tenant of ['south', null])
      expect(await refusal('update_farms', { ...OLD, Tenant })).toMatch(/Tenant.*outside/);
  });

  test("each caller's record gets that caller's tenant, although the field is required", async () => {
    const metadata = FARMS[version].replace('Name="Tenant"', '$& Nullable="false"');
    const { call, requests } = await bound(version, OWN_TENANT, { metadata });
    const as = (tenant) => ({ caller: { sub: tenant, tenant } });
    for (const tenant of ['north', 'south']) await call('create_farms', NEW, as(tenant));
    expect((await call('create_farms', { ...NEW, Tenant: 'north' }, as('south'))).status).toBe('refused');
    expect((await call('create_farms', NEW)).status).toBe('refused');
    expect(requests.map(({ text }) => JSON.parse(text).Tenant)).toEqual(['north', 'south']);
  });

  test('in needs one of its values, and ne any other', async () => {
    const among = await bound(version, where('Tenant', 'in', ['north', 'east']));
    expect((await among.sent('create_farms', { ...NEW, Tenant: 'east' })).json.Tenant).toBe('east');
    expect(await among.refusal('create_farms', NEW)).toMatch(/Tenant.*required/);
    await among.refusal('create_farms', { ...NEW, Tenant: 'south' });
    const other = await bound(version, { 'query.filter': "Tenant ne 'hq' and Price ne 1" });
    expect((await other.sent('create_farms', { ...NEW, Tenant: 'east' })).json.Tenant).toBe('east');
    for (const args of [{ Tenant: 'HQ ' }, { Price: '1.00' }]) await other.refusal('update_farms', { ...OLD, ...args });
  });

  test('a condition inside a complex value holds when that is replaced', async () => {
    const { sent, refusal } = await bound(version, where('Address/City', 'eq', 'Oslo'));
    expect((await sent('update_farms', { ...OLD, Address_Gate: 'B' })).json).toEqual({
      Address: { Gate: 'B', City: 'Oslo' },
    });
    expect(await refusal('update_farms', { ...OLD, Address_City: 'Bergen' })).toContain('outside');
  });

  test.each([
    ['an order', where('Hectares', 'gt', 5)],
    ['a filter', { 'query.filter': "Hectares eq 5 or Hectares eq 'Name'" }],
  ])('%s that only the service can judge closes its field, and create', async (_name, fixed) => {
    const { refusal, sent, tool, logged } = await bound(version, fixed);
    expect(await refusal('update_farms', { ...OLD, Hectares: 1 })).toMatch(/Hectares.*cannot be set/);
    await sent('update_farms', { ...OLD, Name: 'Birch' });
    expect(tool('create_farms')).toBeUndefined();
    expect(logged.join()).toMatch(/mapping\.yaml:\d+: left out create_farms.*body.Hectares is not fixed/);
    await expect(bound(version, fixed, { mapping: { include: ['Farms/create'] } })).rejects.toThrow(
      /mapping\.yaml:\d+: this filter cannot hold for Farms\/create/,
    );
    const decided = await bound(version, { ...fixed, 'body.Hectares': 6 });
    expect((await decided.sent('create_farms', NEW)).json.Hectares).toBe(6);
  });

  test('a condition on a related record closes its foreign key', async () => {
    const metadata =
      version === 4
        ? FARMS[4].replace('Type="s.Owner">', '$&<ReferentialConstraint Property="Hectares" ReferencedProperty="Id"/>')
        : FARMS[2].replace(
            '</Association>',
            '<ReferentialConstraint><Dependent Role="from"><PropertyRef Name="Hectares"/></Dependent></ReferentialConstraint>$&',
          );
    const { refusal } = await bound(version, where('Owner/Name', 'eq', 'Ann'), { metadata });
    expect(await refusal('update_farms', { ...OLD, Hectares: 2 })).toContain('cannot be set');
  });

  test('a new record brings none along that a condition is meant for', async () => {
    const rules = { reach: ['Harvests'] };
    expect((await bound(version, NORTH, { rules })).argumentsOf('create_farms')).toContain('Harvests');
    const metadata = FARMS[version].replace('<Property Name="Tons"', '<Property Name="Tenant" Type="Edm.String"/>$&');
    const { refusal } = await bound(version, NORTH, { rules, metadata });
    await refusal('create_farms', { ...NEW, Harvests: [{ Farm: 'a', Year: 1, Tenant: 'south' }] });
  });

  test('only a value that the mapping spells out may move a record away', async () => {
    const hand = (value) => ({ operation: 'Farms/update', fixed: { 'body.Tenant': value } });
    const tools = { give: hand('south'), pass: hand({ from: 'args.Name' }) };
    const { sent, refusal } = await bound(version, NORTH, { mapping: { tools } });
    expect((await sent('give', OLD)).json).toEqual({ Tenant: 'south' });
    await refusal('pass', { ...OLD, Name: 'south' });
  });

  test('steps are held to it, also where an earlier step gives its value', async () => {
    const owned = { 'query.where[0].field': 'Hectares', 'query.where[0].op': 'eq' };
    const tools = {
      many: {
        args: { farms: { type: 'array', items: { type: 'object' } } },
        steps: [{ name: 'add', operation: 'Farms/create', each: 'args.farms', fixed: { body: { from: 'item' } } }],
      },
      mine: {
        args: { Name: 'add.body.Name' },
        steps: [
          { name: 'me', operation: 'Owners/list' },
          {
            name: 'add',
            operation: 'Farms/create',
            fixed: { ...owned, 'query.where[0].value': { from: 'steps.me[0].Id' } },
          },
        ],
      },
    };
    const { call, sent, requests } = await bound(version, NORTH, {
      mapping: { tools: { many: tools.many } },
    });
    expect((await call('many', { farms: [{ ...NEW, Tenant: 'south' }] })).text).toMatch(/Tenant.*outside/);
    expect(requests).toEqual([]);
    expect((await sent('many', { farms: [NEW] })).json.Tenant).toBe('north');
    const other = await bound(version, {}, { mapping: { tools: { mine: tools.mine } } });
    expect((await other.sent('mine', { Name: 'Alder' })).json).toEqual({ Name: 'Alder', Hectares: 7 });
  });

  test('a service that ignores the filter on a key does not open other records', async () => {
    const { call } = await open(version, {
      mapping: { groups: [{ match: 'Farms/*', fixed: NORTH }] },
      answer: ({ method }) => (method === 'GET' ? page(version, [{ Code: 'a' }, { Code: 'b' }]) : { status: 204 }),
    });
    expect((await call('delete_farms', { ...OLD, Code: 'theirs' })).text).toContain('Not found');
    expect((await call('delete_farms', OLD)).status).toBe('ok');
  });

  test.each([{ hide: ['query.where'] }, { args: { conditions: 'query.where' } }])(
    '%j would drop the condition of a group, so it stops the load',
    (rules) =>
      expect(
        bound(version, NORTH, { mapping: { tools: { farms: { operation: 'Farms/list', ...rules } } } }),
      ).rejects.toThrow(/mapping\.yaml:\d+: .*Write query\.where\+/),
  );

  test("a tool's own where cannot lose its group's unawares", async () => {
    const LARGE = { field: 'Hectares', op: 'gt', value: 5 };
    const listing = (fixed) =>
      bound(version, NORTH, { mapping: { tools: { farms: { operation: 'Farms/list', fixed } } } });
    await expect(listing({ 'query.where': [LARGE] })).rejects.toThrow(/mapping\.yaml:\d+: .*would replace the filter/);
    for (const [fixed, filter] of [
      [{ 'query.where': [...NORTH['query.where'], LARGE] }, "Tenant eq 'north' and Hectares gt 5"],
      [{ 'query.filter': 'Organic' }, "Tenant eq 'north' and (Organic)"],
      [{ 'query.where': [] }, undefined],
    ])
      expect((await (await listing(fixed)).sent('farms')).query.$filter).toBe(filter);
  });

  test("a page_cursor does not outlast the caller's tenant", async () => {
    const records = Array.from({ length: 200 }, (_, at) => ({ Code: `c${at}` }));
    const { call, requests } = await open(version, {
      mapping: { groups: [{ match: 'Farms/*', fixed: OWN_TENANT }] },
      answer: ({ url }) =>
        url.includes('skiptoken') ? page(version, []) : page(version, records, 'Farms?$skiptoken=1'),
    });
    const as = (tenant) => ({ caller: { sub: 'ann', tenant } });
    const { result } = await call('list_farms', {}, as('north'));
    const [, page_cursor] = /page_cursor[^\w.~-]+([\w.~-]{20,})/.exec(JSON.stringify(result.content));
    expect((await call('list_farms', { page_cursor }, as('south'))).text).toContain('not a page of');
    expect(requests).toHaveLength(1);
    expect((await call('list_farms', { page_cursor }, as('north'))).status).toBe('ok');
  });

  test('a write that is cancelled while its record is looked up is not in doubt', async () => {
    const stop = new AbortController();
    const { call } = await open(version, {
      mapping: { groups: [{ match: 'Farms/*', fixed: NORTH }] },
      answer: () => new Promise(() => stop.abort()),
    });
    const { status, text } = await call('update_farms', { ...OLD, Name: 'Birch' }, { signal: stop.signal });
    expect([status, text]).toEqual(['cancelled', expect.not.stringContaining('may have taken effect')]);
  });

  test("hide must name the caller's own where", async () => {
    await expect(bound(version, NORTH, { rules: { hide: ['query.where'] } })).rejects.toThrow(/Write query\.where\+/);
    const { argumentsOf, sent } = await bound(version, NORTH, { rules: { hide: ['query.where+'] } });
    expect(argumentsOf('list_farms')).not.toContain('where');
    expect((await sent('list_farms')).query.$filter).toBe("Tenant eq 'north'");
  });
});

test('an action on a record is looked up first, and a function of the whole set is not offered', async () => {
  const { sent, requests, tool, logged } = await bound(4, NORTH);
  await sent('sell_farms', { ...OLD, price: '1' });
  expect(decodeURIComponent(requests[0].url)).toContain("Code eq 'a' and Tenant eq 'north'");
  expect(tool('largest_farms')).toBeUndefined();
  expect(logged.join()).toMatch(/left out largest_farms.*takes no filter/);
  const tools = { largest: { operation: 'Farms/Largest' } };
  await expect(bound(4, NORTH, { mapping: { tools } })).rejects.toThrow(/cannot hold for Farms\/Largest/);
});

test('an open type gives no way round', async () => {
  const metadata = FARMS[4].replace('BaseType="s.Stamped"', '$& OpenType="true"');
  const tools = { add: { operation: 'Farms/create', args: { farm: 'body' } } };
  const { sent, refusal } = await bound(4, NORTH, { metadata, mapping: { tools } });
  expect((await sent('add', { farm: { ...NEW, Motto: 'm' } })).json).toEqual({ ...NEW, Motto: 'm', Tenant: 'north' });
  for (const more of [{ tenant: 'south' }, { 'Owner@odata.bind': 'Owners(1)' }, { Harvests: [{ Year: 1 }] }])
    await refusal('add', { farm: { ...NEW, ...more } });
});
