import type { ExchangeAuth, TokenRequest } from '../model/auth.js';
import type { Credential } from '../model/credential.js';
import { unlessAborted } from '../model/duration.js';
import { CredentialError, Refusal } from '../model/errors.js';
import { callerIdentity, callerName } from '../model/identity.js';
import { mapValues } from '../model/json.js';
import type { KnownSecrets } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { MASK } from '../privacy/secrets.js';
import { AUTHORIZATION, callValuesIn } from './entries.js';
import { Held, keyFor } from './held.js';
import type { CredentialCall, CredentialSource, Token } from './source.js';
import type { TokenEndpoint, TokenForm } from './token-endpoint.js';

/** A token is renewed this long before it expires, or halfway through a shorter life. */
const RENEWAL_MARGIN_MS = 30_000;

export const bearer = (token: string): Credential => ({ value: `Bearer ${token}`, ...AUTHORIZATION });

/** When a token that has just been granted is due for renewal. */
export function renewalTime({ lifeMs }: Token): number {
  return Date.now() + lifeMs - Math.min(RENEWAL_MARGIN_MS, lifeMs / 2);
}

/** One bearer token over time. Calls that need a new one at the same time share one request. */
class RenewingToken {
  #held: { credential: Credential; renewAt: number } | undefined;
  #renewal: Promise<Credential> | undefined;
  #unmask: (() => void) | undefined;
  #isReleased = false;

  constructor(private readonly secrets: KnownSecrets) {}

  current(signal: AbortSignal, obtain: () => Promise<Token>): Credential | Promise<Credential> {
    if (this.#held && Date.now() < this.#held.renewAt) return this.#held.credential;
    this.#renewal ??= this.#renew(obtain).finally(() => {
      this.#renewal = undefined;
    });
    return unlessAborted(this.#renewal, signal);
  }

  /** A late rejection of an older token says nothing about the one now held. */
  invalidate(rejected: unknown): void {
    if (this.#held?.credential === rejected) this.#held = undefined;
  }

  release(): void {
    this.#isReleased = true;
    this.#unmask?.();
    this.#unmask = undefined;
  }

  async #renew(obtain: () => Promise<Token>): Promise<Credential> {
    const token = await obtain();
    this.#unmask?.();
    const credential = bearer(token.accessToken);
    // A slice shares the header's memory, so that thousands of tokens are not each kept twice.
    this.#unmask = this.secrets.hold(credential.value.slice(-token.accessToken.length));
    if (this.#isReleased) this.release();
    this.#held = { credential, renewAt: renewalTime(token) };
    return credential;
  }
}

/** What differs between the grants of a token endpoint. */
interface GrantType {
  type: string;
  /** Where the config has it. */
  setting: string;
  /** The token that is traded in, if there is one. */
  subject?(call: CredentialCall): string;
  form?(subject: string): TokenForm;
  prefersForm?: boolean;
}

/** Tokens from one endpoint: one for all, or one for each caller and set of values. */
function grantedTokens(
  auth: TokenRequest,
  grant: GrantType,
  settings: ServiceSettings,
  secrets: KnownSecrets,
): CredentialSource {
  const values = callValuesIn(auth);
  const isShared = values.length === 0 && !grant.subject;
  const tokens = new Held<RenewingToken>(isShared ? Number.POSITIVE_INFINITY : settings.forgetAfterMs, (token) =>
    token.release(),
  );
  let endpoint: TokenEndpoint | undefined;

  function keyOf(call: CredentialCall): string {
    if (isShared) return '';
    const { caller, account } = call.identity;
    return keyFor([callerIdentity(caller), account, grant.subject?.(call), ...values.map((value) => call.read(value))]);
  }

  async function obtain(call: CredentialCall): Promise<Token> {
    const { TokenEndpoint } = await import('./token-endpoint.js');
    endpoint ??= new TokenEndpoint(auth.tokenUrl, grant.setting, settings, secrets);
    const subject = grant.subject?.(call) ?? '';
    const client = {
      clientId: call.read(auth.clientId),
      clientSecret: call.read(auth.clientSecret),
      prefersForm: grant.prefersForm,
    };
    const token = await endpoint.request(client, grant.type, {
      ...grant.form?.(subject),
      scope: auth.scopes.length > 0 ? auth.scopes.join(' ') : [],
      audience: auth.audience ?? [],
      resource: auth.resource ?? [],
      ...mapValues(auth.params ?? {}, (value) => call.read(value)),
    });
    if (!subject || token.accessToken.replace(/^Bearer /i, '') !== subject) return token;
    throw new CredentialError(`${endpoint.name} gave the caller's own token back, which must not reach the service`, {
      remedy: `Check audience, resource and scopes under ${grant.setting}.`,
    });
  }

  return {
    masked: bearer(MASK),
    current: (call) =>
      tokens.use(keyOf(call), () => new RenewingToken(secrets)).current(call.signal, () => obtain(call)),
    invalidate(rejected, call) {
      tokens.peek(keyOf(call))?.invalidate(rejected);
      return true;
    },
    release: () => tokens.clear(),
  };
}

/** The client credentials grant of RFC 6749, section 4.4. */
export function clientCredentials(
  auth: TokenRequest,
  settings: ServiceSettings,
  secrets: KnownSecrets,
): CredentialSource {
  return grantedTokens(auth, { type: 'client_credentials', setting: 'auth.oauth2' }, settings, secrets);
}

const EXCHANGES: Record<ExchangeAuth['style'], Pick<GrantType, 'type' | 'form' | 'prefersForm'>> = {
  rfc8693: {
    type: 'urn:ietf:params:oauth:grant-type:token-exchange',
    form: (subject) => ({
      subject_token: subject,
      subject_token_type: 'urn:ietf:params:oauth:token-type:access_token',
    }),
  },
  'on-behalf-of': {
    type: 'urn:ietf:params:oauth:grant-type:jwt-bearer',
    prefersForm: true,
    form: (subject) => ({ assertion: subject, requested_token_use: 'on_behalf_of' }),
  },
};

/** Trades the caller's token for one that is meant for the service. */
export function tokenExchange(auth: ExchangeAuth, settings: ServiceSettings, secrets: KnownSecrets): CredentialSource {
  function subject({ identity, read }: CredentialCall): string {
    const given = auth.subjectToken && read(auth.subjectToken);
    if (given) return given.trim().replace(/^Bearer +/i, '');
    // Without verified claims, nobody has checked that the token was meant for this server.
    const inbound = identity.caller && /^bearer +(\S+)$/i.exec(identity.headers?.authorization ?? '')?.[1];
    if (inbound) return inbound;
    throw Refusal.nothingSent(
      `: ${settings.name} needs the caller's token to exchange, and this call has none. Serve over HTTP with server.auth, or set auth.exchange.subjectToken.`,
    );
  }
  return {
    ...grantedTokens(auth, { ...EXCHANGES[auth.style], setting: 'auth.exchange', subject }, settings, secrets),
    whose: ({ identity }) => `exchange:${callerName(identity.caller) ?? identity.account ?? ''}`,
  };
}
