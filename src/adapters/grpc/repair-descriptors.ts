import { create } from '@bufbuild/protobuf';
import {
  type DescriptorProto,
  DescriptorProtoSchema,
  type FieldDescriptorProto,
  FieldDescriptorProto_Label,
  type FileDescriptorProto,
  FileDescriptorProtoSchema,
} from '@bufbuild/protobuf/wkt';
import { commonTypes } from './registry.js';

export const LOST_BY_PROTOBUFJS =
  'comments, custom options such as field_behavior and buf.validate, and what is particular to proto2 or editions';

const TYPES_FILE = 'rpc2mcp/types.proto';

export const qualified = (scope: string, name: string): string => (scope ? `${scope}.${name}` : name);

function hasRelativeName({ field, nestedType }: DescriptorProto): boolean {
  return field.some(({ typeName }) => /^[^.]/.test(typeName)) || nestedType.some(hasRelativeName);
}

/** Compilers qualify every type name and list imports. protobufjs does neither, and makes one file a package. */
export function isFromProtobufjs(files: readonly FileDescriptorProto[]): boolean {
  return files.some(
    ({ service, messageType }) =>
      service.some(({ method }) => method.some(({ inputType }) => !inputType.startsWith('.'))) ||
      messageType.some(hasRelativeName),
  );
}

export function* messagesOf(scope: string, messages: readonly DescriptorProto[]): Generator<[string, DescriptorProto]> {
  for (const message of messages) {
    const name = qualified(scope, message.name);
    yield [name, message];
    yield* messagesOf(name, message.nestedType);
  }
}

/** protobufjs names the entry of `map<string, Item> item` `Item`, which would hide the real `Item`. */
function renameMapEntries(typeName: string, { field: fields, nestedType }: DescriptorProto): void {
  const namesEntry = (field: FieldDescriptorProto, entry: DescriptorProto): boolean =>
    field.label === FieldDescriptorProto_Label.REPEATED &&
    field.typeName === entry.name &&
    field.name.toLowerCase() === entry.name.toLowerCase();
  for (const entry of nestedType.filter(({ options }) => options?.mapEntry)) {
    const field = fields.find((candidate) => namesEntry(candidate, entry));
    if (!field) continue;
    entry.name += '_Entry';
    field.typeName = `.${typeName}.${entry.name}`;
  }
}

function resolveName(name: string, scope: string, known: ReadonlySet<string>): string {
  if (name === '' || name.startsWith('.')) return name;
  const parts = scope.split('.');
  const candidates = parts.map((_, i) => qualified(parts.slice(0, parts.length - i).join('.'), name));
  return `.${candidates.find((candidate) => known.has(candidate)) ?? name}`;
}

/** Packages may use each other, and files may not. Nested messages give the same type names within one file. */
function nestByPackage(files: readonly FileDescriptorProto[]): DescriptorProto {
  const root = create(DescriptorProtoSchema);
  for (const file of files) {
    let scope = root;
    for (const name of file.package.split('.').filter(Boolean)) {
      const inner = scope.nestedType.find((type) => type.name === name) ?? create(DescriptorProtoSchema, { name });
      if (!scope.nestedType.includes(inner)) scope.nestedType.push(inner);
      scope = inner;
    }
    scope.nestedType.push(...file.messageType);
    scope.enumType.push(...file.enumType);
  }
  return root;
}

/** Rewrites what protobufjs made into descriptors that link. It changes the given ones. */
export function repairDescriptors(given: readonly FileDescriptorProto[]): FileDescriptorProto[] {
  // Its copies of the well-known types have other field names than the real ones.
  const files = given.filter((file) => file.package !== 'google.protobuf');
  const builtIn = [...commonTypes().files]
    .map(({ proto }) => proto)
    .filter((file) => file.package === 'google.protobuf');
  for (const file of files) {
    for (const [typeName, message] of messagesOf(file.package, file.messageType)) {
      message.field = message.field.filter(({ name, extendee }) => !extendee && !name.includes('.'));
      renameMapEntries(typeName, message);
    }
  }
  const known = new Set<string>();
  for (const file of [...files, ...builtIn]) {
    for (const { name } of file.enumType) known.add(qualified(file.package, name));
    for (const [typeName, { enumType }] of messagesOf(file.package, file.messageType)) {
      known.add(typeName);
      for (const { name } of enumType) known.add(qualified(typeName, name));
    }
  }
  for (const file of files) {
    for (const [scope, { field: fields }] of messagesOf(file.package, file.messageType)) {
      for (const field of fields) field.typeName = resolveName(field.typeName, scope, known);
    }
    for (const method of file.service.flatMap((service) => service.method)) {
      method.inputType = resolveName(method.inputType, file.package, known);
      method.outputType = resolveName(method.outputType, file.package, known);
    }
  }
  const { nestedType: messageType, enumType } = nestByPackage(files);
  const dependency = builtIn.map(({ name }) => name);
  return [
    create(FileDescriptorProtoSchema, { name: TYPES_FILE, syntax: 'proto3', dependency, messageType, enumType }),
    ...files.map(({ package: scope, service }, i) =>
      create(FileDescriptorProtoSchema, {
        name: `rpc2mcp/services${i}.proto`,
        syntax: 'proto3',
        package: scope,
        dependency: [TYPES_FILE],
        service,
      }),
    ),
  ];
}
