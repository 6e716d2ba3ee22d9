import type { ConvertedTool } from '../../tools/converted-tool.js';
import { looksFailed } from './envelope.js';
import { IdPool } from './inputs.js';
import { mayHavePages } from './pages.js';
import { inPairs, type Prober, type Sighting } from './prober.js';

/** What it usually takes to see a second page. */
const CALLS_FOR_A_LIST = 3;

export interface FirstReads {
  sightings: Sighting[];
  /** Those that may have a second page, and for which calls are set aside. */
  lists: Sighting[];
  /** The tools that were not called, because no reply had an id for them. */
  withoutIds: ConvertedTool[];
  /** Those that were not reached. */
  unread: ConvertedTool[];
}

/**
 * Calls tools once each, in rounds that take their ids from the rounds before. Of the `calls`, it sets some aside for
 * each list, also for one that the mapping pages already. Otherwise a second run would reach further than the first.
 */
export async function readOnce(tools: readonly ConvertedTool[], calls: number, prober: Prober): Promise<FirstReads> {
  const pool = new IdPool();
  const reads: Pick<FirstReads, 'sightings' | 'lists'> = { sightings: [], lists: [] };
  let [waiting, left] = [[...tools], calls];
  const readyOnes = (usesExamples: boolean) =>
    waiting.flatMap((tool) => {
      const inputs = pool.inputsFor(tool, usesExamples);
      return inputs ? { tool, inputs } : [];
    });
  while (left > 0 && !prober.isStopped) {
    const withIds = readyOnes(false);
    const round = (withIds.length > 0 ? withIds : readyOnes(true)).slice(0, Math.ceil(left / (1 + CALLS_FOR_A_LIST)));
    if (round.length === 0) return { ...reads, withoutIds: waiting, unread: [] };
    const seen = await inPairs(round, ({ tool, inputs }) => prober.read(tool, inputs));
    waiting = waiting.filter((tool) => !round.some((each) => each.tool === tool));
    left -= round.length;
    for (const sighting of seen.filter((each) => each !== undefined)) {
      reads.sightings.push(sighting);
      if (looksFailed(sighting)) continue;
      pool.add(sighting);
      if (!mayHavePages(sighting) || (left < CALLS_FOR_A_LIST && reads.lists.length > 0)) continue;
      reads.lists.push(sighting);
      left -= CALLS_FOR_A_LIST;
    }
  }
  return { ...reads, withoutIds: [], unread: waiting };
}
