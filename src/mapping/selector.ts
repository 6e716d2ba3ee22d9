import type { Operation } from '../model/operation.js';
import { matchesGlob } from '../model/patterns.js';
import type { Mapping, SelectorRule } from './rules.js';

/** For a selector `tag:GLOB`, whether one of the tags fits; `undefined` for any other selector. */
export function selectsTag(selector: string, tags: readonly string[]): boolean | undefined {
  if (!/^tag:/i.test(selector)) return undefined;
  return tags.some((tag) => matchesGlob(selector.slice(4).trim().toLowerCase(), tag.toLowerCase()));
}

/** A selector is `tag:NAME`, `ext:NAME`, an operation's route, or a glob of its id or own name. */
export function selects(selector: string, operation: Operation): boolean {
  // Definitions write a flag as text too.
  if (/^ext:/i.test(selector)) return /^true$/i.test(String(operation.extension?.(selector.slice(4).trim())));
  const { id, alias, tags, route } = operation;
  const verdict = selectsTag(selector, tags) ?? route?.matches(selector);
  if (verdict !== undefined) return verdict;
  // A glob meant for names must not catch a route by accident.
  return (
    (alias !== undefined && matchesGlob(selector, alias)) || (route ? selector === '*' : matchesGlob(selector, id))
  );
}

export function anySelects(rules: readonly SelectorRule[], operation: Operation): boolean {
  return rules.some(({ selector }) => selects(selector, operation));
}

/** Whether `include` and `exclude` give an operation an automatic tool. */
export function isOffered(operation: Operation, { include, exclude }: Pick<Mapping, 'include' | 'exclude'>): boolean {
  const isExcluded = anySelects(exclude, operation) || (operation.partOf && anySelects(exclude, operation.partOf));
  return (!include || anySelects(include, operation)) && !isExcluded;
}

/** Whether it names a kind of operation, of which a definition may have none as yet. */
export function isPattern(selector: string): boolean {
  return selector.includes('*') || /^ext:/i.test(selector);
}

/** What a selector could have meant, for suggestions. */
export function selectorsOf(operations: readonly Operation[]): Set<string> {
  return new Set(
    operations.flatMap(({ id, alias, tags }) => [...(alias ? [alias] : []), id, ...tags.map((tag) => `tag:${tag}`)]),
  );
}
