import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { draftProposals, writeDraft } from '../../../src/commands/learn/apply.ts';
import { learn, planLearning } from '../../../src/commands/learn/index.ts';
import { runCli } from '../../support/cli.mjs';
import { inPath, inQuery, integer, object, string } from '../../support/spec.mjs';
import { learning, ORDERS, serving, shop } from './support.mjs';

const reads = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`read${n}`, { route: `GET /r${n}` }]));

test('reads alone give a list that pages, a bare record and a failure that is an error', async () => {
  const here = await learning();
  const { proposals } = await here.run();
  expect(new Set(here.requests.map(({ method }) => method))).toEqual(new Set(['GET']));
  expect(JSON.stringify([proposals, here.files()])).not.toMatch(/ZQ|teapot|No such/);
  expect(here.mapping().groups).toEqual([
    { match: ['listOrders', 'getOrder'], result: { ok: 'success', error: '{message: message}', select: 'data' } },
  ]);
  expect(await here.call('list_orders')).toEqual(ORDERS);
  expect(await here.call('get_order', { id: 'ZQ-2' })).toEqual(ORDERS[2]);
  expect((await here.call('get_order', { id: 'none' })).error).toContain('No such order');
  const files = here.files();
  expect((await here.run()).proposals).toEqual([]);
  expect(here.files()).toEqual(files);
});

test("a parent's id is not passed as that of its child", async () => {
  const replies = {
    '/shops': [{ id: 'north' }],
    '/shops/north': { permissions: { write: ['ada'] }, data: { id: 'north' } },
    '/shops/north/orders': [{ id: 'first' }],
    '/shops/north/orders/first': { id: 'first' },
  };
  const here = await learning({
    operations: {
      listShops: { route: 'GET /shops' },
      getShop: { route: 'GET /shops/{id}', parameters: [inPath('id')] },
      listOrders: { route: 'GET /shops/{shop_id}/orders', parameters: [inPath('shop_id')] },
      getOrder: { route: 'GET /shops/{shop_id}/orders/{id}', parameters: [inPath('shop_id'), inPath('id')] },
    },
    answer: serving((path) => replies[path]),
  });
  await here.run();
  expect(here.requests.map(({ url }) => url)).toContain('/shops/north/orders/first');
});

test('a service that serves its own definition still has its dates found', async () => {
  const definition = { swagger: '2.0', paths: {}, definitions: { Page: { required: ['data'] } } };
  const here = await learning({
    operations: reads(2),
    answer: serving((path) => (path === '/r0' ? definition : { data: [{ id: 'x', created: 1_700_000_000 }] })),
  });
  await here.run();
  expect((await here.call('read1')).data[0].created).toMatch(/^2023-11-14T/);
});

describe('envelopes', () => {
  const resultOf = async (good, bad) => {
    const here = await learning({ answer: shop(good, bad), mapping: { version: 1 } });
    await here.run();
    return here.mapping().groups?.map(({ result }) => result);
  };

  test.each([
    [
      (data) => ({ code: 0, msg: 'ok', data }),
      (msg) => ({ code: 4004, msg, data: null }),
      { ok: 'code == `0`', error: '{code: code, msg: msg}', select: 'data' },
    ],
    [
      (retObj) => ({ retCode: '0000', retObj }),
      (retMsg) => ({ retCode: 'E1', retMsg }),
      { ok: "retCode == '0000'", error: '{retCode: retCode, retMsg: retMsg}', select: 'retObj' },
    ],
    [
      (result) => ({ result, error: null }),
      (error) => ({ error }),
      { ok: '!error', error: '{error: error}', select: 'result' },
    ],
    [(data) => ({ success: true, data }), () => ({ success: true, data: null }), { select: 'data' }],
    [(data) => ({ lease: 0, data }), () => undefined, { select: 'data' }],
    [
      (data) => ({ ok: true, [data.rows ? 'page' : 'order']: data }),
      (error) => ({ ok: false, error }),
      { ok: 'ok', error: '{error: error}' },
    ],
  ])('what was seen is proposed, and no more: %#', async (good, bad, result) => {
    expect(await resultOf(good, bad)).toEqual([result]);
  });

  test.each([
    ['a record that has a field named data', (data) => ({ id: 'x', status: 'active', data })],
    ['an envelope that one operation has', (data) => (data.rows ? data : { success: true, data })],
    ['the state of a job beside its result', (result) => ({ status: 'RUNNING', result })],
    ['data beside the payload', (data) => ({ data, owner: { login: 'ada' } })],
  ])('%s is left alone', async (_name, good) => {
    expect(await resultOf(good)).toBeUndefined();
  });

  test('a select never hides a cursor that is not followed', async () => {
    const here = await learning({
      operations: { ...reads(2), list: { route: 'GET /list' } },
      answer: serving((path) => (path === '/list' ? { data: [1], nextCursor: 'c' } : { data: { [path.slice(1)]: 1 } })),
    });
    await here.run();
    expect(here.mapping().groups).toEqual([{ match: ['read0', 'read1'], result: { select: 'data' } }]);
  });

  test('an operation that a step reads keeps its envelope', async () => {
    const steps = [{ name: 'order', operation: 'getOrder', fixed: { 'path.id': 'ZQ-1' } }];
    const here = await learning({
      mapping: { tools: { item: { steps, result: { select: 'steps.order.data.item' } } } },
    });
    await here.run();
    expect(here.mapping().groups[0].match).toEqual(['listOrders']);
    expect(await here.call('item')).toBe('teapot1');
  });
});

