import { setTimeout as sleep } from 'node:timers/promises';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { expect, test } from 'vitest';
import { resultJson, runCli } from '../../support/cli.mjs';
import { connectHttp, messagesOf, postModern, serveHttp } from '../../support/http-server.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { linkIn, OPENS_LINKS, startSetting, textOf, visit, WHOAMI } from './setting.mjs';

const BY_EMAIL = { match: { user: 'email', caller: 'email' } };

/** A server whose callers bring a JWT. `as(name)` is a client of that caller. */
async function startServer({ signIn = BY_EMAIL, server, ...options } = {}) {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = await startUpstream(async () => ({ json: { keys: [await exportJWK(publicKey)] } }));
  const auth = { jwt: { jwks: keys.url, issuer: keys.url, audience: 'mcp' } };
  const setting = await startSetting({ signIn, server: { auth, ...server }, ...options });
  const served = await serveHttp([], setting.place);
  const tokenOf = (name, claims) =>
    new SignJWT({ iss: keys.url, aud: 'mcp', sub: `id-${name}`, email: `${name}@example.test`, ...claims })
      .setProtectedHeader({ alg: 'ES256' })
      .setExpirationTime('10m')
      .sign(privateKey);
  const as = async (name, claims, more) =>
    connectHttp(`${served.url}/mcp`, { token: await tokenOf(name, claims), ...more });
  return { ...setting, ...served, as, tokenOf };
}

test('each caller signs in for themselves, and a link is good once', async () => {
  const { provider, as, url, stderr } = await startServer();
  const [ada, bob] = [await as('ada'), await as('bob', {}, { modern: true })];
  const link = linkIn(await ada.callTool(WHOAMI));
  expect(new URL(link).searchParams.get('redirect_uri')).toBe(`${url}/oauth/callback`);
  expect(new URL(link).searchParams.get('scope')).toBe('openid email offline_access');
  const pages = await Promise.all([1, 2].map(() => provider.signIn(link, 'ada')));
  expect(pages.map(({ status }) => status).sort()).toEqual([200, 400]);
  expect(pages[0].headers.get('cache-control')).toBe('no-store');

  await provider.signIn(linkIn(await bob.callTool(WHOAMI)), 'bob');
  const results = await Promise.all([ada, bob, ada, bob].map((client) => client.callTool(WHOAMI)));
  expect(results.map((result) => resultJson(result).you)).toEqual(['ada', 'bob', 'ada', 'bob']);
  // The same address under another subject is another caller.
  linkIn(await (await as('ada', { sub: 'someone-else' })).callTool(WHOAMI));
  // So is a client whose id is the same text as her subject.
  linkIn(await (await as('ada', { sub: undefined, client_id: 'id-ada' })).callTool(WHOAMI));
  for (const secret of provider.issued) expect(stderr() + JSON.stringify(results)).not.toContain(secret);

  provider.accessTokens.clear();
  for (const [token, { sub }] of provider.refreshTokens) if (sub === 'ada') provider.refreshTokens.delete(token);
  linkIn(await ada.callTool(WHOAMI));
  expect(resultJson(await bob.callTool(WHOAMI)).you).toBe('bob');
});

test('a link gives its caller nothing unless the person in the browser is proven to be that caller', async () => {
  const { provider, crm, as } = await startServer();
  const ada = await as('ada');
  const cases = [
    { name: 'bob', cause: 'made for another person' },
    { claims: { email_verified: false }, cause: 'has not verified' },
    { claims: { email_verified: undefined }, cause: 'has not verified' },
    { claims: { email: undefined }, cause: 'gave no claim' },
    { claims: { email: ['ada@example.test'] }, cause: 'gave no claim' },
    { idToken: { aud: 'another-client' }, cause: 'ID token is not valid' },
    { idToken: { iss: 'http://127.0.0.1/other' }, cause: 'ID token is not valid' },
    { idToken: { sub: 'bob', email: undefined }, cause: 'name different people' },
    { change: (callback) => callback.replace(/iss=.*/, 'iss=elsewhere'), cause: 'does not come from' },
    { change: (callback) => callback.replace('code=', 'code=x'), cause: 'invalid_grant' },
    { change: (callback) => `${callback}&error=<script>`, cause: '&#60;script&#62;' },
  ];
  const links = new Set();
  for (const { name = 'ada', claims, idToken, change = (same) => same, cause } of cases) {
    provider.quirks.idToken = idToken;
    const link = linkIn(await ada.callTool(WHOAMI));
    links.add(link);
    const { status, html } = await visit(change(provider.callbackFor(link, name, claims)));
    expect(status, cause).toBeGreaterThanOrEqual(400);
    expect(html).toContain(cause);
    expect(html).not.toMatch(/ada|bob/);
  }
  expect(links.size).toBe(cases.length);
  linkIn(await ada.callTool(WHOAMI));
  linkIn(await (await as('bob')).callTool(WHOAMI));
  expect(crm.requests).toEqual([]);
});

