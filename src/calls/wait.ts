import { setTimeout as sleep } from 'node:timers/promises';
import { isTruthy } from '../mapping/expression.js';
import type { FixedRule, WaitRules } from '../mapping/rules.js';
import { durationToString } from '../model/duration.js';
import { Rpc2McpError, UnavailableError } from '../model/errors.js';
import { pathToString } from '../model/field-path.js';
import { getOwn, isObject, type Json, type JsonObject } from '../model/json.js';
import type { Request } from '../model/operation.js';
import type { Progress, Reply } from '../model/reply.js';
import type { SendOptions } from '../model/service.js';
import { goesWithFollowUps, type RequestRecipe } from '../tools/request-recipe.js';
import type { Call } from './call.js';
import type { Collected } from './collected.js';
import { ProgressReader } from './progress.js';
import { accept, dataOf, decode, failure } from './read-reply.js';
import { fixedRequest, withField } from './upstream.js';

export const HANDLE = 'handle';
const DEFAULT_EVERY_MS = 1000;
const DEFAULT_FOR_MS = 30 * 60_000;
/** A quick job should not cost a whole interval, and `Retry-After: 0` should not spin. */
const FIRST_POLL_MS = 250;
const MIN_PAUSE_MS = 50;
const MAX_FAILED_POLLS = 5;
const CANCEL_TIMEOUT_MS = 5000;

/** All that a replica needs to go on waiting. A handle carries it. */
export type JobState = {
  tool: string;
  deadline: number;
  /** For a job that the adapter polls. */
  token: string | null;
  /** What `from` found for the poll and the cancellation, by `poll PATH` or `cancel PATH`. */
  found: JsonObject;
};

export function readJobState(state: Json): JobState {
  const { tool, deadline, token, found }: JsonObject = isObject(state) ? state : {};
  return {
    tool: String(tool),
    deadline: Number(deadline),
    token: typeof token === 'string' ? token : null,
    found: isObject(found) ? found : {},
  };
}

type Purpose = 'poll' | 'cancel';
const keyOf = (purpose: Purpose, { path }: FixedRule): string => `${purpose} ${pathToString(path)}`;
const needsFirstCall = ({ source }: FixedRule): boolean =>
  source.kind === 'from' && /\b(reply|args)\b/.test(source.expression.source);

/** A `wait` from `defaults` does not apply to a reply that names no job. */
export function startJob(call: Call, reply: Reply, data: Json): JobState | undefined {
  const { tool } = call;
  const found: JsonObject = {};
  for (const purpose of ['poll', 'cancel'] as const) {
    for (const rule of tool.waitRecipes[purpose]?.plan.fixed.filter(needsFirstCall) ?? []) {
      try {
        found[keyOf(purpose, rule)] = call.resolveValue(rule, data);
      } catch (error) {
        if (!(error instanceof Rpc2McpError)) throw error;
        if ((tool.rules.wait || undefined)?.isDefault) return undefined;
        throw failure(call, `The call was accepted, but its job cannot be followed: ${error.message}`, data);
      }
    }
  }
  const forMs = (tool.rules.wait || undefined)?.forMs ?? DEFAULT_FOR_MS;
  return {
    tool: tool.name,
    deadline: call.startedAt + forMs,
    token: tool.waitRecipes.poll ? null : (reply.job?.token ?? null),
    found,
  };
}

/** Polls one job until it ends, its time is up, or the call must return a handle. */
export class JobWaiter {
  readonly #rules: Partial<WaitRules>;
  readonly #progress: ProgressReader;
  #polls = 0;
  #stood: { data: Json; progress: Progress } = { data: null, progress: {} };

  constructor(
    private readonly call: Call,
    private readonly job: JobState,
  ) {
    this.#rules = call.tool.rules.wait || {};
    this.#progress = new ProgressReader(this.#rules);
  }

  /** `first` is the reply that started the job. A resumed wait has none. */
  async wait(first?: Reply): Promise<Collected> {
    const { call, job } = this;
    const stopAt = Math.min(
      call.startedAt + call.policy.handleAfterMs,
      first ? job.deadline : Math.max(job.deadline, Date.now() + 5000),
    );
    // One signal ends the pause or the poll under way, whether the caller cancels or time is up.
    const ending = new AbortController();
    const end = (): void => ending.abort();
    const timer = setTimeout(end, stopAt - Date.now());
    call.signal.addEventListener('abort', end);
    try {
      call.signal.throwIfAborted();
      const pause = first
        ? (first.retryAfterMs ?? Math.min(this.#rules.everyMs ?? DEFAULT_EVERY_MS, FIRST_POLL_MS))
        : 0;
      return await this.#pollUntilDone(pause, ending.signal);
    } catch (error) {
      if (call.signal.aborted) await this.#cancel();
      if (call.signal.aborted || !ending.signal.aborted) throw error;
      if (stopAt < job.deadline) return this.#pending();
      throw this.#timeUp();
    } finally {
      clearTimeout(timer);
      call.signal.removeEventListener('abort', end);
    }
  }

  async #pollUntilDone(firstPauseMs: number, signal: AbortSignal): Promise<Collected> {
    const { call, job } = this;
    const { until, failed, everyMs = DEFAULT_EVERY_MS } = this.#rules;
    for (let pauseMs = firstPauseMs, failures = 0; ; ) {
      await sleep(Math.min(Math.max(pauseMs, MIN_PAUSE_MS), 2 ** 30), undefined, { signal });
      const reply = await this.#poll(signal);
      // For a job that the adapter follows, a lasting refusal is the job's own failure.
      if (reply instanceof UnavailableError || (!reply.ok && (reply.transient || job.token === null))) {
        if (++failures >= MAX_FAILED_POLLS) throw this.#givingUp(reply);
        pauseMs =
          (reply instanceof UnavailableError ? undefined : reply.retryAfterMs) ?? everyMs * 1.5 ** (failures - 1);
        continue;
      }
      const data = accept(call, reply, reply.ok ? 'While waiting for the job: ' : 'The job failed: ');
      if (failed && isTruthy(failed.evaluate(data))) throw failure(call, 'The job failed.', data);
      const isDone = until ? isTruthy(until.evaluate(data)) || (job.token !== null && !reply.job) : !reply.job;
      this.#note(data, reply, isDone);
      if (isDone) return { kind: 'reply', reply, data };
      if (job.token !== null && reply.job) job.token = reply.job.token;
      [pauseMs, failures] = [reply.retryAfterMs ?? everyMs, 0];
    }
  }

  #givingUp(last: Reply | UnavailableError): Rpc2McpError {
    const isReply = !(last instanceof UnavailableError);
    const heading = `The job was started, so do not start it again. To check on it, call wait_for_job with handle: "${this.#handle()}"\n${MAX_FAILED_POLLS} polls in a row failed: ${isReply ? last.status : last.message}`;
    return failure(this.call, heading, isReply ? decode(this.call, dataOf(last.body)) : null);
  }

