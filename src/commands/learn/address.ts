import type { OtherAddress } from '../../model/advice.js';
import type { Service } from '../../model/service.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { IdPool } from './inputs.js';
import { inPairs, type Prober, type Sighting } from './prober.js';

const TRIAL_READS = 3;

/** A server that has a web interface answers a wrong address with a page. */
const isPage = ({ body }: Sighting): boolean => typeof body === 'string' && /^\s*<(?:!|html)/i.test(body);
const isLost = (seen: Sighting): boolean =>
  Boolean(seen.reply.notFound) || seen.reply.code === 405 || isPage(seen) || seen.reply.status.startsWith('Redirected');
const givesData = ({ reply }: Sighting): boolean => reply.ok && reply.body.kind === 'json';

export interface FoundAddress {
  address: OtherAddress<Service>;
  /** The same tools, calling there. */
  tools: ConvertedTool[];
  evidence: string;
}

/** Where the simplest reads all fail as if their address were wrong, tries them at the others that the adapter offers. */
export async function findAddress(
  tools: readonly ConvertedTool[],
  others: readonly OtherAddress<Service>[],
  toolsAt: (address: OtherAddress<Service>) => ConvertedTool[],
  prober: Prober,
): Promise<FoundAddress | undefined> {
  if (others.length === 0) return undefined;
  const readsOf = (usesExamples: boolean) =>
    tools.flatMap((tool) => {
      const inputs = new IdPool().inputsFor(tool, usesExamples);
      return inputs ? { tool, inputs } : [];
    });
  const plain = readsOf(false);
  const possible = plain.length > 0 ? plain : readsOf(true);
  // A mapping's mark vouches for one address. What the protocol itself calls a read is one at any address.
  const safest = possible.filter(({ tool }) => tool.operation.traits.readOnly);
  const trials = (safest.length > 0 ? safest : possible).slice(0, TRIAL_READS);
  const answered = (await inPairs(trials, ({ tool, inputs }) => prober.read(tool, inputs))).filter(
    (seen) => seen !== undefined,
  );
  if (answered.some(givesData)) return undefined;
  const lost = answered.filter(isLost);
  for (const [at, address] of others.entries()) {
    if (lost.length === 0 || prober.isStopped) break;
    const moved = toolsAt(address);
    // A read may fail at the right address too, so the likeliest address gets more than one try.
    for (const before of lost.slice(0, at === 0 ? TRIAL_READS : 2)) {
      const tool = moved.find(({ name }) => name === before.tool.name);
      const after = tool && (await prober.read(tool, before.inputs));
      if (!after || !givesData(after)) continue;
      const failure = before.reply.ok ? 'a web page' : before.reply.status;
      const evidence = `${tool.name} gave ${failure}, and works with ${address.key} ${address.value}.`;
      return { address, tools: moved, evidence };
    }
  }
  return undefined;
}
