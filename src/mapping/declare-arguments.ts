import { SetupError } from '../model/errors.js';
import { EACH, type FieldPath, pathToString } from '../model/field-path.js';
import type { DeclaredArgument } from '../schema/binding.js';
import { outlineOf } from '../schema/outline.js';
import { overlay, setRequired, shapeAt } from '../schema/overlay.js';
import { ANY, type Shape } from '../schema/shape.js';
import { fieldShape, literalFor } from './field-shape.js';
import { resolveRequestPath } from './resolve-path.js';
import { type ArgumentRule, OWN_ARGUMENTS } from './rules.js';

/** An argument whose paths are whole, and spelled as in the definition. */
export interface ResolvedArgument {
  rule: ArgumentRule;
  paths: readonly FieldPath[];
  /** How many of a path's first steps lead to the argument's scope. */
  scopeLength: number;
  args: readonly ResolvedArgument[] | undefined;
}

/** Whether it has no `to`. */
export function isOwnArgument({ paths }: ArgumentRule): boolean {
  return paths.some(([location]) => location === OWN_ARGUMENTS);
}

/** The shape with a field for each argument without `to`. No request carries those. */
export function withOwnArguments(shape: Shape, args: readonly ArgumentRule[]): Shape {
  return args
    .filter(isOwnArgument)
    .reduce((changed, { name }) => overlay(changed, [OWN_ARGUMENTS, name], () => ANY), shape);
}

export function resolveArgument(rule: ArgumentRule, shape: Shape, scope: FieldPath): ResolvedArgument {
  const written = rule.paths.map((path) => resolveRequestPath(shape, [...scope, ...path], rule.place));
  // `lines[]` and `lines` both mean the list.
  const paths = written.map((path) => (path.at(-1) === EACH ? path.slice(0, -1) : path));
  const [first = []] = paths;
  if (first.length === 1 && first[0] !== 'body') {
    throw new SetupError(`${pathToString(first)} is a location, not a field`, {
      place: rule.place,
      remedy: 'Name one of its fields.',
    });
  }
  const isList = written[0]?.at(-1) === EACH || outlineOf(shapeAt(shape, first) ?? ANY).has('array');
  const args = rule.args?.map((inner) => resolveArgument(inner, shape, isList ? [...first, EACH] : first));
  return { rule, paths, scopeLength: scope.length, args };
}

/** Applies an argument's own type, bounds and `required`. */
export function overrideArgument(shape: Shape, { rule, paths, args = [] }: ResolvedArgument): Shape {
  const overridden = paths.reduce((changed, path) => {
    const typed = overlay(changed, path, (field) => fieldShape(field, rule.keywords));
    return rule.required === false ? setRequired(typed, path, false) : typed;
  }, shape);
  return args.reduce(overrideArgument, overridden);
}

/** Takes a field out of flattening. A list of which single items are taken dissolves like an object. */
export function withhold(shape: Shape, path: FieldPath): Shape {
  const withheld = overlay(shape, path, (field) => field.withFacts({ withheld: true }));
  return path.reduce<Shape>(
    (changed, step, at) =>
      typeof step === 'number'
        ? overlay(changed, path.slice(0, at), (list) => list.withFacts({ positional: true }))
        : changed,
    withheld,
  );
}

function isRequiredAlong(shape: Shape, path: FieldPath, from: number): boolean {
  return path.every(
    (step, at) =>
      at < from ||
      typeof step !== 'string' ||
      outlineOf(shapeAt(shape, path.slice(0, at)) ?? ANY).parts.required.includes(step),
  );
}

/** The arguments as flattening takes them, and the shape without their fields. */
export function declareArguments(
  args: readonly ResolvedArgument[],
  shape: Shape,
): { declared: DeclaredArgument[]; rest: Shape } {
  let rest = shape;
  const declared = args.map(({ rule, paths, scopeLength, args: innerArgs }): DeclaredArgument => {
    const [first = [], ...others] = paths;
    const field = shapeAt(shape, first) ?? ANY;
    const inside = innerArgs && declareArguments(innerArgs, shape);
    rest = paths.reduce(withhold, rest);
    return {
      name: rule.name,
      paths: [first.slice(scopeLength), ...others.map((path) => path.slice(scopeLength))],
      shape: field,
      required: !rule.default && (rule.required ?? paths.some((path) => isRequiredAlong(shape, path, scopeLength))),
      default: rule.default && literalFor(rule.default, field, `the default of ${rule.name}`, rule.place),
      inner: inside && { declared: inside.declared, rest: shapeAt(inside.rest, first) ?? ANY },
    };
  });
  return { declared, rest };
}
