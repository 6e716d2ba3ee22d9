import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Project } from '../../src/app/project.ts';
import { oldAutomaticNames } from '../../src/tools/old-names.ts';
import { loadFiles } from '../adapters/openapi/support.mjs';
import { folderWith, withoutReader } from '../support/cli.mjs';
import { load, openApi } from '../support/spec.mjs';

const routed = (routes) => Object.fromEntries(Object.entries(routes).map(([id, route]) => [id, { route }]));

// Every expected name was printed by release 0.2.0, in edition 1 and then 2.
test.each([
  [{ listUsingGET_1: 'GET /users' }, [['list_using_get_1', 'list_users']]],
  [{ api_barns_post: 'POST /barns' }, [['api_barns_post', 'api']]],
  [{ '0a1b2c3d4e5f6a7b': 'GET /api/bills/{id:[0-9]+}' }, [['op_0a1b2c3d4e5f6a7b', 'get_bills_by_id']]],
  [
    { tidy: 'POST /a', tidy_1: 'POST /b' },
    [
      ['tidy', 'tidy_a'],
      ['tidy_1', 'tidy_b'],
    ],
  ],
  [
    { listAdmissionregistrationV1ValidatingAdmissionPolicyBinding: 'GET /a' },
    [['list_admission_policy_binding_f302df', 'list_admissionregistration_v1_policy_binding']],
  ],
])('%j had the names %j', async (routes, names) => {
  const { operations } = await loadFiles({ 'api.json': openApi(routed(routes)) });
  expect([...oldAutomaticNames(operations, 'openapi', '', []).values()]).toEqual(names);
});

test('a gRPC method had the words of its service and its own', () => {
  const operations = [{ id: 'net.v1.gNOIService/Reboot' }, { id: 'Service/Ping' }];
  expect([...oldAutomaticNames(operations, 'grpc', 'p', []).values()]).toEqual([
    ['p_g_noi_reboot'],
    ['p_service_ping'],
  ]);
});

/** The first was `get_role` in edition 1, which is the second's name now. */
const SWAPPED = routed({ getRole: 'GET /roles/{id}', getRole_1: 'GET /roles' });
const BARNS = routed({ listUsingGET: 'GET /barns', removeUsingDELETE: 'DELETE /barns' });

test('a current name wins in a mapping, with a warning', async () => {
  const { call, requests, logged } = await load({
    operations: SWAPPED,
    mapping: { tools: { get_role: { title: 'Role' } } },
  });
  await call({}, { name: 'get_role' });
  expect(requests[0].url).toBe('/roles');
  expect(logged).toEqual([
    expect.stringMatching(/yaml:\d+: get_role means GET \/roles, but meant GET \/roles\/\{id\}/),
  ]);
});

test('an entry whose name has moved stops the load if it protects something, until it says which it means', async () => {
  const loading = (more) => load({ operations: SWAPPED, mapping: { tools: { get_role: { confirm: true, ...more } } } });
  await expect(loading()).rejects.toThrow(/yaml:\d+: get_role means GET \/roles, .*`operation: "GET \/roles\/\{id\}"`/);
  expect((await loading({ operation: 'GET /roles/{id}' })).logged).toEqual([]);
});

test('a login names its operation by an old name', async () => {
  const { call, requests } = await load({
    operations: routed({ loginUsingPOST: 'POST /sessions', run: 'GET /r' }),
    service: { auth: { login: { operation: 'login_using_post', set: { 'header.X-Key': { from: 'reply.key' } } } } },
    answer: () => ({ json: { key: 'key-of-the-session' } }),
  });
  await call();
  expect(requests.map(({ url }) => url)).toEqual(['/sessions', '/r']);
});

describe('a toolset', () => {
  const namesIn = async (project) => withoutReader(await project.endpoint('t').listTools()).map(({ name }) => name);
  async function membersOf(t, ...definitions) {
    const services = Object.fromEntries(definitions.map((_, at) => [`s${at}`, { spec: `${at}.json`, prefix: '' }]));
    const files = Object.fromEntries(definitions.map((operations, at) => [`${at}.json`, openApi(operations)]));
    const folder = folderWith({ ...files, 'rpc2mcp.yaml': { services, toolsets: { t } } });
    const project = await Project.open({ config: join(folder, 'rpc2mcp.yaml') });
    try {
      await project.load();
      return await namesIn(project);
    } finally {
      await project.close();
    }
  }

  test.each([
    [{ exclude: ['*_using_delete'] }, BARNS, ['list_barns']],
    [{ exclude: ['remove_barns'] }, BARNS, ['list_barns']],
    [{ include: ['list_using_get'] }, BARNS, ['list_barns']],
    [{ include: ['*_using_*'] }, BARNS, []],
    [{ include: ['get_role'] }, SWAPPED, ['get_role']],
    [{ exclude: ['get_role'] }, SWAPPED, []],
  ])('%j', async (toolset, operations, names) => {
    expect(await membersOf(toolset, operations)).toEqual(names);
  });

  test('knows the hash that a name had where two services gave it', async () => {
    const two = [routed({ listUsingGET: 'GET /barns' }), routed({ listUsingGET: 'GET /cows' })];
    expect(await membersOf({ exclude: ['list_using_get_648af6'] }, ...two)).toEqual(['list_cows']);
    expect(await membersOf({ include: ['list_using_get_648af6'] }, ...two)).toEqual(['list_barns']);
    expect(await membersOf({ include: ['list_using_get'] }, ...two)).toEqual([]);
  });
});

describe('a name that changed since edition 2', () => {
  const operations = routed({ api_barns_post: 'POST /barns', gNOIPing: 'GET /ping', run: 'GET /r' });

  test.each([
    ['api', '/barns'],
    ['api_barns_post', '/barns'],
    ['g_noi_ping', '/ping'],
  ])('%s keeps its entry and its rules, with no second tool beside it', async (name, url) => {
    const tools = { [name]: { fixed: { 'header.X-Rule': 'kept' } } };
    const { call, requests, project } = await load({ operations, mapping: { tools } });
    await call({}, { name });
    expect([requests[0].url, requests[0].headers['x-rule']]).toEqual([url, 'kept']);
    expect(withoutReader(await project.endpoint().listTools())).toHaveLength(3);
  });

  test('is known for two gRPC services of one name', async () => {
    const proto = (version) =>
      `syntax = "proto3"; package farm.${version}; message M {} service BarnService { rpc Get(M) returns (M); }`;
    const s = { spec: ['v1.proto', 'v2.proto'], prefix: '', target: 'grpc://127.0.0.1:9' };
    const folder = folderWith({
      'v1.proto': proto('v1'),
      'v2.proto': proto('v2'),
      'rpc2mcp.yaml': { services: { s }, toolsets: { t: { exclude: ['barn_get_bc9bcf'] } } },
    });
    const project = await Project.open({ config: join(folder, 'rpc2mcp.yaml') });
    onTestFinished(() => project.close());
    await project.load();
    expect(withoutReader(await project.endpoint('t').listTools()).map(({ name }) => name)).toEqual(['barn_get_v2']);
  });

  test('stays out of a toolset', async () => {
    const { project } = await load({ operations, config: { toolsets: { t: { exclude: ['api', 'g_noi_*'] } } } });
    expect(withoutReader(await project.endpoint('t').listTools()).map(({ name }) => name)).toEqual(['run']);
  });
});
