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
import { messageOf } from '../model/errors.js';
import { isObject } from '../model/json.js';
import type { Logger } from '../model/logger.js';
import { StoredRecord } from '../store/record.js';
import { NoRoomError, type Store, StoreError } from '../store/store.js';
import { toProtocolError } from './messages.js';

/** How often a running task writes its status and looks for a cancellation, and how often clients should poll. */
const BEAT_MS = 1000;
/** A task that has not written its status for this long has lost its process. */
const LOST_AFTER_MS = 30_000;
const CLOSE_WITHIN_MS = 2000;
const LOST = 'The server that ran this task stopped before it ended. What it had sent may have taken effect.';

/** A call that is under way, as its task sees it. */
export interface RunningCall {
  readonly result: Promise<Answered>;
  /** Its latest progress, in words. */
  status(): string | undefined;
  abort(): void;
}

export type Answered = CallToolResult | InputRequiredResult;

/** How a task ended. The first to write it decides, be that the call or a cancellation. */
const ENDING_FORM = z.union([
  z.object({ at: z.number(), status: z.literal('completed'), isError: z.boolean() }),
  z.object({ at: z.number(), status: z.literal('cancelled') }),
  z.object({ at: z.number(), status: z.literal('failed'), error: z.object({ code: z.number(), message: z.string() }) }),
]);
type Ending = z.infer<typeof ENDING_FORM>;
const HEARTBEAT_FORM = z.object({ createdAt: z.number(), at: z.number(), message: z.string().optional() });
type Heartbeat = z.infer<typeof HEARTBEAT_FORM>;

const ENDING = new StoredRecord('claims', ENDING_FORM);
const HEARTBEAT = new StoredRecord('claims', HEARTBEAT_FORM);
const RESULT = new StoredRecord('results', z.custom<Answered>(isObject));

function keyOf(taskId: string, access: TaskAccess | undefined): string {
  return `task ${JSON.stringify([access?.principal, taskId])}`;
}

/**
 * The MCP tasks of one server. The process that took a call runs it to its end. Its state is in the store, under keys
 * that name its owner, so any replica can answer for it and nobody else can find it.
 */
export class Tasks implements TaskStore {
  /** The calls that this process runs, by key. */
  readonly #running = new Map<string, { call: RunningCall; recorded: Promise<void> }>();
  #isClosed = false;

  constructor(
    private readonly store: Store,
    private readonly keepMs: () => number,
    private readonly log: Logger,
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
    let task: Task;
    try {
      task = await this.create({ principal });
    } catch (error) {
      if (error instanceof StoreError) return undefined;
      throw error;
    }
    const key = keyOf(task.taskId, { principal });
    const recorded = this.#follow(key, call, Date.parse(task.createdAt)).finally(() => this.#running.delete(key));
    this.#running.set(key, { call, recorded });
    return { ...task, statusMessage: call.status() };
  }

