import { cpSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { describe, expect, test } from 'vitest';
import { CLI, folderWith, ROOT, runCli, serveStdio, toolsOf } from '../support/cli.mjs';
import { inPath, integer, listOf, object, openApi, string } from '../support/spec.mjs';
import { startUpstream } from '../support/upstream.mjs';

const spec = openApi({
  place: {
    summary: 'Place an order.',
    body: object({ 'buyer!': object({ 'name!': string }), lines: listOf(object({ item: object({ id: integer }) })) }),
  },
  get: { route: 'GET /api/{id}', parameters: [inPath('id')] },
});
const config = (more = '') =>
  `version: 1\nservices:\n  shop:\n    spec: api.json\n    target: \${URL:-http://127.0.0.1:9}\n${more}`;
const project = (more, files) => folderWith({ 'api.json': spec, 'rpc2mcp.yaml': config(more), ...files });
const withToken = '    auth:\n      bearer: ${SHOP_TOKEN}\n';

test('--version is the version of the package', async () => {
  expect((await runCli(['--version'])).stdout.trim()).toBe(
    JSON.parse(readFileSync(join(ROOT, 'package.json'))).version,
  );
});

test('a header given by flag, and so checked before the engine is tuned, is sent with a call', async () => {
  const upstream = await startUpstream();
  const cwd = folderWith({ 'api.json': spec });
  const client = await serveStdio(['--spec', 'api.json', '--target', upstream.url, '--header', 'x-key: secret'], {
    cwd,
  });
  await client.callTool({ name: 'get', arguments: { id: '1' } });
  expect(upstream.requests[0].headers['x-key']).toBe('secret');
});

test('serve lists the tools of an OpenAPI service without any installed package', async () => {
  const dist = folderWith({ 'package.json': { type: 'module' } });
  cpSync(dirname(CLI), dist, { recursive: true });
  const client = new Client({ name: 'test', version: '1' });
  const command = { command: process.execPath, args: [join(dist, 'cli.js'), 'serve'], stderr: 'ignore' };
  await client.connect(new StdioClientTransport({ ...command, cwd: project(), env: { URL: 'http://127.0.0.1:1' } }));
  const tools = await toolsOf(client).finally(() => client.close());
  expect(tools.map(({ name }) => name)).toContain('shop_get');
});

describe('tools', () => {
  test('needs no secrets, and --json is what a client is given', async () => {
    const cwd = project(withToken);
    const { code, stdout } = await runCli(['tools', '--json'], { cwd });
    const client = await serveStdio([], { cwd, env: { SHOP_TOKEN: 'x' } });
    expect([code, JSON.parse(stdout).tools]).toEqual([0, await toolsOf(client)]);
  });

  test('shows each argument beside its wire path', async () => {
    const { stdout } = await runCli(['tools', 'shop_place'], { cwd: project() });
    expect(stdout).toMatch(
      /buyer_name +string +yes +body\.buyer\.name\n.*\nlines\[\]\.item_id +integer +body\.lines\[\]\.item\.id/,
    );
  });

  test('--read-only leaves out what writes', async () => {
    expect((await runCli(['tools', '--read-only'], { cwd: project() })).stdout).toMatch(
      /^TOOL.*\nshop_get +read +1 .*\n\n1 tool, about \d+ tokens/,
    );
  });
});

describe('call', () => {
  test('prints the result, and exits 1 when the tool fails', async () => {
    const upstream = await startUpstream(({ url }) =>
      url === '/api/1' ? { json: { id: 1 } } : { status: 404, json: {} },
    );
    const call = (id) =>
      runCli(['call', 'shop_get', '--args', JSON.stringify({ id })], { cwd: project(), env: { URL: upstream.url } });
    expect(await call('1')).toEqual({ code: 0, stdout: '{"id":1}\n', stderr: '' });
    expect(await call('2')).toMatchObject({ code: 1, stdout: expect.stringContaining('404') });
  });

  test('--dry-run shows the request without its secrets, and sends nothing', async () => {
    const upstream = await startUpstream();
    const cwd = project(`${withToken}    headers: { X-Api-Key: abc, X-Source: bot }\n`);
    const { code, stdout } = await runCli(['call', 'shop_place', '--args', '{"buyer_name":"A"}', '--dry-run'], {
      cwd,
      env: { URL: upstream.url, SHOP_TOKEN: 'very-secret' },
    });
    expect([code, upstream.requests]).toEqual([0, []]);
    expect(stdout).toMatch(/^POST http:.*\/place\n[\s\S]*x-source: bot\n[\s\S]*\n\{"buyer":\{"name":"A"\}\}\n$/i);
    expect(stdout).not.toMatch(/very-secret|abc/);
  });

  test('a tool that asks needs --yes', async () => {
    const upstream = await startUpstream();
    const cwd = project('    mapping: map.yaml\n', { 'map.yaml': { defaults: { confirm: true } } });
    const call = (...more) =>
      runCli(['call', 'shop_get', '--args', '{"id":"1"}', ...more], { cwd, env: { URL: upstream.url } });
    expect(await call()).toMatchObject({ code: 1, stderr: expect.stringContaining('Pass --yes') });
    expect([(await call('--yes')).code, upstream.requests.length]).toEqual([0, 1]);
  });
});

test.each([
  [['serve'], withToken, /rpc2mcp\.yaml:7: the environment variable SHOP_TOKEN is not set/],
  [['tools'], '    timout: 5s\n', /rpc2mcp\.yaml:6: unknown key timout\. Did you mean timeout\?/],
  [['tools'], '    auth: { bearer: ${SHOP_TOKEN} }\n', /rpc2mcp\.yaml:6: is not valid YAML.*quote values/],
  [['tools'], '    auth: { bearer: a, basic: { user: u, password: p } }\n', /:6: auth has both bearer and basic/],
  [['tools'], '    headers: { X-A: "a\\nb" }\n', /:6: the value of X-A holds a line break/],
  [['serve'], '    mapping: gone.yaml\n', /gone\.yaml: cannot be read/],
  [['tools', '--toolset', 'suport'], 'toolsets:\n  support: {}\n', /no toolset suport\. Did you mean support\?/],
  [['tools', '--spec', 'api.json', '--target', 'localhost:3000'], '', /--target: the target is not a URL/],
  [['tools', '--config', 'rpc2mcp.yaml', '--spec', 'api.json'], '', /cannot be combined/],
  [['call', 'shop_gt'], '', /no tool shop_gt\. Did you mean shop_get\?/],
  [['call', 'shop_get', '--args', '{id: 1}'], '', /--args: .*Pass one JSON object/],
  [['tools', '--profile', 'other'], '', /Allowed choices are portable/],
])('%j with %j exits 2', async (args, more, message) => {
  const { code, stdout, stderr } = await runCli(args, { cwd: project(more) });
  expect([code, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n\s+at /);
});
