import { once } from 'node:events';
import { connect, createServer } from 'node:http2';
import { onTestFinished } from 'vitest';
import { startUpstream } from '../support/upstream.mjs';

/** A loopback proxy that records what an HTTP server on loopback is sent. */
export function recordHttp(origin) {
  return startUpstream(async ({ method, url, headers: { host, connection, ...headers }, bytes }) => {
    const reply = await fetch(origin + url, { method, headers, body: bytes.length > 0 ? bytes : undefined });
    return { status: reply.status, body: await reply.text() };
  });
}

/** The same for gRPC. Reflection is passed on and not recorded. Without `forwardsCalls`, nothing else is passed on. */
export async function recordGrpc(address, { forwardsCalls = true } = {}) {
  const calls = [];
  const upstream = connect(`http://${address}`).on('error', () => {});
  const server = createServer().on('stream', (inbound, headers) => {
    const call = { path: headers[':path'], bytes: Buffer.alloc(0) };
    const isReflection = call.path.startsWith('/grpc.reflection.');
    if (!isReflection) calls.push(call);
    inbound.on('error', () => {});
    inbound.on('data', (chunk) => {
      call.bytes = Buffer.concat([call.bytes, chunk]);
    });
    if (!isReflection && !forwardsCalls) {
      const refusal = { 'content-type': 'application/grpc', 'grpc-status': '12' };
      inbound.once('data', () => inbound.respond(refusal, { endStream: true }));
      return;
    }
    const outbound = upstream.request(headers).on('error', () => {});
    let trailers = {};
    inbound.on('close', () => outbound.close()).pipe(outbound);
    inbound.on('wantTrailers', () => inbound.sendTrailers(trailers));
    outbound.on('trailers', (received) => {
      trailers = received;
    });
    outbound.on('response', (received) => {
      const isWhole = 'grpc-status' in received;
      inbound.respond(received, { endStream: isWhole, waitForTrailers: !isWhole });
      if (!isWhole) outbound.pipe(inbound);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    upstream.destroy();
    server.close();
  });
  return { target: `grpc://127.0.0.1:${server.address().port}`, calls };
}
