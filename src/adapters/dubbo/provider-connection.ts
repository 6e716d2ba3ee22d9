import { durationToString } from '../../model/duration.js';
import { TimedOutError, UnavailableError, UnsentError } from '../../model/errors.js';
import type { Limits } from '../../model/service-settings.js';
import type { SocketDeadline } from '../../wire/sockets.js';
import type { GenericInvocation, OpenStream, Outcome } from './invocation.js';
import type { Provider } from './provider.js';

export interface ConnectionSettings {
  heartbeatMs: number;
  idleMs: number;
  limits: Limits;
}

/** As in Dubbo, a connection is given up after this many heartbeat intervals of silence. */
export const MAX_SILENT_INTERVALS = 3;

/** One connection to a provider, which any number of calls share. */
export interface ProviderConnection {
  readonly isOpen: boolean;
  /** The provider is shutting down: it answers the calls that it has, and must get no new one. */
  readonly isReadOnly: boolean;
  readonly closed: Promise<void>;
  /** Sends the call once. */
  invoke(invocation: GenericInvocation, provider: Provider, deadline: SocketDeadline): Promise<Outcome | OpenStream>;
  /** Lets calls in flight finish first. */
  close(): Promise<void>;
}

export const connectionBroke = (fault: string, place: string): UnavailableError =>
  new UnavailableError(`the connection broke (${fault})`, { place });

export const closedBeforeSending = (place: string): UnsentError =>
  new UnsentError('the connection closed before the call was sent', { place });

export const noHeartbeat = (heartbeatMs: number): Error =>
  new Error(`no heartbeat was answered for ${durationToString(heartbeatMs * MAX_SILENT_INTERVALS)}`);

export function noAnswer({ timeoutMs }: SocketDeadline, place: string): TimedOutError {
  return new TimedOutError(`no answer came within ${durationToString(timeoutMs)}`, {
    place,
    remedy: 'Raise `timeout` to wait longer.',
  });
}
