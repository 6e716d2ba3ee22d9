import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { orders, project } from '../orders.mjs';

const LOCK = 'rpc2mcp.lock.json';

test('a lock has one line for each argument, and no path of this machine', async () => {
  const here = project();
  expect(await here.json(`lock --config ${here.cwd}/rpc2mcp.yaml`)).toMatchObject({ tools: 4 });
  const text = here.read(LOCK);
  expect(text).toContain('"customer_name": { "to": "body.customer.name", "type": "string", "required": true },\n');
  expect(text).not.toContain(here.cwd);
  expect(readdirSync(here.cwd).sort()).toEqual(['api.json', 'mapping.yaml', LOCK, 'rpc2mcp.yaml']);
});

test('key order, type names, descriptions and the profile leave no trace in a lock', async () => {
  const reversed = (_key, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
  const spec = orders();
  spec.components.schemas.Order.properties.channel.description = 'Long words. '.repeat(500);
  spec.paths['/orders'].get.parameters[0].schema.enum.reverse();
  const [plain, other] = [
    project(),
    project({ 'api.json': JSON.stringify(spec, reversed).replaceAll('Rule', 'Step') }),
  ];
  await Promise.all([plain.run('lock'), other.run('lock --profile openai-strict')]);
  expect(other.read(LOCK)).toBe(plain.read(LOCK));
});

test('a lock is the same in every environment, and holds no secret', async () => {
  const here = project({
    'mapping.yaml': `tools:
  place:
    operation: createOrder
    timeout: \${WAIT}
    maxArgs: \${WIDTH}
    args: { city: { to: body.customer.address.city, default: "\${CITY:-Oslo}" } }
    fixed: { body.channel: "\${CHANNEL}", header.X-Api-Key: typed-in-secret }
`,
  });
  await here.run('lock', { WAIT: '5s', WIDTH: '30' });
  const bare = here.read(LOCK);
  await here.run('lock', { WAIT: '9s', WIDTH: '40', CITY: 'Rome', CHANNEL: 'from-the-environment' });
  expect(here.read(LOCK)).toBe(bare);
  const { fixed, arguments: args } = JSON.parse(bare).tools.place;
  expect(fixed).toEqual({ 'body.channel': '"${CHANNEL}"', 'header.X-Api-Key': '***' });
  expect(args.city.default).toBe('Oslo');
  expect(args).toHaveProperty('rule_code');
});

test('locking again updates the file and says what changed', async () => {
  const here = project();
  await here.run('lock');
  here.write('mapping.yaml', 'exclude: [deleteOrder]');
  expect((await here.run('lock')).stdout).toBe(`Locked 3 tools in ${LOCK}. 1 breaking change, 0 safe changes.\n`);
  expect(await here.run('diff')).toEqual({ code: 0, stdout: 'No changes.\n', stderr: '' });
});

test.each([
  ['{"rpc2mcpLock": 1,\n"tools": {', 'is damaged: it is not JSON'],
  ['{\n<<<<<<< HEAD\n', 'merge conflict markers'],
  ['{"rpc2mcpLock": 1, "tools": {"a": {"access": "all"}}, "types": {}}', 'is damaged: tools.a.access'],
  ['{"rpc2mcpLock": 1, "tools": {}, "types": {"a": {"b": {"type": "object", "ref": "c"}}}}', 'the type c is missing'],
  ['{"rpc2mcpLock": 2}', 'is a newer lock file (version 2)'],
  ['{"lockfileVersion": 3}', 'is not an rpc2mcp lock file'],
])('%s is refused, and kept', async (text, reason) => {
  const here = project({ [LOCK]: text });
  for (const { code, stderr } of await Promise.all([here.run('lock'), here.run('diff')])) {
    expect(stderr).toContain(reason);
    expect(code).toBe(2);
  }
  expect(here.read(LOCK)).toBe(text);
});

test('--force replaces a damaged lock, and one saved on Windows still reads', async () => {
  const here = project({ [LOCK]: 'oops' });
  expect((await here.run('lock --force')).code).toBe(0);
  here.write(LOCK, `\ufeff${here.read(LOCK).replaceAll('\n', '\r\n')}`);
  expect((await here.run('diff')).stdout).toBe('No changes.\n');
});

test('a lock of some tools is compared with those alone', async () => {
  const here = project();
  expect((await here.json('lock --read-only')).tools).toBe(2);
  expect((await here.json('diff')).changes).toEqual([]);
});
