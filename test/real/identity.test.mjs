import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { folderWith, resultJson, runCli } from '../support/cli.mjs';
import { connectHttp, serveHttp } from '../support/http-server.mjs';
import { startIssuer } from '../support/issuer.mjs';
import { inPath, inQuery, openApi, string } from '../support/spec.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { startExchangeServer } from './exchange-server.mjs';
import { startGitea } from './gitea-server.mjs';
import { freePort, program, startProgram } from './programs.mjs';

/** A server over HTTP, and the means to call it as the holder of a JWT. */
async function serve(issuer, service, files) {
  onTestFinished(issuer.stop);
  const config = { services: { api: { prefix: '', ...service } }, server: { auth: { jwt: issuer.jwt } } };
  const server = await serveHttp([], { cwd: folderWith({ 'rpc2mcp.yaml': config, ...files }) });
  const as = async (name) => {
    const client = await connectHttp(`${server.url}/mcp`, { token: await issuer.issue(name), modern: true });
    await vi.waitFor(async () => expect((await client.listTools()).tools.length).toBeGreaterThan(1), 60_000);
    return (tool, args = {}) => client.callTool({ name: tool, arguments: args });
  };
  return { server, as };
}

describe('an independent exchange server', () => {
  const client = { clientId: 'rpc2mcp_prod-1', clientSecret: 'secret-of_the.client', audience: 'crm' };

  async function start(changes, lifetime) {
    const issuer = await startExchangeServer({ ...client, lifetime });
    const service = await startUpstream(({ headers }) =>
      issuer.claimsOf(headers.authorization.slice(7)).then(
        ({ sub, scope }) => ({ json: { sub, scope } }),
        () => ({ status: 401, json: {} }),
      ),
    );
    const exchange = { tokenUrl: issuer.tokenUrl, ...client, scopes: ['crm.read', 'crm.write'], ...changes };
    const files = { 'api.json': openApi({ me: {}, other: {} }) };
    return {
      issuer,
      service,
      ...(await serve(issuer, { spec: 'api.json', target: service.url, auth: { exchange } }, files)),
    };
  }

  test('gives each caller one token, which the service accepts as theirs', async () => {
    const { as, issuer, server, service } = await start();
    const callers = { ada: await as('ada'), bob: await as('bob') };
    const names = ['ada', 'bob', 'ada', 'bob', 'ada'];
    const seen = await Promise.all(names.map(async (name) => resultJson(await callers[name]('me'))));
    expect(seen).toEqual(names.map((sub) => ({ sub, scope: 'crm.read crm.write' })));
    expect(issuer.exchanged.sort()).toEqual(['ada', 'bob']);

    const refused = await (await as('mallory'))('me');
    expect(refused.content[0].text).toMatch(/invalid_grant.*\*\*\* may not use crm.*Nothing was sent/s);
    expect(service.requests).toHaveLength(names.length);
    expect(server.stderr()).not.toMatch(/eyJ|secret-of/);
  });

  test('is asked again when its tokens run out', async () => {
    const { as, issuer } = await start({}, '3s');
    const ada = await as('ada');
    while (issuer.exchanged.length < 3) expect(resultJson(await ada('me')).sub).toBe('ada');
  });

  test.each([
    [{ clientSecret: 'another-secret' }, /invalid_client.*clientSecret/],
    [{ audience: 'erp' }, /audience/],
  ])('refuses %j, and the error says why', async (changes, cause) => {
    const { as, service } = await start(changes);
    expect((await (await as('ada'))('me')).content[0].text).toMatch(cause);
    expect(service.requests).toEqual([]);
  });
});

describe('Gitea', () => {
  let gitea;
  beforeAll(async () => {
    gitea = await startGitea();
  });
  afterAll(() => gitea?.stop());

  test("shows a private repository to its owner's account, and refuses it to another's", async () => {
    const accounts = {};
    for (const user of ['carol', 'dave']) {
      accounts[`id-of-${user}`] = { user, password: `Passw0rd-of-${user}` };
      const body = {
        username: user,
        email: `${user}@example.com`,
        password: `Passw0rd-of-${user}`,
        must_change_password: false,
      };
      const headers = { authorization: `token ${gitea.token}`, 'content-type': 'application/json' };
      const created = await fetch(`${gitea.url}/api/v1/admin/users`, {
        method: 'POST',
        headers,
        body: JSON.stringify(body),
      });
      expect(created.status).toBe(201);
    }
    const basic = { user: { from: 'account.user' }, password: { from: 'account.password' } };
    const tools = {
      me: { operation: 'userGetCurrent' },
      create: { operation: 'createCurrentUserRepo' },
      read: { operation: 'repoGet' },
      remove: { operation: 'repoDelete' },
    };
    const { as, server } = await serve(
      await startIssuer(),
      { spec: gitea.spec, target: gitea.url, mapping: 'mapping.yaml', accounts: 'accounts.yaml', auth: { basic } },
      {
        'accounts.yaml': accounts,
        'mapping.yaml': { include: Object.values(tools).map((tool) => tool.operation), tools },
      },
    );
    const [carol, dave, eve] = await Promise.all(['id-of-carol', 'id-of-dave', 'id-of-eve'].map(as));
    expect([resultJson(await carol('me')).login, resultJson(await dave('me')).login]).toEqual(['carol', 'dave']);
    resultJson(await carol('create', { name: 'plans', private: true }));
    const repository = { owner: 'carol', repo: 'plans' };
    for (const tool of ['read', 'remove']) expect((await dave(tool, repository)).content[0].text).toContain('404');
    expect(resultJson(await carol('read', repository)).full_name).toBe('carol/plans');
    expect((await eve('me')).content[0].text).toMatch(/^Nothing was sent: id-of-eve has no account(?!.*(carol|dave))/);
    expect(server.logs()).toContainEqual(
      expect.objectContaining({ tool: 'create', credential: 'account:id-of-carol' }),
    );
    expect(server.stderr()).not.toContain('Passw0rd');
  });
});

