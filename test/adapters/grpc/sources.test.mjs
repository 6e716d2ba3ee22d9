import { join } from 'node:path';
import { fromBinary, toBinary } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { BUILT_IN_ADAPTERS } from '../../../src/adapters/index.js';
import { chooseAdapter } from '../../../src/app/load-definition.js';
import { SetupError, UnavailableError } from '../../../src/model/errors.js';
import { folderWith } from '../../support/cli.mjs';
import { descriptorSet, startGrpcServer } from '../../support/grpc-server.mjs';
import { loadProtos, loadService } from '../../support/grpc-service.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { KITCHEN, KITCHEN_HANDLERS } from './kitchen.mjs';

const PING = 'service Pinger { rpc Ping(Note) returns (Note); }';
const proto3 = (body) => `syntax = "proto3";\npackage demo;\n${body}\n`;
const failure = (loading) => loading.then(() => expect.unreachable()).catch((error) => error);

/** Every operation with every schema that it reaches. */
function surface(service) {
  const schemas = {};
  const follow = (key, value) => {
    if (key === '$ref' && !(value in schemas)) {
      schemas[value] = service.resolveRef(value);
      JSON.stringify(schemas[value], follow);
    }
    return value;
  };
  const operations = service.operations.map((operation) => ({
    id: operation.id,
    traits: operation.traits,
    input: JSON.stringify(operation.input(), follow),
    wire: operation.wireFormat(),
  }));
  return { operations, schemas };
}

test.each([
  { target: 'GRPCS://host' },
  { specs: ['A.PROTO'] },
  { specs: ['https://host.invalid/api.binpb?ref=main'] },
  { specs: ['set.protoset'], target: 'http://host' },
])('%j is gRPC, with nothing read', async (settings) => {
  expect((await chooseAdapter({ specs: [], ...settings }, BUILT_IN_ADAPTERS, {})).name).toBe('grpc');
});

describe('every source gives the same operations', () => {
  test.each(['v1', 'v1alpha', 'node'])('reflection, %s', async (reflection) => {
    const server = await startGrpcServer({ protos: KITCHEN, handlers: KITCHEN_HANDLERS, reflection });
    const service = await loadService({ target: server.target });
    expect(surface(service)).toEqual(surface(await loadProtos(KITCHEN)));
    expect(service.warnings).toEqual(reflection === 'node' ? [expect.stringContaining('lacks comments')] : []);
    const sent = { part: { a: { part_number: 'p' } }, maybe: 0, wait: '90s', extra: { a: [1, null] } };
    expect((await service.call('Echo', sent)).body.value).toMatchObject(sent);
  });

  test('a descriptor set', async () => {
    const folder = folderWith({ 'set.binpb': descriptorSet(KITCHEN) });
    const service = await loadService({ specs: [join(folder, 'set.binpb')] });
    expect(surface(service)).toEqual(surface(await loadProtos(KITCHEN)));
    expect(service.operation('Echo')).toMatchObject({
      id: 'lab.v1.KitchenService/Echo',
      nameWords: 'kitchen echo',
      description: 'Gives the message back.',
    });
  });

  test('a descriptor set that leaves out the common imports', async () => {
    const folder = folderWith({ 'set.pb': descriptorSet(KITCHEN, '--exclude-imports') });
    expect(surface(await loadService({ specs: [join(folder, 'set.pb')] }))).toEqual(surface(await loadProtos(KITCHEN)));
  });

  test('.proto files at a URL', async () => {
    const { url } = await startUpstream((request) => {
      const body = KITCHEN[request.url.replace('/protos/', '')];
      return body ? { body } : { status: 404, json: {} };
    });
    const service = await loadService({ specs: [`${url}/protos/lab/v1/kitchen.proto`] });
    expect(surface(service)).toEqual(surface(await loadProtos(KITCHEN)));
  });
});

