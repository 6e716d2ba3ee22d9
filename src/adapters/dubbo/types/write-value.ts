// JSON as the Hessian values of a request. Every class name that is written comes from the definition.
import { FieldError } from '../../../model/errors.js';
import { EACH, type FieldPath } from '../../../model/field-path.js';
import { getOwn, isObject, stringifyExact, type WireObject, type WireValue } from '../../../model/json.js';
import { suggest } from '../../../model/suggest.js';
import { HessianList, HessianMap, HessianObject, type HessianValue, hessianObject } from '../hessian/values.js';
import { capitalised } from './accessors.js';
import { undeclaredNumber } from './basic-scalars.js';
import { addedProperties } from './bean-members.js';
import type { Bean, DataType, Property } from './data-type.js';
import { ANY_VALUE } from './data-types.js';
import { CLASS, ENUM_SET, PLAIN_SET } from './jdk-classes.js';
import { handleClass, type ScalarPlace } from './scalar.js';
import { boundsToString } from './type-schema.js';

export interface Place extends ScalarPlace {
  /** The provider builds the value from maps and text, as in a generic invocation. If not, Hessian itself does. */
  isGeneric: boolean;
}

type OfKind<Kind> = Extract<DataType, { kind: Kind }>;

const MAX_QUOTED = 60;

function mismatch(path: FieldPath, expected: string, value: WireValue): FieldError {
  const text = stringifyExact(value);
  return new FieldError(
    path,
    `expected ${expected}, got ${text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text}`,
  );
}

function objectAt(value: WireValue, path: FieldPath): WireObject {
  if (!isObject(value)) throw mismatch(path, 'an object', value);
  if (Object.hasOwn(value, 'class')) {
    throw new FieldError(
      [...path, 'class'],
      'the key "class" is not allowed: the service would take it for a class to load',
    );
  }
  return value;
}

function refuseUnknown(given: WireObject, known: ReadonlyMap<string, unknown>, path: FieldPath): void {
  const wrong = Object.keys(given).find((name) => !known.has(name));
  if (wrong !== undefined)
    throw new FieldError([...path, wrong], `there is no such field. ${suggest(wrong, known.keys())}`);
}

/** Hessian itself knows nothing of type arguments. */
const insideContainer = (place: Place): Place => (place.isGeneric ? place : { ...place, isDeclared: false });

/** A provider makes a declared collection by itself, and could not put its maps into a sorted one. */
const classToSend = (made: string | undefined, { isGeneric, isDeclared }: Place): string | undefined =>
  isGeneric && isDeclared && made !== PLAIN_SET ? undefined : made;

/** From 3.2 on, a provider fails on a collection of such beans if they come as maps. */
const isMistakenForMap = (item: DataType): boolean =>
  item.hasOneArgument === true &&
  (item.kind === 'bean' || item.kind === 'choice') &&
  item.bean.members().isSerializable;

function writeList(
  { item, made, isArray }: OfKind<'list'>,
  value: WireValue,
  path: FieldPath,
  place: Place,
): HessianValue {
  if (!Array.isArray(value)) throw mismatch(path, 'a list', value);
  // An array that carries its own type can hold only real objects, and no maps that stand for them.
  const holdsObjects = isArray ? !place.isDeclared : isMistakenForMap(item);
  const usual = isArray ? place : insideContainer(place);
  const inner = holdsObjects ? { ...place, isGeneric: false, isDeclared: isArray } : usual;
  const items = value.map((each, index) => writeValue(item, each, [...path, index], inner));
  if (made !== ENUM_SET) return new HessianList(items, classToSend(made, place));
  if (item.kind !== 'enum') return new HessianList(items, PLAIN_SET);
  return hessianObject(handleClass(place.dialect, 'EnumSetHandler'), {
    type: hessianObject(CLASS, { name: item.name }),
    objects: new HessianList(items, '[object'),
  });
}

function writeMap(type: OfKind<'map'>, value: WireValue, path: FieldPath, place: Place): HessianMap {
  const inner = insideContainer(place);
  const entries = new Map<HessianValue, HessianValue>();
  for (const [key, each] of Object.entries(objectAt(value, path))) {
    const at = [...path, key];
    entries.set(writeValue(type.key, key, at, inner), writeValue(type.value, each, at, inner));
  }
  // Dubbo 2.7 does not make the declared class from a plain map.
  return new HessianMap(entries, type.made);
}

