import { describe, expect, test } from 'vitest';
import { ejectAndBuild, startEjected } from '../../commands/eject/ejected.mjs';
import { resultJson, runCli } from '../../support/cli.mjs';
import { ADAPTERS, errorText, eventually, hang, inThisRun, openShop, Refusal } from './shop.mjs';

const LONG = '9007199254740993';
const ROWS = [
  { id: 'o1', phone: '555-0101', account_id: LONG },
  { id: 'o2', phone: '555-0102', account_id: '7' },
];
const RUNNING = { id: 'e1', state: 'RUNNING', percent: 50 };
const DONE = { id: 'e1', state: 'DONE', percent: 100 };

const list = { name: 'list', operation: 'ListOrders', readOnly: true, result: { select: 'rows', redact: ['phone'] } };
const again = {
  name: 'again',
  operation: 'PlaceOrder',
  each: 'steps.list',
  max: 2,
  fixed: { 'body.account_id': { from: 'item.account_id' }, 'body.tags': { from: 'item.phone' } },
  result: { select: 'data.id' },
};
const save = {
  name: 'save',
  operation: 'StartExport',
  when: 'args.save',
  fixed: { 'body.id': { from: 'steps.list[0].id' } },
  wait: {
    operation: 'GetExport',
    with: { 'body.id': { from: 'reply.id' } },
    until: "state == 'DONE'",
    progress: 'percent',
    total: 100,
    every: '20ms',
  },
};
const last = {
  name: 'last',
  operation: 'PlaceOrder',
  when: 'steps.save',
  fixed: { 'body.tags': { from: 'steps.save.state' } },
};
const mapping = {
  include: [],
  tools: {
    repeat: {
      args: { name: { to: ['again.body.customer.name', 'last.body.customer.name'] }, save: { default: false } },
      steps: [list, again, save, last],
      result: { select: '{placed: steps.again, saved: steps.save.state}' },
    },
  },
};
const ANN = { name: 'Ann' };
const SAVING = { ...ANN, save: true };
const PLACED = ['for [redacted]', 'for [redacted]'];

describe.each(inThisRun(ADAPTERS, 2))('$name', (adapter) => {
  const open = (handlers, more) =>
    openShop(adapter, {
      handlers: {
        ListOrders: () => ({ rows: ROWS }),
        PlaceOrder: ({ tags }) => ({ success: true, data: { id: `for ${tags}` } }),
        StartExport: () => RUNNING,
        GetExport: () => DONE,
        ...handlers,
      },
      mapping,
      ...more,
    });
  const writesOf = (shop) =>
    shop
      .calls()
      .flatMap(({ method, request }) => ({ PlaceOrder: request.tags, StartExport: request.id })[method] ?? []);

  test('steps pass on exact and hidden values, and a skipped one is null', async () => {
    const shop = await open();
    expect(errorText(await shop.call('repeat'))).toMatch(/^Nothing was sent.*name: is required/s);
    expect(shop.calls()).toEqual([]);
    expect(resultJson(await shop.call('repeat', ANN))).toEqual({ placed: PLACED, saved: null });
    expect(shop.calls('PlaceOrder').map(({ request }) => request)).toMatchObject([
      { customer: ANN, account_id: LONG, tags: '555-0101' },
      { customer: ANN, account_id: '7', tags: '555-0102' },
    ]);
    expect(shop.calls()).toHaveLength(3);
  });

  test('a failure names its step and the writes that went through', async () => {
    const shop = await open({
      PlaceOrder({ tags }, { count }) {
        if (count === 2) throw new Refusal('missing', `nobody has ${tags}`);
        return { success: true };
      },
    });
    const text = errorText(await shop.call('repeat', SAVING));
    expect(text).toMatch(/^Step again \(item 2\) failed: .*nobody has \[redacted\].*went through.*: again\.$/s);
    expect(text).toContain(adapter.notFound);
    expect(shop.calls('StartExport')).toEqual([]);
  });

  test('progress runs on through the steps', async () => {
    let task = RUNNING;
    const shop = await open({ GetExport: () => task });
    const { result, progress } = shop.watch('repeat', SAVING);
    await eventually(() => expect(progress).toContainEqual({ progress: 2.5, total: 4, message: 'save' }));
    task = DONE;
    expect(resultJson(await result)).toEqual({ placed: PLACED, saved: 'DONE' });
    const figures = progress.map((update) => update.progress);
    expect([figures[0], figures]).toEqual([0, [...new Set(figures)].sort((a, b) => a - b)]);
  });

  test('a cancellation stops the step, and runs no later one', async () => {
    const shop = await open({ GetExport: hang });
    const { cancel } = shop.watch('repeat', SAVING);
    await eventually(() => expect(shop.calls('GetExport')).toHaveLength(1));
    await cancel();
    if (!adapter.lacksAbort) await eventually(() => expect(shop.calls('GetExport')[0].aborted).toBe(true));
    resultJson(await shop.call('repeat', ANN));
    expect(writesOf(shop)).toEqual(['555-0101', '555-0102', 'o1', '555-0101', '555-0102']);
  });

  test('a handle resumes the remaining steps, and repeats none however often it is used', async () => {
    let task = RUNNING;
    const shop = await open({ GetExport: () => task }, { server: { handleAfter: '200ms' } });
    const first = resultJson(await shop.call('repeat', SAVING));
    expect(first).toMatchObject({ status: 'running', handle: expect.any(String) });
    task = DONE;
    for (const _use of ['first', 'second']) {
      let state = first;
      while (state.handle) state = resultJson(await shop.call('wait_for_job', { handle: state.handle }));
      expect(state).toEqual({ placed: PLACED, saved: 'DONE' });
    }
    expect(writesOf(shop)).toEqual(['555-0101', '555-0102', 'o1', 'DONE']);
    expect(shop.calls('ListOrders')).toHaveLength(1);
  });

  test('--dry-run shows what is known, marks what is not, and sends nothing', async () => {
    const shop = await open();
    const { code, stdout } = await runCli(['call', 'repeat', '--dry-run', '--args', JSON.stringify(ANN)], shop);
    expect(stdout).toMatch(
      /Step 2: again, for each item of steps.list\n# Not known yet: body.account_id, from item.account_id.*Ann.*(<|&lt;)item.phone.*Step 3: save, only when args.save/s,
    );
    expect([code, shop.calls()]).toEqual([0, []]);
  });

  test('ejected steps send and answer the same', async () => {
    const shop = await open();
    const { folder } = await ejectAndBuild([], shop);
    const clients = [shop.client, await startEjected(folder)];
    const outcomes = [];
    for (const client of clients) {
      const before = shop.calls().length;
      const result = resultJson(await client.callTool({ name: 'repeat', arguments: SAVING }));
      outcomes.push({
        result,
        sent: shop
          .calls()
          .slice(before)
          .map(({ method, request }) => ({ method, request })),
      });
    }
    expect(outcomes[1]).toEqual(outcomes[0]);
    expect(outcomes[1].sent).toHaveLength(6);
  });
});
