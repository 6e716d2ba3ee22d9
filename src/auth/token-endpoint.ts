import * as oauth from 'oauth4webapi';
import { CredentialError, messageOf, Rpc2McpError, UnavailableError, UnsentError } from '../model/errors.js';
import { isObject, type JsonObject, tryParseExact } from '../model/json.js';
import type { KnownSecrets } from '../model/service.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { looksLikeCredential, Secrets } from '../privacy/secrets.js';
import { decodeText } from '../wire/decode.js';
import { HttpClient, settingsForOthers } from '../wire/http-client.js';
import type { HttpRequest } from '../wire/http-exchange.js';
import type { Token } from './source.js';

export interface OAuthClient {
  clientId: string;
  /** Empty for a public client. */
  clientSecret: string;
  /** Try the form before Basic. */
  prefersForm?: boolean | undefined;
}

/** A list repeats its field, and an empty one leaves it out. */
export type TokenForm = Readonly<Record<string, string | readonly string[]>>;

/** A token endpoint has answered, and will not give a token for this request. */
export class TokenRefusal extends CredentialError {
  override name = 'TokenRefusal';

  /** `oauthError` is the reply's `error`, such as `invalid_grant`. */
  constructor(
    reason: string,
    remedy: string,
    readonly oauthError: string | undefined,
  ) {
    super(reason, { remedy });
  }
}

export interface OAuthReply {
  status: number;
  fields: JsonObject;
}

const MAX_REPLY_BYTES = 1024 * 1024;
/** Long enough for many callers to share connections, and too short for a server to drop one under a request. */
const IDLE_MS = 500;
/** With these, a server has accepted the client and refuses what it brought. */
const ABOUT_GRANT = /^(?:invalid_grant|invalid_target|interaction_required|consent_required)$/;

const isAboutClient = ({ status, fields }: OAuthReply): boolean => status === 401 || fields.error === 'invalid_client';

/** The library's own Basic also escapes `-` and `_`, which many servers do not undo. */
function basicOf({ clientId, clientSecret }: OAuthClient): string {
  return Buffer.from([clientId, clientSecret].map(encodeURIComponent).join(':')).toString('base64');
}

/** Servers quote what they refuse. These are masked only there, since a caller may have chosen them. */
function secretsSent(client: OAuthClient, form: URLSearchParams): Secrets {
  const sent = new Secrets();
  sent.add(client.clientSecret);
  sent.add(basicOf(client));
  for (const [name, value] of form) if (looksLikeCredential(name) || /assertion$|^code/.test(name)) sent.add(value);
  return sent;
}

/**
 * Servers answer with 201, leave out `token_type` or give an odd one, and send `null` or a list where text belongs.
 * The library refuses all of that, so it is shown only the fields that are used, in their standard form.
 */
function standardised({ status, fields }: OAuthReply): Response {
  const { access_token, refresh_token, expires_in } = fields;
  const seconds = Number(expires_in);
  const token = {
    access_token,
    token_type: 'bearer',
    ...(typeof refresh_token === 'string' && refresh_token !== '' && { refresh_token }),
    ...(seconds > 0 && Number.isFinite(seconds) && { expires_in: seconds }),
  };
  return status < 300 ? Response.json(token) : Response.json(fields, { status: 400 });
}

/** HTTP to the endpoints of an OAuth server. It needs no closing, since its connections end soon after their last use. */
export class OAuthHttp {
  readonly #onService: HttpClient;
  readonly #elsewhere: HttpClient;

  constructor(
    private readonly settings: ServiceSettings,
    secrets: KnownSecrets,
  ) {
    const brief = { ...settings, headers: {}, idleMs: IDLE_MS };
    this.#onService = new HttpClient(brief, { secrets });
    this.#elsewhere = new HttpClient(settingsForOthers(brief), { secrets });
  }

  /** A reply that is no JSON object has no `fields`. */
  async ask(
    { origin, pathname, search }: URL,
    request: Pick<HttpRequest, 'method' | 'headers' | 'body'>,
  ): Promise<OAuthReply> {
    const { target = '', timeoutMs } = this.settings;
    const response = await (URL.parse(target)?.origin === origin ? this.#onService : this.#elsewhere).send(
      { ...request, origin, path: pathname + search },
      // A renewal is shared, so no single caller's signal may end it.
      { signal: new AbortController().signal, timeoutMs },
    );
    const bytes = await response.read(MAX_REPLY_BYTES);
    const fields = bytes && tryParseExact(decodeText(bytes, undefined));
    return { status: response.status, fields: isObject(fields) ? fields : {} };
  }
}

/** Asks one OAuth server for tokens. When that fails, nothing has been sent to the service. */
export class TokenEndpoint {
  /** For messages. */
  readonly name: string;
  readonly #url: URL;
  readonly #http: OAuthHttp;
  /** How the client authenticated when a token was last granted. */
  #method: 'basic' | 'form' | undefined;

  /** `setting` is where the config has this endpoint, such as `auth.oauth2`. */
  constructor(
    tokenUrl: string,
    private readonly setting: string,
    settings: ServiceSettings,
    private readonly secrets: KnownSecrets,
  ) {
    this.#url = new URL(tokenUrl);
    this.#http = new OAuthHttp(settings, secrets);
    this.name = `the token endpoint ${this.#url.origin}${this.#url.pathname}`;
  }

