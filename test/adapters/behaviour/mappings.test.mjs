import { describe, expect, test } from 'vitest';
import { resultJson, toolsOf } from '../../support/cli.mjs';
import { ADAPTERS, errorText, GRPC, inThisRun, openShop } from './shop.mjs';

const only = (tool, more) => ({ include: [], tools: { order: { operation: 'PlaceOrder', ...tool } }, ...more });

describe.each(inThisRun(ADAPTERS, 3))('$name', (adapter) => {
  test('arguments are renamed, defaulted, fixed and dropped', async () => {
    const mapping = only({
      description: 'Order something.',
      args: {
        who: { to: ['body.customer.name', 'body.labels.buyer'] },
        items: { to: 'body.lines[]', args: { sku: 'product.sku', qty: 'quantity' } },
        speed: { to: 'body.speed', default: 'SLOW' },
      },
      fixed: {
        'body.gift': true,
        'header.X-Who': { from: 'args.who' },
        'header.Idempotency-Key': { generate: 'hash' },
      },
      rest: 'drop',
    });
    const shop = await openShop(adapter, { mapping });
    const tools = await toolsOf(shop.client);
    expect(tools.map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties)])).toEqual([
      ['order', ['who', 'items', 'speed']],
    ]);
    for (let i = 0; i < 2; i++) resultJson(await shop.call('order', { who: 'Ann', items: [{ sku: 'A1', qty: 2 }] }));
    const [first, second] = shop.calls();
    expect(first.request).toEqual({
      customer: { name: 'Ann' },
      labels: { buyer: 'Ann' },
      lines: [{ product: { sku: 'A1' }, quantity: 2 }],
      speed: 'SLOW',
      gift: true,
    });
    expect(first.headers).toMatchObject({ 'x-who': 'Ann', 'idempotency-key': expect.stringMatching(/^\S{16,}$/) });
    expect(second.headers['idempotency-key']).toBe(first.headers['idempotency-key']);
  });

  test('a caller cannot set a fixed or hidden field, in any form', async () => {
    const shop = await openShop(adapter, {
      mapping: only({ fixed: { 'body.customer.name': 'Ann' }, hide: ['body.ext_info'] }),
    });
    for (const args of [
      { customer_name: 'Eve' },
      { customer: { name: 'Eve' } },
      { ext_info: 'x' },
      { extInfo: 'x' },
      { body: { extInfo: 'x' } },
    ]) {
      await shop.call('order', args);
    }
    resultJson(await shop.call('order'));
    for (const { request } of shop.calls()) expect(request).toEqual({ customer: { name: 'Ann' } });
  });

  test('codecs work in both directions', async () => {
    const values = { values: { normal: 1, urgent: 9 } };
    const mapping = only({
      args: { coupon: { to: 'body.ext_info.coupon', type: 'string' } },
      encode: {
        'body.ext_info': 'json',
        'body.note': 'base64',
        'body.tags': 'csv',
        'body.prio': values,
        'body.due': { date: 'epoch-millis' },
      },
      result: { decode: { 'data.status': values, '**.note': 'base64', 'data.ext_info': 'json' }, select: 'data' },
    });
    const PlaceOrder = ({ prio, note, ext_info }) => ({ success: true, data: { status: prio, note, ext_info } });
    const shop = await openShop(adapter, { mapping, handlers: { PlaceOrder } });
    expect((await shop.tool('order')).inputSchema.properties.note.description ?? '').not.toMatch(/base64/i);
    const args = {
      customer_name: 'Ann',
      coupon: 'X1',
      note: 'test é',
      tags: ['a', 'b'],
      prio: 'urgent',
      due: '2025-01-01T00:00:00Z',
    };
    expect(resultJson(await shop.call('order', args))).toEqual({
      status: 'urgent',
      note: 'test é',
      ext_info: { coupon: 'X1' },
    });
    expect(shop.calls()[0].request).toEqual({
      customer: { name: 'Ann' },
      ext_info: '{"coupon":"X1"}',
      note: Buffer.from('test é').toString('base64'),
      tags: 'a,b',
      prio: 9,
      due: '1735689600000',
    });
  });

  test('the json codec on bytes holds the JSON text itself', async () => {
    const mapping = only({
      args: { note: { to: 'body.note', type: 'json' } },
      encode: { 'body.note': 'json' },
      result: { decode: { 'data.note': 'json' }, select: 'data.note' },
    });
    const shop = await openShop(adapter, { mapping, handlers: { PlaceOrder: ({ note }) => ({ data: { note } }) } });
    expect(resultJson(await shop.call('order', { customer_name: 'Ann', note: { a: [1] } }))).toEqual({ a: [1] });
    expect(atob(shop.calls()[0].request.note)).toBe('{"a":[1]}');
  });

  test('an envelope gives its data, redacted, or a tool error', async () => {
    const defaults = { result: { ok: 'success', error: '{code: error_code}', select: 'data', redact: ['phone'] } };
    const PlaceOrder = ({ gift }) =>
      gift ? { success: false, error_code: 'E42' } : { success: true, data: { id: 'o1', phone: '555-0100' } };
    const shop = await openShop(adapter, { mapping: only({}, { defaults }), handlers: { PlaceOrder } });
    const result = await shop.call('order', { customer_name: 'Ann' });
    expect(resultJson(result).id).toBe('o1');
    expect(JSON.stringify(result)).not.toContain('555-0100');
    expect(errorText(await shop.call('order', { customer_name: 'Ann', gift: true }))).toContain('{"code":"E42"}');
  });

  test('a published output schema accepts the real reply', async () => {
    const PlaceOrder = () => ({ success: true, data: { id: 'o1', account_id: '9007199254740993', status: 1 } });
    const shop = await openShop(adapter, { mapping: only({ result: { schema: true } }), handlers: { PlaceOrder } });
    expect((await shop.tool('order')).outputSchema.properties).toHaveProperty('data');
    expect((await shop.call('order', { customer_name: 'Ann' })).structuredContent).toEqual(PlaceOrder());
  });

  test('a long result is cut, stays JSON and says so', async () => {
    const ListOrders = () => ({ rows: Array.from({ length: 1000 }, (_, i) => ({ id: `order-${i}` })), next: '' });
    const shop = await openShop(adapter, {
      mapping: only({ operation: 'ListOrders', result: { maxChars: 500 } }),
      handlers: { ListOrders },
    });
    const result = await shop.call('order');
    expect(result.content[0].text.length).toBeLessThanOrEqual(500);
    expect(resultJson(result).rows[0]).toEqual({ id: 'order-0' });
    expect(result.content[1].text).toMatch(/1,?000/);
  });
});

test('a mapping may name protobuf fields in either spelling', async () => {
  const mapping = only({
    args: { account: 'body.accountId' },
    fixed: { 'body.extInfo': { a: 1 } },
    encode: { 'body.ext_info': 'json' },
    result: { decode: { 'data.extInfo': 'json' }, select: 'data' },
  });
  const shop = await openShop(GRPC, {
    mapping,
    handlers: { PlaceOrder: ({ ext_info, account_id }) => ({ data: { ext_info, account_id } }) },
  });
  expect(resultJson(await shop.call('order', { customer_name: 'Ann', account: '5' }))).toEqual({
    ext_info: { a: 1 },
    account_id: '5',
  });
});
