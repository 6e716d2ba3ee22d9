import { decodeJwt, decodeProtectedHeader } from 'jose';
import * as oauth from 'oauth4webapi';
import type { SignInSettings } from '../../model/auth.js';
import { CredentialError, messageOf, Rpc2McpError, UnavailableError, UnsentError } from '../../model/errors.js';
import type { JsonObject } from '../../model/json.js';
import { isUrl, type ServiceSettings } from '../../model/service-settings.js';
import type { Secrets } from '../../privacy/secrets.js';
import type { Token } from '../source.js';
import { type OAuthClient, OAuthHttp, type OAuthReply, TokenEndpoint, TokenRefusal } from '../token-endpoint.js';

const SETTING = 'auth.signIn';
/** Errors of a refresh after which the grant is kept. Any other ends it, since providers have many words for that. */
const NOT_THE_GRANTS_FAULT = ['invalid_client', 'temporarily_unavailable', 'server_error', 'slow_down'];
/** The OpenID scope that releases a claim. */
const SCOPE_OF_CLAIM = new Map([
  ['email', 'email'],
  ['preferred_username', 'profile'],
]);

interface Endpoints {
  /** What the provider says of itself. Absent without an `issuer`. */
  metadata: JsonObject;
  issuer: string | undefined;
  authorizationUrl: string;
  userinfoUrl: string | undefined;
  tokens: TokenEndpoint;
}

/** What ties a callback to the link that led to it. */
export interface Challenge {
  state: string;
  verifier: string;
  redirectUri: string;
}

const urlIn = (value: unknown): string | undefined =>
  typeof value === 'string' && isUrl(value) && URL.canParse(value) ? value : undefined;

const withoutLastSlash = (url: string): string => url.replace(/\/$/, '');

/** Entra has many hosts, for national clouds and custom domains, so it is known by its own paths, metadata and scopes. */
function isEntra({ pathname }: URL, metadata: JsonObject, scopes: readonly string[]): boolean {
  return (
    pathname.endsWith('/oauth2/v2.0/authorize') ||
    /\/v2\.0\/?$/.test(String(metadata.issuer)) ||
    metadata.cloud_instance_name !== undefined ||
    scopes.some((scope) => scope.startsWith('api://'))
  );
}

/** One client's side of the authorization-code flow, at one OAuth or OpenID provider. */
export class SignInProvider {
  #http: OAuthHttp | undefined;
  readonly #client: OAuthClient;
  #endpoints: Promise<Endpoints> | undefined;

  constructor(
    private readonly auth: SignInSettings,
    private readonly settings: ServiceSettings,
    private readonly secrets: Secrets,
  ) {
    const { clientId, clientSecret } = auth;
    this.#client = { clientId, clientSecret, prefersForm: clientSecret === '' };
  }

