import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, connectivityState } from '@grpc/grpc-js';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { FieldError, StreamError, UnavailableError } from '../../../src/model/errors.js';
import { grpcError, startGrpcServer, status } from '../../support/grpc-server.mjs';
import { collect, loadProtos, loadService } from '../../support/grpc-service.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { KITCHEN, KITCHEN_HANDLERS } from './kitchen.mjs';

async function kitchen(handlers, settings) {
  const server = await startGrpcServer({
    protos: KITCHEN,
    handlers: { ...KITCHEN_HANDLERS, ...handlers },
    reflection: 'v1',
  });
  return { server, service: await loadService({ target: server.target, ...settings }) };
}

const refuse =
  (...args) =>
  () => {
    throw grpcError(...args);
  };
const hang = (_request, { cancelled }) => cancelled;
const eventually = (check) => vi.waitFor(check, { timeout: 20_000 });

/** Stands between the adapter and a server, and counts the connections. */
async function countConnections(port, listenOn = 0) {
  const counts = { opened: 0, closed: 0 };
  const relay = createServer((socket) => {
    counts.opened++;
    const onward = connect(port, '127.0.0.1').on('error', () => {});
    socket.on('error', () => {}).on('close', () => onward.destroy(void counts.closed++));
    socket.pipe(onward).pipe(socket);
  });
  await once(relay.listen(listenOn, '127.0.0.1'), 'listening');
  onTestFinished(() => void relay.close());
  return { counts, target: `grpc://127.0.0.1:${relay.address().port}` };
}

describe('metadata', () => {
  const bearer = (token) => [{ in: 'header', name: 'authorization', value: `Bearer ${token}` }];

  test('comes from the request, the credentials, the settings and the call, the later winning', async () => {
    const { server, service } = await kitchen({}, { headers: { 'X-A': 'set', 'X-B': 'set' } });
    const header = { 'x-a': 'asked', 'X-N': 7, 'trace-bin': 'AAH/', authorization: 'mine' };
    await service.call('Echo', {}, { header, headers: { 'x-b': 'call' }, credentials: bearer('sesame-42') });
    expect(server.calls[0].metadata).toMatchObject({
      'x-a': 'set',
      'x-b': 'call',
      'x-n': '7',
      'trace-bin': Buffer.from([0, 1, 255]),
      authorization: 'Bearer sesame-42',
    });
  });

  test.each([{ 'x-a': 'two\r\nlines' }, { 'x-a': 'é' }, { 'x a': '1' }, { 'grpc-timeout': '1S' }, { 'x-bin': '!' }])(
    '%j is refused before anything is sent',
    async (header) => {
      const { server, service } = await kitchen();
      await expect(service.call('Echo', {}, { header })).rejects.toMatchObject({
        path: ['header', Object.keys(header)[0]],
      });
      expect(server.calls).toEqual([]);
    },
  );

  test('a preview needs no target', async () => {
    const service = await loadProtos(KITCHEN);
    const options = service.options({ credentials: bearer('***') });
    expect(await service.preview(service.operation('Echo'), { body: { wait: '5m' } }, options)).toEqual({
      method: 'GRPC',
      url: '/lab.v1.KitchenService/Echo',
      headers: { authorization: 'Bearer ***' },
      body: '{"wait":"300s"}',
    });
    await expect(service.call('Echo', {})).rejects.toThrow('--target grpc://');
  });

  test("of the reply and its trailers are the reply's headers, without cookies", async () => {
    const Echo = (_request, { sendMetadata }) => {
      sendMetadata({ 'x-request-id': 'r-1', 'set-cookie': 'sid=1' });
      const error = grpcError(status.ABORTED, 'no');
      error.metadata.set('cost-bin', Buffer.from([1]));
      throw error;
    };
    const { headers } = await (await kitchen({ Echo })).service.call('Echo', {});
    expect(headers).toMatchObject({ 'x-request-id': 'r-1', 'cost-bin': 'AQ==' });
    expect(headers['set-cookie']).toBeUndefined();
  });

  test('for reflection comes from auth and specHeaders, which no call gets', async () => {
    const seen = [];
    const server = await startGrpcServer({
      protos: KITCHEN,
      handlers: KITCHEN_HANDLERS,
      reflection: 'v1',
      onReflection: (metadata) => seen.push(metadata),
    });
    const authEntries = [{ kind: 'bearer', token: 'sesame-42' }];
    const service = await loadService({ target: server.target, authEntries, specHeaders: { 'X-Spec': 'yes' } });
    await service.call('Echo', {});
    expect(seen[0]).toMatchObject({ authorization: 'Bearer sesame-42', 'x-spec': 'yes' });
    expect(Object.keys(server.calls[0].metadata)).toEqual(['user-agent']);
  });
});

