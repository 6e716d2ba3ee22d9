import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { Project } from '../../../src/app/project.ts';
import { diffProject, lockProject } from '../../../src/commands/lock/index.ts';
import { DESPITE_STALE_MAPPINGS, restoreMapping } from '../../../src/commands/lock/restore/index.ts';
import { folderWith, runCli, serveStdio } from '../../support/cli.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { json, object, parameter, string } from '../orders.mjs';

const api = (paths) => ({ openapi: '3.0.3', info: { title: 'Shop', version: '1' }, paths });
const get = (operationId, ...parameters) => ({ get: { operationId, parameters } });
const post = (operationId, fields, ...parameters) => ({
  post: { operationId, parameters, requestBody: json(object(fields)) },
});
const listOf = (fields) => ({ type: 'array', items: object(fields) });
const strings = (count) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`f${at}`, string()]));
const service = (name, more) => ({ spec: `${name}.json`, target: 'http://127.0.0.1:9', ...more });

/** Locks `before` under `mapping`, moves to `after`, and saves what is restored. A second run must change nothing. */
async function restore({ before, after, mapping = 'version: 1\n', edited = mapping, prefix = '' }) {
  const cwd = folderWith({
    'rpc2mcp.yaml': { services: { shop: service('shop', { mapping: 'mapping.yaml', prefix }) } },
    'shop.json': api(before),
    'mapping.yaml': mapping,
  });
  const using = async (run, options) => {
    const project = await Project.open({ config: join(cwd, 'rpc2mcp.yaml'), needsSecrets: false, ...options });
    await project.load();
    return run(project).finally(() => project.close());
  };
  const lock = await using(lockProject);
  writeFileSync(join(cwd, 'shop.json'), JSON.stringify(api(after ?? before)));
  const run = (text) => {
    writeFileSync(join(cwd, 'mapping.yaml'), text);
    return using((project) => restoreMapping(project, lock, {}), DESPITE_STALE_MAPPINGS);
  };
  const { text, remaining, fault } = await run(edited);
  expect((await run(text)).text).toBe(text);
  if (!fault)
    expect((await using((project) => diffProject(project, lock))).filter((c) => c.breaking)).toEqual(remaining);
  const left = remaining.map(({ kind, tool, argument = '' }) => `${kind} ${tool} ${argument}`.trim());
  return { text, tools: parse(text).tools, left, fault };
}

test('tools get their names back without the prefix, also where they swapped them', async () => {
  const { tools, left } = await restore({
    prefix: 'shop',
    before: { '/a': get('getOrder'), '/b': get('getBill'), '/c': get('getStock') },
    after: { '/a': get('getBill'), '/b': get('getOrder'), '/c': get('getStock'), '/d': get('getLabel') },
  });
  expect([tools, left]).toEqual([{ get_order: { operation: 'GET /a' }, get_bill: { operation: 'GET /b' } }, []]);
});

test('entries keep their rules and comments, and follow their operation', async () => {
  const entry = (operation) => `  open: { operation: ${operation}, fixed: { query.state: "\${STATE}" } } # ours\n`;
  const { text, left } = await restore({
    before: { '/a': get('listAll', parameter('query', 'state')) },
    after: { '/a': get('search', parameter('query', 'state')) },
    mapping: `# Orders\ntools:\n${entry('listAll')}  list_all:\n    title: All\n`,
  });
  expect(text).toBe(`# Orders\ntools:\n${entry('GET /a')}  list_all:\n    title: All\n    operation: GET /a\n`);
  expect(left).toEqual([]);
});

test('an argument whose name a new field took gets it back, inside lists and steps too', async () => {
  const shape = (more) => ({ lines: listOf({ item: object({ sku: string() }), ...more }), id: string() });
  const { tools, left } = await restore({
    before: { '/a': post('place', shape()) },
    after: { '/a': post('place', shape({ item_sku: string() }), parameter('query', 'id')) },
    mapping: `tools:
  place: { args: { items: body.lines } }
  twice:
    rest: keep
    steps: [{ name: first, operation: place, when: args.id }]
`,
  });
  const inner = { item_sku: 'item.sku' };
  expect(tools.place.args).toEqual({ items: { to: 'body.lines', args: inner }, id: 'body.id' });
  expect(tools.twice.args).toEqual({ lines: { to: 'first.body.lines', args: inner }, id: 'first.body.id' });
  expect(left).toEqual([]);
});

test('arguments that are now folded are listed again, although an expression reads one', async () => {
  const { tools, left } = await restore({
    before: { '/a': post('place', { to: object({ city: string() }) }) },
    after: { '/a': post('place', { to: object({ city: string(), ...strings(60) }) }) },
    mapping: 'tools:\n  place: { fixed: { header.X-City: { from: args.to_city } }, confirm: "To {to_city}?" }\n',
  });
  expect([tools.place.args, left]).toEqual([{ to_city: 'body.to.city' }, []]);
});

