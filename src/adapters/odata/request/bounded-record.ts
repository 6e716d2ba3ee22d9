// Keeps a record that is created or changed among those that a mapping's fixed conditions allow.
import { FieldError } from '../../../model/errors.js';
import { getOwn, isObject, type WireObject, type WireValue } from '../../../model/json.js';
import { hasLiteral, literalOf } from '../primitives.js';
import { type FieldAccess, type PropertyPath, pathText } from './field-access.js';
import { conditionsIn, type FixedCondition } from './fixed-conditions.js';

type WriteUse = 'create' | 'update';

const namesOf = (path: PropertyPath): string[] => path.map(({ name }) => name);

function valueIn(record: WireObject, names: readonly string[]): WireValue | undefined {
  return names.reduce<WireValue | undefined>((held, name) => (isObject(held) ? getOwn(held, name) : undefined), record);
}

function withValue(
  holder: WireValue | undefined,
  [name = '', ...rest]: readonly string[],
  value: WireValue,
): WireObject {
  const fields = isObject(holder) ? holder : {};
  return { ...fields, [name]: rest.length > 0 ? withValue(getOwn(fields, name), rest, value) : value };
}

/** The fields of a body that decide whether it meets a condition. For one on a related record: those that choose that record. */
function decidingFields({ path }: FixedCondition): string[][] {
  const end = path.findIndex(({ isNavigation, isCollection }) => isNavigation || isCollection);
  if (end === -1) return [namesOf(path)];
  const before = namesOf(path.slice(0, end));
  const keys = path[end]?.foreignKeys ?? [];
  return [namesOf(path.slice(0, end + 1)), ...keys.map((key) => [...before, ...key.split('/')])];
}

function isWritable({ path }: FixedCondition, use: WriteUse, { resource }: FieldAccess): boolean {
  return path.every((property, at) => resource.capabilities.allows(use, pathText(path.slice(0, at + 1)), property));
}

/** Why a new record might not meet this condition, whatever is checked here. */
export function faultOnCreate(condition: FixedCondition, access: FieldAccess): string | undefined {
  const { op, path } = condition;
  const isOwn = !path.some(({ isNavigation }) => isNavigation);
  if (op || (isOwn && !isWritable(condition, 'create', access))) return undefined;
  const fields = decidingFields(condition).map((names) => ['body', ...names]);
  if (fields.some((field) => access.boundaries?.isFixed(field))) return undefined;
  return `only the service can judge the condition on ${pathText(path)}, and ${fields.at(-1)?.join('.')} is not fixed`;
}

/** Many databases ignore the case of a text and the spaces around it, and all take 1.0 for 1. */
const loosely = (literal: string): string | number =>
  /^-?[\d.]+[LMdf]?$/.test(literal) ? Number.parseFloat(literal) : literal.toLowerCase().replaceAll(' ', '');

/** An open type takes any name, so its schema cannot keep a caller from a relation, or from a field in another spelling. */
function checkOpenFields(record: WireObject, use: WriteUse, access: FieldAccess): void {
  const properties = [...access.type.properties.values()];
  for (const key of Object.keys(record)) {
    const name = key.split('@')[0]?.toLowerCase();
    const property = access.type.properties.get(key) ?? properties.find((each) => each.name.toLowerCase() === name);
    if (!property || access.boundaries?.isFixed(['body', key])) continue;
    if (property.isNavigation && !access.mayWrite(property, use))
      throw new FieldError(['body', key], `${property.name} leads to related records, which this tool does not write`);
    if (property.name.toLowerCase() === key.toLowerCase() && property.name !== key)
      throw new FieldError(['body', key], `it is spelled ${property.name}`);
  }
}

/** Whether a write gives this field a value, or clears something that holds it. */
function sets(record: WireObject, names: readonly string[]): boolean {
  const [first = ''] = names;
  return (
    valueIn(record, names) !== undefined ||
    names.some((_, at) => valueIn(record, names.slice(0, at + 1)) === null) ||
    Object.keys(record).some((key) => key.startsWith(`${first}@`))
  );
}

/** The record, with each value that a condition demands and the caller left out. Throws a `FieldError` if it would not meet them. */
export function boundedRecord(given: WireObject, query: WireObject, use: WriteUse, access: FieldAccess): WireObject {
  const { boundaries, model } = access;
  if (!boundaries?.isNarrowed) return given;
  if (access.type.isOpen) checkOpenFields(given, use, access);
  let record = given;
  for (const condition of conditionsIn(query, access)) {
    const { path, op, values, at } = condition;
    const names = namesOf(path);
    const field = ['body', ...names];
    if (!op) {
      const fault = use === 'create' && faultOnCreate(condition, access);
      if (fault) throw new FieldError(['body'], `this tool cannot create a record, since ${fault}`);
      const set = decidingFields(condition).find((each) => sets(given, each) && !boundaries.isFixed(['body', ...each]));
      if (set) throw new FieldError(['body', ...set], 'it decides which records this tool has, so it cannot be set');
      continue;
    }
    // A service may replace a complex value as a whole, so only one that is left out is sure to stay.
    const stays = use === 'update' && getOwn(given, names[0] ?? '') === undefined;
    const type = path.at(-1)?.type();
    if (stays || !values || boundaries.literalAt(field)) continue;
    if (!type || !hasLiteral(type)) throw new FieldError(at, `${pathText(path)} is not a single value`);
    const named = values.map((each) => literalOf(each, type, model.version, at));
    const value = valueIn(record, names);
    if (value !== undefined) {
      const own = literalOf(value, type, model.version, field);
      if (op === 'ne' ? named.map(loosely).includes(loosely(own)) : !named.includes(own))
        throw new FieldError(field, 'a record with this value is outside those that this tool may write');
    } else if (op !== 'ne' && isWritable(condition, use, access)) {
      const [only] = values;
      if (only === undefined || values.length > 1)
        throw new FieldError(field, 'it is required, since this tool writes only records with certain values here');
      record = withValue(record, names, only);
    }
  }
  return record;
}
