import { describe, expect, test } from 'vitest';
import { boolean, inPath, inQuery, integer, listOf, load, loadBody, object, refTo, string } from '../support/spec.mjs';

const names = (schema) => Object.keys(schema.properties);
const wide = Object.fromEntries(Array.from({ length: 50 }, (_, i) => [`f${i}`, string]));
const order = object({
  'customer!': object({ 'name!': string, city: string }),
  lines: listOf(object({ 'sku!': string, unit: string })),
  prio: integer,
  ext: string,
  version: string,
});

describe('arguments', () => {
  test('overrides change what is published and what is accepted', async () => {
    const args = {
      who: { to: 'body.customer.name', enum: ['A', 'B'], description: 'The buyer.' },
      level: { to: 'body.prio', required: true, maximum: 3 },
    };
    const { schema, refusal } = await loadBody(order, { tool: { args, rest: 'drop' } });
    expect(schema).toEqual({
      type: 'object',
      properties: {
        who: { type: 'string', enum: ['A', 'B'], description: 'The buyer.' },
        level: { type: 'integer', maximum: 3 },
      },
      required: ['who', 'level'],
    });
    expect(await refusal({ who: 'C', level: 4 })).toMatch(
      /who: expected one of "A", "B"[\s\S]*level: expected at most 3/,
    );
  });

  test('a path through [] fills every item, whatever the order of the arguments', async () => {
    const { sent } = await loadBody(order, {
      tool: { args: { unit: 'body.lines[].unit' }, fixed: { 'body.customer.name': 'N' } },
    });
    expect((await sent({ unit: 'kg', lines: [{ sku: 'A' }, { sku: 'B' }] })).lines).toEqual([
      { sku: 'A', unit: 'kg' },
      { sku: 'B', unit: 'kg' },
    ]);
    expect(await sent({})).toEqual({ customer: { name: 'N' } });
  });

  test('a positional body is filled by index', async () => {
    const tool = {
      args: {
        id: { to: 'body[0]', type: 'integer' },
        city: { to: 'body[2].address.city', type: 'string', required: true },
      },
      fixed: { 'body[1]': 'WEB' },
      rest: 'drop',
    };
    expect(await (await loadBody({ type: 'array' }, { tool })).sent({ id: '7', city: 'Oslo' })).toEqual([
      7,
      'WEB',
      { address: { city: 'Oslo' } },
    ]);
  });

  test('positions that no argument fills are sent as empty objects', async () => {
    const body = {
      type: 'array',
      minItems: 3,
      prefixItems: [object({ a: string }), object({ b: string }), object({ c: string })],
    };
    const { sent } = await loadBody(body, { tool: { args: { a: 'body[0].a', b: 'body[1].b' }, rest: 'drop' } });
    expect([await sent({ b: 'x' }), await sent({})]).toEqual([
      [{}, { b: 'x' }, {}],
      [{}, {}, {}],
    ]);
  });

  test("without `operation`, a tool's name picks its automatic tool", async () => {
    const { tools } = await load({
      operations: { listOrders: {} },
      mapping: { tools: { list_orders: { description: 'Reworded.' } } },
    });
    expect(tools).toMatchObject([{ name: 'list_orders', description: 'Reworded.' }]);
  });

  test('add offers a field that the definition forgot', async () => {
    const { schema, call, requests } = await load({
      operations: { run: {} },
      tool: { add: { 'query.trace': { type: 'boolean' }, 'header.X-Note': { type: 'string', required: true } } },
    });
    expect([names(schema), schema.required]).toEqual([['trace', 'X_Note'], ['X_Note']]);
    await call({ trace: true, X_Note: 'n' });
    expect([requests[0].url, requests[0].headers['x-note']]).toEqual(['/run?trace=true', 'n']);
  });

  test.each([
    [{ options: { admin: true } }],
    [{ options: '{"admin":true}' }],
    [{ options: { Admin: true } }],
    [{ options: { source: 'me' } }],
    [{ body: { options: { admin: true } } }],
  ])('a folded object cannot carry a hidden or fixed field: %j', async (args) => {
    const { refusal } = await loadBody(object({ options: object({ ...wide, admin: boolean, source: string }) }), {
      tool: { hide: ['body.options.admin'], fixed: { 'body.options.source': 'bot' } },
    });
    expect(await refusal(args)).toMatch(/cannot be set by the caller/);
  });

  test('a fixed discriminator enforces its variant', async () => {
    const body = {
      oneOf: [
        object({ 'kind!': { const: 'card' }, 'pan!': string }),
        object({ 'kind!': { const: 'bank' }, 'iban!': string }),
      ],
    };
    const { sent, refusal } = await loadBody(body, { tool: { fixed: { 'body.kind': 'bank' } } });
    expect(await sent({ iban: '1' })).toEqual({ iban: '1', kind: 'bank' });
    expect(await refusal({ pan: '1' })).toContain('iban: is required');
  });
});

