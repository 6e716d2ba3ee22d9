import { expect, test } from 'vitest';
import { hessianFault, hessianReply, startHessianServer } from '../../support/dubbo-server.mjs';
import { decode } from '../../support/dubbo-wire.mjs';
import { LINE } from './samples.mjs';
import { openHessian } from './support.mjs';

async function start(answer, path = '/remoting/Billing', settings = {}) {
  const server = await startHessianServer(answer);
  return { server, service: await openHessian({ target: server.url + path, ...settings }) };
}

test('a call is a POST of typed objects, and an overload has its mangled name', async () => {
  const { server, service } = await start(undefined, '/remoting/Billing?tenant=a');
  await service.call('charge(long,java.math.BigDecimal)', { account: 1, amount: '2.50' });
  await service.call('charge(com.acme.model.Order$Line,java.util.Date,int[])', { line: LINE });
  await service.call('invoice', { order: { isArchived: true, status: 'PAID', total: '1.10' } });
  expect(server.calls.map(({ name }) => name)).toEqual([
    'charge_long_BigDecimal',
    'charge_Order$Line_date_[int',
    'invoice',
  ]);
  const { method, url, headers, bytes } = server.calls[2];
  expect([method, url, headers['content-type']]).toEqual([
    'POST',
    '/remoting/Billing?tenant=a',
    'x-application/hessian',
  ]);
  expect(decode(bytes.subarray(4), true)[2]).toMatchObject({
    $class: 'com.acme.model.Order',
    $: {
      isArchived: { $: true },
      status: { $class: 'com.acme.model.Status', $: { name: 'PAID' } },
      total: { $class: 'java.math.BigDecimal' },
    },
  });
});

test('query fields and cookies that are added for a gateway go along', async () => {
  const { server, service } = await start(undefined, '/remoting/Billing?tenant=a');
  await service.call('invoice', { order: {} }, { query: { site: 'a&b' }, cookie: { desk: 4 } });
  expect(server.calls[0]).toMatchObject({
    url: '/remoting/Billing?tenant=a&site=a%26b',
    headers: { cookie: 'desk=4' },
  });
});

test('typed objects in a reply become plain JSON', async () => {
  const fields = {
    status: { $class: 'com.acme.model.Status', $: { name: 'PAID' } },
    total: { $class: 'java.math.BigDecimal', $: { value: '1.10' } },
  };
  const { service } = await start(() => hessianReply({ $class: 'com.acme.model.Order', $: fields }));
  expect(await service.call('invoice', { order: {} })).toMatchObject({
    ok: true,
    code: 200,
    body: { value: { status: 'PAID', total: '1.10' } },
  });
});

test.each([
  [
    'an exception',
    hessianFault('ServiceException', 'no funds', 'com.acme.Declined'),
    { body: { value: { exception: 'com.acme.Declined', message: 'no funds' } } },
  ],
  [
    'a missing method',
    hessianFault('NoSuchMethodException', 'no invoice'),
    { body: { value: { remedy: expect.stringContaining('did not run') } } },
  ],
  ['an error page', { status: 503, body: 'Busy\n\tat a.B.c(B.java:1)' }, { transient: true, body: { text: 'Busy' } }],
])('%s is a reply that failed', async (_name, answer, expected) => {
  const { service } = await start(() => answer);
  expect(await service.call('invoice', { order: {} })).toMatchObject({ ok: false, ...expected });
});

test.each([
  ['<html>', /is not Hessian/],
  ['r\x01\x00Nz', /Hessian 1/],
  ['H\x02\x00RH', /not valid Hessian/],
])('the reply %j is explained', async (body, message) => {
  const { service } = await start(() => ({ body }));
  await expect(service.call('invoice', { order: {} })).rejects.toThrow(message);
});

test('the interface is the one that the URL is named after, or the config names', async () => {
  expect((await start(undefined, '/hessian/order-service')).service.title).toBe('OrderService');
  expect((await start(undefined, '/rpc', { dubbo: { interfaces: ['Billing'] } })).service.title).toBe('Billing');
  await expect(start(undefined, '/rpc')).rejects.toThrow(/serves one interface, and this definition has 4/);
});

test('keys that only Dubbo has are refused', async () => {
  await expect(start(undefined, undefined, { dubbo: { version: '1' } })).rejects.toThrow(/dubbo.version has no effect/);
});
