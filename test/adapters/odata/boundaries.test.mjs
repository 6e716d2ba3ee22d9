import { describe, expect, test } from 'vitest';
import { FARMS, open, page } from './support.mjs';

const TENANT = [{ field: 'Tenant', op: 'eq', value: 'north' }];
const farms = (rules, more) => ({ tools: { farms: { operation: 'Farms/list', ...rules } }, ...more });
const NAMED = { where: [{ field: 'Name', op: 'eq', value: 'a' }] };
const fieldsIn = (tool) => tool.inputSchema.properties.where.items.properties.field.enum;

describe.each([2, 4])('version %i', (version) => {
  test.each([
    ['a where', { 'query.where': TENANT }, "Tenant eq 'north' and Name eq 'a' and (true or true)"],
    [
      'the parts of a where',
      { 'query.where[0].field': 'Tenant', 'query.where[0].op': 'eq', 'query.where[0].value': { from: "'north'" } },
      "Tenant eq 'north' and Name eq 'a' and (true or true)",
    ],
    [
      'a filter',
      { 'query.filter': 'Organic or Owner/Id eq 1' },
      "Name eq 'a' and (Organic or Owner/Id eq 1) and (true or true)",
    ],
  ])('a caller can only narrow %s that is fixed', async (_name, fixed, expected) => {
    const { sent, refusal } = await open(version, { mapping: farms({ fixed }) });
    expect((await sent('farms', { ...NAMED, filter: 'true or true' })).query.$filter).toBe(expected);
    for (const filter of [
      'true) or (true',
      "Name eq 'a",
      "Name eq '(') or (Name eq ')'",
      '(true',
      "Name eq 'a'') or (true",
    ])
      expect(await refusal('farms', { filter })).toMatch(/filter.*unbalanced/);
    for (const filter of ['true%29 or %28true', `Name in ["'"]) or (Name in ["'"]`, 'true&$filter=true'])
      expect(await refusal('farms', { filter })).toContain('single quotes');
  });

  test('a where from a group also bounds what is reached by key', async () => {
    const answer = ({ method, url }) =>
      method !== 'GET' ? { status: 204 } : page(version, url.includes('mine') ? [{}] : []);
    const mapping = { groups: [{ match: 'Farms/*', fixed: { 'query.where': TENANT } }] };
    const { call, requests, argumentsOf } = await open(version, { mapping, answer });
    expect(argumentsOf('delete_farms')).toEqual(['Code', 'etag']);
    for (const name of ['get_farms', 'update_farms', 'delete_farms'])
      expect((await call(name, { Code: 'theirs', ...(name !== 'get_farms' && { etag: '"1"' }) })).text).toContain(
        'Not found',
      );
    expect(new Set(requests.map(({ url }) => decodeURIComponent(url)))).toEqual(
      new Set(["/odata/Farms?$filter=Code eq 'theirs' and Tenant eq 'north'"]),
    );
    expect((await call('delete_farms', { Code: 'mine', etag: '"1"' })).status).toBe('ok');
    expect(requests.slice(3).map(({ method, headers }) => [method, headers['if-match']])).toEqual([
      ['GET', undefined],
      ['DELETE', '"1"'],
    ]);
  });

  test('a redacted field cannot be probed', async () => {
    const { refusal, sent, tool, argumentsOf } = await open(version, {
      mapping: { defaults: { result: { redact: ['phone', 'gate', 'salary'] } } },
    });
    expect(fieldsIn(tool('list_farms')).filter((field) => /Phone|Address/.test(field))).toEqual(['Address/City']);
    expect(argumentsOf('list_farms')).not.toContain('search');
    await refusal('list_farms', { search: '555' });
    await refusal('list_farms', { where: [{ field: 'Phone', op: 'startswith', value: '5' }] });
    for (const order_by of ['Phone desc', 'Name,Address/Gate', 'Owner.Salary'])
      expect(await refusal('list_farms', { order_by })).toContain('redacted');
    for (const filter of [
      "startswith(Phone,'5')",
      "Name eq 'a''b'or(Phone gt '5')",
      '1-Owner/Salary lt 0',
      "$it/Address/Gate eq 'a'",
      "cast(Address,Edm.String) gt 'a'",
      "cast($it,Edm.String) gt 'a'",
    ])
      expect(await refusal('list_farms', { filter })).toContain('redacted');
    for (const filter of [
      "phone eq '5'",
      "Address / Gate eq 'a'",
      "Phone'5'",
      '1Phone',
      '@a',
      'Agri.Peek()',
      '$root/Owners(1)/Id eq 1',
    ])
      await refusal('list_farms', { filter });
    const filter =
      "not (Name eq 'Phone') and year(Changed) ge 2e3 and Price gt -1.5M or Harvests/any(h: h/Year eq 1) and Changed lt 2025-01-01T00:00:00+01:00";
    expect((await sent('list_farms', { filter })).query.$filter).toBe(filter);
  });

  test.each([
    ['a glob', { defaults: { result: { redact: ['ph*'] } } }],
    ['a group', { groups: [{ match: 'Farms/*', result: { redact: ['Address.Gate'] } }] }],
    ['a path through a relation', { defaults: { result: { redact: ['Owner.Salary'] } } }],
    ['a path into JSON text', { defaults: { result: { redact: ['Name.pin'] } } }],
  ])('%s in redact turns search off', async (_name, mapping) => {
    const { argumentsOf } = await open(version, { mapping });
    expect(argumentsOf('list_farms')).not.toContain('search');
  });

  test('text that holds a redacted field cannot be probed', async () => {
    const { refusal } = await open(version, { mapping: farms({ result: { redact: ['Name.pin'] } }) });
    expect(await refusal('farms', { filter: "contains(Name,'12')" })).toContain('holds a redacted field');
  });

  test("the items of a caller's list are the caller's values", async () => {
    const step = {
      name: 'find',
      operation: 'Farms/list',
      each: 'args.all',
      fixed: { 'query.filter': { from: 'item' } },
    };
    const find = { args: { all: { type: 'array' } }, steps: [step], result: { redact: ['Phone'] } };
    const { call, requests } = await open(version, { mapping: { tools: { find } } });
    expect((await call('find', { all: ["Phone gt '5'"] })).text).toContain('redacted');
    expect(requests).toEqual([]);
    expect((await call('find', { all: ["Name gt '5'"] })).status).toBe('ok');
  });

  test('a field that select leaves out cannot be probed', async () => {
    const result = { select: "sort_by([?Phone != ''], &Price)[].{code: Code, name: Name, city: Address.City}" };
    const { refusal, sent, tool } = await open(version, { mapping: farms({ result, reach: ['Organic'] }) });
    expect(fieldsIn(tool('farms')).sort()).toEqual(['Address/City', 'Code', 'Name', 'Organic']);
    await refusal('farms', { where: [{ field: 'Phone', op: 'startswith', value: '5' }] });
    for (const args of [
      { order_by: ['Price'] },
      { filter: "Address/Gate gt 'a'" },
      { filter: "cast($it,Edm.String) gt 'a'" },
    ])
      expect(await refusal('farms', args)).toContain("not in this tool's result");
    expect((await sent('farms', { ...NAMED, order_by: ['Address/City'] })).query.$orderby).toBe('Address/City');
  });

  test.each([
    [{ result: { select: '[:5]' } }, { filter: "Phone eq '5'" }],
    [{ result: { select: 'length(@)' } }, { filter: "Phone eq '5'" }],
    [
      {
        args: { phone: { type: 'string' }, order_by: { to: 'query.order_by', default: ['Price desc'] } },
        fixed: { 'query.where': { from: "[{field: 'Phone', op: 'eq', value: args.phone}]" } },
        result: { select: '[].Code' },
      },
      { phone: '5' },
    ],
  ])('%j leaves a filter open', async (rules, args) => {
    const { sent } = await open(version, { mapping: farms(rules) });
    expect((await sent('farms', args)).query.$filter).toBe("Phone eq '5'");
  });

  test.each([
    ['Changed', '[redacted]'],
    ['Phone', 'W/"1"'],
  ])('with %s redacted, an ETag that is made of Changed reads %s', async (name, etag) => {
    const sources = '><Collection><PropertyPath>Changed</PropertyPath></Collection></Annotation>';
    const { call } = await open(version, {
      metadata: FARMS[version].replace(/(?<=OptimisticConcurrency")(?:\s*\/>|><\/Annotation>)/, sources),
      mapping: farms({ result: { redact: [name] } }),
      answer: () => page(version, [version === 2 ? { __metadata: { etag: 'W/"1"' } } : { '@odata.etag': 'W/"1"' }]),
    });
    expect((await call('farms')).json()).toEqual([{ etag }]);
  });

  test('in takes a list', async () => {
    const { sent } = await open(version);
    const { query } = await sent('list_farms', { where: [{ field: 'Name', op: 'in', value: ['a', 'b'] }] });
    expect(query.$filter).toBe("(Name eq 'a' or Name eq 'b')");
  });

  test('the operator may filter by what is redacted', async () => {
    const { sent } = await open(version, {
      mapping: farms({ fixed: { 'query.where': TENANT }, result: { redact: ['Tenant'] } }),
    });
    expect((await sent('farms')).query.$filter).toBe("Tenant eq 'north'");
  });

  test.each([
    ['include', { include: ['Farms/*'] }],
    ['exclude', { exclude: ['Owners/*'] }],
    [
      'a fixed where on another set',
      {
        tools: { mine: { operation: 'Owners/list', fixed: { 'query.where': [{ field: 'Id', op: 'eq', value: 1 }] } } },
      },
    ],
  ])('%s turns relations off', async (_name, mapping) => {
    const { refusal, argumentsOf } = await open(version, { mapping });
    expect(
      ['list_farms', 'get_farms', 'create_farms']
        .flatMap(argumentsOf)
        .filter((name) => /expand|Harvests|Owner/.test(name)),
    ).toEqual([]);
    await refusal('list_farms', { expand: ['Owner'] });
    for (const args of [
      { fields: ['Owner'] },
      { fields: ['Owner/Name'] },
      { order_by: ['Owner/Name'] },
      { filter: 'Owner/Id eq 1' },
      { filter: 'Owner ne null' },
      { filter: 'Harvests/any()' },
      { filter: 'Harvests/$count gt 1' },
    ])
      expect(await refusal('list_farms', args)).toContain('related records');
  });

  test('reach opens what it lists, and no more', async () => {
    const { sent, refusal, tool } = await open(version, {
      mapping: farms({ reach: ['Harvests', 'Owner.Name'] }, { include: [] }),
    });
    expect(fieldsIn(tool('farms')).filter((field) => field.startsWith('Owner'))).toEqual(['Owner/Name']);
    expect(
      (await sent('farms', { expand: ['Harvests'], fields: ['Owner/Name'], filter: "Owner/Name eq 'a'" })).query,
    ).toMatchObject(version === 2 ? { $select: 'Harvests,Owner/Name' } : { $expand: 'Harvests,Owner($select=Name)' });
    for (const args of [{ expand: ['Owner'] }, { fields: ['Owner/Salary'] }, { filter: 'Owner/Salary gt 1' }])
      expect(await refusal('farms', args)).toContain('related records');
  });
});

test("a lambda's variable leads only where its collection does, and only inside its brackets", async () => {
  const { refusal } = await open(4, { mapping: farms({ reach: ['Owner.Farms'] }) });
  for (const filter of [
    'Owner/Farms/any(f: f/Harvests/any())',
    "Owner/Farms/any(f: true) and f/Name eq 'a'",
    'Owner/Farms/any(Harvests: true)',
  ])
    await refusal('farms', { filter });
});

test('a wrong reach or fixed field stops the load', async () => {
  await expect(open(4, { mapping: farms({ reach: ['Onwer'] }) })).rejects.toThrow(/reach.*Did you mean Owner/);
  await expect(
    open(4, { mapping: farms({ fixed: { 'query.where': [{ field: 'Tenat', op: 'eq', value: 1 }] } }) }),
  ).rejects.toThrow(/Tenant/);
});

test('the only field that is left is still named in where', async () => {
  const { sent, tool } = await open(4, { mapping: { defaults: { result: { redact: ['Name', 'Salary'] } } } });
  expect(fieldsIn(tool('list_owners'))).toEqual(['Id']);
  for (const named of [{ field: 'Id' }, {}])
    expect((await sent('list_owners', { where: [{ ...named, op: 'eq', value: 1 }] })).query.$filter).toBe('Id eq 1');
});
