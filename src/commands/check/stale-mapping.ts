import { MissingArgument } from '../../mapping/coverage.js';
import {
  type ArgumentRule,
  type MappedSteps,
  type MappedTool,
  type Mapping,
  NO_MAPPING,
  type Placed,
  type ToolRules,
} from '../../mapping/rules.js';
import { SetupError } from '../../model/errors.js';
import { type FieldPath, pathToString } from '../../model/field-path.js';
import { escapeRegExp } from '../../model/patterns.js';
import type { Service } from '../../model/service.js';
import { buildTools, type ServiceTools } from '../../tools/build-tools.js';
import { checkMappedTool, checkStep, checkStepsTool } from '../../tools/check-tools.js';
import { ConvertedTool } from '../../tools/converted-tool.js';
import { stepOf } from '../../tools/steps/step.js';
import { StepsTool } from '../../tools/steps/steps-tool.js';
import { withPrefix } from '../../tools/tool-names.js';
import { findOperation, type ServiceRules, type ToolSource } from '../../tools/tool-source.js';

export type OnStale = (error: SetupError, tool?: string) => void;

/** Takes out the entries of a mapping that an error blames. */
class Pruner {
  hasPruned = false;

  constructor(private readonly error: SetupError) {}

  /** One line can hold several entries, so the reason must also mention the one that goes. */
  blames(entry: Placed | false | undefined, ...mentions: (string | FieldPath)[]): boolean {
    const { place, reason } = this.error;
    const isMentioned = (mention: string | FieldPath): boolean =>
      typeof mention === 'string'
        ? reason.includes(mention)
        : new RegExp(`(^|[ .])${escapeRegExp(pathToString(mention))}([: ]|$)`).test(reason);
    const isBlamed = entry && entry.place === place && (mentions.length === 0 || mentions.some(isMentioned));
    this.hasPruned ||= Boolean(isBlamed);
    return Boolean(isBlamed);
  }

  rules(rules: ToolRules): ToolRules {
    const kept = <Rule extends Placed & { path: FieldPath }>(all: readonly Rule[]): Rule[] =>
      all.filter((rule) => !this.blames(rule, rule.path));
    const { wait, paginate, confirm, contentType, hide } = rules;
    const pruned = {
      ...rules,
      args: this.#arguments(rules.args),
      encode: kept(rules.encode),
      fixed: kept(rules.fixed),
      add: kept(rules.add),
      hide: hide && kept(hide),
      allow: rules.allow?.filter((rule) => !this.blames(rule, 'allow')),
      audit: rules.audit?.filter((entry) => !this.blames(entry, `audit: ${entry.name}`)),
    };
    if (this.hasPruned) return pruned;
    const followUps = wait ? [wait.poll, wait.cancel].flatMap((each) => (each ? [each, ...each.with] : [])) : [];
    const { result, origins } = rules;
    const isMissed = (entry: string): boolean =>
      this.blames({ place: origins?.redactPlaces?.[entry] ?? '' }, 'redact:');
    return {
      ...pruned,
      result: {
        ...result,
        redact: result.redact?.filter((entry) => !isMissed(entry)),
        ok: this.blames(result.ok ?? undefined, 'ok:') ? undefined : result.ok,
      },
      wait: [wait, ...followUps].some((entry) => this.blames(entry)) ? undefined : wait,
      paginate: this.blames(paginate) ? undefined : paginate,
      // A general question stays on its line, where blaming it again would never end.
      confirm: confirm && confirm.question !== true && this.blames(confirm) ? { ...confirm, question: true } : confirm,
      contentType: this.blames(contentType) ? undefined : contentType,
    };
  }

  mapping(mapping: Mapping): Mapping {
    return {
      ...mapping,
      include: mapping.include?.filter((rule) => !this.blames(rule, rule.selector)),
      exclude: mapping.exclude.filter((rule) => !this.blames(rule, rule.selector)),
      resources: mapping.resources.filter((resource) => !this.blames(resource)),
      defaults: this.hasPruned ? mapping.defaults : this.rules(mapping.defaults),
      groups: mapping.groups.map(({ match, rules }) => ({
        match: match.filter((rule) => !this.blames(rule, rule.selector)),
        rules: this.hasPruned ? rules : this.rules(rules),
      })),
      tools: mapping.tools
        .filter(({ name, rules }) => this.hasPruned || !this.blames(rules, name))
        .map((tool) => (this.hasPruned ? tool : { ...tool, rules: this.rules(tool.rules) })),
      stepsTools: mapping.stepsTools.filter(({ name, rules }) => this.hasPruned || !this.blames(rules, name)),
    };
  }

