import type { LearningHints, OtherAddress } from '../../model/advice.js';
import type { Service } from '../../model/service.js';
import { buildTools, type ServiceTools } from '../../tools/build-tools.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { type FoundAddress, findAddress } from './address.js';
import { type FoundEnvelope, findEnvelopes, looksFailed, provokeFailures } from './envelope.js';
import { type FoundPages, findPages, mayHavePages } from './pages.js';
import { inPairs, type Prober, type Sighting } from './prober.js';
import { type FirstReads, readOnce } from './read.js';

/**
 * How the limit on requests is shared out. The shares do not depend on what the mapping has already, or else a second
 * run would reach further than the first.
 */
const SHARE = { reads: 0.6, address: 0.05 };
const CALLS_FOR_FAILURES = 3;
const CALLS_FOR_A_LIST = 3;

/** All that was seen of one service. */
export interface Observations extends FirstReads {
  address: FoundAddress | undefined;
  pages: Map<ConvertedTool, FoundPages>;
  envelopes: Map<ConvertedTool, FoundEnvelope>;
  /** Lists that were not tried for pages, for lack of requests. */
  untried: number;
}

/** Joined pages are another value than the reply. What the mapping reads of that value must still hold. */
function couldBePaged({ rules, ownRules }: ConvertedTool): boolean {
  const { select, view } = rules.result;
  return rules.paginate === undefined && !ownRules.result.select && !view && (!select || select.isPath);
}

/** A `select` from a group skips joined pages, so it must not have kept their items from a caller. */
const staysWithinSelect = ({ rules }: ConvertedTool, { path }: FoundPages): boolean =>
  (rules.result.select?.paths[0] ?? []).every((step, at) => step === path[at]);

async function pagesOf(lists: readonly Sighting[], prober: Prober): Promise<Map<ConvertedTool, FoundPages>> {
  const found = await inPairs(lists, async (seen) => {
    const pages = couldBePaged(seen.tool) ? await findPages(seen, prober) : undefined;
    return pages && staysWithinSelect(seen.tool, pages) ? [[seen.tool, pages] as const] : [];
  });
  return new Map(found.flat());
}

/** Does all the reading of one service. */
export async function observe(
  offer: ServiceTools,
  names: readonly string[],
  hints: LearningHints<Service> | undefined,
  prober: Prober,
): Promise<Observations> {
  const chosenOf = ({ tools }: ServiceTools): ConvertedTool[] => {
    const byName = new Map(tools.map((tool) => [tool.name, tool]));
    return names.flatMap((name) => byName.get(name) ?? []).filter(({ readOnly }) => readOnly);
  };
  const opened: ServiceTools[] = [];
  const toolsAt = (address: OtherAddress<Service>): ConvertedTool[] => {
    const moved = buildTools(address.open(), offer.source);
    opened.push(moved);
    return chosenOf(moved);
  };
  try {
    const { limit } = prober;
    const address = await findAddress(chosenOf(offer), hints?.addresses ?? [], toolsAt, prober);
    const tools = address?.tools ?? chosenOf(offer);
    const reading = await readOnce(tools, Math.ceil(limit * SHARE.reads), prober);
    const { sightings, withoutIds, unread } = reading;
    const provoked = await provokeFailures(sightings, withoutIds, prober);
    const reads = tools.length - withoutIds.length - unread.length;
    const room = Math.max(1, Math.floor((limit * (1 - SHARE.address) - reads - CALLS_FOR_FAILURES) / CALLS_FOR_A_LIST));
    const lists = sightings.filter((seen) => !looksFailed(seen) && mayHavePages(seen));
    const pages = await pagesOf(lists.slice(0, room), prober);
    const envelopes = findEnvelopes(sightings, provoked, (tool) => pages.has(tool) || Boolean(tool.rules.paginate));
    return { ...reading, address, pages, envelopes, untried: lists.slice(room).length };
  } finally {
    await Promise.allSettled(opened.map(({ source }) => source.client.close()));
  }
}
