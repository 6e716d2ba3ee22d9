import { defaultsFor, mergeDefaults } from '../mapping/merge-defaults.js';
import { withOwnPaging } from '../mapping/own-paging.js';
import { type AllowRule, NO_RULES, type ToolRules } from '../mapping/rules.js';
import type { JsonObject } from '../model/json.js';
import type { Operation } from '../model/operation.js';
import { Redactor } from '../privacy/redact.js';
import { type OutputSchema, outputSchemaOf, resultShapeOf } from '../results/output-schema.js';
import type { Scope } from '../schema/binding.js';
import { type Flattened, type FlattenOptions, flatten } from '../schema/flatten.js';
import { type Profile, schemaForProfile } from '../schema/profiles.js';
import type { Shape } from '../schema/shape.js';
import { readsArguments } from './allow.js';
import { boundariesOf } from './boundaries.js';
import { redactedEntries } from './redacted-entries.js';
import { followUpRecipe, type RequestRecipe, recipeFor } from './request/request-recipe.js';
import type { SearchDocument } from './search/index.js';
import type { PublishedTool, Tool } from './tool.js';
import { annotationsOf } from './tool.js';
import { describeOperation } from './tool-description.js';
import { findOperation, type ToolSource } from './tool-source.js';

type WaitRecipes = Record<'poll' | 'cancel', RequestRecipe | undefined>;

/**
 * An operation with the rules for calling it: a listed tool, one step, or one request of hand-written code.
 * Everything that costs time is worked out on first use.
 */
export class ConvertedTool implements Tool {
  #rules: ToolRules | undefined;
  #recipe: RequestRecipe | undefined;
  #waitRecipes: WaitRecipes | undefined;
  #output: OutputSchema | undefined;
  #redacted: readonly string[] | undefined;
  #redactor: Redactor | undefined;
  #flattened: Flattened | undefined;
  #automatic: ConvertedTool | undefined;

  constructor(
    /** For a step, that of the tool that it belongs to. */
    readonly name: string,
    readonly operation: Operation,
    readonly source: ToolSource,
    /** What is said about this use of the operation alone, without `defaults`. */
    readonly ownRules: ToolRules,
  ) {}

