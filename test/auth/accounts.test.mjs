import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../support/cli.mjs';
import { object, string } from '../support/spec.mjs';
import { as, loadWith, startTokenEndpoint } from './support.mjs';

const accounts = {
  ada: { user: 'ada', key: 'first-of-ada', tenant: 'north' },
  bob: { user: 'bob', key: 'first-of-bob', tenant: 'south' },
  'token:ada': { user: 'job', key: 'first-of-job' },
};
const key = { from: 'account.key' };
const user = { from: 'account.user' };
const byStaticToken = (sub) => ({ caller: { sub } });

test.each([
  [{ bearer: key }, (secret) => ({ headers: { authorization: `Bearer ${secret}` } })],
  [
    { basic: { user: 'u', password: key } },
    (secret) => ({ headers: { authorization: `Basic ${btoa(`u:${secret}`)}` } }),
  ],
  [{ apiKey: { value: key, header: 'X-Key' } }, (secret) => ({ headers: { 'x-key': secret } })],
  [{ apiKey: { value: key, cookie: 'k' } }, (secret) => ({ headers: { cookie: `k=${secret}` } })],
  [{ apiKey: { value: key, query: 'k' } }, (secret) => ({ url: `/run?k=${secret}` })],
])('%j sends each caller their own, and masks it', async (auth, wire) => {
  const { call, requests } = await loadWith(
    { accounts, auth },
    { answer: ({ url, headers }) => ({ json: [url, headers] }) },
  );
  const results = [await call({}, as('ada')), await call({}, as('bob'))];
  expect(requests).toMatchObject([wire('first-of-ada'), wire('first-of-bob')]);
  for (const { text } of results) expect(text).not.toMatch(new RegExp(`first-of|${btoa('u:first-o')}`));
});

test("one caller's secret is masked for the others too", async () => {
  const { call } = await loadWith({ accounts, auth: { bearer: key } }, { answer: () => ({ json: ['first-of-bob'] }) });
  expect((await call({}, as('ada'))).json()).toEqual(['***']);
});

test.each([
  ['account.code', (name) => ({ code: name === 'bob' ? 55512345 : 1 })],
  ['account.keys."crm-api"', (name) => ({ keys: { 'crm-api': name === 'bob' ? '55512345' : 'a' } })],
  ['account.id', (name) => ({ id: name, password: name === 'bob' ? ['55512345'] : [] })],
])('a secret that is a number, nested or in a list is masked for the others too: %s', async (from, entry) => {
  const { call } = await loadWith(
    { accounts: { ada: entry('ada'), bob: entry('bob') }, auth: { bearer: { from } } },
    { answer: () => ({ json: ['55512345'] }) },
  );
  expect((await call({}, as('ada'))).json()).toEqual(['***']);
});

test('a credential that a caller brings masks nothing for the others', async () => {
  const { call } = await loadWith(
    { auth: { bearer: { from: 'headers."X-Key"' } } },
    { answer: () => ({ json: ['invoice'] }) },
  );
  expect((await call({}, { headers: { 'x-key': 'invoice' } })).json()).toEqual(['***']);
  expect((await call({}, { headers: { 'x-key': 'another' } })).json()).toEqual(['invoice']);
});

test('a JWT and a static token cannot pass for each other', async () => {
  const { sentAs, refusal } = await loadWith({ accounts, auth: { bearer: key } });
  expect((await sentAs(byStaticToken('ada'))).authorization).toBe('Bearer first-of-job');
  expect(await refusal({}, byStaticToken('bob'))).toContain('token:bob has no account');
  expect(await refusal({}, as('token:ada'))).toContain('no sub that can name one');
});

test.each([
  ['auth', { auth: { bearer: key } }],
  ['a header', { headers: { 'X-Tenant': { from: 'account.tenant' } } }],
  ['nothing', { auth: { bearer: 'shared-token' } }],
])('a caller without an entry is refused where %s reads it, and hears of no other', async (_what, service) => {
  const { refusal } = await loadWith({ accounts, ...service });
  for (const name of ['adam', 'constructor', '__proto__']) {
    expect(await refusal({}, as(name))).toBe(
      `Nothing was sent: ${name} has no account for api. The operator can add one under accounts.`,
    );
  }
  expect(await refusal()).toContain('Pass --account KEY');
});

