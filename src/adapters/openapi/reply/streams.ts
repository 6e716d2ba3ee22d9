import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { isObject, type Json } from '../../../model/json.js';
import type { Limits } from '../../../model/service-settings.js';
import { charsetOf, decoderFor, parseBounded, tooLarge } from '../../../wire/decode.js';
import type { HttpResponse } from '../../../wire/http-response.js';

/** Takes a stream's text piece by piece, then `undefined` at its end, and gives the messages that are complete. */
type Framer = (text: string | undefined) => Json[];

const tooLargeMessage = (limits: Limits): Error => tooLarge('a message of the stream', limits);

function toMessage(text: string, limits: Limits): Json {
  if (Buffer.byteLength(text) > limits.replyBytes) throw tooLargeMessage(limits);
  const value = parseBounded(text, limits);
  return value === undefined ? text : value;
}

/** An event is its data. A name, where it has one, is kept as `event`. */
function eventToMessage({ event, data }: EventSourceMessage, limits: Limits): Json {
  const message = toMessage(data, limits);
  if (!event || event === 'message') return message;
  return isObject(message) ? { event, ...message } : { event, data: message };
}

function eventFramer(limits: Limits): Framer {
  const events: EventSourceMessage[] = [];
  const parser = createParser({
    maxBufferSize: limits.replyBytes,
    // `[DONE]` is how many model APIs mark the end.
    onEvent: (event) => void (event.data !== '[DONE]' && events.push(event)),
    onError(error) {
      if (error.type === 'max-buffer-size-exceeded') throw tooLargeMessage(limits);
    },
  });
  return (text) => {
    // A stream that ends cleanly without a blank line still meant its last event.
    parser.feed(text ?? '\n\n');
    return events.splice(0).map((event) => eventToMessage(event, limits));
  };
}

const RECORD_SEPARATOR = '\x1e';

/** A record of RFC 7464 starts with a separator and may span lines; any other is one line. */
function recordFramer(isSequence: boolean, limits: Limits): Framer {
  const separator = isSequence ? RECORD_SEPARATOR : '\n';
  let pending = '';
  let triedLength = 0;
  return (text) => {
    const [first = '', ...rest] = (text ?? separator).split(separator);
    const records = [pending + first, ...rest];
    pending = records.pop() ?? '';
    if (pending.length > limits.replyBytes) throw tooLargeMessage(limits);
    if (records.length > 0) triedLength = 0;
    // The next separator may be long in coming. Trying only at doubled lengths keeps a large record linear.
    if (isSequence && text?.endsWith('\n') && (pending.length < 65_536 || pending.length > 2 * triedLength)) {
      triedLength = pending.length;
      if (parseBounded(pending, limits) !== undefined) {
        records.push(pending);
        pending = '';
      }
    }
    return records.flatMap((record) => (record.trim() === '' ? [] : [toMessage(record.trim(), limits)]));
  };
}

async function* frame(
  chunks: AsyncIterable<Buffer>,
  charset: string | undefined,
  framer: Framer,
): AsyncGenerator<Json> {
  const decoder = decoderFor(charset);
  for await (const chunk of chunks) yield* framer(decoder.decode(chunk, { stream: true }));
  yield* framer(undefined);
}

/** Server-sent events, JSON lines or a JSON sequence, read only as fast as they are consumed. */
export function readMessages(response: HttpResponse, kind: 'events' | 'lines', limits: Limits): AsyncIterable<Json> {
  const contentType = response.headers['content-type'] ?? '';
  const framer = kind === 'events' ? eventFramer(limits) : recordFramer(/json-seq/i.test(contentType), limits);
  const messages = frame(response.stream(), charsetOf(contentType), framer);
  const iterator: AsyncIterator<Json> = {
    next: () => messages.next(),
    // A generator would put this off until a pending `next` ends, and skip it when it was never started.
    async return() {
      response.discard();
      return { done: true, value: undefined };
    },
  };
  return { [Symbol.asyncIterator]: () => iterator };
}