describe('pages', () => {
  const from = (start, size = 3) => ORDERS.slice(Number(start), Number(start) + Number(size));
  const after = (start, size = 3) => (Number(start) + Number(size) < 7 ? `c${Number(start) + Number(size)}` : '');
  const at = (cursor = 'c0') => cursor.slice(1);
  const listing = async (parameters, respond) => {
    const here = await learning({
      operations: { listOrders: { route: 'GET /orders', parameters } },
      answer: serving((_path, query) => respond(query)),
    });
    return { ...here, ...(await here.run()) };
  };
  const number = (name, more) => inQuery(name, integer, more);

  test.each([
    ['pages from 0', [number('page')], ({ page = 0 }) => from(page * 3)],
    ['a required page from 0', [number('pageNo', { required: true })], ({ pageNo }) => from(pageNo * 3)],
    [
      'a required page from 1',
      [number('pageNo', { required: true })],
      ({ pageNo }) => from(Math.max(pageNo - 1, 0) * 3),
    ],
    [
      'a list that fits one page',
      [number('page'), number('limit')],
      ({ page = 1, limit = 50 }) => from((page - 1) * limit, limit),
    ],
    [
      'pages that end in a 404, with a link that says when',
      [number('page')],
      ({ page = 1 }) =>
        page > 3
          ? undefined
          : { next: page < 3 ? `/orders?page=${Number(page) + 1}` : null, results: from(page * 3 - 3) },
    ],
    ['offsets', [number('offset')], ({ offset = 0 }) => ({ total: 7, items: from(offset) })],
    ['offsets from 1', [number('startIndex')], ({ startIndex = 1 }) => from(Math.max(startIndex - 1, 0))],
    [
      'a cursor',
      [inQuery('cursor')],
      ({ cursor }) => ({ items: from(at(cursor)), meta: { next_cursor: after(at(cursor)) } }),
    ],
    ['a cursor without a field', [], ({ pageToken: c }) => ({ orders: from(at(c)), nextPageToken: after(at(c)) })],
    [
      'a cursor in a header, once pages are small',
      [number('per_page')],
      ({ next_token: c, per_page = 50 }) => ({
        reply: { json: from(at(c), per_page), headers: { 'X-Shop-NextToken': after(at(c), per_page) } },
      }),
    ],
    [
      'the last id',
      [inQuery('starting_after')],
      ({ starting_after: id }) => {
        const start = ORDERS.findIndex((order) => order.id === id) + 1;
        return { data: from(start), has_more: start + 3 < 7 };
      },
    ],
    [
      'links',
      [],
      ({ p = 0 }) => ({
        reply: { json: from(p), headers: p < 4 ? { link: `</orders?p=${Number(p) + 3}>; rel="next"` } : {} },
      }),
    ],
  ])('%s', async (_name, parameters, respond) => {
    const here = await listing(parameters, respond);
    expect(here.kinds).toContain('pages');
    expect(await here.call('list_orders')).toEqual(ORDERS);
    expect((await here.run()).proposals).toEqual([]);
  });

  test.each([
    ['offset', (position, size) => from(position, size)],
    ['page', (position, size) => from(position * size, size)],
  ])('two numbers without names turn out to page by %s', async (by, list) => {
    const numbers = [0, 50].map((example) => ({ ...integer, example }));
    const here = await learning({
      operations: { listOrders: { body: { type: 'array', prefixItems: [string, ...numbers], items: false } } },
      mapping: { defaults: { readOnly: true, fixed: { 'body[0]': 'context' } } },
      answer: ({ text }) =>
        text.includes(',') ? { json: list(...JSON.parse(text).slice(1)) } : { status: 400, json: {} },
    });
    await here.run();
    expect(here.mapping().tools.list_orders.paginate).toMatchObject({ by, into: 'body[1]' });
  });

  test('an offset that really counts pages is not proposed, since it would skip items', async () => {
    const here = await listing([number('offset'), number('limit')], ({ offset = 0, limit = 50 }) =>
      from(offset * limit, Math.min(limit, 5)),
    );
    expect(here.kinds).not.toContain('pages');
  });

  let clock = 0;
  test.each([
    ['is ignored', () => from(0)],
    ['is ignored, while the items change', () => from(0).map((order) => ({ ...order, seen: clock++ }))],
    ['ends in an error', ({ page = 1 }) => (page > 3 ? undefined : from(page * 3 - 3))],
    ['gives nothing more', ({ page = 1 }) => (Number(page) === 1 ? from(0) : [])],
    ['fails', ({ page = 1 }) => (Number(page) === 1 ? from(0) : undefined)],
  ])('a page number that %s is not proposed', async (_name, respond) => {
    expect((await listing([number('page')], respond)).kinds).not.toContain('pages');
  });

  test.each([
    ['its own select', { tools: { list_orders: { result: { select: 'data.rows' } } } }],
    ['a select that keeps fields back', { defaults: { result: { select: 'data.rows[].id' } } }],
    ['a fixed page', { tools: { list_orders: { fixed: { 'query.page': 1 } } } }],
    ['paging switched off', { defaults: { paginate: false } }],
  ])('a tool with %s is not paged', async (_name, mapping) => {
    expect((await (await learning({ mapping })).run()).kinds).not.toContain('pages');
  });
});

