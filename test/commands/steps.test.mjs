import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { resultJson, serveStdio, toolsOf } from '../support/cli.mjs';
import { json, object, orders, project, string } from './orders.mjs';

function definition() {
  const spec = orders();
  const order = object({ id: string(), state: string(), parts: { type: 'array', items: string() } });
  spec.paths['/orders/{id}'].get.responses = { 200: { description: 'OK', ...json(order) } };
  return spec;
}

const read = { name: 'read', operation: 'getOrder' };
const drop = {
  name: 'drop',
  operation: 'deleteOrder',
  when: "steps.read.state == 'new'",
  each: 'steps.read.parts',
  max: 10,
  fixed: { 'path.id': { from: 'item' } },
};
const place = { name: 'place', operation: 'createOrder', fixed: { 'body.channel': 'web' } };
const REORDER = {
  description: 'Replace an order with a fresh one.',
  args: { id: 'read.path.id', who: 'place.body.customer.name', quiet: { default: false } },
  confirm: true,
  steps: [read, drop, place],
  result: { select: 'steps.place' },
};
const mappingOf = (changes, name = 'reorder') =>
  stringify({ include: [], tools: { [name]: { ...REORDER, ...changes } } }, { aliasDuplicateObjects: false });
const withSteps = (changes) => project({ 'api.json': definition(), 'mapping.yaml': mappingOf(changes) });
const findings = async (here) =>
  (await here.json('check')).findings
    .filter(({ level }) => level !== 'note')
    .map(({ rule, place, reason }) => `${rule} ${place} ${reason}`);

test('tools shows each step, and where each value comes from', async () => {
  const { stdout } = await withSteps().run('tools reorder');
  const rows = stdout.split('\n').map((line) => line.split(/ {2,}/).join(' | '));
  expect(rows).toEqual(
    expect.arrayContaining([
      'read | GET /orders/{id} | read | always',
      "drop | DELETE /orders/{id} | destructive | when steps.read.state == 'new'; for each of steps.read.parts, at most 10",
      'who | string | yes | place.body.customer.name',
      'quiet | boolean | (read by expressions)',
      '(fixed) | drop.path.id, from item',
    ]),
  );
});

test('export and search offer it like any tool', async () => {
  const here = withSteps();
  const { stdout } = await here.run('export --format anthropic');
  expect(stdout).toContain('"name": "reorder"');
  const client = await serveStdio(['--discovery', 'search'], { cwd: here.cwd });
  const hits = resultJson(await client.callTool({ name: 'search_tools', arguments: { query: 'replace an order' } }));
  expect(hits.tools[0].name).toBe('reorder');
});

test('check passes sound steps, and judges their examples and their safety', async () => {
  expect(await findings(withSteps({ examples: [{ id: 'A1', who: 'Ann' }] }))).toEqual([]);
  expect(await findings(withSteps({ confirm: undefined, examples: [{ id: 'A1', quiet: 'often' }] }))).toEqual([
    expect.stringMatching(/^bad-example mapping.yaml:3 example 1 would be refused: who: is required.*quiet: expected/),
    'unconfirmed-destructive mapping.yaml:3 DELETE /orders/{id} is destructive, and nobody is asked first',
  ]);
});

test('check names every step whose operation or field is gone, and goes on with the other tools', async () => {
  const here = withSteps();
  const spec = definition();
  delete spec.paths['/orders/{id}'].delete;
  delete spec.components.schemas.Order.properties.channel;
  spec.components.schemas.Order.properties.customer = object({ fullName: string() }, 'fullName');
  delete spec.paths['/orders'].get.summary;
  here.write('api.json', spec);
  here.write('mapping.yaml', mappingOf().replace('include: []', 'include: [listOrders]'));
  const lineOf = (text) =>
    here
      .read('mapping.yaml')
      .split('\n')
      .findIndex((line) => line.includes(text)) + 1;
  expect(await findings(here)).toEqual([
    `stale-mapping mapping.yaml:${lineOf('who:')} body.customer.name: body.customer has no field name`,
    `stale-mapping mapping.yaml:${lineOf('deleteOrder')} no operation matches deleteOrder`,
    `stale-mapping mapping.yaml:${lineOf('body.channel')} body.channel: body has no field channel`,
    expect.stringMatching(/^missing-description .*GET \/orders/),
  ]);
});

test('check finds a condition that misspells a field of an earlier step', async () => {
  const here = withSteps({ steps: [read, { ...drop, when: "steps.read.stat == 'new'" }, place] });
  expect(await findings(here)).toEqual([
    expect.stringMatching(/^stale-mapping mapping.yaml:\d+ when: the reply declares no field stat$/),
  ]);
});

test('a lock holds the steps, and no value from the environment', async () => {
  const here = withSteps({ steps: [read, drop, { ...place, fixed: { 'body.channel': '${CHANNEL}' } }] });
  await here.run('lock', { CHANNEL: 'from-the-environment' });
  expect(JSON.parse(here.read('rpc2mcp.lock.json')).tools.reorder).toMatchObject({
    service: 'orders',
    access: 'destructive',
    confirm: true,
    arguments: { who: { to: 'place.body.customer.name', required: true } },
    steps: {
      read: { operation: 'GET /orders/{id}' },
      drop: { when: drop.when, each: drop.each, max: 10, fixed: { 'path.id': 'from item' } },
      place: { fixed: { 'body.channel': '"${CHANNEL}"' } },
    },
    result: { select: 'steps.place' },
  });
  expect(await here.run('diff', { CHANNEL: 'other' })).toMatchObject({ code: 0 });
  const client = await serveStdio(['--locked'], { cwd: here.cwd, env: { CHANNEL: 'web' } });
  expect((await toolsOf(client)).map(({ name }) => name)).toEqual(['reorder']);
});

test.each([
  [
    { steps: [read, place] },
    'breaking called steps: GET /orders/{id}, DELETE /orders/{id}, POST /orders, now calls steps: GET /orders/{id}, POST /orders',
  ],
  [
    { steps: [read, { ...drop, when: undefined }, place] },
    "breaking in step drop, `when` was steps.read.state == 'new', now not set",
  ],
  [{ steps: [read, { ...drop, max: 5 }, place] }, 'breaking in step drop, `max` was 10, now 5'],
  [{ steps: [read, { ...drop, name: 'remove', max: 20 }, place] }, 'safe in step remove, `max` was 10, now 20'],
  [
    { steps: [read, drop, { ...place, fixed: { 'body.channel': 'app' } }] },
    'breaking in step place, the fixed value of body.channel was "web", now "app"',
  ],
  [{ result: { select: 'steps.read' } }, "breaking the result's select setting was steps.place, now steps.read"],
])('diff tells of %j', async (changes, expected) => {
  const here = withSteps();
  await here.run('lock');
  here.write('mapping.yaml', mappingOf(changes));
  const lines = (await here.json('diff')).changes.map(
    (each) => `${each.breaking ? 'breaking' : 'safe'} ${each.detail}`,
  );
  expect(lines).toContain(expected);
  expect(lines.some((line) => line.startsWith('breaking'))).toBe(expected.startsWith('breaking'));
});

test('a tool with the same steps under a new name was renamed, which serve --locked refuses', async () => {
  const here = withSteps();
  await here.run('lock');
  here.write('mapping.yaml', mappingOf({}, 'replace'));
  expect(await here.run('serve --locked --http 0')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('1 breaking change: reorder: renamed to replace'),
  });
});
