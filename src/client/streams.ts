import { durationToString, MAX_TIMER_MS } from '../model/duration.js';
import { Rpc2McpError, StreamError, UnavailableError } from '../model/errors.js';
import type { Json } from '../model/json.js';
import type { Body, Reply } from '../model/reply.js';
import type { Limits } from '../model/service-settings.js';

export type WholeBody = Exclude<Body, { kind: 'stream' }>;
export type WholeReply = Reply & { body: WholeBody };

export const isWhole = (reply: Reply): reply is WholeReply => reply.body.kind !== 'stream';

/** Ends the stream of a reply that nobody will read. */
export function discard({ body }: Reply): void {
  if (body.kind === 'stream') leave(body.messages[Symbol.asyncIterator]());
}

/** Not awaited, because a source that is waiting for its next message may answer only once that has come. */
function leave(iterator: AsyncIterator<Json>): void {
  iterator.return?.().catch(() => {});
}

/** Calls `release` once: when the stream ends, fails, is left or is aborted, even if it was never read. */
export function whenOver(messages: AsyncIterable<Json>, signal: AbortSignal, release: () => void): AsyncIterable<Json> {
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

export const TIME_UP = Symbol('time up');

/** Reads messages until the stream ends or time is up. Racing each read against one shared promise would leak. */
export async function* within(messages: AsyncIterable<Json>, ms: number): AsyncGenerator<Json | typeof TIME_UP> {
  const iterator = messages[Symbol.asyncIterator]();
  const deadline = Date.now() + ms;
  let wake: ((value: typeof TIME_UP) => void) | undefined;
  const timer = setTimeout(() => wake?.(TIME_UP), Math.min(ms, MAX_TIMER_MS));
  try {
    while (Date.now() < deadline) {
      const next = await new Promise<IteratorResult<Json> | typeof TIME_UP>((resolve, reject) => {
        wake = resolve;
        iterator.next().then(resolve, reject);
      });
      if (next === TIME_UP) break;
      if (next.done) return;
      yield next.value;
    }
    yield TIME_UP;
  } finally {
    clearTimeout(timer);
    leave(iterator);
  }
}

/** The reply with its stream, if it has one, read to the end as a list. */
export async function readWhole(reply: Reply, timeoutMs: number, limits: Limits): Promise<WholeReply> {
  const { body } = reply;
  if (body.kind !== 'stream') return { ...reply, body };
  const value: Json[] = [];
  let size = 0;
  try {
    for await (const message of within(body.messages, timeoutMs)) {
      if (message === TIME_UP) {
        throw new UnavailableError(`the reply did not end within ${durationToString(timeoutMs)}`, {
          remedy: 'Try again later, or raise timeout.',
        });
      }
      size += JSON.stringify(message).length;
      if (value.push(message) > limits.streamMessages || size > limits.replyBytes) {
        throw new Rpc2McpError(`the reply has over ${limits.streamMessages} messages or ${limits.replyBytes} bytes`, {
          remedy: 'Ask for less, or raise limits.streamMessages and limits.replyBytes.',
        });
      }
    }
  } catch (error) {
    if (!(error instanceof StreamError)) throw error;
    return { ok: false, status: error.status, body: { kind: 'json', value: error.body } };
  }
  return { ...reply, body: { kind: 'json', value } };
}
