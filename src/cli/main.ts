import { setTimeout as sleep } from 'node:timers/promises';
import { CommanderError } from 'commander';
import { messageOf, Rpc2McpError } from '../model/errors.js';
import { flushLog } from './logger.js';
import { printable } from './output.js';
import { createProgram } from './program.js';
import { secrets } from './project-flags.js';

const READER_GRACE_MS = 500;

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  flushLog();
  const isExpected = error instanceof Rpc2McpError;
  const text = isExpected
    ? error.message
    : `internal error: ${messageOf(error)}. Please report it; RPC2MCP_DEBUG=1 adds the stack.`;
  const stack = !isExpected && process.env.RPC2MCP_DEBUG && error instanceof Error ? `\n${error.stack}` : '';
  process.stderr.write(`rpc2mcp: ${printable(secrets.mask(text + stack))}\n`);
  return isExpected ? 2 : 1;
}

const flushed = (stream: NodeJS.WriteStream): Promise<unknown> => new Promise((done) => stream.write('', done));

const briefly = (work: Promise<unknown>): Promise<unknown> => Promise.race([work, sleep(READER_GRACE_MS)]);

async function main(): Promise<void> {
  // A reader such as `head` may leave early.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const program = createProgram();
  try {
    await program.parseAsync();
  } catch (error) {
    process.exitCode = exitCodeFor(error);
  }
  flushLog();
  // A server has already given its client the time that it gets to read. A host may never read stderr at all.
  const stdoutRead = program.args[0] === 'serve' ? briefly(flushed(process.stdout)) : flushed(process.stdout);
  await Promise.all([stdoutRead, briefly(flushed(process.stderr))]);
  // A socket or timer that a library left open must not keep the process alive.
  process.exit();
}

void main();
