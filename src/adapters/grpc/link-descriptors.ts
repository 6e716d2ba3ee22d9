import { create, createFileRegistry, type FileRegistry } from '@bufbuild/protobuf';
import { protoCamelCase } from '@bufbuild/protobuf/reflect';
import { type DescriptorProto, type FileDescriptorProto, FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { messageOf, SetupError } from '../../model/errors.js';
import { commonTypes } from './common-types.js';

function fillJsonNames(messages: readonly DescriptorProto[]): void {
  for (const { field: fields, nestedType } of messages) {
    for (const field of fields) field.jsonName ||= protoCamelCase(field.name);
    fillJsonNames(nestedType);
  }
}

/** Each file after its imports. A missing import is taken from the bundled files, or else forgotten. */
function inDependencyOrder(files: readonly FileDescriptorProto[], missing: Set<string>): FileDescriptorProto[] {
  const byName = new Map(files.map((file) => [file.name, file]));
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
