import { randomUUID } from 'node:crypto';
import { Refusal } from '../../model/errors.js';
import { type JsonObject, stringifyExact, tryParseWire, type WireValue } from '../../model/json.js';
import type { Answer, Output } from '../../results/output.js';
import { valueAt } from '../../schema/value-paths.js';
import type { ToolStep } from '../../tools/steps/step.js';
import type { StepsTool } from '../../tools/steps/steps-tool.js';
import type { Call } from '../call.js';
import type { OperationRun } from '../operation/operation-run.js';
import { type JobState, type Running, waitForJob } from '../operation/waiting.js';
import { type SavedResults, StepResults, type Turn } from './step-results.js';
import { NO_VALUE, type Paired } from './step-values.js';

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
const outlineOf = ({ steps }: StepsTool): string =>
  JSON.stringify(steps.map(({ name, mapped, each }) => [name, mapped.operation.id, each?.source]));

/** One call of a tool with steps. A job that outlasts the call parks the run in the store, behind a handle. */
export class StepsRun {
  readonly #input: WireValue;

  private constructor(
    private readonly tool: StepsTool,
    private readonly standing: Standing,
    private readonly results: StepResults,
    /** The job of the step at which a resumed run stands. */
    private job?: JobState,
  ) {
    this.#input = tryParseWire(standing.input) ?? {};
  }

  static start(tool: StepsTool, args: JsonObject, input: WireValue, call: Call): Promise<Output> {
    const standing = { args, input: stringifyExact(input), step: 0, items: [] };
    return new StepsRun(tool, standing, new StepResults(tool, args, call)).#run();
  }

  /** The stage `resumingOnce` sees to it that each `id` is resumed only once. */
  static async resume(tool: StepsTool, id: string, job: JobState, call: Call): Promise<Output> {
    const stored = await call.store.results.get(storeKey(id));
    const saved: SavedRun | undefined = stored && JSON.parse(stored.toString());
    if (saved?.outline !== outlineOf(tool)) {
      const cause = saved ? 'its steps have been changed' : 'this server no longer has its state';
      throw new Refusal(
        `${tool.name} cannot go on, because ${cause}. Its job may still be running, and no later step has run.`,
      );
    }
    const { standing, results } = saved;
    return new StepsRun(tool, standing, new StepResults(tool, standing.args, call, results), job).#run();
  }

  async #run(): Promise<Output> {
    const { standing, tool, results } = this;
    for (const step of tool.steps.slice(standing.step)) {
      const pending = await this.#runStep(step);
      if (pending) return pending;
      standing.step++;
      standing.items = [];
    }
    return results.answer(tool.rules.result, tool.output);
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
    return this.results.send(turn, run, turn.mapped.recipe.plan, this.tool.scopeOf(turn.step));
  }

  async #park(run: OperationRun, running: Running): Promise<Output> {
    const { tool, standing, results } = this;
    const { store, host } = results.call;
    const id = randomUUID();
    const saved: SavedRun = { outline: outlineOf(tool), standing, results: results.save() };
    await store.results.set(storeKey(id), JSON.stringify(saved), host.signer.lifetimeMs);
    return results.handleOf(run, running, { once: id }, tool.output);
  }
}
