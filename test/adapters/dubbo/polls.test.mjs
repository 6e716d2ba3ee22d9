import { expect, onTestFinished, test, vi } from 'vitest';
import { Polls } from '../../../src/adapters/dubbo/nacos/polls.js';
import { Presence } from '../../../src/adapters/dubbo/registry/presence.js';
import { SILENT_LOGGER } from '../../../src/model/logger.js';

test('a watcher hears of a change once, even behind a read that keeps failing', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const polls = new Polls(new Presence('nacos://127.0.0.1:1', SILENT_LOGGER));
  const watcher = vi.fn();
  let value = 'old';
  const readFailing = async () => (value === 'old' ? value : Promise.reject(new Error('refused')));
  await polls.read('failing', readFailing, () => {});
  await polls.read('changing', async () => value, watcher);
  await vi.advanceTimersByTimeAsync(10_000);
  expect(watcher).not.toHaveBeenCalled();
  value = 'new';
  await vi.advanceTimersByTimeAsync(20_000);
  expect(watcher).toHaveBeenCalledOnce();
  expect(await polls.read('failing', readFailing)).toBe('old');
  polls.close();
});
