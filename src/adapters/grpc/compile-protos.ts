import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { fromBinary } from '@bufbuild/protobuf';
import { type FileDescriptorProto, FileDescriptorProtoSchema, FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { messageOf, SetupError } from '../../model/errors.js';
import { type ProtoSource, placeOf } from './proto-sources.js';

export interface Compiled {
  files: FileDescriptorProto[];
  /** Why the compiler refused the files, when the lenient loader read them instead. */
  refusal?: SetupError;
}

const MAX_FAULTS_SHOWN = 5;

async function stage(sources: readonly ProtoSource[], folder: string): Promise<void> {
  for (const source of sources) {
    await mkdir(dirname(join(folder, source.name)), { recursive: true });
    await writeFile(join(folder, source.name), source.text);
  }
}

/** Turns buf's `NAME:LINE:COLUMN:MESSAGE` lines into an error about the user's own files. */
function refusalOf(stderr: string, sources: readonly ProtoSource[]): SetupError {
  const faults = [...stderr.matchAll(/^(.+?\.proto):(\d+):\d+:(.*)$/gm)].map(([, name = '', line, message = '']) => {
    const source = sources.find((candidate) => candidate.name === name.replaceAll('\\', '/'));
    return { place: `${source ? placeOf(source) : name}:${line}`, message: message.trim() };
  });
  const [first, ...others] = faults.slice(0, MAX_FAULTS_SHOWN);
  if (!first) {
    const cause = /^(?:Failure|\w*Error): (.*)/m.exec(stderr)?.[1] ?? stderr.trim();
    return new SetupError(`the protobuf compiler failed (${cause})`, {
      place: sources[0] && placeOf(sources[0]),
      remedy: 'Pass a descriptor set instead, or reinstall rpc2mcp with its optional dependencies.',
    });
  }
  const reason = [first.message, ...others.map(({ place, message }) => `${place}: ${message}`)].join('\n');
  return new SetupError(reason, { place: first.place, remedy: 'Correct the .proto file.' });
}

async function runBuf(folder: string, signal: AbortSignal): Promise<{ output: Buffer; stderr?: string }> {
  const launcher = createRequire(import.meta.url).resolve('@bufbuild/buf/bin/buf');
  // A config on the command line keeps buf from looking for one in the folders above.
  const args = ['build', '.', '--config', '{"version":"v2"}', '--as-file-descriptor-set', '-o', '-'];
  const child = spawn(process.execPath, [launcher, ...args], {
    cwd: folder,
    // buf insists on a cache folder, and the home folder may be missing or read-only.
    env: { ...process.env, BUF_CACHE_DIR: join(folder, '.cache') },
    stdio: ['ignore', 'pipe', 'pipe'],
    signal,
  });
  const [output, stderr, [code]] = await Promise.all([buffer(child.stdout), text(child.stderr), once(child, 'close')]);
  return code === 0 ? { output } : { output, stderr };
}

async function loadLeniently(sources: readonly ProtoSource[], folder: string): Promise<FileDescriptorProto[]> {
  const { loadSync } = await import('@grpc/proto-loader');
  const names = sources.filter(({ isSpec }) => isSpec).map(({ name }) => name);
  const definitions = Object.values(loadSync(names, { keepCase: true, includeDirs: [folder] }));
  // Every type carries the descriptors of all files.
  const encoded = definitions.map(({ fileDescriptorProtos }) => fileDescriptorProtos).find(Array.isArray);
  const ofService = Object.values(definitions[0] ?? {})[0]?.requestType?.fileDescriptorProtos;
  return (encoded ?? ofService ?? []).map((bytes: Buffer) => fromBinary(FileDescriptorProtoSchema, bytes));
}

/** Compiles with buf, which keeps comments and options. What buf refuses gets a second chance with proto-loader. */
export async function compileProtos(sources: readonly ProtoSource[], signal: AbortSignal): Promise<Compiled> {
  const folder = await mkdtemp(join(tmpdir(), 'rpc2mcp-protos-')).catch((error: unknown) => {
    throw new SetupError(`compiling .proto files needs a temporary folder (${messageOf(error)})`, {
      remedy: 'Point TMPDIR at a writable folder, or pass a descriptor set.',
    });
  });
  try {
    await stage(sources, folder);
    const { output, stderr } = await runBuf(folder, signal);
    if (stderr === undefined) return { files: fromBinary(FileDescriptorSetSchema, output).file };
    const refusal = refusalOf(stderr, sources);
    const files = await loadLeniently(sources, folder).catch(() => []);
    if (files.length === 0) throw refusal;
    return { files, refusal };
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
