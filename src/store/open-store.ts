import { type Logger, SILENT_LOGGER } from '../model/logger.js';
import { FileShelf } from './file-shelf.js';
import { MemoryShelf } from './memory-shelf.js';
import { openRedisStore } from './redis-store.js';
import { stateFolder } from './state-folder.js';
import { locksReleased, type Store } from './store.js';

export interface StoreSettings {
  /** The Redis that replicas share, and the secret that seals its values. Without it, the store is embedded. */
  shared?: { url: string; secret: string } | undefined;
  /** The total size of kept results. The states and outcomes of runs may take as much again. */
  resultBytes: number;
}

export const DEFAULT_STORE_SETTINGS: StoreSettings = { resultBytes: 256 * 1024 * 1024 };

/** Touches neither the disk nor the network until a value is needed. */
export function openStore(settings: StoreSettings = DEFAULT_STORE_SETTINGS, log: Logger = SILENT_LOGGER): Store {
  if (settings.shared) return openRedisStore(settings.shared, settings.resultBytes, log);
  const claims = new MemoryShelf();
  const results = new MemoryShelf(settings.resultBytes);
  const runs = new MemoryShelf(settings.resultBytes);
  const durable = new FileShelf(stateFolder());
  return {
    claims,
    results,
    runs,
    durable,
    shown: new FileShelf(`${stateFolder()}-shown`),
    isShared: false,
    // It never comes back with older values.
    epoch: async () => 'embedded',
    async close() {
      await locksReleased(durable);
      for (const shelf of [claims, results, runs]) shelf.clear();
    },
  };
}
