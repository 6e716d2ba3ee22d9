import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { answering } from '../commands/eject/ejected.mjs';
import { CLI, folderWith, resultJson, runCli } from '../support/cli.mjs';
import { connectHttp } from '../support/http-server.mjs';
import { startUpstream } from '../support/upstream.mjs';

const { load, SetupError, UnknownNameError } = await import(join(dirname(CLI), 'index.js'));

const parameters = [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }];
const operation = (operationId) => ({ operationId, summary: `Does ${operationId}.`, parameters, responses: {} });
const SPEC = {
  openapi: '3.0.3',
  info: { title: 'Orders', version: '1' },
  paths: { '/orders/{id}': { get: operation('getOrder'), delete: operation('deleteOrder') } },
};
const MAPPING = { tools: { cancel: { operation: 'deleteOrder', confirm: 'Cancel {id}?' } } };
const TOKEN = 'token-of-orders';

async function open(options) {
  const gateway = await load(options);
  onTestFinished(() => gateway.close());
  return gateway;
}

async function openOrders({ server, answer, ...options } = {}) {
  const upstream = await startUpstream(answer);
  const orders = {
    spec: 'spec.json',
    mapping: 'map.json',
    prefix: '',
    target: upstream.url,
    auth: { bearer: '${TOKEN}' },
  };
  const cwd = folderWith({ 'spec.json': SPEC, 'map.json': MAPPING, 'rpc2mcp.yaml': { services: { orders }, server } });
  const config = { config: join(cwd, 'rpc2mcp.yaml'), env: { TOKEN } };
  return { upstream, cwd, config, gateway: await open({ ...config, ...options }) };
}

const tool = (name, run, more) => ({ name, description: `Does ${name}.`, input: { type: 'object' }, run, ...more });

test('lists, previews, confirms, cancels and closes', async () => {
  const { gateway, upstream } = await openOrders({
    answer: ({ url }) => (url.endsWith('slow') ? undefined : { json: { url } }),
  });
  expect((await gateway.listTools()).map(({ name }) => name)).toEqual(['cancel', 'get_order']);
  expect(await gateway.preview('get_order', { id: 'A' })).toMatchObject({ url: `${upstream.url}/orders/A` });
  expect(await gateway.callTool('get_order', {})).toMatchObject({ status: 'refused', isError: true });
  await expect(gateway.callTool('get_ordr')).rejects.toThrow(UnknownNameError);
  for (const confirm of [undefined, async () => false])
    expect(await gateway.callTool('cancel', { id: 'A' }, { confirm })).toMatchObject({
      status: 'unconfirmed',
      isError: true,
    });
  expect(upstream.requests).toEqual([]);

  const confirm = (question) => question === 'Cancel A?';
  expect(resultJson(await gateway.callTool('cancel', { id: 'A' }, { confirm }))).toEqual({ url: '/orders/A' });
  const cancel = new AbortController();
  const slow = gateway.callTool('get_order', { id: 'slow' }, { signal: cancel.signal });
  await expect.poll(() => upstream.requests.length, { timeout: 20_000 }).toBe(2);
  cancel.abort();
  expect(await slow).toMatchObject({ status: 'cancelled' });

  await gateway.close();
  await expect(gateway.callTool('get_order', { id: 'A' })).rejects.toThrow('closed');
});

test('a hand-written tool is flattened, repaired and typed, and replaces its namesake', async () => {
  const input = z.object({
    id: z.string().refine((id) => id !== 'none', 'is no order'),
    page: z.object({ size: z.number().int() }).optional(),
    format: z.enum(['short', 'long']).default('short'),
  });
  const run = (args, { progress }) => {
    progress({ progress: 1, total: 2 });
    return JSON.stringify(args);
  };
  const { gateway, upstream } = await openOrders({ tools: [tool('get_order', run, { input })] });
  const listed = await gateway.listTools();
  expect(listed.map(({ name }) => name)).toEqual(['get_order', 'cancel']);
  expect(Object.keys(listed[0].inputSchema.properties)).toEqual(['id', 'page_size', 'format']);

  const updates = [];
  const result = await gateway.callTool(
    'get_order',
    { id: 'A', page_size: '5' },
    { onProgress: (update) => updates.push(update) },
  );
  expect(resultJson(result)).toEqual({ id: 'A', page: { size: 5 }, format: 'short' });
  expect(updates).toContainEqual({ progress: 1, total: 2 });
  expect(await gateway.callTool('get_order', { id: 'none' })).toMatchObject({
    status: 'refused',
    content: [{ text: expect.stringMatching(/id.*is no order/) }],
  });
  expect(upstream.requests).toEqual([]);
});

