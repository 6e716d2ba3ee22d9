// Reads a mapping's fixed `where` and `filter` as demands on the fields of a record that is written.
import { FieldError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import { asText, isObject, type WireObject, type WireValue } from '../../../model/json.js';
import { listIn } from './conditions.js';
import { FieldAccess, type PropertyPath } from './field-access.js';

export interface FixedCondition {
  path: PropertyPath;
  /** `undefined` where only the service can judge a value: it has its own order of texts, and knows the related records. */
  op: 'eq' | 'ne' | 'in' | undefined;
  /** `undefined` until a call, or an earlier step of it, gives them. */
  values: readonly WireValue[] | undefined;
  /** Where a request has it. */
  at: FieldPath;
}

const TEXT = "'(?:[^']|'')*'";
const CONSTANT = String.raw`true|false|null|[\da-fA-F-]{36}|[\d$-][^\s()']*`;
const COMPARISON = new RegExp(
  String.raw`([\p{L}\p{N}_/]+)\s+(eq|ne)\s+(?:(?!X'|binary')[\w.]*(${TEXT})|(${CONSTANT}))(?:\s+and\s+|$)`,
  'guy',
);

/** A filter such as `A eq 'a' and B ne 1`, as a `where`. Of any other, only the properties that it may name. */
function whereOf(filter: string, { type }: FieldAccess): WireObject[] {
  const parts = [...filter.matchAll(COMPARISON)];
  if (parts.map(([text]) => text).join('') !== filter) {
    const names = new Set(filter.replace(new RegExp(TEXT, 'g'), ' ').match(/[\p{L}\p{N}_]+/gu));
    return [...names].flatMap((field) => (type.properties.has(field) ? { field } : []));
  }
  return parts.map(([, field = '', op = '', text, constant = '']) => {
    const plain = constant === 'null' ? null : constant.replace(/^(-?[\d.]+)[LMDF]$/i, '$1');
    return { field, op, value: text ? text.slice(1, -1).replaceAll("''", "'") : plain };
  });
}

/** Throws a `FieldError` for a field that the records do not have. */
export function conditionsIn(query: WireObject, { resource, model }: FieldAccess): FixedCondition[] {
  const access = new FieldAccess(resource, model);
  const read = ({ field = '', op, value }: WireObject, at: FieldPath): FixedCondition => {
    const path = access.resolve(asText(field), 'filter', at);
    const isOwn = !path.some(({ isNavigation, isCollection }) => isNavigation || isCollection);
    const known = isOwn && (op === 'eq' || op === 'ne' || op === 'in') ? op : undefined;
    const values = value === undefined ? undefined : known === 'in' ? (listIn(value) ?? []) : [value];
    return { path, op: known, values, at };
  };
  return [
    ...[query.where ?? []]
      .flat()
      .flatMap((item, index) => (isObject(item) ? read(item, ['query', 'where', index, 'value']) : [])),
    ...whereOf(asText(query.filter ?? '').trim(), access).map((item) => read(item, ['query', 'filter'])),
  ];
}

/** Like `conditionsIn`, but it gives none if a field is unknown. A write, or else the service, reports that. */
export function readableConditions(query: WireObject, access: FieldAccess): FixedCondition[] {
  try {
    return conditionsIn(query, access);
  } catch (error) {
    if (error instanceof FieldError) return [];
    throw error;
  }
}

/** Those whose field and operator are known before any call. Their values may not be. */
export function knownConditions(access: FieldAccess): FixedCondition[] {
  const literal = (...path: FieldPath): WireValue | undefined =>
    access.boundaries?.literalAt(['query', ...path])?.value;
  const where: WireObject[] = [];
  for (;;) {
    const [field, op] = [literal('where', where.length, 'field'), literal('where', where.length, 'op')];
    if (field === undefined || op === undefined) break;
    where.push({ field, op });
  }
  return readableConditions({ where, filter: literal('filter') ?? '' }, access);
}
