import type { ServerResponse } from 'node:http';
import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import { EventStream, KEEP_ALIVE_MS, sendJson } from './bodies.js';
import type { Visit } from './gate.js';

/** The response to one POST: plain JSON for a lone, prompt answer, and an event stream for anything else. */
export class PostResponse {
  #stream: EventStream | undefined;
  readonly #timer = setTimeout(() => this.#open(), KEEP_ALIVE_MS).unref();

  constructor(
    private readonly response: ServerResponse,
    private waiting: number,
    isBatch: boolean,
    private readonly stepUp: Visit['stepUp'],
  ) {
    if (isBatch) this.#open();
  }

  send(message: JSONRPCMessage): void {
    this.#open().send(JSON.stringify(message));
  }

  /** A cancelled request is settled without an answer. `status` counts only while no stream is open. */
  settle(answer?: JSONRPCMessage, status = 200): void {
    this.waiting--;
    clearTimeout(this.#timer);
    if (answer && !this.#stream) {
      const challenge = this.stepUp();
      sendJson(this.response, challenge ? 403 : status, answer, challenge);
      return;
    }
    if (answer) this.send(answer);
    if (this.waiting === 0) this.#open().end();
  }

  #open(): EventStream {
    this.#stream ??= new EventStream(this.response);
    return this.#stream;
  }
}
