import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { ROOT, runCli } from '../support/cli.mjs';
import { json, object, orders, parameter, project, string } from './orders.mjs';

const HOP = { $ref: '#/components/schemas/Hop' };

/** The fields of a tree, by path. */
const fieldsOf = (tree) =>
  Object.fromEntries(tree.flatMap((field) => [[field.path, field], ...Object.entries(fieldsOf(field.fields ?? []))]));
const conductOf = (tool, title) => Object.fromEntries(tool.conduct.find((each) => each.title === title).settings);

describe('of the demo', () => {
  let report;
  const tool = (name) => report.tools.find((each) => each.name === name);
  beforeAll(async () => {
    const config = join(ROOT, 'examples/demo/rpc2mcp.yaml');
    report = JSON.parse((await runCli(['report', '--json', '-c', config], { cwd: join(ROOT, 'test') })).stdout);
  });

  test('a positional body is a tree, with its fixed values and codecs', () => {
    expect(fieldsOf(tool('place_order').input)).toMatchObject({
      'body[0].appCode': { fate: 'fixed', sent: '"ASSISTANT"' },
      'body[1].lines[].item.skuCode': { type: 'string', required: true },
      'body[1].shipType': { type: 'integer', codec: 'standard → 1, express → 2' },
      'body[1].expectTime': { codec: 'date yyyy-MM-dd HH:mm:ss, Asia/Shanghai' },
      'body[1].extInfo': { type: 'string', codec: 'json' },
      'body[1].extInfo.gift': { type: 'boolean' },
      'header.X-Auth-Token': { fate: 'login', sent: 'from reply.data.token' },
    });
    expect(fieldsOf(tool('list_orders').input)['body[2].pageNo'].fate).toBe('paging');
  });

  test('an argument has its values and its default', () => {
    const shipping = tool('place_order').arguments.find(({ name }) => name === 'shipping');
    expect(shipping.keywords).toEqual({ enum: ['standard', 'express'], default: 'standard' });
  });

  test('a stream, a wait and a question are told, and only where they apply', () => {
    expect(conductOf(tool('count_stock'), 'Reads a stream').progress).toBe('shelves_done');
    expect(conductOf(tool('export_orders'), 'Waits')).toMatchObject({ until: 'data.taskState == `2`', every: '200ms' });
    expect(fieldsOf(tool('export_orders').requests[1].input)['body[1]'].sent).toBe('from reply.data');
    expect(conductOf(tool('cancel_order'), 'Asks first').question).toBe('Cancel order {id}?');
    expect(tool('place_order').conduct.map(({ title }) => title)).toEqual(['Shapes the result']);
  });

  test("places are told from the project's folder", () => {
    expect(tool('place_order').place).toMatch(/^orders\.mapping\.yaml:\d+$/);
    expect(JSON.stringify(report)).not.toContain(ROOT);
  });
});

test('each field says what becomes of it', async () => {
  const spec = orders();
  const { Order } = spec.components.schemas;
  Order.properties.meta = object({ version: { type: 'string', enum: ['v2'] }, note: string() }, 'version');
  Order.required.push('meta');
  spec.paths['/orders'].post.parameters = [parameter('header', 'X-Tenant')];
  const here = project({
    'api.json': spec,
    'rpc2mcp.yaml': 'services:\n  orders: { spec: api.json, mapping: mapping.yaml, headers: { x-tenant: acme } }',
    'mapping.yaml': `include: []
tools:
  place:
    operation: createOrder
    args: { first_sku: "body.lines[0].product.sku" }
    fixed: { body.channel: a, header.X-Trace: { generate: uuid } }
    hide: [body.rule, body.meta.note]`,
  });
  const [{ input, arguments: args }] = (await here.json('report')).tools;
  const fields = fieldsOf(input);
  const fates = Object.values(fields).flatMap(({ path, fate, sent }) => (fate ? [[path, fate, sent]] : []));
  expect(fates.sort()).toEqual([
    ['body.channel', 'fixed', '"a"'],
    ['body.meta.note', 'not offered', undefined],
    ['body.meta.version', 'constant', '"v2"'],
    ['body.rule', 'not offered', undefined],
    ['header.X-Tenant', 'configured', '"acme"'],
    ['header.X-Trace', 'fixed', 'a new UUID'],
  ]);
  expect(args[0].paths).toEqual(['body.lines[0].product.sku']);
  expect(Object.keys(fields)).toEqual(expect.arrayContaining(args.flatMap(({ paths }) => paths)));
});

