import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, Rpc2McpError, SetupError, UnsentError } from '../../../model/errors.js';
import { tryParseExact } from '../../../model/json.js';
import type { KnownSecrets } from '../../../model/service.js';
import type { ServiceSettings } from '../../../model/service-settings.js';
import { HttpClient } from '../../../wire/http-client.js';
import type { HttpRequest } from '../../../wire/http-exchange.js';
import { addressToString } from '../../../wire/sockets.js';
import { objectOf } from '../registry/registrations.js';
import type { NacosTarget } from '../target.js';

/** Short, because a server that is slower than this is passed over for the next. */
const TIMEOUT_MS = 5000;
/** A large API has hundreds of things to read at the start, which should not each open a connection. */
const MAX_AT_ONCE = 8;
/** A wrong password is not tried again at once, since a server may lock the user out. */
const REFUSAL_HOLDS_MS = 30_000;
/** r-nacos gives out a token before it has stored it, and refuses it until then. */
const NEW_TOKEN_WAITS_MS = [0, 100, 400, 1500];
const LOGIN_FORM = 'nacos://USER:PASSWORD@HOST:8848';

type Query = Readonly<Record<string, string>>;

interface Answer {
  status: number;
  bytes: Buffer;
}

const isRefused = ({ status }: Answer): boolean => status === 401 || status === 403;

/** Reads from version 1 of Nacos's HTTP API, through whichever server answers. */
export class NacosClient {
  readonly #http: HttpClient;
  /** The server that answered last. */
  #current = 0;
  /** A Nacos without authentication may refuse every login, so there is none before a read has been refused. */
  #token: Promise<string> | undefined;
  #releaseToken = (): void => {};
  #running = 0;
  readonly #waiting: (() => void)[] = [];

  constructor(
    private readonly target: NacosTarget,
    private readonly place: string,
    settings: ServiceSettings,
    private readonly secrets: KnownSecrets,
  ) {
    secrets.add(target.login?.password ?? '');
    // The service's headers, certificates and proxy are for its providers.
    const limits = { ...settings.limits, replyBytes: settings.limits.definitionBytes };
    this.#http = new HttpClient({ ...settings, limits, headers: {}, tls: undefined, proxy: false }, { secrets });
  }

  /** `undefined` where there is no such thing. */
  async get(path: string, query: Query): Promise<Buffer | undefined> {
    if (this.#running < MAX_AT_ONCE) this.#running++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await this.#getSignedIn(path, query);
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#running--;
    }
  }

  notNacos(cause: string): SetupError {
    return new SetupError(`the registry cannot be read: ${cause}`, {
      place: this.place,
      remedy: 'Check that this is the HTTP port of Nacos, and that version 1 of its API is turned on.',
    });
  }

  close(): void {
    void this.#http.close();
  }

  async #getSignedIn(path: string, query: Query): Promise<Buffer | undefined> {
    const ask = (accessToken: string | undefined): Promise<Answer> => {
      const search = new URLSearchParams({ ...query, ...(accessToken && { accessToken }) });
      return this.#send({ method: 'GET', path: `${path}?${search}`, headers: {} });
    };
    const used = this.#token;
    let answer = await ask(await used);
    if (isRefused(answer) && this.target.login) {
      if (this.#token === used) this.#signIn(this.target.login);
      const fresh = await this.#token;
      for (const waitMs of NEW_TOKEN_WAITS_MS) {
        await sleep(waitMs);
        answer = await ask(fresh);
        if (!isRefused(answer)) break;
      }
    }
    if (answer.status === 200) return answer.bytes;
    if (answer.status === 404) return undefined;
    if (!isRefused(answer)) throw this.notNacos(`it answered HTTP ${answer.status} for ${path}`);
    throw new SetupError(`the registry does not allow reading ${path}`, {
      place: this.place,
      remedy: `Give a user and password that may read this namespace, as in ${LOGIN_FORM}.`,
    });
  }

  #signIn(login: Query): void {
    const token = this.#fetchToken(login);
    this.#token = token;
    const forget = (): void => {
      if (this.#token === token) this.#token = undefined;
    };
    token.catch((error) => (error instanceof SetupError ? setTimeout(forget, REFUSAL_HOLDS_MS).unref() : forget()));
  }

  async #fetchToken(login: Query): Promise<string> {
    const { bytes } = await this.#send({
      method: 'POST',
      path: '/v1/auth/users/login',
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
      body: Buffer.from(new URLSearchParams(login).toString()),
    });
    const { accessToken } = objectOf(tryParseExact(bytes.toString()));
    if (typeof accessToken !== 'string') {
      throw new SetupError('the registry refused the user and password', {
        place: this.place,
        remedy: `Check them. In ${LOGIN_FORM}, write the characters / ? & and % as %2F %3F %26 and %25.`,
      });
    }
    const release = this.#releaseToken;
    this.#releaseToken = this.secrets.hold(accessToken);
    release();
    return accessToken;
  }

  async #send(request: Omit<HttpRequest, 'origin'>): Promise<Answer> {
    const { servers, contextPath } = this.target;
    const options = { signal: new AbortController().signal, timeoutMs: TIMEOUT_MS };
    const origins = servers.map((server) => `http://${addressToString(server)}`);
    let cause = '';
    for (const origin of [...origins.slice(this.#current), ...origins.slice(0, this.#current)]) {
      try {
        const response = await this.#http.send({ ...request, origin, path: contextPath + request.path }, options);
        const answer = { status: response.status, bytes: await response.bytes() };
        // A login that fails may get 500, which is no reason to try it on every other server.
        if (answer.status < 500 || (answer.status === 500 && request.method === 'POST')) {
          this.#current = origins.indexOf(origin);
          return answer;
        }
        cause = `${origin} answered ${response.statusLine}`;
      } catch (error) {
        cause = error instanceof Rpc2McpError ? error.reason : messageOf(error);
      }
    }
    throw new UnsentError(`the registry cannot be read (${cause})`, {
      place: this.place,
      remedy: 'Check that Nacos is running and can be reached from here.',
    });
  }
}
