import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { SOON } from '../server/shop.mjs';
import { folderWith, ROOT, resultJson } from '../support/cli.mjs';
import { connectHttp, serveHttp } from '../support/http-server.mjs';
import { startOrders } from './cluster-orders.mjs';
import { freePort, startProgram } from './programs.mjs';
import { startRedis } from './redis-server.mjs';

const EXAMPLE = join(ROOT, 'examples/cluster');
const token = 'token-of-the-assistant';

async function startNginx(replicas) {
  const host = `127.0.0.1:${await freePort()}`;
  const hosts = [host, ...replicas.map(({ url }) => new URL(url).host)];
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`);
  const config = readFileSync(join(EXAMPLE, 'nginx.conf'), 'utf8')
    .replace(/127\.0\.0\.1:808(\d)/g, (_, index) => hosts[index])
    .replace('http {', `http { access_log off; ${paths.join(' ')}`);
  const folder = folderWith({ 'nginx.conf': config });
  const args = [
    '-p',
    folder,
    '-c',
    'nginx.conf',
    '-e',
    'stderr',
    '-g',
    'daemon off; master_process off; pid nginx.pid;',
  ];
  const { stop } = await startProgram('nginx', args, {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
    isReady: async () => (await fetch(`http://${host}/readyz`)).ok,
  });
  onTestFinished(() => stop());
  return `http://${host}/mcp`;
}

async function startCluster(more) {
  const orders = await startOrders();
  const env = { ORDERS_URL: orders.url, RPC2MCP_SECRET: 'shared '.repeat(6), ASSISTANT_TOKEN: token, ...more };
  const replicas = await Promise.all([1, 2].map(() => serveHttp([], { cwd: EXAMPLE, env })));
  const audit = () =>
    replicas.map(({ logs }) => logs().flatMap(({ tool, status }) => (tool ? `${tool} ${status}` : [])));
  return { orders, replicas, audit, url: await startNginx(replicas) };
}

test.for([
  ['2025', false],
  ['2026', true],
])('progress is live through nginx in %s', async ([, modern]) => {
  const { orders, url } = await startCluster();
  const client = await connectHttp(url, { modern, token });
  const seen = [];
  const result = client.callTool({ name: 'orders_export' }, { onprogress: ({ progress }) => seen.push(progress) });
  await expect.poll(() => seen, SOON).toContain(10);
  orders.job.percent = 60;
  await expect.poll(() => seen, SOON).toContain(60);
  Object.assign(orders.job, { percent: 100, done: true });
  expect(resultJson(await result)).toEqual({ percent: 100, done: true });
});

test('one replica asks for a confirmation, and the other acts on it', async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const { orders, url, audit } = await startCluster({ RPC2MCP_STORE: redis.url });
  const client = await connectHttp(url, {
    modern: true,
    token,
    clientOptions: { capabilities: { elicitation: {} } },
    prepare: (client) => client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: {} })),
  });
  const result = await client.callTool({ name: 'orders_cancel_order', arguments: { id: 'A7' } });
  expect(resultJson(result)).toEqual({ id: 'A7', state: 'cancelled' });
  await expect
    .poll(() => audit().sort(), SOON)
    .toEqual([['orders_cancel_order ok'], ['orders_cancel_order unconfirmed']]);
  expect(orders.sent('DELETE')).toHaveLength(1);
});

test('a job is resumed on another replica after its own has stopped', async () => {
  const { orders, url, replicas, audit } = await startCluster({ HANDLE_AFTER: '500ms' });
  const client = await connectHttp(url, { modern: true, token });
  const { handle } = resultJson(await client.callTool({ name: 'orders_export' }));
  await expect.poll(() => audit().flat(), SOON).toHaveLength(1);
  const first = replicas[audit().findIndex((lines) => lines.length > 0)];
  first.child.kill('SIGTERM');
  expect(await first.exited).toBe(0);
  Object.assign(orders.job, { percent: 100, done: true });
  expect(resultJson(await client.callTool({ name: 'wait_for_job', arguments: { handle } })).done).toBe(true);
  expect(orders.sent('POST')).toHaveLength(1);
});

test('stopping a replica under load loses no call and repeats none', async () => {
  const { orders, url, replicas, audit } = await startCluster();
  const clients = await Promise.all([false, true].map((modern) => connectHttp(url, { modern, token })));
  const notes = [];
  const failures = [];
  let isRunning = true;
  const work = async (client) => {
    while (isRunning) {
      const text = `note ${notes.length}`;
      notes.push(text);
      await client
        .callTool({ name: 'orders_add_note', arguments: { id: 'A7', text } })
        .then((result) => expect(resultJson(result)).toEqual({ text }))
        .catch(({ message }) => failures.push(message));
    }
  };
  const load = Promise.all(Array.from({ length: 16 }, (_, index) => work(clients[index % 2])));
  await expect.poll(() => Math.min(...audit().map(({ length }) => length)), SOON).toBeGreaterThan(100);
  replicas[0].child.kill('SIGTERM');
  expect(await replicas[0].exited).toBe(0);
  const untilStop = notes.length;
  await expect.poll(() => notes.length, SOON).toBeGreaterThan(untilStop + 100);
  isRunning = false;
  await load;
  expect(failures).toEqual([]);
  expect(
    orders
      .sent('POST')
      .map(({ text }) => JSON.parse(text).text)
      .sort(),
  ).toEqual(notes.sort());
});
