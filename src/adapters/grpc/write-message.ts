import {
  type DescEnum,
  type DescField,
  type DescMessage,
  fromBinary,
  type Registry,
  ScalarType,
  toBinary,
} from '@bufbuild/protobuf';
import { isFieldError, type ReflectMessage, reflect } from '@bufbuild/protobuf/reflect';
import {
  EmptySchema,
  FeatureSet_FieldPresence,
  hasCustomJsonRepresentation,
  isWrapperDesc,
} from '@bufbuild/protobuf/wkt';
import { FieldError } from '../../model/errors.js';
import type { FieldPath } from '../../model/field-path.js';
import { isObject, type WireValue } from '../../model/json.js';
import { suggest } from '../../model/suggest.js';
import { fieldMaskFields, isFieldMask } from './field-masks.js';
import { typeNameOf } from './read-message.js';
import { fieldNamed } from './registry.js';
import { mismatch, toMapKey, toScalar } from './write-scalar.js';
import { durationFields, timestampFields } from './write-text-forms.js';

interface Types extends Pick<Registry, 'getMessage'> {
  fieldsOf(type: DescMessage): readonly DescField[];
  /** The method's reply, whose fields a mask may name. */
  replyType: DescMessage | undefined;
}

function toEnum(type: DescEnum, value: WireValue, path: FieldPath): number {
  if (value === null && type.typeName === 'google.protobuf.NullValue') return 0;
  const known = type.values.find(({ name, number }) => name === value || number === value);
  if (known) return known.number;
  if (type.open && typeof value === 'number' && value === (value | 0)) return value;
  const remedy = suggest(
    String(value),
    type.values.map(({ name }) => name),
  );
  throw new FieldError(path, `${mismatch(path, `a value of ${type.name}`, value).reason}. ${remedy}`);
}

function toValue(field: DescField, value: WireValue, path: FieldPath, types: Types): unknown {
  if (field.message && isFieldMask(field)) {
    const mask = reflect(field.message);
    setFields(mask, fieldMaskFields(value, path, [field.parent, types.replyType]), path, types);
    return mask;
  }
  if (field.message) return toMessage(field.message, value, path, types);
  return field.enum ? toEnum(field.enum, value, path) : toScalar(field.scalar ?? ScalarType.STRING, value, path);
}

function setField(message: ReflectMessage, field: DescField, value: WireValue, path: FieldPath, types: Types): void {
  try {
    if (field.fieldKind === 'list') {
      if (!Array.isArray(value)) throw mismatch(path, 'a list', value);
      const list = message.get(field);
      for (const [index, item] of value.entries()) list.add(toValue(field, item, [...path, index], types));
    } else if (field.fieldKind === 'map') {
      if (!isObject(value)) throw mismatch(path, 'an object', value);
      const map = message.get(field);
      for (const [key, item] of Object.entries(value)) {
        const itemPath = [...path, key];
        map.set(toMapKey(field.mapKey, key, itemPath), toValue(field, item, itemPath, types));
      }
    } else message.set(field, toValue(field, value, path, types));
  } catch (error) {
    throw isFieldError(error) ? new FieldError(path, error.message) : error;
  }
}

/** In ProtoJSON `null` means absent, except for the two types that can hold it. */
function holdsNull({ fieldKind, message, enum: enumeration }: DescField): boolean {
  const typeName = (message ?? enumeration)?.typeName;
  const isSingular = fieldKind !== 'list' && fieldKind !== 'map';
  return isSingular && (typeName === 'google.protobuf.Value' || typeName === 'google.protobuf.NullValue');
}

/** An extension travels among the unknown fields, so it is encoded as the one field of a message of its own. */
function setExtension(
  message: ReflectMessage,
  field: DescField,
  value: WireValue,
  path: FieldPath,
  types: Types,
): void {
  const alone = reflect({ ...message.desc, fields: [field], members: [field], oneofs: [] });
  setField(alone, field, value, path, types);
  const written = fromBinary(EmptySchema, toBinary(alone.desc, alone.message)).$unknown ?? [];
  message.setUnknown([...(message.getUnknown() ?? []), ...written]);
}

