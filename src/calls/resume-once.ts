import * as z from 'zod';
import { pause } from '../model/duration.js';
import { isObject } from '../model/json.js';
import { textResult } from '../results/output.js';
import { StoredRecord } from '../store/record.js';
import type { Call, Handler, Stage } from './call.js';
import type { CallOutcome } from './call-request.js';
import { settling } from './failure.js';

const LOOK_EVERY_MS = 200;

const OUTCOME = new StoredRecord(
  'results',
  z
    .object({
      status: z.enum(['ok', 'failed', 'refused', 'unconfirmed', 'cancelled']),
      tool: z.string(),
      service: z.string().optional(),
      result: z.custom<CallOutcome['result']>((result) => isObject(result) && Array.isArray(result.content)),
      notFound: z.boolean().optional(),
    })
    .loose(),
);

async function resumeOnce(call: Call, id: string, resume: Handler): Promise<CallOutcome> {
  const { store, signal, name } = call;
  const { lifetimeMs } = call.host.handles;
  const key = `outcome:${id}`;
  if (await store.claims.add(`resumed:${id}`, '', lifetimeMs)) {
    const outcome = await resume(call);
    // This caller has the outcome either way, and a later use of the handle is told that it is gone.
    await OUTCOME.set(store, key, { ...outcome }, lifetimeMs).catch(() => {});
    await store.claims.set(`resumed:${id}`, 'ended', lifetimeMs).catch(() => {});
    return outcome;
  }
  const unknown = (text: string): CallOutcome => ({
    status: 'failed',
    tool: name,
    result: textResult(text, true),
  });
  for (;;) {
    const hasEnded = (await store.claims.get(`resumed:${id}`))?.toString() !== '';
    const stored = await OUTCOME.get(store, key);
    if (stored) return stored;
    if (hasEnded)
      return unknown(`The steps of ${name} have ended, and their result is no longer kept. Do not start them again.`);
    if (Date.now() >= call.waitUntil)
      return unknown(`Another call is still running the steps of ${name}. Call wait_for_job with this handle again.`);
    await pause(LOOK_EVERY_MS, signal);
  }
}

/**
 * The stage for a handle of steps. Resuming them sends writes, so only the first use of the handle does it, on
 * whichever replica. Every other use waits for that run, and gives its outcome, a failure too.
 */
export const resumingOnce: Stage = (next) => (call) => {
  const id = call.prepared.resumes?.once;
  return typeof id === 'string' ? resumeOnce(call, id, settling(next)) : next(call);
};
