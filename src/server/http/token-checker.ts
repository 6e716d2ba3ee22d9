import { createHash } from 'node:crypto';
import { checkHttpUrl, type InboundAuth, type JwtSettings } from '../../config/server-settings.js';
import { SetupError } from '../../model/errors.js';
import { isScope, scopesOf } from '../../model/identity.js';
import type { JsonObject } from '../../model/json.js';
import type { Logger } from '../../model/logger.js';
import { Rejection } from '../messages.js';
import type { JwtVerifier } from './jwt.js';

/** Tokens are looked up by digest, so that the time that a lookup takes reveals nothing about them. */
function digest(token: string): string {
  return createHash('sha256').update(token).digest('base64');
}

function bearerToken(authorization = ''): string | undefined {
  return /^bearer +(\S+)$/i.exec(authorization)?.[1];
}

function callersByDigest(tokens: InboundAuth['tokens'] = {}): Map<string, JsonObject> {
  const callers = new Map<string, JsonObject>();
  for (const [name, entry] of Object.entries(tokens)) {
    const { token: given, claims } = typeof entry === 'string' ? { token: entry, claims: {} } : entry;
    const place = `server.auth.tokens.${name}`;
    // A secret that was read from a file often ends in a line break.
    const token = given.trim();
    if (!/^[!-~]+$/.test(token)) {
      throw new SetupError('the token is empty, or has a space or a character beyond ASCII', {
        place,
        remedy: 'Use one such as `openssl rand -hex 32` prints.',
      });
    }
    const twin = callers.get(digest(token))?.sub;
    if (twin) throw new SetupError(`the token is also that of "${twin}"`, { place, remedy: 'Give each its own.' });
    callers.set(digest(token), { ...claims, sub: name });
  }
  return callers;
}

function checkJwtSettings({ jwks, issuer, audience, scopes = [], scopePrefix }: JwtSettings): void {
  const place = 'server.auth.jwt';
  checkHttpUrl(jwks, `${place}.jwks`);
  // The JWT library skips the check of an empty issuer or audience.
  if (!issuer || audience.length === 0 || [audience].flat().includes('')) {
    throw new SetupError('the issuer or the audience is empty', { place, remedy: 'Copy both from a real token.' });
  }
  if (scopePrefix && !isScope(scopePrefix))
    throw new SetupError(`"${scopePrefix}" cannot start a scope`, {
      place: `${place}.scopePrefix`,
      remedy: 'Write it like api://APP/.',
    });
  const odd = scopes.find((scope) => !isScope(scope));
  if (odd !== undefined) {
    throw new SetupError(`"${odd}" is not a scope`, { place: `${place}.scopes`, remedy: 'List each scope by itself.' });
  }
}

/** Tells who a bearer token stands for. */
export class TokenChecker {
  readonly #callers: ReadonlyMap<string, JsonObject>;
  readonly #jwt: JwtSettings | undefined;
  #verifier: Promise<JwtVerifier> | undefined;

  constructor(
    { tokens, jwt }: InboundAuth,
    private readonly log: Logger,
  ) {
    this.#callers = callersByDigest(tokens);
    this.#jwt = jwt;
    if (jwt) checkJwtSettings(jwt);
    else if (this.#callers.size === 0) {
      throw new SetupError('nobody could connect', { place: 'server.auth', remedy: 'Add `tokens` or `jwt`.' });
    }
  }

  /** The caller's claims. Throws a `Rejection` whose challenge points to `metadataUrl`. */
  async identify(authorization: string | undefined, metadataUrl: string): Promise<JsonObject> {
    const refuse = (status: number, reason: string, error?: string): Rejection =>
      new Rejection(status, reason, { headers: { 'www-authenticate': this.#challenge(metadataUrl, reason, error) } });
    const token = bearerToken(authorization);
    if (token === undefined) throw refuse(401, 'A token is needed. Send it as Authorization: Bearer TOKEN.');
    const known = this.#callers.get(digest(token));
    if (known) return structuredClone(known);
    const jwt = this.#jwt;
    if (!jwt) throw refuse(401, 'The token is not valid.', 'invalid_token');

    this.#verifier ??= import('./jwt.js').then(({ createJwtVerifier }) => createJwtVerifier(jwt, this.log));
    const claims = await (await this.#verifier)(token);
    if (typeof claims === 'string') throw refuse(401, claims, 'invalid_token');
    const granted = scopesOf(claims);
    const missing = jwt.scopes?.filter((scope) => !granted.includes(scope)) ?? [];
    if (missing.length > 0) throw refuse(403, `The token lacks the scope ${missing.join(' ')}.`, 'insufficient_scope');
    return claims;
  }

  /** MCP's step-up challenge. It names the scopes that every token needs too, so that the next token is not refused. */
  stepUp(needed: readonly string[], authorization: string | undefined, metadataUrl: string): string | undefined {
    // A static token cannot be exchanged for a better one.
    if (!this.#jwt || this.#callers.has(digest(bearerToken(authorization) ?? ''))) return undefined;
    const scopes = [...new Set([...(this.#jwt.scopes ?? []), ...needed])];
    return this.#challenge(metadataUrl, 'The token lacks a scope of this tool.', 'insufficient_scope', scopes);
  }

  /** The document of RFC 9728. Static tokens have no authorization server to name. */
  metadata(resource: string): JsonObject | undefined {
    if (!this.#jwt) return undefined;
    const { issuer, scopes } = this.#jwt;
    return {
      resource,
      authorization_servers: [issuer],
      bearer_methods_supported: ['header'],
      ...(scopes && { scopes_supported: this.#advertised(scopes) }),
    };
  }

  /** What a client must ask its provider for. Entra shows an application's URI without the slash that follows it. */
  #advertised(scopes: readonly string[]): string[] {
    const prefix = (this.#jwt?.scopePrefix ?? '').replace(/^\w+:\/\/.*\w$/, '$&/');
    return scopes.map((scope) => prefix + scope);
  }

  /** RFC 6750: a request that had no token gets no error code. */
  #challenge(metadataUrl: string, reason: string, error: string | undefined, scopes = this.#jwt?.scopes): string {
    const parameters = {
      realm: 'rpc2mcp',
      error,
      error_description: error && reason,
      scope: scopes && this.#advertised(scopes).join(' '),
      resource_metadata: this.#jwt && metadataUrl,
    };
    return `Bearer ${Object.entries(parameters)
      .flatMap(([key, value]) => (value ? `${key}="${value}"` : []))
      .join(', ')}`;
  }
}
