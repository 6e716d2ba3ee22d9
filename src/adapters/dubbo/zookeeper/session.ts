// The reading half of ZooKeeper's client protocol. Each packet is a length and then big-endian fields.
// node-zookeeper-client is no choice: it throws outside any call, ending the process, if the port is not ZooKeeper's.
import type { Socket } from 'node:net';
import { ByteReader, MalformedError } from '../../../wire/byte-reader.js';
import type { Address } from '../../../wire/sockets.js';
import { openSocket, socketFault } from '../../../wire/sockets.js';

const OPERATIONS = { exists: 3, getData: 4, ping: 11, getChildren: 12, auth: 100, close: -11 };
/** In place of the number of a request. */
const SPECIAL_IDS = { watchEvent: -1, ping: -2, auth: -4 };
const NO_NODE = -101;
const NO_PERMISSION = -102;

const SESSION_TIMEOUT_MS = 30_000;
/** A server that leaves a request unanswered this long counts as away. */
const ANSWER_TIMEOUT_MS = 5000;
/** Far above ZooKeeper's own default of 1 MB, and far below what the first bytes of another protocol would mean. */
const MAX_PACKET_BYTES = 64 * 1024 * 1024;

/** The node's ACL does not let this session read it. */
export class PermissionError extends Error {}

function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

const sized = (...parts: Buffer[]): Buffer =>
  Buffer.concat([int32(parts.reduce((sum, { length }) => sum + length, 0)), ...parts]);

/** A length of -1 stands for null. */
const readSized = (input: ByteReader): Buffer => input.take(Math.max(0, input.int32()));

/** One connection to one server. It owns no nodes, so after a break a new session is as good as a resumed one. */
export class ZooKeeperSession {
  /** Gives the cause. */
  readonly ended: Promise<string>;
  /** A server answers in the order of the requests. */
  readonly #waiting: { resolve(packet: ByteReader): void; reject(error: Error): void }[] = [];
  #received: Buffer = Buffer.alloc(0);
  #lastId = 0;
  #isEstablished = false;
  #answerTimer: NodeJS.Timeout | undefined;
  #pings: NodeJS.Timeout | undefined;

  /** `onChange` gets the path of a watched node. A watch fires once. */
  static async open(
    server: Address,
    login: string | undefined,
    onChange: (path: string) => void,
  ): Promise<ZooKeeperSession> {
    const session = new ZooKeeperSession(await openSocket(server), onChange);
    try {
      await session.#greet(login);
      return session;
    } catch (error) {
      session.socket.destroy();
      throw error;
    }
  }

  private constructor(
    private readonly socket: Socket,
    private readonly onChange: (path: string) => void,
  ) {
    let fault = 'the server closed the connection';
    // A request in flight keeps the process alive by its timer.
    socket.unref();
    socket.on('data', (chunk) => this.#receive(chunk));
    socket.on('error', (error) => {
      fault = socketFault(error);
    });
    this.ended = new Promise((resolve) => {
      socket.once('close', () => {
        clearTimeout(this.#answerTimer);
        clearInterval(this.#pings);
        for (const { reject } of this.#waiting.splice(0)) reject(new Error(fault));
        resolve(fault);
      });
    });
  }

  /** With `watch`, a node that does not exist is watched until it does. */
  async children(path: string, watch: boolean): Promise<string[]> {
    const reply = await this.#read('getChildren', path, watch);
    const names: string[] = [];
    for (let left = reply?.int32() ?? 0; reply && left > 0; left--) names.push(readSized(reply).toString());
    return names.sort();
  }

  async data(path: string, watch: boolean): Promise<Buffer> {
    const reply = await this.#read('getData', path, watch);
    return reply ? readSized(reply) : Buffer.alloc(0);
  }

  close(): void {
    if (this.socket.writable) this.socket.end(sized(int32(++this.#lastId), int32(OPERATIONS.close)));
    this.socket.destroySoon();
  }

  async #greet(login: string | undefined): Promise<void> {
    const [version, lastSeen, sessionId, password] = [
      int32(0),
      Buffer.alloc(8),
      Buffer.alloc(8),
      sized(Buffer.alloc(16)),
    ];
    const acceptsReadOnlyServer = Buffer.of(1);
    const reply = await this.#exchange(
      version,
      lastSeen,
      int32(SESSION_TIMEOUT_MS),
      sessionId,
      password,
      acceptsReadOnlyServer,
    );
    reply.skip(4);
    const timeoutMs = reply.int32();
    if (timeoutMs <= 0) throw new Error('the server refused a session');
    const ping = (): void => void this.#exchange(int32(SPECIAL_IDS.ping), int32(OPERATIONS.ping)).catch(() => {});
    this.#pings = setInterval(ping, Math.max(100, timeoutMs / 3)).unref();
    if (login === undefined) return;
    const digest = [int32(0), sized(Buffer.from('digest')), sized(Buffer.from(login))];
    await this.#exchange(int32(SPECIAL_IDS.auth), int32(OPERATIONS.auth), ...digest);
  }

  /** `undefined` if there is no such node. */
  async #read(
    operation: 'exists' | 'getData' | 'getChildren',
    path: string,
    watch: boolean,
  ): Promise<ByteReader | undefined> {
    const reply = await this.#exchange(
      int32(++this.#lastId),
      int32(OPERATIONS[operation]),
      sized(Buffer.from(path)),
      Buffer.of(Number(watch)),
    );
    // The number of the request, and that of the server's last change.
    reply.skip(12);
    const code = reply.int32();
    if (code === 0) return reply;
    if (code === NO_PERMISSION) throw new PermissionError(path);
    if (code !== NO_NODE) throw new Error(`the server gave error ${code} for ${path}`);
    // Only `exists` can watch a missing node. If that finds it, it was made just now.
    const isThereNow = watch && operation !== 'exists' && (await this.#read('exists', path, true));
    return isThereNow ? this.#read(operation, path, watch) : undefined;
  }

  #exchange(...fields: Buffer[]): Promise<ByteReader> {
    return new Promise((resolve, reject) => {
      if (!this.socket.writable) return reject(new Error('the connection is closed'));
      this.#waiting.push({ resolve, reject });
      this.#answerTimer ??= setTimeout(
        () => this.socket.destroy(new Error('the server does not answer')),
        ANSWER_TIMEOUT_MS,
      );
      this.socket.write(sized(...fields));
    });
  }

  #receive(chunk: Buffer): void {
    this.#received = Buffer.concat([this.#received, chunk]);
    try {
      while (this.#received.length >= 4) {
        const length = this.#received.readUInt32BE(0);
        if (length > MAX_PACKET_BYTES) throw new MalformedError();
        if (this.#received.length < 4 + length) break;
        this.#dispatch(this.#received.subarray(4, 4 + length));
        this.#received = this.#received.subarray(4 + length);
      }
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      this.socket.destroy(new Error('the server is no ZooKeeper'));
    }
  }

  #dispatch(packet: Buffer): void {
    const event = new ByteReader(packet);
    if (this.#isEstablished && event.int32() === SPECIAL_IDS.watchEvent) {
      // The rest of the head, the kind of change and the state of the session.
      event.skip(20);
      this.onChange(readSized(event).toString());
      return;
    }
    this.#isEstablished = true;
    this.#waiting.shift()?.resolve(new ByteReader(packet));
    if (this.#waiting.length > 0) this.#answerTimer?.refresh();
    else {
      clearTimeout(this.#answerTimer);
      this.#answerTimer = undefined;
    }
  }
}
