import { randomBytes } from 'node:crypto';
import { BUILT_IN_ADAPTERS } from '../adapters/index.js';
import { signInOf } from '../auth/entries.js';
import type { SignIn } from '../auth/sign-in/sign-in.js';
import { leaveParkedRuns } from '../calls/steps/left-runs.js';
import { type Config, DEFAULT_CONFIG_FILE, type ReadContext } from '../config/config.js';
import { inlineConfig } from '../config/inline-config.js';
import type { InlineService } from '../config/inline-service.js';
import type { Adapter } from '../model/adapter.js';
import { messageOf, SetupError } from '../model/errors.js';
import { latch } from '../model/latch.js';
import { type Logger, SILENT_LOGGER } from '../model/logger.js';
import type { CallbackPage } from '../model/sign-in.js';
import { suggest } from '../model/suggest.js';
import { Secrets } from '../privacy/secrets.js';
import { openStore } from '../store/open-store.js';
import type { Store } from '../store/store.js';
import { type buildTools, type ServiceTools, toolsOf } from '../tools/build-tools.js';
import { joinTools } from '../tools/catalog.js';
import { missedExclusions } from '../tools/check-toolsets.js';
import type { Tool } from '../tools/tool.js';
import { Endpoint } from './endpoint.js';
import type { EndpointOptions, ProjectState } from './endpoint-state.js';
import { watchFiles } from './file-stamps.js';
import { handleSecretOf } from './handle-secret.js';
import type { loadDefinition } from './load-definition.js';
import { hasChanged, type Offered, offeredBy } from './offered.js';
import { filesOf, type ServiceState } from './service-slot.js';
import { Services } from './services.js';

/** Has the last word on what is served, at start and on every reload. */
export interface Guard {
  /** A change to one of them starts a reload. */
  files: readonly string[];
  /** Throws a `SetupError` to refuse. A configured service without an offer is asked about once it has loaded. */
  admit(config: Config, offers: readonly ServiceTools[]): Promise<void>;
}

export interface ProjectOptions extends EndpointOptions {
  /** Ignored when `service` is given. */
  config?: string | undefined;
  service?: InlineService | undefined;
  /** False for commands that call nothing, which leave an unset `${NAME}` as it is. */
  needsSecrets?: boolean | undefined;
  env?: Readonly<Record<string, string | undefined>> | undefined;
  /** Asked before the built-in ones. */
  adapters?: readonly Adapter[] | undefined;
  /** Hears of a toolset's entry that would stop the load, which then goes on. */
  onStale?: ((error: SetupError) => void) | undefined;
  guard?: Guard | undefined;
  /** Takes the place of the step that reads a definition. */
  loadDefinition?: typeof loadDefinition | undefined;
  /** Takes the place of the step that joins a definition and its mapping. */
  buildTools?: typeof buildTools | undefined;
  log?: Logger | undefined;
  /** The registry that `log` masks with. */
  secrets?: Secrets | undefined;
}

async function read({ service, config = DEFAULT_CONFIG_FILE }: ProjectOptions, context: ReadContext): Promise<Config> {
  return service
    ? inlineConfig(service, context)
    : (await import('../config/read-config.js')).readConfig(config, context);
}

/** A config at work: its services, its endpoints, and reloading. */
export class Project {
  readonly log: Logger;
  /** Seals confirmations. Replicas share it through the config; otherwise it is random. */
  readonly secret: string;
  /** Opened once, so a change to `server.store` takes a restart. */
  readonly store: Store;
  readonly #handleSecret: () => string;
  readonly #services: Services;
  readonly #ending = new AbortController();
  readonly #listeners = new Set<() => void>();
  readonly #endpoints = new Map<string | undefined, Endpoint>();
  readonly #reported = new Set<string>();
  /** A failed start never opens it. The process then ends, so whoever waits is left waiting. */
  readonly #loaded = latch();
  #offered: Offered | undefined;
  #reloading: Promise<void> = Promise.resolve();
  #stopWatching: (() => void) | undefined;
  /** The config of a reload that failed. Its files are watched too, so that mending them starts the next. */
  #attempted: Config | undefined;

