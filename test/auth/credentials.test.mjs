import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createCookieJar } from '../../src/auth/cookies.ts';
import { loadSpec, sendOptions, serviceWith, specWith } from '../adapters/openapi/support.mjs';
import { inTurn, startUpstream } from '../support/upstream.mjs';

const key = (place) => ({ kind: 'apiKey', value: 'top-secret', place });

test.each([
  [{ kind: 'bearer', token: 'top-secret\n' }, { headers: { authorization: 'Bearer top-secret' } }],
  [{ kind: 'basic', user: 'ås', password: 'top-secret' }, { headers: { authorization: 'Basic w6VzOnRvcC1zZWNyZXQ=' } }],
  [key({ in: 'header', name: 'K' }), { headers: { k: 'top-secret' } }],
  [key({ in: 'query', name: 'k' }), { url: '/run?k=top-secret' }],
  [key({ in: 'cookie', name: 'k' }), { headers: { cookie: 'lang=nb; k=top-secret' } }],
])('%j wins over the request, and is masked in a preview', async (auth, expected) => {
  const { preview, send, requests } = await serviceWith({}, undefined, { auth });
  const request = { header: { k: 'mine' }, query: { k: 'mine' }, cookie: { k: 'mine', lang: 'nb' } };
  const shown = JSON.stringify(await preview(request));
  expect(shown).toContain('***');
  expect(shown).not.toMatch(/top-secret|w6Vz/);
  await send(request);
  expect(requests).toMatchObject([expected]);
});

test('an API key goes where the operation asks for it', async () => {
  const securitySchemes = {
    a: { type: 'apiKey', in: 'query', name: 'a' },
    b: { type: 'apiKey', in: 'header', name: 'B' },
  };
  const definition = { security: [{ b: [] }], root: { components: { securitySchemes } } };
  const { send, requests } = await serviceWith(definition, undefined, { auth: key() });
  await send();
  expect(requests).toMatchObject([{ url: '/run', headers: { b: 'top-secret' } }]);
  await expect(serviceWith({}, undefined, { auth: key() })).rejects.toThrow(/where the API key goes/);
});

test('configured headers win in any letter case, and cannot hold a line break', async () => {
  const { send, requests } = await serviceWith({}, undefined, { headers: { 'X-Tenant': 'ours' } });
  await send({ header: { 'x-TENANT': 'theirs', 'X-User': 'theirs' } }, { headers: { 'x-user': 'verified' } });
  await expect(send({}, { headers: { 'x-user': 'a\r\nb: c' } })).rejects.toThrow(/x-user.*line break/);
  await expect(send({}, { headers: { upgrade: 'h2c' } })).rejects.toThrow(/cannot be sent.*upgrade/);
  expect(requests).toMatchObject([{ headers: { 'x-tenant': 'ours', 'x-user': 'verified' } }]);
});

test("a jar's cookies go by path and expiry, over the request's own and under configured ones", async () => {
  const setting = (...cookies) => ({ headers: { 'set-cookie': cookies }, json: {} });
  const answer = inTurn(
    setting('sid=1; Secure; Domain=shop.test', 'x=1; Path=/other', 'y=2', 't=A'),
    setting('y=; Max-Age=0'),
  );
  const { service, operation, requests } = await serviceWith({}, answer, { headers: { Cookie: 't=B' } });
  const options = sendOptions({ cookies: await createCookieJar() });
  for (let count = 0; count < 3; count++) await service.send(operation, { cookie: { sid: 'mine' } }, options);
  expect(requests.map(({ headers }) => headers.cookie)).toEqual(['sid=mine; t=B', 'sid=1; y=2; t=B', 'sid=1; t=B']);
});

describe('a definition at a URL', () => {
  const auth = { kind: 'bearer', token: 'for-auth' };
  const headers = { Authorization: 'Bearer for-calls', 'X-Tenant': 't' };
  const specHeaders = { Authorization: 'Bearer for-spec' };

  test.each([
    ['auth, over headers', {}, true, { authorization: 'Bearer for-auth', tenant: 't' }],
    ['specHeaders, over auth', specHeaders, true, { authorization: 'Bearer for-spec', tenant: 't' }],
    ["specHeaders alone, away from the target's origin", specHeaders, false, { authorization: 'Bearer for-spec' }],
  ])('is fetched with %s', async (_what, specHeaders, isAtTarget, expected) => {
    const [site, other] = [await startUpstream(() => ({ json: specWith() })), await startUpstream()];
    await loadSpec(site.url, { target: (isAtTarget ? site : other).url, auth, headers, specHeaders });
    const { authorization, 'x-tenant': tenant } = site.requests[0].headers;
    expect({ authorization, tenant }).toEqual(expected);
  });

  test('says so when it is behind a sign-in page', async () => {
    const page = { headers: { 'content-type': 'text/html' }, body: '<form>' };
    const site = await startUpstream(inTurn({ status: 302, headers: { location: '/login' }, body: '' }, page));
    await expect(loadSpec(site.url)).rejects.toThrow(/sign-in page.*specHeaders/);
  });
});

