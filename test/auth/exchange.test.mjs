import { afterEach, expect, test, vi } from 'vitest';
import { as, formOf, loadWith, startTokenEndpoint } from './support.mjs';

afterEach(() => vi.useRealTimers());

async function start({ exchange, service, tokenAnswer, ...more } = {}) {
  const endpoint = await startTokenEndpoint(tokenAnswer);
  const api = await loadWith({ auth: { exchange: { ...endpoint.client, ...exchange } }, ...service }, more);
  return { ...api, tokens: endpoint };
}

test('the request is that of RFC 8693, and the service gets only the new token', async () => {
  const { sentAs, tokens, requests } = await start({
    exchange: { audience: ['crm', 'erp'], resource: 'https://crm.example/', scopes: ['read', 'write'] },
  });
  expect(await sentAs(as('ada'))).toMatchObject({ authorization: 'Bearer granted-1-to-ada' });
  expect([...formOf(tokens.requests[0])].sort()).toEqual([
    ['audience', 'crm'],
    ['audience', 'erp'],
    ['grant_type', 'urn:ietf:params:oauth:grant-type:token-exchange'],
    ['resource', 'https://crm.example/'],
    ['scope', 'read write'],
    ['subject_token', 'inbound-of-ada'],
    ['subject_token_type', 'urn:ietf:params:oauth:token-type:access_token'],
  ]);
  expect(tokens.requests[0].headers.authorization).toBe(`Basic ${btoa('mcp:client-secret')}`);
  expect(JSON.stringify(requests)).not.toContain('inbound-of');
});

test("on-behalf-of is Entra's form, and params win", async () => {
  const { sentAs, tokens } = await start({
    exchange: { style: 'on-behalf-of', scopes: 'api://crm/.default', params: { tenant: { from: 'caller.sub' } } },
  });
  await sentAs(as('ada'));
  expect(Object.fromEntries(formOf(tokens.requests[0]))).toEqual({
    grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer',
    assertion: 'inbound-of-ada',
    requested_token_use: 'on_behalf_of',
    scope: 'api://crm/.default',
    tenant: 'ada',
    client_id: 'mcp',
    client_secret: 'client-secret',
  });
  const jwt = await start({ exchange: { params: { subject_token_type: 'urn:ietf:params:oauth:token-type:jwt' } } });
  await jwt.sentAs(as('ada'));
  expect(formOf(jwt.tokens.requests[0]).getAll('subject_token_type')).toEqual(['urn:ietf:params:oauth:token-type:jwt']);
});

test('concurrent calls share one exchange for each inbound token', async () => {
  const { call, tokens, requests } = await start();
  const callers = [as('ada'), as('bob'), as('ada', 'inbound-of-ada-again')];
  await Promise.all(Array.from({ length: 30 }, (_, at) => call({}, callers[at % 3])));
  expect(tokens.requests).toHaveLength(3);
  const counts = {};
  for (const { headers } of requests) {
    const owner = headers.authorization.split('-to-')[1];
    counts[owner] = (counts[owner] ?? 0) + 1;
  }
  expect(counts).toEqual({ ada: 10, bob: 10, 'ada-again': 10 });
});

test('a caller who gives up does not end the exchange for the others', async () => {
  const cancel = new AbortController();
  const { call, tokens } = await start({
    tokenAnswer: ({ granted }) => {
      cancel.abort();
      return { json: granted };
    },
  });
  const outcomes = await Promise.all([call({}, { ...as('ada'), signal: cancel.signal }), call({}, as('ada'))]);
  expect(outcomes.map(({ status }) => status)).toEqual(['cancelled', 'ok']);
  expect(tokens.requests).toHaveLength(1);
});

test('a token is renewed before it ends', async () => {
  const { sentAs } = await start();
  vi.useFakeTimers({ toFake: ['Date'] });
  await sentAs(as('ada'));
  vi.advanceTimersByTime(269_000);
  expect((await sentAs(as('ada'))).authorization).toBe('Bearer granted-1-to-ada');
  vi.advanceTimersByTime(2000);
  expect((await sentAs(as('ada'))).authorization).toBe('Bearer granted-2-to-ada');
});

test('an idle caller is forgotten, and a busy one is not', async () => {
  const { sentAs } = await start({ service: { forgetAfter: '1m' } });
  vi.useFakeTimers({ toFake: ['Date', 'setInterval', 'clearInterval'] });
  for (const name of ['ada', 'bob', 'ada', 'ada', 'ada']) {
    await sentAs(as(name));
    vi.advanceTimersByTime(25_000);
  }
  expect((await sentAs(as('ada'))).authorization).toBe('Bearer granted-1-to-ada');
  expect((await sentAs(as('bob'))).authorization).toBe('Bearer granted-3-to-bob');
});

