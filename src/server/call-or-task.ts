import type { ProgressUpdate } from '../calls/call-request.js';
import { latch } from '../model/latch.js';
import type { Supervision } from './run-request.js';
import type { Answered, Tasks } from './tasks.js';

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
  const [abort, stopWaiting] = [new AbortController(), new AbortController()];
  const onCancelled = (): void => abort.abort();
  const onStopping = (): void => stopWaiting.abort();
  const isSlow = latch();
  let timer: NodeJS.Timeout | undefined;
  let latest: ProgressUpdate | undefined;
  let remarks = (): string[] => [];
  let sealHandle: (() => string) | undefined;
  let adopted: ReturnType<Tasks['adopt']> | undefined;
  let isDue = false;
  let isTask = false;
  const supervision: Supervision = {
    signal: abort.signal,
    stopWaiting: stopWaiting.signal,
    async resumable(seal) {
      sealHandle = seal;
      const task = await adopted;
      if (task) await tasks.renew(task.taskId);
    },
    started(ledger) {
      remarks = () => ledger.remarks(false);
      timer ??= setTimeout(() => {
        isDue = true;
        isSlow.open();
      }, terms.afterMs);
    },
    takesProgress(update) {
      latest = update;
      return isTask;
    },
    keepAsCall() {
      clearTimeout(timer);
      return !isDue;
    },
  };
  terms.signal.throwIfAborted();
  terms.signal.addEventListener('abort', onCancelled);
  terms.stopping.addEventListener('abort', onStopping);
  if (terms.stopping.aborted) onStopping();
  const result = answer(supervision).finally(() => {
    clearTimeout(timer);
    terms.stopping.removeEventListener('abort', onStopping);
  });
  const early = await Promise.race([result, isSlow.opened]);
  if (early) return early;

  const standing = () => ({ message: latest && inWords(latest), remarks: remarks(), handle: sealHandle?.() });
  adopted = tasks.adopt({ result, standing, abort: onCancelled }, terms.owner);
  const task = await adopted;
  if (!task) {
    // Without a store, a job ends with a handle, as it does for a client that takes no tasks.
    stopWaiting.abort();
    return result;
  }
  isTask = true;
  terms.signal.removeEventListener('abort', onCancelled);
  return { ...task, resultType: 'task', content: [] };
}
