import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CLI, folderWith, resultJson } from '../../support/cli.mjs';
import { inTurn, startUpstream } from '../../support/upstream.mjs';
import { SHOP } from './shop.mjs';

const { defineService, ifAny, merge, omit, prepareTools } = await import(join(dirname(CLI), 'runtime.js'));

/** A handler as its owner might write it, and the means to call it. */
async function handWritten(run, answer, settings) {
  const upstream = await startUpstream(answer);
  const spec = join(folderWith({ 'shop.json': SHOP }), 'shop.json');
  const shop = defineService('shop', () => ({ spec, target: upstream.url, ...settings }));
  onTestFinished(() => shop.close());
  const tool = {
    name: 'own',
    description: 'Mine.',
    input: { type: 'object' },
    run: (_args, context) => run(shop, context),
  };
  const [own, wait] = prepareTools([tool], { waitForJob: true });
  return { upstream, wait, result: (await own.call({})).result };
}

test('a handler can feed one reply into the next request', async () => {
  const run = async (shop, context) => {
    const { data } = await shop.call(context, { operation: 'startExport' });
    return shop.call(context, { operation: 'getExport', path: { task: data.task } });
  };
  const { result } = await handWritten(run, ({ url }) => ({ json: { task: 'T7', url } }));
  expect(result).toEqual({ content: [{ type: 'text', text: '{"task":"T7","url":"/exports/T7"}' }] });
});

test('a tool with audit leaves a line for each call, also inside another tool', async () => {
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => stderr.mockRestore());
  const input = { type: 'object', properties: { id: { type: 'integer' }, password: {}, note: {} } };
  const [drop, batch] = prepareTools([
    { name: 'drop', description: 'Drop.', input, audit: ['id', 'password'], run: () => 'done' },
    { name: 'batch', description: 'Drop more.', input, run: (args, context) => context.call('drop', args) },
  ]);
  await drop.call({ id: 1, password: 'hunter2', note: 'unlisted' }, { caller: { sub: 'ada' } });
  await drop.call({ id: 'x' });
  await batch.call({ id: 2 });
  const lines = stderr.mock.calls.map(([line]) => JSON.parse(line));
  expect(lines).toMatchObject([
    { message: 'call', tool: 'drop', caller: 'ada', status: 'ok' },
    { tool: 'drop', status: 'refused' },
    { tool: 'drop', via: 'batch', args: { id: 2 }, status: 'ok' },
  ]);
  expect(lines[0].args).toEqual({ id: 1, password: '***' });
});

test('a handler sees all of a reply that is cut for the model', async () => {
  const items = Array.from({ length: 3000 }, (_, id) => ({ id, name: `The item with the number ${id}` }));
  const run = async (shop, context) => {
    const { data, content } = await shop.call(context, { operation: 'ping' });
    return JSON.stringify({ whole: data.length, shown: JSON.parse(content[0].text).length });
  };
  const { whole, shown } = resultJson((await handWritten(run, () => ({ json: items }))).result);
  expect(whole).toBe(3000);
  expect(shown).toBeLessThan(3000);
});

test('a bad call after two writes lists them, and each write has a key of its own', async () => {
  const keys = [];
  const run = async (shop, context) => {
    for (const write of ['first', 'second']) {
      keys.push(context.idempotencyKey(write));
      await shop.call(context, { operation: 'startExport' });
    }
    keys.push(context.idempotencyKey('first'));
    return shop.call(context, { operation: 'ping', body: { echo: { a: 1 } } });
  };
  const [{ text }] = (await handWritten(run)).result.content;
  expect(text).toMatch(/body\.echo.*went through.*startExport \(2 times\)/s);
  expect(text).not.toContain('Nothing was sent');
  expect(keys[1]).not.toBe(keys[0]);
  expect(keys[2]).toBe(keys[0]);
});

test('wait_for_job goes on with a job whose polls failed', async () => {
  const rules = { operation: 'getExport', with: { 'path.task': { from: 'reply.task' } }, until: 'done', every: '10ms' };
  const answer = inTurn({ json: { task: 'T7' } }, ...Array(5).fill({ status: 503, json: {} }), {
    json: { done: true },
  });
  const { result, wait, upstream } = await handWritten(
    (shop, context) => shop.call(context, { operation: 'startExport', wait: rules }),
    answer,
  );
  const [, handle] = /handle: "(.+)"/.exec(result.content[0].text);
  expect(resultJson((await wait.call({ handle })).result)).toEqual({ done: true });
  expect(upstream.requests.map(({ url }) => url)).toEqual(['/exports', ...Array(6).fill('/exports/T7')]);
  expect((await wait.call({ handle: 'made up' })).result.isError).toBe(true);
});

test.each([
  [{ operation: 'startExprt' }, {}, /own: no operation matches startExprt.*Did you mean startExport/],
  [{ operation: 'ping', reslt: {} }, {}, /own: unknown key reslt.*Did you mean result/],
  [{ operation: 'ping', result: { select: 'a[' } }, {}, /not valid JMESPath/],
  [{ operation: 'ping', body: { echo: { a: 1 } } }, {}, /body\.echo.*expected a string/],
  [{ operation: 'ping' }, { timeout: '5' }, /service shop: .*timeout.*duration/],
])('a slip in an edit is named, and nothing is sent: %j %j', async (options, settings, message) => {
  const { result, upstream } = await handWritten((shop, context) => shop.call(context, options), undefined, settings);
  expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringMatching(message) }] });
  expect(upstream.requests).toEqual([]);
});

test('absent, null and empty stay apart in the helpers', () => {
  expect(ifAny({ a: undefined }, { type: 'card' })).toBeUndefined();
  expect(ifAny({ a: null }, { type: 'card' })).toEqual({ a: null, type: 'card' });
  expect(merge(undefined, null)).toBeNull();
  expect(merge(omit({ a: { b: '' }, c: 1 }, 'c'), { a: { d: 0, e: undefined } })).toStrictEqual({ a: { b: '', d: 0 } });
  expect(() => merge({ a: 1 }, { a: 2 })).toThrow('given twice');
});
