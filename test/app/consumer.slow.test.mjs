import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { install, startEjected, tsc } from '../commands/eject/ejected.mjs';
import { folderWith, ROOT, resultJson, toolsOf } from '../support/cli.mjs';
import { connectHttp } from '../support/http-server.mjs';
import { startUpstream } from '../support/upstream.mjs';

const account = { type: 'object', required: ['id'], properties: { id: { type: 'integer' }, bank: { type: 'string' } } };
const params = { type: 'object', required: ['to'], properties: { to: account, memo: { type: 'string' } } };

function answerJsonRpc({ text }) {
  const { method, params: given } = JSON.parse(text);
  if (method === 'methods') return { json: { result: [{ name: 'bank.transfer', description: 'Pay.', params }] } };
  return { json: given.to.id === 0 ? { error: { code: 7 } } : { result: given } };
}

/** Each entry has a type of this name, and they differ. */
const CALL_OPTIONS = `
import type { CallOptions } from 'rpc2mcp';
import type { CallOptions as RequestOptions } from 'rpc2mcp/runtime';
export const ofTool: CallOptions = { caller: { sub: 'ann' }, signal: AbortSignal.abort() };
export const ofRequest: RequestOptions = { operation: 'GET /orders', query: { limit: 1 } };
`;

test('a program with only the package and its dependencies type-checks, and adds a protocol', async () => {
  const compilerOptions = {
    module: 'NodeNext',
    target: 'ES2023',
    lib: ['ES2023'],
    types: ['node'],
    strict: true,
    skipLibCheck: false,
  };
  const folder = folderWith({
    'package.json': { type: 'module' },
    'tsconfig.json': { compilerOptions: { ...compilerOptions, rootDir: 'src', outDir: 'dist' }, include: ['src'] },
    'src/server.ts': readFileSync(new URL('json-rpc-program.ts', import.meta.url)),
    'src/options.ts': CALL_OPTIONS,
    'mapping.yaml': 'defaults: { encode: { body.memo: base64 }, fixed: { body.to.bank: DNB } }',
  });
  await install(folder, ['@types/node']);
  expect(await tsc(folder)).toBe('');

  const upstream = await startUpstream(answerJsonRpc);
  const env = { TARGET: upstream.url.replace('http:', 'jsonrpc:'), MAPPING: join(folder, 'mapping.yaml') };
  const client = await startEjected(folder, { env });
  const tools = await toolsOf(client);
  expect(tools.map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties)])).toEqual([
    ['echo', ['text']],
    ['bank_transfer', ['to_id', 'memo']],
  ]);
  const transfer = (args) => client.callTool({ name: 'bank_transfer', arguments: args });
  expect(resultJson(await transfer({ to_id: '5', memo: 'hi' }))).toEqual({ to: { id: 5, bank: 'DNB' }, memo: 'aGk=' });
  expect(await transfer({ to_id: 0 })).toMatchObject({
    isError: true,
    content: [{ text: 'JSON-RPC error\n{"code":7}' }],
  });
});

test('the example serves a hand-written tool beside its own pages, and ends on SIGTERM', async () => {
  const upstream = await startUpstream(({ url }) => ({ json: { total: Number(url.at(-1)) } }));
  const folder = folderWith();
  cpSync(join(ROOT, 'examples/library'), folder, { recursive: true });
  await install(folder, ['zod']);
  const env = { ...process.env, ORDERS_URL: upstream.url, PORT: '0' };
  const child = spawn(process.execPath, ['server.mjs'], { cwd: folder, env, stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => child.kill('SIGKILL'));
  const url = String(await once(child.stdout, 'data')).trim();

  const client = await connectHttp(url);
  expect(resultJson(await client.callTool({ name: 'sum_totals', arguments: { ids: ['A2', 'B5'] } }))).toBe(7);
  expect(await (await fetch(new URL('/', url))).text()).toContain('your application');
  await client.close();
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
});
