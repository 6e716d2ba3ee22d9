import { describe, expect, test } from 'vitest';
import { listResources } from '../../src/app/resources-and-prompts.ts';
import { boolean, inPath, integer, load, loadBody, object, string } from '../support/spec.mjs';

const OPS = { sub: 'ada', role: 'ops' };
const READER = { sub: 'bob', role: 'reader' };
const ONLY_OPS = "caller.role == 'ops'";
const operations = {
  readVault: { route: 'GET /vault/{id}', parameters: [inPath('id')] },
  findOrder: { route: 'GET /order' },
  refund: { body: object({ amount: integer, options: object({ force: boolean }) }) },
};
const names = (tools) => tools.map(({ name }) => name);

describe('a rule that does not read args', () => {
  const mapping = {
    groups: [{ match: 'readVault', allow: ONLY_OPS }],
    tools: { peek: { steps: [{ name: 'read', operation: 'readVault', fixed: { 'path.id': 'a' } }] } },
    resources: { 'vault://{id}': 'read_vault' },
  };

  test('hides the tool, its resource and the tools that have it as a step', async () => {
    const { endpoint, call, requests } = await load({ operations, mapping });
    expect(names(await endpoint.listTools(OPS))).toEqual(expect.arrayContaining(['peek', 'read_vault']));
    expect(names(await endpoint.listTools(READER))).toEqual(['find_order', 'refund', 'read_result']);
    expect(listResources(await endpoint.stateFor(READER))).toEqual([]);
    await expect(endpoint.readResource('vault://a', { caller: READER })).rejects.toThrow(/no resource/);
    for (const name of ['peek', 'read_vault', 'read_vaul'])
      await expect(call({ id: 'a' }, { name, caller: READER })).rejects.toThrow(/no tool \w+\. List or search/);
    expect(requests).toEqual([]);
    expect((await call({ id: 'a' }, { name: 'read_vault', caller: OPS })).status).toBe('ok');
  });

  test('holds in search, describe, call_tool and code', async () => {
    const { call, requests } = await load({ operations, mapping, config: { server: { discovery: 'code' } } });
    const said = async (name, args, caller = READER) => (await call(args, { name, caller })).text;
    expect(await said('search_tools', { query: 'vault' }, OPS)).toContain('read_vault');
    expect(await said('search_tools', { query: 'vault' })).not.toContain('read_vault');
    for (const name of ['describe_tool', 'call_tool', 'call_read_tool'])
      expect(await said(name, { name: 'read_vault' })).toMatch(/no tool read_vault/);
    expect(await said('run_code', { code: 'return tools.read_vault({id: "a"})' })).toMatch(/no tool read_vault/);
    expect(requests).toEqual([]);
  });

  test('is skipped for the operator, and not for a stranger over HTTP', async () => {
    const { call } = await load({ operations, mapping });
    expect((await call({ id: 'a' }, { name: 'read_vault' })).status).toBe('ok');
    await expect(call({ id: 'a' }, { name: 'read_vault', baseUrl: 'http://x' })).rejects.toThrow(/no tool/);
  });

  test('refuses the handle of a caller who has lost their role', async () => {
    const wait = { operation: 'findOrder', until: 'done', every: '10ms' };
    const { call } = await load({
      operations,
      mapping: { tools: { refund: { allow: ONLY_OPS, wait } } },
      answer: () => ({ json: { done: false } }),
    });
    const { result } = await call({}, { name: 'refund', caller: OPS, handleAfterMs: 0 });
    const [handle] = /[\w.-]{60,}/.exec(JSON.stringify(result));
    const resumed = (caller) => call({ handle }, { name: 'wait_for_job', caller, handleAfterMs: 0 });
    expect((await resumed({ ...OPS, role: 'reader' })).text).toMatch(/no tool refund/);
    expect((await resumed(OPS)).status).toBe('ok');
  });
});

