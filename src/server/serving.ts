import type { ServerSettings } from '../config/server-settings.js';
import type { Logger } from '../model/logger.js';

export interface ServerOptions {
  settings?: ServerSettings | undefined;
  /** Signs confirmations. Replicas share it; it is random when absent. */
  secret?: string | undefined;
  log?: Logger | undefined;
  /** Serves this toolset and nothing else. */
  toolset?: string | undefined;
}

/** A server that is running. */
export interface Serving {
  /** Resolves once what was already waiting to be read, a handshake as a rule, has had its turn. */
  readonly ready: Promise<void>;
  /** Resolves when serving has ended and every answer is written. */
  readonly closed: Promise<void>;
  /** Takes no new work, gives open requests their time to finish, and closes. */
  drain(): Promise<void>;
  /** Aborts open requests. */
  close(): Promise<void>;
}

/** A promise with the means to resolve it. */
export function latch(): { opened: Promise<void>; open(): void } {
  let open = (): void => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
