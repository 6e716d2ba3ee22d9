import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { fromBinary, toBinary } from '@bufbuild/protobuf';
import { FileDescriptorProtoSchema, FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import grpc from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { ReflectionService } from '@grpc/reflection';
import { onTestFinished } from 'vitest';
import { COMMON_SOURCES } from '../../src/adapters/grpc/common-protos.js';
import { folderWith, ROOT } from './cli.mjs';

export const { status } = grpc;

const LOADER_OPTIONS = { keepCase: true, longs: String, enums: String, defaults: false };

export const runBuf = (args, input) =>
  execFileSync(process.execPath, [join(ROOT, 'node_modules/@bufbuild/buf/bin/buf'), ...args], {
    input,
    maxBuffer: 1 << 28,
  });

/** The binary descriptor set of these `.proto` texts and what they import. */
export function descriptorSet(protos, ...flags) {
  const folder = folderWith({ ...COMMON_SOURCES, ...protos });
  const paths = Object.keys(protos).flatMap((name) => ['--path', join(folder, name)]);
  return runBuf(['build', folder, ...paths, '--as-file-descriptor-set', ...flags, '-o', '-']);
}

/** An error for a handler to throw. `details` is an encoded google.rpc.Status. */
export function grpcError(code, message, details) {
  const metadata = new grpc.Metadata();
  if (details) metadata.set('grpc-status-details-bin', details);
  return Object.assign(new Error(message), { code, details: message, metadata });
}

/** Reflection as a compiled server gives it, at its most frugal: one file an answer. */
function addCompiledReflection(server, version, protos, served, onReflection) {
  const { file: files } = fromBinary(FileDescriptorSetSchema, descriptorSet(protos));
  const declares = (file, symbol) =>
    [...file.service, ...file.messageType].some(({ name }) => `${file.package}.${name}` === symbol);
  const name = `grpc.reflection.${version}.ServerReflection`;
  const answer = ({ list_services, file_by_filename, file_containing_symbol }) => {
    if (list_services !== undefined) {
      return { list_services_response: { service: [...served, name].map((service) => ({ name: service })) } };
    }
    const file = files.find((known) => known.name === file_by_filename || declares(known, file_containing_symbol));
    return file
      ? { file_descriptor_response: { file_descriptor_proto: [toBinary(FileDescriptorProtoSchema, file)] } }
      : { error_response: { error_code: status.NOT_FOUND } };
  };
  const proto = join(ROOT, `node_modules/@grpc/reflection/build/proto/grpc/reflection/${version}/reflection.proto`);
  server.addService(loadSync(proto, LOADER_OPTIONS)[name], {
    ServerReflectionInfo(call) {
      onReflection?.(call.metadata.getMap());
      call.on('data', (asked) => call.write(answer(asked))).on('end', () => call.end());
    },
  });
}

async function sendEach(call, replies) {
  for await (const reply of replies) {
    if (call.cancelled) return;
    if (call.write(reply)) continue;
    await new Promise((resolve) => {
      const resume = () => resolve(call.off('drain', resume).off('cancelled', resume) && undefined);
      call.on('drain', resume).on('cancelled', resume);
    });
  }
  call.end();
}

function serve(method, handler, calls) {
  return async (call, callback) => {
    const record = { path: method.path, metadata: call.metadata.getMap(), deadline: call.getDeadline(), messages: [] };
    const receive = ({ bytes, message }) => {
      record.messages.push(message);
      Object.assign(record, { bytes, request: message });
    };
    let isAnswered = false;
    const cancelled = new Promise((resolve) => call.once('cancelled', resolve)).then(() => {
      record.aborted = !isAnswered;
    });
    if (!method.requestStream) receive(call.request);
    else {
      call.on('data', receive).on('end', () => Object.assign(record, { halfClosed: true }));
      await new Promise((resolve) => call.once(method.responseStream ? 'data' : 'end', resolve));
    }
    calls.push(record);
    try {
      const input = method.requestStream && !method.responseStream ? record.messages : record.request;
      const count = calls.filter(({ path }) => path === method.path).length;
      const sendMetadata = (headers) => call.sendMetadata(grpc.Metadata.fromHttp2Headers(headers));
      const reply = await handler(input, { metadata: record.metadata, count, cancelled, sendMetadata });
      await (method.responseStream ? sendEach(call, reply) : callback(null, reply));
    } catch (error) {
      if (method.responseStream) call.emit('error', error);
      else callback(error);
    }
    isAnswered = !call.cancelled;
  };
}

/**
 * A loopback gRPC server for one test that records what it is sent. Its codec is proto-loader, not the product's.
 *
 * `protos` maps file names to their text; they are also written to the `folder` that is returned. `handlers` maps a
 * method's name to `(request, {metadata, count, cancelled, sendMetadata}) => reply`.
 * A client stream comes as a list, a streamed
 * reply is any iterable, and a Buffer is sent as it is. `reflection` is `v1`, `v1alpha` or `node`.
 */
export async function startGrpcServer({ protos, handlers = {}, reflection, onReflection, credentials, port = 0 }) {
  const folder = folderWith(protos);
  const includeDirs = [folder, folderWith(COMMON_SOURCES)];
  const definitions = loadSync(Object.keys(protos), { ...LOADER_OPTIONS, includeDirs });
  const server = new grpc.Server({ 'grpc.max_receive_message_length': -1 });
  const calls = [];
  const served = [];
  for (const [serviceName, service] of Object.entries(definitions).filter(([, { format }]) => !format)) {
    const methods = Object.entries(service).filter(([name]) => name in handlers);
    if (methods.length > 0) served.push(serviceName);
    for (const [name, method] of methods) {
      const recording = {
        ...method,
        requestDeserialize: (bytes) => ({ bytes, message: method.requestDeserialize(bytes) }),
        responseSerialize: (reply) => (Buffer.isBuffer(reply) ? reply : method.responseSerialize(reply)),
      };
      server.addService({ [name]: recording }, { [name]: serve(method, handlers[name], calls) });
    }
  }
  if (reflection === 'node') new ReflectionService(definitions, { services: served }).addToServer(server);
  else if (reflection) addCompiledReflection(server, reflection, protos, served, onReflection);

  const bind = promisify(server.bindAsync.bind(server));
  const bound = await bind(`127.0.0.1:${port}`, credentials ?? grpc.ServerCredentials.createInsecure());
  const close = () => server.forceShutdown();
  onTestFinished(close);
  return {
    target: `${credentials ? 'grpcs' : 'grpc'}://127.0.0.1:${bound}`,
    port: bound,
    folder,
    specs: Object.keys(protos).map((name) => join(folder, name)),
    calls,
    close,
    /** A google.protobuf.Any, as a handler may put it into a reply. */
    pack: (type, message) => ({ type_url: `type.googleapis.com/${type}`, value: definitions[type].serialize(message) }),
    encode: (type, message) => definitions[type].serialize(message),
  };
}
