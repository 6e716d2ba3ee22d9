// What a service's `auth` says, once the config is read.

import { looksLikeCredential } from '../privacy/secrets.js';
import type { AuthValue, CallValue, CredentialPlace } from './credential.js';
import type { SignInSettings } from './sign-in.js';

/** Who asks a token endpoint, and for what. */
export interface TokenRequest {
  tokenUrl: string;
  clientId: AuthValue;
  clientSecret: AuthValue;
  scopes: readonly string[];
  audience?: readonly string[] | undefined;
  resource?: readonly string[] | undefined;
  /** Further fields of the form. They win over all others. */
  params?: Readonly<Record<string, AuthValue>> | undefined;
}

export interface ExchangeAuth extends TokenRequest {
  kind: 'exchange';
  style: 'rfc8693' | 'on-behalf-of';
  /** Default: the bearer token that the caller came with. */
  subjectToken?: AuthValue | undefined;
}

export interface AwsAuth {
  kind: 'aws';
  region: AuthValue;
  service: string;
  accessKeyId: AuthValue;
  secretAccessKey: AuthValue;
  sessionToken?: AuthValue | undefined;
}

/** One credential that every call carries. */
export type AuthEntry =
  | { kind: 'bearer'; token: AuthValue }
  | { kind: 'basic'; user: AuthValue; password: AuthValue }
  /** Without a `place`, the definition's security scheme gives it. */
  | { kind: 'apiKey'; value: AuthValue; place?: CredentialPlace | undefined }
  | ({ kind: 'oauth2' } & TokenRequest)
  | ExchangeAuth
  | ({ kind: 'signIn' } & SignInSettings)
  | AwsAuth
  /** One of an adapter's `authKinds`. Only its values are here, by key; the rest is in the settings' `options`. */
  | { kind: 'declared'; name: string; values: Readonly<Record<string, CallValue>> };

const isCallValue = (value: object): value is CallValue => 'evaluate' in value && typeof value.evaluate === 'function';

/** The values in an entry, or in a part of one, that depend on the call. */
export function callValuesIn(part: unknown): CallValue[] {
  if (typeof part !== 'object' || part === null) return [];
  return isCallValue(part) ? [part] : Object.values(part).flatMap(callValuesIn);
}

/** Whether a field under a token request's `params` holds a secret. */
export const isSecretParam = (name: string): boolean => looksLikeCredential(name) || name.endsWith('assertion');

export function signInOf({ authEntries }: { authEntries: readonly AuthEntry[] }): SignInSettings | undefined {
  return authEntries.find((entry) => entry.kind === 'signIn');
}

export const AUTHORIZATION: CredentialPlace = { in: 'header', name: 'authorization' };

/** AWS's definitions declare these for every operation. A signature sets those that it needs. */
export const AWS_HEADERS = [
  'algorithm',
  'content-sha256',
  'credential',
  'date',
  'security-token',
  'signature',
  'signedheaders',
].map((name) => `x-amz-${name}`);

/** Where an entry goes in a request. An adapter's own kind has no such place, and an API key may not know its yet. */
export function placeOfEntry(entry: AuthEntry): CredentialPlace | undefined {
  if (entry.kind === 'declared') return undefined;
  return entry.kind === 'apiKey' ? entry.place : AUTHORIZATION;
}

export function isSamePlace(a: CredentialPlace, b: CredentialPlace | undefined): boolean {
  return a.in === b?.in && (a.in === 'header' ? a.name.toLowerCase() === b.name.toLowerCase() : a.name === b.name);
}

/** The API keys that leave their place to the definition. */
export function unplacedKeys(entries: readonly AuthEntry[]): AuthEntry[] {
  return entries.filter((entry) => entry.kind === 'apiKey' && !entry.place);
}

/** Those of a definition's places that no entry names, each once. */
export function freePlaces(places: readonly CredentialPlace[], entries: readonly AuthEntry[]): CredentialPlace[] {
  return places.filter(
    (place, at) =>
      places.findIndex((other) => isSamePlace(place, other)) === at &&
      !entries.some((entry) => isSamePlace(place, placeOfEntry(entry))),
  );
}
