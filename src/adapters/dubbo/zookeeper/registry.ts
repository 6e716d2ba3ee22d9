// Dubbo's nodes in ZooKeeper. With a `group`, that name stands in place of both `dubbo` and `services`.
//   /dubbo/INTERFACE/providers/URL
//   /dubbo/mapping/INTERFACE
//   /dubbo/metadata/INTERFACE/VERSION/GROUP/provider/APPLICATION    without the steps that are empty
//   /dubbo/metadata/APPLICATION/REVISION
//   /services/APPLICATION/ADDRESS
import { unescape as percentDecode } from 'node:querystring';
import { type Json, tryParseExact } from '../../../model/json.js';
import type { LoadContext } from '../../../model/service.js';
import { addressToString } from '../../../wire/sockets.js';
import { Presence } from '../registry/presence.js';
import { type Instance, instanceOf, objectOf, type Registration, registrationOf } from '../registry/registrations.js';
import type { Registry, RegistryContents, StoredDefinition, Watcher } from '../registry/registry.js';
import type { ZooKeeperTarget } from '../target.js';
import { ZooKeeper } from './zookeeper.js';

/** A version and a group. */
const MAX_STEPS = 2;

function parseProviderUrl(nodeName: string, service: string): Registration | undefined {
  const url = URL.parse(percentDecode(nodeName));
  if (!url?.hostname || !url.port) return undefined;
  const port = {
    protocol: url.protocol.slice(0, -1),
    host: url.hostname.replace(/[[\]]/g, ''),
    port: Number(url.port),
  };
  return registrationOf(port, percentDecode(url.pathname.slice(1)) || service, [...url.searchParams]);
}

function parseInstance(content: Buffer, application: string): Instance | undefined {
  const { address: host, port, payload } = objectOf(tryParseExact(content.toString()));
  if (typeof host !== 'string' || typeof port !== 'number') return undefined;
  return instanceOf(application, { host, port }, objectOf(objectOf(payload).metadata));
}

export class ZooKeeperRegistry implements Registry {
  readonly presence: Presence;
  readonly scope: string;
  readonly definitionsPlace: string;
  readonly #nodes: ZooKeeper;
  readonly #metadata: string;

  constructor(
    private readonly target: ZooKeeperTarget,
    { log, secrets }: LoadContext,
  ) {
    const { servers, chroot, root, instancesRoot, login } = target;
    secrets.add(login?.replace(/^[^:]*:/, '') ?? '');
    this.presence = new Presence(`zookeeper://${servers.map(addressToString)}${chroot}`, log);
    this.scope = [this.presence.place, root, instancesRoot].join(' ');
    this.#nodes = new ZooKeeper(target, this.presence);
    this.#metadata = `${root}/metadata`;
    this.definitionsPlace = `under ${this.#metadata}`;
  }

  async providersOf(service: string, watcher: Watcher): Promise<Registration[]> {
    const names = await this.#nodes.children(`${this.target.root}/${encodeURIComponent(service)}/providers`, watcher);
    return names.flatMap((name) => parseProviderUrl(name, service) ?? []);
  }

  async mappingOf(service: string, watcher: Watcher): Promise<string> {
    return (await this.#nodes.data(`${this.target.root}/mapping/${service}`, watcher)).toString();
  }

  async instancesOf(application: string, watcher?: Watcher): Promise<Instance[]> {
    const folder = `${this.target.instancesRoot}/${application}`;
    const ids = await this.#nodes.children(folder, watcher);
    const contents = await Promise.all(ids.map((id) => this.#nodes.data(`${folder}/${id}`, watcher)));
    return contents.flatMap((content) => parseInstance(content, application) ?? []);
  }

  async metadataOf(application: string, revision: string): Promise<Json | undefined> {
    return tryParseExact((await this.#nodes.data(`${this.#metadata}/${application}/${revision}`)).toString());
  }

  async contents(): Promise<RegistryContents> {
    const namesIn = async (folder: string): Promise<string[]> =>
      (await this.#nodes.children(folder)).map((name) => percentDecode(name));
    const [described, registered] = await Promise.all([namesIn(this.#metadata), namesIn(this.target.root)]);
    return { described, registered, applications: [] };
  }

  async definitionsOf(service: string): Promise<StoredDefinition[]> {
    const paths = await this.#definitionPaths(`${this.#metadata}/${encodeURIComponent(service)}`, MAX_STEPS);
    return paths.map((name) => ({ name, read: () => this.#nodes.data(name) }));
  }

  close(): void {
    this.#nodes.close();
  }

  async #definitionPaths(folder: string, stepsLeft: number): Promise<string[]> {
    const found = (await this.#nodes.children(folder)).map(async (name) => {
      const path = `${folder}/${name}`;
      if (name === 'provider') return (await this.#nodes.children(path)).map((application) => `${path}/${application}`);
      return name === 'consumer' || stepsLeft === 0 ? [] : this.#definitionPaths(path, stepsLeft - 1);
    });
    return (await Promise.all(found)).flat();
  }
}
