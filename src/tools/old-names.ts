// The automatic tool names of releases 0.1.0 and 0.2.0, which users' configs and mappings may still hold.
// No tool is named by this. It repeats parts of today's namer on purpose: a fix there must change nothing here.
import type { Operation } from '../model/operation.js';
import { wordsOf } from '../model/verbs.js';
import { shortHash } from '../schema/argument-names.js';

const MAX_LENGTH = 52;
const BUILT_IN = ['search_tools', 'describe_tool', 'call_tool', 'call_read_tool', 'wait_for_job'];

const VERBS = new Set(
  `get list read search find query fetch retrieve describe show view lookup count check is has can exists select preview
  validate browse inspect create add insert update edit modify save set send execute start stop restart reboot shutdown
  enable disable logout logoff signout subscribe unsubscribe activate deactivate approve reject submit assign unassign
  rename unlock unblock unpublish unlink unbind pause suspend toggle resend rebuild reindex regenerate upsert install undo
  associate disassociate attach detach restore put register accept promote allocate revert init initialize seed migrate
  refresh reload recalculate publish confirm close move delete del remove destroy purge revoke terminate cancel reset clear
  wipe erase truncate drop flush kill discard evict prune expunge uninstall deregister unregister overwrite replace rollback
  clean cleanup`.split(/\s+/),
);
const BEFORE_VERB = /^(?:batch|bulk|do|force|soft|hard|mass|multi)$/;
const RUN_TOGETHER = /^(?:batch|bulk)?(?:(?:delete|remove|purge)(?!d|[sr]$)|clear(?:all|cache)|reset(?:all|passw))/;
const VAGUE = new Set('all one by id ids page info detail details batch index store patch put post'.split(' '));
const DIGEST = /^(?=.*\d)[\da-f]{16,}$|^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const FILLER = /^(?:api|apis|rest|v?\d+(?:[._]\d+)*(?:(?:alpha|beta)\d*)?)$/i;
/** `{id:\d+}`, `:id?` or `<int:id>` in a route. */
const PLACEHOLDER =
  /\{((?:[^{}]|\{[^{}]*\})+)\}|(?<=[/.-])[:*](\w+)(?:\([^()]*\))?(?:[?*+](?=\/|$))?|<(?:\w+:)?(\w+)>/g;
const NAME_IN_BRACES = /^\{?\s*(?:\+|\*{1,2})?([^:=?{}]+?)(?:\+|\*|\?|\.{3})?\s*(?:[:=]\s*.*?)?\}?$/s;

const isVerb = (word = ''): boolean => VERBS.has(word) || RUN_TOGETHER.test(word);

/** The words of a name, and then those to try in turn when it is taken or too long. */
type Wishes = readonly string[];

