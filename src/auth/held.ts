import { hash } from 'node:crypto';

/** Past this many, what was used longest ago is dropped early. It can be had again, at the cost of a request. */
const MAX_HELD = 50_000;
/** Timers overflow at about 25 days, and a sweep costs little. */
const MAX_SWEEP_MS = 60_000;

/** A key that stands for long or secret texts without holding them. */
export function keyFor(parts: readonly unknown[]): string {
  return hash('sha256', JSON.stringify(parts), 'base64');
}

/** What is kept in memory for each caller, such as a token or a session, until that caller has been idle for long. */
export class Held<Value> {
  /** In the order of their last use. */
  readonly #entries = new Map<string, { value: Value; usedAt: number }>();
  #sweeper: NodeJS.Timeout | undefined;

  constructor(
    private readonly idleMs: number,
    private readonly release: (value: Value) => void,
  ) {}

  /** Does not count as a use. */
  peek(key: string): Value | undefined {
    return this.#entries.get(key)?.value;
  }

  /** The value of this key, which `create` gives if there is none. */
  use(key: string, create: () => Value): Value {
    const entry = this.#entries.get(key) ?? { value: create(), usedAt: 0 };
    entry.usedAt = Date.now();
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    if (this.#entries.size > MAX_HELD) this.#sweep();
    if (Number.isFinite(this.idleMs))
      this.#sweeper ??= setInterval(() => this.#sweep(), Math.min(this.idleMs / 2, MAX_SWEEP_MS)).unref();
    return entry.value;
  }

  delete(key: string): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    this.#entries.delete(key);
    this.release(entry.value);
    if (this.#entries.size > 0) return;
    clearInterval(this.#sweeper);
    this.#sweeper = undefined;
  }

  clear(): void {
    for (const key of this.#entries.keys()) this.delete(key);
  }

  #sweep(): void {
    const idleSince = Date.now() - this.idleMs;
    for (const [key, { usedAt }] of this.#entries) {
      if (usedAt > idleSince && this.#entries.size <= MAX_HELD) return;
      this.delete(key);
    }
  }
}
