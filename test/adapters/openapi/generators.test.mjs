// Definitions as generators write them: a router's syntax, references that lead nowhere, noisy ids.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { FieldError } from '../../../src/model/errors.ts';
import { automaticNames } from '../../../src/tools/tool-names.ts';
import { folderWith, runCli } from '../../support/cli.mjs';
import { inPath, integer, load, object, refTo, string } from '../../support/spec.mjs';
import { bodyOf, loadFiles, sent, serviceWith, specWith } from './support.mjs';

describe("a router's syntax", () => {
  const route = (path, ...parameters) => ({ route: `GET ${path}`, parameters });

  test.each([
    ['/a/{v:[0-9]+}', 7, '/a/7'],
    ['/a/{v:\\d{2,4}}/b', 2024, '/a/2024/b'],
    ['/a/{v:[a-z]?}', 'x', '/a/x'],
    ['/a/{v:int}', 7, '/a/7'],
    ['/a/{v:int?}', undefined, '/a'],
    ['/a/{v?}', 'x', '/a/x'],
    ['/{v?}', undefined, '/'],
    ['/a/{{v}}', 'x', '/a/x'],
    ['/a/:v/b', 'x/y', '/a/x%2Fy/b'],
    ['/a/:v(\\d+)', 7, '/a/7'],
    ['/a/:v?', undefined, '/a'],
    ['/a/:w/{v}:run', 'x', '/a/:w/x:run'],
    ['/a/<int:v>', 7, '/a/7'],
    ['/a/{v:.+}', 'x/y', '/a/x%2Fy'],
    ['/a/{v=*}', 'x/y', '/a/x%2Fy'],
    ['/v1/{v=farms/*}/barns', 'farms/a b', '/v1/farms/a%20b/barns'],
    ['/v1/{v=**}', 'x/y', '/v1/x/y'],
    ['/a/{**v}', 'x/y', '/a/x/y'],
    ['/a/{v:path}', 'x/y', '/a/x/y'],
    ['/a/*v', 'x/y', '/a/x/y'],
    ['/a/{v+}', '/x//y/', '/a/%2Fx/%2Fy%2F'],
  ])('%s with %j', async (path, v, url) => {
    expect((await sent(route(path, inPath('v')), { path: v === undefined ? {} : { v } })).url).toBe(url);
  });

  test.each([
    ['farms/[^/]+', 'farms/1', '/farms/1'],
    ['^(?:farms|ranches)/[^/]+$', 'farms/1', '/farms/1'],
    ['^[^/]+$', 'a', '/a'],
    ['^\\w+(/\\w+)?$', 'group/project', '/group%2Fproject'],
    ['^(\\d+|\\w+/\\w+)$', 'group/project', '/group%2Fproject'],
    ['^arn:aws:iam::\\d+:role/.+', 'arn:aws:iam::1:role/a', '/arn%3Aaws%3Aiam%3A%3A1%3Arole%2Fa'],
  ])('slashes stay only where the pattern %s demands them', async (pattern, v, url) => {
    expect((await sent(route('/{v}', inPath('v', { ...string, pattern })), { path: { v } })).url).toBe(url);
  });

  test.each(['admin/farms/1', 'farms/1/secrets', 'farms/..'])('%s cannot reach another route', async (v) => {
    const { send, requests } = await serviceWith(route('/{v}', inPath('v', { ...string, pattern: 'farms/[^/]+' })));
    await expect(send({ path: { v } })).rejects.toThrow(FieldError);
    expect(requests).toEqual([]);
  });

  test('an optional segment cannot be skipped for a later one', async () => {
    const { send } = await serviceWith(route('/a/{year?}/{month?}'));
    await expect(send({ path: { month: 5 } })).rejects.toMatchObject({ path: ['path', 'year'] });
  });

  test("the key stays the operation's selector, and its variable keeps its old names", async () => {
    const operations = { bill: route('/bills/{id:[0-9]+}', inPath('id', integer)) };
    const { call, schema, requests } = await load({
      operations,
      mapping: { tools: { run: { operation: 'GET /bills/{id:[0-9]+}' } } },
    });
    expect(schema.properties).toEqual({ id: integer });
    for (const args of [{ id: 7 }, { id_0_9: '7' }]) await call(args);
    expect(requests.map(({ url }) => url)).toEqual(['/bills/7', '/bills/7']);
  });
});

