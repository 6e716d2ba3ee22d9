import { unescape as percentDecode } from 'node:querystring';
import { SetupError } from '../../model/errors.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import type { Address } from '../../wire/sockets.js';

export interface DirectTarget {
  kind: 'direct';
  servers: Address[];
  /** What the address says beside its servers, as Dubbo's own addresses may. */
  interfaceName: string | undefined;
  version: string | undefined;
  group: string | undefined;
}

export interface RegistryTarget {
  kind: 'registry';
  servers: Address[];
  /** The node that all of ZooKeeper's paths lie below. Usually empty. */
  chroot: string;
  /** Dubbo's own node, usually `/dubbo`. */
  root: string;
  /** `USER:PASSWORD`, for digest authentication. */
  login: string | undefined;
}

export type DubboTarget = DirectTarget | RegistryTarget;

/** No URL parser takes a list of servers. */
const TARGET = /^(dubbo|zookeeper):\/\/(?:([^/?]*)@)?([^/?@]+)(\/[^?]*)?(?:\?(.*))?$/i;
const SERVER = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i;
const DIRECT_PARAMETERS = ['version', 'group'];
const REGISTRY_PARAMETERS = ['backup', 'group'];

const REMEDY = 'Write it like dubbo://127.0.0.1:20880 or zookeeper://zk1:2181,zk2:2181.';

function parseServers(list: string, defaultPort: number, place: string): Address[] {
  return list.split(',').map((server) => {
    const [, ipv6, name, digits] = SERVER.exec(server.trim()) ?? [];
    const host = ipv6 ?? name;
    const port = Number(digits ?? defaultPort);
    if (host && port > 0 && port < 65_536) return { host, port };
    throw new SetupError('a server in the target is no host and port', { place, remedy: REMEDY });
  });
}

export function parseTarget({ name: place, target }: ServiceSettings, warnings: string[]): DubboTarget | undefined {
  if (target === undefined) return undefined;
  const [, scheme, login, servers = '', path = '', query] = TARGET.exec(target.trim()) ?? [];
  if (scheme === undefined) {
    throw new SetupError('the target of a Dubbo service is a provider or a ZooKeeper registry', {
      place,
      remedy: `${REMEDY} For Hessian over HTTP, set \`protocol: hessian\`. Nacos, Triple and HSF are not covered.`,
    });
  }
  const isDirect = scheme.toLowerCase() === 'dubbo';
  const parameters = new URLSearchParams(query);
  const idle = [...parameters.keys()].filter(
    (name) => !(isDirect ? DIRECT_PARAMETERS : REGISTRY_PARAMETERS).includes(name),
  );
  if (idle.length > 0) warnings.push(`${place}: ${idle.join(', ')} in the target has no effect.`);
  const group = parameters.get('group') ?? undefined;
  if (isDirect) {
    if (login)
      throw new SetupError('a provider takes no user and password', { place, remedy: 'Set dubbo.token instead.' });
    const [interfaceName, version] = [path.slice(1) || undefined, parameters.get('version') ?? undefined];
    return { kind: 'direct', servers: parseServers(servers, 20880, place), interfaceName, version, group };
  }
  return {
    kind: 'registry',
    servers: parseServers([servers, ...parameters.getAll('backup')].join(), 2181, place),
    chroot: path.replace(/\/+$/, ''),
    root: `/${(group ?? 'dubbo').replace(/^\/|\/$/g, '')}`,
    login: login && percentDecode(login),
  };
}
