import type { Credential } from '../../model/credential.js';
import { SetupError } from '../../model/errors.js';
import { asText } from '../../model/json.js';
import type { Operation, Request } from '../../model/operation.js';
import type { Reply } from '../../model/reply.js';
import type { LoadContext, SendOptions, WirePreview } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { withFields } from '../../wire/http-authorize.js';
import { HttpClient } from '../../wire/http-client.js';
import type { HttpRequest } from '../../wire/http-exchange.js';
import { cancellation } from './cancel-job.js';
import { acceptFor, streamRequests, successContent } from './describe/responses.js';
import { asNode } from './document/node.js';
import type { HttpOperation } from './http-operation.js';
import { addContinuations, type Continuation, mayContinue, parseToken } from './reply/continuations.js';
import { readReply } from './reply/read-reply.js';
import { RequestEncoder } from './request/request-encoder.js';

/** What the calls of one operation share. It is worked out on the first. */
interface Sender {
  operation: HttpOperation;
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

/** Azure's definitions may say where a job's result is to be read. */
function endsAtMonitor({ source }: HttpOperation): boolean {
  const via = asNode(source.operation['x-ms-long-running-operation-options'])['final-state-via'];
  const isReplaced = source.method === 'PUT' || source.method === 'PATCH';
  return !isReplaced && (via === 'azure-async-operation' || via === 'operation-location');
}

/** Sends the requests of one OpenAPI service. */
export class Caller {
  readonly #http: HttpClient;
  readonly #senders = new Map<string, Sender>();

  constructor(
    private readonly operations: readonly HttpOperation[],
    private readonly settings: ServiceSettings,
    context: Pick<LoadContext, 'secrets'>,
  ) {
    this.#http = new HttpClient(settings, context);
  }

  async send(operation: Operation, request: Request, options: SendOptions): Promise<Reply> {
    const sender = this.#senderOf(operation);
    const idempotent = options.idempotent ?? operation.traits.idempotent;
    return await this.#exchange(sender, this.#encode(sender, request, options), { ...options, idempotent });
  }

  preview(operation: Operation, request: Request, options: SendOptions): WirePreview {
    return this.#http.preview(this.#encode(this.#senderOf(operation), request, options), options);
  }

  follow(operation: Operation, token: string, options: SendOptions): Promise<Reply> {
    return this.#fetch(this.#senderOf(operation), parseToken(token), options);
  }

  async cancelJob(operation: Operation, token: string, options: SendOptions): Promise<void> {
    const sender = this.#senderOf(operation);
    const offered = cancellation(parseToken(token), this.operations);
    if (!offered) return;
    const request = carrying({ ...offered, origin: sender.origin, headers: { accept: ACCEPT_ANY } }, options);
    (await this.#http.send(request, options)).discard();
  }

  async preconnect(): Promise<void> {
    const origin = this.operations[0]?.api.servers.of().origin;
    if (origin) await this.#http.preconnect(origin);
  }

  close(): Promise<void> {
    return this.#http.close();
  }

  #senderOf({ id }: Operation): Sender {
    const known = this.#senders.get(id);
    if (known) return known;
    const place = this.settings.name;
    const operation = this.operations.find((candidate) => candidate.id === id);
    if (!operation) throw new SetupError(`there is no operation ${id}`, { place });
    const { source, api } = operation;
    const { origin } = api.servers.of(source);
    if (!origin) {
      throw new SetupError(`the definition names no usable server for ${id}`, {
        place,
        remedy: "Pass --target URL, or set the service's target.",
      });
    }
    const content = successContent(source.operation, api.definition);
    const sender: Sender = {
      operation,
      origin,
      accept: acceptFor(content),
      streamRequests: streamRequests(content, source.path),
      encoders: new Map(),
    };
    this.#senders.set(id, sender);
    return sender;
  }

  #encode({ operation, origin, accept, encoders }: Sender, request: Request, options: SendOptions): HttpRequest {
    const { contentType } = options;
    const { source, api } = operation;
    const encoder =
      encoders.get(contentType) ??
      new RequestEncoder(source.method, operation.layout(contentType), accept, api.definition.resolveRef);
    encoders.set(contentType, encoder);
    return encoder.encode(origin, request, options);
  }

  async #exchange(sender: Sender, request: HttpRequest, options: SendOptions, followed?: Continuation): Promise<Reply> {
    const response = await this.#http.send(request, options);
    const reply = await readReply(response, this.settings.limits, {
      asksForStream: sender.streamRequests?.test(request.path),
      // A job's status is not what the operation's own schema describes.
      xmlSchema: (status) =>
        followed && followed.kind !== 'page' ? undefined : sender.operation.xmlReplySchema(status),
    });
    // Reading a job or a page again is always safe, so any fault of the server's is worth another try.
    if (followed && response.status >= 500) reply.transient = true;
    if (!reply.ok || !(followed || mayContinue(response))) return reply;
    const { operation, origin } = sender;
    const path = addContinuations(reply, response, {
      origin,
      secretFields: (options.credentials ?? []).flatMap((each) => (each.in === 'query' ? [each.name] : [])),
      mayStartJob: operation.traits.longRunning,
      endsAtMonitor: endsAtMonitor(operation),
      followed,
    });
    if (path === undefined) return reply;
    const result = await this.#fetch(sender, { kind: 'location', path }, options);
    if (result.ok || result.transient || result.unauthenticated) return result;
    return { ...reply, note: `The job succeeded, but its result could not be read (${result.status}).` };
  }

  #fetch(sender: Sender, followed: Continuation, options: SendOptions): Promise<Reply> {
    const headers = { accept: followed.kind === 'page' ? sender.accept : ACCEPT_ANY };
    const request = carrying({ method: 'GET', origin: sender.origin, path: followed.path, headers }, options);
    return this.#exchange(sender, request, { ...options, idempotent: true }, followed);
  }
}
