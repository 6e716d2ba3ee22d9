import type { CallObserver, CallOutcome } from '../calls/call-request.js';
import type { JsonObject } from '../model/json.js';
import { secrets } from './standalone.js';

/** A host that never reads stderr must not make the process grow. */
const MAX_UNREAD_BYTES = 4 * 1024 * 1024;

type Ended = Pick<CallOutcome, 'tool' | 'status'> & {
  via?: string;
  confirmed?: boolean | undefined;
  credentials: Set<string> | undefined;
  args: JsonObject | undefined;
};

/** Writes the audit lines of one call and of those inside it, as `serve` does, for the tools that have `audit`. */
export class AuditLines implements CallObserver {
  readonly #startedAt = performance.now();
  readonly #credentials = new Set<string>();
  #args: JsonObject | undefined;

  constructor(
    private readonly auditedTools: ReadonlySet<string>,
    private readonly caller: string | undefined,
    readonly progress: CallObserver['progress'],
  ) {}

  credential(whose: string): void {
    this.#credentials.add(whose);
  }

  audited(args: JsonObject): void {
    this.#args = args;
  }

  /** The call itself has ended. */
  end(ended: Pick<Ended, 'tool' | 'status' | 'confirmed'>): void {
    this.#write({ ...ended, credentials: this.#credentials, args: this.#args }, performance.now() - this.#startedAt);
  }

  innerCall(ended: Ended, elapsedMs: number): void {
    this.#write(ended, elapsedMs);
  }

  #write({ tool, via, credentials = new Set(), args, status, confirmed }: Ended, elapsedMs: number): void {
    if (!this.auditedTools.has(tool) || process.stderr.writableLength > MAX_UNREAD_BYTES) return;
    const heading = { time: new Date().toISOString(), level: 'info', message: 'call' };
    const who = { caller: this.caller, credential: [...credentials].join(', ') || undefined };
    const durationMs = Math.round(elapsedMs * 10) / 10;
    const line = JSON.stringify({ ...heading, tool, via, ...who, args, status, confirmed, durationMs });
    process.stderr.write(`${secrets.mask(line)}\n`);
  }
}