describe('a call counts as unsent', () => {
  test.each(['Echo', 'Count'])('when %s finds no server, or one that never shakes hands', async (method) => {
    const silent = createServer((socket) => socket.on('error', () => {}).resume());
    await once(silent.listen(0, '127.0.0.1'), 'listening');
    const target = `grpc://127.0.0.1:${silent.address().port}`;
    const [first, second] = [await loadProtos(KITCHEN, { target }), await loadProtos(KITCHEN, { target })];
    await expect(first.call(method, {}, { timeoutMs: 200 })).rejects.toMatchObject({ code: 'UNSENT' });
    silent.close();
    await expect(second.call(method, {})).rejects.toMatchObject({ code: 'UNSENT' });
  });

  test('not when the server passes on the words of a failed connection of its own', async () => {
    const Echo = (_request, { sendMetadata }) => {
      sendMetadata({});
      throw grpcError(status.UNAVAILABLE, 'No connection established. Last error: refused');
    };
    expect(await (await kitchen({ Echo })).service.call('Echo', {})).toMatchObject({ status: 'UNAVAILABLE' });
  });
});

describe('a refusal', () => {
  test('gives the status name, the message and decoded details', async () => {
    const { server, service } = await kitchen({
      Echo: () => refuse(status.RESOURCE_EXHAUSTED, 'slow down, café', details)(),
    });
    const details = server.encode('google.rpc.Status', {
      details: [
        server.pack('google.rpc.RetryInfo', { retry_delay: { seconds: 2, nanos: 5e8 } }),
        { type_url: 'type.googleapis.com/nobody.Knows', value: Buffer.from([8, 1]) },
      ],
    });
    expect(await service.call('Echo', {})).toEqual({
      ok: false,
      status: 'RESOURCE_EXHAUSTED',
      inDoubt: false,
      transient: true,
      unauthenticated: false,
      notFound: false,
      headers: { 'content-type': 'application/grpc+proto', date: expect.any(String) },
      retryAfterMs: 2500,
      body: {
        kind: 'json',
        value: {
          code: 'RESOURCE_EXHAUSTED',
          message: 'slow down, café',
          details: [
            { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retry_delay: '2.500s' },
            { '@type': 'type.googleapis.com/nobody.Knows', value: 'CAE=' },
          ],
        },
      },
    });
  });

  test.each([
    ['UNAVAILABLE', { transient: true, unauthenticated: false }],
    ['UNAUTHENTICATED', { transient: false, unauthenticated: true }],
    ['NOT_FOUND', { notFound: true, transient: false, unauthenticated: false }],
  ])('%s from the server is a reply, even with damaged details', async (name, flags) => {
    const { server, service } = await kitchen({ Echo: refuse(status[name], 'no', Buffer.from([0xff])) });
    expect(await service.call('Echo', {})).toMatchObject({ ok: false, status: name, ...flags });
    expect(server.calls).toHaveLength(1);
  });

  test('reflection is asked about a type that the service does not import', async () => {
    const protos = { ...KITCHEN, 'faults.proto': 'syntax = "proto3"; package lab; message Fault { string why = 1; }' };
    const Echo = () => ({ packed: server.pack('lab.Fault', { why: 'because' }) });
    const server = await startGrpcServer({ protos, handlers: { Echo }, reflection: 'v1' });
    const { body } = await (await loadService({ target: server.target })).call('Echo', {});
    expect(body.value.packed).toEqual({ '@type': 'type.googleapis.com/lab.Fault', why: 'because' });
  });
});

