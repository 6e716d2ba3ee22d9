import type { ClientRequest, IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';

/** A connection is given up this long before the server said that it would close it. */
const KEEP_ALIVE_MARGIN_MS = 1000;

/**
 * Lends the kept-alive sockets of one origin to requests. Node's own agent copies its options and works out the origin
 * several times for each request, which takes about a tenth of a whole tool call.
 */
export class SocketPool {
  readonly #sockets = new Set<Socket>();
  readonly #idle: Socket[] = [];

  constructor(
    private readonly connect: () => Socket,
    private readonly idleMs: number,
  ) {}

  lend(request: ClientRequest): void {
    let idle = this.#idle.pop();
    while (idle && !idle.writable) idle = this.#idle.pop();
    const socket = idle?.ref() ?? this.open();
    request.reusedSocket = idle !== undefined;
    request.on('response', ({ headers }: IncomingMessage) => {
      const seconds = /\btimeout=(\d+)/.exec(String(headers['keep-alive']))?.[1];
      const idleMs = Math.min(this.idleMs, Number(seconds ?? Number.POSITIVE_INFINITY) * 1000 - KEEP_ALIVE_MARGIN_MS);
      if (idleMs <= 0) request.shouldKeepAlive = false;
      else if (idleMs !== socket.timeout) socket.setTimeout(idleMs);
    });
    request.onSocket(socket);
  }

  /** A new socket, which joins the idle ones on its `free` event. Node emits that when a request is done with it. */
  open(): Socket {
    const socket = this.connect().setKeepAlive(true, 1000).setTimeout(this.idleMs);
    const isIdle = (): boolean => this.#idle.includes(socket);
    this.#sockets.add(socket);
    return (
      socket
        // Its request reports an error, and bytes that no request asked for must not become the next one's reply.
        .on('error', () => {})
        .on('data', () => isIdle() && socket.destroy())
        // A reply that is read slowly leaves the socket silent, and it must still time out once it is free.
        .on('timeout', () => (isIdle() ? socket.destroy() : socket.setTimeout(socket.timeout ?? 0)))
        .on('free', () => {
          // The last request would stay in memory, with its body.
          Reflect.set(socket, '_httpMessage', null);
          this.#idle.push(socket.unref());
        })
        .on('close', () => {
          this.#sockets.delete(socket);
          if (isIdle()) this.#idle.splice(this.#idle.indexOf(socket), 1);
        })
    );
  }

  destroy(): void {
    for (const socket of this.#sockets) socket.destroy();
  }
}
