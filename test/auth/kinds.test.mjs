import { createHash, createHmac } from 'node:crypto';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../support/cli.mjs';
import { inPath, inQuery, listOf, object, openApi, string } from '../support/spec.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { as, loadWith, startTokenEndpoint } from './support.mjs';

describe('a list under auth', () => {
  const securitySchemes = {
    app: { type: 'apiKey', in: 'header', name: 'X-App' },
    user: { type: 'apiKey', in: 'query', name: 'user_key' },
  };
  function start(auth) {
    const api = openApi({ run: { security: [{ app: [], user: [] }] }, other: { security: [{ user: [] }] } });
    const folder = folderWith({ 'api.json': { ...api, components: { securitySchemes } } });
    return loadWith({ spec: join(folder, 'api.json'), auth });
  }
  const [first, second] = ['first-key', 'second-key'].map((value) => ({ apiKey: { value } }));

  test.each([
    ['the definition places both', [first, second]],
    ['the config places one', [second, { apiKey: { value: 'first-key', header: 'x-app' } }]],
  ])('sends both keys where %s, and never swaps them', async (_how, auth) => {
    const { call, requests, endpoint } = await start([{ bearer: 'the-token' }, ...auth]);
    await call();
    await call({}, { name: 'other' });
    const headers = { 'x-app': 'first-key', authorization: 'Bearer the-token' };
    expect(requests).toMatchObject([
      { url: '/run?user_key=second-key', headers },
      { url: '/other?user_key=second-key', headers },
    ]);
    expect(JSON.stringify(await endpoint.preview('run', {}, {}))).not.toMatch(/first-key|second-key|the-token/);
  });

  test('renews the token beside a key, and keeps the key', async () => {
    const endpoint = await startTokenEndpoint();
    const { sentAs } = await loadWith(
      { auth: [{ apiKey: { value: 'gateway-key', header: 'X-Key' } }, { exchange: endpoint.client }] },
      { answer: (_request, _response, count) => ({ status: count === 1 ? 401 : 200, json: {} }) },
    );
    expect(await sentAs(as('ada'))).toMatchObject({ 'x-key': 'gateway-key', authorization: 'Bearer granted-2-to-ada' });
  });

  const aws = { region: 'eu-west-1', service: 's3', accessKeyId: 'id', secretAccessKey: 'key' };
  const client = { tokenUrl: 'http://127.0.0.1:1/token', clientId: 'id' };
  test.each([
    [[first, second, { apiKey: { value: 'third-key' } }], 'does not say where each API key goes'],
    [[{ bearer: 'a' }, { aws }], 'bearer and aws both set the header authorization'],
    [{ bearer: 'a', apiKey: { value: 'b' } }, 'make auth a list'],
    [[{ login: { operation: 'run' } }, { login: { operation: 'other' } }], 'auth has login twice'],
    [[first, { baerer: 'a' }], /unknown key baerer.*bearer/],
    [{ exchnage: {} }, /unknown key exchnage.*exchange/],
    [{ exchange: { clientId: 'id' } }, 'auth.exchange.tokenUrl is missing'],
    [{ exchange: { ...client, tokenUrl: 'id.example' } }, 'tokenUrl is not a URL'],
    [{ exchange: { ...client, style: 'entra' } }, 'expected rfc8693 or on-behalf-of'],
    [{ exchange: { ...client, style: 'on-behalf-of' } }, 'on-behalf-of needs scopes'],
    [{ aws: { ...aws, region: 'eu west' } }, 'this is no AWS region'],
    [{ bearer: 123456 }, /auth.bearer: expected text.*quotes.*from/],
    [{ basic: { user: 'a' } }, 'auth.basic.password is missing'],
    [{ bearer: { from: 'acount.token' } }, /acount, which is not known here.*account/],
    [{ bearer: { from: 'args.token' } }, 'args, which is not known here'],
    [{ bearer: { form: 'account.token' } }, /unknown key form.*from/],
    ['a-token', /auth: expected/],
  ])('%j is refused with its line', async (auth, message) => {
    await expect(start(auth)).rejects.toThrow(message);
  });
});

