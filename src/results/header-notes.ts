import { asText, getOwn, isObject, type Json, type JsonObject } from '../model/json.js';
import { nextLink } from '../model/link-header.js';
import { dataOf } from '../model/reply.js';
import { looksLikeCredential, MASK } from '../privacy/secrets.js';
import { head } from './cut.js';
import { namesRecord } from './field-roles.js';
import { redactedFacts } from './hide.js';
import type { Answer } from './output.js';
import type { Recipient } from './recipient.js';

const MAX_HEADER_CHARS = 2000;

// No standard names these headers, so they are known by how their names end, without separators.
const TOTAL =
  /total(?:count|items|results|records|entries|elements|rows|hits)?$|(?:result|record|item|pagination)s?count$/;
const PAGES = /totalpages$|pages?count$/;
const CURSOR =
  /next(?:page)?(?:token|cursor|marker|link|url|uri|offset|key|id|range|partitionkey|rowkey)?$|(?:cursor|continuation|continue|marker)(?:token)?$|(?:page|paging|pagination|skip)token$|scrollid$/;
const HAS_MORE = /(?:hasmore|hasnext(?:page)?|moreresults|truncated)$/;
const NOT_OF_THIS_LIST = /limit|quota|prev|delete|time|usage|cost|middleware|[cx]srf|nonce/;
/** What services send where there is no next page. */
const NONE = /^(?:|0|-1|null|none|false)$/i;

const squeezed = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, '');

/** A cursor is often called a token, and is no credential. */
function isCredential(name: string): boolean {
  return looksLikeCredential(name) && looksLikeCredential(squeezed(name).replace(CURSOR, ''));
}

