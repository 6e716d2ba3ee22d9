import { expect, test } from 'vitest';
import { callEach, ejectAndBuild, startEjected } from '../../commands/eject/ejected.mjs';
import { project } from '../../commands/orders.mjs';
import { resultJson, serveStdio } from '../../support/cli.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { FARMS, page } from './support.mjs';

const FARM = { __metadata: { etag: 'W/"1"' }, Code: 'a', Name: 'Alder', Phone: '555-0100', Sown: '/Date(0)/' };
const PLAIN = { Code: 'a', Name: 'Alder', Phone: '[redacted]', Sown: '1970-01-01T00:00:00.000Z', etag: 'W/"1"' };

const MAPPING = `version: 1
include: [Farms/list, Farms/get]
defaults: { result: { redact: [Phone] } }
groups:
  - match: Farms/*
    reach: [Harvests]
    fixed: { query.where: [{ field: Tenant, op: eq, value: north }] }
tools:
  add: { operation: Farms/create }
  give: { operation: Farms/update, fixed: { body.Tenant: south } }
  find:
    args: { all: { type: array, items: { type: string } } }
    steps: [{ name: find, operation: Farms/list, each: args.all, fixed: { query.filter: { from: item } } }]
  rename:
    rest: drop
    args: { code: { to: [read.path.Code, write.path.Code] }, name: write.body.Name }
    steps:
      - { name: read, operation: Farms/get }
      - { name: write, operation: Farms/update, fixed: { header.etag: { from: steps.read.etag } } }
`;

async function farms(files = {}, server = '') {
  const upstream = await startUpstream(({ method, url }) => {
    if (url.endsWith('$metadata')) return { body: FARMS[2] };
    if (method !== 'GET') return { status: 204, headers: { etag: 'W/"2"' } };
    return url.includes('Farms(') ? { json: { d: FARM } } : page(2, [FARM]);
  });
  const config = `services:\n  farms: { spec: farms.xml, target: "${upstream.url}", mapping: mapping.yaml, prefix: "" }\n${server}`;
  const all = { 'farms.xml': FARMS[2], 'mapping.yaml': MAPPING, 'rpc2mcp.yaml': config, ...files };
  return { ...upstream, ...project(all, { bare: true }) };
}

test('an ejected server sends the same, and keeps the same boundaries', async () => {
  const { cwd, requests } = await farms();
  const { folder } = await ejectAndBuild([], { cwd });
  const clients = [await serveStdio([], { cwd }), await startEjected(folder)];
  const calls = [
    ['list_farms', { where: [{ field: 'Seeds', op: 'gt', value: '5' }], expand: ['Harvests'] }, [PLAIN]],
    ['get_farms', { Code: 'a' }, PLAIN],
    ['add', { Name: 'Birch' }, { etag: 'W/"2"' }],
    ['give', { Code: 'a', etag: '"1"' }, { etag: 'W/"2"' }],
    ['find', { all: ["Name eq 'a'"] }, [[PLAIN]]],
    ['rename', { code: 'a', name: 'Birch' }, { etag: 'W/"2"' }],
  ];
  for (const [name, args, expected] of calls) {
    const seen = ({ method, url, text, headers }) => [method, url, text, headers['if-match']];
    const [served, ejected] = await callEach(clients, requests, name, args, seen);
    expect([resultJson(served), ejected]).toEqual([expected, served]);
  }
  expect(decodeURIComponent(requests[0].url)).toContain("$filter=Tenant eq 'north' and Seeds gt 5L");
  const before = requests.length;
  const refused = [
    ['list_farms', { expand: ['Owner'] }],
    ['list_farms', { filter: "Phone gt '5'" }],
    ['list_farms', { filter: 'true) or (true' }],
    ['give', { Code: 'a', etag: '*' }],
    ['add', { Name: 'Birch', Tenant: 'south' }],
    ['find', { all: ["Phone gt '5'"] }],
  ];
  for (const [name, args] of refused) expect((await clients[1].callTool({ name, arguments: args })).isError).toBe(true);
  expect(requests.length).toBe(before);
});

test('init gives a project that checks, locks and reports', async () => {
  const { url } = await farms();
  const { run, read, write } = project({}, { bare: true });
  expect((await run(`init --spec ${url}/Sales/$metadata`)).code).toBe(0);
  write('mappings/agri.yaml', read('mappings/agri.yaml').replace(/^( *)# (?!yaml-|include)/gm, '$1'));
  expect((await run('tools')).stdout).toMatch(/list_farms +read/);
  expect((await run('check')).stdout).toContain('0 errors');
  await run('lock');
  expect((await run('diff')).stdout).toContain('No changes.');
  expect((await run('report --out report.html')).stdout).toContain('16 tools');
});

test.each([
  ['a new property', ['<Property Name="Tenant"', '<Property Name="Motto" Type="Edm.String"/>$&'], 0, /safe.*Motto/],
  ['a lost property', ['Name="Hectares"', 'Name="Acres"'], 1, /breaking.*Hectares/],
])('diff judges %s', async (_name, change, code, message) => {
  const { run, write } = await farms();
  await run('lock');
  write('farms.xml', FARMS[2].replace(...change));
  expect(await run('diff')).toMatchObject({ code, stdout: expect.stringMatching(message) });
});
