import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Site } from './site.js';

/** Lets the pages of `server.allowedOrigins` read responses. Gives true when it has answered a preflight. */
export function applyCors({ method, headers }: IncomingMessage, response: ServerResponse, site: Site): boolean {
  if (headers.origin === undefined || !site.sharesWith(headers.origin)) return false;
  response.setHeader('access-control-allow-origin', headers.origin);
  response.setHeader('access-control-expose-headers', 'mcp-session-id, www-authenticate, retry-after');
  response.setHeader('vary', 'origin');
  if (method !== 'OPTIONS') return false;
  response.writeHead(204, {
    'access-control-allow-methods': 'GET, POST, DELETE',
    'access-control-allow-headers': headers['access-control-request-headers'] ?? '',
    'access-control-max-age': '600',
  });
  response.end();
  return true;
}
