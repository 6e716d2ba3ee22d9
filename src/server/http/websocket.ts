import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import { serveConnection } from '../mcp-server.js';
import { explain, Rejection, tooLarge } from '../messages.js';
import type { Runtime } from '../runtime.js';
import { TextTransport } from '../text-transport.js';
import { KEEP_ALIVE_MS } from './bodies.js';
import type { Visit } from './gate.js';
import type { Sessions } from './sessions.js';

const GOING_AWAY = 1001;
const POLICY_VIOLATION = 1008;

interface SocketContext {
  runtime: Runtime;
  sessions: Sessions;
  /** Runs the checks of the upgrade again, and throws a `Rejection` when they no longer pass. */
  readmit(): Promise<unknown>;
}

function serveSocket(socket: WebSocket, visit: Visit, { runtime, sessions, readmit }: SocketContext): void {
  const { endpoint, inbound } = visit;
  const { limits } = runtime.settings;
  let closeCode = GOING_AWAY;
  const transport = new TextTransport(
    { write: (body) => socket.send(JSON.stringify(body)), close: () => socket.close(closeCode) },
    limits,
  );
  const connection = serveConnection(transport, { runtime, endpoint, inbound });
  const session = sessions.add(visit, { transport, ...connection });

  let isAlive = true;
  const timer = setInterval(() => {
    if (isAlive) socket.ping();
    else socket.terminate();
    isAlive = false;
  }, KEEP_ALIVE_MS).unref();

  // The token came with the upgrade. It is checked again for each message, since it may expire or be removed.
  let turn = Promise.resolve();
  socket.on('message', (data) => {
    turn = turn
      .then(readmit)
      .then(() => transport.receive(data.toString()))
      .catch((error: unknown) => {
        closeCode = POLICY_VIOLATION;
        return sessions.end(session, error instanceof Rejection ? error.message : explain(error, runtime.log));
      });
  });
  socket.on('pong', () => {
    isAlive = true;
  });
  socket.on('error', (error) => {
    const isTooLarge = 'code' in error && error.code === 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH';
    runtime.log.write('warn', 'a WebSocket is closed', { error: (isTooLarge ? tooLarge(limits) : error).message });
  });
  socket.on('close', () => {
    clearInterval(timer);
    void sessions.end(session, 'The socket closed.');
  });
}

/** Completes an upgrade. Each text frame is one message, in any revision. */
export function acceptWebSocket(visit: Visit, stream: Duplex, head: Buffer, context: SocketContext): void {
  context.sessions.makeRoom();
  new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: context.runtime.settings.limits.bodyBytes,
    handleProtocols: (offered) => offered.has('mcp') && 'mcp',
  }).handleUpgrade(visit.request, stream, head, (socket) => serveSocket(socket, visit, context));
}
