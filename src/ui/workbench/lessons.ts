import { learn, type Proposal, planLearning } from '../../commands/learn/index.js';
import { planToText, reportToText } from '../../commands/learn/learn-output.js';
import { fieldOf } from '../../commands/learn/prober.js';
import { SetupError } from '../../model/errors.js';
import { getOwn } from '../../model/json.js';
import type { Secrets } from '../../privacy/secrets.js';
import type { Bench } from './bench.js';
import type { LearnEvent, Trial } from './messages.js';
import { Tickets } from './tickets.js';
import { argumentsOf } from './trials.js';

/** Enough for one tool's pages, its failure and a few base paths. */
const MAX_CALLS = 40;

/** Runs `learn` for one tool at a time, and keeps each tool's proposals until they are applied. */
export class Lessons {
  readonly #tickets = new Tickets<string>();
  readonly #open = new Map<string, Set<Proposal>>();

  constructor(
    private readonly bench: Bench,
    private readonly toolset: string | undefined,
    private readonly secrets: Secrets,
  ) {}

  /** It gives its plan as a question first, and reads only with that question's ticket. */
  learn(trial: Trial, pageLeft: AbortSignal, emit: (event: LearnEvent) => void): Promise<void> {
    const { tool: name, ticket } = trial;
    const mask = (text: string): string => this.secrets.mask(text);
    return this.bench.use(async (project, generation) => {
      const tool = await project.endpoint(this.toolset).find(name);
      const plan = await planLearning(project, { tools: [tool.name], toolset: this.toolset, calls: MAX_CALLS });
      const args = argumentsOf(trial);
      const typed = tool.flattened.scope.bindings.filter((binding) => Object.hasOwn(args, binding.name));
      const inputs = new Map(typed.map((binding) => [fieldOf(binding), getOwn(args, binding.name) ?? null]));
      const names = typed.map((binding) => binding.name).join(', ');
      const question = mask(planToText(plan)) + (names && `\nIt starts with what you typed for ${names}.`);
      const subject = JSON.stringify([generation, plan, args]);
      if (this.#tickets.redeem(ticket) !== subject)
        return emit({ type: 'question', question, ticket: this.#tickets.issue(subject) });
      const { proposals, services } = await learn(project, plan, {
        signal: pageLeft,
        given: names ? new Map([[tool.name, inputs]]) : undefined,
        onProgress: ({ sent }) => emit({ type: 'progress', progress: sent }),
      });
      this.#open.set(name, new Set(proposals));
      const ends = services.flatMap(({ cause }) => (cause ? `It ended early: ${cause}` : []));
      emit({
        type: 'learned',
        report: mask([...services.map(reportToText), ...ends].join('\n')),
        proposals: proposals.map(({ id, kind, evidence }) => ({ id, kind, evidence: mask(evidence) })),
      });
    });
  }

  /** One proposal, after those that it needs and that are not applied yet. */
  proposalsFor(tool: string, id: string): Proposal[] {
    const open = [...(this.#open.get(tool) ?? [])];
    const wanted = new Set([id]);
    for (const proposal of open.toReversed())
      if (wanted.has(proposal.id)) for (const other of proposal.requires) wanted.add(other);
    if (!open.some((proposal) => proposal.id === id))
      throw new SetupError('This proposal is applied already, or is from an earlier run.');
    return open.filter((proposal) => wanted.has(proposal.id));
  }

  close(tool: string, applied: readonly Proposal[]): void {
    for (const proposal of applied) this.#open.get(tool)?.delete(proposal);
  }
}
