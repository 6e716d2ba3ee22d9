// The entries of the library, in this process, over a project of one hand-written tool.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { PassThrough, Writable } from 'node:stream';
import { json, text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DEFAULT_SERVER_SETTINGS } from '../../src/config/server-settings.js';
import { SILENT_LOGGER } from '../../src/model/logger.js';
import { createHttpHandler } from '../../src/server/http/listen.js';
import { serveStdio } from '../../src/server/stdio.js';
import { openStore } from '../../src/store/open-store.js';
import { connectHttp, post } from '../support/http-server.mjs';
import { initialize, toolCall } from './shop.mjs';

const done = (tool) => ({ status: 'ok', tool, service: 'own', result: { content: [{ type: 'text', text: tool }] } });

function projectOf(
  callTool = async (name) => done(name),
  { log = SILENT_LOGGER, server = DEFAULT_SERVER_SETTINGS } = {},
) {
  const endpoint = {
    allows: () => true,
    capabilities: () => ({}),
    current: {},
    listTools: async () => [],
    callTool,
  };
  return {
    config: { server },
    log,
    secret: 'for confirmations',
    store: openStore(),
    toolsetNames: () => [],
    endpoint: () => endpoint,
    findEndpoint: () => endpoint,
    onChange: () => () => {},
    serviceStates: () => ({}),
  };
}

/** Serves these requests, and keeps the messages of each write apart. */
function serveRequests(project, requests) {
  const writes = [];
  const write = (chunk, _encoding, callback) => {
    writes.push(
      String(chunk)
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    );
    callback();
  };
  const input = new PassThrough().end(requests.map((request) => `${JSON.stringify(request)}\n`).join(''));
  return { writes, ...serveStdio(project, { input, output: new Writable({ write }) }) };
}

test('a waiting handshake is written before `ready`, after which definitions may block the process', async () => {
  const { writes, ready } = serveRequests(projectOf(), [initialize()]);
  await ready;
  expect(writes).toMatchObject([[{ id: 'hello' }]]);
});

test('the last progress and the result are written apart, which the 1.x client needs', async () => {
  const project = projectOf(async (name, _args, { observer }) => {
    observer.progress({ progress: 1 });
    return done(name);
  });
  const { writes, closed } = serveRequests(project, [initialize(), toolCall(1, 'a', {}, { progressToken: 0 })]);
  await closed;
  expect(writes.at(-2).at(-1)).toMatchObject({ params: { progressToken: 0, progress: 1 } });
  expect(writes.at(-1)).toMatchObject([{ id: 1 }]);
});

test('an unexpected fault is a tool error, and only the log has its text', async () => {
  const log = { enabled: () => false, write: vi.fn() };
  const project = projectOf(() => Promise.reject(new TypeError('inner detail')), { log });
  const { writes, closed } = serveRequests(project, [initialize(), toolCall(1, 'a')]);
  await closed;
  expect(writes.flat().find(({ id }) => id === 1).result.isError).toBe(true);
  expect(JSON.stringify(writes)).not.toContain('inner detail');
  expect(JSON.stringify(log.write.mock.calls)).toContain('inner detail');
});

/** Mounts the handler under /tools, behind a JSON middleware, as Express would. */
async function mount(project) {
  const handler = createHttpHandler(project);
  const server = createServer(async (request, response) => {
    const body = request.method === 'POST' ? await json(request) : undefined;
    handler(Object.assign(request, { body, baseUrl: '/tools', url: request.url.slice('/tools'.length) }), response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { handler, url: `http://127.0.0.1:${server.address().port}/tools` };
}

test('the handler works under a prefix and behind a JSON middleware, until it is closed', async () => {
  const { handler, url } = await mount(projectOf());
  for (const modern of [false, true]) {
    const client = await connectHttp(`${url}/mcp`, { modern });
    expect((await client.callTool({ name: 'a' })).content).toEqual([{ type: 'text', text: 'a' }]);
  }
  const events = await fetch(`${url}/sse`);
  await handler.close();
  expect(await events.text()).toContain('data: /tools/sse?sessionId=');
  expect((await post(`${url}/mcp`, initialize())).status).toBe(503);
});

test('the series of the call counter are bounded', async () => {
  const { url } = await mount(projectOf());
  const headers = { 'mcp-session-id': (await post(`${url}/mcp`, initialize())).headers.get('mcp-session-id') };
  for (const start of [0, 700, 1400]) {
    const batch = Array.from({ length: 700 }, (_, index) => toolCall(index, `tool_${start + index}`));
    await (await post(`${url}/mcp`, batch, { headers })).text();
  }
  const series = (await (await fetch(`${url}/metrics`)).text()).match(/^rpc2mcp_calls_total.*/gm);
  expect(series).toHaveLength(2001);
  expect(series.at(-1)).toBe('rpc2mcp_calls_total{toolset="",service="own",tool="",status="ok"} 100');
});

test('at the cap, the session that has been idle for a minute makes room, and one with a stream stays', async () => {
  const settings = { ...DEFAULT_SERVER_SETTINGS, limits: { ...DEFAULT_SERVER_SETTINGS.limits, sessions: 2 } };
  const handler = createHttpHandler(projectOf(undefined, { server: settings }));
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => handler.close().then(() => server.close().closeAllConnections()));
  const mcp = `http://127.0.0.1:${server.address().port}/mcp`;
  const open = async () => ({ 'mcp-session-id': (await post(mcp, initialize())).headers.get('mcp-session-id') });
  const [listening, idle] = [await open(), await open()];
  const stream = await fetch(mcp, { headers: listening });
  expect((await post(mcp, initialize())).status).toBe(503);

  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + 60_000);
  onTestFinished(() => clock.mockRestore());
  const statuses = [];
  for (const headers of [await open(), listening, idle]) {
    statuses.push((await post(mcp, toolCall(1, 'any'), { headers })).status);
  }
  expect([stream.status, statuses]).toEqual([200, [200, 200, 404]]);
});

test('a client that does not read is not served further, and gets every answer once it does', async () => {
  let calls = 0;
  const project = projectOf(async () => {
    calls++;
    return done('x'.repeat(1_000_000));
  });
  const [input, output] = [new PassThrough(), new PassThrough()];
  const { closed } = serveStdio(project, { input, output });
  for (const request of [initialize(), ...Array.from({ length: 30 }, (_, id) => toolCall(id, 'a'))]) {
    input.write(`${JSON.stringify(request)}\n`);
    await new Promise((resolve) => setTimeout(resolve));
  }
  expect(calls).toBeLessThan(15);
  expect(output.writableLength).toBeLessThan(6_000_000);
  input.end();
  const written = text(output);
  await closed;
  output.end();
  const answers = (await written)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(answers.filter(({ result }) => result)).toHaveLength(31);
});