/** A link repeats the request's query, which may hold a key. A bare `token` that is `offered` as an argument is a cursor. */
function withoutCredentials(link: string, offered: readonly string[] = []): string {
  return link.replace(/(?<=[?&])([^=&#]+)=[^&#]*/g, (pair, name: string) =>
    isCredential(name) && !(/^_?token$/.test(name) && offered.includes(name)) ? `${name}=${MASK}` : pair,
  );
}

/** The length of the list that a reply is, or of the longest that it holds near its top. */
function countItems(data: Json, depth = 0): number {
  if (Array.isArray(data)) return data.length;
  if (!isObject(data) || depth > 1) return 0;
  return Object.values(data).reduce<number>((most, inner) => Math.max(most, countItems(inner, depth + 1)), 0);
}

const TAKES_PLACE = /(?:page|token|cursor|marker|continue|continuation|offset|scrollid)$/;

/** The argument for a cursor: the one that ends its name, else the only one that is named like a cursor. */
function argumentFor(key: string, { argumentNames }: Recipient): string | undefined {
  const names = argumentNames.filter((name) => !isCredential(name));
  const [ending] = names
    .filter((name) => TAKES_PLACE.test(squeezed(name)) && key.endsWith(squeezed(name)))
    .sort((a, b) => b.length - a.length);
  const cursors = names.filter(
    (name) => CURSOR.test(squeezed(name)) || /^(?:start(?:ing)?)?after$/.test(squeezed(name)),
  );
  return ending ?? (cursors.length === 1 ? cursors[0] : undefined);
}

function cursorSign(name: string, text: string, call: Recipient): string {
  const argument = /^(?:https?:)?\/|\?/.test(text) ? undefined : argumentFor(squeezed(name), call);
  return `${name}: ${withoutCredentials(text, call.argumentNames)}${argument ? ` (pass it as ${argument})` : ''}`;
}

function moreNote(signs: Iterable<string>, { select }: Recipient): string {
  return `The service has more than this${select ? ', which the select did not see' : ''}. ${[...signs].join('; ')}`;
}

/** What one header says of further items, if it says that there are some. */
function signOfMore(name: string, text: string, call: Recipient, answer: Answer): string | undefined {
  const count = (): number => countItems(dataOf(answer.body));
  const key = squeezed(name);
  if (NOT_OF_THIS_LIST.test(key) || isCredential(name)) return undefined;
  if (TOTAL.test(key))
    return /^\d+$/.test(text) && Number(text) > Math.max(count(), 1) ? `${name}: ${text}` : undefined;
  // Joined pages have their own way on.
  if (answer.goOn) return undefined;
  if (name === 'link') {
    const next = nextLink(text);
    return next && `next page: ${withoutCredentials(next, call.argumentNames)}`;
  }
  const isRange = name === 'content-range' && !text.startsWith('bytes') && Number(text.split('/')[1]) > count();
  if (CURSOR.test(key) && !HAS_MORE.test(key) && !NONE.test(text)) return cursorSign(name, text, call);
  const isMore = isRange || (PAGES.test(key) && Number(text) > 1) || (HAS_MORE.test(key) && !NONE.test(text));
  return isMore ? `${name}: ${withoutCredentials(text)}` : undefined;
}

/** In some protocols a header is a structure, whose fields count as headers too. */
function flatHeaders(headers: JsonObject): [string, Json][] {
  return Object.entries(headers).flatMap(([name, value]): [string, Json][] =>
    isObject(value) ? Object.entries(value).map(([key, inner]) => [`${name}.${key}`, inner]) : [[name, value]],
  );
}

const MAY_SAY_MORE = /total|count|next|cursor|continu|marker|token|scroll|more|truncated|^link$|^content-range$/i;

/** The remarks that a reply's headers call for: those that the answer names, and any sign that the service has more. */
export function headerNotes(call: Recipient, answer: Answer): string[] {
  const { notedHeaders = [], reply, redactor, goOn, body } = answer;
  const isOfInterest = ([name, value]: [string, Json]): boolean =>
    notedHeaders.includes(name) || MAY_SAY_MORE.test(name) || isObject(value);
  if (!reply || !Object.entries(reply.headers).some(isOfInterest)) return [];
  const headers = redactedFacts(reply, redactor)?.headers ?? {};
  const hasEnded = goOn !== undefined && goOn(countItems(dataOf(body))) === undefined;
  const signs = new Map(
    flatHeaders(hasEnded ? {} : headers).flatMap(([name, value]) => {
      const sign = typeof value !== 'object' && signOfMore(name, String(value).trim(), call, answer);
      return sign ? [[name, sign] as const] : [];
    }),
  );
  const notes = [...new Set(notedHeaders)].flatMap((name) => {
    const value = getOwn(headers, name);
    if (value === undefined || signs.has(name) || isCredential(name)) return [];
    return `${name === 'location' ? 'Location' : name}: ${name === 'link' ? withoutCredentials(asText(value)) : asText(value)}`;
  });
  if (signs.size > 0) notes.push(moreNote(signs.values(), call));
  return notes.map((note) => head(call.mask(note), MAX_HEADER_CHARS));
}

/** A caller's select drops the cursor beside a list, and its answer would then pass for complete. */
export function envelopeNote(call: Recipient, value: Json): string | undefined {
  if (!isObject(value) || Object.keys(value).some(namesRecord) || countItems(value) === 0) return undefined;
  const fields = flatHeaders(value).flatMap(([name, field]) =>
    typeof field === 'object' || isCredential(name) ? [] : { name, key: squeezed(name), text: String(field) },
  );
  if (fields.some(({ key, text }) => HAS_MORE.test(key) && NONE.test(text))) return undefined;
  // A bare `cursor` may be that of this page.
  const signs = fields.flatMap(({ name, key, text }) => {
    if (NONE.test(text) || NOT_OF_THIS_LIST.test(key)) return [];
    if (HAS_MORE.test(key)) return `${name}: ${text}`;
    return CURSOR.test(key) && /next|continu/.test(key) ? cursorSign(name, text, call) : [];
  });
  return signs.length > 0 ? head(moreNote(signs, call), MAX_HEADER_CHARS) : undefined;
}