  private constructor(
    public config: Config,
    private readonly options: ProjectOptions,
    private readonly context: ReadContext,
    private readonly openedAt: number,
  ) {
    this.log = options.log ?? SILENT_LOGGER;
    this.secret = config.secret ?? randomBytes(32).toString('hex');
    this.#handleSecret = handleSecretOf(config, this.secret, this.log);
    this.store = openStore(config.store, this.log);
    const adapters = [...(options.adapters ?? []), ...BUILT_IN_ADAPTERS];
    this.#services = new Services(config.services, {
      adapters,
      log: this.log,
      secrets: context.secrets,
      store: this.store,
      signal: this.#ending.signal,
      loadDefinition: options.loadDefinition,
      buildTools: options.buildTools,
      admit: (offer) => {
        // Services that load at the start are checked together, once they have.
        const others = this.#state().offers.filter(({ source }) => source.settings.name !== offer.source.settings.name);
        if (this.#offered) this.#checkExclusions(this.config, [...others, offer]);
        return options.guard?.admit(this.config, [offer]);
      },
      onChange: () => this.#changed(),
    });
    for (const warning of config.warnings) this.log.write('warn', warning);
  }

  /** Reads the config and its mappings. Definitions wait for `load` or `start`. */
  static async open(options: ProjectOptions): Promise<Project> {
    const openedAt = Date.now();
    const context = {
      environment: { variables: options.env ?? process.env, needsSecrets: options.needsSecrets ?? true },
      secrets: options.secrets ?? new Secrets(),
      adapters: options.adapters && [...options.adapters, ...BUILT_IN_ADAPTERS],
    };
    const config = await read(options, context);
    if (options.account !== undefined && !config.services.some(({ settings }) => settings.accounts))
      throw new SetupError('an account is chosen, and no service has accounts', {
        remedy: 'Add `accounts` to a service, or leave out --account.',
      });
    return new Project(config, options, context, openedAt);
  }

  /** Loads every service once. Any failure is thrown. */
  async load(): Promise<void> {
    await this.#services.loadAll();
    this.#checkExclusions(this.config, this.#state().offers);
    this.#loaded.open();
  }

  /** Loads for serving: services that are out of reach join later, and files are watched. */
  async start(): Promise<void> {
    const { listable, attempted } = this.#services.start();
    // It is awaited below, unless `listable` throws the same error first.
    attempted.catch(() => {});
    await listable;
    this.#checkExclusions(this.config, this.#state().offers);
    this.#loaded.open();
    this.#offered = offeredBy(this.config, this.#services.slots);
    if (this.config.watch && !this.#ending.signal.aborted)
      this.#stopWatching = watchFiles(
        () => this.files(),
        this.openedAt,
        () => void this.reload(false),
      );
    await attempted;
  }

  /** A bad edit is logged and changes nothing. `refetch` also reads remote definitions again. */
  reload(refetch = true): Promise<void> {
    this.#reloading = this.#reloading.then(async () => {
      try {
        const config = await read(this.options, this.context);
        this.#attempted = config;
        const admit = (offers: readonly ServiceTools[]): Promise<void> | undefined => {
          this.#checkExclusions(config, offers);
          return this.options.guard?.admit(config, offers);
        };
        await this.#services.update(config.services, refetch, admit, () => {
          [this.config, this.#attempted] = [config, undefined];
          this.#changed();
        });
        this.log.write('info', 'reloaded');
      } catch (error) {
        if (!this.#ending.signal.aborted)
          this.log.write('error', 'reload failed; the last good catalog stays', { error: messageOf(error) });
      }
    });
    return this.#reloading;
  }

  async close(): Promise<void> {
    this.#ending.abort();
    this.#stopWatching?.();
    await this.#services.close();
    await leaveParkedRuns(this.store, this.log);
    await this.store.close();
  }

  toolsetNames(): readonly string[] {
    return [...this.config.toolsets.keys()];
  }

  /** Every tool when no toolset is named; `undefined` for an unknown name. */
  findEndpoint(toolset?: string): Endpoint | undefined {
    if (toolset !== undefined && !this.config.toolsets.has(toolset)) return undefined;
    const endpoint = this.#endpoints.get(toolset) ?? new Endpoint(toolset, () => this.#state(), this.#loaded.opened);
    this.#endpoints.set(toolset, endpoint);
    return endpoint;
  }

  /** Like `findEndpoint`, and an unknown toolset is an error. */
  endpoint(toolset?: string): Endpoint {
    const endpoint = this.findEndpoint(toolset);
    if (endpoint) return endpoint;
    const names = this.toolsetNames();
    throw new SetupError(`there is no toolset ${toolset}`, {
      remedy: names.length > 0 ? suggest(toolset ?? '', names) : 'Define it under `toolsets` in the config.',
    });
  }

  /** Fires after tools, resources or prompts have changed. Returns the means to stop listening. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  serviceStates(): Readonly<Record<string, ServiceState>> {
    return Object.fromEntries(this.#services.slots.map(({ config, state }) => [config.settings.name, state]));
  }

  /** By the name of each service with `auth.signIn`. They work without its definition. */
  async signIns(): Promise<Map<string, SignIn>> {
    const { SignIn } = await import('../auth/sign-in/sign-in.js');
    const host = { secrets: this.context.secrets, store: this.store };
    return new Map(
      this.config.services.flatMap(({ settings }) => {
        const auth = signInOf(settings);
        return auth ? [[settings.name, new SignIn(auth, settings, host)]] : [];
      }),
    );
  }

  /** Ends a sign-in, given the query with which its provider sent the browser back. */
  async finishSignIn(query: URLSearchParams): Promise<CallbackPage> {
    const { SignIn } = await import('../auth/sign-in/sign-in.js');
    return SignIn.answerCallback(query, this.store, await this.signIns());
  }

  /** Every file whose change starts a reload. */
  files(): string[] {
    const services = [...this.config.services, ...(this.#attempted?.services ?? [])];
    const own = [
      this.config.file,
      this.options.guard?.files,
      ...services.flatMap(({ mappingFile, accountsFile }) => [mappingFile, accountsFile]),
    ].flatMap((file) => file ?? []);
    const definitions = this.#services.slots.flatMap(({ config, loaded }) => filesOf(config, loaded?.offer));
    return [...new Set([...own, ...services.flatMap((service) => filesOf(service, undefined)), ...definitions])];
  }

  #checkExclusions({ toolsets, services }: Config, offers: readonly ServiceTools[]): void {
    if (toolsets.size === 0) return;
    const loaded = new Set(offers.map(({ source }) => source.settings.name));
    const awaited = services.flatMap(({ settings, prefix }) => (loaded.has(settings.name) ? [] : prefix));
    const tools = joinTools(offers.flatMap(toolsOf), this.options.localTools ?? []);
    for (const error of missedExclusions(toolsets.values(), tools, awaited)) {
      if (!this.options.onStale) throw error;
      this.options.onStale(error);
    }
  }

  #changed(): void {
    for (const endpoint of this.#endpoints.values()) endpoint.refresh();
    // Changes that come in one turn are told once.
    queueMicrotask(() => {
      const [before, now] = [this.#offered, offeredBy(this.config, this.#services.slots)];
      if (!before) return;
      this.#offered = now;
      if (hasChanged(before, now)) for (const listener of this.#listeners) listener();
    });
  }

  #state(): ProjectState {
    const { config, options, store } = this;
    const offers = this.#services.slots.flatMap(({ loaded }) => loaded?.offer ?? []);
    const onBroken = this.#reportBroken.bind(this);
    return { config, options, offers, secret: this.#handleSecret, store, secrets: this.context.secrets, onBroken };
  }

  #reportBroken({ name }: Tool, { message }: SetupError): void {
    const report = `${name} is left out: ${message}`;
    if (this.#reported.has(report)) return;
    this.#reported.add(report);
    this.log.write('warn', report);
  }
}
