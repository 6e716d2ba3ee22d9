import { createFileRegistry, type DescMessage, type FileRegistry, fromBinary } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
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
