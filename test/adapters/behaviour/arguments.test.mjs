import { describe, expect, test } from 'vitest';
import { resultJson } from '../../support/cli.mjs';
import { portableFaults } from '../../support/portable.mjs';
import { ADAPTERS, errorText, GRPC, OPENAPI, openShop, Refusal } from './shop.mjs';

const withoutDescriptions = (schema) =>
  JSON.parse(JSON.stringify(schema, (key, value) => (key === 'description' ? undefined : value)));

/** A Java method's parameters are no Order themselves, so there `replaces` is folded one level further down. */
const withoutRecursion = (surface) =>
  JSON.parse(JSON.stringify(surface, (key, value) => (key.startsWith('replaces') ? undefined : value)));

test('all definitions publish the same tools', async () => {
  const surfaces = await Promise.all(
    ADAPTERS.map(async (adapter) => {
      const { tools } = await (await openShop(adapter)).client.listTools();
      expect(tools.flatMap(portableFaults)).toEqual([]);
      return Object.fromEntries(tools.map(({ name, inputSchema }) => [name, withoutDescriptions(inputSchema)]));
    }),
  );
  const all = surfaces[ADAPTERS.indexOf(OPENAPI)];
  const { shop_build_report: _job, shop_events: _stream, wait_for_job: _wait, ...plain } = all;
  for (const [index, { name, lacksJobs, lacksMaps, lacksBounds }] of ADAPTERS.entries()) {
    if (lacksMaps) surfaces[index].shop_place_order.properties.labels.additionalProperties = { type: 'string' };
    if (lacksBounds) surfaces[index].shop_place_order.properties.lines.items.properties.quantity.minimum = 1;
    // Triple has the stream too, as a method with fewer parameters.
    const { shop_events: _own, ...withoutStream } = surfaces[index];
    if (lacksJobs) expect(withoutRecursion(withoutStream), name).toEqual(withoutRecursion(plain));
    else expect(surfaces[index], name).toEqual(all);
  }
});

