import { expect, test } from 'vitest';
import { resultJson } from '../support/cli.mjs';
import { connectHttp, messagesOf, post, serveHttp } from '../support/http-server.mjs';
import { initialize, SOON, startShop, toolCall } from './shop.mjs';

const PING = { jsonrpc: '2.0', id: 'ping', method: 'ping' };

async function openSession(mcp) {
  const headers = { 'mcp-session-id': (await post(mcp, initialize())).headers.get('mcp-session-id') };
  return {
    send: (body, signal) => post(mcp, body, { headers, signal }),
    listen: (signal) => fetch(mcp, { headers, signal }),
    end: () => fetch(mcp, { method: 'DELETE', headers }),
  };
}

async function start(server) {
  const shop = await startShop({ server });
  const { url } = await serveHttp(shop.args);
  const count = async () => Number(/^rpc2mcp_sessions (\d+)/m.exec(await (await fetch(`${url}/metrics`)).text())[1]);
  return { shop, url, mcp: `${url}/mcp`, count };
}

test('ending a session aborts its calls and frees its place', async () => {
  const { shop, url, mcp } = await start({ limits: { sessions: 1 } });
  const session = await openSession(mcp);
  for (const refused of [await post(mcp, initialize()), await fetch(`${url}/sse`)]) {
    expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '5']);
    expect(await refused.text()).toContain('server.limits.sessions');
  }
  const pending = session.send(toolCall(1, 'hold'));
  await expect.poll(() => shop.held, SOON).toHaveLength(1);
  expect((await session.end()).status).toBe(200);
  expect(await messagesOf(await pending)).toMatchObject([{ id: 1, error: { code: -31000 } }]);
  await expect.poll(() => shop.requests[0].aborted, SOON).toBe(true);
  expect((await session.send(PING)).status).toBe(404);
  expect((await post(mcp, initialize())).status).toBe(200);
});

test('a session expires when idle, but not while its stream is open', async () => {
  const { mcp, count } = await start({ limits: { idle: '1500ms' } });
  const hangUp = new AbortController();
  const listening = await openSession(mcp);
  const stream = await listening.listen(hangUp.signal);
  const idle = await openSession(mcp);
  await expect.poll(count, SOON).toBe(1);
  expect([(await idle.send(PING)).status, (await listening.send(PING)).status, stream.status]).toEqual([404, 200, 200]);
  hangUp.abort();
  await expect.poll(count, SOON).toBe(0);
});

test('an open id is not taken twice, and cancelling ends its response', async () => {
  const { shop, mcp } = await start();
  const session = await openSession(mcp);
  const pending = session.send(toolCall(1, 'hold'));
  await expect.poll(() => shop.held, SOON).toHaveLength(1);
  expect((await session.send(toolCall(1, 'hold'))).status).toBe(400);
  const cancelled = await session.send({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } });
  expect(cancelled.status).toBe(202);
  expect(await messagesOf(await pending)).toEqual([]);
  const answers = await messagesOf(await session.send([toolCall(1, 'get_order', { id: '7' }), PING]));
  expect(answers.map(({ id }) => id)).toEqual(['ping', 1]);
});

test('closing the stream of HTTP+SSE aborts its calls', async () => {
  const { shop, url, count } = await start();
  const events = (await fetch(`${url}/sse`)).body.getReader();
  const [, path] = /^data: (.+)$/m.exec(Buffer.from((await events.read()).value).toString());
  expect((await post(url + path, 'null')).status).toBe(400);
  expect((await post(url + path, toolCall(1, 'hold'))).status).toBe(202);
  await expect.poll(() => shop.held, SOON).toHaveLength(1);
  await events.cancel();
  await expect.poll(() => shop.requests[0].aborted, SOON).toBe(true);
  expect(await count()).toBe(0);
});

test('without sessions, an older client keeps calls and progress, and loses what needs a session', async () => {
  const { shop, url, mcp, count } = await start({ sessions: false });
  const client = await connectHttp(mcp, { clientOptions: { capabilities: { elicitation: {} } } });
  expect(client.getServerCapabilities()).toEqual({ tools: {}, resources: {} });
  const onprogress = () => shop.held[0]?.end();
  const feed = client.callTool({ name: 'read_feed' }, { onprogress });
  await expect.poll(() => shop.held, SOON).toHaveLength(1);
  shop.held[0].write('{"n":1}\n');
  expect(resultJson(await feed)).toEqual([{ n: 1 }]);
  expect((await client.callTool({ name: 'delete_order', arguments: { id: '1' } })).isError).toBe(true);

  const hangUp = new AbortController();
  const pending = post(mcp, toolCall(1, 'hold'), { signal: hangUp.signal });
  await expect.poll(() => shop.held, SOON).toHaveLength(2);
  hangUp.abort();
  await expect(pending).rejects.toThrow();
  await expect.poll(() => shop.requests[1].aborted, SOON).toBe(true);
  expect([await count(), (await fetch(`${url}/sse`)).status, shop.requests.length]).toEqual([0, 404, 2]);
});
