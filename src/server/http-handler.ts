import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import type { Hub } from '../calls/surface.js';
import { Router } from './http/router.js';
import type { ServerOptions } from './serving.js';

export interface HttpHandler {
  (request: IncomingMessage, response: ServerResponse): void;
  /** For a server's `upgrade` event, to serve WebSockets. */
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
  /** Fails /readyz, gives calls in flight `drainMs` to finish, and then ends every session and stream. */
  close(): Promise<void>;
}

/** Everything that `serve --http` serves, to mount in a Node HTTP server. Wrong settings throw a `SetupError`. */
export function createHttpHandler(gateway: Hub, options: ServerOptions = {}): HttpHandler {
  const router = new Router(gateway, options);
  return Object.assign(router.handle.bind(router), {
    upgrade: router.upgrade.bind(router),
    async close(): Promise<void> {
      router.isStopping = true;
      await router.settled(router.runtime.settings.drainMs);
      await router.close();
    },
  });
}
