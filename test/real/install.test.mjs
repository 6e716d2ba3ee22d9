import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startEjected } from '../commands/eject/ejected.mjs';
import { orders } from '../commands/orders.mjs';
import { folderWith, ROOT } from '../support/cli.mjs';

const QUIET = ['--no-audit', '--no-fund', '--prefer-offline'];
const env = { ...process.env, RPC2MCP_DIST: undefined };
const run = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd, env })).stdout;

/** The checkout's files as they are now, in a repository of their own, so that no build touches its dist/. */
let copy;
beforeAll(async () => {
  copy = mkdtempSync(join(tmpdir(), 'rpc2mcp-copy-'));
  const files = (await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')).split('\0');
  for (const file of files.filter((name) => name && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, file), join(copy, file));
  }
  await run(copy, 'git', 'init');
  await run(copy, 'git', 'add', '.');
  await run(copy, 'git', '-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Copy');
});
afterAll(() => rmSync(copy, { recursive: true, force: true }));

async function expectToWork(source) {
  const project = folderWith({ 'package.json': { name: 'user', private: true } });
  await run(project, 'npm', 'install', ...QUIET, source);

  const tour = await run(project, join(project, 'node_modules/.bin/rpc2mcp'), 'demo');
  expect(tour).toContain("{ file: '/exports/orders-1.xlsx', orders: 40 }");
  expect(tour).toContain("{ sku: 'TEA', units: 96, shelves: 8 }");

  const script = "console.log(typeof (await import('rpc2mcp')).load); await import('rpc2mcp/runtime');";
  expect(await run(project, process.execPath, '--input-type=module', '--eval', script)).toBe('function\n');
  const shipped = [
    'dist/types/index.d.ts',
    'dist/THIRD_PARTY_LICENSES.txt',
    'dist/page/report.js',
    'mappings/gitea.yaml',
    'skills/rpc2mcp/SKILL.md',
    'templates/eject/src/server.ts',
  ];
  expect(shipped.filter((file) => !existsSync(join(project, 'node_modules/rpc2mcp', file)))).toEqual([]);
}

test('installed from a git URL, the demo runs and the library loads', async () => {
  await expectToWork(`git+${pathToFileURL(copy)}`);
});

test('installed from `npm pack`, the demo runs and the library loads', async () => {
  await run(copy, 'npm', 'ci', '--ignore-scripts', ...QUIET);
  const printed = await run(copy, 'npm', 'pack');
  await expectToWork(join(copy, printed.trim().split('\n').at(-1)));
});

test('from a clone, the steps that eject prints build a server that works', async () => {
  await run(copy, 'npm', 'ci', ...QUIET);
  const cwd = folderWith({ 'api.json': orders() });
  const flags = ['--spec', 'api.json', '--target', 'http://127.0.0.1:1', '--out', "it's mine"];
  const printed = await run(cwd, process.execPath, join(copy, 'dist/cli.js'), 'eject', ...flags);
  await run(cwd, 'sh', '-ec', printed.match(/^ {2}.+$/gm).join('\n'));
  const { tools } = await (await startEjected(join(cwd, "it's mine"))).listTools();
  expect(tools.map(({ name }) => name)).toContain('create_order');
});
