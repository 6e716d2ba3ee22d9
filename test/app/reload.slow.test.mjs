import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { folderWith, resultJson, serveStdio, withoutReader } from '../support/cli.mjs';
import { openApi } from '../support/spec.mjs';
import { startUpstream } from '../support/upstream.mjs';

const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });

async function serve(services, files) {
  const cwd = folderWith({ 'rpc2mcp.yaml': { services }, ...files });
  let changes = 0;
  const prepare = (client) => client.setNotificationHandler('notifications/tools/list_changed', () => void changes++);
  const client = await serveStdio([], { cwd, prepare });
  const names = async () =>
    withoutReader((await client.request({ method: 'tools/list', params: {} })).tools).map(({ name }) => name);
  const write = (name, content) =>
    writeFileSync(join(cwd, name), typeof content === 'string' ? content : JSON.stringify(content));
  return { client, names, write, cwd, changes: () => changes };
}

test('an edit is served, a bad one keeps the last good catalog, and a call in flight finishes', async () => {
  let release;
  const upstream = await startUpstream(() => new Promise((resolve) => (release = resolve)));
  const files = { 'api.json': openApi({ one: {} }), 'map.yaml': 'version: 1\n' };
  const { client, names, write, cwd, changes } = await serve(
    { a: { spec: 'api.json', mapping: 'map.yaml', target: upstream.url } },
    files,
  );
  const inFlight = client.callTool({ name: 'a_one', arguments: {} });
  await eventually(() => expect(release).toBeDefined());

  write('new.json', openApi({ two: {} }));
  renameSync(join(cwd, 'new.json'), join(cwd, 'api.json'));
  await eventually(() => expect(changes()).toBe(1));
  expect(await names()).toEqual(['a_two']);
  release({ json: { late: true } });
  expect(resultJson(await inFlight)).toEqual({ late: true });

  write('map.yaml', 'version: 1\ntools:\n  x:\n    operation: one\n');
  await eventually(() =>
    expect(client.stderr()).toMatch(/last good catalog stays.*map\.yaml:4: no operation matches one/),
  );
  expect([await names(), changes()]).toEqual([['a_two'], 1]);

  write('map.yaml', 'version: 1\ntools:\n  x:\n    operation: two\n');
  await eventually(() => expect(changes()).toBe(2));
  expect(await names()).toEqual(['a_x']);
});

test('a service that hangs or is down holds up no other, and joins when it is back', async () => {
  let isUp = false;
  const hanging = await startUpstream(() => undefined);
  const flaky = await startUpstream(() => (isUp ? { json: openApi({ back: {} }) } : { status: 503, json: {} }));
  const services = {
    a: { spec: 'api.json', target: flaky.url },
    b: { spec: `${hanging.url}/api.json` },
    c: { spec: `${flaky.url}/api.json` },
  };
  const { names, changes } = await serve(services, { 'api.json': openApi({ one: {} }) });
  expect(await names()).toEqual(['a_one']);
  isUp = true;
  await eventually(() => expect(changes()).toBe(1));
  expect(await names()).toEqual(['a_one', 'c_back']);
});

test('a remote definition is read again on its interval and on SIGHUP, and only a change is announced', async () => {
  let spec = openApi({ one: {} });
  const [timed, manual] = [await startUpstream(() => ({ json: spec })), await startUpstream(() => ({ json: spec }))];
  const { client, names, changes } = await serve({
    a: { spec: `${timed.url}/api.json`, refresh: '100ms' },
    b: { spec: `${manual.url}/api.json`, refresh: '0s' },
  });
  await eventually(async () => expect(await names()).toEqual(['a_one', 'b_one']));
  const [reads, told] = [timed.requests.length, changes()];
  await eventually(() => expect(timed.requests.length).toBeGreaterThan(reads + 2));
  expect(changes()).toBe(told);
  spec = openApi({ two: {} });
  await eventually(async () => expect(await names()).toEqual(['a_two', 'b_one']));
  process.kill(client.pid, 'SIGHUP');
  await eventually(async () => expect(await names()).toEqual(['a_two', 'b_two']));
});

test('a referenced file that is half saved keeps the last good catalog', async () => {
  const api = openApi({ one: { body: { $ref: 'types.json#/Pet' } } });
  const types = (field) => ({ Pet: { type: 'object', properties: { [field]: { type: 'string' } } } });
  const { client, write } = await serve({ a: { spec: 'api.json' } }, { 'api.json': api, 'types.json': types('name') });
  const fields = async () =>
    Object.keys((await client.request({ method: 'tools/list', params: {} })).tools[0].inputSchema.properties);
  expect(await fields()).toEqual(['name']);
  write('types.json', '{"Pet": {"ty');
  await eventually(() => expect(client.stderr()).toContain('the last good catalog stays'));
  expect(await fields()).toEqual(['name']);
  write('types.json', types('nick'));
  await eventually(async () => expect(await fields()).toEqual(['nick']));
});
