import { isObject } from '../../model/json.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { looksFailed } from './envelope.js';
import { IdPool } from './inputs.js';
import { mayHavePages } from './pages.js';
import { type Inputs, inPairs, type Prober, type Sighting } from './prober.js';
import { isEmpty } from './reply-parts.js';

/** What it usually takes to see a second page. */
const CALLS_FOR_A_LIST = 3;

/** Whether a reply may be what it is for lack of an argument. */
function gaveNothing(seen: Sighting): boolean {
  const { reply, body } = seen;
  const isRefusal = reply.notFound || reply.unauthenticated || reply.transient || reply.code === 403;
  return looksFailed(seen) ? !isRefusal : isObject(body) && isEmpty(body);
}

const namesId = (inputs: Inputs): boolean => [...inputs.keys()].some((field) => /id$/i.test(field));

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
export async function readOnce(
  tools: readonly ConvertedTool[],
  calls: number,
  prober: Prober,
  given?: ReadonlyMap<string, Inputs>,
): Promise<FirstReads> {
  const pool = new IdPool();
  const reads: Pick<FirstReads, 'sightings' | 'lists'> = { sightings: [], lists: [] };
  let [waiting, left] = [[...tools], calls];
  /** The reads that gave nothing, and may with more arguments. */
  let fruitless: Sighting[] = [];
  const tried = (tool: ConvertedTool, inputs: Inputs | undefined) => (inputs ? { tool, inputs } : []);
  const nextRound = () => {
    const withIds = waiting.flatMap((tool) => tried(tool, given?.get(tool.name) ?? pool.inputsFor(tool)));
    if (withIds.length > 0) return withIds;
    // One at a time, and those that need no id first, since each may give the id that the next one needs.
    const [again] = fruitless
      .flatMap((seen) => tried(seen.tool, pool.fullerInputs(seen)))
      .sort((a, b) => Number(namesId(a.inputs)) - Number(namesId(b.inputs)));
    return again ? [again] : waiting.flatMap((tool) => tried(tool, pool.inputsFor(tool, true)));
  };
  while (left > 0 && !prober.isStopped) {
    const round = nextRound().slice(0, Math.ceil(left / (1 + CALLS_FOR_A_LIST)));
    if (round.length === 0) return { ...reads, withoutIds: waiting, unread: [] };
    const seen = await inPairs(round, ({ tool, inputs }) => prober.read(tool, inputs));
    const isDone = (tool: ConvertedTool): boolean => round.some((each) => each.tool === tool);
    const firstTries = seen.filter((each) => each !== undefined).filter(({ tool }) => waiting.includes(tool));
    fruitless = [...fruitless.filter(({ tool }) => !isDone(tool)), ...firstTries.filter(gaveNothing)];
    waiting = waiting.filter((tool) => !isDone(tool));
    left -= round.length;
    for (const sighting of seen.filter((each) => each !== undefined)) {
      const isFailed = looksFailed(sighting);
      // A tool has one sighting that counts, and a failure beside it may still show the envelope.
      if (!isFailed)
        reads.sightings = reads.sightings.filter((each) => each.tool !== sighting.tool || looksFailed(each));
      reads.sightings.push(sighting);
      if (isFailed) continue;
      pool.add(sighting);
      if (!mayHavePages(sighting) || (left < CALLS_FOR_A_LIST && reads.lists.length > 0)) continue;
      reads.lists.push(sighting);
      left -= CALLS_FOR_A_LIST;
    }
  }
  return { ...reads, withoutIds: [], unread: waiting };
}