describe('a rule over args', () => {
  const groups = [{ match: 'refund', allow: ['(args.amount || `0`) <= `100`', '!(args.options_force)'] }];

  test('reads repaired values and defaults, however they are written, before anyone is asked', async () => {
    const tools = {
      run: { operation: 'refund', confirm: true, args: { amount: { to: 'body.amount', default: 500 } } },
    };
    const { refusal, sent } = await load({ operations, mapping: { groups, tools } });
    for (const args of [{}, { amount: '101' }, { body: { amount: 101 } }])
      expect(await refusal(args)).toMatch(/not allowed.*args\.amount/);
    expect(await refusal({ amount: 1, options: { force: 'true' } })).toMatch(/args\.options_force/);
    expect(await sent({ amount: '100' }, { confirmed: true })).toEqual({ amount: 100 });
  });

  test("a group's holds for an argument that a tool has renamed", async () => {
    const tools = { run: { operation: 'refund', args: { sum: 'body.amount' } } };
    const { refusal, sent } = await load({ operations, mapping: { groups, tools } });
    expect(await refusal({ sum: 101 })).toMatch(/not allowed/);
    expect(await sent({ sum: 7 })).toEqual({ amount: 7 });
  });

  test('holds for what a step found, and for the arguments of its tool before the first step', async () => {
    let total = 101;
    const steps = [
      { name: 'find', operation: 'findOrder' },
      { name: 'pay', operation: 'refund', fixed: { 'body.amount': { from: 'steps.find.total' } } },
    ];
    const tools = { run: { steps, args: { amount: { default: 1 } }, allow: 'args.amount < `5`' } };
    const api = await load({ operations, mapping: { groups, tools }, answer: () => ({ json: { total } }) });
    expect(await api.refusal({ amount: 5 })).toMatch(/not allowed/);
    expect((await api.call()).text).toMatch(/Step pay failed.*not allowed/s);
    expect(api.requests.map(({ method }) => method)).toEqual(['GET']);
    total = 99;
    expect(await api.sent()).toEqual({ amount: 99 });
  });

  test('that also reads the caller fails without one', async () => {
    const tool = { allow: `${ONLY_OPS} || args.amount <= \`100\`` };
    const { refusal, sent } = await loadBody(object({ amount: integer }), { tool });
    expect(await refusal({ amount: 1 })).toMatch(/has no caller/);
    expect(await refusal({ amount: 1 }, { baseUrl: 'http://x' })).toMatch(/has no caller/);
    expect(await sent({ amount: 101 }, { caller: OPS })).toEqual({ amount: 101 });
  });
});

test.each([
  [{ tool: { allow: '!(args.amont)' } }, /allow: amont is not an argument of run\. Did you mean amount/],
  [{ mapping: { defaults: { allow: '!(args.amont)' } } }, /amont is not an argument of any tool/],
  [{ tool: { allow: "calle.role != 'guest'" } }, /starts with calle.*Did you mean caller/],
  [{ tool: { allow: "headers.role == 'ops'" } }, /headers, which is not known here/],
  [{ tool: { allow: "args.amount != '5'" } }, /amount is never '5'\. Did you mean `5`/],
  [
    { tool: { allow: "vars.stag != 'prod'" }, config: { toolsets: { a: { vars: { stage: 'prod' } } } } },
    /Did you mean stage/,
  ],
  [
    { config: { toolsets: { a: { vars: { stage: 'prod' }, allow: '!(vars.Stage)' } } } },
    /yaml:\d+: .*Did you mean stage/,
  ],
  [{ tool: { audit: 'amont' } }, /audit: amont is not an argument/],
  [{ tool: { args: { amount: { maximum: 5 } } } }, /amount fills no field, and nothing reads it/],
  [{ tool: { fixed: { 'body.amount': { from: "date_add(now(), `1`, 'huors')" } } } }, /a known unit/],
  [{ config: { toolsets: { a: { allow: "calle.role != 'guest'" } } } }, /Did you mean caller/],
])('%j stops the load', (more, message) =>
  expect(loadBody(object({ amount: integer }), more)).rejects.toThrow(message),
);

test('a rule that compares with a slip for a listed value stops the load, and any other loads', async () => {
  const body = object({ env: { type: 'string', enum: ['prod', 'test'] }, id: { type: 'integer', format: 'int64' } });
  const loading = (allow) => loadBody(body, { mapping: { defaults: { allow } } });
  await expect(loading("args.env != 'PROD'")).rejects.toThrow("env is never 'PROD'. Did you mean 'prod'?");
  const sound = ["args.env != 'prod'", "args.env != 'staging'", "not_null(args.env) != 'PROD'"];
  const { sent } = await loading([...sound, "args.id != '9007199254740993'"]);
  expect(await sent({ env: 'test' })).toEqual({ env: 'test' });
});

test("a rule reads the definition's default for an argument that is left out", async () => {
  const body = object({ env: { type: 'string', default: 'prod' }, limit: { type: 'integer', default: 20 } });
  const { sent, refusal } = await loadBody(body, { tool: { allow: ["args.env != 'prod'", 'args.limit <= `50`'] } });
  expect(await refusal({})).toContain("args.env != 'prod'");
  expect(await sent({ env: 'test' })).toEqual({ env: 'test' });
});

