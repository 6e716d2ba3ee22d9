import { DEFAULT_SERVICE_SETTINGS } from '../model/service-settings.js';
import { Secrets } from '../privacy/secrets.js';
import { OAuthHttp } from './token-endpoint.js';

/** Every request with a token waits for the keys. */
const TIMEOUT_MS = 5000;

/** Gets an identity provider's public keys. Unlike `fetch`, it goes through the proxy that the environment names. */
export async function fetchKeys(url: string): Promise<Response> {
  const settings = { ...DEFAULT_SERVICE_SETTINGS, name: 'server.auth.jwt.jwks', timeoutMs: TIMEOUT_MS };
  const request = { method: 'GET', headers: { accept: 'application/json, application/jwk-set+json' } };
  const { status, fields } = await new OAuthHttp(settings, new Secrets()).ask(new URL(url), request);
  if (status !== 200) throw new Error(`HTTP ${status}`);
  return Response.json(fields);
}
