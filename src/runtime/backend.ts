import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { BUILT_IN_ADAPTERS } from '../adapters/index.js';
import { loadDefinition } from '../app/load-definition.js';
import type { Call } from '../calls/call.js';
import { replaces } from '../calls/check.js';
import { readJobState } from '../calls/operation/job-state.js';
import { OperationRun } from '../calls/operation/operation-run.js';
import { send } from '../calls/operation/send.js';
import { answerOrHandle, type Running, waitForJob } from '../calls/operation/waiting.js';
import { refuseAltered } from '../calls/write-back.js';
import { readGivenService } from '../config/read-service.js';
import { mappingFormat } from '../mapping/format.js';
import { type InputPlan, PAGE_CURSOR } from '../mapping/input-plan.js';
import { readToolRules } from '../mapping/read-tool-rules.js';
import { RuleReader } from '../mapping/rule-reader.js';
import type { SelectorRule, ToolRules } from '../mapping/rules.js';
import { YamlFile } from '../mapping/yaml-file.js';
import { parsePath } from '../model/field-path.js';
import { type JsonObject, stringifyExact, type WireValue } from '../model/json.js';
import { SILENT_LOGGER } from '../model/logger.js';
import { hasWrittenReplies } from '../model/written-replies.js';
import type { Answer, Output } from '../results/output.js';
import { ConvertedTool } from '../tools/converted-tool.js';
import { withoutArguments } from '../tools/request/build-request.js';
import { connect } from '../tools/request/connect.js';
import { definitionLogin } from '../tools/request/login.js';
import { withUnchecked } from '../tools/request/request-recipe.js';
import { STEP_ROOTS } from '../tools/steps/step.js';
import { findOperation, type ToolSource } from '../tools/tool-source.js';
import type { RequestOptions, ServiceOptions } from './options.js';
import { toWire } from './request-values.js';
import { rememberWaiter, secrets, store } from './standalone.js';

type CallRules = Omit<RequestOptions, 'path' | 'query' | 'header' | 'cookie' | 'body' | 'filename' | 'pageCursor'>;

/** Rules that hold a caller's values differ with each call, and would otherwise pile up. */
const MAX_KNOWN_RULES = 2000;

/** The keys that are left out belong to a tool's definition, and would do nothing in a call. */
const callFormat = mappingFormat.shape.defaults
  .unwrap()
  .unwrap()
  .omit({ args: true, rest: true, maxArgs: true, confirm: true, destructive: true, audit: true });

/** Options share the mapping's reader, so that they are checked alike and mean the same. */
export function readRules(place: string, key: 'defaults' | 'call', options: object): ToolRules {
  const file = YamlFile.of(place, { [key]: options });
  const section = file.parse(z.object({ [key]: callFormat }))[key];
  return readToolRules(new RuleReader(file, [], secrets, [key]).withRoots(...STEP_ROOTS), section ?? {});
}

function outputOf(run: OperationRun, ended: Answer | Running): Output {
  if (ended.kind === 'answer') return ended;
  const { tool } = run;
  const waiter = rememberWaiter(async (state, call) => {
    const resumed = new OperationRun(tool, call, { args: {} });
    return outputOf(resumed, await waitForJob(resumed, readJobState(state)));
  });
  return answerOrHandle(run, ended, { waiter });
}

/** A handler's request, with its operation found and its rules read. */
export interface PlannedRequest {
  mapped: ConvertedTool;
  plan: InputPlan;
  input: WireValue | undefined;
}

/** A loaded service that takes whole requests. Their faults are named by field path. */
export class Backend {
  readonly #known = new LRUCache<string, { mapped: ConvertedTool; plan: InputPlan }>({ max: MAX_KNOWN_RULES });

  private constructor(
    private readonly source: ToolSource,
    /** For calls that have no caller. */
    readonly account: string | undefined,
  ) {}

  static async load(
    name: string,
    { add, result, account, include, exclude = [], ...keys }: ServiceOptions,
    signal: AbortSignal,
  ): Promise<Backend> {
    const place = `service ${name}`;
    const defaults = readRules(place, 'defaults', { add, result });
    const environment = { variables: process.env, needsSecrets: !hasWrittenReplies.getStore() };
    const { config, warnings } = await readGivenService(name, keys, place, { environment, secrets });
    for (const warning of warnings) process.emitWarning(warning);
    const context = { log: SILENT_LOGGER, secrets, signal, login: definitionLogin(config, secrets) };
    const { service, settings } = await loadDefinition(config.settings, BUILT_IN_ADAPTERS, context);
    try {
      const selectors = (texts: string | readonly string[]): SelectorRule[] =>
        [texts].flat().map((selector) => ({ selector, place }));
      const offered = { include: include === undefined ? undefined : selectors(include), exclude: selectors(exclude) };
      const rules = { ...config, settings, mapping: { ...config.mapping, defaults, ...offered } };
      return new Backend(connect(service, rules, { secrets, store }).source, account || undefined);
    } catch (error) {
      await service.close();
      throw error;
    }
  }

  /** `tool` and `args` are those of the handler that makes this call. */
  async send(tool: string, args: JsonObject, options: RequestOptions, call: Call): Promise<Output> {
    const { mapped, plan, input } = this.plan(tool, options);
    if (!mapped.readOnly)
      await refuseAltered(call, input ?? null, {
        service: this.source.settings,
        redactor: mapped.redactor,
        replaces: replaces(mapped),
      });
    const run = new OperationRun(mapped, call, { args }, input, options.operation);
    return outputOf(run, await send(run, run.build(withoutArguments(), plan)));
  }

  plan(tool: string, options: RequestOptions, isStep = false): PlannedRequest {
    const { path, query, header, cookie, body, filename, pageCursor, ...rules } = options;
    const input = toWire({ path, query, header, cookie, body, filename, [PAGE_CURSOR.location]: pageCursor });
    return { ...this.#mapped(tool, rules, isStep), input };
  }

  close(): Promise<void> {
    return this.source.client.close();
  }

  #mapped(tool: string, rules: CallRules, isStep: boolean): { mapped: ConvertedTool; plan: InputPlan } {
    const key = `${tool} ${isStep} ${stringifyExact(toWire(rules) ?? null)}`;
    const known = this.#known.get(key);
    if (known) return known;
    const { operation: selector, unchecked = [], reads = [], ...options } = rules;
    const { operations } = this.source.service;
    // A path may hold a `*`, which a selector would take for a pattern.
    const operation =
      operations.find(({ id }) => id === selector) ?? findOperation({ selector, place: tool }, this.source);
    const asStep = isStep ? { isSelected: false, pathsRead: reads.map((path) => path.split('.')) } : undefined;
    const mapped = new ConvertedTool(tool, operation, this.source, { asStep, ...readRules(tool, 'call', options) });
    const plan = withUnchecked(
      mapped.recipe.plan,
      unchecked.map((text) => parsePath(text)),
    );
    this.#known.set(key, { mapped, plan });
    return { mapped, plan };
  }
}
