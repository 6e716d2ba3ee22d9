import type { Endpoint } from '../endpoint.js';
import { announceChange, createMcpServer } from '../mcp-server.js';
import type { Link } from './sessions.js';

/** A server of the revisions before 2026-07-28 on `transport`. */
export function linkLegacy(transport: Link['transport'], endpoint: Omit<Endpoint, 'era'>): Link {
  const server = createMcpServer({ ...endpoint, era: 'legacy' });
  // Without extensions, the SDK is listening by the time that this returns, and our transports cannot fail to start.
  void server.connect(transport);
  return { transport, announceChange: () => announceChange(server), close: () => server.close() };
}
