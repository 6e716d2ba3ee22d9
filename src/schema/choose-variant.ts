import { isObject, type WireValue } from '../model/json.js';
import { expectedOf } from './constraints.js';
import type { Issue, Verdict } from './issue.js';
import { outlineOf } from './outline.js';
import { NEVER, type Shape, typeOf, type Union } from './shape.js';

type Visit = (value: WireValue, shape: Shape) => Verdict;

interface Trial extends Verdict {
  variant: Shape;
  /** Given fields that belong to other variants. */
  foreign: string[];
}

/** Whether a variant declares or requires a field. */
export function mentions(variant: Shape, name: string): boolean {
  const { fields, required } = outlineOf(variant).parts;
  return fields.has(name) || required.includes(name);
}

function foreignFields({ value, variant }: Trial, trials: readonly Trial[], owner: Shape): string[] {
  if (!isObject(value)) return [];
  const isOpen = Boolean(outlineOf(variant).parts.extra);
  const belongsTo = (other: Trial, name: string): boolean => {
    const { fields, required } = outlineOf(other.variant).parts;
    if (other.issues.length === 0 && required.includes(name)) return true;
    return !isOpen && fields.has(name) && !owner.parts.fields.has(name);
  };
  return Object.keys(value).filter(
    (name) =>
      !mentions(variant, name) &&
      !owner.parts.required.includes(name) &&
      trials.some((other) => belongsTo(other, name)),
  );
}

/** Lower is closer: the right type first, then the right tag, then the fewest stray fields and faults. */
function distance({ issues, foreign }: Trial): number {
  const wrongType = issues.some(({ path }) => path.length === 0);
  const wrongTag = issues.some((issue) => issue.kind === 'invalid' && issue.listed && issue.path.length === 1);
  return (wrongType ? 1e6 : 0) + (wrongTag ? 1e4 : 0) + foreign.length * 100 + issues.length;
}

function explain(value: WireValue, trials: readonly Trial[], owner: Shape): readonly Issue[] {
  const closest = trials.reduce((best, trial) => (distance(trial) < distance(best) ? trial : best));
  const outline = outlineOf(owner);
  if (closest.issues.some(({ path }) => path.length === 0)) {
    const ofSameType = trials.filter(({ variant }) => outlineOf(variant).admits(typeOf(value)));
    const [only] = ofSameType;
    if (only && ofSameType.length === 1 && !outlineOf(only.variant).facts.enum) return only.issues;
    const faults = trials.flatMap(({ issues }) =>
      issues.flatMap((issue) => (issue.kind === 'invalid' && issue.path.length === 0 ? issue.expected : [])),
    );
    return [
      {
        path: [],
        kind: 'invalid',
        expected: [...new Set(faults)].slice(0, 30).join(' or '),
        got: value,
        listed: outline.facts.enum !== undefined,
      },
    ];
  }
  const given = isObject(closest.value) ? Object.keys(closest.value) : [];
  const own = given.filter((name) => mentions(closest.variant, name));
  const excluded = closest.foreign.map((name): Issue => ({ path: [name], kind: 'excluded', others: own.slice(0, 4) }));
  const rivals = trials.filter((trial) => trial !== closest && distance(trial) === distance(closest));
  const widened = closest.issues.flatMap((issue): Issue[] => {
    const [name] = issue.path;
    if (issue.path.length !== 1 || typeof name !== 'string') return [issue];
    if (issue.kind === 'unknown' && closest.foreign.includes(name)) return [];
    const field = outline.parts.fields.get(name);
    const expected = field ? expectedOf(outlineOf(field)) : '';
    if (issue.kind === 'invalid' && issue.listed && trials.every((trial) => distance(trial) >= 1e4))
      return [{ ...issue, expected }];
    if (issue.kind !== 'missing') return [issue];
    if (outline.parts.required.includes(name)) return [{ ...issue, expected }];
    const others = rivals.flatMap(
      (rival) => rival.issues.find((other) => other.kind === 'missing' && other.path.length === 1)?.path ?? [],
    );
    return [{ ...issue, expected, others: [...new Set(others.map(String))].filter((other) => other !== name) }];
  });
  return [...widened, ...excluded];
}

/**
 * Fits a value to one variant. Real `oneOf` variants often overlap, so fitting several is no fault; mixing the
 * fields of several is.
 */
export function chooseVariant(
  value: WireValue,
  { variants, exclusive, condition }: Union,
  owner: Shape,
  visit: Visit,
): Verdict {
  if (condition) {
    const test = visit(value, condition);
    const branch = variants[test.issues.length === 0 && test.value === value ? 0 : 1] ?? NEVER;
    return branch === NEVER ? forbidden(value, condition) : visit(value, branch);
  }
  // A scalar has no fields to mix, so the first variant that takes it as it is settles the matter.
  for (const variant of typeof value === 'object' ? [] : variants) {
    const verdict = variant.admits(typeOf(value)) ? visit(value, variant) : undefined;
    if (verdict?.issues.length === 0 && verdict.value === value) return verdict;
  }
  const trials = variants.map((variant): Trial => {
    const verdict = visit(value, variant);
    return { value: verdict.value, issues: verdict.issues, variant, foreign: [] };
  });
  for (const trial of trials) trial.foreign = foreignFields(trial, trials, owner);
  const fitting = trials.filter(({ issues }) => issues.length === 0);
  const unmixed = fitting.filter(({ foreign }) => foreign.length === 0);
  for (const candidates of exclusive ? [unmixed] : [unmixed, fitting]) {
    const chosen =
      candidates.find((trial) => trial.value === value) ??
      candidates.find((trial) => !Array.isArray(trial.value)) ??
      candidates[0];
    if (chosen) return chosen;
  }
  return { value, issues: explain(value, trials, owner) };
}

function forbidden(value: WireValue, condition: Shape): Verdict {
  const [first, ...others] = condition.parts.required;
  if (first !== undefined) return { value, issues: [{ path: [first], kind: 'excluded', others }] };
  return {
    value,
    issues: [
      {
        path: [],
        kind: 'invalid',
        expected: `anything but ${expectedOf(outlineOf(condition))}`,
        got: value,
        listed: true,
      },
    ],
  };
}
