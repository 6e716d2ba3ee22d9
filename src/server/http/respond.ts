import type { ServerResponse } from 'node:http';

/** Proxies drop a connection that is silent for a minute, and a write is what reveals a dead peer. */
export const KEEP_ALIVE_MS = 15_000;

export function sendJson(
  response: ServerResponse,
  status: number,
  body: unknown,
  headers?: Record<string, string>,
): void {
  const text = JSON.stringify(body);
  response.writeHead(status, {
    'content-type': 'application/json',
    'content-length': Buffer.byteLength(text),
    ...headers,
  });
  response.end(text);
}

/** `data` is one line. */
export function eventText(data: string, event = 'message'): string {
  return `event: ${event}\ndata: ${data}\n\n`;
}

/** A response of server-sent events. */
export class EventStream {
  constructor(private readonly response: ServerResponse) {
    response.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-cache, no-transform',
      'x-accel-buffering': 'no',
    });
    response.flushHeaders();
    if (response.closed) return;
    const timer = setInterval(() => this.#write(': keepalive\n\n'), KEEP_ALIVE_MS).unref();
    response.once('close', () => clearInterval(timer));
  }

  send(data: string, event?: string): void {
    this.#write(eventText(data, event));
  }

  end(): void {
    this.response.end();
  }

  #write(text: string): void {
    if (!this.response.writableEnded) this.response.write(text);
  }
}
