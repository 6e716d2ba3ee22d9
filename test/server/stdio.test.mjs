import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, runCli } from '../support/cli.mjs';
import { initialize, MAPPING, SOON, startShop, TOOL_NAMES, toolCall } from './shop.mjs';

/** The server as a bare pipe. A line of stdout that is not JSON fails the run. */
function pipeTo(args) {
  const child = spawn(process.execPath, [CLI, 'serve', ...args], { stdio: ['pipe', 'pipe', 'ignore'] });
  onTestFinished(() => child.kill('SIGKILL'));
  const messages = [];
  createInterface({ input: child.stdout }).on('line', (line) => messages.push(JSON.parse(line)));
  const send = (...bodies) =>
    child.stdin.write(bodies.map((body) => `${typeof body === 'string' ? body : JSON.stringify(body)}\n`).join(''));
  const answerTo = (id) => messages.find((message) => message.id === id);
  const exited = once(child, 'close').then(([code]) => code);
  const finish = (last) => {
    child.stdin.end(last);
    return exited;
  };
  return { child, messages, send, answerTo, finish, exited };
}

const PATIENT = { stdinGrace: '30s' };

test.for([
  ['2024-11-05', 'resource'],
  ['2025-03-26', 'audio'],
  ['2025-06-18', 'audio'],
  ['2025-11-25', 'audio'],
])('revision %s is spoken, and gets audio as %s', async ([revision, type]) => {
  const server = pipeTo((await startShop({ server: PATIENT })).args);
  server.send(initialize(revision), toolCall(1, 'get_chime'));
  await server.finish();
  expect(server.answerTo('hello').result.protocolVersion).toBe(revision);
  expect(server.answerTo(1).result.content[0].type).toBe(type);
});

test('requests piped in before the end get their answers, whatever the line endings', async () => {
  const server = pipeTo((await startShop({ server: PATIENT })).args);
  server.send(`\uFEFF${JSON.stringify(initialize())}\r`, '', { jsonrpc: '2.0', id: 1, method: 'tools/list' });
  expect(await server.finish(JSON.stringify(toolCall(2, 'get_order', { id: 'é' })))).toBe(0);
  expect(server.answerTo('hello').result.serverInfo.name).toBe('rpc2mcp');
  expect(server.answerTo(1).result.tools).toHaveLength([...TOOL_NAMES, 'read_result'].length);
  expect(server.answerTo(2).result.content[0].text).toContain('%C3%A9');
});

test.for(['the end of stdin', 'SIGTERM'])('%s aborts a call that goes on, and ends the process', async (cause) => {
  const shop = await startShop({ server: { stdinGrace: '100ms' } });
  const server = pipeTo(shop.args);
  server.send(initialize(), toolCall(1, 'hold'));
  await expect.poll(() => shop.held, SOON).toHaveLength(1);
  if (cause === 'SIGTERM') server.child.kill(cause);
  else server.finish();
  expect(await server.exited).toBe(0);
  expect(server.answerTo(1).result.content[0].text).toMatch(/server.stdinGrace.*may have taken effect/s);
  await expect.poll(() => shop.requests[0].aborted, SOON).toBe(true);
});

test('a batch is answered as a batch, without its cancelled request', async () => {
  const server = pipeTo((await startShop({ server: PATIENT })).args);
  const ping = { jsonrpc: '2.0', id: 3, method: 'ping' };
  const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 2 } };
  server.send(initialize('2025-03-26'), [toolCall(1, 'get_order', { id: '1' }), toolCall(2, 'hold'), ping], cancel);
  await server.finish();
  expect(server.messages.find(Array.isArray).map(({ id }) => id)).toEqual([3, 1]);
});

test('a bad line is answered, and the next one is served', async () => {
  const shop = await startShop({ server: { ...PATIENT, limits: { body: '100KB', depth: 20 } } });
  const server = pipeTo(shop.args);
  const { id: _, ...huge } = toolCall(0, 'get_order', { id: 'x'.repeat(300_000) });
  server.send(
    initialize(),
    '{not json',
    { id: 1, method: 'ping' },
    { id: 2, ...huge },
    { ...huge, id: 3 },
    toolCall(4, 'get_order', { id: JSON.parse(`${'['.repeat(18)}${']'.repeat(18)}`) }),
    toolCall(5, 'get_order', ['7']),
    toolCall(6, 'get_order', { id: `\\"${'['.repeat(30)}` }),
  );
  await server.finish();
  expect(server.answerTo(undefined).error.code).toBe(-32700);
  expect(server.answerTo(1).error.code).toBe(-32600);
  expect(server.answerTo(2).error.message).toContain('server.limits.body');
  expect(server.answerTo(3).error.message).toContain('server.limits.body');
  expect(server.answerTo(4).error.message).toContain('server.limits.depth');
  expect(server.answerTo(5).error.code).toBe(-32602);
  expect(server.answerTo(6).result.isError).toBeUndefined();
  expect(shop.requests).toHaveLength(1);
});

test('a wrong mapping or toolset exits 2, even with stdin closed from the start', async () => {
  const stale = await startShop({ mapping: { ...MAPPING, tools: { gone: { operation: 'getOrdr' } } } });
  expect(await runCli(['serve', ...stale.args])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('getOrdr'),
  });
  const { args } = await startShop({ toolsets: { support: { include: ['get_*'] } } });
  const { code, stderr } = await runCli(['serve', ...args, '--toolset', 'sport']);
  expect(code).toBe(2);
  expect(stderr).toContain('support');
});

test('a later request with an unknown revision gets -32022, and the next is served', async () => {
  const server = pipeTo((await startShop({ server: PATIENT })).args);
  const list = (id, revision) => ({
    jsonrpc: '2.0',
    id,
    method: 'tools/list',
    params: {
      _meta: { 'io.modelcontextprotocol/protocolVersion': revision, 'io.modelcontextprotocol/clientCapabilities': {} },
    },
  });
  server.send(list(1, '2026-07-28'), list(2, '2099-01-01'), list(3, '2026-07-28'));
  await server.finish();
  expect(server.answerTo(2).error).toMatchObject({
    code: -32022,
    data: { supported: ['2026-07-28'], requested: '2099-01-01' },
  });
  expect(server.answerTo(3).result.tools).toHaveLength([...TOOL_NAMES, 'read_result'].length);
});

test('SIGTERM ends the process even though stdout is never read', async () => {
  const shop = await startShop({ server: { stdinGrace: '100ms' } });
  const child = spawn(process.execPath, [CLI, 'serve', ...shop.args], { stdio: ['pipe', 'pipe', 'ignore'] });
  onTestFinished(() => child.kill('SIGKILL'));
  const lists = Array.from({ length: 1000 }, (_, id) => ({ jsonrpc: '2.0', id, method: 'tools/list' }));
  child.stdin.write(
    [initialize(), ...lists, toolCall('last', 'hold')].map((body) => `${JSON.stringify(body)}\n`).join(''),
  );
  await expect.poll(() => shop.held, SOON).toHaveLength(1);
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
});
