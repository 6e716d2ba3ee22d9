import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { Project } from '../../../src/app/project.ts';
import { CLI, resultJson, runCli, serveStdio } from '../../support/cli.mjs';
import { MODERN } from '../../support/http-server.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { CLIENT, linkIn, OPENS_LINKS, startSetting, textOf, visit, WHOAMI } from './setting.mjs';

/** Runs `rpc2mcp login`, and hands its link to `open`. */
async function login({ cwd, env }, open) {
  const child = spawn(process.execPath, [CLI, 'login', 'crm'], { cwd, env: { ...process.env, ...env } });
  onTestFinished(() => child.kill());
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (chunk) => {
      output += chunk;
    });
  const closed = once(child, 'close');
  await expect.poll(() => output, { timeout: 30_000 }).toMatch(/^http\S+\n/m);
  const page = await open(/^http\S+/m.exec(output)[0]);
  const [code] = await closed;
  return { code, output, page };
}

async function signedIn(options) {
  const setting = await startSetting(options);
  const client = await serveStdio([], setting.place);
  await setting.provider.signIn(linkIn(await client.callTool(WHOAMI)), 'ada');
  return { ...setting, client };
}

test('a call without a grant sends nothing and gives a link, which signs the person in for good', async () => {
  const { provider, crm, place } = await startSetting();
  const client = await serveStdio(['--log-level', 'trace'], place);
  const link = linkIn(await client.callTool(WHOAMI));
  expect(linkIn(await client.callTool({ name: 'note' }))).toBe(link);
  expect(crm.requests).toEqual([]);
  expect(Object.fromEntries(new URL(link).searchParams)).toEqual({
    response_type: 'code',
    client_id: 'assistant',
    redirect_uri: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/oauth\/callback$/),
    scope: 'openid offline_access',
    prompt: 'consent',
    state: expect.stringMatching(/^[\w-]{43}$/),
    code_challenge: expect.stringMatching(/^[\w-]{43}$/),
    code_challenge_method: 'S256',
  });
  const callback = provider.callbackFor(link, 'ada');
  expect((await visit(callback.replace('state=', 'state=x'))).status).toBe(400);
  expect(await visit(callback)).toMatchObject({ status: 200, html: expect.stringContaining('signed in to crm') });
  expect(resultJson(await client.callTool(WHOAMI))).toEqual({ you: 'ada', sent: 'Bearer ***' });
  for (const secret of [...provider.issued, CLIENT.clientSecret]) expect(client.stderr()).not.toContain(secret);
  expect((await runCli(['call', 'whoami'], place)).stdout).toContain('"ada"');
});

test('a sign-in is not reused under other params, and outlives a change of prompt', async () => {
  const { place } = await signedIn();
  const file = join(place.cwd, 'rpc2mcp.yaml');
  const config = parse(readFileSync(file, 'utf8'));
  const callWith = async (params) => {
    config.services.crm.auth.signIn.params = params;
    writeFileSync(file, JSON.stringify(config));
    return (await serveStdio([], place)).callTool(WHOAMI);
  };
  expect(linkIn(await callWith({ audience: 'other' }))).toContain('audience=other');
  expect(resultJson(await callWith({ prompt: '' })).you).toBe('ada');
});

test('Entra is not sent prompt=consent', async () => {
  const { place } = await startSetting({ quirks: { metadata: { cloud_instance_name: 'microsoftonline.com' } } });
  const { searchParams } = new URL(linkIn(await (await serveStdio([], place)).callTool(WHOAMI)));
  expect([searchParams.get('scope'), searchParams.get('prompt')]).toEqual(['openid offline_access', null]);
});

test.for([
  ['2025', {}],
  ['2026', MODERN],
])('a client of %s that opens links is asked once to confirm and once to sign in', async ([, revision]) => {
  const { provider, crm, place } = await startSetting({
    mapping: { tools: { note: { operation: 'note', confirm: true } } },
  });
  const asked = [];
  let open = () => ({ action: 'decline' });
  const client = await serveStdio([], {
    ...place,
    clientOptions: { ...revision, ...OPENS_LINKS },
    prepare: (each) =>
      each.setRequestHandler('elicitation/create', ({ params: { mode = 'form', url } }) => {
        asked.push(mode);
        return mode === 'url' ? open(url) : { action: 'accept', content: {} };
      }),
  });
  expect(textOf(await client.callTool(WHOAMI))).toMatch(/declined to sign in to crm/);

  // A client answers as soon as it has opened the browser, long before the person is done.
  open = (url) => {
    void sleep(300).then(() => provider.signIn(url, 'ada'));
    return { action: 'accept' };
  };
  expect(resultJson(await client.callTool({ name: 'note' })).you).toBe('ada');
  expect(asked).toEqual(['url', 'form', 'url']);
  expect(crm.requests).toHaveLength(1);
});

