import { type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { INTERNAL_ERROR } from '@modelcontextprotocol/server';
import type { Project } from '../../app/project.js';
import type { ServerSettings } from '../../config/server-settings.js';
import { messageOf } from '../../model/errors.js';
import { CALLBACK_PATH } from '../../model/sign-in.js';
import { explain, Rejection } from '../messages.js';
import { InFlight, Runtime } from '../runtime.js';
import { readJsonBody, sendJson } from './bodies.js';
import { isDownload, sendDownload, withoutHandle } from './downloads.js';
import { Gate, type InboundRoute, parseRoute } from './gate.js';
import { LegacyHttp, serveSse } from './legacy-http.js';
import { classifyPost, isSubscription, ModernHttp } from './modern-http.js';
import { Sessions } from './sessions.js';
import { applyCors } from './site.js';
import { resourceMetadata, sendCallbackPage, sendMetrics, sendReadiness } from './status-pages.js';

export interface RouterOptions {
  /** Serves this toolset and nothing else. */
  toolset?: string | undefined;
  /** With this, a reload also changes the server's settings. It throws for those that may not be used. */
  checkReloaded?(settings: ServerSettings): void;
}

function pathOf({ url = '' }: IncomingMessage): string {
  return url.split('?', 1)[0] ?? '';
}

function notFound(): Rejection {
  return new Rejection(404, 'Nothing is served at this path. MCP is at /mcp, or at /mcp/TOOLSET.');
}

/** Sends each HTTP request to its transport or page. */
export class Router {
  readonly runtime: Runtime;
  /** POSTs that are not answered yet. Streams that wait for news are left out, as they never end by themselves. */
  readonly posts = new InFlight();
  #gate: Gate;
  #seen: ServerSettings;
  readonly #sessions: Sessions;
  readonly #legacy: LegacyHttp;
  readonly #modern: ModernHttp;
  readonly #stopListening: () => void;
  #isClosed = false;

  constructor(
    private readonly project: Project,
    private readonly options: RouterOptions,
  ) {
    project.endpoint(options.toolset);
    this.runtime = new Runtime(project);
    this.#seen = this.runtime.settings;
    this.#gate = new Gate(project, this.#seen, options.toolset, this.runtime.log);
    this.#sessions = new Sessions(this.runtime);
    this.#legacy = new LegacyHttp(this.runtime, this.#sessions);
    this.#modern = new ModernHttp(this.runtime);
    this.#stopListening = project.onChange(() => {
      this.#sessions.announceChange();
      this.#modern.announceChange();
    });
  }

  /** The gate of the latest settings that were good. */
  get gate(): Gate {
    const { checkReloaded, toolset } = this.options;
    const settings = this.project.config.server;
    if (!checkReloaded || settings === this.#seen) return this.#gate;
    this.#seen = settings;
    try {
      checkReloaded(settings);
      this.#gate = new Gate(this.project, settings, toolset, this.runtime.log);
      this.runtime.settings = settings;
    } catch (error) {
      this.runtime.log.write('error', 'the last good server settings stay', { error: messageOf(error) });
    }
    return this.#gate;
  }

  handle(request: IncomingMessage, response: ServerResponse): void {
    this.#dispatch(request, response).catch((error: unknown) => {
      const rejection = this.#refuse(request, error);
      if (response.headersSent) response.end();
      else sendJson(response, rejection.status, rejection.toResponse(), rejection.details.headers);
    });
  }

  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    socket.on('error', () => socket.destroy());
    this.#upgrade(request, socket, head).catch((error: unknown) => {
      const rejection = this.#refuse(request, error);
      const body = JSON.stringify(rejection.toResponse());
      const headers = { ...rejection.details.headers, 'content-type': 'application/json', connection: 'close' };
      const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
      socket.end(`HTTP/1.1 ${rejection.status} ${STATUS_CODES[rejection.status]}\r\n${lines.join('')}\r\n${body}`, () =>
        socket.destroy(),
      );
    });
  }

  /** Resolves when no call is in flight, or after `timeoutMs`. */
  async settled(timeoutMs: number): Promise<void> {
    const deadline = performance.now() + timeoutMs;
    await this.posts.settled(timeoutMs);
    await this.runtime.calls.settled(Math.max(0, deadline - performance.now()));
    // A result is written a moment after its call has ended.
    await new Promise(setImmediate);
  }

  /** Aborts what is still open. */
  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#stopListening();
    const reason = 'The server is stopping, and aborted this request (server.drain).';
    await this.runtime.haltCalls(reason);
    await Promise.all([this.#sessions.endAll(reason), this.#legacy.close(reason), this.#modern.close(reason)]);
    await this.runtime.close();
  }

  async #dispatch(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (applyCors(request, response, this.gate.site)) return;
    const path = pathOf(request);
    const route = parseRoute(path);
    if (!route) return this.#servePage(request, response, path);
    if (request.method !== 'POST') return this.#serveMcp(request, response, route, () => {});
    this.posts.enter();
    const leave = (): void => {
      response.off('close', leave);
      this.posts.leave();
    };
    response.on('close', leave);
    return this.#serveMcp(request, response, route, leave);
  }

  async #serveMcp(
    request: IncomingMessage,
    response: ServerResponse,
    route: InboundRoute,
    onSubscribe: () => void,
  ): Promise<void> {
    const { runtime, gate } = this;
    const visit = await gate.admit(request, route);
    const isPost = route.kind === 'mcp' && request.method === 'POST';
    const body = isPost ? await readJsonBody(request, runtime.settings.limits) : undefined;
    // A client that left during those waits would never fire the `close` that frees what follows.
    if (response.closed) return;
    this.#checkOpen();
    if (route.kind === 'ws')
      throw new Rejection(426, 'Connect with a WebSocket.', { headers: { upgrade: 'websocket' } });
    if (route.kind === 'sse') {
      const publicPath = `${gate.site.pathPrefix(request)}${route.path}`;
      return serveSse(visit, response, { runtime, sessions: this.#sessions, publicPath });
    }
    if (!isPost) return this.#legacy.manage(visit, response);
    const classified = classifyPost(visit, body);
    if (classified.kind === 'legacy') return this.#legacy.post(visit, body, response);
    if (isSubscription(body)) onSubscribe();
    return this.#modern.post(visit, classified, body, response);
  }

  async #servePage(request: IncomingMessage, response: ServerResponse, path: string): Promise<void> {
    const { project, runtime, gate } = this;
    // Probes skip the Host check: an orchestrator may use any name, and the answers reveal nothing.
    if (path === '/healthz') return sendJson(response, 200, { status: 'ok' });
    if (path === '/readyz') return sendReadiness(response, project, runtime.stopping.signal.aborted);
    gate.site.check(request);
    if (isDownload(path)) return sendDownload(request, response, path, project.store);
    if (path === '/metrics' && runtime.settings.metrics !== 'off') {
      if (runtime.settings.metrics === 'protected') await gate.identify(request, '');
      return sendMetrics(response, project, runtime, this.#sessions.size);
    }
    if (path === CALLBACK_PATH) return sendCallbackPage(request, response, project);
    const metadata = resourceMetadata(request, path, gate);
    if (!metadata) throw notFound();
    sendJson(response, 200, metadata);
  }

  async #upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    const route = parseRoute(pathOf(request));
    if (!route || route.kind === 'sse') throw notFound();
    const readmit = () => this.gate.admit(request, route);
    const visit = await readmit();
    const { acceptWebSocket } = await import('./websocket.js');
    this.#checkOpen();
    acceptWebSocket(visit, socket, head, { runtime: this.runtime, sessions: this.#sessions, readmit });
  }

  #checkOpen(): void {
    if (this.#isClosed) throw new Rejection(503, 'The server is stopping.', { headers: { 'retry-after': '1' } });
  }

  #refuse(request: IncomingMessage, error: unknown): Rejection {
    const { log, metrics } = this.runtime;
    const rejection =
      error instanceof Rejection ? error : new Rejection(500, explain(error, log), { code: INTERNAL_ERROR });
    const { status, message } = rejection;
    metrics.countRefusal(status);
    // Clients probe for paths and methods as a matter of course.
    const level = status === 404 || status === 405 ? 'debug' : 'warn';
    const path = withoutHandle(pathOf(request));
    log.write(level, 'refused', { status, path, from: request.socket.remoteAddress, reason: message });
    return rejection;
  }
}
