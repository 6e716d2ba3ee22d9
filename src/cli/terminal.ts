import { createInterface } from 'node:readline/promises';
import { printable } from './output.js';

export async function askOnTerminal(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${printable(question)} [y/N] `).catch(() => '');
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** While `work` runs, the first Ctrl-C or SIGTERM aborts its signal, in place of ending the process. */
export async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const interruption = new AbortController();
  const abort = (): void => interruption.abort();
  process.once('SIGINT', abort).once('SIGTERM', abort);
  try {
    return await work(interruption.signal);
  } finally {
    process.off('SIGINT', abort).off('SIGTERM', abort);
  }
}
