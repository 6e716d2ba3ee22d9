import { randomUUID } from 'node:crypto';
import { AuthorizationServer, DateInterval, OAuthException, OAuthRequest } from '@jmondi/oauth2-server';
import { jwtVerify } from 'jose';
import { startIssuer } from '../support/issuer.mjs';

const GRANT = 'urn:ietf:params:oauth:grant-type:token-exchange';
const SIGNING_KEY = 'what-the-service-and-the-provider-share';

/** An issuer whose token endpoint is that of `@jmondi/oauth2-server`. It serves all but `mallory`, for one audience. */
export async function startExchangeServer({ clientId, clientSecret, audience, lifetime = '1h' }) {
  const client = { id: clientId, secret: clientSecret, name: 'rpc2mcp', redirectUris: [], allowedGrants: [GRANT] };
  const server = new AuthorizationServer(
    {
      getByIdentifier: async (id) => (id === clientId ? client : Promise.reject(OAuthException.invalidClient())),
      isClientValid: async (_grant, _client, secret) => secret === clientSecret,
    },
    {
      issueToken: async (_client, scopes, user) => ({ accessToken: randomUUID(), client, scopes, user }),
      persist: async () => {},
    },
    { getAllByIdentifiers: async (names) => names.map((name) => ({ name })), finalize: async (scopes) => scopes },
    SIGNING_KEY,
  );
  const exchanged = [];
  async function processTokenExchange(asked) {
    const { sub } = await issuer.verify(asked.subjectToken);
    if (asked.audience !== audience) throw OAuthException.invalidParameter('audience');
    if (sub === 'mallory') throw OAuthException.invalidGrant(`${asked.subjectToken} may not use ${audience}`);
    exchanged.push(sub);
    return { id: sub };
  }
  server.enableGrantType({ grant: GRANT, processTokenExchange }, new DateInterval(lifetime));
  const issuer = await startIssuer(({ form, headers }) =>
    server.respondToAccessTokenRequest(new OAuthRequest({ headers, body: Object.fromEntries(form) })).then(
      ({ status, body }) => [status, body],
      (error) => [error.status ?? 500, { error: error.errorType, error_description: error.message }],
    ),
  );
  /** What a service learns from an exchanged token. */
  const claimsOf = async (token) => (await jwtVerify(token, Buffer.from(SIGNING_KEY))).payload;
  return { ...issuer, exchanged, claimsOf };
}
