import { FieldError } from '../../model/errors.js';
import type { FieldPath } from '../../model/field-path.js';
import { isObject, type WireValue } from '../../model/json.js';
import type { Boundaries } from '../../model/operation.js';
import type { OperationKind } from './operation.js';

// Which records match, or their order, would give a redacted value away bit by bit. GraphQL has no standard for either,
// so such arguments are known by the names that its common servers use.

const FILTER = /(?:^|_)(?:where|filters?|conditions?|having)(?:_by)?$/;
const ORDER = /(?:^|_)(?:order|ordering|sort|sorting|sorts|distinct|group_by)(?:_(?:by|on|key|field))?$/;
/** As in `email_not_starts_with`, `emailContains` and `EMAIL_DESC`. */
const OPERATORS =
  /(?:_{1,2}(?:not|eq|neq?|[gl]te?|n?in|i?like|i?contains|i?(?:starts|ends)_?with|prefix|suffix|regex|matches|between|nocase|asc|desc|nulls_(?:first|last))){1,4}$/;
const NAMES_FIELD = /^(?:field|column|property|attribute)(?:_name)?$/;

const words = (name: string): string => name.replace(/(?<=[a-z\d])(?=[A-Z])/g, '_').toLowerCase();

/** What an argument is for. A mutation's `order` or `filter` is more likely a record to store. */
function useOf(argument: string, kind: OperationKind): 'filter' | 'sort' | undefined {
  const name = words(argument);
  if (kind === 'mutation') return name === 'where' ? 'filter' : undefined;
  return ORDER.test(name) ? 'sort' : FILTER.test(name) || OPERATORS.test(name) ? 'filter' : undefined;
}

/** The arguments that filter or sort, as fields of a request. */
export function probesAmong(names: readonly string[], kind: OperationKind): FieldPath[] {
  return names.flatMap((name) => (useOf(name, kind) ? [['body', name]] : []));
}

/** Throws a `FieldError` where a caller filters or sorts by a redacted field. */
export function checkProbes(body: WireValue | undefined, kind: OperationKind, boundaries?: Boundaries): void {
  if (!boundaries?.redactedPaths.length || !isObject(body)) return;
  const isRedacted = (name: string): boolean =>
    boundaries.redacts(name) || boundaries.redacts(words(name).replace(OPERATORS, ''));
  /** `keys` lead to the value, from the argument on. */
  const visit = (value: WireValue, path: FieldPath, keys: readonly string[], use: string): void => {
    if (value === null || boundaries.isFixed(path)) return;
    if (Array.isArray(value)) for (const [index, item] of value.entries()) visit(item, [...path, index], keys, use);
    else if (isObject(value))
      for (const [key, member] of Object.entries(value)) visit(member, [...path, key], [...keys, key], use);
    else {
      const key = words(keys.at(-1) ?? '');
      // A filter's text names a field before a sign, as in `email:a*`. Its other words are values.
      const inText = use === 'sort' || NAMES_FIELD.test(key) ? /\w+/g : FILTER.test(key) && /\b\w+(?=\s?[:=<>~!])/g;
      const named = [...keys, ...((inText && String(value).match(inText)) || [])].find(isRedacted);
      if (named) throw new FieldError(path, `${named} names a redacted field, so it cannot be used to ${use}`);
    }
  };
  for (const [name, value] of Object.entries(body)) {
    const use = useOf(name, kind);
    if (use) visit(value, ['body', name], [name], use);
  }
}
