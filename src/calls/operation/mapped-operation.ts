import { mergeDefaults } from '../../mapping/merge-defaults.js';
import type { ToolRules } from '../../mapping/rules.js';
import type { Operation } from '../../model/operation.js';
import { Redactor } from '../../privacy/redact.js';
import type { Shape } from '../../schema/shape.js';
import { type OutputSchema, outputSchemaOf, resultShapeOf } from '../../tools/output-schema.js';
import type { OperationSource } from '../../tools/tool-source.js';
import { followUpRecipe, type RequestRecipe, recipeFor } from './request-recipe.js';

export interface WaitRecipes {
  poll: RequestRecipe | undefined;
  cancel: RequestRecipe | undefined;
}

/**
 * An operation with the rules for calling it: a converted tool, one step, or one call of hand-written code.
 * Everything that costs time is worked out on first use.
 */
export class MappedOperation<Source extends OperationSource = OperationSource> {
  #rules: ToolRules | undefined;
  #recipe: RequestRecipe | undefined;
  #waitRecipes: WaitRecipes | undefined;
  #output: OutputSchema | undefined;
  #redactor: Redactor | undefined;

  constructor(
    /** Of the tool that it belongs to. */
    readonly name: string,
    readonly operation: Operation,
    readonly source: Source,
    /** What is said about this use of the operation alone, without `defaults`. */
    readonly ownRules: ToolRules,
    private readonly defaultsFor: (operation: Operation) => ToolRules,
  ) {}

  get rules(): ToolRules {
    this.#rules ??= mergeDefaults(this.defaultsFor(this.operation), this.ownRules, this.operation);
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

  get redactor(): Redactor {
    this.#redactor ??= new Redactor(this.rules.result.redact ?? []);
    return this.#redactor;
  }

  get recipe(): RequestRecipe {
    this.#recipe ??= recipeFor(this.source, this.operation, this.rules);
    return this.#recipe;
  }

  get waitRecipes(): WaitRecipes {
    if (!this.#waitRecipes) {
      const { poll, cancel } = this.rules.wait || {};
      this.#waitRecipes = {
        poll: poll && followUpRecipe(this.source, poll, this.defaultsFor, this.ownRules),
        cancel: cancel && followUpRecipe(this.source, cancel, this.defaultsFor, this.ownRules),
      };
    }
    return this.#waitRecipes;
  }

  resultShape(): Shape {
    const { streaming, longRunning } = this.operation.traits;
    const last = this.waitRecipes.poll?.operation ?? (longRunning && this.canWait ? undefined : this.operation);
    return resultShapeOf(
      this.source.normaliser.shapeOf(last?.output()),
      { ...this.rules, paginate: this.recipe.plan.paginate },
      streaming === 'server' || streaming === 'both',
    );
  }

  /** The schema of the result, where the rules ask for one. */
  get output(): OutputSchema | undefined {
    if (this.rules.result.schema) this.#output ??= outputSchemaOf(this.resultShape());
    return this.#output;
  }
}
