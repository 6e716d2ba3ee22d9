import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { config, json, object, orders, parameter, project, string } from './orders.mjs';

const of = ({ findings }, rule) => findings.filter((each) => each.rule === rule);
const brief = (findings) => findings.map(({ place, reason }) => `${place} ${reason}`);

test('every stale entry is an error with its line, and nothing that only follows from one', async () => {
  const here = project({
    'mapping.yaml': `include: [listOrders, lostOrders]
defaults:
  fixed: { query.tenant: a }
tools:
  gone: { operation: getOrdr }
  place:
    operation: createOrder
    args: { who: body.customer.nam, city: body.customer.adress.city, how: body.channel }
    hide: [body.debug]
    rest: drop
    confirm: Order for {who}?
    examples: [{ who: Ann }]
resources:
  "orders://{id}": gone
`,
  });
  const { code, stdout, stderr } = await here.run('check --json');
  const errors = JSON.parse(stdout).findings.filter(({ level }) => level === 'error');
  expect(brief(errors)).toEqual([
    'mapping.yaml:1 no operation matches lostOrders',
    expect.stringMatching(/^mapping.yaml:3 this default fits no operation: query.tenant/),
    'mapping.yaml:5 no operation matches getOrdr',
    'mapping.yaml:8 body.customer.nam: body.customer has no field nam',
    'mapping.yaml:8 body.customer.adress.city: body.customer has no field adress',
    'mapping.yaml:9 body.debug: body has no field debug',
  ]);
  expect(errors[3]).toMatchObject({ rule: 'stale-mapping', tool: 'place', remedy: 'Did you mean name?' });
  expect({ code, stderr }).toEqual({ code: 1, stderr: '' });
});

test('warnings exit 1 only with --strict, and a file that cannot be read exits 2', async () => {
  const here = project();
  const ignoring = 'check --strict --ignore folded-argument --ignore unconfirmed-destructive';
  const runs = await Promise.all(
    ['check', 'check --strict', ignoring, 'check --ignore folded'].map((args) => here.run(args)),
  );
  expect(runs.map(({ code }) => code)).toEqual([0, 1, 0, 2]);
  expect(runs[0].stdout).toContain(
    'api.json: warning folded-argument: create_order: rule_next must be given as nested JSON',
  );
  here.write('mapping.yaml', 'tols: {}');
  expect((await here.run('check')).code).toBe(2);
});

test('weak and unsafe tools are found', async () => {
  const spec = orders();
  spec.paths['/a'] = { get: { operationId: 'bare', parameters: [parameter('query', 'page_token')] } };
  spec.paths['/b'] = {
    get: { operationId: 'twin', summary: 'List orders.', parameters: [parameter('header', 'X-Api-Key')] },
  };
  spec.paths['/c'] = { post: { operationId: 'lost', parameters: [{ name: 'a' }] } };
  const wide = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`field_number_${index}`, string()]));
  spec.paths['/d'] = {
    post: { operationId: 'wide', summary: 'Wide.', requestBody: json(object(wide, ...Object.keys(wide))) },
  };
  spec.paths['/orders'].get.parameters[1].schema.example = 101;
  const result = await project({
    'api.json': spec,
    'mapping.yaml': `exclude: ["zap*"]\ntools:\n  read: { operation: getOrder, description: ${'word '.repeat(300)} }`,
  }).json('check');
  const warnings = result.findings.filter(({ level }) => level === 'warning');
  expect(warnings.map(({ rule, tool, place }) => `${rule} ${tool ?? place}`)).toEqual([
    'broken-operation lost',
    'load-warning mapping.yaml:1',
    'large-schema wide',
    'long-description read',
    'tool-tokens wide',
    'folded-argument create_order',
    'missing-description bare',
    'duplicate-description list_orders',
    'bad-definition-example list_orders',
    'secret-argument twin',
    'unconfirmed-destructive delete_order',
  ]);
  for (const { place, reason, remedy } of result.findings) expect(place && reason && remedy).toBeTruthy();
});

