import { create, createFileRegistry, type DescService, type FileRegistry } from '@bufbuild/protobuf';
import { protoCamelCase } from '@bufbuild/protobuf/reflect';
import { type DescriptorProto, type FileDescriptorProto, FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { messageOf, SetupError } from '../../model/errors.js';
import { commonTypes } from './registry.js';
import { messagesOf, qualified } from './repair-descriptors.js';

/** What `.proto` files, descriptor sets and reflection all come down to. */
export interface ProtoDefinition {
  registry: FileRegistry;
  services: DescService[];
  /** The local files that were read. */
  files: string[];
  warnings: string[];
  /** Asks the server about types that the registry lacks. Gives a registry that also has those it knew. */
  lookUp?(typeNames: readonly string[], signal: AbortSignal): Promise<FileRegistry>;
}

function fillJsonNames(messages: readonly DescriptorProto[]): void {
  for (const { field: fields, nestedType } of messages) {
    for (const field of fields) field.jsonName ||= protoCamelCase(field.name);
    fillJsonNames(nestedType);
  }
}

/** The name of the file that declares each type, by the type's full name with its leading dot. */
function homesOf(files: readonly FileDescriptorProto[]): (typeName: string) => string | undefined {
  const homes = new Map<string, string>();
  for (const file of files) {
    for (const { name } of file.enumType) homes.set(`.${qualified(file.package, name)}`, file.name);
    for (const [typeName, { enumType }] of messagesOf(file.package, file.messageType)) {
      homes.set(`.${typeName}`, file.name);
      for (const { name } of enumType) homes.set(`.${typeName}.${name}`, file.name);
    }
  }
  return (typeName) => homes.get(typeName) ?? commonTypes().get(typeName.slice(1))?.file.proto.name;
}

function typesUsedBy({ package: scope, messageType, extension, service }: FileDescriptorProto): string[] {
  const messages = [...messagesOf(scope, messageType)].map(([, message]) => message);
  const fields = [...extension, ...messages.flatMap((message) => [...message.field, ...message.extension])];
  return [
    ...fields.flatMap(({ typeName, extendee }) => [typeName, extendee]),
    ...service.flatMap(({ method }) => method.flatMap(({ inputType, outputType }) => [inputType, outputType])),
  ].filter(Boolean);
}

/** The types that these files use, and that neither they nor the bundled files declare. */
export function unknownTypes(files: readonly FileDescriptorProto[]): string[] {
  const homeOf = homesOf(files);
  return [...new Set(files.flatMap(typesUsedBy))].filter((name) => !homeOf(name)).map((name) => name.slice(1));
}

/** Removes the fields and methods whose types are unknown, so that the rest can be linked. Says what each was. */
export function dropUntyped(files: readonly FileDescriptorProto[]): string[] {
  const homeOf = homesOf(files);
  const dropped: string[] = [];
  const isUnknown = (typeName: string): boolean => typeName !== '' && !homeOf(typeName);
  const isKept = (what: string, ...typeNames: string[]): boolean => {
    const unknown = typeNames.find(isUnknown);
    if (unknown) dropped.push(`${what} is left out, because its type ${unknown.slice(1)} is not described`);
    return !unknown;
  };
  for (const file of files) {
    const messages = [...messagesOf(file.package, file.messageType)];
    for (const holder of [file, ...messages.map(([, message]) => message)]) {
      holder.extension = holder.extension.filter(({ typeName, extendee }) => ![typeName, extendee].some(isUnknown));
    }
    const entries = new Map(
      messages.filter(([, { options }]) => options?.mapEntry).map(([name, type]) => [`.${name}`, type]),
    );
    // A map goes as a whole. Messages come before those nested in them, so its entry still has its value here.
    const valueTypeOf = (typeName: string): string => entries.get(typeName)?.field[1]?.typeName ?? typeName;
    for (const [typeName, message] of messages) {
      message.field = message.field.filter((field) =>
        message.options?.mapEntry
          ? !isUnknown(field.typeName)
          : isKept(`the field ${typeName}.${field.name}`, valueTypeOf(field.typeName)),
      );
    }
    for (const service of file.service) {
      service.method = service.method.filter(({ name, inputType, outputType }) =>
        isKept(`the method ${qualified(file.package, service.name)}/${name}`, inputType, outputType),
      );
    }
  }
  return dropped;
}

/** Each file after its imports. A missing import is taken from the bundled files, or else forgotten. */
function inDependencyOrder(files: readonly FileDescriptorProto[], missing: Set<string>): FileDescriptorProto[] {
  const byName = new Map(files.map((file) => [file.name, file]));
  const homeOf = homesOf(files);
  const visited = new Set<string>();
  const ordered: FileDescriptorProto[] = [];
  const visit = (name: string): void => {
    if (visited.has(name)) return;
    visited.add(name);
    const file = byName.get(name) ?? commonTypes().getFile(name)?.proto;
    if (!file) {
      missing.add(name);
      return;
    }
    // An import may give another path than its file has, so the types that are used count too.
    for (const home of new Set(typesUsedBy(file).map(homeOf))) if (home) visit(home);
    file.dependency.forEach(visit);
    // Servers often lack the files that only declare options, and no message needs those.
    file.dependency = file.dependency.filter((dependency) => !missing.has(dependency));
    ordered.push(file);
  };
  for (const name of byName.keys()) visit(name);
  return ordered;
}

/** Makes one registry of descriptors that come in any order. `remedy` says how to supply a missing import. */
export function linkDescriptors(files: readonly FileDescriptorProto[], place: string, remedy: string): FileRegistry {
  const missing = new Set<string>();
  const ordered = inDependencyOrder(files, missing);
  for (const file of files) fillJsonNames(file.messageType);
  try {
    return createFileRegistry(create(FileDescriptorSetSchema, { file: ordered }));
  } catch (error) {
    const cause = missing.size > 0 ? `they lack ${[...missing].join(', ')}` : messageOf(error) || 'a type is missing';
    throw new SetupError(`the descriptors cannot be used: ${cause}`, { place, remedy });
  }
}
