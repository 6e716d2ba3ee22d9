import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { ownerOf } from '../model/identity.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { MAX_MARKS } from '../privacy/marks.js';
import { StoredRecord } from '../store/record.js';
import { type Store, StoreError, withLock } from '../store/store.js';
import type { Call } from './call.js';

// The marks of what each caller was shown. This process has them for all services. The store has them for each
// service, so that they outlast a restart and reach other replicas.

/** A conversation may be taken up again after a weekend. */
const LIFETIME_MS = 7 * 86_400_000;
const MAX_MARKS_OF_ALL = 1_000_000;
/** A store that is slow or away must not hold up a call for long. */
const STORE_WAIT_MS = 1000;

const STORED_MARKS = new StoredRecord('durable', z.array(z.string()));

interface Known {
  marks: Set<string>;
  /** The services for which the store has all of `marks`. */
  savedFor: Set<string>;
}

const knownByStore = new WeakMap<Store, LRUCache<string, Known>>();

function knownIn(store: Store): LRUCache<string, Known> {
  const known = knownByStore.get(store) ?? new LRUCache<string, Known>({ maxSize: MAX_MARKS_OF_ALL, ttl: LIFETIME_MS });
  knownByStore.set(store, known);
  return known;
}

/** Tells a service from those of other configs, which share the folder of the embedded store. */
export const serviceKeyOf = ({ name, target }: ServiceSettings): string => target ?? name;

/** A caller may read through one toolset and write through another. */
const readerOf = ({ identity }: Call): string => ownerOf({ ...identity, toolset: undefined });
const keyOf = (call: Call, service: string): string => `shown:1:${JSON.stringify([service, readerOf(call)])}`;

/** The oldest go first. */
const joined = (older: Iterable<string>, newer: ReadonlySet<string>): string[] =>
  [...[...older].filter((mark) => !newer.has(mark)), ...newer].slice(-MAX_MARKS);

/** Gives `undefined` where the store fails or is slow. The marks in this process then have to do. */
async function tryStore<T>(work: Promise<T>): Promise<T | undefined> {
  const over = new AbortController();
  try {
    return await Promise.race([work, sleep(STORE_WAIT_MS, undefined, { signal: over.signal })]);
  } catch (error) {
    if (error instanceof StoreError) return undefined;
    throw error;
  } finally {
    over.abort();
  }
}

/** Remembers for its caller what a call has hidden or shortened. */
export async function rememberMarks(call: Call): Promise<void> {
  const { store } = call;
  const { marks, services } = call.privacy.alterations;
  const cache = knownIn(store);
  let known = cache.get(readerOf(call));
  if (!known || [...marks].some((mark) => !known?.marks.has(mark))) {
    known = { marks: new Set(joined(known?.marks ?? [], marks)), savedFor: new Set() };
    cache.set(readerOf(call), known, { size: known.marks.size + 1 });
  }
  const { marks: all, savedFor } = known;
  const save = async (service: string): Promise<void> => {
    const key = keyOf(call, service);
    await withLock(store.claims, key, { lifetimeMs: 5 * STORE_WAIT_MS }, async () => {
      if (savedFor.has(service)) return;
      await STORED_MARKS.set(store, key, joined((await STORED_MARKS.get(store, key)) ?? [], all), LIFETIME_MS);
      savedFor.add(service);
    });
  };
  const unsaved = [...services].filter((service) => !savedFor.has(service));
  if (unsaved.length > 0) await tryStore(Promise.all(unsaved.map(save)));
}

/** The sets of marks that a call's caller has been shown, in this call too. None of them is empty. */
export async function marksShown(call: Call, service: string | undefined): Promise<ReadonlySet<string>[]> {
  const stored = service === undefined ? undefined : await tryStore(STORED_MARKS.get(call.store, keyOf(call, service)));
  const known = knownIn(call.store).get(readerOf(call))?.marks;
  return [call.privacy.alterations.marks, known ?? new Set<string>(), new Set(stored)].filter(({ size }) => size > 0);
}
