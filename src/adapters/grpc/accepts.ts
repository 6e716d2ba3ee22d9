import { isUrl, type ServiceSettings } from '../../model/service-settings.js';

const PROTO = /\.proto$/i;
const DESCRIPTOR_SET = /\.(?:binpb|pb|protoset|desc|dsc|fds|descriptor|protobin|bin)$/i;

const fileName = (spec: string): string => (isUrl(spec) ? spec.replace(/[?#].*/, '') : spec);

export function isProtoFile(spec: string): boolean {
  return PROTO.test(fileName(spec));
}

export function acceptsGrpc({ target = '', specs }: ServiceSettings): boolean {
  return /^grpcs?:\/\//i.test(target) || specs.some((spec) => isProtoFile(spec) || DESCRIPTOR_SET.test(fileName(spec)));
}
