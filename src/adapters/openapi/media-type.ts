export const MERGE_PATCH = 'application/merge-patch+json';
export const STRATEGIC_MERGE_PATCH = 'application/strategic-merge-patch+json';

export type MediaKind = 'json' | 'form' | 'multipart' | 'xml' | 'events' | 'lines' | 'text' | 'binary';

/** `application/json` of `Application/JSON; charset=utf-8`. */
export function essenceOf(mediaType: string): string {
  const end = mediaType.indexOf(';');
  return (end === -1 ? mediaType : mediaType.slice(0, end)).trim().toLowerCase();
}

const KINDS: readonly [RegExp, MediaKind][] = [
  [/[/+](?:x-)?(?:ndjson|jsonl|json-?lines|json-seq|ldjson)$|\/stream\+json$/, 'lines'],
  [/[/+.-]json(?:-[\d.]+)?$|^json$|\/json-patch$/, 'json'],
  [/^application\/x-www-form-urlencoded$/, 'form'],
  [/^multipart\//, 'multipart'],
  [/^text\/event-stream$/, 'events'],
  [/\/(?:xhtml|svg)\+xml$/, 'text'],
  [/[/+]xml$/, 'xml'],
  [/^text\/|[/+.-](?:yaml|toml|csv|javascript|graphql|sql|jwt|sparql-query|pem-file)$/, 'text'],
];

export function kindOf(mediaType: string): MediaKind {
  if (mediaType === 'application/json') return 'json';
  const essence = essenceOf(mediaType);
  return KINDS.find(([pattern]) => pattern.test(essence))?.[1] ?? 'binary';
}

/** Whether a declared type, which may be a range such as `image/*`, takes `mediaType`. */
export function covers(declared: string, mediaType: string): boolean {
  const range = essenceOf(declared);
  const essence = essenceOf(mediaType);
  if (range === essence || range === '*/*') return true;
  const [start = '', end] = range.split('*');
  return end !== undefined && essence.startsWith(start) && essence.endsWith(end);
}

/** Lower is better: JSON, a strategic merge patch, a merge patch, other JSON, a wildcard, form, multipart, XML, text, then bytes. */
function rankOf(mediaType: string): number {
  const essence = essenceOf(mediaType);
  if (essence === 'application/json') return 0;
  // A strategic merge keeps the list items that a patch does not name, where a merge patch drops them.
  if (essence === STRATEGIC_MERGE_PATCH) return 1;
  if (essence === MERGE_PATCH) return 2;
  const kind = kindOf(essence);
  if (kind === 'json') return 3;
  if (covers(essence, 'application/json')) return 4;
  return 5 + ['form', 'multipart', 'xml', 'lines', 'text', 'events', 'binary'].indexOf(kind);
}

export function bestMediaType(mediaTypes: readonly string[]): string | undefined {
  if (mediaTypes.length < 2) return mediaTypes[0];
  return mediaTypes.reduce((a, b) => (rankOf(b) < rankOf(a) ? b : a));
}
