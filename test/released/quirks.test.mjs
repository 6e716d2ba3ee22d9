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

test('what a later release reads differently is a change like any other', async () => {
  const cwd = copyOfQuirks();
  const ofBill = ['argument-removed get_bill: removed', 'argument-required get_bill: new, and required'];
  expect(await diff(cwd)).toEqual({
    code: 1,
    changes: [
      ...ofBill,
      'access-changed stock_clear: was read-only, now destructive',
      'confirmation-changed stock_clear: now asks a person first',
      'toolset-changed stock_clear: left the toolset browse',
    ],
  });
  expect(await diff(cwd, '--lock', 'read-only.lock.json')).toEqual({
    code: 1,
    changes: [...ofBill, 'tool-removed stock_clear: removed (GET /stock/Clear)'],
  });
});

test('the printed mapping brings an argument back, and leaves a safety mark for a new lock to accept', async () => {
  const cwd = copyOfQuirks();
  const { code, stdout, stderr } = await runCli(['diff', '--format', 'mapping'], { cwd });
  expect([code, stderr]).toEqual([1, expect.stringContaining('not restored  stock_clear: was read-only')]);
  writeFileSync(join(cwd, 'mapping.yaml'), stdout);
  await runCli(['lock'], { cwd });
  expect(JSON.parse(readFileSync(join(cwd, 'rpc2mcp.lock.json'), 'utf8')).release).toBe(VERSION);

  const { url, requests } = await startUpstream();
  const client = await serveStdio(['--locked'], { cwd, env: { TARGET: url } });
  await client.callTool({ name: 'get_bill', arguments: { id_0_9: '7' } });
  expect(requests.map((request) => request.url)).toEqual(['/bills/7']);
});
