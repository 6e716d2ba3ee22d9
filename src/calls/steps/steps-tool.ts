import type { Expression } from '../../mapping/expression.js';
import { type InputPlan, planInput } from '../../mapping/input-plan.js';
import { placeholdersOf } from '../../mapping/placeholders.js';
import { expressionsOf } from '../../mapping/read-steps.js';
import { type MappedSteps, OWN_ARGUMENTS, type Placed, type ToolRules } from '../../mapping/rules.js';
import { Refusal, SetupError } from '../../model/errors.js';
import { type JsonObject, mapValues, type WireValue } from '../../model/json.js';
import { fieldsRead } from '../../model/reading.js';
import type { StepPreview, WirePreview } from '../../model/service.js';
import { suggest } from '../../model/suggest.js';
import type { Scope } from '../../schema/binding.js';
import { type Flattened, publishWithin } from '../../schema/flatten.js';
import { shapeAt } from '../../schema/overlay.js';
import { type Profile, schemaForProfile } from '../../schema/profiles.js';
import { toFieldType } from '../../schema/repair.js';
import { ANY, type Shape } from '../../schema/shape.js';
import { changeAt, valueAt } from '../../schema/value-paths.js';
import { type Output, wrongArguments } from '../../tools/output.js';
import { type OutputSchema, objectOf, outputSchemaOf, shapeFound } from '../../tools/output-schema.js';
import type { SearchDocument } from '../../tools/search/index.js';
import {
  type Arguments,
  annotationsOf,
  type Prepared,
  type PublishedTool,
  type RunContext,
  type Tool,
} from '../../tools/tool.js';
import { describeSteps } from '../../tools/tool-description.js';
import type { ToolSource } from '../../tools/tool-source.js';
import { buildRequest } from '../operation/build-request.js';
import { OperationRun } from '../operation/operation-run.js';
import { readJobState } from '../operation/waiting.js';
import { rehearse, shapeOfStep, stepOf, type ToolStep } from './step.js';
import { joinArguments, type StepArguments, type StepInput } from './step-arguments.js';
import { redactorOf, StepResults } from './step-results.js';
import { type StepsPlan, StepsRun } from './steps-run.js';

const ANY_BODY = { type: 'object', properties: { body: { type: 'object' } } };

/** A tool that makes several calls to its service. All of it is worked out at once, so that a wrong step fails at load. */
export class StepsTool implements Tool, StepsPlan {
  readonly rules: ToolRules;
  readonly steps: readonly ToolStep[];
  readonly flattened: Flattened;
  readonly readOnly: boolean;
  readonly destructive: boolean;
  readonly idempotent: boolean;
  readonly canWait: boolean;
  readonly tags: readonly string[];
  readonly scopes: readonly string[];
  readonly confirm: string | boolean | undefined;
  /** Of the arguments without `to`. */
  readonly ownPlan: InputPlan;
  /** Of each step, and last of the arguments without `to`. */
  readonly inputs: readonly StepInput[];
  readonly output: OutputSchema | undefined;
  readonly #arguments: StepArguments;

