import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { applyOverlays } from '../../../src/adapters/openapi/document/overlays.ts';
import { DEFAULT_LIMITS } from '../../../src/model/service-settings.ts';
import { folderWith, runCli, serveStdio, toolsOf } from '../../support/cli.mjs';
import { object, openApi, refTo, string } from '../../support/spec.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { loadSpec, sendOptions } from './support.mjs';

const overlayOf = (...actions) => ({ overlay: '1.1.0', info: { title: 'Fixes', version: '1' }, actions });

function overlaid(value, actions, limits) {
  const document = { name: 'api.json', value };
  const overlay = overlayOf(...actions);
  const text = JSON.stringify(overlay, null, 1);
  applyOverlays([{ name: 'fix.json', value: overlay, text }], [document], { ...DEFAULT_LIMITS, ...limits });
  return document.value;
}

describe('actions', () => {
  const shared = { n: 1 };
  test.each([
    [
      'update merges objects',
      { a: { b: { c: 1, d: 2 } } },
      [{ target: '$.a', update: { b: { c: 3, e: 4 } } }],
      { a: { b: { c: 3, d: 2, e: 4 } } },
    ],
    ['update joins lists inside objects', { a: [1] }, [{ target: '$', update: { a: [2] } }], { a: [1, 2] }],
    ['update joins a list to a list', { a: [1] }, [{ target: '$.a', update: [2, 3] }], { a: [1, 2, 3] }],
    [
      'update appends an object or a value',
      { a: [] },
      [
        { target: '$.a', update: { b: 1 } },
        { target: '$.a', update: 2 },
      ],
      { a: [{ b: 1 }, 2] },
    ],
    [
      'update replaces values',
      { a: 1, b: [2] },
      [
        { target: '$.a', update: null },
        { target: '$.b[0]', update: false },
      ],
      { a: null, b: [false] },
    ],
    ['update leaves an empty key alone', { a: { b: 1 } }, [{ target: '$', update: { a: null } }], { a: { b: 1 } }],
    ['update reaches each match once', { a: [[], []] }, [{ target: '$.a[0,0,1]', update: 1 }], { a: [[1], [1]] }],
    [
      'matches share nothing',
      { a: {}, b: {} },
      [
        { target: '$.*', update: { c: [] } },
        { target: '$.a.c', update: 1 },
      ],
      { a: { c: [1] }, b: { c: [] } },
    ],
    [
      'an alias is not changed with its anchor',
      { a: shared, b: shared },
      [{ target: '$.a', update: { n: 2 } }],
      { a: { n: 2 }, b: { n: 1 } },
    ],
    [
      'remove takes keys at any depth',
      { x: 1, a: { x: { x: 2 }, y: 3 } },
      [{ target: '$..x', remove: true }],
      { a: { y: 3 } },
    ],
    [
      'remove takes the items that a filter finds',
      { a: [1, 5, 6, 2, 7] },
      [{ target: '$.a[?@ > 4]', remove: true }],
      { a: [1, 2] },
    ],
    ['remove beats update', { a: {} }, [{ target: '$.a', remove: true, update: { b: 1 } }], {}],
    ['remove: false does nothing', { a: 1 }, [{ target: '$.a', remove: false, 'x-why': 'later' }], { a: 1 }],
    [
      'copy merges an object',
      { a: { x: 1 }, b: { y: 2 } },
      [{ target: '$.b', copy: '$.a' }],
      { a: { x: 1 }, b: { y: 2, x: 1 } },
    ],
    ['copy joins a list, even to itself', { a: [1] }, [{ target: '$.a', copy: '$.a' }], { a: [1, 1] }],
    ['copy replaces a value', { a: 1, b: 2 }, [{ target: '$.b', copy: '$.a' }], { a: 1, b: 1 }],
    [
      'actions in order move a node',
      { a: { x: 1 } },
      [
        { target: '$', update: { b: {} } },
        { target: '$.b', copy: '$.a' },
        { target: '$.a', remove: true },
      ],
      { b: { x: 1 } },
    ],
  ])('%s', (_, before, actions, after) => {
    expect(overlaid(before, actions)).toEqual(after);
  });

  test('__proto__ is a key like any other', () => {
    const value = overlaid({}, [{ target: '$', update: JSON.parse('{"__proto__": {"a": 1}}') }]);
    expect([Object.keys(value), {}.a]).toEqual([['__proto__'], undefined]);
  });

  test('copies that keep doubling the document are stopped', () => {
    const doubling = Array(60).fill({ target: '$.a', copy: '$.a' });
    expect(() => overlaid({ a: [1] }, doubling, { yamlAliasNodes: 1000 })).toThrow(/limits\.yamlAliasNodes/);
  });
});

const API = openApi({ list: { route: 'GET /pets', tags: ['a'] } });
const HEAD = 'overlay: 1.0.0\nactions:\n  - target: $.info\n    update: {target: x}\n';

