import type { ClientHost } from '../../client/invocation.js';
import type { SignInSettings } from '../../model/auth.js';
import type { Credential } from '../../model/credential.js';
import { unlessAborted } from '../../model/duration.js';
import { Refusal } from '../../model/errors.js';
import { callerIdentity, callerName, type Identity } from '../../model/identity.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { MASK } from '../../privacy/secrets.js';
import { Held } from '../held.js';
import { bearer } from '../oauth2.js';
import type { CredentialCall, CredentialSource } from '../source.js';
import type { SignIn } from './sign-in.js';

/** What this process remembers of one caller's grant. The refresh token stays in the store. */
interface Remembered {
  token?: { text: string; credential: Credential; renewAt: number; isRejected: boolean; unmask(): void };
  /** Calls that need the store at the same time share one look at it. */
  lookup?: Promise<Credential> | undefined;
}

/** Each caller's access token from their own sign-in. */
export function signInCredentials(auth: SignInSettings, settings: ServiceSettings, host: ClientHost): CredentialSource {
  const callers = new Held<Remembered>(settings.forgetAfterMs, ({ token }) => token?.unmask());
  let signIn: Promise<SignIn> | undefined;

  async function lookUp(remembered: Remembered, identity: Identity): Promise<Credential> {
    signIn ??= import('./sign-in.js').then(({ SignIn }) => new SignIn(auth, settings, host));
    const rejected = remembered.token?.isRejected ? remembered.token.text : undefined;
    const { accessToken, renewAt = Number.POSITIVE_INFINITY } = await (await signIn).grantOf(identity, rejected);
    const { token } = remembered;
    if (token?.text === accessToken && accessToken !== rejected) {
      token.renewAt = renewAt;
      // The service turned it away while the store was being read.
      return token.isRejected ? lookUp(remembered, identity) : token.credential;
    }
    token?.unmask();
    const credential = bearer(accessToken);
    const unmask = host.secrets.hold(accessToken);
    remembered.token = { text: accessToken, credential, renewAt, isRejected: false, unmask };
    return credential;
  }

  return {
    masked: bearer(MASK),
    current({ identity, signal }: CredentialCall) {
      // Whoever reaches an open HTTP server must not act as the person who signed in at its terminal.
      if (!identity.caller && Object.keys(identity.headers ?? {}).length > 0)
        throw Refusal.nothingSent(
          `: ${settings.name} needs a sign-in, and this server cannot tell its callers apart. The operator must set server.auth.`,
        );
      const remembered = callers.use(callerIdentity(identity.caller), () => ({}));
      const { token } = remembered;
      // The local person's grant is read for every call, so that `logout` in another process takes effect at once.
      if (identity.caller && token && !token.isRejected && Date.now() < token.renewAt) return token.credential;
      remembered.lookup ??= lookUp(remembered, identity).finally(() => {
        remembered.lookup = undefined;
      });
      return unlessAborted(remembered.lookup, signal);
    },
    invalidate(rejected, { identity }) {
      const token = callers.peek(callerIdentity(identity.caller))?.token;
      // A late rejection of an older token says nothing about the one now held.
      if (token?.credential === rejected) token.isRejected = true;
      return true;
    },
    whose: ({ identity }) => `signIn:${callerName(identity.caller) ?? 'local'}`,
    release: () => callers.clear(),
  };
}
