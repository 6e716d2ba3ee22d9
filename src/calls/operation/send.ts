import type { Outgoing } from '../../client/invocation.js';
import { isWhole } from '../../client/streams.js';
import { mapValues } from '../../model/json.js';
import type { Answer, Output } from '../../results/output.js';
import type { ConvertedTool } from '../../tools/converted-tool.js';
import type { Runner } from '../call.js';
import { readJobState } from './job-state.js';
import { OperationRun } from './operation-run.js';
import { collectPages } from './paging.js';
import { previewOf } from './preview.js';
import { collectStream } from './streaming.js';
import { answerOrHandle, type Running, startJob, waitForJob } from './waiting.js';

/** How a tool of one operation runs. */
export function operationRunner(tool: ConvertedTool): Runner {
  return {
    prepare(args, call) {
      const run = new OperationRun(tool, call, { args: args.flat }, args.nested);
      const first = run.build(args);
      return {
        shown: () => ({
          names: args.scope.bindings.map(({ name }) => name),
          values: mapValues(args.shown, (value) => tool.redactor.apply(value)),
        }),
        run: () => send(run, first).then((ended) => answerOrHandle(run, ended)),
        preview: () => previewOf(run, first),
      };
    },
    async resume(state, call): Promise<Output> {
      const run = new OperationRun(tool, call, { args: {} });
      return answerOrHandle(run, await waitForJob(run, readJobState(state)));
    },
  };
}

/** Sends the request that `run.build` gave, and follows its pages, stream or job. */
export async function send(run: OperationRun, first: Outgoing): Promise<Answer | Running> {
  const { source, canWait, waitRecipes } = run.tool;
  const { client } = source;
  client.hold();
  try {
    if (run.paging) return await collectPages(run, run.paging, first);
    const opened = await client.open(first);
    if (opened.ok && opened.body.kind === 'stream') return await collectStream(run, opened, opened.body.messages);
    const reply = isWhole(opened) ? opened : await client.whole(opened, first);
    const data = run.acceptAnswer(reply);
    run.sending.succeeded = true;
    const isJob = canWait && (reply.job !== undefined || waitRecipes.poll !== undefined);
    if (reply.note && canWait && !isJob) run.notes.push(reply.note);
    const job = isJob ? startJob(run, reply, data) : undefined;
    return job ? await waitForJob(run, job, reply) : run.answerOf(reply, data);
  } catch (error) {
    throw run.inCallersTerms(error);
  } finally {
    client.release();
  }
}
