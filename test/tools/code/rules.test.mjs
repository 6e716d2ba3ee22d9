import { expect, onTestFinished, test } from 'vitest';
import { defineTool, load } from '../../../dist/index.js';
import { runCli } from '../../support/cli.mjs';
import { connectHttp, postModern, serveHttp } from '../../support/http-server.mjs';
import { runnerOf, SOON, serveShop, startShop } from './shop.mjs';

const namesOf = (tools) => tools.map(({ name }) => name).filter((name) => name !== 'read_result');
const listed = async (client) => namesOf((await client.listTools()).tools);
const CODE_TOOLS = ['search_tools', 'describe_tool', 'run_code'];

test('run_code is there only where discovery is code', async () => {
  const toolsets = { coding: { discovery: 'code' }, plain: { include: ['whoami'] } };
  const { args } = await startShop({ server: { discovery: 'auto' }, toolsets });
  const { url } = await serveHttp(args);
  const [coding, plain] = await Promise.all(['coding', 'plain'].map((name) => connectHttp(`${url}/mcp/${name}`)));
  expect([await listed(coding), await listed(plain)]).toEqual([CODE_TOOLS, ['whoami']]);
  await expect(runnerOf(plain)('return 1')).rejects.toThrow(/no tool run_code/);
  expect((await runnerOf(coding)('return tools.run_code({code: "return 1"})')).text).toMatch(/no tool run_code/);
});

test("each call is the caller's own, in its toolset, and has an audit line", async () => {
  const { args, requests } = await startShop({
    service: {
      headers: { 'x-user': { from: "join('@', [caller.sub, vars.region])" } },
      auth: { bearer: 'upstream-key-4711' },
    },
    server: { auth: { tokens: { ann: 'token-of-ann' } } },
    toolsets: { support: { readOnly: true, exclude: ['get_all'], vars: { region: 'eu' } } },
  });
  const server = await serveHttp(args);
  const client = await connectHttp(`${server.url}/mcp/support`, { token: 'token-of-ann', modern: true });
  const { text } = await runnerOf(client)(`
    const { user, key } = await tools.whoami();
    const said = (error) => error.message.split('.')[0];
    return [user, key.includes('4711'), await tools.refund({order: 'O1'}).catch(said), await tools.get_all().catch(said)]`);
  expect(JSON.parse(text)).toEqual(['ann@eu', false, 'There is no tool refund', 'There is no tool get_all']);
  expect(requests.map(({ url }) => url)).toEqual(['/whoami']);
  expect((await client.listTools()).tools.find(({ name }) => name === 'run_code').annotations.readOnlyHint).toBe(true);
  const audited = () =>
    server
      .logs()
      .flatMap(({ tool, via, caller, toolset, status }) => (tool ? [[tool, via, caller, toolset, status]] : []));
  await expect.poll(audited, SOON).toEqual([
    ['whoami', 'run_code', 'ann', 'support', 'ok'],
    ['refund', 'run_code', 'ann', 'support', 'refused'],
    ['get_all', 'run_code', 'ann', 'support', 'refused'],
    ['run_code', undefined, 'ann', 'support', 'ok'],
  ]);
});

test('a tool that needs confirmation throws, and nobody is asked about run_code itself', async () => {
  const { run, requests, client } = await serveShop({
    tools: { refund: { operation: 'refund', destructive: true } },
    server: { confirmDestructive: true },
  });
  expect((await run('await tools.delete_order({id: "O1"})')).text).toMatch(/a person must confirm delete_order/);
  expect((await run('await tools.refund({order: "O1"})')).text).toMatch(/a person must confirm refund/);
  expect(requests).toEqual([]);
  const { content } = await client.callTool({ name: 'describe_tool', arguments: { name: 'refund' } });
  expect(content[0].text).toContain('it throws in code');
});

