import { BUILT_IN_ADAPTERS } from '../adapters/index.js';
import { NO_ARGUMENTS } from '../calls/build-request.js';
import { Call } from '../calls/call.js';
import { prepareDraft } from '../calls/prepare.js';
import { runCall } from '../calls/run-call.js';
import type { CallOutcome } from '../calls/surface.js';
import type { Upstream } from '../calls/upstream.js';
import { configFormat } from '../config/format.js';
import { readService } from '../config/read-service.js';
import { loadService } from '../config/service-slot.js';
import type { ToolContext } from '../library/tool.js';
import { RuleReader } from '../mapping/rule-reader.js';
import { NO_MAPPING } from '../mapping/rules.js';
import { YamlFile } from '../mapping/yaml-file.js';
import { SetupError } from '../model/errors.js';
import { stringifyExact } from '../model/json.js';
import { SILENT_LOGGER } from '../model/logger.js';
import { Conformer } from '../schema/conform.js';
import type { ToolSource } from '../tools/tool-source.js';
import { type CallRules, DirectTool, readRules } from './direct-tool.js';
import { callContextOf, rememberWaiting } from './jobs.js';
import type { CallOptions, ServiceOptions } from './options.js';
import { policyOf, secrets } from './policy.js';
import { toWire } from './request-values.js';

/** Rules that hold a caller's values differ with each call, and would otherwise pile up. */
const MAX_KNOWN_RULES = 2000;

/** A loaded service that takes whole requests. */
export class Backend {
  readonly #tools = new Map<string, DirectTool>();

  private constructor(
    private readonly upstream: Upstream,
    private readonly source: ToolSource,
  ) {}

  static async load(name: string, { add, result, ...options }: ServiceOptions, signal: AbortSignal): Promise<Backend> {
    const place = `service ${name}`;
    const file = YamlFile.of(place, { services: { [name]: { ...options, prefix: '' } } });
    const [section] = Object.values(file.parse(configFormat).services);
    if (!section) throw new SetupError('this cannot name a service', { place });
    const defaults = readRules(place, { add, result }, true);
    const context = { environment: { variables: {}, needsSecrets: true }, secrets };
    const config = await readService(name, section, new RuleReader(file, [], secrets, ['services', name]), '', context);
    const { upstream } = await loadService(
      { ...config, mapping: { ...NO_MAPPING, include: [] } },
      { adapters: BUILT_IN_ADAPTERS, log: SILENT_LOGGER, secrets, signal, onChange() {} },
    );
    return new Backend(upstream, { ...upstream.offer.source, mapping: { ...NO_MAPPING, defaults } });
  }

  async call(context: ToolContext, options: CallOptions): Promise<CallOutcome> {
    const { path, query, header, cookie, body, pageCursor, ...rules } = options;
    const tool = this.#toolFor(context.tool, rules);
    if (tool.canWait) rememberWaiting(tool, this.upstream);
    const policy = policyOf(context.vars, context.canResume);
    const draft = {
      value: toWire({ path, query, header, cookie, body }) ?? {},
      scope: NO_ARGUMENTS,
      conformer: new Conformer(),
      complaints: [],
      redact: tool.rules.result.redact,
    };
    const call = new Call(tool, this.upstream, context.args, callContextOf(context), policy);
    call.input = draft.value;
    return runCall(call, () => prepareDraft(call, draft, pageCursor));
  }

  close(): Promise<void> {
    return this.upstream.retire();
  }

  #toolFor(name: string, rules: CallRules): DirectTool {
    const key = `${name} ${stringifyExact(toWire(rules) ?? null)}`;
    const tool = this.#tools.get(key) ?? new DirectTool(name, this.source, rules);
    if (this.#tools.size >= MAX_KNOWN_RULES) this.#tools.clear();
    this.#tools.set(key, tool);
    return tool;
  }
}
