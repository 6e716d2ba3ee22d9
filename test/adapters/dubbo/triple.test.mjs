import { constants } from 'node:http2';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { parseTarget } from '../../../src/adapters/grpc/channel.js';
import { BUILT_IN_ADAPTERS } from '../../../src/adapters/index.js';
import { chooseAdapter } from '../../../src/app/load-definition.js';
import { FieldError, TimedOutError, UnavailableError, UnsentError } from '../../../src/model/errors.js';
import { startProvider, startTripleProvider } from '../../support/dubbo-server.mjs';
import { tripleMessage } from '../../support/triple-wire.mjs';
import { eventually, fixture, openDubbo } from './support.mjs';

const SHOP = [fixture('shop-api.jar')];

async function start(answer, settings) {
  const provider = await startTripleProvider(answer);
  return { provider, service: await openDubbo({ target: provider.target, ...settings }) };
}
const ping = (service, options) => service.call('ping', {}, options);
const failureOf = (promise) => promise.then(JSON.stringify, (error) => error);

describe('a request', () => {
  test('is a generic invocation, with its variant, token, timeout and attachments as headers', async () => {
    const { provider, service } = await start(undefined, {
      dubbo: { version: '2.0', group: 'retail', token: 'open-sesame' },
      headers: { 'remote.application': 'agent' },
    });
    await service.call('fail', { message: '库存' }, { header: { traceId: 'T1' }, timeoutMs: 1e10 });
    expect(provider.calls).toMatchObject([
      { method: '$echo' },
      { method: 'fail', types: ['java.lang.String'], args: ['库存'] },
    ]);
    expect(provider.calls[1].headers).toMatchObject({
      ':path': '/com.acme.KitchenService/$invoke',
      'tri-service-version': '2.0',
      'tri-service-group': 'retail',
      'tri-consumer-appname': 'agent',
      'grpc-timeout': '99999999m',
      'tri-header-convert': encodeURIComponent('{"traceid":"traceId"}'),
      token: 'open-sesame',
      traceid: 'T1',
    });
    const { method, headers } = await service.preview(service.operation('ping'), { body: {} }, service.options());
    expect([method, headers.token, headers['tri-service-group']]).toEqual(['TRIPLE', '***', 'retail']);
  });

  test.each([{ 'Tri-Service-Group': 'x' }, { ':path': '/x' }, { 'key-bin': 'x' }, { user: '张三' }, { 'a b': 'x' }])(
    'with the attachment %j is not sent',
    async (header) => {
      const { provider, service } = await start();
      await expect(ping(service, { header })).rejects.toThrow(FieldError);
      expect(provider.calls).toEqual([]);
    },
  );

  test('above dubbo.payload is not sent', async () => {
    const { service } = await start(undefined, { dubbo: { payload: 500 } });
    await expect(service.call('fail', { message: 'x'.repeat(500) })).rejects.toThrow(/the provider takes 500/);
  });

  test('to a port of another protocol is not sent', async () => {
    const { port, sockets } = await startProvider();
    const failure = failureOf(ping(await openDubbo({ target: `tri://127.0.0.1:${port}` })));
    await eventually(() => expect(sockets.size).toBe(1));
    for (const socket of sockets) socket.end('HTTP/1.1 400 Bad Request\r\n\r\n');
    expect(await failure).toBeInstanceOf(UnsentError);
  });
});

