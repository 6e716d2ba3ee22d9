import type { Socket } from 'node:net';
import { MalformedError } from '../../../wire/byte-reader.js';
import { type SocketDeadline, socketFault, waitFor } from '../../../wire/sockets.js';
import type { GenericInvocation, Outcome } from '../invocation.js';
import type { Provider } from '../provider.js';
import {
  type ConnectionSettings,
  closedBeforeSending,
  connectionBroke,
  MAX_SILENT_INTERVALS,
  noAnswer,
  noHeartbeat,
  type ProviderConnection,
} from '../provider-connection.js';
import { readResponse, writeInvocation } from './bodies.js';
import { EVENT, type Frame, FrameReader, REQUEST, setFrameId, TWO_WAY, writeFrame } from './frames.js';
import { noticeIn } from './notice.js';

/** The events by which a provider says that it is shutting down, and that it takes calls again. */
const READ_ONLY_EVENT = 'R';
const WRITABLE_EVENT = 'W';

/** Calls are told apart by the ids of their frames. */
export class Dubbo2Connection implements ProviderConnection {
  isReadOnly = false;
  readonly closed: Promise<void>;
  readonly #frames: FrameReader;
  readonly #pending = new Map<bigint, { resolve(frame: Frame): void; reject(error: Error): void }>();
  readonly #idleTimer: NodeJS.Timeout;
  #lastId = 0n;
  #silentIntervals = 0;
  #isClosing = false;
  #fault = 'the provider closed it';

  constructor(
    private readonly socket: Socket,
    private readonly place: string,
    private readonly settings: ConnectionSettings,
  ) {
    const { heartbeatMs, idleMs, limits } = settings;
    this.#frames = new FrameReader(limits.replyBytes);
    this.#idleTimer = setTimeout(() => this.#pending.size === 0 && socket.destroy(), idleMs).unref();
    const heartbeats = setInterval(() => this.#beat(heartbeatMs), heartbeatMs).unref();
    // A call in flight keeps the process alive by its timer.
    socket.unref();
    socket.on('data', (chunk) => this.#receive(chunk));
    socket.on('error', (error) => {
      this.#fault = socketFault(error);
    });
    this.closed = new Promise((resolve) => {
      socket.once('close', () => {
        clearTimeout(this.#idleTimer);
        clearInterval(heartbeats);
        for (const { reject } of this.#pending.values()) reject(connectionBroke(this.#fault, place));
        resolve();
      });
    });
  }

  get isOpen(): boolean {
    return this.socket.writable && !this.socket.readableEnded;
  }

  /** Dubbo2 has no way to cancel a call, so a late response is dropped. */
  async invoke(invocation: GenericInvocation, provider: Provider, deadline: SocketDeadline): Promise<Outcome> {
    const frame = writeInvocation(invocation, provider);
    deadline.signal?.throwIfAborted();
    if (!this.isOpen) throw closedBeforeSending(this.place);
    const id = ++this.#lastId;
    const response = new Promise<Frame>((resolve, reject) => this.#pending.set(id, { resolve, reject }));
    this.socket.write(setFrameId(frame, id));
    try {
      const answer = await waitFor(response, deadline, () => noAnswer(deadline, this.place));
      return readResponse(answer, this.place, this.settings.limits);
    } finally {
      this.#pending.delete(id);
      if (this.#pending.size === 0) this.#rest();
    }
  }

  close(): Promise<void> {
    this.#isClosing = true;
    if (this.#pending.size === 0) this.#rest();
    return this.closed;
  }

  #rest(): void {
    if (this.#isClosing) this.socket.destroy();
    else if (!this.socket.destroyed) this.#idleTimer.refresh();
  }

  #receive(chunk: Buffer): void {
    this.#silentIntervals = 0;
    try {
      for (const frame of this.#frames.read(chunk)) {
        if (frame.flags & REQUEST) this.#answer(frame);
        else if (!(frame.flags & EVENT)) this.#pending.get(frame.id)?.resolve(frame);
      }
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      this.socket.destroy(
        new Error('the server does not speak Dubbo2; check that this is the port of its dubbo protocol'),
      );
    }
  }

  #answer(frame: Frame): void {
    const { flags, id } = frame;
    if (!(flags & EVENT)) return;
    const notice = noticeIn(frame);
    if (notice === READ_ONLY_EVENT) this.isReadOnly = true;
    else if (notice === WRITABLE_EVENT) this.isReadOnly = false;
    if (flags & TWO_WAY && this.isOpen) this.socket.write(setFrameId(writeFrame(EVENT, [null]), id));
  }

  #beat(heartbeatMs: number): void {
    if (++this.#silentIntervals > MAX_SILENT_INTERVALS) this.socket.destroy(noHeartbeat(heartbeatMs));
    else if (this.isOpen) this.socket.write(setFrameId(writeFrame(REQUEST | TWO_WAY | EVENT, [null]), ++this.#lastId));
  }
}