describe('streams', () => {
  test('a client stream sends each of its messages, or none', async () => {
    const { service } = await kitchen();
    expect((await service.call('Sum', { messages: [{ n: 1 }, { n: 2 }, {}] })).body.value.n).toBe(3);
    expect((await service.call('Sum', { messages: [{ n: 4 }] })).body.value.n).toBe(4);
    expect((await service.call('Sum', { messages: [] })).body.value.n).toBe(0);
    await expect(service.call('Sum', { messages: [{}, { n: 2 ** 31 }] })).rejects.toMatchObject({
      path: ['body', 'messages', 1, 'n'],
    });
  });

  test('a server stream gives every message in order, and has no deadline', async () => {
    const { server, service } = await kitchen();
    const messages = await collect((await service.call('Count', { n: 500 })).body.messages);
    expect(messages.map(({ n }) => n)).toEqual(Array.from({ length: 500 }, (_, i) => i + 1));
    expect(server.calls[0].deadline).toBe(Number.POSITIVE_INFINITY);
  });

  test('an endless stream is held back while nobody reads, and ends when the loop is left', async () => {
    let sent = 0;
    function* Count() {
      for (;;) yield { n: ++sent, pad: 'x'.repeat(10_000) };
    }
    const { server, service } = await kitchen({ Count });
    for await (const _message of (await service.call('Count', {})).body.messages) {
      // Each round trip gives the server the chance to send more.
      for (let i = 0; i < 50; i++) await service.call('Echo', {});
      expect(sent).toBeLessThan(200);
      break;
    }
    await eventually(() => expect(server.calls[0].aborted).toBe(true));
  });

  test('a failure after some messages is thrown from the loop', async () => {
    const gate = new EventTarget();
    const seen = once(gate, 'open');
    async function* Count() {
      yield { n: 1 };
      await seen;
      throw grpcError(status.DATA_LOSS, 'torn');
    }
    const { service } = await kitchen({ Count });
    const messages = (await service.call('Count', {})).body.messages[Symbol.asyncIterator]();
    expect((await messages.next()).value.n).toBe(1);
    gate.dispatchEvent(new Event('open'));
    const error = await messages.next().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(StreamError);
    expect(error).toMatchObject({ status: 'DATA_LOSS', body: { message: 'torn' } });
  });

  test('a bidirectional call stays open until the signal, even when nobody reads', async () => {
    const { server, service } = await kitchen();
    const stop = new AbortController();
    const { body } = await service.call('Watch', { n: 1 }, { signal: stop.signal });
    await service.call('Echo', {});
    expect(server.calls[0]).toMatchObject({ messages: [{ n: 1 }] });
    expect(server.calls[0].halfClosed).toBeUndefined();
    stop.abort(new Error('enough'));
    await service.close();
    await eventually(() => expect(server.calls[0].aborted).toBe(true));
    await expect(collect(body.messages)).rejects.toThrow('enough');
  });

  test('a silent stream opens, and can be left while a read is pending', async () => {
    const { server, service } = await kitchen();
    const messages = (await service.call('Watch', {})).body.messages[Symbol.asyncIterator]();
    await eventually(() => expect(server.calls).toHaveLength(1));
    const pending = messages.next();
    await messages.return();
    expect((await pending).done).toBe(true);
    await eventually(() => expect(server.calls[0].aborted).toBe(true));
  });
});

