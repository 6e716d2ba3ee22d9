import * as z from 'zod';
import { pause } from '../../model/duration.js';
import { FaultAfterWrites, Rpc2McpError } from '../../model/errors.js';
import { ownerOf } from '../../model/identity.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { type Output, type ToolResult, textResult } from '../../results/output.js';
import type { OutputSchema } from '../../results/output-schema.js';
import { Lease } from '../../store/lease.js';
import { hasLapsed, type RunEnding, type RunRecord, StoredRun } from '../../store/run.js';
import type { Call, Stage } from '../call.js';
import { type JobState, readJobState } from '../operation/job-state.js';
import { HANDLE, pendingOutput } from '../operation/waiting.js';
import { takeLeftRun } from './left-runs.js';

const LOOK_EVERY_MS = 200;
const NO_STATE = 'the store has lost its state, or had no room for it (server.limits.results)';

const jsonObject = z.custom<JsonObject>(isObject);
const RESULT_FORM = z.custom<ToolResult>((result) => isObject(result) && Array.isArray(result.content));
const CHECKPOINT_FORM = z.object({ outline: z.string(), job: jsonObject.optional(), state: jsonObject });

/** Where steps go on: at the turn that `state` describes, and at its job if that has started. */
export interface Checkpoint {
  /** Tells whether the tool still has the same steps. */
  outline: string;
  state: JsonObject;
  job?: JobState | undefined;
}

/** What a handle says of its run. It is enough to tell what happened if the store has lost the run. */
export type RunHandle = { run: string; remarks: string[]; ahead: string[] };

export function storedRun({ store, identity, host }: Call, id: string): StoredRun {
  return new StoredRun(store, ownerOf(identity), id, host.handles.lifetimeMs);
}

const textsIn = (value: Json | undefined): string[] => (Array.isArray(value) ? value.map(String) : []);

/** Why the run of a handle cannot go on, when nothing tells how far it got after that handle. */
function wordLoss({ name }: Call, cause: string, handle: JsonObject): string {
  const ahead = textsIn(handle.ahead);
  return [
    `${name} cannot go on, because ${cause}. Its job may still be running.`,
    ...textsIn(handle.remarks),
    ...(ahead.length > 0
      ? [`These steps may have taken effect, so check before you repeat them: ${ahead.join(', ')}.`]
      : []),
  ].join('\n');
}

const wordStop = ({ name }: Call, cause: string, { remarks }: RunRecord): string =>
  [`${name} cannot go on, because ${cause}. No later step has run.`, ...remarks].join('\n');

async function resultOf(call: Call, run: StoredRun, record: RunRecord, ending: RunEnding): Promise<ToolResult> {
  if (ending.status === 'failed') return textResult(ending.message, true);
  const isError = ending.status !== 'completed' || ending.isError;
  const gone = `The steps of ${call.name} have ${isError ? 'failed' : 'succeeded'}, and their result is no longer kept. Do not start them again.`;
  return (await run.load(record, RESULT_FORM)) ?? textResult([gone, ...record.remarks].join('\n'), isError);
}

interface Resumption {
  outline: string;
  schema: OutputSchema | undefined;
  /** Runs the remaining steps. The call holds the run's lease by then. */
  goOn(checkpoint: Checkpoint): Promise<Output>;
}

/**
 * Goes on with the run of a handle, on whichever replica. One call at a time holds it. Every other waits for that call,
 * and then gives its outcome, or takes over where it has left off.
 */
export async function resumeRun(
  call: Call,
  handle: JsonObject,
  { outline, schema, goOn }: Resumption,
): Promise<Output> {
  const run = storedRun(call, String(handle.run));
  const sealAnew = (): string => call.seal(HANDLE, handle);
  await call.observer.resumable?.(sealAnew);
  for (;;) {
    const record = (await run.read()) ?? (await takeLeftRun(run, call.host.handles));
    if (!record) {
      const cause = call.store.isShared
        ? 'the store has lost its state'
        : 'this server does not have its state, which replicas share, and a crash spares, only through server.store';
      throw new Rpc2McpError(wordLoss(call, cause, handle));
    }
    if (record.ending) return { kind: 'result', result: await resultOf(call, run, record, record.ending) };
    const isFree = record.holder === undefined || hasLapsed(record);
    if (isFree && record.epoch !== (await call.store.epoch())) {
      const message = wordLoss(call, 'the store has restarted, and may have forgotten how far it got', handle);
      await run.end({ status: 'failed', message }, record);
    } else if (isFree && record.writing) {
      const doubt = `${record.writing} was sent and may have taken effect. Check before you repeat it.`;
      const message = `${wordStop(call, 'the server that ran it stopped during a write', record)}\n${doubt}`;
      await run.endLapsed({ status: 'failed', message }, record);
    } else if (isFree) {
      const saved = await run.load(record, CHECKPOINT_FORM);
      // It stays parked, for a replica that has the old mapping or for when that is put back.
      if (saved && saved.outline !== outline)
        throw new Rpc2McpError(wordStop(call, 'its steps have been changed', record));
      if (!saved) await run.end({ status: 'failed', message: wordStop(call, NO_STATE, record) }, record);
      else call.lease = await Lease.take(run, record);
      if (saved && call.lease) return goOn({ ...saved, job: saved.job && readJobState(saved.job) });
    } else if (Date.now() >= call.waitUntil || call.stopSignals.some(({ aborted }) => aborted)) {
      return pendingOutput(sealAnew(), { message: 'Another call is running these steps.' }, schema);
    } else await pause(LOOK_EVERY_MS, call.signal);
  }
}

/** The stage that ends a run which the call still holds, so that every later use of its handle gets the same outcome. */
export const endingRuns: Stage = (next) => (call) =>
  next(call).then(
    (outcome) => {
      if (!call.lease) return outcome;
      const ending = { status: 'completed', isError: outcome.result.isError === true } as const;
      return call.lease.end(ending, call.ledger.remarks(false), outcome.result).then(() => outcome);
    },
    async (error: unknown) => {
      const remarks = error instanceof FaultAfterWrites ? [error.message] : [];
      await call.lease?.end({ status: 'completed', isError: true }, remarks);
      throw error;
    },
  );
