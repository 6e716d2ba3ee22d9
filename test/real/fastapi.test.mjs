import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { folderWith, ROOT, resultJson, serveStdio, toolsOf } from '../support/cli.mjs';
import { freePort, program, startProgram } from './programs.mjs';

const CSV = 'sku,qty\nTÉ,2\n';
const base64 = (content) => Buffer.from(content).toString('base64');
const textOf = ({ content }) => content.map(({ text = '' }) => text).join('\n');

let server;
let spec;
beforeAll(async () => {
  const port = await freePort();
  spec = `http://127.0.0.1:${port}/openapi.json`;
  server = await startProgram(program('uvicorn', 'fastapi'), ['app:app', '--host=127.0.0.1', `--port=${port}`], {
    cwd: join(ROOT, 'test/real/fastapi'),
    env: { ...process.env, PYTHONDONTWRITEBYTECODE: '1' },
    isReady: async () => (await fetch(spec)).ok,
  });
});
afterAll(() => server?.stop());

async function connect(mapping = { version: 1 }) {
  const services = { documents: { spec, mapping: 'mapping.yaml', prefix: '' } };
  const config = { services, server: { files: 'share' } };
  const cwd = folderWith({ 'mapping.yaml': mapping, 'rpc2mcp.yaml': config, 'share/.keep': '' });
  const client = await serveStdio([], { cwd });
  return { client, share: join(cwd, 'share'), raw: (name, args) => client.callTool({ name, arguments: args }) };
}

test("tools have their functions' names", async () => {
  const tools = await toolsOf((await connect()).client);
  expect(tools.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['upload_document', 'inspect_files', 'download_document']),
  );
});

test('a text file is uploaded by name, found by its Location, and read back', async () => {
  const { raw } = await connect();
  const created = await raw('upload_document', { file: `text:${CSV}`, file_filename: 'stock.csv', folder: 'sheets' });
  const [, key] = /\/api\/documents\/([\w/.]*\w)/.exec(textOf(created));
  expect(key).toBe('sheets/stock.csv');
  expect((await raw('download_document', { key })).content[0]).toEqual({ type: 'text', text: CSV });
});

test('a large binary is uploaded, and comes back whole in a file', async () => {
  const select = '{url: $reply.headers.location, status: $reply.status}';
  const { raw, share } = await connect({ tools: { upload_document: { result: { select } } } });
  const bytes = randomBytes(9e6);
  writeFileSync(join(share, 'a.zip'), bytes);
  const created = await raw('upload_document', { file: 'file:a.zip', folder: 'big' });
  expect(resultJson(created)).toEqual({ url: '/api/documents/big/a.zip', status: 201 });
  const { content } = await raw('download_document', { key: 'big/a.zip' });
  expect(readFileSync(new URL(content[0].uri)).equals(bytes)).toBe(true);
  const file = /result:\w+/.exec(content[1].text)[0];
  expect(resultJson(await raw('inspect_files', { files: [file] }))).toEqual([
    { name: 'download_document.zip', type: 'application/zip', size: 9e6 },
  ]);
});

test('each of several files has its own name and type', async () => {
  const { raw } = await connect();
  const args = { files: [base64('{}'), base64('# Hi')], files_filename: ['a.json', 'résumé.md'] };
  expect(resultJson(await raw('inspect_files', args))).toEqual([
    { name: 'a.json', type: 'application/json', size: 2 },
    { name: 'résumé.md', type: 'text/markdown', size: 4 },
  ]);
});
