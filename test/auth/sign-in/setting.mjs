import { createHash, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { SignJWT } from 'jose';
import { expect } from 'vitest';
import { folderWith } from '../../support/cli.mjs';
import { openApi } from '../../support/spec.mjs';
import { startUpstream } from '../../support/upstream.mjs';

export const CLIENT = { clientId: 'assistant', clientSecret: 'secret-of-the-client' };
export const WHOAMI = { name: 'whoami' };
export const OPENS_LINKS = { capabilities: { elicitation: { form: {}, url: {} } } };

export const textOf = (result) => result.content[0].text;

/** The link in the error of a call that needs a sign-in. */
export function linkIn(result) {
  expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('crm needs a sign-in') }] });
  return /^http\S+$/m.exec(textOf(result))[0];
}

/** A config for the service `crm` at `target`, with the tools `whoami` and `note`, and a state folder of its own. */
export function crmConfig(target, signIn, { server, mapping = {} } = {}) {
  const folder = folderWith({
    'crm.json': openApi({ whoami: { route: 'GET /whoami' }, note: { route: 'POST /note' } }),
    'mapping.yaml': mapping,
    'rpc2mcp.yaml': {
      services: { crm: { spec: 'crm.json', mapping: 'mapping.yaml', prefix: '', target, auth: { signIn } } },
      ...(server && { server }),
    },
  });
  return { cwd: folder, env: { XDG_STATE_HOME: join(folder, 'state') } };
}

/**
 * An OpenID provider that checks PKCE and rotates refresh tokens. `quirks` can be changed while it runs: `lifeSeconds`,
 * `idToken` (claims, or false), `metadata`, `noRefresh`, and `answer`, which may answer any request in its place.
 */
export async function startProvider(quirks = {}) {
  const [codes, accessTokens, refreshTokens] = [new Map(), new Map(), new Map()];
  const issued = [];
  const issue = (tokens, person) => {
    const token = randomUUID();
    tokens.set(token, person);
    issued.push(token);
    return token;
  };
  const take = (tokens, token) => {
    const value = tokens.get(token);
    tokens.delete(token);
    return value;
  };
  const personOf = ({ headers }) => accessTokens.get(headers.authorization?.replace('Bearer ', ''));

  function grantee(form) {
    if (form.get('grant_type') === 'refresh_token') return take(refreshTokens, form.get('refresh_token'));
    const { person, query } = take(codes, form.get('code')) ?? {};
    const challenge = createHash('sha256').update(form.get('code_verifier')).digest('base64url');
    const isBound =
      query?.get('code_challenge') === challenge && query.get('redirect_uri') === form.get('redirect_uri');
    return isBound ? person : undefined;
  }

  const routes = {
    '/.well-known/openid-configuration': () => ({
      json: {
        issuer: url,
        authorization_endpoint: `${url}/authorize`,
        token_endpoint: `${url}/token`,
        userinfo_endpoint: `${url}/userinfo`,
        revocation_endpoint: `${url}/revoke`,
        scopes_supported: ['openid', 'email', 'offline_access'],
        ...quirks.metadata,
      },
    }),
    async '/token'({ text }) {
      const person = grantee(new URLSearchParams(text));
      if (!person) return { status: 400, json: { error: 'invalid_grant' } };
      const idToken = new SignJWT({ iss: url, aud: CLIENT.clientId, ...person, ...quirks.idToken })
        .setProtectedHeader({ alg: 'HS256' })
        .setIssuedAt()
        .setExpirationTime('5m');
      const json = {
        token_type: 'Bearer',
        access_token: issue(accessTokens, person),
        refresh_token: quirks.noRefresh ? undefined : issue(refreshTokens, person),
        expires_in: quirks.lifeSeconds ?? 3600,
        id_token: quirks.idToken === false ? undefined : await idToken.sign(Buffer.alloc(32)),
      };
      return { json };
    },
    '/userinfo': (request) => (personOf(request) ? { json: personOf(request) } : { status: 401, json: {} }),
    '/revoke': ({ text }) => ({ json: refreshTokens.delete(new URLSearchParams(text).get('token')) }),
  };
  const { url, requests } = await startUpstream(
    async (request) =>
      (await quirks.answer?.(request, routes)) ?? routes[request.url]?.(request) ?? { status: 404, json: {} },
  );

  /** Where the provider sends the browser once this person has signed in at `link`. */
  function callbackFor(link, name, claims) {
    const query = new URL(link).searchParams;
    const person = { sub: name, email: `${name}@example.test`, email_verified: true, ...claims };
    const answer = new URLSearchParams({ code: issue(codes, { person, query }), state: query.get('state'), iss: url });
    return `${query.get('redirect_uri')}?${answer}`;
  }

  return {
    url,
    quirks,
    requests,
    issued,
    accessTokens,
    refreshTokens,
    personOf,
    callbackFor,
    signIn: (...who) => visit(callbackFor(...who)),
    refreshes: () => requests.filter(({ text }) => text.includes('grant_type=refresh_token')),
  };
}

export async function visit(url) {
  const response = await fetch(url);
  return { status: response.status, headers: response.headers, html: await response.text() };
}

/** A provider, a service that takes its tokens, and a config for both. `signIn` may be a function of the provider's URL. */
export async function startSetting({ quirks, signIn, ...config } = {}) {
  const provider = await startProvider(quirks);
  const crm = await startUpstream((request) => {
    const person = provider.personOf(request);
    return person ? { json: { you: person.sub, sent: request.headers.authorization } } : { status: 401, json: {} };
  });
  const keys = typeof signIn === 'function' ? signIn(provider.url) : { issuer: provider.url, ...signIn };
  return { provider, crm, place: crmConfig(crm.url, { ...CLIENT, ...keys }, config) };
}
