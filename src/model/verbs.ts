import { createRequire } from 'node:module';

/** What an operation does, as far as its name tells. One that `disrupts` halts something, or puts an older state back. */
export type Effect = 'reads' | 'changes' | 'disrupts' | 'removes';

/** From the gravest down. */
const EVERY_EFFECT: readonly Effect[] = ['removes', 'disrupts', 'changes', 'reads'];

const listed = (words: string): string[] => words.split(/\s+/);

/** Tool names depend on which words are here, so a new verb goes in `FURTHER_VERBS`. */
const COMMON_VERBS: Readonly<Record<Effect, string>> = {
  reads: `get list read search find query fetch retrieve describe show view lookup count check is has can exists
    select preview validate browse inspect`,
  changes: `create add insert update edit modify save set send execute start enable
    logout logoff signout subscribe unsubscribe activate approve reject submit assign unassign rename
    unlock unblock unpublish unlink unbind pause toggle resend rebuild reindex regenerate upsert install
    undo associate disassociate attach detach put register accept promote allocate
    init initialize seed migrate refresh reload recalculate publish confirm close move`,
  disrupts: 'stop restart reboot shutdown disable deactivate suspend restore revert',
  removes: `delete del remove destroy purge revoke terminate cancel reset clear wipe erase truncate drop flush kill
    discard evict prune expunge uninstall deregister unregister overwrite replace rollback clean cleanup`,
};
/** These count for marks alone. */
const FURTHER_VERBS: Readonly<Record<Effect, string>> = {
  reads: '',
  changes: `sync resync synchronize synchronise trigger run rerun retry invoke launch deploy redeploy resume import upload
    rotate renew unseal upgrade apply notify mark change enqueue requeue grant invite lock archive unarchive
    merge transfer refund pay buy acknowledge increment decrement recompute`,
  disrupts: `seal drain stepdown halt abort poweroff powerdown turnoff failover deallocate decommission demote cordon
    reimage downgrade disconnect interrupt ban kick void`,
  removes: 'teardown deprovision undeploy invalidate unset',
};

function byVerb(verbs: Readonly<Record<Effect, string>>): Map<string, Effect> {
  return new Map(
    EVERY_EFFECT.flatMap((effect) => (verbs[effect] ? listed(verbs[effect]) : []).map((verb) => [verb, effect])),
  );
}

const COMMON = byVerb(COMMON_VERBS);
const FURTHER = byVerb(FURTHER_VERBS);
const EFFECTS = new Map([...COMMON, ...FURTHER]);

/** Inside a name these are more often nouns, as in `dataSet` and `busStop`, so they count only as its first word. */
const ALSO_NOUN = new Set([
  ...listed(`set start stop update edit drop flush kill del install pause toggle list search query view count check
    is has can init seed migrate refresh close move clean replace`),
  ...FURTHER.keys(),
]);
/** Before a word of `REPORT` these name what is reported on, as in `sealStatus`. `resetStatus` is still an order. */
const NAMES_A_PROCESS = new Set(
  listed(`seal unseal drain failover restore reboot shutdown sync trigger run retry launch deploy import upload upgrade
    grant invite lock archive merge transfer refund pay ban change`),
);
const REPORT = new Set(
  listed(`status state history log logs info details progress settings config count list types results stats
    report query search request requests keys tokens sessions`),
);
/** Alone, as in `/orders/{id}/refund`, these more often name a thing. */
const NEEDS_OBJECT = new Set(listed('run change archive transfer refund lock invite grant'));
/** Verbs that a name may write as two words. */
const TWO_WORDS = /^(?:(?:step|shut|tear|power)down|(?:power|turn)off|rollback|failover|(?:log|sign)out)$/;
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

/** Terms that a split at each capital would break up. */
const TERM = /(?:OAuth|IPv[46]|IoT|QoS|K8S|[SPI]aaS|DDoS|WiFi|ETag|GraphQL|MySQL)s?(?![a-z])/g;
/** A small first letter belongs to its word, as in `gNOI` and `vCenter`. */
const SMALL_START = /(?<![\p{L}\p{M}\d])[a-z](?:[A-Z]+(?![a-z])|[A-Z][a-z]+)/gu;

