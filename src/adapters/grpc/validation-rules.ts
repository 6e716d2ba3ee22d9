import { type DescEnum, type DescField, type DescMessage, ScalarType } from '@bufbuild/protobuf';
import { FeatureSet_FieldPresence } from '@bufbuild/protobuf/wkt';
import type { Json, JsonObject } from '../../model/json.js';
import { listOf, objectOf, optionOf } from './options.js';

/** The rules of buf.validate, or of protoc-gen-validate before it, which names them alike. */
export function rulesOf(field: DescField): JsonObject {
  const rules = objectOf(optionOf(field, 'buf.validate.field') ?? optionOf(field, 'validate.rules'));
  return rules.ignore === 'IGNORE_ALWAYS' ? {} : rules;
}

const FORMATS = ['email', 'hostname', 'ipv4', 'ipv6', 'uri', 'uuid'];
/** RE2 syntax that JavaScript would read differently. The server still checks such a pattern. */
const RE2_ONLY = /\(\?[a-zA-Z-]|\\[AzpPQC]|\[:\^?[a-z]+:\]|\\x\{/;

/** 64-bit numbers are strings in ProtoJSON. One that a JSON number cannot hold is left to the server. */
function numberOf(value: Json | undefined): number | undefined {
  const number = typeof value === 'string' || typeof value === 'number' ? Number(value) : Number.NaN;
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : undefined;
}

const allowedOf = (rules: JsonObject): Json[] => (rules.const === undefined ? listOf(rules.in) : [rules.const]);
const literal = (text: Json | undefined): string => String(text).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

function patternOf({ pattern, prefix, suffix, contains }: JsonObject): string | undefined {
  if (typeof pattern === 'string' && !RE2_ONLY.test(pattern)) return pattern;
  if (prefix) return `^${literal(prefix)}`;
  if (suffix) return `${literal(suffix)}$`;
  return contains ? literal(contains) : undefined;
}

function stringKeywords(rules: JsonObject): Record<string, unknown> {
  const allowed = allowedOf(rules);
  return {
    minLength: numberOf(rules.len ?? rules.min_len),
    maxLength: numberOf(rules.len ?? rules.max_len ?? rules.max_bytes),
    pattern: patternOf(rules),
    format: FORMATS.find((format) => rules[format] === true),
    enum: allowed.length > 0 ? allowed : undefined,
  };
}

function numberKeywords(rules: JsonObject): Record<string, unknown> {
  const [gt, gte, lt, lte] = [rules.gt, rules.gte, rules.lt, rules.lte].map(numberOf);
  const allowed = allowedOf(rules).map(numberOf);
  // A lower bound above the upper one means "outside this range", which the keywords cannot say.
  if ((gt ?? gte ?? Number.NEGATIVE_INFINITY) > (lt ?? lte ?? Number.POSITIVE_INFINITY)) return {};
  return {
    exclusiveMinimum: gt,
    minimum: gte,
    exclusiveMaximum: lt,
    maximum: lte,
    enum: allowed.length > 0 && !allowed.includes(undefined) ? allowed : undefined,
  };
}

const rulesFor = (type: ScalarType, rules: JsonObject): JsonObject => objectOf(rules[ScalarType[type].toLowerCase()]);

/** JSON Schema keywords for a scalar's rules. Those that do not apply are `undefined`. */
export function scalarKeywords(type: ScalarType, rules: JsonObject): Record<string, unknown> {
  const own = rulesFor(type, rules);
  if (type === ScalarType.STRING) return stringKeywords(own);
  if (type === ScalarType.BOOL) return { enum: own.const === undefined ? undefined : [own.const] };
  return type === ScalarType.BYTES ? {} : numberKeywords(own);
}

export function listKeywords(rules: JsonObject): Record<string, unknown> {
  const { min_items, max_items, unique } = objectOf(rules.repeated);
  return { minItems: numberOf(min_items), maxItems: numberOf(max_items), uniqueItems: unique || undefined };
}

export function mapKeywords(rules: JsonObject): Record<string, unknown> {
  const { min_pairs, max_pairs } = objectOf(rules.map);
  return { minProperties: numberOf(min_pairs), maxProperties: numberOf(max_pairs) };
}

export function allowedValues(type: DescEnum, rules: JsonObject): DescEnum['values'] {
  const own = objectOf(rules.enum);
  const [allowed, refused] = [allowedOf(own), listOf(own.not_in)];
  return type.values.filter(
    ({ number }) => (allowed.length === 0 || allowed.includes(number)) && !refused.includes(number),
  );
}

function refusesZero(field: DescField, rules: JsonObject): boolean {
  if (field.fieldKind === 'list') return Number(objectOf(rules.repeated).min_items) > 0;
  if (field.fieldKind === 'map') return Number(objectOf(rules.map).min_pairs) > 0;
  if (field.fieldKind === 'enum') return !allowedValues(field.enum, rules).some(({ number }) => number === 0);
  if (field.fieldKind !== 'scalar') return false;
  const own = rulesFor(field.scalar, rules);
  const { minimum, exclusiveMinimum, format, enum: allowed } = scalarKeywords(field.scalar, rules);
  return (
    Number(own.len ?? own.min_len) > 0 ||
    Number(minimum) > 0 ||
    Number(exclusiveMinimum) >= 0 ||
    Boolean(format ?? own.prefix ?? own.suffix) ||
    (Array.isArray(allowed) && allowed.every(Boolean))
  );
}

/** A field without presence is checked even when it is left out, so a rule that refuses zero requires it. */
export function isRequiredByRules(field: DescField, rules: JsonObject): boolean {
  if (rules.required === true || objectOf(rules.message).required === true) return true;
  const skipsZero =
    (rules.ignore ?? 'IGNORE_UNSPECIFIED') !== 'IGNORE_UNSPECIFIED' ||
    Object.values(rules).some((own) => objectOf(own).ignore_empty === true);
  return !skipsZero && field.presence === FeatureSet_FieldPresence.IMPLICIT && refusesZero(field, rules);
}

export interface Exclusive {
  fields: string[];
  required: boolean;
}

/** The groups of which at most one field may be set: each `oneof`, and each `(buf.validate.message).oneof`. */
export function exclusiveGroups(type: DescMessage): Exclusive[] {
  const declared = type.oneofs.map((oneof) => ({
    fields: oneof.fields.map(({ name }) => name),
    required:
      (objectOf(optionOf(oneof, 'buf.validate.oneof')).required ?? optionOf(oneof, 'validate.required')) === true,
  }));
  const ruled = listOf(objectOf(optionOf(type, 'buf.validate.message')).oneof)
    .map(objectOf)
    .map(({ fields, required }) => ({ fields: listOf(fields).map(String), required: required === true }));
  return [...declared, ...ruled];
}
