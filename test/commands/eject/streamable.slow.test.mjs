import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { folderWith, resultJson } from '../../support/cli.mjs';
import { connectHttp } from '../../support/http-server.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { answering, ejectAndBuild } from './ejected.mjs';
import { SHOP, SHOP_CONFIG, SHOP_MAPPING, shopAnswers } from './shop.mjs';

/** `start` gives the first line that the ejected server writes. */
async function ejectShop() {
  const answer = shopAnswers();
  const upstream = await startUpstream((sent) => (sent.url.includes('/hang') ? undefined : answer(sent)));
  const cwd = folderWith({ 'rpc2mcp.yaml': SHOP_CONFIG, 'shop.json': SHOP, 'shop.yaml': SHOP_MAPPING });
  const { folder } = await ejectAndBuild(['--toolset', 'retail'], { cwd });
  const start = async (args, more) => {
    const env = { ...process.env, SHOP_URL: upstream.url, SHOP_TOKEN: 'token-of-the-shop', ...more };
    const child = spawn(process.execPath, [join(folder, 'dist/server.js'), ...args], {
      env,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    onTestFinished(() => child.kill());
    const said = String((await once(child.stderr, 'data'))[0]).trim();
    return { said, url: /http:\S+/.exec(said)?.[0] };
  };
  return { upstream, start };
}

async function statusOf(url, headers) {
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' });
  const [response] = await once(request(url, { method: 'POST', headers }).end(body), 'response');
  return response.resume().statusCode;
}

test('over HTTP, an ejected server asks, reports progress and cancels, for old and new clients', async () => {
  const { upstream, start } = await ejectShop();
  const { url } = await start(['--http', '0']);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  for (const modern of [false, true]) {
    const [asked, updates] = [[], []];
    const client = await connectHttp(url, { modern, ...answering('accept', asked) });
    expect(resultJson(await client.callTool({ name: 'delete_order', arguments: { id: 'A1' } }))).toBeTruthy();
    expect([asked, upstream.requests.at(-1).method]).toEqual([['Delete order A1?'], 'DELETE']);

    await client.callTool({ name: 'export_orders', arguments: {} }, { onprogress: (update) => updates.push(update) });
    expect(updates).toContainEqual(expect.objectContaining({ progress: 40 }));

    const cancel = new AbortController();
    const hanging = client.callTool({ name: 'get_file', arguments: { path: 'hang' } }, { signal: cancel.signal });
    await expect.poll(() => upstream.requests.at(-1).url, { timeout: 20_000 }).toContain('/files/hang');
    cancel.abort();
    await expect(hanging).rejects.toThrow();
    await expect.poll(() => upstream.requests.at(-1).aborted, { timeout: 20_000 }).toBe(true);
  }
});

test('it checks Host, Origin and its token, and needs a token beyond loopback', async () => {
  const { start } = await ejectShop();
  const { url } = await start(['--http', '0', '--allow-host', 'mcp.test'], { MCP_SERVER_TOKEN: 'open-sesame' });
  const authorization = 'Bearer open-sesame';
  expect(await statusOf(url, { authorization, host: 'other.test' })).toBe(403);
  expect(await statusOf(url, { authorization, origin: 'http://other.test' })).toBe(403);
  expect(await statusOf(url, { host: 'mcp.test', origin: 'http://mcp.test' })).toBe(401);
  expect((await (await connectHttp(url, { token: 'open-sesame' })).listTools()).tools).not.toEqual([]);

  expect((await start(['--http', 'not-loopback.invalid:0'])).said).toContain('set MCP_SERVER_TOKEN');
  expect((await start(['--http', 'eighty'])).said).toContain('--http takes PORT');
});
