// Classes as teams write them. test/real/dubbo has their sources, and holds the same calls to real providers.
import { describe, expect, test } from 'vitest';
import { subjectOf } from '../../../src/adapters/dubbo/method-operation.js';
import { oldAutomaticNames } from '../../../src/tools/old-names.js';
import { hessianReply, startHessianServer, startProvider } from '../../support/dubbo-server.mjs';
import { decode, resultFrame } from '../../support/dubbo-wire.mjs';
import { fixture, openDubbo, openHessian } from './support.mjs';

const specs = [fixture('sample-api.jar')];
const classOf = (name) => `com.acme.sample.Beans$${name}`;
const object = (name, fields) => ({ $class: classOf(name), $: fields });

async function start(result = null) {
  const provider = await startProvider((call) => resultFrame(typeof result === 'function' ? result(call) : result));
  const service = await openDubbo({ target: provider.target, specs });
  /** The argument as it was sent, plain and with its classes. */
  const send = async (method, value) => {
    await service.call(method, { value });
    const { args, body } = provider.calls.at(-1);
    return { plain: args[0], typed: decode(body, true)[7].$[0] };
  };
  return { provider, service, send };
}

describe('a result', () => {
  test.each([
    ...['fluent', 'fluentInBox', 'meeting', 'calendar', 'failed', 'checked', 'spot', 'profile'].map((name) => [
      name,
      'raw.return',
    ]),
    ...['coded', 'money', 'shirt', 'payment', 'undeclaredFluent'].map((name) => [name, 'true']),
  ])('of %s is asked for with generic=%s', async (method, generic) => {
    const { provider, service } = await start();
    await service.call(method, {});
    expect(provider.calls[0].attachments.generic).toBe(generic);
  });

  test.each([
    ['fluent', object('Fluent', { name: 'Ann', passwordHash: 'x', addedLater: 'x' }), { name: 'Ann' }],
    ['fluent', { $class: 'com.acme.impl.Proxy', $: { name: 'Ann', session: 'x' } }, { name: 'Ann' }],
    ['contact', object('Contact', { id: 7, title: 'Dr', phone: '5550123' }), { id: 7, title: 'Dr' }],
    ['failed', object('Outcome', { error: 'no', payload: null }), { error: 'no', data: null }],
    ['optional', { class: 'java.util.Optional', present: false, empty: true }, null],
  ])('of %s has only what a consumer could read of %j', async (method, result, shown) => {
    const { service } = await start(result);
    expect((await service.call(method, {})).body.value).toEqual(shown);
  });

  test('over Hessian has no private field either', async () => {
    const { url } = await startHessianServer(() => hessianReply(object('Fluent', { name: 'Ann', passwordHash: 'x' })));
    const service = await openHessian({ target: `${url}/SampleService`, specs });
    expect((await service.call('fluent', {})).body.value).toEqual({ name: 'Ann' });
  });

  test('that came empty is a failure, and is asked for as objects from then on', async () => {
    const { service } = await start(({ attachments }) =>
      attachments.generic === 'true' ? { class: classOf('Fluent') } : object('Fluent', { name: 'Ann' }),
    );
    expect(await service.call('undeclaredFluent', {})).toMatchObject({ ok: false, inDoubt: true });
    expect((await service.call('undeclaredFluent', {})).body.value).toEqual({ name: 'Ann' });
  });
});

describe('an argument', () => {
  test('holds generic beans in a list as objects, with the defaults of their fields', async () => {
    const { send } = await start();
    const { plain, typed } = await send('takeDrafts', [{ id: 'D1' }]);
    expect(typed[0].$class).toBe(classOf('Draft'));
    expect(plain).toEqual([
      { id: 'D1', copies: 1000, limit: 5e9, signed: true, size: { name: 'LARGE' }, fee: { value: '0' }, tags: [] },
    ]);
    await expect(send('takeDrafts', [{}])).rejects.toMatchObject({ path: ['body', 'value', 0, 'id'] });
  });

  test('is an object only if its constructor may refuse null', async () => {
    const { service, send } = await start();
    expect(service.bean('takeMoney').required).toEqual(['currency', 'amount']);
    expect((await send('takeMoney', { currency: 'EUR' })).typed.$class).toBe(classOf('Money'));
    expect((await send('takePlain', { note: 'a' })).plain).toEqual({ class: classOf('Plain'), note: 'a' });
  });

  test('is a subclass if the key of one is given, and has its inherited fields in one place only', async () => {
    const { service, send } = await start();
    const { properties } = service.bean('takePayment');
    expect(Object.keys(properties)).toEqual(['cents', 'cardPayment', 'voucherPayment']);
    expect(Object.keys(service.open(properties.cardPayment).properties)).toEqual(['lastDigits']);
    expect((await send('takePayment', { cents: 5 })).plain).toEqual({ class: classOf('Payment'), cents: 5 });
    expect((await send('takePayment', { cents: 5, cardPayment: { lastDigits: '42' } })).plain).toEqual({
      class: classOf('CardPayment'),
      cents: 5,
      lastDigits: '42',
    });
    await expect(send('takePayment', { cardPayment: { cents: 5 } })).rejects.toThrow(/no such field/);
    await expect(send('takePayment', { cardPayment: {}, voucherPayment: {} })).rejects.toThrow(/at most one/);
  });

  test('that is a subclass of a map has its class', async () => {
    const { provider, send } = await start();
    await send('takeFilter', { sku: 'TEA' });
    expect(provider.calls[0].body.includes(classOf('Filter'), provider.calls[0].body.indexOf('[object'))).toBe(true);
  });

  test('that a generic invocation cannot make goes to the method itself', async () => {
    const { provider, service } = await start();
    await service.call('takeSizes', { value: ['LARGE'] });
    const [, , , method, descriptor, set, attachments] = decode(provider.calls[0].body);
    expect([method, descriptor, set.objects]).toEqual(['takeSizes', 'Ljava/util/EnumSet;', [{ name: 'LARGE' }]]);
    expect(attachments).not.toHaveProperty('generic');
  });
});

describe('the I of an interface', () => {
  test('is no word of a name, though the old name is remembered', async () => {
    const { operations } = await openDubbo({ specs, dubbo: { interfaces: ['ICartService'] } });
    expect(operations[0].nameWords).toBe('Cart add');
    expect([...oldAutomaticNames(operations, 'dubbo', '', []).values()]).toEqual([['i_cart_add']]);
  });

  test.each([
    ['a.IPService', [], 'IP'],
    ['a.InvoiceService', [], 'Invoice'],
    ['a.ICartService', ['b.CartService'], 'ICart'],
  ])('stays in %s beside %j', (name, others, subject) => {
    expect(subjectOf(name, [name, ...others])).toBe(subject);
  });
});