describe('a reference that leads nowhere', () => {
  test('costs a field and a parameter their types, with one warning', async () => {
    const parameters = [{ in: 'query', name: 'q', schema: refTo('Gone') }];
    const body = object({ 'sku!': string, extras: refTo('Gone') });
    const { call, refusal, requests, logged } = await load({ operations: { run: { body, parameters } } });
    await call({ sku: 'TEA', extras: { a: [1] }, q: 'x' });
    expect(requests).toMatchObject([{ url: '/run?q=x', text: '{"sku":"TEA","extras":{"a":[1]}}' }]);
    expect(await refusal({})).toMatch(/sku/);
    expect(logged).toEqual([expect.stringMatching(/api\.json:\d+: \$ref "#\/components\/schemas\/Gone".*any value/)]);
  });

  test('an unescaped slash in a name is still found', async () => {
    const definitions = { 'Page«in/out»': string };
    const { resolveRef, logged } = await loadFiles({ 'api.json': { swagger: '2.0', definitions } });
    expect([resolveRef('#/definitions/Page«in/out»'), logged]).toEqual([string, []]);
  });

  test.each([
    ['is missing', {}, 1],
    ['is empty', { 'b.yaml': '' }, 1],
    ['is cut short', { 'b.yaml': 'Other: {type: str' }, 1],
    ['lacks the target', { 'b.yaml': 'Other: {}' }, 1],
    ['is whole', { 'b.yaml': 'Name: {}' }, 0],
  ])('a reload can tell that another file %s', async (_, files, count) => {
    const body = object({ a: { $ref: 'b.yaml#/Name' }, b: refTo('Gone') });
    const service = await loadFiles({ 'api.json': specWith(bodyOf('application/json', body)), ...files });
    expect(service.unresolved).toHaveLength(count);
  });
});

const documentOf = (ids) => {
  const paths = {};
  for (const [route, operationId] of Object.entries(ids)) {
    const [method, path] = route.split(' ');
    paths[path] = { ...paths[path], [method.toLowerCase()]: { operationId } };
  }
  return { openapi: '3.1.0', paths };
};

