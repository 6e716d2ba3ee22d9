import { durationToString, MAX_TIMER_MS, pause } from '../model/duration.js';
import { OverloadError } from '../model/errors.js';
import type { SendOptions } from '../model/service.js';
import type { Limits, ServiceSettings } from '../model/service-settings.js';
import type { Interceptor } from './invocation.js';
import { whenOver } from './streams.js';

/** `limits.concurrency` places, handed out in order of arrival to at most `limits.queue` waiting calls. */
class Places {
  readonly #waiting = new Set<() => void>();
  #taken = 0;

  constructor(
    private readonly service: string,
    private readonly limits: Limits,
  ) {}

  /** Gives a promise only when the call has to wait. */
  take({ signal, timeoutMs }: SendOptions): Promise<void> | undefined {
    const { concurrency, queue } = this.limits;
    if (this.#taken < concurrency) return void this.#taken++;
    if (this.#waiting.size >= queue) {
      throw this.#overload(`it is full, with ${concurrency} in flight and ${queue} waiting`, ' or limits.queue');
    }
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const leave = (settle: () => void) => (): void => {
        this.#waiting.delete(admit);
        clearTimeout(timer);
        signal.removeEventListener('abort', abort);
        settle();
      };
      const admit = leave(resolve);
      const abort = leave(() => reject(signal.reason));
      const expire = leave(() => reject(this.#overload(`no place came free within ${durationToString(timeoutMs)}`)));
      const timer = setTimeout(expire, Math.min(timeoutMs, MAX_TIMER_MS));
      signal.addEventListener('abort', abort);
      this.#waiting.add(admit);
    });
  }

  release(): void {
    if (this.#waiting.size === 0) this.#taken--;
    else this.#waiting.values().next().value?.();
  }

  #overload(cause: string, orSetting = ''): OverloadError {
    return new OverloadError(`the call was not sent: ${cause}`, {
      place: this.service,
      remedy: `Try again shortly, or raise limits.concurrency${orSetting}.`,
    });
  }
}

/** `limits.rate` as a token bucket that holds one second's worth of calls. */
class RateLimit {
  #tokens = Number.POSITIVE_INFINITY;
  #countedAt = 0;

  constructor(
    private readonly service: string,
    private readonly rate: number,
  ) {}

  /** Books a turn and gives the milliseconds until it. Refuses when that is more than `patienceMs`. */
  book(patienceMs: number): number {
    const now = performance.now();
    this.#tokens = Math.min(Math.max(1, this.rate), this.#tokens + ((now - this.#countedAt) * this.rate) / 1000);
    this.#countedAt = now;
    const waitMs = Math.max(0, ((1 - this.#tokens) * 1000) / this.rate);
    if (waitMs > patienceMs) {
      throw new OverloadError(`the call was not sent: the limit is ${this.rate} calls a second`, {
        place: this.service,
        remedy: `Try again in ${durationToString(Math.ceil(waitMs))}, or raise limits.rate.`,
      });
    }
    this.#tokens--;
    return waitMs;
  }
}

/** Holds requests to `limits.rate` and `limits.concurrency`. A stream keeps its place until it is over. */
export function limiting({ name, limits }: ServiceSettings): Interceptor {
  const places = new Places(name, limits);
  const rate = Number.isFinite(limits.rate) ? new RateLimit(name, limits.rate) : undefined;
  return (next) => async (invocation) => {
    const { options } = invocation;
    // Work that is already under way waits for its turn; a new call is refused at once.
    const waitMs = rate?.book(options.followUp ? options.timeoutMs : 0);
    if (waitMs) await pause(waitMs, options.signal);
    const queued = places.take(options);
    if (queued) await queued;
    let isStream = false;
    try {
      const reply = await next(invocation);
      if (reply.body.kind !== 'stream') return reply;
      isStream = true;
      const messages = whenOver(reply.body.messages, options.signal, () => places.release());
      return { ...reply, body: { kind: 'stream', messages } };
    } finally {
      if (!isStream) places.release();
    }
  };
}