describe('.proto files', () => {
  test('imports come from import folders, and every file read is listed', async () => {
    const folder = folderWith({
      'api/a.proto': proto3(`import "notes/note.proto";\n${PING}`),
      'vendor/notes/note.proto': proto3('message Note {} service Unrelated { rpc No(Note) returns (Note); }'),
    });
    const service = await loadService({
      specs: [join(folder, 'api/a.proto')],
      options: { imports: [join(folder, 'vendor')] },
    });
    expect(service.operations.map(({ id }) => id)).toEqual(['demo.Pinger/Ping']);
    expect(service.files).toEqual([join(folder, 'api/a.proto'), join(folder, 'vendor/notes/note.proto')]);
  });

  test('two files of one name, and a file both named and imported, load together', async () => {
    const folder = folderWith({
      'a/api.proto': proto3(`import "../note.proto";\n${PING}`),
      'b/api.proto': proto3('import "../note.proto"; service Other { rpc Pong(Note) returns (Note); }'),
      'note.proto': proto3('message Note {}'),
    });
    const service = await loadService({
      specs: ['a/api.proto', 'b/api.proto', 'note.proto'].map((name) => join(folder, name)),
    });
    expect(service.operations.map(({ id }) => id).sort()).toEqual(['demo.Other/Pong', 'demo.Pinger/Ping']);
    expect(service.warnings).toEqual([]);
  });

  test('a BOM, CRLF, an odd file name and a commented-out import change nothing', async () => {
    const text = proto3(`// import "gone.proto";\nmessage Note {\n// Some\n// words.\nstring text = 1; }\n${PING}`);
    const service = await loadProtos({ 'My API.PROTO': `\uFEFF${text.replaceAll('\n', '\r\n')}` });
    expect(service.bodySchema('Ping').properties.text.description).toBe('Some words.');
    expect(service.warnings).toEqual([]);
  });

  test('edition 2024 and a missing weak import load', async () => {
    const modern = `edition = "2024"; import option "google/api/field_behavior.proto";
      message Note { string text = 1 [(google.api.field_behavior) = REQUIRED]; } ${PING}`;
    expect((await loadProtos({ 'a.proto': modern })).bodySchema('Ping').required).toEqual(['text']);
    const weak = await loadProtos({ 'a.proto': proto3(`import weak "gone.proto"; message Note {} ${PING}`) });
    expect(weak.warnings).toEqual([]);
  });

  test('relative imports and options without their import lose nothing', async () => {
    const service = await loadProtos({
      'rpc.proto': proto3(`import "./note.proto";
        service Pinger {
          // Pings.
          rpc Ping(Note) returns (Note) { option (google.api.http) = { get: "/ping" }; }
        }`),
      'note.proto': proto3('message Note {}'),
    });
    expect(service.operation('Ping')).toMatchObject({ description: 'Pings.', traits: { readOnly: true } });
    expect(service.warnings).toEqual([expect.stringMatching(/rpc\.proto: uses \(google\.api\.http\) without/)]);
  });

  test('what only proto-loader reads still loads and works, with a warning', async () => {
    const protos = {
      'a.proto': proto3(`enum Kind { A = 1; B = 2; }
        message Note { string text = 1 [(nobody.knows) = true]; map<string, Kind> kind = 2; int64 id = 3; }
        ${PING}`),
    };
    const { target, specs } = await startGrpcServer({ protos, handlers: { Ping: (note) => note } });
    const service = await loadService({ target, specs });
    expect(service.warnings).toEqual([expect.stringMatching(/a\.proto:\d: .*loses comments/)]);
    const sent = { text: 'hi', kind: { x: 'B' }, id: '9007199254740993' };
    expect((await service.call('Ping', sent)).body.value).toEqual(sent);
  });
});