  get rules(): ToolRules {
    const { source, operation, ownRules } = this;
    this.#rules ??= withOwnPaging(
      mergeDefaults(defaultsFor(source.mapping, operation), ownRules, operation),
      operation,
    );
    return this.#rules;
  }

  get readOnly(): boolean {
    return this.rules.readOnly ?? (this.operation.traits.readOnly && !this.rules.destructive);
  }

  get destructive(): boolean {
    return !this.readOnly && (this.rules.destructive ?? this.operation.traits.destructive);
  }

  get idempotent(): boolean {
    return (
      this.rules.idempotent ?? (this.readOnly || (this.operation.traits.idempotent && !this.operation.traits.readOnly))
    );
  }

  get canWait(): boolean {
    const { wait } = this.rules;
    return wait !== false && (wait?.poll !== undefined || this.operation.traits.longRunning);
  }

  /** The entries of `redact`, in every spelling that its replies need. */
  get redacted(): readonly string[] {
    const { result, wait } = this.rules;
    const polled = wait ? this.waitRecipes.poll?.operation : undefined;
    this.#redacted ??= redactedEntries(result.redact, polled ? [this.operation, polled] : [this.operation]);
    return this.#redacted;
  }

  get redactor(): Redactor {
    this.#redactor ??= new Redactor(this.redacted);
    return this.#redactor;
  }

  get recipe(): RequestRecipe {
    if (!this.#recipe) {
      const { source, operation, rules } = this;
      const boundaries =
        operation.bounded &&
        boundariesOf(source, operation.bounded, {
          ...rules,
          result: { ...rules.result, redact: this.redacted },
        });
      this.#recipe = recipeFor(source, operation, rules, boundaries);
    }
    return this.#recipe;
  }

  get waitRecipes(): WaitRecipes {
    if (!this.#waitRecipes) {
      const { poll, cancel } = this.rules.wait || {};
      const defaults = (operation: Operation): ToolRules => defaultsFor(this.source.mapping, operation);
      this.#waitRecipes = {
        poll: poll && followUpRecipe(this.source, poll, defaults, this.ownRules),
        cancel: cancel && followUpRecipe(this.source, cancel, defaults, this.ownRules),
      };
    }
    return this.#waitRecipes;
  }

  resultShape(): Shape {
    const { streaming, longRunning } = this.operation.traits;
    const { result, stream } = this.rules;
    const last = this.waitRecipes.poll?.operation ?? (longRunning && this.canWait ? undefined : this.operation);
    return resultShapeOf(
      this.source.normaliser.shapeOf(last?.output(last === this.operation ? this.recipe.boundaries : undefined)),
      // On Node 20, a spread with keys after it is slow, and this runs for every listed tool.
      { result: Object.assign({}, result, { redact: this.redacted }), stream, paginate: this.recipe.plan.paginate },
      streaming === 'server' || streaming === 'both',
    );
  }

  /** The schema of the result, where the rules ask for one. */
  get output(): OutputSchema | undefined {
    if (this.rules.result.schema) this.#output ??= outputSchemaOf(this.resultShape());
    return this.#output;
  }

  get serviceName(): string {
    return this.source.settings.name;
  }

  get tags(): readonly string[] {
    return this.operation.tags;
  }

  get confirm(): string | boolean | undefined {
    return this.rules.confirm?.question;
  }

  get scopes(): readonly string[] | undefined {
    return this.rules.scopes;
  }

  /** An overview leaves things out, which is unsafe in a list that may be written back. */
  get mayOverview(): boolean {
    return this.rules.result.overview !== false && !this.operation.canBePutBack;
  }

  get listed(): boolean | undefined {
    return this.rules.listed;
  }

  get allow(): readonly AllowRule[] | undefined {
    // Whoever may not follow a job must not start it.
    const ofPoll = this.allowOfFollowUp('poll').filter((rule) => !readsArguments(rule));
    return ofPoll.length > 0 ? [...(this.rules.allow ?? []), ...ofPoll] : this.rules.allow;
  }

  /** The rules that groups have for the operation that polls or cancels its job, and not for this one. */
  allowOfFollowUp(purpose: keyof WaitRecipes): AllowRule[] {
    const { mapping } = this.source;
    const { allow = [], wait } = this.rules;
    const selector = wait ? wait[purpose] : undefined;
    if (!selector || this.ownRules.allow?.length === 0 || !mapping.groups.some(({ rules }) => rules.allow)) return [];
    const operation = findOperation({ selector: selector.operation, place: selector.place }, this.source);
    return (defaultsFor(mapping, operation).allow ?? []).filter((rule) => !allow.includes(rule));
  }

  get audit(): readonly string[] | undefined {
    return this.rules.audit?.map(({ name }) => name);
  }

  /** The arguments that its operation has without an entry in the mapping. */
  get automaticScope(): Scope {
    this.#automatic ??=
      this.ownRules === NO_RULES ? this : new ConvertedTool(this.name, this.operation, this.source, NO_RULES);
    return this.#automatic.flattened.scope;
  }

  get valueDepth(): number {
    return this.source.settings.limits.valueDepth;
  }

  get flattenOptions(): FlattenOptions {
    const { maxArgs, rest } = this.rules;
    const { partialUpdate } = this.operation.traits;
    return { maxArgs, partialUpdate, keepRest: rest !== 'drop' };
  }

  get flattened(): Flattened {
    const { offered, declared } = this.recipe.plan;
    this.#flattened ??= flatten(offered, { declared, ...this.flattenOptions });
    return this.#flattened;
  }

  publish(profile: Profile): PublishedTool {
    const { schema, scope } = this.flattened;
    const { title } = this.rules;
    const published: PublishedTool = {
      name: this.name,
      description: describeOperation(this.operation, this.rules, this.#inputNote()),
      inputSchema: schemaForProfile(schema, scope, profile),
      annotations: annotationsOf(this),
    };
    if (title) published.title = title;
    if (this.output) published.outputSchema = this.output.schema;
    return published;
  }

  wholeDescription(): string {
    return describeOperation(this.operation, this.rules, this.#inputNote(), true);
  }

  /** A mapping that words the tool itself, and offers only single values, has left nothing to warn of. */
  #inputNote(): string | undefined {
    const isStructure = ({ type }: JsonObject): boolean => type === 'array' || type === 'object';
    if (this.rules.description && !Object.values(this.flattened.schema.properties).some(isStructure)) return undefined;
    return this.operation.inputNote?.(this.recipe.contentType);
  }

  searchDocument(): SearchDocument {
    const { id, summary = '', description = '', tags } = this.operation;
    const { title, description: mapped } = this.ownRules;
    return {
      name: this.name,
      operationId: id,
      route: this.operation.route,
      summary: title ?? summary,
      description: mapped ?? description,
      tags,
      readOnly: this.readOnly,
    };
  }
}
