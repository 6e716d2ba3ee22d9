import { isUtf8 } from 'node:buffer';
import { SetupError } from '../../model/errors.js';
import { mapValues } from '../../model/json.js';
import type { Operation, Request } from '../../model/operation.js';
import type { Reply } from '../../model/reply.js';
import { looksLikeCredential, MASK, type Secrets } from '../../model/secrets.js';
import type { SendOptions, WirePreview } from '../../model/service.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { type Credential, type CredentialPlace, type Credentials, createCredentials } from '../../wire/credentials.js';
import { authorized } from '../../wire/http-authorize.js';
import { HttpClient } from '../../wire/http-client.js';
import type { HttpRequest } from '../../wire/http-exchange.js';
import { cancellation } from './cancel-job.js';
import { CookieJar } from './cookie-jar.js';
import { acceptFor, streamRequests, successContent } from './describe/responses.js';
import type { Api, HttpOperation } from './http-operation.js';
import { addContinuations, type Continuation, parseToken } from './reply/continuations.js';
import { readReply } from './reply/read-reply.js';
import { carrying } from './request/carried.js';
import { baseHeaders, RequestEncoder } from './request/request-encoder.js';

/** What the calls of one operation share. It is worked out on the first. */
interface Route {
  operation: HttpOperation;
  origin: string;
  accept: string;
  streamRequests: RegExp | undefined;
  credentials: Credentials;
  jar: CookieJar | undefined;
  /** By the content type that was asked for. */
  encoders: Map<string | undefined, RequestEncoder>;
}

/** For a poll, whose type has nothing to do with the operation's own. */
const ACCEPT_ANY = acceptFor(new Map());

function cached<K, V>(cache: Map<K, V>, key: K, create: () => V): V {
  const value = cache.get(key) ?? create();
  cache.set(key, value);
  return value;
}

/** Sends the requests of one OpenAPI service. */
export class Caller {
  readonly #client: HttpClient;
  readonly #routes = new Map<string, Route>();
  readonly #credentials = new Map<CredentialPlace | undefined, Credentials>();
  readonly #jars = new Map<string, CookieJar>();

  constructor(
    private readonly api: Api,
    private readonly operations: readonly HttpOperation[],
    private readonly settings: ServiceSettings,
    private readonly secrets: Secrets,
  ) {
    this.#client = new HttpClient(settings);
  }

  async send(operation: Operation, request: Request, options: SendOptions): Promise<Reply> {
    const route = this.#route(operation);
    return await this.#exchange(route, this.#encode(route, request, options), options);
  }

  preview(operation: Operation, request: Request, options: SendOptions): WirePreview {
    const route = this.#route(operation);
    const { masked } = route.credentials;
    const { method, origin, path, headers, body } = this.#authorize(
      route,
      this.#encode(route, request, options),
      options,
      masked,
    );
    const hide = (value: string, name: string): string => {
      if (name === 'cookie')
        return value.replace(/([^=;]+)=[^;]*/g, (pair, key) => (looksLikeCredential(key) ? `${key}=${MASK}` : pair));
      return looksLikeCredential(name) && value !== masked?.value ? MASK : value;
    };
    return {
      method,
      url: this.secrets.mask(origin + path),
      headers: mapValues(headers, (value, name) => this.secrets.mask(hide(value, name))),
      body: body && (isUtf8(body) ? this.secrets.mask(body.toString()) : `(${body.length} bytes)`),
    };
  }

  follow(operation: Operation, token: string, options: SendOptions): Promise<Reply> {
    const route = this.#route(operation);
    const followed = parseToken(token);
    const headers = baseHeaders(followed.kind === 'page' ? route.accept : ACCEPT_ANY);
    return this.#exchange(
      route,
      carrying({ method: 'GET', origin: route.origin, path: followed.path, headers }, options),
      options,
      followed,
    );
  }

  async cancelJob(operation: Operation, token: string, options: SendOptions): Promise<void> {
    const route = this.#route(operation);
    const request = cancellation(parseToken(token), this.operations, this.api);
    if (!request) return;
    const { body } = await this.#exchange(
      route,
      carrying({ ...request, origin: route.origin, headers: baseHeaders(ACCEPT_ANY) }, options),
      options,
    );
    if (body.kind === 'stream') await body.messages[Symbol.asyncIterator]().return?.();
  }

  async preconnect(): Promise<void> {
    const { origin } = this.api.servers.of();
    if (origin) await this.#client.preconnect(origin);
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  #route({ id }: Operation): Route {
    const known = this.#routes.get(id);
    if (known) return known;
    const { api, settings, secrets } = this;
    const operation = this.operations.find((candidate) => candidate.id === id);
    if (!operation) throw new SetupError(`there is no operation ${id}`, { place: settings.name });
    const { source } = operation;
    const { origin } = api.servers.of(source);
    if (!origin) {
      throw new SetupError(`the definition names no usable server for ${id}`, {
        place: settings.name,
        remedy: "Pass --target URL, or set the service's target.",
      });
    }
    const place =
      settings.auth?.kind === 'apiKey' ? (api.keyPlaces.of(source.operation)[0] ?? api.keyPlaces.all[0]) : undefined;
    const content = successContent(source.operation, api.definition);
    const route: Route = {
      operation,
      origin,
      accept: acceptFor(content),
      streamRequests: streamRequests(content, source.path),
      credentials: cached(this.#credentials, place, () => createCredentials(settings, { secrets }, place)),
      jar: settings.keepCookies ? cached(this.#jars, origin, () => new CookieJar(secrets)) : undefined,
      encoders: new Map(),
    };
    this.#routes.set(id, route);
    return route;
  }

  #encode({ operation, origin, accept, encoders }: Route, request: Request, options: SendOptions): HttpRequest {
    const { contentType } = options;
    const create = (): RequestEncoder =>
      new RequestEncoder(
        operation.source.method,
        operation.layout(contentType),
        accept,
        this.api.definition.resolveRef,
      );
    return cached(encoders, contentType, create).encode(origin, request, options);
  }

  #authorize(
    { jar }: Route,
    request: HttpRequest,
    options: SendOptions,
    credential: Credential | undefined,
  ): HttpRequest {
    return authorized(request, [this.settings.headers, options.headers, jar?.headersFor(request.path)], credential);
  }

  async #exchange(route: Route, request: HttpRequest, options: SendOptions, followed?: Continuation): Promise<Reply> {
    const { signal, timeoutMs } = options;
    const { credentials, origin } = route;
    for (let isRepeat = false; ; isRepeat = true) {
      const current = credentials.current(signal);
      const credential = current instanceof Promise ? await current : current;
      const authorize = (each: HttpRequest): HttpRequest => this.#authorize(route, each, options, credential);
      const response = await this.#client.fetch(request, { signal, timeoutMs, authorize, observe: route.jar?.store });
      // A 401 at the end of a redirect may follow a write that was carried out.
      const isRejected = response.status === 401 && response.request.origin === origin;
      if (isRejected && !isRepeat && credentials.invalidate(credential) && response.request.method === request.method) {
        response.discard();
        continue;
      }
      const reply = await readReply(response, this.settings.limits, route.streamRequests?.test(request.path));
      // Reading a job or a page again is always safe, so any fault of the server's is worth another try.
      if (followed && response.status >= 500) reply.transient = true;
      if (reply.ok && (followed || response.status === 202 || response.headers.link)) {
        const secretField = credential?.in === 'query' ? credential.name : undefined;
        const mayStartJob = route.operation.traits.longRunning;
        addContinuations(reply, response, { origin, secretField, mayStartJob, followed });
      }
      return reply;
    }
  }
}
