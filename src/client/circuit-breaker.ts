import { durationToString } from '../model/duration.js';
import { OverloadError } from '../model/errors.js';
import type { ServiceSettings } from '../model/service-settings.js';

/** Refuses calls to a service that has stopped answering, and lets one through after each cooldown. */
export class CircuitBreaker {
  #failures = 0;
  #openUntil = 0;
  #lastFailure = '';

  constructor(
    private readonly service: string,
    private readonly settings: ServiceSettings['breaker'],
  ) {}

  /** Throws while the circuit is open. True when this call is the trial that decides whether it closes. */
  admit(): boolean {
    const { failures, cooldownMs } = this.settings;
    if (failures === 0 || this.#failures < failures) return false;
    const now = performance.now();
    if (now >= this.#openUntil) {
      this.#openUntil = now + cooldownMs;
      return true;
    }
    const cause = `${this.#failures} calls in a row failed (breaker.failures), the last with: ${this.#lastFailure}`;
    throw new OverloadError(`the call was not sent: ${cause}`, {
      place: this.service,
      remedy: `Try again in ${durationToString(Math.ceil(this.#openUntil - now))}.`,
    });
  }

  answered(): void {
    this.#failures = 0;
  }

  failed(reason: string): void {
    this.#failures++;
    this.#lastFailure = reason;
    this.#openUntil = performance.now() + this.settings.cooldownMs;
  }

  /** The trial ended for a reason of its own, so the next call takes its place. */
  abandonTrial(): void {
    this.#openUntil = 0;
  }
}
