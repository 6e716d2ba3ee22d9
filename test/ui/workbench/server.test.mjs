import { once } from 'node:events';
import { get } from 'node:http';
import { expect, test } from 'vitest';
import { folderWith, runCli } from '../../support/cli.mjs';
import { apiOf, CARD, MAPPING, startShop, TOKEN } from './shop.mjs';

const soon = (read) => expect.poll(read, { timeout: 30_000 });

test('it answers only with the token, as a loopback name, and to its own page', async () => {
  const { url } = await startShop();
  const { origin, hostname, search, searchParams } = new URL(url);
  const authorization = `Bearer ${searchParams.get('token')}`;
  const statusOf = async (path, headers) => {
    const [response] = await once(get(origin + path, { headers, agent: false }), 'response');
    return response.resume().statusCode;
  };
  expect(hostname).toBe('127.0.0.1');
  expect([
    await statusOf(`/${search}`),
    await statusOf('/api/index', { authorization, origin }),
    await statusOf('/'),
    await statusOf('/?token=wrong'),
    await statusOf(`/api/index${search}`),
    await statusOf(`/${search}`, { host: 'shop.example' }),
    await statusOf('/api/index', { authorization, origin: 'http://127.0.0.1:1' }),
  ]).toEqual([200, 200, 401, 401, 401, 403, 403]);
});

test('a write runs once for each yes, and only with the arguments and files that were asked about', async () => {
  const shop = await startShop();
  const { call, read } = apiOf(shop);
  const ask = async () => (await call('drop_order', { id: '1' }))[0].ticket;
  const lastType = async (...trial) => (await call('drop_order', ...trial)).at(-1).type;
  expect(await lastType({ id: '2' }, await ask())).toBe('question');

  const [stale, { revision }] = [await ask(), await read('status')];
  shop.save('mapping.yaml', `${MAPPING}# edited\n`);
  await soon(async () => (await read('status')).revision).toBeGreaterThan(revision);
  expect([await lastType({ id: '1' }, stale), shop.requests]).toEqual(['question', []]);

  const ticket = await ask();
  expect([await lastType({ id: '1' }, ticket), await lastType({ id: '1' }, ticket)]).toEqual(['outcome', 'question']);
  expect(shop.requests.map(({ method, url }) => `${method} ${url}`)).toEqual(['DELETE /orders/1']);
});

test('a tool with steps shows each request, each reply by its step, and nothing that is secret or redacted', async () => {
  const shop = await startShop();
  const { call, preview, read } = apiOf(shop);
  const args = { email: 'e' };
  const previewed = await preview('refund_last', args);
  expect(previewed.requests.map(({ step, wire, unknown }) => [step, wire.line, unknown])).toEqual([
    ['find', `GET ${shop.target}/orders?email=e&limit=1`, {}],
    ["refund, if steps.find.status == 'paid'", `POST ${shop.target}/refunds`, { 'body.card': 'steps.find.card' }],
    ['notify, for each of steps.find.contacts', `POST ${shop.target}/notices`, { 'body.to': 'item' }],
  ]);

  const [{ question, ticket }] = await call('refund_last', args);
  expect([question, shop.requests]).toEqual(['Refund e?', []]);
  const events = await call('refund_last', args, ticket);
  expect(events.flatMap(({ reply }) => reply?.step ?? [])).toEqual(['find', 'refund', 'notify 1/2', 'notify 2/2']);
  expect(events.at(-1).outcome.selectable).toEqual([{ done: true }]);
  expect(events.flatMap(({ request }) => (request ? [[request.step, request.wire.body]] : []))).toEqual([
    ['find', undefined],
    ['refund', '{"card":"[redacted]"}'],
    ['notify 1/2', '{"to":"ada"}'],
    ['notify 2/2', '{"to":"bob"}'],
  ]);
  expect(shop.requests[1]).toMatchObject({ text: `{"card":"${CARD}"}`, headers: { authorization: `Bearer ${TOKEN}` } });
  expect(JSON.stringify([previewed, events, await read('tool?name=refund_last')])).not.toMatch(
    new RegExp(`${CARD}|${TOKEN}`),
  );
});

test('a redacted value stays hidden where a later step gets it back unasked', async () => {
  const shop = await startShop({ 'mapping.yaml': MAPPING.replace('{ from: steps.find.card }', 'other') });
  const { call } = apiOf(shop);
  const [{ ticket }] = await call('refund_last', { email: 'e' });
  const events = await call('refund_last', { email: 'e' }, ticket);
  expect(events.find(({ reply }) => reply?.step === 'refund').reply.text).toBe('{"id":"R1","source":"[redacted]"}');
});

test('a saved definition or config is loaded, and the index says what changed', async () => {
  const shop = await startShop();
  const changes = async () => (await apiOf(shop).read('index')).changes ?? [];
  shop.save('api.json', shop.read('api.json').replace('Delete an order.', 'Erase an order.'));
  await soon(changes).toContainEqual(
    expect.objectContaining({
      tool: 'drop_order',
      parts: expect.arrayContaining([{ name: 'description', before: 'Delete an order.', after: 'Erase an order.' }]),
    }),
  );
  shop.save('rpc2mcp.yaml', shop.read('rpc2mcp.yaml').replace('"prefix": ""', '"prefix": "my"'));
  await soon(changes).toContainEqual(
    expect.objectContaining({ tool: 'my_refund_last', kind: 'renamed', formerName: 'refund_last' }),
  );
});

test('a renamed argument is one change', async () => {
  const shop = await startShop();
  shop.save('mapping.yaml', MAPPING.replace('reason: refund', 'why: refund'));
  await soon(async () => (await apiOf(shop).read('index')).changes?.[0].parts[0]).toEqual({
    name: 'argument for refund.body.reason',
    before: 'reason (string)',
    after: 'why (string)',
  });
});

test('it starts with a mistake in a file, and has tools once that is mended', async () => {
  const shop = await startShop({ 'mapping.yaml': 'version: 1\ntool: {}\n' });
  const { read } = apiOf(shop);
  expect((await read('status')).mistake.place).toMatch(/^mapping\.yaml:2/);
  shop.save('mapping.yaml', MAPPING);
  await soon(async () => (await read('index')).index.tools.length).toBe(6);
  expect((await read('status')).mistake).toBeUndefined();
});

test('a mistake in the command line ends it', async () => {
  const { code, stderr } = await runCli(['workbench', '--spec', 'absent.yaml'], { cwd: folderWith() });
  expect([code, stderr]).toEqual([2, expect.stringContaining('absent.yaml')]);
});
