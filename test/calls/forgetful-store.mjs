import { LEASE_MS } from '../../src/store/run.ts';
import { StoreError } from '../../src/store/store.ts';

/** A store that replicas in this process share. It loses records, and restarts from an older snapshot, when told to. */
export class ForgetfulStore {
  #values = new Map();
  #snapshot = new Map();
  #epoch = 0;

  snapshot() {
    this.#snapshot = new Map(this.#values);
  }

  restart() {
    this.#values = new Map(this.#snapshot);
    this.#epoch++;
    this.endLeases();
  }

  /** Loses the value of a run that `choose` picks from their keys. */
  lose(choose) {
    this.#values.delete(choose([...this.#values.keys()].filter((key) => key.includes(' run '))));
  }

  /** Saves waiting for the lease of a dead process. A holder that lives renews its own. */
  endLeases() {
    for (const [key, value] of this.#values) {
      const record = key.startsWith('claims run ') && JSON.parse(value);
      if (record.holder)
        this.#values.set(key, Buffer.from(JSON.stringify({ ...record, at: record.at - LEASE_MS - 1 })));
    }
  }

  /** One replica's way to it. While that `isAway`, every use fails. */
  connect() {
    const guarded =
      (use) =>
      async (...args) => {
        await new Promise(setImmediate);
        if (store.isAway) throw new StoreError('The store is away');
        return use(...args);
      };
    const shelf = (name) => {
      const get = (key) => this.#values.get(`${name} ${key}`);
      const set = (key, value) => Boolean(this.#values.set(`${name} ${key}`, Buffer.from(value)));
      return {
        get: guarded(get),
        set: guarded(set),
        add: guarded((key, value) => !get(key) && set(key, value)),
        replace: guarded((key, expected, value) => get(key)?.toString() === expected && set(key, value)),
        delete: guarded(
          (key, onlyIf) => (onlyIf ?? String(get(key))) === String(get(key)) && this.#values.delete(`${name} ${key}`),
        ),
      };
    };
    const store = {
      ...Object.fromEntries(['claims', 'results', 'runs', 'durable', 'shown'].map((name) => [name, shelf(name)])),
      isShared: true,
      isAway: false,
      epoch: guarded(() => String(this.#epoch)),
      close: async () => {},
    };
    return store;
  }
}
