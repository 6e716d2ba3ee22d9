import type { IncomingMessage, ServerResponse } from 'node:http';
import { isInitializeRequest, SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/server';
import { methodOf, Rejection, toMessages } from '../messages.js';
import type { Runtime } from '../runtime.js';
import { TextTransport } from '../text-transport.js';
import { EventStream, readJsonBody } from './bodies.js';
import type { Visit } from './gate.js';
import { type Link, linkLegacy, type Session, type Sessions } from './sessions.js';
import { StreamableTransport } from './streamable-transport.js';

function checkAccepts({ headers: { accept = '*/*' } }: IncomingMessage, ...types: string[]): void {
  if (accept.includes('*/*') || types.every((type) => accept.toLowerCase().includes(type))) return;
  throw new Rejection(406, `The Accept header must list ${types.join(' and ')}.`);
}

function checkRevision({ headers }: IncomingMessage): void {
  const revision = headers['mcp-protocol-version'];
  if (revision === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(String(revision))) return;
  throw new Rejection(
    400,
    `MCP-Protocol-Version is ${revision}. Use one of ${SUPPORTED_PROTOCOL_VERSIONS.join(', ')}.`,
  );
}

/** Streamable HTTP for the revisions before 2026-07-28, with sessions or without. */
export class LegacyHttp {
  readonly #sessionless = new Set<Link>();

  constructor(
    private readonly runtime: Runtime,
    private readonly sessions: Sessions,
  ) {}

  post(visit: Visit, body: unknown, response: ServerResponse): void {
    const { runtime, sessions } = this;
    const { request, endpoint } = visit;
    checkAccepts(request, 'application/json', 'text/event-stream');
    const messages = toMessages(body);
    const isHandshake = messages.some((message) => methodOf(message) === 'initialize');
    if (!isHandshake) checkRevision(request);
    else if (!isInitializeRequest(body)) {
      throw new Rejection(400, 'Send initialize by itself, with protocolVersion, capabilities and clientInfo.');
    }

    let transport: StreamableTransport;
    if (!runtime.settings.sessions) {
      transport = new StreamableTransport();
      const link = linkLegacy(transport, { runtime, endpoint, isSessionless: true });
      this.#sessionless.add(link);
      // Without a session, a later request cannot cancel this call. So hanging up does.
      response.once('close', () => this.#end(link, 'The connection closed.'));
    } else if (isHandshake) {
      sessions.makeRoom();
      transport = new StreamableTransport();
      const session = sessions.add(visit, linkLegacy(transport, { runtime, endpoint }));
      sessions.hold(session, response);
      response.setHeader('mcp-session-id', session.id);
    } else transport = this.#resume(visit, response).transport;
    transport.post(messages, Array.isArray(body), visit, response);
  }

  /** GET opens a session's stream, and DELETE ends the session. Neither exists without one. */
  async manage(visit: Visit, response: ServerResponse): Promise<void> {
    const { method, headers } = visit.request;
    const hasSession = this.runtime.settings.sessions && headers['mcp-session-id'] !== undefined;
    if (!hasSession || (method !== 'GET' && method !== 'DELETE')) {
      const allow = hasSession ? 'GET, POST, DELETE' : 'POST';
      throw new Rejection(405, `This is an MCP endpoint. It takes ${allow}.`, { headers: { allow } });
    }
    checkRevision(visit.request);
    const { session, transport } = this.#resume(visit, response);
    if (method === 'GET') {
      checkAccepts(visit.request, 'text/event-stream');
      transport.listen(response);
    } else {
      await this.sessions.end(session, 'The client ended the session.');
      response.end();
    }
  }

  async close(reason: string): Promise<void> {
    await Promise.all([...this.#sessionless].map((link) => this.#end(link, reason)));
  }

  async #end(link: Link, reason: string): Promise<void> {
    if (!this.#sessionless.delete(link)) return;
    link.transport.abandon(reason);
    await link.close();
  }

  #resume(visit: Visit, response: ServerResponse): { session: Session; transport: StreamableTransport } {
    const id = visit.inbound.headers['mcp-session-id'];
    if (id === undefined) throw new Rejection(400, 'The Mcp-Session-Id header is missing. Send initialize first.');
    const found = this.sessions.find(id, visit, StreamableTransport);
    this.sessions.hold(found.session, response);
    return found;
  }
}

/** The HTTP+SSE transport of revision 2024-11-05: a GET carries all that the server says, and names where to POST. */
export async function serveSse(
  visit: Visit,
  response: ServerResponse,
  { runtime, sessions, publicPath }: { runtime: Runtime; sessions: Sessions; publicPath: string },
): Promise<void> {
  const { request, endpoint, inbound } = visit;
  const { limits } = runtime.settings;
  if (!runtime.settings.sessions) {
    throw new Rejection(404, 'HTTP+SSE needs sessions, and server.sessions is false. Use /mcp or /ws.');
  }
  const id = new URLSearchParams(request.url?.split('?')[1]).get('sessionId');
  if (request.method === 'POST' && id !== null) {
    const body = await readJsonBody(request, limits);
    sessions.find(id, visit, TextTransport).transport.deliver(body, { authInfo: inbound });
    response.writeHead(202, { 'content-length': 0 }).end();
    return;
  }
  if (request.method !== 'GET') {
    throw new Rejection(405, 'Open the event stream with GET, or use /mcp.', { headers: { allow: 'GET' } });
  }
  sessions.makeRoom();
  const stream = new EventStream(response);
  const transport = new TextTransport(
    { write: (body) => stream.send(JSON.stringify(body)), close: () => stream.end() },
    limits,
  );
  const session = sessions.add(visit, linkLegacy(transport, { runtime, endpoint }));
  response.once('close', () => sessions.end(session, 'The event stream closed.'));
  stream.send(`${publicPath}?sessionId=${session.id}`, 'endpoint');
}