test('a token that the service turns away is exchanged once more, for that caller alone', async () => {
  const revoked = new Set();
  const { sentAs, call, requests } = await start({
    answer: ({ headers }) => (revoked.has(headers.authorization) ? { status: 401, json: {} } : { json: {} }),
  });
  await sentAs(as('bob'));
  revoked.add((await sentAs(as('ada'))).authorization);
  expect((await sentAs(as('ada'))).authorization).toBe('Bearer granted-3-to-ada');
  expect((await sentAs(as('bob'))).authorization).toBe('Bearer granted-1-to-bob');
  revoked.add('Bearer granted-3-to-ada').add('Bearer granted-4-to-ada');
  const before = requests.length;
  expect(await call({}, as('ada'))).toMatchObject({ status: 'failed', text: expect.stringContaining('401') });
  expect(requests).toHaveLength(before + 2);
});

test('a result that quotes the token has it masked', async () => {
  const { call } = await start({ answer: ({ headers }) => ({ json: { seen: headers.authorization } }) });
  expect((await call({}, as('ada'))).json()).toEqual({ seen: 'Bearer ***' });
});

const quoting = ({ request }) => `${'x'.repeat(275)}${formOf(request).get('subject_token')} ${request.text}`;

test.each([
  ['is slow', () => undefined, /did not answer|timed out|within/i],
  ['resets', ({ response }) => void response.destroy(), /connection|closed/i],
  ['is overloaded', () => ({ status: 503, body: 'busy' }), /HTTP 503.*Try again/],
  ['gives a page', () => ({ body: '<html>Welcome</html>' }), /no usable access token \(HTTP 200\)/],
  ['gives a token with a line break', () => ({ json: { access_token: 'a\nb' } }), /no usable access token/],
  ['refuses the client', () => ({ status: 401, json: { error: 'invalid_client' } }), /invalid_client.*clientSecret/],
  [
    'refuses the caller, and quotes the request',
    (asked) => ({ status: 400, json: { error: 'invalid_grant', error_description: quoting(asked).slice(10) } }),
    /invalid_grant.*may lack access/,
  ],
  ['hands the token back', ({ form }) => ({ json: { access_token: form.get('subject_token') } }), /own token back/],
  [
    'hands it back with its scheme',
    ({ form }) => ({ json: { access_token: `Bearer ${form.get('subject_token')}` } }),
    /own token back/,
  ],
])('an endpoint that %s is named with the cause, and nothing is sent', async (what, tokenAnswer, cause) => {
  const service = what === 'is slow' ? { timeout: '200ms' } : {};
  const { call, tokens, requests } = await start({ tokenAnswer, service });
  const { text, result } = await call({}, as('ada'));
  expect(result.isError).toBe(true);
  expect(text).toContain(`the token endpoint ${tokens.url}/token`);
  expect(text).toMatch(cause);
  expect(text).toContain('Nothing was sent.');
  expect(text).not.toMatch(/inbound|client-secret/);
  expect(requests).toEqual([]);
});

test('an endpoint that is down fails the call, and is asked again by the next', async () => {
  const { call, sentAs, tokens } = await start();
  const { port } = tokens.server.address();
  tokens.close();
  expect((await call({}, as('ada'))).text).toMatch(/the token endpoint .*ECONNREFUSED/);
  await new Promise((resolve) => tokens.server.listen(port, '127.0.0.1', resolve));
  expect((await sentAs(as('ada'))).authorization).toBe('Bearer granted-1-to-ada');
});

test('a refused grant is asked for once', async () => {
  const { call, tokens } = await start({ tokenAnswer: () => ({ status: 400, json: { error: 'invalid_grant' } }) });
  await call({}, as('ada'));
  expect(tokens.requests).toHaveLength(1);
});

test('only a verified token is exchanged, unless subjectToken names another', async () => {
  const { refusal, tokens } = await start();
  expect(await refusal()).toContain("needs the caller's token");
  expect(await refusal({}, { headers: as('ada').headers })).toContain('server.auth');
  expect(tokens.requests).toEqual([]);
  const own = await start({ exchange: { subjectToken: 'inbound-of-me' } });
  expect((await own.sentAs()).authorization).toBe('Bearer granted-1-to-me');
});

test('a preview contacts nothing', async () => {
  const { endpoint, tokens } = await start();
  expect((await endpoint.preview('run', {}, {})).headers.authorization).toBe('Bearer ***');
  expect(tokens.requests).toEqual([]);
});

test('oauth2 sends audience, resource and params, and has one token for all', async () => {
  const endpoint = await startTokenEndpoint();
  const oauth2 = { ...endpoint.client, audience: 'crm', resource: 'https://crm.example/', params: { realm: 'a&b' } };
  const { sentAs } = await loadWith({ auth: { oauth2 } });
  expect((await sentAs(as('ada'))).authorization).toBe((await sentAs(as('bob'))).authorization);
  expect(endpoint.requests.map((request) => Object.fromEntries(formOf(request)))).toEqual([
    { grant_type: 'client_credentials', audience: 'crm', resource: 'https://crm.example/', realm: 'a&b' },
  ]);
});
