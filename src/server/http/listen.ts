import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { BlockList, isIP, Server as NetServer } from 'node:net';
import type { Duplex } from 'node:stream';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Project } from '../../app/project.js';
import type { ServerSettings } from '../../config/server-settings.js';
import { messageOf, SetupError } from '../../model/errors.js';
import { latch } from '../../model/latch.js';
import type { Serving } from '../serving.js';
import { Router } from './router.js';

/** Longer than proxies keep an idle connection (60 s as a rule), so that they close it and not we. */
const IDLE_CONNECTION_MS = 75_000;
/** How long connections that are already open may still bring a request, once no new ones are accepted. */
const LINGER_MS = 250;

export interface ListenOptions {
  toolset?: string | undefined;
  allowUnauthenticated?: boolean | undefined;
}

function parseAddress(address: string): { host: string; port: number } {
  const [, bracketed, plain, port] = /^(?:(?:\[(.+)\]|([^:/]*)):)?(\d{1,5})$/.exec(address.trim()) ?? [];
  if (port !== undefined && Number(port) <= 65_535)
    return { host: bracketed || plain || '127.0.0.1', port: Number(port) };
  const remedy = 'Write 8080, 0.0.0.0:8080 or [::1]:8080; port 0 picks a free one.';
  throw new SetupError(`"${address}" is not [HOST:]PORT`, { place: '--http', remedy });
}

function isLoopback(host: string): boolean {
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  return isIP(host) ? loopback.check(host, isIP(host) === 6 ? 'ipv6' : 'ipv4') : host.toLowerCase() === 'localhost';
}

/**
 * Closing the port resets connections that wait to be accepted, and a proxy may not repeat their POSTs. Node accepts
 * one in each turn of the event loop, so this waits for a brief turn that accepted none. `http.Server.close` is
 * passed over because it also drops idle connections, on which a request may be under way.
 */
async function stopAccepting(server: Server): Promise<void> {
  let hasAccepted = false;
  server.on('connection', () => {
    hasAccepted = true;
  });
  await nextTurn();
  for (let isQuiet = false, deadline = performance.now() + 1000; !isQuiet && performance.now() < deadline; ) {
    const started = performance.now();
    hasAccepted = false;
    await nextTurn();
    isQuiet = !hasAccepted && performance.now() - started < 0.2;
  }
  NetServer.prototype.close.call(server);
}

/** Java's HTTP client offers h2c with ordinary requests. The server reads such a request again, without the offer. */
function declineUpgrade(server: Server, request: IncomingMessage, socket: Duplex, head: Buffer): void {
  const { method, url, httpVersion, headersDistinct } = request;
  const lines = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
    name === 'upgrade' ? [] : values.map((value) => `${name}: ${value}\r\n`),
  );
  const start = Buffer.from(`${method} ${url} HTTP/${httpVersion}\r\n${lines.join('')}\r\n`, 'latin1');
  socket.unshift(Buffer.concat([start, head]));
  server.emit('connection', socket);
}

/** Serves HTTP on `[HOST:]PORT`. */
export async function listen(
  project: Project,
  address: string,
  options: ListenOptions,
): Promise<Serving & { urls: string[] }> {
  const { host, port } = parseAddress(address);
  const checkExposure = ({ auth }: ServerSettings): void => {
    if (auth || options.allowUnauthenticated || isLoopback(host)) return;
    throw new SetupError(`anyone who can reach ${host} could call every tool`, {
      place: '--http',
      remedy: 'Set server.auth in the config, or pass --allow-unauthenticated.',
    });
  };
  checkExposure(project.config.server);
  const router = new Router(project, { toolset: options.toolset, checkReloaded: checkExposure });
  const { runtime } = router;

  const server = createServer({ keepAliveTimeout: IDLE_CONNECTION_MS }, (request, response) => {
    if (!server.listening) response.setHeader('connection', 'close');
    router.handle(request, response);
  }).on('upgrade', (request, socket, head) => {
    if (request.headers.upgrade?.toLowerCase() === 'websocket') router.upgrade(request, socket, head);
    else declineUpgrade(server, request, socket, head);
  });

  const closed = latch();
  const close = async (): Promise<void> => {
    server.close();
    await router.close();
    await router.posts.settled(LINGER_MS);
    server.closeAllConnections();
    closed.open();
  };
  const drain = async (): Promise<void> => {
    runtime.drain({ replicas: true });
    runtime.log.write('info', 'draining', { calls: runtime.calls.size });
    await sleep(runtime.settings.drainDelayMs);
    await stopAccepting(server);
    await sleep(LINGER_MS);
    await router.settled(runtime.settings.drainMs);
    await close();
  };

  await once(server.listen(port, host), 'listening').catch(async (error: unknown) => {
    await close();
    throw new SetupError(messageOf(error), { place: '--http', remedy: 'Choose another port or host.' });
  });
  server.on('error', (error) => runtime.log.write('error', 'a connection was not accepted', { error: error.message }));
  const bound = server.address();
  const base = `http://${isIP(host) === 6 ? `[${host}]` : host}:${typeof bound === 'object' ? bound?.port : port}/mcp`;
  const toolsets = router.gate.toolsets();
  const urls = toolsets.length === 0 ? [base] : toolsets.map((name) => `${base}/${encodeURIComponent(name)}`);
  return { urls, ready: Promise.resolve(), closed: closed.opened, drain, close };
}

export interface HttpFront {
  (request: IncomingMessage, response: ServerResponse): void;
  /** For a server's `upgrade` event, to serve WebSockets. */
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
  /** Fails /readyz, gives calls in flight `drainMs` to finish, and then ends every session and stream. */
  close(): Promise<void>;
}

/** Everything that `serve --http` serves, to mount in a Node HTTP server. Wrong settings throw a `SetupError`. */
export function createHttpHandler(project: Project, toolset?: string): HttpFront {
  const router = new Router(project, { toolset });
  return Object.assign(router.handle.bind(router), {
    upgrade: router.upgrade.bind(router),
    async close(): Promise<void> {
      router.runtime.drain({ replicas: true });
      await router.settled(router.runtime.settings.drainMs);
      await router.close();
    },
  });
}
