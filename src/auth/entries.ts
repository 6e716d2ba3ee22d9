// Questions about the entries under a service's `auth`, which the config, the adapters and the commands ask.

import type { AuthEntry, SignInSettings } from '../model/auth.js';
import type { CallValue, CredentialPlace } from '../model/credential.js';
import { SetupError } from '../model/errors.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { looksLikeCredential } from '../privacy/secrets.js';

const isCallValue = (value: object): value is CallValue => 'evaluate' in value && typeof value.evaluate === 'function';

/** The values in an entry, or in a part of one, that depend on the call. */
export function callValuesIn(part: unknown): CallValue[] {
  if (typeof part !== 'object' || part === null) return [];
  return isCallValue(part) ? [part] : Object.values(part).flatMap(callValuesIn);
}

/** Whether an entry gives the same credential for every caller. */
export function isShared(entry: AuthEntry): entry is Exclude<AuthEntry, { kind: 'signIn' }> {
  return entry.kind !== 'signIn' && entry.kind !== 'exchange' && callValuesIn(entry).length === 0;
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

/** The error for an API key that neither its entry nor the definition gives a place. */
export function unplacedKey({ name, authEntries }: ServiceSettings): SetupError {
  const which = unplacedKeys(authEntries).length > 1 ? 'each' : 'the';
  return new SetupError(`the definition does not say where ${which} API key goes`, {
    place: name,
    remedy: 'Name a header, query or cookie under auth.apiKey.',
  });
}

/** For a protocol that has headers of some kind, but is not HTTP. `carrier` is its word for them. */
export function refuseHttpOnlyAuth({ name, authEntries }: ServiceSettings, protocol: string, carrier: string): void {
  if (authEntries.some((entry) => entry.kind === 'apiKey' && entry.place?.in !== 'header')) {
    throw new SetupError(`${protocol} carries an API key only as ${carrier}`, {
      place: name,
      remedy: 'Name it with auth.apiKey.header.',
    });
  }
  if (authEntries.some(({ kind }) => kind === 'aws')) {
    throw new SetupError(`${protocol} cannot carry auth.aws, which signs an HTTP request`, {
      place: name,
      remedy: "Use another kind of auth, or call the service's HTTP interface.",
    });
  }
}
