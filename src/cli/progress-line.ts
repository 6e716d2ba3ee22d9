import type { ProgressUpdate } from '../calls/surface.js';
import { printable } from './table.js';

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
