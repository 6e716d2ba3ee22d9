import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { load } from '../../src/index.ts';
import { ejectAndBuild, startEjected } from '../commands/eject/ejected.mjs';
import { folderWith, runCli, serveStdio } from '../support/cli.mjs';
import { connectHttp, logLines, serveHttp } from '../support/http-server.mjs';
import { object, openApi, string } from '../support/spec.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { startTokenEndpoint } from './support.mjs';

const accounts = { ada: { key: 'key-of-ada', tenant: 'north' }, 'token:job': { key: 'key-of-job', tenant: 'south' } };
const byAccount = { accounts: 'accounts.yaml', auth: { bearer: { from: 'account.key' } } };

async function project(service, { mapping = {}, ...config } = {}) {
  const upstream = await startUpstream();
  const cwd = folderWith({
    'api.json': openApi({ run: { body: object({ tenant: string }) } }),
    'accounts.yaml': accounts,
    'mapping.yaml': { version: 1, ...mapping },
    'rpc2mcp.yaml': {
      services: { api: { spec: 'api.json', target: upstream.url, mapping: 'mapping.yaml', prefix: '', ...service } },
      ...config,
    },
  });
  return {
    cwd,
    requests: upstream.requests,
    tokens: () => upstream.requests.map(({ headers }) => headers.authorization),
  };
}

const auditOf = (server) =>
  vi.waitFor(() => logLines(server.stderr()).find(({ message }) => message === 'call') ?? expect.fail(), 30_000);

describe('--account', () => {
  test('picks the account of call, which is refused without one', async () => {
    const { cwd, tokens } = await project(byAccount);
    const outcomes = [];
    for (const flags of [['--account', 'token:job'], ['--account', 'eve'], [], ['--dry-run']])
      outcomes.push(await runCli(['call', 'run', ...flags], { cwd }));
    expect(outcomes).toMatchObject([
      { code: 0 },
      { code: 1, stdout: expect.stringContaining('eve has no account for api') },
      { code: 1, stdout: expect.stringContaining('--account KEY') },
      { code: 0, stdout: expect.stringContaining('authorization: Bearer ***') },
    ]);
    expect(tokens()).toEqual(['Bearer key-of-job']);
  });

  test('picks the account on stdio', async () => {
    const { cwd, tokens } = await project(byAccount);
    const client = await serveStdio(['--account', 'ada'], { cwd });
    await client.callTool({ name: 'run', arguments: {} });
    expect(tokens()).toEqual(['Bearer key-of-ada']);
    expect(await auditOf(client)).toMatchObject({ credential: 'account:ada' });
  });

  test('is an error over HTTP, and where no service has accounts', async () => {
    const overHttp = await runCli(['serve', '--http', '0', '--account', 'ada'], await project(byAccount));
    expect(overHttp).toMatchObject({ code: 2, stderr: expect.stringMatching(/--account.*--http/) });
    const idle = await runCli(['call', 'run', '--account', 'ada'], await project({}));
    expect(idle).toMatchObject({ code: 2, stderr: expect.stringContaining('no service has accounts') });
  });

  test('has its twin in the library', async () => {
    const { cwd, tokens } = await project(byAccount);
    const gateway = await load({ config: join(cwd, 'rpc2mcp.yaml'), account: 'ada' });
    await gateway.callTool('run');
    await gateway.callTool('run', {}, { account: 'token:job' });
    await gateway.callTool('run', {}, { caller: { sub: 'job' } });
    await expect(gateway.httpHandler()).rejects.toThrow('each caller has their own account');
    await gateway.close();
    expect(tokens()).toEqual(['Bearer key-of-ada', 'Bearer key-of-job', 'Bearer key-of-job']);
  });
});

