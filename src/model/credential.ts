export interface CredentialPlace {
  in: 'header' | 'query' | 'cookie';
  /** A header's name is in lower case. */
  name: string;
}

export interface Credential extends CredentialPlace {
  value: string;
  /** A header's name as the config spells it, for a protocol in which case matters. */
  spelling?: string;
}

export interface Cookie {
  name: string;
  value: string;
}

/** The cookies of one session. It is used only for the service's own origin. */
export interface CookieJar {
  cookiesFor(url: string): Cookie[];
  /** `lines` are the `Set-Cookie` headers of the response from `url`. */
  store(url: string, lines: readonly string[]): void;
}

export interface Credentials {
  /** For previews. Reading it contacts nothing. */
  readonly masked: Credential | undefined;
  /** What to send now, or `undefined` without `auth`. It is a promise only while a token is being fetched. */
  current(signal: AbortSignal): Credential | undefined | Promise<Credential>;
  /** Forgets a credential that the upstream rejected. True when `current` can give another, worth one more try. */
  invalidate(rejected: Credential | undefined): boolean;
  /** Call it when they are no longer used. Until then, a token that was fetched stays masked. */
  release?(): void;
}

export interface Token {
  accessToken: string;
  refreshToken: string | undefined;
  /** Infinite where the server does not say. */
  lifeMs: number;
}
