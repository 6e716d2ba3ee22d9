import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, ROOT, resultJson, serveStdio } from '../../support/cli.mjs';
import { startGrpcServer } from '../../support/grpc-server.mjs';
import { callEach, ejectAndBuild, startEjected } from './ejected.mjs';

const protos = {
  'store/v1/store.proto': `syntax = "proto3";
package store.v1;
import "store/v1/types.proto";
service Store {
  // Saves an entry.
  rpc Put(PutRequest) returns (Entry);
  rpc Watch(Entry) returns (stream Entry);
  rpc Load(stream Entry) returns (Entry);
}
message PutRequest {
  Entry entry = 1;
  int64 lease = 2;
  bytes settings = 3;
  map<string, string> labels = 4;
  oneof mode { Always always = 5; Unless unless = 6; }
}
message Always {}
message Unless { uint64 version = 1; }`,
  'store/v1/types.proto': `syntax = "proto3";
package store.v1;
message Entry { bytes key = 1; Kind kind = 2; }
enum Kind { KIND_UNSPECIFIED = 0; FILE = 1; }`,
};

const mapping = `
version: 1
defaults:
  encode: { "body.**.key": base64 }
  fixed: { header.x-source: assistant }
  result: { decode: { "**.key": base64 } }
tools:
  put:
    operation: store.v1.Store/Put
    args: { ttl: { to: body.settings.ttl, type: integer } }
    encode: { body.settings: json }
  watch: { operation: store.v1.Store/Watch, stream: { where: "kind == 'FILE'", max: 2 } }
`;

const handlers = {
  Put: ({ entry }) => entry ?? {},
  Watch: ({ key }) => [{ key }, { key, kind: 'FILE' }, { key, kind: 'FILE' }, { key, kind: 'FILE' }],
  Load: (messages) => messages.at(-1),
};
const onTheWire = ({ path, metadata, messages, bytes }) => ({ path, metadata, messages, bytes });

test('an ejected gRPC server sends the bytes that serve sends, from its own copy of the protos', async () => {
  const server = await startGrpcServer({ protos, handlers });
  const cwd = folderWith({ ...protos, 'mapping.yaml': mapping });
  const flags = ['--spec', 'store/v1/store.proto', '--mapping', 'mapping.yaml', '--target', server.target];
  const { folder, read, files } = await ejectAndBuild(flags, { cwd });
  const served = await serveStdio(flags, { cwd });
  await served.listTools();
  const clients = [served, await startEjected(folder)];
  for (const [name, args] of [
    ['put', { entry_key: 'å', entry_kind: 'FILE', lease: '9223372036854775807', ttl: 5, labels: { a: 'b' } }],
    ['put', { always: {} }],
    ['put', { unless_version: 0 }],
    ['watch', { key: 'a' }],
    ['store_load', { messages: [{ key: 'a' }, { key: 'b', kind: 'FILE' }] }],
  ]) {
    const [expected, own] = await callEach(clients, server.calls, name, args, onTheWire);
    expect(expected.sent, expected.content[0].text).toHaveLength(1);
    expect.soft(own, name).toEqual(expected);
  }
  const both = await callEach(clients, server.calls, 'put', { always: {}, unless_version: 1 });
  expect(both).toMatchObject(Array(2).fill({ isError: true, sent: [] }));
  expect(files).toContain('specs/service/store/v1/types.proto');
  expect(read('src/tools/watch.ts')).toContain('body: { key: encode.base64(args.key), kind: args.kind },');

  rmSync(join(cwd, 'store'), { recursive: true });
  const child = spawn(process.execPath, [join(folder, 'dist/server.js')]);
  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const ask = async (method, given) => {
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: method, method, params: given })}\n`);
    return JSON.parse(await once(child.stdout, 'data')).result;
  };
  await ask('initialize', params);
  expect(resultJson(await ask('tools/call', { name: 'put', arguments: { entry_key: 'a' } })).key).toBe('a');
  child.stdin.end();
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test('a descriptor set is copied byte for byte, and reflection needs no copy', async () => {
  const server = await startGrpcServer({ protos, handlers, reflection: 'v1' });
  const services = { set: { spec: 'store.binpb', target: server.target }, live: { target: server.target } };
  const cwd = folderWith({ ...protos, 'rpc2mcp.yaml': { version: 1, services } });
  execFileSync(join(ROOT, 'node_modules/.bin/buf'), ['build', '-o', 'store.binpb'], { cwd });
  const { folder, tools, notes } = await ejectAndBuild(['*_put'], { cwd });
  expect(tools).toEqual(['set_store_put', 'live_store_put']);
  expect(notes).toEqual([expect.stringContaining('reflection is not copied')]);
  expect(readFileSync(join(folder, 'specs/set/store.binpb'))).toEqual(readFileSync(join(cwd, 'store.binpb')));
  const client = await startEjected(folder);
  for (const name of tools)
    expect(resultJson(await client.callTool({ name, arguments: { entry_key: 'aGk=' } })).key).toBe('aGk=');
});
