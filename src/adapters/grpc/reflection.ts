import { clone, type FileRegistry, fromBinary } from '@bufbuild/protobuf';
import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { type FileDescriptorProto, FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt';
import { status as Code } from '@grpc/grpc-js';
import { messageOf, Rpc2McpError, SetupError, UnavailableError } from '../../model/errors.js';
import type { LoadContext, SendOptions } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { definitionCredentials } from '../read-definition.js';
import type { ProtoDefinition } from './definition.js';
import { dropUntyped, linkDescriptors, unknownTypes } from './definition.js';
import { endsOf } from './proto-text.js';
import { isFromProtobufjs, LOST_BY_PROTOBUFJS, repairDescriptors } from './repair-descriptors.js';
import { isTransient, StatusError } from './status.js';
import { credentialMetadata, type Transport } from './transport.js';

const VERSIONS = ['v1', 'v1alpha'];
/** Field numbers of ServerReflectionRequest and ServerReflectionResponse, the same in both versions. */
const ASK = { fileByName: 3, fileWithSymbol: 4, services: 7 };
const ANSWER = { files: 4, services: 6 };
const PASS_SPEC = 'Pass its .proto files or a descriptor set with --spec.';

const question = (field: number, text: string): Uint8Array =>
  new BinaryWriter().tag(field, WireType.LengthDelimited).string(text).finish();

/** The values of a length-delimited field, in all of the messages. */
function valuesOf(messages: readonly Uint8Array[], field: number): Uint8Array[] {
  const values: Uint8Array[] = [];
  for (const reader of messages.map((message) => new BinaryReader(message))) {
    while (reader.pos < reader.len) {
      const [number, wireType] = reader.tag();
      if (number === field && wireType === WireType.LengthDelimited) values.push(reader.bytes());
      else reader.skip(wireType, number);
    }
  }
  return values;
}

class ReflectionClient {
  readonly #files = new Map<string, FileDescriptorProto>();
  /** Fields and methods that were left out, since the server does not describe their types. */
  readonly dropped = new Set<string>();
  #version = 0;
  #bytes = 0;

  constructor(
    private readonly transport: Transport,
    private readonly settings: ServiceSettings,
    private readonly credentials: (signal: AbortSignal) => Promise<Pick<SendOptions, 'credentials'>>,
  ) {}

  get needsRepair(): boolean {
    return isFromProtobufjs([...this.#files.values()]);
  }

  async listServices(signal: AbortSignal): Promise<string[]> {
    const answers = await this.#ask([question(ASK.services, '*')], signal);
    const names = valuesOf(valuesOf(valuesOf(answers, ANSWER.services), 1), 1);
    return names.map((name) => new TextDecoder().decode(name));
  }

  /** Fetches the files of these symbols with all their imports, and links every file fetched so far. */
  async load(symbols: readonly string[], signal: AbortSignal): Promise<FileRegistry> {
    const asked = new Set<string>();
    const fresh = (field: number, texts: readonly string[]): Uint8Array[] =>
      texts.flatMap((text) => {
        if (asked.has(`${field} ${text}`)) return [];
        asked.add(`${field} ${text}`);
        return [question(field, text)];
      });
    for (let questions = fresh(ASK.fileWithSymbol, symbols); questions.length > 0; ) {
      for (const bytes of valuesOf(valuesOf(await this.#ask(questions, signal), ANSWER.files), 1)) {
        this.#keep(fromBinary(FileDescriptorProtoSchema, bytes));
      }
      const files = [...this.#files.values()];
      const missing = files.flatMap(({ dependency }) => dependency).filter((name) => !this.#files.has(name));
      questions = fresh(ASK.fileByName, missing);
      if (questions.length > 0 || this.needsRepair) continue;
      // A server may know a file by another path than the one that imports give, often by the end of that path.
      const unknown = unknownTypes(files);
      questions = fresh(ASK.fileWithSymbol, unknown);
      if (questions.length === 0 && unknown.length > 0) questions = fresh(ASK.fileByName, missing.flatMap(endsOf));
    }
    const files = [...this.#files.values()].map((file) => clone(FileDescriptorProtoSchema, file));
    if (this.needsRepair) return linkDescriptors(repairDescriptors(files), this.transport.place, PASS_SPEC);
    for (const what of dropUntyped(files)) this.dropped.add(what);
    return linkDescriptors(files, this.transport.place, PASS_SPEC);
  }

  #keep(file: FileDescriptorProto): void {
    const parts = [file.messageType, file.enumType, file.service, file.extension, file.dependency];
    // For an import that it cannot find, a Go server sends a file with nothing but a name.
    if (parts.every(({ length }) => length === 0)) return;
    // Two packages of one program may each have a `types.proto`.
    const namesake = this.#files.get(file.name);
    if (namesake && namesake.package !== file.package) file.name = `${file.package}/${file.name}`;
    this.#files.set(file.name, file);
  }

  /** The questions of one round share a stream, and so reach the same server behind a balancer. */
  async #ask(messages: Uint8Array[], signal: AbortSignal): Promise<Uint8Array[]> {
    const path = `/grpc.reflection.${VERSIONS[this.#version]}.ServerReflection/ServerReflectionInfo`;
    const { timeoutMs, limits } = this.settings;
    const metadata = [credentialMetadata((await this.credentials(signal)).credentials)];
    const answers: Uint8Array[] = [];
    try {
      for await (const answer of this.transport.stream({
        path,
        messages,
        metadata,
        signal,
        timeoutMs,
        hasDeadline: true,
      })) {
        this.#bytes += answer.length;
        if (this.#bytes > limits.definitionBytes) {
          throw new SetupError(`the definition is larger than ${limits.definitionBytes} bytes`, {
            place: this.transport.place,
            remedy: 'Raise limits.definitionBytes to read it.',
          });
        }
        if (answers.push(answer) === messages.length) break;
      }
      return answers;
    } catch (error) {
      // Some servers end the stream at a question that they cannot answer.
      if (error instanceof StatusError && error.code === Code.NOT_FOUND) {
        const rest = messages.slice(answers.length + 1);
        return rest.length > 0 ? [...answers, ...(await this.#ask(rest, signal))] : answers;
      }
      const isUnknown = error instanceof StatusError && error.code === Code.UNIMPLEMENTED;
      if (!isUnknown || this.#version === VERSIONS.length - 1) throw error;
      this.#version++;
      return this.#ask(messages, signal);
    }
  }
}

function explain(error: unknown, place: string): Error {
  if (error instanceof Rpc2McpError) return error;
  if (!(error instanceof StatusError)) {
    return new SetupError(`server reflection gave a damaged answer (${messageOf(error)})`, {
      place,
      remedy: PASS_SPEC,
    });
  }
  if (error.code === Code.UNIMPLEMENTED) {
    return new SetupError('this server does not offer gRPC reflection', { place, remedy: PASS_SPEC });
  }
  const reason = `server reflection failed with ${Code[error.code]}: ${error.message}`;
  if (isTransient(error.code)) return new UnavailableError(reason, { place });
  return new SetupError(reason, { place, remedy: "Check the service's auth and headers, or pass --spec." });
}

export async function readByReflection(
  transport: Transport,
  settings: ServiceSettings,
  context: LoadContext,
): Promise<ProtoDefinition> {
  const { signal } = context;
  const { place } = transport;
  const client = new ReflectionClient(transport, settings, definitionCredentials(settings, context));
  try {
    const names = (await client.listServices(signal)).filter((name) => !name.startsWith('grpc.reflection.')).sort();
    const registry = await client.load(names, signal);
    const warnings = names
      .filter((name) => !registry.getService(name))
      .map((name) => `${place}: the server lists ${name} but does not describe it, so it has no tools. ${PASS_SPEC}`);
    for (const what of client.dropped) warnings.push(`${place}: ${what}. ${PASS_SPEC}`);
    if (client.needsRepair) {
      warnings.push(`${place}: this Node server's reflection lacks ${LOST_BY_PROTOBUFJS}. Pass --spec to keep them.`);
    }
    return {
      registry,
      services: names.flatMap((name) => registry.getService(name) ?? []),
      files: [],
      warnings,
      lookUp: (typeNames, callSignal) => client.load(typeNames, callSignal),
    };
  } catch (error) {
    signal.throwIfAborted();
    throw explain(error, place);
  }
}
