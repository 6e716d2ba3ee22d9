import type * as z from 'zod';
import { parseStored, type Store, StoreError } from './store.js';

type ShelfName = 'claims' | 'results' | 'runs' | 'durable' | 'shown';

/** One kind of JSON value in the store: the shelf that it lies on, and the form that it must have to be read. */
export class StoredRecord<T> {
  constructor(
    private readonly shelf: ShelfName,
    private readonly schema: z.ZodType<T>,
    /** What a person can do about a record of another form. */
    private readonly remedy = 'Run the same release of rpc2mcp on every replica.',
  ) {}

  /** A record of another form throws a `StoreError`. Taking it for absent could repeat a write. */
  async get(store: Store, key: string): Promise<T | undefined> {
    const stored = await store[this.shelf].get(key);
    return stored && this.parse(stored.toString());
  }

  parse(text: string): T {
    const { success, data } = this.schema.safeParse(parseStored(text));
    if (success) return data;
    // Neither the key nor the value is quoted, since both may hold secrets.
    throw new StoreError('A record in the store is damaged, or another release wrote it', { remedy: this.remedy });
  }

  set(store: Store, key: string, record: T, lifetimeMs: number, owner?: string): Promise<void> {
    return store[this.shelf].set(key, JSON.stringify(record), lifetimeMs, owner);
  }

  /** Sets a key only if it is absent. Of several who try at once, exactly one gets `true`. */
  add(store: Store, key: string, record: T, lifetimeMs: number): Promise<boolean> {
    return store[this.shelf].add(key, JSON.stringify(record), lifetimeMs);
  }
}
