// Dubbo2 frames and a bare provider, for tests and benchmarks. The codec is hessian.js, which shares nothing with ours.
import { once } from 'node:events';
import { createServer } from 'node:net';
import hessian from 'hessian.js';

const FLAGS = { request: 0x80, twoWay: 0x40, event: 0x20, hessian2: 2 };
const OK = 20;

export const long = (digits) => ({ $class: 'long', $: digits });

export function encode(...values) {
  const encoder = new hessian.EncoderV2();
  for (const value of values) encoder.write(value);
  return Buffer.from(encoder.get());
}

/** With `withTypes`, each value is `{$class, $}`. */
export function decode(bytes, withTypes = false) {
  const decoder = new hessian.DecoderV2(bytes);
  const values = [];
  while (decoder.position() < bytes.length) values.push(decoder.read(withTypes));
  return values;
}

export function frame(flags, status, body) {
  const head = Buffer.from([0xda, 0xbb, flags | FLAGS.hessian2, status, ...Buffer.alloc(12)]);
  head.writeUInt32BE(body.length, 12);
  return Buffer.concat([head, body]);
}

export const resultFrame = (value, attachments = {}) => frame(0, OK, encode(4, value ?? null, attachments));
export const statusFrame = (status, message) => frame(0, status, encode(message));
export const eventFrame = (data, isTwoWay = false) =>
  frame(FLAGS.request | FLAGS.event | (isTwoWay ? FLAGS.twoWay : 0), 0, encode(data));

export function exceptionFrame(exceptionClass, exceptionMessage) {
  const detailMessage = `${exceptionClass}: ${exceptionMessage}\n\tat com.acme.Impl.run(Impl.java:1)`;
  const fields = { exceptionClass, exceptionMessage, detailMessage };
  return frame(0, OK, encode(3, { $class: 'com.alibaba.dubbo.rpc.service.GenericException', $: fields }, {}));
}

function callOf(body) {
  const [, path, version, , , method, types, args, attachments] = decode(body);
  return { path, version, method, types, args, attachments, body };
}

/**
 * `answer(call, socket)` gives a whole frame, whose id is filled in, or nothing to stay silent. `listen` makes
 * another kind of server, such as one with TLS.
 */
export async function serveDubbo(
  answer,
  { port = 0, answersHeartbeats = true, listen = createServer, onCall, onEvent } = {},
) {
  const sockets = new Set();
  const receive = async (bytes, socket) => {
    const reply = (response) => {
      if (response && socket.writable)
        socket.write(Buffer.concat([response.subarray(0, 4), bytes.subarray(4, 12), response.subarray(12)]));
    };
    if (bytes[2] & FLAGS.event) {
      onEvent?.({ isRequest: Boolean(bytes[2] & FLAGS.request), status: bytes[3] });
      if (bytes[2] & FLAGS.request && answersHeartbeats) reply(frame(FLAGS.event, OK, encode(null)));
      return;
    }
    const call = callOf(bytes.subarray(16));
    onCall?.(call);
    reply(await answer(call, socket));
  };
  const server = listen((socket) => {
    sockets.add(socket.setNoDelay());
    let pending = Buffer.alloc(0);
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
    socket.on('data', (chunk) => {
      pending = Buffer.concat([pending, chunk]);
      while (pending.length >= 16 && pending.length >= 16 + pending.readUInt32BE(12)) {
        const length = 16 + pending.readUInt32BE(12);
        receive(pending.subarray(0, length), socket);
        pending = pending.subarray(length);
      }
    });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const close = () => {
    for (const socket of sockets) socket.destroy();
    return new Promise((resolve) => server.close(resolve));
  };
  const bound = server.address().port;
  return { port: bound, target: `dubbo://127.0.0.1:${bound}`, sockets, close };
}
