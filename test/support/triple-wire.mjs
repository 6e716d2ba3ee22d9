// A bare Triple provider of Java interfaces, for tests and benchmarks. The codec is hessian.js, as in dubbo-wire.mjs.
import { once } from 'node:events';
import { createServer } from 'node:http2';
import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { decode, encode } from './dubbo-wire.mjs';

/** One message of a reply, with its prefix. */
export function tripleMessage(value, serialization = 'hessian4') {
  const writer = new BinaryWriter();
  writer.tag(1, WireType.LengthDelimited).string(serialization);
  writer.tag(2, WireType.LengthDelimited).bytes(encode(value ?? null));
  const message = Buffer.concat([Buffer.alloc(5), writer.finish()]);
  message.writeUInt32BE(message.length - 5, 1);
  return message;
}

function callOf(headers, bytes) {
  const fields = { 1: [], 2: [], 3: [] };
  for (const reader = new BinaryReader(bytes.subarray(5)); reader.pos < reader.len; )
    fields[reader.tag()[0]].push(Buffer.from(reader.bytes()));
  const values = fields[2].map((each) => decode(each)[0]);
  const [, path, name] = /^\/(.+)\/(.+)$/.exec(headers[':path']);
  const [method, types, args] = name === '$invoke' ? values : [name, fields[3].map(String), values];
  return { path, method, types, args, headers, body: bytes };
}

/** The ways to answer on one HTTP/2 stream. */
function replyTo(stream) {
  const GRPC = { 'content-type': 'application/grpc+proto' };
  const start = (headers) => stream.headersSent || stream.respond({ ...GRPC, ...headers }, { waitForTrailers: true });
  const reply = {
    stream,
    /** Tells whether more may be written at once. */
    write(message, headers) {
      if (stream.closed) return false;
      start(headers);
      return stream.write(message);
    },
    end(code = 0, text = '', more = {}) {
      if (stream.closed) return;
      const trailers = { 'grpc-status': code, 'grpc-message': encodeURIComponent(text), ...more };
      if (stream.headersSent) stream.once('wantTrailers', () => stream.sendTrailers(trailers)).end();
      else stream.respond({ ...GRPC, ...trailers }, { endStream: true });
    },
    result(value, attachments) {
      reply.write(tripleMessage(value));
      reply.end(0, '', attachments);
    },
    exception($class, $) {
      reply.write(tripleMessage({ $class, $ }), { 'tri-exception-code': 3 });
      reply.end();
    },
  };
  return reply;
}

/** `answer(call, reply)` handles each call. `listen` makes another kind of server, such as one with TLS. */
export async function serveTriple(answer, { listen = createServer } = {}) {
  const sessions = new Set();
  const server = listen().on('session', (session) => {
    sessions.add(session.on('error', () => {}).on('close', () => sessions.delete(session)));
  });
  server.on('stream', (stream, headers) => {
    const chunks = [];
    stream.on('error', () => {}).on('data', (chunk) => chunks.push(chunk));
    stream.on('end', () => chunks.length > 0 && answer(callOf(headers, Buffer.concat(chunks)), replyTo(stream)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    for (const session of sessions) session.destroy();
    return new Promise((resolve) => server.close(resolve));
  };
  const { port } = server.address();
  return { port, target: `tri://127.0.0.1:${port}`, sessions, close };
}
