import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ROOT, resultJson, runCli, serveStdio, toolsOf } from '../support/cli.mjs';
import { freePort, program, startProgram } from './programs.mjs';

const KEY = 'a-master-key-for-this-test';
const fixture = (name) => join(ROOT, 'test/real/meilisearch', name);

let folder;
let server;
let flags;
beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'rpc2mcp-meilisearch-'));
  const address = `127.0.0.1:${await freePort()}`;
  const args = ['--http-addr', address, '--no-analytics', '--master-key', KEY];
  const isReady = async () => (await fetch(`http://${address}/health`)).ok;
  server = await startProgram(program('meilisearch', 'meilisearch'), args, { cwd: folder, isReady });
  flags = Object.entries({
    '--spec': fixture('openapi.yaml'),
    '--overlay': fixture('overlay.yaml'),
    '--mapping': fixture('mapping.yaml'),
    '--target': `http://${address}`,
  }).flat();
});
afterAll(async () => {
  await server?.stop();
  rmSync(folder, { recursive: true, force: true });
});

async function connect() {
  const client = await serveStdio([...flags, '--header', `Authorization: Bearer ${KEY}`]);
  const raw = (name, args) => client.callTool({ name, arguments: args });
  return { client, raw, call: async (...given) => resultJson(await raw(...given)) };
}

test('an index is made, filled from CSV, searched and thinned, each job awaited', async () => {
  const { client, call } = await connect();
  const indexUid = 'teas';
  expect(await call('create_index', { uid: indexUid, primaryKey: 'id' })).toEqual({ primaryKey: 'id' });
  const csv = 'id:number,name,origin\n1,Sencha,Japan\n2,"Thé vert, menthe",Maroc\n3,Assam,India\n';
  expect(await call('add_csv', { indexUid, csv })).toEqual({ receivedDocuments: 3, indexedDocuments: 3 });
  expect(await call('search', { indexUid, q: 'menthe', attributesToRetrieve: ['name'] })).toEqual([
    { name: 'Thé vert, menthe' },
  ]);
  expect(await call('remove_documents', { indexUid, ids: [1, 3] })).toMatchObject({ deletedDocuments: 2 });
  expect(await call('indexes_stats', { indexUid })).toMatchObject({ numberOfDocuments: 1 });

  const tools = await toolsOf(client);
  const destructive = tools.filter(({ annotations }) => annotations.destructiveHint).map(({ name }) => name);
  expect(destructive).toEqual(['remove_documents']);
  expect(client.stderr()).toMatch(/schemas\/attributes.* cannot be resolved/);
});

test('a job that fails is an error with its reason', async () => {
  const { raw } = await connect();
  expect(await raw('add_csv', { indexUid: 'keyless', csv: 'name\nSencha\n' })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('index_primary_key_no_candidate_found') }],
  });
});

test('check names the missing key and the reference', async () => {
  const { stdout } = await runCli(['check', '--all', ...flags]);
  expect(stdout).toMatch(/credential key .* nothing supplies it/);
  expect(stdout).toMatch(/openapi\.yaml:\d+.*schemas\/attributes/s);
});
