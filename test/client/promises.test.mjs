import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { inQuery, integer, load, string } from '../support/spec.mjs';

const LOGIN = { auth: { login: { operation: 'signIn' } } };
const inCookie = (name) => ({ in: 'cookie', name, schema: string });
const setting = (...cookies) => ({ headers: { 'set-cookie': cookies }, json: {} });
const sentTo = (requests, path) => requests.filter(({ url }) => url.split('?')[0] === path);
const drop = (_request, response) => void response.destroy();

describe('nothing crosses between callers', () => {
  test("one toolset's cookie does not replace another's fixed one", async () => {
    const { call, requests } = await load({
      operations: { run: { parameters: [inCookie('tenant')] }, signIn: {} },
      tool: { fixed: { 'cookie.tenant': { from: 'vars.tenant' } } },
      service: LOGIN,
      config: { toolsets: { a: { vars: { tenant: 'A' } }, b: { vars: { tenant: 'B' } } } },
      answer: ({ url, headers }) => setting(url === '/signIn' ? 'sid=s1' : `${/tenant=\w/.exec(headers.cookie)}`),
    });
    for (const toolset of ['a', 'b', 'a']) await call({}, { toolset });
    const cookies = sentTo(requests, '/run').map(({ headers }) => headers.cookie.split('; ').sort());
    expect(cookies).toEqual(['A', 'B', 'A'].map((tenant) => ['sid=s1', `tenant=${tenant}`]));
  });

  test("the login's cookie is shared, and a later one stays with the caller who got it", async () => {
    const { call, requests } = await load({
      operations: { run: {}, signIn: {} },
      service: LOGIN,
      answer: ({ url }, _response, count) => setting(url === '/signIn' ? 'sid=s1' : `cart=c${count}`),
    });
    for (const sub of ['ada', 'bob', 'ada']) await call({}, { caller: { sub } });
    expect(requests.map(({ headers }) => headers.cookie)).toEqual([undefined, 'sid=s1', 'sid=s1', 'sid=s1; cart=c2']);
  });

  test('a caller cannot set what the login sets, through an object that spreads its keys', async () => {
    const { refusal, call } = await load({
      operations: { run: { route: 'GET /run', parameters: [inQuery('filter', { type: 'object' })] }, signIn: {} },
      service: { auth: { login: { operation: 'signIn', set: { 'query.sid': { from: 'reply.token' } } } } },
      answer: () => ({ json: { token: 'own-session' } }),
    });
    expect((await call({ filter: { size: 'L' } })).status).toBe('ok');
    expect(await refusal({ filter: { sid: 'other-session' } })).toMatch(/sid, which cannot be set by the caller/);
  });

  test('a forwarded Authorization header beats auth, and is never replaced by it', async () => {
    const { call, requests, logged } = await load({
      operations: { run: {} },
      service: { auth: { bearer: 'admin-token' }, headers: { Authorization: { from: 'headers.authorization' } } },
    });
    await call({}, { headers: { authorization: 'Bearer own-token' } });
    expect((await call()).status).toBe('refused');
    expect(requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer own-token']);
    expect(logged.join('\n')).toMatch(/Authorization/);
  });
});

describe('a write happens at most once', () => {
  test('when the page behind its redirect asks for a login', async () => {
    const replies = {
      '/signIn': setting('sid=s1'),
      '/run': { status: 303, headers: { location: '/receipt' }, body: '' },
    };
    const { call, requests } = await load({
      operations: { run: {}, signIn: {} },
      service: LOGIN,
      answer: ({ url }) => replies[url] ?? { status: 401, json: {} },
    });
    expect((await call()).text).toMatch(/may have taken effect/);
    expect(sentTo(requests, '/run')).toHaveLength(1);
  });

  test('when it is a GET that the mapping marks, and connections lie idle', async () => {
    const { call, requests } = await load({
      operations: { run: { route: 'GET /sendSms' }, status: { route: 'GET /status' } },
      tool: { readOnly: false, idempotent: false },
      service: { retry: 3 },
      answer: ({ url }, response) => (url === '/status' ? sleep(50, { json: {} }) : drop(url, response)),
    });
    await Promise.all([1, 2, 3].map(() => call({}, { name: 'status' })));
    expect((await call()).text).toMatch(/may have taken effect/);
    expect(sentTo(requests, '/sendSms')).toHaveLength(1);
  });
});

describe('a failure says what happened', () => {
  test.each([
    ['is dropped', drop],
    ['times out', () => undefined],
    ['a gateway gives up on', () => ({ status: 504, body: '' })],
  ])('a write that %s may have taken effect, and invites no retry', async (_, answer) => {
    const { call } = await load({ operations: { run: {} }, service: { timeout: '1s' }, answer });
    const { text } = await call();
    expect(text).toMatch(/was sent and may have taken effect/);
    expect(text).not.toMatch(/try again|Nothing was sent/i);
  });

  test('a read that is dropped changed nothing', async () => {
    const { call } = await load({ operations: { run: { route: 'GET /run' } }, answer: drop });
    expect(await call()).toMatchObject({ status: 'failed', text: expect.not.stringMatching(/taken effect/) });
  });

  test('a write that found no server was not sent', async () => {
    const { call, upstream } = await load({ operations: { run: {} } });
    upstream.close();
    expect((await call()).text).toMatch(/Nothing was sent/);
  });
});

describe('masking', () => {
  test('a session cookie is masked, and an ordinary one is data', async () => {
    const data = { store: 100234, region: 'europe', seen: '9f8e7d6c5b4a' };
    const { call } = await load({
      operations: { run: {}, signIn: {} },
      service: LOGIN,
      answer: ({ url }) =>
        url === '/signIn' ? setting('JSESSIONID=9f8e7d6c5b4a', 'region=europe', 'store=100234') : { json: data },
    });
    expect((await call()).json()).toEqual({ ...data, seen: expect.not.stringContaining('9f8e') });
  });

  test('a live session stays masked while 300 others come and go', async () => {
    const { call } = await load({
      operations: { run: {}, signIn: {} },
      service: LOGIN,
      answer: ({ url }, _response, count) =>
        url === '/signIn'
          ? setting('sid=first-session')
          : { ...setting(`token=passing-${count}`), json: 'first-session' },
    });
    for (let count = 0; count < 300; count++) await call();
    expect((await call()).text).not.toContain('first-session');
  });
});

test('pages of JSON lines are read, and free their place', async () => {
  const pages = { 1: '{"id":1}\n{"id":2}\n', 2: '{"id":3}\n' };
  const { call } = await load({
    operations: { run: { route: 'GET /rows', parameters: [inQuery('page', integer)] } },
    tool: { paginate: { by: 'page', into: 'query.page' } },
    service: { limits: { concurrency: 1, queue: 0 } },
    answer: ({ url }) => ({
      headers: { 'content-type': 'application/x-ndjson' },
      body: pages[/page=(\d+)/.exec(url)?.[1] ?? 1] ?? '',
    }),
  });
  for (const _ of [1, 2]) expect((await call()).json()).toEqual([{ id: 1 }, { id: 2 }, { id: 3 }]);
});
