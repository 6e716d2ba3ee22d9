import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { startGrpcServer } from '../support/grpc-server.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { json, object, orders, parameter, project, string } from './orders.mjs';

const PROTO =
  'syntax = "proto3"; package kv; message Pair { string key = 1; } service Store { rpc Put(Pair) returns (Pair); }';
const empty = (files) => project(files, { bare: true });

function legacy() {
  const reply = (data) => ({ 200: json(object({ success: { type: 'boolean' }, errorMsg: string(), data })) });
  const spec = orders();
  spec.components.securitySchemes = { key: { type: 'apiKey', in: 'header', name: 'X-Key' } };
  spec.paths['/orders'].get.parameters.push(parameter('query', 'cursor'));
  spec.paths['/orders'].get.responses = reply(
    object({ rows: { type: 'array', items: object({ phone: string() }) }, nextCursor: string() }),
  );
  spec.paths['/exports'] = {
    post: {
      operationId: 'startExport',
      requestBody: json(object({ password: string() })),
      responses: reply(object({ taskId: string() })),
    },
  };
  const state = { type: 'string', enum: ['RUNNING', 'FINISHED', 'ERROR'] };
  spec.paths['/exports/{taskId}'] = {
    get: { operationId: 'getExport', parameters: [parameter('path', 'taskId')], responses: reply(object({ state })) },
  };
  return spec;
}

test('the starter mapping spells out short arguments, and passes check', async () => {
  const here = empty({ 'specs/orders.json': orders() });
  const { host } = await here.json('init --spec specs/orders.json --target http://127.0.0.1:1 --out mcp');
  expect(host.mcpServers.orders.args.slice(1)).toEqual(['serve', '--config', join(here.cwd, 'mcp/rpc2mcp.yaml')]);
  expect(parse(here.read('mcp/rpc2mcp.yaml')).services.orders.spec).toBe('../specs/orders.json');
  const { title } = orders().info;
  expect(parse(here.read('mcp/rpc2mcp.yaml')).server).toEqual({ title, instructions: `These tools call ${title}.` });
  expect(parse(here.read('mcp/mappings/orders.yaml')).tools.create_order.args).toMatchObject({
    customer_name: 'body.customer.name',
    city: 'body.customer.address.city',
    zip_code: 'body.customer.address.zipCode',
    lines: { to: 'body.lines[]', args: { sku: 'product.sku' } },
  });
  for (const file of ['mcp/rpc2mcp.yaml', 'mcp/mappings/orders.yaml']) {
    const [, schema] = /^# yaml-language-server: \$schema=(.+)/.exec(here.read(file));
    expect(JSON.parse(here.read(join(file, '..', schema))).title).toMatch(/^rpc2mcp/);
  }
  expect((await here.run('check --config mcp/rpc2mcp.yaml')).code).toBe(0);
});