describe('OAuth2 client credentials', () => {
  const issuing = (_request, _response, count) => ({ json: { access_token: `token-${count}`, expires_in: 3600 } });
  async function withIssuer(issue, answer) {
    const issuer = await startUpstream(issue);
    const auth = {
      kind: 'oauth2',
      tokenUrl: issuer.url,
      clientId: 'a b',
      clientSecret: 'top:secret',
      scopes: ['r', 'w'],
    };
    return { issuer, ...(await serviceWith({}, answer, { auth })) };
  }

  test('concurrent calls share one token, and one renewal after a 401', async () => {
    const rejectFirst = ({ headers }) => ({ status: headers.authorization === 'Bearer token-1' ? 401 : 200, json: {} });
    const { issuer, service, send } = await withIssuer(issuing, rejectFirst);
    const replies = await Promise.all(Array.from({ length: 20 }, () => send()));
    expect(replies.filter(({ ok }) => ok)).toHaveLength(20);
    const request = {
      text: 'grant_type=client_credentials&scope=r+w',
      headers: { authorization: `Basic ${btoa('a%20b:top%3Asecret')}` },
    };
    expect(issuer.requests).toMatchObject([request, request]);
    expect(service.secrets.mask('token-2')).toBe('***');
  });

  test('a second 401 is the answer', async () => {
    const { send, requests } = await withIssuer(issuing, () => ({ status: 401, json: {} }));
    expect(await send()).toMatchObject({ ok: false, unauthenticated: true });
    expect(requests).toHaveLength(2);
  });

  test('a token is renewed shortly before it expires', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => vi.useRealTimers());
    const { send, requests } = await withIssuer(issuing);
    for (const seconds of [0, 3000, 590]) {
      vi.advanceTimersByTime(seconds * 1000);
      await send();
    }
    expect(requests.map(({ headers }) => headers.authorization.slice(7))).toEqual(['token-1', 'token-1', 'token-2']);
  });

  test('a caller that cancels does not fail the others', async () => {
    const controller = new AbortController();
    const { send } = await withIssuer((...args) => {
      controller.abort(new Error('stop'));
      return issuing(...args);
    });
    const outcomes = await Promise.allSettled([send({}, { signal: controller.signal }), send()]);
    expect(outcomes).toMatchObject([{ reason: { message: 'stop' } }, { value: { ok: true } }]);
  });

  test('an issuer that reads only the form is served too', async () => {
    const formOnly = ({ text }, ...rest) =>
      text.includes('client_secret=') ? issuing({}, ...rest) : { status: 401, json: {} };
    expect((await (await withIssuer(formOnly)).send()).ok).toBe(true);
  });

  test.each([
    [201, {}],
    [200, { token_type: 'JWT', expires_in: '3600' }],
    [200, { expires_in: null, refresh_token: null, scope: ['r'], id_token: 'opaque' }],
  ])('an issuer may answer %i with %j', async (status, more) => {
    const { send, requests } = await withIssuer(() => ({ status, json: { access_token: 'token-1', ...more } }));
    await send();
    expect(requests[0].headers.authorization).toBe('Bearer token-1');
  });

  test.each([
    ['hangs up', (_request, response) => void response.destroy()],
    ['is overloaded', () => ({ status: 503, json: {} })],
  ])('when the issuer %s, nothing was sent', async (_what, issue) => {
    await expect((await withIssuer(issue)).send()).rejects.toMatchObject({ code: 'UNSENT' });
  });

  test('a token stays masked while it is in use', async () => {
    const { service, send } = await withIssuer(issuing);
    await send();
    for (let count = 0; count < 300; count++) service.secrets.addRenewed(`other-${count}`);
    expect(service.secrets.mask('token-1')).toBe('***');
  });

  test('a write that is redirected to a 401 is not repeated, but the next call has a new token', async () => {
    const answer = inTurn(
      { status: 303, headers: { location: '/receipt' }, body: '' },
      { status: 401, json: {} },
      { json: {} },
    );
    const { send, requests } = await withIssuer(issuing, answer);
    expect([(await send()).ok, (await send()).ok]).toEqual([false, true]);
    expect(requests.map(({ url, headers }) => url + headers.authorization.slice(-2))).toEqual([
      '/run-1',
      '/receipt-1',
      '/run-2',
    ]);
  });

  test('a refusal gives the cause without the secret, and a preview asks for nothing', async () => {
    const refusal = { status: 400, json: { error: 'invalid_client', error_description: 'bad top:secret' } };
    const { issuer, preview, send, requests } = await withIssuer(() => refusal);
    expect((await preview()).headers.authorization).toBe('Bearer ***');
    expect(issuer.requests).toEqual([]);
    await expect(send()).rejects.toThrow(/invalid_client: bad \*\*\*.*auth\.oauth2/);
    expect(requests).toEqual([]);
  });
});
