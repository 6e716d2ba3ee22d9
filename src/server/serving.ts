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