describe('tool names', () => {
  const namesOf = async (ids) => {
    const { operations } = await loadFiles({ 'api.json': documentOf(ids) });
    return [...automaticNames(operations, '', []).values()];
  };

  test.each([
    [{ 'GET /orders': 'listUsingGET', 'GET /users': 'listUsingGET_1' }, 'list_orders list_users'],
    [{ 'GET /orders/{id}': 'getById_2' }, 'get_orders_by_id'],
    [{ 'GET /api/barns/{barn_id}': 'read_barn_api_barns__barn_id__get' }, 'read_barn'],
    [
      { 'GET /cats': 'CatsController_findAll', 'GET /v1/b': 'LibraryService_GetBook' },
      'cats_find_all library_get_book',
    ],
    [{ 'POST /api/v1/coupons': '7c1d09be55aa4f3e8b20d6e4f1a9c377' }, 'post_coupons'],
    [{ 'GET /users/:id': '获取用户ID', 'POST /users/deleteAll': undefined }, 'get_users_by_id users_delete_all'],
    [{ 'GET /ping': 'handleUsingGET', 'POST /ping': 'handleUsingPOST' }, 'handle_get handle_post'],
    [{ 'GET /v1/pets': 'listPets', 'GET /v2/pets': 'listPets' }, 'list_pets_v1 list_pets_v2'],
    [{ 'GET /pets': 'getPet', 'GET /pets/{name}': 'getPet' }, 'get_pet get_pet_by_name'],
    [{ 'POST /silos': 'api_silos_post', 'GET /silos/{id}': 'v1_silos__id__get' }, 'post_silos get_silos_by_id'],
    [{ 'PUT /silos': 'admin_silos_put', 'POST /login': 'login_login_post' }, 'admin_silos_put login'],
    [{ 'GET /api/v1/silos/': 'api_v1_silos_list', 'GET /api-keys': 'api_keys_list' }, 'silos_list api_keys_list'],
    [{ 'GET /a': 'shop.controllers.carts.find', 'GET /v{version}/silos': undefined }, 'carts_find get_silos'],
    [{ 'GET /a': 'getOAuthClient', 'POST /sys/seal': undefined }, 'get_oauth_client post_sys_seal'],
    [{ 'GET /tools': 'searchTools' }, 'search_tools_get'],
    [
      { 'GET /a': 'listAdmissionregistrationV1ValidatingAdmissionPolicyBinding' },
      'list_admissionregistration_v1_policy_binding',
    ],
  ])('of %j', async (ids, names) => {
    expect(await namesOf(ids)).toEqual(names.split(' '));
    const reversed = Object.fromEntries(Object.entries(ids).reverse());
    expect((await namesOf(reversed)).sort()).toEqual(names.split(' ').sort());
  });

  test('a mapping finds an operation by its name, or by that of an earlier release', async () => {
    const operations = {
      listUsingGET: { route: 'GET /orders' },
      tidy: { route: 'POST /a' },
      tidy_1: { route: 'POST /b' },
    };
    const mapping = { tools: { list_using_get: { title: 'Old' }, tidy_b: { title: 'New' } } };
    const { tools } = await load({ operations, mapping });
    expect(tools.map(({ name }) => name).sort()).toEqual(['list_using_get', 'tidy_a', 'tidy_b']);
  });
});

test.each([
  ['GET /Admin/Stock/Clear', 'Stock-Clear', undefined, 'removes'],
  ['GET /admin/stock/clear', 'getAdminStockClear', undefined, 'removes'],
  ['GET /user/del/{id}', undefined, undefined, 'removes'],
  ['GET /cache/deleteall', undefined, undefined, 'removes'],
  ['GET /api.php?action=save', undefined, undefined, 'changes'],
  ['GET /a', 'findOrCreateUser', undefined, 'changes'],
  ['GET /deleteditems', undefined, undefined, 'reads'],
  ['GET /a/{id}/delete', 'getDeleteStatus', undefined, 'reads'],
  ['GET /trips/{id}/stop', undefined, 'Lists the stops.', 'reads'],
  ['GET /bulk_send', 'BulkSend_GetLists', undefined, 'reads'],
  ['POST /documents/delete-batch', undefined, undefined, 'removes'],
  ['POST /v1/{name}:batchDelete', undefined, undefined, 'removes'],
  ['POST /a', 'list.remove', undefined, 'removes'],
  ['POST /sys/seal', 'seal', undefined, 'removes'],
  ['POST /sys/step-down', 'leader-step-down', undefined, 'removes'],
  ['POST /node/{id}/drain', 'UpdateNodeDrain', undefined, 'removes'],
  ['POST /a', 'PostAllocationStop', undefined, 'removes'],
  ['POST /backups/{id}:restore', undefined, undefined, 'removes'],
  ['POST /sys/unseal', 'unseal', undefined, 'changes'],
  ['POST /trips/{id}/stop', 'addStop', undefined, 'changes'],
  ['GET /jobs/{id}', 'triggerJob', undefined, 'changes'],
  ['GET /stock/sync', undefined, undefined, 'changes'],
  ['GET /sys/seal-status', 'seal-status', undefined, 'reads'],
  ['GET /jobs/{id}/trigger', 'getTrigger', undefined, 'reads'],
  ['GET /merge_requests', undefined, undefined, 'reads'],
  ['GET /jobs/{id}/run', undefined, undefined, 'changes'],
  ['GET /a', 'runJob', undefined, 'changes'],
  ['GET /run', 'run', undefined, 'reads'],
  ['GET /a', 'busStop', undefined, 'reads'],
  ['POST /deleted/search', 'searchDeleted', undefined, 'changes'],
])('%s (%s, %s) %s', async (route, operationId, summary, effect) => {
  const { operations } = await loadFiles({ 'api.json': specWith({ route, operationId, summary }) });
  expect(operations[0].traits).toMatchObject({ readOnly: effect === 'reads', destructive: effect === 'removes' });
});

