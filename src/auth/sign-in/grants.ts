import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { StoredRecord } from '../../store/record.js';
import { type Store, withLock } from '../../store/store.js';
import { renewalTime } from '../oauth2.js';
import type { Token } from '../source.js';
import type { SignInProvider } from './provider.js';

/** A grant that is not used for this long is forgotten. */
const IDLE_LIFETIME_MS = 90 * 86_400_000;
/** The part of a lock's lifetime that is left for reading and writing the store. */
const STORE_ALLOWANCE_MS = 20_000;
const SAVE_ATTEMPTS = 4;
const SAVE_RETRY_MS = 1000;

/** What a person's sign-in gave, as it is stored. */
const GRANT_FORM = z.object({
  accessToken: z.string(),
  refreshToken: z.string().optional(),
  /** Absent where the provider does not say when the access token expires. */
  renewAt: z.number().optional(),
});
const GRANT = new StoredRecord('durable', GRANT_FORM, 'Run rpc2mcp logout SERVICE, and sign in again.');

export type Grant = z.infer<typeof GRANT_FORM>;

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
    private readonly store: Store,
    private readonly provider: SignInProvider,
    timeoutMs: number,
  ) {
    // A refresh may be asked for twice: with the client's secret in the header, and then in the form.
    this.#lockMs = 2 * timeoutMs + STORE_ALLOWANCE_MS;
  }

  /** A grant whose access token is fresh and is not the `rejected` one. `undefined` if the person must sign in. */
  async usable(key: string, rejected?: string): Promise<Grant | undefined> {
    const seen = await GRANT.get(this.store, key);
    if (!seen || isUsable(seen, rejected)) return seen;
    // Discovery comes first, since the lock's lifetime allows only for the refresh.
    await this.provider.endpoints();
    return this.#locked(key, async () => {
      const grant = await GRANT.get(this.store, key);
      if (!grant || isUsable(grant, rejected)) return grant;
      const { refreshToken } = grant;
      const token = refreshToken === undefined ? undefined : await this.provider.refresh(refreshToken);
      if (token) return this.#write(key, grantOf({ ...token, refreshToken: token.refreshToken ?? refreshToken }));
      await this.store.durable.delete(key);
      return undefined;
    });
  }

  async save(key: string, token: Token): Promise<void> {
    await this.#locked(key, () => this.#write(key, grantOf(token)));
  }

  /** Gives what was removed. A grant that cannot be read is removed too. */
  remove(key: string): Promise<Grant | undefined> {
    return this.#locked(key, async () => {
      const grant = await GRANT.get(this.store, key).catch(() => undefined);
      await this.store.durable.delete(key);
      return grant;
    });
  }

  /** After a rotation this is the only good refresh token, so a brief outage of the store must not lose it. */
  async #write(key: string, grant: Grant): Promise<Grant> {
    for (let attempt = 1; ; attempt++) {
      try {
        await GRANT.set(this.store, key, grant, IDLE_LIFETIME_MS);
        return grant;
      } catch (error) {
        if (attempt === SAVE_ATTEMPTS) throw error;
        await sleep(SAVE_RETRY_MS);
      }
    }
  }

  #locked<T>(key: string, work: () => Promise<T>): Promise<T> {
    return withLock(this.store.durable, key, { lifetimeMs: this.#lockMs }, work);
  }
}
