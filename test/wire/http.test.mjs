import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { UnavailableError } from '../../src/model/errors.ts';
import { collect, serviceWith } from '../adapters/openapi/support.mjs';
import { inTurn, startUpstream } from '../support/upstream.mjs';

const OK = { json: {} };
const silent = () => undefined;
const redirect = (status, location) => ({ status, headers: { location }, body: '' });
const auth = { kind: 'apiKey', value: 'top-secret', place: { in: 'query', name: 'key' } };

describe('redirects', () => {
  test.each([
    ['GET', 301, ['GET', 'GET']],
    ['POST', 302, ['POST', 'GET']],
    ['PUT', 303, ['PUT', 'GET']],
    ['POST', 307, ['POST', 'POST']],
    ['POST', 301, ['POST']],
    ['DELETE', 302, ['DELETE']],
  ])('%s answered by %i sends %j', async (method, status, expected) => {
    const { send, requests } = await serviceWith({ route: `${method} /a` }, inTurn(redirect(status, '/b'), OK), {
      auth,
    });
    const { ok } = await send({ body: method === 'GET' ? undefined : 1 });
    expect(requests.map((request) => [request.method, request.text])).toEqual(
      expected.map((each) => [each, each === 'GET' ? '' : '1']),
    );
    expect([ok, requests.at(-1).url]).toEqual(
      expected.length > 1 ? [true, '/b?key=top-secret'] : [false, '/a?key=top-secret'],
    );
  });

  test('nothing private reaches another origin, nor comes back by way of it', async () => {
    const other = await startUpstream(() => redirect(302, `${home.upstream.url}/back`));
    const settings = { auth, headers: { 'x-tenant': 't' } };
    const home = await serviceWith({ route: 'GET /a' }, inTurn(redirect(302, other.url), OK), settings);
    await home.send({ cookie: { c: 1 }, header: { 'x-own': 1 } }, { headers: { 'x-user': 'u' } });
    for (const { url, headers } of [other.requests[0], home.requests[1]]) {
      expect(url).not.toContain('key');
      expect(Object.keys(headers).sort()).toEqual(['accept', 'accept-encoding', 'connection', 'host', 'user-agent']);
    }
  });

  test('a body is not handed to another origin', async () => {
    const other = await startUpstream();
    const { send } = await serviceWith({}, () => redirect(307, other.url));
    expect([(await send({ body: { password: 'p' } })).ok, other.requests]).toEqual([false, []]);
  });

  test('a loop ends', async () => {
    const { send } = await serviceWith({ route: 'GET /a' }, () => redirect(302, '/a'));
    await expect(send()).rejects.toThrow(/redirected more than 10 times/);
  });
});

describe('faults', () => {
  test.each([
    ['stays silent', silent, /did not answer within/, 200],
    ['stalls in its body', (_request, response) => void response.write('['), /within 200ms/, 200],
    ['hangs up', (_request, response) => void response.destroy(), /no answer from/, 30_000],
    [
      'does not speak HTTP',
      (_request, response) => void response.socket.end('hello\r\n'),
      /not match the HTTP/,
      30_000,
    ],
  ])(
    'a server that %s is unavailable, and the API key stays out of the message',
    async (_name, answer, message, timeoutMs) => {
      const { send } = await serviceWith({}, answer, { auth });
      const error = await send({}, { timeoutMs }).catch((reason) => reason);
      expect(error).toBeInstanceOf(UnavailableError);
      expect(error.message).toMatch(message);
      expect(error.message).not.toContain('top-secret');
    },
  );

  test('aborting closes the request and throws the reason', async () => {
    const { send, requests } = await serviceWith({}, silent);
    const controller = new AbortController();
    const call = send({}, { signal: controller.signal });
    await vi.waitUntil(() => requests.length > 0, 10_000);
    controller.abort('stop');
    await expect(call).rejects.toBe('stop');
    await vi.waitUntil(() => requests[0].aborted, 10_000);
  });

  test.each(['GET', 'POST'])('a %s is not sent again when a reused connection drops', async (method) => {
    const dropSecond = (_request, response, n) => (n === 2 ? void response.destroy() : OK);
    const { send, requests } = await serviceWith({ route: `${method} /a` }, dropSecond);
    await send();
    await nextTurn();
    await expect(send()).rejects.toMatchObject({ code: 'UNAVAILABLE' });
    expect(requests).toHaveLength(2);
  });

  test('a request that waits on a connection that was reset goes out on a new one', async () => {
    const sockets = [];
    const keep = (_request, { socket }) => sockets.push(socket) && OK;
    const { send, requests } = await serviceWith({ route: 'POST /a' }, keep);
    await send();
    await nextTurn();
    sockets[0].resetAndDestroy();
    expect(await send()).toMatchObject({ ok: true });
    expect(requests).toHaveLength(2);
  });
});

