import type { IncomingMessage, ServerResponse } from 'node:http';
import { isIP } from 'node:net';
import { checkHttpUrl, type ServerSettings } from '../../config/server-settings.js';
import { SetupError } from '../../model/errors.js';
import { Rejection } from '../messages.js';

const HOST = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/i;
const LOOPBACK_ORIGIN = /^https?:\/\/(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?$/;

function hostName(host: string): string | undefined {
  const [, address, name] = HOST.exec(host) ?? [];
  return (address ?? name)?.toLowerCase();
}

function checkHostName(host: string): string {
  const name = host === '*' ? host : hostName(host);
  if (name) return name;
  const remedy = 'Write it as mcp.example.com, with no scheme or path.';
  throw new SetupError(`"${host}" is not a host name`, { place: 'server.allowedHosts', remedy });
}

function checkOrigin(origin: string): string {
  // The origin of a browser extension or an editor has a scheme of its own.
  const isVerbatim = origin === '*' || /^(?!https?:)[a-z][\w+.-]*:\/\/[^/]+$/i.test(origin);
  return isVerbatim ? origin : checkHttpUrl(origin, 'server.allowedOrigins').origin;
}

/** The names that this server answers to, and the web pages that may use it. */
export class Site {
  readonly #hosts: ReadonlySet<string>;
  readonly #origins: ReadonlySet<string>;
  readonly #publicUrl: URL | undefined;

  constructor({ allowedHosts, allowedOrigins, publicUrl }: ServerSettings) {
    this.#publicUrl = publicUrl === undefined ? undefined : checkHttpUrl(publicUrl, 'server.publicUrl');
    const own = this.#publicUrl ? [this.#publicUrl.host] : [];
    this.#hosts = new Set(['localhost', ...own, ...allowedHosts].map(checkHostName));
    this.#origins = new Set(allowedOrigins.map(checkOrigin));
  }

  /** Keeps out a web page that has pointed its own DNS name at this server, or that calls it from a browser. */
  check({ headers: { host = '', origin } }: IncomingMessage): void {
    const name = hostName(host);
    // DNS rebinding needs a host name, so an IP address is always safe.
    if (!name || !(isIP(name) || this.#hosts.has(name) || this.#hosts.has('*'))) {
      throw new Rejection(403, `The Host "${host}" is not allowed. Add its name to server.allowedHosts.`);
    }
    if (origin === undefined || this.sharesWith(origin)) return;
    if (!LOOPBACK_ORIGIN.test(origin) && origin !== this.#publicUrl?.origin) {
      throw new Rejection(403, `The Origin "${origin}" is not allowed. Add it to server.allowedOrigins.`);
    }
  }

  /** Whether a page of that origin gets CORS headers. */
  sharesWith(origin: string): boolean {
    return this.#origins.has(origin) || this.#origins.has('*');
  }

  /** What a client puts before this server's paths, as behind a proxy that takes a prefix off. */
  get basePath(): string {
    return this.#publicUrl?.pathname.replace(/(?:\/mcp)?\/?$/, '') ?? '';
  }

  /** Like `basePath`, or else the path at which a framework has mounted the handler. */
  pathPrefix(request: IncomingMessage): string {
    return this.basePath || ('baseUrl' in request ? String(request.baseUrl) : '');
  }

  /** For a request that has passed `check`. */
  baseUrl(request: IncomingMessage): string {
    const { headers } = request;
    const scheme = headers['x-forwarded-proto'] === 'https' ? 'https' : 'http';
    return `${this.#publicUrl?.origin ?? `${scheme}://${headers.host}`}${this.pathPrefix(request)}`;
  }
}

/** Lets the pages of `server.allowedOrigins` read responses. Gives true when it has answered a preflight. */
export function applyCors({ method, headers }: IncomingMessage, response: ServerResponse, site: Site): boolean {
  if (headers.origin === undefined || !site.sharesWith(headers.origin)) return false;
  response.setHeader('access-control-allow-origin', headers.origin);
  response.setHeader('access-control-expose-headers', 'mcp-session-id, www-authenticate, retry-after');
  response.setHeader('vary', 'origin');
  if (method !== 'OPTIONS') return false;
  response.writeHead(204, {
    'access-control-allow-methods': 'GET, POST, DELETE',
    'access-control-allow-headers': headers['access-control-request-headers'] ?? '',
    'access-control-max-age': '600',
  });
  response.end();
  return true;
}