describe.each(ADAPTERS)('$name', (adapter) => {
  test('objects dissolve, lists and maps stay, and the wire gets the nested form', async () => {
    const shop = await openShop(adapter);
    const { description, inputSchema } = await shop.tool('shop_place_order');
    expect(description).toContain('Place an order.');
    expect(inputSchema.required).toEqual(['customer_name']);
    expect(inputSchema.properties).not.toHaveProperty('created_by');
    expect(inputSchema.properties).toMatchObject({
      customer_name: { type: 'string', description: expect.stringContaining('The name on the parcel.') },
      lines: {
        type: 'array',
        items: { properties: { product_sku: { type: 'string' }, quantity: adapter.lacksBounds ? {} : { minimum: 1 } } },
      },
      account_id: { type: 'string' },
      due: { type: 'integer' },
      note: { description: expect.stringMatching(/base64/i) },
      labels: { type: 'object' },
    });
    const same = { speed: 'FAST', account_id: '9007199254740993', note: 'AAH/', labels: { a: 'b' }, card: '42' };
    const replaces = { customer: { name: 'Bo' }, gift: true };
    const flat = { customer_name: 'Ann', customer_address_city: 'Oslo', lines: [{ product_sku: 'A1', quantity: 2 }] };
    expect(resultJson(await shop.call('shop_place_order', { ...flat, ...same, replaces }))).toEqual({ success: true });
    expect(shop.calls()[0].request).toEqual({
      customer: { name: 'Ann', address: { city: 'Oslo' } },
      lines: [{ product: { sku: 'A1' }, quantity: 2 }],
      replaces,
      ...same,
    });
  });

  test('a value whose meaning is certain is repaired', async () => {
    const shop = await openShop(adapter);
    const cases = [
      [
        { prio: '5', gift: 'true' },
        { prio: 5, gift: true },
      ],
      [{ lines: '[{"product_sku":"A1"}]' }, { lines: [{ product: { sku: 'A1' } }] }],
      [{ lines: { quantity: '3' } }, { lines: [{ quantity: 3 }] }],
      [{ labels: '{"a":"b"}' }, { labels: { a: 'b' } }],
      [{ prio: '', speed: null, account_id: 7 }, { account_id: '7' }],
      [{ customer_name: undefined, customer: { name: 'Ann' } }, {}],
    ];
    for (const [given, expected] of cases) {
      resultJson(await shop.call('shop_place_order', { customer_name: 'Ann', ...given }));
      expect(shop.calls().at(-1).request).toEqual({ customer: { name: 'Ann' }, ...expected });
    }
  });

  test('a bad call names each wrong argument and sends nothing', async () => {
    const shop = await openShop(adapter);
    const cases = [
      [{ customer_name: undefined }, /customer_name/],
      [{ customer_address_zip: '1' }, /customer_address_city/],
      [{ customer_adress_city: 'Oslo' }, /customer_adress_city.*customer_address_city/s],
      [{ speed: 'WARP', prio: 'high' }, /^(?=.*speed.*WARP)(?=.*FAST)(?=.*prio.*high)/s],
      [{ prio: 2 ** 31 }, /prio.*2147483647/s],
      [{ account_id: '9223372036854775808' }, /account_id/],
      [{ due: 2 ** 60 }, /due.*(quote|string)/is],
      [{ lines: [{ quantity: adapter.lacksBounds ? 'none' : 0 }] }, /quantity/],
      [{ note: 'not base64!' }, /note.*base64/is],
      [{ created_by: 'me' }, /created_by/],
      [{ replaces: { customer: {} } }, /replaces.*name/s],
    ];
    for (const [given, message] of cases) {
      expect(errorText(await shop.call('shop_place_order', { customer_name: 'Ann', ...given }))).toMatch(message);
    }
    expect(shop.calls()).toEqual([]);
  });

  test('a reply keeps large integers, and a refusal is a tool error with its status', async () => {
    const PlaceOrder = ({ gift }) => {
      if (gift) throw new Refusal('missing', 'no such customer');
      return { success: true, data: { account_id: '9007199254740993' } };
    };
    const shop = await openShop(adapter, { handlers: { PlaceOrder } });
    expect(resultJson(await shop.call('shop_place_order', { customer_name: 'Ann' })).data).toEqual({
      account_id: '9007199254740993',
    });
    const text = errorText(await shop.call('shop_place_order', { customer_name: 'Ann', gift: true }));
    expect(text).toContain(adapter.notFound);
    expect(text).toContain('no such customer');
  });

  test.skipIf(adapter.lacksTransportHeaders)(
    "a call cannot set one of the transport's headers, or break a line",
    async () => {
      const withHeader = (name) => ({
        operation: 'PlaceOrder',
        fixed: { [`header.${name}`]: { from: 'args.customer_name' } },
      });
      const tools = { host: withHeader('Host'), length: withHeader('Content-Length'), note: withHeader('X-Note') };
      const shop = await openShop(adapter, { mapping: { tools } });
      const call = (tool, value) => shop.call(tool, { customer_name: value });
      expect(errorText(await call('host', 'localhost'))).toContain('Host');
      expect(errorText(await call('length', '1'))).toContain('Content-Length');
      expect(errorText(await call('note', 'a\r\nX-Other: b'))).toContain('line break');
      expect(shop.calls()).toEqual([]);
      await call('note', 'a b');
      expect(shop.calls()[0].headers['x-note']).toBe('a b');
    },
  );

  test('configured headers and credentials are sent, and the secret never comes back', async () => {
    const PlaceOrder = () => {
      throw new Refusal('missing', 'nobody has the token open-sesame');
    };
    const service = { headers: { 'X-Source': 'assistant' }, auth: { bearer: '${TOKEN}' } };
    const shop = await openShop(adapter, { handlers: { PlaceOrder }, service, env: { TOKEN: 'open-sesame' } });
    expect(errorText(await shop.call('shop_place_order', { customer_name: 'Ann' }))).not.toContain('open-sesame');
    expect(shop.calls()[0].headers).toMatchObject({ 'x-source': 'assistant', authorization: 'Bearer open-sesame' });
  });
});

test('a oneof says what excludes what, and the call enforces it', async () => {
  const shop = await openShop(GRPC);
  expect((await shop.tool('shop_place_order')).inputSchema.properties.card.description).toContain('iban');
  const text = errorText(await shop.call('shop_place_order', { customer_name: 'Ann', card: '1', iban: '2' }));
  expect(text).toMatch(/card.*iban|iban.*card/s);
  expect(shop.calls()).toEqual([]);
});