test.each([
  ['login', ['save', 'login']],
  ['signIn', ['save_doc', 'sign_in']],
])('a lone verb beside the id %s gives the names %j', async (other, names) => {
  const post = (operationId) => ({ post: { operationId } });
  const cwd = folderWith({ 'api.json': { openapi: '3.0.3', paths: { '/doc': post('save'), '/in': post(other) } } });
  const { stdout } = await runCli(['tools', '--spec', 'api.json'], { cwd });
  expect(stdout.match(/^[a-z_]+(?= )/gm)).toEqual(names);
});

describe('check', () => {
  const findingsOf = async (document, service, rule) => {
    const cwd = folderWith({
      'api.json': document,
      'rpc2mcp.yaml': { services: { api: { spec: 'api.json', target: 'http://127.0.0.1:1', ...service } } },
      'fixed.yaml': { defaults: { add: { 'header.X-Key': string }, fixed: { 'header.X-Key': 'k' } } },
    });
    const { stdout } = await runCli(['check', '--format', 'json', '--config', join(cwd, 'rpc2mcp.yaml')]);
    return JSON.parse(stdout).findings.filter((finding) => !rule || finding.rule === rule);
  };

  test('it names what would go wrong in a call', async () => {
    const deep = { properties: { a: { items: { properties: { b: { $ref: '#/definitions/Gone' } } } } } };
    const parameters = [
      { in: 'path', name: 'id', type: 'string' },
      { in: 'body', name: 'body', schema: deep },
    ];
    const paths = { '/shop/items': { post: { operationId: 'addUsingPOST', summary: 'Add.', parameters } } };
    const findings = await findingsOf({ swagger: '2.0', basePath: '/shop', paths });
    expect(Object.fromEntries(findings.map(({ rule, reason }) => [rule, reason]))).toMatchObject({
      'dangling-reference': expect.stringContaining('Gone'),
      'unplaced-parameter': expect.stringContaining('no {id}'),
      'repeated-base-path': expect.stringContaining('/shop/shop'),
    });
  });

  const securitySchemes = {
    key: { type: 'apiKey', in: 'header', name: 'X-Key' },
    token: { type: 'http', scheme: 'bearer' },
  };
  const login = { operation: 'signIn', set: { 'header.X-Key': { from: 'reply.key' } } };
  test.each([
    [[{ key: [] }], {}, 1],
    [[{ key: [] }, {}], {}, 0],
    [[{ key: [] }], { auth: { bearer: 'secret-1' } }, 1],
    [[{ key: [] }, { token: [] }], { auth: { bearer: 'secret-1' } }, 0],
    [[{ key: [], token: [] }], { auth: { apiKey: { value: 'secret-1' } } }, 1],
    [[{ key: [] }], { headers: { 'x-key': 'secret-1' } }, 0],
    [[{ key: [] }], { mapping: 'fixed.yaml' }, 0],
    [[{ key: [] }], { auth: { login } }, 0],
  ])('the requirement %j with %j lacks %i credentials', async (security, service, count) => {
    const paths = { '/login': { post: { operationId: 'signIn' } } };
    const document = specWith({ security, root: { paths, components: { securitySchemes } } });
    expect(await findingsOf(document, service, 'missing-credential')).toHaveLength(count);
  });
});
