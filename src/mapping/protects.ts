import type { ArgumentRule, ToolRules } from './rules.js';

const bounds = ({ keywords, args = [] }: ArgumentRule): boolean =>
  Object.keys(keywords).some((key) => !['description', 'examples', 'type'].includes(key)) || args.some(bounds);

/** Whether a caller could read or do more, or a failure could pass for a success, if these rules missed their operation. */
export function protects(rules: ToolRules): boolean {
  const { result, confirm, fixed, hide, scopes, allow, audit, reach, args } = rules;
  return (
    [result.redact, fixed, hide, scopes, allow, audit].some((list) => list?.length) ||
    Boolean(confirm?.question || result.select || result.ok || reach || rules.destructive) ||
    rules.rest === 'drop' ||
    rules.readOnly === false ||
    rules.idempotent === false ||
    args.some(bounds)
  );
}
