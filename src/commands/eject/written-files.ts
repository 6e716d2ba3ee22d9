// Loading replaces each `${NAME}` by its value. Ejected code must read the variable instead, so it needs the files' own text.

import { parse } from 'yaml';
import { REFERENCE } from '../../mapping/placeholders.js';
import type { Keys } from '../../mapping/yaml-file.js';
import { getOwn, isObject, type Json, type JsonObject, parseExact } from '../../model/json.js';

/** A config or mapping as it was written, with its `${NAME}` references still in it. */
export function asWritten(text: string): JsonObject {
  const content = parseExact(JSON.stringify(parse(text, { merge: true, stringKeys: true, logLevel: 'silent' })));
  return isObject(content) ? content : {};
}

function valueUnder(root: Json, keys: Keys): Json | undefined {
  return keys.reduce<Json | undefined>((value, key) => {
    // A list of one item may be written without its brackets.
    if (typeof key === 'number') return Array.isArray(value) ? value[key] : value;
    return isObject(value) ? getOwn(value, String(key)) : undefined;
  }, root);
}

export function sectionOf(root: JsonObject, ...keys: string[]): JsonObject {
  const section = valueUnder(root, keys);
  return isObject(section) ? section : {};
}

export function hasReference(written: Json | undefined): written is Json {
  if (typeof written === 'string') return [...written.matchAll(REFERENCE)].some(([, isEscaped]) => !isEscaped);
  return typeof written === 'object' && written !== null && Object.values(written).some(hasReference);
}

/** Gives what is written under a rule's `keys`, or further in. */
export type WrittenAt = (keys: Keys | undefined, ...further: string[]) => Json | undefined;

/** A service's rules come from two files: those of its login from the config, and the others from its mapping. */
export function writtenIn(config: JsonObject, mapping: JsonObject): WrittenAt {
  return (keys, ...further) => keys && valueUnder(keys[0] === 'services' ? config : mapping, [...keys, ...further]);
}