test('every suggestion works once its # is removed', async () => {
  const here = empty({ 'shop.json': legacy() });
  expect((await here.json('init --spec shop.json')).variables).toEqual(['SHOP_API_KEY']);
  for (const file of ['rpc2mcp.yaml', 'mappings/shop.yaml'])
    here.write(file, here.read(file).replace(/^( *)# (?!yaml-)/gm, '$1'));
  const { defaults, tools } = parse(here.read('mappings/shop.yaml'));
  expect(defaults.result).toEqual({ ok: 'success', error: '{message: errorMsg}', select: 'data', redact: ['phone'] });
  expect(tools.list_orders.paginate).toEqual({ items: 'data.rows', next: 'data.nextCursor', into: 'query.cursor' });
  expect(tools.delete_order.confirm).toBe(true);
  expect(tools.start_export).toMatchObject({
    fixed: { 'body.password': '${SHOP_PASSWORD}' },
    wait: {
      operation: 'getExport',
      with: { 'path.taskId': { from: 'reply.data.taskId' } },
      until: "data.state == 'FINISHED'",
    },
  });
  expect((await here.json('check')).errors).toBe(0);
});

test('an operation without the common envelope is exempted from it', async () => {
  const spec = legacy();
  spec.paths['/health'] = { get: { operationId: 'health', responses: { 200: json(object({ up: string() })) } } };
  const here = empty({ 'shop.json': spec });
  await here.run('init --spec shop.json');
  const { defaults, groups } = parse(here.read('mappings/shop.yaml').replace(/^( *)# (?!yaml-)/gm, '$1'));
  expect(defaults.result.ok).toBe('success');
  expect(groups).toEqual([{ match: ['GET /health'], result: { ok: null, error: null, select: null } }]);
});

test('secrets on the command line become references', async () => {
  const here = empty({ 'orders.json': orders() });
  const { stdout } = await here.run(
    'init --spec orders.json --header X-Api-Key:hunter22 --header X-Source:bot --target http://127.0.0.1:1/?token=hunter22',
  );
  expect(parse(here.read('rpc2mcp.yaml')).services.orders).toMatchObject({
    headers: { 'X-Api-Key': '${ORDERS_X_API_KEY}', 'X-Source': 'bot' },
    target: 'http://127.0.0.1:1/?token=${ORDERS_TOKEN}',
  });
  expect(stdout).not.toContain('hunter22');
});

test("a definition's text stays text", async () => {
  const spec = orders();
  const names = ['${HOME}', '$${HOME}', 'a: b #c', 'null', '"\n- x', '\u2028\u0085', '*'];
  spec.info.title = 'T\ninclude: []';
  spec.paths = {
    '/a/${HOME}': {
      post: {
        operationId: '${HOME}',
        summary: 'S\r\nexclude: ["*"]\u2028x: 1',
        requestBody: json(object(Object.fromEntries(names.map((name) => [name, string()])))),
      },
    },
  };
  const here = empty({ 'odd.json': spec });
  await here.run('init --spec odd.json');
  expect(Object.keys(parse(here.read('mappings/odd.yaml')))).toEqual(['version', 'tools']);
  await here.run('lock');
  const [tool] = Object.values(JSON.parse(here.read('rpc2mcp.lock.json')).tools);
  expect(Object.values(tool.arguments).filter(({ to }) => to.startsWith('body'))).toHaveLength(names.length);
  expect((await here.run('check')).code).toBe(0);
});

test('several definitions become prefixed services', async () => {
  const here = empty({ 'a/openapi.json': orders(), 'b/openapi.json': orders(), 'store.proto': PROTO });
  const { services } = await here.json('init --spec a/openapi.json --spec b/openapi.json --spec store.proto');
  expect(services.map(({ name }) => name)).toEqual(['orders', 'orders2', 'store']);
  const { tools } = await here.json('tools');
  expect(tools.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['orders_get_order', 'orders2_get_order', 'store_store_put']),
  );
});

test('a server with reflection needs no spec', async () => {
  const { target } = await startGrpcServer({
    protos: { 'store.proto': PROTO },
    handlers: { Put: (pair) => pair },
    reflection: 'v1',
  });
  const here = empty();
  await here.run(`init --target ${target} --name kv`);
  expect(parse(here.read('mappings/kv.yaml')).tools.store_put).toEqual({
    operation: 'kv.Store/Put',
    args: { key: 'body.key' },
  });
  expect((await here.json('check')).errors).toBe(0);
});

test('each protocol takes one target, and each service one name', async () => {
  const here = empty({ 'orders.json': orders(), 'store.proto': PROTO });
  const init = 'init --spec orders.json --spec store.proto --target http://127.0.0.1:1 --target grpc://127.0.0.1:2';
  const refusal = (text) => ({ code: 2, stderr: expect.stringContaining(text) });
  expect(await here.run(`${init} --target http://127.0.0.1:3`)).toMatchObject(
    refusal('more than one is given for HTTP'),
  );
  expect(await here.run(`${init} --name a --name b --name c`)).toMatchObject(refusal('3 names for 2 services'));
  await here.run(init);
  expect(Object.values(parse(here.read('rpc2mcp.yaml')).services).map(({ target }) => target)).toEqual([
    'http://127.0.0.1:1',
    'grpc://127.0.0.1:2',
  ]);
});

test('one file in the way stops every file, unless forced', async () => {
  const here = empty({ 'orders.json': orders(), 'mappings/orders.yaml': 'mine' });
  expect(await here.run('init --spec orders.json')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--force'),
  });
  expect(readdirSync(here.cwd).sort()).toEqual(['mappings', 'orders.json']);
  expect(here.read('mappings/orders.yaml')).toBe('mine');
  expect((await here.run('init --spec orders.json --force')).code).toBe(0);
  expect(existsSync(join(here.cwd, 'rpc2mcp.yaml'))).toBe(true);
});

/** Serves `state.spec` to a caller with a token, and no operations to any other. */
async function definitionServer(state) {
  const { url, requests } = await startUpstream(({ headers }) => ({
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ ...state.spec, servers: [{ url: '/v1' }], ...(!headers['x-token'] && { paths: {} }) }),
  }));
  return { url, requests, spec: `${url}/v1/api.json` };
}

