import { isTruthy } from '../mapping/expression.js';
import { durationToString } from '../model/duration.js';
import { Rpc2McpError, StreamError, UnavailableError } from '../model/errors.js';
import { isObject, type Json } from '../model/json.js';
import type { Call } from './call.js';
import type { Collected } from './collected.js';
import { ProgressReader } from './progress.js';
import { decode, failure } from './read-reply.js';

/** Far more than a result can show, which leaves `select` something to choose from. Later messages are only counted. */
const MAX_KEPT_CHARS = 4_000_000;
const TIME_UP = Symbol('time up');

/** Reads messages until the iterator ends or time is up. Racing each read against one promise would leak. */
async function* within(messages: AsyncIterable<Json>, ms: number): AsyncGenerator<Json | typeof TIME_UP> {
  const iterator = messages[Symbol.asyncIterator]();
  const deadline = Date.now() + ms;
  let wake: ((value: typeof TIME_UP) => void) | undefined;
  const timer = setTimeout(() => wake?.(TIME_UP), ms);
  try {
    while (Date.now() < deadline) {
      const next = await new Promise<IteratorResult<Json> | typeof TIME_UP>((resolve, reject) => {
        wake = resolve;
        iterator.next().then(resolve, reject);
      });
      if (next === TIME_UP) break;
      if (next.done) return;
      yield next.value;
    }
    yield TIME_UP;
  } finally {
    clearTimeout(timer);
    iterator.return?.().catch(() => {});
  }
}

function acceptMessage(call: Call, raw: Json): Json {
  const message = decode(call, raw);
  const test = call.tool.rules.result.ok;
  const verdict = test && isObject(message) ? test.evaluate(message) : true;
  // An envelope from `defaults` applies only to messages that have it.
  if (!isTruthy(verdict) && !(test?.isDefault && verdict === null))
    throw failure(call, 'The service reported a failure.', message);
  return message;
}

/** Reads a stream into a list, reporting each message as progress. */
export async function collectStream(call: Call, messages: AsyncIterable<Json>): Promise<Collected> {
  const { rules, source } = call.tool;
  const { where, until, max, keep = 'all', forMs = rules.timeoutMs ?? source.streamMs } = rules.stream ?? {};
  const { streamMessages } = source.settings.limits;
  const progress = new ProgressReader(rules.stream ?? {});
  const maxKept = Math.max(MAX_KEPT_CHARS, rules.result.maxChars ?? 0);
  const items: Json[] = [];
  let [read, matched, keptChars] = [0, 0, 0];
  let stop: string | undefined;
  try {
    for await (const raw of within(messages, forMs)) {
      if (raw === TIME_UP) {
        stop = `its time limit of ${durationToString(forMs)}`;
        break;
      }
      const message = acceptMessage(call, raw);
      const number = ++read;
      const counts = !where || isTruthy(where.evaluate(message));
      call.report(() => {
        const shown = call.redactor.apply(message);
        return progress.read(shown, {
          progress: number,
          message: keep === 'none' || !counts ? `Message ${number}` : JSON.stringify(shown),
        });
      });
      if (counts) {
        matched++;
        if (keep === 'last') items[0] = message;
        if (keep === 'all' && keptChars < maxKept) keptChars += JSON.stringify(items[items.push(message) - 1]).length;
      }
      if (until && isTruthy(until.evaluate(message))) break;
      if (matched === max) stop = `its limit of ${max} message${max === 1 ? '' : 's'}`;
      else if (read >= streamMessages) stop = `the limit of ${streamMessages} messages (limits.streamMessages)`;
      if (stop) break;
    }
  } catch (error) {
    const after = `The stream failed after ${read} message${read === 1 ? '' : 's'}`;
    if (error instanceof StreamError) throw failure(call, `${after}: ${error.status}`, decode(call, error.body));
    throw error instanceof UnavailableError ? new Rpc2McpError(`${after}: ${error.message}`) : error;
  }
  call.signal.throwIfAborted();
  if (stop) call.notes.push(`The stream was stopped at ${stop}.`);
  if (items.length < matched)
    call.notes.push(
      `The stream had ${matched} messages; the result keeps ${keep === 'all' ? `the first ${items.length}` : keep === 'last' ? 'the last' : 'none'}.`,
    );
  return { kind: 'list', items };
}
