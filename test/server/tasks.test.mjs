import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { expect, test } from 'vitest';
import { Tasks } from '../../src/server/tasks.js';
import { openStore } from '../../src/store/open-store.js';
import { StoredRun } from '../../src/store/run.js';
import { serveStdio } from '../support/cli.mjs';
import { connectHttp, MODERN, serveHttp } from '../support/http-server.mjs';
import { MAPPING, SOON, startShop } from './shop.mjs';
import { taskClient } from './task-client.mjs';

/** `export_order` starts a job, which is polled through `hold`. */
const wait = { operation: 'hold', until: 'done', message: 'stage', every: '50ms' };
const mapping = { ...MAPPING, tools: { ...MAPPING.tools, export_order: { operation: 'getOrder', wait } } };

/** Answers each poll of the job with `state`, as it is by then. */
function answerPolls(shop, state) {
  shop.held.push = (response) => response.end(JSON.stringify(state));
}

test('a job becomes a task with status and result, and a client without tasks gets a handle', async () => {
  const shop = await startShop({ mapping, server: { handleAfter: '200ms' } });
  const job = { stage: 'packing' };
  answerPolls(shop, job);
  const tasks = new TasksClientExtension();
  await serveStdio(shop.args, { clientOptions: { ...MODERN, extensions: [tasks] } });
  const { kind, task } = await tasks.callTool({ name: 'export_order', arguments: { id: '7' } });
  expect(kind).toBe('task');
  await expect.poll(() => tasks.get(task.taskId), SOON).toMatchObject({ status: 'working', statusMessage: 'packing' });

  const plain = await serveStdio(shop.args, { clientOptions: MODERN });
  const { content } = await plain.callTool({ name: 'export_order', arguments: { id: '7' } });
  expect(JSON.stringify(content)).toContain('wait_for_job');

  job.done = true;
  const { status, result } = await tasks.waitFor(task.taskId, { pollIntervalMs: 20 });
  expect([status, JSON.parse(result.content[0].text)]).toEqual(['completed', job]);
});

test('a quick call is answered at once, a failure too', async () => {
  const { url } = await serveHttp((await startShop({ server: { taskAfter: '30s' } })).args);
  const client = taskClient(`${url}/mcp`);
  expect(await client.call('get_order', { id: '7' })).toMatchObject({ resultType: 'complete' });
  expect(await client.call('get_broken')).toMatchObject({ resultType: 'complete', isError: true });
  expect((await client.call('none')).error.code).toBe(-32602);
});

test('a task belongs to its caller and toolset, and cancelling it aborts its call', async () => {
  const tokens = { ann: 'token-of-ann', bob: 'token-of-bob' };
  const shop = await startShop({ toolsets: { one: {}, two: {} }, server: { taskAfter: '10ms', auth: { tokens } } });
  const server = await serveHttp(shop.args);
  const ann = taskClient(`${server.url}/mcp/one`, tokens.ann);
  const task = await ann.call('hold');
  await expect.poll(() => shop.held, SOON).toHaveLength(1);
  for (const stranger of [
    taskClient(`${server.url}/mcp/one`, tokens.bob),
    taskClient(`${server.url}/mcp/two`, tokens.ann),
  ]) {
    expect((await stranger.get(task)).error.code).toBe(-32602);
    expect((await stranger.cancel(task)).error.code).toBe(-32602);
  }
  expect((await ann.get(task)).status).toBe('working');
  await ann.cancel(task);
  await expect.poll(() => shop.requests[0].aborted, SOON).toBe(true);
  await expect.poll(server.logs, SOON).toContainEqual(expect.objectContaining({ caller: 'ann', status: 'cancelled' }));
  expect((await ann.get(task)).status).toBe('cancelled');
});

test('a person is asked before a call becomes a task, and its failure is a result', async () => {
  const confirmed = { version: 1, tools: { hold: { operation: 'hold', confirm: true } } };
  const shop = await startShop({ mapping: confirmed, server: { taskAfter: '0s' } });
  const client = taskClient(`${(await serveHttp(shop.args)).url}/mcp`);
  const { resultType, requestState } = await client.call('hold');
  expect(resultType).toBe('input_required');
  const task = await client.call('hold', {}, { requestState, inputResponses: { confirm: { action: 'accept' } } });
  await expect.poll(() => shop.held, SOON).toHaveLength(1);
  shop.held[0].writeHead(409).end('{"error":"taken"}');
  await expect.poll(() => client.get(task), SOON).toMatchObject({ status: 'completed', result: { isError: true } });
});

test('a server that stops leaves a job running, and its task ends with a handle that another resumes', async () => {
  const server = { taskAfter: '10ms', drainDelay: '30s', secret: 'shared by the two replicas of this test' };
  const shop = await startShop({ mapping, server });
  const job = { stage: 'packing' };
  answerPolls(shop, job);
  const [first, second] = await Promise.all([serveHttp(shop.args), serveHttp(shop.args)]);
  const client = taskClient(`${first.url}/mcp`);
  const task = await client.call('export_order', { id: '7' });
  await expect.poll(() => client.get(task), SOON).toMatchObject({ statusMessage: 'packing' });
  first.child.kill('SIGTERM');
  await expect.poll(() => client.get(task), SOON).toMatchObject({ status: 'completed' });
  const text = (await client.get(task)).result.content.map((block) => block.text).join('\n');
  job.done = true;
  const handle = /handle"?: ?"([^"]+)"/.exec(text)[1];
  const resumed = await (await connectHttp(`${second.url}/mcp`)).callTool({
    name: 'wait_for_job',
    arguments: { handle },
  });
  expect(JSON.parse(resumed.content[0].text)).toEqual(job);
});

test('a task whose process died has failed and says how to go on, and one whose result found no room has not', async () => {
  const store = openStore({ resultBytes: 1000 });
  const [runner, reader] = [0, 1].map(
    () => new Tasks(store, () => 600_000, { write() {} }, new AbortController().signal),
  );
  const left = { createdAt: 0, at: 0, epoch: 'embedded', holder: 'dead', remarks: ['pay went through.'], handle: 'H' };
  await new StoredRun(store, 'ann', 'task orphan', 600_000).change(() => left);
  const result = Promise.resolve({ content: [{ type: 'text', text: 'x'.repeat(2000) }] });
  const large = await runner.adopt(
    { result, standing: () => ({ remarks: ['ship went through.'] }), abort() {} },
    'ann',
  );
  await runner.close();
  expect(await Promise.all(['orphan', large.taskId].map((id) => reader.get(id, { principal: 'ann' })))).toMatchObject([
    { status: 'failed', error: { message: expect.stringMatching(/may have taken effect.*pay went.*handle: "H"/s) } },
    {
      status: 'completed',
      result: { isError: false, content: [{ text: expect.stringMatching(/succeeded.*limits.results.*ship went/s) }] },
    },
  ]);
});
