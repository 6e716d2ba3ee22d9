// `planLearning` says what would be read, `learn` reads it and gives proposals, and `draftProposals` and
// `writeDraft` in apply.ts turn any of those into files.
import type { Project } from '../../app/project.js';
import { looksFailed } from './envelope.js';
import { observe } from './observe.js';
import type { LearnPlan } from './plan.js';
import { type Inputs, Prober } from './prober.js';
import type { Proposal } from './proposal.js';
import { Proposer } from './propose.js';
import { ServiceFiles } from './service-files.js';

export { type LearnPlan, planLearning } from './plan.js';
export type { Proposal } from './proposal.js';

export interface LearnOptions {
  /** Ends the reading. What was seen until then is still proposed. */
  signal?: AbortSignal | undefined;
  /** What to read some tools with, by their names, in place of ids from other replies. */
  given?: ReadonlyMap<string, Inputs> | undefined;
  /** Hears of each request as it is sent. The run may end well before `limit`. */
  onProgress?: ((progress: { sent: number; limit: number; tool: string }) => void) | undefined;
}

export interface ServiceReport {
  service: string;
  requests: number;
  /** The tools that gave a good reply. */
  read: string[];
  /** Those that gave a failure or no answer, or whose arguments could not be made. */
  failed: string[];
  /** Those for which no reply had an id. */
  withoutIds: string[];
  /** Those that were not reached. */
  unread: string[];
  /** Whether more requests would have shown more. */
  isAtLimit: boolean;
  /** Why the service's run ended early, as in `it refuses the credential`. */
  cause: string | undefined;
}

export interface Learned {
  proposals: Proposal[];
  services: ServiceReport[];
}

/** Carries out a plan, one service after another. It changes no file. */
export async function learn(
  project: Project,
  plan: LearnPlan,
  { signal, onProgress, given }: LearnOptions = {},
): Promise<Learned> {
  const { offers, host } = await project.endpoint(plan.toolset).state();
  const learned: Learned = { proposals: [], services: [] };
  let sent = 0;
  for (const { service, tools, calls } of plan.services) {
    const offer = offers.find(({ source }) => source.settings.name === service);
    const config = project.config.services.find(({ settings }) => settings.name === service);
    if (!offer || !config) continue;
    const prober = new Prober(host, calls, signal, (tool) => onProgress?.({ sent: ++sent, limit: plan.calls, tool }));
    const hints = await offer.source.service.advice?.learning?.();
    const seen = await offer.source.client.use(() => observe(offer, tools, hints, prober, given));
    learned.proposals.push(...new Proposer(offer, seen, new ServiceFiles(project.config, config), hints).all());
    const read = seen.sightings.flatMap((each) => (looksFailed(each) ? [] : each.tool.name));
    const [withoutIds = [], unread = []] = [seen.withoutIds, seen.unread].map((some) => some.map(({ name }) => name));
    const accounted = new Set([...read, ...withoutIds, ...unread]);
    const { cause } = prober;
    const isAtLimit = !cause && !signal?.aborted && (unread.length > 0 || prober.sent >= calls);
    const failed = tools.filter((name) => !accounted.has(name));
    learned.services.push({ service, requests: prober.sent, read, failed, withoutIds, unread, isAtLimit, cause });
  }
  return learned;
}
