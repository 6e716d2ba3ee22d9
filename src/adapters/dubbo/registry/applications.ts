import { LRUCache } from 'lru-cache';
// Dubbo 3's discovery by application: an interface leads to applications, these to instances, and those to their exports.
import { Rpc2McpError } from '../../../model/errors.js';
import { isObject, type Json, tryParseExact } from '../../../model/json.js';
import type { Logger } from '../../../model/logger.js';
import type { Limits } from '../../../model/service-settings.js';
import { addressToString, deadlineOf } from '../../../wire/sockets.js';
import { readResponse, writeInvocation } from '../dubbo2/invocation.js';
import { type ProviderPool, providerPlace } from '../dubbo2/provider-pool.js';
import { ClassPath } from '../java/class-path.js';
import { DataTypes } from '../types/data-types.js';
import { ValueReader } from '../types/read-value.js';
import { exportsOf, type Instance, METADATA_SERVICE, parseInstance, type Registration } from './registrations.js';
import type { Watcher, ZooKeeper } from './zookeeper.js';

const INSTANCES = '/services';
const METADATA_TIMEOUT_MS = 3000;
/** Each release of an application has a new revision, and they would pile up for the life of the process. */
const MAX_REVISIONS = 1000;

export class Applications {
  /** What each revision of each application exports. It never changes. */
  readonly #metadata = new LRUCache<string, Promise<Json | undefined>>({ max: MAX_REVISIONS });

  constructor(
    private readonly registry: ZooKeeper,
    private readonly root: string,
    private readonly pool: ProviderPool,
    private readonly limits: Limits,
    private readonly log: Logger,
  ) {}

  /** Most providers register both ways, so instances at the addresses in `known` are not asked again. */
  async registrationsOf(service: string, known: ReadonlySet<string>, watcher: Watcher): Promise<Registration[]> {
    const mapping = await this.registry.data(`${this.root}/mapping/${service}`, watcher);
    const applications = mapping.toString().match(/[^\s,/]+/g) ?? [];
    const instances = (await Promise.all(applications.map((name) => this.#instancesOf(name, watcher))))
      .flat()
      .filter(({ host, ports }) => ![...ports.values()].some((port) => known.has(addressToString({ host, port }))));
    const found = instances.map(async (instance) =>
      exportsOf(instance, await this.#metadataOf(instance, instances), service),
    );
    return (await Promise.all(found)).flat();
  }

  async #instancesOf(application: string, watcher: Watcher): Promise<Instance[]> {
    const folder = `${INSTANCES}/${application}`;
    const ids = await this.registry.children(folder, watcher);
    const contents = await Promise.all(ids.map((id) => this.registry.data(`${folder}/${id}`, watcher)));
    return contents.flatMap((content) => parseInstance(content, application) ?? []);
  }

  async #metadataOf(instance: Instance, all: readonly Instance[]): Promise<Json | undefined> {
    const { application, revision, hasStoredMetadata } = instance;
    const key = `${application}/${revision}`;
    const peers = all.filter((other) => other.application === application && other.revision === revision);
    const loading = this.#metadata.get(key) ?? (hasStoredMetadata ? this.#readStored(key) : this.#ask(instance, peers));
    this.#metadata.set(key, loading);
    const info = await loading.catch((error: unknown) => {
      if (!(error instanceof Rpc2McpError)) throw error;
      this.log.write('warn', 'an application did not say what it exports', { application, cause: error.message });
      return undefined;
    });
    if (!isObject(info)) this.#metadata.delete(key);
    return info;
  }

  async #readStored(key: string): Promise<Json | undefined> {
    return tryParseExact((await this.registry.data(`${this.root}/metadata/${key}`)).toString());
  }

  async #ask({ revision }: Instance, peers: readonly Instance[]): Promise<Json> {
    const deadline = deadlineOf({ timeoutMs: METADATA_TIMEOUT_MS });
    const { provider, connection } = await this.pool.choose(
      peers.map(({ metadataService }) => metadataService),
      deadline,
    );
    const invocation = {
      service: METADATA_SERVICE,
      method: 'getMetadataInfo',
      parameterTypes: ['java.lang.String'],
      args: [revision],
      attachments: new Map(),
      wantsObjects: true,
      timeoutMs: METADATA_TIMEOUT_MS,
    };
    const place = providerPlace(provider);
    const outcome = readResponse(
      await connection.request(writeInvocation(invocation, provider, 0), deadline),
      place,
      this.limits,
    );
    if (outcome.kind !== 'result') throw new Rpc2McpError('its metadata service refused', { place });
    return new ValueReader(new DataTypes(new ClassPath()), this.limits).read(outcome.value);
  }
}
