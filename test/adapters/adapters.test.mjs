import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { load, optionsOf } from '../../src/index.ts';
import { folderWith, runCli } from '../support/cli.mjs';
import { descriptorSet } from '../support/grpc-server.mjs';
import { openApi } from '../support/spec.mjs';
import { startUpstream } from '../support/upstream.mjs';

async function open(options) {
  const gateway = await load(options);
  onTestFinished(() => gateway.close());
  return gateway;
}
const namesOf = async (options) =>
  (await (await open(options)).listTools()).map(({ name }) => name).filter((name) => name !== 'read_result');
const configWith = (service, files) =>
  join(
    folderWith({
      'rpc2mcp.yaml': { services: { s: { prefix: '', ...service } } },
      'api.json': openApi({ ping: {} }),
      ...files,
    }),
    'rpc2mcp.yaml',
  );

test('a definition of any name is told by its content, wherever its version key stands', async () => {
  const proto = 'syntax = "proto3"; message M {} service Bell { rpc Ring(M) returns (M); }';
  const late = { info: { description: 'x'.repeat(10_000) }, paths: openApi({ ping: {} }).paths, openapi: '3.0.0' };
  const folder = folderWith({ set: descriptorSet({ 'bell.proto': proto }), late });
  expect(await namesOf({ service: { spec: join(folder, 'set') } })).toEqual(['bell_ring']);
  expect(await namesOf({ service: { spec: join(folder, 'late') } })).toEqual(['ping']);
});

test('a URL is fetched once, with specHeaders that no call gets', async () => {
  const { url, requests } = await startUpstream(({ url: path }) => ({
    json: path === '/docs' ? openApi({ ping: {} }) : {},
  }));
  const gateway = await open({ service: { spec: `${url}/docs`, target: url, specHeaders: { 'X-Token': 'for-docs' } } });
  await gateway.callTool('ping', {});
  expect(requests.map(({ url: path, headers }) => [path, headers['x-token']])).toEqual([
    ['/docs', 'for-docs'],
    ['/ping', undefined],
  ]);
});

test.each([['{"item": []}'], ['<html></html>'], ['plain words']])('%s gets the list of what is read', async (text) => {
  const spec = join(folderWith({ spec: text }), 'spec');
  await expect(load({ service: { spec } })).rejects.toThrow(
    /spec: .*grpc \(.proto files.*soap \(WSDL 1.1\).*openapi \(Swagger/,
  );
});

test.each([
  [{ protocol: 'corba' }, /rpc2mcp.yaml:\d+: .*protocol: expected grpc or/],
  [{ protocol: 'grpc' }, /cannot be read from JSON/],
  [{ soap: { port: 'P' } }, /soap has no effect on a service of the protocol openapi/],
  [{ soap: { prot: 'P' } }, /rpc2mcp.yaml:\d+: unknown key prot.*port/],
  [{ proxy: 'proxy:3128' }, /rpc2mcp.yaml:\d+: the proxy is not a URL/],
])('%j is refused', async (keys, message) => {
  await expect(load({ config: configWith({ spec: 'api.json', ...keys }) })).rejects.toThrow(message);
});

test("a program's adapter gets its declared keys: checked, located, as typed and masked", async () => {
  const keys = {
    queue: {
      type: 'section',
      keys: { version: { type: 'text' }, wait: { type: 'duration' }, maps: { type: 'paths' } },
    },
  };
  const authKinds = { ticket: { type: 'secret' } };
  let seen;
  const load = async (settings, { secrets }) => {
    seen = { ...optionsOf(keys, settings), masked: secrets.mask(settings.options.ticket) };
    return { operations: [], files: [], warnings: [], close: async () => {} };
  };
  const folder = folderWith({
    'rpc2mcp.yaml':
      'services:\n  s:\n    target: mq://a:1,b:2\n    queue: {version: 1.10, wait: 2s, maps: a.map}\n    auth: {ticket: open-sesame}',
  });
  const adapter = { name: 'mq', schemes: ['mq'], selfDescribing: ['mq'], keys, authKinds, load };
  await open({ config: join(folder, 'rpc2mcp.yaml'), adapters: [adapter] });
  expect(seen).toMatchObject({
    queue: { version: '1.10', wait: 2000, maps: [join(folder, 'a.map')] },
    masked: '***',
  });
});

test('the library takes a parsed document', async () => {
  const spec = openApi({ listUsingGET_1: { route: 'GET /pets' } });
  expect(await namesOf({ service: { spec } })).toEqual(['list_pets']);
  spec.components.schemas.Loop = spec.components;
  await expect(load({ service: { spec } })).rejects.toThrow(/bundled, and not dereferenced/);
});

test('tls.verify: false is logged at each start and is a finding, as is a missing credential', async () => {
  const secured = {
    ...openApi({ ping: {} }),
    security: [{ key: [] }],
    components: { securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'X-Key' } } },
  };
  const rulesOf = async (keys, ...flags) => {
    const { stdout } = await runCli([
      'check',
      '--json',
      '--config',
      configWith({ spec: 'api.json', ...keys }, { 'api.json': secured }),
      ...flags,
    ]);
    return JSON.parse(stdout).findings.map(({ rule }) => rule);
  };
  expect(await rulesOf({ tls: { verify: false } })).toEqual(
    expect.arrayContaining(['unverified-tls', 'missing-credential']),
  );
  expect(await rulesOf({ headers: { 'x-key': '${KEY}' } })).not.toContain('missing-credential');
  expect(await rulesOf({}, '--ignore', 'missing-credential')).not.toContain('missing-credential');
  const logged = [];
  await open({
    config: configWith({ spec: 'api.json', tls: { verify: false } }),
    log: ({ message }) => logged.push(message),
  });
  expect(logged).toEqual([expect.stringContaining('tls.verify is false')]);
});

test('init and eject carry the new keys, and copy no password', async () => {
  const overlay = {
    overlay: '1.0.0',
    info: { title: 'Fix', version: '1' },
    actions: [{ target: '$.info', update: { title: 'Shop' } }],
  };
  const cwd = folderWith({ 'specs/api.json': openApi({ ping: {} }), 'fix.json': overlay });
  const flags = [
    '--spec',
    'specs/api.json',
    '--overlay',
    'fix.json',
    '--proxy',
    'http://ada:hunter22@127.0.0.1:1',
    '--protocol',
    'openapi',
  ];
  expect((await runCli(['init', ...flags], { cwd })).code).toBe(0);
  const config = readFileSync(join(cwd, 'rpc2mcp.yaml'), 'utf8');
  expect(config).toMatch(/protocol: openapi\n.*\n +overlays: fix.json\n[\s\S]*proxy: "http:\/\/\$\{\w+\}@127.0.0.1:1"/);
  expect((await runCli(['eject', '--out', 'out', ...flags], { cwd })).code).toBe(0);
  const services = readFileSync(join(cwd, 'out/src/services.ts'), 'utf8');
  expect(services).toMatch(/overlays: join\(specs, "service\/fix.json"\),[\s\S]*proxy: /);
  expect(JSON.parse(readFileSync(join(cwd, 'out/specs/service/fix.json'), 'utf8'))).toEqual(overlay);
  expect(config + services).not.toContain('hunter22');
});
