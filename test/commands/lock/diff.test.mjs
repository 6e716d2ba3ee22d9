import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { config, json, object, orders, parameter, project, string } from '../orders.mjs';

const line = ({ breaking, kind, tool, argument = '-' }) =>
  `${breaking ? 'breaking' : 'safe'} ${kind} ${tool} ${argument}`;

async function changed(before, after, command = 'diff --json') {
  const here = project(before);
  await here.run('lock');
  for (const [name, content] of Object.entries(after)) here.write(name, content);
  return here.run(command);
}

async function expectChanges(before, after, lines) {
  const { code, stdout } = await changed(before, after);
  expect(JSON.parse(stdout).changes.map(line).sort()).toEqual(lines.toSorted());
  expect(code).toBe(lines.some((each) => each.startsWith('breaking')) ? 1 : 0);
}

function edited(change) {
  const spec = orders();
  change(spec.paths, spec.components.schemas);
  return { 'api.json': spec };
}

test('additions and wider types are safe', () =>
  expectChanges(
    {},
    edited((paths, { Order, Rule }) => {
      paths['/ping'] = { get: { operationId: 'ping' } };
      const [state, limit] = paths['/orders'].get.parameters;
      state.schema.enum.push('sent');
      limit.schema.maximum = 500;
      Order.properties.customer.required = [];
      Order.properties.gift = object({ note: string() }, 'note');
      Rule.properties.label = string();
    }),
    [
      'safe tool-added ping -',
      'safe type-widened list_orders state',
      'safe type-widened list_orders limit',
      'safe argument-optional create_order customer_name',
      'safe argument-added create_order gift_note',
      'safe argument-added create_order rule_label',
      'safe argument-added create_order rule_next.label',
    ],
  ));

test('what a definition takes away or demands is breaking, inside lists and folded arguments too', () =>
  expectChanges(
    {},
    edited((paths, { Order, Rule }) => {
      delete paths['/orders/{id}'].delete;
      paths['/orders/{id}'].get.operationId = 'readOrder';
      const [state, limit, tags] = paths['/orders'].get.parameters;
      state.schema.enum.pop();
      limit.schema.maximum = 50;
      tags.explode = false;
      Order.required.push('channel');
      Order.properties.customer.properties.address = object({ city: string(), country: string() }, 'country');
      Order.properties.lines.items.properties.product.properties.sku.pattern = '^A';
      Rule.properties.code.type = 'integer';
    }),
    [
      'breaking tool-removed delete_order -',
      'breaking tool-renamed get_order -',
      'breaking type-narrowed list_orders state',
      'breaking type-narrowed list_orders limit',
      'breaking binding-changed list_orders -',
      'breaking argument-required create_order channel',
      'breaking argument-required create_order customer_address_country',
      'breaking argument-removed create_order customer_address_zipCode',
      'breaking type-narrowed create_order lines[].product_sku',
      'breaking type-narrowed create_order rule_code',
      'breaking type-narrowed create_order rule_next.code',
    ],
  ));

test('changes to a mapping and to toolsets are told apart', () =>
  expectChanges(
    {
      'rpc2mcp.yaml': config('toolsets: { support: { include: [get_order, list_orders] } }'),
      'mapping.yaml': `tools:
  place: { operation: createOrder, args: { city: body.customer.address.city, zip: body.customer.address.zipCode }, fixed: { body.channel: A } }
  list_orders: { operation: listOrders, encode: { query.limit: { values: { few: 1 } } } }`,
    },
    {
      'rpc2mcp.yaml': config('toolsets: { support: { include: [get_order, place] } }'),
      'mapping.yaml': `tools:
  place: { operation: createOrder, args: { town: body.customer.address.city, zip: body.channel }, hide: [body.customer.address.zipCode] }
  list_orders: { operation: listOrders, encode: { query.limit: { values: { few: 1, many: 99 } } } }
  get_order: { operation: getOrder, readOnly: false, result: { select: id } }
  delete_order: { operation: deleteOrder, confirm: true }`,
    },
    [
      'breaking argument-renamed place city',
      'breaking binding-changed place zip',
      'breaking binding-changed place -',
      'breaking access-changed get_order -',
      'breaking result-changed get_order -',
      'breaking confirmation-changed delete_order -',
      'breaking toolset-changed list_orders -',
      'safe type-widened list_orders limit',
      'safe toolset-changed place -',
    ],
  ));

