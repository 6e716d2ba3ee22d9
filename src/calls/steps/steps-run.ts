import * as z from 'zod';
import {
  isObject,
  type Json,
  type JsonObject,
  stringifyExact,
  tryParseWire,
  type WireValue,
} from '../../model/json.js';
import type { Output } from '../../results/output.js';
import { valueAt } from '../../schema/value-paths.js';
import type { ToolStep } from '../../tools/steps/step.js';
import type { StepsTool } from '../../tools/steps/steps-tool.js';
import type { Call } from '../call.js';
import type { JobState } from '../operation/job-state.js';
import { outlineOf } from './outline.js';
import { resumeRun } from './resume-run.js';
import { type SavedResults, StepResults, type Turn } from './step-results.js';
import { NO_VALUE } from './step-values.js';
import { type Course, type Parked, TurnTaker } from './take-turn.js';

const jsonObject = z.custom<JsonObject>(isObject);
const json = z.custom<Json>((value) => value !== undefined);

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

const STATE_FORM = z.object({ standing: STANDING_FORM, results: z.custom<SavedResults>(isObject) });

/** One call of a mapping's steps, from the first or from where an earlier call has parked them. */
export class StepsRun {
  readonly #input: WireValue;
  readonly #course: Course;

  private constructor(
    private readonly tool: StepsTool,
    private readonly standing: Standing,
    private readonly results: StepResults,
    /** Set until a resumed run has taken the turn at which it stood. */
    private resumed?: { job: JobState | undefined } | undefined,
  ) {
    this.#input = tryParseWire(standing.input) ?? {};
    const checkpoint = () => ({ outline: outlineOf(tool), state: { standing, results: results.save() } });
    this.#course = { results, steps: tool.steps, schema: tool.output, checkpoint };
  }

  static start(tool: StepsTool, args: JsonObject, input: WireValue, call: Call): Promise<Output> {
    const standing = { args, input: stringifyExact(input), step: 0, items: [] };
    return new StepsRun(tool, standing, new StepResults(tool, args, call)).#run();
  }

  static resume(tool: StepsTool, handle: JsonObject, call: Call): Promise<Output> {
    return resumeRun(call, handle, {
      outline: outlineOf(tool),
      schema: tool.output,
      goOn({ state, job }) {
        const { standing, results } = STATE_FORM.parse(state);
        return new StepsRun(tool, standing, new StepResults(tool, standing.args, call, results), { job }).#run();
      },
    });
  }

  async #run(): Promise<Output> {
    const { standing, tool, results } = this;
    for (const step of tool.steps.slice(standing.step)) {
      const parked = await this.#runStep(step);
      if (parked) return parked.output();
      standing.step++;
      standing.items = [];
    }
    return results.answer(tool.rules.result, tool.output);
  }

  async #runStep({ name, mapped, when, each, max }: ToolStep): Promise<Parked | undefined> {
    const { standing, results } = this;
    let turn: Turn = { step: name, mapped, position: standing.step };
    try {
      const isSkipped = !this.resumed && when && !results.holds(when);
      const items = isSkipped ? [] : each ? results.itemsOf(each, max) : [undefined];
      for (const item of items.slice(standing.items.length)) {
        turn = { ...turn, item };
        const run = results.runOf(turn, valueAt(this.#input, [name]));
        const send = () => results.send(turn, run, mapped.recipe.plan, this.tool.scopeOf(name));
        const ended = await new TurnTaker(this.#course, turn, run).take(send, this.resumed?.job);
        if (ended.kind === 'parked') return ended;
        this.resumed = undefined;
        standing.items.push(results.take(turn, ended));
      }
      this.resumed = undefined;
      if (each && !isSkipped) results.setList(name, standing.items);
      else results.values.set(name, standing.items[0] ?? NO_VALUE);
      return undefined;
    } catch (error) {
      throw results.blame(turn, error);
    }
  }
}
