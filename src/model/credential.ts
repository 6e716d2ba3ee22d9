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
