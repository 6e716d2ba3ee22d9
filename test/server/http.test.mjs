import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.mjs';
import { connectHttp, post, postModern, serveHttp } from '../support/http-server.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { initialize, SOON, startShop, toolCall, toolNames } from './shop.mjs';

/** A handshake with headers that `fetch` will not send. It has no Content-Length. */
async function shakeHands(url, headers, body = JSON.stringify(initialize())) {
  const outgoing = request(url, { method: 'POST', headers: { 'content-type': 'application/json', ...headers } });
  outgoing.write(body);
  const [response] = await once(outgoing.end(), 'response');
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

const refusalOf = async (pending) => {
  const response = await pending;
  return [response.status, (await response.json()).error.message];
};
const saying = (words) => expect.stringContaining(words);

test('a foreign Host or Origin is refused, naming its setting', async () => {
  const server = {
    allowedHosts: ['MCP.example.test'],
    allowedOrigins: ['https://app.example.test/'],
    publicUrl: 'https://public.example.test',
  };
  const { url } = await serveHttp((await startShop({ server })).args);
  const visit = (headers) => shakeHands(`${url}/mcp`, headers);
  for (const host of ['localhost:1', '[::1]:1', 'mcp.example.test:8443', 'public.example.test']) {
    expect((await visit({ host })).status, host).toBe(200);
  }
  for (const host of ['other.test', 'localhost.other.test', 'other.test@localhost', '127.0.0.1.other.test']) {
    expect(await visit({ host }), host).toMatchObject({ status: 403, text: saying('server.allowedHosts') });
  }
  for (const origin of ['https://other.test', 'null', 'http://localhost.other.test', 'http://app.example.test']) {
    expect(await visit({ origin }), origin).toMatchObject({ status: 403, text: saying('server.allowedOrigins') });
  }
  const local = await visit({ origin: 'http://localhost:6274' });
  expect([local.status, local.headers['access-control-allow-origin']]).toEqual([200, undefined]);

  const origin = 'https://app.example.test';
  expect((await visit({ origin })).headers['access-control-allow-origin']).toBe(origin);
  const preflight = await fetch(`${url}/mcp`, {
    method: 'OPTIONS',
    headers: { origin, 'access-control-request-headers': 'authorization' },
  });
  expect([preflight.status, preflight.headers.get('access-control-allow-headers')]).toEqual([204, 'authorization']);
  expect((await shakeHands(`${url}/healthz`, { host: 'pod.cluster.test' })).status).toBe(200);
});

test('a bad request gets its status and a reason, and the server lives on', async () => {
  const shop = await startShop({ server: { limits: { body: '64KB' } } });
  const { url } = await serveHttp(shop.args);
  const mcp = `${url}/mcp`;
  const huge = JSON.stringify(toolCall(1, 'get_order', { id: 'x'.repeat(2_000_000) }));
  expect(await refusalOf(post(mcp, huge))).toEqual([413, saying('server.limits.body')]);
  expect(await shakeHands(mcp, {}, huge)).toMatchObject({ status: 413, text: saying('server.limits.body') });
  expect(await refusalOf(post(mcp, '['.repeat(60_000)))).toEqual([400, saying('server.limits.depth')]);
  expect(await refusalOf(post(mcp, '{"jsonrpc":'))).toEqual([400, saying('not valid JSON')]);
  expect(await refusalOf(post(mcp, 'null'))).toEqual([400, saying('JSON-RPC')]);
  expect(await refusalOf(post(mcp, toolCall(1, 'hold')))).toEqual([400, saying('Mcp-Session-Id')]);
  const withHeaders = (headers, body = initialize()) => refusalOf(post(mcp, body, { headers }));
  expect(await withHeaders({ 'content-type': 'text/plain' })).toEqual([415, saying('application/json')]);
  expect(await withHeaders({ accept: 'text/html' })).toEqual([406, saying('text/event-stream')]);
  expect(await withHeaders({ 'mcp-protocol-version': '1999-01-01' }, toolCall(1, 'hold'))).toEqual([
    400,
    saying('2025-11-25'),
  ]);
  expect(await refusalOf(fetch(mcp))).toEqual([405, saying('POST')]);
  expect(await refusalOf(post(`${url}/sse`, initialize()))).toEqual([405, saying('GET')]);
  expect(await refusalOf(fetch(`${url}/mcp/%E0%A4`))).toEqual([404, saying('/mcp')]);
  expect((await post(mcp, `\uFEFF${JSON.stringify(initialize())}`)).status).toBe(200);
  expect(shop.requests).toEqual([]);
});

test("an offer of h2c, as Java's client makes, is served as plain HTTP", async () => {
  const { url } = await serveHttp((await startShop()).args);
  const offer = { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': 'AAMAAABk' };
  expect(await shakeHands(`${url}/mcp`, offer)).toMatchObject({ status: 200, text: saying('serverInfo') });
});

const toolsets = { reading: { include: ['get_order'] }, writing: { include: ['hold', 'delete_*'] } };

test('each toolset has its path, and bare /mcp is off', async () => {
  const { url, logs } = await serveHttp((await startShop({ toolsets })).args);
  expect(logs().find(({ urls }) => urls).urls).toEqual([`${url}/mcp/reading`, `${url}/mcp/writing`]);
  for (const modern of [false, true]) {
    const reader = await connectHttp(`${url}/mcp/reading`, { modern });
    expect(await toolNames(reader)).toEqual(['get_order']);
    await expect(reader.callTool({ name: 'hold' })).rejects.toMatchObject({ code: -32602 });
    expect(await toolNames(await connectHttp(`${url}/mcp/writing/`, { modern }))).toEqual(['delete_order', 'hold']);
  }
  for (const path of ['/mcp', '/mcp/', '/mcp/other', '/mcp/__proto__']) {
    expect(await refusalOf(post(url + path, initialize())), path).toEqual([
      404,
      saying('/mcp/reading or /mcp/writing'),
    ]);
  }
  expect(await refusalOf(fetch(`${url}/sse`))).toEqual([404, saying('/sse/reading')]);
});

test('--toolset serves that one alone', async () => {
  const { url } = await serveHttp([...(await startShop({ toolsets })).args, '--toolset', 'reading']);
  expect(await toolNames(await connectHttp(`${url}/mcp`))).toEqual(['get_order']);
  expect(await toolNames(await connectHttp(`${url}/mcp/reading`))).toEqual(['get_order']);
  expect((await post(`${url}/mcp/writing`, initialize())).status).toBe(404);
});

test('clients of 2026 that use the same id stay apart, and one that hangs up aborts only its own call', async () => {
  const shop = await startShop();
  const mcp = `${(await serveHttp(shop.args)).url}/mcp`;
  const hangUp = new AbortController();
  const open = [];
  for (const signal of [undefined, hangUp.signal, undefined]) {
    open.push(postModern(mcp, 'tools/call', { name: 'hold' }, { signal }));
    await expect.poll(() => shop.held, SOON).toHaveLength(open.length);
  }
  const cancellation = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } };
  await post(mcp, cancellation, { headers: { 'mcp-protocol-version': '2026-07-28' } });
  hangUp.abort();
  await expect(open[1]).rejects.toThrow();
  await expect.poll(() => shop.requests[1].aborted, SOON).toBe(true);
  for (const turn of [2, 0]) {
    shop.held[turn].end(JSON.stringify({ turn }));
    expect(await (await open[turn]).json()).toMatchObject({
      id: 1,
      result: { content: [{ text: `{"turn":${turn}}` }] },
    });
  }
});

