import { type FieldPath, pathToString, startsWith } from '../model/field-path.js';
import type { Operation } from '../model/operation.js';
import { valueAt } from '../schema/value-paths.js';
import {
  type FixedRule,
  type GroupRule,
  type Mapping,
  NO_RULES,
  type Origins,
  type PathRule,
  type ToolRules,
} from './rules.js';
import { selects } from './selector.js';

/** `own` where it says something, else `base`. */
function over<T extends object>(base: T, own: T): T {
  return { ...base, ...Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined)) };
}

/** Tells apart fields, not the spellings of a header. */
const identityOf = (path: FieldPath): string =>
  path[0] === 'header' ? pathToString(path).toLowerCase() : pathToString(path);

/** What protects data adds up, so that naming one more key cannot expose the others. An empty list switches it off. */
function together<T>(defaults: readonly T[] = [], own: readonly T[] | undefined): readonly T[] {
  return own?.length === 0 ? own : [...defaults, ...(own ?? [])];
}

function isInside(path: FieldPath, { path: outer, source }: FixedRule): boolean {
  return (
    source.kind === 'literal' &&
    startsWith(path, outer) &&
    valueAt(source.value, path.slice(outer.length)) !== undefined
  );
}

function unless<Rule extends PathRule>(defaults: readonly Rule[], taken: readonly FieldPath[]): Rule[] {
  const identities = new Set(taken.map(identityOf));
  return defaults.filter(({ path }) => !identities.has(identityOf(path)));
}

const pathsOf = (rules: readonly PathRule[] = []): FieldPath[] => rules.map(({ path }) => path);

export function mergeOrigins(base: Origins = {}, own: Origins = {}): Origins {
  return {
    timeout: own.timeout ?? base.timeout,
    result: { ...base.result, ...own.result },
    stream: { ...base.stream, ...own.stream },
    redact: { ...base.redact, ...own.redact },
    redactPlaces: { ...base.redactPlaces, ...own.redactPlaces },
  };
}

/** A tool's own keys win, key by key. Whether a default's field path fits is found when the input is planned. */
export function mergeDefaults(defaults: ToolRules, own: ToolRules, operation: Operation): ToolRules {
  if (defaults === NO_RULES) return own;
  const decided = [...own.args.flatMap(({ paths }) => paths), ...pathsOf(own.fixed), ...pathsOf(own.hide)];
  const isDecided = (path: FieldPath): boolean => decided.some((other) => identityOf(other) === identityOf(path));
  const { wait, paginate } = defaults;
  const { readOnly, streaming, longRunning } = operation.traits;
  const isPartOfWait =
    wait && [wait.poll, wait.cancel].some((followUp) => followUp && selects(followUp.operation, operation));
  const waitFits =
    !wait || (!isPartOfWait && streaming === 'none' && (wait.poll ? !readOnly : longRunning) && !own.paginate);
  const paginateFits = !paginate || (streaming === 'none' && (readOnly || paginate.by !== 'link') && !own.wait);
  return {
    ...over({ ...defaults, wait: waitFits ? wait : undefined, paginate: paginateFits ? paginate : undefined }, own),
    place: own.place || defaults.place,
    origins: mergeOrigins(defaults.origins, own.origins),
    args: [
      ...defaults.args.filter(
        ({ name, paths }) => !own.args.some((other) => other.name === name) && !paths.some(isDecided),
      ),
      ...own.args,
    ],
    encode: [...own.encode, ...unless(defaults.encode, pathsOf(own.encode))],
    fixed: [
      ...own.fixed,
      ...unless(defaults.fixed, decided).filter(({ path }) => !own.fixed.some((rule) => isInside(path, rule))),
    ],
    hide: together(unless(defaults.hide ?? [], decided), own.hide),
    reach: defaults.reach ? together(defaults.reach, own.reach) : own.reach,
    scopes: defaults.scopes ? [...new Set(together(defaults.scopes, own.scopes))] : own.scopes,
    allow: defaults.allow ? together(defaults.allow, own.allow) : own.allow,
    audit: defaults.audit ? together(defaults.audit, own.audit) : own.audit,
    add: [...own.add, ...unless(defaults.add, pathsOf(own.add))],
    result: {
      ...over(defaults.result, own.result),
      redact: defaults.result.redact ? together(defaults.result.redact, own.result.redact) : own.result.redact,
      decode: [...own.result.decode, ...unless(defaults.result.decode, pathsOf(own.result.decode))],
    },
    stream: over(defaults.stream ?? {}, own.stream ?? {}),
  };
}

export function isInGroup(operation: Operation, { match }: GroupRule): boolean {
  return match.some(({ selector }) => selects(selector, operation));
}

/** The mapping's defaults for one operation, with its groups laid over them in order. */
export function defaultsFor({ defaults, groups }: Mapping, operation: Operation): ToolRules {
  return groups
    .filter((group) => isInGroup(operation, group))
    .reduce((merged, { rules }) => mergeDefaults(merged, rules, operation), defaults);
}
