import type { Progress } from '../model/reply.js';
import type { ProgressUpdate } from './call-request.js';

const HEARTBEAT_MS = 2000;
const MIN_GAP_MS = 100;
/** Progress must increase. A step this small leaves room for the service's own next figure. */
const NUDGE = 0.001;

/** Passes on progress thinned and increasing, and fills silences with a heartbeat. */
export class ProgressReporter {
  readonly #startedAt = Date.now();
  readonly #heartbeat: NodeJS.Timeout;
  #gap: NodeJS.Timeout | undefined;
  #waiting: (() => Progress) | undefined;
  #last: ProgressUpdate | undefined;
  #lastMessage: string | undefined;

  constructor(private readonly send: (update: ProgressUpdate) => void) {
    this.#heartbeat = setInterval(() => {
      const waited = `Still working after ${Math.round((Date.now() - this.#startedAt) / 1000)} s`;
      this.#emit(
        this.#last?.progress ?? 0,
        this.#last?.total,
        this.#lastMessage ? `${this.#lastMessage} (${waited.toLowerCase()})` : waited,
      );
    }, HEARTBEAT_MS);
  }

  /** `read` runs only for updates that are sent, so a burst costs little. */
  report(read: () => Progress): void {
    this.#waiting = read;
    if (!this.#gap) this.#flush();
  }

  /** Sends the newest update if one is held back. Nothing follows. */
  end(): void {
    this.#flushLater();
    clearTimeout(this.#gap);
    clearInterval(this.#heartbeat);
  }

  #flush(): void {
    const read = this.#waiting;
    this.#waiting = this.#gap = undefined;
    if (!read) return;
    const { progress = this.#last?.progress ?? 0, total, message } = read();
    if (this.#last && progress <= this.#last.progress && message === this.#lastMessage) return;
    this.#lastMessage = message;
    this.#emit(progress, total, message);
    this.#gap = setTimeout(() => this.#flushLater(), MIN_GAP_MS);
  }

  /** Off the call's own stack there is nobody to tell of an expression that fails. */
  #flushLater(): void {
    try {
      this.#flush();
    } catch {
      this.#gap = undefined;
    }
  }

  #emit(wanted: number, total: number | undefined, message: string | undefined): void {
    const last = this.#last?.progress;
    const progress = last === undefined || wanted > last ? wanted : last + Math.max(NUDGE, last * Number.EPSILON * 2);
    this.#last = { progress, ...(total !== undefined && total >= progress && { total }), ...(message && { message }) };
    this.#heartbeat.refresh();
    this.send(this.#last);
  }
}
