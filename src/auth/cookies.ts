import type { CookieJar } from '../model/credential.js';

/** Browsers keep about as many for one site. */
const MAX_COOKIES = 180;

/**
 * A jar by the path and expiry rules of RFC 6265. It only ever sees its service's own origin, so `Domain` and `Secure`
 * are ignored: behind a proxy, a service sets them for an address other than the one that it is called at.
 */
export async function createCookieJar(): Promise<CookieJar> {
  const { Cookie, CookieJar: Jar, MemoryCookieStore } = await import('tough-cookie');
  // Each caller has several jars, most of which stay empty.
  let filled: InstanceType<typeof Jar> | undefined;
  /** Oldest first, each as the means to remove it. */
  const held = new Map<string, () => void>();
  return {
    cookiesFor: (url) =>
      filled?.getCookiesSync(url, { sort: true }).map(({ key, value }) => ({ name: key, value })) ?? [],
    store(url, lines) {
      if (lines.length === 0) return;
      filled ??= new Jar(new MemoryCookieStore(), { rejectPublicSuffixes: false, prefixSecurity: 'unsafe-disabled' });
      const jar = filled;
      for (const line of lines) {
        const cookie = Cookie.parse(line);
        if (!cookie) continue;
        cookie.domain = null;
        cookie.secure = false;
        // The library counts `Max-Age` from a cookie's last use, and the RFC from when it was set.
        cookie.expires = cookie.expiryDate() ?? 'Infinity';
        cookie.maxAge = null;
        jar.setCookieSync(cookie, url, { ignoreError: true });
        const { domain, path, key } = cookie;
        const id = JSON.stringify([domain, path, key]);
        held.delete(id);
        held.set(id, () => jar.store.removeCookie(domain, path, key, () => {}));
      }
      for (const [id, remove] of [...held].slice(0, -MAX_COOKIES)) {
        held.delete(id);
        remove();
      }
    },
  };
}
