// protobufjs parses the files and decodes what arrives. The product compiles with buf and encodes with protobuf-es.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http2';
import { dirname, join, resolve } from 'node:path';
import { realFile, requireReal } from '../../support/paths.mjs';
import { assertSame } from '../values.mjs';
import { Generator } from './generator.mjs';

const { Root, Service } = requireReal('protobufjs');

const FOLDER = realFile('google-proto-files');
/** A google.longrunning.Operation with `done` set. */
const FINISHED_JOB = [0x18, 1];

const declaresService = (file) => file.endsWith('.proto') && /^\s*rpc\s+\w+\s*\(/m.test(readFileSync(file, 'utf8'));

/** The service files of one folder are one API, and are compiled together. */
export const filesOf = (name) =>
  readdirSync(join(FOLDER, name))
    .sort()
    .map((file) => join(FOLDER, name, file))
    .filter(declaresService);

export function definitions() {
  const protos = readdirSync(FOLDER, { recursive: true }).filter((name) =>
    /^(?:google|grafeas)\b.*\.proto$/.test(name),
  );
  return [...new Set(protos.map(dirname))].filter((name) => filesOf(name).length > 0).sort();
}

/** The methods of the API that was read last, by their HTTP/2 path. */
const methods = new Map();

function framesOf(bytes) {
  const end = bytes.length < 5 ? Number.POSITIVE_INFINITY : 5 + bytes.readUInt32BE(1);
  return end > bytes.length ? [] : [bytes.subarray(5, end), ...framesOf(bytes.subarray(end))];
}

/** A bare gRPC server on loopback that keeps what it is sent in `arrivals`, and answers with an empty message. */
export async function listen() {
  const arrivals = [];
  const server = createServer().on('stream', (stream, { ':path': path }) => {
    const method = methods.get(path);
    let bytes = Buffer.alloc(0);
    const answer = () => {
      if (stream.headersSent || stream.destroyed) return;
      arrivals.push({ path, frames: framesOf(bytes) });
      const reply = method?.resolvedResponseType?.fullName === '.google.longrunning.Operation' ? FINISHED_JOB : [];
      stream.respond({ ':status': 200, 'content-type': 'application/grpc' }, { waitForTrailers: true });
      stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' }));
      stream.end(Buffer.from([0, 0, 0, 0, reply.length, ...reply]));
    };
    stream.on('error', () => {}).on('end', answer);
    stream.on('data', (chunk) => {
      bytes = Buffer.concat([bytes, chunk]);
      if (method?.requestStream && method.responseStream && framesOf(bytes).length > 0) answer();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, arrivals, target: `grpc://127.0.0.1:${server.address().port}` };
}

function generate(id, method, random) {
  const type = method.resolve().resolvedRequestType;
  const takesList = method.requestStream && !method.responseStream;
  const inUrl = JSON.stringify(method.parsedOptions ?? []).match(/(?<=\/\{)[\w.]+/g);
  const generator = new Generator(random, inUrl ?? []);
  const messages = Array.from({ length: takesList ? 2 : 1 }, () => generator.message(type));
  const asJson = (bytes) =>
    type.toObject(type.decode(bytes), { longs: String, enums: String, bytes: String, defaults: true });
  return {
    request: { body: takesList ? { messages: messages.map(({ given }) => given) } : messages[0].given },
    objection: () => undefined,
    judge({ path, frames }) {
      assertSame(`/${id}`, path, 'method');
      const sent = messages.map(({ plain }) => asJson(type.encode(type.fromObject(plain)).finish()));
      assertSame(sent, frames.map(asJson), 'message');
    },
  };
}

const servicesIn = (node) => (node instanceof Service ? [node] : (node.nestedArray ?? []).flatMap(servicesIn));

export function read(name) {
  const files = filesOf(name);
  const root = Object.assign(new Root(), { resolvePath: (_, imported) => resolve(FOLDER, imported) });
  const services = servicesIn(root.loadSync(files, { keepCase: true })).filter(({ filename }) =>
    files.includes(filename),
  );
  methods.clear();
  return services.flatMap(({ fullName, methodsArray }) =>
    methodsArray.map((method) => {
      const id = `${fullName.slice(1)}/${method.name}`;
      methods.set(`/${id}`, method);
      return { id, generate: (random) => generate(id, method, random) };
    }),
  );
}