  /** Throws a `TokenRefusal`, or an `UnsentError` where trying again may help. */
  async request(client: OAuthClient, grantType: string, fields: TokenForm): Promise<Token> {
    const form = new URLSearchParams();
    for (const [name, values] of Object.entries({ grant_type: grantType, ...fields }))
      for (const value of [values].flat()) form.append(name, value);
    const isAboutGrant = ({ fields }: OAuthReply): boolean =>
      grantType !== 'client_credentials' && ABOUT_GRANT.test(String(fields.error));
    let method = this.#method ?? (client.prefersForm ? 'form' : 'basic');
    let [token, reply] = await this.#ask(client, method, form);
    // Servers must accept Basic, yet many read the form alone, and some decide it for each client.
    const doubtsMethod = this.#method ? isAboutClient(reply) : reply.status >= 400 && reply.status <= 403;
    if (doubtsMethod && !isAboutGrant(reply)) {
      const first = reply;
      method = method === 'basic' ? 'form' : 'basic';
      [token, reply] = await this.#ask(client, method, form);
      if (!isAboutClient(first) && !isAboutGrant(reply)) reply = first;
    }
    // RFC 8693 calls a subject token that is not accepted an invalid request.
    const blamesCaller = isAboutGrant(reply) || (form.has('subject_token') && reply.fields.error === 'invalid_request');
    if (!token) throw this.#refusal(reply, secretsSent(client, form), blamesCaller);
    this.#method = method;
    return token;
  }

  /** Asks the server to end a token (RFC 7009), and gives the status of its answer. */
  async revoke(client: OAuthClient, url: URL, token: string): Promise<number> {
    const { clientId, clientSecret } = client;
    const byBasic = { authorization: `Basic ${basicOf(client)}` };
    const status = clientSecret ? (await this.#post(url, byBasic, new URLSearchParams({ token }))).status : 401;
    if (status < 400 || status > 403) return status;
    const form = new URLSearchParams({
      token,
      client_id: clientId,
      ...(clientSecret && { client_secret: clientSecret }),
    });
    return (await this.#post(url, {}, form)).status;
  }

  async #ask(
    asking: OAuthClient,
    method: 'basic' | 'form',
    form: URLSearchParams,
  ): Promise<[Token | undefined, OAuthReply]> {
    const server = { issuer: this.#url.origin, token_endpoint: this.#url.href };
    const client = { client_id: asking.clientId };
    const byBasic: oauth.ClientAuth = (_server, _client, _form, headers) =>
      headers.set('authorization', `Basic ${basicOf(asking)}`);
    const byForm = asking.clientSecret === '' ? oauth.None() : oauth.ClientSecretPost(asking.clientSecret);
    let reply: OAuthReply = { status: 0, fields: {} };
    const response = await oauth
      .genericTokenEndpointRequest(
        server,
        client,
        method === 'basic' ? byBasic : byForm,
        String(form.get('grant_type')),
        form,
        {
          [oauth.allowInsecureRequests]: true,
          [oauth.customFetch]: async (_url, { headers: { 'user-agent': _ofLibrary, ...headers }, body }) => {
            reply = await this.#post(this.#url, headers, body);
            return standardised(reply);
          },
        },
      )
      .catch((error: unknown) => {
        throw this.#unanswered(error);
      });
    const granted = await oauth.processGenericTokenEndpointResponse(server, client, response).catch(() => undefined);
    // A token goes into a header, which cannot hold every character.
    if (!granted || !/^[ -~]+$/.test(granted.access_token)) return [undefined, reply];
    const lifeMs = (granted.expires_in ?? Number.POSITIVE_INFINITY) * 1000;
    const idToken = typeof reply.fields.id_token === 'string' ? reply.fields.id_token : undefined;
    return [{ accessToken: granted.access_token, refreshToken: granted.refresh_token, idToken, lifeMs }, reply];
  }

  #post(url: URL, headers: Record<string, string>, form: URLSearchParams): Promise<OAuthReply> {
    // Some servers compare the whole media type, and refuse the charset that the library adds.
    const typed = { ...headers, 'content-type': 'application/x-www-form-urlencoded' };
    const request = { method: 'POST', headers: typed, body: Buffer.from(form.toString()) };
    return this.#http.ask(url, request);
  }

  #unanswered(error: unknown): Rpc2McpError {
    if (error instanceof UnavailableError) {
      const remedy = `Check tokenUrl under ${this.setting}, or try again later.`;
      return new UnsentError(`no access token could be had from ${this.name}: ${error.reason}`, { remedy });
    }
    const cause = error instanceof Rpc2McpError ? error.reason : messageOf(error);
    return new CredentialError(`${this.name} could not be asked for an access token (${cause})`, {
      remedy: `Check ${this.setting}.`,
    });
  }

  #refusal({ status, fields }: OAuthReply, sent: Secrets, blamesCaller: boolean): Rpc2McpError {
    const details = [fields.error, fields.error_description].filter((text) => typeof text === 'string');
    const cause = this.secrets.mask(sent.mask([`HTTP ${status}`, ...details].join(': '))).slice(0, 300);
    const reason = `${this.name} gave no usable access token (${cause})`;
    if (status >= 500 || status === 429) return new UnsentError(reason, { remedy: 'Try again later.' });
    const remedy = blamesCaller
      ? `The caller may lack access or need to sign in again. Otherwise check the scopes and audience under ${this.setting}.`
      : `Check tokenUrl, clientId, clientSecret and scopes under ${this.setting}.`;
    return new TokenRefusal(reason, remedy, typeof fields.error === 'string' ? fields.error : undefined);
  }
}
