import type { DescField, DescMessage, DescMethod, DescOneof, DescService, Registry } from '@bufbuild/protobuf';
import { reflect } from '@bufbuild/protobuf/reflect';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { extensionToJson } from './read-message.js';
import { commonTypes } from './registry.js';

type HasOptions = DescField | DescOneof | DescMessage | DescMethod | DescService;

/** Paths of field names that identify a resource. They are required, even where they are marked OUTPUT_ONLY. */
export type KeyPaths = readonly (readonly string[])[];

const HTTP_VERBS = ['get', 'put', 'post', 'delete', 'patch'];

/** A custom option that `types` declare, as ProtoJSON. */
export function ownOptionOf({ proto: { options } }: HasOptions, name: string, types: Registry): Json | undefined {
  const extension = options?.$unknown && types.getExtension(name);
  if (!extension || extension.extendee.typeName !== options.$typeName) return undefined;
  if (!options.$unknown?.some(({ no }) => no === extension.number)) return undefined;
  try {
    return extensionToJson(reflect(extension.extendee, options), extension, { types, zeros: false, depth: 20 });
  } catch {
    // A private option may use the same number for something else.
    return undefined;
  }
}

/** A bundled custom option. It is read by its number, so the definition need not hold its file. */
export function optionOf(desc: HasOptions, name: string): Json | undefined {
  return desc.proto.options?.$unknown && ownOptionOf(desc, name, commonTypes());
}

export function objectOf(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

export const behaviorsOf = (field: DescField): Json[] => listOf(optionOf(field, 'google.api.field_behavior'));

export const httpRuleOf = (method: DescMethod): JsonObject => objectOf(optionOf(method, 'google.api.http'));

export const verbOf = (rule: JsonObject): string | undefined => HTTP_VERBS.find((verb) => verb in rule);

/** For each HTTP path of the method, the dotted names of the fields that it is built from. */
export function pathFieldsOf(method: DescMethod): string[][] {
  const rule = httpRuleOf(method);
  return [rule, ...listOf(rule.additional_bindings).map(objectOf)].map(
    (binding) => String(binding[verbOf(binding) ?? '']).match(/(?<=\{)[\w.]+/g) ?? [],
  );
}

/** The fields that every HTTP path of the method is built from. */
export function keyPathsOf(method: DescMethod): KeyPaths {
  const [first = [], ...others] = pathFieldsOf(method);
  return first.filter((key) => others.every((keys) => keys.includes(key))).map((key) => key.split('.'));
}