test('code is run again after a sign-in, but steps that have written are not', async () => {
  const steps = [
    { name: 'write', operation: 'note' },
    { name: 'read', operation: 'whoami' },
  ];
  const mapping = { tools: { both: { description: 'Both.', steps } }, resources: { 'crm://me': 'whoami' } };
  const { provider, crm, place } = await startSetting({ mapping });
  let asked = 0;
  const client = await serveStdio(['--discovery', 'code'], {
    ...place,
    clientOptions: OPENS_LINKS,
    prepare: (each) =>
      each.setRequestHandler('elicitation/create', async ({ params }) => {
        asked++;
        await provider.signIn(params.url, 'ada');
        return { action: 'accept' };
      }),
  });
  await expect(client.readResource({ uri: 'crm://me' })).rejects.toThrow(`${provider.url}/authorize?`);
  const code = 'return await tools.whoami({})';
  expect(resultJson(await client.callTool({ name: 'run_code', arguments: { code } })).you).toBe('ada');

  crm.server.prependListener('request', ({ method }) => {
    if (method === 'GET') for (const tokens of [provider.accessTokens, provider.refreshTokens]) tokens.clear();
  });
  const result = await client.callTool({ name: 'both' });
  linkIn(result);
  expect(textOf(result)).toMatch(/These writes went through.*write/);
  expect(textOf(result)).not.toContain('Nothing was sent');
  expect([asked, crm.requests.map(({ method }) => method)]).toEqual([1, ['GET', 'POST', 'GET']]);
});

test('a rejected token is refreshed once for all processes, and a revoked grant asks again', async () => {
  const { provider, client, place } = await signedIn();
  const other = await serveStdio([], place);
  await other.callTool(WHOAMI);
  provider.quirks.answer = ({ url }) => (url === '/token' ? sleep(200) : undefined);
  for (const round of [1, 2]) {
    provider.accessTokens.clear();
    const results = await Promise.all([client, other, client, other].map((each) => each.callTool(WHOAMI)));
    expect(results.map((result) => resultJson(result).you)).toEqual(['ada', 'ada', 'ada', 'ada']);
    expect(provider.refreshes()).toHaveLength(round);
  }
  provider.accessTokens.clear();
  provider.refreshTokens.clear();
  await provider.signIn(linkIn(await client.callTool({ name: 'note' })), 'bob');
  expect(provider.refreshes()).toHaveLength(3);
  expect(resultJson(await other.callTool(WHOAMI)).you).toBe('bob');
});

test('a token is renewed before it ends, and a provider that fails does not cost the grant', async () => {
  const { provider, client, crm } = await signedIn({ quirks: { lifeSeconds: 0.001 } });
  const [refreshToken] = provider.refreshTokens.keys();
  for (const [status, error] of [
    [503, 'temporarily_unavailable'],
    [401, 'invalid_client'],
  ]) {
    provider.quirks.answer = () => ({ status, json: { error, error_description: `no luck with ${refreshToken}` } });
    const text = textOf(await client.callTool(WHOAMI));
    expect(text).toContain(provider.url);
    expect(text).toContain(`HTTP ${status}: ${error}: no luck with ***`);
  }
  expect(crm.requests).toEqual([]);

  // A provider that does not rotate gives no new refresh token.
  provider.quirks.answer = () => void provider.refreshTokens.set(refreshToken, { sub: 'ada' });
  provider.quirks.noRefresh = true;
  for (const _ of [1, 2]) expect(resultJson(await client.callTool(WHOAMI)).you).toBe('ada');
  expect(new Set(crm.requests.map(({ headers }) => headers.authorization)).size).toBe(2);
});

test('without a refresh token, an expired grant asks again', async () => {
  const { client, crm } = await signedIn({ quirks: { lifeSeconds: 0.001, noRefresh: true } });
  linkIn(await client.callTool(WHOAMI));
  expect(crm.requests).toEqual([]);
});

test('login and logout reach a running server, through a file that only its owner can read', async () => {
  const { provider, place } = await startSetting();
  const client = await serveStdio([], place);
  expect(await runCli(['call', 'whoami'], place)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Run `rpc2mcp login crm` first'),
  });
  expect(await login(place, (link) => provider.signIn(link, 'ada'))).toMatchObject({
    code: 0,
    output: expect.stringContaining('Signed in to crm.'),
    page: { status: 200 },
  });
  expect(resultJson(await client.callTool(WHOAMI)).you).toBe('ada');

  const folder = join(place.env.XDG_STATE_HOME, 'rpc2mcp');
  const [file, ...others] = readdirSync(folder).map((name) => join(folder, name));
  expect(others).toEqual([]);
  expect([folder, file].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  expect(JSON.parse(readFileSync(file, 'utf8')).version).toBe(1);

  expect(await runCli(['logout'], place)).toEqual({ code: 0, stdout: 'Signed out of crm.\n', stderr: '' });
  expect([provider.refreshTokens.size, readdirSync(folder)]).toEqual([0, []]);
  linkIn(await client.callTool(WHOAMI));
  expect((await runCli(['logout', 'crm'], place)).stdout).toBe('You were not signed in to crm.\n');

  writeFileSync(file, '{"version": 1, "val');
  expect(textOf(await client.callTool(WHOAMI))).toContain(`${file}: this file is damaged`);
});

