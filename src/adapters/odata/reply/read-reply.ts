import { isObject, type Json, rewriteNumbers } from '../../../model/json.js';
import type { Body, Reply } from '../../../model/reply.js';
import type { Limits } from '../../../model/service-settings.js';
import { parseBounded } from '../../../wire/decode.js';
import type { HttpResponse } from '../../../wire/http-response.js';
import { unlessBroken } from '../csdl/model.js';
import { isStructured } from '../csdl/types.js';
import type { ODataOperation } from '../operation.js';
import { plainDecimal } from '../primitives.js';
import { readError } from './read-error.js';
import { etagFieldOf, RecordReader } from './read-value.js';

const MAY_HOLD_LONG_DECIMAL = /[:,[]\s*-?[\d.]{17}/;

const ADVICE: Readonly<Record<number, string>> = {
  412: 'the record has changed since it was read, so nothing was written. Read the record again, and if the change still applies, repeat it with the new etag',
  428: 'read the record, and repeat the call with its etag',
};

/** A service may ignore the request to send decimals as text. One that a double would change is quoted before it is parsed. */
function quoteLongDecimals(json: string): string {
  if (!MAY_HOLD_LONG_DECIMAL.test(json)) return json;
  const plain = (token: string): string | undefined =>
    plainDecimal(token)
      ?.replace(/(\.\d*?)0+$/, '$1')
      .replace(/\.$/, '');
  const isChanged = (token: string): boolean =>
    token.includes('.') && token.length > 16 && plain(String(Number(token))) !== plain(token);
  return rewriteNumbers(json, (token) => (isChanged(token) ? `"${plainDecimal(token) ?? token}"` : token));
}

/** What a reply holds, without its wrappers, and the link to its next page. */
function unwrap(parsed: Json, { callable, api, target }: ODataOperation): { value: Json; link?: Json | undefined } {
  const returns = callable?.returns;
  const isList = target.verb === 'list' || returns?.isCollection === true;
  const type = returns && unlessBroken(returns.type);
  if (!isObject(parsed)) return { value: parsed };
  if (api.model.version === 4) {
    const isWrapped = (isList || (callable && !isStructured(type))) && parsed.value !== undefined;
    return isWrapped
      ? { value: parsed.value ?? null, link: parsed['@odata.nextLink'] ?? parsed['@nextLink'] }
      : { value: parsed };
  }
  let value = parsed.d === undefined ? parsed : parsed.d;
  // A function's value comes under the function's name, unless it is a record.
  const name = callable?.name.replace(/.*\./, '');
  if (
    name &&
    isObject(value) &&
    Object.hasOwn(value, name) &&
    !(isStructured(type) && !isList && type.properties.has(name))
  )
    value = value[name] ?? null;
  if (!isObject(value) || value.results === undefined) return { value };
  // Some services wrap a single record too.
  const isWrapped = isList || Object.keys(value).length === 1;
  return isWrapped ? { value: value.results, link: value.__next } : { value };
}

/** A reply that holds no records: an error, or something that is not OData's. */
function asGiven(response: HttpResponse, parsed: Json | undefined, text: string): Reply {
  const value = readError(parsed, text) ?? parsed;
  const body: Body = value !== undefined ? { kind: 'json', value } : text ? { kind: 'text', text } : { kind: 'empty' };
  const reply = response.reply(body);
  const advice = ADVICE[response.status];
  return advice ? { ...reply, status: `${reply.status}: ${advice}` } : reply;
}

export interface ODataReply {
  reply: Reply;
  /** The next page's, as the service wrote it. */
  link?: string | undefined;
}

/** The successful `reply` with its JSON as plain records. `undefined` where a list was asked for and none came. */
export function withPlainBody(reply: Reply, parsed: Json, operation: ODataOperation): ODataReply | undefined {
  const { callable, resource, api, paging } = operation;
  const { value, link } = unwrap(parsed, operation);
  if (paging && value !== null && !Array.isArray(value)) return undefined;
  const type = callable ? callable.returns && unlessBroken(callable.returns.type) : resource?.type();
  const reader = new RecordReader(api.model);
  const isRecord = type?.kind === 'entity' && isObject(value) && !callable?.returns?.isCollection;
  const plain = isRecord
    ? reader.record(value, type, reply.headers?.etag)
    : reader.value(value, type, callable?.returns);
  const remarks = [...reader.cutShort].map(
    (name) => `The service gave only a part of ${name}. List those records by themselves to get all.`,
  );
  return {
    reply: { remarks, ...reply, body: { kind: 'json', value: plain } },
    link: typeof link === 'string' && link ? link : undefined,
  };
}

export async function readReply(
  response: HttpResponse,
  operation: ODataOperation,
  limits: Limits,
): Promise<ODataReply> {
  const text = await response.text();
  const parsed = parseBounded(quoteLongDecimals(text), limits);
  if (!response.ok) return { reply: asGiven(response, parsed, text) };
  if (text.trim() === '') {
    const { target } = operation;
    const { etag } = response.headers;
    // The next write needs the new tag.
    const hasTag = etag && (target.verb === 'update' || target.verb === 'create');
    return {
      reply: response.reply(
        hasTag ? { kind: 'json', value: { [etagFieldOf(target.resource.type())]: etag } } : { kind: 'empty' },
      ),
    };
  }
  const plain =
    parsed !== undefined && withPlainBody(response.reply({ kind: 'json', value: parsed }), parsed, operation);
  if (plain) return plain;
  const reply = asGiven(response, parsed, text);
  // A write that was accepted has succeeded, whatever its answer looks like.
  if (!reply.ok || !operation.traits.readOnly) return { reply };
  const status = `${reply.status}, but not with OData's JSON. Check that the target is the service root`;
  return { reply: { ...reply, ok: false, status } };
}
