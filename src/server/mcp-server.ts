import { type JSONRPCMessage, Server, type Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Surface } from '../calls/surface.js';
import type { Logger } from '../model/logger.js';
import { VERSION } from '../model/version.js';
import { handleToolCalls } from './call-tool.js';
import { handlePrompts, handleResources, handleToolList } from './lists.js';
import { isJsonObject } from './messages.js';
import type { ServerSetup } from './run-request.js';

/** Logs every message of a transport. `connect` must come afterwards: it keeps the `onmessage` that it finds. */
function traceProtocol(transport: Transport, surface: Surface, log: Logger): void {
  const write = (direction: string, body: JSONRPCMessage): void => {
    if (isJsonObject(body)) log.write('trace', direction, { toolset: surface.toolset, rpc: surface.maskForLog(body) });
  };
  const send = transport.send.bind(transport);
  transport.onmessage = (message) => write('received', message);
  transport.send = (message, options) => {
    write('sent', message);
    return send(message, options);
  };
}

/** Gives a server its capabilities and handlers. It holds no tools, so it is cheap to make for each request. */
function equip(server: Server, setup: ServerSetup): Server {
  const { surface, runtime } = setup;
  const { log } = runtime;
  const { resources, prompts } = surface.offers();
  const list = setup.isSessionless ? {} : { listChanged: true };
  server.registerCapabilities({
    tools: list,
    ...(resources && { resources: list }),
    ...(prompts && { prompts: list }),
  });
  server.onerror = (error) => log.write('debug', 'protocol fault', { error: error.message });
  if (log.enabled('trace')) {
    const connect = server.connect.bind(server);
    server.connect = (transport) => {
      traceProtocol(transport, surface, log);
      return connect(transport);
    };
  }
  handleToolList(server, setup);
  handleToolCalls(server, setup);
  if (resources) handleResources(server, setup);
  if (prompts) handlePrompts(server, setup);
  return server;
}

export function createMcpServer(setup: ServerSetup): Server {
  return equip(new Server({ name: 'rpc2mcp', version: VERSION }), setup);
}

/** Tells a connected client that the lists have changed. Sending fails only if it has gone. */
export function announceChange(server: Server): void {
  const { resources, prompts } = server.getCapabilities();
  void Promise.allSettled([
    server.sendToolListChanged(),
    resources && server.sendResourceListChanged(),
    prompts && server.sendPromptListChanged(),
  ]);
}

export interface Connection {
  announceChange(): void;
  close(): Promise<void>;
}

/** Serves a two-way transport in whichever revision its first message picks. */
export function serveConnection(transport: Transport, setup: Omit<ServerSetup, 'era'>): Connection {
  let server: Server | undefined;
  const { close } = serveStdio(
    ({ era }) => {
      server = createMcpServer({ ...setup, era });
      return server;
    },
    { transport, onerror: (error) => setup.runtime.log.write('debug', 'protocol fault', { error: error.message }) },
  );
  return { announceChange: () => server && announceChange(server), close };
}
