// Dubbo's entries in Nacos. Its services, in the registry's group or else in DEFAULT_GROUP:
//   providers:INTERFACE:VERSION:GROUP
//   APPLICATION
// Its configurations, each with its own group:
//   INTERFACE                                      mapping
//   INTERFACE:VERSION:GROUP:provider:APPLICATION   the registry's group, or else dubbo
//   APPLICATION                                    REVISION
import { isObject, type Json, type JsonObject, tryParseExact } from '../../../model/json.js';
import type { LoadContext } from '../../../model/service.js';
import type { ServiceSettings } from '../../../model/service-settings.js';
import { type Address, addressToString } from '../../../wire/sockets.js';
import { Presence } from '../registry/presence.js';
import {
  type Instance,
  instanceOf,
  objectOf,
  type Registration,
  registrationOf,
  textOf,
  textsOf,
} from '../registry/registrations.js';
import type { Registry, RegistryContents, StoredDefinition, Watcher } from '../registry/registry.js';
import type { NacosTarget } from '../target.js';
import { NacosClient } from './client.js';
import { Polls } from './polls.js';

const PAGE_SIZE = 10_000;
/** What Nacos allows in the id and the group of a configuration. It refuses to be asked for any other. */
const CONFIGURATION_NAME = /^[\p{L}\p{N}_.:-]+$/u;

interface Host extends Address {
  metadata: JsonObject;
}

const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);

/** The interface in the name of a service of providers. */
const interfaceIn = (name: string): string | undefined => /^providers:([^:]+)/.exec(name)?.[1];

export class NacosRegistry implements Registry {
  readonly presence: Presence;
  readonly scope: string;
  readonly definitionsPlace: string;
  readonly #client: NacosClient;
  readonly #polls: Polls;
  readonly #servicesGroup: string;
  readonly #definitionsGroup: string;

  constructor(
    private readonly target: NacosTarget,
    settings: ServiceSettings,
    { log, secrets }: LoadContext,
  ) {
    const { servers, contextPath, namespace, group } = target;
    this.presence = new Presence(`nacos://${servers.map(addressToString)}`, log);
    this.#servicesGroup = group ?? 'DEFAULT_GROUP';
    this.#definitionsGroup = group ?? 'dubbo';
    this.scope = [this.presence.place, contextPath, namespace, this.#servicesGroup].join(' ');
    this.definitionsPlace = `for the providers in the group ${this.#servicesGroup} of the namespace ${namespace || 'public'}`;
    this.#client = new NacosClient(target, this.presence.place, settings, secrets);
    this.#polls = new Polls(this.presence);
  }

  /** Each version and group is a service of its own, so only the list of all services tells which there are. */
  async providersOf(service: string, watcher: Watcher): Promise<Registration[]> {
    const names = (await this.#serviceNames(watcher)).filter((name) => interfaceIn(name) === service);
    const hosts = await Promise.all(names.map((name) => this.#hostsOf(name, watcher)));
    return hosts.flat().map(({ host, port, metadata }) => {
      const protocol = textOf(metadata.protocol);
      return registrationOf({ protocol, host, port }, textOf(metadata.path) || service, textsOf(metadata));
    });
  }

  async mappingOf(service: string, watcher: Watcher): Promise<string> {
    const read = async (): Promise<string> => (await this.#configuration(service, 'mapping'))?.toString() ?? '';
    return textOf(await this.#polls.read(`mapping ${service}`, read, watcher));
  }

  async instancesOf(application: string, watcher?: Watcher): Promise<Instance[]> {
    return (await this.#hostsOf(application, watcher)).map((host) => instanceOf(application, host, host.metadata));
  }

  async metadataOf(application: string, revision: string): Promise<Json | undefined> {
    return tryParseExact((await this.#configuration(application, revision))?.toString() ?? '');
  }

  async contents(): Promise<RegistryContents> {
    const names = await this.#serviceNames();
    const applications = names.filter((name) => !name.includes(':'));
    return { registered: names.flatMap((name) => interfaceIn(name) ?? []), described: [], applications };
  }

  /** Only an administrator may list configurations, so their names are worked out from the providers. */
  async definitionsOf(service: string, running: () => Promise<readonly Registration[]>): Promise<StoredDefinition[]> {
    const names = (await running()).map(({ version, group, application }) =>
      [service, version, group, 'provider', application].join(':'),
    );
    return [...new Set(names)].map((name) => ({ name, read: () => this.#configuration(name, this.#definitionsGroup) }));
  }

  close(): void {
    this.#polls.close();
    this.#client.close();
  }

  async #configuration(dataId: string, group: string): Promise<Buffer | undefined> {
    if (![dataId, group].every((name) => CONFIGURATION_NAME.test(name))) return undefined;
    const { namespace } = this.target;
    return this.#client.get('/v1/cs/configs', { dataId, group, ...(namespace && { tenant: namespace }) });
  }

  async #naming(path: string, query: Record<string, string>): Promise<Json | undefined> {
    const scope = { namespaceId: this.target.namespace || 'public', groupName: this.#servicesGroup };
    const bytes = await this.#client.get(path, { ...scope, ...query });
    return bytes && tryParseExact(bytes.toString());
  }

  async #serviceNames(watcher?: Watcher): Promise<string[]> {
    const read = async (): Promise<string[]> => {
      const names = new Set<string>();
      for (let pageNo = 1; ; pageNo++) {
        const page = await this.#naming('/v1/ns/service/list', { pageNo: `${pageNo}`, pageSize: `${PAGE_SIZE}` });
        if (!isObject(page) || !('count' in page)) throw this.#client.notNacos('it gives no list of services');
        const before = names.size;
        for (const name of listOf(page.doms)) names.add(textOf(name));
        if (names.size === before || names.size >= Number(page.count)) return [...names].sort();
      }
    };
    return listOf(await this.#polls.read('services', read, watcher)).map(textOf);
  }

  /** Those that Nacos holds healthy, and that nobody has taken offline. */
  async #hostsOf(name: string, watcher: Watcher | undefined): Promise<Host[]> {
    const read = async (): Promise<Json> => {
      const list = await this.#naming('/v1/ns/instance/list', { serviceName: `${this.#servicesGroup}@@${name}` });
      return listOf(objectOf(list).hosts)
        .map(objectOf)
        .filter(({ healthy, enabled }) => healthy !== false && enabled !== false)
        .map(({ ip = null, port = null, metadata = null }) => ({ ip, port, metadata }))
        .sort((a, b) => `${a.ip} ${a.port}`.localeCompare(`${b.ip} ${b.port}`));
    };
    return listOf(await this.#polls.read(`hosts ${name}`, read, watcher))
      .map(objectOf)
      .flatMap(({ ip: host, port, metadata }) =>
        typeof host === 'string' && typeof port === 'number' ? { host, port, metadata: objectOf(metadata) } : [],
      );
  }
}
