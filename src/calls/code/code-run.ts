import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Worker } from 'node:worker_threads';
import { PAGE_CURSOR } from '../../mapping/input-plan.js';
import { Refusal, Rpc2McpError } from '../../model/errors.js';
import { ownerOf } from '../../model/identity.js';
import { isObject, type Json, MAX_INNER_DEPTH, nestsDeeperThan, tryParseExact } from '../../model/json.js';
import { type Answer, bodyOf, plainAnswer } from '../../results/output.js';
import type { CodeLimits } from '../../tools/code/limits.js';
import type { Call } from '../call.js';
import { PartFailure } from '../faults.js';
import { callInner } from '../inner-call.js';
import { failedAt, faultToText } from './faults.js';
import type { CodeFault, Ending, FromWorker, ToWorker } from './messages.js';
import { RunLog } from './run-log.js';
import { threads } from './threads.js';

/** QuickJS does not look at the clock inside some built-in functions. A thread this far over its time is stopped. */
const OVERRUN_MS = 1000;
const WATCH_EVERY_MS = 250;
/** After a failure, calls under way get this long to end, so that the error can say what became of their writes. */
const LAST_CALLS_MS = 2000;
const MAX_NOTES = 10;

/** One call of `run_code`, on the main thread: it makes the calls that the code asks for, and words how it ended. */
export class CodeRun {
  readonly #log: RunLog;
  readonly #over = new AbortController();
  readonly #calls: Promise<void>[] = [];
  readonly #failures = new Map<number, { name: string; error: Rpc2McpError }>();
  readonly #notes = new Set<string>();
  /** The tool of each list that has more pages, by the cursor that the code has not followed. */
  readonly #unfinished = new Map<string, string>();

  constructor(
    private readonly code: string,
    private readonly limits: CodeLimits,
    private readonly call: Call,
  ) {
    this.#log = new RunLog(call);
    setMaxListeners(0, this.#over.signal);
  }

  async run(): Promise<Answer> {
    const { signal, identity } = this.call;
    const worker = await threads.take(ownerOf(identity), this.limits.runs, signal);
    let ending: Ending | undefined;
    try {
      ending = await this.#converse(worker);
    } finally {
      const isAtRest = ending?.kind === 'returned' || ending?.cause === 'syntax' || ending?.cause === 'thrown';
      threads.release(worker, isAtRest);
      await this.#endCalls(ending?.kind === 'fault' ? LAST_CALLS_MS : 0);
    }
    if (ending.kind === 'fault') throw this.#errorOf(ending);
    return this.#answerOf(ending.json);
  }

  #converse(worker: Worker): Promise<Ending> {
    const { code, limits, call } = this;
    const listening = new AbortController();
    const post = (message: ToWorker): void => {
      // By then the thread may be doing another caller's run.
      if (!listening.signal.aborted) worker.postMessage(message);
    };
    return new Promise<Ending>((resolve, reject) => {
      let watch: NodeJS.Timeout | undefined;
      const onMessage = (message: FromWorker): void => {
        if (message.kind === 'started') watch = this.#watchClock(worker, resolve);
        else if (message.kind === 'log') this.#log.add(message.text);
        else if (message.kind === 'call') this.#calls.push(this.#callTool(message).then(post, reject));
        else resolve(message);
      };
      worker.on('message', onMessage).on('error', reject);
      listening.signal.addEventListener('abort', () => {
        clearInterval(watch);
        worker.off('message', onMessage).off('error', reject);
      });
      call.signal.throwIfAborted();
      call.signal.addEventListener('abort', () => reject(call.signal.reason), { signal: listening.signal });
      post({ kind: 'run', code, limits });
    }).finally(() => listening.abort());
  }

  #watchClock({ performance }: Worker, stop: (fault: CodeFault) => void): NodeJS.Timeout {
    const start = performance.eventLoopUtilization();
    return setInterval(() => {
      if (performance.eventLoopUtilization(start).active > this.limits.cpuMs + OVERRUN_MS)
        stop({ kind: 'fault', cause: 'cpu' });
    }, WATCH_EVERY_MS);
  }

  async #callTool({ id, name, args: json }: Extract<FromWorker, { kind: 'call' }>): Promise<ToWorker> {
    const given = tryParseExact(json);
    const args = isObject(given) ? given : {};
    const followed = args[PAGE_CURSOR.name];
    let cursor: string | undefined;
    try {
      const value = await callInner(this.call, name, args, {
        signal: this.#over.signal,
        onProgress: ({ message }) => this.#log.show(message && `${name}: ${message}`),
        onRemarks: (remarks) => {
          cursor = remarks.cursor;
          for (const note of remarks.notes) this.#notes.add(`${name}: ${note}`);
        },
      });
      if (typeof followed === 'string') this.#unfinished.delete(followed);
      if (cursor) this.#unfinished.set(cursor, name);
      return { kind: 'settle', id, ok: true, text: JSON.stringify(value), cursor };
    } catch (error) {
      if (!(error instanceof Rpc2McpError)) throw error;
      this.#failures.set(id, { name, error });
      return { kind: 'settle', id, ok: false, text: error.message };
    }
  }

  async #endCalls(graceMs: number): Promise<void> {
    const ended = Promise.all(this.#calls);
    if (graceMs > 0) await Promise.race([ended, sleep(graceMs, undefined, { ref: false })]);
    this.#over.abort();
    await ended;
  }

  #errorOf(fault: CodeFault): Rpc2McpError {
    const { code, limits } = this;
    if (fault.cause === 'syntax') return new Refusal(faultToText(fault, code, limits));
    const passed = fault.cause === 'thrown' ? this.#failures.get(fault.callId ?? 0) : undefined;
    const log = this.#log.ending();
    if (passed) return new PartFailure(`${failedAt(fault.line, code)}: ${passed.name}`, passed.error, log);
    return new Rpc2McpError([faultToText(fault, code, limits), ...log].join('\n'));
  }

  #answerOf(json: string | undefined): Answer {
    const value: Json = json === undefined ? null : JSON.parse(json);
    if (nestsDeeperThan(value, MAX_INNER_DEPTH))
      throw new Rpc2McpError(`The code ran, and its result nests more than ${MAX_INNER_DEPTH} deep.`);
    const notes = [
      ...(json === undefined ? ['The code returned nothing. End it with `return`.', ...this.#log.ending()] : []),
      ...this.#failureNote(),
      ...[...new Set(this.#unfinished.values())].map(
        (name) => `${name} has more items than the code read. To go on, pass its list's .${PAGE_CURSOR.name} back.`,
      ),
      ...[...this.#notes].slice(0, MAX_NOTES),
      ...this.call.ledger.doubts(),
    ];
    const body = typeof value === 'string' ? ({ kind: 'text', text: value } as const) : bodyOf(value);
    return plainAnswer(body, notes.map(this.call.mask));
  }

  /** The code may have swallowed an error, or never have awaited the call. */
  #failureNote(): string[] {
    const [first] = this.#failures.values();
    if (!first) return [];
    const said = first.error.message.split('\n', 2).join(' ').slice(0, 200);
    return [`${this.#failures.size} of ${this.#calls.length} tool calls failed. The first: ${first.name}: ${said}`];
  }
}
