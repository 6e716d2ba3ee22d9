import * as z from 'zod';
import { pause } from '../model/duration.js';
import { isObject } from '../model/json.js';
import { StoredRecord } from '../store/record.js';
import { textResult } from '../tools/output.js';
import type { Call } from './call.js';
import type { CallOutcome } from './surface.js';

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

/**
 * Resuming steps sends writes, so only the first use of such a handle does it, on whichever replica. Every other use
 * waits for that run, and gives its outcome.
 */
export async function resumeOnce(call: Call, id: string, resume: () => Promise<CallOutcome>): Promise<CallOutcome> {
  const { store, handleLifetimeMs, signal, tool } = call;
  const key = `outcome:${id}`;
  if (await store.claims.add(`resumed:${id}`, '', handleLifetimeMs)) {
    const outcome = await resume();
    // This caller has the outcome either way, and a later use of the handle is told that it is gone.
    await OUTCOME.set(store, key, { ...outcome }, handleLifetimeMs).catch(() => {});
    await store.claims.set(`resumed:${id}`, 'ended', handleLifetimeMs).catch(() => {});
    return outcome;
  }
  const unknown = (text: string): CallOutcome => ({
    status: 'failed',
    tool: tool.name,
    result: textResult(text, true),
  });
  for (;;) {
    const hasEnded = (await store.claims.get(`resumed:${id}`))?.toString() !== '';
    const stored = await OUTCOME.get(store, key);
    if (stored) return stored;
    if (hasEnded)
      return unknown(
        `The steps of ${tool.name} have ended, and their result is no longer kept. Do not start them again.`,
      );
    if (Date.now() >= call.handleAt)
      return unknown(
        `Another call is still running the steps of ${tool.name}. Call wait_for_job with this handle again.`,
      );
    await pause(LOOK_EVERY_MS, signal);
  }
}
