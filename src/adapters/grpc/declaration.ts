import type { Adapter, KeyFormats } from '../../model/adapter.js';
import type { Service } from '../../model/service.js';
import { isUrl } from '../../model/service-settings.js';

export const GRPC_KEYS = {
  imports: { type: 'paths', flag: '--import <dir>', about: 'Folders that .proto imports are found in.' },
} as const satisfies KeyFormats;

export function isProtoFile(spec: string): boolean {
  return /\.proto$/i.test(isUrl(spec) ? spec.replace(/[?#].*/, '') : spec);
}

const FILE_NAMES = /\.(?:proto|binpb|pb|protoset|desc|dsc|fds|descriptor|protobin|bin)$/i;

export const grpc = {
  name: 'grpc',
  reads: '.proto files or a descriptor set',
  schemes: ['grpc', 'grpcs'],
  selfDescribing: ['grpc', 'grpcs'],
  // With protobuf, Dubbo's Triple is gRPC.
  accepts: ({ target = '', specs }) =>
    /^tri:/i.test(target) && specs.some((spec) => isProtoFile(spec) || FILE_NAMES.test(spec)),
  fileNames: FILE_NAMES,
  // A descriptor set opens with its first file, and that with its name: field 1 twice, each with a length.
  recognises: ({ bytes }) => /^\n.{1,4}\n.{1,2}[\w./-]+\.proto/s.test(bytes.toString('latin1', 0, 512)),
  keys: GRPC_KEYS,
  exampleTarget: 'grpc://127.0.0.1:50051',
  joinsOthers: isProtoFile,
  load: async (...args): Promise<Service> => (await import('./index.js')).loadGrpc(...args),
} satisfies Adapter;
