import { unescape as percentDecode } from 'node:querystring';
import { SetupError } from '../../model/errors.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import type { Address } from '../../wire/sockets.js';

export interface DirectTarget {
  kind: 'direct';
  protocol: string;
  servers: Address[];
  /** What the address says beside its servers, as Dubbo's own addresses may. */
  interfaceName: string | undefined;
  version: string | undefined;
  group: string | undefined;
}

export interface ZooKeeperTarget {
  kind: 'zookeeper';
  servers: Address[];
  /** The node that all of ZooKeeper's paths lie below. Usually empty. */
  chroot: string;
  /** Dubbo's own node, usually `/dubbo`. */
  root: string;
  /** Where applications list their instances, usually `/services`. */
  instancesRoot: string;
  /** `USER:PASSWORD`, for digest authentication. */
  login: string | undefined;
}

export interface NacosTarget {
  kind: 'nacos';
  servers: Address[];
  /** The path that Nacos serves its API under, usually `/nacos`. */
  contextPath: string;
  /** Its id. Empty for the public one. */
  namespace: string;
  /** Where it is not given, providers and definitions each have a default of their own. */
  group: string | undefined;
  login: { username: string; password: string } | undefined;
}

export type DubboTarget = DirectTarget | ZooKeeperTarget | NacosTarget;

/** No URL parser takes a list of servers. */
const TARGET = /^(dubbo|tri|zookeeper|nacos):\/\/(?:([^/?]*)@)?([^/?@]+)(\/[^?]*)?(?:\?(.*))?$/i;
const SERVER = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i;

/** The default port of each scheme, and the parameters that it takes. */
const SCHEMES = new Map([
  ['dubbo', { port: 20880, takes: ['version', 'group'] }],
  ['tri', { port: 50051, takes: ['version', 'group'] }],
  ['zookeeper', { port: 2181, takes: ['backup', 'group', 'rootPath'] }],
  ['nacos', { port: 8848, takes: ['backup', 'group', 'namespace', 'username', 'password', 'contextPath'] }],
]);

const REMEDY =
  'Write it like dubbo://127.0.0.1:20880, tri://127.0.0.1:50051, zookeeper://zk1:2181,zk2:2181 or nacos://127.0.0.1:8848.';

/** With one slash before it and none after it. */
const asPath = (name: string): string => `/${name.replace(/^\/|\/$/g, '')}`;

function parseServers(list: string, defaultPort: number, place: string): Address[] {
  return list.split(',').map((server) => {
    const [, ipv6, name, digits] = SERVER.exec(server.trim()) ?? [];
    const host = ipv6 ?? name;
    const port = Number(digits ?? defaultPort);
    if (host && port > 0 && port < 65_536) return { host, port };
    throw new SetupError('a server in the target is no host and port', { place, remedy: REMEDY });
  });
}

/** Dubbo's own addresses have the user and password in either place. */
function nacosLogin(login: string | undefined, parameters: URLSearchParams, place: string): NacosTarget['login'] {
  const [, user, secret] = /^([^:]*)(?::(.*))?$/s.exec(login ?? '') ?? [];
  const username = user ? percentDecode(user) : parameters.get('username');
  const password = secret ? percentDecode(secret) : parameters.get('password');
  if (username && password) return { username, password };
  if (!username && !password) return undefined;
  throw new SetupError('Nacos takes a user and a password together', {
    place,
    remedy: 'Write it like nacos://USER:PASSWORD@HOST:8848.',
  });
}

export function parseTarget({ name: place, target }: ServiceSettings, warnings: string[]): DubboTarget | undefined {
  if (target === undefined) return undefined;
  const [, written = '', login, list = '', path = '', query = ''] = TARGET.exec(target.trim()) ?? [];
  const scheme = written.toLowerCase();
  const known = SCHEMES.get(scheme);
  if (!known) {
    throw new SetupError('the target of a Dubbo service is a provider, or a ZooKeeper or Nacos registry', {
      place,
      remedy: `${REMEDY} For Hessian over HTTP, set \`protocol: hessian\`. HSF is not covered.`,
    });
  }
  // Dubbo reads a plus sign as it is, and passwords often have one.
  const parameters = new URLSearchParams(query.replaceAll('+', '%2B'));
  // In `USER:12/ab@HOST`, the start of the password would pass for a port, and be shown as one.
  if (login === undefined && [path, ...parameters.keys()].some((part) => part.includes('@'))) {
    throw new SetupError('the password in the target has a character that ends it early', {
      place,
      remedy: 'Write / and ? in it as %2F and %3F.',
    });
  }
  // A word without a value may be the rest of a password that has an ampersand.
  const idle = [...parameters].flatMap(([name, value]) => (value && !known.takes.includes(name) ? name : []));
  if (idle.length > 0) warnings.push(`${place}: ${idle.join(', ')} in the target has no effect.`);
  const backups = known.takes.includes('backup') ? parameters.getAll('backup') : [];
  const servers = parseServers([list, ...backups].join(), known.port, place);
  const group = parameters.get('group') ?? undefined;
  const folder = path.replace(/\/+$/, '');
  if (scheme === 'zookeeper') {
    return {
      kind: scheme,
      servers,
      chroot: folder,
      root: asPath(group || 'dubbo'),
      instancesRoot: asPath(parameters.get('rootPath') || group || 'services'),
      login: login && percentDecode(login),
    };
  }
  if (scheme === 'nacos') {
    return {
      kind: scheme,
      servers,
      contextPath: asPath(parameters.get('contextPath') ?? (folder || 'nacos')).replace(/^\/$/, ''),
      namespace: parameters.get('namespace') ?? '',
      group: group || undefined,
      login: nacosLogin(login, parameters, place),
    };
  }
  if (login)
    throw new SetupError('a provider takes no user and password', { place, remedy: 'Set dubbo.token instead.' });
  const [interfaceName, version] = [path.slice(1) || undefined, parameters.get('version') ?? undefined];
  return { kind: 'direct', protocol: scheme, servers, interfaceName, version, group };
}
