// The entries under a tool's `args` that list its locked arguments again.
import type { ArgumentRule } from '../../../mapping/rules.js';
import { EACH, type FieldPath, parsePath, pathToString, startsWith } from '../../../model/field-path.js';
import { getOwn } from '../../../model/json.js';
import { ARGUMENT_NAME } from '../../../schema/argument-names.js';
import { outlineOf } from '../../../schema/outline.js';
import { shapeAt } from '../../../schema/overlay.js';
import type { Shape } from '../../../schema/shape.js';
import type { YamlEntry } from '../../merge-yaml.js';
import type { Lock, LockedFields, LockedTool, LockedValue } from '../format.js';
import { attempt, type DraftCall, type DraftTool } from './draft.js';
import { withoutVariables } from './tool-entries.js';

/** A tool's arguments, or those inside one of them, as they were locked and as they are now. */
interface Level {
  before: LockedFields;
  now: LockedFields;
  /** The arguments that the mapping declares here. */
  rules: readonly ArgumentRule[];
  /** From the request. */
  base: FieldPath;
}

/** Inside a folded argument, a field's name is its path. */
const targetOf = (name: string, { to }: LockedValue): string => to ?? pathToString([name]);
const isSpelledOut = (fields: LockedFields): boolean => Object.values(fields).some(({ to }) => to !== undefined);

/** The fields of an object, or of the objects in a list. */
function insideOf({ items, ref, fields }: LockedValue, types: Lock['types']): LockedFields | undefined {
  const holder = items ?? { ref, fields };
  return holder.ref === undefined ? holder.fields : getOwn(types, holder.ref);
}

/** Where a route only names its variables otherwise: the new path of each by its locked one. */
function renamedVariables(before: LockedTool, now: LockedTool | undefined): Map<string, string> {
  if (!now || withoutVariables(before.operation ?? '') !== withoutVariables(now.operation ?? '')) return new Map();
  const variablesOf = ({ operation = '', arguments: args }: LockedTool): string[] => {
    const position = (to: string): number => operation.indexOf(`{${to.slice('path.'.length)}}`);
    const paths = Object.values(args).flatMap(({ to = '' }) => (/^path[.[]/.test(to) ? to : []));
    return paths.sort((a, b) => position(a) - position(b));
  };
  const [old, current] = [variablesOf(before), variablesOf(now)];
  const hasChanged = old.length === current.length && old.some((to) => !current.includes(to));
  return new Map(hasChanged ? old.map((to, at) => [to, current[at] ?? to]) : []);
}

/** Not one that a free-form object would merely let through. */
function declaredField(input: Shape, path: FieldPath): Shape | undefined {
  const [holder, step] = [shapeAt(input, path.slice(0, -1)), path.at(-1)];
  return typeof step === 'string' ? holder && outlineOf(holder).parts.fields.get(step) : shapeAt(input, path);
}

class ArgumentEntries {
  constructor(
    private readonly calls: readonly DraftCall[],
    private readonly types: { before: Lock['types']; now: Lock['types'] },
    private readonly moved: ReadonlyMap<string, string>,
  ) {}

  /** With keys from this level's `args`. A declared argument changes the rest, so its inside waits for the next pass. */
  of(level: Level): YamlEntry[] {
    return Object.entries(level.before).flatMap(([name, old]): YamlEntry[] => {
      const now = getOwn(level.now, name);
      const rule = level.rules.find((each) => each.name === name);
      const locked = targetOf(name, old);
      const to = (level.base.length === 0 && this.moved.get(locked)) || locked;
      const path = attempt(() => parsePath(to));
      if (!path || !ARGUMENT_NAME.test(name)) return [];
      if (!now || targetOf(name, now) !== to)
        return !rule && this.#isFree(path, level) ? [{ keys: [name], value: to }] : [];
      // An entry would replace the argument of the defaults, with all else that they say of it.
      if (rule?.isDefault) return [];
      const inner = this.#inside(old, now, [...level.base, ...path], rule);
      return [
        ...(inner.length > 0 && !rule ? [{ keys: [name, 'to'], value: to }] : []),
        ...inner.map(({ keys, value }) => ({ keys: [name, 'args', ...keys], value })),
      ];
    });
  }

  #inside(old: LockedValue, current: LockedValue, path: FieldPath, rule: ArgumentRule | undefined): YamlEntry[] {
    const [before, now] = [insideOf(old, this.types.before), insideOf(current, this.types.now)];
    if (!before || !now || !(isSpelledOut(before) || isSpelledOut(now))) return [];
    const level: Level = { before, now, rules: rule?.args ?? [], base: current.items ? [...path, EACH] : path };
    const entries = this.of(level);
    if (entries.length === 0 || rule?.args || this.#callOf(path).mapped?.rules.rest !== 'drop') return entries;
    // Under `rest: drop`, to declare one inner argument is to drop the others.
    return this.of({ ...level, now: {} });
  }

  #callOf(path: FieldPath): { mapped: DraftCall['mapped']; own: FieldPath } {
    const call = this.calls.find(({ step }) => step === undefined || step === path[0]);
    return { mapped: call?.mapped, own: call?.step === undefined ? path : path.slice(1) };
  }

  /** Whether the field is still there, and the mapping has not fixed, hidden, dropped or renamed it. */
  #isFree(path: FieldPath, { base, rules }: Level): boolean {
    const { mapped, own } = this.#callOf([...base, ...path]);
    const plan = attempt(() => mapped?.recipe.plan);
    const field = plan && declaredField(plan.outer, own);
    if (!field || field.facts.withheld || field.facts.companionOf !== undefined) return false;
    if (mapped?.rules.rest === 'drop' && (base.length === 0 || rules.length > 0)) return false;
    const declared = rules.flatMap(({ paths }) =>
      paths.map((each) => (each.at(-1) === EACH ? each.slice(0, -1) : each)),
    );
    return !plan.locked.some((other) => startsWith(own, other)) && !declared.some((other) => startsWith(path, other));
  }
}

/** With keys from the tool's entry. `now` is absent while that entry does not fit the definition. */
export function argumentEntries(
  { calls, rules }: DraftTool,
  tools: { before: LockedTool; now: LockedTool | undefined },
  types: { before: Lock['types']; now: Lock['types'] },
): YamlEntry[] {
  return new ArgumentEntries(calls, types, renamedVariables(tools.before, tools.now))
    .of({ before: tools.before.arguments, now: tools.now?.arguments ?? {}, rules: rules?.args ?? [], base: [] })
    .map(({ keys, value }) => ({ keys: ['args', ...keys], value }));
}
