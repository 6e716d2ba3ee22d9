import { setTimeout as sleep } from 'node:timers/promises';
import type { Token } from '../../model/credential.js';
import { type Shelf, withLock } from '../../store/store.js';
import { renewalTime } from '../oauth2.js';
import type { SignInProvider } from './provider.js';

/** A grant that is not used for this long is forgotten. */
const IDLE_LIFETIME_MS = 90 * 86_400_000;
/** What the store may take of a lock's lifetime. */
const STORE_ALLOWANCE_MS = 20_000;
const SAVE_ATTEMPTS = 4;
const SAVE_RETRY_MS = 1000;

/** What a person's sign-in gave, as it is stored. */
export interface Grant {
  accessToken: string;
  refreshToken?: string | undefined;
  /** Absent where the provider does not say when the access token expires. */
  renewAt?: number | undefined;
}

function grantOf(token: Token): Grant {
  const { accessToken, refreshToken, lifeMs } = token;
  return { accessToken, refreshToken, renewAt: Number.isFinite(lifeMs) ? renewalTime(token) : undefined };
}

const isUsable = ({ accessToken, renewAt = Number.POSITIVE_INFINITY }: Grant, rejected?: string): boolean =>
  accessToken !== rejected && Date.now() < renewAt;

/** The stored grants of one provider. Each changes under a lock, so that no two processes spend one refresh token. */
export class Grants {
  readonly #lockMs: number;

  constructor(
    private readonly shelf: Shelf,
    private readonly provider: SignInProvider,
    timeoutMs: number,
  ) {
    // A refresh may be asked for twice: with the client's secret in the header, and then in the form.
    this.#lockMs = 2 * timeoutMs + STORE_ALLOWANCE_MS;
  }

  /** A grant whose access token is fresh and is not the `rejected` one. `undefined` if the person must sign in. */
  async usable(key: string, rejected?: string): Promise<Grant | undefined> {
    const seen = await this.#read(key);
    if (!seen || isUsable(seen, rejected)) return seen;
    // Discovery has no part in the lock's lifetime.
    await this.provider.endpoints();
    return this.#locked(key, async () => {
      const grant = await this.#read(key);
      if (!grant || isUsable(grant, rejected)) return grant;
      const { refreshToken } = grant;
      const token = refreshToken === undefined ? undefined : await this.provider.refresh(refreshToken);
      if (token) return this.#write(key, grantOf({ ...token, refreshToken: token.refreshToken ?? refreshToken }));
      await this.shelf.delete(key);
      return undefined;
    });
  }

  async save(key: string, token: Token): Promise<void> {
    await this.#locked(key, () => this.#write(key, grantOf(token)));
  }

  /** Gives what was removed. A grant that cannot be read is removed too. */
  remove(key: string): Promise<Grant | undefined> {
    return this.#locked(key, async () => {
      const grant = await this.#read(key).catch(() => undefined);
      await this.shelf.delete(key);
      return grant;
    });
  }

  async #read(key: string): Promise<Grant | undefined> {
    const stored = await this.shelf.get(key);
    return stored && JSON.parse(stored.toString());
  }

  /** After a rotation this is the only good refresh token, so a brief outage of the store must not lose it. */
  async #write(key: string, grant: Grant): Promise<Grant> {
    for (let attempt = 1; ; attempt++) {
      try {
        await this.shelf.set(key, JSON.stringify(grant), IDLE_LIFETIME_MS);
        return grant;
      } catch (error) {
        if (attempt === SAVE_ATTEMPTS) throw error;
        await sleep(SAVE_RETRY_MS);
      }
    }
  }

  #locked<T>(key: string, work: () => Promise<T>): Promise<T> {
    return withLock(this.shelf, key, { lifetimeMs: this.#lockMs }, work);
  }
}
