import type { Server, Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Endpoint } from './endpoint.js';
import { announceChange, createMcpServer } from './mcp-server.js';

export interface Connection {
  announceChange(): void;
  close(): Promise<void>;
}

/** Serves a two-way transport in whichever revision its first message picks. */
export function serveConnection(transport: Transport, endpoint: Omit<Endpoint, 'era'>): Connection {
  let server: Server | undefined;
  const { close } = serveStdio(
    ({ era }) => {
      server = createMcpServer({ ...endpoint, era });
      return server;
    },
    { transport, onerror: (error) => endpoint.runtime.log.write('debug', 'protocol fault', { error: error.message }) },
  );
  return { announceChange: () => server && announceChange(server), close };
}
