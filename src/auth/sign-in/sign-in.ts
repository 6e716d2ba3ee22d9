import { createHash, randomBytes, randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { SignInSettings } from '../../model/auth.js';
import { pause } from '../../model/duration.js';
import { Refusal, Rpc2McpError, UnavailableError } from '../../model/errors.js';
import { callerIdentity, type Identity } from '../../model/identity.js';
import type { JsonObject } from '../../model/json.js';
import type { ServiceSettings } from '../../model/service-settings.js';
import { CALLBACK_PATH, type CallbackPage, type SignInLink, SignInNeeded } from '../../model/sign-in.js';
import type { Secrets } from '../../privacy/secrets.js';
import { StoredRecord } from '../../store/record.js';
import { type Store, StoreError } from '../../store/store.js';
import type { Token } from '../source.js';
import { type Grant, Grants } from './grants.js';
import { receiveCallback } from './loopback.js';
import { failurePage, signedInPage, stalePage } from './page.js';
import { SignInProvider } from './provider.js';

const LINK_LIFETIME_MS = 15 * 60_000;
/** A caller is given the same link again while most of its life is left, so calls cannot fill the store with links. */
const LINK_REUSE_MS = 5 * 60_000;
const POLL_MS = 250;
/** A loopback link is good only while the process that listens for it runs. */
const THIS_PROCESS = randomUUID();

/** A link that nobody has used yet, as it is stored. */
const PENDING_FORM = z.object({
  state: z.string(),
  verifier: z.string(),
  redirectUri: z.string(),
  service: z.string(),
  /** The key of the grant that it is for. */
  key: z.string(),
  /** What the claim `match.user` must be. Absent for the one person of a local process. */
  expected: z.string().optional(),
  url: z.string(),
});
const PENDING = new StoredRecord('claims', PENDING_FORM);
type Pending = z.infer<typeof PENDING_FORM>;

const pendingKey = (state: string): string => `sign-in link ${state}`;
const usedKey = (state: string): string => `sign-in used ${state}`;
/** Holds why it failed, or nothing after a success. */
const outcomeKey = (state: string): string => `sign-in outcome ${state}`;

const randomText = (): string => randomBytes(32).toString('base64url');

/** A claim that can name a person. Some providers give an id as a number. */
function nameIn(claims: JsonObject, claim: string): string | undefined {
  const value = claims[claim];
  return typeof value === 'number' || (typeof value === 'string' && value !== '') ? String(value) : undefined;
}

/** Some providers write the flag as text. */
const isVerified = ({ email_verified }: JsonObject): boolean => email_verified === true || email_verified === 'true';

const readPending = (store: Store, state: string): Promise<Pending | undefined> =>
  PENDING.get(store, pendingKey(state));

/** The sign-ins to one service. All their state is in the store, so any replica can take any step. */
export class SignIn {
  readonly #provider: SignInProvider;
  readonly #grants: Grants;
  /** A change of provider, client, scopes, `params` or `match` leaves earlier grants behind. */
  readonly #keyPrefix: string;

  constructor(
    private readonly auth: SignInSettings,
    private readonly settings: ServiceSettings,
    private readonly host: { secrets: Secrets; store: Store },
  ) {
    this.#provider = new SignInProvider(auth, settings, host.secrets);
    this.#grants = new Grants(host.store, this.#provider, settings.timeoutMs);
    const terms = [settings.name, auth.issuer, auth.tokenUrl, auth.clientId, [...auth.scopes].sort(), auth.match];
    // `prompt` changes the provider's pages, and not the grant. Without others, the key is the one that is stored.
    const params = Object.entries(auth.params).filter(([name, value]) => name !== 'prompt' && value !== '');
    const all = params.length > 0 ? [...terms, params.sort()] : terms;
    this.#keyPrefix = `sign-in ${createHash('sha256').update(JSON.stringify(all)).digest('base64url')} `;
  }

  /** The caller's grant, with an access token other than the `rejected` one. Throws `SignInNeeded` without one. */
  async grantOf(identity: Identity, rejected?: string): Promise<Grant> {
    const grant = await this.#grants.usable(this.#keyOf(identity), rejected);
    if (grant) return grant;
    throw new SignInNeeded(await this.linkFor(identity));
  }

  async linkFor(identity: Identity): Promise<SignInLink> {
    const { store } = this.host;
    const latestKey = `latest ${this.#keyOf(identity)} ${identity.baseUrl ?? THIS_PROCESS}`;
    const latest = (await store.claims.get(latestKey))?.toString();
    const isOpen = latest !== undefined && !(await store.claims.get(usedKey(latest)));
    const known = isOpen ? await readPending(store, latest) : undefined;
    const { state, url } = known ?? (await this.#begin(identity));
    if (!known) await store.claims.set(latestKey, state, LINK_REUSE_MS);
    return { service: this.settings.name, url, id: state, outcome: (signal) => this.#outcome(state, signal) };
  }

  /** Forgets the grant of the local person, and then asks the provider to end it. `fault` says why that failed. */
  async signOut(): Promise<{ wasSignedIn: boolean; fault?: string }> {
    const grant = await this.#grants.remove(this.#keyPrefix);
    if (!grant) return { wasSignedIn: false };
    try {
      await this.#provider.revoke(grant.refreshToken ?? grant.accessToken);
      return { wasSignedIn: true };
    } catch (error) {
      if (!(error instanceof Rpc2McpError)) throw error;
      return { wasSignedIn: true, fault: error.reason };
    }
  }

  /** Answers the browser that a provider has sent back. A link is good once, whatever comes of it. */
  static async answerCallback(
    query: URLSearchParams,
    store: Store,
    byService: ReadonlyMap<string, SignIn>,
  ): Promise<CallbackPage> {
    try {
      const pending = await readPending(store, query.get('state') ?? '');
      const signIn = pending && byService.get(pending.service);
      if (!signIn || !pending.key.startsWith(signIn.#keyPrefix)) return stalePage();
      if (!(await store.claims.add(usedKey(pending.state), '', LINK_LIFETIME_MS))) return stalePage();
      return await signIn.#finish(pending, query);
    } catch (error) {
      // The store logs its own outages. Anyone can ask for this page, so it does not say where the store is.
      if (error instanceof StoreError) return failurePage(503, undefined, 'The server cannot reach its store.');
      throw error;
    }
  }

  #keyOf({ caller }: Identity): string {
    return this.#keyPrefix + callerIdentity(caller);
  }

  /** What the person in the browser must prove to be. */
  #expectedOf(caller: JsonObject): string {
    const { match } = this.auth;
    const refuse = (cause: string): Refusal =>
      Refusal.nothingSent(`: ${this.settings.name} needs a sign-in, but ${cause}.`);
    if (!match) throw refuse('auth.signIn has no `match`, which ties the person in the browser to the caller');
    const expected = nameIn(caller, match.caller);
    if (expected === undefined) throw refuse(`your token has no claim "${match.caller}" (auth.signIn.match.caller)`);
    if (match.caller === 'email' && caller.email_verified !== undefined && !isVerified(caller))
      throw refuse('your token says that its email address is not verified');
    return expected;
  }

  async #begin(identity: Identity): Promise<Pending> {
    const { store } = this.host;
    const { caller, baseUrl } = identity;
    const expected = caller && this.#expectedOf(caller);
    // A provider that is down is found out before a port is opened for it.
    await this.#provider.endpoints();
    const state = randomText();
    const redirectUri = baseUrl === undefined ? await this.#listenFor(state) : baseUrl + CALLBACK_PATH;
    const challenge = { state, verifier: randomText(), redirectUri };
    const url = await this.#provider.link(challenge, caller && this.auth.match?.user);
    const pending: Pending = { ...challenge, service: this.settings.name, key: this.#keyOf(identity), expected, url };
    await PENDING.set(store, pendingKey(state), pending, LINK_LIFETIME_MS);
    return pending;
  }

  /** Gives the address of a loopback callback, which closes once the link is used or has expired. */
  async #listenFor(state: string): Promise<string> {
    const { redirectUri, stop } = await receiveCallback(this.auth.callbackPort ?? 0, state, (query) =>
      SignIn.answerCallback(query, this.host.store, new Map([[this.settings.name, this]])).finally(stop),
    );
    setTimeout(stop, LINK_LIFETIME_MS).unref();
    return redirectUri;
  }

  async #finish(pending: Pending, query: URLSearchParams): Promise<CallbackPage> {
    const { store, secrets } = this.host;
    let page = signedInPage(pending.service);
    let fault = '';
    try {
      const token = await this.#provider.redeem(query, pending);
      // Another person's tokens are dropped but not revoked, since that may end the grant that they hold themselves.
      if (pending.expected !== undefined) await this.#checkPerson(token, pending.expected);
      await this.#grants.save(pending.key, token);
    } catch (error) {
      if (!(error instanceof Rpc2McpError)) throw error;
      fault = secrets.mask(error.message).replace(/^./, (first) => first.toUpperCase());
      const isOutage = error instanceof UnavailableError || error instanceof StoreError;
      page = failurePage(isOutage ? 503 : error instanceof Refusal ? 403 : 400, pending.service, fault);
    }
    await store.claims.set(outcomeKey(pending.state), fault, LINK_LIFETIME_MS);
    return page;
  }

  /** A refusal names neither person: the page goes to one of them, and the tool's error to the other. */
  async #checkPerson(token: Token, expected: string): Promise<void> {
    const claim = this.auth.match?.user ?? '';
    const isProven = (claims: JsonObject): boolean =>
      nameIn(claims, claim) !== undefined && (claim !== 'email' || isVerified(claims));
    const claims = await this.#provider.claimsOf(token, isProven);
    if (nameIn(claims, claim) === undefined)
      throw new Refusal(
        `The provider gave no claim "${claim}", so it is not known who signed in. The operator can check match, scopes and userinfoUrl under auth.signIn.`,
      );
    if (!isProven(claims)) throw new Refusal('The provider has not verified the email address of this account.');
    if (nameIn(claims, claim) !== expected)
      throw new Refusal(
        'The link was made for another person than the one who signed in. It works only with the account of whoever asked for it.',
      );
  }

  async #outcome(state: string, signal: AbortSignal): ReturnType<SignInLink['outcome']> {
    const { store } = this.host;
    for (; ; await pause(POLL_MS, signal)) {
      const fault = (await store.claims.get(outcomeKey(state)))?.toString();
      if (fault !== undefined) return fault === '' || { fault };
      if (!(await readPending(store, state))) return { fault: 'The link has expired.' };
    }
  }
}
