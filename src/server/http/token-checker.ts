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

function namesByDigest(tokens: Readonly<Record<string, string>>): Map<string, string> {
  const names = new Map<string, string>();
  for (const [name, given] of Object.entries(tokens)) {
    const place = `server.auth.tokens.${name}`;
    // A secret that was read from a file often ends in a line break.
    const token = given.trim();
    if (!/^[!-~]+$/.test(token)) {
      throw new SetupError('the token is empty, or has a space or a character beyond ASCII', {
        place,
        remedy: 'Use one such as `openssl rand -hex 32` prints.',
      });
    }
    const twin = names.get(digest(token));
    if (twin) throw new SetupError(`the token is also that of "${twin}"`, { place, remedy: 'Give each its own.' });
    names.set(digest(token), name);
  }
  return names;
}

function checkJwtSettings({ jwks, issuer, audience, scopes = [] }: JwtSettings): void {
  const place = 'server.auth.jwt';
  checkHttpUrl(jwks, `${place}.jwks`);
  // The JWT library skips the check of an empty issuer or audience.
  if (!issuer || audience.length === 0 || [audience].flat().includes('')) {
    throw new SetupError('the issuer or the audience is empty', { place, remedy: 'Copy both from a real token.' });
  }
  const odd = scopes.find((scope) => !isScope(scope));
  if (odd !== undefined) {
    throw new SetupError(`"${odd}" is not a scope`, { place: `${place}.scopes`, remedy: 'List each scope by itself.' });
  }
}

/** Tells who a bearer token stands for. */
export class TokenChecker {
  readonly #names: ReadonlyMap<string, string>;
  readonly #jwt: JwtSettings | undefined;
  #verifier: Promise<JwtVerifier> | undefined;

  constructor(
    { tokens = {}, jwt }: InboundAuth,
    private readonly log: Logger,
  ) {
    this.#names = namesByDigest(tokens);
    this.#jwt = jwt;
    if (jwt) checkJwtSettings(jwt);
    else if (this.#names.size === 0) {
      throw new SetupError('nobody could connect', { place: 'server.auth', remedy: 'Add `tokens` or `jwt`.' });
    }
  }

  /** The caller's claims. Throws a `Rejection` whose challenge points to `metadataUrl`. */
  async identify(authorization: string | undefined, metadataUrl: string): Promise<JsonObject> {
    const refuse = (status: number, reason: string, error?: string): Rejection =>
      new Rejection(status, reason, { headers: { 'www-authenticate': this.#challenge(metadataUrl, reason, error) } });
    const token = bearerToken(authorization);
    if (token === undefined) throw refuse(401, 'A token is needed. Send it as Authorization: Bearer TOKEN.');
    const name = this.#names.get(digest(token));
    if (name !== undefined) return { sub: name };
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
    if (!this.#jwt || this.#names.has(digest(bearerToken(authorization) ?? ''))) return undefined;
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
      ...(scopes && { scopes_supported: [...scopes] }),
    };
  }

  /** RFC 6750: a request that had no token gets no error code. */
  #challenge(metadataUrl: string, reason: string, error: string | undefined, scopes = this.#jwt?.scopes): string {
    const parameters = {
      realm: 'rpc2mcp',
      error,
      error_description: error && reason,
      scope: scopes?.join(' '),
      resource_metadata: this.#jwt && metadataUrl,
    };
    return `Bearer ${Object.entries(parameters)
      .flatMap(([key, value]) => (value ? `${key}="${value}"` : []))
      .join(', ')}`;
  }
}
