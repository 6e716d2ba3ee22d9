import { setTimeout as sleep } from 'node:timers/promises';
import type { ServiceConfig } from '../config/config.js';
import { SetupError } from '../model/errors.js';
import type { ServiceTools } from '../tools/build-tools.js';
import { isRemote, type Loaded, loadService, ServiceSlot, type SlotHost } from './service-slot.js';

/** Some hosts list tools only once, so a remote definition gets this long to make the first list. */
const REMOTE_GRACE_MS = 1000;
/** With no other service to offer, an empty list helps nobody, and the wait is longer. */
const LONE_REMOTE_GRACE_MS = 20_000;

/** All configured services. One that is down or slow holds up none of the others. */
export class Services {
  #slots: ServiceSlot[];

  constructor(
    configs: readonly ServiceConfig[],
    private readonly host: SlotHost,
  ) {
    this.#slots = configs.map((config) => new ServiceSlot(config, host));
  }

  get slots(): readonly ServiceSlot[] {
    return this.#slots;
  }

  /** For a command that needs the whole catalog: any failure is thrown. */
  async loadAll(): Promise<void> {
    const failure = (await Promise.allSettled(this.#slots.map((slot) => slot.load()))).find(
      (outcome) => outcome.status === 'rejected',
    );
    if (failure) throw failure.reason;
  }

  /**
   * For a server. `listable` resolves when the first list can be given; `attempted` when every first attempt has ended.
   * Both reject for a definition or mapping that is wrong, unless it is one remote service among several.
   */
  start(): { listable: Promise<unknown>; attempted: Promise<unknown> } {
    const attempts = this.#slots.map((slot) => {
      const done = slot.load().catch((error: unknown) => {
        if (!isRemote(slot.config) || (error instanceof SetupError && this.#slots.length === 1)) throw error;
        slot.retryAfter(error);
      });
      return { slot, done };
    });
    const attempted = Promise.all(attempts.map(({ done }) => done));
    const local = attempts.filter(({ slot }) => !isRemote(slot.config));
    if (local.length === attempts.length) return { listable: attempted, attempted };
    const pause = (ms: number): Promise<void> => sleep(ms, undefined, { ref: false });
    const anyReady = Promise.any(
      attempts.map(({ slot, done }) => done.then(() => slot.loaded ?? Promise.reject())),
    ).catch(() => {});
    const graceOver = Promise.all([
      ...local.map(({ done }) => done),
      Promise.race([anyReady, pause(LONE_REMOTE_GRACE_MS)]),
      pause(REMOTE_GRACE_MS),
    ]);
    return { listable: Promise.race([attempted, graceOver]), attempted };
  }

  /**
   * Moves to new configs. If a local service is wrong, or `admit` refuses what is ready, it throws and nothing changes.
   * `commit` runs in the same turn as the switch. Remote definitions load afterwards: those whose config has changed,
   * and with `refetch` all of them.
   */
  async update(
    configs: readonly ServiceConfig[],
    refetch: boolean,
    admit: (offers: readonly ServiceTools[]) => Promise<void> | undefined,
    commit: () => void,
  ): Promise<void> {
    const slots = configs.map((config) => ({
      config,
      slot:
        this.#slots.find((slot) => slot.config.settings.name === config.settings.name) ??
        new ServiceSlot(config, this.host),
    }));
    const fresh = new Map<ServiceSlot, Loaded>();
    try {
      for (const { config, slot } of slots)
        if (!isRemote(config) && !slot.isCurrent(config))
          fresh.set(slot, await loadService(config, { ...this.host, admit: undefined }, slot.loaded));
      const ready = slots.flatMap(
        ({ config, slot }) => fresh.get(slot) ?? ((slot.isCurrent(config) && slot.loaded) || []),
      );
      await admit(ready.map(({ offer }) => offer));
      this.host.signal.throwIfAborted();
    } catch (error) {
      await Promise.all([...fresh.values()].map(({ offer }) => offer.source.client.close()));
      throw error;
    }
    const removed = this.#slots.filter((old) => !slots.some(({ slot }) => slot === old));
    this.#slots = slots.map(({ slot }) => slot);
    for (const [slot, loaded] of fresh) slot.adopt(loaded);
    commit();
    for (const { config, slot } of slots) {
      if (!isRemote(config) || (slot.isCurrent(config) && !refetch)) continue;
      slot.config = config;
      slot.keepLoading();
    }
    void Promise.allSettled(removed.map((slot) => slot.close()));
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#slots.map((slot) => slot.close()));
  }
}
