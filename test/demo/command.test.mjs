import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CLI, folderWith, resultJson, runCli } from '../support/cli.mjs';

test('the tour runs from any folder, and is plain text of 80 columns in a pipe', async () => {
  const { code, stdout, stderr } = await runCli(['demo'], { cwd: folderWith(), env: { FORCE_COLOR: undefined } });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toMatch(/^place_order +\| POST \/OrderFacade\/createOrder$/m);
  expect(stdout).toContain("expectTime: '2030-03-01 17:30:00'");
  expect(stdout).toContain('Cancel order SO1001?');
  expect(stdout).toContain('{"code":"ORDER_409","message":"already shipped"}');
  expect(stdout).toContain("{ file: '/exports/orders-1.xlsx', orders: 40 }");
  expect(stdout).toMatch(/^\[#+-+\] \d+% Shelf A\d$/m);
  expect(stdout).toContain("{ sku: 'TEA', units: 96, shelves: 8 }");
  expect(stdout).toContain("{ id: 'SO1047', customer: 'Amara Obi', phone: '[redacted]' }");
  expect(stdout).toContain('The service got getOrder, then createOrder.');
  expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
  expect(stdout.split('\n').filter((line) => line.length > 80 && !line.includes('examples/demo'))).toEqual([]);
});

test('--services prints a config that a host can use, and ends on Ctrl-C', async () => {
  const child = spawn(process.execPath, [CLI, 'demo', '--services'], { stdio: ['ignore', 'pipe', 'ignore'] });
  const closed = once(child, 'close');
  onTestFinished(() => child.kill('SIGKILL'));
  let stdout = '';
  child.stdout.on('data', (chunk) => {
    stdout += chunk;
  });
  const { mcpServers } = await vi.waitFor(() => JSON.parse(stdout), { timeout: 30_000 });

  const client = new Client({ name: 'host', version: '1' });
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport({ ...mcpServers.demo, cwd: folderWith(), stderr: 'ignore' }));
  const call = async (name, args) => resultJson(await client.callTool({ name, arguments: args }));
  expect(await call('get_order', { id: 'SO1001' })).toMatchObject({ status: 'shipped' });
  expect(await call('get_stock', { sku: 'CUP' })).toEqual({ sku: 'CUP', units: 65 });

  child.kill('SIGINT');
  expect(await closed).toEqual([0, null]);
});
