import { expect, test } from 'vitest';
import { automaticNames } from '../../../src/tools/tool-names.ts';
import { loadProtos } from '../../support/grpc-service.mjs';
import { KITCHEN } from './kitchen.mjs';

const load = (imports, body) =>
  loadProtos({
    'a.proto': `syntax = "proto3"; package demo; ${imports.map((name) => `import "${name}.proto";`).join('')}\n${body}`,
  });

test('each kind of field has its schema, and a type is always the same object', async () => {
  const service = await loadProtos(KITCHEN);
  const body = service.bodySchema('Echo');
  expect(body).toMatchObject({
    additionalProperties: false,
    'x-aliases': { displayName: 'display_name', byNumber: 'by_number' },
    'x-exclusive': [{ fields: ['text', 'piece', 'nothing'], required: false }],
    properties: {
      unsigned: { type: 'integer', format: 'uint32' },
      zigzag: { type: 'integer', format: 'int64' },
      boxed: { type: 'integer', format: 'int64' },
      blob: { type: 'string', format: 'byte' },
      colour: { type: 'string', enum: ['COLOUR_UNSPECIFIED', 'RED', 'GREEN'] },
      by_number: { type: 'object', additionalProperties: { type: 'string' }, description: 'Its keys are integers.' },
      nothing: { type: 'object', maxProperties: 0 },
      at: { type: 'string', format: 'date-time' },
      wait: { type: 'string', description: expect.stringContaining('5m') },
      extra: { type: 'object', additionalProperties: true },
      packed: { type: 'object', description: expect.stringContaining('@type') },
    },
  });
  expect(body.properties.anything).toEqual({});
  expect(service.resolveRef(body.properties.child.$ref)).toBe(body);
  expect(service.operation('Echo').output().properties.huge.type).toBe('string');
  expect(service.bodySchema('Sum')).toMatchObject({
    required: ['messages'],
    properties: { messages: { type: 'array' } },
  });
  expect(service.operations.map(({ traits }) => traits.streaming)).toEqual(['none', 'server', 'client', 'both']);
  expect(service.operation('Echo').wireFormat()).toMatchObject({
    'lab.v1.Sink.part': 'map<string, lab.common.Part> = 15',
    'lab.common.Size.height': 'fixed32 = 2',
    'lab.common.Colour.RED': '1',
  });
});

test('comments become descriptions', async () => {
  const service = await load(
    ['google/api/field_behavior', 'google/protobuf/duration'],
    `message Note {
      // Required. How long to keep it.
      google.protobuf.Duration d = 4 [(google.api.field_behavior) = REQUIRED];
      // Required. The [Note][demo.Note] to keep,
      // on two lines. (-- api-linter: off --)
      // buf:lint:ignore FIELD_LOWER_SNAKE_CASE
      string a = 1;
      string b = 2; // Optional. After the field.
      /**
       * In a block
       */
      Mood c = 3 [deprecated = true];
      enum Mood { MOOD_UNSPECIFIED = 0; // Unknown.
        // All is well. Really.
        GOOD = 1; }
    }
    service Notes { rpc Keep(Note) returns (Note); }`,
  );
  expect(service.bodySchema('Keep').properties).toMatchObject({
    a: { description: 'Required: The Note to keep, on two lines.' },
    d: { description: 'A duration such as 30s or 5m: How long to keep it.' },
    b: { description: 'After the field.' },
    c: { description: 'In a block. GOOD: All is well.', deprecated: true },
  });
});

test('field_behavior gives required and read-only fields, but an update needs only its key', async () => {
  const service = await load(
    ['google/api/annotations', 'google/api/field_behavior', 'google/protobuf/field_mask', 'google/type/money'],
    `message Book {
      string name = 1 [(google.api.field_behavior) = OUTPUT_ONLY];
      string title = 2 [(google.api.field_behavior) = IMMUTABLE, (google.api.field_behavior) = REQUIRED];
      oneof source { string url = 3 [(google.api.field_behavior) = REQUIRED]; string text = 4 [(google.api.field_behavior) = REQUIRED]; }
      google.type.Money price = 5 [(google.api.field_behavior) = OUTPUT_ONLY];
    }
    message Change { Book book = 1 [(google.api.field_behavior) = REQUIRED]; google.protobuf.FieldMask update_mask = 2; }
    service Books {
      rpc Create(Book) returns (Book);
      rpc Update(Change) returns (Book) { option (google.api.http) = { patch: "/v1/{book.name=books/*}" body: "book" }; }
    }`,
  );
  expect(service.bodySchema('Create')).toMatchObject({ required: ['title'], properties: { name: { readOnly: true } } });
  const { required, properties } = service.bodySchema('Update');
  expect(required).toEqual(['book']);
  expect(properties.book.required).toEqual(['name']);
  expect(properties.book.properties.name).toEqual({ type: 'string' });
  expect(properties.book.properties.price.readOnly).toBe(true);
});

