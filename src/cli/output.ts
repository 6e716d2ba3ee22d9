import type { ProgressUpdate } from '../calls/call-request.js';
import type { OnProgress } from '../commands/survey.js';

/** Text from a definition or an upstream, without the control characters that could steer a terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '');
}

/** Columns padded to their widest cell. On a terminal, lines are cut at its edge. */
export function table(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map((cell) => printable(cell).replace(/\s+/g, ' ')));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const lines = cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
  return lines.map((line) => line.slice(0, process.stdout.columns || undefined)).join('\n');
}

const BAR_WIDTH = 24;

/** Shows progress on one line of a terminal, and as a line for each update anywhere else. */
export class ProgressLine {
  #isShowing = false;

  constructor(private readonly stream: NodeJS.WriteStream) {}

  readonly show = ({ progress, total, message = '' }: ProgressUpdate): void => {
    const share = total ? Math.min(progress / total, 1) : undefined;
    const bar =
      share === undefined
        ? ''
        : `[${'#'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '-')}] ${Math.round(share * 100)}% `;
    const line = `${bar}${printable(message).replace(/\s+/g, ' ')}`.trim() || String(progress);
    this.#isShowing = this.stream.isTTY;
    this.stream.write(this.#isShowing ? `\r\x1b[K${line.slice(0, (this.stream.columns || 80) - 1)}` : `${line}\n`);
  };

  /** `keep` leaves the last state on the terminal. */
  end(keep = false): void {
    if (this.#isShowing) this.stream.write(keep ? '\n' : '\r\x1b[K');
    this.#isShowing = false;
  }
}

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
