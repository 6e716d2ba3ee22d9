import type { CallValue, CookieJar } from '../model/credential.js';
import type { FieldPath } from '../model/field-path.js';
import type { Identity } from '../model/identity.js';
import type { Operation, Request } from '../model/operation.js';
import type { Reply } from '../model/reply.js';
import { looksLikeCredential, type Secrets } from '../privacy/secrets.js';
import { createCookieJar } from './cookies.js';
import { Held } from './held.js';

/** The fields that a login gives to every later request. */
export interface LoginFields {
  /** The request with those fields for which `applies` holds. */
  addTo(request: Request, applies: (path: FieldPath) => boolean): Request;
  /** The values among them that must be masked. */
  secrets: readonly string[];
}

/** How to log in through one of the service's own operations. */
export interface Login {
  operation: Operation;
  /** Those in its `with`. With any, each caller has a session of their own. */
  values: readonly CallValue[];
  request(identity: Identity): Request;
  /** Throws a `Refusal` if the login failed. */
  fieldsFrom(reply: Reply): LoginFields;
  /** The fields with masked values, for previews. */
  masked: LoginFields;
  /** Whether a reply says in its body that the login has run out. */
  saysExpired(reply: Reply): boolean;
}

const nameOf = (line: string): string => line.split('=', 1)[0]?.trim() ?? '';

/** Cookies also hold a region or a store's number, and masking those would cut them out of ordinary results. */
function secretIn(line: string): string | undefined {
  const value = /^[^=;]*=([^;]*)/.exec(line)?.[1]?.trim() ?? '';
  const name = nameOf(line);
  const isNamedSo = looksLikeCredential(name.replace(/cookie/gi, '')) || /sess|sid$|auth|jwt/i.test(name);
  return isNamedSo || (value.length >= 16 && /;\s*httponly/i.test(line)) ? value : undefined;
}

/** A jar whose secret values stay masked for as long as it holds them. */
class MaskedJar implements CookieJar {
  /** Of every cookie that was ever set in it. */
  readonly names = new Set<string>();
  readonly #releases = new Map<string, () => void>();

  constructor(
    private readonly jar: CookieJar,
    private readonly secrets: Secrets,
  ) {}

  cookiesFor(url: string): ReturnType<CookieJar['cookiesFor']> {
    return this.jar.cookiesFor(url);
  }

  store(url: string, lines: readonly string[]): void {
    this.jar.store(url, lines);
    for (const line of lines) {
      const [name, secret] = [nameOf(line), secretIn(line)];
      this.names.add(name);
      this.#releases.get(name)?.();
      if (secret) this.#releases.set(name, this.secrets.hold(secret));
      else this.#releases.delete(name);
    }
  }

  release(): void {
    for (const release of this.#releases.values()) release();
    this.#releases.clear();
  }
}

/** A jar for each owner. */
export class Jars {
  readonly #jars: Held<MaskedJar>;

  constructor(
    private readonly secrets: Secrets,
    idleMs: number,
  ) {
    this.#jars = new Held(idleMs, (jar) => jar.release());
  }

  async of(owner: string): Promise<MaskedJar> {
    const jar = this.#jars.peek(owner) ?? new MaskedJar(await createCookieJar(), this.secrets);
    // Another call of this owner may have made a jar meanwhile, which then stays.
    return this.#jars.use(owner, () => jar);
  }

  release(): void {
    this.#jars.clear();
  }
}

/** What one login gave. Its fields and cookies go to all who use it; a cookie that is set later stays with whoever got it. */
export class LoginSession {
  readonly #releases: (() => void)[];

  private constructor(
    readonly fields: LoginFields,
    private readonly shared: MaskedJar,
    /** New values for the login's own cookies. They end with the session, so that they cannot hide the next one's. */
    private readonly rotated: Jars | undefined,
    secrets: Secrets,
  ) {
    this.#releases = fields.secrets.map((secret) => secrets.hold(secret));
  }

  /** `send` makes the login's request with these cookies. A session that one caller has alone needs no `rotated`. */
  static async open(
    login: Pick<Login, 'fieldsFrom'>,
    secrets: Secrets,
    rotated: Jars | undefined,
    send: (jar: CookieJar) => Promise<Reply>,
  ): Promise<LoginSession> {
    const shared = new MaskedJar(await createCookieJar(), secrets);
    try {
      return new LoginSession(login.fieldsFrom(await send(shared)), shared, rotated, secrets);
    } catch (error) {
      shared.release();
      throw error;
    }
  }

  /** The cookies of one owner, whose other cookies are in `lasting`. Those that `isFixed` names are never sent. */
  async cookiesOf(owner: string, lasting: Jars, isFixed: (name: string) => boolean): Promise<CookieJar> {
    const { shared } = this;
    const [own, rotated] = [await lasting.of(owner), (await this.rotated?.of(owner)) ?? shared];
    const isLogins = (line: string): boolean => shared.names.has(nameOf(line));
    return {
      cookiesFor: (url) =>
        [
          ...(rotated === shared ? [] : shared.cookiesFor(url).filter(({ name }) => !rotated.names.has(name))),
          ...rotated.cookiesFor(url),
          ...own.cookiesFor(url).filter(({ name }) => !shared.names.has(name)),
        ].filter(({ name }) => !isFixed(name)),
      store(url, lines) {
        rotated.store(url, lines.filter(isLogins));
        own.store(
          url,
          lines.filter((line) => !isLogins(line)),
        );
      },
    };
  }

  end(): void {
    for (const release of this.#releases.splice(0)) release();
    this.shared.release();
    this.rotated?.release();
  }
}

/** The current session of one caller, or of all. Calls that need a new one at the same time share one login. */
export class SessionSlot {
  #opening: Promise<LoginSession> | undefined;

  current(open: () => Promise<LoginSession>): Promise<LoginSession> {
    if (this.#opening) return this.#opening;
    const opening = open();
    this.#opening = opening;
    opening.catch(() => this.end(opening));
    return opening;
  }

  /** Of many calls that find the same session expired, only the first ends it. */
  end(opening = this.#opening): void {
    if (!opening || this.#opening !== opening) return;
    this.#opening = undefined;
    opening.then((session) => session.end()).catch(() => {});
  }
}