test('buf.validate and protoc-gen-validate rules become constraints', async () => {
  const service = await load(
    ['buf/validate/validate', 'validate/validate'],
    `enum Size { NONE = 0; S = 1; L = 2; }
    message Order {
      option (buf.validate.message).oneof = { fields: ["outside", "unchecked"] };
      string code = 1 [(buf.validate.field).string = { min_len: 2, max_len: 5, pattern: "^[A-Z]+$" }];
      optional string mail = 2 [(buf.validate.field).string.email = true];
      int64 count = 3 [(buf.validate.field).int64 = { gt: 0, lte: 99 }];
      int32 outside = 4 [(buf.validate.field).int32 = { gt: 10, lt: 5 }];
      Size size = 5 [(buf.validate.field).enum = { not_in: [0] }];
      repeated string tags = 6 [(buf.validate.field).repeated = { max_items: 3, unique: true, items: { string: { prefix: "a." } } }];
      map<string, double> prices = 7 [(buf.validate.field).map = { max_pairs: 2, values: { double: { gte: 0 } } }];
      string note = 8 [(buf.validate.field).required = true, (buf.validate.field).string.pattern = "(?i)^x"];
      string unchecked = 9 [(buf.validate.field).ignore = IGNORE_ALWAYS, (buf.validate.field).string.len = 1];
      string id = 10 [(buf.validate.field).ignore = IGNORE_IF_ZERO_VALUE, (buf.validate.field).string.uuid = true];
      string old = 11 [(validate.rules).string = { in: ["a", "b"] }];
      oneof pay { option (buf.validate.oneof).required = true; string card = 12; string iban = 13; }
    }
    service Orders { rpc Place(Order) returns (Order); }`,
  );
  const body = service.bodySchema('Place');
  expect(body.required).toEqual(['code', 'count', 'size', 'note', 'old']);
  expect(body['x-exclusive']).toEqual([
    { fields: ['card', 'iban'], required: true },
    { fields: ['outside', 'unchecked'], required: false },
  ]);
  expect(body.properties).toEqual({
    code: { type: 'string', minLength: 2, maxLength: 5, pattern: '^[A-Z]+$' },
    mail: { type: 'string', format: 'email' },
    count: { type: 'integer', format: 'int64', exclusiveMinimum: 0, maximum: 99 },
    outside: { type: 'integer', format: 'int32' },
    size: { type: 'string', enum: ['S', 'L'] },
    tags: { type: 'array', items: { type: 'string', pattern: '^a\\.' }, maxItems: 3, uniqueItems: true },
    prices: {
      type: 'object',
      additionalProperties: { type: 'number', format: 'double', minimum: 0 },
      maxProperties: 2,
    },
    note: { type: 'string' },
    unchecked: { type: 'string' },
    id: { type: 'string', format: 'uuid' },
    old: { type: 'string', enum: ['a', 'b'] },
    card: { type: 'string' },
    iban: { type: 'string' },
  });
  expect(service.warnings).toEqual([]);
});

test('a proto2 default is shown', async () => {
  const service = await loadProtos({
    'a.proto': `syntax = "proto2"; message Q { optional int64 n = 1 [default = 5]; required string s = 2; }
      service Service { rpc Ask(Q) returns (Q); }`,
  });
  expect(service.bodySchema('Ask')).toMatchObject({ required: ['s'], properties: { n: { default: 5 } } });
  expect(service.operation('Ask')).toMatchObject({ id: 'Service/Ask', nameWords: 'service ask' });
});

test('traits come from idempotency_level and google.api.http', async () => {
  const service = await load(
    ['google/api/annotations'],
    `message M {}
    service S {
      rpc Look(M) returns (M) { option idempotency_level = NO_SIDE_EFFECTS; }
      rpc Set(M) returns (M) { option idempotency_level = IDEMPOTENT; }
      rpc Get(M) returns (M) { option (google.api.http).get = "/a"; }
      rpc Exec(M) returns (M) { option (google.api.http).get = "/b"; }
      rpc Forget(M) returns (M) { option (google.api.http).delete = "/c"; }
      rpc DeleteRange(M) returns (M);
      rpc GetPlain(M) returns (M);
      rpc NodeDrain(M) returns (M);
      rpc ListRestores(M) returns (M) { option (google.api.http).get = "/d"; }
      rpc TriggerBuild(M) returns (M) { option (google.api.http).get = "/e"; }
    }`,
  );
  const held = ({ traits }) => ['readOnly', 'idempotent', 'destructive'].filter((name) => traits[name]).join();
  expect(service.operations.map(held)).toEqual([
    'readOnly,idempotent',
    'idempotent',
    'readOnly,idempotent',
    '',
    'idempotent,destructive',
    'destructive',
    '',
    'destructive',
    'readOnly,idempotent',
    '',
  ]);
});

test('a name keeps a small first letter in its word, and twins get the end of their package', async () => {
  const file = (name, service) =>
    `syntax = "proto3"; package ${name}; message M {} service ${service} { rpc Get(M) returns (M); }`;
  const { operations } = await loadProtos({
    'all.proto': 'syntax = "proto3"; import "a.proto"; import "b.proto"; import "c.proto";',
    'a.proto': file('net', 'gNMI'),
    'b.proto': file('shop.v1', 'CartService'),
    'c.proto': file('shop.v2', 'CartService'),
  });
  expect([...automaticNames(operations, '', []).values()].sort()).toEqual(['cart_get_v1', 'cart_get_v2', 'gnmi_get']);
});
