import { durationToString } from '../../model/duration.js';
import { Rpc2McpError, UnsentError } from '../../model/errors.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { openSocket, type SocketDeadline, socketFault, waitFor } from '../../wire/sockets.js';
import { tlsOptions } from '../../wire/tls.js';
import { Dubbo2Connection } from './dubbo2/connection.js';
import { numberIn, type Provider, type ProviderPort, providerPlace, TRIPLE } from './provider.js';
import type { ProviderConnection } from './provider-connection.js';

/** A provider that could not be reached is tried again after this long, in the background while others serve. */
const PROBE_AFTER_MS = 2000;

/** Dubbo's defaults. */
const DEFAULT_WEIGHT = 100;
const DEFAULT_WARMUP_MS = 600_000;

/** A provider that has just started gets a share that grows while its JVM warms up. */
function weightOf(provider: Provider): number {
  const weight = Math.max(0, numberIn(provider, 'weight') ?? DEFAULT_WEIGHT);
  const warmupMs = numberIn(provider, 'warmup') ?? DEFAULT_WARMUP_MS;
  const uptimeMs = Date.now() - (numberIn(provider, 'timestamp') ?? 0);
  return weight === 0 || uptimeMs >= warmupMs ? weight : Math.max(1, (weight * uptimeMs) / Math.max(1, warmupMs));
}

function pickByWeight(providers: readonly Provider[]): Provider | undefined {
  if (providers.length <= 1) return providers[0];
  const weights = providers.map(weightOf);
  let left = Math.random() * weights.reduce((sum, weight) => sum + weight, 0);
  for (const [index, weight] of weights.entries()) {
    left -= weight;
    if (left < 0) return providers[index];
  }
  // All weights are 0.
  return providers[Math.floor(Math.random() * providers.length)];
}

/** One connection to each provider in use, and the choice among them. */
export class ProviderPool {
  readonly #connections = new Map<string, ProviderConnection>();
  readonly #opening = new Map<string, Promise<ProviderConnection>>();
  /** When each provider that is down last failed to take a connection, or broke one. */
  readonly #failedAt = new Map<string, number>();

  constructor(
    private readonly settings: ServiceSettings,
    private readonly heartbeatMs: number,
  ) {}

  /** Passes over providers that are down or shutting down. Nothing has been sent to those, so this repeats no call. */
  async choose(
    providers: readonly Provider[],
    deadline: SocketDeadline,
  ): Promise<{ provider: Provider; connection: ProviderConnection }> {
    let untried = providers.filter((provider) => !this.#openConnection(provider)?.isReadOnly);
    let failure: unknown;
    for (;;) {
      const provider = pickByWeight(this.#likelyUp(untried));
      if (!provider) throw failure ?? shuttingDown(providers);
      try {
        const connection =
          this.#openConnection(provider) ??
          (await waitFor(this.#connect(provider), deadline, () =>
            cannotConnect(provider, `no connection within ${durationToString(deadline.timeoutMs)}`),
          ));
        if (!connection.isReadOnly) return { provider, connection };
      } catch (error) {
        if (!(error instanceof UnsentError) || performance.now() >= deadline.endsAt) throw error;
        failure = error;
      }
      untried = untried.filter((other) => other !== provider);
    }
  }

  /** A Triple provider that stops may take a new connection and cut that too, so the others come first for a while. */
  noteBroken(address: ProviderPort): void {
    this.#failedAt.set(providerPlace(address), performance.now());
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#opening.values());
    await Promise.all([...this.#connections.values()].map((connection) => connection.close()));
  }

  #openConnection(address: ProviderPort): ProviderConnection | undefined {
    const connection = this.#connections.get(providerPlace(address));
    return connection?.isOpen ? connection : undefined;
  }

  #likelyUp(providers: readonly Provider[]): readonly Provider[] {
    if (this.#failedAt.size === 0) return providers;
    const up = providers.filter((provider) => !this.#failedAt.has(providerPlace(provider)));
    if (up.length === 0) return providers;
    for (const provider of providers) {
      const failedAt = this.#failedAt.get(providerPlace(provider));
      if (failedAt !== undefined && performance.now() - failedAt > PROBE_AFTER_MS)
        this.#connect(provider).catch(() => {});
    }
    return up;
  }

  #connect(address: ProviderPort): Promise<ProviderConnection> {
    const key = providerPlace(address);
    const opening = this.#opening.get(key) ?? this.#open(address, key).finally(() => this.#opening.delete(key));
    this.#opening.set(key, opening);
    return opening;
  }

  async #open(address: ProviderPort, key: string): Promise<ProviderConnection> {
    const { tls, idleMs, limits } = this.settings;
    try {
      const secure = tls && (await tlsOptions(this.settings, address.host));
      const settings = { heartbeatMs: this.heartbeatMs, idleMs, limits };
      const connection =
        address.protocol === TRIPLE
          ? await (await import('./triple/connection.js')).openTriple(address, secure, settings)
          : new Dubbo2Connection(await openSocket(address, secure), key, settings);
      this.#failedAt.delete(key);
      this.#connections.set(key, connection);
      void connection.closed.then(() => this.#connections.get(key) === connection && this.#connections.delete(key));
      return connection;
    } catch (error) {
      if (error instanceof Rpc2McpError) throw error;
      this.#failedAt.set(key, performance.now());
      throw cannotConnect(address, socketFault(error));
    }
  }
}

function cannotConnect(address: ProviderPort, cause: string): UnsentError {
  return new UnsentError(`cannot connect (${cause})`, {
    place: providerPlace(address),
    remedy: 'Check that the provider is running and can be reached from here.',
  });
}

function shuttingDown(providers: readonly Provider[]): UnsentError {
  return new UnsentError('the provider is shutting down and takes no new call', {
    place: providers.map(providerPlace).join(', '),
    remedy: 'Try again once it has restarted.',
  });
}
