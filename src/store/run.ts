import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { StoredRecord } from './record.js';
import { NoRoomError, parseStored, type Store } from './store.js';

/** How often the holder of a run renews its lease. */
export const BEAT_MS = 1000;
/** A run whose lease was not renewed for this long has lost its process. */
export const LEASE_MS = 15_000;

const RUN_FORM = z.object({
  createdAt: z.number(),
  /** When it was last written. */
  at: z.number(),
  /** The store's, at that time. */
  epoch: z.string(),
  /** The lease, which counts from `at`. A run without a holder or an ending is parked. */
  holder: z.string().optional(),
  /** The write that may have left since the state was saved. While it is set, nobody may go on from that state. */
  writing: z.string().optional(),
  /** What has become of its writes so far, as sentences. */
  remarks: z.array(z.string()),
  /** Names what lies on the shelf of runs: the state to go on from, or the result once it has ended. */
  saved: z.string().optional(),
  /** The latest progress, in words. */
  message: z.string().optional(),
  /** With this, `wait_for_job` goes on if the holder dies. */
  handle: z.string().optional(),
  /** The first to write it decides. */
  ending: z
    .union([
      z.object({ status: z.literal('completed'), isError: z.boolean() }),
      z.object({ status: z.literal('cancelled') }),
      z.object({ status: z.literal('failed'), message: z.string(), code: z.number().optional() }),
    ])
    .optional(),
});
const RUN = new StoredRecord('claims', RUN_FORM);

export type RunRecord = z.infer<typeof RUN_FORM>;
export type RunEnding = NonNullable<RunRecord['ending']>;

export const hasLapsed = ({ holder, at }: RunRecord): boolean => holder !== undefined && Date.now() - at > LEASE_MS;

/**
 * Work that outlasts a request, as the store has it: a task, or steps that wait for a job. It is one record, which only
 * changes by compare-and-set. A record that is lost permits nothing, so no loss can repeat a write.
 */
export class StoredRun {
  readonly #key: string;

  constructor(
    readonly store: Store,
    private readonly owner: string,
    readonly id: string,
    /** How long it stays after its last change. */
    readonly lifetimeMs: number,
  ) {
    this.#key = `run ${JSON.stringify([owner, id])}`;
  }

  read(): Promise<RunRecord | undefined> {
    return RUN.get(this.store, this.#key);
  }

  /** Writes what `edit` makes of the record, unless that is `undefined`. Gives the record as it is afterwards. */
  async change(edit: (record: RunRecord | undefined) => RunRecord | undefined): Promise<RunRecord | undefined> {
    const { claims } = this.store;
    const lifetimeMs = this.lifetimeMs + LEASE_MS;
    for (;;) {
      const before = (await claims.get(this.#key))?.toString();
      const record = before === undefined ? undefined : RUN.parse(before);
      const edited = edit(record);
      if (!edited) return record;
      const after = JSON.stringify(edited);
      const isWritten =
        before === undefined
          ? await claims.add(this.#key, after, lifetimeMs)
          : await claims.replace(this.#key, before, after, lifetimeMs);
      if (isWritten) return edited;
    }
  }

  /** Ends it from outside, unless it has ended, or has changed since it was `seen`. */
  end(ending: RunEnding, seen?: RunRecord): Promise<RunRecord | undefined> {
    return this.change((record) =>
      record && !record.ending && (!seen || isSame(record, seen)) ? { ...record, ending, at: Date.now() } : undefined,
    );
  }

  /** Ends a run whose lease has lapsed. The store itself may have been away, so a holder first gets time to renew. */
  async endLapsed(ending: RunEnding, seen: RunRecord): Promise<RunRecord | undefined> {
    await sleep(2 * BEAT_MS);
    return this.end(ending, seen);
  }

  /** Puts a large value on the shelf of runs, and gives the name for `saved`. */
  async save(value: unknown, extraMs = 0): Promise<string> {
    const name = randomUUID();
    const lifetimeMs = this.lifetimeMs + LEASE_MS + extraMs;
    await this.store.runs.set(`${this.#key} ${name}`, JSON.stringify(value), lifetimeMs, this.owner);
    return name;
  }

  /** Like `save`, but gives `undefined` where there is no room. The record then says what it can. */
  saveIfRoom(value: unknown): Promise<string | undefined> {
    return this.save(value).catch((error: unknown) => {
      if (error instanceof NoRoomError) return undefined;
      throw error;
    });
  }

  /** `undefined` if it is gone, or not of this form. */
  async load<T>({ saved }: RunRecord, form: z.ZodType<T>): Promise<T | undefined> {
    const stored = saved === undefined ? undefined : await this.store.runs.get(`${this.#key} ${saved}`);
    return stored && form.safeParse(parseStored(stored.toString())).data;
  }

  /** What cannot be deleted expires. */
  async discard(saved: string | undefined): Promise<void> {
    if (saved !== undefined) await this.store.runs.delete(`${this.#key} ${saved}`).catch(() => {});
  }
}

export const isSame = (a: RunRecord, b: RunRecord): boolean => JSON.stringify(a) === JSON.stringify(b);
