import type { Credential } from '../../model/credential.js';
import { asText } from '../../model/json.js';
import type { Operation, Request } from '../../model/operation.js';
import type { Reply } from '../../model/reply.js';
import type { SendOptions } from '../../model/service.js';
import type { HttpRequest } from '../../wire/http-exchange.js';
import { withFields } from '../../wire/http-fields.js';
import type { HttpResponse } from '../../wire/http-response.js';
import { HttpService } from '../../wire/http-service.js';
import { noTarget } from '../../wire/service-base.js';
import { cancellation } from './cancel-job.js';
import { acceptFor, streamRequests, successContent } from './describe/responses.js';
import type { HttpOperation } from './http-operation.js';
import { unwrapReply, wrapCall } from './json-rpc/envelope.js';
import { addContinuations, type Continuation, endsAtMonitor, mayContinue, parseToken } from './reply/continuations.js';
import { readReply } from './reply/read-reply.js';
import { RequestEncoder } from './request/request-encoder.js';

/** What the calls of one operation share. It is worked out on the first. */
interface Prepared {
  origin: string;
  accept: string;
  streamRequests: RegExp | undefined;
  /** By the content type that was asked for. */
  encoders: Map<string | undefined, RequestEncoder>;
}

/** For a poll, whose type has nothing to do with the operation's own. */
const ACCEPT_ANY = acceptFor(new Map());

const escapeInCookie = (text: string): string =>
  text.replace(/[^\x21-\x7e]|[",;\\]/gu, (character) => encodeURIComponent(character));

/** A request that a link or a job gave, with the fields that go along from the call that it follows. */
function carrying(request: HttpRequest, { carried = {} }: SendOptions): HttpRequest {
  const fields = (['query', 'header', 'cookie'] as const).flatMap((place) =>
    Object.entries(carried[place] ?? {}).map(([name, given]): Credential => {
      const value = asText(given);
      return { in: place, name, value: place === 'cookie' ? escapeInCookie(value) : value };
    }),
  );
  return withFields(request, fields);
}

/** Calls an OpenAPI service, and follows its jobs and pages. */
export class OpenApiService extends HttpService<HttpOperation> {
  readonly #prepared = new Map<HttpOperation, Prepared>();

  protected get origin(): string | undefined {
    return this.operations[0]?.api.servers.of().origin;
  }

  protected write(operation: HttpOperation, request: Request, options: SendOptions): HttpRequest {
    const { origin, accept, encoders } = this.#prepare(operation);
    const { contentType } = options;
    const { source, api, rpc } = operation;
    const encoder =
      encoders.get(contentType) ??
      new RequestEncoder(source.method, operation.layout(contentType), accept, api.definition.resolveRef);
    encoders.set(contentType, encoder);
    return encoder.encode(origin, rpc ? { ...request, body: wrapCall(rpc, request.body) } : request, options);
  }

  protected async read(
    operation: HttpOperation,
    response: HttpResponse,
    sent: HttpRequest,
    options: SendOptions,
    followed?: Continuation,
  ): Promise<Reply> {
    const { origin, streamRequests } = this.#prepare(operation);
    const reply = await readReply(response, this.settings.limits, {
      asksForStream: streamRequests?.test(sent.path),
      // A job's status is not what the operation's own schema describes.
      xmlSchema: (status) => (followed && followed.kind !== 'page' ? undefined : operation.xmlReplySchema(status)),
      redacted: options.redacted,
    });
    if (operation.rpc) return unwrapReply(reply);
    // Reading a job or a page again is always safe, so any fault of the server's is worth another try.
    if (followed && response.status >= 500) reply.transient = true;
    // A job's Location ends as its request would have, so a complaint about that request is the job's own.
    if (followed?.kind === 'location' && [400, 402, 409, 412, 422].includes(response.status)) reply.jobFailed = true;
    if (!reply.ok || !(followed || mayContinue(response))) return reply;
    const path = addContinuations(reply, response, {
      origin,
      secretFields: (options.credentials ?? []).flatMap((each) => (each.in === 'query' ? [each.name] : [])),
      mayStartJob: operation.traits.longRunning,
      endsAtMonitor: endsAtMonitor(operation),
      followed,
    });
    if (path === undefined) return reply;
    const result = await this.#fetch(operation, { kind: 'location', path }, options);
    if (result.ok || result.transient || result.unauthenticated) return result;
    return { ...reply, note: `The job succeeded, but its result could not be read (${result.status}).` };
  }

  follow(operation: Operation, token: string, options: SendOptions): Promise<Reply> {
    return this.#fetch(this.own(operation), parseToken(token), options);
  }

  async cancelJob(operation: Operation, token: string, options: SendOptions): Promise<void> {
    const { origin } = this.#prepare(this.own(operation));
    const offered = cancellation(parseToken(token), this.operations);
    if (!offered) return;
    const request = carrying({ ...offered, origin, headers: { accept: ACCEPT_ANY } }, options);
    (await this.http.send(request, options)).discard();
  }

  async #fetch(operation: HttpOperation, followed: Continuation, options: SendOptions): Promise<Reply> {
    const { origin, accept } = this.#prepare(operation);
    const headers = { accept: followed.kind === 'page' ? accept : ACCEPT_ANY };
    const request = carrying({ method: 'GET', origin, path: followed.path, headers }, options);
    const response = await this.http.send(request, { ...options, idempotent: true });
    return this.read(operation, response, request, options, followed);
  }

  #prepare(operation: HttpOperation): Prepared {
    const known = this.#prepared.get(operation);
    if (known) return known;
    const { id, source, api } = operation;
    const { origin } = api.servers.of(source);
    if (!origin) throw noTarget(this.settings, 'URL', `the definition names no usable server for ${id}`);
    const content = successContent(source.operation, api.definition);
    const prepared: Prepared = {
      origin,
      accept: acceptFor(content),
      streamRequests: streamRequests(content, source.path),
      encoders: new Map(),
    };
    this.#prepared.set(operation, prepared);
    return prepared;
  }
}
