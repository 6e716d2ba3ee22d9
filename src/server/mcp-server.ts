import {
  type Implementation,
  type JSONRPCMessage,
  McpServer,
  Server,
  type Transport,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Endpoint } from '../app/endpoint.js';
import type { Logger } from '../model/logger.js';
import { VERSION } from '../model/version.js';
import { handleToolCalls } from './call-tool.js';
import { handleCompletions, handlePrompts, handleResources, handleToolList } from './lists.js';
import { isJsonObject } from './messages.js';
import { ownerOfRequest, type ServerSetup } from './run-request.js';

/** Logs every message of a transport. `connect` must come afterwards: it keeps the `onmessage` that it finds. */
function traceProtocol(transport: Transport, endpoint: Endpoint, log: Logger): void {
  const write = (direction: string, body: JSONRPCMessage): void => {
    if (isJsonObject(body))
      log.write('trace', direction, { toolset: endpoint.toolset, rpc: endpoint.maskForLog(body) });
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
  const { endpoint, runtime } = setup;
  const { log } = runtime;
  const { links, resources, prompts } = endpoint.capabilities();
  const list = setup.isSessionless ? {} : { listChanged: true };
  server.registerCapabilities({
    tools: list,
    ...((resources || links) && { resources: resources ? list : {} }),
    ...(prompts && { prompts: list }),
    ...((resources || prompts) && { completions: {} }),
  });
  server.onerror = (error) => log.write('debug', 'protocol fault', { error: error.message });
  if (log.enabled('trace')) {
    const connect = server.connect.bind(server);
    server.connect = (transport) => {
      traceProtocol(transport, endpoint, log);
      return connect(transport);
    };
  }
  handleToolList(server, setup);
  handleToolCalls(server, setup);
  if (resources || links) handleResources(server, setup);
  if (prompts) handlePrompts(server, setup);
  if (resources || prompts) handleCompletions(server, setup);
  return server;
}

/** A toolset's own title and instructions win over the server's. */
function introduce({ endpoint, runtime }: ServerSetup): { info: Implementation; instructions: string | undefined } {
  const own = endpoint.current.toolset;
  const title = own?.title ?? runtime.settings.title;
  const instructions = own?.instructions ?? runtime.settings.instructions;
  return { info: { name: 'rpc2mcp', version: VERSION, ...(title && { title }) }, instructions };
}

/** A server for the revisions before 2026-07-28. */
export function createLegacyServer(shared: Omit<ServerSetup, 'era'>): Server {
  const setup: ServerSetup = { ...shared, era: 'legacy' };
  const { info, instructions } = introduce(setup);
  return equip(new Server(info, { instructions }), setup);
}

/** A server for revision 2026-07-28, with the tasks extension. */
export async function createModernServer(shared: Omit<ServerSetup, 'era'>): Promise<Server> {
  const tasks = await shared.runtime.tasks();
  const setup: ServerSetup = { ...shared, era: 'modern', tasks };
  const { info, instructions } = introduce(setup);
  const extensions = [tasks.extension((request) => ownerOfRequest(setup, request))];
  // Only the SDK's high-level class takes extensions. The handlers go on the plain server inside it.
  return equip(new McpServer(info, { instructions, extensions }).server, setup);
}

/** Tells a connected client that the lists have changed. Sending fails only if it has gone. */
export function announceChange(server: Server): void {
  const { resources, prompts } = server.getCapabilities();
  void Promise.allSettled([
    server.sendToolListChanged(),
    resources?.listChanged && server.sendResourceListChanged(),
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
    async ({ era }) => {
      server = era === 'modern' ? await createModernServer(setup) : createLegacyServer(setup);
      return server;
    },
    { transport, onerror: (error) => setup.runtime.log.write('debug', 'protocol fault', { error: error.message }) },
  );
  return { announceChange: () => server && announceChange(server), close };
}
