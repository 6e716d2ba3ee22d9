import type { IncomingMessage, ServerResponse } from 'node:http';
import { isJsonContentType } from '@modelcontextprotocol/server';
import type { InboundLimits } from '../../config/server-settings.js';
import { parseBody, Rejection, tooLarge } from '../messages.js';

const decoder = new TextDecoder();

function readText(request: IncomingMessage, limits: InboundLimits): Promise<string> {
  return new Promise((resolve, reject) => {
    let chunks: Buffer[] = [];
    let bytes = 0;
    request.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= limits.bodyBytes) chunks.push(chunk);
      // The rest is read and dropped: a client that is cut off while it sends never sees the refusal.
      else if (bytes - chunk.length <= limits.bodyBytes) {
        chunks = [];
        reject(tooLarge(limits));
      }
    });
    request.on('end', () => resolve(decoder.decode(Buffer.concat(chunks.splice(0)))));
    request.on('error', () => reject(new Rejection(400, 'The connection ended before the message did.')));
  });
}

export async function readJsonBody(request: IncomingMessage, limits: InboundLimits): Promise<unknown> {
  if (Number(request.headers['content-length']) > limits.bodyBytes) throw tooLarge(limits);
  if (!isJsonContentType(request.headers['content-type'])) {
    throw new Rejection(415, 'Send the message with Content-Type: application/json.');
  }
  // Where the handler is mounted behind a JSON middleware, that has read the stream already.
  if (request.readableEnded) return 'body' in request ? request.body : undefined;
  return parseBody(await readText(request, limits), limits);
}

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
