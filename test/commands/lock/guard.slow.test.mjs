import { expect, test, vi } from 'vitest';
import { serveStdio, toolsOf } from '../../support/cli.mjs';
import { config, project } from '../orders.mjs';

const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });

test('serve --locked exits 2 without a lock, and on a surface that breaks it', async () => {
  const here = project();
  expect(await here.run('serve --locked')).toMatchObject({ code: 2, stderr: expect.stringContaining('rpc2mcp lock') });
  await here.run('lock');
  here.write('mapping.yaml', 'exclude: [getOrder]');
  const { code, stderr } = await here.run('serve --locked --http 0');
  expect(stderr).toContain('1 breaking change: get_order: removed');
  expect(code).toBe(2);
});

test('a reload that breaks the lock keeps the last good tools until the lock accepts it', async () => {
  const here = project({ 'mapping.yaml': 'include: [getOrder]' });
  await here.run('lock');
  const client = await serveStdio(['--locked'], { cwd: here.cwd });
  const names = async () => (await toolsOf(client)).map(({ name }) => name);
  expect(await names()).toEqual(['get_order']);

  here.write('mapping.yaml', 'include: [getOrder, listOrders]');
  await until(async () => expect(await names()).toEqual(['list_orders', 'get_order']));

  here.write('mapping.yaml', 'include: [listOrders]');
  await until(() => expect(client.stderr()).toMatch(/the last good catalog stays.*get_order: removed/));
  expect(await names()).toEqual(['list_orders', 'get_order']);

  await here.run('lock');
  await until(async () => expect(await names()).toEqual(['list_orders']));
});

test('a reload that only narrows a toolset is refused too', async () => {
  const here = project({ 'rpc2mcp.yaml': config('toolsets: { desk: { include: ["get_*", "list_*"] } }') });
  await here.run('lock');
  const client = await serveStdio(['--locked', '--toolset', 'desk'], { cwd: here.cwd });
  await client.listTools();
  here.write('rpc2mcp.yaml', config('toolsets: { desk: { include: ["get_*"] } }'));
  await until(() => expect(client.stderr()).toContain('list_orders: left the toolset desk'));
  expect(await toolsOf(client)).toHaveLength(2);
});

test('tools whose names collide across services are served under their locked names', async () => {
  const service = '{ spec: api.json, mapping: mapping.yaml, prefix: "" }';
  const here = project({
    'mapping.yaml': 'include: [getOrder]',
    'rpc2mcp.yaml': `services: { a: ${service}, b: ${service} }`,
  });
  await here.run('lock');
  const tools = await toolsOf(await serveStdio(['--locked'], { cwd: here.cwd }));
  expect(tools.map(({ name }) => name).sort()).toEqual(Object.keys(JSON.parse(here.read('rpc2mcp.lock.json')).tools));
});
