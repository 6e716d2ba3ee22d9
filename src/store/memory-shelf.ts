import { roomFor, type Shelf, type StoredValue, toBuffer } from './store.js';

const SWEEP_MS = 30_000;

interface Entry {
  value: StoredValue;
  room: number;
  expiresAt: number;
}

/** A shelf in this process. With a limit, the oldest values make room for new ones. */
export class MemoryShelf implements Shelf {
  /** Oldest first. */
  readonly #entries = new Map<string, Entry>();
  #usedBytes = 0;
  #nextSweep: NodeJS.Timeout | undefined;

  constructor(private readonly limitBytes = Number.POSITIVE_INFINITY) {}

  async get(key: string): Promise<Buffer | undefined> {
    const entry = this.#live(key);
    return entry && toBuffer(entry.value);
  }

  async set(key: string, value: StoredValue, lifetimeMs: number): Promise<void> {
    this.#put(key, value, lifetimeMs);
  }

  async add(key: string, value: StoredValue, lifetimeMs: number): Promise<boolean> {
    if (this.#live(key)) return false;
    this.#put(key, value, lifetimeMs);
    return true;
  }

  async delete(key: string, onlyIf?: string): Promise<void> {
    const entry = this.#entries.get(key);
    if (entry && (onlyIf === undefined || toBuffer(entry.value).toString() === onlyIf)) this.#remove(key);
  }

  clear(): void {
    clearTimeout(this.#nextSweep);
    this.#nextSweep = undefined;
    this.#entries.clear();
    this.#usedBytes = 0;
  }

  #live(key: string): Entry | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.expiresAt > Date.now() ? entry : undefined;
  }

  #put(key: string, value: StoredValue, lifetimeMs: number): void {
    const room = roomFor(value, this.limitBytes);
    this.#remove(key);
    if (this.#usedBytes + room > this.limitBytes) {
      for (const oldest of this.#entries.keys()) {
        this.#remove(oldest);
        if (this.#usedBytes + room <= this.limitBytes) break;
      }
    }
    this.#entries.set(key, { value, room, expiresAt: Date.now() + lifetimeMs });
    this.#usedBytes += room;
    this.#sweepLater();
  }

  #remove(key: string): void {
    this.#usedBytes -= this.#entries.get(key)?.room ?? 0;
    this.#entries.delete(key);
  }

  /** Frees what has expired even if nobody asks for it again. */
  #sweepLater(): void {
    this.#nextSweep ??= setTimeout(() => {
      this.#nextSweep = undefined;
      for (const key of this.#entries.keys()) if (!this.#live(key)) this.#remove(key);
      if (this.#entries.size > 0) this.#sweepLater();
    }, SWEEP_MS).unref();
  }
}