describe('time, size and connections', () => {
  test('the timeout is the deadline', async () => {
    const { server, service } = await kitchen({ Echo: hang });
    await service.call('Sum', { messages: [] });
    const error = await service.call('Echo', {}, { timeoutMs: 500 }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UnavailableError);
    expect(error.message).toMatch(/within 500ms.*timeout/);
    expect(server.calls[0].deadline).toBeLessThan(Date.now() + 31_000);
  });

  test('the signal cancels the call at the server', async () => {
    const { server, service } = await kitchen({ Echo: hang });
    const stop = new AbortController();
    const calling = service.call('Echo', {}, { signal: stop.signal });
    await eventually(() => expect(server.calls).toHaveLength(1));
    stop.abort(new Error('enough'));
    await expect(calling).rejects.toThrow('enough');
    await eventually(() => expect(server.calls[0].aborted).toBe(true));
  });

  test('a message may pass 4 MiB, but not limits.replyBytes in either direction', async () => {
    const Echo = ({ small }) => ({ display_name: 'x'.repeat(small) });
    const { server, service } = await kitchen({ Echo }, { limits: { replyBytes: 6_000_000 } });
    expect((await service.call('Echo', { small: 5_000_000 })).body.value.display_name).toHaveLength(5_000_000);
    await expect(service.call('Echo', { small: 7_000_000 })).rejects.toThrow(/reply is larger.*limits\.replyBytes/);
    const error = await service.call('Echo', { display_name: 'x'.repeat(7_000_000) }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(FieldError);
    expect(error.message).toContain('limits.replyBytes');
    expect(server.calls).toHaveLength(2);
  });

  test('the first call after a server returns succeeds', async () => {
    const { server, service } = await kitchen({ Echo: hang });
    const calling = service.call('Echo', {}).catch((thrown) => thrown);
    await eventually(() => expect(server.calls).toHaveLength(1));
    server.close();
    expect(await calling).toBeInstanceOf(UnavailableError);
    for (const method of ['Echo', 'Count', 'Echo'])
      await expect(service.call(method, {})).rejects.toBeInstanceOf(UnavailableError);
    await expect(service.call('Echo', {})).rejects.toThrow(/cannot connect \(connect ECONNREFUSED/);
    await startGrpcServer({ protos: KITCHEN, handlers: KITCHEN_HANDLERS, port: server.port });
    expect((await service.call('Echo', {})).ok).toBe(true);
  });

  test('a server that speaks HTTP/1 is unavailable', async () => {
    const { url } = await startUpstream();
    const service = await loadProtos(KITCHEN, { target: url });
    await expect(service.call('Echo', {})).rejects.toBeInstanceOf(UnavailableError);
  });

  test('a stream that never got a connection does not bring one back after the service has closed', async () => {
    const { server, service } = await kitchen();
    server.close();
    const closeClient = vi.spyOn(Client.prototype, 'close');
    onTestFinished(() => closeClient.mockRestore());
    const streamed = service.operations.find(({ traits }) => traits.streaming === 'server');
    const attempt = async () => collect((await service.send(streamed, { body: {} }, service.options())).body.messages);
    await expect(attempt()).rejects.toThrow();
    await expect(attempt()).rejects.toThrow(UnavailableError);
    await service.close();
    await new Promise(setImmediate);
    const states = closeClient.mock.contexts.map((client) => client.getChannel().getConnectivityState(false));
    expect(new Set(states)).toEqual(new Set([connectivityState.SHUTDOWN]));
  });

  test('a service that was closed while its server was down does not connect when the server returns', async () => {
    const { server, service } = await kitchen();
    server.close();
    for (let attempt = 0; attempt < 3; attempt++)
      await expect(service.call('Echo', {})).rejects.toThrow(UnavailableError);
    await service.close();
    const { port } = await startGrpcServer({ protos: KITCHEN, handlers: KITCHEN_HANDLERS });
    const { counts } = await countConnections(port, server.port);
    // The library tries again after a second, give or take a fifth.
    await sleep(1500);
    expect(counts.opened).toBe(0);
  });

  test('a service that is closed just as it starts to connect keeps no connection', async () => {
    const { port } = await startGrpcServer({ protos: KITCHEN, handlers: KITCHEN_HANDLERS });
    const { counts, target } = await countConnections(port);
    const service = await loadProtos(KITCHEN, { target });
    await service.preconnect();
    await service.close();
    await sleep(200);
    await eventually(() => expect(counts.closed).toBe(counts.opened));
  });

  test.each(['Echo', 'Watch'])('%s leaves no stream open, however early it is cancelled', async (method) => {
    const { port } = await startGrpcServer({ protos: KITCHEN, handlers: { ...KITCHEN_HANDLERS, Echo: hang } });
    const { counts, target } = await countConnections(port);
    const service = await loadProtos(KITCHEN, { target });
    await service.preconnect();
    await eventually(() => expect(counts.opened).toBe(1));
    for (let microtasks = 0; microtasks < 40; microtasks++) {
      const stop = new AbortController();
      const calling = service.call(method, {}, { signal: stop.signal }).catch(() => {});
      for (let step = 0; step < microtasks; step++) await undefined;
      stop.abort(new Error('enough'));
      await calling;
    }
    await service.close();
    await eventually(() => expect(counts.closed).toBe(1));
  });

  test('the connection opens on first use, ignores proxy variables and closes when idle', async () => {
    const { port } = await startGrpcServer({ protos: KITCHEN, handlers: KITCHEN_HANDLERS });
    const [direct, proxy] = [await countConnections(port), await countConnections(port)];
    vi.stubEnv('grpc_proxy', proxy.target.replace('grpc', 'http')).stubEnv('no_grpc_proxy', 'none');
    onTestFinished(() => void vi.unstubAllEnvs());
    const service = await loadProtos(KITCHEN, { target: direct.target, idleMs: 50 });
    expect(direct.counts.opened).toBe(0);
    await Promise.all([service.call('Echo', {}), service.call('Echo', {})]);
    await eventually(() => expect(direct.counts).toEqual({ opened: 1, closed: 1 }));
    expect((await service.call('Echo', {})).ok).toBe(true);
    expect([direct.counts.opened, proxy.counts.opened]).toEqual([2, 0]);
  });

  test('closing lets a call in flight finish', async () => {
    const gate = new EventTarget();
    const { server, service } = await kitchen({ Echo: () => once(gate, 'open').then(() => ({ small: 1 })) });
    const calling = service.call('Echo', {});
    await eventually(() => expect(server.calls).toHaveLength(1));
    const closing = service.close();
    gate.dispatchEvent(new Event('open'));
    expect((await calling).body.value.small).toBe(1);
    await closing;
  });
});
