import { setTimeout as sleep } from 'node:timers/promises';
import { CommanderError } from 'commander';
import { messageOf, Rpc2McpError } from '../model/errors.js';
import { flushLog } from './logger.js';
import { createProgram } from './program.js';
import { secrets } from './project-flags.js';
import { printable } from './table.js';

const STDERR_GRACE_MS = 500;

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

async function main(): Promise<void> {
  // A reader such as `head` may leave early.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  try {
    await createProgram().parseAsync();
  } catch (error) {
    process.exitCode = exitCodeFor(error);
  }
  // Once the output is flushed, nothing that a library left open may hold the process, nor may an unread stderr.
  flushLog();
  await Promise.all([flushed(process.stdout), Promise.race([flushed(process.stderr), sleep(STDERR_GRACE_MS)])]);
  process.exit();
}

void main();