test.each([
  ['account:token:job', () => byAccount],
  ['exchange:job', ({ client }) => ({ auth: { exchange: client } })],
  ['caller:job', () => ({ auth: { basic: { user: { from: 'caller.sub' }, password: 'key-of-all' } } })],
  ['caller:job', () => ({ headers: { Authorization: { from: 'headers.authorization' } } })],
  ['shared', () => ({ auth: { bearer: 'key-of-all' } })],
  ['shared', () => ({ headers: { 'X-Api-Key': 'key-of-all' } })],
  [undefined, () => ({})],
])('the audit line has the credential %s, and no secret', async (credential, service) => {
  const { cwd } = await project(service(await startTokenEndpoint()), {
    server: { auth: { tokens: { job: 'inbound-of-job' } } },
  });
  const server = await serveHttp(['--log-level', 'debug'], { cwd });
  const client = await connectHttp(`${server.url}/mcp`, { token: 'inbound-of-job' });
  await client.callTool({ name: 'run', arguments: {} });
  const line = await auditOf(server);
  expect([line.caller, line.status, line.credential]).toEqual(['job', 'ok', credential]);
  expect(server.stderr()).not.toMatch(/key-of|inbound-of|granted/);
});

const exchange = { tokenUrl: 'http://127.0.0.1:1/token', clientId: 'mcp' };
test.each([
  [{ headers: { Authorization: { from: 'headers.Authorization' } } }, {}, ['forwarded-token']],
  [{ auth: { bearer: { from: 'headers."authorization"' } } }, {}, ['forwarded-token']],
  [{}, { defaults: { fixed: { 'body.tenant': { from: 'to_string(headers)' } } } }, ['forwarded-token']],
  [{ headers: { 'X-Key': { from: 'headers."authorization-key" || caller.headers' } } }, {}, []],
  [{ auth: { exchange: { ...exchange, subjectToken: { from: 'headers.authorization' } } } }, {}, []],
  [{ auth: { exchange } }, {}, ['unknown-caller']],
  [{ auth: byAccount.auth }, {}, ['unknown-caller']],
  [{ ...byAccount, auth: { bearer: { from: 'account.kye' } } }, {}, ['unknown-caller']],
  [{ ...byAccount, auth: { bearer: { from: 'account.other || account.key' } } }, {}, []],
  [byAccount, {}, []],
])('check of %j %j finds %j', async (service, mapping, rules) => {
  const { stdout } = await runCli(['check', '--format', 'json'], await project(service, { mapping }));
  const found = JSON.parse(stdout).findings.filter(({ rule }) => /forwarded|caller/.test(rule));
  expect(found.map(({ rule }) => rule)).toEqual(rules);
});

test('check warns of a sign-in that serving over HTTP would refuse', async () => {
  const auth = { signIn: { issuer: 'http://127.0.0.1:1', clientId: 'mcp' } };
  const server = { auth: { tokens: { job: 'token-of-the-nightly-job' } } };
  expect((await runCli(['check'], await project({ auth }, { server }))).stdout).toContain('has no `match`');
  expect((await runCli(['check'], await project({ auth }))).stdout).not.toContain('`match`');
});

test('an accounts file that callers could upload stops the load', async () => {
  const files = folderWith({ 'accounts.yaml': accounts });
  const place = await project({ ...byAccount, accounts: join(files, 'accounts.yaml') }, { server: { files } });
  const { code, stdout, stderr } = await runCli(['check'], place);
  expect(stdout + stderr).toMatch(/server\.files holds .*accounts\.yaml/);
  expect(code).not.toBe(0);
});

