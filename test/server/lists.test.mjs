import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serveStdio } from '../support/cli.mjs';
import { MODERN, postModern, serveHttp } from '../support/http-server.mjs';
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
  expect(Object.keys(client.getServerCapabilities()).sort()).toEqual(['prompts', 'resources', 'tools']);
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
  expect([...first.tools, ...second.tools].map(({ name }) => name).sort()).toEqual(TOOL_NAMES);
  expect((await list(one, 'made-up')).error.code).toBe(-32602);

  writeFileSync(join(shop.folder, 'mapping.json'), JSON.stringify({ ...MAPPING, exclude: ['hold'] }));
  one.child.kill('SIGHUP');
  await expect.poll(async () => (await list(one, first.nextCursor)).error?.message, SOON).toContain('has changed');
});
