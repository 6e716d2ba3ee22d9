import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, folderWith } from '../support/cli.mjs';
import { inPath, openApi } from '../support/spec.mjs';
import { startUpstream } from '../support/upstream.mjs';

const { load } = await import(join(dirname(CLI), 'index.js'));

const ROWS = Array.from({ length: 3000 }, (_, id) => ({ id, note: 'x'.repeat(40), phone: `555-${id}` }));
const API = openApi({
  listOrders: { route: 'GET /orders' },
  pay: { route: 'POST /payments/{id}', parameters: [inPath('id')] },
  dropOrder: { route: 'DELETE /orders/{id}', parameters: [inPath('id')] },
});
const MAPPING = {
  defaults: { fixed: { 'header.X-User': { from: 'caller.sub' }, 'header.X-Org': { from: 'vars.org' } } },
  tools: {
    list_orders: { result: { redact: ['phone'], maxChars: 200 } },
    drop_order: { confirm: true },
    pay_first: {
      steps: [
        { name: 'list', operation: 'listOrders' },
        { name: 'pay', operation: 'pay', fixed: { 'path.id': { from: 'steps.list[0].id' } } },
      ],
      result: { select: 'length(steps.list)' },
    },
  },
};
const toolsets = { north: { vars: { org: 'N' } }, south: { vars: { org: 'S' }, exclude: ['pay'] } };

/** Serves `run` as the hand-written tool `own`, and calls it as Ada. */
async function callOwn(run, { toolset = 'north', definition, ...options } = {}) {
  const upstream = await startUpstream(({ url }) =>
    url === '/payments/bad' ? { status: 402, json: { error: 'no funds' } } : { json: url === '/orders' ? ROWS : {} },
  );
  const orders = { spec: 'api.json', mapping: 'mapping.json', prefix: '', target: upstream.url };
  const cwd = folderWith({
    'api.json': API,
    'mapping.json': MAPPING,
    'rpc2mcp.yaml': { services: { orders }, toolsets },
  });
  const own = { name: 'own', description: 'Calls others.', input: { type: 'object' }, ...definition };
  const gateway = await load({
    config: join(cwd, 'rpc2mcp.yaml'),
    toolset,
    tools: [{ ...own, run: async (_args, context) => JSON.stringify(await run(context)) }],
  });
  onTestFinished(() => gateway.close());
  const { content, status } = await gateway.callTool(own.name, {}, { caller: { sub: 'ada' }, ...options });
  return { status, text: content[0].text, requests: upstream.requests };
}

test.each([
  ['north', 'N'],
  ['south', 'S'],
])('context.call keeps the caller and the vars of %s, and gives whole, redacted data', async (toolset, org) => {
  const lastRow = async (context) => (await context.call('list_orders')).at(-1);
  const { text, requests } = await callOwn(lastRow, { toolset });
  expect(JSON.parse(text)).toEqual({ ...ROWS.at(-1), phone: '[redacted]' });
  expect(requests).toMatchObject([{ headers: { 'x-user': 'ada', 'x-org': org } }]);
});

test('it reaches no tool outside the toolset', async () => {
  const { text, requests } = await callOwn((context) => context.call('pay', { id: 'A' }), { toolset: 'south' });
  expect([text, requests]).toEqual([expect.stringContaining('There is no tool pay'), []]);
});

test('it runs a tool with steps', async () => {
  const { text, requests } = await callOwn((context) => context.call('pay_first'));
  expect([text, requests.map(({ url }) => url)]).toEqual(['3000', ['/orders', '/payments/0']]);
});

test('a failure can be caught, and one that is not lists the writes that went through', async () => {
  const caught = await callOwn((context) => context.call('pay', { id: 'bad' }).catch(({ message }) => message));
  expect([caught.status, caught.text]).toEqual(['ok', expect.stringMatching(/HTTP 402.*no funds/)]);
  const { status, text } = await callOwn(async (context) => {
    for (const id of ['A', 'bad']) await context.call('pay', { id });
  });
  expect([status, text]).toEqual(['failed', expect.stringMatching(/HTTP 402.*went through.*: pay\.$/s)]);
});

test('a tool that asks first runs only inside one that has asked', async () => {
  const drop = (context) => context.call('drop_order', { id: 'A' });
  const confirm = async () => true;
  const unasked = await callOwn(drop, { confirm });
  expect([unasked.text, unasked.requests]).toEqual([expect.stringContaining('a person must confirm drop_order'), []]);
  const asked = await callOwn(drop, { confirm, definition: { confirm: true } });
  expect([asked.status, asked.requests.length]).toEqual(['ok', 1]);
});

test('a tool that replaces a converted one reaches it under its own name', async () => {
  const definition = { name: 'pay' };
  const { requests } = await callOwn((context) => context.call('pay', { id: 'A' }), { definition });
  expect(requests.map(({ url }) => url)).toEqual(['/payments/A']);
});
