// Whatever a Java consumer of a release sends and gets, so does the adapter. The exceptions are listed here.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { UnsentError } from '../../../src/model/errors.js';
import { SAMPLES, withoutNullFields } from '../../adapters/dubbo/samples.mjs';
import { eventually, openDubbo } from '../../adapters/dubbo/support.mjs';
import { askJavaConsumer, compileSamples, RELEASES, startProvider } from './programs.mjs';
import { ARGUMENTS } from './samples.mjs';

const SERVICES = ['Samples', 'Carts', 'Services$Orders', 'Services$Customers', 'Services$Kitchen'];

/** Through a registry, a consumer of 3.2 learns to prefer fastjson2. With a URL it has to be told. */
const CONSUMER_QUERY = { 3.2: '?prefer.serialization=fastjson2,hessian2' };

/**
 * Hessian2 builds these only from 3.3 on. A consumer of 3.2 passes them with fastjson2. One of 2.7 fails too, or has
 * the method run with null.
 */
const BUILT_FROM_3_3 = ['takeMoney', 'takeInvoice', 'takePriced', 'takeSpot', 'takeLine'];
/** Their declared types do not tell what the result holds, so the first call of each finds that out. */
const UNDECLARED = ['undeclaredFluent', 'undeclaredZoned'];
/** These have tests of their own below. */
const APART = [...UNDECLARED, 'optional', 'takeOptional', 'contact'];

/** The results of the methods that a consumer of some releases cannot call, though the adapter can. */
const BEYOND_CONSUMERS = {
  money: { currency: 'EUR', amount: '19.90' },
  spot: { x: 3, label: 'home' },
  sizes: ['LARGE'],
  shirt: { sizes: ['LARGE'] },
  takeSizes: '[Size(LARGE)]',
  takeShirt: 'Shirt{sizes=[Size(LARGE)]}',
};

let samples;
beforeAll(async () => {
  samples = await compileSamples();
});
afterAll(() => samples?.remove());

describe.each(RELEASES)('Dubbo %s', (release) => {
  let provider;
  let oracle;
  beforeAll(async () => {
    provider = await startProvider(samples, release, { services: SERVICES });
    oracle = await askJavaConsumer(samples, release, provider.url + (CONSUMER_QUERY[release] ?? ''));
  });
  afterAll(() => provider?.stop());

  const open = (settings) => openDubbo({ target: provider.url, specs: [samples.api], ...settings });
  const openOrders = () => openDubbo({ target: provider.url });
  const callWithSample = (service, name) => service.call(name, name in ARGUMENTS ? { value: ARGUMENTS[name] } : {});

  test('each sample gives what it gives a Java consumer', async () => {
    const service = await open();
    const apart = release === '3.3' ? APART : [...APART, ...BUILT_FROM_3_3];
    const [ours, theirs] = [{}, {}];
    for (const [name, outcome] of Object.entries(oracle).filter(([name]) => !apart.includes(name))) {
      ours[name] = (await callWithSample(service, name)).body.value;
      theirs[name] = 'error' in outcome ? (BEYOND_CONSUMERS[name] ?? outcome) : outcome.value;
    }
    expect(Object.keys(ours).length).toBeGreaterThan(30);
    expect(ours).toEqual(theirs);
  });

  test.skipIf(release === '3.3').each(BUILT_FROM_3_3)('%s is refused, and does not run with null', async (name) => {
    const { ok, inDoubt, body } = await callWithSample(await open(), name);
    expect([ok, inDoubt]).toEqual([false, false]);
    expect(body.value.remedy).toMatch(/did not run.*Before Dubbo 3.3/);
  });

  test.each(UNDECLARED)('%s says that it ran, and the next call gets its result', async (name) => {
    const service = await open();
    const { ok, inDoubt, body } = await service.call(name, {});
    expect([ok, inDoubt, body.value.remedy]).toEqual([false, true, expect.stringMatching(/call ran.*call it again/)]);
    expect((await service.call(name, {})).body.value).toEqual(oracle[name].value);
  });

  test('an Optional is no success without its value', async () => {
    const service = await open();
    expect((await service.call('optional', {})).body.value.remedy).toContain('The call ran');
    expect((await callWithSample(service, 'takeOptional')).ok).toBe(false);
  });

  test('a field that its getter masks is left out', async () => {
    expect(oracle.contact.value).toEqual({ id: 7, title: 'Dr', name: 'Ann', phone: '555****' });
    expect((await (await open()).call('contact', {})).body.value).toEqual({ id: 7, title: 'Dr', name: 'Ann' });
  });

  test.skipIf(release === '2.7')('a subclass that is on no allow list is refused with the remedy', async () => {
    const { body } = await (await open()).call('takePayment', { value: { voucherPayment: {} } });
    expect(body.value.remedy).toMatch(/did not run.*allow list/);
  });

  test('it takes and gives every kind of value', async () => {
    const service = await openOrders();
    for (const [name, { id, body, result }] of Object.entries(SAMPLES)) {
      const { value } = (await service.call(id, body)).body;
      // On JDK 17, the Hessian2 of 3.2 cannot write a BigInteger.
      if (release === '3.2' && name === 'scalars') expect(value.remedy).toContain('The call ran');
      else expect(withoutNullFields(value), name).toEqual(result);
    }
  });

  test('an exception has its class and message', async () => {
    const message = '库存不足\nat the depot';
    const { body } = await (await openOrders()).call('fail', { message });
    expect(body.value).toEqual({ exception: 'java.lang.IllegalStateException', message });
  });

  test.each([{ version: '9' }, { group: 'other' }])('%j is refused with the keys to check', async (dubbo) => {
    const { inDoubt, body } = await (await open({ dubbo })).call('coded', {});
    expect([inDoubt, body.value.remedy]).toEqual([false, expect.stringContaining('dubbo.version and dubbo.group')]);
  });

  test('after its shutdown notice, a call in flight is answered and no new one is sent', async () => {
    const service = await open();
    const inFlight = service.call('add', { id: 'last', millis: 4000 });
    await eventually(() => expect(provider.added).toEqual(['last']));
    const stopped = provider.stop('SIGTERM');
    const refusal = await eventually(() =>
      service.call('coded', {}).then(
        () => Promise.reject(new Error('it still takes calls')),
        (error) => error,
      ),
    );
    expect([refusal instanceof UnsentError, refusal.reason]).toEqual([true, expect.stringContaining('shutting down')]);
    // Dubbo 2.7 interrupts the method, and answers with that.
    const answer =
      release === '2.7' ? expect.objectContaining({ exception: 'java.lang.InterruptedException' }) : release;
    expect((await inFlight).body.value).toEqual(answer);
    await Promise.all([service.close(), stopped]);
  });
});
