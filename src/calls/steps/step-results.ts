import type { WholeBody } from '../../client/streams.js';
import { NOW } from '../../mapping/clock.js';
import { type Expression, isTruthy } from '../../mapping/expression.js';
import type { InputPlan } from '../../mapping/input-plan.js';
import type { ResultRules } from '../../mapping/rules.js';
import { Refusal, Rpc2McpError } from '../../model/errors.js';
import {
  isObject,
  type Json,
  type JsonObject,
  quoteBigIntegers,
  stringifyCanonical,
  type WireValue,
} from '../../model/json.js';
import type { SavedNumbers } from '../../model/long-numbers.js';
import { fieldsRead, reads } from '../../model/reading.js';
import { dataOf, type Progress } from '../../model/reply.js';
import type { Paired } from '../../privacy/hidden-values.js';
import { REDACTED, Redactor } from '../../privacy/redact.js';
import { valueOfAnswer } from '../../results/hide.js';
import { allowsOverview } from '../../results/narrow.js';
import { type Answer, bodyOf, NO_REDACTION, type Output, plainAnswer } from '../../results/output.js';
import type { OutputSchema } from '../../results/output-schema.js';
import type { Scope } from '../../schema/binding.js';
import { Conformer } from '../../schema/conform.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import { rootsOf } from '../../tools/request/values.js';
import type { Call } from '../call.js';
import { ServiceFailure, StepFailure } from '../faults.js';
import { OperationRun, type RequestChecks } from '../operation/operation-run.js';
import { send } from '../operation/send.js';
import { answerOrHandle, type Running } from '../operation/waiting.js';
import { PartialLists, type SavedPartial } from './partial-lists.js';
import { type SavedValues, StepValues } from './step-values.js';

/** One request of a step: its only one, or that of one item. */
export interface Turn {
  step: string;
  mapped: ConvertedTool;
  /** The step's place among all, from 0. */
  position: number;
  item?: { value: Paired; index: number; count: number } | undefined;
}

/** What `StepResults` needs to go on in another process. */
export type SavedResults = {
  values: SavedValues;
  writes: string[];
  notes: string[];
  partial?: SavedPartial;
  numbers?: SavedNumbers;
};

/** Tells a turn from all others of its tool, as an idempotency key needs. */
export const writeOf = ({ step, item }: Turn): string => (item ? `${step}[${item.index}]` : step);

/** What the steps of one call have given so far. A mapping's steps and ejected ones both keep it here. */
export class StepResults {
  readonly values: StepValues;
  readonly #writes: string[];
  readonly #notes: string[];
  /** By the steps that have run, in order. */
  readonly #allowsOverview = new Map<string, boolean>();
  readonly #partial: PartialLists;
  /** For each turn that is not sent yet, what its expressions have taken from earlier steps. */
  readonly #taken = new Map<string, JsonObject>();
  #last: Answer | undefined;
  #hasSent = false;

  /** `steps` may still grow until the first is sent. */
  constructor(
    private readonly tool: { name: string; steps: readonly { mapped: ConvertedTool }[] },
    private readonly args: JsonObject,
    public call: Call,
    saved?: SavedResults,
  ) {
    this.values = new StepValues(saved?.values);
    this.#writes = saved?.writes ?? [];
    this.#notes = saved?.notes ?? [];
    this.#partial = new PartialLists(saved?.partial);
    if (saved?.numbers) call.numbers.restore(saved.numbers);
    this.goOnIn(call);
  }

  save(): SavedResults {
    return {
      values: this.values.save(),
      writes: this.#writes,
      notes: this.#notes,
      partial: this.#partial.save(),
      numbers: this.call.numbers.save(),
    };
  }

