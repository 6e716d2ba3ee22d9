import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { CacheHint } from '@modelcontextprotocol/server';
import type { Project } from '../app/project.js';
import type { ServerSettings } from '../config/server-settings.js';
import type { Logger } from '../model/logger.js';
import { ConfirmationTickets } from './confirmation-tickets.js';
import { type CallRecord, Metrics } from './metrics.js';
import type { Tasks } from './tasks.js';
import { exportProtocol, type TraceHeaders, type Tracer, traceIdOf } from './tracing.js';

/** How long aborted calls get to say what they had sent. A hand-written tool may ignore its signal. */
const LAST_WORDS_MS = 2000;

/** Counts work that has started, so that a shutdown can wait for it. */
export class InFlight {
  size = 0;
  readonly #waiters = new Set<() => void>();

  enter(): void {
    this.size++;
  }

  leave(): void {
    if (--this.size === 0) for (const waiter of this.#waiters) waiter();
  }

  /** Resolves when nothing is in flight, or after `timeoutMs`. */
  settled(timeoutMs: number): Promise<void> {
    if (this.size === 0) return Promise.resolve();
    return new Promise((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        this.#waiters.delete(done);
        resolve();
      };
      const timer = setTimeout(done, timeoutMs);
      this.#waiters.add(done);
    });
  }
}

/** What all connections of one server share. */
export class Runtime {
  settings: ServerSettings;
  readonly log: Logger;
  readonly tickets: ConfirmationTickets;
  readonly metrics = new Metrics();
  readonly calls = new InFlight();
  /** Fires when the server begins to stop. */
  readonly stopping = new AbortController();
  readonly #handingOver = new AbortController();
  /** Fires with `stopping` if another process could open this one's handles. Otherwise a job gets the time that is left. */
  readonly handOver: AbortSignal = this.#handingOver.signal;
  readonly #halting = new AbortController();
  /** Fires when calls get no more time. */
  readonly halt: AbortSignal = this.#halting.signal;
  #halted: Promise<void> | undefined;
  /** Of the calls under way. */
  readonly aborts = new Set<AbortController>();
  #tasks: Promise<Tasks> | undefined;
  readonly #tracer: Promise<Tracer> | undefined;

  constructor(private readonly project: Project) {
    const { log, secret, store } = project;
    const settings = project.config.server;
    this.settings = settings;
    this.log = log;
    // Every call that waits for a job listens.
    setMaxListeners(0, this.stopping.signal, this.handOver, this.halt);
    this.tickets = new ConfirmationTickets(secret, settings.confirmWithinMs, store);
    const protocol = exportProtocol(settings.tracing, log);
    if (protocol)
      this.#tracer = import('./otlp-tracer.js').then((otlp) => otlp.createOtlpTracer(settings.tracing, protocol, log));
  }

  /** Loaded for the first client of a revision that has tasks. */
  tasks(): Promise<Tasks> {
    const keepMs = (): number => this.settings.keepTasksMs;
    this.#tasks ??= import('./tasks.js').then(
      ({ Tasks }) => new Tasks(this.project.store, keepMs, this.log, this.halt),
    );
    return this.#tasks;
  }

  /** Begins to stop. Where `replicas` may take over, calls that wait for a job end with a handle at once. */
  drain({ replicas }: { replicas: boolean }): void {
    this.stopping.abort();
    if (replicas && this.project.config.secret !== undefined) this.#handingOver.abort();
  }

  /** Aborts every call, and resolves once each has answered with a handle or with what became of its writes. */
  haltCalls(reason = 'The server is stopping, and aborted this call.'): Promise<void> {
    this.stopping.abort();
    this.#halting.abort(new Error(reason));
    for (const abort of this.aborts) abort.abort();
    // A result is written a moment after its call has ended.
    this.#halted ??= this.calls.settled(LAST_WORDS_MS).then(() => nextTurn());
    return this.#halted;
  }

  /** Why no further call may start now, if that is so. */
  overload(): string | undefined {
    const { calls } = this.settings.limits;
    if (this.calls.size <= calls) return undefined;
    return `The server is busy with ${calls} calls (server.limits.calls). Nothing was sent. Try again shortly.`;
  }

  /** How long a client may keep a list, and whether a cache may give it to other callers. */
  cacheHint(): CacheHint {
    // A service that is still missing will add to the lists at any moment.
    const isComplete = Object.values(this.project.serviceStates()).every((state) => state === 'ready');
    return {
      ttlMs: isComplete ? this.settings.cacheListsMs : 0,
      cacheScope: this.settings.auth ? 'private' : 'public',
    };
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
      span?.end();
      this.audit(record, performance.now() - started, trace);
      this.calls.leave();
    }
  }

  /** Gives a call that has ended its audit line and metrics. */
  audit(record: CallRecord, elapsedMs: number, trace: TraceHeaders | undefined): void {
    this.metrics.countCall(record, elapsedMs / 1000);
    const { method, tool, service, toolset, caller, status, confirmed, via } = record;
    this.log.write('info', method === 'tools/call' ? 'call' : 'read', {
      tool: tool || undefined,
      via,
      service,
      toolset,
      caller,
      credential: record.credentials?.size ? [...record.credentials].join(', ') : undefined,
      args: record.args,
      status,
      confirmed,
      durationMs: Math.round(elapsedMs * 10) / 10,
      traceId: traceIdOf(trace),
    });
  }

  /** Ends the tasks, lets aborted calls write their audit lines, and sends the last spans. */
  async close(): Promise<void> {
    await this.haltCalls();
    await (await this.#tasks)?.close();
    await (await this.#tracer)?.close();
  }
}