describe('values', () => {
  const fixed = {
    'body.user': { from: 'caller.sub' },
    'body.trace': { from: 'headers."X-Trace"' },
    'body.tenant': { from: 'vars.tenant' },
    'body.copy': { from: 'args.n' },
    'body.raw': { value: { from: 'here' } },
    'body.id': { generate: 'uuid' },
    'body.key': { generate: 'hash' },
  };

  test('come from the caller, headers, toolset and arguments', async () => {
    const { sent } = await loadBody(object({ n: integer }, { additionalProperties: true }), {
      tool: { fixed },
      config: { toolsets: { a: { vars: { tenant: 'T' } } } },
    });
    const as = (sub) => ({ toolset: 'a', caller: { sub }, headers: { 'x-trace': 't1' } });
    const [first, again, other, otherArgs] = [
      await sent({ n: 1 }, as('ann')),
      await sent({ n: '1' }, as('ann')),
      await sent({ n: 1 }, as('bob')),
      await sent({ n: 2 }, as('ann')),
    ];
    expect(first).toMatchObject({ user: 'ann', trace: 't1', tenant: 'T', copy: 1, raw: { from: 'here' } });
    expect(again.id).not.toBe(first.id);
    expect(again.key).toBe(first.key);
    expect(new Set([first.key, other.key, otherArgs.key]).size).toBe(3);
  });

  test('the hash sees arguments for every item and inside folded objects, and not how a value was spelled', async () => {
    const body = object({
      lines: listOf(object({ qty: integer, unit: string })),
      'options!': object({ 'id!': string, ...wide }),
      key: string,
    });
    const { sent } = await loadBody(body, {
      tool: { args: { unit: 'body.lines[].unit' }, fixed: { 'body.key': { generate: 'hash' } } },
    });
    const keyOf = async (args) => (await sent({ lines: [{ qty: 3 }], unit: 'kg', options_id: 'x', ...args })).key;
    const keys = [
      await keyOf({}),
      await keyOf({ lines: [{ qty: '3' }] }),
      await keyOf({ unit: 'g' }),
      await keyOf({ options: { f1: 'y' } }),
    ];
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2, 3]);
  });

  test('a number that is typed for a text field keeps its digits', async () => {
    const mapping =
      'tools:\n  run:\n    operation: run\n    fixed:\n      body.customer.name: 007\n      body.version: 1.10\n      header.X-Api: 2.0\n';
    const { sent, requests } = await loadBody(order, { mapping });
    expect(await sent({})).toEqual({ customer: { name: '007' }, version: '1.10' });
    expect(requests[0].headers['x-api']).toBe('2.0');
  });
});

