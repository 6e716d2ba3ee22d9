import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { parse } from 'yaml';
import { serveStdio } from '../support/cli.mjs';
import { connectHttp, post, postModern, serveHttp } from '../support/http-server.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { initialize, MAPPING, SOON, startShop, toolCall } from './shop.mjs';

const tokens = { ann: 'token-of-ann', bob: 'token-of-bob' };
const toolsets = { open: { include: ['*'] }, anns: { include: ['*'], allow: "caller.sub == 'ann'" } };
const bearer = (token) => (token ? { authorization: `Bearer ${token}` } : {});
const ORDER = { name: 'get_order', arguments: { id: '7' } };

/** The socket, with the status of its upgrade. */
async function openSocket(url, headers) {
  const socket = new WebSocket(url, 'mcp', { headers }).on('error', () => {});
  onTestFinished(() => socket.terminate());
  const status = await new Promise((resolve) => {
    socket.on('open', () => resolve(101)).on('unexpected-response', (_, response) => resolve(response.statusCode));
  });
  return { socket, status };
}

async function startIdentityProvider() {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = [{ ...(await exportJWK(publicKey)), kid: 'one' }];
  const provider = await startUpstream(() => ({ json: { keys } }));
  const standard = { iss: provider.url, aud: 'mcp', sub: 'cy', scope: 'read tools', exp: Date.now() / 1000 + 600 };
  const sign = (claims, key = privateKey, alg = 'ES256') =>
    new SignJWT({ ...standard, ...claims }).setProtectedHeader({ alg, kid: 'one' }).sign(key);
  const jwt = { jwks: `${provider.url}/jwks`, issuer: provider.url, audience: 'mcp', scopes: ['tools'] };
  return { ...provider, jwt, standard, sign };
}

test('every transport has the same gate', async () => {
  const { url, stderr } = await serveHttp((await startShop({ toolsets, server: { auth: { tokens } } })).args);
  const statuses = (toolset, token, more) => {
    const headers = { ...bearer(token), ...more };
    const attempts = [
      post(`${url}/mcp/${toolset}`, initialize(), { headers }),
      postModern(`${url}/mcp/${toolset}`, 'tools/list', {}, { headers }),
      fetch(`${url}/sse/${toolset}`, { headers }),
      openSocket(`${url}/ws/${toolset}`, headers),
    ];
    return Promise.all(attempts.map(async (attempt) => (await attempt).status));
  };
  expect(await statuses('anns', tokens.ann)).toEqual([200, 200, 200, 101]);
  expect(await statuses('open')).toEqual([401, 401, 401, 401]);
  expect(await statuses('open', 'token-of-eve')).toEqual([401, 401, 401, 401]);
  expect(await statuses('none')).toEqual([401, 401, 401, 401]);
  expect(await statuses('anns', tokens.bob)).toEqual([403, 403, 403, 403]);
  expect(await statuses('open', tokens.bob, { origin: 'https://other.test' })).toEqual([403, 403, 403, 403]);
  expect(await statuses('none', tokens.bob)).toEqual([404, 404, 404, 404]);
  expect(await (await post(`${url}/mcp`, initialize(), { headers: bearer(tokens.bob) })).text()).not.toContain('anns');
  expect((await fetch(`${url}/metrics`)).status).toBe(401);
  expect((await fetch(`${url}/metrics`, { headers: { authorization: `bearer ${tokens.bob}` } })).status).toBe(200);
  expect(stderr()).not.toContain('token-of');
});

test('a session belongs to its caller and toolset', async () => {
  const { url } = await serveHttp((await startShop({ toolsets, server: { auth: { tokens } } })).args);
  const opened = await post(`${url}/mcp/open`, initialize(), { headers: bearer(tokens.ann) });
  const session = { 'mcp-session-id': opened.headers.get('mcp-session-id') };
  const use = async (toolset, token) => {
    const headers = { ...session, ...bearer(token) };
    return (await post(`${url}/mcp/${toolset}`, toolCall(1, ORDER.name, ORDER.arguments), { headers })).status;
  };
  const ended = await fetch(`${url}/mcp/open`, { method: 'DELETE', headers: { ...session, ...bearer(tokens.bob) } });
  expect(ended.status).toBe(404);
  expect([await use('open'), await use('open', tokens.bob), await use('anns', tokens.ann)]).toEqual([401, 404, 404]);
  expect(await use('open', tokens.ann)).toBe(200);
});

