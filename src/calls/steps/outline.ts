import { hash } from 'node:crypto';
import type { FixedRule } from '../../mapping/rules.js';
import { pathToString } from '../../model/field-path.js';
import type { RequestRecipe } from '../../tools/request/request-recipe.js';
import type { ToolStep } from '../../tools/steps/step.js';
import type { StepsTool } from '../../tools/steps/steps-tool.js';

function ofFixed({ path, source }: FixedRule): unknown {
  const value = source.kind === 'from' ? source.expression.source : source.kind === 'literal' ? source.value : null;
  return [pathToString(path), source.kind, value];
}

function ofRecipe({ operation, plan }: RequestRecipe): unknown {
  const codecs = plan.encode.map(({ path, codec }) => [pathToString(path), codec.spec]);
  return [operation.id, plan.fixed.map(ofFixed), codecs, plan.locked.map((path) => pathToString(path))];
}

function ofStep({ name, when, each, mapped }: ToolStep): unknown {
  const { recipe, waitRecipes, redacted, rules } = mapped;
  const poll = waitRecipes.poll && ofRecipe(waitRecipes.poll);
  return [name, when?.source, each?.source, ofRecipe(recipe), poll, rules.result.select?.source, redacted];
}

/**
 * A digest of what decides which requests a tool's steps send, and what their saved results mean. A run that began
 * under another outline would be half the old task and half the new. Descriptions, limits and timing may change.
 */
export function outlineOf({ steps }: StepsTool): string {
  return hash('sha256', JSON.stringify(steps.map(ofStep)), 'base64url');
}