/** The words of a name as a person reads them, for naming a tool. */
export function readableWordsOf(name: string): string[] {
  const whole = name
    .replace(/['’]s(?![a-z])/g, 's ')
    .replace(SMALL_START, (word) => word.toLowerCase())
    .replace(TERM, (term) => `_${term.toLowerCase()}`);
  return wordsOf(whole);
}

/** Routes in lower case run their words together, as in `deleteall`. `deleted` and `remover` are no orders. */
const RUN_TOGETHER = /^(?:batch|bulk)?(?:(?:delete|remove|purge)(?!d|[sr]$)|clear(?:all|cache)|reset(?:all|passw))/;

/** Whether some words start with a verb that a tool's name can do with, as in `batch delete orders`. */
export function startsWithVerb(words: readonly string[]): boolean {
  const verb = words.find((word) => !PREAMBLE.has(word)) ?? '';
  return COMMON.has(verb) || RUN_TOGETHER.test(verb);
}

/** The effect of the verb that some words start with. */
export function leadingEffect(words: readonly string[]): Effect | undefined {
  const at = words.findIndex((word) => !PREAMBLE.has(word));
  const [first = '', second = ''] = at === -1 ? [] : words.slice(at, at + 2);
  const verb = TWO_WORDS.test(first + second) ? first + second : first;
  if (second === '' ? NEEDS_OBJECT.has(verb) : NAMES_A_PROCESS.has(verb) && REPORT.has(second)) return undefined;
  return EFFECTS.get(verb) ?? (RUN_TOGETHER.test(verb) ? 'removes' : undefined);
}

export const isDestructive = (effect: Effect | undefined): boolean => effect === 'removes' || effect === 'disrupts';

/**
 * The effect of a name such as `getOrder`, `order_delete` or `findAndRemove`. The first verb decides, so
 * `getDeleteStatus` reads. A change that is joined on by `and` or `or` overrules a read.
 */
export function effectOf(name: string): Effect | undefined {
  const words = wordsOf(name);
  const isVerb = (word: string): boolean => EFFECTS.has(word) && !ALSO_NOUN.has(word);
  const inner = words.findIndex(isVerb);
  const ofInner = inner === -1 ? undefined : leadingEffect(words.slice(inner));
  // In `triggerDelete` and `SyncGetGroups`, the first word gives way to the plainer verb.
  const leading = (FURTHER.get(words[0] ?? '') === 'changes' && ofInner) || leadingEffect(words);
  // In `Sites_ListAddOns` and `list.delete`, the last part is the action and the rest is its group.
  const [, ...parts] = name.split(/[./:]|_(?=[A-Z])/);
  const action = leadingEffect(wordsOf(parts.at(-1) ?? ''));
  // `BulkSend_GetList` reads, but `Delete_List` may not, so a verb of removing keeps its say.
  const first = (leading === 'removes' ? leading : (action ?? leading)) ?? ofInner;
  const joined = words.filter((_, at) => words[at - 1] === 'and' || words[at - 1] === 'or').filter(isVerb);
  const effects = [first, ...joined.map((verb) => EFFECTS.get(verb))];
  return EVERY_EFFECT.find((effect) => effect !== 'reads' && effects.includes(effect)) ?? first;
}

/**
 * For an operation that is not known to be read-only. Such a one is taken at its last word too, as in `containerStop`,
 * unless an earlier verb makes that word a noun, as in `addBusStop`.
 */
export function soundsDestructive(name: string): boolean {
  const words = wordsOf(name);
  const effect = effectOf(name);
  if (effect !== undefined) return isDestructive(effect);
  const lastTwo = words.slice(-2).join('');
  return isDestructive(EFFECTS.get(TWO_WORDS.test(lastTwo) ? lastTwo : (words.at(-1) ?? '')));
}
