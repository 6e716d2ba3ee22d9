import type { DescExtension, DescField, Registry } from '@bufbuild/protobuf';
import { createFileRegistry, type DescMessage, type FileRegistry, fromBinary } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { getOwn, type WireObject, type WireValue } from '../../model/json.js';
import { COMMON_DESCRIPTORS } from './common-protos.js';

let registry: FileRegistry | undefined;

/** The bundled types. They read options, error details and jobs even where a definition leaves their files out. */
export function commonTypes(): FileRegistry {
  registry ??= createFileRegistry(fromBinary(FileDescriptorSetSchema, Buffer.from(COMMON_DESCRIPTORS, 'base64')));
  return registry;
}

export function commonMessage(typeName: string): DescMessage {
  const message = commonTypes().getMessage(typeName);
  if (!message) throw new Error(`${typeName} is missing from the build`);
  return message;
}

const indexes = new WeakMap<Registry, Map<string, DescField[]>>();
const extensions = new WeakMap<DescField, DescExtension>();

/** An extension is a field in all but its name, which ProtoJSON writes as `[pkg.name]`. */
function asField(extension: DescExtension): DescField {
  const { jsonName, extendee } = extension;
  const own = { parent: extendee, name: jsonName, localName: jsonName, getDefaultValue: () => undefined };
  const field: DescField = { ...extension, ...own, kind: 'field' };
  extensions.set(field, extension);
  return field;
}

/** The extension that a field of `fieldsOf` stands for, if it is one. */
export const extensionOf = (field: DescField): DescExtension | undefined => extensions.get(field);

/** A message's own fields, then its extensions. Those of protobuf's own types are custom options, and left out. */
export function fieldsOf(type: DescMessage, registry: Registry): readonly DescField[] {
  if (type.proto.extensionRange.length === 0 || type.typeName.startsWith('google.protobuf.')) return type.fields;
  let index = indexes.get(registry);
  if (!index) {
    index = new Map();
    for (const desc of registry) {
      if (desc.kind !== 'extension') continue;
      const fields = index.get(desc.extendee.typeName) ?? [];
      fields.push(asField(desc));
      index.set(desc.extendee.typeName, fields);
    }
    indexes.set(registry, index);
  }
  return [...type.fields, ...(index.get(type.typeName) ?? [])];
}

const fieldIndexes = new WeakMap<DescMessage, Map<string, DescField>>();

/** A field by its `.proto` name or its JSON name. */
export function fieldNamed(type: DescMessage, name: string): DescField | undefined {
  let index = fieldIndexes.get(type);
  if (!index) {
    const spelled = (spelling: 'name' | 'jsonName'): [string, DescField][] =>
      type.fields.map((field) => [field[spelling], field]);
    index = new Map([...spelled('jsonName'), ...spelled('name')]);
    fieldIndexes.set(type, index);
  }
  return index.get(name);
}

/** What a message in ProtoJSON gives for a field, in either spelling. */
export function valueOfField(message: WireObject, { name, jsonName }: DescField): WireValue | undefined {
  return getOwn(message, name) ?? getOwn(message, jsonName);
}
