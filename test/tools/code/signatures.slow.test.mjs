import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, ROOT, serveStdio } from '../../support/cli.mjs';
import { boolean, inPath, inQuery, integer, listOf, load, object, refTo, string } from '../../support/spec.mjs';

const schemas = {
  Person: object({ 'login!': string, boss: refTo('Person'), secret: integer }),
  Order: object({
    'id!': integer,
    state: { type: ['string', 'null'], enum: ['open', 'paid', null] },
    buyer: refTo('Person'),
    lines: listOf(object({ 'unit-price': { type: 'number' }, packer: refTo('Person') })),
    labels: { type: 'object', additionalProperties: listOf(string) },
    payment: { oneOf: [object({ iban: string }), object({ card: string })] },
  }),
};
const operations = {
  getOrder: {
    route: 'GET /orders/{id}',
    summary: 'Get one order */ from /orders/*.',
    parameters: [inPath('id', { ...integer, minimum: 1 }), inQuery('with', listOf({ ...string, enum: ['a', 'b"c'] }))],
    reply: refTo('Order'),
  },
  listOrders: { route: 'GET /orders', parameters: [inQuery('page', integer)], reply: listOf(refTo('Order')) },
  createOrder: { body: object({ 'lines!': listOf(object({ 'sku!': string, gift: boolean })) }) },
};
const tools = {
  get_order: { operation: 'getOrder', result: { redact: ['secret'] } },
  list_orders: {
    operation: 'listOrders',
    paginate: { by: 'page', into: 'query.page' },
    result: { select: '[].{id: id, by: buyer.login}' },
  },
};

async function describer(settings) {
  const { call } = await load({ ...settings, options: { discovery: 'code' } });
  return async (name, more) => (await call({ name, ...more }, { name: 'describe_tool' })).text;
}

/** What the compiler says of these files, each a module of its own. */
function compilerErrors(texts) {
  const files = Object.fromEntries(texts.map((text, at) => [`${at}.ts`, `${text}\nexport {};`]));
  const compilerOptions = {
    strict: true,
    noEmit: true,
    target: 'es2022',
    module: 'es2022',
    lib: ['es2022'],
    types: [],
  };
  const cwd = folderWith({ ...files, 'tsconfig.json': { compilerOptions } });
  const { stdout, stderr } = spawnSync(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc')], { cwd });
  return `${stdout}${stderr}`;
}

test('a signature has the arguments and the result, after redact and select', async () => {
  const describe = await describer({ operations, schemas, mapping: { tools } });
  expect((await describe('get_order')).split('\n')).toEqual([
    'declare const tools: {',
    '/** Get one order *\\/ from /orders/*. Read-only. */',
    'get_order(args: {',
    '  /** @minimum 1 */',
    '  id: number;',
    '  with?: ("a" | "b\\"c")[];',
    '}): Promise<{id: number; state?: "open" | "paid" | null; buyer?: Buyer; lines?: {"unit-price"?: number; packer?: Buyer}[]; labels?: Record<string, string[]>; payment?: {iban?: string; card?: string}}>;',
    '};',
    'type Buyer = {login: string; boss?: Buyer; secret?: unknown};',
  ]);
  const uses = {
    get_order: '(await tools.get_order({ id: 1 })).buyer?.boss?.login.length;',
    list_orders:
      'const { page_cursor, 0: first } = await tools.list_orders(); first.by?.length; tools.list_orders({ page_cursor });',
    create_order:
      "tools.create_order({ lines: [{ sku: 'a' }] });\n// @ts-expect-error\ntools.create_order({ lines: [{}] });",
  };
  const texts = await Promise.all(Object.entries(uses).map(async ([name, use]) => `${await describe(name)}\n${use}`));
  expect(compilerErrors(texts)).toBe('');
});

test('a huge result is shown nearest first, and the rest by its path', async () => {
  const level = (at) => {
    const fields = Array.from({ length: 60 }, (_, field) => [`field_${at}_${field}`, string]);
    return [`Level${at}`, object({ ...Object.fromEntries(fields), next: refTo(`Level${(at + 1) % 50}`) })];
  };
  const describe = await describer({
    operations: { run: { reply: listOf(refTo('Level0')), body: object({ items: listOf(refTo('Level0')) }) } },
    schemas: Object.fromEntries(Array.from({ length: 50 }, (_, at) => level(at))),
  });
  expect((await describe('run')).split('Promise<')[1]).toMatch(
    /^\{field_0_0.{0,3000}next\?: object.*\n.*\n.*pass its path/,
  );
  expect(await describe('run', { result: 'next.next.next' })).toMatch(/^type Result = \{field_3_0\?: string;/);
  expect(await describe('run', { result: 'nxt' })).toBe('The result of run declares no field nxt. Did you mean next?');
  expect(await describe('run', { argument: 'items.next' })).toMatch(/type Argument = \{\n {2}field_1_0\?: string;/);
});

test('the signatures of a protobuf service compile', async () => {
  const flags = ['--spec', join(ROOT, 'test/adapters/behaviour/shop.proto'), '--target', 'grpc://127.0.0.1:1'];
  const [client, lister] = await Promise.all(
    ['code', 'list'].map((mode) => serveStdio([...flags, '--discovery', mode])),
  );
  const names = (await lister.listTools()).tools.map(({ name }) => name);
  const results = await Promise.all(
    names.map((name) => client.callTool({ name: 'describe_tool', arguments: { name } })),
  );
  const texts = results.flatMap(({ isError, content }) => (isError ? [] : content[0].text));
  expect(texts.length).toBeGreaterThan(5);
  expect(texts.join()).toMatch(/Promise<.*account_?[iI]d\?: string/);
  expect(compilerErrors(texts)).toBe('');
});
