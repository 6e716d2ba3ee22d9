import type { Authentication } from '../client/client.js';
import type { ClientHost, Interceptor, Invocation, Invoke } from '../client/invocation.js';
import { discard, readWhole } from '../client/streams.js';
import type { CookieJar, CredentialPlace } from '../model/credential.js';
import { unlessAborted } from '../model/duration.js';
import { UnavailableError, UnsentError } from '../model/errors.js';
import type { FieldPath } from '../model/field-path.js';
import { callerIdentity, ownerOf } from '../model/identity.js';
import { asText } from '../model/json.js';
import type { Operation } from '../model/operation.js';
import type { Reply } from '../model/reply.js';
import type { Service } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { looksLikeCredential } from '../privacy/secrets.js';
import { requireAccount } from './accounts.js';
import { CredentialSet, credentialCall, SHARED, whoseValues } from './credential-set.js';
import { carrying } from './credentials.js';
import { Held, keyFor } from './held.js';
import { Jars, type Login, type LoginFields, LoginSession, SessionSlot } from './login.js';
import type { CredentialCall, CredentialSource, Proof } from './source.js';

/** Whether the operator has set a field of this request. */
type IsFixed = (path: FieldPath) => boolean;

const keyOf = ([location, ...steps]: FieldPath): string =>
  JSON.stringify([location, ...steps.map((step) => (location === 'header' ? String(step).toLowerCase() : step))]);

const pathOf = (place: CredentialPlace): FieldPath => [place.in, place.name];

/** The fields that `fixed` and `headers` set, with the cookies inside a `Cookie` header among them. */
function fixedIn({ fixed = [], options, request }: Invocation, settings: ServiceSettings): IsFixed {
  const headers = Object.entries({ ...settings.headers, ...options.headers });
  for (const [location, name] of fixed)
    if (location === 'header') headers.push([String(name), asText(request.header?.[String(name)] ?? '')]);
  const cookies = headers.flatMap(([name, value]) => (name.toLowerCase() === 'cookie' ? value.split(';') : []));
  const keys = new Set([
    ...fixed.map(keyOf),
    ...headers.map(([name]) => keyOf(['header', name])),
    ...cookies.map((pair) => keyOf(['cookie', pair.split('=', 1)[0]?.trim() ?? ''])),
  ]);
  return (path) => keys.has(keyOf(path));
}

/** Callers without verified claims may still differ by the credentials that are forwarded for them. */
function cookieOwner({ identity, options }: Invocation): string {
  const forwarded = Object.entries(options.headers ?? {}).filter(([name]) => looksLikeCredential(name));
  return ownerOf(identity) + (identity.caller ? '' : JSON.stringify(forwarded));
}

function withFields(invocation: Invocation, fields: LoginFields, isFixed: IsFixed): Invocation['request'] {
  const { request, hasBodyField } = invocation;
  return fields.addTo(request, (path) => !isFixed(path) && (path[0] !== 'body' || hasBodyField?.(path) === true));
}

/** Gives each request its credentials, login and cookies, and renews them once when the service turns it away. */
export class Authenticator implements Authentication {
  readonly #credentials: CredentialSet;
  readonly #jars: Jars;
  /** Without verified callers there is usually one person, whose cookies last however long they pause. */
  readonly #anonymousJars: Jars;
  readonly #sharedSession = new SessionSlot();
  readonly #ownSessions: Held<SessionSlot>;

  constructor(
    private readonly service: Service,
    private readonly settings: ServiceSettings,
    private readonly host: ClientHost,
    private readonly login?: Login,
  ) {
    this.#credentials = new CredentialSet(service, settings, host);
    this.#jars = new Jars(host.secrets, settings.forgetAfterMs);
    this.#anonymousJars = new Jars(host.secrets, Number.POSITIVE_INFINITY);
    this.#ownSessions = new Held(settings.forgetAfterMs, (slot) => slot.end());
  }

  readonly intercept: Interceptor = (next) => {
    const { authEntries, accounts } = this.settings;
    if (authEntries.length === 0 && !accounts && !this.login) return next;
    return (invocation) => this.#authenticated(invocation, next, this.login);
  };

  placesFor(operation: Operation): CredentialPlace[] {
    return this.#credentials.of(operation).flatMap(({ masked }) => masked ?? []);
  }

  masked(invocation: Invocation): Invocation {
    const isFixed = fixedIn(invocation, this.settings);
    const credentials = this.#sourcesFor(invocation, isFixed).flatMap(({ masked }) => masked ?? []);
    return {
      ...invocation,
      request: this.login ? withFields(invocation, this.login.masked, isFixed) : invocation.request,
      options: { ...invocation.options, credentials },
    };
  }

  close(): void {
    this.#sharedSession.end();
    this.#ownSessions.clear();
    this.#jars.release();
    this.#anonymousJars.release();
    this.#credentials.release();
  }

