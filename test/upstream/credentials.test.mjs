import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { sendOptions, serviceWith } from '../openapi/support.mjs';
import { startUpstream } from '../support/upstream.mjs';

const key = (place) => ({ kind: 'apiKey', value: 'top-secret', place });

test.each([
  [{ kind: 'bearer', token: 'top-secret\n' }, { headers: { authorization: 'Bearer top-secret' } }],
  [{ kind: 'basic', user: 'ås', password: 'top-secret' }, { headers: { authorization: 'Basic w6VzOnRvcC1zZWNyZXQ=' } }],
  [key({ in: 'header', name: 'K' }), { headers: { k: 'top-secret' } }],
  [key({ in: 'query', name: 'k' }), { url: '/run?k=top-secret' }],
  [key({ in: 'cookie', name: 'k' }), { headers: { cookie: 'lang=nb; k=top-secret' } }],
])('%j wins over the request, and is masked in a preview', async (auth, expected) => {
  const { service, operation, send, requests } = await serviceWith({}, undefined, { auth });
  const request = { header: { k: 'mine' }, query: { k: 'mine' }, cookie: { k: 'mine', lang: 'nb' } };
  const preview = JSON.stringify(await service.preview(operation, request, sendOptions()));
  expect(preview).toContain('***');
  expect(preview).not.toMatch(/top-secret|w6Vz/);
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
  expect(requests).toMatchObject([{ headers: { 'x-tenant': 'ours', 'x-user': 'verified' } }]);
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

  test('a refusal gives the cause without the secret, and a preview asks for nothing', async () => {
    const refusal = { status: 400, json: { error: 'invalid_client', error_description: 'bad top:secret' } };
    const { issuer, service, operation, send, requests } = await withIssuer(() => refusal);
    expect((await service.preview(operation, {}, sendOptions())).headers.authorization).toBe('Bearer ***');
    expect(issuer.requests).toEqual([]);
    await expect(send()).rejects.toThrow(/invalid_client: bad \*\*\*.*auth\.oauth2/);
    expect(requests).toEqual([]);
  });
});