describe('a reply', () => {
  test('is read whole, however large it is and however it is split', async () => {
    const large = 'x'.repeat(3_000_000);
    const { service } = await start(({ method }, reply) => {
      if (method === 'ping') return reply.result(large, { region: 'eu' });
      for (const byte of tripleMessage('split')) reply.write(Buffer.of(byte));
      reply.end();
    });
    const { body, headers } = await ping(service);
    expect([body.value === large, headers]).toEqual([true, { region: 'eu' }]);
    expect((await service.call('fail', {})).ok).toBe(true);
  });

  const sending =
    (...messages) =>
    (reply) => {
      for (const message of messages) reply.write(message);
      reply.end();
    };
  function withoutStatus({ stream }) {
    stream.respond({ 'content-type': 'application/grpc' });
    stream.end(tripleMessage('a'));
  }
  test.each([
    ['no result', sending(), /no result/],
    ['two results', sending(tripleMessage('a'), tripleMessage('b')), /several results/],
    ['half a message', sending(tripleMessage('pong').subarray(0, 9)), /connection broke/],
    ['another serialization', sending(tripleMessage('pong', 'fastjson2')), /answered in fastjson2/],
    ['plain protobuf', sending(Buffer.of(0, 0, 0, 0, 2, 8, 1)), /\.proto files/],
    ['no status', withoutStatus, /connection broke/],
    ['a reset', ({ stream }) => stream.close(constants.NGHTTP2_INTERNAL_ERROR), /connection broke/],
  ])('with %s is a failure that may have run', async (_name, answer, message) => {
    const { service } = await start((_call, reply) => answer(reply));
    const error = await failureOf(ping(service));
    expect([error.message, error instanceof UnsentError]).toEqual([expect.stringMatching(message), false]);
  });

  test("that is a proxy's error page leaves the call in doubt", async () => {
    const { service } = await start((_call, { stream }) => {
      stream.respond({ ':status': 502, 'content-type': 'text/html' });
      stream.end('<html>');
    });
    expect(await ping(service)).toMatchObject({ ok: false, status: 'HTTP 502', inDoubt: true });
  });

  test("above the provider's limit says that the call ran", async () => {
    const { service } = await start((_call, reply) => reply.end(2, 'Response Entity Too Large'));
    const { inDoubt, body } = await ping(service);
    expect([inDoubt, body.value.remedy]).toEqual([true, expect.stringContaining('the call did run')]);
  });

  test('that comes too late is cancelled', async () => {
    const { provider, service } = await start(({ method }, reply) => method === 'ping' && reply.result('pong'));
    await ping(service);
    await expect(service.call('fail', {}, { timeoutMs: 200 })).rejects.toThrow(TimedOutError);
    await eventually(async () => expect(await provider.calls[1].cancelled).toBe(true));
  });
});

describe('a connection', () => {
  test('that the provider retires finishes its calls, and later ones get another', async () => {
    const held = [];
    const { provider, service } = await start((_call, reply) => held.push(reply) > 1 && reply.result('new'));
    const inFlight = ping(service);
    await eventually(() => expect(held).toHaveLength(1));
    for (const session of provider.sessions) session.close();
    await eventually(async () => expect((await ping(service)).body.value).toBe('new'));
    held[0].result('old');
    expect((await inFlight).body.value).toBe('old');
  });

  test('on which an exception was announced and not sent takes no further call', async () => {
    const sessions = [];
    const { service } = await start(({ method }, reply) => {
      sessions.push(reply.stream.session);
      if (method === 'ping') return reply.result('pong');
      reply.stream.respond({ 'content-type': 'application/grpc', 'tri-exception-code': 3 }, { waitForTrailers: true });
      reply.end(2, 'Internal Server Error');
    });
    await ping(service);
    expect(await service.call('fail', {})).toMatchObject({ ok: false, inDoubt: true });
    expect((await ping(service)).body.value).toBe('pong');
    expect(sessions.map((session) => session === sessions[0])).toEqual([true, true, false]);
  });

  test('that refuses a call has not run it, and one that dies may have', async () => {
    const { service } = await start(({ method }, { stream }) =>
      method === 'ping' ? stream.close(constants.NGHTTP2_REFUSED_STREAM) : stream.session.destroy(),
    );
    await expect(ping(service)).rejects.toThrow(UnsentError);
    const error = await failureOf(service.call('fail', {}));
    expect([error instanceof UnavailableError, error instanceof UnsentError]).toEqual([true, false]);
  });

  test('that ends with the code of a refusal may still have run its calls', async () => {
    const { service } = await start((_call, { stream }) => stream.session.goaway(constants.NGHTTP2_REFUSED_STREAM));
    const error = await failureOf(ping(service));
    expect([error instanceof UnavailableError, error instanceof UnsentError]).toEqual([true, false]);
  });

  test('is closed once its calls have finished', async () => {
    const held = [];
    const { provider, service } = await start((_call, reply) => held.push(reply));
    const inFlight = ping(service);
    await eventually(() => expect(held).toHaveLength(1));
    const closed = service.close();
    held[0].result('late');
    expect((await inFlight).body.value).toBe('late');
    await closed;
    await eventually(() => expect(provider.sessions.size).toBe(0));
  });
});

