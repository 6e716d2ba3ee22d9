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
