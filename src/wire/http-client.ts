import { Rpc2McpError } from '../model/errors.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { VERSION } from '../model/version.js';
import { type Connections, openConnections } from './http-connections.js';
import { type Deadline, Exchange, type HttpRequest, type HttpResponse, StaleConnectionError } from './http-exchange.js';

export interface FetchOptions extends Deadline {
  /** Adds what only the first request's origin may see. It runs again for each redirect within that origin. */
  authorize?: ((request: HttpRequest) => HttpRequest) | undefined;
  /** Sees each response from the first request's origin, redirects included. */
  observe?: ((response: HttpResponse) => void) | undefined;
}

export const USER_AGENT = `rpc2mcp/${VERSION}`;

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const SAFE_METHODS = new Set(['GET', 'HEAD', 'OPTIONS', 'QUERY']);
/** Any other header may hold something private, so it stays with the origin that it was meant for. */
const PUBLIC_HEADERS = /^(?:accept(?:-\w+)?|content-(?:type|length)|user-agent|range)$/;

/** Where a `Location` or a link leads from `request`; `undefined` unless that is an HTTP URL. */
export function resolveLink(link: string, { origin, path }: HttpRequest): URL | undefined {
  // Node reads header bytes as Latin-1, and servers send UTF-8.
  const url = URL.parse(Buffer.from(link, 'latin1').toString(), origin + path);
  return url?.protocol === 'http:' || url?.protocol === 'https:' ? url : undefined;
}

/** The request that a redirect asks for, or `undefined` when the response stands as the answer. */
function redirected(request: HttpRequest, { status, headers: { location } }: HttpResponse): HttpRequest | undefined {
  const url = REDIRECTS.has(status) && location ? resolveLink(location, request) : undefined;
  if (!url) return undefined;
  const isSafe = SAFE_METHODS.has(request.method);
  const isElsewhere = url.origin !== request.origin;
  const becomesGet = request.method !== 'HEAD' && (status === 303 || (status === 302 && request.method === 'POST'));
  // Only 307 and 308 promise that a write was not carried out, and a body is never handed to another origin.
  if (!becomesGet && ((!isSafe && status < 307) || (isElsewhere && (!isSafe || request.body)))) return undefined;
  const kept = Object.entries(request.headers).filter(
    ([name]) => (!isElsewhere || PUBLIC_HEADERS.test(name)) && !(becomesGet && name.startsWith('content-')),
  );
  return {
    method: becomesGet ? 'GET' : request.method,
    origin: url.origin,
    path: url.pathname + url.search,
    headers: Object.fromEntries(kept),
    body: becomesGet ? undefined : request.body,
  };
}

/** HTTP/1.1 for one service, on `node:http`, which is loaded with the first request. */
export class HttpClient {
  readonly #settings: ServiceSettings;
  readonly #opening = new Map<string, Promise<Connections>>();
  readonly #open = new Map<string, Connections>();
  #inFlight = 0;
  #whenIdle: (() => void)[] = [];

  constructor(settings: ServiceSettings) {
    this.#settings = settings;
  }

  /** Sends a request and follows its redirects, all within `timeoutMs`. */
  async fetch(first: HttpRequest, options: FetchOptions): Promise<HttpResponse> {
    const { signal, timeoutMs, authorize, observe } = options;
    const startedAt = performance.now();
    let request = first;
    let deadline: Deadline = options;
    let isHome = true;
    this.#inFlight++;
    try {
      for (let redirects = 0; redirects <= MAX_REDIRECTS; ) {
        const connections = this.#open.get(request.origin) ?? (await this.#connectionsTo(request.origin));
        signal.throwIfAborted();
        const sent = isHome && authorize ? authorize(request) : request;
        const exchange = new Exchange(request, connections.start(sent), deadline, this.#release);
        this.#inFlight++;
        try {
          const response = await exchange.opened;
          if (isHome) observe?.(response);
          const next = response.status >= 300 ? redirected(request, response) : undefined;
          if (!next) return response;
          response.discard();
          // Once another origin has had a say, it must not steer a request that carries credentials.
          isHome &&= next.origin === first.origin;
          request = next;
          redirects++;
        } catch (error) {
          if (!(error instanceof StaleConnectionError && SAFE_METHODS.has(request.method))) throw error;
        }
        deadline = { signal, timeoutMs: Math.max(1, timeoutMs - (performance.now() - startedAt)) };
      }
      throw new Rpc2McpError(`${first.origin} redirected more than ${MAX_REDIRECTS} times`, {
        remedy: 'Check the target and the credentials.',
      });
    } finally {
      this.#release();
    }
  }

  async preconnect(origin: string): Promise<void> {
    await (await this.#connectionsTo(origin)).preconnect();
  }

  /** Waits for requests in flight, then closes every connection. */
  async close(): Promise<void> {
    if (this.#inFlight > 0) await new Promise<void>((resolve) => this.#whenIdle.push(resolve));
    for (const connections of this.#open.values()) connections.destroy();
  }

  readonly #release = (): void => {
    if (--this.#inFlight > 0 || this.#whenIdle.length === 0) return;
    for (const resolve of this.#whenIdle.splice(0)) resolve();
  };

  async #connectionsTo(origin: string): Promise<Connections> {
    const opening = this.#opening.get(origin) ?? openConnections(origin, this.#settings);
    this.#opening.set(origin, opening);
    try {
      const connections = await opening;
      this.#open.set(origin, connections);
      return connections;
    } finally {
      this.#opening.delete(origin);
    }
  }
}