test('a caller who cannot be matched gets no link', async () => {
  const { as } = await startServer();
  const refusalOf = async (claims) => textOf(await (await as('ada', claims)).callTool(WHOAMI));
  expect(await refusalOf({ email: undefined })).toMatch(/^Nothing was sent.*no claim "email"/);
  expect(await refusalOf({ email_verified: false })).toMatch(/^Nothing was sent.*not verified/);
});

test('without discovery or an ID token, the userinfo says who signed in', async () => {
  const { provider, as } = await startServer({
    quirks: { idToken: false },
    signIn: (url) => ({
      authorizationUrl: `${url}/authorize?tenant=7`,
      tokenUrl: `${url}/token`,
      userinfoUrl: `${url}/userinfo`,
      match: { user: 'id', caller: 'staff_id' },
    }),
  });
  const ada = await as('ada', { staff_id: '42' });
  const link = linkIn(await ada.callTool(WHOAMI));
  expect(link).toContain('/authorize?tenant=7&');
  expect((await provider.signIn(link, 'ada', { id: 42 })).status).toBe(200);
  expect(resultJson(await ada.callTool(WHOAMI)).you).toBe('ada');
});

test('the callback is under publicUrl', async () => {
  const { as } = await startServer({ server: { publicUrl: 'https://mcp.example.test/company/mcp' } });
  const link = new URL(linkIn(await (await as('ada')).callTool(WHOAMI)));
  expect(link.searchParams.get('redirect_uri')).toBe('https://mcp.example.test/company/oauth/callback');
});

test('a call that waits for a sign-in hears that it failed', async () => {
  const { provider, as } = await startServer();
  const ended = [];
  const prepare = (client) => {
    client.setNotificationHandler('notifications/elicitation/complete', ({ params }) =>
      ended.push(params.elicitationId),
    );
    client.setRequestHandler('elicitation/create', async ({ params }) => {
      await provider.signIn(params.url, 'bob');
      return { action: 'accept' };
    });
  };
  const ada = await as('ada', {}, { clientOptions: OPENS_LINKS, prepare });
  expect(textOf(await ada.callTool(WHOAMI))).toMatch(/sign-in to crm failed.*another person/);
  await expect.poll(() => ended).toHaveLength(1);
});

test('an answer about a link is no confirmation, and a task gets its link in the error', async () => {
  const { provider, crm, url, tokenOf } = await startServer({
    mapping: { tools: { note: { operation: 'note', confirm: true } } },
    server: { taskAfter: '1ms' },
    quirks: { answer: () => sleep(100) },
  });
  const headers = { authorization: `Bearer ${await tokenOf('ada')}` };
  const ask = async (method, params, { capabilities } = OPENS_LINKS, more) =>
    (
      await messagesOf(
        await postModern(`${url}/mcp`, method, params, { capabilities, headers: { ...headers, ...more } }),
      )
    ).at(-1).result;

  const takesTasks = {
    capabilities: { ...OPENS_LINKS.capabilities, extensions: { 'io.modelcontextprotocol/tasks': {} } },
  };
  const { taskId } = await ask('tools/call', WHOAMI, takesTasks);
  const task = () => ask('tasks/get', { taskId }, takesTasks, { 'mcp-name': taskId });
  await expect.poll(task, { timeout: 30_000 }).toMatchObject({ status: 'completed' });
  await provider.signIn(linkIn((await task()).result), 'ada');

  const { requestState } = await ask('tools/call', { name: 'note' });
  const inputResponses = { signIn_x: { action: 'accept' } };
  expect(textOf(await ask('tools/call', { name: 'note', requestState, inputResponses }))).toMatch(/is refused/);
  expect(await ask('tools/call', { name: 'note', inputResponses })).toMatchObject({ resultType: 'input_required' });
  expect(crm.requests).toEqual([]);
});

test.for([
  [{ server: { auth: { tokens: { ada: 'token-of-ada' } } } }, /crm\.auth\.signIn: .*needs `match`/],
  [{ signIn: BY_EMAIL }, /Set server\.auth/],
])('a server that could not tell whose grant it is does not start: %j', async ([options, cause]) => {
  const { place } = await startSetting(options);
  expect(await runCli(['serve', '--http', '0'], place)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(cause),
  });
});