test.each([
  [{ other: 'x' }, 'account.key, which this call does not have'],
  [{ key: '' }, 'account.key, which this call does not have'],
  [{ key: ['a'] }, 'which is not text'],
  [{ key: 'one-line\r\nX-Admin: 1' }, 'a header cannot hold a line break'],
])('the account %j sends nothing', async (ada, message) => {
  const { refusal } = await loadWith({ accounts: { ada }, auth: { bearer: key } });
  expect(await refusal({}, as('ada'))).toContain(message);
});

test("a caller's name cannot reach into a Basic password", async () => {
  const { refusal } = await loadWith({ auth: { basic: { user: { from: 'caller.sub' }, password: '' } } });
  expect(await refusal({}, as('admin:guess'))).toContain('has a colon');
});

test('mappings, steps and headers read the account', async () => {
  const tenant = { from: 'account.tenant' };
  const { sent, call, requests } = await loadWith(
    { accounts, headers: { 'X-Tenant': tenant } },
    {
      operations: { run: { body: object({ tenant: string }) } },
      mapping: {
        tools: {
          run: { operation: 'run', fixed: { 'body.tenant': tenant } },
          both: {
            description: 'Runs it in the north.',
            steps: [
              { name: 'only', operation: 'run', when: "account.tenant == 'north'", fixed: { 'body.tenant': tenant } },
            ],
          },
        },
      },
    },
  );
  expect(await sent({}, as('bob'))).toEqual({ tenant: 'south' });
  expect(requests[0].headers['x-tenant']).toBe('south');
  await call({}, { name: 'both', ...as('bob') });
  expect(await sent({}, { name: 'both', ...as('ada') })).toEqual({ tenant: 'north' });
  expect(requests).toHaveLength(2);
});

test('oauth2 with values holds a token for each caller', async () => {
  const endpoint = await startTokenEndpoint();
  const oauth2 = { ...endpoint.client, clientId: user, clientSecret: key };
  const { sentAs } = await loadWith({ accounts, auth: { oauth2 } });
  const sent = [];
  for (const name of ['ada', 'bob', 'ada']) sent.push((await sentAs(as(name))).authorization);
  expect(sent).toEqual(['Bearer granted-1-to-ada', 'Bearer granted-2-to-bob', 'Bearer granted-1-to-ada']);
});

describe('a file of accounts', () => {
  const open = (text, env) => {
    const file = join(folderWith({ 'accounts.yaml': text }), 'accounts.yaml');
    return loadWith({ accounts: file, auth: { bearer: key } }, { options: { env } }).then((api) => ({ ...api, file }));
  };

  test('is read as people save it', async () => {
    const text =
      '\ufeffversion: 1\r\nada: { key: "${ADA}" }\r\n007: { key: 0123456 }\r\n42: { key: 123456789012345678901 }\r\n';
    const { sentAs } = await open(text, { ADA: 'from-the-environment\n' });
    const sent = [];
    for (const name of ['ada', '007', '42']) sent.push((await sentAs(as(name))).authorization.slice(7));
    expect(sent).toEqual(['from-the-environment', '0123456', '123456789012345678901']);
  });

  test('is watched, and a removed caller is then refused', async () => {
    const { project, file, sentAs, refusal } = await open('ada: { key: first-key }\nbob: { key: other-key }');
    expect(project.files()).toContain(file);
    writeFileSync(file, 'ada: { key: second-key }');
    await project.reload();
    expect((await sentAs(as('ada'))).authorization).toBe('Bearer second-key');
    expect(await refusal({}, as('bob'))).toContain('bob has no account');
  });

  test('may have nobody in it yet', async () => {
    const { refusal } = await open('version: 1\n');
    expect(await refusal({}, as('ada'))).toContain('ada has no account');
  });

  test.each([
    ['ada: bare-secret', /accounts\.yaml:1: ada: expected/],
    ['ada: { key: a }\nada: { key: bare-secret }', /accounts\.yaml:2: .*Remove one/],
  ])('that says %j is an error that quotes no secret', async (text, message) => {
    const error = await open(text).catch((thrown) => thrown);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain('bare-secret');
  });
});