/**
 * Dubbo 2.7 gives up on an object at its constructor, or on a record after the first field that it knows. It then reads
 * the next value as the attachments, and if that is a map, it runs the method with null for every argument. So plain
 * values go at those two places, if need be under names that the provider does not know and passes over.
 */
function withSafeFailure(fields: Map<HessianValue, HessianValue>, isRecord: boolean): Map<HessianValue, HessianValue> {
  const all = [...fields];
  const plain = all.filter(([, value]) => !(value instanceof HessianMap));
  if (plain.length >= (isRecord ? 2 : 1)) return new Map([...plain, ...all]);
  return new Map<HessianValue, HessianValue>([['$0', 0], ...all.slice(0, 1), ['$1', 0], ...all]);
}

/** `given` has the fields of `bean` itself. */
function writeFields(bean: Bean, given: WireObject, pathOf: (name: string) => FieldPath, place: Place): HessianMap {
  const { properties, fitsGenericMap, mayNotBeBuilt } = bean.members();
  const inner = { dialect: place.dialect, isGeneric: place.isGeneric && fitsGenericMap, isDeclared: true };
  const entries = new Map<HessianValue, HessianValue>();
  if (inner.isGeneric) entries.set('class', bean.name);
  for (const [name, each] of Object.entries(given)) {
    if (each === null) continue;
    const property = properties.get(name);
    const at = pathOf(name);
    const written = property ? writeProperty(property, each, at, inner) : writeValue(ANY_VALUE, each, at, inner);
    for (const key of inner.isGeneric && property ? property.genericKeys : [name]) entries.set(key, written);
  }
  if (inner.isGeneric) return new HessianMap(entries);
  // Dubbo 3.3 and Caucho make an object without running its initializers, where a Java consumer sends their values.
  for (const { name, type, initial } of properties.values()) {
    if (entries.has(name) || initial === null) continue;
    if (initial !== undefined) entries.set(name, writeValue(type, initial, pathOf(name), inner));
    else if (place.dialect === 'dubbo')
      throw new FieldError(pathOf(name), 'it is required here, since the provider would not work out its default');
  }
  const isAtRisk = mayNotBeBuilt && place.dialect === 'dubbo';
  return new HessianObject(isAtRisk ? withSafeFailure(entries, bean.isRecord) : entries, bean.name);
}

function writeBean(
  bean: Bean,
  value: WireValue,
  path: FieldPath,
  place: Place,
  subclasses = bean.subclasses(),
): HessianMap {
  const given = objectAt(value, path);
  const { properties, isOpen } = bean.members();
  if (!isOpen)
    refuseUnknown(
      given,
      subclasses.size > 0 ? new Map<string, unknown>([...properties, ...subclasses]) : properties,
      path,
    );
  const [chosen, other] = [...subclasses].filter(([key]) => (getOwn(given, key) ?? null) !== null);
  if (!chosen) return writeFields(bean, given, (name) => [...path, name], place);
  if (other) throw mismatch(path, `at most one of ${[...subclasses.keys()].join(', ')}`, value);
  const [key, subclass] = chosen;
  const added = objectAt(getOwn(given, key) ?? null, [...path, key]);
  refuseUnknown(added, addedProperties(subclass, bean), [...path, key]);
  const pathOf = (name: string): FieldPath => (Object.hasOwn(added, name) ? [...path, key, name] : [...path, name]);
  return writeFields(subclass, { ...given, [key]: null, ...added }, pathOf, place);
}

function writeChoice({ options }: OfKind<'choice'>, value: WireValue, path: FieldPath, place: Place): HessianMap {
  const given = Object.entries(objectAt(value, path)).filter(([, each]) => each !== null);
  const [name = '', chosen = null] = given[0] ?? [];
  const bean = options.get(name);
  if (!bean || given.length > 1) throw mismatch(path, `exactly one of ${[...options.keys()].join(', ')}`, value);
  return writeBean(bean, chosen, [...path, name], place, new Map());
}