function setFields(message: ReflectMessage, value: WireValue, path: FieldPath, types: Types): void {
  if (!isObject(value)) throw mismatch(path, 'an object', value);
  const { desc } = message;
  for (const [name, member] of Object.entries(value)) {
    const own = fieldNamed(desc, name);
    const field = own ?? types.fieldsOf(desc).find((extension) => extension.name === name);
    const memberPath = [...path, name];
    if (!field) {
      const remedy = suggest(
        name,
        types.fieldsOf(desc).map((known) => known.name),
      );
      throw new FieldError(memberPath, `${desc.typeName} has no such field. ${remedy}`);
    }
    if (member === null && !holdsNull(field)) continue;
    if (name !== field.name && Object.hasOwn(value, field.name)) {
      throw new FieldError(memberPath, `it is also given as ${field.name}. Keep one of the two.`);
    }
    const rival = field.oneof && message.oneofCase(field.oneof);
    if (rival) throw new FieldError(memberPath, `it excludes ${rival.name}. Keep one of the two.`);
    (own ? setField : setExtension)(message, field, member, memberPath, types);
  }
  const missing = desc.fields.find(
    (field) => field.presence === FeatureSet_FieldPresence.LEGACY_REQUIRED && !message.isSet(field),
  );
  if (missing) throw new FieldError([...path, missing.name], 'it is required');
}

function anyFields(value: WireValue, path: FieldPath, types: Types): WireValue {
  if (!isObject(value)) throw mismatch(path, 'an object with "@type"', value);
  if (Object.keys(value).length === 0) return {};
  const { '@type': given, ...fields } = value;
  if (typeof given !== 'string' || given === '') {
    throw new FieldError(
      path,
      'it needs "@type", such as "type.googleapis.com/pkg.Message", beside the fields of that type',
    );
  }
  const typeUrl = given.includes('/') ? given : `type.googleapis.com/${given}`;
  const type = types.getMessage(typeNameOf(given));
  if (!type) {
    // This is how a reply shows an unknown type, so it can be sent back.
    if (typeof fields.value === 'string' && Object.keys(fields).length === 1)
      return { type_url: typeUrl, value: fields.value };
    throw new FieldError(
      path,
      `the definition has no type ${typeNameOf(given)}. Name a known type, or give the encoded message as base64 in "value".`,
    );
  }
  const bytes = hasCustomJsonRepresentation(type)
    ? writeMessage(type, fields.value ?? null, [...path, 'value'], types)
    : writeMessage(type, fields, path, types);
  return { type_url: typeUrl, value: Buffer.from(bytes).toString('base64') };
}

function valueKind(value: WireValue, path: FieldPath): string {
  if (typeof value === 'bigint') {
    const double = Number(value);
    if (String(double) === String(value) || (Number.isFinite(double) && BigInt(double) === value))
      return 'number_value';
    throw new FieldError(path, 'this number would lose digits here. Send it as a string.');
  }
  if (value === null) return 'null_value';
  if (typeof value === 'object') return Array.isArray(value) ? 'list_value' : 'struct_value';
  return typeof value === 'boolean' ? 'bool_value' : `${typeof value}_value`;
}

const TEXT_FORMS = new Map([
  ['Timestamp', timestampFields],
  ['Duration', durationFields],
  ['FieldMask', fieldMaskFields],
]);

function toMessage(type: DescMessage, value: WireValue, path: FieldPath, types: Types): ReflectMessage {
  const message = reflect(type);
  if (!hasCustomJsonRepresentation(type)) {
    setFields(message, value, path, types);
    return message;
  }
  const { name, fields } = type;
  const isBox = isWrapperDesc(type) || name === 'Struct' || name === 'ListValue';
  const only = name === 'Value' ? fieldNamed(type, valueKind(value, path)) : isBox ? fields[0] : undefined;
  if (only) setField(message, only, value, path, types);
  else setFields(message, TEXT_FORMS.get(name)?.(value, path) ?? anyFields(value, path, types), path, types);
  return message;
}

/** Encodes ProtoJSON, in either spelling. Throws a `FieldError` below `path` for a value that does not fit. */
export function writeMessage(type: DescMessage, value: WireValue, path: FieldPath, types: Types): Uint8Array {
  return toBinary(type, toMessage(type, value, path, types).message);
}
