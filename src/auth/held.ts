import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { BY_WALL_CLOCK, ttlOf } from '../store/memory-shelf.js';

/** Past this many, what was used longest ago is dropped early. It can be had again, at the cost of a request. */
const MAX_HELD = 50_000;

/** A key that stands for long or secret texts without holding them. */
export function keyFor(parts: readonly unknown[]): string {
  return hash('sha256', JSON.stringify(parts), 'base64');
}

/** What is kept in memory for each caller, such as a token or a session, until that caller has been idle for long. */
export class Held<Value extends object> extends LRUCache<string, Value> {
  constructor(idleMs: number, release: (value: Value) => void) {
    super({
      // `max` would allocate room for all entries at once.
      maxSize: MAX_HELD,
      sizeCalculation: () => 1,
      ...BY_WALL_CLOCK,
      ttl: ttlOf(idleMs),
      updateAgeOnGet: true,
      dispose: release,
    });
  }

  /** The value of this key, which `create` gives if there is none. Unlike `peek`, it counts as a use. */
  use(key: string, create: () => Value): Value {
    const known = this.get(key);
    if (known) return known;
    const value = create();
    this.set(key, value);
    return value;
  }
}
