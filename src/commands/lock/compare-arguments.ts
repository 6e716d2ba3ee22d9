import { getOwn } from '../../model/json.js';
import { someOf } from '../wording.js';
import { compareLimits } from './compare-limits.js';
import type { ArgumentChange, ChangeKind, Lock, LockedFields, LockedValue } from './format.js';

const ANY: LockedValue = { type: 'any' };

const isBelow = (path: string | undefined, parent: string | undefined): boolean =>
  path !== undefined && parent !== undefined && (path.startsWith(`${parent}.`) || path.startsWith(`${parent}[`));

/** Compares the arguments of one tool. A named type is compared by its fields, once, where it is first met. */
class ArgumentComparison {
  readonly changes: ArgumentChange[] = [];
  readonly queue: { before: LockedFields; after: LockedFields; prefix: string }[] = [];
  readonly #met = new Set<string>();

  constructor(
    private readonly oldTypes: Lock['types'],
    private readonly newTypes: Lock['types'],
  ) {}

  compareFields(before: LockedFields, after: LockedFields, prefix: string): void {
    const added = new Map(Object.entries(after).filter(([name]) => !Object.hasOwn(before, name)));
    for (const [name, old] of Object.entries(before)) {
      const [newName, now] = Object.hasOwn(after, name)
        ? [name, after[name]]
        : ([...added].find(([, { to }]) => to !== undefined && to === old.to) ?? []);
      if (newName === undefined || !now) {
        this.#note('argument-removed', true, prefix + name, fateOf(old, after));
        continue;
      }
      if (added.delete(newName)) this.#note('argument-renamed', true, prefix + name, `renamed to ${newName}`);
      this.#compareUse(old, now, prefix + newName, before);
      this.#compareValue(old, now, prefix + newName);
    }
    for (const [name, now] of added) {
      const demand = demandOn(now, before);
      if (demand) this.#note('argument-required', true, prefix + name, `new, and ${demand}`);
      else this.#note('argument-added', false, prefix + name, 'new, and optional');
    }
  }

  #compareUse(before: LockedValue, after: LockedValue, argument: string, siblings: LockedFields): void {
    if (before.to !== undefined && after.to !== undefined && before.to !== after.to)
      this.#note('binding-changed', true, argument, `went to ${before.to}, now goes to ${after.to}`);
    const [old, now] = [before, after].map((value) => JSON.stringify(value.default) ?? 'not set');
    if (old !== now) this.#note('binding-changed', !before.required, argument, `default was ${old}, now ${now}`);
    const demand = demandOn(after, siblings, before);
    const wasDemanded = before.required || (!after.required && before.requiredWith !== undefined);
    if (demand && (!wasDemanded || isBelow(before.requiredWith, after.requiredWith)))
      this.#note('argument-required', true, argument, `now ${demand}`);
    else if (before.required && !after.required) this.#note('argument-optional', false, argument, 'now optional');
  }

  #compareValue(before: LockedValue, after: LockedValue, argument: string): void {
    for (const { isNarrower, detail } of compareLimits(before, after))
      this.#note(isNarrower ? 'type-narrowed' : 'type-widened', isNarrower, argument, detail);
    const bothHave = (type: string): boolean => before.type.includes(type) && after.type.includes(type);
    if (bothHave('array') && (before.items ?? after.items))
      this.#compareValue(before.items ?? ANY, after.items ?? ANY, `${argument}[]`);
    if (!bothHave('object')) return;
    if (before.values ?? after.values) this.#compareValue(before.values ?? ANY, after.values ?? ANY, `${argument}.*`);
    if (before.ref !== undefined && after.ref !== undefined) {
      const pair = JSON.stringify([before.ref, after.ref]);
      if (this.#met.has(pair)) return;
      this.#met.add(pair);
    }
    const [old, now] = [fieldsIn(before, this.oldTypes), fieldsIn(after, this.newTypes)];
    if (now) this.queue.push({ before: old ?? {}, after: now, prefix: `${argument}.` });
    else if (old) this.#note('type-widened', false, argument, 'now takes any fields');
  }

  #note(kind: ChangeKind, breaking: boolean, argument: string, detail: string): void {
    this.changes.push({ kind, breaking, argument, detail });
  }
}

function fieldsIn({ ref, fields }: LockedValue, types: Lock['types']): LockedFields | undefined {
  return ref === undefined ? fields : getOwn(types, ref);
}

/** When a caller of the old arguments must give this one, if ever. */
function demandOn({ required, requiredWith }: LockedValue, old: LockedFields, self?: LockedValue): string | undefined {
  if (required) return 'required';
  const hadSibling =
    requiredWith !== undefined && Object.values(old).some((other) => other !== self && isBelow(other.to, requiredWith));
  return hadSibling ? `required with any other argument of ${requiredWith}` : undefined;
}

function fateOf(old: LockedValue, after: LockedFields): string {
  const entries = Object.entries(after);
  const parts = entries.filter(([, { to }]) => isBelow(to, old.to)).map(([name]) => name);
  if (parts.length > 0) return `replaced by ${someOf(parts)}`;
  const holder = entries.find(([, { to, fields, ref }]) => (fields ?? ref) && isBelow(old.to, to));
  return holder ? `removed; its parent is now folded into ${holder[0]}` : 'removed';
}

export function compareArguments(
  before: LockedFields,
  after: LockedFields,
  oldTypes: Lock['types'],
  newTypes: Lock['types'],
): ArgumentChange[] {
  const comparison = new ArgumentComparison(oldTypes, newTypes);
  comparison.queue.push({ before, after, prefix: '' });
  for (const next of comparison.queue) comparison.compareFields(next.before, next.after, next.prefix);
  return comparison.changes;
}
