import { randomBytes } from 'node:crypto';
import { type Logger, SILENT_LOGGER } from '../model/logger.js';
import type { CallRecord } from './call-record.js';
import { ConfirmationTickets } from './confirmation-tickets.js';
import { InFlight } from './in-flight.js';
import { Metrics } from './metrics.js';
import type { ServerOptions } from './serving.js';
import { DEFAULT_SERVER_SETTINGS, type ServerSettings } from './settings.js';
import { type TraceHeaders, traceIdOf } from './trace-context.js';
import { loadTracer, type Tracer } from './tracer.js';

/** What all connections of one server share. */
export class Runtime {
  settings: ServerSettings;
  readonly log: Logger;
  readonly tickets: ConfirmationTickets;
  readonly metrics = new Metrics();
  readonly calls = new InFlight();
  readonly #tracer: Promise<Tracer> | undefined;

  constructor({ settings = DEFAULT_SERVER_SETTINGS, secret, log = SILENT_LOGGER }: ServerOptions) {
    this.settings = settings;
    this.log = log;
    this.tickets = new ConfirmationTickets(secret ?? randomBytes(32).toString('hex'), settings.confirmWithinMs);
    this.#tracer = loadTracer(settings.tracing, log);
  }

  /** Why no further call may start now, if that is so. */
  overload(): string | undefined {
    const { calls } = this.settings.limits;
    if (this.calls.size <= calls) return undefined;
    return `The server is busy with ${calls} calls (server.limits.calls). Nothing was sent. Try again shortly.`;
  }

  /** Runs a call, which fills in `record`, and then gives it its audit line, metrics and span. */
  async observe<T>(
    record: CallRecord,
    parent: TraceHeaders | undefined,
    call: (trace: TraceHeaders | undefined) => Promise<T>,
  ): Promise<T> {
    const started = performance.now();
    this.calls.enter();
    const span = this.#tracer && (await this.#tracer).startSpan(record, parent);
    const trace = span?.headers ?? parent;
    try {
      return await call(trace);
    } finally {
      const elapsed = performance.now() - started;
      span?.end();
      this.metrics.countCall(record, elapsed / 1000);
      const { method, tool, service, toolset, caller, status, confirmed } = record;
      this.log.write('info', method === 'tools/call' ? 'call' : 'read', {
        tool: tool || undefined,
        service,
        toolset,
        caller,
        status,
        confirmed,
        durationMs: Math.round(elapsed * 10) / 10,
        traceId: traceIdOf(trace),
      });
      this.calls.leave();
    }
  }

  /** Lets aborted calls write their audit lines, and sends the last spans. */
  async close(): Promise<void> {
    await this.calls.settled(1000);
    await (await this.#tracer)?.close();
  }
}
