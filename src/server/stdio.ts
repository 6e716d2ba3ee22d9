import type { Readable, Writable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Hub } from '../calls/surface.js';
import { durationToString } from '../model/duration.js';
import { serveConnection } from './connection.js';
import { findSurface } from './find-surface.js';
import { LineReader } from './lines.js';
import { tooLarge } from './messages.js';
import { Runtime } from './runtime.js';
import type { ServerOptions, Serving } from './serving.js';
import { TextTransport } from './text-transport.js';

export interface StdioOptions extends ServerOptions {
  /** A stream of bytes. Default: stdin. */
  input?: Readable | undefined;
  /** Default: stdout. */
  output?: Writable | undefined;
}

/** Serves MCP on stdin and stdout until stdin closes. */
export function serveStdio(gateway: Hub, options: StdioOptions = {}): Serving {
  const { input = process.stdin, output = process.stdout } = options;
  const surface = findSurface(gateway, options.toolset);
  const runtime = new Runtime(options);
  const { limits, stdinGraceMs, drainMs } = runtime.settings;

  // The answers of one turn of the event loop share one write.
  let unwritten = '';
  let written = Promise.resolve();
  const flush = (): void => {
    if (unwritten) written = new Promise((resolve) => output.write(unwritten, () => resolve()));
    unwritten = '';
  };
  const write = (text: string): void => {
    if (!unwritten) setImmediate(flush);
    unwritten += `${text}\n`;
  };

  let markEnded = (): void => {};
  const ended = new Promise<void>((resolve) => {
    markEnded = resolve;
  });
  const transport = new TextTransport({ write, close: markEnded }, limits);
  const connection = serveConnection(transport, { runtime, surface });
  const stopListening = gateway.onChange(connection.announceChange);
  const lines = new LineReader(
    limits.bodyBytes,
    (line) => transport.receive(line),
    (edges) => transport.refuse(tooLarge(limits, edges)),
  );
  const read = (chunk: Buffer): void => lines.push(chunk);

  const closed = ended.then(async () => {
    stopListening();
    input.off('data', read).pause();
    flush();
    await Promise.all([written, runtime.close()]);
  });

  const close = (): Promise<void> => {
    unwritten = '';
    void transport.close();
    return closed;
  };

  const finishRequests = async (): Promise<void> => {
    input.off('data', read);
    if (transport.unanswered.size > 0) {
      // Loading the definitions does not count against a request's grace.
      await Promise.race([surface.listTools().catch(() => {}), transport.unanswered.settled(drainMs)]);
      await transport.unanswered.settled(stdinGraceMs);
    }
    const grace = durationToString(stdinGraceMs);
    transport.abandon(`The server is stopping, and aborted this request after ${grace} (server.stdinGrace).`);
    await connection.close();
  };
  let draining: Promise<void> | undefined;
  const drain = (): Promise<void> => {
    draining ??= finishRequests();
    return closed;
  };

  input.on('data', read).on('error', drain).on('close', drain);
  input.on('end', () => {
    if (!draining) lines.endLine();
    void drain();
  });
  output.on('error', close);

  // One turn starts the reading, the next reads and answers, and the third comes after the write.
  const ready = nextTurn()
    .then(() => nextTurn())
    .then(() => nextTurn());
  return { ready, closed, drain, close };
}
