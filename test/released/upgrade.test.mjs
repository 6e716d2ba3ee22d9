import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, runCli, serveStdio, toolsOf } from '../support/cli.mjs';

test('with the printed mappings, the lock of 0.2.0 holds', async () => {
  const cwd = folderWith();
  cpSync(new URL('fixtures/0.2.0', import.meta.url), cwd, { recursive: true });
  const options = { cwd, env: { FARM_TARGET: 'http://127.0.0.1:9' } };
  const read = (file) => readFileSync(join(cwd, file), 'utf8');
  for (const service of ['first', 'second', 'plain']) {
    const { stdout } = await runCli(['diff', '--format', 'mapping', '--service', service], options);
    writeFileSync(join(cwd, `${service}.mapping.yaml`), stdout);
  }
  const config = read('rpc2mcp.yaml').replace('  plain:\n', '$&    mapping: plain.mapping.yaml\n');
  writeFileSync(join(cwd, 'rpc2mcp.yaml'), config);
  expect(await runCli(['diff'], options)).toMatchObject({ code: 0, stdout: 'No changes.\n' });
  const listed = await toolsOf(await serveStdio(['--locked'], options));
  expect(listed.map(({ name }) => name).sort()).toEqual(Object.keys(JSON.parse(read('rpc2mcp.lock.json')).tools));
});
