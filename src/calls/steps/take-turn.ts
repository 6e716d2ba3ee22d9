import { randomUUID } from 'node:crypto';
import { CredentialError, UnavailableError } from '../../model/errors.js';
import type { JsonObject } from '../../model/json.js';
import { SignInNeeded } from '../../model/sign-in.js';
import type { Answer, Output } from '../../results/output.js';
import type { OutputSchema } from '../../results/output-schema.js';
import { Lease, LeaseLost } from '../../store/lease.js';
import { StoreError } from '../../store/store.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import type { Call } from '../call.js';
import { PartFailure, ServiceFailure, StepFailure } from '../faults.js';
import type { JobState } from '../operation/job-state.js';
import type { OperationRun } from '../operation/operation-run.js';
import { pendingOutput, type Running, sealHandle, waitForJob } from '../operation/waiting.js';
import { noteParked } from './left-runs.js';
import { type Checkpoint, type RunHandle, storedRun } from './resume-run.js';
import type { StepResults, Turn } from './step-results.js';

/** While the store cannot take a run, its job is waited for in stretches of this length. */
const PARK_AGAIN_MS = 5000;
/** What `$reply.status` reads for a refusal that passes. */
const PASSING_STATUS = /^(?:408|429|50[234]|UNAVAILABLE|RESOURCE_EXHAUSTED)$/;

/** The steps that a turn belongs to: a mapping's, or those of an ejected handler. */
export interface Course {
  readonly results: StepResults;
  readonly steps: readonly { name: string; mapped: ConvertedTool }[];
  readonly schema: OutputSchema | undefined;
  /** All that another call needs to take the present turn again. */
  checkpoint(): Omit<Checkpoint, 'job'>;
  /** What its handles hold beside the run. */
  inHandle?(): JsonObject;
}

/** The run is parked at this turn. `output` gives what the call ends with, or throws that. */
export interface Parked {
  kind: 'parked';
  output(): Output;
}

/** A fault that says nothing about the request itself, so that a later try may succeed. */
function isPassing(error: unknown): boolean {
  if (error instanceof ServiceFailure) return PASSING_STATUS.test(String(error.facts.reply?.status));
  return [UnavailableError, CredentialError, SignInNeeded, StoreError, LeaseLost].some((kind) => error instanceof kind);
}

/**
 * One request of a run of steps, and the only place where a run is parked. Steps that end within their call never
 * touch the store. Once they are stored, each write is entered there before it leaves.
 */
export class TurnTaker {
  readonly #call: Call;
  /** Set once the request has started a job. */
  #job: JobState | undefined;

  constructor(
    private readonly course: Course,
    private readonly turn: Turn,
    private readonly run: OperationRun,
  ) {
    this.#call = course.results.call;
  }

  /** Sends the request by `send`, unless its `job` has started, and waits for its end. */
  async take(send: () => Promise<Answer | Running>, job: JobState | undefined): Promise<Answer | Parked> {
    const call = this.#call;
    const { run } = this;
    this.#job = job;
    run.call.onJob = (started) => this.#noteJob(started);
    try {
      const isToStop = !job && run.call.stopSignals.some(({ aborted }) => aborted);
      const paused = isToStop && (await this.#pause());
      if (paused) return paused;
      if (!job && call.lease) await this.#beforeRequest(call.lease);
      let ended = await (job ? waitForJob(run, job) : send());
      while (ended.kind === 'running') {
        const parked = await this.#park(ended);
        if (parked) return parked;
        ended = await waitForJob(run, ended.job, undefined, Date.now() + PARK_AGAIN_MS);
      }
      return ended;
    } catch (error) {
      const paused = this.#mayTryAgain(error) && (await this.#pause(error));
      if (paused) return paused;
      throw error;
    }
  }

  /** Whether this turn can be taken again after `error` without repeating a write, and may then go better. */
  #mayTryAgain(error: unknown): boolean {
    const { signal, request, store, lease } = this.#call;
    const { tool, sending } = this.run;
    // Once there is a job, the service's own verdict is about that job.
    const isRepeatable = this.#job ? !(error instanceof ServiceFailure) : tool.readOnly || sending.state === 'unsent';
    return (
      isRepeatable &&
      (signal.aborted ? request.halt?.aborted === true && (store.isShared || lease !== undefined) : isPassing(error))
    );
  }

