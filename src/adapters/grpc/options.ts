import type { DescField, DescMessage, DescMethod, DescOneof } from '@bufbuild/protobuf';
import { reflect } from '@bufbuild/protobuf/reflect';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { commonTypes } from './common-types.js';
import { extensionToJson } from './read-message.js';

type HasOptions = DescField | DescOneof | DescMessage | DescMethod;

/** A bundled custom option as ProtoJSON. It is read by its number, so the definition need not hold its file. */
export function optionOf({ proto: { options } }: HasOptions, name: string): Json | undefined {
  if (!options?.$unknown) return undefined;
  const types = commonTypes();
  const extension = types.getExtension(name);
  if (!extension || !options.$unknown.some(({ no }) => no === extension.number)) return undefined;
  try {
    return extensionToJson(reflect(extension.extendee, options), extension, { types, zeros: false, depth: 20 });
  } catch {
    // A private option may use the same number for something else.
    return undefined;
  }
}

export function objectOf(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}
