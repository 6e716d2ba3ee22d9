import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, serveStdio } from '../support/cli.mjs';
import { grpcError, startGrpcServer, status } from '../support/grpc-server.mjs';

const PROTO = `syntax = "proto3";
package store;
service Blobs { rpc Read(Wanted) returns (stream Part); }
message Wanted { string name = 1; }
message Part { oneof part { string title = 1; bytes chunk_data = 2; } }`;
const FILE = randomBytes(10_000);

/** Pieces whose length is no multiple of three, so that their base64 could not simply be joined. */
function* partsOf(bytes) {
  yield { title: 'A file.' };
  for (let at = 0; at < bytes.length; at += 100) yield { chunk_data: bytes.subarray(at, at + 100) };
}

async function read(Read, rules, service) {
  const { folder, target } = await startGrpcServer({ protos: { 'blobs.proto': PROTO }, handlers: { Read } });
  const cwd = folderWith({
    'map.yaml': { tools: { read: { operation: 'store.Blobs/Read', ...rules } } },
    'rpc2mcp.yaml': {
      services: { api: { spec: join(folder, 'blobs.proto'), target, mapping: 'map.yaml', prefix: '', ...service } },
    },
  });
  return (await serveStdio([], { cwd })).callTool({ name: 'read', arguments: {} });
}

test('chunks become one file, however many they are', async () => {
  const stream = { join: 'chunk_data', mediaType: 'application/zip' };
  const { content } = await read(() => partsOf(FILE), { stream }, { limits: { streamMessages: 5 } });
  expect(content).toMatchObject([{ resource: { mimeType: 'application/zip', blob: FILE.toString('base64') } }]);
});

test('a joined text is read and redacted, though chunks split its characters', async () => {
  const text = `a${'é'.repeat(200)}\npin=1234\n`;
  const rules = { stream: { join: 'chunk_data', mediaType: 'text/plain' }, result: { redact: ['pin'] } };
  const { content } = await read(() => partsOf(Buffer.from(text)), rules);
  expect(content[0]).toEqual({ type: 'text', text: text.replace('1234', '[redacted]') });
});

test('a part of a file is never given as the file', async () => {
  const stream = { join: 'chunk_data' };
  async function* stalls(_request, { cancelled }) {
    yield* partsOf(FILE);
    await cancelled;
  }
  function* breaks() {
    yield* partsOf(FILE);
    throw grpcError(status.DATA_LOSS, 'disk fault');
  }
  const results = await Promise.all([
    read(stalls, { stream: { ...stream, for: '300ms' } }),
    read(breaks, { stream }),
    read(() => partsOf(FILE), { stream }, { limits: { replyBytes: 5000 } }),
    read(() => partsOf(FILE), { stream: { join: 'title' } }),
  ]);
  expect(results.map(({ isError, content }) => isError && content[0].text)).toEqual(
    [/file is incomplete.*300ms/, /disk fault/, /limits\.replyBytes/, /other than bytes/].map((cause) =>
      expect.stringMatching(cause),
    ),
  );
});
