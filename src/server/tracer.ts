import type { Logger } from '../model/logger.js';
import type { CallRecord } from './call-record.js';
import type { TracingSettings } from './settings.js';
import type { TraceHeaders } from './trace-context.js';

export interface Tracer {
  /** `headers` make the upstream's span a child of this one. `end` reads the record as it is by then. */
  startSpan(record: CallRecord, parent: TraceHeaders | undefined): { headers: TraceHeaders; end(): void };
  close(): Promise<void>;
}

export function loadTracer(_settings: TracingSettings | undefined, _log: Logger): Promise<Tracer> | undefined {
  return undefined;
}
