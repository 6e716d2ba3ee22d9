import { LRUCache } from 'lru-cache';
import { type Share, toDrop } from './shares.js';
import { type ExactShelf, noRoomLeft, roomFor, type StoredValue, toBuffer } from './store.js';

/** Options of an `LRUCache` whose entries also age while the machine sleeps, and are freed when they expire. */
export const BY_WALL_CLOCK = { perf: { now: () => Date.now() }, ttlResolution: 0, ttlAutopurge: true };

/** An `LRUCache` takes whole milliseconds, and 0 for no end. */
export const ttlOf = (lifetimeMs: number): number =>
  Number.isFinite(lifetimeMs) ? Math.max(1, Math.ceil(lifetimeMs)) : 0;

/** A shelf in this process. With a limit, older values make room for new ones, as `toDrop` chooses. */
export class MemoryShelf implements ExactShelf {
  readonly #shares = new Map<string, Share<string>>();
  #bytes = 0;
  readonly #values = new LRUCache<string, { value: StoredValue; owner: string }>({
    // The cache only ends lifetimes, and must be given some bound.
    maxSize: Number.MAX_SAFE_INTEGER,
    sizeCalculation: () => 1,
    ...BY_WALL_CLOCK,
    dispose: ({ owner }, key) => this.#free(key, owner),
  });

  constructor(private readonly limitBytes = Number.POSITIVE_INFINITY) {}

  async get(key: string): Promise<Buffer | undefined> {
    return this.#read(key);
  }

  async set(key: string, value: StoredValue, lifetimeMs: number, owner = ''): Promise<void> {
    const bytes = roomFor(value, this.limitBytes);
    this.#values.delete(key);
    if (this.#bytes + bytes > this.limitBytes) {
      const dropped = toDrop(this.#shares, { owner, bytes }, this.limitBytes);
      if (!dropped) throw noRoomLeft();
      for (const old of dropped) this.#values.delete(old);
    }
    this.#values.set(key, { value, owner }, { ttl: ttlOf(lifetimeMs) });
    const share = this.#shares.get(owner) ?? { bytes: 0, sizes: new Map<string, number>() };
    this.#shares.set(owner, share);
    share.sizes.set(key, bytes);
    share.bytes += bytes;
    this.#bytes += bytes;
  }

  async add(key: string, value: StoredValue, lifetimeMs: number): Promise<boolean> {
    if (this.#values.has(key)) return false;
    await this.set(key, value, lifetimeMs);
    return true;
  }

  async replace(key: string, expected: string, value: StoredValue, lifetimeMs: number): Promise<boolean> {
    if (this.#read(key)?.toString() !== expected) return false;
    await this.set(key, value, lifetimeMs);
    return true;
  }

  async delete(key: string, onlyIf?: string): Promise<void> {
    if (onlyIf === undefined || this.#read(key)?.toString() === onlyIf) this.#values.delete(key);
  }

  clear(): void {
    this.#values.clear();
  }

  #read(key: string): Buffer | undefined {
    const held = this.#values.peek(key);
    return held && toBuffer(held.value);
  }

  #free(key: string, owner: string): void {
    const share = this.#shares.get(owner);
    const bytes = share?.sizes.get(key);
    if (!share || bytes === undefined) return;
    share.sizes.delete(key);
    share.bytes -= bytes;
    this.#bytes -= bytes;
    if (share.sizes.size === 0) this.#shares.delete(owner);
  }
}
