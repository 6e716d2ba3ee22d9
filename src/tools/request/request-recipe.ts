import { type InputPlan, planInput } from '../../mapping/input-plan.js';
import { mergeDefaults } from '../../mapping/merge-defaults.js';
import { type FixedRule, type FollowUpRules, NO_RULES, type PathRule, type ToolRules } from '../../mapping/rules.js';
import { SetupError } from '../../model/errors.js';
import { type FieldPath, startsWith } from '../../model/field-path.js';
import type { Boundaries, JsonSchema, Operation } from '../../model/operation.js';
import { reads } from '../../model/reading.js';
import { overlay, setRequired } from '../../schema/overlay.js';
import { ANY } from '../../schema/shape.js';
import { findOperation, type RecipeSource } from '../tool-source.js';

/** An operation with the plan for filling its input. */
export interface RequestRecipe {
  operation: Operation;
  plan: InputPlan;
  contentType: string | undefined;
  boundaries: Boundaries | undefined;
}

function suppliedPaths({ settings, computedHeaders, login }: RecipeSource): FieldPath[] {
  if (!login && computedHeaders.length + Object.keys(settings.headers).length === 0) return [];
  return [
    ...Object.keys(settings.headers).map((name) => ['header', name]),
    ...[...computedHeaders, ...(login?.set ?? [])].map(({ path }) => path),
  ];
}

function inputOf(
  operation: Operation,
  { contentType }: ToolRules,
  boundaries: Boundaries | undefined,
): { input: JsonSchema; contentType: string | undefined } {
  const input = operation.input(undefined, boundaries);
  if (!contentType) return { input, contentType };
  if (contentType.isDefault && operation.offers?.(contentType.name) === false) return { input, contentType: undefined };
  try {
    return { input: operation.input(contentType.name, boundaries), contentType: contentType.name };
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    if (contentType.isDefault) return { input, contentType: undefined };
    throw new SetupError(error.reason, { place: contentType.place, remedy: error.remedy });
  }
}

export function recipeFor(
  source: RecipeSource,
  operation: Operation,
  rules: ToolRules,
  boundaries?: Boundaries,
): RequestRecipe {
  const { input, contentType } = inputOf(operation, rules, boundaries);
  return {
    operation,
    contentType,
    boundaries,
    plan: planInput(source.normaliser.shapeOf(input), rules, suppliedPaths(source)),
  };
}

/** An idempotency key belongs to the call that starts a job, and a resumed wait has no arguments. */
export function goesWithFollowUps({ path, source }: FixedRule): boolean {
  const isLasting = source.kind === 'literal' || (source.kind === 'from' && !reads(source.expression, 'args'));
  return isLasting && (path[0] === 'header' || path[0] === 'cookie');
}

/**
 * The recipe of a poll, a cancellation or a login. It takes no arguments. Fixed values and codecs from `defaults` go
 * with it, and so do the fixed headers and cookies of the tool that it follows.
 */
export function followUpRecipe(
  source: RecipeSource,
  followUp: FollowUpRules,
  defaultsFor: (operation: Operation) => ToolRules,
  tool: ToolRules = NO_RULES,
): RequestRecipe {
  const operation = findOperation({ selector: followUp.operation, place: followUp.place }, source);
  const asDefault = <Rule extends PathRule>(rule: Rule): Rule => ({ ...rule, isDefault: true });
  const inherited = tool.fixed.filter(goesWithFollowUps).map(asDefault);
  const codecs = tool.encode.filter(({ path }) => inherited.some((rule) => startsWith(path, rule.path))).map(asDefault);
  const { fixed, add, encode } = defaultsFor(operation);
  const defaults = mergeDefaults(
    { ...NO_RULES, fixed, add, encode },
    { ...NO_RULES, fixed: inherited, encode: codecs },
    operation,
  );
  return recipeFor(
    source,
    operation,
    mergeDefaults(defaults, { ...NO_RULES, place: followUp.place, fixed: followUp.with, rest: 'drop' }, operation),
  );
}

/** The plan under which these fields may hold anything, or be absent. */
export function withUnchecked(plan: InputPlan, paths: readonly FieldPath[]): InputPlan {
  const outer = paths.reduce(
    (shape, path) =>
      setRequired(
        overlay(shape, path, () => ANY),
        path,
        false,
      ),
    plan.outer,
  );
  return { ...plan, outer };
}