test('claims and named headers go upstream, and the token does not', async () => {
  const provider = await startIdentityProvider();
  const headers = { 'X-Line': { from: 'caller.line' }, 'X-Desk': { from: 'headers."x-desk"' } };
  const shop = await startShop({ service: { headers }, server: { auth: { jwt: provider.jwt } } });
  const { url } = await serveHttp(shop.args);
  const token = await provider.sign({ line: 'retail' });
  for (const modern of [false, true]) {
    await (await connectHttp(`${url}/mcp`, { modern, token, headers: { 'X-Desk': '4' } })).callTool(ORDER);
  }
  const { socket } = await openSocket(`${url}/ws`, { ...bearer(token), 'X-Desk': '4' });
  socket.send(JSON.stringify(toolCall(1, ORDER.name, ORDER.arguments)));
  await once(socket, 'message');
  expect(shop.requests).toMatchObject(Array(3).fill({ headers: { 'x-line': 'retail', 'x-desk': '4' } }));
  expect(JSON.stringify(shop.requests)).not.toContain(token);
  expect(provider.requests).toHaveLength(1);
});

test('a JWT needs its signature, issuer, audience, expiry, subject and scope', async () => {
  const { jwt, sign, standard } = await startIdentityProvider();
  const { url } = await serveHttp((await startShop({ server: { auth: { jwt, tokens } } })).args);
  const attempt = async (token) => {
    const { status, headers } = await post(`${url}/mcp`, initialize(), { headers: bearer(await token) });
    return `${status} ${headers.get('www-authenticate')}`;
  };
  expect([await attempt(sign()), await attempt(tokens.ann)]).toEqual(['200 null', '200 null']);
  for (const [token, reason] of [
    [sign({ exp: Date.now() / 1000 - 5 }), 'expired'],
    [sign({ exp: undefined }), 'exp claim is missing'],
    [sign({ nbf: Date.now() / 1000 + 500 }), 'nbf claim'],
    [sign({ iss: 'other' }), 'iss claim'],
    [sign({ aud: 'other' }), 'aud claim'],
    [sign({ sub: undefined }), 'no sub'],
    [sign({}, (await generateKeyPair('ES256')).privateKey), 'not valid'],
    [sign({}, new Uint8Array(32), 'HS256'), 'not valid'],
    [new UnsecuredJWT(standard).encode(), 'not valid'],
    ['a.b.c', 'not valid'],
  ]) {
    expect(await attempt(token)).toMatch(new RegExp(`^401 Bearer .*error="invalid_token".*${reason}`));
  }
  expect(await attempt(sign({ scope: 'read' }))).toMatch(/^403 Bearer .*error="insufficient_scope".*scope="tools"/);
});

test.for([undefined, 'https://mcp.example.test/company'])(
  'the challenge leads to the metadata (%s)',
  async (publicUrl) => {
    const { jwt } = await startIdentityProvider();
    const { url } = await serveHttp((await startShop({ toolsets, server: { auth: { jwt }, publicUrl } })).args);
    const path = '/.well-known/oauth-protected-resource/mcp/open';
    expect((await post(`${url}/mcp/open`, initialize())).headers.get('www-authenticate')).toBe(
      `Bearer realm="rpc2mcp", scope="tools", resource_metadata="${publicUrl ?? url}${path}"`,
    );
    expect(await (await fetch(url + path)).json()).toEqual({
      resource: `${publicUrl ?? url}/mcp/open`,
      authorization_servers: [jwt.issuer],
      bearer_methods_supported: ['header'],
      scopes_supported: ['tools'],
    });
    const derived = `${url}/.well-known/oauth-protected-resource${new URL(`${publicUrl ?? url}/mcp/open`).pathname}`;
    expect(await (await fetch(derived)).json()).toMatchObject({ resource: `${publicUrl ?? url}/mcp/open` });
  },
);

test('a JWT without a kid is tried against each key that fits', async () => {
  const [old, current, foreign] = await Promise.all([1, 2, 3].map(() => generateKeyPair('ES256')));
  const keys = await Promise.all([old, current].map(({ publicKey }) => exportJWK(publicKey)));
  const provider = await startUpstream(() => ({ json: { keys } }));
  const jwt = { jwks: provider.url, issuer: 'id', audience: 'mcp' };
  const { url } = await serveHttp((await startShop({ server: { auth: { jwt } } })).args);
  const statusFor = async ({ privateKey }, aud = 'mcp') => {
    const claims = { iss: 'id', aud, sub: 'cy', exp: Date.now() / 1000 + 600 };
    const token = await new SignJWT(claims).setProtectedHeader({ alg: 'ES256' }).sign(privateKey);
    return (await post(`${url}/mcp`, initialize(), { headers: bearer(token) })).status;
  };
  const attempts = [statusFor(old), statusFor(current), statusFor(foreign), statusFor(current, 'other')];
  expect(await Promise.all(attempts)).toEqual([200, 200, 401, 401]);
});

test('an identity provider that is down gives 503, not 401', async () => {
  const { jwt, sign, close } = await startIdentityProvider();
  const { url } = await serveHttp((await startShop({ server: { auth: { jwt } } })).args);
  close();
  expect((await post(`${url}/mcp`, initialize(), { headers: bearer(await sign()) })).status).toBe(503);
});

