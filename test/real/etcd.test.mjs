import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { folderWith, ROOT, resultJson, serveStdio, toolsOf } from '../support/cli.mjs';
import { portableFaults } from '../support/portable.mjs';
import { selfSigned } from '../wire/certificate.mjs';
import { startEtcd } from './etcd-server.mjs';

const MAPPING = join(ROOT, 'mappings/etcd.yaml');

let etcd;
beforeAll(async () => {
  etcd = await startEtcd();
});
afterAll(() => etcd?.stop());

async function connect(args = ['--spec', etcd.spec, '--target', etcd.target, '--mapping', MAPPING], options = {}) {
  const client = await serveStdio(args, options);
  const call = async (name, given = {}, more = {}) =>
    resultJson(await client.callTool({ name, arguments: given }, more));
  return { client, call };
}

test('without a mapping, every method is a portable tool, and bytes are base64', async () => {
  const { client, call } = await connect(['--spec', etcd.spec, '--target', etcd.target, '--discovery', 'list']);
  const tools = await toolsOf(client);
  expect(tools.length).toBeGreaterThan(35);
  expect(tools.flatMap(portableFaults)).toEqual([]);
  const { description, inputSchema } = tools.find(({ name }) => name === 'kv_put');
  expect(description).toContain('Put puts the given key');
  expect(inputSchema.properties.key.description).toMatch(/base64/i);
  await call('kv_put', { key: btoa('raw'), value: btoa('bytes') });
  expect(await etcd.etcdctl('get', 'raw')).toBe('raw\nbytes\n');
});

test('put, get and delete take plain text, even text that looks like base64', async () => {
  const { call } = await connect();
  const { revision } = await call('put', { key: 'dir/test', value: 'blå' });
  await call('put', { key: 'dir/zed', value: 'test' });
  expect(await etcd.etcdctl('get', 'dir/test')).toBe('dir/test\nblå\n');
  expect(await call('get', { key: 'dir/test' })).toEqual([{ key: 'dir/test', value: 'blå', revision }]);
  expect((await call('get', { key: 'dir/', range_end: 'dir0' })).map(({ value }) => value)).toEqual(['blå', 'test']);
  expect(await call('delete', { key: 'dir/test' })).toEqual({ deleted: true });
  expect(await call('get', { key: 'dir/test' })).toEqual([]);
});

test('compare-and-swap is three flat arguments', async () => {
  const { client, call } = await connect();
  const { inputSchema } = (await toolsOf(client)).find(({ name }) => name === 'compare_and_swap');
  expect(Object.keys(inputSchema.properties)).toEqual(['key', 'expected', 'value']);
  await etcd.etcdctl('put', 'lock', 'a');
  expect(await call('compare_and_swap', { key: 'lock', expected: 'x', value: 'b' })).toEqual({
    swapped: false,
    current: 'a',
  });
  expect(await call('compare_and_swap', { key: 'lock', expected: 'a', value: 'b' })).toMatchObject({ swapped: true });
  expect(await etcd.etcdctl('get', 'lock')).toBe('lock\nb\n');
});

test('a watch returns the next change', async () => {
  const { call } = await connect();
  const onprogress = vi.fn();
  const { revision } = await call('put', { key: 'news', value: 'old' });
  const watching = call('watch', { key: 'news', from_revision: Number(revision) + 1 }, { onprogress });
  await vi.waitFor(() => expect(onprogress).toHaveBeenCalled(), { timeout: 20_000 });
  await etcd.etcdctl('put', 'news', 'fresh');
  expect(await watching).toMatchObject([{ type: 'Put', key: 'news', value: 'fresh' }]);
});

test("a snapshot's progress reaches the client before its result", async () => {
  const { call } = await connect();
  for (let i = 0; i < 20; i++) await call('put', { key: `bulk/${i}`, value: 'x'.repeat(1_000_000) });
  const progress = [];
  const { sha256 } = await call('snapshot', {}, { onprogress: (event) => progress.push(event) });
  expect(Buffer.from(sha256, 'base64')).toHaveLength(32);
  const measured = progress.filter(({ total }) => total > 1_000_000);
  expect(measured).not.toEqual([]);
  expect(measured[0].progress).toBeLessThan(measured[0].total);
});

test('mTLS', async () => {
  const [server, me] = [selfSigned('etcd'), selfSigned('me')];
  const cwd = folderWith({ 'etcd.pem': server.cert, 'etcd.key': server.key, 'me.pem': me.cert, 'me.key': me.key });
  const guarded = await startEtcd({
    tls: { ca: join(cwd, 'me.pem'), cert: join(cwd, 'etcd.pem'), key: join(cwd, 'etcd.key') },
  });
  onTestFinished(() => guarded.stop());
  const common = { spec: guarded.spec, target: guarded.target, mapping: MAPPING };
  const [ca, cert, key] = ['etcd.pem', 'me.pem', 'me.key'].map((name) => join(cwd, name));
  const services = { known: { ...common, tls: { ca, cert, key } }, stranger: { ...common, tls: { ca } } };
  const { client, call } = await connect([], { cwd: folderWith({ 'rpc2mcp.yaml': { version: 1, services } }) });
  await call('known_put', { key: 'k', value: 'v' });
  expect(await call('known_get', { key: 'k' })).toMatchObject([{ value: 'v' }]);
  await expect(call('stranger_get', { key: 'k' })).rejects.toThrow('`tls`');
  expect(client.stderr()).not.toContain('DeprecationWarning');
});
