import type { Secrets } from '../../model/secrets.js';
import type { HttpResponse } from '../../wire/http-exchange.js';

interface Cookie {
  pair: string;
  path: string;
  expiresAt: number;
}

/** Browsers keep about as many for one site. The oldest go first. */
const MAX_COOKIES = 180;

const withoutQuery = (path: string): string => path.split('?', 1)[0] ?? '';

function pathMatches(cookiePath: string, path: string): boolean {
  return path === cookiePath || path.startsWith(cookiePath.endsWith('/') ? cookiePath : `${cookiePath}/`);
}

/** The cookies that one origin has set, by the path and expiry rules of RFC 6265. */
export class CookieJar {
  readonly #cookies = new Map<string, Cookie>();

  constructor(private readonly secrets: Secrets) {}

  readonly store = ({ headers, request }: HttpResponse): void => {
    for (const line of headers['set-cookie'] ?? []) {
      const [, name, value = ''] = /^\s*([^=;\s]+)\s*=([^;]*)/.exec(line) ?? [];
      if (name === undefined) continue;
      const attribute = (key: string): string =>
        new RegExp(`;\\s*${key}\\s*=([^;]*)`, 'i').exec(line)?.[1]?.trim() ?? '';
      const folder = withoutQuery(request.path).replace(/\/[^/]*$/, '') || '/';
      const path = attribute('path').startsWith('/') ? attribute('path') : folder;
      const maxAge = Number.parseInt(attribute('max-age'), 10);
      const expiry = Number.isNaN(maxAge) ? Date.parse(attribute('expires')) : Date.now() + maxAge * 1000;
      const expiresAt = Number.isNaN(expiry) ? Number.POSITIVE_INFINITY : expiry;
      const key = `${name} ${path}`;
      this.#cookies.delete(key);
      if (expiresAt <= Date.now()) continue;
      this.secrets.addRenewed(value.trim());
      this.#cookies.set(key, { pair: `${name}=${value.trim()}`, path, expiresAt });
      const [oldest = key] = this.#cookies.keys();
      if (this.#cookies.size > MAX_COOKIES) this.#cookies.delete(oldest);
    }
  };

  /** The `cookie` header for a path, if any cookie applies. */
  headersFor(path: string): { cookie: string } | undefined {
    const pairs = [...this.#cookies.values()]
      .filter((cookie) => cookie.expiresAt > Date.now() && pathMatches(cookie.path, withoutQuery(path)))
      .sort((a, b) => b.path.length - a.path.length)
      .map(({ pair }) => pair);
    return pairs.length > 0 ? { cookie: pairs.join('; ') } : undefined;
  }
}
