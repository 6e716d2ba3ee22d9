import { expect, test } from 'vitest';
import { soakCallers } from '../../bench/soak/callers.mjs';
import { soak } from '../../bench/soak/run.mjs';

const CALLS = 1500;

test.concurrent.each(['stdio', 'http'])(
  'mixed calls on %s end once, reach their caller and leave nothing behind',
  async (transport) => {
    const { endings, events, faults } = await soak(transport, CALLS);
    expect(Object.entries(faults).filter(([, details]) => details.length > 0)).toEqual([]);
    expect(Object.values(endings).reduce((sum, count) => sum + count)).toBe(CALLS);
    expect(events.logins).toBeGreaterThan(3);
    expect(endings.ok).toBeGreaterThan(CALLS / 4);
    expect(Math.min(endings.failed, endings.refused, endings.cancelled, events.reloads)).toBeGreaterThan(0);
  },
  120_000,
);

test('many callers on two replicas are each taken for themselves, and no secret shows', async () => {
  const { endings, events, faults } = await soakCallers(100, 1200);
  expect(Object.entries(faults).filter(([, details]) => details.length > 0)).toEqual([]);
  expect(endings.ok).toBeGreaterThan(900);
  expect(endings.failed).toBeGreaterThan(0);
  expect(Math.min(events.exchanges, events.logins)).toBeGreaterThan(events.callers);
}, 120_000);