  /** Moves to the call that resumes the steps. Its failure must still list the earlier writes. */
  goOnIn(call: Call): void {
    if (call !== this.call) call.numbers.restore(this.call.numbers.save());
    this.call = call;
    call.privacy.alsoMask(this.values);
    for (const label of this.#writes) call.ledger.enterDone(label);
  }

  holds(condition: Expression): boolean {
    this.#partial.noteRead(condition);
    return isTruthy(condition.evaluate(this.#roots('real')));
  }

  itemsOf(each: Expression, max: number): NonNullable<Turn['item']>[] {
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
    return real.map((item, index) => {
      const value = { real: item, shown: isAligned ? (shown[index] ?? null) : REDACTED };
      return { value, index, count: real.length };
    });
  }

  /** A real value for a request. What a model may not see of it stays hidden when an answer quotes it. */
  passOn(expression: Expression, turn: Turn): Json {
    const item = turn.item?.value;
    const value = this.#evaluate(expression, item);
    if (reads(expression, 'steps', 'item')) {
      const atNoTime = { ...this.#roots('real', item), [NOW]: 0 };
      const found = expression.readsClock ? expression.evaluate(atNoTime) : value.real;
      this.#taken.set(writeOf(turn), { ...this.#taken.get(writeOf(turn)), [expression.source]: found });
    }
    if (this.values.hidesAnything) this.values.notePassedOn(value);
    return value.real;
  }

  /** Builds a turn's request and sends it. */
  send(turn: Turn, run: OperationRun, plan: InputPlan, scope: Scope): Promise<Answer | Running> {
    const { values } = this;
    for (const { source } of plan.fixed) if (source.kind === 'from') this.passOn(source.expression, turn);
    if (!turn.mapped.readOnly) this.#partial.refuseWrite();
    // Equal arguments may lead to different writes, such as the refunds of two charges, which must not share a key.
    const taken = this.#taken.get(writeOf(turn));
    if (taken) run.values.write = `${writeOf(turn)} ${run.call.numbers.spellAll(stringifyCanonical(taken))}`;
    this.#taken.delete(writeOf(turn));
    const checks: RequestChecks = {
      scope,
      conformer: new Conformer(),
      complaints: [],
      // A rate limit that refused a later request would leave the task half done.
      followUp: this.#hasSent,
      onEncoded: (field, wire) => values.noteEncoded(quoteBigIntegers(field), quoteBigIntegers(wire)),
    };
    return send(run, run.build(checks, plan));
  }

  /** `more` adds to what the request's expressions read. */
  runOf(turn: Turn, input: WireValue | undefined, more?: JsonObject): OperationRun {
    const { step, mapped, position, item } = turn;
    const { index = 0, count = 1 } = item ?? {};
    const label = item ? `${step} ${index + 1}/${count}` : step;
    // Each step is one unit of the tool's progress, and each of its items an equal share of that.
    const place = ({ progress = 0, total, message }: Progress): Progress => ({
      progress: position + (index + (total ? Math.min(progress / total, 1) : 0)) / count,
      total: this.tool.steps.length,
      message: message ? `${label}: ${message}` : label,
    });
    const call = this.call.step(label, place);
    call.report(() => ({}));
    const roots = { ...more, steps: this.values.real, item: item?.value.real ?? null };
    const run = new OperationRun(mapped, call, { args: this.args, write: writeOf(turn), more: roots }, input, step);
    run.isStep = true;
    return run;
  }

  /** Notes the answer that a turn has ended with, and gives its value. */
  take({ step, mapped }: Turn, answer: Answer): Paired {
    const { body, reply, redactor, goOn } = answer;
    if (!mapped.readOnly) this.#writes.push(step);
    this.values.noteHidden([dataOf(body), reply?.headers ?? null], redactor);
    if (body.kind === 'json' && Array.isArray(body.value) && goOn?.(body.value.length))
      this.#notes.push(`Step ${step} stopped at ${body.value.length} items (paginate.max), and more may remain.`);
    if (answer.isPartial && body.kind === 'json' && Array.isArray(body.value))
      this.#partial.add(step, body.value.length, answer.select);
    this.#notes.push(...answer.notes.map((note) => `Step ${step}: ${note}`));
    this.#last = { ...answer, notes: [] };
    this.#allowsOverview.set(step, allowsOverview(answer));
    this.#hasSent = true;
    const real = valueOfAnswer(answer, NO_REDACTION);
    return { real, shown: redactor.isEmpty ? real : valueOfAnswer(answer) };
  }

  /** The error to throw for a turn's fault. A cancellation is no step's fault. */
  blame({ step, item }: Turn, error: unknown): unknown {
    if (!(error instanceof Rpc2McpError) || this.call.signal.aborted) return error;
    return new StepFailure(item ? `${step} (item ${item.index + 1})` : step, error);
  }

  /** The handle of a step's job, as a result of the whole tool. */
  handleOf(run: OperationRun, running: Running, state: JsonObject, schema: OutputSchema | undefined): Output {
    const { message } = running.progress;
    const progress = { ...running.progress, message: message && this.values.mask(message) };
    const output = answerOrHandle(run, { ...running, progress }, state);
    return output.kind === 'pending' ? { ...output, schema } : output;
  }

  /** Sets what a step with `each` holds. */
  setList(step: string, items: readonly Paired[]): void {
    const shown = items.map((item) => item.shown);
    this.values.set(step, { real: items.map(({ real }) => real), shown });
    this.#last = plainAnswer({ kind: 'json', value: shown });
  }

  /** The tool's own answer. Without a `select`, it is that of the last step that ran. */
  answer({ select, view, overview, ok, redact = [], maxChars }: ResultRules, schema: OutputSchema | undefined): Answer {
    // The steps have applied these too, but a step's `select` may have given a field one of these names since.
    const redactor = new Redactor(redact);
    const steps = redactor.apply(this.values.scrub(this.values.shown));
    const roots = { ...this.#roots('shown'), steps };
    if (ok && !isTruthy(ok.evaluate(this.#roots('real')))) {
      const facts = { data: steps, rules: { maxChars }, redactor: NO_REDACTION, sent: [] };
      throw new ServiceFailure(`The steps ended, and result.ok (${ok.source}) does not hold.`, facts);
    }
    const answer = select ? this.#selected(select, roots) : this.#shownLast(redactor);
    const notes = [...new Set([...this.#notes, ...answer.notes])];
    const sources = select ? fieldsRead(select, 'steps') : [...this.#allowsOverview.keys()].slice(-1);
    const mayOverview =
      overview !== false && (select?.isPath ?? true) && sources.every((step) => this.#allowsOverview.get(step));
    return { ...answer, ...(maxChars && { maxChars }), ...(view && { view }), mayOverview, schema, notes };
  }

  #selected(select: Expression, roots: JsonObject): Answer {
    const value = select.evaluate(roots);
    const notes = value === null ? [`The steps succeeded, and have nothing at ${select.source.slice(0, 100)}.`] : [];
    return plainAnswer(bodyOf(value), notes);
  }

  /** The last answer after its own `redact` and `select`, without what any step hides. */
  #shownLast(redactor: Redactor): Answer {
    const last = this.#last;
    if (!last) return plainAnswer({ kind: 'json', value: null }, ['Every step was skipped.']);
    if (!last.select && last.body.kind !== 'json') return { ...last, goOn: undefined };
    const value = redactor.apply(this.values.scrub(valueOfAnswer(last)));
    const body: WholeBody = last.body.kind === 'json' ? { ...last.body, value } : { kind: 'json', value };
    return { ...last, body, select: undefined, goOn: undefined };
  }

  #roots(view: keyof Paired, item?: Paired): JsonObject {
    const { tool, call, values } = this;
    const more = { steps: values[view], item: item?.[view] ?? null };
    const args = view === 'real' ? this.args : this.#shownArguments();
    const service = tool.steps[0]?.mapped.source.settings;
    return rootsOf({ tool: tool.name, identity: call.identity, service, args, more });
  }

  #shownArguments(): JsonObject {
    const shown = redactorOf(this.tool.steps).apply(this.args);
    return isObject(shown) ? shown : {};
  }

  #evaluate(expression: Expression, item?: Paired): Paired {
    this.#partial.noteRead(expression);
    const real = expression.evaluate(this.#roots('real', item));
    try {
      return { real, shown: this.values.hidesAnything ? expression.evaluate(this.#roots('shown', item)) : real };
    } catch {
      // It fails only because it reads a hidden value, so all that it gives is hidden too.
      return { real, shown: REDACTED };
    }
  }
}

/** Hides what any of some steps redacts. */
export function redactorOf(steps: readonly { mapped: ConvertedTool }[]): Redactor {
  return new Redactor(steps.flatMap(({ mapped }) => mapped.redacted));
}