describe('aws', () => {
  const aws = {
    region: 'eu-west-1',
    service: 'execute-api',
    accessKeyId: 'AKIDEXAMPLE',
    secretAccessKey: 'secret/key+1',
  };
  const escaped = (text) =>
    encodeURIComponent(text).replace(/[!'()*]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`);
  const sha256 = (data) => createHash('sha256').update(data).digest('hex');

  /** What a server works out from the bytes that it got, by the steps of AWS's specification. */
  function expectedAuthorization({ method, url, headers, bytes }, { region, service, accessKeyId, secretAccessKey }) {
    const [path, query = ''] = url.split('?');
    const names = /SignedHeaders=([^,]+)/.exec(headers.authorization)[1];
    const pairs = [...new URLSearchParams(query)].map((pair) => pair.map(escaped).join('\0')).sort();
    const canonical = [
      method,
      path
        .split('/')
        .map((part) => escaped(service === 's3' ? decodeURIComponent(part) : part))
        .join('/'),
      pairs.join('&').replaceAll('\0', '='),
      ...names.split(';').map((name) => `${name}:${headers[name].trim().replace(/ +/g, ' ')}`),
      '',
      names,
      sha256(bytes),
    ].join('\n');
    const scope = [headers['x-amz-date'].slice(0, 8), region, service, 'aws4_request'];
    const toSign = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope.join('/'), sha256(canonical)].join('\n');
    const signature = [...scope, toSign].reduce(
      (key, part) => createHmac('sha256', key).update(part).digest(),
      `AWS4${secretAccessKey}`,
    );
    return `AWS4-HMAC-SHA256 Credential=${accessKeyId}/${scope.join('/')}, SignedHeaders=${names}, Signature=${signature.toString('hex')}`;
  }

  const parameters = [inPath('id'), inQuery('tag', listOf(string)), inQuery('a')];
  const operations = { run: { route: 'PUT /things/{id}', parameters, body: object({ note: string }) } };

  test.each(['execute-api', 's3'])('signs for %s all that is sent', async (service) => {
    const signer = { ...aws, service, sessionToken: 'session-token' };
    const { sentAs, requests } = await loadWith(
      { auth: [{ aws: signer }, { apiKey: { value: 'a b+c', query: 'key' } }], headers: { 'X-Amz-Meta': 'a  b' } },
      { operations },
    );
    const headers = await sentAs({}, { id: "é (it's) *+~=:@", tag: ['z', 'b c', '&=+!'], a: '', note: 'ü' });
    expect(headers.authorization).toBe(expectedAuthorization(requests[0], signer));
    expect(headers.authorization).toMatch(/host;.*x-amz-date;x-amz-meta;x-amz-security-token,/);
    expect(headers['x-amz-security-token']).toBe('session-token');
  });

  test("signs with each caller's keys, anew after a redirect, and never for another origin", async () => {
    const elsewhere = await startUpstream();
    const answer = ({ url }) => ({
      status: 307,
      headers: { location: url === '/run' ? '/moved' : elsewhere.url },
      json: {},
    });
    const { sentAs, requests } = await loadWith(
      {
        accounts: { ada: { id: 'AKIDADA', key: 'key-of-ada' } },
        auth: { aws: { ...aws, accessKeyId: { from: 'account.id' }, secretAccessKey: { from: 'account.key' } } },
      },
      { operations: { run: { route: 'GET /run' } }, answer },
    );
    await sentAs(as('ada'));
    const signer = { ...aws, accessKeyId: 'AKIDADA', secretAccessKey: 'key-of-ada' };
    expect(requests.map(({ headers }) => headers.authorization)).toEqual(
      [0, 1].map((at) => expectedAuthorization(requests[at], signer)),
    );
    expect(Object.keys(elsewhere.requests[0].headers).join()).not.toMatch(/authorization|amz/);
  });

  test("signs the request for the definition, which a caller's own credential never fetches", async () => {
    const answer = () => ({ json: openApi({ run: {} }) });
    const shared = await loadWith((url) => ({ spec: `${url}/spec`, auth: { aws } }), { answer });
    expect(shared.requests[0].headers.authorization).toBe(expectedAuthorization(shared.requests[0], aws));
    const own = await loadWith((url) => ({ spec: `${url}/spec`, auth: { bearer: { from: 'vars.key' } } }), { answer });
    expect(own.requests[0].headers.authorization).toBeUndefined();
  });
});
