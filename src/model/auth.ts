// What a service's `auth` says, once the config is read.

import type { AuthValue, CallValue, CredentialPlace } from './credential.js';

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

/** `auth.signIn`. It has an `issuer`, or both `authorizationUrl` and `tokenUrl`. */
export interface SignInSettings {
  issuer?: string | undefined;
  authorizationUrl?: string | undefined;
  tokenUrl?: string | undefined;
  userinfoUrl?: string | undefined;
  clientId: string;
  /** Empty for a public client. */
  clientSecret: string;
  scopes: readonly string[];
  /** More parameters for the link. */
  params: Readonly<Record<string, string>>;
  /** The claim of the person in the browser that must equal a claim of the caller. */
  match?: { user: string; caller: string } | undefined;
  /** Of the loopback callback. Default: a free one. */
  callbackPort?: number | undefined;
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
