import type { Logger } from '../../../model/logger.js';

/** Whether a registry answers. Each change is logged once. */
export class Presence {
  /** When it last answered after a break, by `performance.now()`. */
  returnedAt = Number.NEGATIVE_INFINITY;
  #isAway = false;

  /** `place` is the target without its password. */
  constructor(
    readonly place: string,
    private readonly log: Logger,
  ) {}

  lost(cause: string): void {
    if (this.#isAway) return;
    this.#isAway = true;
    this.log.write('warn', 'the registry is away, so the providers last seen are used', {
      registry: this.place,
      cause,
    });
  }

  /** Tells whether it had been away. */
  found(): boolean {
    if (!this.#isAway) return false;
    this.#isAway = false;
    this.returnedAt = performance.now();
    this.log.write('info', 'the registry is back', { registry: this.place });
    return true;
  }

  /** Carries on the outage that `previous` is in or has just seen, after which an empty registry is not believed. */
  inherit(previous: Presence): void {
    this.#isAway = previous.#isAway;
    this.returnedAt = previous.returnedAt;
  }
}
