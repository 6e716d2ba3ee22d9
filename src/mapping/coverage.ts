import { SetupError } from '../model/errors.js';
import { EACH, type FieldPath, pathToString, startsWith } from '../model/field-path.js';
import { fieldsOf, isStructure, outlineOf } from '../schema/outline.js';
import type { Shape } from '../schema/shape.js';
import type { ResolvedArgument } from './declare-arguments.js';
import type { PathRule, ToolRules } from './rules.js';

const MAX_DEPTH = 16;

/** A field or a placeholder needs an argument, and the mapping gives it none. */
export class MissingArgument extends SetupError {}

/** The arguments that take a value as it is, at any depth. */
export function leavesOf(args: readonly ResolvedArgument[]): ResolvedArgument[] {
  return args.flatMap((argument) => (argument.args ? leavesOf(argument.args) : [argument]));
}

export function checkOverlaps(
  args: readonly ResolvedArgument[],
  fixed: readonly PathRule[],
  hidden: readonly PathRule[],
): void {
  const claims = leavesOf(args).flatMap(({ rule, paths }) => paths.map((path) => ({ rule, path })));
  for (const { rule, path } of claims) {
    const owner = [...fixed, ...hidden].find((other) => startsWith(path, other.path));
    if (!owner) continue;
    const how = fixed.includes(owner) ? 'fixed' : 'hidden';
    throw new SetupError(`${rule.name} fills ${pathToString(path)}, but ${pathToString(owner.path)} is ${how}`, {
      place: rule.place,
      remedy: `Remove one of the two, or name the ${how} fields one by one.`,
    });
  }
}

interface Coverage {
  args: readonly ResolvedArgument[];
  fixed: readonly PathRule[];
  hidden: readonly PathRule[];
  rules: ToolRules;
}

/** Refuses a mapping that hides or drops a field without which no call could succeed. */
export function checkCoverage(outer: Shape, { args, fixed, hidden, rules }: Coverage): void {
  const drops = rules.rest === 'drop';
  if (!drops && hidden.length === 0) return;
  const filled = [...leavesOf(args).flatMap(({ paths }) => paths), ...fixed.map(({ path }) => path)];
  const listed = (all: readonly ResolvedArgument[]): FieldPath[] =>
    all.flatMap((each) => (each.args ? [...each.paths, ...listed(each.args)] : []));
  const isFilled = (path: FieldPath): boolean => filled.some((other) => startsWith(path, other));
  const leadsToFilled = (path: FieldPath): boolean => filled.some((other) => startsWith(other, path));

  const visit = (shape: Shape, path: FieldPath, isRequired: boolean): void => {
    const outline = outlineOf(shape);
    if (isFilled(path) || shape.facts.withheld || outline.constant !== undefined || path.length > MAX_DEPTH) return;
    const hider = hidden.find((rule) => startsWith(path, rule.path));
    const isReached =
      leadsToFilled(path) ||
      (!drops && hidden.some((rule) => rule.path.length > path.length && startsWith(rule.path, path)));
    if (!isReached && (!isRequired || (!drops && !hider))) return;
    if (path.length === 0 || isStructure(outline) || (isReached && outline.has('object'))) {
      for (const [name, field] of fieldsOf(outline))
        visit(field, [...path, name], outline.parts.required.includes(name));
    } else if (isReached && outline.has('array')) {
      const steps = new Set(
        [...filled, ...hidden.map((rule) => rule.path)]
          .filter((other) => startsWith(other, path))
          .map((other) => other[path.length]),
      );
      const hasItems =
        !drops ||
        [...steps].some((step) => typeof step === 'number') ||
        listed(args).some((other) => startsWith(path, other));
      if (!hasItems && leavesOf(args).some(({ paths }) => paths.some((other) => startsWith(other, path)))) {
        throw new MissingArgument(`no argument gives the items of ${pathToString(path)}`, {
          place: rules.place,
          remedy: `Add one with to: "${pathToString(path)}[]" and args, or address one item as [0].`,
        });
      }
      for (const step of steps) {
        if (typeof step === 'number') visit(outline.itemAt(step), [...path, step], false);
        else if (step === EACH && outline.parts.items && (!drops || steps.size === 1))
          visit(outline.parts.items, [...path, step], false);
      }
    } else if (!isReached) {
      throw new (hider ? SetupError : MissingArgument)(
        `${pathToString(path)} is required, so it cannot be ${hider ? 'hidden' : 'dropped'}`,
        {
          place: hider?.place ?? rules.place,
          remedy: 'Give it a fixed value, or an argument.',
        },
      );
    }
  };
  visit(outer, [], true);
}
