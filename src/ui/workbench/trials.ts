import { randomUUID } from 'node:crypto';
import type { Endpoint } from '../../app/endpoint.js';
import type { CallOutcome, CallRequest } from '../../calls/call-request.js';
import { playBack } from '../../commands/test/index.js';
import { messageOf, Refusal, Rpc2McpError, SetupError } from '../../model/errors.js';
import { isObject, type Json, type JsonObject, mapValues, parseExact } from '../../model/json.js';
import type { Body, Reply } from '../../model/reply.js';
import type { StepPreview, WirePreview } from '../../model/service.js';
import { maskSecrets } from '../../privacy/redact.js';
import type { Secrets } from '../../privacy/secrets.js';
import { type Content, textResult } from '../../results/output.js';
import { callsOf } from '../../tools/build-tools.js';
import { StepsTool } from '../../tools/steps/steps-tool.js';
import type { Tool } from '../../tools/tool.js';
import type { Bench } from './bench.js';
import { addReply, callAsTest } from './call-as-test.js';
import type { CallEvent, Preview, ShownBlock, ShownOutcome, ShownReply, ShownRequest, Trial } from './messages.js';
import { Tickets } from './tickets.js';

/** More would only slow the page down. */
const MAX_REPLY_CHARS = 200_000;
/** The picker shows each field once, with one example. */
const MAX_SAMPLE_ITEMS = 200;
const MAX_SAMPLE_CHARS = 100;

const tokensOf = (text: string): number => Math.ceil(text.length / 4);

export function argumentsOf({ args }: Trial): JsonObject {
  let value: Json;
  try {
    value = parseExact(args.trim() || '{}');
  } catch (error) {
    throw new SetupError(`The arguments are not JSON: ${messageOf(error)}`);
  }
  if (isObject(value)) return value;
  throw new SetupError('The arguments must be one JSON object, such as {"id": "A1"}.');
}

function shownWire({ method, url, headers, body }: WirePreview): ShownRequest['wire'] {
  return { line: `${method} ${url}`, headers, body };
}

function shownStep({ name, when, each, unknown, request }: StepPreview): ShownRequest {
  const step = [name, when && `if ${when}`, each && `for each of ${each}`].filter(Boolean).join(', ');
  return { step, wire: request && shownWire(request), unknown };
}

function textOf(body: Body): string {
  if (body.kind === 'json') return JSON.stringify(body.value);
  if (body.kind === 'binary') return `${body.bytes.length} bytes of ${body.mediaType}`;
  return body.kind === 'text' ? body.text : '';
}

function shownReply({ status, ok, headers = {}, body }: Reply): ShownReply {
  const text = textOf(body);
  const tokens = body.kind === 'binary' ? 0 : tokensOf(text);
  return { status, ok, headers, text: text.slice(0, MAX_REPLY_CHARS), tokens, isCut: text.length > MAX_REPLY_CHARS };
}

function shownBlock(block: Content): ShownBlock {
  if (block.type === 'text') return { kind: 'text', text: block.text };
  if (block.type === 'resource_link') return { kind: 'file', mediaType: block.mimeType ?? '' };
  if (block.type !== 'resource')
    return { kind: 'file', mediaType: block.mimeType, ...(block.type === 'image' && { image: block.data }) };
  const { resource } = block;
  return 'text' in resource
    ? { kind: 'text', text: resource.text }
    : { kind: 'file', mediaType: resource.mimeType ?? '' };
}

