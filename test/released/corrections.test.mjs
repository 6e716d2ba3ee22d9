// Release 0.1.0 wrote the locks in fixtures/quirks, from a definition that it read wrongly.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { VERSION } from '../../src/model/version.ts';
import { folderWith, runCli, serveStdio } from '../support/cli.mjs';
import { startUpstream } from '../support/upstream.mjs';

function copyOfQuirks() {
  const cwd = folderWith();
  cpSync(new URL('fixtures/quirks', import.meta.url), cwd, { recursive: true });
  return cwd;
}

async function diff(cwd, ...flags) {
  const { code, stdout } = await runCli(['diff', '--json', ...flags], { cwd });
  return { code, changes: JSON.parse(stdout).changes.map(({ kind, tool, detail }) => `${kind} ${tool}: ${detail}`) };
}

test('what fixes changed is corrected, also where it moves a tool out of a read-only selection', async () => {
  const cwd = copyOfQuirks();
  const ofBill = ['corrected get_bill: removed', 'corrected get_bill: new, and required'];
  expect(await diff(cwd)).toEqual({
    code: 0,
    changes: [
      ...ofBill,
      'corrected stock_clear: was read-only, now destructive',
      'corrected stock_clear: now asks a person first',
      'corrected stock_clear: left the toolset browse',
    ],
  });
  expect(await diff(cwd, '--lock', 'read-only.lock.json')).toEqual({
    code: 0,
    changes: [...ofBill, 'corrected stock_clear: removed (GET /stock/Clear)'],
  });
});

test('the lock admits the server, and a renamed argument is still taken', async () => {
  const { url, requests } = await startUpstream();
  const client = await serveStdio(['--locked'], { cwd: copyOfQuirks(), env: { TARGET: url } });
  await client.callTool({ name: 'get_bill', arguments: { id_0_9: '7' } });
  expect(requests.map((request) => request.url)).toEqual(['/bills/7']);
});

test('changes of the inputs still break, beside a correction in the same tool too', async () => {
  const cwd = copyOfQuirks();
  writeFileSync(
    join(cwd, 'api.yaml'),
    readFileSync(join(cwd, 'api.yaml'), 'utf8').replace('name: lang', 'name: locale'),
  );
  writeFileSync(join(cwd, 'mapping.yaml'), 'version: 1\n');
  const { code, changes } = await diff(cwd);
  expect([code, ...changes.filter((change) => !change.startsWith('corrected'))]).toEqual([
    1,
    'argument-removed get_bill: removed',
    'access-changed search: was read-only, now a write',
    'toolset-changed search: left the toolset browse',
    'argument-added get_bill: new, and optional',
  ]);
});

test('a new lock records its release, and has nothing left to correct', async () => {
  const cwd = copyOfQuirks();
  expect((await runCli(['lock'], { cwd })).stdout).toContain('0 breaking changes, 5 safe changes');
  expect(JSON.parse(readFileSync(join(cwd, 'rpc2mcp.lock.json'), 'utf8')).release).toBe(VERSION);
  expect(await diff(cwd)).toEqual({ code: 0, changes: [] });
});