test('what a handler throws or gets wrong is a tool error, with secrets masked', async () => {
  const tools = [tool('throws', () => Promise.reject(new TypeError(`bad ${TOKEN}`))), tool('forgets', () => {})];
  const { gateway } = await openOrders({ tools });
  expect(await gateway.callTool('throws')).toEqual({
    status: 'failed',
    isError: true,
    content: [{ type: 'text', text: 'bad ***' }],
  });
  expect((await gateway.callTool('forgets')).content[0].text).toContain('must return text');
});

test.each([
  [{ tools: [tool('my-tool')] }, /cannot be named my-tool/],
  [{ tools: [tool('call_tool')] }, /cannot be named call_tool/],
  [{ tools: [tool('a'), tool('a')] }, /two tools are named a/],
  [{ tools: [tool('a', String, { input: z.string() })] }, /a: its input is not an object/],
  [{ tools: [tool('a', String, { input: z.object({ at: z.date() }) })] }, /a: its input gives no JSON Schema/],
  [{ tools: [tool('a', String, { input: undefined })] }, /a: it has no input/],
  [{ readonly: true }, /readonly is not an option. Did you mean readOnly\?/],
  [{ profile: 'openai' }, /profile: openai is unknown/],
  [{ config: undefined, service: { spec: 'spec.json', auth: {} } }, /service: auth is not an option.*config file/],
  [{ env: {} }, /TOKEN is not set/],
  [{ toolset: 'other' }, /no toolset other/],
  [{ service: { spec: 'spec.json' } }, /both config and service/],
])('wrong options are a SetupError (%#)', async (options, message) => {
  const error = await openOrders(options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SetupError);
  expect([error.name, error.message]).toEqual(['SetupError', expect.stringMatching(message)]);
});

test('a file name in place of the options is refused', async () => {
  await expect(load('other.yaml')).rejects.toThrow('Pass {config: FILE}');
});

test('the HTTP handler authenticates, asks and logs for hand-written tools too', async () => {
  const entries = [];
  const whoami = tool('whoami', (_args, context) => JSON.stringify(context.from('caller.sub')), { confirm: 'Tell?' });
  const settings = { auth: { tokens: { ada: 'token-of-ada' } } };
  const { gateway } = await openOrders({ server: settings, tools: [whoami], log: (entry) => entries.push(entry) });
  const server = createServer(await gateway.httpHandler());
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}/mcp`;

  await expect(connectHttp(url)).rejects.toThrow();
  const asked = [];
  const client = await connectHttp(url, { token: 'token-of-ada', modern: true, ...answering('accept', asked) });
  expect(resultJson(await client.callTool({ name: 'whoami' }))).toBe('ada');
  expect(asked).toEqual(['Tell?']);
  expect(entries).toContainEqual({
    level: 'info',
    message: 'call',
    fields: expect.objectContaining({ tool: 'whoami', status: 'ok' }),
  });
});

test('checks, and compares with a lock, without secrets', async () => {
  const { cwd, config, gateway } = await openOrders();
  expect((await runCli(['lock'], { cwd })).code).toBe(0);
  expect(await gateway.diff()).toEqual([]);

  writeFileSync(join(cwd, 'map.json'), '{"version": 1}');
  const changed = await open({ ...config, env: {}, needsSecrets: false });
  expect(await changed.diff()).toContainEqual(expect.objectContaining({ tool: 'cancel', breaking: true }));
  expect(await changed.check()).toContainEqual(expect.objectContaining({ tool: 'delete_order', level: 'warning' }));
  await expect(changed.diff(join(cwd, 'map.json'))).rejects.toThrow(SetupError);
});
