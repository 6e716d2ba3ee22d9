import { randomUUID } from 'node:crypto';
import type { EventEmitter } from 'node:events';
import type { Transport } from '@modelcontextprotocol/server';
import { callerIdentity } from '../../model/identity.js';
import { announceChange, createLegacyServer } from '../mcp-server.js';
import { Rejection } from '../messages.js';
import type { ServerSetup } from '../run-request.js';
import type { Runtime } from '../runtime.js';
import type { Visit } from './gate.js';

/** Many clients never end their sessions. At the cap, one that has been idle this long makes room. */
const EVICTABLE_AFTER_MS = 60_000;

/** What a session is made of, whichever transport carries it. */
export interface Link {
  readonly transport: Transport & {
    /** Answers every open request with an error. */
    abandon(reason: string): void;
  };
  announceChange(): void;
  close(): Promise<void>;
}

export interface Session {
  readonly id: string;
  readonly owner: string;
  readonly link: Link;
  /** Responses and sockets that are open. With none, the session is idle. */
  holders: number;
}

function ownerOf({ inbound, endpoint }: Visit): string {
  return `${callerIdentity(inbound.caller)}\n${endpoint.toolset ?? ''}`;
}

/** The sessions of all transports: each belongs to one caller and toolset, and ends when it is idle. */
export class Sessions {
  readonly #all = new Map<string, Session>();
  /** Longest idle first. */
  readonly #idle = new Map<Session, { since: number; timer: NodeJS.Timeout }>();

  constructor(private readonly runtime: Runtime) {}

  get size(): number {
    return this.#all.size;
  }

  /** Throws a `Rejection` when no further session fits. */
  makeRoom(): void {
    const { sessions } = this.runtime.settings.limits;
    if (this.size < sessions) return;
    const [oldest] = this.#idle;
    if (oldest && performance.now() - oldest[1].since >= EVICTABLE_AFTER_MS) {
      void this.end(oldest[0], 'The session was idle, and has made room for another (server.limits.sessions).');
      return;
    }
    const reason = `The server has ${sessions} sessions open (server.limits.sessions). Try again shortly.`;
    throw new Rejection(503, reason, { headers: { 'retry-after': '5' } });
  }

  add(visit: Visit, link: Link): Session {
    const session = { id: randomUUID(), owner: ownerOf(visit), link, holders: 0 };
    this.#all.set(session.id, session);
    return session;
  }

  /** Another caller's session is reported as unknown, so that its id cannot be confirmed. */
  find<T>(id: string, visit: Visit, kind: new (...args: never[]) => T): { session: Session; transport: T } {
    const session = this.#all.get(id);
    const transport = session?.link.transport;
    if (session?.owner === ownerOf(visit) && transport instanceof kind) return { session, transport };
    throw new Rejection(404, 'The session is unknown, or has ended. Start a new one.', { code: -32001 });
  }

  /** Keeps the session from being idle until `holder` closes. */
  hold(session: Session, holder: EventEmitter): void {
    session.holders++;
    this.#wake(session);
    holder.once('close', () => {
      session.holders--;
      if (session.holders > 0 || !this.#all.has(session.id)) return;
      const expire = (): Promise<void> => this.end(session, 'The session was idle too long (server.limits.idle).');
      const timer = setTimeout(expire, this.runtime.settings.limits.idleMs).unref();
      this.#idle.set(session, { since: performance.now(), timer });
    });
  }

  /** Aborts the session's calls, and answers them with `reason`. */
  async end(session: Session, reason: string): Promise<void> {
    if (!this.#all.delete(session.id)) return;
    this.#wake(session);
    session.link.transport.abandon(reason);
    await session.link.close();
  }

  async endAll(reason: string): Promise<void> {
    await Promise.all([...this.#all.values()].map((session) => this.end(session, reason)));
  }

  announceChange(): void {
    for (const { link } of this.#all.values()) link.announceChange();
  }

  #wake(session: Session): void {
    clearTimeout(this.#idle.get(session)?.timer);
    this.#idle.delete(session);
  }
}

/** A server of the revisions before 2026-07-28 on `transport`. */
export function linkLegacy(transport: Link['transport'], setup: Omit<ServerSetup, 'era'>): Link {
  const server = createLegacyServer(setup);
  // No need to wait: a server without extensions attaches synchronously, and our transports cannot fail to start.
  void server.connect(transport);
  return { transport, announceChange: () => announceChange(server), close: () => server.close() };
}
