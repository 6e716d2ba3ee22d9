import { TIME_UP, within } from '../../client/streams.js';
import { isTruthy } from '../../mapping/expression.js';
import { durationToString } from '../../model/duration.js';
import { Rpc2McpError, StreamError, UnavailableError } from '../../model/errors.js';
import { isObject, type Json } from '../../model/json.js';
import { factsOf, type Reply, type ReplyFacts } from '../../model/reply.js';
import type { Answer } from '../output.js';
import { ProgressReader } from './measures.js';
import type { OperationRun } from './operation-run.js';

const counted = (count: number): string => `${count} message${count === 1 ? '' : 's'}`;

function acceptMessage(run: OperationRun, raw: Json, facts: ReplyFacts): Json {
  const message = run.decode(raw);
  const test = run.mapped.rules.result.ok;
  const verdict = test && isObject(message) ? test.evaluate(message, facts) : true;
  // An envelope from `defaults` applies only to messages that have it.
  if (!isTruthy(verdict) && !(test?.isDefault && verdict === null))
    throw run.failure('The service reported a failure.', message);
  return message;
}

/** Reads a stream into a list, reporting each message as progress. */
export async function collectStream(run: OperationRun, reply: Reply, messages: AsyncIterable<Json>): Promise<Answer> {
  const { context, notes } = run;
  const { rules, source, redactor } = run.mapped;
  const { where, until, max, keep = 'all', forMs = rules.timeoutMs ?? source.streamMs } = rules.stream ?? {};
  const { streamMessages, replyBytes } = source.settings.limits;
  const progress = new ProgressReader(rules.stream ?? {});
  const facts = factsOf(reply);
  const items: Json[] = [];
  let [read, matched, keptChars] = [0, 0, 0];
  let stop: string | undefined;
  // An open stream says nothing yet about whether the service carried the request out.
  run.sending.state = 'unknown';
  try {
    for await (const raw of within(messages, forMs)) {
      if (raw === TIME_UP) {
        stop = `its time limit of ${durationToString(forMs)}`;
        break;
      }
      const message = acceptMessage(run, raw, facts);
      const number = ++read;
      const counts = !where || isTruthy(where.evaluate(message, facts));
      context.report(() => {
        const shown = redactor.apply(message);
        return progress.read(shown, facts, {
          progress: number,
          message: keep === 'none' || !counts ? `Message ${number}` : JSON.stringify(shown),
        });
      });
      if (counts) matched++;
      if (counts && keep === 'last') items[0] = message;
      if (counts && keep === 'all' && keptChars <= replyBytes) {
        items.push(message);
        keptChars += JSON.stringify(message).length;
      }
      if (until && isTruthy(until.evaluate(message, facts))) break;
      if (matched === max) stop = `its limit of ${counted(matched)}`;
      else if (read >= streamMessages) stop = `the limit of ${streamMessages} messages (limits.streamMessages)`;
      if (stop) break;
    }
  } catch (error) {
    const after = `The stream failed after ${counted(read)}`;
    if (error instanceof StreamError && read === 0) run.sending.state = 'answered';
    if (error instanceof StreamError) throw run.failure(`${after}: ${error.status}`, run.decode(error.body));
    throw error instanceof UnavailableError ? new Rpc2McpError(`${after}: ${error.message}`) : error;
  }
  context.signal.throwIfAborted();
  Object.assign(run.sending, { state: 'answered', succeeded: true });
  const isOverLimit = (keep === 'all' && items.length < matched) || (read >= streamMessages && matched !== max && stop);
  if (context.isForProgram && isOverLimit) {
    throw new Rpc2McpError(`The stream has over ${streamMessages} messages or ${replyBytes} bytes`, {
      remedy: 'Set stream.max or stream.where, or raise limits.streamMessages and limits.replyBytes.',
    });
  }
  if (stop) notes.push(`The stream was stopped at ${stop}.`);
  const kept = keep === 'all' ? `the first ${items.length}` : keep === 'last' ? 'the last' : 'none';
  if (items.length < matched) notes.push(`The stream had ${matched} messages; the result keeps ${kept}.`);
  context.observe({ ...reply, body: { kind: 'json', value: items } }, redactor);
  return run.listOf(reply, items);
}