function writeFree(name: string | undefined, value: WireValue, path: FieldPath, place: Place): HessianValue {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (Array.isArray(value))
    return new HessianList(value.map((each, index) => writeFree(undefined, each, [...path, index], place)));
  if (!isObject(value)) {
    const number = undeclaredNumber(value);
    if (number === undefined) throw mismatch(path, 'an integer that fits a long', value);
    return number;
  }
  const entries = new Map<HessianValue, HessianValue>();
  if (name !== undefined && place.isGeneric && !place.isDeclared) entries.set('class', name);
  for (const [key, each] of Object.entries(objectAt(value, path)))
    entries.set(key, writeFree(undefined, each, [...path, key], place));
  return new HessianMap(entries, place.isGeneric ? undefined : name);
}

function writeValue(type: DataType, value: WireValue, path: FieldPath, outer: Place): HessianValue {
  if (value === null) return null;
  const place = type.isErased && outer.isDeclared ? { ...outer, isDeclared: false } : outer;
  const takesText = place.isGeneric && place.isDeclared;
  switch (type.kind) {
    case 'scalar': {
      const written = Array.isArray(value) ? undefined : type.scalar.write(value, place);
      if (written === undefined) throw mismatch(path, type.scalar.expected, value);
      return takesText && type.scalar.isParsedByProvider ? String(value) : written;
    }
    case 'enum':
      if (typeof value !== 'string' || !type.constants.includes(value))
        throw mismatch(path, `one of ${type.constants.join(', ')}`, value);
      return takesText ? value : hessianObject(type.name, { name: value });
    case 'list':
      return writeList(type, value, path, place);
    case 'map':
      return writeMap(type, value, path, place);
    case 'bean':
      return writeBean(type.bean, value, path, place);
    case 'choice':
      return writeChoice(type, value, path, place);
    case 'free':
      return writeFree(type.name, value, path, place);
    case 'class':
      throw new FieldError(path, 'this is a Java class, which a call may not name');
  }
}

/** Also checks the annotations that a schema cannot hold for text. */
function writeProperty({ type, annotated }: Property, value: WireValue, path: FieldPath, place: Place): HessianValue {
  const written = writeValue(type, value, path, place);
  if (typeof value !== 'string') return written;
  const { lower, upper, notBlank } = annotated;
  if (notBlank && value.trim() === '') throw mismatch(path, 'text that is not blank', value);
  const isTooLow = lower && (lower.isExclusive ? Number(value) <= lower.value : Number(value) < lower.value);
  const isTooHigh = upper && (upper.isExclusive ? Number(value) >= upper.value : Number(value) > upper.value);
  if (isTooLow || isTooHigh) throw mismatch(path, `a number that is ${boundsToString(annotated)}`, value);
  return written;
}

/** The arguments of a method, in order, from a request's body. One that is absent is null. */
export function writeArguments(parameters: readonly Property[], body: WireValue, place: Place): HessianValue[] {
  const given = objectAt(body, ['body']);
  refuseUnknown(given, new Map(parameters.map((parameter) => [parameter.name, parameter])), ['body']);
  return parameters.map((parameter) => {
    const path = ['body', parameter.name];
    const value = getOwn(given, parameter.name) ?? null;
    if (value === null && parameter.isPrimitive) throw new FieldError(path, 'it is required');
    return writeProperty(parameter, value, path, place);
  });
}

/**
 * A generic invocation gives both `owner` and `Owner` to `setOwner`. In a free-form value, where any key passes
 * validation, the second spelling could thus set a field that only the operator may. `locked` is such a field.
 */
export function refuseOtherSpellings(value: WireValue | undefined, locked: FieldPath, path: FieldPath = []): void {
  const step = locked[path.length];
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) {
      if (step === EACH || step === index) refuseOtherSpellings(item, locked, [...path, index]);
    }
  } else if (isObject(value) && typeof step === 'string') {
    const other = Object.keys(value).find((key) => key !== step && capitalised(key) === capitalised(step));
    if (other !== undefined) throw new FieldError([...path, other], `this would set ${step}, which a call may not`);
    refuseOtherSpellings(getOwn(value, step), locked, [...path, step]);
  }
}
