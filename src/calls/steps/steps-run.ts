import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { Refusal } from '../../model/errors.js';
import {
  isObject,
  type Json,
  type JsonObject,
  stringifyExact,
  tryParseWire,
  type WireValue,
} from '../../model/json.js';
import type { Answer, Output } from '../../results/output.js';
import { valueAt } from '../../schema/value-paths.js';
import { StoredRecord } from '../../store/record.js';
import type { ToolStep } from '../../tools/steps/step.js';
import type { StepsTool } from '../../tools/steps/steps-tool.js';
import type { Call } from '../call.js';
import type { OperationRun } from '../operation/operation-run.js';
import { type JobState, type Running, waitForJob } from '../operation/waiting.js';
import { StepResults, type Turn } from './step-results.js';
import { NO_VALUE } from './step-values.js';

const jsonObject = z.custom<JsonObject>(isObject);
const json = z.custom<Json>((value) => value !== undefined);
const texts = z.array(z.string());

/** Where a run stands. */
const STANDING_FORM = z.object({
  args: jsonObject,
  /** The arguments nested by step, as JSON text that keeps large integers. */
  input: z.string(),
  step: z.number(),
  /** The results of the items of that step's `each` that are done. */
  items: z.array(z.object({ real: json, shown: json })),
});
type Standing = z.infer<typeof STANDING_FORM>;

/** A run that waits in the store for its handle. */
const PARKED_RUN = new StoredRecord(
  'results',
  z.object({
    /** Tells whether the mapping still has the same steps. */
    outline: z.string(),
    standing: STANDING_FORM,
    results: z.object({
      values: z.object({ real: jsonObject, shown: jsonObject, hidden: texts, passedOn: texts }),
      writes: texts,
      notes: texts,
    }),
  }),
);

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
    const saved = await PARKED_RUN.get(call.store, storeKey(id));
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
    const saved = { outline: outlineOf(tool), standing, results: results.save() };
    await PARKED_RUN.set(store, storeKey(id), saved, host.handles.lifetimeMs);
    return results.handleOf(run, running, { once: id }, tool.output);
  }
}