test('ids that belong together come from one record, and go on to the next level', async () => {
  const path = (...names) => names.map((name) => inPath(name));
  const here = await learning({
    operations: {
      repos: { route: 'GET /repos' },
      issues: { route: 'GET /repos/{owner}/{repo}/issues', parameters: path('owner', 'repo') },
      issue: { route: 'GET /repos/{owner}/{repo}/issues/{index}', parameters: path('owner', 'repo', 'index') },
      other: { route: 'GET /vats/{id}', parameters: path('id') },
      act: { route: 'GET /do', parameters: [inQuery('action', { enum: ['delete', 'list'] }, { required: true })] },
    },
    answer: serving((url) =>
      url === '/repos' ? [{ id: 5, name: 'notes', owner: { login: 'ada' } }] : [{ id: 9, number: 2 }],
    ),
  });
  expect((await here.run()).withoutIds).toEqual(['other']);
  expect(here.requests.map(({ url }) => url).sort()).toEqual([
    '/do?action=list',
    '/repos',
    '/repos/ada/notes/issues',
    '/repos/ada/notes/issues/2',
  ]);
});

test('a read that fails for lack of an optional argument is tried once more with it', async () => {
  const here = await learning({
    operations: {
      getRun: { route: 'GET /runs/get', parameters: [inQuery('run_id', { ...string, example: 'stale' })] },
      searchRuns: {
        route: 'GET /runs/search',
        parameters: [inQuery('max_results', integer), inQuery('purge', { type: 'boolean', example: true })],
      },
    },
    answer: serving((_path, query) =>
      query.max_results || query.run_id ? { runs: [{ run_id: 'r1' }] } : { reply: { status: 400, json: {} } },
    ),
  });
  expect((await here.run()).read).toEqual(['search_runs', 'get_run']);
  expect(here.requests.map(({ url }) => url).slice(2)).toEqual(['/runs/search?max_results=20', '/runs/get?run_id=r1']);
});

test('a read that may issue a credential is called only by its name', async () => {
  const here = await learning({ operations: { ...reads(1), getCreds: { route: 'GET /database/creds' } } });
  await here.run();
  await here.run({ tools: ['get_creds'] });
  expect(here.requests.map(({ url }) => url)).toEqual(['/r0', '/database/creds']);
});

test('a base path is found, first among the folders of the definition', async () => {
  const inner = shop();
  const here = await learning({
    answer: (request) => {
      if (request.url === '/shop/docs/api.json') return { body: here.read('api.json') };
      return request.url.startsWith('/shop/')
        ? inner({ url: request.url.slice(5) })
        : { body: '<html>Welcome', headers: { 'content-type': 'text/html' } };
    },
  });
  const config = `services:\n  api:\n    spec: ${here.upstream.url}/shop/docs/api.json # live\n    prefix: ""\n`;
  writeFileSync(join(here.folder, 'rpc2mcp.yaml'), config);
  await here.run();
  expect(here.requests.map(({ url }) => url).slice(1, 3)).toEqual(['/orders', '/shop/orders']);
  expect(here.read('rpc2mcp.yaml')).toContain(`${config}    basePath: /shop\n`);
  expect(await here.call('list_orders')).toEqual(ORDERS);
  expect((await here.run()).proposals).toEqual([]);
});

