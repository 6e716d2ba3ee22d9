import type { FlatArgument } from '../../../commands/report/report-format.js';
import { isObject, type Json } from '../../../model/json.js';

/** The fields that each argument fills, by its dotted name such as `lines[].sku`. */
export type FieldsByArgument = Record<string, string>;

export function fieldsByArgument(args: readonly FlatArgument[]): FieldsByArgument {
  return Object.fromEntries(args.map(({ name, paths }) => [name, paths.join()]));
}

/** Moves each typed value to the argument that now fills its field. One whose field has none stays where it is. */
export function followNames(value: Json, before: FieldsByArgument, now: FieldsByArgument, prefix = ''): Json {
  if (Array.isArray(value)) return value.map((item) => followNames(item, before, now, `${prefix}[]`));
  if (!isObject(value)) return value;
  const moved = Object.entries(value).map(([key, member]): [string, Json] => {
    const name = prefix ? `${prefix}.${key}` : key;
    const isSame = now[name] === before[name];
    const renamed = isSame ? undefined : Object.keys(now).find((other) => now[other] === before[name]);
    return [renamed?.split('.').at(-1) ?? key, followNames(member, before, now, name)];
  });
  // Two values under one name would lose one of them.
  return new Set(moved.map(([key]) => key)).size === moved.length ? Object.fromEntries(moved) : value;
}
