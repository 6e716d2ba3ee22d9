import { isOwnArgument } from '../mapping/declare-arguments.js';
import { isInGroup } from '../mapping/merge-defaults.js';
import { placeholdersOf } from '../mapping/placeholders.js';
import { expressionsOf } from '../mapping/read-steps.js';
import type { Mapping, Placed, ToolRules } from '../mapping/rules.js';
import { SetupError } from '../model/errors.js';
import { fieldsRead } from '../model/reading.js';
import { suggest } from '../model/suggest.js';
import type { Binding } from '../schema/binding.js';
import { checkCompared } from './check-compared.js';
import { checkInnerFields } from './check-inner-fields.js';
import type { ConvertedTool } from './converted-tool.js';
import { StepsTool } from './steps/steps-tool.js';

// A misspelled argument is null, so `args.forse != true` would always hold, and `audit` would record nothing.

type ServiceTool = ConvertedTool | StepsTool;
type Mention = Placed & { key: string; name: string };

function mentionsIn({ allow = [], audit = [] }: ToolRules): Mention[] {
  const inRules = allow.flatMap((rule) =>
    fieldsRead(rule, 'args').map((name) => ({ place: rule.place, key: 'allow', name })),
  );
  return [...inRules.filter(({ name }) => name), ...audit.map((entry) => ({ ...entry, key: 'audit' }))];
}

/** `withAutomatic` adds the arguments that its operations have without an entry, which `allow` can read too. */
function argumentsOf(tool: ServiceTool, withAutomatic: boolean): Binding[] {
  try {
    const calls = tool instanceof StepsTool ? tool.steps.map(({ mapped }) => mapped) : [tool];
    const scopes = [tool.flattened.scope, ...(withAutomatic ? calls.map((call) => call.automaticScope) : [])];
    return scopes.flatMap(({ bindings }) => bindings);
  } catch (error) {
    // A broken operation is reported by name when the tools are listed.
    if (error instanceof SetupError) return [];
    throw error;
  }
}

function checkMentions(rules: ToolRules, toolsOf: () => readonly ServiceTool[], owner?: string): void {
  for (const { place, key, name } of mentionsIn(rules)) {
    const tools = toolsOf();
    const namesOf = (tool: ServiceTool): string[] =>
      argumentsOf(tool, owner === undefined && key === 'allow').map((each) => each.name);
    if (tools.length === 0 || tools.some((tool) => namesOf(tool).includes(name))) continue;
    throw new SetupError(`${key}: ${name} is not an argument of ${owner ?? 'any tool that this is for'}`, {
      place,
      remedy: suggest(name, new Set(tools.flatMap(namesOf))),
    });
  }
  const bindingsOf = (name: string): Binding[] =>
    toolsOf()
      .flatMap((tool) => argumentsOf(tool, owner === undefined))
      .filter((each) => each.name === name);
  for (const rule of rules.allow ?? []) {
    checkCompared(rule, (name) => bindingsOf(name).map(({ shape }) => shape));
    checkInnerFields(rule, bindingsOf);
  }
}

function namesRead(rules: ToolRules): string[] {
  const question = rules.confirm?.question;
  return [
    ...expressionsOf({ rules }).flatMap((expression) => fieldsRead(expression, 'args')),
    ...(rules.allow ?? []).flatMap((rule) => fieldsRead(rule, 'args')),
    ...(rules.audit ?? []).map(({ name }) => name),
    ...(typeof question === 'string' ? placeholdersOf(question) : []),
  ];
}

/** Without `to`, `limit: {maximum: 10}` bounds no field, although it looks as if it did. */
function checkOwnArgumentsRead({ args }: ToolRules, readers: readonly ToolRules[]): void {
  for (const { name, place } of args.filter(isOwnArgument)) {
    if (readers.flatMap(namesRead).some((read) => read === name || read === '')) continue;
    throw new SetupError(`${name} fills no field, and nothing reads it`, {
      place,
      remedy: `Give a path under \`to\`, or read it as args.${name}.`,
    });
  }
}

/** Refuses an `allow` or `audit` that names no argument, and an argument without `to` that nothing reads. */
export function checkArgumentsRead({ defaults, groups, tools: entries }: Mapping, tools: readonly ServiceTool[]): void {
  const layers = [defaults, ...groups.map(({ rules }) => rules)];
  for (const tool of tools) checkMentions(tool.ownRules, () => [tool], tool.name);
  checkMentions(defaults, () => tools);
  for (const group of groups) {
    const isCovered = (tool: ServiceTool): boolean =>
      tool instanceof StepsTool ? tool.steps.some(({ mapped }) => isCovered(mapped)) : isInGroup(tool.operation, group);
    checkMentions(group.rules, () => tools.filter(isCovered));
  }
  for (const { rules } of entries) checkOwnArgumentsRead(rules, [rules, ...layers]);
  for (const layer of layers) checkOwnArgumentsRead(layer, [...layers, ...entries.map(({ rules }) => rules)]);
}
