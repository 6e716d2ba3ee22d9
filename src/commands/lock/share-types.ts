import { mapValues } from '../../model/json.js';
import type { Lock, LockedFields, LockedValue } from './format.js';
import { sortedRecord } from './record-values.js';

/** Deeper than this, a type goes under `types` even if it is used once, so that lines stay readable. */
const MAX_INLINE_DEPTH = 6;

type Resolve = (ref: string, field: string, depth: number) => Pick<LockedValue, 'ref' | 'fields'>;

function rewriteValue(
  { ref, fields, items, values, ...own }: LockedValue,
  field: string,
  depth: number,
  resolve: Resolve,
): LockedValue {
  return {
    ...own,
    ...(ref !== undefined && resolve(ref, field, depth)),
    ...(fields && { fields: rewrite(fields, depth + 1, resolve) }),
    ...(items && { items: rewriteValue(items, field, depth, resolve) }),
    ...(values && { values: rewriteValue(values, field, depth, resolve) }),
  };
}

function rewrite(fields: LockedFields, depth: number, resolve: Resolve): LockedFields {
  return mapValues(fields, (value, name) => rewriteValue(value, name, depth, resolve));
}

/** Maps each type to the first one that equals it at every depth. Types start in one group, which is split where they differ. */
function representatives(types: Lock['types']): Map<string, string> {
  for (let known = new Map<string, string>(), count = 0; ; ) {
    const firsts = new Map<string, string>();
    const refined = new Map<string, string>();
    for (const [id, fields] of Object.entries(types)) {
      const signature = JSON.stringify(rewrite(fields, 0, (ref) => ({ ref: known.get(ref) ?? '' })));
      const first = firsts.get(signature) ?? id;
      firsts.set(signature, first);
      refined.set(id, first);
    }
    if (firsts.size === count) return refined;
    [known, count] = [refined, firsts.size];
  }
}

/**
 * Makes a lock independent of how a definition names and reuses its types. A type that is used once is written in
 * place, and any other is named after the first field that has it.
 */
export function shareTypes(lock: Lock): Lock {
  const first = representatives(lock.types);
  const uses = new Map<string | undefined, number>();
  const holders = [
    ...Object.values(lock.tools).map((tool) => tool.arguments),
    ...[...new Set(first.values())].map((id) => lock.types[id] ?? {}),
  ];
  for (const fields of holders)
    rewrite(fields, 0, (ref) => {
      uses.set(first.get(ref), (uses.get(first.get(ref)) ?? 0) + 1);
      return {};
    });

  const names = new Map<string, string>();
  const namesakes = new Map<string, number>();
  const resolve: Resolve = (ref, field, depth) => {
    const id = first.get(ref) ?? ref;
    if (uses.get(id) === 1 && depth < MAX_INLINE_DEPTH)
      return { fields: rewrite(lock.types[id] ?? {}, depth + 1, resolve) };
    if (!names.has(id)) {
      const stem = field.replace(/\W/g, '_');
      const count = (namesakes.get(stem) ?? 0) + 1;
      namesakes.set(stem, count);
      names.set(id, count === 1 ? stem : `${stem}~${count}`);
    }
    return { ref: names.get(id) };
  };
  const tools = mapValues(lock.tools, (tool) => ({ ...tool, arguments: rewrite(tool.arguments, 0, resolve) }));
  const types: [string, LockedFields][] = [];
  // The iterator also visits the types that are named on the way.
  for (const [id, name] of names) types.push([name, rewrite(lock.types[id] ?? {}, 0, resolve)]);
  return { ...lock, tools, types: sortedRecord(types) };
}
