import type { SearchDocument } from './document.js';

export type Action = 'list' | 'get' | 'create' | 'update' | 'delete' | 'other';

const VERBS = {
  list: 'list enumerate browse search find query which who',
  get: 'get retrieve fetch read show view see display inspect describe look lookup check download what how when where is are does did has',
  create: 'create add new insert make open register generate submit',
  update: 'update edit modify change patch set alter adjust amend rename replace',
  delete: 'delete remove destroy erase drop discard purge wipe clear',
} as const;

const ACTION_OF_VERB = new Map<string, Action>(
  (['list', 'get', 'create', 'update', 'delete'] as const).flatMap((action) =>
    VERBS[action].split(' ').map((verb) => [verb, action] as const),
  ),
);

export function actionOfVerb(word: string): Action | undefined {
  return ACTION_OF_VERB.get(word) ?? (word.endsWith('s') ? ACTION_OF_VERB.get(word.slice(0, -1)) : undefined);
}

/** What a tool does, from its method and from the verb that its title or name gives. */
export function actionOfDocument({ operationId, readOnly }: SearchDocument, said: Action | undefined): Action {
  if (operationId.startsWith('DELETE ')) return 'delete';
  if (readOnly || operationId.startsWith('GET ')) {
    return said === 'list' || (said !== 'get' && !operationId.endsWith('}')) ? 'list' : 'get';
  }
  if (said !== undefined) return said;
  return operationId.startsWith('PATCH ') || operationId.startsWith('PUT ') ? 'update' : 'other';
}

/** How well a tool's action (inner key) serves the one asked for (outer key), from 0 to 1. */
export const AGREEMENT: Record<Action, Record<Action, number>> = {
  list: { list: 1, get: 0.7, create: 0, update: 0, delete: 0, other: 0.1 },
  get: { list: 0.85, get: 1, create: 0, update: 0, delete: 0, other: 0.1 },
  create: { list: 0, get: 0, create: 1, update: 0.5, delete: 0, other: 0.6 },
  update: { list: 0, get: 0, create: 0.4, update: 1, delete: 0, other: 0.6 },
  delete: { list: 0, get: 0, create: 0, update: 0.1, delete: 1, other: 0.5 },
  other: { list: 0.3, get: 0.3, create: 0.7, update: 0.7, delete: 0.4, other: 0.8 },
};
