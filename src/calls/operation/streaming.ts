import { TIME_UP, within } from '../../client/streams.js';
import { isTruthy } from '../../mapping/expression.js';
import { durationToString } from '../../model/duration.js';
import { Rpc2McpError, StreamError, UnavailableError } from '../../model/errors.js';
import { isObject, type Json } from '../../model/json.js';
import { factsOf, type Reply, type ReplyFacts } from '../../model/reply.js';
import type { Answer } from '../../results/output.js';
import { JoinedFile } from './joined-file.js';
import { ProgressReader } from './measures.js';
import type { OperationRun } from './operation-run.js';

const counted = (count: number): string => `${count} message${count === 1 ? '' : 's'}`;

function acceptMessage(run: OperationRun, raw: Json, facts: ReplyFacts): Json {
  const message = run.decode(raw);
  const test = run.tool.rules.result.ok;
  const verdict = test && isObject(message) ? test.evaluate(message, facts) : true;
  // An envelope from `defaults` applies only to messages that have it.
  if (!isTruthy(verdict) && !(test?.isDefault && verdict === null))
    throw run.failure('The service reported a failure.', message);
  return message;
}

/** Reads a stream into a list or a file, reporting each message as progress. */
export async function collectStream(run: OperationRun, reply: Reply, messages: AsyncIterable<Json>): Promise<Answer> {
  const { call, notes } = run;
  const { rules, source, redactor } = run.tool;
  const { where, until, max, join, mediaType, forMs = rules.timeoutMs ?? source.streamMs } = rules.stream ?? {};
  const { streamMessages, replyBytes } = source.settings.limits;
  const file = join && new JoinedFile(join, mediaType, replyBytes);
  const keep = file ? 'none' : (rules.stream?.keep ?? 'all');
  const progress = new ProgressReader(rules.stream ?? {});
  const facts = factsOf(reply);
  const items: Json[] = [];
  let [read, matched, chunks, keptChars] = [0, 0, 0, 0];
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
      if (counts && file?.add(message, facts)) chunks++;
      call.report(() => {
        const shown = redactor.apply(message);
        const summary = file ? `${file.size} bytes` : `Message ${number}`;
        return progress.read(shown, facts, {
          progress: number,
          message: keep === 'none' || !counts ? summary : JSON.stringify(shown),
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
      // Chunks are bounded by their size, however many they are.
      else if (read - chunks >= streamMessages)
        stop = `the limit of ${streamMessages} messages (limits.streamMessages)`;
      if (stop) break;
    }
  } catch (error) {
    const after = `The stream failed after ${counted(read)}`;
    if (error instanceof StreamError && read === 0) run.sending.state = 'answered';
    if (error instanceof StreamError) throw run.failure(`${after}: ${error.status}`, run.decode(error.body));
    throw error instanceof UnavailableError ? new Rpc2McpError(`${after}: ${error.message}`) : error;
  }
  call.signal.throwIfAborted();
  Object.assign(run.sending, { state: 'answered', succeeded: true });
  if (file) {
    if (stop && matched !== max)
      throw new Rpc2McpError(`The file is incomplete: its stream was stopped at ${stop}, after ${file.size} bytes`, {
        remedy: 'Raise that limit, or end the stream with stream.until or stream.max.',
      });
    if (stop) notes.push(`The stream was stopped at ${stop}.`);
    if (chunks === 0 && read > 0) notes.push(`None of the stream's ${counted(read)} had bytes at ${join.source}.`);
    const body = file.body();
    call.noteReply({ ...reply, body }, redactor);
    return run.gatheredAnswer(reply, body);
  }
  const isOverLimit = (keep === 'all' && items.length < matched) || (read >= streamMessages && matched !== max && stop);
  if (call.isForProgram && isOverLimit) {
    throw new Rpc2McpError(`The stream has over ${streamMessages} messages or ${replyBytes} bytes`, {
      remedy: 'Set stream.max or stream.where, or raise limits.streamMessages and limits.replyBytes.',
    });
  }
  if (stop) notes.push(`The stream was stopped at ${stop}.`);
  const kept = keep === 'all' ? `the first ${items.length}` : keep === 'last' ? 'the last' : 'none';
  if (items.length < matched) notes.push(`The stream had ${matched} messages; the result keeps ${kept}.`);
  call.noteReply({ ...reply, body: { kind: 'json', value: items } }, redactor);
  return run.gatheredAnswer(reply, { kind: 'json', value: items });
}
