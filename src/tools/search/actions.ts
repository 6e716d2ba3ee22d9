import type { SearchDocument } from './document.js';
import { PARTICLES, STOP_WORDS } from './english.js';

export type Action = 'list' | 'get' | 'create' | 'update' | 'delete' | 'other';

export function verbs(action: Action, text: string): [string, Action][] {
  return text.split(' ').map((verb) => [verb, action]);
}

/** Verbs that say little beyond their action. */
const ACTION_OF_VERB = new Map([
  ...verbs('list', 'list enumerate browse search find query'),
  ...verbs('get', 'get retrieve fetch read show view see display inspect describe look lookup check'),
  ...verbs('create', 'create add new insert make register generate define'),
  ...verbs('update', 'update edit modify change patch set alter adjust amend replace'),
  ...verbs('delete', 'delete remove destroy erase drop discard purge wipe clear'),
]);

const PLURAL_END = /[^sui]s$/;

export function actionOfVerb(word: string): Action | undefined {
  return ACTION_OF_VERB.get(word) ?? (word.endsWith('s') ? ACTION_OF_VERB.get(word.slice(0, -1)) : undefined);
}

/** What a tool does, from its route and from the verbs of its title and its name. */
export function actionOfDocument(
  { name, operationId, route, readOnly }: SearchDocument,
  titleVerb: Action | undefined,
  nameVerb: Action | undefined,
): Action {
  const routed = route?.action;
  if (routed === 'delete') return 'delete';
  // The title outranks the route, since older services change things through routes that are meant for reading.
  const said = titleVerb ?? ((readOnly || routed === 'get') && nameVerb !== 'list' ? 'get' : nameVerb);
  if (said === 'get')
    return nameVerb === 'list' || PLURAL_END.test(name) || PLURAL_END.test(operationId) ? 'list' : 'get';
  return said ?? (routed === 'update' ? 'update' : 'other');
}

export interface Intent {
  action: Action | 'unsaid';
  /** The position of the plain verb that says so, or -1. */
  verbAt: number;
}

/** How well a tool's action (inner key) serves the one asked for (outer key), from 0 to 1. */
export const FIT: Record<Intent['action'], Record<Action, number>> = {
  list: { list: 1, get: 0.7, create: 0, update: 0, delete: 0, other: 0.1 },
  get: { list: 0.8, get: 1, create: 0, update: 0, delete: 0, other: 0.1 },
  create: { list: 0, get: 0, create: 1, update: 0.5, delete: 0, other: 0.7 },
  update: { list: 0, get: 0, create: 0.4, update: 1, delete: 0, other: 0.6 },
  delete: { list: 0, get: 0, create: 0, update: 0.1, delete: 1, other: 0.5 },
  other: { list: 0.2, get: 0.2, create: 0.7, update: 0.7, delete: 0.4, other: 0.8 },
  unsaid: { list: 0.7, get: 0.7, create: 0.55, update: 0.5, delete: 0.3, other: 0.6 },
};

/** The verbs that definitions use for an action, whichever the query used. */
export const USUAL_VERBS: Partial<Record<Intent['action'], readonly string[]>> = {
  list: ['list'],
  get: ['get', 'read', 'retrieve', 'fetch', 'describe'],
  create: ['create'],
  update: ['update', 'edit', 'modify'],
  delete: ['delete', 'remove'],
};

/** What a query may begin with, besides a plain verb. In a definition these are as often nouns or adjectives. */
const ACTION_OF_OPENING = new Map([
  ...verbs('list', 'which who all every everyone recent available'),
  ...verbs('get', 'what when where why how is are am was does did has have my details information latest download'),
  ...verbs('create', 'submit raise store save put write publish post send launch'),
  ...verbs('update', 'rename upgrade fix correct mark'),
  ...verbs('delete', 'kill kick revoke clean'),
]);

const ACTION_OF_PHRASE = new Map([
  ...verbs('create', 'set_up spin_up open_a open_an open_new file_a file_an'),
  ...verbs('delete', 'get_rid take_down take_off tear_down'),
  ...verbs('other', 'kick_off'),
]);

const PREAMBLE =
  /^(?:(?:how (?:do|can|to)|can|could|would|i|we|you|please|want|need|like|to|help|me|let|s|d|batch(?= (?:create|add|get|update|delete))) )+/;
/** The verbs that keep their sense anywhere among keywords or in Chinese: "user list", 给订单添加备注. */
const KEYWORD_VERB = /^(?:list|get|search|query|create|add|update|edit|delete|remove)$/;
const DETERMINER = /^(?:an?|the|my|our|this|that|all|some\w*|me)$/;
const PREPOSITION = /^(?:of|in|on|for|from|to|with|by|at)$/;
const PLURAL = /^(?!details$|does$).{2,}[^sui]s$|^history$/;

/** The words of a request from its verb on: "how do I add a user" gives "add a user". */
export function withoutPreamble(words: readonly string[]): string[] {
  return words.join(' ').replace(PREAMBLE, '').split(' ');
}

export function intentOf(words: readonly string[]): Intent {
  const [first = '', second = ''] = words;
  const phrase = ACTION_OF_PHRASE.get(`${first}_${second}`);
  if (phrase !== undefined) return { action: phrase, verbAt: 0 };
  const opening = ACTION_OF_OPENING.get(first);
  const verbAt = opening === undefined ? findVerb(words) : -1;
  const action = opening ?? actionOfVerb(words[verbAt] ?? '');
  if (action === undefined) return { action: DETERMINER.test(second) ? 'other' : 'unsaid', verbAt };
  return { action: action === 'get' && asksForSeveral(words) ? 'list' : action, verbAt };
}

function findVerb(words: readonly string[]): number {
  if (actionOfVerb(words[0] ?? '') !== undefined) return 0;
  const isSentence = words.some((word) => STOP_WORDS.has(word) || PARTICLES.has(word));
  return isSentence ? -1 : words.findIndex((word) => KEYWORD_VERB.test(word));
}

/** "Show the orders of a customer" does, and "show the total of the orders" does not. */
function asksForSeveral(words: readonly string[]): boolean {
  const end = words.findIndex((word, at) => at > 1 && PREPOSITION.test(word));
  return words.slice(1, end < 0 ? undefined : end).some((word) => PLURAL.test(word));
}