describe("SeaweedFS's S3", () => {
  const accounts = {
    writer: { id: 'AKIDWRITER', key: 'key/of+the=writer' },
    reader: { id: 'AKIDREADER', key: 'key-of-the-reader' },
  };
  const folder = mkdtempSync(join(tmpdir(), 'rpc2mcp-s3-'));
  let weed;
  let target;
  beforeAll(async () => {
    const identities = Object.entries(accounts).map(([name, { id, key }]) => ({
      name,
      credentials: [{ accessKey: id, secretKey: key }],
      actions: name === 'writer' ? ['Admin', 'Read', 'List', 'Write'] : ['Read', 'List'],
    }));
    writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities }));
    const flags = {
      dir: folder,
      ip: '127.0.0.1',
      'ip.bind': '127.0.0.1',
      'master.telemetry': false,
      'master.volumeSizeLimitMB': 16,
    };
    Object.assign(flags, { s3: true, 's3.ip.bind': '127.0.0.1', 's3.config': 's3.json', 's3.port.iceberg': 0 });
    for (const role of ['master', 'volume', 'filer', 's3'])
      for (const flag of ['port', 'port.grpc']) flags[`${role}.${flag}`] = await freePort();
    target = `http://127.0.0.1:${flags['s3.port']}`;
    const args = ['server', ...Object.entries(flags).map(([name, value]) => `-${name}=${value}`)];
    const isReady = async () => (await fetch(target)).status === 403;
    weed = await startProgram(program('weed', 'seaweedfs'), args, { cwd: folder, isReady });
  });
  afterAll(async () => {
    await weed?.stop();
    rmSync(folder, { recursive: true, force: true });
  });

  test("accepts each account's signatures, for odd names too, and refuses a wrong key", async () => {
    const parameters = [inPath('bucket'), inPath('key')];
    const requestBody = { required: true, content: { 'text/plain': { schema: string } } };
    const api = openApi({
      make: { route: 'PUT /{bucket}', parameters: [inPath('bucket')] },
      list: { route: 'GET /{bucket}', parameters: [inPath('bucket'), inQuery('prefix'), inQuery('list-type')] },
      put: { route: 'PUT /{bucket}/{key}', parameters, requestBody },
      get: { route: 'GET /{bucket}/{key}', parameters },
    });
    const keys = { accessKeyId: { from: 'account.id' }, secretAccessKey: { from: 'account.key' } };
    const service = {
      spec: 'api.json',
      target,
      prefix: '',
      auth: { aws: { region: 'us-east-1', service: 's3', ...keys } },
    };
    const all = { ...accounts, forger: { ...accounts.writer, key: 'another-key' } };
    const cwd = folderWith({ 'api.json': api, 'rpc2mcp.yaml': { services: { s3: { ...service, accounts: all } } } });
    const call = (account, tool, args) =>
      runCli(['call', tool, '--account', account, '--args', JSON.stringify({ bucket: 'notes', ...args })], { cwd });

    expect(await call('writer', 'make')).toMatchObject({ code: 0 });
    for (const key of ['plain.txt', "é (it's) *+~=:@&,;$!% 100.txt"]) {
      expect(await call('writer', 'put', { key, body: `text of ${key}` })).toMatchObject({ code: 0 });
      expect(await call('reader', 'get', { key })).toMatchObject({ code: 0, stdout: `text of ${key}\n` });
    }
    const listed = await call('reader', 'list', { prefix: "é (it's) *+", list_type: '2' });
    expect([listed.code, listed.stdout.includes('100.txt'), listed.stdout.includes('plain.txt')]).toEqual([
      0,
      true,
      false,
    ]);
    expect((await call('reader', 'put', { key: 'b', body: 'b' })).stdout).toContain('AccessDenied');
    expect((await call('forger', 'get', { key: 'plain.txt' })).stdout).toContain('SignatureDoesNotMatch');
  });
});
