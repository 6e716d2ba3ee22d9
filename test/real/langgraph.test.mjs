import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { AIMessage } from '@langchain/core/messages';
import { expect, test, vi } from 'vitest';
import { folderWith, ROOT } from '../support/cli.mjs';
import { serveHttp } from '../support/http-server.mjs';
import { startOrders } from './cluster-orders.mjs';
import { packageFile } from './programs.mjs';

const EXAMPLE = join(ROOT, 'examples/langgraph');
const token = 'token-of-the-assistant';

for (const name of ['LANGSMITH_TRACING', 'LANGSMITH_TRACING_V2', 'LANGCHAIN_TRACING', 'LANGCHAIN_TRACING_V2']) {
  vi.stubEnv(name, undefined);
}

/** The example's own code, in a folder where its packages are installed. */
function importAgent() {
  const folder = folderWith({ 'agent.mjs': readFileSync(join(EXAMPLE, 'agent.mjs')) });
  symlinkSync(packageFile(''), join(folder, 'node_modules'));
  return import(join(folder, 'agent.mjs'));
}

/** A model that calls these tools in turn, and then says that it is done. */
function scriptedModel(...names) {
  const invoke = async () => {
    const name = names.shift();
    return new AIMessage({
      content: name ? '' : 'Done.',
      tool_calls: name ? [{ id: name, name, args: { id: 'A7' } }] : [],
    });
  };
  return { bindTools: vi.fn(() => ({ invoke })) };
}

test('the example pins the versions that are tested', () => {
  const { langchain: _, ...pinned } = JSON.parse(readFileSync(join(EXAMPLE, 'package.json'))).dependencies;
  expect(JSON.parse(readFileSync(packageFile('../package.json'))).dependencies).toMatchObject(pinned);
});

test.for([
  [true, /"state":"cancelled"/, 1],
  [false, /declined/, 0],
])('the graph uses both toolsets, and the person answers %s', async ([answer, outcome, deletions]) => {
  const orders = await startOrders();
  const { url } = await serveHttp([], { cwd: EXAMPLE, env: { ORDERS_URL: orders.url, ASSISTANT_TOKEN: token } });
  const model = scriptedModel('lookup_orders_get_order', 'changes_orders_cancel_order');
  const confirm = vi.fn(() => answer);
  const { ask } = await importAgent();
  const messages = await ask('Cancel order A7.', { model, url, token, confirm });

  expect(model.bindTools.mock.lastCall[0].map(({ name }) => name).sort()).toEqual([
    'changes_orders_add_note',
    'changes_orders_cancel_order',
    'changes_read_result',
    'lookup_orders_get_order',
    'lookup_read_result',
  ]);
  expect(confirm.mock.calls).toEqual([[expect.stringContaining('Cancel order A7?')]]);
  expect(messages.map(({ text }) => text)).toEqual([
    'Cancel order A7.',
    '',
    '{"id":"A7","state":"paid"}',
    '',
    expect.stringMatching(outcome),
    'Done.',
  ]);
  expect(orders.sent('DELETE')).toHaveLength(deletions);
});
