import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { folderWith, resultJson, serveStdio, toolsOf } from '../../support/cli.mjs';
import { MODERN } from '../../support/http-server.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { answering, callEach, ejectAndBuild, startEjected } from './ejected.mjs';
import { outline, sampleOf, seeded, withoutSelect } from './sample-arguments.mjs';
import { SHOP, SHOP_CONFIG, SHOP_MAPPING, shopAnswers } from './shop.mjs';

const FLAGS = ['--toolset', 'retail'];

async function ejectShop(answer = shopAnswers()) {
  const upstream = await startUpstream(answer);
  const cwd = folderWith({ 'rpc2mcp.yaml': SHOP_CONFIG, 'shop.json': SHOP, 'shop.yaml': SHOP_MAPPING });
  const env = { SHOP_URL: upstream.url, SHOP_TOKEN: 'token-of-the-shop' };
  return { upstream, cwd, env, ...(await ejectAndBuild(FLAGS, { cwd })) };
}

const ORDER = {
  city: 'Oslo',
  items: [
    { sku: 'A1', rush: 'urgent' },
    { sku: 'B2', qty: '3' },
  ],
  currency: 'NOK',
  codes: ['urgent', 'normal'],
  coupon: 'SAVE',
  deliver_by: '2026-01-31T09:30:00Z',
  amount: 50,
  billing: { street: 'Storgata 1' },
};

const SENT = [
  ['place_order', ORDER],
  ['place_order', {}],
  ['update_order', { id: '9007199254740993', total: '9223372036854775807', note: null, X_Trace: 't' }],
  ['update_order', { id: 1, card_last4: '4242', anything: '{"a":[1]}', labels: { a: 'b' }, limits: null }],
  ['update_order', { id: 1, grid: [[{ cell_x: 1 }], []], parts: [{ size_mm: 2 }], limits_daily: 3, total: '' }],
  ['update_order', { id: 1, parts: '' }],
  ['put_tree', { key: 'a', data: '7', children: [{ key: 'b', children: [{ key: 'c' }] }] }],
  ['ping', {}],
  ['get_file', { path: 'a b/c.txt' }],
  ['get_file', { path: 'missing' }],
  ['list_orders', { states: ['new', 'paid'], since: '2026-01-31' }],
  ['delete_order', { id: 'A1' }],
  ['export_orders', {}],
  ['start_report', {}],
];
const REFUSED = [
  ['place_order', { amount: 101 }],
  ['place_order', { deliver_by: 'tomorrow' }],
  ['place_order', { channel: 'WEB' }],
  ['update_order', { id: 1, card_cvc: '123' }],
  ['update_order', { id: 1, limits: null, limits_daily: 3 }],
  ['update_order', { id: 1, total: 2 ** 60 }],
  ['put_tree', { children: [{ owner: 'me' }] }],
  ['put_tree', { children: [{ name: 'mine' }] }],
  ['get_file', { path: 'a/../b' }],
  ['list_orders', { page_cursor: 'made up' }],
];

test('an ejected server offers, sends and answers what serve does', async () => {
  const { upstream, cwd, env, folder, read } = await ejectShop();
  const clients = [
    await serveStdio(FLAGS, { cwd, env, ...answering('accept') }),
    await startEjected(folder, { env, ...answering('accept') }),
  ];
  const [served, ejected] = await Promise.all(clients.map(async (client) => await toolsOf(client)));
  const tools = served.filter(({ name }) => name !== 'describe_tool').map(withoutSelect);
  const surface = ({ name, annotations, inputSchema, outputSchema }) => [
    name,
    annotations,
    outline(inputSchema),
    outputSchema,
  ];
  expect(ejected.map(surface)).toEqual(tools.map(surface));
  expect(ejected.find(({ name }) => name === 'update_order')).toEqual(
    tools.find(({ name }) => name === 'update_order'),
  );

  for (const [name, args] of SENT) {
    const [expected, own] = await callEach(clients, upstream.requests, name, args);
    expect(expected.sent.length, expected.content[0].text).toBeGreaterThan(0);
    expect.soft(own, name).toEqual(expected);
  }
  expect(upstream.requests[1]).toMatchObject({
    url: '/orders?app=web',
    headers: { authorization: 'Bearer token-of-the-shop', 'x-tenant': 'R1', 'x-version': '1.10' },
  });
  expect(JSON.parse(upstream.requests[1].text)).toMatchObject({
    lines: [{ product: { sku: 'A1' }, quantity: 1, prio: 9, currency: 'NOK' }, { quantity: 3 }],
    extInfo: '{"coupon":"SAVE"}',
    deadline: '2026-01-31 17:30:00',
  });
  for (const [name, args] of REFUSED) {
    const outcomes = await callEach(clients, upstream.requests, name, args);
    expect.soft(outcomes, JSON.stringify(args)).toMatchObject(Array(2).fill({ isError: true, sent: [] }));
  }
  const random = seeded(3);
  for (const { name, inputSchema } of tools.filter(({ name }) => /_order$|_tree$/.test(name))) {
    for (let round = 0; round < 25; round++) {
      const args = sampleOf(inputSchema, random, 0.4);
      const [expected, own] = await callEach(clients, upstream.requests, name, args);
      expect.soft(own.sent, `${name} ${JSON.stringify(args)}`).toEqual(expected.sent);
    }
  }

  const [, note] = (await clients[1].callTool({ name: 'list_orders', arguments: {} })).content;
  const page_cursor = /"(.+)"/.exec(note.text)[1];
  expect(resultJson(await clients[1].callTool({ name: 'list_orders', arguments: { page_cursor } }))).toEqual([3, 4, 5]);

  expect(read('src/tools/place_order.ts')).toContain('customer: ifAny({ address: ifAny({ city: args.city }) }),');
  expect(read('src/tools/place_order.ts')).toContain('prio: encode.values(args.priority, { normal: 1, urgent: 9 }),');
  expect(read('src/tools/update_order.ts')).toContain(
    'card: ifAny({ last4: args.card_last4, cvc: args.card_cvc }, { type: "card" }),',
  );
});

