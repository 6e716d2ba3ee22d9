// What the config and the mapping send, so that no caller has to: credentials, and headers that never vary.
import type { AuthHint, DraftText } from '../../../model/advice.js';
import { groupBy } from '../../../model/group-by.js';
import { isObject, type WireValue } from '../../../model/json.js';
import { wordsOf } from '../../../model/verbs.js';
import { apiKeyHint, BASIC } from '../starter.js';
import type { SampleCall } from './calls.js';
import { isPlainValue, isPrivateName, namesCredential, variableIn } from './private-values.js';
import { headerOf, type SampleRequest } from './sample.js';

/** What a browser, a proxy or the HTTP client adds by itself. */
const INCIDENTAL =
  /^(?::.*|accept(?:-encoding|-language)?|content-(?:type|length)|transfer-encoding|user-agent|referer|origin|host|connection|keep-alive|cache-control|pragma|priority|dnt|te|authority|upgrade-insecure-requests|if-(?:none-match|modified-since)|sec-.*|proxy-.*|x-forwarded-.*|traceparent|tracestate|baggage|sentry-trace|postman-token)$/i;
/** Even in a recording, these say something about the program and nothing about its user. */
const ABOUT_THE_PROGRAM = /version|^x-requested-with$|^prefer$/i;
const SECRET_FIELD = /token|secret|passw|api_?key|^auth$/i;
const ALWAYS_OWN = /(?:api|app|access|auth|private|subscription)[-_]?(?:key|token)$/i;
const MIN_SECRET_LENGTH = 6;

export interface Supplies {
  headers: Record<string, DraftText>;
  auth: AuthHint | undefined;
  fixed: { path: string[]; value: DraftText }[];
  /** The credentials as the samples have them, to keep them out of descriptions. */
  secrets: ReadonlySet<string>;
  /** Whether this is no parameter of an operation. A header's name is in lower case. */
  has(place: 'header' | 'query', name: string): boolean;
}

const splitScheme = (value: string): string[] =>
  /^((?:bearer|basic|token) |token:)?(.*)$/is.exec(value)?.slice(1) ?? [];

/** A value from the environment: the variable that the file names, or else one that is named after the field. */
function fromVariable(field: string, value: string): DraftText {
  const [scheme = '', secret = ''] = splitScheme(value);
  const { name = field, isOfShell = false } = variableIn(secret) ?? {};
  return { before: scheme, variable: isOfShell ? name : wordsOf(name).join('_') || 'secret', isWholeName: isOfShell };
}

const holdsCredential = (name: string, value: string): boolean =>
  namesCredential(name) || /^(?:bearer |basic |eyJ)/i.test(value) || variableIn(value)?.isOfShell === true;

function sharedHeaders(samples: readonly SampleRequest[]): Record<string, DraftText> {
  const isRecorded = samples.some(({ origin }) => origin === 'recorded');
  const hasAuthorization = samples.some((sample) => headerOf(sample, 'authorization'));
  const all = groupBy(
    samples.flatMap(({ headers }) => headers),
    ([name]) => name.toLowerCase(),
  );
  const shared = [...all].flatMap(([key, uses]): [string, DraftText][] => {
    const [[name, value]] = uses;
    // Beside a token, a browser's cookies are seldom more than analytics.
    if (INCIDENTAL.test(key) || (key === 'cookie' && isRecorded && hasAuthorization)) return [];
    if (holdsCredential(name, value) || samples.some(({ credential }) => credential === name))
      return [[name, fromVariable(name, value)]];
    const isEverywhere = samples.every((sample) => headerOf(sample, key) === value);
    if (isEverywhere && variableIn(value)) return [[name, fromVariable(name, value)]];
    if (!isEverywhere || samples.length === 1 || value.includes('{{')) return [];
    const isHarmless = ABOUT_THE_PROGRAM.test(key)
      ? /^[\w .,;=/-]{1,30}$/.test(value)
      : !isRecorded && !isPrivateName(name) && isPlainValue(value);
    return [[name, isHarmless ? value : fromVariable(name, value)]];
  });
  return Object.fromEntries(shared);
}

