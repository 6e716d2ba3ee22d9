import { STATUS_CODES } from 'node:http';
import { attempt, type Invocation, type Tap } from '../../client/invocation.js';
import { FieldError, Rpc2McpError } from '../../model/errors.js';
import { isObject, type Json, type JsonObject, quoteBigIntegers } from '../../model/json.js';
import type { Operation } from '../../model/operation.js';
import type { Body, Reply } from '../../model/reply.js';
import { isTransientStatus } from '../../wire/http-response.js';
import { counted } from '../wording.js';
import type { WrittenReply } from './format.js';

async function* streamOf(messages: readonly Json[]): AsyncGenerator<Json> {
  yield* messages;
}

function bodyOf(value: Json | undefined, isStream: boolean): Body {
  if (value === undefined) return { kind: 'empty' };
  if (isStream) return { kind: 'stream', messages: streamOf(Array.isArray(value) ? value : [value]) };
  return typeof value === 'string' ? { kind: 'text', text: value } : { kind: 'json', value };
}

function statusOf(status: number | string): Omit<Reply, 'body'> {
  const code = Number(status);
  if (!(code >= 100)) return { ok: /^(?:OK|0)$/i.test(String(status)), status: String(status) };
  const line = `HTTP ${code} ${STATUS_CODES[code] ?? ''}`.trimEnd();
  return { ok: code >= 200 && code < 300, status: line, code, transient: isTransientStatus(code) };
}

export const lowerCaseHeaders = (headers: WrittenReply['headers'] = {}): Record<string, string> =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), String(value)]));

function replyOf({ status, headers, body }: WrittenReply, { route, traits }: Operation): Reply {
  const facts = statusOf(status ?? (route ? 200 : 'OK'));
  const isStream = facts.ok && (traits.streaming === 'server' || traits.streaming === 'both');
  // No test should wait out the pause between two polls.
  return { ...facts, headers: lowerCaseHeaders(headers), body: bodyOf(body, isStream), retryAfterMs: 0 };
}

/** A header also answers to its name in lower case, without showing twice. */
function withLowerCaseNames(headers: JsonObject): JsonObject {
  for (const [name, value] of Object.entries(headers))
    if (!Object.hasOwn(headers, name.toLowerCase())) Object.defineProperty(headers, name.toLowerCase(), { value });
  return headers;
}

/** The requests of one test. With `replies` it answers them itself, and no service hears of them. */
export class TestExchange {
  /** Set once the tool has asked for more replies than the test has. */
  shortage: string | undefined;
  readonly #ranOut = new AbortController();
  /** Ends the call at a shortage, since a job's failed polls would be tried again after long pauses. */
  readonly signal: AbortSignal = this.#ranOut.signal;
  readonly #requests: { operation: Operation; fields: JsonObject }[] = [];

  constructor(private readonly replies: readonly WrittenReply[] | undefined) {}

  readonly tap: Tap = async (invocation, { next, service, settings }) => {
    if (this.shortage) throw new Rpc2McpError(this.shortage);
    const { operation, request, options, token } = invocation;
    if (this.replies && token === undefined)
      // A value that the protocol cannot carry is refused as in a real call. A missing address does not matter here.
      await service.preview(operation, request, options).catch((error: unknown) => {
        if (error instanceof FieldError || !(error instanceof Rpc2McpError)) throw error;
      });
    const written = this.replies?.[this.#requests.length];
    const fields = this.#record(invocation, settings.headers);
    if (!this.replies) return next(invocation);
    if (!written) {
      this.shortage = `request ${this.#requests.length}, to ${operation.id}, found no reply: the test has ${counted(this.replies.length, 'reply', 'replies')}`;
      this.#ranOut.abort();
      throw new Rpc2McpError(this.shortage);
    }
    const plain = replyOf(written, operation);
    const replayed = await service.advice?.replay?.(operation, plain, token, { request, options });
    Object.assign(fields, replayed?.request);
    return attempt({ ...invocation, send: async () => replayed?.reply ?? plain });
  };

  /** What `sent` reads. An operation goes by its own name, as in a mapping, unless `prefersId` says otherwise. */
  sent(prefersId: (id: string) => boolean): JsonObject[] {
    return this.#requests.map(({ operation: { id, alias = id }, fields }) => ({
      operation: prefersId(id) ? id : alias,
      ...fields,
    }));
  }

  #record({ operation, request, options }: Invocation, configured: Readonly<Record<string, string>>): JsonObject {
    const header = { ...request.header, ...configured, ...options.headers };
    const fields: JsonObject = {};
    for (const [location, value] of Object.entries({ ...request, header })) {
      if (value === undefined || (location === 'header' && Object.keys(header).length === 0)) continue;
      const json = quoteBigIntegers(value);
      fields[location] = location === 'header' && isObject(json) ? withLowerCaseNames(json) : json;
    }
    this.#requests.push({ operation, fields });
    return fields;
  }
}
