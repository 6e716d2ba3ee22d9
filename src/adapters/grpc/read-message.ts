import {
  type DescEnum,
  type DescExtension,
  type DescField,
  type DescMessage,
  fromBinary,
  getExtension,
  isMessage,
  type Registry,
  ScalarType,
  toJson,
} from '@bufbuild/protobuf';
import {
  isReflectList,
  isReflectMap,
  isReflectMessage,
  type ReflectMessage,
  reflect,
} from '@bufbuild/protobuf/reflect';
import {
  AnySchema,
  FeatureSet_FieldPresence,
  hasCustomJsonRepresentation,
  isWrapperDesc,
} from '@bufbuild/protobuf/wkt';
import { isObject, type Json, type JsonObject, setOwn } from '../../model/json.js';

export interface ReadOptions {
  types: Pick<Registry, 'getMessage' | 'getExtensionFor'>;
  /** Show the zero value of fields that have no presence. */
  zeros: boolean;
  /** Messages inside one another. */
  depth: number;
  /** Collects the types that an `Any` named and `types` lacks. */
  unknown?: Set<string>;
}

const base64 = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('base64');

export const typeNameOf = (typeUrl: string): string => typeUrl.slice(typeUrl.lastIndexOf('/') + 1);

/** The shortest decimal that reads back as the same 32-bit float: 0.1, not 0.10000000149011612. */
function shortestFloat(value: number): number {
  for (let digits = 6; digits < 9; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === Math.fround(value)) return rounded;
  }
  return Number(value.toPrecision(9));
}

function enumToJson(type: DescEnum, number: number): Json {
  return type.typeName === 'google.protobuf.NullValue' ? null : (type.value[number]?.name ?? number);
}

function valueToJson(field: DescField | DescExtension, value: unknown, options: ReadOptions): Json {
  if (typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number') {
    if (field.enum) return enumToJson(field.enum, value);
    if (!Number.isFinite(value)) return String(value);
    return field.scalar === ScalarType.FLOAT ? shortestFloat(value) : value;
  }
  if (typeof value === 'bigint') return value.toString();
  if (value instanceof Uint8Array) return base64(value);
  if (isReflectMessage(value)) return messageToJson(value, options);
  if (isReflectList(value) || Array.isArray(value))
    return Array.from(value, (item) => valueToJson(field, item, options));
  if (isReflectMap(value)) {
    return Object.fromEntries(Array.from(value, ([key, item]) => [String(key), valueToJson(field, item, options)]));
  }
  return field.message && isMessage(value) ? messageToJson(reflect(field.message, value), options) : null;
}

function anyToJson(typeUrl: string, bytes: Uint8Array, options: ReadOptions): Json {
  if (typeUrl === '' && bytes.length === 0) return {};
  const type = options.types.getMessage(typeNameOf(typeUrl));
  if (!type) options.unknown?.add(typeNameOf(typeUrl));
  try {
    if (type && options.depth > 1) {
      const json = readMessage(type, bytes, { ...options, depth: options.depth - 1 });
      const isSpread = isObject(json) && !hasCustomJsonRepresentation(type);
      return isSpread ? { '@type': typeUrl, ...json } : { '@type': typeUrl, value: json };
    }
  } catch {
    // Bytes that do not fit their type are shown like those of an unknown type.
  }
  return { '@type': typeUrl, value: base64(bytes) };
}

/** `undefined` for a value that ProtoJSON cannot express, such as a year past 9999. Its fields are shown instead. */
function wellKnownToJson(reflected: ReflectMessage, options: ReadOptions): Json | undefined {
  const { desc, message } = reflected;
  if (isMessage(message, AnySchema)) return anyToJson(message.typeUrl, message.value, options);
  const [field] = desc.fields;
  const isBox = isWrapperDesc(desc) || desc.name === 'Struct' || desc.name === 'ListValue';
  if (field && isBox) return valueToJson(field, reflected.get(field), options);
  if (reflected.desc.name === 'Value') {
    const kind = reflected.fields.find((member) => reflected.isSet(member));
    return kind ? valueToJson(kind, reflected.get(kind), options) : null;
  }
  try {
    return toJson(reflected.desc, message);
  } catch {
    return undefined;
  }
}

/** ProtoJSON with the `.proto` field names. Unlike the library's writer, it never fails on what a server sent. */
export function messageToJson(message: ReflectMessage, options: ReadOptions): Json {
  const special = hasCustomJsonRepresentation(message.desc) ? wellKnownToJson(message, options) : undefined;
  if (special !== undefined) return special;
  const json: JsonObject = {};
  for (const field of message.fields) {
    const isShown = (options.zeros && field.presence === FeatureSet_FieldPresence.IMPLICIT) || message.isSet(field);
    if (isShown) setOwn(json, field.name, valueToJson(field, message.get(field), options));
  }
  for (const { no } of message.getUnknown() ?? []) {
    const extension = options.types.getExtensionFor(message.desc, no);
    if (extension) json[extension.jsonName] ??= extensionToJson(message, extension, options);
  }
  return json;
}

export function extensionToJson({ message }: ReflectMessage, extension: DescExtension, options: ReadOptions): Json {
  return valueToJson(extension, getExtension(message, extension), options);
}

export function readMessage(type: DescMessage, bytes: Uint8Array, options: ReadOptions): Json {
  return messageToJson(reflect(type, fromBinary(type, bytes, { recursionLimit: options.depth })), options);
}
