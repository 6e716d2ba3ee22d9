import { describe, expect, test } from 'vitest';
import { resultJson } from '../../support/cli.mjs';
import { ADAPTERS, errorText, eventually, GRPC, hang, inThisRun, openShop, Refusal } from './shop.mjs';

const WAIT = {
  operation: 'GetExport',
  with: { 'body.id': { from: 'reply.id' } },
  until: "state == 'DONE'",
  failed: "state == 'FAILED'",
  progress: 'percent',
  total: 100,
  every: '20ms',
};
const RUNNING = { id: 'e1', state: 'RUNNING', percent: 40 };
const DONE = { id: 'e1', state: 'DONE', percent: 100 };

/** Each way to wait, as its tool, the method that starts the job, and the one that is polled. */
const WAYS = [
  { way: 'mapped', tool: 'export', starter: 'StartExport', poller: 'GetExport' },
  { way: 'automatic', tool: 'shop_build_report', starter: 'BuildReport', poller: 'PollReport' },
];

describe.each(inThisRun(ADAPTERS, 1))('$name', (adapter) => {
  const open = (poll, more) => {
    const start = () => ({ id: 'e1', state: 'RUNNING' });
    return openShop(adapter, {
      handlers: { StartExport: start, BuildReport: start, GetExport: poll, PollReport: poll },
      mapping: { tools: { export: { operation: 'StartExport', wait: WAIT } } },
      ...more,
    });
  };

  describe.each(WAYS.filter(({ way }) => way === 'mapped' || !adapter.lacksJobs))(
    'a $way wait',
    ({ tool, starter, poller }) => {
      test("reports the service's own percentage, and yields the last poll", async () => {
        let task = RUNNING;
        const shop = await open(() => task);
        const { result, progress } = shop.watch(tool);
        await eventually(() => expect(progress).toContainEqual(expect.objectContaining({ progress: 40, total: 100 })));
        task = DONE;
        expect(resultJson(await result)).toEqual(DONE);
        expect(shop.calls(starter)).toHaveLength(1);
      });

      test('hands over to wait_for_job when it takes long', async () => {
        let task = RUNNING;
        const shop = await open(() => task, { server: { handleAfter: '200ms' } });
        let state = resultJson(await shop.call(tool));
        expect(state).toMatchObject({ status: 'running', handle: expect.any(String) });
        task = DONE;
        while (state.handle) state = resultJson(await shop.call('wait_for_job', { handle: state.handle }));
        expect(state).toEqual(DONE);
        expect(shop.calls(starter)).toHaveLength(1);
        expect(shop.calls('CancelOperation')).toEqual([]);
      });

      test('tries a failed poll again, but never the start', async () => {
        const shop = await open((_request, { count }) => {
          if (count === 1) throw new Refusal('busy', 'later');
          return DONE;
        });
        expect(resultJson(await shop.call(tool))).toEqual(DONE);
        expect(shop.calls().map(({ method }) => method)).toEqual([starter, poller, poller]);
      });

      test('stops polling when it is cancelled', async () => {
        const shop = await open(hang);
        const { cancel } = shop.watch(tool);
        await eventually(() => expect(shop.calls(poller)).toHaveLength(1));
        await cancel();
        if (!adapter.lacksAbort) await eventually(() => expect(shop.calls(poller)[0].aborted).toBe(true));
        if (adapter === GRPC && poller === 'PollReport') {
          await eventually(() => expect(shop.calls('CancelOperation')).toMatchObject([{ request: { name: 'r1' } }]));
        }
        resultJson(await shop.call('shop_place_order', { customer_name: 'Ann' }));
        expect(shop.calls(poller)).toHaveLength(1);
      });
    },
  );

  test('a job that fails is a tool error', async () => {
    const shop = await open(() => ({ id: 'e1', state: 'FAILED' }));
    expect(errorText(await shop.call('export'))).toContain('FAILED');
    expect(shop.calls('GetExport')).toMatchObject([{ request: { id: 'e1' } }]);
  });

  test.skipIf(adapter.lacksJobs)('`wait: false` gives the first reply', async () => {
    const shop = await open(() => DONE, { mapping: { tools: { report: { operation: 'BuildReport', wait: false } } } });
    expect(JSON.stringify(resultJson(await shop.call('report')))).toContain('RUNNING');
    expect(shop.calls('PollReport')).toEqual([]);
  });
});
