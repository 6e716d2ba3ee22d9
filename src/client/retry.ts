import { pause } from '../model/duration.js';
import { OverloadError, UnavailableError, UnsentError } from '../model/errors.js';
import type { ServiceSettings } from '../model/service-settings.js';
import type { Interceptor, Invocation } from './invocation.js';
import { discard } from './streams.js';

const MAX_BACKOFF_MS = 10_000;

/** A write is repeated only if it provably never left. Our own limits are not worked around by trying again. */
function mayRepeat({ idempotent }: Invocation, error: unknown): boolean {
  if (error instanceof OverloadError) return false;
  return error instanceof (idempotent ? UnavailableError : UnsentError);
}

/** Makes up to `retry.attempts` attempts, with a pause that doubles. */
export function retrying({ retry }: ServiceSettings): Interceptor {
  return (next) => {
    if (retry.attempts <= 1) return next;
    return async (first) => {
      const { options, idempotent } = first;
      let invocation = first;
      for (let count = 1; count < retry.attempts; count++) {
        let waitMs = Math.min(retry.backoffMs * 2 ** (count - 1), MAX_BACKOFF_MS) * (0.5 + Math.random() / 2);
        try {
          const reply = await next(invocation);
          const { ok, transient, retryAfterMs = 0 } = reply;
          if (ok || !transient || !idempotent || retryAfterMs > options.timeoutMs) return reply;
          discard(reply);
          waitMs = Math.max(waitMs, retryAfterMs);
        } catch (error) {
          if (!mayRepeat(invocation, error)) throw error;
        }
        await pause(waitMs, options.signal);
        invocation = { ...first, options: { ...options, followUp: true } };
      }
      return next(invocation);
    };
  };
}
