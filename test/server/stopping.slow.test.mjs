import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { CLI, resultJson } from '../support/cli.mjs';
import { connectHttp, serveHttp } from '../support/http-server.mjs';
import { MAPPING, SOON, startShop } from './shop.mjs';

const wait = { operation: 'hold', until: 'done', every: '50ms', cancel: { operation: 'getBroken' } };
const mapping = { ...MAPPING, tools: { ...MAPPING.tools, export_order: { operation: 'getOrder', wait } } };
const secret = 'shared by the processes of this test';

test.for([
  ['at once, where a replica can take it', { secret, drain: '10m' }],
  ['when its time is up, where none can', { drain: '100ms' }],
])('a server that stops gives the handle of a job %s', async ([, server]) => {
  const shop = await startShop({ mapping, server });
  const { url, child, exited } = await serveHttp(shop.args);
  const clients = await Promise.all([false, true].map((modern) => connectHttp(`${url}/mcp`, { modern })));
  const calls = clients.map((client) => client.callTool({ name: 'export_order', arguments: { id: '7' } }));
  await expect.poll(() => shop.held, SOON).toHaveLength(2);
  child.kill('SIGTERM');
  expect((await Promise.all(calls)).map(resultJson)).toMatchObject(Array(2).fill({ handle: expect.any(String) }));
  expect([await exited, shop.requests.length]).toEqual([0, 4]);
});

test.for([
  ['SIGINT', /cancelled/, 3],
  ['SIGTERM', /"handle"/, 2],
])('on %s, `call` fails, and cancels its job only for a person', async ([signal, said, requests]) => {
  const shop = await startShop({ mapping });
  const child = spawn(process.execPath, [CLI, 'call', 'export_order', '--args', '{"id":"7"}', ...shop.args]);
  const ended = Promise.all([text(child.stdout), once(child, 'close')]);
  await expect.poll(() => shop.held, SOON).toHaveLength(1);
  child.kill(signal);
  expect([await ended, shop.requests.length]).toEqual([[expect.stringMatching(said), [1, null]], requests]);
});