  #arguments(all: readonly ArgumentRule[]): ArgumentRule[] {
    return all
      .filter((rule) => !this.blames(rule, ...rule.paths, [rule.name]))
      .map((rule) => ({ ...rule, args: rule.args && this.#arguments(rule.args) }));
  }
}

function attempt<T>(work: () => T): T | SetupError {
  try {
    return work();
  } catch (error) {
    if (error instanceof SetupError) return error;
    throw error;
  }
}

/** Reports each entry for which `check` throws. Gives the rules without them, unless nothing sound is left. */
function soundRules(
  written: ToolRules,
  check: (rules: ToolRules) => unknown,
  onStale: (error: SetupError) => void,
): ToolRules | undefined {
  for (let rules = written; ; ) {
    const outcome = attempt(() => check(rules));
    if (!(outcome instanceof SetupError)) return rules;
    // Taking an entry out can leave a required field or a placeholder unfilled, which is not the mapping's fault.
    const isKnockOn = rules !== written && outcome instanceof MissingArgument;
    if (!isKnockOn) onStale(outcome);
    const pruner = new Pruner(outcome);
    const pruned = pruner.rules(rules);
    if (!pruner.hasPruned && !(isKnockOn && rules.rest !== 'keep')) return undefined;
    rules = { ...pruned, examples: undefined, ...(!pruner.hasPruned && { rest: 'keep' }) };
  }
}

function soundPartOf(mapped: MappedTool, source: ToolSource, onStale: OnStale): MappedTool | undefined {
  const name = withPrefix(source.prefix, mapped.name);
  const check = (rules: ToolRules): unknown =>
    checkMappedTool(new ConvertedTool(name, findOperation(mapped.operation, source), source, rules));
  const rules = soundRules(mapped.rules, check, (error) => onStale(error, name));
  return rules && { ...mapped, rules };
}

/** Reports the stale entries of every step. Later steps depend on earlier ones, so only a wholly sound tool is kept. */
function isSound(written: MappedSteps, source: ToolSource, onStale: OnStale): boolean {
  const name = withPrefix(source.prefix, written.name);
  const whole = attempt(() => checkStepsTool(new StepsTool(name, written, source)));
  if (!(whole instanceof SetupError)) return true;
  onStale(whole, name);
  for (const step of written.steps)
    soundRules(
      step.rules,
      (rules) => checkStep(stepOf(name, { ...step, rules }, source)),
      (error) => onStale(error, name),
    );
  return false;
}

/** Like `buildTools`, but it reports every entry that does not fit and builds the rest. */
export function buildSoundTools(service: Service, rules: ServiceRules, onStale: OnStale): ServiceTools {
  const whole = attempt(() => buildTools(service, rules));
  if (!(whole instanceof SetupError)) return whole;
  const bare = buildTools(service, { ...rules, login: undefined, mapping: { ...NO_MAPPING, include: [] } });
  const source = { ...bare.source, ...rules };
  const { tools: written, stepsTools: writtenSteps, resources } = rules.mapping;
  const tools = written.flatMap((mapped) => soundPartOf(mapped, source, onStale) ?? []);
  const stepsTools = writtenSteps.filter((each) => isSound(each, source, onStale));
  const kept = new Set([...tools, ...stepsTools].map((sound) => sound.rules));
  const isStale = (tool: string): boolean =>
    [...written, ...writtenSteps].some(({ name, rules: own }) => name === tool && !kept.has(own));
  let current: ServiceRules = {
    ...rules,
    mapping: { ...rules.mapping, tools, stepsTools, resources: resources.filter(({ tool }) => !isStale(tool)) },
  };
  for (;;) {
    const outcome = attempt(() => buildTools(service, current));
    if (!(outcome instanceof SetupError)) return outcome;
    onStale(outcome);
    const pruner = new Pruner(outcome);
    const { login } = current;
    if (login && [login, ...login.with].some((entry) => pruner.blames(entry)))
      current = { ...current, login: undefined };
    else current = { ...current, mapping: pruner.mapping(current.mapping) };
    if (!pruner.hasPruned) return bare;
  }
}
