import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { messageOf } from '../../model/errors.js';
import type { Logger } from '../../model/logger.js';
import { BY_WALL_CLOCK, ttlOf } from '../../store/memory-shelf.js';
import type { RunRecord, StoredRun } from '../../store/run.js';
import { type Store, withLock } from '../../store/store.js';
import type { HandleSealer } from '../handles.js';

// The embedded store ends with its process. So a server that stops leaves its parked runs in files, sealed like their
// handles, and the first process on this machine that is given such a handle takes the run.

const KIND = 'run';
const LEFT_FORM = z.object({ remarks: z.array(z.string()), state: z.unknown() });
const LOCK_MS = 30_000;

const keyOf = ({ id }: StoredRun): string => `left run ${id}`;
const parkedIn = new WeakMap<Store, LRUCache<string, { run: StoredRun; handles: HandleSealer }>>();

export function noteParked(run: StoredRun, handles: HandleSealer): void {
  if (run.store.isShared) return;
  const parked = parkedIn.get(run.store) ?? new LRUCache({ ttl: ttlOf(run.lifetimeMs), ...BY_WALL_CLOCK });
  parkedIn.set(run.store, parked.set(run.id, { run, handles }, { ttl: ttlOf(run.lifetimeMs) }));
}

async function leave(run: StoredRun, handles: HandleSealer): Promise<void> {
  const record = await run.read();
  const state = record && !record.holder && !record.ending && (await run.load(record, z.unknown()));
  if (!record || !state) return;
  // It ends here first, so that it is never in two places.
  const ending = { status: 'failed', message: 'The server is stopping. Use this handle once it is back.' } as const;
  if ((await run.end(ending, record))?.ending !== ending) return;
  const sealed = handles.seal(KIND, run.id, JSON.stringify({ remarks: record.remarks, state }));
  await run.store.durable.set(keyOf(run), sealed, run.lifetimeMs);
}

/** For a process that is ending. */
export async function leaveParkedRuns(store: Store, log: Logger): Promise<void> {
  for (const { run, handles } of [...(parkedIn.get(store)?.values() ?? [])]) {
    await leave(run, handles).catch((error: unknown) =>
      log.write('error', 'unfinished steps could not be kept', { error: messageOf(error) }),
    );
  }
}

/** Moves a run that an earlier process has left into this one's store, and gives its record. */
export async function takeLeftRun(run: StoredRun, handles: HandleSealer): Promise<RunRecord | undefined> {
  const { store } = run;
  if (store.isShared) return undefined;
  return withLock(store.claims, keyOf(run), { lifetimeMs: LOCK_MS }, async () => {
    const sealed = (await store.durable.get(keyOf(run)))?.toString();
    if (!sealed || !(await store.durable.replace(keyOf(run), sealed, '', 1))) return run.read();
    const { remarks, state } = LEFT_FORM.parse(JSON.parse(String(handles.open(KIND, run.id, sealed))));
    const at = Date.now();
    const record = { createdAt: at, at, epoch: await store.epoch(), remarks, saved: await run.saveIfRoom(state) };
    noteParked(run, handles);
    return run.change(() => record);
  });
}
