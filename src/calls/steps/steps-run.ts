import { randomUUID } from 'node:crypto';
import type { ToolRules } from '../../mapping/rules.js';
import { Refusal } from '../../model/errors.js';
import { type JsonObject, stringifyExact, tryParseWire, type WireValue } from '../../model/json.js';
import type { Scope } from '../../schema/binding.js';
import { valueAt } from '../../schema/value-paths.js';
import type { Answer, Output } from '../../tools/output.js';
import type { OutputSchema } from '../../tools/output-schema.js';
import type { RunContext } from '../../tools/tool.js';
import type { OperationRun } from '../operation/operation-run.js';
import { type JobState, type Running, waitForJob } from '../operation/waiting.js';
import type { ToolStep } from './step.js';
import { type SavedResults, StepResults, type Turn } from './step-results.js';
import { NO_VALUE, type Paired } from './step-values.js';

/** What a run needs of its tool. */
export interface StepsPlan {
  name: string;
  steps: readonly ToolStep[];
  rules: ToolRules;
  output: OutputSchema | undefined;
  scopeOf(step: string): Scope;
}

/** Where a run stands. */
interface Standing {
  args: JsonObject;
  /** The arguments nested by step, as JSON text that keeps large integers. */
  input: string;
  step: number;
  /** The results of the items of that step's `each` that are done. */
  items: Paired[];
}

/** A run that waits in the store for its handle. */
interface SavedRun {
  /** Tells whether the mapping still has the same steps. */
  outline: string;
  standing: Standing;
  results: SavedResults;
}

const storeKey = (id: string): string => `steps:${id}`;
const outlineOf = ({ steps }: StepsPlan): string =>
  JSON.stringify(steps.map(({ name, mapped, each }) => [name, mapped.operation.id, each?.source]));

/** One call of a tool with steps. A job that outlasts the call parks the run in the store, behind a handle. */
export class StepsRun {
  readonly #input: WireValue;

  private constructor(
    private readonly plan: StepsPlan,
    private readonly standing: Standing,
    private readonly results: StepResults,
    /** The job of the step at which a resumed run stands. */
    private job?: JobState,
  ) {
    this.#input = tryParseWire(standing.input) ?? {};
  }

  static start(plan: StepsPlan, args: JsonObject, input: WireValue, context: RunContext): Promise<Output> {
    const standing = { args, input: stringifyExact(input), step: 0, items: [] };
    return new StepsRun(plan, standing, new StepResults(plan, args, context)).#run();
  }

  /** The executor sees to it that each `id` is resumed only once. */
  static async resume(plan: StepsPlan, id: string, job: JobState, context: RunContext): Promise<Output> {
    const stored = await context.store.results.get(storeKey(id));
    const saved: SavedRun | undefined = stored && JSON.parse(stored.toString());
    if (saved?.outline !== outlineOf(plan)) {
      const cause = saved ? 'its steps have been changed' : 'this server no longer has its state';
      throw new Refusal(
        `${plan.name} cannot go on, because ${cause}. Its job may still be running, and no later step has run.`,
      );
    }
    const { standing, results } = saved;
    return new StepsRun(plan, standing, new StepResults(plan, standing.args, context, results), job).#run();
  }

  async #run(): Promise<Output> {
    const { standing, plan, results } = this;
    for (const step of plan.steps.slice(standing.step)) {
      const pending = await this.#runStep(step);
      if (pending) return pending;
      standing.step++;
      standing.items = [];
    }
    return results.answer(plan.rules.result, plan.output);
  }

  /** Gives an output only if the call must end before the step does. */
  async #runStep({ name, mapped, when, each, max }: ToolStep): Promise<Output | undefined> {
    const { standing, results } = this;
    let turn: Turn = { step: name, mapped, position: standing.step };
    try {
      const isSkipped = !this.job && when && !results.holds(when);
      const items = isSkipped ? [] : each ? results.itemsOf(each, max) : [undefined];
      for (const item of items.slice(standing.items.length)) {
        turn = { ...turn, item };
        const run = results.runOf(turn, valueAt(this.#input, [name]));
        const ended = await this.#send(turn, run);
        if (ended.kind === 'running') return await this.#park(run, ended);
        standing.items.push(results.take(turn, ended));
      }
      if (each && !isSkipped) results.setList(name, standing.items);
      else results.values.set(name, standing.items[0] ?? NO_VALUE);
      return undefined;
    } catch (error) {
      throw results.blame(turn, error);
    }
  }

  #send(turn: Turn, run: OperationRun): Promise<Answer | Running> {
    const { job } = this;
    this.job = undefined;
    if (job) return waitForJob(run, job);
    return this.results.send(turn, run, turn.mapped.recipe.plan, this.plan.scopeOf(turn.step));
  }

  async #park(run: OperationRun, running: Running): Promise<Output> {
    const { plan, standing, results } = this;
    const { store, handleLifetimeMs } = results.context;
    const id = randomUUID();
    const saved: SavedRun = { outline: outlineOf(plan), standing, results: results.save() };
    await store.results.set(storeKey(id), JSON.stringify(saved), handleLifetimeMs);
    return results.handOver(run, running, { once: id }, plan.output);
  }
}
