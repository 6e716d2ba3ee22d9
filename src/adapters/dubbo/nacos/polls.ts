import { isDeepStrictEqual } from 'node:util';
import { messageOf, UnsentError } from '../../../model/errors.js';
import type { Json } from '../../../model/json.js';
import type { Presence } from '../registry/presence.js';
import type { Watcher } from '../registry/registry.js';

/** The pause between two rounds. A provider that has stopped is passed over sooner, when its connection ends. */
const POLL_MS = 3000;

interface Poll {
  read(): Promise<Json>;
  value: Promise<Json>;
  watchers: Set<Watcher>;
}

/** Watches by reading again, since Nacos's HTTP API does not announce changes to instances. */
export class Polls {
  #polls = new Map<string, Poll>();
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly presence: Presence) {}

  /** What is watched is read once for all its watchers. */
  async read(key: string, read: () => Promise<Json>, watcher?: Watcher): Promise<Json> {
    const polls = this.#polls;
    const known = polls.get(key);
    const poll = known ?? { read, value: read(), watchers: new Set() };
    if (watcher) {
      poll.watchers.add(watcher);
      polls.set(key, poll);
      this.#schedule();
    }
    try {
      const value = await poll.value;
      if (!known) this.presence.found();
      return value;
    } catch (error) {
      if (polls.get(key) === poll) polls.delete(key);
      if (watcher && error instanceof UnsentError) this.presence.lost(error.message);
      throw error;
    }
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#polls = new Map();
  }

  #schedule(): void {
    this.#timer ??= setTimeout(() => void this.#round(this.#polls), POLL_MS).unref();
  }

  /** One request at a time, so that a slow Nacos gets fewer. */
  async #round(polls: Map<string, Poll>): Promise<void> {
    try {
      for (const [key, poll] of [...polls]) {
        if (polls !== this.#polls) return;
        polls.delete(key);
        if (poll.watchers.size === 0) continue;
        // It goes to the end, so one that always fails does not keep the others from their turn.
        polls.set(key, poll);
        await this.#check(poll);
      }
    } catch (error) {
      if (polls === this.#polls) this.presence.lost(messageOf(error));
    }
    if (polls !== this.#polls) return;
    this.#timer = undefined;
    if (polls.size > 0) this.#schedule();
  }

  async #check(poll: Poll): Promise<void> {
    const [before, now] = [await poll.value, await poll.read()];
    this.presence.found();
    if (isDeepStrictEqual(before, now)) return;
    poll.value = Promise.resolve(now);
    const watchers = [...poll.watchers];
    poll.watchers.clear();
    for (const watcher of watchers) watcher();
  }
}
