import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { createClient } from '@redis/client';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../src/store/open-store.js';
import { SOON, startShop } from '../server/shop.mjs';
import { taskClient } from '../server/task-client.mjs';
import { storeSuite } from '../store/store-suite.mjs';
import { folderWith } from '../support/cli.mjs';
import { serveHttp } from '../support/http-server.mjs';
import { selfSigned } from '../wire/certificate.mjs';
import { startRedis } from './redis-server.mjs';

const YES = { confirm: { action: 'accept', content: { confirm: true } } };

function storeAt(url, secret = randomUUID(), resultBytes = 1_000_000) {
  const store = openStore({ shared: { url, secret }, resultBytes });
  onTestFinished(() => store.close());
  return store;
}

async function ownRedis(options) {
  const redis = await startRedis(options);
  onTestFinished(() => redis.stop());
  return redis;
}

describe('the Redis store', () => {
  let redis;
  beforeAll(async () => {
    redis = await startRedis();
  });
  afterAll(() => redis.stop());

  storeSuite((resultBytes) => {
    const secret = randomUUID();
    return [storeAt(redis.url, secret, resultBytes), storeAt(redis.url, secret, resultBytes)];
  });

  test('shows Redis neither keys nor values, and takes no value that was moved to another key', async () => {
    const raw = await createClient({ url: redis.url }).connect();
    onTestFinished(() => raw.destroy());
    await raw.flushAll();
    const { durable } = storeAt(redis.url);
    await durable.set('account-of-ada', 'token-of-ada', 60_000);
    const [adas] = await raw.keys('*');
    expect(`${adas} ${await raw.get(adas)}`).not.toContain('of-ada');
    await durable.set('account-of-bob', 'token-of-bob', 60_000);
    const bobs = (await raw.keys('*')).find((key) => key !== adas);
    await raw.sendCommand(['COPY', adas, bobs, 'REPLACE']);
    expect(await durable.get('account-of-bob')).toBeUndefined();
  });

  test('names a wrong password as the cause, without showing it', async () => {
    const failure = await storeAt(`redis://:not-the-one@127.0.0.1:${redis.port}`).claims.get('a').catch(String);
    expect(failure).toMatch(/Redis at 127\.0\.0\.1:\d+, cannot be used \(WRONGPASS/);
    expect(failure).not.toContain('not-the-one');
  });
});

test('replicas agree on the epoch of a Redis, and see another once it has restarted', async () => {
  const redis = await ownRedis();
  const [one, other] = [storeAt(redis.url), storeAt(redis.url)];
  const before = await one.epoch();
  expect(await other.epoch()).toBe(before);
  await redis.stop();
  await ownRedis({ port: redis.port });
  expect(await one.epoch()).not.toBe(before);
});

test('a Redis that hangs is given up on, and used again once it answers', async () => {
  const { url, child } = await ownRedis();
  const { results } = storeAt(url);
  await results.set('a', 'kept', 600_000);
  child.kill('SIGSTOP');
  await expect(results.get('a')).rejects.toThrow('no answer within 3s');
  child.kill('SIGCONT');
  expect(String(await results.get('a'))).toBe('kept');
});

async function twoReplicas(store, options) {
  const shop = await startShop({ server: { store, secret: randomUUID(), taskAfter: '50ms' } });
  const servers = await Promise.all([serveHttp(shop.args, options), serveHttp(shop.args, options)]);
  return { shop, servers, clients: servers.map(({ url }) => taskClient(`${url}/mcp`)) };
}

async function confirmedDeletion(client) {
  const { requestState } = await client.call('delete_order', { id: '7' });
  return (replica) => replica.call('delete_order', { id: '7' }, { requestState, inputResponses: YES });
}

test('over TLS, two replicas accept a confirmation once between them', async () => {
  const { cert, key } = selfSigned('redis');
  const folder = folderWith({ 'cert.pem': cert, 'key.pem': key });
  const files = ['--tls-cert-file', join(folder, 'cert.pem'), '--tls-key-file', join(folder, 'key.pem')];
  const redis = await ownRedis({
    args: (port) => ['--port', '0', '--tls-port', `${port}`, '--tls-auth-clients', 'no', ...files],
  });
  const env = { NODE_EXTRA_CA_CERTS: join(folder, 'cert.pem') };
  const { shop, clients } = await twoReplicas(redis.url.replace('redis:', 'rediss:'), { env });
  const results = await Promise.all([...clients, ...clients].map(await confirmedDeletion(clients[0])));
  expect(results.filter(({ isError }) => isError).map(({ content }) => content[0].text)).toEqual(
    Array(3).fill(expect.stringContaining('already used')),
  );
  await expect.poll(() => shop.requests, SOON).toHaveLength(1);
});

test('a task of one replica is read and cancelled through the other, and its result outlasts the first', async () => {
  const {
    shop,
    servers,
    clients: [one, other],
  } = await twoReplicas((await ownRedis()).url);
  const cancelled = await one.call('hold');
  await expect.poll(() => shop.held, SOON).toHaveLength(1);
  await other.cancel(cancelled);
  await expect.poll(() => shop.requests[0].aborted, SOON).toBe(true);
  expect((await one.get(cancelled)).status).toBe('cancelled');

  const task = await one.call('hold');
  expect((await other.get(task)).status).toBe('working');
  await expect.poll(() => shop.held, SOON).toHaveLength(2);
  servers[0].child.kill('SIGTERM');
  shop.held[1].end('{"held":true}');
  expect(await servers[0].exited).toBe(0);
  expect(await other.get(task)).toMatchObject({
    status: 'completed',
    result: { content: [{ text: '{"held":true}' }] },
  });
});

test('while Redis is down, only the calls that need it fail, and they work again afterwards', async () => {
  const redis = await ownRedis();
  const {
    shop,
    servers,
    clients: [client],
  } = await twoReplicas(redis.url);
  await (await confirmedDeletion(client))(client);
  await expect.poll(() => shop.requests, SOON).toHaveLength(1);
  const deletion = await confirmedDeletion(client);
  await redis.stop();

  const refused = await deletion(client);
  expect(refused).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/Redis at .*Nothing was sent/) }],
  });
  const slow = client.call('hold');
  await expect.poll(() => shop.held, SOON).toHaveLength(1);
  setTimeout(() => shop.held[0].end('{"held":true}'), 500);
  expect((await slow).content[0].text).toBe('{"held":true}');
  expect(shop.requests).toHaveLength(2);

  await ownRedis({ port: redis.port });
  expect((await deletion(client)).content[0].text).toMatch(/may have been used before/);
  expect((await (await confirmedDeletion(client))(client)).isError).toBeUndefined();
  await expect.poll(() => shop.requests, SOON).toHaveLength(3);
  expect(JSON.stringify([refused, servers[0].stderr()])).not.toContain('word-of-redis');
});
