import { FieldError, Rpc2McpError } from '../model/errors.js';
import { type FieldPath, pathToString } from '../model/field-path.js';
import { mapValues } from '../model/json.js';
import { looksLikeCredential, MASK } from '../model/secrets.js';
import type { WirePreview } from '../model/service.js';
import { argumentNameAt } from '../schema/explain.js';
import { shapeAt } from '../schema/overlay.js';
import { valueAt } from '../schema/value-paths.js';
import type { Call } from './call.js';
import type { Collected } from './collected.js';
import { questionFor } from './confirm.js';
import { collectPages } from './paginate.js';
import { type Prepared, prepare } from './prepare.js';
import { accept } from './read-reply.js';
import { Refusal, wrongArguments } from './refusal.js';
import { shapeResult, textResult } from './shape-result.js';
import { collectStream } from './stream.js';
import type { CallOutcome, ToolResult } from './surface.js';
import { withField } from './upstream.js';
import { type JobState, JobWaiter, startJob } from './wait.js';

async function collect(call: Call, { request, options, paging }: Prepared): Promise<Collected> {
  const { tool, upstream } = call;
  if (paging) return collectPages(call, paging, request, options);
  const reply = await upstream.send(tool.recipe, request, options);
  call.hasSent = true;
  if (reply.ok && reply.body.kind === 'stream') return collectStream(call, reply.body.messages);
  const data = accept(call, reply);
  const isJob = tool.canWait && (reply.job !== undefined || tool.waitRecipes.poll !== undefined);
  if (reply.note && tool.canWait && !isJob) call.notes.push(reply.note);
  const job = isJob ? startJob(call, reply, data) : undefined;
  return job ? new JobWaiter(call, job).wait(reply) : { kind: 'reply', reply, data };
}

/** An adapter names a field by its path; the caller knows it by its argument. */
function inCallersTerms(call: Call, error: unknown): unknown {
  if (!(error instanceof FieldError)) return error;
  if (call.hasSent)
    return new Rpc2McpError(
      `The call was accepted, but following it up failed: ${pathToString(error.path)}: ${error.reason}`,
    );
  return wrongArguments([
    { name: argumentNameAt(call.tool.flattened.scope, error.path) ?? pathToString(error.path), text: error.reason },
  ]);
}

function outcomeOf({ tool }: Call, status: CallOutcome['status'], result: ToolResult): CallOutcome {
  return { status, tool: tool.name, service: tool.source.settings.name, result };
}

function outcomeOfError(call: Call, thrown: unknown): CallOutcome {
  if (call.signal.aborted) return outcomeOf(call, 'cancelled', textResult('The call was cancelled.', true));
  const error = inCallersTerms(call, thrown);
  if (!(error instanceof Rpc2McpError)) throw error;
  return outcomeOf(
    call,
    error instanceof Refusal && !call.hasSent ? 'refused' : 'failed',
    textResult(call.mask(error.message), true),
  );
}

async function finish(call: Call, gather: () => Promise<Collected>): Promise<CallOutcome> {
  call.startProgress();
  try {
    call.signal.throwIfAborted();
    return outcomeOf(call, 'ok', shapeResult(call, await call.upstream.use(gather)));
  } catch (error) {
    return outcomeOfError(call, error);
  } finally {
    call.endProgress();
  }
}

/** One call's whole life. Every fault of the caller or the upstream ends as an outcome. */
export function runCall(call: Call, prepareRequest = prepare): Promise<CallOutcome> | CallOutcome {
  try {
    const prepared = prepareRequest(call);
    const question = call.context.confirmed ? undefined : questionFor(call);
    if (question === undefined) return finish(call, () => collect(call, prepared));
    const refusal = `Nothing was sent: a person must confirm ${call.tool.name}, and this client cannot ask. Use a client that supports MCP elicitation.`;
    return { ...outcomeOf(call, 'unconfirmed', textResult(refusal, true)), question };
  } catch (error) {
    return outcomeOfError(call, error);
  }
}

export function resumeCall(call: Call, job: JobState): Promise<CallOutcome> {
  call.hasSent = true;
  return finish(call, () => new JobWaiter(call, job).wait());
}

/** The first request that a call would send, with secrets masked. Throws a `Refusal` for wrong arguments. */
export async function previewCall(call: Call): Promise<WirePreview> {
  const { recipe } = call.tool;
  const isBytes = (path: FieldPath): boolean => shapeAt(recipe.plan.wire, path)?.isBytes === true;
  try {
    const { request, options } = prepare(call);
    // These are masked where they stand, since a codec or their shortness would hide them from the usual masking.
    const secrets = recipe.plan.fixed
      .map(({ path }) => path)
      .filter(
        (path) =>
          looksLikeCredential(String(path.at(-1))) &&
          typeof valueAt({ ...request }, path) === 'string' &&
          !isBytes(path),
      );
    const first = secrets.reduce((masked, path) => withField(masked, path, MASK), request);
    const { method, url, headers, body } = await call.upstream.preview(recipe, first, options);
    const masked = mapValues(headers, (value, name) =>
      looksLikeCredential(name) && !value.includes(MASK) ? MASK : call.mask(value),
    );
    return { method, url: call.mask(url), headers: masked, body: body && call.mask(body) };
  } catch (error) {
    throw inCallersTerms(call, error);
  }
}
