import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { startShop, TOOL_NAMES } from '../server/shop.mjs';
import { CLI, folderWith, resultJson } from '../support/cli.mjs';
import { serveHttp } from '../support/http-server.mjs';
import { packageFile, program } from './programs.mjs';

const INSPECTOR = packageFile('@modelcontextprotocol/inspector/clients/launcher/build/index.js');

const overHttp = (path) => async (args) => ({
  url: `${(await serveHttp(args)).url}${path}`,
  type: path === '/sse' ? 'sse' : 'http',
});
const onStdio = async (args) => ({ command: process.execPath, args: [CLI, 'serve', ...args] });

test.for([
  ['stdio', 'legacy', onStdio],
  ['stdio', 'modern', onStdio],
  ['Streamable HTTP', 'legacy', overHttp('/mcp')],
  ['Streamable HTTP', 'modern', overHttp('/mcp')],
  ['HTTP+SSE', 'legacy', overHttp('/sse')],
])("the Inspector's CLI lists and calls tools on %s (%s)", async ([, era, start]) => {
  const shop = await startShop();
  const home = folderWith({ 'mcp.json': { mcpServers: { shop: await start(shop.args) } } });
  const inspect = async (...args) => {
    const { stdout } = await promisify(execFile)(
      program('node', 'node22'),
      [INSPECTOR, '--cli', '--config', 'mcp.json', '--server', 'shop', '--protocol-era', era, ...args],
      // Its files and secrets stay out of the user's home and keychain.
      { cwd: home, env: { PATH: process.env.PATH, HOME: home, MCP_INSPECTOR_SECRET_STORE: 'memory' } },
    );
    return JSON.parse(stdout);
  };
  const { tools } = await inspect('--method', 'tools/list', '--strict');
  expect(tools.map(({ name }) => name).sort()).toEqual([...TOOL_NAMES, 'read_result']);
  const result = await inspect('--method', 'tools/call', '--tool-name', 'get_order', '--tool-arg', 'id=A7');
  expect(resultJson(result).id).toBe('A7');
  expect(shop.requests).toMatchObject([{ url: '/orders/A7' }]);
});
