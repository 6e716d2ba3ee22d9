import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, serveStdio } from '../../support/cli.mjs';
import { integer, object, openApi, string } from '../../support/spec.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { callEach, ejectAndBuild, startEjected } from './ejected.mjs';

const API = openApi({
  findOrder: { route: 'GET /order' },
  refund: { body: object({ amount: integer }) },
  silence: { body: object({ from: string, to: string }) },
});

const MAPPING = `include: []
groups: [{ match: refund, allow: "args.amount <= \`\${LIMIT}\`" }]
tools:
  pay_back: { operation: refund, args: { sum: body.amount } }
  pay_all:
    steps:
      - { name: find, operation: findOrder }
      - { name: pay, operation: refund, fixed: { body.amount: { from: steps.find.total } } }
  in_production: { operation: findOrder, allow: "vars.stage == 'production'" }
  silence:
    args: { minutes: { type: integer, default: 60 } }
    allow: ["caller.role == 'ops'", "args.minutes <= \`240\`"]
    audit: minutes
    fixed: { body.from: { from: now() }, body.to: { from: "date_add(now(), args.minutes, 'minutes')" } }
`;

test('an ejected server keeps allow, the clock, and references in its accounts file', async () => {
  const { url, requests } = await startUpstream(() => ({ json: { total: 101 } }));
  const auth = { bearer: { from: 'account.token' } };
  const api = { spec: 'api.json', target: url, prefix: '', mapping: 'mapping.yaml', accounts: 'accounts.yaml', auth };
  const cwd = folderWith({
    'api.json': API,
    'mapping.yaml': MAPPING,
    'accounts.yaml': 'ada: { token: "${ADA_TOKEN}" }',
    'rpc2mcp.yaml': { services: { api } },
  });
  const env = { LIMIT: '100', ADA_TOKEN: 'made-up-9316', API_ACCOUNT: 'ada', API_ACCOUNTS: join(cwd, 'accounts.yaml') };
  const { folder, read } = await ejectAndBuild([], { cwd, env });
  expect(read('src/tools/pay_back.ts')).toContain('env("LIMIT")');
  const clients = [await serveStdio(['--account', 'ada'], { cwd, env }), await startEjected(folder, { env })];
  for (const client of clients)
    expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('in_production');
  for (const [name, args, isError, methods] of [
    ['pay_back', { sum: 100 }, false, ['POST']],
    ['pay_back', { sum: 101 }, true, []],
    ['pay_all', {}, true, ['GET']],
    ['silence', { minutes: 241 }, true, []],
    ['silence', {}, false, ['POST']],
  ])
    for (const outcome of await callEach(clients, requests, name, args, ({ method }) => method))
      expect(outcome, name).toMatchObject({ isError, sent: methods });
  const { text, headers } = requests.at(-1);
  expect(Date.parse(JSON.parse(text).to) - Date.parse(JSON.parse(text).from)).toBe(3_600_000);
  expect(headers.authorization).toBe('Bearer made-up-9316');
});

test('an ejected server writes audit lines, without what the mapping redacts', async () => {
  const { url } = await startUpstream(() => ({ json: {} }));
  const ring = { args: { number: 'body.phone' }, audit: ['number', 'note'] };
  const cwd = folderWith({
    'api.json': openApi({ ring: { body: object({ phone: string, note: string }) } }),
    'mapping.yaml': { defaults: { result: { redact: ['phone'] } }, tools: { ring } },
    'rpc2mcp.yaml': { services: { api: { spec: 'api.json', target: url, prefix: '', mapping: 'mapping.yaml' } } },
  });
  const client = await startEjected((await ejectAndBuild([], { cwd })).folder, {});
  await client.callTool({ name: 'ring', arguments: { number: '5550100', note: 'Try 5550100' } });
  await expect.poll(client.stderr, { timeout: 10_000 }).toMatch(/\n$/);
  const args = { number: '[redacted]', note: 'Try [redacted]' };
  expect(JSON.parse(client.stderr())).toMatchObject({ message: 'call', tool: 'ring', status: 'ok', args });
});

test('an ejected server keeps the digits of a long decimal inside base64', async () => {
  const record = '{"rate":3.14159265358979323846}';
  const { url, requests } = await startUpstream(() => ({ body: record }));
  const save = { body: object({ blob: { type: 'string', format: 'byte' } }) };
  const cwd = folderWith({
    'api.json': openApi({ read: { route: 'GET /doc' }, save }),
    'mapping.yaml': { tools: { save: { encode: { 'body.blob': 'json' } } } },
    'rpc2mcp.yaml': { services: { api: { spec: 'api.json', target: url, prefix: '', mapping: 'mapping.yaml' } } },
  });
  const client = await startEjected((await ejectAndBuild([], { cwd })).folder, {});
  const { content } = await client.callTool({ name: 'read', arguments: {} });
  await client.callTool({ name: 'save', arguments: { blob: JSON.parse(content[0].text) } });
  expect(atob(JSON.parse(requests[1].text).blob)).toBe(record);
});

test('an ejected server refuses to write back what it has hidden or shortened', async () => {
  const record = {
    phone: '5550100',
    note: 'A long note. '.repeat(300),
    ids: Array.from({ length: 900 }, (_, at) => at),
  };
  const { url, requests } = await startUpstream(({ method }) => ({ json: method === 'GET' ? record : {} }));
  const body = object({ phone: string, note: string, ids: { type: 'array', items: integer } });
  const cwd = folderWith({
    'api.json': openApi({ read: { route: 'GET /doc' }, save: { route: 'PUT /doc', body } }),
    'mapping.yaml': { tools: { read: { result: { redact: ['phone'], maxChars: 1000 } } } },
    'rpc2mcp.yaml': { services: { api: { spec: 'api.json', target: url, prefix: '', mapping: 'mapping.yaml' } } },
  });
  const client = await startEjected((await ejectAndBuild([], { cwd })).folder, {});
  const shown = JSON.parse((await client.callTool({ name: 'read', arguments: {} })).content[0].text);
  for (const name of Object.keys(record)) {
    const { content } = await client.callTool({ name: 'save', arguments: { [name]: shown[name] } });
    expect(content[0].text, name).toContain('would overwrite true data');
  }
  await client.callTool({ name: 'save', arguments: record });
  expect(requests.slice(1).map(({ text }) => JSON.parse(text))).toEqual([record]);
});