function withPlainVariables(path: string): string {
  const variables: readonly string[] = path.match(/(?<=\/[:*<](?:\w+:)?)\w+/g) ?? [];
  return path
    .replace(/\{[?&][^{}]*\}|#(?!.*\/\{).*/gs, '')
    .replace(PLACEHOLDER, (text, braced?: string, marked?: string, angled?: string) => {
      if (braced !== undefined) return `{${NAME_IN_BRACES.exec(braced)?.[1] ?? braced}}`;
      const name = marked ?? angled ?? '';
      return variables.includes(name) && !path.includes(`{${name}}`) ? `{${name}}` : text;
    });
}

/** The words of an operationId without what generators add, unless it says nothing. */
function idWords(id: string | undefined, path: string): string[] | undefined {
  if (id === undefined || DIGEST.test(id)) return undefined;
  const route = path.replace(/\W/g, '_');
  const stem = id.replace(/_(?:get|post|put|patch|delete|head|options|trace)$/, '');
  const meant =
    stem !== id && stem.endsWith(route) && stem.length > route.length
      ? stem.slice(0, -route.length)
      : id
          .replace(/Using(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|TRACE)(?:_?\d+)?$/, '')
          .replace(/^([A-Za-z]+(?:_[A-Z][A-Za-z\d]*)?)_\d{1,2}$/, '$1')
          .replace(/^.*\\/, '')
          .replace(/(?<=[a-z])(?:Controller(?=[_.:@])|Service(?=_[A-Z]))/, '');
  const words = wordsOf(meant);
  const otherLetters = meant.match(/[^\P{L}\p{Script=Latin}]/gu)?.length ?? 0;
  return words.join('').replace(/\d/g, '').length > otherLetters * 3 ? words : undefined;
}

const newIn = (words: string[], more: string[]): string[] =>
  more.filter((word) => !words.includes(word) && !words.includes(word.replace(/s$/, '')));
const ending = (words: string[], more: string[]): string[] => [...words, ...newIn(words, more)];

function withSubject(words: string[], subject: string[]): string[] {
  const at = words.includes('by') ? words.indexOf('by') : words.length;
  return [...words.slice(0, at), ...newIn(words, subject), ...words.slice(at)];
}

/** OpenAPI under `edition: 2` of 0.2.0. */
function chosenWishes({ id, alias, route }: Operation): Wishes {
  const verb = id.slice(0, id.indexOf(' ')).toLowerCase();
  const path = route?.key ?? '';
  const template = id.slice(verb.length + 1, id.length - path.length) + withPlainVariables(path);
  const segments = template.split(/[/?&#]/).filter((segment) => segment !== '');
  const literals = segments
    .map((segment) => segment.replace(/\{[^{}]+\}/g, ' ').replace(/\.(?:json|do|action|php|aspx)$/, ''))
    .filter((segment) => wordsOf(segment).length > 0);
  const telling = literals.filter((segment) => !FILLER.test(segment));
  const resource = telling.slice(-1).flatMap(wordsOf);
  const subject = telling.flatMap(wordsOf);
  const fixed = literals.flatMap(wordsOf);
  const variable = /\{([^{}]+)\}(?:\.\w+)?$/.exec(segments.at(-1) ?? '')?.[1];
  const by = variable === undefined ? [] : ['by', ...wordsOf(variable)];

  const hasVerb =
    /^(?:get|post)$/.test(verb) && subject.length > 1 && isVerb(resource.find((word) => !BEFORE_VERB.test(word)));
  const ofRoute = [...(hasVerb ? [] : [verb]), ...(subject.length > 0 ? subject : fixed), ...by];
  const own = idWords(alias, path);
  const isVague = own?.every((word) => VAGUE.has(word) || isVerb(word));
  const first = own && isVague ? withSubject(own, resource) : (own ?? ofRoute);
  const name = [...new Set(first)];
  return [
    first,
    name,
    withSubject(name, resource),
    ending(withSubject(name, resource), by),
    withSubject(name, telling.slice(-2).flatMap(wordsOf)),
    ending(name, [verb]),
    ending(withSubject(name, resource), [verb]),
    withSubject(name, fixed),
    ending(withSubject(name, fixed), by),
    ending(withSubject(name, fixed), [...by, verb]),
    ofRoute,
    [verb, ...wordsOf(template)],
    [verb, ...wordsOf(path)],
  ].map((words) => words.join(' '));
}

/** One entry for each way in which a protocol's operations were named. */
function namersOf(protocol: string | undefined): ((operation: Operation) => Wishes)[] {
  if (protocol === 'openapi')
    return [({ id, alias }) => [alias ?? id.replace(/^\S+/, (method) => method.toLowerCase())], chosenWishes];
  if (protocol === 'grpc') return [({ id }) => [id.replace(/^.*\./, '').replace(/(?<=.)Service\/|\//, ' ')]];
  if (protocol === 'dubbo' || protocol === 'hessian') {
    const subject = (id: string): string => id.replace(/\/.*/, '').replace(/^.*[.$](?=.)/, '');
    return [({ id, nameWords }) => [nameWords.replace(/^\S+/, subject(id).replace(/(?<=.)Service$/, ''))]];
  }
  // The other adapters still give the words that they gave then.
  return [(operation) => [operation.nameWords, ...(operation.otherNameWords?.() ?? [])]];
}

function shortened(name: string, room: number, keeps: (word: string) => boolean): string {
  const all = name.split('_');
  const words = all.length > 40 ? [...all.slice(0, 20), ...all.slice(-20)] : all;
  while (words.length > 2 && words.join('_').length > room) {
    const from = Math.max(1, Math.floor(words.length / 3));
    const at = words.findIndex((word, index) => index >= from && index < words.length - 1 && !keeps(word));
    if (at === -1) break;
    words.splice(at, 1);
  }
  return words.join('_');
}

export function withOldHash(name: string, identity: string): string {
  const room = MAX_LENGTH - 7;
  const joined = shortened(name, room, () => false);
  return `${joined.length > room ? `${joined.slice(0, 22)}_${joined.slice(23 - room)}` : joined}_${shortHash(identity)}`;
}

function plainName(prefix: string, words: string, { id }: Operation): string {
  const own = (/[A-Za-z]/.test(words) && wordsOf(words).join('_')) || wordsOf(id).join('_');
  const name = prefix ? `${prefix}_${own}` : own;
  return /^[A-Za-z_]/.test(name) ? name : `op_${name}`;
}

function countUses(names: readonly string[]): Map<string, number> {
  const uses = new Map<string, number>();
  for (const name of names) uses.set(name, (uses.get(name) ?? 0) + 1);
  return uses;
}

function award(
  wished: ReadonlyMap<Operation, Wishes>,
  prefix: string,
  taken: readonly string[],
): Map<Operation, string> {
  const wishOf = (operation: Operation, rank: number): string =>
    plainName(prefix, wished.get(operation)?.[rank] ?? '', operation);
  const plain = [...wished.keys()].map((operation) => [operation, wishOf(operation, 0)] as const);
  const reserved = new Set([...taken, ...BUILT_IN]);
  const uses = countUses([...reserved, ...plain.map(([, name]) => name)]);
  const used = new Set([...reserved, ...[...uses.keys()].filter((name) => uses.get(name) === 1)]);
  const names = new Map(plain.filter(([, name]) => name.length <= MAX_LENGTH && uses.get(name) === 1));
  const give = (operation: Operation, name: string): void => {
    names.set(operation, name);
    used.add(name);
  };
  const isTelling = (word: string): boolean => isVerb(word) || /^v\d/.test(word);
  let waiting = [...wished.keys()];
  for (let rank = 1; waiting.length > 0; rank++) {
    waiting = waiting.filter((operation) => !names.has(operation) && wished.get(operation)?.[rank]);
    const wishes = waiting.map((each) => [each, shortened(wishOf(each, rank), MAX_LENGTH, isTelling)] as const);
    const rivals = countUses(wishes.map(([, name]) => name));
    for (const [operation, name] of wishes)
      if (name.length <= MAX_LENGTH && rivals.get(name) === 1 && !used.has(name)) give(operation, name);
  }
  for (const [operation, name] of plain.filter(([each]) => !names.has(each))) {
    let hashed = withOldHash(name, operation.id);
    while (used.has(hashed) || uses.has(hashed)) hashed = withOldHash(name, hashed + operation.id);
    give(operation, hashed);
  }
  return names;
}

/** The names that each operation's automatic tool had. `taken` are those of the mapping's own tools. */
export function oldAutomaticNames(
  operations: readonly Operation[],
  protocol: string | undefined,
  prefix: string,
  taken: readonly string[],
): Map<Operation, string[]> {
  const namings = namersOf(protocol).map((namer) =>
    award(new Map(operations.map((operation) => [operation, namer(operation)])), prefix, taken),
  );
  return new Map(operations.map((each) => [each, [...new Set(namings.flatMap((names) => names.get(each) ?? []))]]));
}

/** The operations that a mapping could mean by this name: as a tool's, or as that before it was shortened. */
export function operationsOnceNamed(
  name: string,
  operations: readonly Operation[],
  protocol: string | undefined,
): Operation[] {
  const names = oldAutomaticNames(operations, protocol, '', []);
  const named = operations.filter((operation) => names.get(operation)?.includes(name));
  if (named.length > 0) return named;
  const namers = namersOf(protocol);
  return operations.filter((operation) =>
    namers.some((namer) => wordsOf(namer(operation)[0] ?? '').join('_') === name),
  );
}
