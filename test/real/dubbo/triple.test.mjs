// One provider serves both protocols. oracle.test.mjs holds Dubbo2 to a Java consumer, and this holds Triple to Dubbo2.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { StreamError } from '../../../src/model/errors.js';
import { SAMPLES } from '../../adapters/dubbo/samples.mjs';
import { eventually, JAR, openDubbo, SOURCES } from '../../adapters/dubbo/support.mjs';
import { compileSamples, startProvider } from './programs.mjs';
import { ARGUMENTS } from './samples.mjs';

const SERVICES = ['Samples', 'Carts', 'Feeds', 'Services$Orders', 'Services$Customers', 'Services$Kitchen'];
const token = 'open-sesame';

let samples;
beforeAll(async () => {
  samples = await compileSamples();
});
afterAll(() => samples?.remove());

describe.each(['3.2', '3.3'])('Triple of Dubbo %s', (release) => {
  let provider;
  beforeAll(async () => {
    const properties = { 'dubbo.provider.token': token };
    const services = release === '3.3' ? [...SERVICES, 'Clock'] : SERVICES;
    provider = await startProvider(samples, release, { services, protocols: ['tri', 'dubbo'], properties });
  });
  afterAll(() => provider?.stop());

  const open = ({ protocol = 'tri', specs = [samples.api, samples.feeds], ...dubbo } = {}) =>
    openDubbo({ target: `${protocol}://127.0.0.1:${provider.ports[protocol]}`, specs, dubbo: { token, ...dubbo } });
  const ticks = async (wish, options) => (await open()).call('ticks', { wish }, options);
  const expectCancelled = (id) => eventually(() => expect(provider.cancelled).toContain(id));

  /** A failure is compared by what it says of the method. A result whose form has to be learnt comes at the second call. */
  async function outcomesOf(service, calls) {
    const outcomes = {};
    for (const [name, id, args] of calls) {
      if (name.startsWith('undeclared')) await service.call(id, args);
      const { ok, body, inDoubt } = await service.call(id, args);
      outcomes[name] = ok ? { value: body.value } : { inDoubt };
    }
    return outcomes;
  }

  async function expectAsDubbo2(specs, calls) {
    const [triple, dubbo2] = [await open({ specs }), await open({ specs, protocol: 'dubbo' })];
    const outcomes = await outcomesOf(triple, calls);
    expect(outcomes).toEqual(await outcomesOf(dubbo2, calls));
    expect(Object.values(outcomes).filter((each) => 'value' in each).length).toBeGreaterThan(calls.length * 0.7);
  }

  test('each sample gives what it gives over Dubbo2', async () => {
    // That one throws, which has a test of its own below.
    const names = (await open()).operations.flatMap(
      ({ id }) => /SampleService\/(?!takeOptional)(\w+)$/.exec(id)?.[1] ?? [],
    );
    const calls = names.map((name) => [name, name, name in ARGUMENTS ? { value: ARGUMENTS[name] } : {}]);
    await expectAsDubbo2([samples.api], calls);
    await expectAsDubbo2(
      [JAR, SOURCES],
      Object.entries(SAMPLES).map(([name, { id, body }]) => [name, id, body]),
    );
  });

  test('an exception has its class and message, unless the provider cannot send it', async () => {
    const message = '库存不足 100%';
    const { body, inDoubt } = await (await open({ specs: [JAR, SOURCES] })).call('fail', { message });
    if (release === '3.3') expect(body.value).toEqual({ exception: 'java.lang.IllegalStateException', message });
    else expect([inDoubt, body.value.remedy]).toEqual([true, expect.stringContaining('--add-opens')]);
  });

  test('an exception that the provider cannot send does not fail the next call', async () => {
    for (let round = 0; round < 20; round++) {
      // A service learns from this failure, so each round needs its own.
      const service = await open();
      expect((await service.call('undeclaredZoned', {})).inDoubt).toBe(true);
      expect((await service.call('add', { id: 'next', millis: 0 })).body.value).toBe(release);
    }
  });

  test('attachments keep their case, and come back as headers', async () => {
    const { body, headers } = await (await open()).call(
      'attachment',
      { name: 'traceId' },
      { header: { traceId: 'a b' } },
    );
    expect([body.value, headers]).toEqual(['a b', { seen: 'a b' }]);
  });

  test('a service or a method that is not there did not run', async () => {
    const service = await open();
    const outcomeWith = async (name, body, change) => {
      Object.assign(service.operation(name).method, change);
      const { inDoubt, body: reply } = await service.call(name, body);
      return [inDoubt, /has no such (\w+)/.exec(reply.value.remedy)?.[1]];
    };
    expect(await outcomeWith('coded', {}, { name: 'gone' })).toEqual([false, 'method']);
    expect(await outcomeWith('takeSizes', { value: [] }, { name: 'gone' })).toEqual([false, 'method']);
    expect(await outcomeWith('money', {}, { service: 'com.acme.Gone' })).toEqual([false, 'service']);
  });

  test('a version that is not there does not run another', async () => {
    const { inDoubt, body } = await (await open({ version: '9.0' })).call('coded', {});
    expect([inDoubt, body.value.remedy]).toEqual([false, expect.stringContaining('dubbo.version')]);
  });

  // Dubbo 3.2 leaves such a call unanswered.
  test.skipIf(release === '3.2')('a wrong token is refused, and is not shown', async () => {
    const { inDoubt, body } = await (await open({ token: 'mistaken' })).call('coded', {});
    expect([inDoubt, body.value.remedy]).toEqual([false, expect.stringContaining('dubbo.token')]);
    expect(body.value.cause).not.toContain('mistaken');
  });

  test('a stream gives its messages in order, without private fields', async () => {
    const messages = [];
    for await (const each of (await ticks({ id: 'all', count: 3000, ending: 'complete' })).body.messages)
      messages.push(each);
    expect(messages).toEqual(Array.from({ length: 3000 }, (_, index) => ({ n: index + 1 })));
  });

  test.skipIf(release === '3.2')('a stream may have no request', async () => {
    const messages = [];
    for await (const each of (await (await open()).call('chimes', {})).body.messages) messages.push(each);
    expect(messages).toEqual(['ding']);
  });

  test('a stream that fails says so after its messages', async () => {
    const messages = (await ticks({ id: 'dry', count: 1, ending: 'fail' })).body.messages[Symbol.asyncIterator]();
    expect((await messages.next()).value).toEqual({ n: 1 });
    const error = await messages.next().catch((thrown) => thrown);
    expect([error instanceof StreamError, error.body]).toEqual([true, { cause: 'the feed ran dry' }]);
  });

  test('the provider is told when a stream is left, and when a call is cancelled', async () => {
    for await (const _ of (await ticks({ id: 'left', count: 1, ending: 'wait' })).body.messages) break;
    await expectCancelled('left');
    const stop = new AbortController();
    const held = (await open()).call('hold', { id: 'held' }, { signal: stop.signal });
    await eventually(() => expect(provider.added).toContain('held'));
    stop.abort(new Error('enough'));
    await expect(held).rejects.toThrow('enough');
    await expectCancelled('held');
  });

  test('hundreds of cancellations neither stall other calls nor cost them their connection', async () => {
    const service = await open();
    const messages = (await service.call('ticks', { wish: { id: 'bystander', count: 0, ending: 'wait' } })).body
      .messages;
    const bystander = messages[Symbol.asyncIterator]();
    const waiting = bystander.next();
    for (let count = 0; count < 250; count++) {
      const { body } = await service.call('ticks', { wish: { id: 'many', count: 1, ending: 'wait' } });
      for await (const _ of body.messages) break;
    }
    expect(provider.cancelled).not.toContain('bystander');
    await bystander.return();
    expect((await waiting).done).toBe(true);
  });
});
