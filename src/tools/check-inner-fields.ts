import { fieldsReached } from '../mapping/fields-reached.js';
import type { AllowRule } from '../mapping/rules.js';
import { SetupError } from '../model/errors.js';
import { nearMiss } from '../model/near-miss.js';
import { suggest } from '../model/suggest.js';
import type { Binding } from '../schema/binding.js';
import { fieldsOf } from '../schema/outline.js';
import { structureWithin } from '../schema/sketch.js';

// A misspelled field is null in every item, so `!(args.items[?qyt > `5`])` would always hold.

type Holder = Pick<Binding, 'shape' | 'inner'>;
type Stray = { name: string; known: string[] };

/** The first step of a path that none of `holders` can have. A rule reads a field by its own name or its flat one. */
function strayIn(holders: readonly Holder[], [name, ...rest]: readonly string[]): Stray | undefined {
  if (name === undefined || holders.length === 0) return undefined;
  const members: [string, Holder][] = [];
  let isOpen = false;
  for (const { shape, inner } of holders) {
    const { structure, holder, wrappers } = structureWithin(shape);
    if (wrappers.includes('map') || (!structure && holder.admits('object'))) return undefined;
    isOpen ||= Boolean(structure?.parts.extra);
    for (const [field, each] of structure ? fieldsOf(structure) : []) members.push([field, { shape: each }]);
    for (const each of inner?.scope.bindings ?? []) members.push([each.name, each]);
  }
  const found = members.flatMap(([field, each]) => (field === name ? each : []));
  if (found.length > 0) return strayIn(found, rest);
  const known = [...new Set(members.map(([field]) => field))];
  return isOpen && !nearMiss(name, known) ? undefined : { name, known };
}

/** Refuses a rule that reads, inside an argument, a field that the argument does not have. */
export function checkInnerFields(rule: AllowRule, bindingsOf: (name: string) => Binding[]): void {
  for (const [root, argument, ...path] of fieldsReached(rule)) {
    const stray = root === 'args' && argument && path.length > 0 ? strayIn(bindingsOf(argument), path) : undefined;
    if (!stray || rule.source.includes(`"${stray.name}"`)) continue;
    throw new SetupError(`allow: ${argument} has no field ${stray.name}`, {
      place: rule.place,
      remedy: `${suggest(stray.name, stray.known)} If it is meant as it stands, write "${stray.name}" in double quotes.`,
    });
  }
}
