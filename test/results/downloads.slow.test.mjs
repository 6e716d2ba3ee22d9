import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test, vi } from 'vitest';
import { CLI, folderWith, serveStdio } from '../support/cli.mjs';
import { connectHttp, serveHttp } from '../support/http-server.mjs';
import { inQuery, integer, openApi } from '../support/spec.mjs';
import { startUpstream } from '../support/upstream.mjs';

const FILE = randomBytes(17 * 1024 * 1024);
const start = (size) => FILE.subarray(0, size);
const handleIn = ({ content }) => /handle: "(\w+)"/.exec(content.at(-1).text)?.[1];
const download = (client, size = FILE.length) => client.callTool({ name: 'download', arguments: { size } });

async function project(server) {
  const headers = {
    'content-type': 'application/zip',
    'content-disposition': 'attachment; filename="../May report.zip"',
  };
  const upstream = await startUpstream(({ method, url }) =>
    method === 'GET' ? { headers, body: start(Number(url.split('=')[1])) } : { json: {} },
  );
  const content = { 'application/octet-stream': { schema: { type: 'string', format: 'binary' } } };
  const cwd = folderWith({
    'share/.keep': '',
    'api.json': openApi({
      download: { route: 'GET /file', parameters: [inQuery('size', integer)] },
      upload: { requestBody: { content, required: true } },
    }),
    'rpc2mcp.yaml': { services: { api: { spec: 'api.json', target: upstream.url, prefix: '' } }, server },
  });
  return { cwd, requests: upstream.requests };
}

test('on stdio a file of 8 MB is a link, which can be read in pieces and uploaded, and the session goes on', async () => {
  const { cwd, requests } = await project();
  const client = await serveStdio([], { cwd });
  const linked = await download(client, 8e6);
  const [link] = linked.content;
  expect(link).toMatchObject({ type: 'resource_link', name: 'May_report.zip', mimeType: 'application/zip', size: 8e6 });
  await expect(client.readResource({ uri: link.uri })).rejects.toThrow(/would end the session.*read_result/);
  const pieces = [];
  for (let offset = 0; offset < 8e6; offset += pieces.at(-1).length) {
    const { content } = await client.callTool({ name: 'read_result', arguments: { handle: handleIn(linked), offset } });
    pieces.push(Buffer.from(content[0].resource.blob, 'base64'));
  }
  expect(Buffer.concat(pieces).equals(start(8e6))).toBe(true);
  await client.callTool({ name: 'upload', arguments: { body: `result:${handleIn(linked)}` } });
  expect(requests.at(-1).bytes.equals(start(8e6))).toBe(true);
  const largestInline = await download(client, 7 * 1024 * 1024);
  expect(Buffer.from(largestInline.content[0].resource.blob, 'base64').equals(start(7 * 1024 * 1024))).toBe(true);
});

test('with server.files it is saved, even where nothing is kept', async () => {
  const { cwd } = await project({ files: 'share', keepResults: false });
  const { content } = await download(await serveStdio([], { cwd }), 8e6);
  expect(content[0].uri).toMatch(/\/share\/rpc2mcp-results\/.*\/May_report\.zip$/);
  expect(readFileSync(fileURLToPath(content[0].uri)).equals(start(8e6))).toBe(true);
});

test('with nowhere to put it, the call succeeds and says what to set', async () => {
  const { cwd } = await project({ keepResults: false });
  const { content, isError } = await download(await serveStdio([], { cwd }), 8e6);
  expect([isError, content[0].text]).toEqual([undefined, expect.stringMatching(/8000000 bytes.*server\.files/s)]);
});

test('a client from before links gets the address as text', async () => {
  const { cwd } = await project();
  const client = await serveStdio([], { cwd, clientOptions: { supportedProtocolVersions: ['2025-03-26'] } });
  expect((await download(client, 8e6)).content[0]).toEqual({ type: 'text', text: expect.stringMatching(/^rpc2mcp:/) });
});

test.each([false, true])('over HTTP it has a URL, and only its caller can name it (modern: %s)', async (modern) => {
  const tokens = { ada: 'token-of-ada-0123456789', bob: 'token-of-bob-0123456789' };
  const { cwd, requests } = await project({ files: 'share', auth: { tokens } });
  const server = await serveHttp([], { cwd });
  const [ada, bob] = await Promise.all(
    Object.values(tokens).map((token) => connectHttp(`${server.url}/mcp`, { token, modern })),
  );
  const linked = await download(ada);
  const [{ uri }, { text: note }] = linked.content;
  expect(note).not.toContain(cwd);

  const response = await fetch(uri);
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-type': 'application/zip',
    'content-disposition': "attachment; filename*=UTF-8''May_report.zip",
    'x-content-type-options': 'nosniff',
  });
  expect(Buffer.from(await response.arrayBuffer()).equals(FILE)).toBe(true);
  expect((await fetch(uri.replace(handleIn(linked), `r${'0'.repeat(32)}`))).status).toBe(404);
  expect((await fetch(uri, { method: 'DELETE' })).status).toBe(405);
  expect(Buffer.from((await ada.readResource({ uri })).contents[0].blob, 'base64').equals(FILE)).toBe(true);
  await expect(bob.readResource({ uri })).rejects.toThrow(/no resource/);

  const [saved, name] = /file:(\S+)/.exec(note);
  symlinkSync(join(cwd, 'share', name), join(cwd, 'share/alias'));
  for (const body of [saved, 'file:alias', `result:${handleIn(linked)}`])
    expect((await bob.callTool({ name: 'upload', arguments: { body } })).isError).toBe(true);
  await ada.callTool({ name: 'upload', arguments: { body: saved } });
  expect(requests.filter(({ method }) => method === 'POST').map(({ bytes }) => bytes.equals(FILE))).toEqual([true]);
  expect(server.stderr()).not.toContain(handleIn(linked));
});

test('a URL expires with its result', async () => {
  const { cwd } = await project({ keepResults: '200ms' });
  const { content } = await download(await connectHttp(`${(await serveHttp([], { cwd })).url}/mcp`));
  await vi.waitFor(async () => expect((await fetch(content[0].uri, { method: 'HEAD' })).status).toBe(404), 10_000);
});

test('`call` writes the bytes, at any size', async () => {
  const { cwd } = await project();
  for (const size of [100, FILE.length]) {
    const args = [CLI, 'call', 'download', '--args', JSON.stringify({ size })];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd, encoding: 'buffer', maxBuffer: 1e8 });
    expect(stdout.equals(start(size))).toBe(true);
  }
});
