import type { Readable, Writable } from 'node:stream';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Project } from '../app/project.js';
import { durationToString } from '../model/duration.js';
import { latch } from '../model/latch.js';
import { LineReader, LineWriter } from './lines.js';
import { serveConnection } from './mcp-server.js';
import { tooLarge } from './messages.js';
import { Runtime } from './runtime.js';
import type { Serving } from './serving.js';
import { TextTransport } from './text-transport.js';

export interface StdioOptions {
  /** Serves this toolset and nothing else. */
  toolset?: string | undefined;
  /** A stream of bytes. Default: stdin. */
  input?: Readable | undefined;
  /** Default: stdout. */
  output?: Writable | undefined;
}

/** Serves MCP on stdin and stdout until stdin closes. */
export function serveStdio(project: Project, options: StdioOptions = {}): Serving {
  const { input = process.stdin, output = process.stdout } = options;
  const endpoint = project.endpoint(options.toolset);
  const runtime = new Runtime(project);
  const { limits, stdinGraceMs, drainMs } = runtime.settings;

  const writer = new LineWriter(output, input);
  const ended = latch();
  // Opened when the process is told to stop, after which a client that does not read is not waited for.
  const stopWaitingForReader = latch();
  const transport = new TextTransport({ write: (body) => writer.write(body), close: ended.open }, limits);
  const connection = serveConnection(transport, { runtime, endpoint });
  const stopListening = project.onChange(connection.announceChange);
  const lines = new LineReader(
    limits.bodyBytes,
    (line) => transport.receive(line),
    (edges) => transport.refuse(tooLarge(limits, edges)),
  );
  const read = (chunk: Buffer): void => lines.push(chunk);

  const closed = ended.opened.then(async () => {
    stopListening();
    input.off('data', read).pause();
    await Promise.all([Promise.race([writer.finish(), stopWaitingForReader.opened]), runtime.close()]);
  });

  const close = async (): Promise<void> => {
    await runtime.haltCalls();
    writer.discard();
    stopWaitingForReader.open();
    void transport.close();
    return closed;
  };

  let isFinishing = false;
  const finishRequests = async (): Promise<void> => {
    if (isFinishing) return;
    isFinishing = true;
    runtime.drain({ replicas: project.store.isShared });
    input.off('data', read);
    if (transport.unanswered.size > 0) {
      // `stdinGrace` starts only once the definitions have loaded, since no request can be answered before.
      await Promise.race([endpoint.listTools().catch(() => {}), transport.unanswered.settled(drainMs)]);
      await transport.unanswered.settled(stdinGraceMs);
    }
    const grace = durationToString(stdinGraceMs);
    const reason = `The server is stopping, and aborted this request after ${grace} (server.stdinGrace).`;
    await runtime.haltCalls(reason);
    transport.abandon(reason);
    await connection.close();
  };

  const drain = (): Promise<void> => {
    void finishRequests();
    void ended.opened.then(() => sleep(stdinGraceMs, undefined, { ref: false })).then(stopWaitingForReader.open);
    return closed;
  };

  input.on('data', read).on('error', finishRequests).on('close', finishRequests);
  input.on('end', () => {
    if (!isFinishing) lines.endLine();
    void finishRequests();
  });
  output.on('error', close);

  // A waiting handshake needs three turns of the event loop: to start reading, to be answered, and to be written.
  const ready = nextTurn()
    .then(() => nextTurn())
    .then(() => nextTurn());
  return { ready, closed, drain, close };
}
