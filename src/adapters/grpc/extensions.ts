import type { DescExtension, DescField, DescMessage, Registry } from '@bufbuild/protobuf';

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
