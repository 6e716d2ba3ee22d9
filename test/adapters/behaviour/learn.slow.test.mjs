import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { runCli } from '../../support/cli.mjs';
import { ADAPTERS, openShop } from './shop.mjs';

const ORDERS = Array.from({ length: 5 }, (_, i) => ({ id: `o${i}` }));

function ListOrders({ cursor }) {
  const start = Number(cursor || 0);
  return { rows: ORDERS.slice(start, start + 3), next: start === 0 ? '3' : '' };
}

describe.each(ADAPTERS)('$name', (adapter) => {
  test('learn finds the cursor, and test holds the tool to it without the service', async () => {
    const { cwd, calls, stopUpstream } = await openShop(adapter, {
      handlers: { ListOrders },
      mapping: { tools: { orders: { operation: 'ListOrders', readOnly: true } } },
    });
    const learned = await runCli(['learn', 'orders', '--yes', '--write'], { cwd });
    const { paginate } = parse(readFileSync(join(cwd, 'mapping.yaml'), 'utf8')).tools.orders;
    expect(paginate, learned.stdout + learned.stderr).toEqual({ items: 'rows', next: 'next', into: 'body.cursor' });
    expect(calls().map(({ method }) => method)).toEqual(['ListOrders', 'ListOrders']);

    await stopUpstream();
    const replies = [{ body: { rows: [{ id: 'a' }], next: 'n' } }, { body: { rows: [{ id: 'b' }] } }];
    const tests = [{ tool: 'orders', replies, sent: "[1].body.cursor == 'n'", result: "[].id == ['a', 'b']" }];
    writeFileSync(join(cwd, 'rpc2mcp.test.yaml'), JSON.stringify({ tests }));
    expect((await runCli(['test'], { cwd })).stdout).toContain('\n1 passed.');
  });
});
