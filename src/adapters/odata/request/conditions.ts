import { FieldError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import {
  asText,
  isObject,
  rewriteNumbers,
  tryParseWire,
  type WireObject,
  type WireValue,
} from '../../../model/json.js';
import { hasLiteral, literalOf } from '../primitives.js';
import { type FieldAccess, pathText } from './field-access.js';
import { checkFilter } from './filter-text.js';

const COMPARISONS = ['eq', 'ne', 'gt', 'ge', 'lt', 'le'];
const TEXT_TESTS = ['contains', 'startswith', 'endswith'];
export const OPERATORS = [...COMPARISONS, 'in', ...TEXT_TESTS];

/**
 * Where a mapping fixes `where` or `filter`, the caller's own goes into a second field. An argument's name drops the
 * sign, so the caller sees no difference.
 */
export const besideFixed = (name: 'where' | 'filter'): string => `${name}+`;

/** The values that `in` is given, as a list or as its JSON text. */
export function listIn(value: WireValue): WireValue[] | undefined {
  // Each number stays as it was written, since a double would round a decimal.
  const list = typeof value === 'string' ? tryParseWire(rewriteNumbers(value, (digits) => `"${digits}"`)) : value;
  return Array.isArray(list) ? list : undefined;
}

function writeCondition({ field, op = 'eq', value = null }: WireObject, access: FieldAccess, at: FieldPath): string {
  const { version } = access.model;
  const own = access.for([...at, 'field']);
  // The schema lets `field` be left out where there is only one.
  const path = own.resolve(asText(field ?? own.comparable()[0] ?? ''), 'filter', [...at, 'field']);
  const name = pathText(path);
  const type = path.at(-1)?.type();
  if (!type || !hasLiteral(type) || path.some(({ isCollection }) => isCollection))
    throw new FieldError([...at, 'field'], `${name} is not a single value`);
  const isText = type.kind === 'primitive' && type.name === 'String';
  const refuse = (reason: string): FieldError => new FieldError([...at, 'value'], `for ${name}, ${reason}`);
  const literal = (given: WireValue): string => {
    try {
      // Some hosts can send only text here.
      return literalOf(given === 'null' && !isText ? null : given, type, version, at);
    } catch (error) {
      throw error instanceof FieldError ? refuse(error.reason) : error;
    }
  };

  const operator = asText(op);
  if (operator === 'in') {
    const list = listIn(value);
    if (!list?.length) throw refuse('in takes a list of one or more values, such as ["a", "b"]');
    // The operator `in` came only with version 4.01.
    return `(${list.map((item) => `${name} eq ${literal(item)}`).join(' or ')})`;
  }
  if (COMPARISONS.includes(operator)) return `${name} ${operator} ${literal(value)}`;
  if (!TEXT_TESTS.includes(operator)) throw new FieldError([...at, 'op'], `expected one of ${OPERATORS.join(', ')}`);
  if (!isText) throw new FieldError([...at, 'op'], `${operator} is for text, which ${name} is not`);
  if (value === null) throw refuse(`${operator} takes text`);
  if (operator === 'contains' && version === 2) return `substringof(${literal(value)},${name})`;
  return `${operator}(${name},${literal(value)})`;
}

/** All that `where` and `filter` demand, as one `$filter`. Empty if they demand nothing, even with conditions `before` them. */
export function filterOf(query: WireObject, access: FieldAccess, before: readonly string[] = []): string {
  const conditions: string[] = [];
  for (const name of ['where', besideFixed('where')]) {
    for (const [index, item] of [query[name] ?? []].flat().entries()) {
      const at = ['query', name, index];
      if (!isObject(item)) throw new FieldError(at, 'expected an object with field, op and value');
      conditions.push(writeCondition(item, access, at));
    }
  }
  const filters = ['filter', besideFixed('filter')].flatMap((name) => {
    const filter = asText(query[name] ?? '').trim();
    if (filter) checkFilter(filter, access.for(['query', name]), ['query', name]);
    return filter || [];
  });
  if (conditions.length + filters.length === 0) return '';
  const isAlone = before.length + conditions.length + filters.length === 1;
  return [...before, ...conditions, ...filters.map((filter) => (isAlone ? filter : `(${filter})`))].join(' and ');
}