const inHeader = (name, more) => ({ type: 'apiKey', in: 'header', name, ...more });
const client = { clientId: '${API_CLIENT_ID}', clientSecret: '${API_CLIENT_SECRET}' };
const endpoints = { authorizationUrl: 'https://id.example/authorize', tokenUrl: 'https://id.example/token' };
test.each([
  [
    { a: inHeader('X-App-Id'), b: inHeader('X-App-Key') },
    [{ a: [], b: [] }],
    [
      { apiKey: { value: '${API_APP_ID}', header: 'X-App-Id' } },
      { apiKey: { value: '${API_APP_KEY}', header: 'X-App-Key' } },
    ],
  ],
  [
    { a: inHeader('X-A'), b: inHeader('X-B') },
    [{ a: [] }, { b: [] }],
    { apiKey: { value: '${API_API_KEY}', header: 'X-A' } },
  ],
  [
    { a: inHeader('X-A'), b: { type: 'http', scheme: 'bearer' } },
    [{ a: [], b: [] }],
    [{ bearer: '${API_TOKEN}' }, { apiKey: { value: '${API_API_KEY}', header: 'X-A' } }],
  ],
  [
    { a: inHeader('Authorization', { 'x-amazon-apigateway-authtype': 'awsSigv4' }) },
    [{ a: [] }],
    {
      aws: {
        region: '${API_REGION}',
        service: 'execute-api',
        accessKeyId: '${API_ACCESS_KEY_ID}',
        secretAccessKey: '${API_SECRET_ACCESS_KEY}',
      },
    },
  ],
  [
    { a: { type: 'oauth2', flows: { authorizationCode: { ...endpoints, scopes: {} } } } },
    [{ a: [] }],
    { signIn: { ...endpoints, ...client } },
  ],
  [
    { a: { type: 'openIdConnect', openIdConnectUrl: 'https://id.example/r/.well-known/openid-configuration' } },
    [{ a: [] }],
    { signIn: { issuer: 'https://id.example/r', ...client } },
  ],
])('init proposes for %j and %j an auth that check accepts', async (securitySchemes, security, auth) => {
  const api = {
    ...openApi({ run: {} }),
    info: { title: 'api', version: '1' },
    security,
    components: { securitySchemes },
  };
  const cwd = folderWith({ 'api.json': api });
  expect((await runCli(['init', '--spec', 'api.json', '--target', 'http://127.0.0.1:1'], { cwd })).code).toBe(0);
  expect(parse(readFileSync(join(cwd, 'rpc2mcp.yaml'), 'utf8')).services.api.auth).toEqual(auth);
  const checked = await runCli(['check', '--format', 'json'], { cwd });
  expect([checked.code, checked.stderr, checked.stdout.includes('credential')]).toEqual([0, '', false]);
});

test("the headers that an AWS definition declares for a signature are neither arguments nor init's headers", async () => {
  const parameters = ['X-Amz-Date', 'X-Amz-Signature', 'X-Amz-Security-Token'].map((name) => ({
    in: 'header',
    name,
    schema: string,
  }));
  const hmac = inHeader('Authorization', { 'x-amazon-apigateway-authtype': 'awsSigv4' });
  const servers = [{ url: 'https://lambda.{region}.amazonaws.com', variables: { region: { default: 'us-east-1' } } }];
  const cwd = folderWith({
    'api.json': { ...openApi({ run: { parameters } }), servers, components: { securitySchemes: { hmac } } },
  });
  await runCli(['init', '--spec', 'api.json', '--target', 'http://127.0.0.1:1'], { cwd });
  const [{ auth, headers }] = Object.values(parse(readFileSync(join(cwd, 'rpc2mcp.yaml'), 'utf8')).services);
  expect([auth.aws.service, headers]).toEqual(['lambda', undefined]);
  const { tools } = JSON.parse((await runCli(['tools', '--json'], { cwd })).stdout);
  expect(tools[0].inputSchema.properties).toEqual({});
});

test('an ejected server keeps a list, values and accounts, and its code has no secret', async () => {
  const { client } = await startTokenEndpoint();
  const auth = [
    { exchange: { ...client, subjectToken: 'inbound-of-me', params: { actor_token: 'key-of-actor' } } },
    { apiKey: { value: { from: 'account.key' }, header: 'X-Key' } },
  ];
  const mapping = { defaults: { fixed: { 'body.tenant': { from: 'account.tenant' } } } };
  const { cwd, requests } = await project({ accounts: 'accounts.yaml', auth }, { mapping });
  const { folder } = await ejectAndBuild([], { cwd });
  const written = readdirSync(join(folder, 'src'), { recursive: true }).filter((file) => file.endsWith('.ts'));
  for (const file of written)
    expect(readFileSync(join(folder, 'src', file), 'utf8')).not.toMatch(/key-of|inbound-of|client-secret/);
  const env = { API_ACCOUNT: 'ada', API_CLIENT_SECRET: 's', API_SUBJECT_TOKEN: 'inbound-of-you', API_ACTOR_TOKEN: 'a' };
  await (await startEjected(folder, { env })).callTool({ name: 'run', arguments: {} });
  expect(requests).toMatchObject([
    { text: '{"tenant":"north"}', headers: { authorization: 'Bearer granted-1-to-you', 'x-key': 'key-of-ada' } },
  ]);
});
