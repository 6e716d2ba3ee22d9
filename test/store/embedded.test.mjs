import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { latch } from '../../src/model/latch.js';
import { openStore } from '../../src/store/open-store.js';
import { withLock } from '../../src/store/store.js';
import { folderWith, runCli } from '../support/cli.mjs';
import { openApi } from '../support/spec.mjs';
import { storeSuite } from './store-suite.mjs';

let folder;
beforeEach(() => {
  const home = folderWith({});
  vi.stubEnv('XDG_STATE_HOME', home);
  folder = join(home, 'rpc2mcp');
});
afterEach(() => vi.unstubAllEnvs());

// Another process shares the files and nothing else.
storeSuite((resultBytes) => {
  const store = openStore({ resultBytes });
  return [store, { ...store, durable: openStore().durable }];
});

async function signedIn() {
  const { durable } = openStore();
  await durable.set('ada', 'token-of-ada', Number.POSITIVE_INFINITY);
  return { durable, file: join(folder, readdirSync(folder)[0]) };
}

test('nothing is written until there is a sign-in, and then only its owner can read it', async () => {
  expect(await openStore().durable.get('ada')).toBeUndefined();
  expect(existsSync(folder)).toBe(false);
  const { file } = await signedIn();
  expect(readdirSync(folder)).toHaveLength(1);
  expect([folder, file].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  expect(JSON.parse(readFileSync(file, 'utf8')).version).toBe(1);
});

test('a damaged or newer file is named, never quoted, and a new sign-in replaces it', async () => {
  const { durable, file } = await signedIn();
  writeFileSync(file, '{"version":2}');
  await expect(durable.get('ada')).rejects.toThrow(`${file}: a newer rpc2mcp wrote this file`);
  writeFileSync(file, '{"value": token-of-ada');
  await expect(durable.get('ada')).rejects.toThrow(`${file}: this file is damaged. Delete it, and sign in again.`);
  await durable.set('ada', 'new', 60_000);
  expect(String(await durable.get('ada'))).toBe('new');
});

test('what a dead process left behind holds nobody up, and expired files are removed', async () => {
  const { durable, file } = await signedIn();
  await durable.set('brief', 'x', 1);
  await sleep(10);
  mkdirSync(`${file}.guard`);
  utimesSync(`${file}.guard`, 0, 0);
  await openStore().durable.delete('ada');
  expect(readdirSync(folder)).toEqual([]);
});

test('a folder that cannot be written is named, with the remedy', async () => {
  writeFileSync(folder, '');
  await expect(openStore().durable.set('ada', 'x', 1000)).rejects.toThrow(
    /rpc2mcp: sign-ins cannot be kept.*XDG_STATE_HOME/,
  );
});

test.each([
  [{ store: 'redis://127.0.0.1:1' }, 2, /yaml:\d+: a shared store needs server.secret/],
  [{ store: 'http://:hunter2-pass@127.0.0.1:1', secret: 'x'.repeat(32) }, 2, /server.store: expected redis:\/\//],
  [{ store: 'redis://:hunter2-pass@127.0.0.1:1', secret: 'short' }, 0, /server.secret is short/],
])('the config %j is judged at load', async (server, exitCode, message) => {
  const spec = openApi({ 'GET /a': { operationId: 'a' } });
  const services = { shop: { spec: 'api.json', target: 'http://127.0.0.1:1' } };
  const { code, stderr } = await runCli(['tools'], {
    cwd: folderWith({ 'api.json': spec, 'rpc2mcp.yaml': { services, server } }),
  });
  expect(stderr).toMatch(message);
  expect(stderr).not.toContain('hunter2');
  expect(code).toBe(exitCode);
});

test('closing waits for the work under a lock, as a token refresh is', async () => {
  const store = openStore();
  const holding = latch();
  void withLock(store.durable, 'ada', { lifetimeMs: 60_000 }, async () => {
    holding.open();
    await sleep(20);
    await store.durable.set('ada', 'rotated', 60_000);
  });
  await holding.opened;
  await store.close();
  expect([readdirSync(folder).length, String(await openStore().durable.get('ada'))]).toEqual([1, 'rotated']);
});