test('it holds no secret, and no value from the environment', async () => {
  const here = project({
    'rpc2mcp.yaml': 'services:\n  orders: { spec: api.json, mapping: mapping.yaml, headers: { X-Api-Key: k3y } }',
    'mapping.yaml': 'include: []\ntools:\n  place: { operation: createOrder, fixed: { body.channel: "${CHANNEL}" } }',
  });
  const [{ input }] = (await here.json('report', { CHANNEL: 'partner-4711' })).tools;
  expect(fieldsOf(input)).toMatchObject({
    'header.X-Api-Key': { sent: '***' },
    'body.channel': { sent: '"${CHANNEL}"' },
  });
});

test.each([
  ['unconfirmed-destructive', 'delete_order'],
  ['undescribed-argument', 'create_order'],
  ['folded-argument', 'create_order'],
  ['folded-argument', 'ship'],
  ['secret-argument', 'sign_in'],
  ['missing-description', 'sign_in'],
])('the lines for %s end that finding, and keep the name %s', async (rule, name) => {
  const spec = orders();
  spec.paths['/session'] = { post: { operationId: 'signIn', requestBody: json(object({ password: string() })) } };
  // The part that folds is required, inside an object that is not.
  spec.components.schemas.Hop = object({ a: string(), b: string(), c: string(), via: object({ hop: HOP }, 'hop') });
  spec.paths['/ship'] = { post: { operationId: 'ship', requestBody: json(HOP) } };
  const here = project({ 'api.json': spec });
  const isIt = (finding) => finding.rule === rule && finding.tool === name;
  here.write('mapping.yaml', (await here.json('report')).findings.find(isIt).fix);
  const { findings, tools } = await here.json('report');
  expect(findings.filter((finding) => isIt(finding) || finding.level === 'error')).toEqual([]);
  expect(tools.map((tool) => tool.name)).toContain(name);
});

test('a default select is told only where it applies', async () => {
  const mapping = `defaults: { result: { select: data } }
tools:
  list_orders: { paginate: { items: data, by: offset, into: query.limit } }
  get_order: { scopes: [orders] }`;
  const { tools } = await project({ 'mapping.yaml': mapping }).json('report');
  const titlesOf = (name) => tools.find((tool) => tool.name === name).conduct.map(({ title }) => title);
  expect(['list_orders', 'get_order'].map(titlesOf)).toEqual([
    ['Reads pages', 'Gives a list'],
    ['Needs scopes', 'Shapes the result'],
  ]);
});

test('a tool with steps has the request and the rules of each', async () => {
  const mapping = `tools:
  drop_all:
    args: { state: find.query.state, really: { default: false } }
    steps:
      - { name: find, operation: listOrders, result: { select: data } }
      - { name: drop, operation: deleteOrder, when: args.really, each: steps.find, fixed: { path.id: { from: item.id } } }`;
  const { tools } = await project({ 'mapping.yaml': mapping }).json('report');
  const { operation, place, arguments: args, requests } = tools.find(({ name }) => name === 'drop_all');
  expect([operation, place]).toEqual(['GET /orders → DELETE /orders/{id}', 'mapping.yaml:2']);
  expect(args.map(({ paths }) => paths)).toEqual([['find.query.state'], ['args.really']]);
  expect(fieldsOf(requests[0].input)['find.query.limit'].fate).toBe('not offered');
  expect(fieldsOf(requests[1].input)['drop.path.id']).toMatchObject({ fate: 'fixed', sent: 'from item.id' });
  expect(conductOf(requests[1], 'Repeats')).toEqual({ each: 'steps.find', max: '100' });
});
