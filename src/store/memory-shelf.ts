import { LRUCache } from 'lru-cache';
import { roomFor, type Shelf, type StoredValue, toBuffer } from './store.js';

/** Options of an `LRUCache` whose entries also age while the machine sleeps, and are freed when they expire. */
export const BY_WALL_CLOCK = { perf: { now: () => Date.now() }, ttlResolution: 0, ttlAutopurge: true };

/** An `LRUCache` takes whole milliseconds, and 0 for no end. */
export const ttlOf = (lifetimeMs: number): number =>
  Number.isFinite(lifetimeMs) ? Math.max(1, Math.ceil(lifetimeMs)) : 0;

/** A shelf in this process. With a limit, the oldest values make room for new ones. */
export class MemoryShelf implements Shelf {
  /** Read with `peek`, so that reading a value does not make it the newest. */
  readonly #values: LRUCache<string, StoredValue>;

  constructor(private readonly limitBytes = Number.MAX_SAFE_INTEGER) {
    this.#values = new LRUCache({ maxSize: Math.max(1, Math.ceil(limitBytes)), ...BY_WALL_CLOCK });
  }

  async get(key: string): Promise<Buffer | undefined> {
    const value = this.#values.peek(key);
    return value === undefined ? undefined : toBuffer(value);
  }

  async set(key: string, value: StoredValue, lifetimeMs: number): Promise<void> {
    this.#values.set(key, value, { size: roomFor(value, this.limitBytes), ttl: ttlOf(lifetimeMs) });
  }

  async add(key: string, value: StoredValue, lifetimeMs: number): Promise<boolean> {
    if (this.#values.has(key)) return false;
    await this.set(key, value, lifetimeMs);
    return true;
  }

  async delete(key: string, onlyIf?: string): Promise<void> {
    const value = this.#values.peek(key);
    if (onlyIf === undefined || (value !== undefined && toBuffer(value).toString() === onlyIf))
      this.#values.delete(key);
  }

  clear(): void {
    this.#values.clear();
  }
}