test('an ejected server asks first, reports progress and stops a cancelled call', async () => {
  const answers = shopAnswers();
  const { upstream, env, folder } = await ejectShop((request) =>
    request.url.includes('hang') ? undefined : answers(request),
  );
  const remove = { name: 'delete_order', arguments: { id: 'A1' } };
  for (const era of [{}, MODERN]) {
    const asked = [];
    const declining = await startEjected(folder, { env, ...answering('decline', asked, era) });
    expect(await declining.callTool(remove)).toMatchObject({ isError: true });
    expect(asked).toEqual(['Delete order A1?']);
  }
  const unable = await startEjected(folder, { env });
  expect(await unable.callTool(remove)).toMatchObject({ isError: true });
  expect(upstream.requests).toEqual([]);

  const client = await startEjected(folder, { env, ...answering('accept', [], MODERN) });
  expect((await client.callTool(remove)).isError).toBeFalsy();
  expect(upstream.requests.map(({ method }) => method)).toEqual(['DELETE']);

  const updates = [];
  await client.callTool({ name: 'export_orders', arguments: {} }, { onprogress: (update) => updates.push(update) });
  expect(updates).toContainEqual({ progress: 40, total: 100 });

  const cancel = new AbortController();
  const hanging = client.callTool({ name: 'get_file', arguments: { path: 'hang' } }, { signal: cancel.signal });
  await expect.poll(() => upstream.requests.at(-1).url, { timeout: 20_000 }).toContain('hang');
  cancel.abort();
  await expect(hanging).rejects.toThrow();
  await expect.poll(() => upstream.requests.at(-1).aborted, { timeout: 20_000 }).toBe(true);

  const unset = await startEjected(folder, { env: { SHOP_URL: upstream.url } });
  const { content } = await unset.callTool({ name: 'ping', arguments: {} });
  expect(content[0].text).toContain('SHOP_TOKEN is not set');
  await expect.poll(unset.stderr).toBe('the environment variable SHOP_TOKEN is not set. Set it and start again.\n');
});

test('an edited ejected tool replaces the converted one through the library', async () => {
  const { upstream, env, folder, read } = await ejectShop();
  const edited = read('dist/tools/ping.js').replace('args.echo', 'args.echo.toUpperCase()');
  writeFileSync(join(folder, 'dist/tools/ping.js'), edited);
  writeFileSync(
    join(folder, 'mixed.js'),
    `import { load } from 'rpc2mcp';
    import ping from './dist/tools/ping.js';
    const gateway = await load({ config: '../rpc2mcp.yaml', toolset: 'retail', tools: [ping] });
    const calls = [await gateway.callTool('ping', { echo: 'hi' }), await gateway.callTool('get_file', { path: 'a' })];
    console.log(calls.map(({ status }) => status).join());
    await gateway.close();`,
  );
  const child = spawn(process.execPath, ['mixed.js'], { cwd: folder, env: { ...process.env, ...env } });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  expect(stdout, stderr).toBe('ok,ok\n');
  expect(upstream.requests).toMatchObject([
    { text: '{"echo":"HI"}', headers: { 'x-tenant': 'R1' } },
    { url: '/files/a?app=web' },
  ]);
});