  #note(data: Json, { job }: Reply, isDone: boolean): void {
    const { redactor } = this.call;
    const polls = ++this.#polls;
    const measured = this.#progress.read(redactor.apply(data), job ?? {});
    if (isDone && measured.progress === undefined) return;
    // Without a figure, each poll nudges progress a little, which keeps a percentage that comes later above it.
    const said = measured.message && this.call.mask(redactor.tracer([data])(measured.message));
    const message = said ?? (measured.progress === undefined ? `Waiting for the job (poll ${polls})` : undefined);
    const progress = { ...(measured.progress === undefined ? this.#stood.progress : measured), message };
    this.#stood = { data, progress };
    this.call.report(() => progress);
  }

  #sendFollowUp(purpose: Purpose, recipe: RequestRecipe, more: Partial<SendOptions>): Promise<Reply> {
    const { call, job } = this;
    const request = fixedRequest(recipe, (rule) => getOwn(job.found, keyOf(purpose, rule)) ?? call.resolveValue(rule));
    return call.upstream.send(
      recipe,
      request,
      call.sendOptions({ ...more, followUp: true, multiSegment: recipe.plan.multiSegment }),
    );
  }

  /** The tool's fixed headers and cookies, such as a tenant's, go with the polls that the adapter makes. */
  #followOptions(more: Partial<SendOptions>): SendOptions {
    const { call } = this;
    const { fixed, encode } = call.tool.recipe.plan;
    const carried = fixed.filter(goesWithFollowUps).reduce<Request>((request, rule) => {
      const value = call.resolveValue(rule);
      const codec = encode.find(({ path }) => pathToString(path) === pathToString(rule.path))?.codec;
      return withField(request, rule.path, codec ? codec.encode(value, false) : value);
    }, {});
    return call.sendOptions({ ...more, followUp: true, carried });
  }

  async #poll(signal: AbortSignal): Promise<Reply | UnavailableError> {
    const { call, job } = this;
    const { poll } = call.tool.waitRecipes;
    try {
      return await (poll
        ? this.#sendFollowUp('poll', poll, { signal })
        : call.upstream.follow(call.tool.operation, job.token ?? '', this.#followOptions({ signal })));
    } catch (error) {
      if (error instanceof UnavailableError && !signal.aborted) return error;
      throw error;
    }
  }

  /** Nobody is left to tell if this fails. */
  async #cancel(): Promise<void> {
    const { call, job } = this;
    const { cancel } = call.tool.waitRecipes;
    const options = { signal: new AbortController().signal, timeoutMs: CANCEL_TIMEOUT_MS };
    try {
      if (cancel) await this.#sendFollowUp('cancel', cancel, options);
      else if (job.token !== null)
        await call.upstream.cancelJob(call.tool.operation, job.token, this.#followOptions(options));
    } catch (error) {
      if (!(error instanceof Rpc2McpError)) throw error;
    }
  }

  #handle(): string {
    return this.call.policy.signer.seal(HANDLE, this.call.owner, this.job);
  }

  #pending(): Collected {
    const { progress, total, message } = this.#stood.progress;
    const handle = this.#handle();
    this.call.notes.push(
      'The job is still running. Do not start it again: call wait_for_job with this handle to go on waiting.',
    );
    const measured: JsonObject = progress !== undefined && total !== undefined ? { progress, total } : {};
    return { kind: 'pending', state: { status: 'running', handle, ...measured, ...(message && { message }) } };
  }

  #timeUp(): Rpc2McpError {
    const {
      data,
      progress: { progress, total },
    } = this.#stood;
    const at = total === undefined ? '' : ` It stood at ${progress} of ${total}.`;
    const limit = durationToString(this.#rules.forMs ?? DEFAULT_FOR_MS);
    return failure(
      this.call,
      `The job did not end within its time limit of ${limit} (wait.for), and may still be running.${at}`,
      data,
    );
  }
}