describe('codecs', () => {
  const shanghai = { date: 'yyyy-MM-dd HH:mm:ss', zone: 'Asia/Shanghai' };
  const oslo = { date: "dd.MM.yyyy 'kl' HH:mm", zone: 'Europe/Oslo' };

  test.each([
    ['json', string, { a: [1] }, '{"a":[1]}'],
    ['json', { ...string, format: 'byte' }, { a: 1 }, 'eyJhIjoxfQ=='],
    ['base64', { ...string, format: 'byte' }, 'blåbær', 'YmzDpWLDpnI='],
    ['csv', string, ['a', 'b'], 'a,b'],
    [{ values: { low: 1, high: 9 } }, integer, 'high', 9],
    [{ values: { low: 1, high: 9 } }, string, 'high', '9'],
    [{ values: { low: 1, high: 9 } }, listOf(integer), ['high', 'low'], [9, 1]],
    [{ date: 'epoch-seconds' }, integer, '2026-01-02T00:00:00Z', 1767312000],
    [{ date: 'epoch-millis' }, string, '2026-01-02T00:00:00.250Z', '1767312000250'],
    [{ date: 'yyyyMMdd' }, integer, '2026-01-02', 20260102],
    [shanghai, string, '2026-01-02T04:30:00+08:00', '2026-01-02 04:30:00'],
    [oslo, string, '2026-07-01T12:00:00+02:00', '01.07.2026 kl 12:00'],
    [oslo, string, '2026-10-25T02:30:00+02:00', '25.10.2026 kl 02:30'],
  ])('%j on %j turns %j into %j and back', async (codec, field, outer, wire) => {
    const { call, requests } = await loadBody(object({ v: field }), {
      tool: { encode: { 'body.v': codec }, result: { decode: { v: codec } } },
      answer: ({ text }) => ({ body: text }),
    });
    expect((await call({ v: outer })).json()).toEqual({ v: outer });
    expect(JSON.parse(requests[0].text)).toEqual({ v: wire });
  });

  test.each([
    [shanghai, '2026-02-30T10:00:00', 'v: expected an ISO 8601 date'],
    [shanghai, 'tomorrow', 'v: expected an ISO 8601 date'],
    ['csv', ['a,b'], 'v: expected items without commas'],
    [{ values: { low: 1 } }, 1, 'v: expected "low", got 1'],
  ])('%j refuses %j', async (codec, v, message) =>
    expect(
      await (await loadBody(object({ v: string }), { tool: { encode: { 'body.v': codec } } })).refusal({ v }),
    ).toContain(message),
  );

  test('** reaches into a recursive type, and paths go on inside json', async () => {
    const schemas = { Step: object({ key: { ...string, format: 'byte' }, next: listOf(refTo('Step')), ext: string }) };
    const encode = { 'body.**.key': 'base64', 'body.ext': 'json', 'body.ext.at': { date: 'epoch-seconds' } };
    const { sent, schema } = await loadBody(refTo('Step'), { schemas, tool: { encode } });
    expect(schema.properties.ext.type).toBe('object');
    expect(await sent({ key: 'a', next: [{ next: [{ key: 'b!' }] }], ext_at: '1970-01-01T00:01:00Z' })).toEqual({
      key: 'YQ==',
      next: [{ next: [{ key: 'YiE=' }] }],
      ext: '{"at":60}',
    });
  });

  test('slashes keeps the segments of a path value, and still refuses ..', async () => {
    const { call, refusal, requests } = await load({
      operations: { run: { route: 'GET /files/{path}', parameters: [inPath('path')] } },
      tool: { encode: { 'path.path': 'slashes' } },
    });
    await call({ path: 'docs/a b.md' });
    expect(requests[0].url).toBe('/files/docs/a%20b.md');
    expect(await refusal({ path: 'docs/../../admin' })).toContain('path:');
  });
});

describe('selectors and defaults', () => {
  const operations = {
    listOrders: { route: 'GET /orders', tags: ['Orders'], parameters: [inQuery('tenant')] },
    getLine: { route: 'GET /orders/{id}/lines', parameters: [inPath('id')] },
    deleteUser: { route: 'DELETE /users', tags: ['Users'] },
  };

  test.each([
    [{ include: ['tag:orders'] }, ['list_orders']],
    [{ include: ['get /orders/**'] }, ['list_orders', 'get_line']],
    [{ include: ['* /*'] }, ['list_orders', 'delete_user']],
    [{ exclude: ['delete*'] }, ['list_orders', 'get_line']],
  ])('%j', async (mapping, expected) =>
    expect((await load({ operations, mapping })).tools.map(({ name }) => name)).toEqual(expected),
  );

  test("a default applies where it fits, and a tool's own key wins", async () => {
    const mapping = {
      defaults: { fixed: { 'query.tenant': 'T' } },
      tools: {
        any_tenant: { operation: 'listOrders', args: { tenant: 'query.tenant' } },
        own: { operation: 'listOrders' },
      },
    };
    const { call, requests } = await load({ operations, mapping });
    for (const [name, args] of [
      ['own', {}],
      ['any_tenant', { tenant: 'X' }],
      ['delete_user', {}],
    ])
      await call(args, { name });
    expect(requests.map(({ url }) => url)).toEqual(['/orders?tenant=T', '/orders?tenant=X', '/users']);
  });
});

