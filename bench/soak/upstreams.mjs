// An HTTP and a gRPC service on loopback that echo a call's token, after misbehaving in the way that the call names.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createHttp2Server } from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';

export const FAULTS = ['reset', 'stall', 'drip', 'cut', 'busy'];

/** A session ends after this many calls, far more than are in flight at once. */
const CALLS_PER_SESSION = 200;

async function answer(fault, bytes, wire) {
  if (fault === 'stall') return;
  if (fault === 'reset') return wire.reset();
  if (fault === 'busy') return wire.refuse();
  wire.begin();
  const step = fault ? Math.ceil(bytes.length / 5) : bytes.length;
  for (let at = 0; at < bytes.length && !wire.out.destroyed; at += step) {
    wire.out.write(bytes.subarray(at, at + step));
    if (fault) await sleep(3);
    if (fault === 'cut') return wire.reset();
  }
  wire.out.end();
}

class Upstream {
  /** How often each write arrived, by its token. */
  writes = new Map();
  /** Requests that had another tenant's header or cookie. */
  crossed = [];
  logins = 0;
  sockets = new Set();
  port = 0;

  constructor(server) {
    this.server = server.on('connection', (socket) => {
      this.sockets.add(socket.on('close', () => this.sockets.delete(socket)));
    });
  }

  countWrite(token) {
    this.writes.set(token, (this.writes.get(token) ?? 0) + 1);
  }

  async start() {
    await once(this.server.listen(this.port, '127.0.0.1'), 'listening');
    this.port = this.server.address().port;
    return this;
  }

  stop() {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  async restart() {
    this.stop();
    await sleep(20);
    await this.start();
  }
}

/** It wants a login, and gives each tenant a cookie that the other must never send. */
export function startHttpUpstream() {
  const sessions = new Map();
  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
    const token = searchParams.get('token');
    if (pathname === '/login') {
      sessions.set(String(++upstream.logins), CALLS_PER_SESSION);
      return response.writeHead(204, { 'set-cookie': `sid=${upstream.logins}` }).end();
    }
    const { cookie = '', 'x-tenant': tenant } = request.headers;
    const { sid, shop = tenant } = Object.fromEntries(cookie.split('; ').map((pair) => pair.split('=')));
    if (shop !== tenant || searchParams.get('tenant') !== tenant)
      upstream.crossed.push(`${request.url} as ${tenant}: ${cookie}`);
    if (!(sessions.get(sid) > 0)) return response.writeHead(401).end();
    sessions.set(sid, sessions.get(sid) - 1);
    response.setHeader('set-cookie', `shop=${tenant}`);
    if (request.method === 'POST') upstream.countWrite(token);
    const isStream = pathname === '/stream';
    void answer(searchParams.get('fault'), Buffer.from(`${JSON.stringify({ token })}\n`.repeat(isStream ? 3 : 1)), {
      out: response,
      reset: () => request.socket.resetAndDestroy(),
      refuse: () => response.writeHead(503).end(),
      begin: () => response.writeHead(200, { 'content-type': isStream ? 'application/x-ndjson' : 'application/json' }),
    });
  });
  const upstream = new Upstream(server);
  return upstream.start();
}

/** Bare HTTP/2, because a gRPC library would not drip or cut a message. The reply is the request's own bytes. */
export function startGrpcUpstream() {
  const server = createHttp2Server().on('stream', async (stream, { ':path': path }) => {
    stream.on('error', () => {});
    const chunks = [];
    stream.on('data', (chunk) => chunks.push(chunk));
    await new Promise((resolve) => stream.on('end', resolve));
    const frame = Buffer.concat(chunks);
    const text = frame.toString('latin1');
    if (path.endsWith('/Write') && frame.length > 0) upstream.countWrite(/<\w+>/.exec(text)?.[0]);
    if (stream.destroyed || stream.closed) return;
    const head = { ':status': 200, 'content-type': 'application/grpc' };
    stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' }));
    const reply = Buffer.concat(Array(path.endsWith('/Stream') ? 3 : 1).fill(frame));
    await answer(
      FAULTS.find((fault) => text.includes(fault)),
      reply,
      {
        out: stream,
        reset: () => stream.destroy(new Error('reset')),
        refuse: () => stream.respond({ ...head, 'grpc-status': '14' }, { endStream: true }),
        begin: () => stream.respond(head, { waitForTrailers: true }),
      },
    );
  });
  const upstream = new Upstream(server);
  return upstream.start();
}
