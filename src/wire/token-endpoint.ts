import * as oauth from 'oauth4webapi';
import type { Token } from '../model/credential.js';
import { messageOf, Rpc2McpError, UnavailableError, UnsentError } from '../model/errors.js';
import { isObject, type JsonObject, tryParseExact } from '../model/json.js';
import type { Secrets } from '../model/secrets.js';
import type { ServiceSettings } from '../model/service-settings.js';
import { decodeText } from './decode.js';
import { HttpClient, settingsForOthers } from './http-client.js';

export interface OAuthClient {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  /** Where the config sets these, for messages. */
  setting: string;
}

interface TokenReply {
  status: number;
  fields: JsonObject;
}

const MAX_REPLY_BYTES = 1024 * 1024;

/**
 * Servers answer with 201, leave out `token_type` or give an odd one, and send `null` or a list where text belongs.
 * The library refuses all of that, so it is shown only the fields that are used, in their standard form.
 */
function standardised({ status, fields }: TokenReply): Response {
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

/** Asks one OAuth server for tokens. When that fails, nothing has been sent to the service. */
export class TokenEndpoint {
  readonly #url: URL;
  readonly #settings: ServiceSettings;
  readonly #byBasic: oauth.ClientAuth;
  readonly #byForm: oauth.ClientAuth;
  #usesBasic = true;

  constructor(
    private readonly client: OAuthClient,
    settings: ServiceSettings,
    private readonly secrets: Secrets,
  ) {
    const { tokenUrl, clientId, clientSecret } = client;
    this.#url = new URL(tokenUrl);
    const isOnService = URL.parse(settings.target ?? '')?.origin === this.#url.origin;
    this.#settings = isOnService ? { ...settings, headers: {} } : settingsForOthers(settings);
    // The library's own Basic also escapes `-` and `_`, which many servers do not undo.
    const basic = Buffer.from([clientId, clientSecret].map(encodeURIComponent).join(':')).toString('base64');
    secrets.add(basic);
    this.#byBasic = (_server, _client, _form, headers) => headers.set('authorization', `Basic ${basic}`);
    this.#byForm = clientSecret === '' ? oauth.None() : oauth.ClientSecretPost(clientSecret);
  }

  async request(grantType: string, parameters: Readonly<Record<string, string>>): Promise<Token> {
    let [token, reply] = await this.#ask(grantType, parameters, this.#usesBasic ? this.#byBasic : this.#byForm);
    // Servers must accept Basic, yet many read the form alone.
    if (this.#usesBasic && reply.status >= 400 && reply.status <= 403) {
      [token] = await this.#ask(grantType, parameters, this.#byForm);
      this.#usesBasic = token === undefined;
    }
    if (token) return token;
    throw this.#refusal(reply);
  }

  async #ask(
    grantType: string,
    parameters: Readonly<Record<string, string>>,
    authentication: oauth.ClientAuth,
  ): Promise<[Token | undefined, TokenReply]> {
    const server = { issuer: this.#url.origin, token_endpoint: this.#url.href };
    const client = { client_id: this.client.clientId };
    let reply: TokenReply = { status: 0, fields: {} };
    const response = await oauth
      .genericTokenEndpointRequest(
        server,
        client,
        authentication,
        grantType,
        { grant_type: grantType, ...parameters },
        {
          [oauth.allowInsecureRequests]: true,
          [oauth.customFetch]: async (_url, { headers, body }) => {
            reply = await this.#post(headers, body);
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
    return [{ accessToken: granted.access_token, refreshToken: granted.refresh_token, lifeMs }, reply];
  }

  async #post(
    { 'user-agent': _ofLibrary, ...headers }: Record<string, string>,
    form: URLSearchParams,
  ): Promise<TokenReply> {
    const { origin, pathname, search } = this.#url;
    const http = new HttpClient(this.#settings, { secrets: this.secrets });
    // Some servers compare the whole media type, and refuse the charset that the library adds.
    headers['content-type'] = 'application/x-www-form-urlencoded';
    try {
      const response = await http.send(
        { method: 'POST', origin, path: pathname + search, headers, body: Buffer.from(form.toString()) },
        // A renewal is shared, so no single caller's signal may end it.
        { signal: new AbortController().signal, timeoutMs: this.#settings.timeoutMs },
      );
      const bytes = await response.read(MAX_REPLY_BYTES);
      const fields = bytes && tryParseExact(decodeText(bytes, undefined));
      return { status: response.status, fields: isObject(fields) ? fields : {} };
    } finally {
      await http.close();
    }
  }

  #unanswered(error: unknown): Rpc2McpError {
    if (error instanceof UnavailableError) {
      return new UnsentError(`no access token could be had: ${error.reason}`, { remedy: error.remedy });
    }
    if (error instanceof Rpc2McpError) return error;
    return new Rpc2McpError(`no access token could be asked for (${messageOf(error)})`, {
      remedy: `Check ${this.client.setting}.`,
    });
  }

  #refusal({ status, fields }: TokenReply): Rpc2McpError {
    const details = [fields.error, fields.error_description].filter((text) => typeof text === 'string');
    const cause = this.secrets.mask([`HTTP ${status}`, ...details].join(': ')).slice(0, 300);
    const reason = `${this.#url.origin} gave no usable access token (${cause})`;
    if (status >= 500 || status === 429) return new UnsentError(reason, { remedy: 'Try again later.' });
    const remedy = `Check tokenUrl, clientId, clientSecret and scopes under ${this.client.setting}.`;
    return new Rpc2McpError(reason, { remedy });
  }
}
