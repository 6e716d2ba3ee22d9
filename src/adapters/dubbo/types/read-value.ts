// The Hessian values of a reply as plain JSON. A reply that differs from its declared type is shown as it came.
import { integerToJson } from '../../../model/integers.js';
import { asText, getOwn, type Json, type JsonObject, setOwn } from '../../../model/json.js';
import { keepLongNumbers, noteLongNumber } from '../../../model/long-numbers.js';
import type { Limits } from '../../../model/service-settings.js';
import { tooDeep, tooLarge } from '../../../wire/decode.js';
import { HessianDouble, HessianList, type HessianMap, HessianObject, type HessianValue } from '../hessian/values.js';
import { BASIC_READERS, shortestFloat } from './basic-scalars.js';
import type { BeanMembers, DataType } from './data-type.js';
import { ANY_VALUE, type DataTypes } from './data-types.js';
import { TIME_READERS } from './read-time.js';
import type { Dialect, ScalarReader } from './scalar.js';

const READERS: Record<string, ScalarReader> = { ...BASIC_READERS, ...TIME_READERS, EnumSet: ({ objects }) => objects };
const JDK_VALUE = /^java\.(?:lang|math|time|sql|util)\.(\w+)$|\.hessian\.io\.(?:\w+\.)?(\w+)Handler?$/;
const CLASS_NAME = /^(?:[\w$]+\.)+[A-Z][\w$]*$/;
/** Roughly what a value adds to JSON beside its text. */
const BYTES_PER_VALUE = 4;

function readerFor(className: string): ScalarReader | undefined {
  const [, own, handled] = JDK_VALUE.exec(className) ?? [];
  return getOwn(READERS, own ?? handled ?? '');
}

/** A generic invocation gives an object as a map with its class under `class`. In a real map that key is data. */
function classNameOf(map: HessianMap, declared: DataType): string | undefined {
  if (map instanceof HessianObject) return map.type;
  const name = map.entries.get('class');
  if (typeof name !== 'string' || declared.kind === 'map') return map.type;
  return declared.kind !== 'free' || CLASS_NAME.test(name) ? name : map.type;
}

export class ValueReader {
  /** The lists and maps that the current value lies inside. */
  readonly #enclosing = new Set<HessianValue>();
  /** One reference can stand for a large value, so a small reply could grow without end. */
  #bytesLeft: number;
  /** A class that came without its fields, since it has no getters for a generic invocation to call. */
  emptied: string | undefined;

  constructor(
    private readonly types: DataTypes,
    private readonly limits: Limits,
    private readonly dialect: Dialect = 'dubbo',
  ) {
    this.#bytesLeft = limits.replyBytes;
  }