/** Equal for values that have the same fields, of the same kinds. */
function formOf(value: Json): string {
  if (Array.isArray(value)) return `[${[...new Set(value.map(formOf))].sort()}]`;
  return isObject(value) ? JSON.stringify(mapValues(value, formOf)).replace(/["\\]/g, '') : '';
}

/** A list keeps one item of each form, so that a field that only its last item has can be picked too. */
function sampleOf(value: Json): Json {
  if (Array.isArray(value)) {
    const byForm = new Map<string, Json>();
    for (const item of value) {
      const form = formOf(item);
      if (byForm.size < MAX_SAMPLE_ITEMS && !byForm.has(form)) byForm.set(form, sampleOf(item));
    }
    return [...byForm.values()];
  }
  if (isObject(value)) return mapValues(value, sampleOf);
  return typeof value === 'string' ? value.slice(0, MAX_SAMPLE_CHARS) : value;
}

function shownOutcome({ status, result }: Pick<CallOutcome, 'status' | 'result'>, ms: number): ShownOutcome {
  const blocks = result.content.map(shownBlock);
  const tokens = tokensOf(blocks.map((block) => (block.kind === 'text' ? block.text : '')).join(''));
  return { status, isError: result.isError === true, blocks, tokens, ms };
}

/** What the protocol cannot carry, which only a preview finds, so that nobody is asked about a call that cannot run. */
async function refusalOf(endpoint: Endpoint, tool: string, args: JsonObject): Promise<string | undefined> {
  try {
    await endpoint.preview(tool, args, {});
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

/** Whether the protocol pages this tool, or this step of it, with no mapping to say how. */
function pagesItself(tool: Tool, step: string | undefined): boolean {
  const name = step?.split(' ')[0];
  const mapped = tool instanceof StepsTool ? tool.steps.find((each) => each.name === name)?.mapped : callsOf(tool)[0];
  return mapped?.recipe.plan.paginate?.isOwn === true;
}

/** The previews and calls that the page asks for. */
export class Trials {
  /** Each allows one call: of these tools, with these arguments. */
  readonly #tickets = new Tickets<string>();
  readonly #running = new Map<string, AbortController>();

  constructor(
    private readonly bench: Bench,
    private readonly toolset: string | undefined,
    private readonly secrets: Secrets,
  ) {}

  async preview(trial: Trial): Promise<Preview> {
    try {
      const preview = await this.bench.use((project) =>
        project.endpoint(this.toolset).preview(trial.tool, argumentsOf(trial), {}),
      );
      return { requests: preview.steps?.map(shownStep) ?? [{ wire: shownWire(preview), unknown: {} }] };
    } catch (error) {
      if (error instanceof Rpc2McpError) return { fault: this.secrets.mask(error.message) };
      throw error;
    }
  }

  /** A tool that writes or asks gives a question first, and runs only with that question's ticket. */
  call(trial: Trial, pageLeft: AbortSignal, emit: (event: CallEvent) => void): Promise<void> {
    return this.bench.use(async (project, generation) => {
      const endpoint = project.endpoint(this.toolset);
      const [tool, args] = [await endpoint.find(trial.tool), argumentsOf(trial)];
      const subject = JSON.stringify([generation, tool.name, args]);
      const [call, cancel, startedAt] = [randomUUID(), new AbortController(), Date.now()];
      const steps = tool instanceof StepsTool ? tool.steps.map(({ name }) => name) : [];
      const masked = mapValues(args, (value) => maskSecrets(value, (text) => this.secrets.mask(text)));
      const replies: Reply[] = [];
      let [requests, replyChars, isFurtherPage] = [0, 0, false];
      let value: Json | undefined;
      let lastStep: string | undefined;
      const request: CallRequest = {
        signal: cancel.signal,
        confirmed: this.#tickets.redeem(trial.ticket) === subject,
        confirmsWrites: true,
        // No host's timeout applies here, so a job is awaited to its end.
        handleAfterMs: Number.POSITIVE_INFINITY,
        observer: {
          started: () => emit({ type: 'started', call, steps }),
          progress: (update) => emit({ type: 'progress', ...update }),
          request(wire, step) {
            isFurtherPage = replies.length > 0 && step === lastStep && pagesItself(tool, step);
            lastStep = step;
            if (!isFurtherPage) requests++;
            emit({ type: 'request', request: { step, wire: wire && shownWire(wire), unknown: {} } });
          },
          reply(reply, step) {
            const shown = shownReply(reply);
            replyChars += reply.body.kind === 'binary' || shown.isCut ? Number.POSITIVE_INFINITY : shown.text.length;
            if (replyChars <= MAX_REPLY_CHARS) addReply(replies, reply, isFurtherPage);
            emit({ type: 'reply', reply: { ...shown, step } });
          },
          value(found) {
            value ??= found;
          },
        },
      };
      pageLeft.addEventListener('abort', () => cancel.abort());
      this.#running.set(call, cancel);
      const outcome = await endpoint.callTool(tool.name, args, request).finally(() => this.#running.delete(call));
      if (outcome.question === undefined) {
        const isWhole =
          replies.length > 0 &&
          replies.length === requests &&
          replyChars <= MAX_REPLY_CHARS &&
          outcome.status !== 'cancelled';
        const shown = shownOutcome(outcome, Date.now() - startedAt);
        const recorded = { tool: tool.name, args: masked, replies, hasFailed: outcome.status !== 'ok' };
        const test = isWhole
          ? await callAsTest(recorded, callsOf(tool), (script) => playBack(endpoint, { tool: tool.name, ...script }))
          : undefined;
        const selectable = value === undefined ? undefined : sampleOf(value);
        return emit({ type: 'outcome', outcome: { ...shown, selectable, test, signInUrl: outcome.signIn?.url } });
      }
      const refusal = await refusalOf(endpoint, tool.name, args);
      if (!refusal) return emit({ type: 'question', question: outcome.question, ticket: this.#tickets.issue(subject) });
      const result = textResult(this.secrets.mask(refusal), true);
      emit({ type: 'outcome', outcome: shownOutcome({ status: 'refused', result }, 0) });
    });
  }

  cancel(call: string): void {
    this.#running.get(call)?.abort();
  }
}
