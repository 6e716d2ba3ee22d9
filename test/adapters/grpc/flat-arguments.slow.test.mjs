import { join } from 'node:path';
import { createFileRegistry, fromBinary, fromJson, toJson } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { folderWith, resultJson, serveStdio } from '../../support/cli.mjs';
import { descriptorSet, startGrpcServer } from '../../support/grpc-server.mjs';
import { KITCHEN } from './kitchen.mjs';

const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const mapOf = (keys, values) => fc.dictionary(keys, values, { maxKeys: 3, noNullPrototype: true });
const listOf = (items) => fc.array(items, { maxLength: 3 });
const long = (min, max) => fc.bigInt({ min, max }).map(String);

const text = fc.string({ unit: 'grapheme', maxLength: 6 });
const uint32 = fc.integer({ min: 0, max: 2 ** 32 - 1 });
const int64 = long(-(2n ** 63n), 2n ** 63n - 1n);
const finite = (numbers) => numbers({ noNaN: true, noDefaultInfinity: true }).map((number) => number + 0);
// In a free-form value, a number between 2^53 and 2^64 may be an id that has lost digits, and is refused.
const withoutRoundedIds = (_key, value) =>
  typeof value === 'number' && Math.abs(value) >= 2 ** 53 && Math.abs(value) <= 2 ** 64 ? 1 : value;
const json = fc.jsonValue({ maxDepth: 2 }).map((value) => JSON.parse(JSON.stringify(value, withoutRoundedIds)));
const size = some({ width: fc.integer(), height: uint32 });
const part = some({ part_number: text, size });

const sink = (depth) =>
  fc
    .tuple(
      some({
        display_name: text,
        small: fc.integer(),
        unsigned: uint32,
        big: int64,
        huge: long(0n, 2n ** 64n - 1n),
        zigzag: int64,
        ratio: finite(fc.float),
        exact: finite(fc.double),
        flag: fc.boolean(),
        blob: fc.uint8Array().map((bytes) => Buffer.from(bytes).toString('base64')),
        colour: fc.constantFrom('COLOUR_UNSPECIFIED', 'RED', 'GREEN'),
        maybe: fc.integer({ min: -1, max: 1 }),
        numbers: listOf(fc.integer()),
        parts: listOf(part),
        part: mapOf(text, part),
        by_number: mapOf(int64, text),
        at: fc
          .date({ min: new Date('0001-01-01'), max: new Date('9999-01-01'), noInvalidDate: true })
          .map((at) => at.toISOString()),
        wait: fc.tuple(fc.integer(), fc.nat(999)).map(([seconds, ms]) => `${seconds}.${ms}s`),
        mask: fc.subarray(['displayName', 'child.byNumber', 'at']).map(String),
        extra: mapOf(text, json),
        anything: json,
        packed: size.map((fields) => ({ '@type': 'type.googleapis.com/lab.common.Size', ...fields })),
        boxed: int64,
        row: listOf(json),
        ...(depth > 0 && { child: sink(depth - 1) }),
      }),
      fc.oneof(some({ text }), some({ piece: part }), some({ nothing: fc.constant({}) })),
    )
    .map(([fields, choice]) => ({ ...fields, ...choice }));

/** Writes a nested value as the arguments that the published schema offers. An empty object keeps its nested form. */
function flatten(nested, properties, prefix = '') {
  const entries = Object.entries(nested).flatMap(([key, value]) => {
    const name = prefix + key;
    const schema = properties[name];
    if (!schema) {
      const below = Object.entries(flatten(value, properties, `${name}_`));
      return below.length > 0 ? below : [[name, {}]];
    }
    if (name === 'anything') return [[name, JSON.stringify(value)]];
    if (name === 'row') return [[name, value.map((item) => JSON.stringify(item))]];
    return [[name, schema.items?.properties ? value.map((item) => flatten(item, schema.items.properties)) : value]];
  });
  return Object.fromEntries(entries);
}

test('flat arguments give the same message as the nested ProtoJSON', async () => {
  const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, descriptorSet(KITCHEN)));
  const type = registry.getMessage('lab.v1.Sink');
  const canonical = (message) => toJson(type, message, { registry });
  const server = await startGrpcServer({ protos: KITCHEN, handlers: { Echo: () => ({}) } });
  const client = await serveStdio(['--spec', server.specs[0], '--target', server.target]);
  const { properties } = (await client.listTools()).tools.find(({ name }) => name === 'kitchen_echo').inputSchema;
  expect(Object.keys(properties)).toEqual(expect.arrayContaining(['piece_size_width', 'nothing', 'child']));

  await fc.assert(
    fc.asyncProperty(sink(2), async (nested) => {
      resultJson(await client.callTool({ name: 'kitchen_echo', arguments: flatten(nested, properties) }));
      const sent = fromBinary(type, server.calls.at(-1).bytes);
      expect(canonical(sent)).toEqual(canonical(fromJson(type, nested, { registry })));
    }),
    { seed: 20261225, numRuns: 300 },
  );
});

test('proto2 extensions are arguments like any field', async () => {
  const protos = {
    'old.proto': `syntax = "proto2"; package old;
      message Note { optional int32 id = 1; extensions 100 to 200; }
      message Stamp { optional string by = 1; extend Note { optional Stamp stamp = 102; } }
      extend Note {
        // A label.
        optional string tag = 100;
        repeated int32 marks = 101;
        optional bool seen = 103;
      }
      service Notes { rpc Echo(Note) returns (Note); }`,
  };
  const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, descriptorSet(protos)));
  const type = registry.getMessage('old.Note');
  const server = await startGrpcServer({ protos, handlers: { Echo: () => ({}) } });
  const client = await serveStdio(['--spec', server.specs[0], '--target', server.target]);
  const { properties } = (await client.listTools()).tools[0].inputSchema;
  expect(properties.old_tag).toEqual({ type: 'string', description: 'A label.' });
  const args = { id: 1, old_tag: 'a', old_marks: [0, 2], old_Stamp_stamp_by: 'ann', old_seen: false };
  resultJson(await client.callTool({ name: 'notes_echo', arguments: args }));
  expect(toJson(type, fromBinary(type, server.calls[0].bytes), { registry })).toEqual({
    id: 1,
    '[old.tag]': 'a',
    '[old.marks]': [0, 2],
    '[old.Stamp.stamp]': { by: 'ann' },
    '[old.seen]': false,
  });
});

test('a mapping that types a number as a string can send NaN and the infinities', async () => {
  const server = await startGrpcServer({ protos: KITCHEN, handlers: { Echo: (request) => request } });
  const echo = { operation: 'lab.v1.KitchenService/Echo', args: { exact: { to: 'body.exact', type: 'string' } } };
  const mapping = join(folderWith({ 'mapping.json': { version: 1, tools: { echo } } }), 'mapping.json');
  const client = await serveStdio(['--spec', server.specs[0], '--target', server.target, '--mapping', mapping]);
  const echoed = async (exact) => resultJson(await client.callTool({ name: 'echo', arguments: { exact } })).exact;
  expect(await Promise.all(['NaN', '-Infinity', '1.5'].map(echoed))).toEqual(['NaN', '-Infinity', 1.5]);
});
