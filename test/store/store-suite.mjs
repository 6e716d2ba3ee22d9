import { randomBytes, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { withLock } from '../../src/store/store.js';

const MINUTE = 60_000;
const textAt = async (shelf, key) => (await shelf.get(key))?.toString();

/** What every store must do. `open(resultBytes)` gives two handles on one empty store, as two of its users hold them. */
export function storeSuite(open) {
  describe.each(['claims', 'results', 'durable'])('the shelf of %s', (name) => {
    const shelves = () => open(1024 * 1024).map((store) => store[name]);

    test('gives back text and bytes as they were set, until they are deleted', async () => {
      const [one, other] = shelves();
      const bytes = randomBytes(5000);
      await one.set('text', 'naïve 订单', MINUTE);
      await one.set('../a b/\0', new Uint8Array(bytes).subarray(10), Number.POSITIVE_INFINITY);
      await one.set('empty', '', MINUTE);
      expect(await textAt(other, 'text')).toBe('naïve 订单');
      expect(await other.get('../a b/\0')).toEqual(bytes.subarray(10));
      expect(await textAt(other, 'empty')).toBe('');
      expect(await other.add('empty', 'full', MINUTE)).toBe(false);
      await other.delete('text');
      await other.delete('never set');
      expect(await one.get('text')).toBeUndefined();
    });

    test('forgets a value after its lifetime, and its key can be claimed again', async () => {
      const [one, other] = shelves();
      await one.set('key', 'old', 20);
      await sleep(40);
      expect(await other.get('key')).toBeUndefined();
      expect(await other.add('key', 'new', MINUTE)).toBe(true);
    });

    test('lets exactly one of many claim a key', async () => {
      const users = shelves();
      const won = await Promise.all(Array.from({ length: 20 }, (_, n) => users[n % 2].add('key', `${n}`, MINUTE)));
      expect(won.filter(Boolean)).toHaveLength(1);
      expect(await textAt(users[0], 'key')).toBe(`${won.indexOf(true)}`);
    });

    test('deletes on condition only the value that was named', async () => {
      const [one, other] = shelves();
      await one.set('key', 'mine', MINUTE);
      await other.delete('key', 'theirs');
      expect(await textAt(one, 'key')).toBe('mine');
      await other.delete('key', 'mine');
      expect(await one.get('key')).toBeUndefined();
    });

    test('a lock admits one at a time, is freed by a failure, and can be given up on', async () => {
      const users = shelves();
      const options = { lifetimeMs: MINUTE };
      const count = (shelf) =>
        withLock(shelf, 'n', options, async () =>
          shelf.set('n', `${Number((await textAt(shelf, 'n')) ?? 0) + 1}`, MINUTE),
        );
      await expect(withLock(users[0], 'n', options, () => Promise.reject(new Error('no')))).rejects.toThrow('no');
      await Promise.all([...users, ...users, ...users].map(count));
      expect(await textAt(users[0], 'n')).toBe('6');
      const impatient = () => withLock(users[1], 'n', { ...options, signal: AbortSignal.timeout(10) }, async () => {});
      await expect(withLock(users[0], 'n', options, impatient)).rejects.toThrow(/abort/);
    });
  });

  test.each(['results', 'runs'])('on the shelf of %s, the owner with the most makes the room', async (name) => {
    const [one, other] = open(35_000).map((store) => store[name]);
    const put = (key, size) => one.set(key, randomBytes(size), MINUTE, key[0]);
    const kept = async (...keys) => (await Promise.all(keys.map((key) => other.get(key)))).map(Boolean);
    await put('a1', 8000);
    for (const key of ['b1', 'b2', 'b3', 'b4']) await put(key, 10_000);
    expect(await kept('a1', 'b2', 'b3', 'b4')).toEqual([true, false, true, true]);
    await expect(put('b5', 30_000)).rejects.toThrow(/no room.*server.limits.results/);
    await put('c1', 9000);
    expect(await kept('a1', 'b3', 'b4', 'c1')).toEqual([true, false, true, true]);
    await other.delete('c1');
    await put('b6', 15_000);
    expect(await kept('a1', 'b4', 'b6')).toEqual([true, true, true]);
  });

  test.each(['claims', 'durable'])('on the shelf of %s, one of many replaces a value', async (name) => {
    const users = open().map((store) => store[name]);
    expect(await users[0].replace('turn', '', 'taken', MINUTE)).toBe(false);
    await users[0].set('turn', 'open', MINUTE);
    const won = await Promise.all([0, 1, 2, 3].map((n) => users[n % 2].replace('turn', 'open', `${n}`, MINUTE)));
    expect([won.filter(Boolean), String(await users[1].get('turn'))]).toEqual([[true], `${won.indexOf(true)}`]);
  });

  test('the oldest results make room for new ones, and nothing else does', async () => {
    const [one, other] = open(35_000);
    await one.claims.set('claim', randomUUID(), MINUTE);
    await one.durable.set('sign-in', 'x'.repeat(50_000), MINUTE);
    for (const key of ['a', 'b', 'c', 'c', 'c']) await one.results.set(key, randomBytes(10_000), MINUTE);
    const kept = () => Promise.all([...'abcd'].map(async (key) => (await other.results.get(key)) !== undefined));
    expect(await kept()).toEqual([true, true, true, false]);
    await other.results.set('d', randomBytes(20_000), MINUTE);
    expect(await kept()).toEqual([false, false, true, true]);
    await expect(one.results.set('a', randomBytes(40_000), MINUTE)).rejects.toThrow(/too large.*server.limits.results/);
    expect(await kept()).toEqual([false, false, true, true]);
    expect(await other.claims.get('claim')).toHaveLength(36);
    expect(await other.durable.get('sign-in')).toHaveLength(50_000);
  });
}
