import { isObject, type Json, type JsonObject } from '../../model/json.js';
import type { Progress, Reply } from '../../model/reply.js';
import { listOf, objectOf } from './options.js';
import { failureReply } from './status.js';

export const OPERATION_TYPE = 'google.longrunning.Operation';
export const OPERATIONS_SERVICE = 'google.longrunning.Operations';

// Each API invents its own metadata. These are the names that Google's APIs use, in either spelling.
const PERCENT =
  /^(?:progress|(?:progress_?)?percent(?:age)?(?:_?(?:complete|completed|done))?|completion_?percent(?:age)?)$/i;
const DONE = /^(?:work_?completed|completed_?work|completed(?:_?count)?)$/i;
const TOTAL = /^(?:work_?estimated|estimated_?work|total(?:_?count)?)$/i;
const MESSAGE = /^(?:(?:status|state|progress)_?(?:message|detail)|message|stage|phase|state|status)$/i;
const SEARCH_DEPTH = 3;

/** The first value under a matching key, shallow ones first. */
function find(metadata: JsonObject, key: RegExp, fits: (value: Json) => boolean): Json | undefined {
  let level = [metadata];
  for (let depth = 0; depth < SEARCH_DEPTH; depth++) {
    const entries = level.flatMap((object) => Object.entries(object));
    const found = entries.find(([name, value]) => key.test(name) && fits(value));
    if (found) return found[1];
    level = entries.map(([, value]) => value).filter((value) => isObject(value));
  }
  return undefined;
}

function progressOf(metadata: JsonObject): Progress {
  const isCount = (value: Json): boolean =>
    typeof value === 'number' || (typeof value === 'string' && /^\d+$/.test(value));
  const [percent, done, total] = [PERCENT, DONE, TOTAL].map((key) => find(metadata, key, isCount));
  const text = find(metadata, MESSAGE, (value) => typeof value === 'string' && !/^$|UNSPECIFIED$/.test(value));
  const message = text === undefined ? undefined : String(text);
  if (percent !== undefined) return { progress: Number(percent), total: 100, message };
  return done === undefined ? { message } : { progress: Number(done), total: Number(total) || undefined, message };
}

/** The reply that a google.longrunning.Operation stands for: a job, its response or its error. */
export function operationReply(value: Json, isKnownType: (typeUrl: string) => boolean): Reply {
  const operation = objectOf(value);
  const { name, done, metadata, error, response } = operation;
  if (isObject(error)) {
    const { code, message, details } = error;
    // The job is over, so asking again cannot help, whatever its status says.
    const { ok, status, body } = failureReply(Number(code), String(message), listOf(details));
    return { ok, status, body, jobFailed: true };
  }
  if (done !== true) {
    const job = name ? { token: String(name), ...progressOf(objectOf(metadata)) } : undefined;
    return { ok: true, status: 'OK', body: { kind: 'json', value }, job };
  }
  if (!isObject(response)) return { ok: true, status: 'OK', body: { kind: 'json', value } };
  const { '@type': typeUrl, ...fields } = response;
  return { ok: true, status: 'OK', body: { kind: 'json', value: isKnownType(String(typeUrl)) ? fields : response } };
}