interface Field {
  path: [place: 'query' | 'body', name: string];
  value: string;
  call: SampleCall;
}

function credentialFields(call: SampleCall): Field[] {
  const { sample, content } = call;
  const members = content?.kind === 'json' && isObject(content.value) ? Object.entries(content.value) : [];
  const parts = content?.kind === 'fields' ? content.parts.map(({ name, value }) => [name, value] as const) : [];
  const inBody = [...members, ...parts].flatMap(([name, value]): Field[] =>
    typeof value === 'string' && SECRET_FIELD.test(name) ? [{ path: ['body', name], value, call }] : [],
  );
  const inQuery = [...sample.query].map(([name, value]): Field => ({ path: ['query', name], value, call }));
  return [...inQuery, ...inBody].filter(
    ({ path, value }) => value !== '' && (namesCredential(path[1]) || path[1] === sample.credential),
  );
}

function credentialsIn(value: WireValue, name: string): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => credentialsIn(item, name));
  if (isObject(value)) return Object.entries(value).flatMap(([key, inner]) => credentialsIn(inner, key));
  return typeof value === 'string' && namesCredential(name) ? [value] : [];
}

/**
 * Whether a field holds the caller's own credential. A webhook's password or a payment's session is data, and shows
 * that by being in few of the calls.
 */
function isCallersOwn(uses: readonly [Field, ...Field[]], allCalls: number): boolean {
  const [{ path, value, call }] = uses;
  const [place, name] = path;
  if (ALWAYS_OWN.test(name) && place === 'query') return true;
  if (name === call.sample.credential || (call.rpc && /^(?:secret|auth|token)$/.test(name))) return true;
  const isConstant = uses.every((use) => use.value === value);
  const isUsual = uses.length * 2 >= allCalls;
  if (place === 'query') return isUsual && (isConstant || name !== 'key');
  const addresses = new Set(uses.map(({ call: { sample, action } }) => `${sample.path} ${action?.name}`));
  return isConstant && ((isUsual && addresses.size > 1) || variableIn(value) !== undefined);
}

export function suppliesOf(calls: readonly SampleCall[], moreSecrets: readonly string[]): Supplies {
  const samples = [...new Set(calls.map(({ sample }) => sample))];
  const headers = sharedHeaders(samples);
  const fields = calls.flatMap(credentialFields);
  const own = [...groupBy(fields, ({ path }) => path.join()).values()]
    .filter((uses) => isCallersOwn(uses, calls.length))
    .map(([first]) => first);
  const usesBasic = samples.some(({ usesBasicAuth }) => usesBasicAuth);
  const key = usesBasic ? undefined : own.find(({ path }) => path[0] === 'query');
  const inHeaders = samples.flatMap((sample) => sample.headers.filter((header) => holdsCredential(...header)));
  const secrets = [
    ...inHeaders.map(([, value]) => value),
    ...fields.map(({ value }) => value),
    ...calls.flatMap(({ content }) => (content?.kind === 'json' ? credentialsIn(content.value, '') : [])),
    ...samples.flatMap(({ password }) => password ?? []),
    ...moreSecrets,
  ];
  const sent = new Set(['cookie', ...Object.keys(headers).map((name) => name.toLowerCase())]);
  return {
    headers,
    auth: usesBasic ? BASIC : key && apiKeyHint('query', key.path[1]),
    fixed: own
      .filter((field) => field !== key)
      .map(({ path, value }) => ({ path, value: fromVariable(path[1], value) })),
    secrets: new Set(
      secrets
        .map((value) => splitScheme(value)[1] ?? '')
        .filter((text) => text.length >= MIN_SECRET_LENGTH && !variableIn(text)),
    ),
    has: (place, name) => (place === 'query' ? name === key?.path[1] : sent.has(name) || INCIDENTAL.test(name)),
  };
}
