import { once } from 'node:events';
import type { Agent, ClientRequest, RequestOptions } from 'node:http';
import type { Socket } from 'node:net';
import { messageOf, UnavailableError } from '../model/errors.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { type HttpRequest, MAX_TIMER_MS } from './http-exchange.js';
import { SocketPool } from './socket-pool.js';
import { readTls } from './tls.js';

/** The kept-alive connections to one origin. */
export interface Connections {
  start(request: HttpRequest): ClientRequest;
  preconnect(): Promise<void>;
  destroy(): void;
}

interface Transport {
  agent: Agent;
  request(options: RequestOptions): ClientRequest;
  connect(): Socket;
}

async function plainTransport(host: string, port: number): Promise<Transport> {
  const [{ default: http }, { default: net }] = await Promise.all([import('node:http'), import('node:net')]);
  const connect = (): Socket => net.connect({ host, port, noDelay: true });
  return { agent: new http.Agent({ keepAlive: true }), request: http.request, connect };
}

async function secureTransport(host: string, port: number, settings: ServiceSettings): Promise<Transport> {
  const [https, tls, { isIP }] = await Promise.all([import('node:https'), import('node:tls'), import('node:net')]);
  const { ca, ...identity } = await readTls(settings);
  // A private CA adds to the public ones, which a token endpoint or a redirect may still need.
  const secureContext = tls.createSecureContext({ ...identity, ca: ca && [...tls.rootCertificates, ca] });
  const connect = (): Socket =>
    tls.connect({ host, port, secureContext, servername: isIP(host) ? '' : host }).setNoDelay();
  return { agent: new https.Agent({ keepAlive: true }), request: https.request, connect };
}

export async function openConnections(origin: string, settings: ServiceSettings): Promise<Connections> {
  const url = new URL(origin);
  const isSecure = url.protocol === 'https:';
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const port = Number(url.port) || (isSecure ? 443 : 80);
  const { agent, request, connect } = await (isSecure ? secureTransport : plainTransport)(host, port, settings);
  const pool = new SocketPool(connect, Math.min(settings.idleMs, MAX_TIMER_MS));
  Object.assign(agent, { addRequest: (outgoing: ClientRequest) => pool.lend(outgoing) });

  return {
    start: ({ method, path, headers }) => request({ agent, host, port, method, path, headers }),
    async preconnect() {
      const socket = pool.open();
      const timer = setTimeout(
        () => socket.destroy(new Error('timed out')),
        Math.min(settings.timeoutMs, MAX_TIMER_MS),
      );
      try {
        await once(socket, isSecure ? 'secureConnect' : 'connect');
        socket.emit('free');
      } catch (error) {
        throw new UnavailableError(`no connection to ${origin} (${messageOf(error)})`);
      } finally {
        clearTimeout(timer);
      }
    },
    destroy: () => pool.destroy(),
  };
}
