import { describe, expect, test } from 'vitest';
import { resultJson } from '../../support/cli.mjs';
import { ADAPTERS, errorText, eventually, hang, inThisRun, openShop, Refusal } from './shop.mjs';

const ANN = { customer_name: 'Ann' };

describe.each(inThisRun(ADAPTERS, 0))('$name', (adapter) => {
  test('a silent call gets a heartbeat, and cancelling it aborts the request', async () => {
    const shop = await openShop(adapter, { handlers: { PlaceOrder: hang } });
    const { progress, cancel } = shop.watch('shop_place_order', ANN);
    await eventually(() => expect([progress.length > 0, shop.calls().length]).toEqual([true, 1]));
    await cancel();
    if (!adapter.lacksAbort) await eventually(() => expect(shop.calls()[0].aborted).toBe(true));
  });

  test('a timeout is a tool error that names the setting', async () => {
    const mapping = { tools: { order: { operation: 'PlaceOrder', timeout: '300ms' } } };
    const shop = await openShop(adapter, { handlers: { PlaceOrder: hang }, mapping });
    expect(errorText(await shop.call('order', ANN))).toMatch(/300ms.*timeout/s);
  });

  test('only an idempotent call is retried', async () => {
    const PlaceOrder = (_request, { count }) => {
      if (count < 3) throw new Refusal('busy', 'later');
      return { success: true };
    };
    const shop = await openShop(adapter, {
      handlers: { PlaceOrder },
      mapping: { tools: { once: { operation: 'PlaceOrder' }, again: { operation: 'PlaceOrder', idempotent: true } } },
      service: { retry: { attempts: 3, backoff: '10ms' } },
    });
    expect(errorText(await shop.call('once', ANN))).toContain('later');
    expect(shop.calls()).toHaveLength(1);
    expect(resultJson(await shop.call('again', ANN))).toEqual({ success: true });
  });

  test('a reply past its limit is refused by name', async () => {
    const PlaceOrder = () => ({ error_code: 'x'.repeat(5000) });
    const shop = await openShop(adapter, { handlers: { PlaceOrder }, service: { limits: { replyBytes: 1000 } } });
    expect(errorText(await shop.call('shop_place_order', ANN))).toContain('limits.replyBytes');
  });

  test('an upstream that is down gives a tool error, and the server lives on', async () => {
    const shop = await openShop(adapter);
    shop.stopUpstream();
    expect(errorText(await shop.call('shop_place_order', ANN))).toContain('127.0.0.1');
    expect(await shop.tool('shop_place_order')).toBeDefined();
  });

  test('concurrent calls each get their own reply', async () => {
    const shop = await openShop(adapter, {
      handlers: { PlaceOrder: ({ customer }) => ({ data: { id: customer.name } }) },
    });
    const names = Array.from({ length: 100 }, (_, i) => `c${i}`);
    const results = await Promise.all(names.map((customer_name) => shop.call('shop_place_order', { customer_name })));
    expect(results.map((result) => resultJson(result).data.id)).toEqual(names);
  });
});
