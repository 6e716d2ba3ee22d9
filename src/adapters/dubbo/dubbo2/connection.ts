import type { Socket } from 'node:net';
import { durationToString } from '../../../model/duration.js';
import { TimedOutError, UnavailableError, UnsentError } from '../../../model/errors.js';
import { MalformedError } from '../../../wire/byte-reader.js';
import { type SocketDeadline, socketFault, waitFor } from '../../../wire/sockets.js';
import { EVENT, type Frame, FrameReader, REQUEST, setFrameId, TWO_WAY, writeFrame } from './frames.js';
import { noticeIn } from './notice.js';

export interface ConnectionSettings {
  heartbeatMs: number;
  idleMs: number;
  maxReplyBytes: number;
}

/** As in Dubbo, a connection is given up after this many heartbeat intervals of silence. */
const MAX_SILENT_INTERVALS = 3;

/** The events by which a provider says that it is shutting down, and that it takes calls again. */
const READ_ONLY_EVENT = 'R';
const WRITABLE_EVENT = 'W';

/** One connection to a provider. Any number of calls share it, and are told apart by the ids of their frames. */
export class ProviderConnection {
  /** The provider is shutting down: it answers the calls that it has, and must get no new one. */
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
    { heartbeatMs, idleMs, maxReplyBytes }: ConnectionSettings,
  ) {
    this.#frames = new FrameReader(maxReplyBytes);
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
        for (const { reject } of this.#pending.values()) reject(this.#broken());
        resolve();
      });
    });
  }

  get isOpen(): boolean {
    return this.socket.writable && !this.socket.readableEnded;
  }

  /** Writes a request once, and gives its response. Dubbo2 has no way to cancel one, so a late response is dropped. */
  async request(frame: Buffer, deadline: SocketDeadline): Promise<Frame> {
    deadline.signal?.throwIfAborted();
    if (!this.isOpen) throw new UnsentError('the connection closed before the call was sent', { place: this.place });
    const id = ++this.#lastId;
    const response = new Promise<Frame>((resolve, reject) => this.#pending.set(id, { resolve, reject }));
    this.socket.write(setFrameId(frame, id));
    try {
      return await waitFor(response, deadline, () => this.#timedOut(deadline.timeoutMs));
    } finally {
      this.#pending.delete(id);
      if (this.#pending.size === 0) this.#rest();
    }
  }

  /** Lets calls in flight finish first. */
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
    if (++this.#silentIntervals > MAX_SILENT_INTERVALS) {
      this.socket.destroy(
        new Error(`no heartbeat was answered for ${durationToString(heartbeatMs * MAX_SILENT_INTERVALS)}`),
      );
    } else if (this.isOpen)
      this.socket.write(setFrameId(writeFrame(REQUEST | TWO_WAY | EVENT, [null]), ++this.#lastId));
  }

  #broken(): UnavailableError {
    return new UnavailableError(`the connection broke (${this.#fault})`, { place: this.place });
  }

  #timedOut(timeoutMs: number): UnavailableError {
    return new TimedOutError(`no answer came within ${durationToString(timeoutMs)}`, {
      place: this.place,
      remedy: 'Raise `timeout` to wait longer.',
    });
  }
}