test("a tool's scopes hold in code", async () => {
  const { args, requests } = await startShop({
    tools: { refund: { operation: 'refund', scopes: ['refunds'] } },
    server: { auth: { tokens: { ann: 'token-of-ann' } } },
  });
  const { url } = await serveHttp(args);
  const params = { name: 'run_code', arguments: { code: 'await tools.refund({order: "O1"})' } };
  const response = await postModern(`${url}/mcp`, 'tools/call', params, {
    headers: { authorization: 'Bearer token-of-ann' },
  });
  expect(await response.text()).toMatch(/scope/);
  expect(requests).toEqual([]);
});

test("a service's limits hold in code", async () => {
  const { run, held } = await serveShop({ service: { limits: { concurrency: 1, queue: 1 } } });
  const running = run(
    'const said = (e) => e.message; return Promise.all([1, 2, 3].map(() => tools.hold().catch(said)))',
  );
  for (const count of [1, 2]) {
    await expect.poll(() => held.length, SOON).toBe(count);
    held.at(-1).setHeader('content-type', 'application/json').end('1');
  }
  expect(JSON.parse((await running).text)).toEqual([1, 1, expect.stringMatching(/not sent.*limits\.concurrency/)]);
});

test('code cannot see what a step redacts', async () => {
  const steps = [{ name: 'find', operation: 'getOrder', result: { redact: ['card'] } }];
  const card = { args: { id: 'find.path.id' }, steps, result: { select: '{ref: steps.find.card}' } };
  const { run } = await serveShop({ tools: { card } });
  expect((await run('return [...(await tools.card({id: "O1"})).ref].reverse().join("")')).text).toBe(']detcader[');
});

test("a failure names a step's write with its tool", async () => {
  const steps = [
    { name: 'pay', operation: 'refund' },
    { name: 'tell', operation: 'drop' },
  ];
  const { run } = await serveShop({ tools: { settle: { args: { order: 'pay.body.order' }, steps } } });
  expect((await run('await tools.settle({order: "O1"})')).text).toMatch(
    /settle: Step tell failed.*\ntell in settle was sent and may.*\nThese writes went through.*: pay in settle\.$/,
  );
});

test("a service's own run_code keeps its name", async () => {
  const { client } = await serveShop({ tools: { run_code: { operation: 'whoami' } } });
  expect(await listed(client)).toEqual(['search_tools', 'describe_tool', 'run_code_js']);
  const { content } = await client.callTool({ name: 'run_code_js', arguments: { code: 'return tools.run_code()' } });
  expect(content[0].text).toBe('{}');
});

test('the library runs code, and names a hand-written write that went through', async () => {
  const { config } = await startShop({ server: { discovery: 'list' } });
  const notes = [];
  const note = defineTool({
    name: 'note',
    description: 'Keep a note.',
    input: { type: 'object', properties: { text: { type: 'string' } } },
    run: ({ text }) => JSON.stringify({ count: notes.push(text) }),
  });
  const gateway = await load({ config, discovery: 'code', tools: [note] });
  onTestFinished(() => gateway.close());
  const code = 'const { count } = await tools.note({text: "a"});\nthrow new Error("count " + count)';
  const { status, content } = await gateway.callTool('run_code', { code });
  expect([status, notes]).toEqual(['failed', ['a']]);
  expect(content[0].text).toMatch(/line 2.*count 1\nThese writes went through, so do not repeat them: note\.$/);
});

test('commands work on the tools themselves, unless they are asked about code', async () => {
  const { args, folder } = await startShop();
  const cli = (...words) => runCli([...words, ...args], { cwd: folder });
  const exported = async (...flags) =>
    namesOf(JSON.parse((await cli('export', '--format', 'mcp', ...flags)).stdout).tools);
  expect(await exported()).toContain('get_order');
  expect(await exported('--discovery', 'code')).toEqual(CODE_TOOLS);
  expect((await cli('tools')).stdout).toMatch(/get_order.*offers them through code/s);
  expect((await cli('check')).stdout).toMatch(/code, which cannot call those that ask a person: delete_order/);
  expect((await cli('lock', '--discovery', 'list')).code).toBe(0);
  expect((await cli('diff')).code).toBe(0);
  expect(await cli('call', 'run_code', '--args', '{"code": "return 6 * 7"}')).toMatchObject({
    code: 0,
    stdout: '42\n',
  });
});
