import type { Expression } from '../../mapping/expression.js';
import { type InputPlan, planInput } from '../../mapping/input-plan.js';
import { placeholdersOf } from '../../mapping/placeholders.js';
import { expressionsOf } from '../../mapping/read-steps.js';
import { type AllowRule, type MappedSteps, OWN_ARGUMENTS, type Placed, type ToolRules } from '../../mapping/rules.js';
import { SetupError } from '../../model/errors.js';
import { fieldsRead } from '../../model/reading.js';
import { suggest } from '../../model/suggest.js';
import { type OutputSchema, objectOf, outputSchemaOf, shapeFound } from '../../results/output-schema.js';
import type { Scope } from '../../schema/binding.js';
import { type Flattened, publishWithin } from '../../schema/flatten.js';
import { type Profile, schemaForProfile } from '../../schema/profiles.js';
import { ANY, type Shape } from '../../schema/shape.js';
import type { SearchDocument } from '../search/index.js';
import { annotationsOf, type PublishedTool, type Tool } from '../tool.js';
import { describeSteps } from '../tool-description.js';
import type { ToolSource } from '../tool-source.js';
import { shapeOfStep, stepOf, type ToolStep } from './step.js';
import { joinArguments, type StepArguments, type StepInput } from './step-arguments.js';

const ANY_BODY = { type: 'object', properties: { body: { type: 'object' } } };

/** A tool that makes several calls to its service. All of it is worked out at once, so that a wrong step fails at load. */
export class StepsTool implements Tool {
  readonly rules: ToolRules;
  readonly steps: readonly ToolStep[];
  readonly flattened: Flattened;
  readonly readOnly: boolean;
  readonly destructive: boolean;
  readonly idempotent: boolean;
  readonly canWait: boolean;
  readonly tags: readonly string[];
  readonly scopes: readonly string[];
  readonly allow: readonly AllowRule[];
  readonly audit: readonly string[];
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
    const ofSteps = all.flatMap(({ allow = [] }) => allow.filter(({ isOfSteps }) => !isOfSteps));
    this.allow = [...new Set([...(rules.allow ?? []), ...ofSteps])];
    this.audit = [this, ...all].flatMap((each) => each.rules.audit ?? []).map((entry) => entry.name);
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

  /** Its own word, or else that of the groups of all its steps. */
  get listed(): boolean {
    return this.rules.listed ?? this.steps.every(({ mapped }) => mapped.listed);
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

  scopeOf(step: string): Scope {
    return this.#arguments.byStep.get(step) ?? this.#arguments.scope;
  }

  argumentNames(): string[] {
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
    const known = this.argumentNames();
    for (const { place, names } of reads) {
      const wrong = names.find((name) => name && !known.includes(name));
      if (wrong)
        throw new SetupError(`${wrong} is not an argument of ${this.name}`, { place, remedy: suggest(wrong, known) });
    }
  }
}
