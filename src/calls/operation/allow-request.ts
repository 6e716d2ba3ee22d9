import { type AllowRule, NO_RULES } from '../../mapping/rules.js';
import { EACH, type FieldPath, startsWith } from '../../model/field-path.js';
import { isObject, type Json, type JsonObject, quoteBigIntegers, type WireValue } from '../../model/json.js';
import type { Request } from '../../model/operation.js';
import { fieldsRead } from '../../model/reading.js';
import type { Binding, Scope } from '../../schema/binding.js';
import { outlineOf } from '../../schema/outline.js';
import { valueAt } from '../../schema/value-paths.js';
import { readsArguments, requireAllowed } from '../../tools/allow.js';
import { ConvertedTool } from '../../tools/converted-tool.js';
import type { Call } from '../call.js';

/** A nested value with the flat names of its inside added. */
function withFlatNames(value: Json, inner: Binding['inner']): Json {
  if (inner && inner.listDepth > 0 && Array.isArray(value))
    return value.map((item) => withFlatNames(item, { ...inner, listDepth: inner.listDepth - 1 }));
  return inner && isObject(value) ? { ...value, ...argumentsIn(value, inner.scope.bindings) } : value;
}

/** The value of a path in every item of a list is that of the first item, since one argument filled them all. */
function argumentsIn(request: WireValue, bindings: readonly Binding[]): JsonObject {
  return Object.fromEntries(
    bindings.map(({ name, paths: [path], inner, shape }) => {
      const inFirstItem = path.map((step) => (step === EACH ? 0 : step));
      const sent = valueAt(request, inFirstItem);
      // The service applies its own default to a field that is left out.
      const value = sent === undefined ? (outlineOf(shape).facts.default ?? null) : quoteBigIntegers(sent);
      return [name, withFlatNames(value, inner)];
    }),
  );
}

/**
 * The arguments that a rule reads. A rule from `defaults` or a group is written for the operation's automatic tool, and
 * must hold as well where a tool renames that argument, fixes its field, or fills it from a step.
 */
function bindingsRead(rule: AllowRule, tool: ConvertedTool, scope: Scope): Binding[] {
  const names = fieldsRead(rule, 'args');
  const named = ({ bindings }: Scope): Binding[] =>
    bindings.filter(({ name }) => names.includes(name) || names.includes(''));
  const own = named(scope);
  if (rule.isOfSteps || names.every((name) => own.some((binding) => binding.name === name))) return own;
  return [...named(tool.automaticScope), ...own];
}

/**
 * Refuses a request that breaks a rule over `args`. They are read back from the request, so no way of writing them gets
 * past a rule. One that reads an `unknown` field is left for when the request is sent.
 */
export function allowRequest(
  { tool, call, values }: { tool: ConvertedTool; call: Call; values: { args: JsonObject } },
  request: WireValue,
  scope: Scope,
  unknown: readonly FieldPath[] = [],
): void {
  const isUnknown = ({ paths: [path] }: Binding): boolean =>
    unknown.some((other) => startsWith(path, other) || startsWith(other, path));
  const mayNotRun = unknown.some((path) => path.length === 0);
  for (const rule of tool.allow ?? []) {
    const bindings = readsArguments(rule) ? bindingsRead(rule, tool, scope) : [];
    if (!rule.isOfSteps && (mayNotRun || bindings.some(isUnknown))) continue;
    const args = { ...values.args, ...argumentsIn(request, bindings) };
    requireAllowed(tool.name, [rule], call.applicant, args);
  }
}

/** Refuses a request that polls or cancels a job, if it breaks a rule that a group has for its operation. */
export function allowFollowUp(
  { tool, call }: { tool: ConvertedTool; call: Call },
  purpose: 'poll' | 'cancel',
  request: Request,
): void {
  const rules = tool.allowOfFollowUp(purpose);
  const operation = tool.waitRecipes[purpose]?.operation;
  if (!operation || rules.length === 0) return;
  const { bindings } = new ConvertedTool(tool.name, operation, tool.source, NO_RULES).flattened.scope;
  requireAllowed(operation.id, rules, call.applicant, argumentsIn({ ...request }, bindings));
}
