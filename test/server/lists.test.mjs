import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, serveStdio } from '../support/cli.mjs';
import { connectHttp, MODERN, postModern, serveHttp } from '../support/http-server.mjs';
import { inPath, openApi } from '../support/spec.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { MAPPING, SOON, startShop, TOOL_NAMES } from './shop.mjs';

const mapping = {
  ...MAPPING,
  resources: { 'shop://orders/{id}': 'get_order', 'shop://broken': 'get_broken' },
  prompts: { reorder: { description: 'Repeat an order.', args: ['id'], text: 'Repeat order {id}.' } },
};

test.for([
  ['2025', undefined],
  ['2026', MODERN],
])('resources and prompts are served in %s', async ([, clientOptions]) => {
  const client = await serveStdio((await startShop({ mapping })).args, { clientOptions });
  expect(client.getServerCapabilities()).toMatchObject({ completions: {}, prompts: {}, resources: {}, tools: {} });
  expect((await client.listResources()).resources).toMatchObject([{ uri: 'shop://broken' }]);
  expect((await client.listResourceTemplates()).resourceTemplates).toMatchObject([
    { uriTemplate: 'shop://orders/{id}' },
  ]);
  const { contents } = await client.readResource({ uri: 'shop://orders/7' });
  expect(JSON.parse(contents[0].text).id).toBe('7');
  await expect(client.readResource({ uri: 'shop://none' })).rejects.toMatchObject({ data: { uri: 'shop://none' } });
  await expect(client.readResource({ uri: 'shop://broken' })).rejects.toMatchObject({
    code: -32603,
    message: expect.stringContaining('out of order'),
  });

  expect((await client.listPrompts()).prompts).toMatchObject([{ name: 'reorder', arguments: [{ name: 'id' }] }]);
  expect((await client.getPrompt({ name: 'reorder', arguments: { id: '7' } })).messages).toEqual([
    { role: 'user', content: { type: 'text', text: 'Repeat order 7.' } },
  ]);
  await expect(client.getPrompt({ name: 'reorder' })).rejects.toMatchObject({ code: -32602 });
  await expect(client.getPrompt({ name: 'other' })).rejects.toMatchObject({ code: -32602 });
});

test('a cursor is good on any replica, until the list changes', async () => {
  const shop = await startShop({ server: { pageSize: 4 } });
  const [one, two] = await Promise.all([serveHttp(shop.args), serveHttp(shop.args)]);
  const list = async ({ url }, cursor) => (await postModern(`${url}/mcp`, 'tools/list', { cursor })).json();
  const { result: first } = await list(one);
  const { result: second } = await list(two, first.nextCursor);
  expect(first.tools).toHaveLength(4);
  expect(second.nextCursor).toBeUndefined();
  expect([...first.tools, ...second.tools].map(({ name }) => name).sort()).toEqual([...TOOL_NAMES, 'read_result']);
  expect((await list(one, 'made-up')).error.code).toBe(-32602);

  writeFileSync(join(shop.folder, 'mapping.json'), JSON.stringify({ ...MAPPING, exclude: ['hold'] }));
  one.child.kill('SIGHUP');
  await expect.poll(async () => (await list(one, first.nextCursor)).error?.message, SOON).toContain('has changed');
});

test('enums complete resource templates and prompts, and what the service lacks is -32602', async () => {
  const upstream = await startUpstream(() => ({ status: 404, json: { error: 'no such region' } }));
  const region = inPath('region', { type: 'string', enum: ['east', 'Europe', 'west'] });
  const cwd = folderWith({
    'spec.json': openApi({ stock: { route: 'GET /{region}/{sku}', parameters: [region, inPath('sku')] } }),
    'mapping.json': {
      resources: { 'stock://{region}/{sku}': 'stock' },
      prompts: { count: { args: { depth: { enum: [1, 10, 2] } }, text: 'Count {depth} deep.' } },
    },
  });
  const args = ['--spec', 'spec.json', '--mapping', 'mapping.json', '--target', upstream.url];
  const client = await serveStdio(args, { cwd, clientOptions: MODERN });
  const complete = async (ref, name, value) =>
    (await client.complete({ ref, argument: { name, value } })).completion.values;
  const template = { type: 'ref/resource', uri: 'stock://{region}/{sku}' };
  expect(await complete(template, 'region', 'e')).toEqual(['east', 'Europe']);
  expect(await complete(template, 'sku', '')).toEqual([]);
  expect(await complete({ type: 'ref/prompt', name: 'count' }, 'depth', '1')).toEqual(['1', '10']);
  await expect(complete({ type: 'ref/prompt', name: 'none' }, 'depth', '')).rejects.toMatchObject({ code: -32602 });
  await expect(client.getPrompt({ name: 'count', arguments: { depth: '3' } })).rejects.toThrow('one of: 1, 10, 2');
  await expect(client.readResource({ uri: 'stock://east/7' })).rejects.toMatchObject({
    code: -32602,
    data: { uri: 'stock://east/7' },
  });
});

test('a toolset has its own title and instructions, or those of the server, and lists say how long they keep', async () => {
  const server = {
    title: 'Shop',
    instructions: 'Orders of the shop.',
    cacheLists: '2m',
    auth: { tokens: { ann: 'token-of-ann' } },
  };
  const toolsets = { all: {}, support: { instructions: 'Read only.' } };
  const { url } = await serveHttp((await startShop({ mapping, server, toolsets })).args);
  for (const modern of [false, true]) {
    for (const [toolset, instructions] of [
      ['all', server.instructions],
      ['support', 'Read only.'],
    ]) {
      const client = await connectHttp(`${url}/mcp/${toolset}`, { modern, token: 'token-of-ann' });
      expect([client.getServerVersion().title, client.getInstructions()]).toEqual(['Shop', instructions]);
    }
  }
  for (const method of ['tools/list', 'resources/list', 'resources/templates/list', 'prompts/list']) {
    const response = await postModern(
      `${url}/mcp/all`,
      method,
      {},
      { headers: { authorization: 'Bearer token-of-ann' } },
    );
    expect((await response.json()).result).toMatchObject({ ttlMs: 120_000, cacheScope: 'private' });
  }
});
