import type { CallContext, ProgressUpdate } from '../calls/surface.js';
import { latch } from '../model/latch.js';
import type { Answered, Tasks } from './tasks.js';

/** How a call that may become a task differs from another. */
export interface Supervision {
  /** Stands in for the request's own, which the call may outlive. */
  signal: AbortSignal;
  adjust(context: CallContext): CallContext;
  /** Keeps the call from becoming a task, which cannot ask for input. False if it is too late for that. */
  keepAsCall(): boolean;
}

interface TaskTerms {
  owner: string;
  /** The request's. It aborts the call until that has become a task. */
  signal: AbortSignal;
  /** Fires when the server begins to stop. A job then ends with a handle, so that it goes on without this process. */
  stopping: AbortSignal;
  afterMs: number;
}

function inWords({ progress, total, message }: ProgressUpdate): string | undefined {
  if (total === undefined) return message;
  const share = `${Math.round((progress / total) * 100)}%`;
  return message ? `${share}: ${message}` : share;
}

/** Gives a call's result if that comes within `afterMs` of its start, and otherwise a task that will have it. */
export async function callOrTask(
  tasks: Tasks,
  answer: (supervision: Supervision) => Promise<Answered>,
  terms: TaskTerms,
): Promise<Answered> {
  const [abort, handOver] = [new AbortController(), new AbortController()];
  const onCancelled = (): void => abort.abort();
  const onStopping = (): void => handOver.abort();
  const isSlow = latch();
  let timer: NodeJS.Timeout | undefined;
  let latest: ProgressUpdate | undefined;
  let isDue = false;
  let isTask = false;
  const keepAsCall = (): boolean => {
    clearTimeout(timer);
    return !isDue;
  };
  const adjust = (context: CallContext): CallContext => ({
    ...context,
    handleAfterMs: Number.POSITIVE_INFINITY,
    handOver: handOver.signal,
    // Checks and confirmations come before this, so they are never part of a task.
    onStart: () => {
      timer ??= setTimeout(() => {
        isDue = true;
        isSlow.open();
      }, terms.afterMs);
    },
    onProgress: (update) => {
      latest = update;
      if (!isTask) context.onProgress?.(update);
    },
  });
  terms.signal.throwIfAborted();
  terms.signal.addEventListener('abort', onCancelled);
  terms.stopping.addEventListener('abort', onStopping);
  if (terms.stopping.aborted) onStopping();
  const result = answer({ signal: abort.signal, adjust, keepAsCall }).finally(() => {
    clearTimeout(timer);
    terms.stopping.removeEventListener('abort', onStopping);
  });
  const early = await Promise.race([result, isSlow.opened]);
  if (early) return early;

  const task = await tasks.adopt({ result, status: () => latest && inWords(latest), abort: onCancelled }, terms.owner);
  if (!task) {
    // Without a store, a job ends with a handle, as it does for a client that takes no tasks.
    handOver.abort();
    return result;
  }
  isTask = true;
  terms.signal.removeEventListener('abort', onCancelled);
  return { ...task, resultType: 'task', content: [] };
}
