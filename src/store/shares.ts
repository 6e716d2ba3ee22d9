/** What one owner has within a limit that all share. */
export interface Share<Key> {
  bytes: number;
  /** The size of each value, oldest first. */
  sizes: Map<Key, number>;
}

/**
 * What to drop so that `bytes` more of `owner` fit within `limit`. It is always the oldest value of whoever has the
 * most, the new value counted, so a caller that takes much pays for it alone. `undefined` if it cannot fit that way.
 * `redis-store.ts` has the same rule in Lua.
 */
export function toDrop<Key>(
  shares: ReadonlyMap<string, Share<Key>>,
  { owner, bytes }: { owner: string; bytes: number },
  limit: number,
): Key[] | undefined {
  const own = { bytes: bytes + (shares.get(owner)?.bytes ?? 0), rest: shares.get(owner)?.sizes.entries() };
  const others = [...shares].flatMap(([name, share]) =>
    name === owner ? [] : { bytes: share.bytes, rest: share.sizes.entries() },
  );
  const dropped: Key[] = [];
  for (let total = others.reduce((sum, other) => sum + other.bytes, own.bytes); total > limit; ) {
    const largest = others.reduce((most, other) => (other.bytes > most.bytes ? other : most), own);
    const oldest = largest.rest?.next().value;
    if (!oldest) return undefined;
    const [key, size] = oldest;
    dropped.push(key);
    largest.bytes -= size;
    total -= size;
  }
  return dropped;
}
