import type { IncomingMessage } from 'node:http';
import { isJsonContentType } from '@modelcontextprotocol/server';
import { parseBody, Refusal, tooLarge } from '../messages.js';
import type { InboundLimits } from '../settings.js';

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
    request.on('error', () => reject(new Refusal(400, 'The connection ended before the message did.')));
  });
}

export async function readJsonBody(request: IncomingMessage, limits: InboundLimits): Promise<unknown> {
  if (Number(request.headers['content-length']) > limits.bodyBytes) throw tooLarge(limits);
  if (!isJsonContentType(request.headers['content-type'])) {
    throw new Refusal(415, 'Send the message with Content-Type: application/json.');
  }
  // Where the handler is mounted behind a JSON middleware, that has read the stream already.
  if (request.readableEnded) return 'body' in request ? request.body : undefined;
  return parseBody(await readText(request, limits), limits);
}
