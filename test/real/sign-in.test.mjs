import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import Provider from 'oidc-provider';
import { expect, onTestFinished, test } from 'vitest';
import { CLIENT, crmConfig, linkIn, OPENS_LINKS, textOf, WHOAMI } from '../auth/sign-in/setting.mjs';
import { resultJson, runCli, serveStdio } from '../support/cli.mjs';
import { connectHttp, MODERN, serveHttp } from '../support/http-server.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { PHONE, withChromium } from './browser.mjs';
import { freePort } from './programs.mjs';
import { startRedis } from './redis-server.mjs';

const open = withChromium();
const TOKEN_SECONDS = 4;

/** The provider's own forms load a font from the web, so this one stands in for them. */
async function interact(provider, request, response) {
  if (request.method === 'GET') {
    response.setHeader('content-type', 'text/html');
    return response.end('<link rel="icon" href="data:,"><form method="post"><input name="who"><button>Go</button>');
  }
  const accountId = new URLSearchParams(await text(request)).get('who');
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}

/** oidc-provider, which ends a whole grant when a rotated refresh token comes again, and a service that takes its tokens. */
async function startOidc(client) {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: CLIENT.clientId, grant_types: ['authorization_code', 'refresh_token'], ...client }],
    claims: { email: ['email', 'email_verified'] },
    findAccount: (_, accountId) => ({
      accountId,
      claims: () => ({ sub: accountId, email: `${accountId}@example.test`, email_verified: true }),
    }),
    features: { devInteractions: { enabled: false }, revocation: { enabled: true } },
    pkce: { required: () => true },
    rotateRefreshToken: true,
    ttl: { AccessToken: TOKEN_SECONDS, IdToken: 600, RefreshToken: 600, Grant: 600, Session: 600, Interaction: 600 },
  });
  const seen = { refreshed: [], faults: [], grants: new Map(), revoked: [] };
  provider.on('grant.success', ({ oidc: { params, entities } }) => {
    seen.grants.set(entities.Account.accountId, entities.Grant);
    if (params.refresh_token) seen.refreshed.push(params.refresh_token);
  });
  provider.on('grant.error', (_, error) => seen.faults.push(error.error_detail));
  provider.on('grant.revoked', (_, id) => seen.revoked.push(id));
  const serve = provider.callback();
  server.on('request', (request, response) =>
    request.url.startsWith('/interaction/') ? interact(provider, request, response) : serve(request, response),
  );
  const crm = await startUpstream(async ({ headers: { authorization } }) => {
    const info = await fetch(`${issuer}/me`, { headers: { authorization } });
    return { status: info.ok ? 200 : 401, json: { you: (await info.json()).sub } };
  });
  return { issuer, crm, seen };
}

/** Signs in with a browser of this person's own, and gives the text of the page that it ends on. */
async function signIn(link, who) {
  const callback = new URL(link).searchParams.get('redirect_uri');
  const { page, soon } = await open(link, PHONE, [new URL(link).origin, callback]);
  // Chromium reports the status of a refusal's page as an error.
  page.removeAllListeners('console');
  await page.locator('input').fill(who);
  await page.locator('button').click();
  await soon(() => page.url()).toContain(callback);
  return page.locator('main').innerText();
}

test('on stdio, a public client signs in through URL elicitation, and logout ends the grant', async () => {
  const { issuer, crm, seen } = await startOidc({
    application_type: 'native',
    token_endpoint_auth_method: 'none',
    redirect_uris: ['http://127.0.0.1/oauth/callback'],
  });
  const place = crmConfig(crm.url, { issuer, clientId: CLIENT.clientId });
  let page;
  const client = await serveStdio([], {
    ...place,
    clientOptions: { ...MODERN, ...OPENS_LINKS },
    prepare: (each) =>
      each.setRequestHandler('elicitation/create', async ({ params }) => {
        page = await signIn(params.url, 'ada');
        return { action: 'accept' };
      }),
  });
  expect(resultJson(await client.callTool(WHOAMI)).you).toBe('ada');
  expect(page).toContain('You are signed in to crm');

  await sleep(TOKEN_SECONDS * 1000);
  expect((await runCli(['call', 'whoami'], place)).stdout).toContain('"ada"');
  expect(seen.refreshed).not.toEqual([]);
  expect(await runCli(['logout', 'crm'], place)).toMatchObject({ code: 0, stderr: '' });
  expect(seen.revoked).toEqual([seen.grants.get('ada').jti]);
  expect(seen.faults).toEqual([]);
});

test('two replicas share sign-ins through Redis, and never spend one refresh token', async () => {
  const port = await freePort();
  const publicUrl = `http://127.0.0.1:${port}`;
  const { issuer, crm, seen } = await startOidc({
    client_secret: CLIENT.clientSecret,
    redirect_uris: [`${publicUrl}/oauth/callback`],
  });
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const tokens = { 'ada@example.test': 'token-of-ada', 'bob@example.test': 'token-of-bob' };
  const place = crmConfig(
    crm.url,
    { issuer, ...CLIENT, match: { user: 'email', caller: 'sub' } },
    { server: { publicUrl, store: redis.url, secret: 'a secret that both replicas are given', auth: { tokens } } },
  );
  // Links are asked of the second replica, and every callback comes to the first.
  const replicas = await Promise.all([serveHttp([], { ...place, address: `${port}` }), serveHttp([], place)]);
  const clientsOf = (name) =>
    Promise.all(replicas.map(({ url }) => connectHttp(`${url}/mcp`, { token: `token-of-${name}` })));
  const [ada, bob] = [await clientsOf('ada'), await clientsOf('bob')];

  expect(await signIn(linkIn(await ada[1].callTool(WHOAMI)), 'bob')).toContain('made for another person');
  expect(await signIn(linkIn(await ada[1].callTool(WHOAMI)), 'ada')).toContain('You are signed in to crm');
  expect(await signIn(linkIn(await bob[1].callTool(WHOAMI)), 'bob')).toContain('You are signed in to crm');

  for (const _ of [1, 2, 3]) {
    await sleep((TOKEN_SECONDS / 2) * 1000 + 100);
    const results = await Promise.all([...ada, ...bob, ...ada, ...bob].map((client) => client.callTool(WHOAMI)));
    expect(results.map((result) => resultJson(result).you).join(' ')).toBe('ada ada bob bob ada ada bob bob');
  }
  expect(seen.refreshed.length).toBeGreaterThanOrEqual(6);
  expect(new Set(seen.refreshed).size).toBe(seen.refreshed.length);
  expect(seen.faults).toEqual([]);
  for (const { stderr } of replicas) for (const token of seen.refreshed) expect(stderr()).not.toContain(token);

  await seen.grants.get('ada').destroy();
  for (const client of ada) linkIn(await client.callTool(WHOAMI));
  expect(resultJson(await bob[0].callTool(WHOAMI)).you).toBe('bob');

  await redis.stop();
  expect(textOf(await ada[0].callTool(WHOAMI))).toMatch(/Redis at 127\.0\.0\.1:\d+, cannot be used/);
  expect((await fetch(`${publicUrl}/oauth/callback?state=x&code=y`)).status).toBe(503);
});
