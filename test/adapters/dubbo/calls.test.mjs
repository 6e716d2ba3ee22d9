import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { describe, expect, test } from 'vitest';
import { FieldError, UnavailableError, UnsentError } from '../../../src/model/errors.js';
import { folderWith } from '../../support/cli.mjs';
import { startProvider } from '../../support/dubbo-server.mjs';
import { decode, eventFrame, exceptionFrame, frame, resultFrame, statusFrame } from '../../support/dubbo-wire.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { selfSigned } from '../../wire/certificate.mjs';
import { SAMPLES, withoutNullFields } from './samples.mjs';
import { eventually, fixture, openDubbo, RECORDED } from './support.mjs';

const RETAIL = { version: '1.0.0', group: 'retail', token: 'open-sesame' };
const bytesOf = (base64) => Buffer.from(base64, 'base64');

async function start(answer, settings, options) {
  const provider = await startProvider(answer, options);
  return { provider, service: await openDubbo({ target: provider.target, ...settings }) };
}

/** An answer that waits for `release`. */
function held() {
  let release;
  const released = new Promise((resolve) => {
    release = () => resolve(resultFrame('late'));
  });
  return { release, answer: ({ method }) => (method === 'sleep' ? released : resultFrame('pong')) };
}

describe.each(RECORDED)('with frames of Dubbo $release', ({ calls, failures, attachments, events }) => {
  test('each request is the one that it accepted, and its answer gives plain JSON', async () => {
    let response;
    const { provider, service } = await start(() => response, { dubbo: RETAIL });
    for (const [name, { id, body, result }] of Object.entries(SAMPLES)) {
      response = bytesOf(calls[name].response);
      const reply = await service.call(id, body, { timeoutMs: 60_000 });
      expect(provider.calls.at(-1).body.toString('base64'), name).toBe(calls[name].request);
      expect(withoutNullFields(reply.body.value), name).toEqual(result);
    }
  });

  test('an exception has its class and message, and no stack', async () => {
    const { service } = await start(() => bytesOf(failures.exception));
    const { ok, body } = await service.call('fail', {});
    expect([ok, body.value]).toEqual([false, { exception: 'java.lang.IllegalStateException', message: 'no stock' }]);
  });

  test.each([
    ['no such service', /no such service.*dubbo.version and dubbo.group/],
    ['no such method', /no such method/],
    ['wrong token', /dubbo.token/],
    ['reply too large', /payload limit.*the call did run/],
    ['unreadable request', /could not read the request/],
    ['thread pool exhausted', /did not run. Try again later/],
  ])('%s says what to do', async (name, remedy) => {
    const { service } = await start(() => bytesOf(failures[name]));
    const { ok, body, transient = false } = await service.call('ping', {});
    expect([ok, transient]).toEqual([false, name === 'thread pool exhausted']);
    expect(body.value.remedy).toMatch(remedy);
    expect(body.value.cause).not.toMatch(/\tat |not-the-token|open-sesame/);
  });

  test("the provider's attachments are the reply's headers", async () => {
    const { service } = await start(() => bytesOf(attachments));
    expect((await service.call('ping', {})).headers).toMatchObject({ servedby: '20881' });
  });

  test('after the read-only event, calls in flight finish and no new one is sent', async () => {
    const { answer, release } = held();
    const { provider, service } = await start(answer);
    const inFlight = service.call('sleep', { millis: 1 });
    await eventually(() => expect(provider.calls).toHaveLength(1));
    provider.broadcast(Buffer.concat([bytesOf(events.heartbeat), bytesOf(events.readOnly)]));
    release();
    expect((await inFlight).body.value).toBe('late');
    await expect(service.call('ping', {})).rejects.toThrow(UnsentError);
    expect(provider.calls).toHaveLength(1);
    provider.broadcast(eventFrame('W'));
    await eventually(() => service.call('ping', {}));
  });
});

const REFUSALS = JSON.parse(readFileSync(fixture('recorded/refusals.json'), 'utf8'));

/** Calls a provider that answers with this frame. */
const replyTo = async (response) => (await start(() => response)).service.call('ping', {});

describe.each(Object.entries(REFUSALS))('with frames of Dubbo %s', (_release, frames) => {
  test.each([
    ['no such version', /did not run.*no such service.*dubbo.version/, false],
    ['thread pool exhausted', /did not run. Try again later/, false],
    ['failed getter', /The call ran/, true],
  ])('%s says what happened', async (name, remedy, inDoubt) => {
    const reply = await replyTo(bytesOf(frames[name]));
    expect(reply).toMatchObject({ ok: false, inDoubt, body: { value: { remedy: expect.stringMatching(remedy) } } });
  });

  test('no call is sent after the shutdown notice', async () => {
    const { service } = await start((_call, socket) => socket.write(bytesOf(frames.shutdown)) && resultFrame('last'));
    await service.call('ping', {});
    await expect(service.call('ping', {})).rejects.toThrow(/shutting down/);
  });
});

