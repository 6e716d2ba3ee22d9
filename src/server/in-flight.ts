/** Counts work that has started, so that a shutdown can wait for it. */
export class InFlight {
  size = 0;
  readonly #waiters = new Set<() => void>();

  enter(): void {
    this.size++;
  }

  leave(): void {
    if (--this.size === 0) for (const waiter of this.#waiters) waiter();
  }

  /** Resolves when nothing is in flight, or after `timeoutMs`. */
  settled(timeoutMs: number): Promise<void> {
    if (this.size === 0) return Promise.resolve();
    return new Promise((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        this.#waiters.delete(done);
        resolve();
      };
      const timer = setTimeout(done, timeoutMs);
      this.#waiters.add(done);
    });
  }
}
