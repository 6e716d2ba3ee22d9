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
const MAX_MARKS_OF_ALL = 500_000;
/** The newest, of one caller and service. They take 60 KB. */
const MAX_STORED_MARKS = 4000;
const MAX_SAVES_IN_BURST = 10;
const BURST_MS = 10_000;
/** A store that is slow or away must not hold up a call for long. */
const STORE_WAIT_MS = 1000;

const STORED_MARKS = new StoredRecord('shown', z.array(z.string()));

/** Each kind has its own room, so that a list full of decimals cannot push out the marks of placeholders. */
type Kind = 'shown' | 'decimals';

interface Known {
  marks: Set<string>;
  /** Those that the marks came from. */
  services: Set<string>;
  /** The keys in the store that lack some of `marks`. */
  unsaved: Set<string>;
  savedAt: number[];
  timer?: NodeJS.Timeout | undefined;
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
const keyOf = (call: Call, service: string, kind: Kind): string =>
  `${kind}:1:${JSON.stringify([service, readerOf(call)])}`;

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

function save(store: Store, key: string, marks: ReadonlySet<string>): Promise<void> {
  return withLock(store.claims, key, { lifetimeMs: 5 * STORE_WAIT_MS }, async () => {
    const older = ((await STORED_MARKS.get(store, key)) ?? []).filter((mark) => !marks.has(mark));
    await STORED_MARKS.set(store, key, [...older, ...marks].slice(-MAX_STORED_MARKS), LIFETIME_MS);
  });
}

/** Saves before the result leaves, unless the caller reads faster than a model does. Then saves are put off and joined. */
async function saveSoon(store: Store, known: Known): Promise<void> {
  const saveAll = (): Promise<unknown> => {
    const keys = [...known.unsaved];
    known.unsaved.clear();
    known.timer = undefined;
    return Promise.all(keys.map((key) => save(store, key, known.marks)));
  };
  const now = Date.now();
  known.savedAt = known.savedAt.filter((time) => now - time < BURST_MS);
  if (known.savedAt.length >= MAX_SAVES_IN_BURST) {
    known.timer ??= setTimeout(() => saveAll().catch(() => {}), STORE_WAIT_MS).unref();
    return;
  }
  known.savedAt.push(now);
  clearTimeout(known.timer);
  await tryStore(saveAll());
}

/** Remembers for its caller what a call has hidden or shortened, or the long decimals that it has shown. */
export async function rememberMarks(call: Call, kind: Kind, marks: ReadonlySet<string>): Promise<void> {
  const { services } = call.privacy.alterations;
  const [cache, reader] = [knownIn(call.store), `${kind} ${readerOf(call)}`];
  const known: Known = cache.get(reader) ?? { marks: new Set(), services: new Set(), unsaved: new Set(), savedAt: [] };
  let isNew = false;
  for (const mark of marks) {
    // A set keeps its order, so this makes the mark the newest.
    if (!known.marks.delete(mark)) isNew = true;
    known.marks.add(mark);
  }
  for (const oldest of known.marks) {
    if (known.marks.size <= MAX_MARKS) break;
    known.marks.delete(oldest);
  }
  // The cache takes a new size only with a new entry.
  if (isNew) cache.delete(reader);
  if (isNew) cache.set(reader, known, { size: known.marks.size });
  // `read_result` shortens a text too, and does not know its service.
  for (const service of services.size > 0 ? services : known.services) {
    if (isNew || !known.services.has(service)) known.unsaved.add(keyOf(call, service, kind));
    known.services.add(service);
  }
  if (known.unsaved.size > 0) await saveSoon(call.store, known);
}

/** The sets of marks that a call's caller has been shown by earlier calls. None of them is empty. */
export async function marksShown(call: Call, service: string | undefined, kind: Kind): Promise<ReadonlySet<string>[]> {
  const stored =
    service === undefined ? undefined : await tryStore(STORED_MARKS.get(call.store, keyOf(call, service, kind)));
  const known = knownIn(call.store).get(`${kind} ${readerOf(call)}`)?.marks;
  return [known ?? new Set<string>(), new Set(stored)].filter(({ size }) => size > 0);
}
