import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { expect, onTestFinished, test } from 'vitest';
import { runTests } from '../../../src/commands/test/index.ts';
import { TEST_OUTPUTS } from '../../../src/commands/test/test-output.ts';
import { defineTool, load as loadGateway } from '../../../src/index.ts';
import { defineService, secret } from '../../../src/runtime.ts';
import { folderWith, ROOT, runCli } from '../../support/cli.mjs';
import { inPath, load, object, string } from '../../support/spec.mjs';

const operations = {
  getOrder: { route: 'GET /orders/{id}', parameters: [inPath('id')] },
  listOrders: { route: 'GET /orders' },
  createOrder: { route: 'POST /orders', body: object({ note: string, phone: string }) },
  exportOrders: { route: 'POST /exports', responses: { 202: { description: 'Accepted' } } },
};

async function shop(more = {}) {
  const loaded = await load({ operations, ...more });
  const file = join(loaded.folder, 'rpc2mcp.test.yaml');
  const run = (tests, options) => {
    writeFileSync(file, typeof tests === 'string' ? tests : JSON.stringify({ version: 1, tests }, null, 2));
    return runTests(loaded.project, [], options);
  };
  const faults = async (...given) => (await run(...given)).flatMap(({ messages }) => messages);
  return { ...loaded, file, run, faults };
}
const getting = (more) => ({ tool: 'get_order', args: { id: 'B7' }, replies: [{ body: { total: 5 } }], ...more });

test('the demo passes its tests with no service and no secret', async () => {
  const { code, stdout } = await runCli(['test'], { cwd: join(ROOT, 'examples/demo') });
  expect(stdout).toMatch(/\n8 passed\.\n$/);
  expect(code).toBe(0);
});

test('written replies reach no service, not even for a login or a token', async () => {
  const { faults, requests } = await shop({
    service: (url) => ({
      auth: { oauth2: { tokenUrl: `${url}/token`, clientId: 'a', clientSecret: 'b' } },
      headers: { 'X-Who': { from: 'caller.sub' } },
    }),
    mapping: { defaults: { confirm: true } },
  });
  const sent = ["[0].path.id == 'B7'", `[0].header."X-Who" == 'ada'`, `[0].header."x-who" == 'ada'`];
  const named = ["[0].operation == 'getOrder'", "[0].operation == 'GET /orders/{id}'"];
  expect(
    await faults([getting({ caller: { sub: 'ada' }, sent: [...sent, ...named], result: 'total == `5`' })]),
  ).toEqual([]);
  expect(requests).toEqual([]);
});

test('a failure shows the expression, what its failing part found, and the value', async () => {
  const { faults } = await shop();
  expect(await faults([getting({ result: 'total && total == `6`', sent: "[0].path.id == 'B8'" })])).toEqual([
    'result: total && total == `6`\nfound: 5\nin: {"total":5}',
    `sent: [0].path.id == 'B8'\nfound: "B7"\nin: [{"operation":"getOrder","path":{"id":"B7"}}]`,
  ]);
});

test.each([
  [{ fails: 'gone' }, /fails: gone\nthe call succeeded with: {"total":5}/],
  [{ replies: [{ status: 404, body: 'lost' }], fails: 'gone' }, /the error was: HTTP 404 Not Found\nlost/],
  [{ replies: [{ status: 500 }] }, /the call failed: HTTP 500/],
  [{ replies: [], fails: true }, /request 1, to GET \/orders\/{id}, found no reply: the test has 0 replies/],
  [{ tool: 'get_ordr' }, /get_order/],
  [{ result: 'length(missing) > `0`' }, /result: length.*\nfailed: .*\nin: {"total":5}/],
  [{ args: { id: '..' } }, /the call failed: Nothing was sent/],
])('a test that does not hold fails: %j', async (change, message) => {
  const [{ status, messages }] = await (await shop()).run([getting(change)]);
  expect([status, messages.join()]).toEqual(['failed', expect.stringMatching(message)]);
});

test('wrong arguments can be expected, with nothing sent', async () => {
  const { faults } = await shop();
  expect(await faults([getting({ args: {}, replies: [], fails: 'id', sent: 'length(@) == `0`' })])).toEqual([]);
});

test('links, jobs and retries take the next reply', async () => {
  const { faults, requests } = await shop({
    service: { retry: { attempts: 2, backoff: '1ms' } },
    mapping: { tools: { list_orders: { paginate: { by: 'link' } } } },
  });
  const tests = [
    {
      tool: 'list_orders',
      replies: [{ headers: { Link: '</orders?page=2>; rel="next"' }, body: [1] }, { body: [2] }],
      sent: "[1].query.page == '2'",
      result: '@ == `[1, 2]`',
    },
    {
      tool: 'export_orders',
      replies: [
        { status: 202, headers: { 'operation-location': '/jobs/1', location: '/files/1' } },
        { body: { status: 'Succeeded' } },
        { body: { rows: 3 } },
      ],
      sent: "[].link == ['/jobs/1', '/files/1']",
      result: 'rows == `3`',
    },
    getting({ replies: [{ status: 503 }, { body: { total: 5 } }], result: 'total' }),
  ];
  expect(await faults(tests)).toEqual([]);
  expect(requests).toEqual([]);
});

test('a test without replies needs live, and a write needs yes too', async () => {
  const { run, requests } = await shop();
  const tests = [getting({ replies: undefined }), { tool: 'create_order', args: { note: 'a' } }];
  const statuses = async (options) => (await run(tests, options)).map(({ status }) => status);
  expect(await statuses({ yes: true })).toEqual(['skipped', 'skipped']);
  expect(requests).toEqual([]);
  expect(await statuses({ live: true })).toEqual(['passed', 'skipped']);
  expect(await statuses({ live: true, yes: true })).toEqual(['passed', 'passed']);
  expect(requests.map(({ method }) => method)).toEqual(['GET', 'GET', 'POST']);
});

