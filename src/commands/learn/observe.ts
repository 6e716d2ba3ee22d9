import type { LearningHints, OtherAddress } from '../../model/advice.js';
import type { Service } from '../../model/service.js';
import { buildTools, type ServiceTools } from '../../tools/build-tools.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { type FoundAddress, findAddress } from './address.js';
import { type FoundEnvelope, findEnvelopes, provokeFailures } from './envelope.js';
import { type FoundPages, findPages } from './pages.js';
import { type Inputs, inPairs, type Prober, type Sighting } from './prober.js';
import { type FirstReads, readOnce } from './read.js';

/** Of the limit on requests, what is kept for other addresses and for failures. */
const RESERVED_SHARE = 0.08;

/** All that was seen of one service. */
export interface Observations extends FirstReads {
  address: FoundAddress | undefined;
  pages: Map<ConvertedTool, FoundPages>;
  envelopes: Map<ConvertedTool, FoundEnvelope>;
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
  given?: ReadonlyMap<string, Inputs>,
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
    const address = await findAddress(chosenOf(offer), hints?.addresses ?? [], toolsAt, prober);
    const tools = address?.tools ?? chosenOf(offer);
    const reading = await readOnce(tools, Math.ceil(prober.limit * (1 - RESERVED_SHARE)), prober, given);
    const { sightings, lists, withoutIds, unread } = reading;
    const provoked = await provokeFailures(sightings, [...withoutIds, ...unread], prober);
    const pages = await pagesOf(lists, prober);
    const envelopes = findEnvelopes(sightings, provoked, (tool) => pages.has(tool) || Boolean(tool.rules.paginate));
    return { ...reading, address, pages, envelopes };
  } finally {
    await Promise.allSettled(opened.map(({ source }) => source.client.close()));
  }
}
