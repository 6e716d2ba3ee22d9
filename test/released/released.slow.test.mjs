// Release 0.1.0 (commit 984ad8a) ran the config and mappings in fixtures/, and wrote the lock and ejected/ from them.
// Users hold files like these, so never edit or regenerate them.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { answering, install, startEjected, tsc } from '../commands/eject/ejected.mjs';
import { folderWith, resultJson, runCli, serveStdio, toolsOf } from '../support/cli.mjs';
import { startGrpcServer } from '../support/grpc-server.mjs';
import { startUpstream } from '../support/upstream.mjs';

const cwd = fileURLToPath(new URL('fixtures', import.meta.url));
const read = (file) => readFileSync(join(cwd, file), 'utf8');
const lock = JSON.parse(read('rpc2mcp.lock.json'));
const STRATEGIC = 'application/strategic-merge-patch+json';

function answerOfShop({ method, url }) {
  const { pathname, searchParams } = new URL(url, 'http://shop');
  const page = searchParams.has('after') ? { rows: ['A2'] } : { rows: ['A1'], cursor: 'C' };
  const answers = {
    'POST /v1/sessions': { token: 'session-token' },
    'POST /v1/orders': { success: true, data: { id: 'A1' } },
    'GET /v1/orders': page,
    'GET /v1/orders/A1': { id: 'A1', phone: '555-0100', placed: 86400 },
    'POST /v1/exports': { id: 'E1' },
    'GET /v1/exports/E1': { done: true, file: 'orders.csv' },
  };
  return { json: answers[`${method} ${pathname}`] ?? { ok: true } };
}

async function startServices() {
  const shop = await startUpstream(answerOfShop);
  const stock = await startGrpcServer({
    protos: { 'stock.proto': read('stock.proto'), 'stock/product.proto': read('protos/stock/product.proto') },
    handlers: {
      GetLevel: () => ({ units: '7' }),
      SetLevel: (level) => level,
      Count: () => [{ units: '1' }, { units: '2' }],
    },
  });
  const env = {
    SHOP_TARGET: shop.url,
    SHOP_PASSWORD: 'open-sesame',
    STOCK_PORT: `${stock.port}`,
    STOCK_TOKEN: 'stock-token',
  };
  return { shop, stock, env };
}

/** What release 0.1.0 sent and answered, through the config and through the ejected server alike. */
async function expectReleasedBehaviour(
  client,
  { shop, stock },
  asked,
  { patchType = 'application/merge-patch+json', quantity = 'field_5e29d1' } = {},
) {
  const call = async (name, args = {}) => resultJson(await client.callTool({ name, arguments: args }));
  const sent = () => shop.requests.at(-1);
  expect((await toolsOf(client)).map(({ name }) => name)).toEqual(expect.arrayContaining(Object.keys(lock.tools)));

  const order = { customer: 'Ada', customer_id: '9007199254740993', items: [{ sku: 'TEA', qty: 2 }], gift: true };
  expect(await call('shop_place', order)).toEqual({ id: 'A1' });
  expect(JSON.parse(shop.requests[0].text)).toEqual({ user: 'assistant', password: 'open-sesame' });
  expect(sent().text).toMatch(/"id":9007199254740993\b/);
  expect(JSON.parse(sent().text)).toMatchObject({
    customer: { name: 'Ada' },
    lines: [{ sku: 'TEA', count: 2 }],
    speed: 1,
    extra: '{"gift":true}',
    source: 'assistant',
  });
  expect(sent().headers).toMatchObject({
    'x-token': 'session-token',
    'x-tenant': 'none',
    'idempotency-key': expect.any(String),
  });

  expect(await call('shop_list', { states: ['open', 'done'], since: '2026-01-01T00:00:00Z' })).toEqual(['A1', 'A2']);
  const query = Object.fromEntries(new URL(sent().url, shop.url).searchParams);
  expect(query).toEqual({ after: 'C', states: 'open,done', since: '2026/01/01 08:00' });
  expect(await call('shop_get', { id: 'A1' })).toEqual({
    id: 'A1',
    phone: '[redacted]',
    placed: '1970-01-02T00:00:00Z',
  });
  expect(await call('shop_export')).toEqual({ done: true, file: 'orders.csv' });

  await call('shop_cancel', { id: 'A1' });
  expect([asked, sent().method]).toEqual([['Cancel A1?'], 'DELETE']);
  await call('shop_change_order', { id: 'A1', note: null, [quantity]: 3 });
  expect([sent().headers['content-type'], JSON.parse(sent().text)]).toEqual([patchType, { note: null, 数量: 3 }]);
  await call('shop_upload_invoice', { scan: Buffer.from('scanned').toString('base64'), label: 'May' });
  expect(sent().text).toMatch(/name="scan"[\s\S]*\r\n\r\nscanned\r\n/);

  expect(String(await call('stock_level', { sku: 'TEA' }))).toBe('7');
  expect(stock.calls.at(-1)).toMatchObject({
    request: { product: { sku: 'TEA' } },
    metadata: { authorization: 'Bearer stock-token' },
  });
  await call('stock_stock_set_level', { product_kind: 'KIND_TEA', units: '9007199254740993', labels: { bin: 'B' } });
  expect(stock.calls.at(-1).request).toEqual({
    product: { kind: 'KIND_TEA' },
    units: '9007199254740993',
    labels: { bin: 'B' },
  });
  expect(await call('stock_count', { product_sku: 'TEA' })).toEqual([{ units: '2', labels: {} }]);
}

