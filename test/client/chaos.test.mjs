import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inQuery, load } from '../support/spec.mjs';

const ATTEMPTS = 3;
const redirect = (status, location) => ({ status, headers: { location }, body: '' });

/**
 * What the service may do with one request to /write or /read. `acts` says that it carries the request out, and
 * `outcome` is what the client can know: `done`, `failed`, `unknown`, or `again` when the request may be sent anew.
 */
const BEHAVIOURS = {
  ok: { acts: true, outcome: 'done', reply: ({ id }) => ({ json: { id } }) },
  setsCookie: {
    acts: true,
    outcome: 'done',
    reply: ({ id, owner }) => ({ headers: { 'set-cookie': `cart=${owner}; Path=/` }, json: { id } }),
  },
  strayBytes: {
    acts: true,
    outcome: 'done',
    reply: (_, { socket }) => void socket.end('HTTP/1.1 204 No Content\r\ncontent-length: 4\r\n\r\nnull'),
  },
  receipt: { acts: true, outcome: 'done', reply: ({ id }) => redirect(303, `/receipt?id=${id}`) },
  lockedReceipt: { acts: true, outcome: 'unknown', reply: ({ id }) => redirect(303, `/locked?id=${id}`) },
  lostReceipt: { acts: true, outcome: 'unknown', reply: ({ id }) => redirect(303, `/lost?id=${id}`) },
  drops: { acts: true, outcome: 'unknown', reply: (_, response) => void response.destroy() },
  dropsMidway: {
    acts: true,
    outcome: 'unknown',
    reply: (_, { socket }) => void socket.end('HTTP/1.1 200 OK\r\ncontent-length: 90\r\n\r\n{"id"'),
  },
  busy: { acts: true, outcome: 'failed', reply: () => ({ status: 503, json: {} }) },
  refuses: { acts: false, outcome: 'failed', reply: () => ({ status: 422, json: {} }) },
  expires: { acts: false, outcome: 'again', reply: () => ({ status: 401, json: {} }) },
  moves: { acts: false, outcome: 'again', reply: ({ url }) => redirect(307, url) },
};

const AUTH = {
  none: () => undefined,
  oauth2: (url) => ({ oauth2: { tokenUrl: `${url}/token`, clientId: 'shop', clientSecret: 'secret-of-shop' } }),
  login: () => ({ login: { operation: 'signIn' } }),
};

const calls = fc.array(
  fc.record({
    name: fc.constantFrom('write', 'write', 'read'),
    sub: fc.constantFrom('ada', 'bob'),
    toolset: fc.constantFrom('north', 'south'),
    script: fc.array(fc.constantFrom(...Object.keys(BEHAVIOURS)), { maxLength: 4 }),
  }),
  { minLength: 4, maxLength: 10 },
);

/** A service that treats each call as its script says, and then as `ok`. `seen` has what it did, by the call's id. */
async function scriptedShop(kind) {
  const planned = new Map();
  const seen = new Map();
  let logins = 0;
  const answer = ({ url, headers }, response) => {
    const { pathname, searchParams } = new URL(url, 'http://shop');
    if (pathname === '/token' || pathname === '/signIn') {
      // Every fourth login is lost on its way back.
      if (++logins % 4 === 0) return void response.destroy();
      return { headers: { 'set-cookie': `sid=session-${logins}; Path=/` }, json: { access_token: `token-${logins}` } };
    }
    const id = searchParams.get('id');
    const { script, owner } = planned.get(id);
    const record = seen.get(id);
    record.carts.push(...(/cart=([^;]*)/.exec(headers.cookie ?? '')?.slice(1) ?? []));
    if (pathname === '/receipt') return { json: { id } };
    if (pathname === '/locked') return { status: 401, json: {} };
    if (pathname === '/lost') return void response.destroy();
    const behaviour = script[record.behaviours.length] ?? 'ok';
    record.behaviours.push(behaviour);
    return BEHAVIOURS[behaviour].reply({ id, owner, url }, response);
  };
  const parameters = [inQuery('id')];
  const { call } = await load({
    operations: { write: { parameters }, read: { route: 'GET /read', parameters }, signIn: {} },
    service: (url) => ({
      auth: AUTH[kind](url),
      retry: { attempts: ATTEMPTS, backoff: '1ms' },
      breaker: { failures: 0 },
    }),
    config: { toolsets: { north: {}, south: {} } },
    answer,
  });
  return async ({ name, sub, toolset, script }) => {
    const id = `call-${planned.size}`;
    const owner = `${sub}.${toolset}`;
    planned.set(id, { script, owner });
    seen.set(id, { behaviours: [], carts: [] });
    const outcome = await call({ id }, { name, toolset, caller: { sub } });
    return { ...outcome, ...seen.get(id), id, name, owner };
  };
}

function expectAtMostOnce({ name, behaviours }) {
  const counted = behaviours.filter((behaviour) => BEHAVIOURS[behaviour].outcome !== 'again');
  // A read that ends at a 401 is sent anew with a fresh login, once in each attempt.
  expect(counted.length).toBeLessThanOrEqual(name === 'write' ? 1 : 2 * ATTEMPTS);
  if (name === 'write') expect(behaviours.filter((behaviour) => behaviour === 'expires').length).toBeLessThan(3);
}

function expectTruthful({ name, behaviours, status, text, id }) {
  const last = BEHAVIOURS[behaviours.at(-1)];
  expect(status === 'ok').toBe(last?.outcome === 'done');
  if (status === 'ok' && behaviours.at(-1) !== 'strayBytes') expect(JSON.parse(text)).toEqual({ id });
  if (/Nothing was sent/.test(text)) expect(behaviours.filter((one) => BEHAVIOURS[one].acts)).toEqual([]);
  if (!last) expect(text).toMatch(/Nothing was sent/);
  if (status !== 'ok') expect(/may have taken effect/.test(text)).toBe(name === 'write' && last?.outcome === 'unknown');
}

test.each(Object.keys(AUTH))(
  'under random faults, no call is repeated, misreported or crossed (auth: %s)',
  async (kind) => {
    const run = await scriptedShop(kind);
    let cartsSent = 0;
    const property = fc.asyncProperty(calls, async (batch) => {
      for (const outcome of await Promise.all(batch.map(run))) {
        try {
          expectAtMostOnce(outcome);
          expectTruthful(outcome);
          expect(outcome.carts.filter((cart) => cart !== outcome.owner)).toEqual([]);
        } catch (error) {
          throw new Error(`${outcome.name} after [${outcome.behaviours}] gave: ${outcome.text}`, { cause: error });
        }
        cartsSent += outcome.carts.length;
      }
    });
    await fc.assert(property, { seed: 10, numRuns: 60, endOnFailure: true });
    // Only a login keeps cookies.
    expect(cartsSent > 0).toBe(kind === 'login');
  },
);
