import type { Outgoing } from '../../client/invocation.js';
import { MAX_FAILED_POLLS, pollJob } from '../../client/jobs.js';
import type { WholeReply } from '../../client/streams.js';
import { isTruthy } from '../../mapping/expression.js';
import type { FixedRule, WaitRules } from '../../mapping/rules.js';
import { durationToString } from '../../model/duration.js';
import { Rpc2McpError } from '../../model/errors.js';
import { pathToString } from '../../model/field-path.js';
import { getOwn, type Json, type JsonObject } from '../../model/json.js';
import type { Request } from '../../model/operation.js';
import { reads } from '../../model/reading.js';
import { dataOf, factsOf, type Progress } from '../../model/reply.js';
import type { SendOptions } from '../../model/service.js';
import type { Answer, Output } from '../../results/output.js';
import type { OutputSchema } from '../../results/output-schema.js';
import { fixedRequest, withField } from '../../tools/request/build-request.js';
import { goesWithFollowUps, type RequestRecipe } from '../../tools/request/request-recipe.js';
import type { Call } from '../call.js';
import { allowFollowUp } from './allow-request.js';
import type { JobState } from './job-state.js';
import { ProgressReader } from './measures.js';
import type { OperationRun } from './operation-run.js';

export const HANDLE = 'handle';
const DEFAULT_EVERY_MS = 1000;
const DEFAULT_FOR_MS = 30 * 60_000;
/** A quick job should not cost a whole interval. */
const FIRST_POLL_MS = 250;
/** A handle that is used after its job's time limit still gets one look at the job. */
const LAST_LOOK_MS = 5000;
const CANCEL_TIMEOUT_MS = 5000;

/** A job that has not ended, and that this call no longer waits for. */
export interface Running {
  kind: 'running';
  job: JobState;
  progress: Progress;
  /** Set when the wait ended because polls failed. */
  lastPoll?: WholeReply | Rpc2McpError | undefined;
}

/** The handle with which `wait_for_job` goes on as this call would have. */
export function sealHandle(call: Call, tool: { name: string }, state: JsonObject): string {
  return call.seal(HANDLE, { ...state, tool: tool.name, ...(call.select && { select: call.select.source }) });
}

/** An answer as it is, or the handle of a running job: as a result, or inside an error if polls failed. */
export function answerOrHandle(run: OperationRun, ended: Answer | Running, state?: JsonObject): Output {
  if (ended.kind === 'answer') return ended;
  const { job, progress, lastPoll } = ended;
  const handle = sealHandle(run.call, run.tool, { ...job, ...state });
  if (lastPoll) {
    const isReply = !(lastPoll instanceof Rpc2McpError);
    const wayOn = run.call.canResume
      ? `To check on it, call wait_for_job with handle: "${handle}"`
      : 'It may still be running.';
    const heading = `The job was started, so do not start it again. ${wayOn}\n${MAX_FAILED_POLLS} polls in a row failed: ${isReply ? lastPoll.status : lastPoll.message}`;
    throw run.failure(heading, isReply ? run.decode(dataOf(lastPoll.body)) : null);
  }
  return pendingOutput(handle, progress, run.tool.output);
}

export function pendingOutput(handle: string, progress: Progress, schema: OutputSchema | undefined): Output {
  const { progress: done, total, message } = progress;
  const measured: JsonObject = done !== undefined && total !== undefined ? { progress: done, total } : {};
  return {
    kind: 'pending',
    state: { status: 'running', handle, ...measured, ...(message && { message }) },
    schema,
  };
}

type Purpose = 'poll' | 'cancel';
const keyOf = (purpose: Purpose, { path }: FixedRule): string => `${purpose} ${pathToString(path)}`;
const needsFirstCall = ({ source }: FixedRule): boolean =>
  source.kind === 'from' &&
  (source.expression.readsReply || reads(source.expression, 'reply', 'args', 'steps', 'item'));