describe('a wrong definition is named with its remedy', () => {
  test.each([
    ['a syntax error', proto3(`message Note {\n  string text = ;\n}\n${PING}`), /a\.proto:4: /],
    ['an unknown type', proto3(`message Note {\n\n  Nope text = 1;\n}\n${PING}`), /a\.proto:5: .*Nope/],
    ['a missing import', proto3('import "lost/types.proto";'), /a\.proto:3: .*"lost\/types\.proto".*--import/],
    ['no service', proto3('message Note {}'), /a\.proto: this definition has no gRPC service/],
    ['UTF-16', Buffer.from(proto3(PING), 'utf16le'), /a\.proto: this is not UTF-8/],
  ])('%s', async (_name, text, message) => {
    const error = await failure(loadProtos({ 'a.proto': text }));
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toMatch(message);
  });

  test('a file at a URL imports from its own origin only', async () => {
    const other = await startUpstream(() => ({ body: proto3('message Note {}') }));
    const body = proto3(`import "${other.url}/note.proto";\n${PING}`);
    const home = await startUpstream(({ url }) => (url === '/a.proto' ? { body } : { status: 404, json: {} }));
    await expect(loadService({ specs: [`${home.url}/a.proto`] })).rejects.toThrow(
      /a\.proto:3: the import .* was not found/,
    );
    expect(other.requests).toEqual([]);
  });

  test('an error in an imported file names that file', async () => {
    const protos = { 'a.proto': proto3(`import "b.proto";\n${PING}`), 'b.proto': proto3('message Note { oops }') };
    await expect(loadProtos(protos)).rejects.toThrow(/rpc2mcp-\w+.b\.proto:3: /);
  });

  test('a temporary folder that cannot be written', async () => {
    const folder = folderWith(KITCHEN);
    for (const name of ['TMPDIR', 'TEMP']) vi.stubEnv(name, join(folder, 'missing'));
    onTestFinished(() => void vi.unstubAllEnvs());
    await expect(loadService({ specs: [join(folder, 'lab/v1/kitchen.proto')] })).rejects.toThrow('Point TMPDIR');
  });

  test('a file that is no descriptor set', async () => {
    await expect(loadProtos({ 'a.pb': 'hello' })).rejects.toThrow(/a\.pb: this is neither .* FileDescriptorSet/);
  });

  test('an OpenAPI file with a gRPC target', async () => {
    await expect(loadProtos({ 'a.yaml': 'openapi: 3.1.0' })).rejects.toThrow(/For OpenAPI, give an http:/);
  });

  test('a descriptor set without one of its own imports', async () => {
    const set = fromBinary(FileDescriptorSetSchema, descriptorSet(KITCHEN));
    set.file = set.file.filter(({ name }) => name !== 'lab/common/parts.proto');
    const loading = loadProtos({ 'a.pb': Buffer.from(toBinary(FileDescriptorSetSchema, set)) });
    await expect(loading).rejects.toThrow(/they lack lab\/common\/parts\.proto.*--include_imports/);
  });

  test('a server without reflection', async () => {
    const { target } = await startGrpcServer({ protos: KITCHEN, handlers: KITCHEN_HANDLERS });
    const error = await failure(loadService({ target }));
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toMatch(/does not offer gRPC reflection.*--spec/);
  });

  test('a server that is down may come back, so it is no setup error', async () => {
    const { target, close } = await startGrpcServer({ protos: KITCHEN, handlers: KITCHEN_HANDLERS });
    close();
    expect(await failure(loadService({ target }))).toBeInstanceOf(UnavailableError);
  });

  test('a definition past its limit', async () => {
    const limits = { definitionBytes: 500 };
    await expect(loadProtos(KITCHEN, { limits })).rejects.toThrow('limits.definitionBytes');
    const { target } = await startGrpcServer({ protos: KITCHEN, handlers: KITCHEN_HANDLERS, reflection: 'v1' });
    await expect(loadService({ target, limits })).rejects.toThrow('limits.definitionBytes');
  });

  test.each([
    [{ target: '127.0.0.1:50051' }, 'grpc://127.0.0.1:50051'],
    [{ target: 'grpc://127.0.0.1:1/base' }, 'nothing else'],
    [{ target: 'grpc://127.0.0.1:1', tls: { ca: 'ca.pem' } }, 'Use grpcs://127.0.0.1:1'],
    [{ options: { imports: ['no-such-folder'] } }, 'no-such-folder: there is no such folder'],
    [{ authEntries: [{ kind: 'apiKey', value: 'k' }] }, 'auth.apiKey.header'],
  ])('the settings %j', async (settings, message) => {
    await expect(loadProtos(KITCHEN, settings)).rejects.toThrow(message);
  });
});
