import { randomUUID } from 'node:crypto';
import type { WholeBody } from '../../client/streams.js';
import { type Expression, isTruthy } from '../../mapping/expression.js';
import { REDACTED } from '../../mapping/redact.js';
import { Refusal, Rpc2McpError } from '../../model/errors.js';
import {
  getOwn,
  isObject,
  type Json,
  type JsonObject,
  stringifyExact,
  tryParseWire,
  type WireValue,
} from '../../model/json.js';
import { dataOf, type Progress } from '../../model/reply.js';
import type { Scope } from '../../schema/binding.js';
import { Conformer } from '../../schema/conform.js';
import { valueAt } from '../../schema/value-paths.js';
import { OperationRun } from '../operation/operation-run.js';
import { ReadyRequest } from '../operation/ready-request.js';
import { rootsOf } from '../operation/values.js';
import { handOver, type JobState, type Running, waitForJob } from '../operation/waiting.js';
import { type Answer, NO_REDACTION, type Output, StepFailure, valueOfAnswer } from '../output.js';
import type { RunContext } from '../tool.js';
import type { Step } from './step.js';
import { type Paired, type SavedValues, StepValues } from './step-values.js';

/** What a run needs of its tool. */
export interface StepsPlan {
  name: string;
  steps: readonly Step[];
  scopeOf(step: string): Scope;
  /** The arguments without what any step redacts. */
  shownArguments(args: JsonObject): JsonObject;
  /** The tool's own answer, from what its expressions may read and the answer of the last step that ran. */
  answerOf(roots: JsonObject, last: Answer | undefined): Answer;
}

/** Where a run stands. */
interface Standing {
  args: JsonObject;
  /** The arguments nested by step, as JSON text that keeps large integers. */
  input: string;
  step: number;
  /** The results of the items of that step's `each` that are done. */
  items: Paired[];
  /** The labels of the writes that went through. */
  writes: string[];
  notes: string[];
}

/** A run that waits in the store for its handle. */
interface SavedRun extends Standing {
  /** Tells whether the mapping still has the same steps. */
  outline: string;
  values: SavedValues;
}

const storeKey = (id: string): string => `steps:${id}`;
const outlineOf = ({ steps }: StepsPlan): string =>
  steps.map(({ name, mapped }) => `${name} ${mapped.operation.id}`).join('\n');

/** One call of a tool with steps. A job that outlasts the call parks the run in the store, behind a handle. */
export class StepsRun {
  readonly #input: WireValue;
  readonly #shownArgs: JsonObject;
  #last: Answer | undefined;

  private constructor(
    private readonly plan: StepsPlan,
    private readonly context: RunContext,
    private readonly standing: Standing,
    private readonly values: StepValues,
    /** The job of the step at which a resumed run stands. */
    private job?: JobState,
  ) {
    this.#input = tryParseWire(standing.input) ?? {};
    this.#shownArgs = plan.shownArguments(standing.args);
    context.alsoMask(values);
  }

  static start(plan: StepsPlan, args: JsonObject, input: WireValue, context: RunContext): Promise<Output> {
    const standing = { args, input: stringifyExact(input), step: 0, items: [], writes: [], notes: [] };
    return new StepsRun(plan, context, standing, new StepValues()).#run();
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
    for (const label of saved.writes)
      Object.assign(context.record(label, true), { state: 'answered', succeeded: true });
    return new StepsRun(plan, context, saved, new StepValues(saved.values), job).#run();
  }