test('a definition from a URL is saved, and changes only when it is renewed', async () => {
  const state = { spec: orders() };
  const { url, spec } = await definitionServer(state);
  const here = empty();
  const refused = await here.run(`init --spec ${spec}`);
  expect([refused.code, refused.stderr, readdirSync(here.cwd)]).toEqual([
    2,
    expect.stringContaining('credentials'),
    [],
  ]);
  const { stdout } = await here.run(`init --spec ${spec} --header X-Token:hunter22`);
  expect(stdout).toContain('rpc2mcp init --renew');
  expect(stdout.trim().split('\n').at(-1)).toContain('rpc2mcp learn');
  expect(parse(here.read('rpc2mcp.yaml')).services.orders).toMatchObject({
    spec: 'specs/orders.json',
    specSource: spec,
    target: url,
  });
  state.spec = legacy();
  expect((await here.run('init --renew')).code).toBe(2);
  expect(here.read('specs/orders.json')).not.toContain('/exports');
  expect((await here.run('init --renew', { ORDERS_X_TOKEN: 'hunter22' })).stdout).toContain('Renewed');
  expect(here.read('specs/orders.json')).toContain('/exports');
});

test('a live URL stays live, and check names its unset variable without sending it', async () => {
  const { spec, requests } = await definitionServer({ spec: orders() });
  const here = empty({
    'rpc2mcp.yaml': `services:\n  orders:\n    spec: ${spec}\n    headers: { X-Token: "\${SHOP_TOKEN}" }\n`,
  });
  expect((await here.run('check')).stdout).toContain('rpc2mcp.yaml:4: note unset-variable: SHOP_TOKEN is not set');
  expect(requests.map(({ headers }) => headers['x-token'])).toEqual([undefined]);
  await here.run(`init --spec ${spec} --header X-Token:hunter22 --force`);
  expect(parse(here.read('rpc2mcp.yaml')).services.orders.spec).toBe(spec);
});

test('a large service gets its main tools spelled out, one style of names, and a short check', async () => {
  const operation = (operationId, ...parameters) => ({
    operationId,
    parameters: [parameter('query', 'pretty'), parameter('query', 'ownerName'), ...parameters].slice(
      0,
      operationId.endsWith('2') ? 1 : 9,
    ),
    responses: { 200: { description: 'OK' } },
  });
  const id = parameter('path', 'farmId');
  const paths = Object.fromEntries(
    Array.from({ length: 40 }, (_, at) => [
      `/auth/self/n${at}`,
      { post: { ...operation(`lookUp${at}Self2`), tags: [`t${at}`] } },
    ]),
  );
  paths['/farms'] = { get: operation('listFarms'), post: operation('createFarm') };
  paths['/farms/{farmId}'] = { get: operation('getFarm', id), delete: operation('deleteFarm', id) };
  const here = empty({ 'shop.json': { ...orders(), paths } });
  await here.run('init --spec shop.json');
  const text = here.read('mappings/shop.yaml');
  expect(Object.keys(parse(text).tools)).toEqual(
    expect.arrayContaining(['list_farms', 'create_farm', 'get_farm', 'delete_farm']),
  );
  expect(parse(text).tools.get_farm.args).toEqual({ farmId: 'path.farmId', ownerName: 'query.ownerName' });
  expect(text).toContain('#   hide: [query.pretty]');
  const { stdout } = await here.run('check');
  expect(stdout).toContain('warning missing-description, 44 times');
  expect(stdout.split('\n').length).toBeLessThan(20);
});

test('a resource that other tools refer to is a main one, however deep it lies', async () => {
  const paths = {};
  const add = (path, field) => {
    const [read, write] = [
      { summary: 'Read.' },
      { summary: 'Write.', requestBody: json(object({ [field]: string() })) },
    ];
    paths[path] = { get: read, post: write };
    paths[`${path}/{id}`] = { parameters: [parameter('path', 'id')], get: read, delete: { summary: 'Delete.' } };
  };
  for (const noun of 'barns carts dogs eggs farms goats hens inns jars'.split(' ')) add(`/${noun}`, 'policies');
  add('/sys/policies/acl', 'rules');
  const here = empty({ 'shop.json': { ...orders(), paths } });
  await here.run('init --spec shop.json');
  expect(here.read('mappings/shop.yaml').match(/## \w+ \/sys\/policies/g)).toHaveLength(4);
});