/** A `wait` from `defaults` does not apply to a reply that names no job. */
export function startJob(run: OperationRun, reply: WholeReply, data: Json): JobState | undefined {
  const { rules, waitRecipes } = run.tool;
  const { isDefault, forMs = DEFAULT_FOR_MS } = rules.wait || {};
  const found: JsonObject = {};
  for (const purpose of ['poll', 'cancel'] as const) {
    for (const rule of waitRecipes[purpose]?.plan.fixed.filter(needsFirstCall) ?? []) {
      try {
        found[keyOf(purpose, rule)] = run.resolveValue(rule, { after: { reply, data } });
      } catch (error) {
        if (!(error instanceof Rpc2McpError)) throw error;
        if (isDefault) return undefined;
        throw run.failure(`The call was accepted, but its job cannot be followed: ${error.message}`, data, reply);
      }
    }
  }
  return { deadline: Date.now() + forMs, token: waitRecipes.poll ? null : (reply.job?.token ?? null), found };
}

/**
 * Waits until a job ends or the call must give a handle. `first` is the reply that started it; a resumed wait has none.
 * With `until`, it waits to that time, even if the call was to give a handle before.
 */
export function waitForJob(
  run: OperationRun,
  job: JobState,
  first?: WholeReply,
  until?: number,
): Promise<Answer | Running> {
  Object.assign(run.sending, { state: 'answered', succeeded: true });
  return run.tool.source.client.use(() => new JobWaiter(run, job).wait(first, until));
}

/** Applies a mapping's `wait` to the polls of one job. */
class JobWaiter {
  readonly #rules: Partial<WaitRules>;
  readonly #progress: ProgressReader;
  #polls = 0;
  #stood: { data: Json; progress: Progress } = { data: null, progress: {} };

  constructor(
    private readonly run: OperationRun,
    private readonly job: JobState,
  ) {
    this.#rules = run.tool.rules.wait || {};
    this.#progress = new ProgressReader(this.#rules);
  }

  async wait(first: WholeReply | undefined, until: number | undefined): Promise<Answer | Running> {
    const { run, job } = this;
    const { call } = run;
    const { signal } = call;
    const [waitUntil, stopSignals] = until === undefined ? [call.waitUntil, call.stopSignals] : [until, []];
    if (call.onJob) await call.onJob(job);
    else if (!call.isForProgram) await call.observer.resumable?.(() => sealHandle(call, run.tool, job));
    const { everyMs = DEFAULT_EVERY_MS } = this.#rules;
    const stopAt = Math.min(waitUntil, first ? job.deadline : Math.max(job.deadline, Date.now() + LAST_LOOK_MS));
    const polled = await pollJob({
      firstPauseMs: first ? (first.retryAfterMs ?? Math.min(everyMs, FIRST_POLL_MS)) : 0,
      everyMs,
      stopAt,
      stopSignals,
      signal,
      poll: (ending) => this.#poll(ending),
      isFailedPoll: (reply) => this.#isFailedPoll(reply),
      inspect: (reply) => this.#inspect(reply),
    }).catch(async (error: unknown) => {
      // A server that stops is not a caller who has changed their mind.
      const isHalted = signal.aborted && call.request.halt?.aborted;
      if (isHalted && call.canResume) return { kind: 'stopped' } as const;
      if (signal.aborted && !isHalted) await this.#cancel();
      throw error;
    });
    if (polled.kind === 'done') return polled.result;
    const isCutShort = [signal, ...stopSignals].some(({ aborted }) => aborted);
    if (polled.kind === 'stopped' && stopAt >= job.deadline && !isCutShort) throw this.#timeUp();
    const lastPoll = polled.kind === 'unreachable' ? polled.last : undefined;
    return { kind: 'running', job, progress: this.#stood.progress, lastPoll };
  }

  /** A refusal says nothing about the job, be it by status or in an envelope, unless it says that the job is over. */
  #isFailedPoll(reply: WholeReply): boolean {
    const { run, job } = this;
    if (!reply.ok) return job.token === null || !reply.jobFailed;
    const { ok } = run.tool.rules.result;
    const { until, failed } = this.#rules;
    if (!ok || reply.body.kind !== 'json' || (job.token !== null && !reply.job)) return false;
    const [data, facts] = [run.decode(reply.body.value), factsOf(reply)];
    return ![ok, failed, until].some((test) => test && isTruthy(test.evaluate(data, facts)));
  }

