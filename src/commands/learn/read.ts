import type { ConvertedTool } from '../../tools/converted-tool.js';
import { looksFailed } from './envelope.js';
import { IdPool, idArguments } from './inputs.js';
import { inPairs, type Prober, type Sighting } from './prober.js';

export interface FirstReads {
  sightings: Sighting[];
  /** The tools that were not called, because no reply had an id for them. */
  withoutIds: ConvertedTool[];
  /** Those that were not reached. */
  unread: ConvertedTool[];
}

/** Calls up to `count` tools once each, in rounds. Each round takes its ids from the replies of those before. */
export async function readOnce(tools: readonly ConvertedTool[], count: number, prober: Prober): Promise<FirstReads> {
  const pool = new IdPool();
  const sightings: Sighting[] = [];
  let [waiting, left] = [[...tools], count];
  const readyOnes = (usesExamples: boolean) =>
    waiting.flatMap((tool) => {
      const inputs = pool.inputsFor(tool, usesExamples);
      return inputs ? { tool, inputs } : [];
    });
  while (left > 0 && !prober.isStopped) {
    const withIds = readyOnes(false);
    const ready = withIds.length > 0 ? withIds : readyOnes(true);
    if (ready.length === 0) break;
    // Half is kept for the reads that wait for this round's ids, and those go first once they can.
    const share = ready.length < waiting.length ? Math.ceil(left / 2) : left;
    const round = ready
      .sort((a, b) => Number(idArguments(b.tool).length > 0) - Number(idArguments(a.tool).length > 0))
      .slice(0, share);
    const seen = await inPairs(round, ({ tool, inputs }) => prober.read(tool, inputs));
    for (const sighting of seen.filter((each) => each !== undefined)) {
      sightings.push(sighting);
      if (!looksFailed(sighting)) pool.add(sighting);
    }
    waiting = waiting.filter((tool) => !round.some((each) => each.tool === tool));
    left -= round.length;
  }
  const isCutShort = left === 0 || prober.isStopped;
  return { sightings, withoutIds: isCutShort ? [] : waiting, unread: isCutShort ? waiting : [] };
}