describe('a login', () => {
  const operations = { run: {}, logIn: { body: object({ user: string, password: string }) } };
  const login = {
    operation: 'logIn',
    with: { 'body.user': user, 'body.password': key },
    set: { 'header.X-Csrf': { from: 'reply.csrf' } },
  };

  /** A service whose sessions are named after their user. */
  async function start(auth, sessions = new Set()) {
    let count = 0;
    const answer = ({ url, text, headers }) => {
      if (url === '/run')
        return sessions.has(headers.cookie) ? { json: { seen: headers.cookie } } : { status: 401, json: {} };
      const given = JSON.parse(text || '{}');
      if (given.user === 'job') return { status: 403, json: { wrong: given.password } };
      const cookie = `sid=session-${++count}-of-${given.user ?? headers.authorization.slice(-3)}`;
      sessions.add(cookie);
      return { headers: { 'set-cookie': cookie }, json: { csrf: `csrf-of-${given.user}` } };
    };
    return loadWith({ accounts, auth }, { operations, answer });
  }

  test('with values gives each caller one session, with its own cookies and fields', async () => {
    const { call, requests } = await start({ login });
    const results = await Promise.all(['ada', 'bob', 'ada', 'bob', 'ada'].map((name) => call({}, as(name))));
    expect(results.map((result) => result.json())).toEqual(Array(5).fill({ seen: 'sid=***' }));
    const [logins, runs] = ['/logIn', '/run'].map((path) => requests.filter(({ url }) => url === path));
    expect(
      logins
        .map(({ text, headers }) => [JSON.parse(text), headers.cookie])
        .sort((a, b) => a[0].user.localeCompare(b[0].user)),
    ).toEqual([
      [{ user: 'ada', password: 'first-of-ada' }, undefined],
      [{ user: 'bob', password: 'first-of-bob' }, undefined],
    ]);
    expect(runs.map(({ headers }) => `${headers.cookie.slice(-3)} ${headers['x-csrf']}`).sort()).toEqual([
      ...Array(3).fill('ada csrf-of-ada'),
      ...Array(2).fill('bob csrf-of-bob'),
    ]);
  });

  test("that runs out or fails leaves the others' sessions alone", async () => {
    const sessions = new Set();
    const { sentAs, call } = await start({ login }, sessions);
    await sentAs(as('bob'));
    sessions.delete((await sentAs(as('ada'))).cookie);
    expect((await sentAs(as('ada'))).cookie).toBe('sid=session-3-of-ada');
    expect((await call({}, byStaticToken('ada'))).text).toMatch(/^Logging in to api failed: HTTP 403(?!.*first-of)/);
    expect((await sentAs(as('bob'))).cookie).toBe('sid=session-1-of-bob');
  });

  test("that carries a caller's own credential is that caller's", async () => {
    const { sentAs } = await start([{ bearer: key }, { login: { operation: 'logIn' } }]);
    expect((await sentAs(as('ada'))).cookie).toBe('sid=session-1-of-ada');
    expect((await sentAs(as('bob'))).cookie).toBe('sid=session-2-of-bob');
  });

  test("keeps a caller's renewed session cookie in all of their toolsets", async () => {
    const answer = (_request, _response, count) => ({
      headers: { 'set-cookie': `sid=value-${count}` },
      json: { csrf: 'c' },
    });
    const config = { toolsets: { one: {}, two: {} } };
    const { sentAs } = await loadWith({ accounts, auth: { login } }, { operations, answer, config });
    const sent = [];
    for (const [name, toolset] of [
      ['ada', 'one'],
      ['bob', 'one'],
      ['ada', 'two'],
      ['ada', 'one'],
    ])
      sent.push((await sentAs({ ...as(name), toolset })).cookie);
    expect(sent).toEqual(['sid=value-1', 'sid=value-3', 'sid=value-2', 'sid=value-5']);
  });

  test('without values stays shared', async () => {
    const { sentAs } = await start({ login: { operation: 'logIn', with: { 'body.user': 'all' } } });
    expect((await sentAs(as('ada'))).cookie).toBe((await sentAs(as('bob'))).cookie);
  });
});
