import { expect, test } from 'vitest';
import { load } from '../support/spec.mjs';

const from = (name) => ({ from: `headers."${name}"` });
const operations = { logIn: {}, run: {} };

/** A service that sets a cookie for whoever calls first, and gives a result long enough to be kept. */
const start = (headers) =>
  load({
    operations,
    tool: { fixed: { 'header.Idempotency-Key': { generate: 'hash' } }, result: { maxChars: 500 } },
    service: { headers, auth: { login: { operation: 'logIn' } } },
    answer: ({ url, headers: got }) => ({
      headers: url === '/run' ? { 'set-cookie': `acting=${got['x-user']}` } : {},
      json: { text: 'word '.repeat(500) },
    }),
  });

test.each([[undefined], [{ sub: 'gateway' }]])(
  'callers of %j who differ by a forwarded header share no cookie, key or result',
  async (caller) => {
    const { call, requests } = await start({ 'X-User': from('x-person') });
    const as = (name) => ({ caller, headers: { 'x-person': name } });
    const [, handle] = /handle: "(\w+)"/.exec((await call({}, as('ada'))).note);
    await call({}, as('bob'));
    await call({}, as('ada'));
    const [ada, bob, again] = requests.slice(1).map(({ headers }) => headers);
    expect([bob.cookie, again.cookie]).toEqual([undefined, 'acting=ada']);
    expect(bob['idempotency-key']).not.toBe(ada['idempotency-key']);
    expect(again['idempotency-key']).toBe(ada['idempotency-key']);
    expect((await call({ handle }, { name: 'read_result', ...as('bob') })).status).not.toBe('ok');
    expect((await call({ handle }, { name: 'read_result', ...as('ada') })).status).toBe('ok');
  },
);

test("a request's id or a renewed token does not make one person two", async () => {
  const names = ['x-user', 'x-request-id', 'x-access-token'];
  const { call, requests } = await start(Object.fromEntries(names.map((name) => [name, from(name)])));
  for (const turn of ['first-turn', 'second-turn'])
    await call({}, { headers: { 'x-user': 'ada', 'x-request-id': turn, 'x-access-token': turn } });
  expect(new Set(requests.slice(1).map(({ headers }) => headers['idempotency-key'])).size).toBe(1);
});