test("a call of 2026 is answered as the SDK's own handler answers it, and its headers must agree with its body", async () => {
  const shop = await startShop({ server: { title: 'The shop' } });
  const mcp = `${(await serveHttp(shop.args)).url}/mcp`;
  const answer = async (params, options) => {
    const response = await postModern(mcp, 'tools/call', params, options);
    return [response.status, await response.json()];
  };
  const call = (name) => ({ name, arguments: { id: '7' } });
  // What one client can do must not be remembered for the next.
  expect((await answer(call('delete_order'), { capabilities: { elicitation: {} } }))[0]).toBe(200);
  const statuses = [];
  for (const params of [call('get_order'), call('delete_order'), call('none'), { name: 'get_order', arguments: 1 }]) {
    const shared = await answer(params);
    // A client that takes no stream is left to the SDK's handler.
    expect(shared).toEqual(await answer(params, { headers: { accept: 'application/json' } }));
    statuses.push(shared[0]);
  }
  expect(statuses).toEqual([200, 400, 200, 200]);
  for (const headers of [
    { 'mcp-name': 'hold' },
    { 'mcp-method': 'tools/list' },
    { 'mcp-protocol-version': '2099-01-01' },
  ])
    expect((await answer(call('get_order'), { headers }))[0]).toBe(400);
  expect(shop.requests).toHaveLength(2);
});

