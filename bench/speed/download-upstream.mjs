// Serves one large file: over HTTP with or without its length, or as the chunks of a gRPC stream.
import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import grpc from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { script } from './load.mjs';

const CHUNK_BYTES = 64 * 1024;
const [kind, size] = process.argv.slice(2);
const file = kind === 'text' ? Buffer.alloc(Number(size), 'one line of a long log\n') : randomBytes(Number(size));
process.on('disconnect', () => process.exit());

function* chunks() {
  for (let at = 0; at < file.length; at += CHUNK_BYTES) yield file.subarray(at, at + CHUNK_BYTES);
}

if (kind === 'grpc') {
  const { Files } = grpc.loadPackageDefinition(loadSync(script('download.proto'))).store;
  const server = new grpc.Server();
  server.addService(Files.service, {
    Download: (call) =>
      Readable.from(chunks())
        .map((data) => ({ data }))
        .pipe(call),
  });
  server.bindAsync('127.0.0.1:0', grpc.ServerCredentials.createInsecure(), (_, port) => process.send(port));
} else {
  const server = createServer((_request, response) => {
    const type = kind === 'text' ? 'text/plain' : 'application/zip';
    response.writeHead(200, { 'content-type': type, ...(kind !== 'chunked' && { 'content-length': size }) });
    Readable.from(chunks()).pipe(response);
  }).listen(0, '127.0.0.1', () => process.send(server.address().port));
}
