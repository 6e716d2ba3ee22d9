import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type CallToolResult,
  INTERNAL_ERROR,
  type InputRequiredResult,
  type ServerContext,
} from '@modelcontextprotocol/server';
import {
  type DetailedTask,
  declaresTasksExtension,
  type Task,
  type TaskAccess,
  type TaskStore,
  TasksExtension,
} from '@modelcontextprotocol/server/ext/tasks';
import * as z from 'zod';
import { isObject } from '../model/json.js';
import type { Logger } from '../model/logger.js';
import { Lease } from '../store/lease.js';
import { BEAT_MS, hasLapsed, type RunEnding, type RunRecord, StoredRun } from '../store/run.js';
import { type Store, StoreError } from '../store/store.js';
import { toProtocolError } from './messages.js';

const CLOSE_WITHIN_MS = 2000;
const LOST = 'The server that ran this task stopped before it ended. What it had sent may have taken effect.';
const RESULT_FORM = z.custom<Answered>(isObject);

/** A call that is under way, as its task sees it. */
export interface RunningCall {
  readonly result: Promise<Answered>;
  standing(): Pick<RunRecord, 'message' | 'remarks' | 'handle'>;
  abort(): void;
}

export type Answered = CallToolResult | InputRequiredResult;

function wordLoss({ remarks, handle }: RunRecord): string {
  const wayOn = handle ? [`Do not start it again. To go on, call wait_for_job with handle: "${handle}"`] : [];
  return [LOST, ...remarks, ...wayOn].join('\n');
}

/**
 * The MCP tasks of one server. Each is a `StoredRun`, whose lease is held by the process that took the call. Any replica can
 * answer for it, and nobody but its owner can find it.
 */
export class Tasks implements TaskStore {
  /** The calls that this process runs, by task id. */
  readonly #running = new Map<string, { call: RunningCall; lease: Lease; recorded: Promise<void> }>();

  constructor(
    private readonly store: Store,
    private readonly keepMs: () => number,
    private readonly log: Logger,
    /** Fires when the server aborts its calls. */
    private readonly halt: AbortSignal,
  ) {}

  /** Serves `tasks/get`, `tasks/update` and `tasks/cancel`. */
  extension(principal: (request: ServerContext) => string): TasksExtension {
    return new TasksExtension(this, { principal });
  }

  areTakenBy(request: ServerContext): boolean {
    return declaresTasksExtension(request);
  }

  /** Makes a task of a call. Gives `undefined` if the store cannot hold it; the call then stays an ordinary one. */
  async adopt(call: RunningCall, principal: string): Promise<Task | undefined> {
    const taskId = randomUUID();
    const run = this.#runOf(taskId, { principal });
    // Another replica may take a cancellation.
    const onEnded = ({ status }: RunEnding): void => void (status === 'cancelled' && call.abort());
    let lease: Lease;
    try {
      lease = await Lease.begin(run, { isSole: true, standing: () => call.standing(), onEnded });
    } catch (error) {
      if (error instanceof StoreError) return undefined;
      throw error;
    }
    const recorded = this.#record(lease, call).finally(() => this.#running.delete(taskId));
    this.#running.set(taskId, { call, lease, recorded });
    return { ...this.#describe(taskId, lease.record), status: 'working', statusMessage: lease.record.message };
  }

  /** Writes at once how a task stands. If that fails, its lease tries again. */
  async renew(taskId: string): Promise<void> {
    const running = this.#running.get(taskId);
    await running?.lease.update(running.call.standing()).catch(() => {});
  }

  /** The extension asks for this, and never calls it here. */
  create(): never {
    throw new TypeError('A task comes only from a call that is under way.');
  }

  async get(taskId: string, access?: TaskAccess): Promise<DetailedTask | undefined> {
    const run = this.#runOf(taskId, access);
    let record = await run.read();
    if (record && !record.ending && hasLapsed(record) && !this.#running.has(taskId))
      record = await run.endLapsed({ status: 'failed', message: wordLoss(record) }, record);
    if (!record) return undefined;
    const { ending, remarks } = record;
    const task = this.#describe(taskId, record);
    if (!ending) return { ...task, status: 'working', statusMessage: record.message };
    if (ending.status === 'cancelled')
      return { ...task, status: 'cancelled', statusMessage: remarks.join('\n') || undefined };
    if (ending.status === 'failed') {
      const { message, code = INTERNAL_ERROR } = ending;
      return { ...task, status: 'failed', statusMessage: message, error: { code, message } };
    }
    const { isError } = ending;
    const gone = `The call ${isError ? 'failed' : 'succeeded'}, but there was no room to keep its result (server.limits.results).`;
    const text = [gone, ...remarks].join('\n');
    const result = (await run.load(record, RESULT_FORM)) ?? { content: [{ type: 'text', text }], isError };
    return { ...task, status: 'completed', result };
  }

  /** A person confirms a call before it becomes a task, so no task waits for input. */
  async update(taskId: string, _responses: unknown, access?: TaskAccess): Promise<boolean> {
    return (await this.#runOf(taskId, access).read()) !== undefined;
  }

  async cancel(taskId: string, access?: TaskAccess): Promise<boolean> {
    const run = this.#runOf(taskId, access);
    const record = await run.end({ status: 'cancelled' });
    if (record?.ending?.status === 'cancelled') this.#running.get(taskId)?.call.abort();
    return record !== undefined;
  }

  /** Waits until the calls that were aborted are recorded. One that ignores its signal is later reported as lost. */
  async close(): Promise<void> {
    const recorded = Promise.all([...this.#running.values()].map((each) => each.recorded));
    await Promise.race([recorded, sleep(CLOSE_WITHIN_MS, undefined, { ref: false })]);
  }

  #runOf(taskId: string, access: TaskAccess | undefined): StoredRun {
    return new StoredRun(this.store, access?.principal ?? '', `task ${taskId}`, this.keepMs());
  }

  /** The time to live counts from creation, so it grows while the task runs. */
  #describe(taskId: string, { createdAt, at }: RunRecord) {
    return {
      taskId,
      createdAt: new Date(createdAt).toISOString(),
      lastUpdatedAt: new Date(at).toISOString(),
      ttlMs: Math.max(0, at - createdAt) + this.keepMs(),
      pollIntervalMs: BEAT_MS,
    };
  }

  async #record(lease: Lease, call: RunningCall): Promise<void> {
    const [outcome] = await Promise.allSettled([call.result]);
    const ending = this.#endingOf(outcome);
    const result = outcome.status === 'fulfilled' && ending.status === 'completed' ? outcome.value : undefined;
    if (!(await lease.end(ending, call.standing().remarks, result)))
      this.log.write('error', "a task's outcome could not be stored yet");
  }

  #endingOf(outcome: PromiseSettledResult<Answered>): RunEnding {
    if (outcome.status === 'rejected') {
      if (this.halt.aborted) return { status: 'failed', message: LOST };
      const { code, message } = toProtocolError(outcome.reason, this.log);
      return { status: 'failed', code, message };
    }
    const { isError = false, content } = outcome.value;
    if (!this.halt.aborted || !isError) return { status: 'completed', isError: isError === true };
    const texts = Array.isArray(content) ? content.flatMap((block) => (block.type === 'text' ? block.text : [])) : [];
    return { status: 'failed', message: texts.join('\n') };
  }
}
