import type { ClientHost } from '../client/invocation.js';
import type { ServiceConfig } from '../config/config.js';
import type { Adapter } from '../model/adapter.js';
import { messageOf, SetupError } from '../model/errors.js';
import type { LoadContext, Service } from '../model/service.js';
import { isUrl } from '../model/service-settings.js';
import { buildTools, type ServiceTools } from '../tools/build-tools.js';
import { definitionLogin } from '../tools/request/login.js';
import { stampOf } from './file-stamps.js';
import { loadDefinition } from './load-definition.js';

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 5000;

export type ServiceState = 'loading' | 'ready' | 'unavailable';

export interface SlotHost extends Omit<LoadContext, 'secrets'>, ClientHost {
  adapters: readonly Adapter[];
  loadDefinition?: typeof loadDefinition | undefined;
  buildTools?: typeof buildTools | undefined;
  /** Throws to refuse a service that has just been loaded. */
  admit?(offer: ServiceTools): Promise<void> | undefined;
  onChange(): void;
}

export interface Loaded {
  config: ServiceConfig;
  offer: ServiceTools;
  stamp: string;
}

/** Its definition comes over the network, so it may be out of reach now and there later. */
export function isRemote({ settings: { specs } }: ServiceConfig): boolean {
  return specs.length === 0 || specs.some(isUrl);
}

export function filesOf(
  { settings: { specs, tls }, optionPaths }: ServiceConfig,
  offer: ServiceTools | undefined,
): string[] {
  const certificates = [tls?.ca, tls?.cert, tls?.key].flatMap((file) => file ?? []);
  return [
    ...new Set([
      ...specs.filter((spec) => !isUrl(spec)),
      ...certificates,
      ...optionPaths,
      ...(offer?.source.service.files ?? []),
    ]),
  ];
}

/** A reference that led somewhere before and now does not is taken for a file that is still being saved. */
function refuseLosses({ unresolved = [], files }: Service, previous: Service): void {
  // A reference to a new file may come before the file does, which must then be watched.
  if (files.some((file) => !previous.files.includes(file))) return;
  const lost = unresolved.find(({ reason }) => !previous.unresolved?.some((known) => known.reason === reason));
  if (lost) throw lost;
}

export async function loadService(config: ServiceConfig, host: SlotHost, previous?: Loaded): Promise<Loaded> {
  const before = stampOf(filesOf(config, undefined));
  const { log, secrets, signal, alreadyRead } = host;
  const context = { log, secrets, signal, alreadyRead, login: definitionLogin(config, secrets) };
  const { settings, service } = await (host.loadDefinition ?? loadDefinition)(config.settings, host.adapters, context);
  try {
    if (previous) refuseLosses(service, previous.offer.source.service);
    const offer = (host.buildTools ?? buildTools)(service, { ...config, settings, host });
    await host.admit?.(offer);
    // If a file changed while it was read, no later stamp matches, and the next reload reads it again.
    return {
      config,
      offer,
      stamp: before === stampOf(filesOf(config, undefined)) ? stampOf(filesOf(config, offer)) : '',
    };
  } catch (error) {
    await service.close();
    throw error;
  }
}

/** One configured service over time: loading, serving its last good definition, or trying again. */
export class ServiceSlot {
  loaded: Loaded | undefined;
  #hasFailed = false;
  #timer: NodeJS.Timeout | undefined;
  #retryMs = FIRST_RETRY_MS;
  #lastFault: string | undefined;
  /** A load that a newer one has overtaken is thrown away. */
  #generation = 0;

  constructor(
    public config: ServiceConfig,
    private readonly host: SlotHost,
  ) {}

  get state(): ServiceState {
    return this.loaded ? 'ready' : this.#hasFailed ? 'unavailable' : 'loading';
  }

  isCurrent(config: ServiceConfig): boolean {
    return (
      this.loaded?.config.fingerprint === config.fingerprint &&
      this.loaded.stamp === stampOf(filesOf(config, this.loaded.offer))
    );
  }

  /** One attempt. When it fails, what was loaded before stays. */
  async load(): Promise<void> {
    const generation = this.#cancelPlans();
    try {
      const loaded = await loadService(this.config, this.host, this.loaded);
      if (generation === this.#generation) this.adopt(loaded);
      else await loaded.offer.source.client.close();
    } catch (error) {
      this.#hasFailed = true;
      if (generation === this.#generation) throw error;
    }
  }

  /** Loads in the background, again and again until it works. */
  keepLoading(): void {
    this.load().catch((error: unknown) => this.retryAfter(error));
  }

  retryAfter(error: unknown): void {
    if (this.host.signal.aborted) return;
    const fault = messageOf(error);
    const message = this.loaded
      ? 'the last good definition stays'
      : 'the service is unavailable and will be tried again';
    if (fault !== this.#lastFault)
      this.host.log.write(error instanceof SetupError ? 'error' : 'warn', message, {
        service: this.config.settings.name,
        error: fault,
      });
    this.#lastFault = fault;
    this.#planLoad(this.loaded || error instanceof SetupError ? this.#retryMs * 6 : this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2, MAX_RETRY_MS);
  }

  adopt(loaded: Loaded): void {
    this.#cancelPlans();
    const { config, offer } = loaded;
    const previous = this.loaded?.offer;
    [this.loaded, this.config, this.#retryMs, this.#lastFault] = [loaded, config, FIRST_RETRY_MS, undefined];
    const { log } = this.host;
    const service = config.settings.name;
    for (const warning of offer.warnings)
      if (!previous?.warnings.includes(warning)) log.write('warn', warning, { service });
    log.write('debug', 'service loaded', { service, tools: offer.tools.length });
    const warn = (error: unknown): void => log.write('warn', messageOf(error), { service });
    if (previous) offer.source.service.inherit?.(previous.source.service);
    previous?.source.client.close().catch(warn);
    if (config.preconnect) offer.source.service.preconnect?.().catch(warn);
    if (isRemote(config) && config.refreshMs > 0) this.#planLoad(config.refreshMs);
    this.host.onChange();
  }

  async close(): Promise<void> {
    this.#cancelPlans();
    await this.loaded?.offer.source.client.close();
  }

  #planLoad(afterMs: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.keepLoading(), afterMs).unref();
  }

  #cancelPlans(): number {
    clearTimeout(this.#timer);
    return ++this.#generation;
  }
}
