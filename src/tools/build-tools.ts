import type { MappedSteps, MappedTool } from '../mapping/rules.js';
import { NO_RULES, type ResourceRule } from '../mapping/rules.js';
import { isOffered } from '../mapping/selector.js';
import { SetupError } from '../model/errors.js';
import type { Operation } from '../model/operation.js';
import type { Service } from '../model/service.js';
import { suggest } from '../model/suggest.js';
import { Secrets } from '../privacy/secrets.js';
import { openStore } from '../store/open-store.js';
import { checkArgumentsRead } from './check-arguments-read.js';
import { checkReplyNames } from './check-reply-names.js';
import { checkSelectors } from './check-selectors.js';
import { checkDefaults, checkMappedTool, checkResource, checkStepsTool, overriddenCredentials } from './check-tools.js';
import { ConvertedTool } from './converted-tool.js';
import { withoutUnfiltered } from './fixed-filters.js';
import { withoutUnguardedParts } from './guarded-parts.js';
import { checkHashedArguments } from './hashed-arguments.js';
import { RenamedTools } from './renamed-tools.js';
import { connect } from './request/connect.js';
import type { RequestRecipe } from './request/request-recipe.js';
import { StepsTool } from './steps/steps-tool.js';
import type { Tool } from './tool.js';
import { automaticNames, BUILT_IN_NAMES, MAX_TOOL_NAME, TOOL_NAME, withPrefix } from './tool-names.js';
import { findOperation, movedEntries, type ServiceRules, type ToolSource } from './tool-source.js';

/** What one service offers. */
export interface ServiceTools {
  source: ToolSource;
  tools: readonly ConvertedTool[];
  stepsTools: readonly StepsTool[];
  resources: readonly (ResourceRule & { target: Tool })[];
  login: RequestRecipe | undefined;
  warnings: readonly string[];
}

function fullName({ prefix }: ToolSource, { name, rules }: MappedTool | MappedSteps): string {
  const full = withPrefix(prefix, name);
  if (TOOL_NAME.test(full) && !BUILT_IN_NAMES.includes(full)) return full;
  throw new SetupError(`a tool cannot be named ${full}`, {
    place: rules.place,
    remedy: `Use up to ${MAX_TOOL_NAME} letters, digits and _, prefix included, and not the name of a built-in tool.`,
  });
}

function mappedTools(source: ToolSource): ConvertedTool[] {
  return source.mapping.tools.map(
    (tool) => new ConvertedTool(fullName(source, tool), findOperation(tool.operation, source), source, tool.rules),
  );
}

export function selectedOperations(
  { mapping, prefix, service: { operations } }: ToolSource,
  warnings: string[],
): Operation[] {
  warnings.push(...checkSelectors(mapping, operations, prefix));
  return operations.filter((operation) => isOffered(operation, mapping));
}

/** Joins a definition and its mapping. Mapped tools are checked now; automatic ones are worked out when first used. */
export function buildTools(service: Service, rules: ServiceRules): ServiceTools {
  const { source, login } = connect(service, rules, rules.host ?? { secrets: new Secrets(), store: openStore() });
  const { mapping, prefix } = source;
  const warnings = [...service.warnings, ...mapping.warnings];
  const mapped = mappedTools(source);
  warnings.push(...movedEntries(source));
  const stepsTools = mapping.stepsTools.map((tool) => new StepsTool(fullName(source, tool), tool, source));
  warnings.push(...mapped.flatMap(checkMappedTool), ...stepsTools.flatMap(checkStepsTool));

  const replaced = new Set([...mapped.map(({ operation }) => operation), login?.operation]);
  const names = automaticNames(
    service.operations,
    prefix,
    [...stepsTools, ...mapped].map(({ name }) => name),
  );
  const automatic = selectedOperations(source, warnings)
    .filter((operation) => !replaced.has(operation))
    .map((operation) => new ConvertedTool(names.get(operation) ?? operation.id, operation, source, NO_RULES));
  const guarded = withoutUnguardedParts(automatic, mapped, mapping, warnings);
  const steps = stepsTools.flatMap(callsOf);
  checkDefaults(source, [...mapped, ...guarded, ...steps]);
  const tools = [...mapped, ...withoutUnfiltered(guarded, [...mapped, ...steps], mapping, warnings)];
  warnings.push(...overriddenCredentials(source), ...checkHashedArguments(mapping, [...stepsTools, ...tools]));

  const all = [...stepsTools, ...tools];
  checkArgumentsRead(mapping, all);
  checkReplyNames(source, all.flatMap(callsOf), stepsTools);
  const renamed = new RenamedTools(all);
  const resources = mapping.resources.map((resource) => {
    const target = renamed.find(withPrefix(prefix, resource.tool));
    const known = all.map(({ name }) => name.slice(withPrefix(prefix, '').length));
    if (!target)
      throw new SetupError(`there is no tool ${resource.tool}`, {
        place: resource.place,
        remedy: suggest(resource.tool, known),
      });
    checkResource(resource, target);
    return { ...resource, target };
  });
  return { source, tools, stepsTools, resources, login, warnings };
}

/** A tool that a service offers. */
export type ServiceTool = ConvertedTool | StepsTool;

export function isServiceTool(tool: Tool): tool is ServiceTool {
  return tool instanceof ConvertedTool || tool instanceof StepsTool;
}

export function toolsOf({ stepsTools, tools }: Pick<ServiceTools, 'stepsTools' | 'tools'>): ServiceTool[] {
  return [...stepsTools, ...tools];
}

/** The mapped operations that a tool calls: itself, those of its steps, or none for one that runs in this process. */
export function callsOf(tool: Tool): ConvertedTool[] {
  if (tool instanceof StepsTool) return tool.steps.map(({ mapped }) => mapped);
  return tool instanceof ConvertedTool ? [tool] : [];
}
