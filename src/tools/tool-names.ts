import type { Operation } from '../model/operation.js';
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

const WORD = /[A-Z]{2,}s(?![a-z])|[A-Z]+\d[a-z\d]*|[A-Z]+(?![a-z])|[A-Z]?[a-z][a-z\d]*|\d[a-z\d]*/g;

export function snakeCase(text: string): string {
  const ascii = /[^\x20-\x7e]/.test(text) ? text.normalize('NFKD').replace(/\p{M}/gu, '') : text;
  return (ascii.match(WORD) ?? []).join('_').toLowerCase();
}

/** Drops words from the middle until the name and a hash of its identity fit. */
export function withHash(name: string, identity: string): string {
  const room = MAX_TOOL_NAME - 7;
  const all = name.split('_');
  const words = all.length > 40 ? [...all.slice(0, 20), ...all.slice(-20)] : all;
  // Names say most at their end, so what goes is nearer to the start.
  while (words.length > 2 && words.join('_').length > room) words.splice(Math.max(1, Math.floor(words.length / 3)), 1);
  const joined = words.join('_');
  return `${joined.length > room ? `${joined.slice(0, 22)}_${joined.slice(23 - room)}` : joined}_${shortHash(identity)}`;
}

export function withPrefix(prefix: string, name: string): string {
  return prefix ? `${prefix}_${name}` : name;
}

function plainName(prefix: string, { nameWords, id }: Operation): string {
  const name = withPrefix(prefix, (/[A-Za-z]/.test(nameWords) && snakeCase(nameWords)) || snakeCase(id));
  return /^[A-Za-z_]/.test(name) ? name : `op_${name}`;
}

/** The automatic name of each operation. It depends on the other operations' names, never on their order. */
export function automaticNames(
  operations: readonly Operation[],
  prefix: string,
  taken: readonly string[],
): Map<Operation, string> {
  const names = new Map(operations.map((operation) => [operation, plainName(prefix, operation)]));
  const uses = new Map([...taken, ...BUILT_IN_NAMES].map((name) => [name, 1]));
  for (const name of names.values()) uses.set(name, (uses.get(name) ?? 0) + 1);
  const given = new Set<string>();
  for (const [operation, name] of names) {
    if (name.length <= MAX_TOOL_NAME && uses.get(name) === 1) continue;
    let hashed = withHash(name, operation.id);
    while (given.has(hashed) || uses.has(hashed)) hashed = withHash(name, hashed + operation.id);
    given.add(hashed);
    names.set(operation, hashed);
  }
  return names;
}