test('an exception that Dubbo 3.2 could only print is still that exception', async () => {
  const { body } = await replyTo(bytesOf(REFUSALS[3.2].exception));
  expect(body.value).toEqual({ exception: 'java.lang.IllegalStateException', message: '库存不足' });
});

test('a result that the provider could only print is not shown', async () => {
  const response = bytesOf(REFUSALS[3.2]['unwritable result']);
  const { inDoubt, body } = await replyTo(response);
  expect([response.includes('kept private'), inDoubt]).toEqual([true, true]);
  expect(body.value.cause).toMatch(/^Failed to send response, cause: .*BigInteger/);
  expect(body.value.cause).not.toContain('kept private');
});

test.each([
  ['a timeout of the provider', statusFrame(31, 'Waiting timed out'), true],
  ['a timeout behind it', exceptionFrame('org.apache.dubbo.rpc.RpcException', 'Invoke remote method timeout.'), true],
  ['a failure of no known cause', statusFrame(80, 'Something broke'), true],
  ['a limit of calls', statusFrame(70, 'Failed to invoke service a.B.c because exceed max service tps.'), false],
  ['an exception of the service', exceptionFrame('com.acme.SoldOut', 'No tea'), false],
  ['a refusal in an unknown serialization', frame(8, 100, Buffer.of(1, 2, 3)), false],
])('whether %s leaves a write in doubt', async (_name, response, inDoubt) => {
  expect(await replyTo(response)).toMatchObject({ ok: false, inDoubt });
});

test.each([
  'Trigger the safety barrier! Catch not allowed serialize class. Class name: com.acme.Note',
  '[Serialization Security] Serialized class com.acme.Note has not implement Serializable interface.',
])('a refusal by the class check says what to do: %s', async (message) => {
  const { service } = await start(() => statusFrame(70, message));
  expect((await service.call('ping', {})).body.value.remedy).toContain('Make it Serializable');
});

