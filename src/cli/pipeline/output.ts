import type { OnProgress } from '../../migrate/survey.js';
import { ProgressLine } from '../progress-line.js';
import { printable } from '../table.js';

const REDRAW_MS = 100;

/** Runs long work with a progress line on a terminal. In a pipe it writes nothing. */
export async function showingProgress<T>(
  label: string,
  work: (onProgress: OnProgress | undefined) => Promise<T>,
): Promise<T> {
  if (!process.stderr.isTTY) return work(undefined);
  const line = new ProgressLine(process.stderr);
  let drawnAt = 0;
  try {
    return await work((progress, total) => {
      if (Date.now() - drawnAt < REDRAW_MS) return;
      drawnAt = Date.now();
      line.show({ progress, total, message: label });
    });
  } finally {
    line.end();
  }
}

export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}