  read(value: HessianValue, type: DataType = ANY_VALUE): Json {
    this.#spend(typeof value === 'string' ? value.length : 0);
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
    if (typeof value === 'bigint') return integerToJson(value);
    if (typeof value === 'number') return readNumber(value, type);
    if (value instanceof HessianDouble) return readNumber(value.value, type);
    if (value instanceof Date) return value.toISOString().replace('.000Z', 'Z');
    if (value instanceof Uint8Array) {
      this.#spend(value.length);
      return value.toString('base64');
    }
    // JSON has no cycles, so a link back to an enclosing object is cut.
    if (this.#enclosing.has(value)) return null;
    if (this.#enclosing.size >= this.limits.valueDepth) throw tooDeep(this.limits);
    this.#enclosing.add(value);
    const json = value instanceof HessianList ? this.#list(value, type) : this.#map(value, type);
    this.#enclosing.delete(value);
    return json;
  }

  #spend(bytes: number): void {
    this.#bytesLeft -= bytes + BYTES_PER_VALUE;
    if (this.#bytesLeft < 0) throw tooLarge('as JSON, the reply', this.limits);
  }

  #list({ items }: HessianList, type: DataType): Json {
    const list = items.map((each) => this.read(each, type.kind === 'list' ? type.item : ANY_VALUE));
    for (const [index, each] of items.entries()) noteIfLong(list, index, each);
    return list;
  }

  #map(map: HessianMap, declared: DataType): Json {
    const className = classNameOf(map, declared);
    const isAsDeclared = className === undefined || (declared.kind === 'bean' && declared.bean.name === className);
    const type = isAsDeclared || declared.kind === 'map' ? declared : (this.types.named(className) ?? declared);
    const members = type.kind === 'bean' || type.kind === 'choice' ? type.bean.members() : undefined;
    if (members && lacksFields(map, members)) this.emptied ??= className;
    const object = this.#entries(
      members ? this.#readable(map, members, type.kind === 'bean') : map,
      type,
      members,
      className,
    );
    if (type.kind === 'enum') return object.name ?? object;
    return (!isAsDeclared ? readerFor(className)?.(object) : undefined) ?? object;
  }

  /** An object comes with every field, the private ones too. This leaves those that a consumer could read. */
  #readable(map: HessianMap, { accessors, properties, isOpen }: BeanMembers, isConcrete: boolean): HessianMap {
    if (!accessors || !(map instanceof HessianObject)) return map;
    // Nothing tells whether a field that is in no jar is private. Dubbo's other form shows it only if it has a getter.
    const showsUnknown = isOpen || !isConcrete || this.dialect === 'caucho';
    const isShown = (name: string): boolean => (properties.has(name) ? accessors.shownAs.has(name) : showsUnknown);
    return new HessianObject(new Map([...map.entries].filter(([name]) => isShown(String(name)))), map.type);
  }

  #entries(
    map: HessianMap,
    type: DataType,
    members: BeanMembers | undefined,
    className: string | undefined,
  ): JsonObject {
    const { entries } = map;
    // Both of Dubbo's forms name a field after its getter.
    const renamed = map instanceof HessianObject && this.dialect === 'dubbo' ? members?.accessors?.shownAs : undefined;
    const object: JsonObject = {};
    for (const [key, value] of entries) {
      if (key === 'class' && value === className) continue;
      const written = asText(this.read(key, type.kind === 'map' ? type.key : ANY_VALUE));
      const field = members?.fieldsByGetter.get(written);
      const name = field === undefined || entries.has(field) ? written : field;
      if (members?.transients.has(name)) continue;
      const shownAs = renamed?.get(name) ?? name;
      setOwn(object, shownAs, this.read(value, type.kind === 'map' ? type.value : members?.properties.get(name)?.type));
      noteIfLong(object, shownAs, value);
    }
    return members ? inDeclaredOrder(object, members) : object;
  }
}

/** A large long is shown as text. Steps and code must still pass it on as a long where no type says so. */
function noteIfLong(holder: object, key: string | number, value: HessianValue): void {
  if (typeof value === 'bigint' && !Number.isSafeInteger(Number(value)))
    noteLongNumber(holder, String(key), String(value));
}

function lacksFields(map: HessianMap, { accessors, properties }: BeanMembers): boolean {
  if (map instanceof HessianObject || !map.entries.has('class')) return false;
  if (!accessors) return map.entries.size === 1 && properties.size > 0;
  const { withoutGetter } = accessors;
  return withoutGetter.length > 0 && !withoutGetter.some((name) => map.entries.has(name));
}

/** A generic invocation gives fields in the order of a hash table. */
function inDeclaredOrder(object: JsonObject, { properties }: BeanMembers): JsonObject {
  const ordered: JsonObject = {};
  for (const name of properties.keys()) if (Object.hasOwn(object, name)) setOwn(ordered, name, null);
  return keepLongNumbers(object, { ...ordered, ...object });
}

function readNumber(value: number, type: DataType): Json {
  if (!Number.isFinite(value)) return String(value);
  return type.kind === 'scalar' && type.scalar.schema.format === 'float' ? shortestFloat(value) : value;
}
