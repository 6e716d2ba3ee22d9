import { buildSchema, graphqlSync } from 'graphql';
import { describe, expect, test } from 'vitest';
import { startUpstream } from '../../support/upstream.mjs';
import { open } from './support.mjs';

const sdlWith = (field) => `
  scalar Email
  input Credentials { user: String! password: String! }
  type Session { token: String! }
  type Query { balance: Int }
  type Mutation { ${field} pay: Int }`;
const FLAT = 'signIn(user: String!, password: String!): Session';
const LOGIN = {
  operation: 'Mutation.signIn',
  with: { 'body.user': 'ann', 'body.password': 'open-sesame' },
  set: { 'header.X-Token': { from: 'reply.token' } },
};
const DENIED = { status: 401, json: { errors: [{ message: 'Log in first.' }] } };
const isLogin = ({ query }) => query.includes('signIn');

/** A service that answers strangers with `forStrangers`, unless they log in. */
async function gated({ field = FLAT, login, files = {}, forStrangers = () => DENIED, service, before } = {}) {
  const logins = [];
  const signIn = (args) => {
    const { password } = args.input ?? args.who ?? args;
    logins.push(password);
    if (password !== 'open-sesame') throw new Error('Wrong password.');
    return { token: `token-number-${logins.length}` };
  };
  const opened = await open({
    sdl: sdlWith(field),
    files,
    root: { signIn, balance: 7, pay: 1 },
    service: { auth: { login: { ...LOGIN, ...login } }, ...service },
    before: (request) =>
      isLogin(request) ? undefined : request.headers['x-token'] ? before?.(request) : forStrangers(request),
  });
  return { ...opened, logins, names: opened.tools.map(({ name }) => name) };
}

describe('introspection that needs the login', () => {
  test.each([FLAT, 'signIn(input: Credentials!): Session'])('logs in once through %s', async (field) => {
    const { names, logins, requests, json } = await gated({ field });
    expect(names).toEqual(['balance', 'pay']);
    expect(logins).toEqual(['open-sesame']);
    expect(requests.some(({ query }) => query.includes('open-sesame'))).toBe(false);
    expect(await json('balance')).toBe(7);
  });

  test('takes a login of any other form as a named operation', async () => {
    const field = 'signIn(who: Credentials!): Session';
    await expect(gated({ field })).rejects.toThrow(/did not take Mutation.signIn.*named operation/);
    const files = { 'in.graphql': 'mutation Enter($who: Credentials!) { signIn(who: $who) { token } }' };
    const { json } = await gated({ field, files, login: { operation: 'Enter' } });
    expect(await json('balance')).toBe(7);
  });

  test('says that a wrong password was refused', async () => {
    const login = { with: { ...LOGIN.with, 'body.password': 'wrong-words' } };
    await expect(gated({ login })).rejects.toThrow(/Logging in to api failed.*auth\.login/);
  });

  test("uses neither a caller's own login, nor one beside specHeaders", async () => {
    const login = { with: { ...LOGIN.with, 'body.user': { from: 'caller.sub' } } };
    await expect(gated({ login })).rejects.toThrow(/specHeaders/);
    expect((await gated({ service: { specHeaders: { 'X-Token': 'for-schema' } } })).logins).toEqual([]);
  });
});

test('the schema is the one behind the login, even where that lacks the login itself', async () => {
  const field = 'signIn(who: Credentials!): Session';
  const answer = (sdl, { query }) =>
    query.includes('__schema') ? { json: graphqlSync({ schema: buildSchema(sdl), source: query }) } : undefined;
  const { names, json } = await gated({
    field,
    forStrangers: (request) => answer(sdlWith(field).replace('balance', 'hello'), request),
    before: (request) => answer('type Query { balance: Int }', request),
  });
  expect(names).toEqual(['balance']);
  expect(await json('balance')).toBe(7);
});

test('a mutation under a session that has ended is not repeated, and the next one logs in again', async () => {
  const ended = {
    json: { data: { pay: null }, errors: [{ message: 'No.', extensions: { code: 'UNAUTHENTICATED' } }] },
  };
  const { call, requests } = await gated({
    files: { 'schema.graphql': sdlWith(FLAT) },
    before: ({ headers }) => (headers['x-token'] === 'token-number-1' ? ended : undefined),
  });
  expect((await call('pay')).status).toBe('failed');
  expect(requests.filter((request) => !isLogin(request))).toHaveLength(1);
  expect(await call('pay')).toMatchObject({ status: 'ok', text: '1' });
});

test('introspection carries an OAuth2 token', async () => {
  const issuer = await startUpstream(() => ({ json: { access_token: 'granted-token', token_type: 'Bearer' } }));
  const oauth2 = { tokenUrl: issuer.url, clientId: 'me', clientSecret: 'client-secret' };
  const { requests } = await open({ files: {}, service: { auth: { oauth2 } } });
  expect(requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer granted-token']);
});

test('a command that needs no secrets names a variable that introspection lacks, and tries no login with one', async () => {
  const unset = { files: {}, options: { needsSecrets: false, env: {} } };
  const variable = `\${SHOP_SECRET}`;
  const sent = [];
  const before = (request) => sent.push(request) && DENIED;
  await expect(open({ ...unset, before, service: { auth: { bearer: variable } } })).rejects.toThrow(
    /SHOP_SECRET is not set/,
  );
  const login = { ...LOGIN, with: { 'body.password': variable } };
  await expect(open({ ...unset, before, service: { auth: { login } } })).rejects.toThrow(/401/);
  expect(sent.filter(isLogin)).toEqual([]);
});
