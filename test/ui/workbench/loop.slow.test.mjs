import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SDL, startGraphQl } from '../../adapters/graphql/support.mjs';
import { FARMS, page } from '../../adapters/odata/support.mjs';
import { folderWith, ROOT, runCli } from '../../support/cli.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { startDemoServices, startWorkbench } from '../../support/workbench.mjs';
import { apiOf, CARD, MAPPING, startShop, TOKEN } from './shop.mjs';

const soon = (read) => expect.poll(read, { timeout: 30_000 });
const VIEW = { kind: 'view', tool: 'list_orders', view: 'data[].id' };
const LISTING = `${MAPPING}  list_orders: # for support
    operation: listOrders
    result:
      maxChars: 900 # is enough
`;

test('an edit is written once, after its diff, and only into the file that the diff was made of', async () => {
  const shop = await startShop({ 'mapping.yaml': LISTING });
  const { draft, apply, read } = apiOf(shop);
  const stale = await draft(VIEW);
  expect(stale.hunks).toEqual([expect.objectContaining({ path: 'mapping.yaml', added: ['      view: data[].id'] })]);
  expect((await draft({ ...VIEW, view: 'data[' })).refusal).toMatch(/view/);
  expect((await apply({ ticket: 'guessed' })).refusal).toMatch(/unknown/);

  const { revision } = await read('status');
  shop.save('mapping.yaml', `# Mine.\n${LISTING}`);
  expect((await apply(stale)).refusal).toMatch(/changed meanwhile/);
  await soon(async () => (await read('status')).revision).toBeGreaterThan(revision);
  expect(shop.read('mapping.yaml')).toBe(`# Mine.\n${LISTING}`);

  const fresh = await draft(VIEW);
  expect([await apply(fresh), await apply(fresh)]).toEqual([{}, { refusal: expect.stringMatching(/used/) }]);
  expect(shop.read('mapping.yaml')).toBe(`# Mine.\n${LISTING}      view: data[].id\n`);
});

test('a service without a mapping gets one, and a new target or credential is a change', async () => {
  const shop = await startShop();
  const { draft, apply, read } = apiOf(shop);
  const parts = async () => (await read('index')).changes?.[0]?.parts.map(({ name }) => name);
  const config = shop.read('rpc2mcp.yaml');
  shop.save('rpc2mcp.yaml', config.replace(TOKEN, 'another-token').replace(shop.target, `${shop.target}/v2`));
  await soon(parts).toEqual(['target', 'auth']);
  expect(JSON.stringify(await read('index'))).not.toMatch(new RegExp(`another-token|${TOKEN}`));

  shop.save('rpc2mcp.yaml', `services:\n  shop: { spec: api.json, target: "${shop.target}", prefix: "" }\n`);
  await soon(async () => (await read('index')).index.tools.length).toBe(5);
  await apply(await draft({ kind: 'fix', tool: 'drop_order', rule: 'unconfirmed-destructive', words: {} }));
  expect(shop.read('rpc2mcp.yaml')).toContain('mapping: shop.mapping.yaml');
  await soon(async () => (await read('tool?name=drop_order')).conduct[0]?.title).toBe('Asks first');
});

test('learning asks first, starts from the typed arguments, and applies each proposal once', async () => {
  const shop = await startShop({}, () => ({ json: { id: 'O1', updated_at: 1_700_000_000 } }));
  const { learn, draft, apply } = apiOf(shop);
  const args = { email: 'ada' };
  const [{ ticket }] = await learn('list_orders', args);
  expect([await learn('drop_order', {}).catch(() => 'refused'), shop.requests]).toEqual(['refused', []]);
  const { proposals } = (await learn('list_orders', args, ticket)).at(-1);
  expect(shop.requests[0].url).toBe('/orders?email=ada');
  const edit = { kind: 'proposal', tool: 'list_orders', id: proposals.find(({ kind }) => kind === 'dates').id };
  await apply(await draft(edit));
  expect(shop.read('mapping.yaml')).toContain('epoch-seconds');
  expect((await draft(edit)).refusal).toMatch(/applied already/);
});