  async create(access: TaskAccess): Promise<Task> {
    const taskId = randomUUID();
    const beat = { createdAt: Date.now(), at: Date.now() };
    await HEARTBEAT.set(this.store, keyOf(taskId, access), beat, this.#lifetimeMs());
    return { ...this.#describe(taskId, beat), status: 'working' };
  }

  async get(taskId: string, access?: TaskAccess): Promise<DetailedTask | undefined> {
    const key = keyOf(taskId, access);
    const beat = await HEARTBEAT.get(this.store, key);
    if (!beat) return undefined;
    const ending = await ENDING.get(this.store, `${key} ending`);
    const task = this.#describe(taskId, { ...beat, at: ending?.at ?? beat.at });
    if (!ending) {
      const isAlive = this.#running.has(key) || Date.now() - beat.at < LOST_AFTER_MS;
      if (isAlive) return { ...task, status: 'working', statusMessage: beat.message };
      return { ...task, status: 'failed', statusMessage: LOST, error: { code: INTERNAL_ERROR, message: LOST } };
    }
    if (ending.status === 'cancelled') return { ...task, status: 'cancelled' };
    if (ending.status === 'failed')
      return { ...task, status: 'failed', statusMessage: ending.error.message, error: ending.error };
    const result = await RESULT.get(this.store, key);
    const text = `The call ${ending.isError ? 'failed' : 'succeeded'}, but there was no room to keep its result (server.limits.results).`;
    return {
      ...task,
      status: 'completed',
      result: result ?? { content: [{ type: 'text', text }], isError: ending.isError },
    };
  }

  /** A person confirms a call before it becomes a task, so no task waits for input. */
  async update(taskId: string, _responses: unknown, access?: TaskAccess): Promise<boolean> {
    return (await this.store.claims.get(keyOf(taskId, access))) !== undefined;
  }

  async cancel(taskId: string, access?: TaskAccess): Promise<boolean> {
    const key = keyOf(taskId, access);
    if (!(await this.store.claims.get(key))) return false;
    if (await this.#end(key, { status: 'cancelled', at: Date.now() })) this.#running.get(key)?.call.abort();
    return true;
  }

  /** Aborts the calls that still run, and records that they failed. */
  async close(): Promise<void> {
    this.#isClosed = true;
    const running = [...this.#running.values()];
    for (const { call } of running) call.abort();
    // A hand-written tool may ignore its signal. Its task is then reported as lost.
    const recorded = Promise.all(running.map((each) => each.recorded));
    await Promise.race([recorded, sleep(CLOSE_WITHIN_MS, undefined, { ref: false })]);
  }

  #lifetimeMs(): number {
    return this.keepMs() + LOST_AFTER_MS;
  }

  /** The time to live counts from creation, so it grows while the task runs. */
  #describe(taskId: string, { createdAt, at }: Heartbeat) {
    return {
      taskId,
      createdAt: new Date(createdAt).toISOString(),
      lastUpdatedAt: new Date(at).toISOString(),
      ttlMs: Math.max(0, at - createdAt) + this.keepMs(),
      pollIntervalMs: BEAT_MS,
    };
  }

  /** The ending outlasts the heartbeat, which may be written once more after it. */
  #end(key: string, ending: Ending): Promise<boolean> {
    return ENDING.add(this.store, `${key} ending`, ending, this.#lifetimeMs() + LOST_AFTER_MS);
  }

  /** Keeps the task's status fresh until its call ends, and then records how it ended. */
  async #follow(key: string, call: RunningCall, createdAt: number): Promise<void> {
    const beat = async (): Promise<void> => {
      const heartbeat: Heartbeat = { createdAt, at: Date.now(), message: call.status() };
      await HEARTBEAT.set(this.store, key, heartbeat, this.#lifetimeMs());
      // Another replica may have taken a cancellation.
      if (await this.store.claims.get(`${key} ending`)) call.abort();
    };
    // The store logs its own outages, and the next beat tries again.
    const timer = setInterval(() => beat().catch(() => {}), BEAT_MS);
    const [outcome] = await Promise.allSettled([call.result]);
    clearInterval(timer);
    const wasStopped = this.#isClosed;
    for (const deadline = Date.now() + this.keepMs(); ; await sleep(BEAT_MS)) {
      try {
        await beat();
        await this.#end(key, await this.#endingOf(key, outcome, wasStopped));
        return;
      } catch (error) {
        if (!this.#isClosed && Date.now() < deadline) continue;
        this.log.write('error', "a task's outcome could not be stored", { error: messageOf(error) });
        return;
      }
    }
  }

  async #endingOf(key: string, outcome: PromiseSettledResult<Answered>, wasStopped: boolean): Promise<Ending> {
    const at = Date.now();
    if (wasStopped && (outcome.status === 'rejected' || outcome.value.isError))
      return { at, status: 'failed', error: { code: INTERNAL_ERROR, message: LOST } };
    if (outcome.status === 'rejected') {
      const { code, message } = toProtocolError(outcome.reason, this.log);
      return { at, status: 'failed', error: { code, message } };
    }
    await RESULT.set(this.store, key, outcome.value, this.#lifetimeMs()).catch((error: unknown) => {
      if (!(error instanceof NoRoomError)) throw error;
    });
    return { at, status: 'completed', isError: outcome.value.isError === true };
  }
}