  constructor(
    readonly name: string,
    readonly written: MappedSteps,
    readonly source: ToolSource,
  ) {
    const { rules } = written;
    this.rules = rules;
    this.steps = written.steps.map((step) => stepOf(name, step, source));
    const all = this.steps.map(({ mapped }) => mapped);
    this.readOnly = all.every(({ readOnly }) => readOnly) && rules.readOnly !== false && !rules.destructive;
    this.destructive = !this.readOnly && (rules.destructive ?? all.some(({ destructive }) => destructive));
    this.idempotent = rules.idempotent ?? all.every(({ idempotent }) => idempotent);
    this.canWait = all.some(({ canWait }) => canWait);
    this.tags = [...new Set(all.flatMap(({ tags }) => tags))];
    this.scopes = [...new Set([this, ...all].flatMap((each) => each.rules.scopes ?? []))];
    // A step's own question would speak of that step alone.
    this.confirm = rules.confirm?.question ?? (all.some(({ confirm }) => confirm) || undefined);
    this.ownPlan = planInput(source.normaliser.shapeOf(ANY_BODY), written.ownArguments, []);
    this.inputs = [
      ...this.steps.map(({ name: step, mapped }) => ({
        name: step,
        plan: mapped.recipe.plan,
        options: mapped.flattenOptions,
      })),
      { name: OWN_ARGUMENTS, plan: this.ownPlan, options: { keepRest: false } },
    ];
    this.#arguments = joinArguments(this.inputs);
    this.flattened = publishWithin(this.#arguments.scope, rules.maxArgs);
    this.output = rules.result.schema ? outputSchemaOf(this.resultShape()) : undefined;
    this.#checkArgumentsRead();
  }

  /** A mapping's `defaults` go to the steps, so all of the tool's rules are its own. */
  get ownRules(): ToolRules {
    return this.rules;
  }

  get serviceName(): string {
    return this.source.settings.name;
  }

  /** All that may read `args` or `steps`. */
  get expressions(): (Expression & Placed)[] {
    const { select, ok } = this.rules.result;
    return [...this.steps.flatMap(expressionsOf), select ?? [], ok ?? []].flat();
  }

  get valueDepth(): number {
    return this.source.settings.limits.valueDepth;
  }

  resultShape(): Shape {
    const { select } = this.rules.result;
    const shapes = objectOf(this.steps.map((step) => [step.name, shapeOfStep(step)]));
    if (select) return shapeFound(select.tree, objectOf([['steps', shapes]]));
    // If the last step is skipped, an earlier one gives the result.
    const last = this.steps.at(-1);
    return last && !last.when ? shapeOfStep(last) : ANY;
  }

  publish(profile: Profile): PublishedTool {
    const { schema, scope } = this.flattened;
    const { title } = this.rules;
    return {
      name: this.name,
      description: describeSteps(this.steps, this.rules),
      inputSchema: schemaForProfile(schema, scope, profile),
      annotations: annotationsOf(this),
      ...(title && { title }),
      ...(this.output && { outputSchema: this.output.schema }),
    };
  }

  wholeDescription(): string {
    return describeSteps(this.steps, this.rules, true);
  }

  searchDocument(): SearchDocument {
    const { name, tags, readOnly, rules } = this;
    return {
      name,
      operationId: name,
      summary: rules.title ?? '',
      description: this.wholeDescription(),
      tags,
      readOnly,
    };
  }

  async prepare(given: Arguments, context: RunContext): Promise<Prepared> {
    const args = { ...given, nested: this.#inFieldTypes(given.nested) };
    const previews = await this.#rehearse(args, context);
    await this.#rehearseItems(args, context);
    return {
      shown: () => ({
        names: this.#argumentNames(),
        values: mapValues(args.shown, (value) => redactorOf(this.steps).apply(value)),
      }),
      run: () => this.source.client.use(() => StepsRun.start(this, args.flat, args.nested, context)),
      async preview(): Promise<WirePreview> {
        const first = previews.find(({ request }) => request)?.request;
        return { method: '', url: '', headers: {}, ...first, steps: previews };
      },
    };
  }

  resume(state: JsonObject, context: RunContext): Promise<Output> {
    return this.source.client.use(() => StepsRun.resume(this, String(state.once), readJobState(state), context));
  }

  scopeOf(step: string): Scope {
    return this.#arguments.byStep.get(step) ?? this.#arguments.scope;
  }

  /** An argument has the type of the first field that it fills. A later step may want a number as text, or the reverse. */
  #inFieldTypes(nested: WireValue): WireValue {
    const copies = this.flattened.scope.bindings.flatMap(({ paths }) => paths.slice(1));
    return copies.reduce((input, path) => {
      const plan = this.inputs.find(({ name }) => name === path[0])?.plan;
      return changeAt(input, path, (copy) => toFieldType(copy, plan && shapeAt(plan.outer, path.slice(1))));
    }, nested);
  }

  /** Checks every step's arguments before the first is sent, and names all faults at once. */
  async #rehearse({ nested, flat, conformer, complaints }: Arguments, context: RunContext): Promise<StepPreview[]> {
    const previews: StepPreview[] = [];
    const collecting = async (
      step: string,
      check: (checks: Omit<Arguments, 'nested' | 'flat' | 'shown'>) => unknown,
    ): Promise<void> => {
      const checks = { scope: this.scopeOf(step), conformer, complaints: [] };
      try {
        await check(checks);
      } catch (error) {
        if (!(error instanceof Refusal) || checks.complaints.length === 0) throw error;
        complaints.push(...checks.complaints);
      }
    };
    await collecting(OWN_ARGUMENTS, (checks) =>
      buildRequest(this.ownPlan, { ...checks, value: valueAt(nested, [OWN_ARGUMENTS]) ?? {} }, () => null),
    );
    for (const { name, mapped, when, each } of this.steps) {
      // A step with `each` is shown as its first item would go.
      const write = each ? `${name}[0]` : name;
      const run = new OperationRun(mapped, context, { args: flat, write }, valueAt(nested, [name]), name);
      await collecting(name, async (checks) => {
        const known = await rehearse(run, checks, { plan: mapped.recipe.plan, mayBeSkipped: Boolean(when ?? each) });
        previews.push({ name, when: when?.source, each: each?.source, ...known });
      });
    }
    if (complaints.length > 0) throw wrongArguments(complaints);
    return previews;
  }

  /** Items that no step gives are as good as arguments, so they too are checked before the first step. */
  async #rehearseItems({ nested, flat: args, conformer }: Arguments, context: RunContext): Promise<void> {
    const results = new StepResults(this, args, context);
    for (const { name, mapped, when, each, max } of this.steps) {
      if (!each || [when, each].some((read) => read && fieldsRead(read, 'steps').length > 0)) continue;
      let subject = `Step ${name}`;
      try {
        for (const { value, index } of when && !results.holds(when) ? [] : results.itemsOf(each, max)) {
          subject = `Item ${index + 1} of step ${name}`;
          const run = new OperationRun(mapped, context, { args, more: { item: value.real } }, valueAt(nested, [name]));
          const checks = { scope: this.scopeOf(name), conformer, complaints: [] };
          await rehearse(run, checks, { plan: mapped.recipe.plan, mayBeSkipped: false });
        }
      } catch (error) {
        throw error instanceof Refusal ? new Refusal(`${subject} cannot run. ${error.message}`) : error;
      }
    }
  }

  #argumentNames(): string[] {
    return this.flattened.scope.bindings.map(({ name }) => name);
  }

  #checkArgumentsRead(): void {
    const { confirm } = this.rules;
    const reads = this.expressions.map((expression) => ({
      place: expression.place,
      names: fieldsRead(expression, 'args'),
    }));
    if (typeof confirm?.question === 'string')
      reads.push({ place: confirm.place, names: placeholdersOf(confirm.question) });
    const known = this.#argumentNames();
    for (const { place, names } of reads) {
      const wrong = names.find((name) => name && !known.includes(name));
      if (wrong)
        throw new SetupError(`${wrong} is not an argument of ${this.name}`, { place, remedy: suggest(wrong, known) });
    }
  }
}
