import { basename } from 'node:path';
import { grpc, isProtoFile } from '../../adapters/grpc/declaration.js';
import { checkedTarget } from '../../config/service-checks.js';
import { SetupError } from '../../model/errors.js';
import { DEFAULT_SERVICE_SETTINGS, isUrl, type ServiceSettings } from '../../model/service-settings.js';
import { snakeCase } from '../../tools/tool-names.js';

const MAX_NAME = 20;
/** Words that every definition's file or title may have, and that tell none from another. */
const FILLER =
  /^(openapi|swagger|spec|api|apis|rest|rpc|docs|service|services|index|the|json|ya?ml|proto|binpb|v?\d\w*)$/;

export interface Sources {
  specs: readonly string[];
  /** At most one for HTTP and one for gRPC. */
  targets: readonly string[];
  imports: readonly string[];
  headers: Readonly<Record<string, string>>;
}

const protocolOf = (target: string): 'gRPC' | 'HTTP' => (/^grpcs?:/i.test(target) ? 'gRPC' : 'HTTP');

function onlyTarget(targets: readonly string[], protocol: 'gRPC' | 'HTTP'): string | undefined {
  const [target, second] = new Set(targets.filter((each) => protocolOf(each) === protocol));
  if (second === undefined) return checkedTarget(target, '--target', [grpc]);
  throw new SetupError(`more than one is given for ${protocol}`, {
    place: '--target',
    remedy: 'Give one for each protocol, and set the others in the config that is written.',
  });
}

/** Each OpenAPI definition or descriptor set is a service, and all `.proto` files together are one. */
export function planServices({ specs, targets, imports, headers }: Sources): ServiceSettings[] {
  const grpcTarget = onlyTarget(targets, 'gRPC');
  const httpTarget = onlyTarget(targets, 'HTTP');
  const distinct = [...new Set(specs)];
  const protos = distinct.filter(isProtoFile);
  const groups = [
    ...distinct.filter((spec) => !isProtoFile(spec)).map((spec) => [spec]),
    ...(protos.length > 0 ? [protos] : []),
  ];
  const isGrpc = (group: readonly string[]): boolean =>
    group.length === 0 || group.some((spec) => grpc.fileNames?.test(spec));
  if (grpcTarget && !groups.some(isGrpc)) groups.push([]);
  if (groups.length === 0)
    throw new SetupError('there is nothing to start from', {
      remedy: 'Pass --spec FILE, or a grpc:// --target that offers reflection.',
    });
  // A lone gRPC service may be addressed as http:// too.
  const forGrpc = grpcTarget ?? (groups.length === 1 ? httpTarget : undefined);
  return groups.map((group) => ({
    ...DEFAULT_SERVICE_SETTINGS,
    specs: group,
    imports: isGrpc(group) ? imports : [],
    target: isGrpc(group) ? forGrpc : httpTarget,
    headers,
  }));
}

function wordsOf(text: string): string {
  const words = snakeCase(text)
    .split('_')
    .filter((word) => !FILLER.test(word));
  return words.reduce(
    (name, word) => (name.length + word.length < MAX_NAME ? `${name}_${word}` : name),
    words.shift()?.slice(0, MAX_NAME) ?? '',
  );
}

/** A name from the definition's file, or else from its title. */
export function serviceName({ specs: [spec = ''] }: ServiceSettings, title: string, taken: readonly string[]): string {
  const file = isUrl(spec) ? spec.replace(/[?#].*/, '').replace(/^.*\/\/[^/]*/, '') : spec;
  const stem = wordsOf(basename(file)) || wordsOf(title) || 'api';
  let name = stem;
  for (let count = 2; taken.includes(name); count++) name = `${stem}${count}`;
  return name;
}
