import type { ClientHost, Outgoing } from '../client/invocation.js';
import type { AuthEntry } from '../model/auth.js';
import type { AuthValue, CallValue, CredentialPlace } from '../model/credential.js';
import { Refusal } from '../model/errors.js';
import { callerName, type Identity } from '../model/identity.js';
import type { JsonObject } from '../model/json.js';
import type { Operation } from '../model/operation.js';
import { type Reading, reads } from '../model/reading.js';
import type { Service } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { accountKeyOf, findAccount } from './accounts.js';
import { createCredentials } from './credentials.js';
import { callValuesIn, freePlaces, unplacedKeys } from './entries.js';
import { signInCredentials } from './sign-in/credentials.js';
import type { CredentialCall, CredentialSource } from './source.js';

/** A sign-in needs the store. The other kinds do not, so a definition can be fetched with them. */
function credentialsOf(
  entry: AuthEntry,
  settings: ServiceSettings,
  host: ClientHost,
  keyPlace: CredentialPlace | undefined,
): CredentialSource {
  if (entry.kind === 'signIn') return signInCredentials(entry, settings, host);
  return createCredentials(entry, settings, host.secrets, keyPlace);
}

/** What the audit line calls a credential that is the same for all callers. */
export const SHARED = 'shared';

/** For the audit line: whose credential these values give. `undefined` if there are none, so that it is shared. */
export function whoseValues(values: readonly Reading[], identity: Identity): string | undefined {
  if (values.some((value) => reads(value, 'account'))) return `account:${accountKeyOf(identity) ?? ''}`;
  if (values.some((value) => reads(value, 'caller', 'headers'))) return `caller:${callerName(identity.caller) ?? ''}`;
  return values.length > 0 ? `toolset:${identity.toolset ?? ''}` : undefined;
}

/** What credentials get to know of a request. */
export function credentialCall({ identity, options, listener }: Outgoing, settings: ServiceSettings): CredentialCall {
  let roots: JsonObject | undefined;
  const keepSecret = (value: string): void => listener?.keepSecret(value);
  const read = (value: AuthValue): string => {
    if (typeof value === 'string') return value;
    const { caller = null, headers = {}, vars } = identity;
    roots ??= { caller, headers, vars, account: findAccount(settings, identity) ?? null };
    const found = value.evaluate(roots);
    if (typeof found === 'object' || found === '') {
      const lack = found === null || found === '' ? 'which this call does not have' : 'which is not text';
      throw Refusal.nothingSent(`: the credential for ${settings.name} is taken from ${value.source}, ${lack}.`);
    }
    if (value.isSecret) keepSecret(String(found));
    return String(found);
  };
  return { identity, signal: options.signal, read, keepSecret };
}

/** The entries under a service's `auth`, each with what it holds for its callers. */
export class CredentialSet {
  /** Every value that an entry reads. */
  readonly values: readonly CallValue[];
  readonly #unplaced: readonly AuthEntry[];
  /** By the entry's position, and the place that the definition gave it. */
  readonly #made = new Map<string, CredentialSource>();
  #keyOrder: readonly CredentialPlace[] | undefined;

  constructor(
    private readonly service: Service,
    private readonly settings: ServiceSettings,
    private readonly host: ClientHost,
  ) {
    this.values = callValuesIn(settings.authEntries);
    this.#unplaced = unplacedKeys(settings.authEntries);
  }

  /** Those that a request of this operation carries. */
  of(operation: Operation): CredentialSource[] {
    return this.settings.authEntries.flatMap((entry, position) => {
      const keyAt = this.#unplaced.indexOf(entry);
      const place = keyAt < 0 ? undefined : this.#keyPlaces(operation)[keyAt];
      // An adapter that names no place reads the key from its settings.
      if (keyAt >= 0 && !place) return [];
      const key = place ? `${position} ${place.in} ${place.name}` : String(position);
      const credentials = this.#made.get(key) ?? credentialsOf(entry, this.settings, this.host, place);
      this.#made.set(key, credentials);
      return credentials;
    });
  }

  release(): void {
    for (const credentials of this.#made.values()) credentials.release?.();
  }

  /** One key goes wherever the operation wants one. Each of several keeps its place, so that they are never swapped. */
  #keyPlaces(operation: Operation): readonly CredentialPlace[] {
    const free = (of: Operation): CredentialPlace[] =>
      freePlaces(this.service.keyPlaces?.(of) ?? [], this.settings.authEntries);
    if (this.#unplaced.length === 1) return free(operation);
    this.#keyOrder ??= freePlaces(
      this.service.operations
        .map(free)
        .sort((a, b) => b.length - a.length)
        .flat(),
      [],
    );
    return this.#keyOrder;
  }
}