  async #run(): Promise<Output> {
    const { standing, plan, values } = this;
    for (const step of plan.steps.slice(standing.step)) {
      const pending = await this.#runStep(step).catch((error: unknown) => {
        if (!(error instanceof Rpc2McpError) || this.context.signal.aborted) throw error;
        throw new StepFailure(step.each ? `${step.name} (item ${standing.items.length + 1})` : step.name, error);
      });
      if (pending) return pending;
      standing.step++;
      standing.items = [];
    }
    const steps = values.scrub(values.shown);
    this.context.observeValue({ steps });
    const answer = plan.answerOf({ ...this.#roots('shown'), steps }, this.#last && this.#shownAnswer(this.#last));
    return { ...answer, notes: [...new Set([...standing.notes, ...answer.notes])] };
  }

  /** Gives an output only if the call must end before the step does. */
  async #runStep(step: Step): Promise<Output | undefined> {
    const { standing, values } = this;
    const isSkipped = !this.job && step.when && !isTruthy(step.when.evaluate(this.#roots('real')));
    const items = isSkipped ? [] : step.each ? this.#itemsOf(step, step.each) : [undefined];
    for (const item of items.slice(standing.items.length)) {
      const run = this.#runOf(step, item, items.length);
      const ended = await this.#send(step, run, item);
      if (ended.kind === 'running') return this.#park(run, ended);
      if (!step.mapped.readOnly) standing.writes.push(step.name);
      values.noteHidden([dataOf(ended.body), ended.reply?.headers ?? null], ended.redactor);
      const real = valueOfAnswer(ended, NO_REDACTION);
      standing.items.push({ real, shown: ended.redactor.isEmpty ? real : valueOfAnswer(ended) });
      if (ended.body.kind === 'json' && Array.isArray(ended.body.value) && ended.goOn?.(ended.body.value.length))
        standing.notes.push(
          `Step ${step.name} stopped at ${ended.body.value.length} items (paginate.max), and more may remain.`,
        );
      this.#last = ended;
    }
    const [only = { real: null, shown: null }] = standing.items;
    if (isSkipped || !step.each) values.set(step.name, only);
    else {
      const shown = standing.items.map((item) => item.shown);
      values.set(step.name, { real: standing.items.map(({ real }) => real), shown });
      this.#last = {
        kind: 'answer',
        body: { kind: 'json', value: shown },
        status: 'OK',
        redactor: NO_REDACTION,
        notes: [],
      };
    }
    return undefined;
  }

  #itemsOf({ max }: Step, each: Expression): Paired[] {
    const { real, shown } = this.#evaluate(each);
    if (real === null) return [];
    if (!Array.isArray(real))
      throw new Refusal(
        `each (${each.source}) found no list. If a lone item stands for one, write to_array(${each.source}).`,
      );
    if (real.length > max)
      throw new Refusal(
        `each (${each.source}) found ${real.length} items, more than its max of ${max}. None was sent.`,
      );
    const isAligned = Array.isArray(shown) && shown.length === real.length;
    return real.map((item, index) => ({ real: item, shown: isAligned ? (shown[index] ?? null) : REDACTED }));
  }

  #runOf({ name, mapped }: Step, item: Paired | undefined, count: number): OperationRun {
    const { step, items, args } = this.standing;
    const label = item ? `${name} ${items.length + 1}/${count}` : name;
    const done = items.length;
    // Each step is one unit of the tool's progress, and each of its items an equal share of that.
    const place = ({ progress = 0, total, message }: Progress): Progress => ({
      progress: step + (done + (total ? Math.min(progress / total, 1) : 0)) / count,
      total: this.plan.steps.length,
      message: message ? `${label}: ${message}` : label,
    });
    const context = this.context.part(label, place);
    context.report(() => ({}));
    const more = { steps: this.values.real, item: item?.real ?? null };
    const write = item ? `${name}[${done}]` : name;
    return new OperationRun(mapped, context, { args, write, more }, valueAt(this.#input, [name]), name);
  }

  #send(step: Step, run: OperationRun, item: Paired | undefined): Promise<Answer | Running> {
    const { job, values } = this;
    this.job = undefined;
    if (job) return waitForJob(run, job);
    for (const { source } of values.hidesAnything ? step.mapped.recipe.plan.fixed : [])
      if (source.kind === 'from') values.notePassedOn(this.#evaluate(source.expression, item));
    return new ReadyRequest(run, {
      scope: this.plan.scopeOf(step.name),
      conformer: new Conformer(),
      complaints: [],
    }).send();
  }

  async #park(run: OperationRun, running: Running): Promise<Output> {
    const id = randomUUID();
    const saved: SavedRun = { ...this.standing, outline: outlineOf(this.plan), values: this.values.save() };
    await this.context.store.results.set(storeKey(id), JSON.stringify(saved), this.context.handleLifetimeMs);
    const { message } = running.progress;
    return handOver(
      run,
      { ...running, progress: { ...running.progress, message: message && this.values.mask(message) } },
      { once: id },
    );
  }

  #roots(view: keyof Paired, item?: Paired): JsonObject {
    const args = view === 'real' ? this.standing.args : this.#shownArgs;
    const more = { steps: this.values[view], item: item?.[view] ?? null };
    return rootsOf({ tool: this.plan.name, identity: this.context.identity, args, more });
  }

  #evaluate(expression: Expression, item?: Paired): Paired {
    const real = expression.evaluate(this.#roots('real', item));
    try {
      return { real, shown: this.values.hidesAnything ? expression.evaluate(this.#roots('shown', item)) : real };
    } catch {
      // It fails only because it reads a hidden value, so all that it gives is hidden too.
      return { real, shown: REDACTED };
    }
  }

  /** A step's answer after its own `redact` and `select`, without what any step hides. */
  #shownAnswer(answer: Answer): Answer {
    const isData = answer.select !== undefined || answer.body.kind === 'json';
    const body: WholeBody = isData ? { kind: 'json', value: this.values.scrub(valueOfAnswer(answer)) } : answer.body;
    return { ...answer, body, select: undefined, goOn: undefined };
  }
}

/** A value as a body. One that is exactly what a binary step holds becomes a file again. */
export function bodyOf(value: Json): WholeBody {
  const [bytes, mediaType] = isObject(value) ? [getOwn(value, 'bytes'), getOwn(value, 'mediaType')] : [];
  const isFile = typeof bytes === 'string' && typeof mediaType === 'string' && Object.keys(value ?? {}).length === 2;
  return isFile ? { kind: 'binary', bytes: Buffer.from(bytes, 'base64'), mediaType } : { kind: 'json', value };
}
