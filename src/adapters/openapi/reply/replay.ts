import type { Replayed } from '../../../model/advice.js';
import { asText, mapValues } from '../../../model/json.js';
import type { Reply } from '../../../model/reply.js';
import type { HttpOperation } from '../http-operation.js';
import { unwrapReply } from '../json-rpc/envelope.js';
import { addContinuations, endsAtMonitor, parseToken, toToken } from './continuations.js';

/** Where relative links start from, if the service has no address. Nothing is sent there. */
const NO_ORIGIN = 'http://service.invalid';

/** Reads the job or the next page from a reply that a test has written, as it would be read from a real one. */
export function replay(operation: HttpOperation, written: Reply, token: string | undefined): Replayed {
  if (operation.rpc) return { reply: unwrapReply(written) };
  const { origin = NO_ORIGIN, basePath } = operation.api.servers.of(operation.source);
  const followed = token === undefined ? undefined : parseToken(token);
  const { method, path } = followed
    ? { method: 'GET', path: followed.path }
    : { method: operation.source.method, path: basePath + operation.source.path };
  const request = followed && { link: path, query: Object.fromEntries(new URL(origin + path).searchParams) };
  const status = Number(written.code);
  const reply = { ...written, ...(followed && status >= 500 && { transient: true }) };
  if (!reply.ok) return { reply, request };
  const headers = mapValues(reply.headers ?? {}, asText);
  const resultPath = addContinuations(
    reply,
    { status, headers, request: { method, origin, path, headers: {} } },
    {
      origin,
      secretFields: [],
      mayStartJob: operation.traits.longRunning,
      endsAtMonitor: endsAtMonitor(operation),
      followed,
    },
  );
  // A real call fetches the job's result at once. Here one more poll does, so that it takes the next reply in turn.
  if (resultPath !== undefined) reply.job = { token: toToken({ kind: 'location', path: resultPath }) };
  return { reply, request };
}
