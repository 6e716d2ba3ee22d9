import { expect, onTestFinished, test, vi } from 'vitest';
import { Authenticator } from '../../src/auth/authenticator.ts';
import { Client } from '../../src/client/client.ts';
import { OverloadError } from '../../src/model/errors.ts';
import { ANONYMOUS } from '../../src/model/identity.ts';
import { Secrets } from '../../src/privacy/secrets.ts';
import { sendOptions, serviceWith, settingsWith } from '../adapters/openapi/support.mjs';
import { inTurn } from '../support/upstream.mjs';

const OK = { json: {} };
const BUSY = { status: 503, json: {} };
const retry = { attempts: 3, backoffMs: 1 };

async function guarded(settings, answer, route = 'GET /a') {
  const { service, operation, requests } = await serviceWith({ route }, answer);
  const all = settingsWith(settings);
  const client = new Client(service, all, new Authenticator(service, all, { secrets: new Secrets() }));
  const outgoing = (request, options) => ({ operation, request, identity: ANONYMOUS, options: sendOptions(options) });
  return {
    requests,
    send: (options, request = {}) => client.open(outgoing(request, options)),
    follow: () => client.follow(outgoing({}), 'page /a'),
  };
}

function freezeClock() {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
}

test('calls wait in order for a place, and past the queue they are refused', async () => {
  const held = [];
  const hold = () => new Promise((resolve) => held.push(resolve));
  const { send, requests } = await guarded({ limits: { concurrency: 1, queue: 3 } }, hold);
  const controller = new AbortController();
  const calls = [1, 2, 3, 4].map((n) => send(n === 2 ? { signal: controller.signal } : {}, { query: { n } }));
  await expect(send()).rejects.toThrow(/not sent.*limits\.concurrency or limits\.queue/);
  controller.abort('stop');
  await expect(calls[1]).rejects.toBe('stop');
  for (const call of [calls[0], calls[2], calls[3]]) {
    await vi.waitUntil(() => held.length === 1, 10_000);
    held.pop()(OK);
    await call;
  }
  expect(requests.map(({ url }) => url)).toEqual(['/a?n=1', '/a?n=3', '/a?n=4']);
});

test('a stream holds its place until it is left or aborted', async () => {
  const stream = (_request, response) =>
    void response.writeHead(200, { 'content-type': 'application/jsonl' }).write('1\n');
  const { send } = await guarded({ limits: { concurrency: 1 } }, stream);
  const first = await send();
  await expect(send({ timeoutMs: 20 })).rejects.toThrow(/no place came free.*limits\.concurrency/);
  for await (const _ of first.body.messages) break;
  const controller = new AbortController();
  await send({ signal: controller.signal });
  controller.abort();
  expect((await send()).ok).toBe(true);
});

test('past the rate a new call is refused, while a poll waits its turn', async () => {
  freezeClock();
  const { send, follow, requests } = await guarded({ limits: { rate: 5 } });
  const outcomes = await Promise.allSettled(Array.from({ length: 7 }, () => send()));
  expect(outcomes.flatMap(({ reason }) => reason?.remedy ?? [])).toEqual(
    Array(2).fill('Try again in 200ms, or raise limits.rate.'),
  );
  await Promise.all([follow(), send({ followUp: true })]);
  vi.advanceTimersByTime(600);
  await send();
  expect(requests).toHaveLength(8);
});

test.each([
  ['GET /a', {}, BUSY, 3],
  ['GET /a', {}, { status: 404, json: {} }, 1],
  ['GET /a', {}, { ...BUSY, headers: { 'retry-after': '3600' } }, 1],
  ['GET /a', { idempotent: false }, BUSY, 1],
  ['POST /a', {}, BUSY, 1],
  ['POST /a', { idempotent: true }, BUSY, 3],
])('%s with %j, answered by %j, is sent %i times', async (route, options, answer, count) => {
  const { send, requests } = await guarded({ retry }, () => answer, route);
  expect([(await send(options)).ok, requests.length]).toEqual([false, count]);
});

test('a retry waits for Retry-After', async () => {
  const { send } = await guarded({ retry }, inTurn({ ...BUSY, headers: { 'retry-after': '0.2' } }, OK));
  const startedAt = performance.now();
  expect((await send()).ok).toBe(true);
  expect(performance.now() - startedAt).toBeGreaterThan(190);
});

test('the breaker opens after failures in a row, and one trial closes it', async () => {
  freezeClock();
  const failTwice = (_request, response, count) => (count <= 2 ? void response.destroy() : OK);
  const { send, requests } = await guarded({ breaker: { failures: 2, cooldownMs: 5000 } }, failTwice);
  await Promise.allSettled([send(), send()]);
  await expect(send()).rejects.toThrow(/2 calls in a row failed \(breaker\.failures\).*Try again in 5s/);
  vi.advanceTimersByTime(5000);
  await expect(send({}, { header: { a: '\n' } })).rejects.toThrow(/line break/);
  const [trial, during] = await Promise.allSettled([send(), send()]);
  expect([trial.value.ok, during.reason]).toEqual([true, expect.any(OverloadError)]);
  await send();
  expect(requests).toHaveLength(4);
});
