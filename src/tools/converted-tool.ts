import { MappedOperation } from '../calls/operation/mapped-operation.js';
import { OperationRun } from '../calls/operation/operation-run.js';
import { ReadyRequest } from '../calls/operation/ready-request.js';
import { handOver, readJobState, waitForJob } from '../calls/operation/waiting.js';
import { defaultsFor } from '../mapping/merge-defaults.js';
import type { ToolRules } from '../mapping/rules.js';
import { type JsonObject, mapValues } from '../model/json.js';
import type { Operation } from '../model/operation.js';
import { type Flattened, type FlattenOptions, flatten } from '../schema/flatten.js';
import { type Profile, schemaForProfile } from '../schema/profiles.js';
import type { Output } from './output.js';
import type { SearchDocument } from './search/index.js';
import type { Arguments, Prepared, PublishedTool, RunContext, Tool } from './tool.js';
import { annotationsOf } from './tool.js';
import { describeOperation } from './tool-description.js';
import type { ToolSource } from './tool-source.js';

/** An operation as a tool. */
export class ConvertedTool extends MappedOperation<ToolSource> implements Tool {
  #flattened: Flattened | undefined;

  constructor(name: string, operation: Operation, source: ToolSource, ownRules: ToolRules) {
    super(name, operation, source, ownRules, (each) => defaultsFor(source.mapping, each));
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

  prepare(args: Arguments, context: RunContext): Prepared {
    const run = new OperationRun(this, context, { args: args.flat }, args.nested);
    const request = new ReadyRequest(run, args);
    return {
      shown: () => ({
        names: args.scope.bindings.map(({ name }) => name),
        values: mapValues(args.shown, (value) => this.redactor.apply(value)),
      }),
      run: async () => handOver(run, await request.send()),
      preview: () => request.preview(),
    };
  }

  async resume(state: JsonObject, context: RunContext): Promise<Output> {
    const run = new OperationRun(this, context, { args: {} });
    return handOver(run, await waitForJob(run, readJobState(state)));
  }
}