describe('connections', () => {
  function watch({ server }) {
    const sockets = [];
    server.keepAliveTimeout = 0;
    server.on('connection', (socket) => sockets.push(socket));
    return sockets;
  }

  test('calls share the connection that preconnect opened', async () => {
    const { service, upstream, send, requests } = await serviceWith({});
    const sockets = watch(upstream);
    await Promise.all([service.preconnect(), once(upstream.server, 'connection')]);
    expect(requests).toEqual([]);
    await send();
    await nextTurn();
    await send();
    expect(sockets).toHaveLength(1);
  });

  test('an unused connection closes, but not one that waits for a slow reply', async () => {
    const slow = () => new Promise((resolve) => setTimeout(resolve, 150, OK));
    const { upstream, send } = await serviceWith({}, slow, { idleMs: 50 });
    const sockets = watch(upstream);
    expect((await send()).ok).toBe(true);
    await vi.waitUntil(() => sockets[0].closed, 10_000);
  });

  test.each([
    ['timeout=5, max=100', 1],
    ['timeout=1', 2],
  ])('after Keep-Alive: %s, two calls take %i connections', async (hint, count) => {
    const { upstream, send } = await serviceWith({}, () => ({ ...OK, headers: { 'keep-alive': hint } }));
    const sockets = watch(upstream);
    await send();
    await nextTurn();
    await send();
    expect(sockets).toHaveLength(count);
  });

  test('an unused connection closes before the server said that it would', async () => {
    const { upstream, send } = await serviceWith({}, () => ({ ...OK, headers: { 'keep-alive': 'timeout=2' } }));
    const sockets = watch(upstream);
    await send();
    await vi.waitUntil(() => sockets[0].closed, 10_000);
  });

  test.each([
    ['ends', (socket) => socket.end()],
    ['sends a reply that nobody asked for on', (socket) => socket.write('HTTP/1.1 408 Timeout\r\n\r\n')],
  ])('a write succeeds after the server %s an unused connection', async (_what, disturb) => {
    const { upstream, send, requests } = await serviceWith({});
    const sockets = watch(upstream);
    await send();
    disturb(sockets[0]);
    await vi.waitUntil(() => sockets[0].closed, 10_000);
    expect([(await send()).ok, requests.length, sockets.length]).toEqual([true, 2, 2]);
  });

  test('a connection closes when unused, after a stream that was left unread for longer than that', async () => {
    const lines = () => ({ headers: { 'content-type': 'application/x-ndjson' }, body: '1\n2\n' });
    const { upstream, send } = await serviceWith({}, lines, { idleMs: 50 });
    const sockets = watch(upstream);
    const { body } = await send();
    await new Promise((resolve) => setTimeout(resolve, 150));
    expect(await collect(body.messages)).toHaveLength(2);
    await vi.waitUntil(() => sockets[0].closed, 10_000);
  });

  test('closing lets a call in flight finish', async () => {
    let closing;
    const { service, upstream, send } = await serviceWith({}, () => {
      closing = service.close();
      return OK;
    });
    const sockets = watch(upstream);
    expect((await send()).ok).toBe(true);
    await closing;
    await vi.waitUntil(() => sockets[0].closed, 10_000);
  });
});
