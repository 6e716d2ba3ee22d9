import { mergeDefaults } from '../mapping/merge-defaults.js';
import type { ToolRules } from '../mapping/rules.js';
import type { Operation } from '../model/operation.js';
import { type Flattened, flatten } from '../schema/flatten.js';
import { type Profile, schemaForProfile } from '../schema/profiles.js';
import { type OutputSchema, outputSchemaOf } from './output-schema.js';
import type { PublishedTool } from './published-tool.js';
import { followUpRecipe, type RequestRecipe, recipeFor } from './request-recipe.js';
import type { SearchDocument } from './search/index.js';
import type { Tool } from './tool.js';
import { describeOperation } from './tool-description.js';
import type { ToolSource } from './tool-source.js';

export interface WaitRecipes {
  poll: RequestRecipe | undefined;
  cancel: RequestRecipe | undefined;
}

/** An operation as a tool. Everything that costs time is worked out on first use. */
export class ConvertedTool implements Tool {
  #rules: ToolRules | undefined;
  #recipe: RequestRecipe | undefined;
  #flattened: Flattened | undefined;
  #waitRecipes: WaitRecipes | undefined;
  #output: OutputSchema | undefined;

  constructor(
    readonly name: string,
    readonly operation: Operation,
    readonly source: ToolSource,
    /** What the mapping says under this tool's name, without `defaults`. */
    readonly ownRules: ToolRules,
  ) {}

  get rules(): ToolRules {
    this.#rules ??= mergeDefaults(this.source.mapping.defaults, this.ownRules, this.operation);
    return this.#rules;
  }

  get tags(): readonly string[] {
    return this.operation.tags;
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

  get recipe(): RequestRecipe {
    this.#recipe ??= recipeFor(this.source, this.operation, this.rules);
    return this.#recipe;
  }

  get waitRecipes(): WaitRecipes {
    if (!this.#waitRecipes) {
      const { poll, cancel } = this.rules.wait || {};
      this.#waitRecipes = {
        poll: poll && followUpRecipe(this.source, poll, this.ownRules),
        cancel: cancel && followUpRecipe(this.source, cancel, this.ownRules),
      };
    }
    return this.#waitRecipes;
  }

  get flattened(): Flattened {
    if (!this.#flattened) {
      const { offered, declared } = this.recipe.plan;
      const { maxArgs, rest } = this.rules;
      this.#flattened = flatten(offered, {
        declared,
        maxArgs,
        keepRest: rest !== 'drop',
        partialUpdate: this.operation.traits.partialUpdate,
      });
    }
    return this.#flattened;
  }

  get output(): OutputSchema | undefined {
    if (!this.#output && this.rules.result.schema) {
      const { streaming, longRunning } = this.operation.traits;
      const last = this.waitRecipes.poll?.operation ?? (longRunning && this.canWait ? undefined : this.operation);
      const rules = { ...this.rules, paginate: this.recipe.plan.paginate };
      this.#output = outputSchemaOf(
        this.source.normaliser.shapeOf(last?.output()),
        rules,
        streaming === 'server' || streaming === 'both',
      );
    }
    return this.#output;
  }

  publish(profile: Profile): PublishedTool {
    const { schema, scope } = this.flattened;
    const { title } = this.rules;
    const published: PublishedTool = {
      name: this.name,
      description: describeOperation(this.operation, this.rules),
      inputSchema: schemaForProfile(schema, scope, profile),
      annotations: this.readOnly
        ? { readOnlyHint: true }
        : { readOnlyHint: false, destructiveHint: this.destructive, idempotentHint: this.idempotent },
    };
    if (title) published.title = title;
    if (this.output) published.outputSchema = this.output.schema;
    return published;
  }

  wholeDescription(): string {
    return describeOperation(this.operation, this.rules, true);
  }

  searchDocument(): SearchDocument {
    const { id, summary = '', description = '', tags } = this.operation;
    const { title, description: mapped } = this.ownRules;
    return {
      name: this.name,
      operationId: id,
      summary: title ?? summary,
      description: mapped ?? description,
      tags,
      readOnly: this.readOnly,
    };
  }
}
