import { once } from 'node:events';
import { createServer } from 'node:net';
import { Worker } from 'node:worker_threads';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Secrets } from '../../src/privacy/secrets.ts';
import { HttpClient } from '../../src/wire/http-client.ts';
import { loadFiles, sendOptions, serviceWith, settingsWith, specWith } from '../adapters/openapi/support.mjs';
import { inTurn, startUpstream } from '../support/upstream.mjs';

const raw = (bytes) => (_request, response) => void response.socket.write(bytes);
const redirect = (status, location) => ({ status, headers: { location }, body: '' });
const page = (body) => ({ headers: { 'content-type': 'text/html' }, body });
const dropped = (_request, response) => void response.destroy();

/** A server that speaks no HTTP by itself. */
async function startSocketServer(onSocket) {
  const server = createServer((socket) => onSocket(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { server, address: `127.0.0.1:${server.address().port}` };
}

async function post(target, body, options) {
  const service = await loadFiles({ 'api.json': specWith() }, { target });
  return service.send(service.operations[0], { body }, sendOptions(options));
}

describe('an answer that arrived whole is no error', () => {
  const head = 'HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n';
  const one = { kind: 'json', value: 1 };

  test.each([
    ['a 204 with a body', 'HTTP/1.1 204 No Content\r\ncontent-length: 4\r\n\r\nnull', { kind: 'empty' }],
    ['a chunked 204', 'HTTP/1.1 204 No Content\r\ntransfer-encoding: chunked\r\n\r\n0\r\n\r\n', { kind: 'empty' }],
    ['stray bytes', `${head}content-length: 1\r\n\r\n1<!-- 3 ms -->`, one],
    ['20 KB of headers', `${head}x-policy: ${'a'.repeat(20_000)}\r\ncontent-length: 1\r\n\r\n1`, one],
    ['early hints', `HTTP/1.1 103 Early Hints\r\n\r\n${head}content-length: 1\r\n\r\n1`, one],
    ['a 100 Continue that nobody asked for', `HTTP/1.1 100 Continue\r\n\r\n${head}content-length: 1\r\n\r\n1`, one],
    ['a type given twice', `${head}content-type: text/plain\r\ncontent-length: 1\r\n\r\n1`, one],
  ])('%s', async (_name, bytes, body) => {
    const { send } = await serviceWith({}, raw(bytes));
    expect([await send(), await send()]).toMatchObject([
      { ok: true, body },
      { ok: true, body },
    ]);
  });

  test('a 413 that comes before the upload has ended', async () => {
    const refusal = 'HTTP/1.1 413 Content Too Large\r\ncontent-length: 7\r\n\r\ntoo big';
    // In a thread of its own, the server can hang up in the middle of a write.
    const code = `const { parentPort, workerData } = require('node:worker_threads');
      const refuse = (socket) => socket.pause().write(workerData, () => socket.destroy());
      const server = require('node:net').createServer((socket) => socket.once('data', () => refuse(socket)));
      server.listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port));`;
    const worker = new Worker(code, { eval: true, workerData: refusal });
    onTestFinished(() => worker.terminate());
    const [port] = await once(worker, 'message');
    const http = new HttpClient(settingsWith(), { secrets: new Secrets() });
    onTestFinished(() => http.close());
    const upload = {
      method: 'POST',
      origin: `http://127.0.0.1:${port}`,
      path: '/',
      headers: {},
      body: Buffer.alloc(20e6),
    };
    for (let count = 0; count < 20; count++) {
      const response = await http.send(upload, sendOptions());
      expect([response.status, await response.text()]).toEqual([413, 'too big']);
    }
  });

  test.each([[{ 'content-length': 3e6 }], [{}]])('a large download keeps every byte (%j)', async (length) => {
    const bytes = Buffer.alloc(3e6, 'abcdefg\0');
    const headers = { 'content-type': 'application/zip', ...length };
    const { send } = await serviceWith({}, () => ({ headers, body: bytes }));
    expect(bytes.equals((await send()).body.bytes)).toBe(true);
  });
});

test('a reply gives its code and headers, but no cookie', async () => {
  const headers = { location: '/tickets/7', vary: ['a', 'b'], 'set-cookie': 'sid=1' };
  const { send } = await serviceWith({}, inTurn({ status: 201, headers, body: '' }, { status: 404, json: {} }));
  const created = await send();
  expect(created).toMatchObject({ code: 201, headers: { location: '/tickets/7', vary: 'a, b' } });
  expect([created.headers['set-cookie'], created.notFound, (await send()).notFound]).toEqual([
    undefined,
    undefined,
    true,
  ]);
});

describe('a request counts as unsent', () => {
  test('when no connection comes about', async () => {
    const { server, address } = await startSocketServer();
    await once(server.close(), 'close');
    await expect(post(`http://${address}`)).rejects.toMatchObject({ code: 'UNSENT' });
  });

  test('when the time runs out during the TLS handshake', async () => {
    const { address } = await startSocketServer((socket) => socket.resume());
    await expect(post(`https://${address}`, 1, { timeoutMs: 100 })).rejects.toMatchObject({ code: 'UNSENT' });
  });

  test('not when the connection drops afterwards', async () => {
    const { send } = await serviceWith({}, dropped);
    await expect(send()).rejects.toMatchObject({ code: 'UNAVAILABLE' });
  });

  test('not when the place that it was redirected to is down', async () => {
    const gone = await startUpstream();
    gone.close();
    const { send } = await serviceWith({}, () => redirect(303, gone.url));
    await expect(send()).rejects.toMatchObject({ code: 'UNAVAILABLE' });
  });
});

test.each([
  ['POST', 303, undefined, { redirected: true }],
  ['GET', 302, false, { redirected: true }],
  ['GET', 302, undefined, { unauthenticated: true }],
  ['POST', 307, undefined, { unauthenticated: true }],
])('a 401 after a %s was answered by %i, with idempotent %s, is %j', async (method, status, idempotent, expected) => {
  const { send } = await serviceWith(
    { route: `${method} /a` },
    inTurn(redirect(status, '/b'), { status: 401, json: {} }),
  );
  const { redirected, unauthenticated } = await send({}, { idempotent });
  expect({ redirected, unauthenticated }).toEqual(expected);
});

describe('a redirect to a web page', () => {
  const form = '<form><input name="user"><input name="p" type="password"></form>';

  test.each([
    ['POST /orders', '/login?next=/orders', '<p>Hello</p>', undefined],
    ['GET /orders', '/Account/SignIn.aspx', '<p>Hello</p>', true],
    ['GET /orders', '/realms/acme/protocol/openid-connect/auth?state=1', '<p>Hello</p>', true],
    ['GET /orders', '/', form, true],
    ['GET /orders', '/portal', '<title>Sign in to Acme</title><div id="app"></div>', true],
  ])('fails %s when it leads to %s', async (route, to, html, unauthenticated) => {
    const { send } = await serviceWith({ route }, inTurn(redirect(302, to), page(html)));
    const reply = await send();
    expect([reply.ok, reply.unauthenticated]).toEqual([false, unauthenticated]);
    expect(reply.status).toMatch(/^Redirected to a sign-in page \(http[^?]+\)$/);
  });

  test.each([
    ['POST /orders', '/orders/7', page('<p>Thank you</p>')],
    ['POST /orders', '/orders/8', page('<title>Order 8</title><a href="/login">Sign in</a>')],
    ['POST /authors', '/authors/logan', page('<p>Logan</p>')],
    ['POST /profile', '/settings', page(form + form)],
    ['POST /logout', '/login', page(form)],
    ['GET /me', '/auth', { json: { name: 'Ada' } }],
  ])('is the answer to %s when it leads to %s', async (route, to, answer) => {
    const { send } = await serviceWith({ route }, inTurn(redirect(302, to), answer));
    expect((await send()).ok).toBe(true);
  });
});
