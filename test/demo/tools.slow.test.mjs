import { expect, onTestFinished, test } from 'vitest';
import { startServices } from '../../src/demo/services.ts';
import { resultJson, serveStdio, toolsOf } from '../support/cli.mjs';
import { portableFaults } from '../support/portable.mjs';

async function connect(env) {
  const exchanges = [];
  const services = await startServices((exchange) => exchanges.push(exchange));
  onTestFinished(services.close);
  const client = await serveStdio(['--config', services.config], {
    env: { ...services.env, ...env },
    clientOptions: { capabilities: { elicitation: {} } },
    prepare: (asked) => asked.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: {} })),
  });
  const progress = [];
  const raw = (name, args) => client.callTool({ name, arguments: args }, { onprogress: (step) => progress.push(step) });
  const sentTo = (method) => exchanges.filter(({ path }) => path.endsWith(method)).map(({ request }) => request);
  return { client, raw, call: async (name, args) => resultJson(await raw(name, args)), progress, sentTo };
}

const errorWith = (text) => ({ isError: true, content: [{ text: expect.stringContaining(text) }] });

test("the tools are portable, and show nothing of the service's habits", async () => {
  const tools = await toolsOf((await connect()).client);
  expect(tools.flatMap(portableFaults)).toEqual([]);
  expect(tools).toHaveLength(9);
  expect(JSON.stringify(tools)).not.toMatch(/login|token|appCode|pageNo|extInfo|StatusEnum|body/i);
});

test('an order is placed, read back and cancelled in plain terms', async () => {
  const { call, sentTo } = await connect();
  const order = { customer: '李娜', city: '杭州', items: [{ sku: 'CUP', qty: 6 }], shipping: 'express', gift: true };
  const { id } = await call('place_order', { ...order, phone: '555-0199', deliver_by: '2030-03-01T20:00:00Z' });
  expect(sentTo('createOrder')).toEqual([
    [
      { appCode: 'ASSISTANT' },
      {
        buyer: { name: '李娜', contact: { mobile: '555-0199', address: { cityName: '杭州' } } },
        lines: [{ item: { skuCode: 'CUP' }, num: 6 }],
        shipType: 2,
        expectTime: '2030-03-02 04:00:00',
        extInfo: '{"gift":true}',
      },
    ],
  ]);

  const read = await call('get_order', { id });
  expect(read).toMatchObject({ ...order, id, status: 'placed', deliver_by: '2030-03-02T04:00:00+08:00' });
  expect(JSON.stringify(read)).not.toContain('555-0199');
  expect(await call('cancel_order', { id })).toEqual({ id, status: 'cancelled' });
  expect(await call('list_orders', { status: 'cancelled' })).toMatchObject([{ id, customer: '李娜' }]);
});

test('an order is repeated with a phone number that the result hides', async () => {
  const { call, sentTo } = await connect();
  const repeated = await call('repeat_order', { id: 'SO1002', shipping: 'express' });
  expect(repeated).toEqual({ id: 'SO1046', customer: 'Amara Obi', phone: '[redacted]' });
  expect(sentTo('createOrder')).toMatchObject([
    [{ appCode: 'ASSISTANT' }, { buyer: { contact: { mobile: '555-0101' } }, lines: [{ num: 2 }], shipType: 2 }],
  ]);
});

test('orders are gathered across pages, and filtered by an ISO date', async () => {
  const { call, sentTo } = await connect();
  expect(new Set((await call('list_orders', {})).map(({ id }) => id)).size).toBe(45);
  expect(sentTo('queryOrders').map(([, , { pageNo }]) => pageNo)).toEqual([1, 2, 3]);
  expect(await call('list_orders', { placed_since: '2026-02-14' })).toEqual([
    { id: 'SO1045', status: 'placed', customer: 'Rosa Vidal', placed: '2026-02-14T10:00:00+08:00' },
  ]);
});

test('a failure inside HTTP 200 is a tool error', async () => {
  const { raw } = await connect();
  expect(await raw('get_order', { id: 'SO1' })).toMatchObject(errorWith('no such order'));
  expect(await raw('cancel_order', { id: 'SO1001' })).toMatchObject(errorWith('already shipped'));
});

test('an expired token is renewed unseen, and a wrong password is explained', async () => {
  const { call, sentTo } = await connect();
  for (let calls = 0; calls < 9; calls++) await call('get_order', { id: 'SO1001' });
  expect(sentTo('login')).toHaveLength(2);
  const { raw } = await connect({ ORDERS_PASSWORD: 'not-the-password' });
  expect(await raw('get_order', { id: 'SO1001' })).toMatchObject(errorWith('Logging in to orders failed'));
});

test('an export is started once and awaited', async () => {
  const { call, sentTo } = await connect();
  expect(await call('export_orders', { status: 'placed' })).toEqual({ file: '/exports/orders-1.xlsx', orders: 5 });
  expect(sentTo('submitTask')).toEqual([[{ appCode: 'ASSISTANT' }, { status: 10 }]]);
  expect(await call('export_orders', {})).toEqual({ file: '/exports/orders-2.xlsx', orders: 45 });
});

test("the warehouse's stream is progress, and its errors are tool errors", async () => {
  const { call, raw, progress } = await connect();
  expect(await call('count_stock', { sku: 'CUP' })).toEqual({ sku: 'CUP', units: 65, shelves: 8 });
  expect(progress).toContainEqual({ progress: 1, total: 8, message: 'Shelf A1' });
  for (const name of ['get_stock', 'count_stock']) {
    expect(await raw(name, { sku: 'JAM' })).toMatchObject(errorWith('no product JAM'));
  }
});
