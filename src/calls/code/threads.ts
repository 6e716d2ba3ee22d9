import { EventEmitter, once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { durationToString } from '../../model/duration.js';
import { Refusal } from '../../model/errors.js';
import { packageFile } from '../../model/package-file.js';

/** How long a run waits for its turn. */
const PATIENCE_MS = 30_000;
/** Starting a thread takes far longer than a small run, so this many are kept for the next ones. */
const MAX_IDLE = 2;
/** Well above QuickJS's own limit on its stack, which gives the better error. */
const STACK_MB = 16;

/** The threads of this process that run code, so that a busy run never holds up the server's own thread. */
class Threads {
  /** Whose run each busy thread has. */
  readonly #owners = new Map<Worker, string>();
  readonly #idle = new Set<Worker>();
  readonly #events = new EventEmitter().setMaxListeners(0);

  /** Waits until fewer than `max` runs are under way, and fewer than half as many of this owner's. */
  async take(owner: string, max: number, signal: AbortSignal): Promise<Worker> {
    const giveUpAt = Date.now() + PATIENCE_MS;
    while (this.#owners.size >= max || [...this.#owners.values()].filter((each) => each === owner).length >= max / 2)
      await this.#freed(giveUpAt, max, signal);
    const [worker = this.#start()] = this.#idle;
    this.#idle.delete(worker);
    this.#owners.set(worker, owner);
    worker.ref();
    return worker;
  }

  /** A thread that may still be running code is stopped. */
  release(worker: Worker, isAtRest: boolean): void {
    this.#owners.delete(worker);
    worker.unref();
    if (isAtRest && this.#idle.size < MAX_IDLE) this.#idle.add(worker);
    else void worker.terminate();
    this.#events.emit('freed');
  }

  async #freed(giveUpAt: number, max: number, signal: AbortSignal): Promise<void> {
    const timeUp = new AbortController();
    const timer = setTimeout(() => timeUp.abort(), giveUpAt - Date.now());
    try {
      await once(this.#events, 'freed', { signal: AbortSignal.any([signal, timeUp.signal]) });
    } catch {
      signal.throwIfAborted();
      throw new Refusal(
        `The code did not run: its turn did not come within ${durationToString(PATIENCE_MS)}. The server does ${max} runs at once, and half as many for one caller (server.limits.code.runs). Try again shortly.`,
      );
    } finally {
      clearTimeout(timer);
    }
  }

  #start(): Worker {
    const worker = new Worker(packageFile('dist', 'code-worker.js'), {
      // The process's own flags and variables, such as preloaded modules and secrets, are of no use there.
      execArgv: [],
      env: {},
      resourceLimits: { stackSizeMb: STACK_MB },
    });
    return worker.on('error', () => this.#idle.delete(worker));
  }
}

export const threads = new Threads();
