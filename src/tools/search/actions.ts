import type { SearchDocument } from './document.js';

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