  #inspect(reply: WholeReply): Answer | undefined {
    const { run, job } = this;
    const { until, failed } = this.#rules;
    // A job that has failed is no write that went through.
    run.sending.succeeded = reply.ok;
    const data = run.accept(reply, reply.ok ? 'While waiting for the job: ' : 'The job failed: ');
    const facts = factsOf(reply);
    if (failed && isTruthy(failed.evaluate(data, facts))) {
      run.sending.succeeded = false;
      throw run.failure('The job failed.', data, reply);
    }
    const isDone = until ? isTruthy(until.evaluate(data, facts)) || (job.token !== null && !reply.job) : !reply.job;
    this.#report(data, reply, isDone);
    if (job.token !== null && reply.job) job.token = reply.job.token;
    return isDone ? run.answerOf(reply, data) : undefined;
  }

  #report(data: Json, reply: WholeReply, isDone: boolean): void {
    const { call, tool } = this.run;
    const polls = ++this.#polls;
    const measured = this.#progress.read(tool.redactor.apply(data), factsOf(reply), reply.job ?? {});
    if (isDone && measured.progress === undefined) return;
    const said = measured.message && call.privacy.hideQuoted(tool.redactor, [data])(measured.message);
    // A poll without a figure keeps the last one, so that a percentage that comes later is still above it.
    const message = said ?? (measured.progress === undefined ? `Waiting for the job (poll ${polls})` : undefined);
    const progress = { ...(measured.progress === undefined ? this.#stood.progress : measured), message };
    this.#stood = { data, progress };
    call.report(() => progress);
  }

  #poll(signal: AbortSignal): Promise<WholeReply> {
    const { waitRecipes, source } = this.run.tool;
    if (waitRecipes.poll) return this.#invoke('poll', waitRecipes.poll, { signal });
    return source.client.follow(this.#following({ signal }), this.job.token ?? '');
  }

  /** Nobody is left to tell if this fails. */
  async #cancel(): Promise<void> {
    const { waitRecipes, source } = this.run.tool;
    const { token } = this.job;
    const options = { signal: new AbortController().signal, timeoutMs: CANCEL_TIMEOUT_MS };
    try {
      if (waitRecipes.cancel) await this.#invoke('cancel', waitRecipes.cancel, options);
      else if (token !== null) await source.client.cancelJob(this.#following(options), token);
    } catch (error) {
      if (!(error instanceof Rpc2McpError)) throw error;
    }
  }

  async #invoke(purpose: Purpose, recipe: RequestRecipe, more: Partial<SendOptions>): Promise<WholeReply> {
    const { run, job } = this;
    const request = fixedRequest(
      recipe.plan,
      (rule) => getOwn(job.found, keyOf(purpose, rule)) ?? run.resolveValue(rule),
    );
    allowFollowUp(run, purpose, request);
    return run.tool.source.client.invoke(run.outgoing(recipe, request, { ...more, followUp: true }));
  }

  /** The tool's fixed headers and cookies, such as a tenant's, go with the requests that the adapter makes. */
  #following(more: Partial<SendOptions>): Outgoing {
    const { run } = this;
    const { recipe } = run.tool;
    const lasting = recipe.plan.fixed.filter(goesWithFollowUps);
    const carried = lasting.reduce<Request>((request, rule) => {
      const value = run.resolveValue(rule);
      const codec = recipe.plan.encode.find(({ path }) => pathToString(path) === pathToString(rule.path))?.codec;
      return withField(request, rule.path, codec ? codec.encode(value, false) : value);
    }, {});
    const outgoing = run.outgoing(recipe, carried, { ...more, followUp: true });
    return { ...outgoing, fixed: lasting.map(({ path }) => path), hasBodyField: undefined };
  }

  #timeUp(): Rpc2McpError {
    const { progress, total } = this.#stood.progress;
    const at = total === undefined ? '' : ` It stood at ${progress} of ${total}.`;
    const limit = durationToString(this.#rules.forMs ?? DEFAULT_FOR_MS);
    return this.run.failure(
      `The job did not end within its time limit of ${limit} (wait.for), and may still be running.${at}`,
      this.#stood.data,
    );
  }
}