describe('a request', () => {
  test('is a generic invocation whose classes come from the definition', async () => {
    const { provider, service } = await start(undefined, { dubbo: RETAIL });
    await service.call('create', SAMPLES['nested beans, with a link back'].body, { timeoutMs: 9000 });
    expect(provider.calls[0]).toMatchObject({
      path: 'com.acme.OrderService',
      version: '1.0.0',
      method: 'create',
      types: ['com.acme.model.Order'],
    });
    expect(provider.calls[0].attachments).toEqual({
      ...RETAIL,
      path: 'com.acme.OrderService',
      interface: 'com.acme.OrderService',
      generic: 'true',
      timeout: '9000',
    });
    expect(provider.calls[0].args).toEqual([
      {
        class: 'com.acme.model.Order',
        // The inherited field isArchived can be set only by its setter.
        customer: { class: 'com.acme.model.Customer', id: 7, archived: true, name: 'Ann' },
        lines: [{ class: 'com.acme.model.Order$Line', sku: 'A1', quantity: 2 }],
        status: 'PAID',
        total: '19.90',
        labels: { a: 'b' },
        placedAt: new Date('2025-01-01T00:00:00.500Z'),
      },
    ]);
  });

  test('holds a record as an object of its class, since no provider can fill one from a map', async () => {
    const { provider, service } = await start();
    await service.call('move', { point: { x: 1 } });
    expect(decode(provider.calls[0].body, true)[7].$[0].$class).toBe('com.acme.model.Point');
  });

  const customer = { name: 'Ann' };
  test.each([
    ['create', { order: { customer, class: 'a.B' } }, 'body.order.class', /"class" is not allowed/],
    ['create', { order: { customer, labels: { class: 'a.B' } } }, 'body.order.labels.class', /"class" is not allowed/],
    ['anything', { value: [{ deep: { class: 'a.B' } }] }, 'body.value.0.deep.class', /"class" is not allowed/],
    ['redeem', { coupon: { class: 'a.B' } }, 'body.coupon.class', /"class" is not allowed/],
    ['bounded', { view: 'a.B' }, 'body.view', /Java class/],
    ['create', { order: { custmer: customer } }, 'body.order.custmer', /Did you mean customer/],
    ['create', { order: { customer: { name: ' ' } } }, 'body.order.customer.name', /not blank/],
    ['create', { order: { total: '0.00' } }, 'body.order.total', /at least 0.01/],
    ['create', { order: { total: '1e999999999' } }, 'body.order.total', /a decimal/],
    ['create', { order: { placedAt: '2025-01-01T08:00:00' } }, 'body.order.placedAt', /with an offset/],
    ['times', { value: { day: '2025-02-30' } }, 'body.value.day', /a date/],
    ['scalars', { value: { tiny: 128 } }, 'body.value.tiny', /-128 to 127/],
    ['scalars', { value: { ratio: 1e39 } }, 'body.value.ratio', /fits a float/],
    ['containers', { value: { byId: { one: {} } } }, 'body.value.byId.one', /an integer/],
    ['pay', { id: 1, payment: { card: {}, transfer: {} } }, 'body.payment', /exactly one of card, transfer/],
    ['pay', {}, 'body.id', /required/],
  ])('%s with %j is refused', async (method, body, path, reason) => {
    const { provider, service } = await start();
    const error = await service.call(method, body).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(FieldError);
    expect([error.path.join('.'), error.reason, provider.calls]).toEqual([path, expect.stringMatching(reason), []]);
  });

  test('cannot set a locked field by the other spelling that its setter takes', async () => {
    const { service } = await start();
    const locked = [['body', 'coupon', 'owner']];
    await expect(service.call('redeem', { coupon: { owner: 'shop', Owner: 'me' } }, { locked })).rejects.toThrow(
      /would set owner/,
    );
  });

  test("carries attachments in their own case, and the operator's win", async () => {
    const { provider, service } = await start(undefined, { headers: { tenantId: 'ours' } });
    await service.call(
      'ping',
      {},
      {
        header: { traceId: 7, TENANTID: 'theirs', authorization: 'theirs' },
        credentials: [{ in: 'header', name: 'authorization', value: 'Bearer t' }],
      },
    );
    const { path, interface: _, version, generic, timeout, ...others } = provider.calls[0].attachments;
    expect([version, others]).toEqual(['0.0.0', { traceId: '7', tenantId: 'ours', authorization: 'Bearer t' }]);
  });

  test.each(['generic', 'path', 'Group', 'token'])('cannot set the attachment %s', async (name) => {
    const { service } = await start();
    await expect(service.call('ping', {}, { header: { [name]: 'x' } })).rejects.toThrow(FieldError);
  });

  test("past the provider's payload limit is not sent", async () => {
    const { provider, service } = await start(undefined, { dubbo: { payload: 1000 } });
    await expect(service.call('fail', { message: 'x'.repeat(1000) })).rejects.toThrow(/takes 1000.*dubbo.payload/);
    expect(provider.calls).toEqual([]);
  });

  test('is previewed without a connection or the token', async () => {
    const { provider, service } = await start(undefined, { dubbo: RETAIL });
    const preview = await service.preview(
      service.operation('find(long)'),
      { body: { id: 2n ** 60n } },
      service.options(),
    );
    expect(preview).toMatchObject({
      url: `${provider.target}/com.acme.OrderService/find(long)`,
      headers: { token: '***' },
      body: '[1152921504606846976]',
    });
    expect(provider.sockets.size).toBe(0);
  });
});

