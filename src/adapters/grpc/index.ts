import { type DescService, type FileRegistry, fromBinary } from '@bufbuild/protobuf';
import { type FileDescriptorProto, FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { optionsOf } from '../../model/adapter.js';
import { SetupError } from '../../model/errors.js';
import type { LoadContext, Service } from '../../model/service.js';
import { isUrl, type ServiceSettings } from '../../model/service-settings.js';
import { displayLocation, readDefinition } from '../read-definition.js';
import { compileProtos } from './compile-protos.js';
import { GRPC_KEYS, isProtoFile } from './declaration.js';
import type { ProtoDefinition } from './definition.js';
import { linkDescriptors } from './definition.js';
import { ProtoSources, type ReadFile } from './proto-sources.js';
import { withoutComments } from './proto-text.js';
import { readByReflection } from './reflection.js';
import { isFromProtobufjs, LOST_BY_PROTOBUFJS, repairDescriptors } from './repair-descriptors.js';
import { GrpcService } from './service.js';
import { Transport } from './transport.js';

const servicesOf = (registry: FileRegistry): DescService[] => [...registry.files].flatMap((file) => file.services);

/** An absent import is the likely cause of what the compiler refused, but may not be the only one. */
function lacking({ reason, place, remedy }: SetupError, refusal: SetupError): SetupError {
  const [fault] = refusal.reason.split('\n');
  return new SetupError(`${reason}, and the files do not compile without it (${refusal.place}: ${fault})`, {
    place,
    remedy,
  });
}

async function fromProtos(settings: ServiceSettings, read: ReadFile, signal: AbortSignal): Promise<ProtoDefinition> {
  const gatherer = new ProtoSources(optionsOf(GRPC_KEYS, settings).imports ?? [], read);
  const sources = await gatherer.gather(settings.specs);
  const { warnings, absent } = gatherer;
  const { files, refusal } = await compileProtos(sources, signal).catch((error: unknown) => {
    throw error instanceof SetupError && absent[0] ? lacking(absent[0], error) : error;
  });
  if (absent[0] && files.every(({ service }) => service.length === 0)) throw absent[0];
  for (const { place, reason } of absent) {
    warnings.push(`${place}: ${reason}. No message needs it, so only the options that it declares are ignored.`);
  }
  if (refusal) {
    const [cause] = refusal.reason.split('\n');
    warnings.push(
      `${refusal.place}: ${cause}. The files were read leniently instead, which loses ${LOST_BY_PROTOBUFJS}.`,
    );
  }
  const registry = linkDescriptors(
    refusal ? repairDescriptors(files) : files,
    settings.name,
    'Correct the .proto files.',
  );
  const specs = sources.filter(({ isSpec }) => isSpec);
  const isNamed = ({ file, name }: DescService): boolean =>
    specs.some((spec) =>
      refusal ? new RegExp(`\\bservice\\s+${name}\\b`).test(withoutComments(spec.text)) : spec.name === file.proto.name,
    );
  const all = servicesOf(registry);
  const named = all.filter(isNamed);
  return {
    registry,
    // A file that only imports others stands for them.
    services: named.length > 0 ? named : all,
    files: sources.flatMap(({ location }) => (location === undefined || isUrl(location) ? [] : [location])),
    warnings,
  };
}

function parseDescriptorSet(bytes: Buffer, spec: string): FileDescriptorProto[] {
  try {
    const { file } = fromBinary(FileDescriptorSetSchema, bytes);
    if (file.length > 0 && file.every(({ name }) => name !== '')) return file;
  } catch {
    // The decoder's complaint about wire types would only mislead.
  }
  if (/\.(?:json|ya?ml)$/i.test(spec)) {
    throw new SetupError('a gRPC service cannot be read from JSON or YAML', {
      place: displayLocation(spec),
      remedy:
        'For OpenAPI, give an http:// or https:// target. For gRPC, give .proto files or a binary descriptor set.',
    });
  }
  throw new SetupError('this is neither a .proto file nor a binary FileDescriptorSet', {
    place: displayLocation(spec),
    remedy: 'Make a set with `buf build -o FILE` or `protoc --include_imports --include_source_info -o FILE`.',
  });
}

async function fromDescriptorSets({ specs }: ServiceSettings, read: ReadFile): Promise<ProtoDefinition> {
  const files: FileDescriptorProto[] = [];
  for (const spec of specs) files.push(...parseDescriptorSet(await read(spec), spec));
  const place = specs.map(displayLocation).join(', ');
  const needsRepair = isFromProtobufjs(files);
  const remedy = 'Build the set with its imports: `buf build`, or `protoc --include_imports`.';
  const registry = linkDescriptors(needsRepair ? repairDescriptors(files) : files, place, remedy);
  // Importing google.longrunning.Operation does not mean that the server offers that file's service as its own.
  const imported = new Set([...registry.files].flatMap(({ proto }) => proto.dependency));
  const isBorrowed = ({ file: { proto } }: DescService): boolean =>
    proto.name.startsWith('google/') && imported.has(proto.name);
  return {
    registry,
    services: servicesOf(registry).filter((service) => !isBorrowed(service)),
    files: specs.filter((spec) => !isUrl(spec)),
    warnings: needsRepair ? [`${place}: protobufjs made these descriptors, which lack ${LOST_BY_PROTOBUFJS}.`] : [],
  };
}

/** Reads the `.proto` files or descriptor sets that the settings name. */
function readDefinitionFiles(settings: ServiceSettings, context: LoadContext): Promise<ProtoDefinition> {
  let remaining = settings.limits.definitionBytes;
  const read: ReadFile = async (location) => {
    const { bytes } = await readDefinition(location, settings, context, remaining);
    remaining -= bytes.length;
    return bytes;
  };
  const other = settings.specs.find((spec) => !isProtoFile(spec));
  if (other === undefined) return fromProtos(settings, read, context.signal);
  if (!settings.specs.some(isProtoFile)) return fromDescriptorSets(settings, read);
  throw new SetupError('one service cannot mix .proto files with other kinds of definition', {
    place: displayLocation(other),
    remedy: 'Give .proto files only, or descriptor sets only.',
  });
}

export async function loadGrpc(settings: ServiceSettings, context: LoadContext): Promise<Service> {
  const transport = new Transport(settings);
  const [spec] = settings.specs;
  const definition =
    spec === undefined
      ? await readByReflection(transport, settings, context).finally(() => transport.close())
      : await readDefinitionFiles(settings, context);
  const services = definition.services.filter(({ typeName }) => !typeName.startsWith('grpc.reflection.'));
  if (services.length === 0) {
    throw new SetupError('this definition has no gRPC service', {
      place: spec === undefined ? transport.place : displayLocation(spec),
      remedy: 'Pass the file that declares the `service` with --spec.',
    });
  }
  return new GrpcService({ ...definition, services }, transport, settings);
}
