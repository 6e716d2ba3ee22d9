import { type FieldPath, type PathStep, pathToString, startsWith } from '../model/field-path.js';
import { stringifyExact, type WireValue } from '../model/json.js';
import { suggest } from '../model/suggest.js';
import type { Binding, Complaint, Scope } from './binding.js';
import { clip } from './prose.js';

/** One way in which a value misses its shape. `others` are fields beside the one that `path` ends in. */
export type Issue = {
  path: FieldPath;
  /** The tag of a union, which is in the object `stepsUp` steps above the field, and the values with which the field goes. */
  goesWith?: { tag: string; stepsUp: number; values: string };
} & (
  | { kind: 'invalid'; expected: string; got: WireValue; listed?: boolean }
  | { kind: 'missing'; expected: string; others?: readonly string[] }
  | { kind: 'unknown'; known: readonly string[] }
  | { kind: 'excluded'; others: readonly string[] }
);

/** More would not help a caller, and a huge list of wrong items would cost memory. */
export const MAX_ISSUES = 50;

export interface Verdict {
  /** The same value when nothing was repaired. */
  value: WireValue;
  issues: readonly Issue[];
}

export function addIssues(into: Issue[], step: PathStep, issues: readonly Issue[]): void {
  for (const issue of issues) if (into.length < MAX_ISSUES) into.push({ ...issue, path: [step, ...issue.path] });
}

const MAX_ECHO = 100;

const append = (name: string, rest: FieldPath): string =>
  rest.length === 0 ? name : `${name}${pathToString(['_', ...rest]).slice(1)}`;

/** What a caller knows a field as: the argument that fills it, and the way on from there. */
export function argumentNameAt(scope: Scope, path: FieldPath): string | undefined {
  let owner: { binding: Binding; length: number } | undefined;
  for (const binding of scope.bindings) {
    for (const own of binding.paths)
      if (startsWith(path, own) && own.length > (owner?.length ?? -1)) owner = { binding, length: own.length };
  }
  if (!owner) {
    const below = scope.bindings
      .filter(({ paths }) => paths.some((own) => startsWith(own, path)))
      .map(({ name }) => name);
    return below.length > 0 ? `${below.slice(0, 4).join(' / ')}${below.length > 4 ? ' / …' : ''}` : undefined;
  }
  const { name, inner } = owner.binding;
  const rest = path.slice(owner.length);
  const inside =
    inner && rest.length > inner.listDepth ? argumentNameAt(inner.scope, rest.slice(inner.listDepth)) : undefined;
  return inner && inside ? `${append(name, rest.slice(0, inner.listDepth))}.${inside}` : append(name, rest);
}

/** Says an issue in the caller's terms. A value is repeated only if `mayEcho` allows it. */
export function explainIssue(issue: Issue, scope: Scope, mayEcho: (path: FieldPath) => boolean): Complaint {
  const nameAt = (path: FieldPath): string => argumentNameAt(scope, path) ?? pathToString(path);
  const siblings = (others: readonly string[] = []): string[] =>
    others.map((other) => nameAt([...issue.path.slice(0, -1), other]));
  const name = clip(nameAt(issue.path), 300);
  const { goesWith } = issue;
  const when =
    goesWith && ` when ${nameAt([...issue.path.slice(0, -goesWith.stepsUp), goesWith.tag])} is ${goesWith.values}`;
  if (when && issue.kind !== 'missing') return { name, text: `cannot be given here, only${when}` };
  if (issue.kind === 'unknown')
    return { name, text: `is not a field. ${suggest(String(issue.path.at(-1)), issue.known)}` };
  if (issue.kind === 'excluded') {
    return {
      name,
      text:
        issue.others.length > 0
          ? `cannot be given together with ${siblings(issue.others).join(', ')}`
          : 'cannot be given with these other arguments',
    };
  }
  if (issue.kind === 'missing') {
    const unless = issue.others?.length ? ` unless ${siblings(issue.others).join(' or ')} is given` : '';
    return { name, text: `is required${when ?? unless}${issue.expected ? `; expected ${issue.expected}` : ''}` };
  }
  const got = mayEcho(issue.path) ? `, got ${clip(stringifyExact(issue.got), MAX_ECHO)}` : '';
  return { name, text: `expected ${issue.expected}${got}` };
}

/** One line for each wrong argument; a name's first complaint is the most direct. */
export function complaintLines(complaints: readonly Complaint[]): string[] {
  const first = new Map<string, string>();
  for (const { name, text } of complaints) if (!first.has(name)) first.set(name, text);
  return [...first].map(([name, text]) => `${name}: ${text}`);
}

export function complaintsToText(complaints: readonly Complaint[]): string {
  return complaintLines(complaints)
    .map((line) => `- ${line}`)
    .join('\n');
}
