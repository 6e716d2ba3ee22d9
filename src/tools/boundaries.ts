import { allRulesOf, type Mapping, type ToolRules } from '../mapping/rules.js';
import { isOffered } from '../mapping/selector.js';
import { type FieldPath, startsWith } from '../model/field-path.js';
import type { Boundaries, Bounded } from '../model/operation.js';
import { reads } from '../model/reading.js';
import { Redactor, redactedPaths } from '../privacy/redact.js';

/** A mapping may spell a field in another case than the definition does. */
const folded = (path: FieldPath): FieldPath =>
  path.map((step) => (typeof step === 'string' ? step.toLowerCase() : step));

function fixesAny(mapping: Mapping, fields: readonly FieldPath[]): boolean {
  if (fields.length === 0) return false;
  const fixed = allRulesOf(mapping).flatMap((rules) => rules.fixed.map(({ path }) => folded(path)));
  return fields.map(folded).some((field) => fixed.some((path) => startsWith(path, field) || startsWith(field, path)));
}

/** `rules` are those of a tool or a step, with their defaults. */
export function boundariesOf(mapping: Mapping, { filters = [] }: Bounded, rules: ToolRules): Boundaries {
  const { result, reach, fixed, paginate, wait, asStep } = rules;
  const redacted = result.redact ?? [];
  const redactor = new Redactor(redacted);
  const isPartial = mapping.include !== undefined || mapping.exclude.length > 0 || fixesAny(mapping, filters);
  return {
    isNarrowed: isPartial || reach !== undefined || asStep?.isSelected === true,
    reach: reach ?? [],
    leavesOut: (operation) => !isOffered(operation, mapping),
    redactedPaths: redactedPaths(redacted),
    redacts: (name) => redactor.hides(name),
    select: result.select ?? undefined,
    isReadByRules: Boolean(asStep || result.ok || wait || (paginate && (paginate.next || paginate.items))),
    isFixed: (field) =>
      fixed.some(
        ({ path, source }) =>
          startsWith(folded(field), folded(path)) && !(source.kind === 'from' && reads(source.expression, 'args')),
      ),
  };
}
