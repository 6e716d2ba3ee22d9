import type { Server, Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Surface } from '../calls/surface.js';
import { announceChange, createMcpServer } from './mcp-server.js';
import type { Runtime } from './runtime.js';

export interface Connection {
  announceChange(): void;
  close(): Promise<void>;
}

/** Serves a two-way transport in whichever revision its first message picks. */
export function serveConnection(transport: Transport, runtime: Runtime, surface: Surface): Connection {
  let server: Server | undefined;
  const { close } = serveStdio(
    ({ era }) => {
      server = createMcpServer({ runtime, surface, era });
      return server;
    },
    { transport, onerror: (error) => runtime.log.write('debug', 'protocol fault', { error: error.message }) },
  );
  return { announceChange: () => server && announceChange(server), close };
}
