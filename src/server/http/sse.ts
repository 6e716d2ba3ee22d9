import type { ServerResponse } from 'node:http';
import { Refusal } from '../messages.js';
import type { Runtime } from '../runtime.js';
import { TextTransport } from '../text-transport.js';
import { linkLegacy } from './link.js';
import { readJsonBody } from './read-body.js';
import { EventStream } from './respond.js';
import type { Sessions } from './sessions.js';
import type { Visit } from './visit.js';

/** The HTTP+SSE transport of revision 2024-11-05: a GET carries all that the server says, and names where to POST. */
export async function serveSse(
  visit: Visit,
  response: ServerResponse,
  { runtime, sessions, publicPath }: { runtime: Runtime; sessions: Sessions; publicPath: string },
): Promise<void> {
  const { request, surface, inbound } = visit;
  const { limits } = runtime.settings;
  if (!runtime.settings.sessions) {
    throw new Refusal(404, 'HTTP+SSE needs sessions, and server.sessions is false. Use /mcp or /ws.');
  }
  const id = new URLSearchParams(request.url?.split('?')[1]).get('sessionId');
  if (request.method === 'POST' && id !== null) {
    const body = await readJsonBody(request, limits);
    sessions.find(id, visit, TextTransport).transport.deliver(body, { authInfo: inbound });
    response.writeHead(202, { 'content-length': 0 }).end();
    return;
  }
  if (request.method !== 'GET') {
    throw new Refusal(405, 'Open the event stream with GET, or use /mcp.', { headers: { allow: 'GET' } });
  }
  sessions.makeRoom();
  const stream = new EventStream(response);
  const transport = new TextTransport({ write: (text) => stream.send(text), close: () => stream.end() }, limits);
  const session = sessions.add(visit, linkLegacy(transport, { runtime, surface }));
  response.once('close', () => sessions.end(session, 'The event stream closed.'));
  stream.send(`${publicPath}?sessionId=${session.id}`, 'endpoint');
}
