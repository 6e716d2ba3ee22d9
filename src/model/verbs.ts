import { createRequire } from 'node:module';

/** What an operation does to a service's data, as far as its name tells. */
export type Effect = 'reads' | 'changes' | 'removes';

const VERBS: Readonly<Record<Effect, string>> = {
  reads: `get list read search find query fetch retrieve describe show view lookup count check is has can exists
    select preview validate browse inspect`,
  changes: `create add insert update edit modify save set send execute start stop restart reboot shutdown enable disable
    logout logoff signout subscribe unsubscribe activate deactivate approve reject submit assign unassign rename
    unlock unblock unpublish unlink unbind pause suspend toggle resend rebuild reindex regenerate upsert install
    undo associate disassociate attach detach restore put register accept promote allocate revert
    init initialize seed migrate refresh reload recalculate publish confirm close move`,
  removes: `delete del remove destroy purge revoke terminate cancel reset clear wipe erase truncate drop flush kill
    discard evict prune expunge uninstall deregister unregister overwrite replace rollback clean cleanup`,
};
const EFFECTS = new Map(
  (['reads', 'changes', 'removes'] as const).flatMap((effect) =>
    VERBS[effect].split(/\s+/).map((verb): [string, Effect] => [verb, effect]),
  ),
);

/** Inside a name these are more often nouns, as in `dataSet` and `busStop`, so they count only as its first word. */
const ALSO_NOUN = new Set(
  'set start stop update edit drop flush kill del install pause toggle list search query view count check is has can init seed migrate refresh close move clean replace'.split(
    ' ',
  ),
);
/** These may stand before the verb without changing it. */
const PREAMBLE = new Set(['batch', 'bulk', 'do', 'force', 'soft', 'hard', 'mass', 'multi']);

const WORD = /[A-Z]{2,}s(?![a-z])|[A-Z]+\d[a-z\d]*|[A-Z]+(?![a-z])|[A-Z]?[a-z][a-z\d]*|\d[a-z\d]*/g;

/** A name in Latin letters. The tables of other scripts are large, so they load with the first name that needs them. */
export function transliterate(name: string): string {
  if (!/[^\x20-\x7e]/.test(name)) return name;
  const library: typeof import('any-ascii') = createRequire(import.meta.url)('any-ascii');
  return library.default(name).replace(/['`]/g, '');
}

/** The Latin words of a name in any casing, in lower case and without accents. */
export function wordsOf(name: string): string[] {
  const ascii = /[^\x20-\x7e]/.test(name) ? name.normalize('NFKD').replace(/\p{M}/gu, '') : name;
  return (ascii.match(WORD) ?? []).map((word) => word.toLowerCase());
}

/** Routes in lower case run their words together, as in `deleteall`. `deleted` and `remover` are no orders. */
const RUN_TOGETHER = /^(?:batch|bulk)?(?:(?:delete|remove|purge)(?!d|[sr]$)|clear(?:all|cache)|reset(?:all|passw))/;

/** The effect of the verb that some words start with, as in `batch delete orders`. */
export function leadingEffect(words: readonly string[]): Effect | undefined {
  const verb = words.find((word) => !PREAMBLE.has(word)) ?? '';
  return EFFECTS.get(verb) ?? (RUN_TOGETHER.test(verb) ? 'removes' : undefined);
}

/**
 * The effect of a name such as `getOrder`, `order_delete` or `findAndRemove`. The first verb decides, so
 * `getDeleteStatus` reads. A change that is joined on by `and` or `or` overrules a read.
 */
export function effectOf(name: string): Effect | undefined {
  const words = wordsOf(name);
  const isVerb = (word: string): boolean => EFFECTS.has(word) && !ALSO_NOUN.has(word);
  const leading = leadingEffect(words);
  // In `Sites_ListAddOns` and `list.delete`, the last part is the action and the rest is its group.
  const action = leadingEffect(wordsOf(name.split(/[./:]|_(?=[A-Z])/).at(-1) ?? ''));
  // `BulkSend_GetList` reads, but `Delete_List` may not, so a verb of removing keeps its say.
  const first = (leading === 'removes' ? leading : (action ?? leading)) ?? EFFECTS.get(words.find(isVerb) ?? '');
  const joined = words.filter((_, at) => words[at - 1] === 'and' || words[at - 1] === 'or').filter(isVerb);
  const effects = [first, ...joined.map((verb) => EFFECTS.get(verb))];
  return effects.find((effect) => effect === 'removes') ?? effects.find((effect) => effect === 'changes') ?? first;
}
