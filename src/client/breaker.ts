import { durationToString } from '../model/duration.js';
import { OverloadError, UnavailableError } from '../model/errors.js';
import type { ServiceSettings } from '../model/service-settings.js';
import type { Interceptor } from './invocation.js';

/** Refuses calls to a service that has stopped answering, and lets one through after each cooldown. */
class CircuitBreaker {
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

export function breaking({ name, breaker: settings }: ServiceSettings): Interceptor {
  const breaker = new CircuitBreaker(name, settings);
  return (next) => async (invocation) => {
    const isTrial = breaker.admit();
    try {
      const reply = await next(invocation);
      breaker.answered();
      return reply;
    } catch (error) {
      const gotNoAnswer = error instanceof UnavailableError && !(error instanceof OverloadError) && !error.isPartial;
      if (gotNoAnswer && !invocation.options.signal.aborted) breaker.failed(error.reason);
      else if (isTrial) breaker.abandonTrial();
      throw error;
    }
  };
}
