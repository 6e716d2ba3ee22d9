// One set of behaviours, for each pairing of a transport with a client.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { Client as OldClient } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { WebSocketClientTransport } from '@modelcontextprotocol/sdk/client/websocket.js';
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { CLI, resultJson, serveStdio } from '../support/cli.mjs';
import { connectHttp, MODERN, serveHttp } from '../support/http-server.mjs';
import { MAPPING, SOON, startShop, TOOL_NAMES, toolNames } from './shop.mjs';

vi.stubGlobal('WebSocket', WebSocket);

const INFO = { name: 'test', version: '1' };
const capabilities = { elicitation: {} };

/** The 1.x client, on the transport that `open` gives. */
const old = (open) => async (args, hooks) => {
  const { transport, pid } = await open(args);
  const client = new OldClient(INFO, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, hooks.ask);
  client.setNotificationHandler(ToolListChangedNotificationSchema, hooks.changed);
  onTestFinished(() => client.close());
  await client.connect(transport);
  return { client, pid: pid ?? transport.pid, call: (params, options) => client.callTool(params, undefined, options) };
};

const overHttp = (Transport, path) => async (args) => {
  const { url, child } = await serveHttp(args);
  return { transport: new Transport(new URL(path, url)), pid: child.pid };
};

/** The 2.x client on revision 2026-07-28, which hears of changes only by subscribing. */
const modern = (connect) => async (args, hooks) => {
  const prepare = (client) => {
    client.setRequestHandler('elicitation/create', hooks.ask);
    client.setNotificationHandler('notifications/tools/list_changed', hooks.changed);
  };
  const { client, pid } = await connect(args, { clientOptions: { ...MODERN, capabilities }, prepare });
  await client.listen({ toolsListChanged: true });
  return { client, pid, call: (params, options) => client.callTool(params, options) };
};

const PAIRINGS = {
  '2025 on stdio': old((args) => ({
    transport: new StdioClientTransport({ command: process.execPath, args: [CLI, 'serve', ...args], stderr: 'ignore' }),
  })),
  '2025 on Streamable HTTP': old(overHttp(StreamableHTTPClientTransport, '/mcp')),
  '2025 on HTTP+SSE': old(overHttp(SSEClientTransport, '/sse')),
  '2025 on WebSocket': old(overHttp(WebSocketClientTransport, '/ws')),
  '2026 on stdio': modern(async (args, options) => {
    const client = await serveStdio(args, options);
    return { client, pid: client.pid };
  }),
  '2026 on Streamable HTTP': modern(async (args, options) => {
    const { url, child } = await serveHttp(args);
    return { client: await connectHttp(`${url}/mcp`, options), pid: child.pid };
  }),
  '2026 on WebSocket': modern(async (args, { clientOptions, prepare }) => {
    const { transport, pid } = await overHttp(WebSocketClientTransport, '/mcp')(args);
    const client = new Client(INFO, clientOptions);
    prepare(client);
    onTestFinished(() => client.close());
    await client.connect(transport);
    return { client, pid };
  }),
};

const BEHAVIOURS = {
  async 'lists and calls'({ client, call }) {
    const hasTasks = client.getNegotiatedProtocolVersion?.() === '2026-07-28';
    expect(client.getServerCapabilities()).toEqual({
      tools: { listChanged: true },
      resources: {},
      ...(hasTasks && { extensions: { 'io.modelcontextprotocol/tasks': {} } }),
    });
    expect(await toolNames(client)).toEqual(TOOL_NAMES);
    expect(resultJson(await call({ name: 'get_order', arguments: { id: '7' } })).id).toBe('7');
  },

  async 'only an unknown tool is a protocol error'({ call }) {
    await expect(call({ name: 'get_orders' })).rejects.toMatchObject({ code: -32602 });
    expect((await call({ name: 'get_order' })).isError).toBe(true);
    expect((await call({ name: 'get_broken' })).isError).toBe(true);
  },

  async 'progress comes while the call runs'({ call }, { held }) {
    const seen = [];
    const result = call({ name: 'read_feed' }, { onprogress: ({ progress }) => seen.push(progress) });
    await expect.poll(() => held, SOON).toHaveLength(1);
    const response = held.pop();
    for (const n of [1, 2]) {
      const before = seen.length;
      response.write(`{"n":${n}}\n`);
      await expect.poll(() => seen.length, SOON).toBeGreaterThan(before);
    }
    response.end();
    expect(resultJson(await result)).toEqual([{ n: 1 }, { n: 2 }]);
    expect(seen).toEqual([...new Set(seen)].sort((a, b) => a - b));
  },

  async 'cancelling aborts the upstream request'({ call }, { held, requests }) {
    const controller = new AbortController();
    const result = call({ name: 'hold' }, { signal: controller.signal });
    await expect.poll(() => held, SOON).toHaveLength(1);
    controller.abort();
    await expect(result).rejects.toThrow();
    await expect.poll(() => requests.at(-1).aborted, SOON).toBe(true);
  },

  async 'only a yes sends a call that needs confirming'({ call }, { requests }, { ask }) {
    const remove = () => call({ name: 'delete_order', arguments: { id: 'A7' } });
    const deletions = () => requests.filter(({ method }) => method === 'DELETE').map(({ url }) => url);
    for (const no of [{ action: 'decline' }, { action: 'cancel' }, { action: 'accept', content: { confirm: false } }]) {
      ask.mockReturnValueOnce(no);
      expect(await remove()).toMatchObject({ isError: true, content: [{ text: expect.stringMatching(/declined/) }] });
    }
    expect(deletions()).toEqual([]);
    ask.mockReturnValueOnce({ action: 'accept', content: { confirm: true } });
    expect(resultJson(await remove()).id).toBe('A7');
    expect(ask.mock.lastCall[0].params.message).toContain('Delete order A7?');
    expect(deletions()).toEqual(['/orders/A7']);
  },

  async 'SIGHUP reloads, and the client hears of it'({ client, pid }, { folder }, { changed }) {
    changed.mockClear();
    writeFileSync(join(folder, 'mapping.json'), JSON.stringify({ ...MAPPING, exclude: ['hold'] }));
    process.kill(pid, 'SIGHUP');
    await expect.poll(() => changed.mock.calls.length, SOON).toBeGreaterThan(0);
    await expect.poll(() => toolNames(client), SOON).toEqual(TOOL_NAMES.filter((name) => name !== 'hold'));
  },
};

test.for(Object.keys(PAIRINGS))('%s', async (pairing) => {
  const shop = await startShop({ server: { watch: false } });
  const hooks = { ask: vi.fn(), changed: vi.fn() };
  const connection = await PAIRINGS[pairing](shop.args, hooks);
  for (const [title, behaviour] of Object.entries(BEHAVIOURS)) {
    await behaviour(connection, shop, hooks).catch((cause) => Promise.reject(new Error(title, { cause })));
  }
});
