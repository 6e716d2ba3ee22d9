// Connecting and waiting, for protocols that run on a socket of their own.
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { durationToString, MAX_TIMER_MS } from '../model/duration.js';
import { codeOf, messageOf } from '../model/errors.js';
import { withoutOpenSslCodes } from './tls.js';

export interface Address {
  /** A name or an IP address, without brackets. */
  host: string;
  port: number;
}

export const addressToString = ({ host, port }: Address): string =>
  `${host.includes(':') ? `[${host}]` : host}:${port}`;

/** Short, because a server that is slower than this is passed over for the next. */
const CONNECT_TIMEOUT_MS = 3000;

/** The cause of a socket's error in a few words. Trying several addresses gives an error with a code and no message. */
export function socketFault(error: unknown): string {
  const code = codeOf(error);
  return /^E[A-Z_]+$/.test(code) && !code.startsWith('ERR_') ? code : withoutOpenSslCodes(messageOf(error));
}

/** A connected socket. The caller must listen for its errors at once. */
export async function openSocket({ host, port }: Address, tls?: ConnectionOptions): Promise<Socket> {
  const socket = tls ? (await import('node:tls')).connect({ host, port, ...tls }) : connect({ host, port });
  const giveUp = (): void =>
    void socket.destroy(new Error(`no connection within ${durationToString(CONNECT_TIMEOUT_MS)}`));
  const timer = setTimeout(giveUp, CONNECT_TIMEOUT_MS);
  try {
    await once(socket, tls ? 'secureConnect' : 'connect');
    return socket.setNoDelay();
  } finally {
    clearTimeout(timer);
  }
}

/** When a call must end. Finding a server, connecting and waiting for the answer all count against it. */
export interface SocketDeadline {
  signal: AbortSignal | undefined;
  timeoutMs: number;
  /** By `performance.now()`. */
  endsAt: number;
}

export function deadlineOf({ signal, timeoutMs }: { signal?: AbortSignal; timeoutMs: number }): SocketDeadline {
  return { signal, timeoutMs, endsAt: performance.now() + Math.min(timeoutMs, MAX_TIMER_MS) };
}

/** Stops waiting at the deadline. The work itself goes on, since other calls may share it. */
export function waitFor<T>(work: Promise<T>, { signal, endsAt }: SocketDeadline, timedOut: () => Error): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = (error: unknown): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      reject(error);
    };
    const abort = (): void => stop(signal?.reason);
    const timer = setTimeout(() => stop(timedOut()), Math.max(1, Math.ceil(endsAt - performance.now())));
    signal?.addEventListener('abort', abort);
    if (signal?.aborted) abort();
    // Once it is resolved, `stop` only cleans up.
    work.then(resolve).then(stop, stop);
  });
}
