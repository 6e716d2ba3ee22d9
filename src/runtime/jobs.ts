import { Call } from '../calls/call.js';
import { Refusal } from '../calls/refusal.js';
import { resumeCall } from '../calls/run-call.js';
import type { CallContext } from '../calls/surface.js';
import type { Upstream } from '../calls/upstream.js';
import { HANDLE, readJobState } from '../calls/wait.js';
import { defineTool, type ToolContext } from '../library/tool.js';
import type { ConvertedTool } from '../tools/converted-tool.js';
import { policyOf } from './policy.js';

/** How a job is polled stands in its tool's code, so only the process that ran that code can go on waiting. */
const waiting = new Map<string, { tool: ConvertedTool; upstream: Upstream }>();

export function rememberWaiting(tool: ConvertedTool, upstream: Upstream): void {
  waiting.set(tool.name, { tool, upstream });
}

/** A handler runs only once any question has been answered. */
export function callContextOf({ signal, caller, headers, traceHeaders, progress }: ToolContext): CallContext {
  return { signal, caller, headers, traceHeaders, onProgress: progress, confirmed: true };
}

export const waitForJob = defineTool({
  name: 'wait_for_job',
  description: 'Keep waiting for a job that another tool left running. Gives its result, or a new handle.',
  annotations: { readOnlyHint: true },
  input: {
    type: 'object',
    properties: { handle: { type: 'string', description: 'The handle, unchanged.' } },
    required: ['handle'],
  },
  async run({ handle }, context) {
    const [policy, callContext] = [policyOf(context.vars, true), callContextOf(context)];
    const job = readJobState(policy.signer.open(HANDLE, Call.ownerOf(policy, callContext), String(handle)));
    const started = waiting.get(job.tool);
    if (!started) throw new Refusal(`${job.tool} has started no job here.`);
    return (await resumeCall(new Call(started.tool, started.upstream, {}, callContext, policy), job)).result;
  },
});
