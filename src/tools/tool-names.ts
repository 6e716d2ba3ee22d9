import type { Operation } from '../model/operation.js';
import { startsWithVerb, wordsOf } from '../model/verbs.js';
import { shortHash } from '../schema/argument-names.js';

/** Some hosts allow 60 characters for the server's name and the tool's together. */
export const MAX_TOOL_NAME = 52;
export const TOOL_NAME = /^[A-Za-z_][A-Za-z0-9_]{0,51}$/;
export const BUILT_IN_NAMES: readonly string[] = [
  'search_tools',
  'describe_tool',
  'call_tool',
  'call_read_tool',
  'wait_for_job',
];

export function snakeCase(text: string): string {
  return wordsOf(text).join('_');
}

/** Drops words from the middle until the name has room. The first, the last and those that `keeps` stay. */
function shortened(name: string, room: number, keeps: (word: string) => boolean = () => false): string {
  const all = name.split('_');
  const words = all.length > 40 ? [...all.slice(0, 20), ...all.slice(-20)] : all;
  while (words.length > 2 && words.join('_').length > room) {
    // Names say most at their end, so what goes is nearer to the start.
    const from = Math.max(1, Math.floor(words.length / 3));
    const at = words.findIndex((word, index) => index >= from && index < words.length - 1 && !keeps(word));
    if (at === -1) break;
    words.splice(at, 1);
  }
  return words.join('_');
}

/** Without its verb a name could hide that the tool deletes, and without its version it would have a twin. */
const isTelling = (word: string): boolean => startsWithVerb([word]) || /^v\d/.test(word);

/** The name, shortened so that a hash of its identity fits behind it. */
export function withHash(name: string, identity: string): string {
  const room = MAX_TOOL_NAME - 7;
  const joined = shortened(name, room);
  return `${joined.length > room ? `${joined.slice(0, 22)}_${joined.slice(23 - room)}` : joined}_${shortHash(identity)}`;
}

export function withPrefix(prefix: string, name: string): string {
  return prefix ? `${prefix}_${name}` : name;
}

function plainName(prefix: string, words: string, { id }: Operation): string {
  const name = withPrefix(prefix, (/[A-Za-z]/.test(words) && snakeCase(words)) || snakeCase(id));
  return /^[A-Za-z_]/.test(name) ? name : `op_${name}`;
}

function countUses(names: Iterable<string>): Map<string, number> {
  const uses = new Map<string, number>();
  for (const name of names) uses.set(name, (uses.get(name) ?? 0) + 1);
  return uses;
}

/**
 * Gives each of `unnamed` the first of its other names that is free, and that no other wants at the same rank.
 * `used` gains those names.
 */
function otherNames(unnamed: readonly Operation[], prefix: string, used: Set<string>): Map<Operation, string> {
  const chosen = new Map<Operation, string>();
  let waiting = unnamed.map((operation) => ({ operation, choices: operation.otherNameWords?.() ?? [] }));
  for (let rank = 0; waiting.length > 0; rank++) {
    const wishes = waiting.flatMap(({ operation, choices }) => {
      const words = choices[rank];
      return words
        ? { operation, choices, name: shortened(plainName(prefix, words, operation), MAX_TOOL_NAME, isTelling) }
        : [];
    });
    const uses = countUses(wishes.map(({ name }) => name));
    for (const { operation, name } of wishes) {
      if (name.length > MAX_TOOL_NAME || uses.get(name) !== 1 || used.has(name)) continue;
      chosen.set(operation, name);
      used.add(name);
    }
    waiting = wishes.filter(({ operation }) => !chosen.has(operation));
  }
  return chosen;
}

/** The automatic name of each operation. It depends on the other operations' names, never on their order. */
export function automaticNames(
  operations: readonly Operation[],
  prefix: string,
  taken: readonly string[],
): Map<Operation, string> {
  const names = new Map(operations.map((operation) => [operation, plainName(prefix, operation.nameWords, operation)]));
  const reserved = new Set([...taken, ...BUILT_IN_NAMES]);
  const uses = countUses([...reserved, ...names.values()]);
  const unnamed = [...names].filter(([, name]) => name.length > MAX_TOOL_NAME || uses.get(name) !== 1);
  const used = new Set([...reserved, ...[...uses.keys()].filter((name) => uses.get(name) === 1)]);
  const others = otherNames(
    unnamed.map(([operation]) => operation),
    prefix,
    used,
  );
  for (const [operation, name] of unnamed) {
    let chosen = others.get(operation);
    if (chosen === undefined) {
      chosen = withHash(name, operation.id);
      while (used.has(chosen) || uses.has(chosen)) chosen = withHash(name, chosen + operation.id);
    }
    used.add(chosen);
    names.set(operation, chosen);
  }
  return names;
}