test('an argument without `to` and the clock fill fields, and the clock is in no key', async () => {
  const fixed = {
    'body.from': { from: 'now()' },
    'body.to': { from: "date_add(now(), args.minutes, 'minutes')" },
    'body.day': { from: "date_add('2026-01-31', `1`, 'month')" },
    'body.key': { generate: 'hash' },
  };
  const { sent, refusal, schema } = await loadBody(object({ from: string, to: string, day: string, key: string }), {
    tool: { args: { minutes: { type: 'integer', default: 60, maximum: 240 } }, fixed },
  });
  expect(Object.keys(schema.properties)).toEqual(['minutes']);
  const before = Date.now();
  const { from, to, key, ...rest } = await sent();
  expect(Date.parse(from)).toBeGreaterThanOrEqual(before);
  expect(Date.parse(to) - Date.parse(from)).toBe(3_600_000);
  expect(rest).toEqual({ day: '2026-02-28' });
  expect((await sent({ minutes: 60 })).key).toBe(key);
  expect(await refusal({ minutes: 241 })).toMatch(/minutes/);
});

describe('a rule that reads inside an argument', () => {
  const item = object({ qty: integer, size: object({ width: integer }), labels: { type: 'object' } });
  const loading = (allow) => loadBody(object({ items: { type: 'array', items: item } }), { tool: { allow } });

  test.each([
    ['!(args.items[?qyt > `5`])', /items has no field qyt\. Did you mean qty/],
    ['!((args.items || `[]`)[?size.widht > `5`])', /no field widht\. Did you mean width/],
    ['sum(args.items[].quantity) < `5`', /no field quantity/],
    ['sum(map(&qyt, args.items)) < `5`', /no field qyt/],
  ])('%s stops the load', (allow, message) => expect(loading(allow)).rejects.toThrow(message));

  test('holds by nested and flat names, and may read a free-form object', async () => {
    const tests = ['qty > `5`', 'size.width > `5`', 'size_width > `4`', 'labels.any', '"other"'];
    const { sent, refusal } = await loading(tests.map((each) => `!(args.items[?${each}])`));
    for (const each of [{ qty: 6 }, { size: { width: 5 } }, { labels: { any: 1 } }])
      expect(await refusal({ items: [each] })).toMatch(/not allowed/);
    expect(await sent({ items: [{ qty: 5 }] })).toEqual({ items: [{ qty: 5 }] });
  });
});

describe("a group's rule for an operation that follows a job", () => {
  const withId = { 'path.id': { from: 'reply.id' } };
  const wait = {
    operation: 'poll',
    with: withId,
    until: 'done',
    every: '10ms',
    cancel: { operation: 'stop', with: withId },
  };
  const loading = (group, answer = () => ({ json: { id: 'a', done: true } })) =>
    load({
      operations: {
        run: {},
        poll: { route: 'GET /jobs/{id}', parameters: [inPath('id')] },
        stop: { route: 'DELETE /jobs/{id}', parameters: [inPath('id')] },
      },
      mapping: { groups: [group], tools: { run: { wait } } },
      answer,
    });
  const methodsOf = (requests) => requests.map(({ method }) => method);

  test('keeps a caller who may not poll from starting it', async () => {
    const { call, requests } = await loading({ match: 'poll', allow: ONLY_OPS });
    await expect(call({}, { caller: READER })).rejects.toThrow(/no tool run/);
    expect((await call({}, { caller: OPS })).status).toBe('ok');
    expect(methodsOf(requests)).toEqual(['POST', 'GET']);
  });

  test.each([
    ['a', ['POST']],
    ['b', ['POST', 'GET']],
  ])('holds for the arguments of a poll, where it bars %s', async (id, methods) => {
    const { call, requests } = await loading({ match: 'poll', allow: `args.id != '${id}'` });
    const { text } = await call();
    expect(methodsOf(requests)).toEqual(methods);
    expect(/job was started.*not allowed/s.test(text)).toBe(id === 'a');
  });

  test.each([
    [OPS, true],
    [READER, false],
  ])('decides whether %j cancels it', async (caller, cancels) => {
    const hangUp = new AbortController();
    const { call, requests } = await loading({ match: 'stop', allow: ONLY_OPS }, ({ method }) => {
      if (method === 'GET') hangUp.abort();
      return { json: { id: 'a', done: false } };
    });
    await call({}, { caller, signal: hangUp.signal }).catch(() => {});
    expect(methodsOf(requests)).toEqual(['POST', 'GET', ...(cancels ? ['DELETE'] : [])]);
  });
});
