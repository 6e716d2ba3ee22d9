import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { exportJWK, generateKeyPair, jwtVerify, SignJWT } from 'jose';

export const AUDIENCE = 'https://mcp.example/mcp';

/**
 * A loopback issuer of the JWTs that callers come with, until `stop` is called. `jwt` is the section for
 * `server.auth`. `grant({form, headers})` answers at `tokenUrl` with `[status, json]`.
 */
export async function startIssuer(grant) {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = [{ ...(await exportJWK(publicKey)), alg: 'ES256', kid: 'only' }];
  const server = createServer(async (request, response) => {
    const form = new URLSearchParams(await text(request).catch(() => ''));
    const [status, json] = request.url === '/jwks' ? [200, { keys }] : await grant({ form, headers: request.headers });
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    jwt: { jwks: `${url}/jwks`, issuer: url, audience: AUDIENCE },
    tokenUrl: `${url}/token`,
    issue: (sub, { seconds = 3600, ...claims } = {}) =>
      new SignJWT({ sub, iss: url, aud: AUDIENCE, exp: Math.ceil(Date.now() / 1000) + seconds, ...claims })
        .setProtectedHeader({ alg: 'ES256', kid: 'only' })
        .sign(privateKey),
    /** The claims of one of its tokens. */
    verify: async (token) => (await jwtVerify(token, publicKey, { audience: AUDIENCE })).payload,
    stop: () => server.close().closeAllConnections(),
  };
}
