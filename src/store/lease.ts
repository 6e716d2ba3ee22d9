import { randomUUID } from 'node:crypto';
import { Rpc2McpError } from '../model/errors.js';
import { BEAT_MS, isSame, LEASE_MS, type RunEnding, type RunRecord, type StoredRun } from './run.js';

/** The run has ended or has another holder, so this process may send nothing more for it. */
export class LeaseLost extends Rpc2McpError {
  constructor() {
    super('This server lost its hold on the run, as the store was away or lost records. It sent nothing further.');
  }
}

type Standing = Partial<Pick<RunRecord, 'writing' | 'remarks' | 'saved' | 'message' | 'handle'>>;

export interface LeaseOptions {
  /** Nobody else ever takes the run, so its record is written anew whenever the store has lost it. */
  isSole?: boolean;
  /** What each renewal writes. */
  standing?(): Standing;
  /** Hears that somebody else has ended the run. */
  onEnded?(ending: RunEnding): void;
}

/** The right to carry a run on. It renews itself until it is released or the run ends. */
export class Lease {
  readonly #holder = randomUUID();
  /** As it should be. What the store could not take is written with the next renewal. */
  #record: RunRecord;
  /** Until then nobody else can have taken the run, whatever the store has forgotten. */
  #sureUntil = 0;
  #timer: NodeJS.Timeout | undefined;
  #isOver = false;
  #queue: Promise<unknown> = Promise.resolve();
  #isRenewing = false;
  /** A last state or a result that is not on its shelf yet. */
  #unsaved: { value: unknown } | undefined;

  private constructor(
    readonly run: StoredRun,
    record: RunRecord,
    private readonly options: LeaseOptions,
  ) {
    this.#record = { ...record, holder: this.#holder };
  }

  /** Stores a new run. */
  static async begin(run: StoredRun, options: LeaseOptions = {}): Promise<Lease> {
    const at = Date.now();
    const lease = new Lease(run, { createdAt: at, at, epoch: '', remarks: [], ...options.standing?.() }, options);
    lease.#sureUntil = at + LEASE_MS;
    await lease.update({});
    return lease.#renewing();
  }

  /** Takes a run that is still as it was `seen`. Of several who try at once, at most one gets it. */
  static async take(run: StoredRun, seen: RunRecord): Promise<Lease | undefined> {
    const lease = new Lease(run, { ...seen, at: Date.now() }, {});
    const now = await run.change((record) => (record && isSame(record, seen) ? lease.#record : undefined));
    // The store may have restarted a moment ago, and be back with the very record that was seen.
    if (now?.holder !== lease.#holder || (await run.store.epoch()) !== seen.epoch) return undefined;
    lease.#sureUntil = now.at + LEASE_MS;
    return lease.#renewing();
  }

  get record(): Readonly<RunRecord> {
    return this.#record;
  }

  /** Resolves once the store has it. Throws `LeaseLost`, or a `StoreError`. */
  update(standing: Standing): Promise<void> {
    return this.#write(standing);
  }

  /** Parks the run for whoever brings its handle, as soon as the store lets it. `state` is one that is not saved yet. */
  release(remarks: string[], state?: unknown): Promise<void> {
    this.#unsaved = state === undefined ? undefined : { value: state };
    return this.#write({ remarks, holder: undefined, writing: undefined }).catch(() => {});
  }

  /** Gives whether the store has the ending by now. If not, renewals go on trying for the run's lifetime. */
  end(ending: RunEnding, remarks: string[], result?: unknown): Promise<boolean> {
    this.#unsaved = { value: result };
    return this.#write({ ending, remarks, holder: undefined, writing: undefined }).then(
      () => true,
      (error: unknown) => error instanceof LeaseLost,
    );
  }

  #renewing(): this {
    this.#timer = setInterval(() => {
      if (Date.now() - this.#record.at > this.run.lifetimeMs + LEASE_MS) this.#stop();
      if (this.#isRenewing) return;
      this.#isRenewing = true;
      const standing = this.#record.holder ? this.options.standing?.() : undefined;
      // The store logs its own outages.
      void this.#write({ ...standing })
        .catch(() => {})
        .then(() => {
          this.#isRenewing = false;
        });
    }, BEAT_MS).unref();
    return this;
  }

  #stop(): void {
    this.#isOver = true;
    clearInterval(this.#timer);
  }

  #write(change: Partial<RunRecord>): Promise<void> {
    const written = this.#queue.then(() => this.#writeNow(change));
    this.#queue = written.catch(() => {});
    return written;
  }

  async #writeNow(change: Partial<RunRecord>): Promise<void> {
    if (this.#isOver) throw new LeaseLost();
    const { run } = this;
    this.#record = { ...this.#record, ...change };
    if (this.#unsaved && !this.#record.holder) {
      const { value } = this.#unsaved;
      this.#record.saved = value === undefined ? undefined : await run.saveIfRoom(value);
      this.#unsaved = undefined;
    }
    // A release that seems to fail may have gone through, and then others may have taken the run.
    if (!this.#record.holder && !this.#record.ending) this.#sureUntil = 0;
    const wanted = { ...this.#record, at: Date.now(), epoch: await run.store.epoch() };
    let replaced: string | undefined;
    const stored = await run.change((record) => {
      replaced = record?.saved;
      // Whoever ended it could not know what became of its last writes.
      if (record?.ending) return wanted.ending && { ...record, remarks: wanted.remarks };
      const isForgotten = record?.epoch !== wanted.epoch;
      const isMine = isForgotten ? this.options.isSole || wanted.at < this.#sureUntil : record?.holder === this.#holder;
      return isMine ? wanted : undefined;
    });
    if (stored !== wanted) {
      // A task that was cancelled still ends here, and then writes its last remarks.
      if (!stored?.ending || wanted.ending || !this.options.isSole) this.#stop();
      if (stored?.ending) this.options.onEnded?.(stored.ending);
      throw new LeaseLost();
    }
    this.#record = wanted;
    this.#sureUntil = wanted.at + LEASE_MS;
    if (!wanted.holder) this.#stop();
    if (replaced !== wanted.saved) await run.discard(replaced);
  }
}
