import type { CallOutcome } from '../calls/surface.js';

/** What the audit line, the metrics and the span say of one call. It never holds arguments. */
export interface CallRecord {
  readonly method: 'tools/call' | 'resources/read';
  readonly toolset: string | undefined;
  readonly caller: string | undefined;
  tool: string;
  service?: string | undefined;
  status: CallOutcome['status'] | 'declined' | 'unknown' | 'overloaded';
  confirmed?: true;
}