  async #beforeRequest(lease: Lease): Promise<void> {
    const { step, item, mapped } = this.turn;
    const writing = item ? `${step} (item ${item.index + 1})` : step;
    if (!mapped.readOnly) await lease.update({ writing, remarks: this.#call.ledger.remarks(false) });
    else if (lease.record.writing) await this.#save().catch(unlessStoreFailed);
  }

  /** A task's run is stored before its first poll, so that it outlives this process. */
  async #noteJob(job: JobState): Promise<void> {
    const call = this.#call;
    const isNew = this.#job === undefined;
    this.#job = job;
    const isTask = call.observer.resumable !== undefined && !call.isForProgram && call.store.isShared;
    const lease = isNew && (call.lease || isTask) ? await this.#save().catch(unlessStoreFailed) : call.lease;
    const state = lease && isTask && this.#handleState(lease);
    if (state) await call.observer.resumable?.(() => sealHandle(call, this.run.tool, state));
  }

  async #save(): Promise<Lease> {
    const call = this.#call;
    const lease = call.lease ?? (await Lease.begin(storedRun(call, randomUUID())));
    call.lease = lease;
    const waitMs = Math.max(0, (this.#job?.deadline ?? 0) - Date.now());
    const saved = await lease.run.save(this.#checkpoint(), waitMs);
    await lease.update({ saved, writing: undefined, remarks: call.ledger.remarks(false) });
    return lease;
  }

  #handleState({ run }: Lease): RunHandle & JsonObject {
    const { position, item } = this.turn;
    const isStepSent = this.#job !== undefined && (!item || item.index + 1 === item.count);
    const rest = this.course.steps.slice(position + (isStepSent ? 1 : 0));
    const ahead = rest.flatMap(({ name, mapped }) => (mapped.readOnly ? [] : name));
    return { ...this.course.inHandle?.(), run: run.id, remarks: this.#call.ledger.remarks(false), ahead };
  }

  /** Gives the state for the handle. */
  async #release(lease: Lease, isSaved: boolean): Promise<JsonObject> {
    const call = this.#call;
    call.lease = undefined;
    await lease.release(call.ledger.remarks(false), isSaved ? undefined : this.#checkpoint());
    noteParked(lease.run, call.host.handles);
    return this.#handleState(lease);
  }

  #checkpoint(): Checkpoint {
    return { ...this.course.checkpoint(), job: this.#job };
  }

  /** `undefined` if the store cannot take the run now. The call then goes on waiting, which loses nothing. */
  async #park(running: Running): Promise<Parked | undefined> {
    const call = this.#call;
    const { results, schema } = this.course;
    const { run, turn } = this;
    const parked = (state: JsonObject, ended = running): Parked => ({
      kind: 'parked',
      output() {
        try {
          return results.handleOf(run, ended, state, schema);
        } catch (error) {
          throw results.blame(turn, error);
        }
      },
    });
    if (!call.canResume) return parked({});
    const isSaved = (await this.#save().catch(unlessStoreFailed)) !== undefined;
    if (!isSaved && !running.lastPoll && !call.signal.aborted) return undefined;
    const lease = call.lease ?? (await this.#save());
    const state = await this.#release(lease, isSaved);
    const message = partingWords(call);
    return parked(state, message ? { ...running, progress: { message } } : running);
  }

  /**
   * Parks the run where no job made it wait: the caller or the server is leaving, or `fault` may pass. `undefined` if
   * the caller loses nothing by starting anew, or could not use a handle.
   */
  async #pause(fault?: unknown): Promise<Parked | undefined> {
    const call = this.#call;
    const { results, steps, schema } = this.course;
    // `wait_for_job` is offered only beside tools that can wait.
    const isWorthIt = call.ledger.hasWritten && call.canResume && steps.some(({ mapped }) => mapped.canWait);
    const held = call.lease;
    const lease = held ?? (isWorthIt ? await this.#save().catch(unlessStoreFailed) : undefined);
    if (!lease) return undefined;
    const handle = sealHandle(call, this.run.tool, await this.#release(lease, !held));
    const blamed = results.blame(this.turn, fault);
    const wayOn = `The steps are not over, so do not start them again. To go on, call wait_for_job with handle: "${handle}"`;
    return {
      kind: 'parked',
      output() {
        if (blamed instanceof StepFailure) throw new PartFailure(`${call.name} is held up`, blamed, [wayOn]);
        return pendingOutput(handle, { message: partingWords(call) }, schema);
      },
    };
  }
}

/** A handle from a server that is stopping may find no other to take it, so it comes with what has happened. */
function partingWords({ request, store, ledger }: Call): string | undefined {
  if (!request.halt?.aborted) return undefined;
  const needs = store.isShared ? [] : ['Later steps can run once it has restarted on this machine.'];
  return ['The server is stopping.', ...needs, ...ledger.remarks(false)].join(' ');
}

function unlessStoreFailed(error: unknown): undefined {
  if (error instanceof StoreError) return undefined;
  throw error;
}
