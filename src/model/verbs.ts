/** What an operation does to a service's data, as far as its name tells. */
export type Effect = 'reads' | 'changes' | 'removes';

const VERBS: Readonly<Record<Effect, string>> = {
  reads: `get list read search find query fetch retrieve describe show view lookup count check is has can exists
    select preview validate browse inspect`,
  changes: `create add insert update edit modify save set send execute start stop restart reboot shutdown enable disable
    logout logoff signout subscribe unsubscribe activate deactivate approve reject submit assign unassign rename
    unlock unblock unpublish unlink unbind pause suspend toggle resend rebuild reindex regenerate upsert install`,
  removes: `delete del remove destroy purge revoke terminate cancel reset clear wipe erase truncate drop flush kill
    discard evict prune expunge uninstall deregister unregister overwrite rollback`,
};
const EFFECTS = new Map(
  (['reads', 'changes', 'removes'] as const).flatMap((effect) =>
    VERBS[effect].split(/\s+/).map((verb): [string, Effect] => [verb, effect]),
  ),
);

/** Inside a name these are more often nouns, as in `dataSet` and `busStop`, so they count only as its first word. */
const ALSO_NOUN = new Set(
  'set start stop update edit drop flush kill del install pause toggle list search query view count check is has can'.split(
    ' ',
  ),
);
/** These may stand before the verb without changing it. */
const PREAMBLE = new Set(['batch', 'bulk', 'do', 'force', 'soft', 'hard', 'mass', 'multi']);

const WORD = /[A-Z]{2,}s(?![a-z])|[A-Z]+\d[a-z\d]*|[A-Z]+(?![a-z])|[A-Z]?[a-z][a-z\d]*|\d[a-z\d]*/g;

/** The Latin words of a name in any casing, in lower case and without accents. */
export function wordsOf(name: string): string[] {
  const ascii = /[^\x20-\x7e]/.test(name) ? name.normalize('NFKD').replace(/\p{M}/gu, '') : name;
  return (ascii.match(WORD) ?? []).map((word) => word.toLowerCase());
}

/** The effect of the verb that some words start with, as in `batch delete orders`. */
export function leadingEffect(words: readonly string[]): Effect | undefined {
  return EFFECTS.get(words.find((word) => !PREAMBLE.has(word)) ?? '');
}

/**
 * The effect of a name such as `getOrder`, `order_delete` or `findAndRemove`. The first verb decides, so
 * `getDeleteStatus` reads. A change that is joined on by `and` or `or` overrules a read.
 */
export function effectOf(name: string): Effect | undefined {
  const words = wordsOf(name);
  const isVerb = (word: string): boolean => EFFECTS.has(word) && !ALSO_NOUN.has(word);
  const first = leadingEffect(words) ?? EFFECTS.get(words.find(isVerb) ?? '');
  const joined = words.filter((_, at) => words[at - 1] === 'and' || words[at - 1] === 'or').filter(isVerb);
  const effects = [first, ...joined.map((verb) => EFFECTS.get(verb))];
  return effects.find((effect) => effect === 'removes') ?? effects.find((effect) => effect === 'changes') ?? first;
}
