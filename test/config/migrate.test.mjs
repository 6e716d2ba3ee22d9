import { expect, onTestFinished, test } from 'vitest';
import { load as loadLibrary } from '../../src/index.ts';
import { load, openApi } from '../support/spec.mjs';

const operations = { listUsingGET: { route: 'GET /barns' } };

test.each([
  [1, 1],
  ['1', 1],
  [2, 0],
  ['2', 0],
])('a config with edition %j opens with %i warnings', async (edition, count) => {
  const { tools, logged } = await load({ operations, service: { edition } });
  expect(tools.map(({ name }) => name)).toEqual(['list_barns']);
  expect(logged).toEqual(Array(count).fill(expect.stringMatching(/rpc2mcp\.yaml:\d+: .*CHANGELOG\.md/)));
});

test("the library's inline service may have the key", async () => {
  const logged = [];
  const log = ({ level, message }) => level === 'warn' && logged.push(message);
  const gateway = await loadLibrary({ service: { spec: openApi(operations), edition: 1 }, log });
  onTestFinished(() => gateway.close());
  expect((await gateway.listTools())[0].name).toBe('list_barns');
  expect(logged).toEqual([expect.stringContaining('CHANGELOG.md')]);
});

test('what earlier releases let pass is refused', async () => {
  await expect(load({ operations, service: { imports: '.' } })).rejects.toThrow(/imports has no effect/);
  const tool = { operation: 'GET /barns', fixed: { 'header.X': { from: 'args.id || arg.key' } } };
  await expect(load({ operations, tool })).rejects.toThrow(/mapping.yaml:\d+: .* reads arg, which is not known/);
});
