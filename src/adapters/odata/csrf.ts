import { createCookieJar } from '../../auth/cookies.js';
import { Held, keyFor } from '../../auth/held.js';
import type { CookieJar } from '../../model/credential.js';
import type { KnownSecrets, SendOptions } from '../../model/service.js';
import { looksLikeCredential } from '../../privacy/secrets.js';
import type { HttpRequest } from '../../wire/http-exchange.js';
import type { HttpResponse } from '../../wire/http-response.js';

export const CSRF_HEADER = 'x-csrf-token';
/** A shorter cookie holds such as a language, and masking it would cut words out of results. */
const SECRET_LENGTH = 16;

export interface CsrfToken {
  value: string;
  /** The session that the token is valid in. A service's `login` keeps that itself. */
  cookies: CookieJar | undefined;
  release(): void;
}

/** The service turned a write away for want of a valid token, so it has not carried it out. */
export const demandsToken = ({ status, headers }: HttpResponse): boolean =>
  status === 403 && headers[CSRF_HEADER]?.toLowerCase() === 'required';

/** A session speaks for whoever opened it, so it is shared only by calls of one caller with the same credentials. */
export function sessionKey({ headers: own }: HttpRequest, { owner, credentials, headers }: SendOptions): string {
  const forwarded = Object.entries({ ...own, ...headers }).filter(([name]) => looksLikeCredential(name));
  return keyFor([owner, credentials, forwarded]);
}

/** Each caller's token with its cookies, until that caller has been idle for long. */
export class CsrfTokens extends Held<CsrfToken> {
  constructor(
    idleMs: number,
    private readonly secrets: KnownSecrets,
  ) {
    super(idleMs, (token) => token.release());
  }

  /** `ask` sends the request for a token to `url`. Its response is given back unread if it brings none. */
  async renew(
    key: string,
    url: string,
    login: CookieJar | undefined,
    ask: (cookies: CookieJar) => Promise<HttpResponse>,
  ): Promise<CsrfToken | HttpResponse> {
    // A jar of its own keeps a token with its cookies, even when two calls fetch at once.
    const jar = login ?? (await createCookieJar());
    const response = await ask(jar);
    const value = response.headers[CSRF_HEADER];
    if (!value || /^(?:required|fetch)$/i.test(value)) return response;
    response.discard();
    const values = [value, ...jar.cookiesFor(url).map((cookie) => cookie.value)];
    const releases = values
      .filter((each, at) => at === 0 || each.length >= SECRET_LENGTH)
      .map((each) => this.secrets.hold(each));
    const release = (): void => {
      for (const each of releases) each();
    };
    const token = { value, cookies: login ? undefined : jar, release };
    this.set(key, token);
    return token;
  }
}
