import { setMaxListeners } from 'node:events';
import type { Socket } from 'node:net';
import type { buildConnector, Dispatcher, Pool } from 'undici';
import { MAX_TIMER_MS } from '../model/duration.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { type Connections, connectionFailure } from './http-exchange.js';
import { keepingAnswers } from './http-socket.js';
import { hostOf, proxyAdvice, proxyFor } from './proxy.js';
import { tlsOptions } from './tls.js';

/** Node's default of 16 KB is too small for services that set many cookies or long security policies. */
const MAX_HEADER_BYTES = 256 * 1024;
/** A connection is given up this long before the server said that it would close it. */
const KEEP_ALIVE_MARGIN_MS = 1000;
/** Probes keep a firewall from forgetting an unused connection, which would fail the next call. */
const PROBE_AFTER_MS = 1000;

/** Opens connections for a pool, which has no way of its own to open one before a request needs it. */
class Dialer {
  #spare: Socket | undefined;

  constructor(
    private readonly url: URL,
    private readonly connector: buildConnector.connector,
    private readonly idleMs: number,
  ) {}

  readonly connect: buildConnector.connector = (_options, callback) => {
    const spare = this.#spare;
    this.#spare = undefined;
    if (spare?.writable) queueMicrotask(() => callback(null, spare.setTimeout(0).ref()));
    else this.#dial(callback);
  };

  async preconnect(): Promise<void> {
    const socket = await new Promise<Socket>((resolve, reject) =>
      this.#dial((error, opened) => (opened ? resolve(opened) : reject(error))),
    );
    this.#spare?.destroy();
    this.#spare = socket.setTimeout(this.idleMs, () => socket.destroy()).unref();
  }

  /** The pool's own options would take the TLS server name from a configured `Host` header. */
  #dial(callback: buildConnector.Callback): void {
    const { host, protocol, port } = this.url;
    this.connector({ host, hostname: hostOf(this.url), protocol, port }, callback);
  }
}

/** The kept-alive connections to one origin: direct, or through the service's proxy. This loads undici. */
export async function openConnections(origin: string, settings: ServiceSettings): Promise<Connections> {
  // undici's index also loads fetch, WebSockets and mocks, which takes four times as long as these two files.
  const { default: Pool } = await import('undici/lib/dispatcher/pool.js');
  const { default: buildConnector } = await import('undici/lib/core/connect.js');
  const url = new URL(origin);
  const isSecure = url.protocol === 'https:';
  const proxy = proxyFor(url, settings);
  const proxyHeaders: Record<string, string> = proxy?.login
    ? { 'proxy-authorization': `Basic ${Buffer.from(proxy.login).toString('base64')}` }
    : {};
  const idleMs = Math.min(Math.max(settings.idleMs, 1), MAX_TIMER_MS);
  const timeout = Math.min(Math.ceil(settings.timeoutMs), MAX_TIMER_MS);
  // Destroying a pool leaves sockets that are still connecting, and they would keep the process alive.
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const socketOptions = { timeout, keepAliveInitialDelay: PROBE_AFTER_MS, signal: closing.signal };
  const toOrigin = isSecure
    ? { ...socketOptions, ...(await tlsOptions(settings, hostOf(url))), allowH2: settings.http2 }
    : socketOptions;
  const poolOptions = {
    maxHeaderSize: MAX_HEADER_BYTES,
    keepAliveTimeout: idleMs,
    keepAliveMaxTimeout: idleMs,
    keepAliveTimeoutThreshold: KEEP_ALIVE_MARGIN_MS,
    // Each exchange has one deadline of its own.
    headersTimeout: 0,
    bodyTimeout: 0,
  };

  let dispatcher: Dispatcher;
  let dialer: Dialer | undefined;
  if (proxy && isSecure) {
    const { ProxyAgent } = await import('undici');
    dispatcher = new ProxyAgent({
      ...poolOptions,
      uri: proxy.origin,
      headers: proxyHeaders,
      proxyTls: socketOptions,
      requestTls: toOrigin,
      factory: (target, { connect, ...options }: Pool.Options) =>
        new Pool(target, { ...options, connect: typeof connect === 'function' ? keepingAnswers(connect) : connect }),
    });
  } else {
    const peer = new URL(proxy?.origin ?? origin);
    dialer = new Dialer(peer, keepingAnswers(buildConnector(toOrigin)), idleMs);
    dispatcher = new Pool(peer, { ...poolOptions, connect: dialer.connect });
  }
  // Plain HTTP is not tunnelled, which most proxies refuse. The proxy is asked for the whole URL.
  const isRelayed = proxy !== undefined && !isSecure;
  const advice = proxyAdvice(url, settings);

  return {
    advice,
    isRelayed,
    dispatch({ method, path, headers, body = null }, handler) {
      const target = isRelayed
        ? { path: origin + path, headers: { host: url.host, ...proxyHeaders, ...headers } }
        : { path, headers };
      // As far as undici is told, nothing is idempotent, so it never puts two requests on one connection.
      dispatcher.dispatch({ origin, method, body, idempotent: false, ...target }, handler);
    },
    async preconnect() {
      await dialer?.preconnect().catch((error: unknown) => {
        throw connectionFailure(error, origin, advice, false);
      });
    },
    async destroy() {
      await dispatcher.destroy();
      closing.abort();
    },
  };
}
