import { OverloadError, UnavailableError } from '../model/errors.js';
import type { Json } from '../model/json.js';
import type { Reply } from '../model/reply.js';
import type { SendOptions, Service } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { Places, pause, RateLimit } from './admission.js';
import { CircuitBreaker } from './circuit-breaker.js';

type Send = () => Promise<Reply>;

const MAX_BACKOFF_MS = 10_000;

const gotNoAnswer = (error: unknown): error is UnavailableError =>
  error instanceof UnavailableError && !(error instanceof OverloadError);

/** Calls `release` once: when the stream ends, fails, is left or is aborted, even if it was never read. */
function releasing(messages: AsyncIterable<Json>, signal: AbortSignal, release: () => void): AsyncIterable<Json> {
  const source = messages[Symbol.asyncIterator]();
  let isHeld = true;
  const end = (): void => {
    signal.removeEventListener('abort', end);
    if (isHeld) release();
    isHeld = false;
  };
  signal.addEventListener('abort', end);
  if (signal.aborted) end();
  const iterator: AsyncIterator<Json> = {
    async next() {
      try {
        const step = await source.next();
        if (step.done) end();
        return step;
      } catch (error) {
        end();
        throw error;
      }
    },
    async return() {
      end();
      await source.return?.();
      return { done: true, value: undefined };
    },
  };
  return { [Symbol.asyncIterator]: () => iterator };
}

/** The service behind its concurrency and rate limits, retries and circuit breaker. */
export function withResilience(service: Service, settings: ServiceSettings): Service {
  const { name, limits, retry } = settings;
  const places = new Places(name, limits);
  const rate = Number.isFinite(limits.rate) ? new RateLimit(name, limits.rate) : undefined;
  const breaker = new CircuitBreaker(name, settings.breaker);

  /** Work that is already under way waits for its turn under `limits.rate`; a new call is refused at once. */
  async function attempt(send: Send, options: SendOptions, isUnderWay: boolean): Promise<Reply> {
    const isTrial = breaker.admit();
    let holdsPlace = false;
    try {
      const waitMs = rate?.book(isUnderWay ? options.timeoutMs : 0);
      if (waitMs) await pause(waitMs, options.signal);
      const queued = places.take(options);
      if (queued) await queued;
      holdsPlace = true;
      const reply = await send();
      breaker.answered();
      if (reply.body.kind !== 'stream') return reply;
      holdsPlace = false;
      const messages = releasing(reply.body.messages, options.signal, () => places.release());
      return { ...reply, body: { kind: 'stream', messages } };
    } catch (error) {
      if (gotNoAnswer(error) && !options.signal.aborted) breaker.failed(error.reason);
      else if (isTrial) breaker.abandonTrial();
      throw error;
    } finally {
      if (holdsPlace) places.release();
    }
  }

  async function withRetries(send: Send, options: SendOptions, isUnderWay: boolean): Promise<Reply> {
    for (let count = 1; count < retry.attempts; count++) {
      let waitMs = Math.min(retry.backoffMs * 2 ** (count - 1), MAX_BACKOFF_MS) * (0.5 + Math.random() / 2);
      try {
        const reply = await attempt(send, options, isUnderWay || count > 1);
        const { ok, transient, retryAfterMs = 0 } = reply;
        if (ok || !transient || retryAfterMs > options.timeoutMs) return reply;
        waitMs = Math.max(waitMs, retryAfterMs);
      } catch (error) {
        if (!gotNoAnswer(error)) throw error;
      }
      await pause(waitMs, options.signal);
    }
    return attempt(send, options, true);
  }

  const repeatable = retry.attempts > 1 ? withRetries : attempt;
  const follow = service.follow?.bind(service);
  const guarded: Service = {
    title: service.title,
    operations: service.operations,
    resolveRef: (ref) => service.resolveRef(ref),
    files: service.files,
    warnings: service.warnings,
    send(operation, request, options) {
      const run = (options.idempotent ?? operation.traits.idempotent) ? repeatable : attempt;
      return run(() => service.send(operation, request, options), options, options.followUp ?? false);
    },
    preview: (operation, request, options) => service.preview(operation, request, options),
    close: () => service.close(),
  };
  if (follow) {
    guarded.follow = (operation, token, options) => repeatable(() => follow(operation, token, options), options, true);
  }
  if (service.cancelJob) guarded.cancelJob = service.cancelJob.bind(service);
  if (service.preconnect) guarded.preconnect = service.preconnect.bind(service);
  return guarded;
}