  /** Discovered once. A failure is not remembered. */
  endpoints(): Promise<Endpoints> {
    this.#endpoints ??= this.#findEndpoints().catch((error: unknown) => {
      this.#endpoints = undefined;
      throw error;
    });
    return this.#endpoints;
  }

  /** The link that starts a sign-in. `claim` is the one that must be known of the person afterwards. */
  async link({ state, verifier, redirectUri }: Challenge, claim: string | undefined): Promise<string> {
    const { authorizationUrl, metadata } = await this.endpoints();
    const { clientId, scopes: own, params } = this.auth;
    const implied = [
      ...(own.length === 0 || claim ? ['openid', SCOPE_OF_CLAIM.get(claim ?? '')] : []),
      ...(own.length === 0 ? ['offline_access'] : []),
    ];
    const offered = [metadata.scopes_supported].flat();
    const scopes = new Set([...own, ...implied.filter((scope) => scope && offered.includes(scope))]);
    const url = new URL(authorizationUrl);
    const query = {
      // OpenID Connect ignores `offline_access` without this. Entra does not, and then blocks all who may not consent.
      prompt: scopes.has('offline_access') && scopes.has('openid') && !isEntra(url, metadata, own) ? 'consent' : '',
      ...params,
      response_type: 'code',
      client_id: clientId,
      redirect_uri: redirectUri,
      scope: [...scopes].join(' '),
      state,
      code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    };
    for (const [name, value] of Object.entries(query)) if (value !== '') url.searchParams.set(name, value);
    return url.href;
  }

  /** Turns the query of a callback into tokens. */
  async redeem(query: URLSearchParams, { verifier, redirectUri }: Challenge): Promise<Token> {
    const { issuer, metadata, tokens } = await this.endpoints();
    const [code, error, from] = [query.get('code'), query.get('error'), query.get('iss')];
    if (error === 'access_denied') throw new Rpc2McpError('Access was not granted.');
    if (error !== null || !code) {
      const said = [error ?? 'no code', query.get('error_description')].filter(Boolean).join(': ');
      throw new Rpc2McpError(`The provider answered with ${said.slice(0, 300)}`);
    }
    // RFC 9207. All services share one callback, so a code of one provider must not be handed to another.
    const mustSayIssuer = from !== null || metadata.authorization_response_iss_parameter_supported === true;
    if (issuer !== undefined && mustSayIssuer && from !== issuer)
      throw new Rpc2McpError(`This answer does not come from ${issuer}.`);
    const parameters = { code, redirect_uri: redirectUri, code_verifier: verifier };
    return tokens.request(this.#client, 'authorization_code', parameters);
  }

  /** `undefined` if the provider no longer honours the grant. */
  async refresh(refreshToken: string): Promise<Token | undefined> {
    const { tokens } = await this.endpoints();
    try {
      return await tokens.request(this.#client, 'refresh_token', { refresh_token: refreshToken });
    } catch (error) {
      const code = error instanceof TokenRefusal ? error.oauthError : undefined;
      if (code === undefined || NOT_THE_GRANTS_FAULT.includes(code)) throw error;
      return undefined;
    }
  }

  /** What the provider says of the person who signed in: the ID token's claims if they `suffice`, or else the userinfo. */
  async claimsOf(token: Token, suffice: (claims: JsonObject) => boolean): Promise<JsonObject> {
    const { userinfoUrl, issuer } = await this.endpoints();
    const inToken = token.idToken === undefined ? {} : await this.#readIdToken(token.idToken, issuer);
    if (suffice(inToken) || userinfoUrl === undefined) return inToken;
    const { status, fields } = await this.#get(userinfoUrl, { authorization: `Bearer ${token.accessToken}` });
    if (status !== 200) throw new Rpc2McpError(`${userinfoUrl} did not say who signed in (HTTP ${status}).`);
    if (inToken.sub !== undefined && fields.sub !== inToken.sub)
      throw new Rpc2McpError('The ID token and the userinfo name different people.');
    return fields;
  }

  /** Ends a grant at the provider, or throws why it could not. */
  async revoke(token: string): Promise<void> {
    const { metadata, tokens } = await this.endpoints();
    const url = urlIn(metadata.revocation_endpoint);
    if (!url) throw new Rpc2McpError('it names no revocation endpoint');
    const status = await tokens.revoke(this.#client, new URL(url), token);
    if (status >= 300) throw new Rpc2McpError(`${url} answered with HTTP ${status}`);
  }

  async #findEndpoints(): Promise<Endpoints> {
    const { auth } = this;
    const metadata = auth.issuer === undefined ? {} : await this.#discover(auth.issuer);
    const authorizationUrl = auth.authorizationUrl ?? urlIn(metadata.authorization_endpoint);
    const tokenUrl = auth.tokenUrl ?? urlIn(metadata.token_endpoint);
    if (!authorizationUrl || !tokenUrl)
      throw new CredentialError(`${auth.issuer} names no authorization endpoint or no token endpoint`, {
        remedy: `Give authorizationUrl and tokenUrl under ${SETTING}.`,
      });
    return {
      metadata,
      issuer: typeof metadata.issuer === 'string' ? metadata.issuer : auth.issuer,
      authorizationUrl,
      userinfoUrl: auth.userinfoUrl ?? urlIn(metadata.userinfo_endpoint),
      tokens: new TokenEndpoint(tokenUrl, SETTING, this.settings, this.secrets),
    };
  }

  /** OpenID Connect Discovery, and then RFC 8414. */
  async #discover(issuer: string): Promise<JsonObject> {
    const { origin, pathname } = new URL(issuer);
    const path = withoutLastSlash(pathname);
    const openId = `${origin}${path}/.well-known/openid-configuration`;
    let { status, fields } = await this.#get(openId);
    if (status < 500 && fields.issuer === undefined)
      ({ status, fields } = await this.#get(`${origin}/.well-known/oauth-authorization-server${path}`));
    if (status >= 500 || status === 429)
      throw new UnsentError(`${openId} cannot be read (HTTP ${status})`, { remedy: 'Try again later.' });
    if (typeof fields.issuer !== 'string') {
      if (this.auth.authorizationUrl && this.auth.tokenUrl) return {};
      throw new CredentialError(`${openId} does not describe a provider (HTTP ${status})`, {
        remedy: `Check ${SETTING}.issuer, or give authorizationUrl and tokenUrl in its place.`,
      });
    }
    if (withoutLastSlash(fields.issuer) === withoutLastSlash(issuer)) return fields;
    throw new CredentialError(`the provider at ${issuer} calls itself ${fields.issuer.slice(0, 200)}`, {
      remedy: `Set ${SETTING}.issuer to the issuer of its tokens.`,
    });
  }

  /** Checks issuer, audience and time. OpenID Connect needs no signature check of what the token endpoint gave. */
  async #readIdToken(idToken: string, issuer: string | undefined): Promise<JsonObject> {
    try {
      const server = { issuer: issuer ?? String(decodeJwt(idToken).iss) };
      const client = {
        client_id: this.auth.clientId,
        id_token_signed_response_alg: decodeProtectedHeader(idToken).alg,
      };
      const reply = Response.json({ access_token: 'unused', token_type: 'bearer', id_token: idToken });
      await oauth.processGenericTokenEndpointResponse(server, client, reply);
      return decodeJwt<JsonObject>(idToken);
    } catch (error) {
      throw new Rpc2McpError(`The provider's ID token is not valid: ${messageOf(error)}.`);
    }
  }

  async #get(url: string, headers: Record<string, string> = {}): Promise<OAuthReply> {
    const request = { method: 'GET', headers: { accept: 'application/json', ...headers } };
    this.#http ??= new OAuthHttp(this.settings, this.secrets);
    return this.#http.ask(new URL(url), request).catch((error: unknown) => {
      if (!(error instanceof UnavailableError)) throw error;
      throw new UnsentError(`the sign-in provider cannot be reached: ${error.reason}`, {
        remedy: `Check the URLs under ${SETTING}, or try again later.`,
      });
    });
  }
}