test('login says why it failed', async () => {
  const { place } = await startSetting();
  const refuse = (link) => {
    const query = new URL(link).searchParams;
    return visit(`${query.get('redirect_uri')}?error=access_denied&state=${query.get('state')}`);
  };
  expect(await login(place, refuse)).toMatchObject({
    code: 1,
    output: expect.stringContaining('Not signed in to crm. Access was not granted.'),
  });
  expect(await runCli(['login', 'crn'], place)).toMatchObject({ code: 2, stderr: expect.stringMatching(/crn.*crm/) });

  const { url } = await startUpstream();
  const busy = await startSetting({ signIn: { callbackPort: Number(new URL(url).port) } });
  expect((await runCli(['login'], busy.place)).stderr).toMatch(/EADDRINUSE.*callbackPort/);
});

test.for([
  ['calls itself by another name', { metadata: { issuer: 'http://127.0.0.1/other' } }, /calls itself/],
  ['has no metadata', { answer: () => ({ body: '<html>' }) }, /does not describe a provider.*auth\.signIn\.issuer/],
  ['is down', { answer: () => ({ status: 502, body: '' }) }, /cannot be read \(HTTP 502\)/],
  ['links to a script', { metadata: { authorization_endpoint: 'javascript:x' } }, /names no authorization endpoint/],
])('a provider that %s gives an error with the cause', async ([, quirks, cause]) => {
  const { place } = await startSetting({ quirks });
  expect((await runCli(['call', 'whoami'], place)).stdout).toMatch(cause);
});

test('a provider that cannot be reached is not taken for the service', async () => {
  const gone = await startUpstream();
  await gone.close();
  const { place } = await startSetting({ signIn: { issuer: gone.url } });
  expect((await runCli(['call', 'whoami'], place)).stdout).toMatch(/cannot be reached.*URLs under auth\.signIn/);
});

test('a public client at a plain OAuth server sends no secret, and its link has the given parameters', async () => {
  const answer = ({ url }, routes) => {
    if (url.endsWith('openid-configuration')) return { status: 404, json: {} };
    return url.endsWith('oauth-authorization-server') ? routes['/.well-known/openid-configuration']() : undefined;
  };
  const { provider, place } = await startSetting({
    quirks: { answer },
    signIn: { clientSecret: undefined, scopes: ['crm.read'], params: { audience: 'a&b' } },
  });
  const { code, output } = await login(place, (link) => provider.signIn(link, 'ada'));
  expect(code).toBe(0);
  expect(output).toMatch(/\?audience=a%26b&.*&scope=crm\.read&/);
  const asked = provider.requests.filter(({ url }) => url === '/token');
  expect(asked).toMatchObject([{ text: expect.stringContaining('client_id=assistant') }]);
  expect(asked[0].headers.authorization).toBeUndefined();
});

test.for([
  [{}, /needs an `issuer`, or both/],
  [{ issuer: 'id.example.test' }, /issuer.*URL/],
  [{ issuer: 'http://127.0.0.1:1', params: { state: 'x' } }, /state/],
])('a wrong signIn is refused at load: %j', async ([keys, cause]) => {
  const { place } = await startSetting({ signIn: () => keys });
  const { code, stderr } = await runCli(['tools'], place);
  expect([code, stderr]).toEqual([2, expect.stringMatching(cause)]);
  expect(stderr).toMatch(/rpc2mcp\.yaml:\d+/);
});

test("the terminal's grant serves nobody who comes over HTTP to an embedded server", async () => {
  const { place, crm } = await signedIn();
  vi.stubEnv('XDG_STATE_HOME', place.env.XDG_STATE_HOME);
  onTestFinished(() => vi.unstubAllEnvs());
  const project = await Project.open({ config: join(place.cwd, 'rpc2mcp.yaml') });
  onTestFinished(() => project.close());
  await project.load();
  const call = async (context) => (await project.endpoint().callTool('whoami', {}, context)).result;
  const overHttp = { headers: { host: 'localhost' }, baseUrl: 'http://localhost' };
  expect(textOf(await call(overHttp))).toMatch(/cannot tell its callers apart/);
  expect(textOf(await call({ ...overHttp, caller: { sub: 'ada' } }))).toMatch(/has no `match`/);
  expect(crm.requests).toEqual([]);
  expect(resultJson(await call({})).you).toBe('ada');
  expect(textOf(await call(overHttp))).toMatch(/cannot tell its callers apart/);
});
