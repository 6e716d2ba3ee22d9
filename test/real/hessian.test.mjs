import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { LINE, SAMPLES, TIMES, withoutNullFields } from '../adapters/dubbo/samples.mjs';
import { JAR, openHessian, SOURCES } from '../adapters/dubbo/support.mjs';
import { resultJson, serveStdio } from '../support/cli.mjs';
import { startHessian } from './java.mjs';

let server;

beforeAll(async () => {
  const folder = mkdtempSync(join(tmpdir(), 'rpc2mcp-'));
  server = await startHessian(folder);
  return () => server.stop().then(() => rmSync(folder, { recursive: true }));
});

const open = (name) => openHessian({ target: `${server.url}/${name}` });

test.each(Object.entries(SAMPLES).filter(([, { dubboOnly }]) => !dubboOnly))(
  "Caucho's Hessian takes and gives %s",
  async (_name, { id, body, result }) => {
    const reply = await (await open(/(\w+)\//.exec(id)[1])).call(id, body);
    expect([reply.ok, withoutNullFields(reply.body.value)]).toEqual([true, result]);
  },
);

test('it reads the classes of java.time, though it cannot write them', async () => {
  const { body } = await (await open('KitchenService')).call('describe', { value: TIMES });
  expect(body.value).toContain('2025-01-31, 09:30:05.000000001, 2025-01-31T09:30:07, 2025-01-31T01:30:00.123456789Z');
  expect(body.value).toContain('PT-1H-1.25S, P1Y2M3D, 2025, 2025-01, --02-29, Etc/UTC, FRIDAY, 1738287000123');
});

test('long text crosses in both directions, and an exception has no stack', async () => {
  const message = '<😀é>'.repeat(20_000);
  const { body } = await (await open('KitchenService')).call('fail', { message });
  expect(body.value).toEqual({ exception: 'java.lang.IllegalStateException', message });
});

test('each overload is reached through its own tool', async () => {
  const client = await serveStdio(['--spec', JAR, '--spec', SOURCES, '--target', `${server.url}/Billing`]);
  const call = async (name, args) =>
    resultJson(await client.callTool({ name: `billing_charge_by_${name}`, arguments: args }));
  expect(await call('account_amount', { account: '9007199254740993', amount: '2.50' })).toBe(
    'account 9007199254740993 pays 2.50',
  );
  expect(await call('email_amount', { email: 'ann@example.com', amount: 3 })).toBe('ann@example.com pays 3');
  expect(await call('line_due_parts', { line: LINE, due: '1970-01-01T00:00:01Z', parts: [1, 2] })).toBe(
    'A1 by 1000 in [1, 2]',
  );
});
