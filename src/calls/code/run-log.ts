import type { Call } from '../call.js';

const KEPT_LINES = 20;
const MAX_ENDING_CHARS = 2000;
/** What one progress message has room for. */
const MAX_MESSAGE_CHARS = 200;

/** The last of these lines that fit in `room` together, and at least one. */
function lastLines(lines: readonly string[], room: number): string {
  let start = 0;
  while (start < lines.length - 1 && lines.slice(start).join('\n').length > room) start++;
  return lines.slice(start).join('\n');
}

/** What a run says while it works: the lines of `console.log`, and the progress of the tools that it calls. */
export class RunLog {
  #lines: string[] = [];
  /** Progress is thinned, so lines that come close together go in one message. */
  #unsent: string[] = [];
  #updates = 0;

  constructor(private readonly call: Call) {}

  add(line: string): void {
    this.#lines = [...this.#lines, line].slice(-KEPT_LINES);
    this.#unsent = [...this.#unsent, line].slice(-KEPT_LINES);
    this.show(line);
  }

  /** Reports a message, unless lines of the log are waiting for their turn. */
  show(message: string | undefined): void {
    this.call.report(() => ({
      progress: ++this.#updates,
      message: lastLines(this.#unsent.splice(0), MAX_MESSAGE_CHARS) || message,
    }));
  }

  /** A note with the end of the log, since few hosts show progress to their model. */
  ending(): string[] {
    return this.#lines.length > 0 ? [`Its log ends with:\n${lastLines(this.#lines, MAX_ENDING_CHARS)}`] : [];
  }
}
