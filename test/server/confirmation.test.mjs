import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { serveStdio } from '../support/cli.mjs';
import { MODERN, postModern, serveHttp } from '../support/http-server.mjs';
import { startShop } from './shop.mjs';

const YES = { confirm: { action: 'accept', content: { confirm: true } } };
const CALL = { name: 'delete_order', arguments: { id: 'A7' } };
const SECRET = 'a secret that the replicas share';

async function remove(url, params, token) {
  const options = { capabilities: { elicitation: {} }, headers: token && { authorization: `Bearer ${token}` } };
  return (await postModern(url, 'tools/call', { ...CALL, ...params }, options)).json();
}

const refusedFor = (reason) => ({ result: { isError: true, content: [{ text: expect.stringMatching(reason) }] } });
const FORGED = { error: { code: -32602, message: expect.stringMatching(/altered.*server\.secret/) } };

test('a ticket is good for one caller, toolset, tool and set of arguments, and only once', async () => {
  const shop = await startShop({
    toolsets: { a: { include: ['*'] }, b: { include: ['*'] } },
    server: { auth: { tokens: { ann: 'token-of-ann', bob: 'token-of-bob' } } },
  });
  const { url } = await serveHttp(shop.args);
  const asAnn = (params, toolset = 'a') => remove(`${url}/mcp/${toolset}`, params, 'token-of-ann');
  const { requestState, inputRequests } = (await asAnn()).result;
  expect(inputRequests.confirm.params.message).toContain('Delete order A7?');
  const answered = { requestState, inputResponses: YES };

  expect((await asAnn({ inputResponses: YES })).result.resultType).toBe('input_required');
  expect(await asAnn({ ...answered, requestState: [...requestState].reverse().join('') })).toMatchObject(FORGED);
  expect(await asAnn({ ...answered, requestState: 5 })).toMatchObject({ error: { code: -32602 } });
  expect(await asAnn({ ...answered, arguments: { id: 'B8' } })).toMatchObject(refusedFor(/another/));
  expect(await asAnn({ ...answered, name: 'get_order' })).toMatchObject(refusedFor(/another/));
  expect(await asAnn(answered, 'b')).toMatchObject(refusedFor(/another/));
  expect(await remove(`${url}/mcp/a`, answered, 'token-of-bob')).toMatchObject(refusedFor(/another/));
  expect(shop.requests).toEqual([]);

  const race = await Promise.all([asAnn(answered), asAnn(answered), asAnn(answered)]);
  expect(race.filter(({ result }) => result.isError)).toMatchObject([
    refusedFor(/already used/),
    refusedFor(/already used/),
  ]);
  expect(shop.requests).toMatchObject([{ method: 'DELETE', url: '/orders/A7' }]);
});

test('without a shared store, a ticket is good only where it was made', async () => {
  const [shop, other] = await Promise.all([startShop({ server: { secret: SECRET } }), startShop()]);
  const [one, two, stranger] = await Promise.all([shop, shop, other].map(({ args }) => serveHttp(args)));
  const { requestState } = (await remove(`${one.url}/mcp`)).result;
  const answered = { requestState, inputResponses: YES };
  expect(await remove(`${stranger.url}/mcp`, answered)).toMatchObject(FORGED);
  expect((await remove(`${two.url}/mcp`, answered)).result.content[0].text).toMatch(/server.store.*Nothing was sent/);
  expect((await remove(`${one.url}/mcp`, answered)).result.isError).toBeUndefined();
  expect([shop.requests.length, other.requests.length]).toEqual([1, 0]);
});

test.for([
  ['2025', undefined],
  ['2026', MODERN],
])('an answer that comes too late is refused in %s', async ([, options]) => {
  const shop = await startShop({ server: { confirmWithin: '50ms' } });
  const client = await serveStdio(shop.args, {
    clientOptions: { ...options, capabilities: { elicitation: {} } },
    prepare: (client) => client.setRequestHandler('elicitation/create', () => sleep(1500, YES.confirm)),
  });
  expect({ result: await client.callTool(CALL) }).toMatchObject(refusedFor(/expired.*server\.confirmWithin/));
  expect(shop.requests).toEqual([]);
});

test.for([
  ['no elicitation in 2025', { capabilities: {} }],
  ['elicitation by URL only', { capabilities: { elicitation: { url: {} } } }],
])('a client with %s is told why the call is refused', async ([, clientOptions]) => {
  const shop = await startShop();
  const client = await serveStdio(shop.args, { clientOptions });
  expect({ result: await client.callTool(CALL) }).toMatchObject(refusedFor(/confirm/i));
  expect(shop.requests).toEqual([]);
});

test.for([{}, { elicitation: { url: {} } }])(
  'a client of 2026 with %j is told which capability it lacks',
  async (capabilities) => {
    const shop = await startShop();
    const { url } = await serveHttp(shop.args);
    const response = await postModern(`${url}/mcp`, 'tools/call', CALL, { capabilities });
    expect([response.status, (await response.json()).error]).toEqual([
      400,
      {
        code: -32021,
        message: expect.stringContaining('a person must confirm delete_order'),
        data: { requiredCapabilities: { elicitation: { form: {} } } },
      },
    ]);
    expect(shop.requests).toEqual([]);
  },
);