test('examples are tried as calls, with no secret and no caller', async () => {
  const result = await project({
    'rpc2mcp.yaml':
      'services:\n  orders: { spec: api.json, mapping: mapping.yaml, auth: { bearer: "${UNSET_TOKEN}" } }',
    'mapping.yaml': `tools:
  place:
    operation: createOrder
    fixed: { body.customer.name: { from: caller.sub } }
    examples: [{ channel: web }, { chanel: web, lines: [{}] }]`,
  }).json('check');
  const [only, ...others] = of(result, 'bad-example');
  expect(only.reason).toMatch(/^example 2 would be refused: .*product_sku.*chanel/);
  expect(only.reason.match(/product_sku: is required/g)).toHaveLength(1);
  expect(others).toEqual([]);
});

test('toolsets are held to their globs and budgets, and skipped defaults are listed', async () => {
  const spec = orders();
  for (let index = 0; index < 130; index++) spec.paths[`/p${index}`] = { get: { summary: `Part ${index}.` } };
  const here = project({
    'api.json': spec,
    'mapping.yaml': 'defaults:\n  fixed: { body.channel: a }',
    'rpc2mcp.yaml': config(
      'server: { discovery: list }\ntoolsets:\n  all: {}\n  desk:\n    include:\n      - get_order\n      - lst_orders',
    ),
  });
  const result = await here.json('check --max-tokens 1000');
  expect(brief(of(result, 'unmatched-glob'))).toEqual(['rpc2mcp.yaml:9 lst_orders matches no tool']);
  expect(brief(of(result, 'too-many-tools'))).toEqual([
    'rpc2mcp.yaml:5 the toolset all lists 135 tools, and some hosts take 128',
  ]);
  expect(of(result, 'toolset-tokens').map(({ place }) => place)).toEqual(['rpc2mcp.yaml:5']);
  expect(of(result, 'skipped-default')[0].reason).toMatch(
    /^the default for body.channel skips 133 tools: list_orders, get_order/,
  );
});

test('a definition that is out of reach is a warning, and the other services are checked', async () => {
  const server = createServer((request) => request.socket.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const remote = `  remote: { spec: "http://127.0.0.1:${server.address().port}/api.json?key=hunter22", mapping: other.yaml }`;
  const here = project({ 'rpc2mcp.yaml': config(remote), 'other.yaml': 'include: [anything]' });
  const { code, stdout } = await here.run('check --json');
  expect(of(JSON.parse(stdout), 'unreachable-definition')).toHaveLength(1);
  expect(of(JSON.parse(stdout), 'folded-argument')).toHaveLength(1);
  expect(stdout).not.toContain('hunter22');
  expect(code).toBe(0);
});

test('instructions are measured in bytes, for the server and for each toolset', async () => {
  const here = project();
  const more = `server:\n  instructions: ${'a'.repeat(2048)}\ntoolsets:\n  retail:\n    instructions: ${'订'.repeat(700)}\n`;
  here.write('rpc2mcp.yaml', here.read('rpc2mcp.yaml') + more);
  expect(brief(of(await here.json('check'), 'long-instructions'))).toEqual([
    expect.stringMatching(/^rpc2mcp.yaml:\d+ the instructions take 2,100 bytes/),
  ]);
});

test('every near miss is an error with its line', async () => {
  const spec = orders();
  spec.paths['/orders/{id}'].get.responses = { 200: { description: 'OK', ...json(object({ phone: string() })) } };
  const here = project({
    'api.json': spec,
    'mapping.yaml':
      'exclude: ["POST /ordres*"]\ntools:\n  get_order:\n    result: { redact: [phoen] }\n    audit: [ident]',
    'rpc2mcp.yaml': config('toolsets:\n  desk: { exclude: [deleteOrder] }'),
  });
  const result = await here.json('check');
  const places = of(result, 'stale-mapping').map(({ place }) => place);
  expect(places).toEqual(['mapping.yaml:1', 'mapping.yaml:4', 'mapping.yaml:5', 'rpc2mcp.yaml:4']);
  expect(of(result, 'unmatched-glob')).toEqual([]);
});

test('a `token` that its argument or its parent calls a cursor is no secret', async () => {
  const spec = orders();
  const body = object({ page: object({ token: string() }), login: object({ token: string() }) });
  spec.paths = { '/find': { post: { parameters: [parameter('query', 'token')], requestBody: json(body) } } };
  const here = project({
    'api.json': spec,
    'mapping.yaml':
      'tools:\n  find: { operation: POST /find, args: { next_token: query.token, key: body.login.token } }',
  });
  const reasons = of(await here.json('check'), 'secret-argument').map(({ reason }) => reason);
  expect(reasons).toEqual([expect.stringContaining('the argument key ')]);
});
