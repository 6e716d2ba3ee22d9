import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { resultJson } from '../../support/cli.mjs';
import { errorText, eventually, inThisRun, openShop, Refusal, STREAM_KINDS } from './shop.mjs';

const events = (...numbers) => numbers.map((n) => ({ n, kind: n % 2 ? 'odd' : 'even' }));
const noteOf = ({ content }) => content[1]?.text;

function* endless() {
  for (let n = 1; ; n++) yield* events(n);
}

async function* oneThenSilence(_request, { cancelled }) {
  yield* events(1);
  await cancelled;
}

describe.each(inThisRun(STREAM_KINDS, 0))('$name', (adapter) => {
  const open = (Events, tool, more) =>
    openShop(adapter, {
      handlers: { Events },
      mapping: { tools: { events: { operation: 'Events', ...tool } } },
      ...more,
    });
  const expectAborted = (shop) => eventually(() => expect(shop.calls('Events').at(-1).aborted).toBe(true));

  test('messages become progress as they happen, and the result lists them', async () => {
    const gate = new EventTarget();
    const opened = once(gate, 'open');
    async function* Events() {
      yield { n: 1, left: '30' };
      await opened;
      yield { n: 2, left: '0' };
    }
    const shop = await open(Events, {
      stream: { remaining: 'left', total: 40, message: 'to_string(n)' },
      result: { select: '[].n' },
    });
    const { result, progress } = shop.watch('events');
    await eventually(() => expect(progress).toContainEqual({ progress: 10, total: 40, message: '1' }));
    gate.dispatchEvent(new Event('open'));
    expect(resultJson(await result)).toEqual([1, 2]);
  });

  test('without a mapping, the result is every message', async () => {
    const shop = await openShop(adapter, { handlers: { Events: () => events(1, 2, 3) } });
    expect(resultJson(await shop.call('shop_events'))).toEqual(events(1, 2, 3));
  });

  test.each([
    ['where and max', { where: "kind == 'even'", max: 2 }, events(2, 4)],
    ['until', { until: 'n == `3`' }, events(1, 2, 3)],
    ['keep: last', { until: 'n == `5000`', keep: 'last' }, events(5000)],
    ['keep: none', { max: 5, keep: 'none' }, []],
  ])('%s ends an endless stream', async (_name, stream, expected) => {
    const shop = await open(endless, { stream });
    expect([resultJson(await shop.call('events'))].flat()).toEqual(expected);
    await expectAborted(shop);
  });

  test('`for` ends a silent stream with what it has, and says so', async () => {
    const shop = await open(oneThenSilence, { stream: { for: '1s' } });
    const result = await shop.call('events');
    expect(resultJson(result)).toEqual(events(1));
    expect(noteOf(result)).toContain('1s');
    await expectAborted(shop);
  });

  test('a very fast endless stream stops at its limit, with a bounded result and thinned progress', async () => {
    const shop = await open(
      endless,
      { stream: { where: 'n > `19990`' } },
      { service: { limits: { streamMessages: 20_000 } } },
    );
    const { result, progress } = shop.watch('events');
    expect(resultJson(await result).at(-1).n).toBe(20_000);
    expect(noteOf(await result)).toContain('limits.streamMessages');
    expect(progress.length).toBeLessThan(1000);
    expect(progress.every((event, i) => i === 0 || event.progress > progress[i - 1].progress)).toBe(true);
    await expectAborted(shop);
  });

  test('an endless stream without any setting ends too, within maxChars', async () => {
    const shop = await open(endless);
    const result = await shop.call('events');
    expect(resultJson(result).slice(0, 2)).toEqual(events(1, 2));
    expect(result.content[0].text.length).toBeLessThanOrEqual(50_000);
    expect(noteOf(result)).toBeDefined();
    await expectAborted(shop);
  });

  test('cancelling the call ends the stream upstream', async () => {
    const shop = await open(oneThenSilence);
    const { progress, cancel } = shop.watch('events');
    await eventually(() => expect(progress).not.toEqual([]));
    await cancel();
    await expectAborted(shop);
  });

  test('a refused or broken stream is a tool error', async () => {
    const Events = (request, context) => {
      if (request.id) throw new Refusal('missing', 'no such feed');
      return oneThenSilence(request, context);
    };
    const shop = await open(Events);
    expect(errorText(await shop.call('events', { id: 'x' }))).toContain('no such feed');
    const { result, progress } = shop.watch('events');
    await eventually(() => expect(progress).not.toEqual([]));
    shop.stopUpstream();
    expect((await result).isError).toBe(true);
  });
});