describe('a connection', () => {
  test('carries many calls at once, answered in any order', async () => {
    const waiting = [];
    const answer = ({ args }) =>
      new Promise((resolve) => {
        waiting.unshift(() => resolve(resultFrame(args[0])));
        if (waiting.length === 50) for (const reply of waiting) reply();
      });
    const { provider, service } = await start(answer);
    const texts = Array.from({ length: 50 }, (_, index) => `m${index}`);
    const replies = await Promise.all(texts.map((message) => service.call('fail', { message })));
    expect([replies.map(({ body }) => body.value), provider.sockets.size]).toEqual([texts, 1]);
  });

  test('outlives a timeout, a cancellation and a reply that is too large', async () => {
    const { answer, release } = held();
    const large = (call) => (call.method === 'text' ? resultFrame('x'.repeat(200_000)) : answer(call));
    const { provider, service } = await start(large, { limits: { replyBytes: 1000 } });
    await service.call('ping', {});
    const [socket] = provider.sockets;
    await expect(service.call('sleep', { millis: 1 }, { timeoutMs: 50 })).rejects.toThrow(
      /no answer came within 50ms. Raise `timeout`/,
    );
    await expect(service.call('sleep', { millis: 1 }, { signal: AbortSignal.timeout(20) })).rejects.toThrow(/aborted/);
    await expect(service.call('text', { length: 1 })).rejects.toThrow(/limits.replyBytes/);
    release();
    expect([(await service.call('ping', {})).body.value, ...provider.sockets]).toEqual(['pong', socket]);
  });

  test('that breaks fails its calls as sent, repeats none, and is opened again', async () => {
    const { provider, service } = await start(({ method }, socket) =>
      method === 'ping' ? resultFrame('pong') : void socket.destroy(),
    );
    const error = await service.call('delete', {}).catch((thrown) => thrown);
    expect([error.constructor, error.message]).toEqual([UnavailableError, expect.stringMatching(/connection broke/)]);
    await service.call('ping', {});
    expect(provider.calls.map(({ method }) => method)).toEqual(['delete', 'ping']);
  });

  test('that cannot be made means that nothing was sent, and another provider is used', async () => {
    const [down, up] = [await startProvider(), await startProvider()];
    await down.close();
    await expect((await openDubbo({ target: down.target })).call('ping', {})).rejects.toThrow(UnsentError);
    const service = await openDubbo({ target: `${down.target},127.0.0.1:${up.port}` });
    for (let count = 0; count < 20; count++) await service.call('ping', {});
    expect(up.calls).toHaveLength(20);
    const back = await startProvider(undefined, { port: down.port });
    await eventually(async () => expect((await service.call('ping', {})) && back.calls).not.toEqual([]));
  });

  test('sends and answers heartbeats', async () => {
    const { provider, service } = await start(undefined, { dubbo: { heartbeat: 200 } });
    await service.preconnect();
    await eventually(() => expect(provider.events).toContainEqual({ isRequest: true, status: 0 }));
    provider.broadcast(eventFrame(null, true));
    await eventually(() => expect(provider.events).toContainEqual({ isRequest: false, status: 20 }));
  });

  test('is given up when heartbeats go unanswered', async () => {
    const { service } = await start(() => {}, { dubbo: { heartbeat: 20 } }, { answersHeartbeats: false });
    await expect(service.call('ping', {})).rejects.toThrow(/no heartbeat was answered/);
  });

  test('closes when idle, but not under a call', async () => {
    const { answer, release } = held();
    const { provider, service } = await start(answer, { idleMs: 30 });
    setTimeout(release, 200);
    expect((await service.call('sleep', { millis: 1 })).ok).toBe(true);
    await eventually(() => expect(provider.sockets.size).toBe(0));
  });

  test('lets a call in flight finish when the service closes', async () => {
    const { answer, release } = held();
    const { provider, service } = await start(answer);
    const inFlight = service.call('sleep', { millis: 1 });
    await eventually(() => expect(provider.calls).toHaveLength(1));
    const closing = service.close();
    release();
    expect([(await inFlight).ok, await closing]).toEqual([true, undefined]);
  });

  test('to another kind of server, or with a damaged reply, says so', async () => {
    const { url } = await startUpstream();
    await expect((await openDubbo({ target: url.replace('http', 'dubbo') })).call('ping', {})).rejects.toThrow(
      /does not speak Dubbo2/,
    );
    const { service } = await start(() => frame(0, 20, Buffer.from([0x91, 0x48])));
    await expect(service.call('ping', {})).rejects.toThrow(/not valid Hessian2/);
  });

  test('uses TLS where `tls` is set', async () => {
    const identity = selfSigned('provider');
    const listen = (accept) => createTlsServer(identity, accept);
    const { provider, service } = await start(
      undefined,
      { tls: { ca: join(folderWith(identity), 'cert') } },
      { listen },
    );
    expect((await service.call('ping', {})).ok).toBe(true);
    const trusting = await openDubbo({ target: provider.target, tls: {} });
    await expect(trusting.call('ping', {})).rejects.toThrow(/cannot connect.*self-signed/);
  });
});

test.each([
  [{ target: 'hsf://127.0.0.1:12200' }, /HSF is not covered/],
  [{ target: 'nacos://ada@127.0.0.1:1' }, /a user and a password together/],
  [{ target: 'nacos://ada:2024/x@127.0.0.1:1' }, /^service: the password in the target .*%2F/],
  [{ target: 'zookeeper://ada:2024?x@127.0.0.1:1' }, /^service: the password in the target .*%3F/],
  [{ target: 'dubbo://127.0.0.1:99999' }, /no host and port/],
  [{ target: 'dubbo://127.0.0.1:1?version=*' }, /only a registry/],
  [{ headers: { Version: '2' } }, /dubbo.version/],
])('the settings %j are refused', async (settings, message) => {
  await expect(openDubbo(settings)).rejects.toThrow(message);
});

test("a provider's address may name the interface, version and group", async () => {
  const provider = await startProvider();
  const service = await openDubbo({ target: `${provider.target}/com.acme.OrderService?version=2&group=b&retries=3` });
  await service.call('ping', {});
  expect([service.title, provider.calls[0].attachments]).toMatchObject(['OrderService', { version: '2', group: 'b' }]);
  expect(service.warnings).toEqual(['service: retries in the target has no effect.']);
});

test('no warning shows the rest of a password that has an ampersand', async () => {
  const { warnings } = await openDubbo({ target: 'nacos://127.0.0.1:1?username=ada&password=open&sesame' });
  expect(warnings.join()).not.toContain('sesame');
});
