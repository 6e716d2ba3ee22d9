import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { ROOT, resultJson, serveStdio, toolsOf } from '../support/cli.mjs';
import { loadService } from '../support/grpc-service.mjs';
import { portableFaults } from '../support/portable.mjs';
import { startTemporal } from './temporal-server.mjs';

let temporal;
beforeAll(async () => {
  temporal = await startTemporal();
});
afterAll(() => temporal?.stop());

async function connect(args, options) {
  const client = await serveStdio(['--target', temporal.target, ...args], options);
  return { client, call: async (name, given) => resultJson(await client.callTool({ name, arguments: given })) };
}

test('with reflection alone, every method is a portable tool', async () => {
  const { client } = await connect(['--discovery', 'list']);
  const tools = (await toolsOf(client)).filter(({ name }) => name !== 'describe_tool');
  const { operations, warnings } = await loadService({ target: temporal.target });
  expect(operations.length).toBeGreaterThan(100);
  expect(warnings).toEqual([]);
  expect(tools).toHaveLength(operations.length);
  expect(tools.flatMap(portableFaults)).toEqual([]);
  expect(tools.find(({ name }) => name === 'workflow_list_namespaces').annotations.readOnlyHint).toBe(true);
});

test('a workflow starts from flat arguments, and a second start fails with decoded details', async () => {
  const { call } = await connect(['--discovery', 'list']);
  const args = {
    namespace: 'default',
    workflow_id: 'flat',
    workflow_type_name: 'Ship',
    task_queue_name: 'shipping',
    workflow_run_timeout: '5m',
  };
  const { run_id } = await call('workflow_start_workflow_execution', { ...args, request_id: 'one' });
  expect(await temporal.cli('workflow', 'describe', '-w', 'flat')).toMatchObject({
    executionConfig: { taskQueue: { name: 'shipping' }, workflowRunTimeout: '300s' },
    workflowExecutionInfo: { execution: { runId: run_id }, type: { name: 'Ship' } },
  });
  await expect(call('workflow_start_workflow_execution', { ...args, request_id: 'two' })).rejects.toThrow(
    /ALREADY_EXISTS.*WorkflowExecutionAlreadyStartedFailure.*"start_request_id":"one"/s,
  );
});

const connectMapped = () =>
  connect(['--mapping', join(ROOT, 'mappings/temporal.yaml')], {
    clientOptions: { capabilities: { elicitation: {} } },
    prepare: (asked) =>
      asked.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { confirm: true } })),
  });

test('restart_workflow ends a run that is going, and starts another like it', async () => {
  const { call } = await connectMapped();
  const workflow = { workflow_id: 'again', workflow_type: 'Ship', task_queue: 'shipping' };
  const first = await call('start_workflow', { ...workflow, input: { order: 7 }, timeout: '2h' });
  const second = await call('restart_workflow', { workflow_id: 'again', reason: 'stuck' });
  expect(second).toMatchObject({ former_run_id: first.run_id, terminated: true });
  const ended = await call('get_workflow_history', { workflow_id: 'again', ...first });
  expect(ended.at(-1)).toMatchObject({ type: 'EVENT_TYPE_WORKFLOW_EXECUTION_TERMINATED', reason: 'stuck' });
  expect(await temporal.cli('workflow', 'describe', '-w', 'again')).toMatchObject({
    executionConfig: { taskQueue: { name: 'shipping' }, workflowExecutionTimeout: '7200s' },
    workflowExecutionInfo: { execution: { runId: second.run_id }, status: 'WORKFLOW_EXECUTION_STATUS_RUNNING' },
  });
  const [started] = await call('get_workflow_history', { workflow_id: 'again' });
  expect(started).toMatchObject({ name: 'Ship', payloads: [{ order: 7 }] });

  await call('start_workflow', { ...workflow, workflow_id: 'bare' });
  await call('terminate_workflow', { workflow_id: 'bare', reason: 'done' });
  expect(await call('restart_workflow', { workflow_id: 'bare', reason: 'once more' })).toMatchObject({
    terminated: false,
  });
  await expect(call('restart_workflow', { workflow_id: 'none', reason: 'x' })).rejects.toThrow(
    /Step latest failed: NOT_FOUND/,
  );
});

test('the mapping takes plain JSON and gives history with decoded payloads', async () => {
  const { client, call } = await connectMapped();
  const tools = await toolsOf(client);
  expect(tools).toHaveLength(7);
  expect(tools.flatMap(portableFaults)).toEqual([]);

  const workflow_id = 'order-1';
  const input = { order: 1, items: ['blå'] };
  const { run_id } = await call('start_workflow', {
    workflow_id,
    workflow_type: 'Ship',
    task_queue: 'shipping',
    input,
  });
  const { events } = await temporal.cli('workflow', 'show', '-w', workflow_id);
  expect(events[0].workflowExecutionStartedEventAttributes.input.payloads).toEqual([
    { metadata: { encoding: btoa('json/plain') }, data: Buffer.from(JSON.stringify(input)).toString('base64') },
  ]);

  await call('signal_workflow', { workflow_id, signal: 'paid', input: { amount: 5 } });
  await call('signal_workflow', { workflow_id, signal: 'poke' });
  expect(await call('describe_workflow', { workflow_id })).toMatchObject({
    run_id,
    status: 'WORKFLOW_EXECUTION_STATUS_RUNNING',
  });
  await vi.waitFor(
    async () =>
      expect(await call('list_workflows', { query: `WorkflowId = '${workflow_id}'` })).toMatchObject([
        { run_id, type: 'Ship' },
      ]),
    { timeout: 30_000, interval: 200 },
  );
  await call('terminate_workflow', { workflow_id, reason: 'a test' });

  const history = await call('get_workflow_history', { workflow_id });
  expect(history[0]).toMatchObject({ type: 'EVENT_TYPE_WORKFLOW_EXECUTION_STARTED', name: 'Ship', payloads: [input] });
  expect(history.find(({ name }) => name === 'paid').payloads).toEqual([{ amount: 5 }]);
  expect(history.find(({ name }) => name === 'poke').payloads).toEqual([]);
  expect(history.at(-1)).toMatchObject({ type: 'EVENT_TYPE_WORKFLOW_EXECUTION_TERMINATED', reason: 'a test' });
});
