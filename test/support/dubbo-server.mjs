// Loopback servers for one test, for Dubbo2, Triple and Hessian over HTTP.
import { onTestFinished } from 'vitest';
import { decode, encode, resultFrame, serveDubbo } from './dubbo-wire.mjs';
import { serveTriple } from './triple-wire.mjs';
import { startUpstream } from './upstream.mjs';

/** A provider for one test that records its calls, and the heartbeats under `events`. */
export async function startProvider(answer = () => resultFrame('pong'), options = {}) {
  const [calls, events] = [[], []];
  const provider = await serveDubbo(answer, {
    ...options,
    onCall: (call) => calls.push(call),
    onEvent: (event) => events.push(event),
  });
  onTestFinished(provider.close);
  const broadcast = (bytes) => {
    for (const socket of provider.sockets) socket.write(bytes);
  };
  return { ...provider, calls, events, broadcast };
}

/** A Triple provider for one test that records its calls. `cancelled` tells, once a call is over, whether it was. */
export async function startTripleProvider(answer = (_call, reply) => reply.result('pong'), options = {}) {
  const calls = [];
  const provider = await serveTriple((call, reply) => {
    const { stream } = reply;
    call.cancelled = new Promise((resolve) => stream.once('close', () => resolve(stream.rstCode !== 0)));
    calls.push(call);
    return answer(call, reply);
  }, options);
  onTestFinished(provider.close);
  return { ...provider, calls };
}

const hessianMessage = (kind, value) => ({
  headers: { 'content-type': 'application/x-hessian' },
  body: Buffer.concat([Buffer.from(`H\x02\x00${kind}`), encode(value ?? null)]),
});

export const hessianReply = (value) => hessianMessage('R', value);
export const hessianFault = (code, message, exception) =>
  hessianMessage('F', {
    code,
    message,
    ...(exception && { detail: { $class: exception, $: { detailMessage: message } } }),
  });

/** `answer(call, response)` gives what `startUpstream` takes. */
export async function startHessianServer(answer = () => hessianReply('pong')) {
  const calls = [];
  const { url, close } = await startUpstream((request, response) => {
    const [method, , ...args] = decode(request.bytes.subarray(4));
    const call = Object.assign(request, { name: method, args });
    calls.push(call);
    return answer(call, response);
  });
  return { url, calls, close };
}
