import { getOwn, isObject, setOwn, type WireObject, type WireValue } from '../model/json.js';
import { chooseVariant } from './choose-variant.js';
import { constraintFault, expectedOf } from './constraints.js';
import { addIssues, type Issue, MAX_ISSUES, type Verdict } from './explain.js';
import { outlineOf } from './outline.js';
import { compilePattern, PatternMatcher } from './pattern.js';
import { asNumberIfMeant, repairType } from './repair.js';
import { ANY, enumBinds, type Shape, typeOf } from './shape.js';

const NO_ISSUES: readonly Issue[] = [];
/** Unions and one-item lists can nest without the value getting any deeper. */
const MAX_STEPS_DEEP = 800;

const invalid = (got: WireValue, expected: string, listed = false): Verdict => ({
  value: got,
  issues: [{ path: [], kind: 'invalid', expected, got, listed }],
});

/** Other ways than base64 in which a caller may give bytes. */
export interface ByteSources {
  base64Of(text: string): string | undefined;
  /** What was expected in place of a text whose bytes cannot be had. */
  expectedFor(text: string): string | undefined;
}

/**
 * Repairs and validates in one walk, visiting only the types that the value touches. A value that fits is
 * never changed. One instance serves one call.
 */
export class Conformer {
  /** Nested unions would take exponential time if a value met the same union twice. */
  #unionVerdicts: Map<Shape, Map<WireValue, Verdict>> | undefined;
  #depth = 0;
  readonly #patterns = new PatternMatcher();
  /** Only `repair` sees nothing but a caller's own values, so only it may put a file in place of its name. */
  #takesSources = false;

  constructor(private readonly sources?: ByteSources) {}

  /** The walk takes patterns to match and runs them afterwards. It is repeated only if one did not. */
  check(value: WireValue, shape: Shape): Verdict {
    this.#patterns.forgetWaiting();
    let verdict = this.#start(value, shape);
    while (!this.#patterns.settle()) verdict = this.#start(value, shape);
    return verdict;
  }

  /** For a value that will be checked again as part of a whole. Its patterns wait until then, unless it is blank. */
  repair(value: WireValue, shape: Shape): Verdict {
    return isBlank(value) ? this.check(value, shape) : this.#start(value, shape, true);
  }

  #start(value: WireValue, shape: Shape, takesSources = false): Verdict {
    this.#takesSources = takesSources;
    this.#unionVerdicts = undefined;
    this.#depth = 0;
    return this.#visit(value, shape);
  }

  readonly #visit = (value: WireValue, shape: Shape): Verdict => {
    if ((shape === ANY && typeof value === 'string') || (value === null && shape.facts.nullable))
      return { value, issues: NO_ISSUES };
    if (this.#depth >= MAX_STEPS_DEEP) return invalid(value, 'a value that nests less deeply');
    this.#depth++;
    const verdict = shape.parts.unions.length > 0 ? this.#visitUnions(value, shape) : this.#visitOwn(value, shape);
    this.#depth--;
    return verdict;
  };

  #visitUnions(value: WireValue, shape: Shape): Verdict {
    this.#unionVerdicts ??= new Map();
    const verdicts = this.#unionVerdicts.get(shape) ?? new Map<WireValue, Verdict>();
    const known = verdicts.get(value);
    if (known) return known;
    // A union can list itself as a variant. This stand-in verdict ends that recursion.
    this.#unionVerdicts.set(shape, verdicts.set(value, invalid(value, 'another form')));
    let verdict = this.#visitOwn(value, shape);
    for (const union of shape.parts.unions) {
      if (verdict.issues.some(({ path }) => path.length === 0)) break;
      const chosen = chooseVariant(verdict.value, union, shape, this.#visit);
      verdict = { value: chosen.value, issues: verdict.issues.concat(chosen.issues).slice(0, MAX_ISSUES) };
    }
    verdicts.set(value, verdict);
    return verdict;
  }

