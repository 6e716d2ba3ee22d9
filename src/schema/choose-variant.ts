import { asText, getOwn, isObject, type WireValue } from '../model/json.js';
import { expectedOf } from './constraints.js';
import { mentions, type TaggedVariants, taggedVariantsOf, tagValuesOf, variantsAt } from './exclusions.js';
import type { Issue, Verdict } from './explain.js';
import { outlineOf } from './outline.js';
import { NEVER, type Shape, typeOf, type Union } from './shape.js';

type Visit = (value: WireValue, shape: Shape) => Verdict;

interface Trial extends Verdict {
  variant: Shape;
  /** Given fields that belong to other variants. */
  foreign: string[];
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

/** Adds to the issues of a value the tag values that their fields go with. */
function withTags(issues: readonly Issue[], value: WireValue, tagged: TaggedVariants): Issue[] {
  const given = isObject(value) ? getOwn(value, tagged.tag) : undefined;
  const chosen = given === undefined ? '' : asText(given);
  return issues.map((issue) => {
    const holders = issue.path.reduce<TaggedVariants | undefined>(variantsAt, tagged);
    if (!holders || issue.goesWith || issue.kind === 'invalid' || holders.variants.length === tagged.variants.length)
      return issue;
    const isOfChosen = holders.variants.some(({ values }) => values.includes(chosen));
    if (isOfChosen !== (issue.kind === 'missing')) return issue;
    const values = isOfChosen ? chosen : tagValuesOf(holders);
    return { ...issue, goesWith: { tag: tagged.tag, stepsUp: issue.path.length, values } };
  });
}

function followCondition(value: WireValue, { variants, isUnsure }: Union, condition: Shape, visit: Visit): Verdict {
  const [met = NEVER, unmet = NEVER] = variants;
  const follow = (branch: Shape): Verdict => (branch === NEVER ? forbidden(value, condition) : visit(value, branch));
  const test = visit(value, condition);
  if (test.issues.length > 0 || test.value !== value) return follow(unmet);
  const verdict = follow(met);
  const otherwise = isUnsure && verdict.issues.length > 0 ? follow(unmet) : undefined;
  return otherwise?.issues.length === 0 ? otherwise : verdict;
}

/**
 * Fits a value to one variant. Real `oneOf` variants often overlap, so fitting several is no fault. Mixing their
 * fields is one, if a tag names the variant or the value then fits several.
 */
export function chooseVariant(value: WireValue, union: Union, owner: Shape, visit: Visit): Verdict {
  const { variants, exclusive, condition } = union;
  if (condition) return followCondition(value, union, condition, visit);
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
  const tagged = taggedVariantsOf(union);
  const unrepaired = fitting.filter((trial) => trial.value === value);
  const [only, second] = unrepaired.length > 0 ? unrepaired : fitting;
  if (only && !second && !tagged) return only;
  const issues = explain(value, trials, owner);
  return { value, issues: tagged ? withTags(issues, value, tagged) : issues };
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
