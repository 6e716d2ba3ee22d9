import type { AuthValue, AuthValues, Credential, Sign } from '../model/credential.js';
import type { Identity } from '../model/identity.js';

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

/** Gets and keeps the credential of one entry under `auth`, for all callers. */
export interface CredentialSource {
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

/** What a token endpoint has granted. */
export interface Token {
  accessToken: string;
  refreshToken: string | undefined;
  /** Its signature and claims are not checked yet. */
  idToken: string | undefined;
  /** Infinite where the server does not say. */
  lifeMs: number;
}
