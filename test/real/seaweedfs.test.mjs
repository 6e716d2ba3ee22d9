import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { folderWith, resultJson, runCli, serveStdio } from '../support/cli.mjs';
import { portableFaults } from '../support/portable.mjs';
import { freePort, program, startProgram } from './programs.mjs';

const ROLES = ['master', 'volume', 'filer'];
const ports = {};
const folder = mkdtempSync(join(tmpdir(), 'rpc2mcp-seaweedfs-'));
const targetOf = (role) => `grpc://127.0.0.1:${ports[`${role}.port.grpc`]}`;

let weed;
beforeAll(async () => {
  for (const role of ROLES) for (const flag of ['port', 'port.grpc']) ports[`${role}.${flag}`] = await freePort();
  const flags = {
    dir: folder,
    ip: '127.0.0.1',
    'ip.bind': '127.0.0.1',
    'master.telemetry': false,
    filer: true,
    ...ports,
  };
  const args = ['server', ...Object.entries(flags).map(([name, value]) => `-${name}=${value}`)];
  const isReady = async () => (await fetch(`http://127.0.0.1:${ports['filer.port']}`)).ok;
  weed = await startProgram(program('weed', 'seaweedfs'), args, { cwd: folder, isReady });
}, 150_000);
afterAll(async () => {
  await weed?.stop();
  rmSync(folder, { recursive: true, force: true });
});

test.each(ROLES)("the %s's reflection gives portable tools, and loses no field or method", async (role) => {
  const { code, stdout, stderr } = await runCli(['tools', '--json', '--target', targetOf(role)]);
  expect([code, stderr]).toEqual([0, expect.not.stringMatching(/left out|does not describe/)]);
  const { tools } = JSON.parse(stdout);
  expect(tools.length).toBeGreaterThan(15);
  expect(tools.flatMap(portableFaults)).toEqual([]);
});

test('a file that a tool creates is listed by a stream, and served by the filer', async () => {
  const client = await serveStdio(['--target', targetOf('filer'), '--discovery', 'list']);
  const call = async (name, given) => resultJson(await client.callTool({ name, arguments: given }));
  const entry = { name: 'a.txt', content: btoa('hello'), attributes: { file_size: 5, file_mode: 0o644 } };
  await call('seaweed_filer_create_entry', { directory: '/notes', entry });
  expect(await call('seaweed_filer_list_entries', { directory: '/notes' })).toMatchObject([
    { entry: { name: 'a.txt' } },
  ]);
  expect(await (await fetch(`http://127.0.0.1:${ports['filer.port']}/notes/a.txt`)).text()).toBe('hello');
});

test("a volume's data file comes whole from the chunks of a stream", async () => {
  const content = randomBytes(5e6);
  const { fid, url } = await (await fetch(`http://127.0.0.1:${ports['master.port']}/dir/assign`)).json();
  const body = new FormData();
  body.set('file', new Blob([content]), 'a.bin');
  expect((await fetch(`http://${url}/${fid}`, { method: 'POST', body })).ok).toBe(true);
  const copy = { operation: 'volume_server_pb.VolumeServer/CopyFile', stream: { join: 'file_content' } };
  const cwd = folderWith({ 'mapping.yaml': { tools: { copy } } });
  const client = await serveStdio(['--target', targetOf('volume'), '--mapping', 'mapping.yaml'], { cwd });
  const volume = Number.parseInt(fid, 10);
  const given = { volume_id: volume, ext: '.dat', compaction_revision: 2 ** 32 - 1, stop_offset: 2 ** 40 };
  const { resource } = (await client.callTool({ name: 'copy', arguments: given })).content[0];
  expect(Buffer.from(resource.blob, 'base64').equals(readFileSync(join(folder, `${volume}.dat`)))).toBe(true);
});
