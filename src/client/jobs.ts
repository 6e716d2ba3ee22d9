import { MAX_TIMER_MS, pause } from '../model/duration.js';
import { Rpc2McpError } from '../model/errors.js';
import type { WholeReply } from './streams.js';

export const MAX_FAILED_POLLS = 5;
/** Keeps `Retry-After: 0` from spinning. */
const MIN_PAUSE_MS = 50;

export interface Poller<Result> {
  firstPauseMs: number;
  everyMs: number;
  stopAt: number;
  /** Each stops the polling early, as `stopAt` would. */
  stopSignals: readonly AbortSignal[];
  signal: AbortSignal;
  poll(signal: AbortSignal): Promise<WholeReply>;
  /** Whether a reply is the poll's own failure, and so says nothing about the job. */
  isFailedPoll(reply: WholeReply): boolean;
  /** Gives the result of a job that is done, and throws for one that has failed. */
  inspect(reply: WholeReply): Result | undefined;
}

export type Polled<Result> =
  | { kind: 'done'; result: Result }
  /** The job was still running at `stopAt`. */
  | { kind: 'stopped' }
  | { kind: 'unreachable'; last: WholeReply | Rpc2McpError };

async function pollUntilDone<Result>(poller: Poller<Result>, signal: AbortSignal): Promise<Polled<Result>> {
  for (let pauseMs = poller.firstPauseMs, failures = 0; ; ) {
    await pause(Math.max(pauseMs, MIN_PAUSE_MS), signal);
    const last = await poller.poll(signal).catch((error: unknown) => {
      if (error instanceof Rpc2McpError && !signal.aborted) return error;
      throw error;
    });
    const retryAfterMs = last instanceof Rpc2McpError ? undefined : last.retryAfterMs;
    if (last instanceof Rpc2McpError || poller.isFailedPoll(last)) {
      if (++failures >= MAX_FAILED_POLLS) return { kind: 'unreachable', last };
      pauseMs = retryAfterMs ?? poller.everyMs * 1.5 ** (failures - 1);
      continue;
    }
    const result = poller.inspect(last);
    if (result !== undefined) return { kind: 'done', result };
    [pauseMs, failures] = [retryAfterMs ?? poller.everyMs, 0];
  }
}

/** Polls one job until it is done, time is up, or too many polls in a row fail. */
export async function pollJob<Result>(poller: Poller<Result>): Promise<Polled<Result>> {
  const { signal, stopAt, stopSignals } = poller;
  signal.throwIfAborted();
  // One signal ends the pause or the poll under way, whether the caller cancels or time is up.
  const ending = new AbortController();
  const end = (): void => ending.abort();
  const timer = setTimeout(end, Math.min(stopAt - Date.now(), MAX_TIMER_MS));
  for (const each of [signal, ...stopSignals]) each.addEventListener('abort', end);
  if (stopSignals.some(({ aborted }) => aborted)) end();
  try {
    return await pollUntilDone(poller, ending.signal);
  } catch (error) {
    if (signal.aborted || !ending.signal.aborted) throw error;
    return { kind: 'stopped' };
  } finally {
    clearTimeout(timer);
    for (const each of [signal, ...stopSignals]) each.removeEventListener('abort', end);
  }
}