  #visitOwn(given: WireValue, shape: Shape): Verdict {
    if (shape.isBytes && typeof given === 'string' && this.sources) {
      const base64 = this.#takesSources ? this.sources.base64Of(given) : undefined;
      if (base64 !== undefined) return { value: base64, issues: NO_ISSUES };
      const expected = this.sources.expectedFor(given);
      if (expected) return invalid(given, expected);
    }
    // A type that is only guessed gives way to those of the shape's variants.
    const isAdmitted = (shape.facts.guessed ? outlineOf(shape) : shape).admits(typeOf(given));
    const value = isAdmitted ? asNumberIfMeant(given, shape) : repairType(given, shape);
    if (value === undefined) return invalid(given, expectedOf(shape), shape.facts.enum !== undefined);
    let verdict: Verdict = { value, issues: NO_ISSUES };
    if (isObject(value)) verdict = this.#visitFields(value, shape);
    else if (Array.isArray(value)) {
      const wasWrapped = value !== given && value[0] === given;
      if (wasWrapped && shape.itemAt(0).has('array')) return invalid(given, expectedOf(shape));
      verdict = this.#visitItems(value, shape);
    }
    const fault =
      constraintFault(verdict.value, shape) ??
      (typeof value === 'string' ? this.#patternFault(value, shape) : undefined);
    if (fault === undefined) return verdict;
    const own = invalid(verdict.value, fault, enumBinds(shape.facts.enum, typeOf(value)));
    return { value: verdict.value, issues: [...own.issues, ...verdict.issues] };
  }

  #patternFault(text: string, { facts: { pattern, mappedPattern, enum: values } }: Shape): string | undefined {
    const regExp = pattern === undefined || values ? undefined : compilePattern(pattern);
    const outcome = regExp ? this.#patterns.outcomeOf(regExp, text) : 'matches';
    if (outcome === 'matches' || (outcome === 'unchecked' && pattern !== mappedPattern)) return undefined;
    const reason = { differs: '', slow: ' (the check ran out of time)', unchecked: ' (it is too large to check)' };
    return `text that matches ${pattern}${reason[outcome]}`;
  }

  #visitItems(list: WireValue[], shape: Shape): Verdict {
    const issues: Issue[] = [];
    let repaired = list;
    list.forEach((item, index) => {
      const verdict = this.#visit(item, shape.itemAt(index));
      addIssues(issues, index, verdict.issues);
      if (verdict.value === item) return;
      if (repaired === list) repaired = [...list];
      repaired[index] = verdict.value;
    });
    return { value: repaired, issues };
  }

  #visitFields(object: WireObject, shape: Shape): Verdict {
    const { fields, required, extra, aliases } = shape.parts;
    const issues: Issue[] = [];
    const repaired: WireObject = {};
    let changed = false;
    for (const [key, value] of Object.entries(object)) {
      const name = fields.has(key) ? key : (aliases?.get(key) ?? key);
      if (name !== key && Object.hasOwn(object, name)) issues.push({ path: [key], kind: 'excluded', others: [name] });
      const field = fields.get(name) ?? (outlineOf(shape).parts.fields.has(name) ? ANY : (extra ?? ANY));
      if (field === false) {
        addIssues(issues, key, [{ path: [], kind: 'unknown', known: [...outlineOf(shape).parts.fields.keys()] }]);
        setOwn(repaired, key, value);
        continue;
      }
      const verdict = this.#visit(value, field);
      const meansAbsent = isBlank(value) && verdict.issues.length > 0 && fields.has(name) && !required.includes(name);
      changed ||= meansAbsent || name !== key || verdict.value !== value;
      if (meansAbsent) continue;
      addIssues(issues, name, verdict.issues);
      setOwn(repaired, name, verdict.value);
    }
    issues.push(...presenceIssues(repaired, shape));
    return { value: changed ? repaired : object, issues };
  }
}

/** Models send these for arguments that they mean to leave out. */
export function isBlank(value: WireValue): boolean {
  return value === null || value === '';
}

function presenceIssues(object: WireObject, shape: Shape): Issue[] {
  const issues: Issue[] = [];
  const { required, groups = [], extra } = shape.parts;
  for (const name of required) {
    if (getOwn(object, name) !== undefined) continue;
    const field = outlineOf(shape).parts.fields.get(name);
    // A read-only field is required in replies only, and a closed object cannot hold an undeclared one.
    if (field ? field.facts.withheld : extra === false) continue;
    issues.push({ path: [name], kind: 'missing', expected: field ? expectedOf(outlineOf(field)) : '' });
  }
  for (const { fields, required: needsOne } of groups) {
    const [first, ...others] = fields.filter((name) => Object.hasOwn(object, name));
    if (first !== undefined && others.length > 0) issues.push({ path: [first], kind: 'excluded', others });
    if (first === undefined && needsOne)
      issues.push({ path: fields.slice(0, 1), kind: 'missing', expected: '', others: fields.slice(1) });
  }
  return issues;
}