describe('a wrong mapping names its line, its cause and a remedy', () => {
  const head = 'version: 1\ntools:\n  run:\n    operation: run\n';
  test.each([
    ['version: 2\n', /:1: .*version 1 only/],
    ['tools:\n  run:\n    operation: rn\n', /:3: no operation matches rn\. Did you mean run\?/],
    ['exclude:\n  - run\n  - gone\n', /:3: no operation matches gone/],
    [`${head}    descripton: x\n`, /:5: unknown key descripton\. Did you mean description\?/],
    [`${head}    args:\n      a: {to: body.prio, defualt: 1}\n`, /:6: unknown key defualt\. Did you mean default\?/],
    [`${head}    args:\n      a: body.lines.sku\n`, /:6: .*body\.lines is a list\. Write body\.lines\[\]/],
    [`${head}    args:\n      a: customer.name\n`, /:6: .*starts with its location/],
    [`${head}    args:\n      a: query.x\n`, /:6: .*declare it under `add`/],
    [`${head}    args:\n      a-b: body.prio\n`, /:6: hosts refuse the argument name/],
    [`${head}    rest: drop\n`, /body\.customer\.name is required, so it cannot be dropped/],
    [`${head}    hide:\n      - body.lines[].sku\n`, /:6: body\.lines\[\]\.sku is required, so it cannot be hidden/],
    [
      `${head}    fixed:\n      body.prio: high\n`,
      /:6: the fixed value of body\.prio does not fit its field: expected an integer/,
    ],
    [`${head}    fixed:\n      body.ext: {from: calller.sub}\n`, /:6: .*Did you mean caller\?/],
    [`${head}    encode:\n      body.**.nmae: base64\n`, /:6: .*Did you mean name\?/],
    [`${head}    encode:\n      body.ext: {date: YYYY-MM-DD}\n`, /:6: the date pattern .* unknown part YYYY/],
    [`${head}    encode:\n      body.ext: {date: yyyy, zone: Mars/Base}\n`, /:6: Mars\/Base is not a time zone/],
    [`${head}    result:\n      select: "a.["\n`, /:6: result\.select is not valid JMESPath/],
    [`${head}    result:\n      select: lenght(a)\n`, /:6: .*Did you mean length\?/],
    [`${head}    timeout: 10\n`, /:5: .*expected a duration with its unit/],
    [`${head}    confirm: Send {cty}?\n`, /:5: \{cty\} is not an argument of run/],
    [`${head}    wait: {operation: run}\n`, /:5: wait lacks `until`/],
    [`${head}resources:\n  "o://x": run\n`, /:6: run is not read-only/],
    ['defaults:\n  fixed:\n    body.pro: 1\n', /:3: this default fits no operation: .*Did you mean prio\?/],
    [`${head}    title: a\n    title: b\n`, /:6: is not valid YAML: Map keys must be unique/],
    ['# nothing\n', /:1: holds no keys/],
  ])('%j', async (mapping, message) => {
    await expect(loadBody(order, { mapping })).rejects.toThrow(message);
  });

  test('one saved on Windows reads the same', async () => {
    const mapping =
      `\uFEFF${head}    fixed:\n      body.version: 2026-01-02\n      body.customer.name: no\n`.replaceAll(
        '\n',
        '\r\n',
      );
    expect(await (await loadBody(order, { mapping })).sent({})).toEqual({
      version: '2026-01-02',
      customer: { name: 'no' },
    });
  });

  test('a bare literal is read as one, with a warning', async () => {
    const { logged, call } = await load({
      operations: { run: {} },
      tool: { result: { ok: 'code == 0 && done == true' } },
      answer: () => ({ json: { code: 0, done: true, rows: [] } }),
    });
    expect(logged).toEqual([
      expect.stringContaining('true is read as `true`'),
      expect.stringContaining('0 is read as `0`'),
    ]);
    expect((await call()).status).toBe('ok');
  });
});