describe('a stream', () => {
  test('is called directly, and has no deadline', async () => {
    const { provider, service } = await start((_call, reply) => reply.result({ n: 1 }), { specs: SHOP });
    const messages = [];
    for await (const each of (await service.call('events', { id: 'A' })).body.messages) messages.push(each);
    expect(messages).toEqual([{ n: 1 }]);
    const [{ types, args, headers }] = provider.calls;
    expect([types, args]).toEqual([['java.lang.String', 'org.apache.dubbo.common.stream.StreamObserver'], ['A']]);
    expect([headers['grpc-timeout'], headers.generic]).toEqual([undefined, undefined]);
  });

  test("that fails in its method's own words is not said not to have run", async () => {
    const { service } = await start((_call, reply) => reply.end(2, 'No such method in the stock service'), {
      specs: SHOP,
    });
    const reply = await service.call('events', {});
    const error = reply.ok && (await failureOf(reply.body.messages[Symbol.asyncIterator]().next()));
    expect(error ? error.body : reply.body.value).toEqual({ cause: 'No such method in the stock service' });
  });

  test('is left out where only Dubbo2 is spoken', async () => {
    const service = await openDubbo({ target: 'dubbo://127.0.0.1:1', specs: SHOP });
    expect(service.operation('events')).toBeUndefined();
    expect(service.warnings).toEqual([expect.stringContaining('only Triple can carry')]);
  });
});

test('with protobuf, a tri:// target is gRPC', async () => {
  const proto = fileURLToPath(new URL('../behaviour/shop.proto', import.meta.url));
  const settings = { name: 'shop', target: 'tri://127.0.0.1:50051' };
  const protocolOf = async (specs) => (await chooseAdapter({ ...settings, specs }, BUILT_IN_ADAPTERS, {})).name;
  expect([await protocolOf([proto]), await protocolOf(SHOP)]).toEqual(['grpc', 'dubbo']);
  expect(parseTarget(settings).origin).toBe('grpc://127.0.0.1:50051');
});

describe('the version of a direct target', () => {
  const startWith = (onEcho) =>
    start((call, reply) => (call.method === '$echo' ? onEcho(reply) : reply.result('pong')), {
      dubbo: { version: '2.0' },
    });
  const pathsOf = ({ calls }) => calls.map(({ path }) => path);
  const [CHECK, CALL] = ['com.acme.OrderService:2.0', 'com.acme.OrderService'];

  test.each([
    ['the provider has it', (reply) => reply.result('')],
    ['a gateway has no route for the check', (reply) => reply.end(12)],
  ])('is checked once if %s', async (_name, onEcho) => {
    const { provider, service } = await startWith(onEcho);
    expect([(await ping(service)).ok, (await ping(service)).ok]).toEqual([true, true]);
    expect(pathsOf(provider)).toEqual([CHECK, CALL, CALL]);
  });

  test.each(['Invoker for gRPC not found', `Service not found:${CHECK}`])('stops the call at "%s"', async (words) => {
    const { provider, service } = await startWith((reply) => reply.end(12, words));
    const value = { cause: expect.stringContaining('version 2.0'), remedy: expect.stringContaining('did not run') };
    expect(await ping(service)).toMatchObject({ ok: false, inDoubt: false, body: { value } });
    expect(pathsOf(provider)).toEqual([CHECK]);
  });

  test('that cannot be checked leaves the call unsent', async () => {
    const { provider, service } = await startWith(({ stream }) => stream.session.destroy());
    await expect(ping(service)).rejects.toThrow(UnsentError);
    expect(pathsOf(provider)).toEqual([CHECK]);
  });
});
