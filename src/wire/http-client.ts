import { isUtf8 } from 'node:buffer';
import type { Credential } from '../model/credential.js';
import { Rpc2McpError } from '../model/errors.js';
import { mapValues } from '../model/json.js';
import type { KnownSecrets, LoadContext, SendOptions, WirePreview } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { VERSION } from '../model/version.js';
import { looksLikeCredential, MASK } from '../privacy/secrets.js';
import { type Connections, type Deadline, Exchange, type HttpRequest } from './http-exchange.js';
import { headerFields, withFields } from './http-fields.js';
import { isSafeMethod, type Redirection, redirected } from './http-redirects.js';
import { HttpResponse } from './http-response.js';

export const USER_AGENT = `rpc2mcp/${VERSION}`;

const DEFAULT_HEADERS = { 'accept-encoding': 'gzip, br', 'user-agent': USER_AGENT };
const MAX_REDIRECTS = 10;

/** The settings for a server that is not the service, such as a token endpoint. It shares the proxy and the trust. */
export function settingsForOthers(settings: ServiceSettings): ServiceSettings {
  return { ...settings, headers: {}, tls: settings.tls && { ...settings.tls, serverName: undefined } };
}

/** HTTP for one service. The origin of each request counts as the service's own; where a redirect leads may not. */
export class HttpClient {
  readonly #settings: ServiceSettings;
  readonly #secrets: KnownSecrets;
  readonly #configured: readonly Credential[];
  readonly #connections = new Map<string, Promise<Connections>>();
  #inFlight = 0;
  #whenIdle: (() => void)[] = [];

  constructor(settings: ServiceSettings, { secrets }: Pick<LoadContext, 'secrets'>) {
    this.#settings = settings;
    this.#secrets = secrets;
    this.#configured = headerFields(settings.headers);
  }

  /**
   * Sends a request once, with the caller's cookies and credentials and the configured headers, and follows its
   * redirects. Throws `UnsentError` when it provably never left, and `UnavailableError` when no answer came.
   */
  async send(first: HttpRequest, options: SendOptions): Promise<HttpResponse> {
    const { signal, timeoutMs, cookies } = options;
    const startedAt = performance.now();
    const isWrite = !isSafeMethod(first.method) || options.idempotent === false;
    let request = withDefaults(first);
    let deadline: Deadline = options;
    let redirection: Redirection | undefined;
    this.#inFlight++;
    try {
      for (let count = 0; count <= MAX_REDIRECTS; count++) {
        const connections = await this.#connectionsTo(request.origin, request.origin === first.origin);
        // Once another origin has had a say, it must not steer a request that carries credentials.
        const isTrusted = !redirection?.leftOrigin;
        const outgoing = isTrusted ? this.#authorize(request, options) : request;
        const signed = isTrusted && options.sign ? { ...outgoing, headers: await options.sign(outgoing) } : outgoing;
        signal.throwIfAborted();
        const exchange = new Exchange(request, connections, deadline, count > 0, this.#release);
        this.#inFlight++;
        exchange.start(signed);
        await exchange.opened;
        if (isTrusted && exchange.setCookies.length > 0) cookies?.store(urlOf(request), exchange.setCookies);

        const next = redirected(exchange);
        if (!next) return new HttpResponse(exchange, this.#settings.limits, redirection);
        exchange.discard();
        redirection = {
          first,
          isWrite,
          leftOrigin: !isTrusted || next.origin !== first.origin,
          // 307 and 308 ask for the same request at another place, in place of carrying it out.
          mayFollowWrite: redirection?.mayFollowWrite || (isWrite && exchange.status < 307),
        };
        request = next;
        deadline = { signal, timeoutMs: Math.max(1, timeoutMs - (performance.now() - startedAt)) };
      }
      throw new Rpc2McpError(`${first.origin} redirected more than ${MAX_REDIRECTS} times`, {
        remedy: 'Check the target and the credentials.',
      });
    } finally {
      this.#release();
    }
  }

  /** The request as `send` would write it, with secrets masked. Opens no connection. */
  preview(request: HttpRequest, options: SendOptions): WirePreview {
    const { method, origin, path, headers, body } = this.#authorize(withDefaults(request), options);
    const mask = (text: string): string => this.#secrets.mask(text);
    const hideCookie = (pair: string, name: string): string => (looksLikeCredential(name) ? `${name}=${MASK}` : pair);
    const hide = (value: string, name: string): string => {
      if (name === 'cookie') return value.replace(/([^=;]+)=[^;]*/g, hideCookie);
      // The client has masked its credentials already, and left their scheme to be seen.
      const isMasked = options.credentials?.some((credential) => credential.value === value) && value.endsWith(MASK);
      return looksLikeCredential(name) && !isMasked ? MASK : value;
    };
    return {
      method,
      url: mask(origin + path),
      headers: mapValues(headers, (value, name) => mask(hide(value, name))),
      body: body && (isUtf8(body) ? mask(body.toString()) : `(${body.length} bytes)`),
    };
  }

  /** Opens a connection ahead of the first request. */
  async preconnect(origin: string): Promise<void> {
    await (await this.#connectionsTo(origin, true)).preconnect();
  }

  /** Waits for requests in flight, then closes every connection. */
  async close(): Promise<void> {
    if (this.#inFlight > 0) await new Promise<void>((resolve) => this.#whenIdle.push(resolve));
    const all = [...this.#connections.values()];
    this.#connections.clear();
    await Promise.allSettled(all.map(async (opening) => (await opening).destroy()));
  }

  /** The last step before a request is written. A later field wins, so the operator's headers beat all others. */
  #authorize(request: HttpRequest, { cookies, credentials = [], headers }: SendOptions): HttpRequest {
    const kept = cookies?.cookiesFor(urlOf(request)).map(({ name, value }) => `${name}=${value}`) ?? [];
    const session = kept.length > 0 ? headerFields({ cookie: kept.join('; ') }) : [];
    return withFields(request, [...session, ...credentials, ...this.#configured, ...headerFields(headers)]);
  }

  readonly #release = (): void => {
    if (--this.#inFlight > 0 || this.#whenIdle.length === 0) return;
    for (const resolve of this.#whenIdle.splice(0)) resolve();
  };

  #connectionsTo(origin: string, isOwn: boolean): Promise<Connections> {
    const key = isOwn ? origin : `other ${origin}`;
    const known = this.#connections.get(key);
    if (known) return known;
    const settings = isOwn ? this.#settings : settingsForOthers(this.#settings);
    const opening = import('./http-connections.js').then(({ openConnections }) => openConnections(origin, settings));
    this.#connections.set(key, opening);
    // A certificate file that could not be read may be there for the next call.
    opening.catch(() => this.#connections.delete(key));
    return opening;
  }
}

const urlOf = ({ origin, path }: HttpRequest): string => origin + path;

function withDefaults(request: HttpRequest): HttpRequest {
  return { ...request, headers: Object.assign({}, DEFAULT_HEADERS, request.headers) };
}
