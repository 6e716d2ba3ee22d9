import { create, toBinary } from '@bufbuild/protobuf';
import { FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt';
import { describe, expect, test } from 'vitest';
import { grpcError, startGrpcServer, status } from '../../support/grpc-server.mjs';
import { loadProtos, loadService } from '../../support/grpc-service.mjs';

const proto = (text) => `syntax = "proto3";\n${text}`;
const fieldsOf = (service) => Object.keys(service.bodySchema('Get').properties);

describe('an import by Go module path', () => {
  const PLACE = proto('package geo; message Place { string city = 1; }');
  const shop = (path) =>
    proto(`package shop; import "${path}"; service Shop { rpc Get(geo.Place) returns (geo.Place); }`);

  test.each([
    ['example.com/acme/store/proto/geo/place.proto', { 'proto/geo/place.proto': PLACE }],
    [
      'example.com/acme/store/v2/place.proto',
      { 'place.proto': PLACE, 'go.mod': 'module example.com/acme/store/v2\r\n' },
    ],
    ['example.com/other/place.proto', { 'vendor/example.com/other/place.proto': PLACE }],
  ])('finds %s', async (path, files) => {
    const service = await loadProtos({ 'proto/shop/shop.proto': shop(path), ...files });
    expect([fieldsOf(service), service.warnings]).toEqual([['city'], []]);
  });

  test('finds a bundled file', async () => {
    const service = await loadProtos({
      'a.proto': proto(`import "example.com/tools/validate/validate.proto";
        import "example.com/tools/google/protobuf/empty.proto";
        message M { string s = 1 [(validate.rules).string.min_len = 2]; }
        service S { rpc Get(M) returns (google.protobuf.Empty); }`),
    });
    expect([service.bodySchema('Get').properties.s.minLength, service.warnings]).toEqual([2, []]);
  });

  test('does not take a namesake beside the file for it', async () => {
    const loading = loadProtos({ 'shop.proto': shop('example.com/other/place.proto'), 'place.proto': PLACE });
    await expect(loading).rejects.toThrow(/shop\.proto:2: the import .* was not found.*geo\.Place.*--import/);
  });
});

test('an absent file that only declares options costs nothing else', async () => {
  const service = await loadProtos({
    'a.proto': proto(`import "gogoproto/gogo.proto";
      import "google/api/field_behavior.proto";
      option (gogoproto.info) = { title: "a;]" tags: ["x", "y"] nested { a: 1 } };
      message M {
        // The first.
        string a = 1 [(gogoproto.nullable) = false, (google.api.field_behavior) = REQUIRED, (gogoproto.tag).x = "b,c"];
        string b = 2 [(gogoproto.nullable) = false];
        string c = 3 [deprecated = true,
                      (gogoproto.nullable) = true];
        reserved 9;
      }
      service S { rpc Get(M) returns (M) { option (gogoproto.scope) = "read"; } }`),
  });
  expect(service.bodySchema('Get')).toMatchObject({
    required: ['a'],
    properties: { a: { description: 'The first.' }, b: {}, c: { deprecated: true } },
  });
  expect(service.warnings).toEqual([
    expect.stringMatching(/a\.proto:2: the import "gogoproto\/gogo.proto" was not found/),
  ]);
});

describe('reflection', () => {
  const REFLECTION = proto(`package grpc.reflection.v1;
    message Question { oneof about { string file = 3; string symbol = 4; string services = 7; } }
    message Answer { Files files = 4; Services services = 6; }
    message Files { repeated bytes file = 1; }
    message Services { repeated Named service = 1; }
    message Named { string name = 1; }
    service ServerReflection { rpc ServerReflectionInfo(stream Question) returns (stream Answer); }`);
  const file = (fields) => Buffer.from(toBinary(FileDescriptorProtoSchema, create(FileDescriptorProtoSchema, fields)));
  const text = (name, number) => ({ name, number, type: 9, label: 1 });
  const placeFile = (name) =>
    file({ name, package: 'geo', messageType: [{ name: 'Place', field: [text('city', 1)] }] });
  const shopFile = (imported, typeName = '.geo.Place') =>
    file({
      name: 'shop.proto',
      package: 'shop',
      dependency: [imported],
      messageType: [{ name: 'Query', field: [{ name: 'at', number: 1, type: 11, label: 1, typeName }, text('q', 2)] }],
      service: [{ name: 'Shop', method: [{ name: 'Get', inputType: '.shop.Query', outputType: '.shop.Query' }] }],
    });

  /** A server that answers the first question of a stream, and ends the stream at one that it cannot answer. */
  async function reflected(answers) {
    function* ServerReflectionInfo(question) {
      const files = answers[question.file ?? question.symbol];
      if (question.services) yield { services: { service: [{ name: 'shop.Shop' }] } };
      else if (files) yield { files: { file: files } };
      else throw grpcError(status.NOT_FOUND, 'unknown');
    }
    const { target } = await startGrpcServer({ protos: { 'r.proto': REFLECTION }, handlers: { ServerReflectionInfo } });
    return loadService({ target });
  }

  test.each([
    ['gives a type under another path', { 'geo.Place': [placeFile('place.proto')] }],
    ['knows a file only by the end of its path', { 'place.proto': [placeFile('place.proto')] }],
    ['answers with a file of another name', { 'geo/place.proto': [placeFile('x.proto')] }],
    [
      'sends a placeholder',
      { 'geo/place.proto': [file({ name: 'geo/place.proto' })], 'geo.Place': [placeFile('p.proto')] },
    ],
    ['has two files of one name', { 'geo.Place': [placeFile('shop.proto')] }],
  ])('that %s is read whole', async (_quirk, answers) => {
    const service = await reflected({ 'shop.Shop': [shopFile('geo/place.proto')], ...answers });
    const place = service.resolveRef(service.bodySchema('Get').properties.at.$ref);
    expect([Object.keys(place.properties), service.warnings]).toEqual([['city'], []]);
  });

  test('a placeholder does not hide a bundled file', async () => {
    const name = 'google/protobuf/timestamp.proto';
    const service = await reflected({ 'shop.Shop': [shopFile(name, '.google.protobuf.Timestamp'), file({ name })] });
    expect(service.bodySchema('Get').properties.at.format).toBe('date-time');
  });

  test('a type that is described nowhere costs only its field', async () => {
    const service = await reflected({ 'shop.Shop': [shopFile('geo/place.proto')] });
    expect(fieldsOf(service)).toEqual(['q']);
    expect(service.warnings).toEqual([
      expect.stringMatching(/the field shop\.Query\.at is left out.*geo\.Place.*--spec/),
    ]);
  });
});
