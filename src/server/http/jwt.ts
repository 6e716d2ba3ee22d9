import {
  createRemoteJWKSet,
  customFetch,
  errors,
  type JWTVerifyGetKey,
  type JWTVerifyOptions,
  type JWTVerifyResult,
  jwtVerify,
} from 'jose';
import { fetchKeys } from '../../auth/fetch-keys.js';
import type { JwtSettings } from '../../config/server-settings.js';
import { messageOf } from '../../model/errors.js';
import { callerName } from '../../model/identity.js';
import type { JsonObject } from '../../model/json.js';
import type { Logger } from '../../model/logger.js';
import { isJsonObject, Rejection } from '../messages.js';

/** Gives a token's claims, or the reason why it is not good. */
export type JwtVerifier = (token: string) => Promise<JsonObject | string>;

function reasonFor(error: unknown): string {
  if (error instanceof errors.JWTExpired) return 'The token has expired.';
  if (!(error instanceof errors.JWTClaimValidationFailed)) return 'The token is not valid.';
  return `The token's ${error.claim} claim is ${error.reason === 'missing' ? 'missing' : 'not accepted'}.`;
}

/** `kid` is optional, so a token without one may fit several keys, as it does while they are rotated. */
async function verify(token: string, findKey: JWTVerifyGetKey, checks: JWTVerifyOptions): Promise<JWTVerifyResult> {
  try {
    return await jwtVerify(token, findKey, checks);
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
    for await (const key of error) {
      try {
        return await jwtVerify(token, key, checks);
      } catch (fault) {
        if (!(fault instanceof errors.JWSSignatureVerificationFailed)) throw fault;
      }
    }
    throw error;
  }
}

export function createJwtVerifier({ jwks, issuer, audience }: JwtSettings, log: Logger): JwtVerifier {
  const keys = createRemoteJWKSet(new URL(jwks), { [customFetch]: fetchKeys });
  // An outage of the identity provider gives 503. A 401 would make clients throw good tokens away.
  const findKey: JWTVerifyGetKey = (header, token) =>
    keys(header, token).catch((error: unknown) => {
      const faultsOfToken = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
      if (faultsOfToken.some((kind) => error instanceof kind)) throw error;
      log.write('error', 'the keys of server.auth.jwt.jwks cannot be fetched', { error: messageOf(error) });
      const reason = "The identity provider's keys cannot be fetched. Try again shortly.";
      throw new Rejection(503, reason, { headers: { 'retry-after': '5' } });
    });
  const checks = { issuer, audience: [audience].flat(), requiredClaims: ['exp'] };
  return async (token) => {
    try {
      const { payload } = await verify(token, findKey, checks);
      // Tokens that name nobody would all own each other's sessions and handles.
      return isJsonObject(payload) && callerName(payload) ? payload : 'The token has no sub, client_id or azp claim.';
    } catch (error) {
      if (error instanceof Rejection) throw error;
      return reasonFor(error);
    }
  };
}
