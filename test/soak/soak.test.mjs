import { expect, test } from 'vitest';
import { soak } from '../../bench/soak/run.mjs';

const CALLS = 1500;

test.concurrent.each(['stdio', 'http'])(
  'mixed calls on %s end once, reach their caller and leave nothing behind',
  async (transport) => {
    const { endings, events, faults } = await soak(transport, CALLS);
    expect(Object.entries(faults).filter(([, details]) => details.length > 0)).toEqual([]);
    expect(Object.values(endings).reduce((sum, count) => sum + count)).toBe(CALLS);
    expect(endings.ok).toBeGreaterThan(CALLS / 4);
    expect(Math.min(endings.failed, endings.refused, endings.cancelled, events.reloads)).toBeGreaterThan(0);
  },
  120_000,
);
