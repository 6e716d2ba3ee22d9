import { type InputPlan, planInput } from '../mapping/input-plan.js';
import { mergeDefaults } from '../mapping/merge-defaults.js';
import { type FixedRule, type FollowUpRules, NO_RULES, type ToolRules } from '../mapping/rules.js';
import { SetupError } from '../model/errors.js';
import type { FieldPath } from '../model/field-path.js';
import type { JsonSchema, Operation } from '../model/operation.js';
import { findOperation, type ToolSource } from './tool-source.js';

/** An operation with the plan for filling its input. */
export interface RequestRecipe {
  operation: Operation;
  plan: InputPlan;
  contentType: string | undefined;
}

function suppliedPaths({ settings, computedHeaders, login }: ToolSource): FieldPath[] {
  return [
    ...Object.keys(settings.headers).map((name) => ['header', name]),
    ...[...computedHeaders, ...(login?.set ?? [])].map(({ path }) => path),
  ];
}

function inputOf(
  operation: Operation,
  { contentType }: ToolRules,
): { input: JsonSchema; contentType: string | undefined } {
  const input = operation.input();
  if (!contentType) return { input, contentType };
  try {
    return { input: operation.input(contentType.name), contentType: contentType.name };
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    if (contentType.isDefault) return { input, contentType: undefined };
    throw new SetupError(error.reason, { place: contentType.place, remedy: error.remedy });
  }
}

export function recipeFor(source: ToolSource, operation: Operation, rules: ToolRules): RequestRecipe {
  const { input, contentType } = inputOf(operation, rules);
  return { operation, contentType, plan: planInput(source.normaliser.shapeOf(input), rules, suppliedPaths(source)) };
}

/**
 * The recipe of a poll, a cancellation or a login. It takes no arguments. Fixed values from `defaults` go with it,
 * and so do `inherited` ones.
 */
export function followUpRecipe(
  source: ToolSource,
  followUp: FollowUpRules,
  inherited: readonly FixedRule[] = [],
): RequestRecipe {
  const operation = findOperation({ selector: followUp.operation, place: followUp.place }, source.service.operations);
  const { fixed, add } = source.mapping.defaults;
  const defaults = mergeDefaults(
    { ...NO_RULES, fixed, add },
    { ...NO_RULES, fixed: inherited.map((rule) => ({ ...rule, isDefault: true })) },
    operation,
  );
  return recipeFor(
    source,
    operation,
    mergeDefaults(defaults, { ...NO_RULES, place: followUp.place, fixed: followUp.with, rest: 'drop' }, operation),
  );
}