test('a call is copied as a test that passes, without its private values', async () => {
  const shop = await startShop();
  const { call } = apiOf(shop);
  const args = { email: 'ada@shop.example', reason: 'For ada@shop.example, at ${COST}' };
  const [{ ticket }] = await call('refund_last', args);
  const runs = [await call('refund_last', args, ticket), await call('list_orders', { email: args.email })];
  const tests = runs.map((events) => events.at(-1).outcome.test).join('\n');
  expect(tests).not.toMatch(new RegExp(`${CARD}|${TOKEN}|ada.{1,3}shop`));
  expect(tests).toContain("[0].query.email == 'person1@example.com'");

  shop.save('rpc2mcp.test.yaml', `version: 1\ntests:\n${tests}\n`);
  const before = shop.requests.length;
  const { code, stdout, stderr } = await runCli(['test'], { cwd: shop.cwd });
  expect([code, shop.requests.length], tests + stdout + stderr).toEqual([0, before]);
});

test('a request shows no redacted value that a step has passed on under another name', async () => {
  const card = 'card 4417/9';
  const steps = '{ name: again, operation: listOrders, fixed: { query.email: { from: steps.find.card } } }';
  const shop = await startShop({ 'mapping.yaml': `${MAPPING}      - ${steps}\n` }, () => ({
    json: { data: [{ card, contacts: [] }] },
  }));
  const { call } = apiOf(shop);
  const [{ ticket }] = await call('refund_last', { email: 'e' });
  const events = await call('refund_last', { email: 'e' }, ticket);
  expect(shop.requests.at(-1).url).toContain('4417');
  expect(JSON.stringify(events.filter(({ type }) => type !== 'started'))).not.toContain('4417');
});

/** Makes each call in a workbench, and runs the tests that it writes for them. */
async function copyAndRun(calls, flags, options) {
  const { call } = apiOf(await startWorkbench(flags, options));
  let tests = 'version: 1\ntests:\n';
  for (const [tool, args] of calls) {
    const first = await call(tool, args);
    const { outcome } = (first[0].ticket ? await call(tool, args, first[0].ticket) : first).at(-1);
    expect(outcome, tool).toMatchObject({ test: expect.any(String) });
    tests += `${outcome.test}\n`;
  }
  const file = join(folderWith({ 'copied.yaml': tests }), 'copied.yaml');
  const { code, stdout, stderr } = await runCli(['test', file, ...flags], options);
  expect(code, stdout + stderr).toBe(0);
}

test('copied tests pass for pages, a job, a stream, steps and a failure', async () => {
  const order = { customer: 'Ada', phone: '555-0100', city: 'Oslo', items: [{ sku: 'TEA', qty: 1 }] };
  const calls = [
    ['place_order', order],
    ['list_orders', {}],
    ['export_orders', {}],
    ['count_stock', { sku: 'TEA' }],
    ['get_order', { id: 'none' }],
  ];
  await copyAndRun(calls, ['-c', join(ROOT, 'examples/demo/rpc2mcp.yaml')], { env: await startDemoServices() });
});

test('copied tests pass for GraphQL and OData', async () => {
  const farms = await startUpstream(({ url }) =>
    url.includes('skiptoken') ? page(4, [{ Code: 'b' }]) : page(4, [{ Code: 'a' }], 'Farms?$skiptoken=1'),
  );
  const services = {
    library: { spec: 'schema.graphql', target: (await startGraphQl()).url, prefix: '' },
    farms: { spec: 'farms.xml', target: farms.url, prefix: '' },
  };
  const cwd = folderWith({ 'schema.graphql': SDL, 'farms.xml': FARMS[4], 'rpc2mcp.yaml': { services } });
  const calls = [
    ['book', { id: 'b1' }],
    ['books', { fields: ['id'] }],
    ['list_farms', {}],
  ];
  await copyAndRun(calls, [], { cwd });
});
