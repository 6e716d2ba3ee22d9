import type { StreamCall, Transport } from './transport.js';

/**
 * Many servers send nothing, not even headers, until they have a message. A stream that has not been refused
 * this long after its request went out counts as open.
 */
const REFUSAL_WINDOW_MS = 100;

/** Starts a stream and waits until it is open. A prompt refusal is thrown from here, a later one from the loop. */
export async function openStream(transport: Transport, call: StreamCall): Promise<AsyncIterable<Uint8Array>> {
  const leaving = new AbortController();
  const leave = (): void => {
    call.signal.removeEventListener('abort', leave);
    leaving.abort(call.signal.reason);
  };
  call.signal.throwIfAborted();
  call.signal.addEventListener('abort', leave);

  let timer: NodeJS.Timeout | undefined;
  let onSent = (): void => {};
  const unrefused = new Promise<void>((resolve) => {
    onSent = () => {
      timer ??= setTimeout(resolve, REFUSAL_WINDOW_MS);
    };
  });
  const replies = transport.stream({ ...call, signal: leaving.signal, onSent });
  const pull = async (): Promise<IteratorResult<Uint8Array, void>> => {
    let hasMore = false;
    try {
      const result = await replies.next();
      hasMore = !result.done;
      return result;
    } catch (error) {
      const wasLeft = leaving.signal.aborted && !call.signal.aborted;
      if (wasLeft) return { done: true, value: undefined };
      throw error;
    } finally {
      if (!hasMore) leave();
    }
  };
  let first: ReturnType<typeof pull> | undefined = pull();
  await Promise.race([first, unrefused]).finally(() => clearTimeout(timer));

  // A generator would queue `return` behind a pending `next`, and so could not leave a silent stream.
  const iterator: AsyncIterator<Uint8Array, void> = {
    next() {
      const result = first ?? pull();
      first = undefined;
      return result;
    },
    async return() {
      leave();
      return { done: true, value: undefined };
    },
  };
  return { [Symbol.asyncIterator]: () => iterator };
}