test('a field that is hidden inside a folded argument is a removal for that tool alone', () => {
  const tools = (hide) => ({
    'mapping.yaml': `include: []\ntools:\n  a: { operation: createOrder }\n  b: { operation: createOrder, hide: [${hide}] }`,
  });
  return expectChanges(tools(''), tools('body.rule.next.next.code'), [
    'breaking argument-removed b rule_next.next.code',
  ]);
});

test('a new protobuf field is safe, and a new field number is not', async () => {
  const proto = (fields) => ({
    'rpc2mcp.yaml': 'services: { kv: { spec: kv.proto, prefix: "" } }',
    'kv.proto': `syntax = "proto3"; message Pair { ${fields} } service KV { rpc Put(Pair) returns (Pair); }`,
  });
  await expectChanges(proto('string key = 1;'), proto('string key = 2; bool sync = 3;'), [
    'breaking binding-changed kv_put -',
    'safe argument-added kv_put sync',
  ]);
});

test('Markdown groups equal changes, and keeps markup in code spans', async () => {
  const hostile = '`<img src=x> | @team\n# [a](b)';
  const before = edited((paths) => {
    for (const operation of Object.values(paths['/orders/{id}']))
      operation.parameters.push(parameter('query', 'why', { type: 'string', enum: ['ok', hostile] }));
  });
  const after = edited((paths) => {
    for (const operation of Object.values(paths['/orders/{id}']))
      operation.parameters.push(parameter('query', 'why', { type: 'string', enum: ['ok'] }));
    paths['/<b>'] = { post: { operationId: 'bold', requestBody: json(string()) } };
  });
  const { stdout } = await changed(before, after, 'diff --format markdown');
  expect(stdout).toContain('**2 breaking changes, 1 safe change.**');
  expect(stdout).toContain(
    '| `delete_order`, `get_order` | `why` | `` no longer takes "`<img src=x> \\| @team\\n# [a](b)" `` |',
  );
  expect(stdout).toContain('| `bold` | new: `POST /<b>` |');
});

test('the commands of the CI example pass on an accepted change, and describe it', async () => {
  const { jobs } = parse(readFileSync(new URL('../../../examples/ci/mcp-tools.yml', import.meta.url), 'utf8'));
  const commands = jobs.tools.steps.flatMap(({ run = '' }) => /-- rpc2mcp ([^>\n]+)/.exec(run)?.[1].trim() ?? []);
  const here = project();
  await here.run('lock --lock base.lock.json');
  here.write('mapping.yaml', 'exclude: [getOrder]');
  here.write('rpc2mcp.test.yaml', 'tests: [{ tool: create_order, args: { unknown: 1 }, replies: [], fails: true }]');
  await here.run('lock');
  const runs = await Promise.all(commands.map((command) => here.run(command)));
  expect(runs.map(({ code }) => code)).toEqual([0, 0, 1, 0]);
  expect(runs[2].stdout).toContain('| `get_order` | removed: `GET /orders/{id}` |');
});

test('an allow rule that goes or changes is breaking, and holds no value from the environment', async () => {
  const mapping = (...allow) => ({ 'mapping.yaml': { groups: [{ match: 'deleteOrder', allow }] } });
  const before = mapping("caller.role == '${ROLE:-ops}'", "args.id != '1'");
  await expectChanges(before, mapping("caller.role == '${ROLE:-ops}'"), ['breaking access-changed delete_order -']);
  const here = project(mapping("caller.role == '${ROLE}'"));
  await here.run('lock', { ROLE: 'ops' });
  expect(JSON.parse(here.read('rpc2mcp.lock.json')).tools.delete_order.allow).toEqual(["caller.role == '${ROLE}'"]);
});

test('a first toolset is breaking, since it turns /mcp off', async () => {
  const first = { 'rpc2mcp.yaml': config('toolsets: { desk: { include: [get_order] } }') };
  await expectChanges({}, first, ['breaking toolset-changed /mcp -', 'safe toolset-changed get_order -']);
  const empty = { 'rpc2mcp.yaml': config('toolsets: { desk: { include: [] } }') };
  await expectChanges(empty, first, ['safe toolset-changed get_order -']);
});
