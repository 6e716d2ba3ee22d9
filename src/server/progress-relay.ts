import { setTimeout as sleep } from 'node:timers/promises';
import type { ProgressToken, ServerContext } from '@modelcontextprotocol/server';
import type { ProgressUpdate } from '../calls/surface.js';

/** The 1.x client drops progress that it reads together with the result, so the two are kept this far apart. */
const GAP_MS = 50;

/** Sends one request's progress to its client. */
export class ProgressRelay {
  #last = Number.NEGATIVE_INFINITY;
  #sentAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly progressToken: ProgressToken,
    private readonly request: ServerContext['mcpReq'],
  ) {}

  readonly send = (update: ProgressUpdate): void => {
    // A confirmed call runs twice under one token, and its values must still increase.
    if (update.progress <= this.#last || this.request.signal.aborted) return;
    this.#last = update.progress;
    this.#sentAt = performance.now();
    const params = { progressToken: this.progressToken, ...update };
    // It fails only when the client has gone, which aborts the call too.
    this.request.notify({ method: 'notifications/progress', params }).catch(() => {});
  };

  async keepApart(): Promise<void> {
    const remaining = this.#sentAt + GAP_MS - performance.now();
    if (remaining > 0) await sleep(remaining);
  }
}