test("the config and mappings are served as they are, with today's media type and argument name for a patch", async () => {
  const services = await startServices();
  const asked = [];
  const client = await serveStdio([], { cwd, env: services.env, ...answering('accept', asked) });
  await expectReleasedBehaviour(client, services, asked, { patchType: STRATEGIC, quantity: 'ShuLiang' });
});

/** A copy of the fixtures after the changelog's upgrade step. */
async function upgraded() {
  const folder = folderWith();
  cpSync(cwd, folder, { recursive: true });
  const { stdout } = await runCli(['diff', '--format', 'mapping', '--service', 'shop'], { cwd });
  writeFileSync(join(folder, 'shop.mapping.yaml'), stdout);
  return folder;
}

test('after the upgrade step only a safety mark breaks the lock, and calls go out as they did', async () => {
  const cwd = await upgraded();
  const { changes } = JSON.parse((await runCli(['lock', '--json'], { cwd })).stdout);
  expect(changes.filter(({ breaking }) => breaking)).toMatchObject([
    { kind: 'access-changed', tool: 'shop_clear_cache' },
  ]);
  const services = await startServices();
  const asked = [];
  const client = await serveStdio(['--locked'], { cwd, env: services.env, ...answering('accept', asked) });
  await expectReleasedBehaviour(client, services, asked);
  expect(JSON.parse((await client.readResource({ uri: 'order://A1' })).contents[0].text).id).toBe('A1');
  const { messages } = await client.getPrompt({ name: 'review', arguments: { id: 'A1' } });
  expect(messages[0].content.text).toBe('Review order A1.');
});

test('a toolset has its tools and its vars', async () => {
  const { shop, env } = await startServices();
  const client = await serveStdio(['--toolset', 'support', '--locked'], { cwd, env });
  const names = (await toolsOf(client)).map(({ name }) => name);
  expect(names.filter((name) => name.startsWith('shop_')).sort()).toEqual(['shop_get', 'shop_list']);
  await client.callTool({ name: 'shop_get', arguments: { id: 'A1' } });
  expect(shop.requests.at(-1).headers['x-tenant']).toBe('HQ');
});

test('diff says what has changed, and check finds no error', async () => {
  const { changes } = JSON.parse((await runCli(['diff', '--json'], { cwd })).stdout);
  expect(changes.map(({ kind, tool }) => `${kind} ${tool}`)).toEqual([
    'binding-changed shop_change_order',
    'argument-renamed shop_change_order',
    'access-changed shop_clear_cache',
    'argument-added shop_upload_invoice',
  ]);
  expect((await runCli(['check'], { cwd })).code).toBe(0);
});

test('the ejected project compiles against this runtime, and calls go out as they did', async () => {
  const folder = folderWith();
  cpSync(join(cwd, 'ejected'), folder, { recursive: true });
  const { dependencies, devDependencies } = JSON.parse(read('ejected/package.json'));
  await install(
    folder,
    Object.keys({ ...dependencies, ...devDependencies }).filter((name) => name !== 'rpc2mcp'),
  );
  expect(await tsc(folder)).toBe('');
  const services = await startServices();
  const asked = [];
  const client = await startEjected(folder, { env: services.env, ...answering('accept', asked) });
  // Its code names no media type, so it gets today's choice.
  await expectReleasedBehaviour(client, services, asked, { patchType: STRATEGIC });
});