test('calls past the limit are refused at once, and none is sent', async () => {
  const shop = await startShop({ server: { limits: { calls: 2 } } });
  const client = await connectHttp(`${(await serveHttp(shop.args)).url}/mcp`);
  const open = [client.callTool({ name: 'hold' }), client.callTool({ name: 'hold' })];
  await expect.poll(() => shop.held, SOON).toHaveLength(2);
  expect(await client.callTool({ name: 'hold' })).toMatchObject({
    isError: true,
    content: [{ text: saying('server.limits.calls') }],
  });
  for (const response of shop.held) response.end('{}');
  await Promise.all(open);
  expect((await client.callTool({ name: 'get_order', arguments: { id: '1' } })).isError).toBeUndefined();
  expect(shop.requests).toHaveLength(3);
});

test.for([
  ['an open address without auth', '0.0.0.0:0', {}, '--allow-unauthenticated'],
  ['an address that is none', 'http://localhost', {}, '[HOST:]PORT'],
  ['auth that names nobody', '0', { auth: {} }, 'server.auth'],
  ['an empty token', '0', { auth: { tokens: { ann: ' ' } } }, 'server.auth.tokens.ann'],
  ['a shared token', '0', { auth: { tokens: { ann: 'one-token', bob: 'one-token' } } }, 'server.auth.tokens.bob'],
  ['keys without a URL', '0', { auth: { jwt: { jwks: 'keys.json', issuer: 'i', audience: 'a' } } }, 'jwt.jwks'],
  ['a URL as a host', '0', { allowedHosts: ['https://mcp.test'] }, 'server.allowedHosts'],
])('%s exits 2', async ([, address, server, place]) => {
  const { code, stderr } = await runCli(['serve', ...(await startShop({ server })).args, '--http', address]);
  expect([code, stderr]).toEqual([2, saying(place)]);
  expect(stderr).not.toMatch(/^\s+at |one-token/m);
});

test('--allow-unauthenticated serves on every interface, and still checks the Origin', async () => {
  const { url } = await serveHttp([...(await startShop()).args, '--allow-unauthenticated'], { address: '0.0.0.0:0' });
  const { hostname, port } = new URL(url);
  const mcp = `http://127.0.0.1:${port}/mcp`;
  const foreign = { headers: { origin: 'https://other.test' } };
  const statuses = [(await post(mcp, initialize())).status, (await post(mcp, initialize(), foreign)).status];
  expect([hostname, statuses]).toEqual(['0.0.0.0', [200, 403]]);
});

test('a port that is taken exits 2', async () => {
  const { port } = new URL((await startUpstream()).url);
  const { code, stderr } = await runCli(['serve', ...(await startShop()).args, '--http', port]);
  expect([code, stderr]).toEqual([2, saying('already in use')]);
});