test('an argument that was folded is one argument again', async () => {
  const body = (count) => ({ to: object({ city: string(), at: object({ zip: string() }), ...strings(count) }) });
  const { tools, left } = await restore({
    before: { '/a': post('place', body(60)) },
    after: { '/a': post('place', body(20)) },
  });
  expect(tools.place.args.to).toMatchObject({ to: 'body.to' });
  expect(left.filter((change) => !/[ .]f\d+$/.test(change))).toEqual([]);
});

test('a body keeps its media type', async () => {
  const put = (...types) => ({
    post: {
      operationId: 'save',
      requestBody: { content: Object.fromEntries(types.map((type) => [type, { schema: object({ a: string() }) }])) },
    },
  });
  const form = 'application/x-www-form-urlencoded';
  const { tools, left } = await restore({
    before: { '/a': put(form) },
    after: { '/a': put(form, 'application/json') },
  });
  expect([tools, left]).toEqual([{ save_a: { operation: 'POST /a', contentType: form } }, []]);
});

test('the variables of a route are told by their place', async () => {
  const route = (id, a, b) => ({ [`/a/{${a}}/{${b}}`]: get(id, parameter('path', a), parameter('path', b)) });
  const { tools } = await restore({ before: route('read', 'shop', 'id'), after: route('fetch', 'at', 'order') });
  expect(tools).toEqual({ read_a: { operation: 'GET /a/{at}/{order}', args: { shop: 'path.at', id: 'path.order' } } });
});

test('what the mapping itself excludes, hides, fixes, drops or renames stays so', async () => {
  const fields = ['a', 'b', 'c'].map((name) => parameter('query', name));
  const edited = `exclude: [gone]
groups: [{ match: one, hide: [query.a], fixed: { query.b: x } }]
tools:
  one: { args: { see: query.c } }
  other: { operation: two }
  three: { rest: drop, args: { a: query.a, b: query.b } }
`;
  const before = { '/0': get('gone'), '/1': get('one', ...fields), '/2': get('two'), '/3': get('three', ...fields) };
  const { text, left } = await restore({ before, edited });
  expect(text).toBe(edited);
  expect(left).toEqual([
    'tool-removed gone',
    'argument-removed one a',
    'argument-removed one b',
    'argument-renamed one c',
    'argument-removed three c',
    'tool-renamed two',
  ]);
});

test('an entry that no longer fits is named', async () => {
  const { fault } = await restore({
    before: { '/a': get('one', parameter('query', 'a')) },
    after: { '/a': get('one') },
    mapping: 'tools:\n  one:\n    hide: [query.a]\n',
  });
  expect(fault.message).toMatch(/mapping\.yaml:3: query\.a/);
});

test('the command prints the mapping of one service, and says on stderr what still breaks', async () => {
  const { url, requests } = await startUpstream();
  const config = (mapping) => ({ services: { shop: service('shop', { target: url, mapping }), crm: service('crm') } });
  const cwd = folderWith({
    'rpc2mcp.yaml': config(),
    'shop.json': api({ '/a': get('getOrder') }),
    'crm.json': api({ '/a': get('getOrder'), '/b': get('getBill') }),
  });
  const save = (file, content) => writeFileSync(join(cwd, file), JSON.stringify(content));
  const mappingOf = (...flags) => runCli(['diff', '--format', 'mapping', ...flags], { cwd });
  await runCli(['lock'], { cwd });
  const crm = JSON.parse(readFileSync(join(cwd, 'crm.json'), 'utf8'));
  save('shop.json', api({ '/a': get('readOrder') }));
  save('crm.json', api({ '/a': get('getOrder') }));
  const [unnamed, ofCrm, ofShop] = await Promise.all([
    mappingOf(),
    mappingOf('--service', 'crm'),
    mappingOf('--service', 'shop'),
  ]);
  expect(unnamed).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('--service: shop, crm') });
  expect(ofCrm).toMatchObject({
    code: 1,
    stdout: 'version: 1\n',
    stderr: expect.stringContaining('crm_get_bill: removed'),
  });
  expect(ofShop).toEqual({ code: 0, stdout: 'version: 1\ntools:\n  get_order:\n    operation: GET /a\n', stderr: '' });

  writeFileSync(join(cwd, 'shop.yaml'), ofShop.stdout);
  save('rpc2mcp.yaml', config('shop.yaml'));
  save('crm.json', crm);
  const client = await serveStdio(['--locked'], { cwd });
  await client.callTool({ name: 'shop_get_order', arguments: {} });
  expect(requests.map((request) => request.url)).toEqual(['/a']);
});
