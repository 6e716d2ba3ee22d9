import { Rpc2McpError } from '../../../model/errors.js';
import { isObject, type JsonObject } from '../../../model/json.js';
import { nextLink } from '../../../model/link-header.js';
import type { Progress, Reply } from '../../../model/reply.js';
import { withQueryField } from '../../../wire/http-fields.js';
import { isSafeMethod, resolveLink } from '../../../wire/http-redirects.js';
import type { HttpResponse } from '../../../wire/http-response.js';
import { asNode } from '../document/node.js';
import type { HttpOperation } from '../http-operation.js';

/**
 * Where a call goes on. A `location` runs while it answers 202, and a `monitor` until its `status` says otherwise.
 * It holds a path and no origin, so a token can lead nowhere but to the service itself.
 */
export interface Continuation {
  kind: 'page' | 'location' | 'monitor';
  path: string;
  /** Where a monitor's job leaves its result. */
  result?: string | undefined;
}

export const toToken = ({ kind, path, result }: Continuation): string => [kind, path, result].filter(Boolean).join(' ');

export function parseToken(token: string): Continuation {
  const [, kind, path, result] = /^(\w+) (\/[!-~]*)(?: (\/[!-~]*))?$/.exec(token) ?? [];
  if (path && (kind === 'page' || kind === 'location' || kind === 'monitor')) return { kind, path, result };
  throw new Rpc2McpError('this is not a job or page of this service', { remedy: 'Call the tool again.' });
}

const PERCENT_KEY = /^(?:percent(?:age)?(?:_?(?:complete|done)d?)?|progress_?percent(?:age)?|pct)$/i;

function progressOf(body: JsonObject): Progress {
  const { status = body.state, message = status } = body;
  const text = typeof message === 'string' ? { message } : {};
  for (const holder of [body, body.progress, body.properties, body.metadata].filter((part) => isObject(part))) {
    const percent = Object.entries(holder).find(([key]) => PERCENT_KEY.test(key))?.[1];
    const given = percent ?? holder.progress;
    const amount = typeof given === 'string' ? Number.parseFloat(given) : given;
    if (typeof amount !== 'number' || !Number.isFinite(amount)) continue;
    if (percent !== undefined) return { progress: amount, total: 100, ...text };
    if (typeof holder.total === 'number') return { progress: amount, total: holder.total, ...text };
    // A bare `progress` is a fraction, a percentage or a count.
    return { progress: amount < 1 ? Math.round(amount * 100) : amount, ...(amount <= 100 && { total: 100 }), ...text };
  }
  return text;
}

export interface ContinuationContext {
  origin: string;
  /** The query fields that hold API keys. Servers echo them in links, and a token must not hold them. */
  secretFields: readonly string[];
  /** The operation is declared to start jobs. */
  mayStartJob: boolean;
  /** The definition says that a monitor's last answer is itself the result. */
  endsAtMonitor: boolean;
  /** What this reply answers, when it is a poll or a later page. */
  followed: Continuation | undefined;
}

/** Azure's definitions may say where a job's result is to be read. */
export function endsAtMonitor({ source }: HttpOperation): boolean {
  const via = asNode(source.operation['x-ms-long-running-operation-options'])['final-state-via'];
  const isReplaced = source.method === 'PUT' || source.method === 'PATCH';
  return !isReplaced && (via === 'azure-async-operation' || via === 'operation-location');
}

type Head = Pick<HttpResponse, 'status' | 'headers' | 'request'>;

const monitorOf = ({ headers }: Head): string | undefined =>
  headers['operation-location'] ?? headers['azure-asyncoperation'];

/** Some services name the next page in a header of their own. Under the same names, others give a number or a cursor. */
const NEXT_PAGE_HEADER = /^(?:x-)?(?:pagination-)?next(?:-?page)?(?:-?(?:link|url|uri))?$/;

function nextPageOf({ headers }: Head): string | undefined {
  const standard = headers.link && nextLink(headers.link);
  if (standard) return standard;
  const name = Object.keys(headers).find(
    (each) => NEXT_PAGE_HEADER.test(each) && /^(?:https?:\/\/|\/.*\?)/.test(headers[each] ?? ''),
  );
  return name && headers[name];
}

/** A quick test that spares most replies the work of `addContinuations`. */
export const mayContinue = (response: HttpResponse): boolean =>
  response.status === 202 || Boolean(nextPageOf(response) ?? monitorOf(response));

/**
 * Adds `nextPage` and `job` to a successful reply, or fails it when it reports a job that failed. For a job that has
 * succeeded, it gives the path of its result, if that is elsewhere.
 */
export function addContinuations(reply: Reply, response: Head, context: ContinuationContext): string | undefined {
  const { origin, secretFields, mayStartJob, endsAtMonitor, followed } = context;
  const { headers, status, request } = response;
  const to = (kind: Continuation['kind'], link: string | undefined): Continuation | undefined => {
    const url = link ? resolveLink(link, response.request) : undefined;
    if (!url) return undefined;
    const elsewhere = [url.origin, response.request.origin].find((each) => each !== origin);
    if (elsewhere) {
      const what = kind === 'page' ? 'More pages remain, but their link' : 'The job may not have finished. Its link';
      reply.note = `${what} involves ${elsewhere}, and only links on ${origin} are followed.`;
      return undefined;
    }
    const path = url.pathname + url.search;
    return { kind, path: secretFields.reduce((rest, name) => withQueryField(rest, name), path) };
  };

  const page = to('page', nextPageOf(response));
  if (page) reply.nextPage = toToken(page);

  const body = reply.body.kind === 'json' && isObject(reply.body.value) ? reply.body.value : {};
  let job: Continuation | undefined;
  if (followed?.kind === 'monitor') {
    const state = typeof body.status === 'string' ? body.status : undefined;
    if (state && /^(?:failed|cancell?ed)$/i.test(state)) {
      reply.ok = false;
      reply.jobFailed = true;
      reply.status = `The job ended as ${state}`;
    } else if (state ? !/^(?:succeeded|completed?)$/i.test(state) : status === 202) job = followed;
    else if (!endsAtMonitor) {
      const named = typeof body.resourceLocation === 'string' ? resolveLink(body.resourceLocation, request) : undefined;
      return named?.origin === origin ? to('location', named.href)?.path : followed.result;
    }
  } else if (status === 202 && followed?.kind === 'location') job = to('location', headers.location) ?? followed;
  else if (!followed) {
    // A 200 may be the answer to a look at a job, which repeats the job's headers.
    const isStart = status === 201 || status === 202 || (mayStartJob && !isSafeMethod(request.method));
    const monitor = isStart ? to('monitor', monitorOf(response)) : undefined;
    const location = monitor || (status === 202 && mayStartJob) ? to('location', headers.location) : undefined;
    // Without a `Location`, a PUT or PATCH leaves its result where it was sent. A DELETE leaves none.
    const own = /^(?:PUT|PATCH)$/.test(request.method) ? to('location', origin + request.path) : undefined;
    const result = request.method === 'DELETE' ? undefined : (location ?? own)?.path;
    job = monitor ? { ...monitor, result: result === monitor.path ? undefined : result } : location;
  }
  if (job) reply.note = undefined;
  if (job && reply.body.kind !== 'stream') reply.job = { token: toToken(job), ...progressOf(body) };
  return undefined;
}
