import type { CookieJar, CredentialPlace, Credentials } from '../model/credential.js';
import { unlessAborted } from '../model/duration.js';
import { UnavailableError, UnsentError } from '../model/errors.js';
import type { FieldPath } from '../model/field-path.js';
import { ANONYMOUS, ownerOf } from '../model/identity.js';
import { asText } from '../model/json.js';
import type { Operation } from '../model/operation.js';
import type { Reply } from '../model/reply.js';
import { looksLikeCredential, type Secrets } from '../model/secrets.js';
import type { Service } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { createCredentials } from '../wire/credentials.js';
import type { Interceptor, Invocation, Invoke } from './invocation.js';
import { Jars, type Login, type LoginFields, LoginSession } from './login.js';
import { discard, readWhole } from './streams.js';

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
export class Authenticator {
  /** By the place of an API key that the definition places. */
  readonly #credentials = new Map<string, Credentials>();
  readonly #jars: Jars;
  #session: Promise<LoginSession> | undefined;

  constructor(
    private readonly service: Service,
    private readonly settings: ServiceSettings,
    private readonly login: Login | undefined,
    private readonly secrets: Secrets,
  ) {
    this.#jars = new Jars(secrets);
  }

  readonly intercept: Interceptor = (next) =>
    this.settings.auth || this.login ? (invocation) => this.#authenticated(invocation, next, this.login) : next;

  /** Where `auth` puts its credentials for an operation. */
  placesFor(operation: Operation): CredentialPlace[] {
    const masked = this.#credentialsFor(operation)?.masked;
    return masked ? [masked] : [];
  }

  /** The invocation as it would be sent, with masked values. Nothing is contacted. */
  masked(invocation: Invocation): Invocation {
    const isFixed = fixedIn(invocation, this.settings);
    const masked = this.#credentialsFor(invocation.operation, isFixed)?.masked;
    return {
      ...invocation,
      request: this.login ? withFields(invocation, this.login.masked, isFixed) : invocation.request,
      options: { ...invocation.options, credentials: masked ? [masked] : [] },
    };
  }

  close(): void {
    this.#endSession(this.#session);
    this.#jars.release();
    for (const credentials of this.#credentials.values()) credentials.release?.();
  }

  async #authenticated(invocation: Invocation, next: Invoke, login: Login | undefined): Promise<Reply> {
    const { options, idempotent } = invocation;
    const isFixed = fixedIn(invocation, this.settings);
    const credentials = this.#credentialsFor(invocation.operation, isFixed);
    for (let isRepeat = false; ; isRepeat = true) {
      const opening = login && (this.#session ?? this.#startSession(login, next));
      const session = opening && (await unlessAborted(opening, options.signal));
      const cookies = await session?.cookiesOf(cookieOwner(invocation), this.#jars, (name) =>
        isFixed(['cookie', name]),
      );
      const credential = await credentials?.current(options.signal);
      const reply = await next({
        ...invocation,
        request: session ? withFields(invocation, session.fields, isFixed) : invocation.request,
        options: { ...options, credentials: credential ? [credential] : [], cookies: cookies ?? options.cookies },
      });
      const isRejected = reply.unauthenticated || reply.asksForLogin;
      const isExpired = isRejected || login?.saysExpired(reply);
      if (!isExpired) return reply;
      if (isRepeat)
        return login ? { ...reply, ok: false, status: `${reply.status}: the service rejects a fresh login` } : reply;
      const canRenew = isRejected && credentials?.invalidate(credential);
      this.#endSession(opening);
      if (!login && !canRenew) return reply;
      // The page behind a redirect may follow a write that was carried out.
      if (reply.redirected && !reply.unauthenticated && !idempotent)
        return { ...reply, ok: false, status: `${reply.status}: a redirect led to a reply that asks for a login` };
      discard(reply);
    }
  }

  #credentialsFor(operation: Operation, isFixed?: IsFixed): Credentials | undefined {
    const { settings, secrets } = this;
    const needsPlace = settings.auth?.kind === 'apiKey' && !settings.auth.place;
    const place = needsPlace ? this.service.keyPlaces?.(operation)[0] : undefined;
    // An adapter that names no place reads the key from its settings.
    if (!settings.auth || (needsPlace && !place)) return undefined;
    const key = place ? keyOf(pathOf(place)) : '';
    const credentials = this.#credentials.get(key) ?? createCredentials(settings, { secrets }, place);
    this.#credentials.set(key, credentials);
    return credentials.masked && isFixed?.(pathOf(credentials.masked)) ? undefined : credentials;
  }

  #startSession(login: Login, next: Invoke): Promise<LoginSession> {
    const opening = LoginSession.open(login, this.secrets, (cookies) => this.#logIn(login, cookies, next));
    this.#session = opening;
    opening.catch(() => this.#endSession(opening));
    return opening;
  }

  /** Of many calls that find the same session expired, only the first ends it. */
  #endSession(opening: Promise<LoginSession> | undefined): void {
    if (!opening || this.#session !== opening) return;
    this.#session = undefined;
    opening.then((session) => session.end()).catch(() => {});
  }

  async #logIn({ operation, request }: Login, cookies: CookieJar, next: Invoke): Promise<Reply> {
    const { name, timeoutMs, limits } = this.settings;
    const invocation: Invocation = {
      operation,
      request: request(),
      identity: ANONYMOUS,
      idempotent: false,
      // The login is shared, so no single caller's signal may end it.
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
