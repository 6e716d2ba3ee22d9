// Dubbo 3's discovery by application: an interface leads to applications, these to instances, and those to their exports.
import { LRUCache } from 'lru-cache';
import { Rpc2McpError } from '../../../model/errors.js';
import { isObject, type Json } from '../../../model/json.js';
import type { Logger } from '../../../model/logger.js';
import type { Limits } from '../../../model/service-settings.js';
import { addressToString, deadlineOf } from '../../../wire/sockets.js';
import type { HessianValue } from '../hessian/values.js';
import type { GenericInvocation } from '../invocation.js';
import { ClassPath } from '../java/class-path.js';
import { providerPlace } from '../provider.js';
import type { ProviderPool } from '../provider-pool.js';
import { DataTypes } from '../types/data-types.js';
import { ValueReader } from '../types/read-value.js';
import {
  exportsOf,
  type Instance,
  interfacesIn,
  PROTOBUF_METADATA_SERVICE,
  type Registration,
} from './registrations.js';
import type { Registry, Watcher } from './registry.js';

/** As in Dubbo. */
const METADATA_TIMEOUT_MS = 5000;
/** Each release of an application has a new revision, and they would pile up for the life of the process. */
const MAX_REVISIONS = 1000;

export class Applications {
  /** What each revision of each application exports. It never changes. */
  readonly #metadata = new LRUCache<string, Promise<Json | undefined>>({ max: MAX_REVISIONS });

  constructor(
    private readonly registry: Registry,
    private readonly pool: ProviderPool,
    private readonly limits: Limits,
    private readonly log: Logger,
  ) {}

  /** Most providers register both ways, so instances at the addresses in `known` are not asked again. */
  async registrationsOf(service: string, known: ReadonlySet<string>, watcher: Watcher): Promise<Registration[]> {
    const applications = (await this.registry.mappingOf(service, watcher)).match(/[^\s,/]+/g) ?? [];
    const instances = (await Promise.all(applications.map((name) => this.registry.instancesOf(name, watcher))))
      .flat()
      .filter(({ host, ports }) => ![...ports.values()].some((port) => known.has(addressToString({ host, port }))));
    const found = instances.map(async (instance) =>
      exportsOf(instance, await this.#metadataOf(instance, instances), service),
    );
    return (await Promise.all(found)).flat();
  }

  /** What the running instances of an application export. */
  async interfacesOf(application: string): Promise<string[]> {
    const instances = (await this.registry.instancesOf(application)).filter(({ revision }) => revision);
    const infos = await Promise.all(instances.map((instance) => this.#metadataOf(instance, instances)));
    return infos.flatMap(interfacesIn);
  }

  async #metadataOf(instance: Instance, all: readonly Instance[]): Promise<Json | undefined> {
    const { application, revision, hasStoredMetadata } = instance;
    const key = `${application}/${revision}`;
    const peers = all.filter((other) => other.application === application && other.revision === revision);
    const loading =
      this.#metadata.get(key) ??
      (hasStoredMetadata ? this.registry.metadataOf(application, revision) : this.#ask(instance, peers));
    this.#metadata.set(key, loading);
    const info = await loading.catch((error: unknown) => {
      if (!(error instanceof Rpc2McpError)) throw error;
      this.log.write('warn', 'an application did not say what it exports', { application, cause: error.message });
      return undefined;
    });
    if (!isObject(info)) this.#metadata.delete(key);
    return info;
  }

  async #ask({ revision }: Instance, peers: readonly Instance[]): Promise<Json> {
    const deadline = deadlineOf({ timeoutMs: METADATA_TIMEOUT_MS });
    const { provider, connection } = await this.pool.choose(
      peers.map(({ metadataService }) => metadataService),
      deadline,
    );
    const place = providerPlace(provider);
    const invoke = async (
      call: Pick<GenericInvocation, 'method'> & Partial<GenericInvocation>,
    ): Promise<HessianValue> => {
      const usual = {
        service: provider.path,
        parameterTypes: [],
        args: [],
        attachments: new Map(),
        wantsObjects: true,
      };
      const outcome = await connection.invoke(
        { ...usual, timeoutMs: METADATA_TIMEOUT_MS, ...call },
        provider,
        deadline,
      );
      if (outcome.kind !== 'result') throw new Rpc2McpError('its metadata service refused', { place });
      return outcome.value;
    };
    if (provider.path === PROTOBUF_METADATA_SERVICE) {
      const { readMetadataInfo, writeMetadataRequest } = await import('../triple/metadata-service.js');
      const reply = await invoke({
        method: 'GetMetadataInfo',
        isTyped: true,
        protobuf: writeMetadataRequest(revision),
      });
      return Buffer.isBuffer(reply) ? readMetadataInfo(reply, place) : null;
    }
    const info = await invoke({ method: 'getMetadataInfo', parameterTypes: ['java.lang.String'], args: [revision] });
    return new ValueReader(new DataTypes(new ClassPath()), this.limits).read(info);
  }
}
