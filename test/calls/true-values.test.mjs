import { describe, expect, test } from 'vitest';
import { inQuery, integer, listOf, load, object, string } from '../support/spec.mjs';

const number = { type: 'number' };
const withSteps = (steps, more) => ({ tools: { run: { description: 'Do it.', steps, ...more } } });

describe('numbers that are passed on', () => {
  const ORIGINAL =
    '{"eth":1.000000000000000001,"qty":1,"debt":-1234567890123.45678,"free":{"id":9007199254740995,"id_str":"9007199254740995","all":[0.99999999999999999999,1234567890123.45679]}}';
  const operations = {
    read: { route: 'GET /a' },
    save: {
      route: 'PUT /a',
      parameters: [inQuery('at', number)],
      body: object({ eth: number, qty: integer, debt: number, free: { type: 'object' }, text: string }),
    },
  };
  const answer = ({ method }) => (method === 'GET' ? { body: ORIGINAL } : { json: {} });
  const copying = (fixed, more) =>
    load({
      operations,
      answer,
      mapping: withSteps(
        [
          { name: 'a', operation: 'read' },
          { name: 'b', operation: 'save', fixed },
        ],
        more,
      ),
    });

  test('keep their digits and their type in steps', async () => {
    const { call, requests } = await copying({ body: { from: 'steps.a' } }, { result: { select: 'steps.a.eth' } });
    expect((await call()).text).toBe('1.000000000000000001');
    expect(requests[1].text).toBe(ORIGINAL);
  });

  test('keep them one by one, in a query and as text', async () => {
    const { call, requests } = await copying({
      'query.at': { from: 'steps.a.eth' },
      'body.text': { from: 'steps.a.debt' },
      'body.eth': { from: 'steps.a.free.all[?@ < `1`] | [0]' },
    });
    await call();
    expect(requests[1]).toMatchObject({
      url: '/a?at=1.000000000000000001',
      text: '{"text":"-1234567890123.45678","eth":0.99999999999999999999}',
    });
  });

  test('keep them in code', async () => {
    const { call, requests } = await load({ operations, answer, config: { server: { discovery: 'code' } } });
    await call({ code: 'await tools.save(await tools.read({})); return 1;' }, { name: 'run_code' });
    expect(requests[1].text).toBe(ORIGINAL);
  });
});

describe('a step that pages', () => {
  async function syncing({ max, from = 'steps.all[].id', select }) {
    const loaded = await load({
      operations: {
        list: { route: 'GET /rows', parameters: [inQuery('offset', integer)] },
        replace: { route: 'PUT /set', body: object({ ids: listOf(integer) }) },
      },
      mapping: withSteps([
        { name: 'all', operation: 'list', paginate: { by: 'offset', into: 'query.offset', max }, result: { select } },
        { name: 'put', operation: 'replace', fixed: { 'body.ids': { from } } },
      ]),
      answer: ({ url }) => {
        const start = Number(/\d+/.exec(url)?.[0] ?? 250);
        return { json: Array.from({ length: Math.min(100, 250 - start) }, (_, index) => ({ id: start + index })) };
      },
    });
    const { text } = await loaded.call();
    const write = loaded.requests.find(({ method }) => method === 'PUT');
    return { text, ids: write && JSON.parse(write.text).ids };
  }

  test.each([undefined, 250])('gets all items with a max of %s', async (max) => {
    expect((await syncing({ max })).ids).toHaveLength(250);
  });

  test('fails before a write that would get only some', async () => {
    expect(await syncing({ max: 200 })).toEqual({
      text: expect.stringMatching(/Step put failed: It was not sent, because step all got only the first 200 items/),
      ids: undefined,
    });
  });

  test.each([{ from: 'steps.all[:2].id' }, { select: '[:2]' }])(
    'may stop where only the first are read: %j',
    async (how) => {
      expect((await syncing({ max: 5, ...how })).ids).toEqual([0, 1]);
    },
  );
});

test("a steps tool's ok compares true values, and shows none", async () => {
  const { call } = await load({
    operations: { card: { route: 'GET /card' }, check: { body: object({ pin: string }) } },
    mapping: {
      defaults: { result: { redact: ['pin'] } },
      ...withSteps(
        [
          { name: 'card', operation: 'card' },
          { name: 'check', operation: 'check' },
        ],
        { args: { pin: { to: 'check.body.pin' } }, result: { ok: 'steps.card.pin == args.pin' } },
      ),
    },
    answer: () => ({ json: { pin: '4711' } }),
  });
  expect((await call({ pin: '4711' })).status).toBe('ok');
  expect(await call({ pin: '0000' })).toMatchObject({ status: 'failed', text: expect.not.stringContaining('4711') });
});

test('a hash covers what its request takes from earlier steps, and nothing else of theirs', async () => {
  const charges = ['ch_1', 'ch_1', 'ch_2'];
  const fixed = {
    'header.Key': { generate: 'hash' },
    'body.charge': { from: 'steps.last.id' },
    'body.note': { from: "join(' ', [steps.last.id, now()])" },
  };
  const { call, requests } = await load({
    operations: {
      last: { route: 'GET /last' },
      refund: {
        parameters: [{ in: 'header', name: 'Key', schema: string }],
        body: object({ charge: string, note: string }),
      },
    },
    mapping: withSteps([
      { name: 'last', operation: 'last' },
      { name: 'refund', operation: 'refund', fixed },
    ]),
    answer: ({ method }, _response, count) => ({
      json: method === 'GET' ? { id: charges.shift(), servedAs: count } : {},
    }),
  });
  for (let count = 0; count < 3; count++) await call();
  const [first, repeated, other] = requests.flatMap(({ headers }) => headers.key ?? []);
  expect(repeated).toBe(first);
  expect(other).not.toBe(first);
});
