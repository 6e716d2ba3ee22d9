import type { Credential, Credentials, Token } from '../model/credential.js';
import { unlessAborted } from '../model/duration.js';
import { MASK, type Secrets } from '../model/secrets.js';
import type { ServiceSettings, UpstreamAuth } from '../model/service-settings.js';
import type { TokenEndpoint } from './token-endpoint.js';

type OAuth2 = Extract<UpstreamAuth, { kind: 'oauth2' }>;

/** A token is renewed this long before it expires, or halfway through a shorter life. */
const RENEWAL_MARGIN_MS = 30_000;

const bearer = (token: string): Credential => ({ in: 'header', name: 'authorization', value: `Bearer ${token}` });

/** A bearer token that `obtain` gives and renews, by any grant. Calls that need one at the same time share one request. */
export function renewingBearer(obtain: () => Promise<Token>, secrets: Secrets): Credentials {
  let held: { credential: Credential; renewAt: number } | undefined;
  let renewal: Promise<Credential> | undefined;
  let unmask: (() => void) | undefined;

  function release(): void {
    unmask?.();
    unmask = undefined;
  }

  async function renew(): Promise<Credential> {
    const { accessToken, lifeMs } = await obtain();
    release();
    unmask = secrets.hold(accessToken);
    const renewAt = Date.now() + lifeMs - Math.min(RENEWAL_MARGIN_MS, lifeMs / 2);
    held = { credential: bearer(accessToken), renewAt };
    return held.credential;
  }

  return {
    masked: bearer(MASK),
    release,
    current(signal) {
      if (held && Date.now() < held.renewAt) return held.credential;
      renewal ??= renew().finally(() => {
        renewal = undefined;
      });
      return unlessAborted(renewal, signal);
    },
    invalidate(rejected) {
      // A late rejection of an older token says nothing about the one now held.
      if (held?.credential === rejected) held = undefined;
      return true;
    },
  };
}

/** The client credentials grant of RFC 6749, section 4.4. */
export function clientCredentials(auth: OAuth2, settings: ServiceSettings, secrets: Secrets): Credentials {
  const parameters: Record<string, string> = auth.scopes.length > 0 ? { scope: auth.scopes.join(' ') } : {};
  let endpoint: TokenEndpoint | undefined;
  return renewingBearer(async () => {
    const { TokenEndpoint } = await import('./token-endpoint.js');
    endpoint ??= new TokenEndpoint({ ...auth, setting: 'auth.oauth2' }, settings, secrets);
    return endpoint.request('client_credentials', parameters);
  }, secrets);
}
