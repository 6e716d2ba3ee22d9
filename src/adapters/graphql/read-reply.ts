import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { dataOf, type Reply } from '../../model/reply.js';
import type { Limits } from '../../model/service-settings.js';
import { parseBounded } from '../../wire/decode.js';
import type { HttpResponse } from '../../wire/http-response.js';
import type { Found } from './operation.js';

/** Statuses with which a gateway turns a request away before it runs. */
const TURNED_AWAY = new Set<Reply['code']>([401, 403, 429]);

/** Lines and columns are of a query that the caller never saw, and a stack trace is of no use to it. */
function shownError(error: Json): Json {
  if (!isObject(error)) return error;
  const { locations: _locations, stack: _stack, extensions, ...shown } = error;
  const { stacktrace: _stacktrace, exception: _exception, ...more } = isObject(extensions) ? extensions : {};
  return Object.keys(more).length > 0 ? { ...shown, extensions: more } : shown;
}

export function errorsIn(reply: Json | undefined): Json[] {
  return isObject(reply) ? [reply.errors ?? []].flat().map(shownError) : [];
}

/** Apollo and Hasura put a code under `extensions`, graphql-java a `classification`, and GitHub a `type` beside it. */
function codeOf(error: Json): string {
  const { type, extensions } = isObject(error) ? error : {};
  const { code, classification } = isObject(extensions) ? extensions : {};
  const said = code ?? classification ?? type;
  return typeof said === 'string' ? said : '';
}

/** For errors without the field's data. The HTTP status often says nothing of them. */
function failure(base: Reply, errors: Json[], mayHaveRun: boolean): Reply {
  const allSay = (codes: RegExp): boolean => errors.every((error) => codes.test(codeOf(error)));
  const isRejected = base.unauthenticated || allSay(/^(?:UNAUTHENTICATED|invalid-jwt)$/);
  return {
    ...base,
    ok: false,
    body: { kind: 'json', value: { errors } },
    status: `GraphQL errors (${base.status})`,
    inDoubt: base.inDoubt || mayHaveRun,
    // This makes the client send the request again, which a mutation that may have run must not be.
    unauthenticated: isRejected && !mayHaveRun,
    asksForLogin: base.asksForLogin || (isRejected && mayHaveRun),
    notFound: base.notFound || allSay(/^NOT_?FOUND$/i),
    transient: base.transient || allSay(/^(?:RATE_LIMITED|THROTTLED)$/),
  };
}

/** The HTTP reply as it came. */
export async function readHttpReply(response: HttpResponse, limits: Limits): Promise<Reply> {
  const text = await response.text();
  const value = parseBounded(text, limits);
  return response.reply(value === undefined ? { kind: 'text', text } : { kind: 'json', value });
}

/** What an HTTP reply says of an operation. `find` gives the operation's part of its `data`. */
export function interpret(http: Reply, isMutation: boolean, find: (data: JsonObject) => Found): Reply {
  const body = dataOf(http.body);
  const errors = errorsIn(body);
  const data = isObject(body) && isObject(body.data) ? body.data : undefined;
  const { value = null, nextPage, total, remarks } = data ? find(data) : {};
  const hasData = value !== null && Object.values(data ?? {}).some((each) => each !== null);
  if (errors.length > 0 && !hasData)
    return failure(http, errors, isMutation && (data !== undefined || !TURNED_AWAY.has(http.code)));
  if (data && (http.ok || errors.length > 0)) {
    const { status, code, headers } = http;
    const beside = errors.length > 0 ? errors : undefined;
    return { ok: true, status, code, headers, body: { kind: 'json', value }, nextPage, total, remarks, errors: beside };
  }
  // An error shows its reply without the mapping's `select`, so data must not be in it.
  if (data)
    return { ...http, body: { kind: 'empty' }, inDoubt: true, unauthenticated: !isMutation && http.unauthenticated };
  if (!http.ok) return http;
  return { ...http, ok: false, inDoubt: true, status: `${http.status} with something that is no GraphQL reply` };
}

/** Whether a test has written a reply as the service sends it, and not as the field's own value. */
export function isEnvelope(body: Json, rootKeys: readonly string[]): boolean {
  if (!isObject(body) || !Object.keys(body).every((key) => /^(?:data|errors|extensions)$/.test(key))) return false;
  const { data, errors } = body;
  return isObject(data) ? rootKeys.some((key) => key in data) : Array.isArray(errors);
}