test('a long list gets a view, dates a codec, and private values a comment', async () => {
  const people = Array.from({ length: 30 }, (_, n) => ({
    ...{ id: 1_700_000_000 + n, name: `Person ${n}`, status: 'active', bio: 'x'.repeat(400) },
    ...{ contact: `p${n}@example.com`, password: 'hunter2', createdAt: 1_704_067_200_000, deletedAt: 0 },
  }));
  const here = await learning({
    operations: { listPeople: { route: 'GET /people' } },
    answer: serving(() => ({ total: 30, people })),
  });
  await here.run();
  const { total, people: shown } = await here.call('list_people');
  expect([total, shown.length]).toEqual([30, 30]);
  expect(shown[0]).toMatchObject({ id: 1_700_000_000, name: 'Person 0', createdAt: '2024-01-01T00:00:00Z' });
  expect(shown[0]).not.toHaveProperty('bio');
  expect(Object.keys(here.mapping().tools.list_people.result.decode)).toEqual(['people[].createdAt']);
  expect(here.mapping().groups).toBeUndefined();
  const uncommented = parse(here.read('api.mapping.yaml').replace(/^( *)# /gm, '$1'));
  expect(uncommented.groups).toEqual([{ match: '*', result: { redact: ['contact', 'password'] } }]);
  expect((await here.run()).proposals).toEqual([]);
});

test('replies without a schema get one, in which keys that are data do not appear', async () => {
  const here = await learning({
    operations: { ...reads(1), described: { route: 'GET /described', reply: object({ a: string }) } },
    answer: serving(() => ({
      weight: 1,
      gone: null,
      users: { 'ada@example.com': 1 },
      teams: { wombats: { size: 2 }, otters: { size: 3 } },
      labels: { walrus: 'yes' },
      balances: { bilbo: 3 },
      owner: 'zelda',
      seats: { zelda: 4 },
    })),
  });
  await here.run();
  expect(JSON.stringify(here.files())).not.toMatch(/ada@|wombats|otters|walrus|zelda|bilbo/);
  const [action, ...others] = parse(here.read('api.replies.yaml')).actions;
  const { properties } = action.update.responses[200].content['application/json'].schema;
  expect([properties.weight, properties.gone, others]).toEqual([{ type: 'number' }, {}, []]);
  expect(properties.teams.additionalProperties.properties).toHaveProperty('size');
  expect((await here.run()).proposals).toEqual([]);
});

test.each([
  { alice: 'x' },
  { alice: 'x', bob: null },
  { total: 5, alice: 3 },
  { online: { alice: { since: 1 }, bob: { since: 1, away: true } } },
  { Alice_Price: ['x'] },
  { owner: 'alice', size: 2, alice: true },
])('a person who stands as a key in %j reaches no file', async (reply) => {
  const here = await learning({ operations: reads(1), answer: serving(() => reply) });
  expect((await here.run()).kinds).toContain('replies');
  expect(JSON.stringify(here.files())).not.toMatch(/alice|bob/i);
});

test('where every read is refused before it is sent, that is the cause', async () => {
  const here = await learning({ service: { headers: { 'X-Tenant': { from: 'caller.tenant' } } } });
  expect(await here.run()).toMatchObject({
    requests: 0,
    cause: expect.stringMatching(/no read could be sent.*tenant/is),
  });
});

test('two services that share a mapping add its group once', async () => {
  const here = await learning({ mapping: { version: 1 } });
  const { api } = parse(here.read('rpc2mcp.yaml')).services;
  const services = { api, other: { ...api, prefix: 'other' } };
  writeFileSync(join(here.folder, 'rpc2mcp.yaml'), JSON.stringify({ version: 1, services }, null, 2));
  await here.run();
  expect(here.mapping().groups).toHaveLength(1);
});

describe('limits', () => {
  test('it keeps to the number of calls, two at once, and a second run adds nothing', async () => {
    let [open, most] = [0, 0];
    const lists = Object.entries(reads(30)).map(([name, read]) => [
      name,
      { ...read, parameters: [inQuery('page', integer)] },
    ]);
    const here = await learning({
      operations: Object.fromEntries(lists),
      service: { retry: 3 },
      answer: serving(async (_path, { page = 1 }) => {
        most = Math.max(most, ++open);
        await sleep(2);
        open--;
        return ORDERS.slice(page * 3 - 3, page * 3);
      }),
    });
    expect(await here.run({ calls: 25 })).toMatchObject({ isAtLimit: true, kinds: expect.arrayContaining(['pages']) });
    expect(here.requests.length).toBeLessThanOrEqual(25);
    expect(most).toBeLessThanOrEqual(2);
    expect((await here.run({ calls: 25 })).proposals).toEqual([]);
  });

  test('only chosen reads are called, and none that asks first', async () => {
    const here = await learning({ operations: reads(3), mapping: { tools: { read1: { confirm: true } } } });
    await here.run({ tools: ['read0', 'read1'] });
    expect(here.requests.map(({ url }) => url)).toEqual(['/r0']);
  });

  test('without a read-only tool, it says how to mark some', async () => {
    const here = await learning({ operations: { queryOrders: {}, cancelOrder: {} } });
    await expect(here.run()).rejects.toThrow(/match: \["POST \/queryOrders"\]\n {4}readOnly: true/);
  });

  test.each([
    ['refuses the credential', () => ({ status: 401, json: {} }), /refuses the credential \(HTTP 401/],
    ['is overloaded', () => ({ status: 503, json: {} }), /unavailable \(HTTP 503/],
    ['is broken', () => ({ status: 500, json: {} }), /reads fail \(HTTP 500/],
    ['is slow', () => undefined, /too slow/],
    ['goes down', (_request, response) => void response.destroy(), /cannot be reached/],
  ])('a service that %s ends the run, with what it has', async (_name, trouble, cause) => {
    const answer = (request, response, count) =>
      count <= 2 ? { json: { data: { count } } } : trouble(request, response);
    const here = await learning({ operations: reads(40), answer, service: { timeout: '400ms', retry: 3 } });
    expect(await here.run()).toMatchObject({ cause: expect.stringMatching(cause), kinds: ['envelope', 'replies'] });
    expect(here.requests.length).toBeLessThan(12);
  });
});

describe('writing', () => {
  const mapping = `\ufeff# Mine.
version: 1
groups:
  - { match: createOrder, confirm: true } # asks
tools:
  get_order: # by id
    result:
      select: data.item # only this
`.replaceAll('\n', '\r\n');

  test('comments, line ends and keys that are set all stay', async () => {
    const here = await learning({ mapping });
    await here.run();
    const lines = here.read('mapping.yaml').split('\r\n');
    expect(lines.filter((line) => mapping.split('\r\n').includes(line)).join('\r\n')).toContain(
      'select: data.item # only this',
    );
    expect(mapping.split('\r\n').filter((line) => !lines.includes(line))).toEqual([]);
    expect(await here.call('get_order', { id: 'ZQ-1' })).toBe('teapot1');
    expect(await here.call('list_orders')).toEqual(ORDERS);
  });

  test.each([
    ['pasted spaces', 'version: 1\ngroups:\u00a0\ntools:\u00a0\n  get_order:\u00a0\n    title: Order\u00a0\n'],
    ['old Mac line ends', 'version: 1\rtools:\r  get_order: {}\r'],
    ['document marks, deep indents and no last line end', '---\ntools:\n    list_orders:\n        title: All\n...'],
    [
      'entries that share an anchor',
      'tools:\n  get_order: &same { result: { maxChars: 9000 } }\n  list_orders: *same\n',
    ],
  ])('a mapping with %s is added to', async (_name, text) => {
    const here = await learning({ mapping: text });
    await here.run();
    expect(await here.call('get_order', { id: 'ZQ-1' })).toEqual(ORDERS[1]);
    expect(await here.call('list_orders')).toEqual(ORDERS);
  });

  test('a file that cannot be written leaves the others as they were', async () => {
    const here = await learning({ mapping });
    const [project, files] = [await here.open(), here.files()];
    const draft = await draftProposals((await learn(project, await planLearning(project))).proposals);
    draft.files[join(here.folder, 'api.json', 'inside')] = '';
    await expect(writeDraft(project, draft)).rejects.toThrow('cannot be written');
    expect(here.files()).toEqual(files);
  });

  test('the command sends nothing without a yes, and writes nothing without --write', async () => {
    const here = await learning({ mapping });
    const files = here.files();
    const unasked = await runCli(['learn', '--write'], { cwd: here.folder });
    expect([unasked.code, here.requests]).toEqual([1, []]);
    expect(unasked.stdout).toMatch(/at most 200 requests.*list_orders, get_order/s);
    const { code, stdout } = await runCli(['learn', '--yes'], { cwd: here.folder });
    expect(stdout).toMatch(/^# list_orders comes in pages: .*\nmapping.yaml:\d+\n\+ {2}list_orders:\n/m);
    expect([code, here.files()]).toEqual([0, files]);
  });
});