test('a WebSocket does not outlive its token', async () => {
  const { jwt, sign } = await startIdentityProvider();
  const shop = await startShop({ server: { auth: { jwt } } });
  const { url } = await serveHttp(shop.args);
  await openSocket(`${url}/ws`, bearer(await sign()));
  const exp = Math.ceil(Date.now() / 1000) + 2;
  const { socket } = await openSocket(`${url}/ws`, bearer(await sign({ exp })));
  await expect.poll(() => Date.now() / 1000, SOON).toBeGreaterThan(exp);
  socket.send(JSON.stringify(toolCall(1, ORDER.name, ORDER.arguments)));
  expect((await once(socket, 'close'))[0]).toBe(1008);
  expect(shop.requests).toEqual([]);
});

test('a reload revokes a token, and wrong auth settings keep the last good ones', async () => {
  const shop = await startShop({ server: { auth: { tokens }, watch: false } });
  const { url, child, stderr } = await serveHttp(shop.args);
  const status = async (token) => (await postModern(`${url}/mcp`, 'tools/list', {}, { headers: bearer(token) })).status;
  const reload = (auth) => {
    writeFileSync(
      join(shop.folder, 'rpc2mcp.yaml'),
      JSON.stringify({ ...shop.settings, server: { auth, watch: false } }),
    );
    child.kill('SIGHUP');
  };
  expect(await status(tokens.bob)).toBe(200);
  const { socket } = await openSocket(`${url}/ws`, bearer(tokens.bob));
  const closed = once(socket, 'close');
  reload({ tokens: { ann: tokens.ann } });
  await expect.poll(() => status(tokens.bob), SOON).toBe(401);
  socket.send(JSON.stringify(toolCall(1, ORDER.name, ORDER.arguments)));
  expect((await closed)[0]).toBe(1008);
  expect(shop.requests).toEqual([]);

  reload({ tokens: {} });
  await expect.poll(() => status().then(stderr), SOON).toContain('nobody could connect');
  expect([await status(), await status(tokens.ann)]).toEqual([401, 200]);
});

test('the example in the docs takes a token for the resource that it advertises', async () => {
  const { jwt, sign } = await startIdentityProvider();
  const page = readFileSync(new URL('../../docs/users.md', import.meta.url), 'utf8');
  const { server } = parse(/## Who may connect\s+```yaml\n(.*?)```/s.exec(page)[1]);
  Object.assign(server.auth.jwt, { jwks: jwt.jwks, issuer: jwt.issuer });
  const { url } = await serveHttp((await startShop({ server })).args, { env: { NIGHTLY_TOKEN: 'token-of-the-job' } });
  const { resource } = await (await fetch(`${url}/.well-known/oauth-protected-resource/mcp`)).json();
  expect((await post(`${url}/mcp`, initialize(), { headers: bearer(await sign({ aud: resource })) })).status).toBe(200);
});

const scoped = {
  ...MAPPING,
  tools: { get_order: { operation: 'getOrder', scopes: 'orders:read' } },
  resources: { 'shop://orders/{id}': 'get_order' },
};

test("a caller without a tool's scope is asked to step up, however it reaches the tool", async () => {
  const { jwt, sign } = await startIdentityProvider();
  const shop = await startShop({ mapping: scoped, server: { auth: { jwt, tokens }, sessions: false } });
  const { url } = await serveHttp(shop.args);
  const attempts = (token) => {
    const headers = bearer(token);
    const uri = 'shop://orders/7';
    return Promise.all([
      post(`${url}/mcp`, toolCall(1, ORDER.name, ORDER.arguments), { headers }),
      postModern(`${url}/mcp`, 'tools/call', ORDER, { headers }),
      postModern(`${url}/mcp`, 'tools/call', { name: 'call_tool', arguments: ORDER }, { headers }),
      postModern(`${url}/mcp`, 'resources/read', { uri }, { headers: { ...headers, 'mcp-name': uri } }),
    ]);
  };
  for (const { status, headers } of await attempts(await sign())) {
    expect(`${status} ${headers.get('www-authenticate')}`).toMatch(
      /^403 Bearer .*error="insufficient_scope".*scope="tools orders:read", resource_metadata="/,
    );
  }
  for (const response of await attempts(tokens.ann)) {
    expect([response.status, await response.text()]).toEqual([200, expect.stringContaining('scope orders:read')]);
  }
  expect(shop.requests).toEqual([]);
  await attempts(await sign({ scope: 'orders:read tools' }));
  expect(shop.requests).toHaveLength(4);
});

test('nobody has a scope over HTTP without auth, and on stdio none is asked for', async () => {
  const shop = await startShop({ mapping: scoped });
  const remote = await connectHttp(`${(await serveHttp(shop.args)).url}/mcp`);
  expect((await remote.callTool(ORDER)).isError).toBe(true);
  expect((await (await serveStdio(shop.args)).callTool(ORDER)).isError).toBeUndefined();
});
