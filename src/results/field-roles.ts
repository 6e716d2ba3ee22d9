import { LRUCache } from 'lru-cache';

/** What a field is for, as far as the common words in its name tell. No rule here is about one API. */
export type Role = 'name' | 'id' | 'state' | 'kind' | 'reference' | 'time' | 'text' | 'link' | 'other';

/** Each is tried on the name's words, in lower case and joined by `_`. The first that fits decides. */
const ROLES: readonly (readonly [Role, RegExp])[] = [
  ['link', /(?:^|_)(?:urls?|uris?|href|links?|self|avatar|icon|thumbnail|etag|typename)$/],
  ['id', /^(?:id|iid|uid|uuid|guid|gid|sid|pk|key|number|no|nr|num|code|sha|identifier|sku)$/],
  [
    'name',
    /(?:^|_)(?:name|title|subject|login|username|nickname|hostname|filename|headline)$|^(?:names|label|slug|summary|handle|path|symbol|ref)$/,
  ],
  [
    'state',
    /(?:^|_)(?:state|status|phase|stage|conclusion|outcome|result|severity|priority|health|reason|error|ready)(?:_(?:code|text))?$/,
  ],
  ['kind', /(?:^|_)(?:type|kind|category|level|role)$/],
  ['reference', /_(?:ids?|uid|uuid|guid|sid|sha|hash|digest|arn|token)$/],
  ['time', /(?:^|_)(?:at|on|time|timestamp|date|created|updated|modified)$/],
  ['text', /(?:^|_)(?:description|message|body|text|content|comment|notes?|details?)$/],
];

/** Keys come from services, so their number has no bound. */
const known = new LRUCache<string, Role>({ max: 5000 });
const MAX_NAME_CHARS = 80;

export const wordsOf = (name: string): string =>
  name
    .slice(-MAX_NAME_CHARS)
    .replace(/(?<=[a-z\d])(?=[A-Z])|[^A-Za-z\d]+/g, '_')
    .replace(/^_+|_+$/g, '')
    .toLowerCase();

export function roleOf(name: string): Role {
  const key = name.slice(-MAX_NAME_CHARS);
  let role = known.get(key);
  if (!role) {
    const words = wordsOf(key);
    role = ROLES.find(([, pattern]) => pattern.test(words))?.[0] ?? 'other';
    known.set(key, role);
  }
  return role;
}

/** Whether an object with this key is a thing of its own, and no mere part or envelope. */
export const isIdentity = (name: string): boolean => /^[_@]?(?:id|uid|uuid|guid)$/i.test(name);

/** Whether an object with this key is one record, whatever it holds. */
export const namesRecord = (name: string): boolean => isIdentity(name) || /^(?:name|(?:.*[.@_])?etag)$/i.test(name);