test('a failure shows no secret, and nothing that a live call redacts', async () => {
  const { faults } = await shop({
    service: { headers: { 'X-Api-Key': 'sesame-sesame' } },
    mapping: { defaults: { result: { redact: ['phone'] } } },
  });
  const tests = [{ tool: 'create_order', args: { phone: '555-0100' }, sent: "[0].body.phone == 'x'" }];
  const [message] = await faults(tests, { live: true, yes: true });
  expect(message).toContain('found: "[redacted]"');
  expect(message).not.toMatch(/sesame|555/);
});

test.each([
  ['tests:\n  - tool: a\n    reply: []', /:3: unknown key reply.*replies/],
  ['tests:\n  - tool: a\n    sent: "a =="', /:3: sent is not valid JMESPath/],
  ['tests:\n  - tool: a\n    fails: x\n    result: y', /:4: a test has both fails and result/],
  ['tests: []', /at least one test/],
])('a wrong file is refused with its line: %j', async (text, message) => {
  await expect((await shop()).run(text)).rejects.toThrow(message);
});

test('junit is well-formed whatever a name or a reply holds', async () => {
  const name = 'a <b> & "c"\u0001';
  const results = await (await shop()).run([
    getting({ name, replies: [{ body: { a: ']]></failure>' } }], result: 'b' }),
    getting(),
    getting({ replies: undefined }),
  ]);
  const xml = TEST_OUTPUTS.junit(results);
  expect(XMLValidator.validate(xml)).toBe(true);
  const { testsuite } = new XMLParser({ ignoreAttributes: false, attributeNamePrefix: '' }).parse(xml).testsuites;
  expect(testsuite).toMatchObject({ tests: '3', failures: '1', skipped: '1' });
  expect(testsuite.testcase[0].name).toBe('a <b> & "c"');
  expect(testsuite.testcase[0].failure['#text']).toContain(']]></failure>');
});

test('the command exits 1 for a failed test, and prints JSON', async () => {
  const { folder, run } = await shop();
  await run([getting({ result: 'total == `6`' })]);
  const { code, stdout } = await runCli(['test', '-c', join(folder, 'rpc2mcp.yaml'), '--json'], { cwd: folderWith() });
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { failed: 1, tests: [{ name: 'get_order', status: 'failed' }] },
  ]);
});

test('the library holds hand-written and ejected tools to the same tests', async () => {
  const { folder, run, upstream, requests } = await shop();
  await run([getting({ sent: "[0].path.id == 'B7'", result: 'total == `5`' })]);
  const service = defineService('api', () => ({ spec: join(folder, 'api.json'), target: upstream.url }));
  onTestFinished(() => service.close());
  const verdictOf = async (handler) => {
    const tool = defineTool({ name: 'get_order', description: 'Read.', input: object({ id: string }), run: handler });
    const gateway = await loadGateway({ config: join(folder, 'rpc2mcp.yaml'), tools: [tool] });
    onTestFinished(() => gateway.close());
    return (await gateway.test())[0].status;
  };
  expect(await verdictOf(async (args, { call }) => JSON.stringify(await call('get_order', args)))).toBe('passed');
  expect(await verdictOf((path, context) => service.call(context, { operation: 'getOrder', path }))).toBe('passed');
  const wrong = { operation: 'getOrder', path: { id: 'other' } };
  expect(await verdictOf((_args, context) => service.call(context, wrong))).toBe('failed');
  expect(requests).toEqual([]);
});

test('an ejected service needs no variable for written replies, and still needs it for a real call', async () => {
  const { folder, run, upstream, requests } = await shop();
  await run([getting({ sent: "[0].path.id == 'B7'" })]);
  const settings = { spec: join(folder, 'api.json'), target: upstream.url };
  const service = defineService('api', () => ({ ...settings, auth: { bearer: secret('NEVER_SET_TOKEN') } }));
  onTestFinished(() => service.close());
  const handler = (path, context) => service.call(context, { operation: 'getOrder', path });
  const tool = defineTool({ name: 'get_order', description: 'Read.', input: object({ id: string }), run: handler });
  const gateway = await loadGateway({ config: join(folder, 'rpc2mcp.yaml'), tools: [tool] });
  onTestFinished(() => gateway.close());
  expect(await gateway.test()).toMatchObject([{ status: 'passed' }]);
  await expect(service.load()).rejects.toThrow('NEVER_SET_TOKEN is not set');
  expect(requests).toEqual([]);
});

test('a mistyped argument does not pass for the failure that a reply should cause', async () => {
  const { run } = await shop();
  const [result] = await run([{ tool: 'get_order', args: { idd: 'B7' }, replies: [{ status: 404 }], fails: true }]);
  expect(result).toMatchObject({ status: 'failed', messages: [expect.stringContaining('before it read a reply')] });
});

test('a job that runs out of replies is not polled again', async () => {
  const { faults } = await shop();
  const replies = [{ status: 202, headers: { location: '/exports/1' } }];
  expect(await faults([{ tool: 'export_orders', replies, sent: 'length(@) == `2`' }])).toEqual([
    expect.stringMatching(/^request 2, .* found no reply/),
  ]);
});

test('an operation goes by its id where a literal names that, but not where a field does', async () => {
  const { faults } = await shop();
  const sent = [
    '[].operation == `["GET /orders/{id}"]`',
    `[0].operation == 'getOrder' && [0]."GET /orders/{id}" == \`null\``,
  ];
  expect(await faults([getting({ sent })])).toEqual([]);
});
