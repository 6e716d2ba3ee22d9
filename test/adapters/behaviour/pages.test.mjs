import { describe, expect, test } from 'vitest';
import { resultJson } from '../../support/cli.mjs';
import { ADAPTERS, inThisRun, openShop } from './shop.mjs';

const ORDERS = Array.from({ length: 7 }, (_, i) => ({ id: `o${i}` }));
const PAGE_SIZE = 3;

function ListOrders({ cursor, page, offset }) {
  const start = page ? (page - 1) * PAGE_SIZE : Number(cursor ?? offset ?? 0);
  const end = start + PAGE_SIZE;
  return { rows: ORDERS.slice(start, end), next: end < ORDERS.length ? String(end) : '' };
}

const BY_CURSOR = { items: 'rows', next: 'next', into: 'body.cursor' };

describe.each(inThisRun(ADAPTERS, 4))('$name', (adapter) => {
  const open = (paginate, handler = ListOrders) =>
    openShop(adapter, {
      handlers: { ListOrders: handler },
      mapping: { tools: { orders: { operation: 'ListOrders', paginate } } },
    });

  test("a caller's select reads the joined pages, and is not sent", async () => {
    const shop = await open(BY_CURSOR);
    expect((await shop.tool('orders')).inputSchema.properties.result_select.description).toContain('[].id');
    expect(resultJson(await shop.call('orders', { result_select: '[-2:].id' }))).toEqual(['o5', 'o6']);
    expect(JSON.stringify(shop.calls())).not.toContain('select');
  });

  test.each([
    ['cursor', BY_CURSOR],
    ['page', { items: 'rows', by: 'page', into: 'body.page' }],
    ['offset', { items: 'rows', by: 'offset', into: 'body.offset' }],
  ])('pages are joined by %s, with progress', async (_name, paginate) => {
    const shop = await open(paginate);
    const { result, progress } = shop.watch('orders');
    expect(resultJson(await result)).toEqual(ORDERS);
    expect(progress.length).toBeGreaterThan(0);
  });

  test('past `max`, the note tells how to go on, and no item is lost or repeated', async () => {
    const shop = await open({ ...BY_CURSOR, max: 4 });
    const first = await shop.call('orders');
    expect(resultJson(first)).toEqual(ORDERS.slice(0, 4));
    const [, page_cursor] = /page_cursor\W+?"([^"]+)"/.exec(first.content[1].text);
    expect(resultJson(await shop.call('orders', { page_cursor }))).toEqual(ORDERS.slice(4));
  });

  test('a repeated cursor ends the paging', async () => {
    const shop = await open(BY_CURSOR, (_request, { count }) => ({ rows: [{ id: `o${count}` }], next: 'same' }));
    expect(resultJson(await shop.call('orders'))).toEqual([{ id: 'o1' }, { id: 'o2' }]);
  });
});