  async #authenticated(invocation: Invocation, next: Invoke, login: Login | undefined): Promise<Reply> {
    const { options, idempotent, identity } = invocation;
    requireAccount(this.settings, identity);
    const isFixed = fixedIn(invocation, this.settings);
    const sources = this.#sourcesFor(invocation, isFixed);
    const call = credentialCall(invocation, this.settings);
    const whose = this.#whose(sources, call);
    const slot = login && this.#sessionOf(login, call);
    const jars = identity.caller ? this.#jars : this.#anonymousJars;
    for (let isRepeat = false; ; isRepeat = true) {
      const opening = login && slot?.current(() => this.#openSession(login, slot, invocation, next));
      const session = opening && (await unlessAborted(opening, options.signal));
      const cookies = await session?.cookiesOf(cookieOwner(invocation), jars, (name) => isFixed(['cookie', name]));
      const proofs = new Map<CredentialSource, Proof>();
      for (const source of sources) proofs.set(source, await source.current(call));
      const carried = carrying([...proofs.values()]);
      // With many callers, a token may be replaced and forgotten while a reply that quotes it is on its way.
      if (whose) for (const { value } of carried.credentials ?? []) call.keepSecret(value);
      const reply = await next({
        ...invocation,
        request: session ? withFields(invocation, session.fields, isFixed) : invocation.request,
        whose: whose ?? invocation.whose ?? (login || sources.length > 0 ? SHARED : undefined),
        options: Object.assign({}, options, carried, { cookies: cookies ?? options.cookies }),
      });
      const isRejected = reply.unauthenticated || reply.asksForLogin;
      const isExpired = isRejected || login?.saysExpired(reply);
      if (!isExpired) return reply;
      if (isRepeat)
        return login ? { ...reply, ok: false, status: `${reply.status}: the service rejects a fresh login` } : reply;
      const renewals = isRejected ? [...proofs].map(([source, proof]) => source.invalidate(proof, call)) : [];
      const canRenew = (await Promise.all(renewals)).includes(true);
      slot?.end(opening);
      if (!login && !canRenew) return reply;
      // The page behind a redirect may follow a write that was carried out.
      if (reply.redirected && !reply.unauthenticated && !idempotent)
        return { ...reply, ok: false, status: `${reply.status}: a redirect led to a reply that asks for a login` };
      if (reply.asksForLogin && !idempotent && !login?.saysExpired(reply)) return reply;
      discard(reply);
    }
  }

  #sourcesFor({ operation }: Invocation, isFixed: IsFixed): CredentialSource[] {
    return this.#credentials.of(operation).filter(({ masked }) => !masked || !isFixed(pathOf(masked)));
  }

  /** `undefined` where all callers send the same. */
  #whose(sources: readonly CredentialSource[], call: CredentialCall): string | undefined {
    const values = [...this.#credentials.values, ...(this.login?.values ?? [])];
    return sources.find(({ whose }) => whose)?.whose?.(call) ?? whoseValues(values, call.identity);
  }

  /** A session is the caller's own as soon as the login carries anything of theirs, in its fields or its credentials. */
  #sessionOf(login: Login, call: CredentialCall): SessionSlot {
    if (this.#whose(this.#credentials.of(login.operation), call) === undefined) return this.#sharedSession;
    const { caller, account } = call.identity;
    const values = [...this.#credentials.values, ...login.values].map((value) => call.read(value));
    return this.#ownSessions.use(keyFor([callerIdentity(caller), account, ...values]), () => new SessionSlot());
  }

  #openSession(login: Login, slot: SessionSlot, waiting: Invocation, next: Invoke): Promise<LoginSession> {
    const { secrets } = this.host;
    const rotated = slot === this.#sharedSession ? new Jars(secrets, this.settings.forgetAfterMs) : undefined;
    return LoginSession.open(login, secrets, rotated, (cookies) => this.#logIn(login, waiting, cookies, next));
  }

  async #logIn(login: Login, { identity, listener }: Invocation, cookies: CookieJar, next: Invoke): Promise<Reply> {
    const { name, timeoutMs, limits } = this.settings;
    const { operation } = login;
    const invocation: Invocation = {
      operation,
      request: login.request(identity),
      identity,
      listener,
      idempotent: false,
      // Several calls may wait for the login, so no single one's signal may end it.
      options: { signal: new AbortController().signal, timeoutMs, followUp: true, cookies },
      send: (sent, options) => this.service.send(operation, sent, options),
    };
    try {
      return await readWhole(await this.#authenticated(invocation, next, undefined), timeoutMs, limits);
    } catch (error) {
      if (!(error instanceof UnavailableError) || error instanceof UnsentError) throw error;
      // Whatever became of the login, the request that waits for it has not left.
      throw new UnsentError(`logging in to ${name} failed: ${error.reason}`, { remedy: error.remedy, cause: error });
    }
  }
}