test.each([
  [
    `${HEAD}  - description: x\n    target: $.paths['/pest'].get\n    remove: true`,
    /fix\.yaml:6: .*matches nothing\. Did you mean \/pets/,
  ],
  [`${HEAD}  - target: $.paths./pets\n    remove: true`, /fix\.yaml:5: .*is not a JSONPath/],
  [`${HEAD}  - target: $.info\n    updaet: {}`, /fix\.yaml:6: .*Did you mean update/],
  [`${HEAD}  - target: $.info`, /fix\.yaml:5: this action does nothing/],
  [`${HEAD}  - remove: true`, /fix\.yaml:5: target is missing/],
  [`${HEAD}  - target: $.info\n    remove: "yes"`, /fix\.yaml:6: remove is not true or false/],
  [
    `${HEAD}  - target: $.info\n    update: {title: {a: 1}}`,
    /fix\.yaml:6: .*title.* is a single value, and update has an object/,
  ],
  [`${HEAD}  - target: $.*\n    update: {}`, /fix\.yaml:5: the target matches a single value and an object/],
  [`${HEAD}  - target: $.info\n    copy: $.info.*`, /fix\.yaml:6: .*matches 3 nodes/],
  [`${HEAD}  - target: $.info\n    copy: $.info\n    update: {}`, /fix\.yaml:5: .*both update and copy/],
  [`${HEAD}  - target: $\n    remove: true`, /fix\.yaml:5: the whole definition/],
  [`${HEAD}  - a: b: c`, /fix\.yaml:5: this is not valid YAML/],
  ['info: {}\noverlay: 2.0.0', /fix\.yaml:2: overlay "2.0.0" is not supported/],
  ['overlay: 1.0.0\nactions: {}', /fix\.yaml:2: the overlay has no list of actions/],
  ['openapi: 3.1.0', /fix\.yaml:1: this is not an overlay/],
])('fault %#', async (text, message) => {
  const folder = folderWith({ 'api.json': API, 'fix.yaml': text });
  const options = { overlays: [join(folder, 'fix.yaml')] };
  await expect(loadSpec(join(folder, 'api.json'), { options })).rejects.toThrow(message);
});

const adding = (operationId) => overlayOf({ target: '$.paths', update: { '/new': { get: { operationId } } } });

test('a change to an overlay reloads the tools', async () => {
  const cwd = folderWith({ 'api.json': API, 'fix.yaml': adding('first') });
  const client = await serveStdio(['--spec', 'api.json', '--overlay', 'fix.yaml'], { cwd });
  const names = async () => (await toolsOf(client)).map(({ name }) => name);
  expect(await names()).toContain('first');
  writeFileSync(join(cwd, 'fix.yaml'), JSON.stringify(adding('second')));
  await vi.waitFor(async () => expect(await names()).toContain('second'), 30_000);
});

describe('several documents', () => {
  const documentWith = (url, field, more) => ({
    ...openApi(
      { [`add_${field}`]: { route: 'POST /items', body: refTo('Item') }, ...more },
      { Item: object({ [field]: string }) },
    ),
    servers: [{ url }],
  });

  test('each keeps its own types and base path, and an overlay may be for one', async () => {
    const upstream = await startUpstream();
    const fix = overlayOf({ target: '$.components.schemas.Item.properties', update: { note: string } });
    const service = { spec: ['a.json', 'b.json'], overlays: 'fix.json', target: upstream.url, prefix: '' };
    const cwd = folderWith({
      'a.json': documentWith('/stock', 'sku'),
      'b.json': documentWith('/crm', 'name'),
      'fix.json': { ...fix, extends: './b.json' },
      'rpc2mcp.yaml': { services: { api: service } },
    });
    const client = await serveStdio([], { cwd });
    const tools = await toolsOf(client);
    const own = tools.filter(({ name }) => name.startsWith('add_'));
    expect(Object.fromEntries(own.map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties)]))).toEqual(
      {
        add_sku: ['sku'],
        add_name: ['name', 'note'],
      },
    );
    await client.callTool({ name: 'add_sku', arguments: { sku: 'T' } });
    await client.callTool({ name: 'add_name', arguments: { name: 'Ada' } });
    expect(upstream.requests.map(({ url, text }) => `${url} ${text}`)).toEqual([
      '/stock/items {"sku":"T"}',
      '/crm/items {"name":"Ada"}',
    ]);
  });

  test('a route that two have at one base path is kept once, with a warning', async () => {
    const cwd = folderWith({ 'a.json': documentWith('/', 'sku'), 'b.json': documentWith('/', 'name') });
    const { stdout, stderr } = await runCli(['tools', '--spec', 'a.json', '--spec', 'b.json'], { cwd });
    expect([/add_sku/.test(stdout), /add_name/.test(stdout)]).toEqual([true, false]);
    expect(stderr).toMatch(/b\.json:\d+: POST \/items is left out, because .*a\.json has it too/);
  });
});

test.each([
  ['/', undefined, 'https://a.test/pets', 0],
  ['v2/', 'http://b.test', 'http://b.test/v2/pets', 0],
  ['/v2', 'http://b.test/beta', 'http://b.test/beta/pets', 1],
])('the basePath %s with the target %s', async (basePath, target, url, warnings) => {
  const folder = folderWith({ 'api.json': { ...API, servers: [{ url: 'https://a.test/v1' }] } });
  const service = await loadSpec(join(folder, 'api.json'), { target, options: { basePath } });
  expect((await service.preview(service.operations[0], {}, sendOptions())).url).toBe(url);
  expect(service.warnings).toHaveLength(warnings);
});
