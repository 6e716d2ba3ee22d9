import type { Identity } from './identity.js';
import type { Json, JsonObject } from './json.js';
import type { Reading } from './reading.js';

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

/** `{from: EXPRESSION}` in a credential. It reads `caller`, `headers`, `vars` and `account`. */
export interface CallValue extends Reading {
  /** Where the config has it. */
  place: string;
  /** Whether what it gives is masked. */
  isSecret: boolean;
  evaluate(roots: JsonObject): Json;
}

/** Text is the same for every caller. */
export type AuthValue = string | CallValue;

/** An HTTP request that is complete but for its signature. `path` has the query, and both are escaped. */
export interface UnsignedRequest {
  method: string;
  origin: string;
  path: string;
  headers: Readonly<Record<string, string>>;
  body?: Buffer | undefined;
}

/** Gives the headers to send in place of the request's own. */
export type Sign = (request: UnsignedRequest) => Promise<Record<string, string>>;

/** By the name of one of an adapter's `authKinds`, then by key. */
export type AuthValues = Readonly<Record<string, Readonly<Record<string, string>>>>;

/** What one entry under `auth` adds to a request. */
export type Proof = Credential | { sign: Sign } | { authValues: AuthValues };

/** The call that needs a credential. */
export interface CredentialCall {
  identity: Identity;
  signal: AbortSignal;
  /** The value for this call. Throws a `Refusal` if the call has none. */
  read(value: AuthValue): string;
  /** Masks a value in what this call shows. A value that a caller chose must not be masked for the others. */
  keepSecret(value: string): void;
}

/** One entry under `auth`, for all callers. */
export interface Credentials {
  /** For previews. Reading it contacts nothing. */
  readonly masked: Credential | undefined;
  /** What this call sends now. If it throws, nothing is sent. */
  current(call: CredentialCall): Proof | Promise<Proof>;
  /** Forgets what the upstream rejected. True when `current` can give another, worth one more try. */
  invalidate(rejected: Proof, call: CredentialCall): boolean | Promise<boolean>;
  /** For the audit line, as `KIND:NAME`. Set it where callers get different credentials although no value says so. */
  whose?(call: CredentialCall): string;
  /** Call it when they are no longer used. Until then, a token that was fetched stays masked. */
  release?(): void;
}

export interface Token {
  accessToken: string;
  refreshToken: string | undefined;
  /** Nothing has checked it. */
  idToken: string | undefined;
  /** Infinite where the server does not say. */
  lifeMs: number;
}
