import { type DescService, type FileRegistry, fromBinary } from '@bufbuild/protobuf';
import { type FileDescriptorProto, FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { SetupError } from '../../model/errors.js';
import type { LoadContext } from '../../model/service.js';
import { isUrl, type ServiceSettings } from '../../model/service-settings.js';
import { displayLocation, readDefinition } from '../../wire/read-definition.js';
import { compileProtos } from './compile-protos.js';
import { isProtoFile } from './declaration.js';
import type { Definition } from './definition.js';
import { linkDescriptors } from './link-descriptors.js';
import { ProtoSources, type ReadFile } from './proto-sources.js';
import { withoutComments } from './proto-text.js';
import { isFromProtobufjs, LOST_BY_PROTOBUFJS, repairDescriptors } from './repair-descriptors.js';

const servicesOf = (registry: FileRegistry): DescService[] => [...registry.files].flatMap((file) => file.services);

async function fromProtos(settings: ServiceSettings, read: ReadFile, signal: AbortSignal): Promise<Definition> {
  const gatherer = new ProtoSources(settings.imports, read);
  const sources = await gatherer.gather(settings.specs);
  const { files, refusal } = await compileProtos(sources, signal);
  const { warnings } = gatherer;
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

async function fromDescriptorSets({ specs }: ServiceSettings, read: ReadFile): Promise<Definition> {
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
export function readDefinitionFiles(settings: ServiceSettings, context: LoadContext): Promise<Definition> {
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
