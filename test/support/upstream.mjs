import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/**
 * A loopback HTTP server for one test that records what it is sent. `answer(request, response, count)` returns
 * `{status, headers, json | body}`, or nothing when it writes the response itself.
 */
export async function startUpstream(answer = () => ({ json: { ok: true } })) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const bytes = await buffer(incoming).catch(() => Buffer.alloc(0));
    const request = {
      method: incoming.method,
      url: incoming.url,
      headers: incoming.headers,
      bytes,
      text: bytes.toString(),
    };
    response.on('close', () => {
      request.aborted = !response.writableEnded;
    });
    requests.push(request);
    const reply = await answer(request, response, requests.length);
    if (!reply) return;
    response.writeHead(reply.status ?? 200, { 'content-type': 'application/json', ...reply.headers });
    response.end(reply.body ?? JSON.stringify(reply.json));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, server, close };
}

/** Gives these replies in turn, then repeats the last. */
export const inTurn =
  (...replies) =>
  (_request, _response, count) =>
    replies[Math.min(count, replies.length) - 1];
