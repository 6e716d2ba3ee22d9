import { Document, visit } from 'yaml';
import { looksPrivate } from '../../commands/learn/values.js';
import { escapeVariables } from '../../mapping/placeholders.js';
import { isObject, type Json, type JsonObject, mapValues } from '../../model/json.js';
import { dataOf, type Reply } from '../../model/reply.js';
import { MIN_LENGTH } from '../../privacy/lengths.js';
import { maskSecrets, REDACTED, type Redactor } from '../../privacy/redact.js';
import { RESULT_SELECT } from '../../results/select/select.js';

/** A value up to this long is asserted whole. */
const MAX_LITERAL_CHARS = 200;
const MAX_ASSERTIONS = 5;
/** Headers that paging, waiting or a write may read. */
const READ_HEADERS = /link|location|next|cursor|page|total|etag/;

/** One call, with secrets masked and `redact` applied. */
export interface RecordedCall {
  tool: string;
  args: JsonObject;
  /** The fields of each request. */
  requests: Json[];
  replies: Reply[];
  /** Absent for a call that failed. */
  value: Json | undefined;
}

/** Where the protocol pages by itself, a reply's body no longer says that more follows. So its pages become one reply. */
export function addReply({ replies }: RecordedCall, reply: Reply, isFurtherPage: boolean): void {
  const [before, now] = [replies.at(-1), dataOf(reply.body)];
  const items = before && dataOf(before.body);
  if (isFurtherPage && Array.isArray(items) && Array.isArray(now))
    replies[replies.length - 1] = { ...reply, body: { kind: 'json', value: [...items, ...now] } };
  else replies.push(reply);
}

type Leaf = [path: (string | number)[], value: string | number | boolean];

const isQuotable = ([, value]: Leaf): boolean => String(value).length >= MIN_LENGTH.quoted;

function leavesOf(value: Json, path: Leaf[0] = []): Leaf[] {
  if (Array.isArray(value)) return value.flatMap((item, at) => leavesOf(item, [...path, at]));
  if (isObject(value)) return Object.entries(value).flatMap(([key, member]) => leavesOf(member, [...path, key]));
  return value === null ? [] : [[path, value]];
}

/** A link may carry a key or a signature in its query. Each is given as it is written there. */
function inQueryOf([, value]: Leaf): Leaf[] {
  if (typeof value !== 'string') return [];
  return [...value.matchAll(/[?&]([^=&#\s]+)=([^&#\s<>"]+)/g)].map(([, name = '', text = '']) => [[name], text]);
}

/** Gives each private value one stand-in, wherever it occurs, so that the test still holds together. */
function standInsFor(sources: Json, redactors: readonly Redactor[]): (value: Json) => Json {
  const standIns = new Map<Json, string | number>();
  const leaves = leavesOf(sources);
  const encoded = new Set<Json>(leaves.map(([, value]) => encodeURIComponent(String(value).toWellFormed())));
  const inLinks = leaves.flatMap(inQueryOf).filter((leaf) => isQuotable(leaf) && !encoded.has(leaf[1]));
  for (const [path, value] of [...leaves, ...inLinks]) {
    if (typeof value === 'boolean' || value === '' || value === REDACTED || standIns.has(value)) continue;
    const key = String(path.findLast((step) => typeof step === 'string'));
    const isRedacted = path.some((step) => redactors.some((redactor) => redactor.hides(String(step))));
    if (!isRedacted && !looksPrivate(key, value)) continue;
    const nth = standIns.size + 1;
    const text = String(value).includes('@') ? `person${nth}@example.com` : `private-${nth}`;
    standIns.set(value, typeof value === 'number' ? 1000 + nth : text);
  }
  const quotable = [...standIns].filter(([value]) => String(value).length >= MIN_LENGTH.quoted);
  quotable.sort(([a], [b]) => String(b).length - String(a).length);
  const inText = (text: string): string =>
    quotable.reduce(
      (rest, [value, standIn]) =>
        rest.replaceAll(String(value), String(standIn)).replaceAll(encodeURIComponent(String(value)), String(standIn)),
      text,
    );
  const replace = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(replace);
    if (isObject(value))
      return Object.fromEntries(Object.entries(value).map(([key, each]) => [inText(key), replace(each)]));
    return standIns.get(value) ?? (typeof value === 'string' ? inText(value) : value);
  };
  return replace;
}

const literal = (value: Json): string =>
  typeof value === 'string' && !/['\\\p{C}]/u.test(value)
    ? `'${value}'`
    : `\`${JSON.stringify(value).replaceAll('`', '\\u0060')}\``;

function equality([path, value]: Leaf): string {
  const steps = path.map((step) =>
    typeof step === 'number' ? `[${step}]` : `.${/^[A-Za-z_]\w*$/.test(step) ? step : JSON.stringify(step)}`,
  );
  return `${steps.join('').replace(/^\./, '') || '@'} == ${literal(value)}`;
}

function assertionsOn(value: Json): string[] {
  if (JSON.stringify(value).length <= MAX_LITERAL_CHARS) return [`@ == ${literal(value)}`];
  const short = leavesOf(value).filter(([, leaf]) => String(leaf).length <= MAX_LITERAL_CHARS);
  const count = Array.isArray(value) ? [`length(@) == \`${value.length}\``] : [];
  return [...count, ...short.slice(0, MAX_ASSERTIONS).map(equality)];
}

function writtenReply({ code, status, headers = {}, body }: Reply): JsonObject {
  const read = Object.entries(headers).filter(([name]) => READ_HEADERS.test(name));
  return {
    ...(code !== 200 && status !== 'OK' && { status: code ?? status }),
    ...(read.length > 0 && { headers: mapValues(Object.fromEntries(read), String) }),
    ...(body.kind !== 'empty' && { body: dataOf(body) }),
  };
}

/** A call as one item of a test file's `tests`, which needs neither the service nor a secret. */
export function callAsTest(call: RecordedCall, redactors: readonly Redactor[]): string {
  const { [RESULT_SELECT]: _select, ...args } = call.args;
  const replies = call.replies.map(writtenReply);
  const hide = standInsFor([args, replies, call.value ?? null], redactors);
  const given = new Set(leavesOf(args).map(([, value]) => value));
  const carried = leavesOf(call.requests).filter(([, value]) => given.has(value));
  const sent = carried.slice(0, MAX_ASSERTIONS).map(([path, value]) => leavesOf(hide(value), path).map(equality));
  const test = {
    name: `${call.tool} ${call.value === undefined ? 'fails' : 'works'}`,
    tool: call.tool,
    args: hide(args),
    // A step that passed on our own placeholder would be refused.
    replies: maskSecrets(hide(replies), (text) => text.replaceAll(REDACTED, 'private')),
    sent: [`length(@) == \`${replies.length}\``, ...sent.flat()],
    ...(call.value === undefined ? { fails: true } : { result: assertionsOn(hide(call.value)) }),
  };
  const document = new Document([maskSecrets(test, escapeVariables)], { aliasDuplicateObjects: false });
  visit(document, {
    Map(_key, map) {
      map.flow = JSON.stringify(map).length < 100;
    },
  });
  return document
    .toString({ lineWidth: 0 })
    .trimEnd()
    .replace(/^(?=.)/gm, '  ');
}
