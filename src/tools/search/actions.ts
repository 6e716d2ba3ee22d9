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

/** What a tool does, from its method and from the verbs of its title and its name. */
export function actionOfDocument(
  { name, operationId, readOnly }: SearchDocument,
  titleVerb: Action | undefined,
  nameVerb: Action | undefined,
): Action {
  const method = operationId.slice(0, Math.max(0, operationId.indexOf(' ')));
  if (method === 'DELETE') return 'delete';
  // The title outranks the method, since older services change things with GET.
  const said = titleVerb ?? ((readOnly || method === 'GET') && nameVerb !== 'list' ? 'get' : nameVerb);
  if (said === 'get')
    return nameVerb === 'list' || PLURAL_END.test(name) || PLURAL_END.test(operationId) ? 'list' : 'get';
  return said ?? (method === 'PATCH' || method === 'PUT' ? 'update' : 'other');
}
