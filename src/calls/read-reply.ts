import { outermostFirst } from '../mapping/codecs.js';
import { isTruthy } from '../mapping/expression.js';
import { Rpc2McpError } from '../model/errors.js';
import { pathToString } from '../model/field-path.js';
import { isObject, type Json, quoteBigIntegers } from '../model/json.js';
import type { Body, Reply } from '../model/reply.js';
import { changeAt, snakeSpelling } from '../schema/value-paths.js';
import type { Call } from './call.js';
import { cutToFit, head } from './cut.js';
import { maskSecrets } from './redact.js';

const MAX_ERROR_CHARS = 4000;

/** What expressions read of a reply. */
export function dataOf(body: Body): Json {
  return body.kind === 'json' ? body.value : body.kind === 'text' ? body.text : null;
}

export function decode(call: Call, data: Json): Json {
  const rules = call.tool.rules.result.decode;
  if (rules.length === 0) return data;
  const done = new Set<string>();
  return rules.toSorted(outermostFirst).reduce<Json>((value, { path: pattern, codec }) => {
    const change = (field: Json, path: typeof pattern): Json => {
      const isDone = done.size === done.add(pathToString(path)).size;
      return isDone ? field : codec.decode(field);
    };
    return changeAt<Exclude<Json, object>>(value, pattern, change, snakeSpelling);
  }, data);
}

/** A gateway's error page may not suit the mapping's `error`, and then the reply itself is shown. */
function pickError({ tool }: Call, data: Json): Json {
  try {
    return typeof data === 'object' ? (tool.rules.result.error?.evaluate(data) ?? null) : null;
  } catch (error) {
    if (error instanceof Rpc2McpError) return { reply: data, note: error.message };
    throw error;
  }
}

const saysNothing = (value: Json): boolean =>
  value === null || (isObject(value) && Object.values(value).every((member) => member === null));

/** A tool error that shows a bounded, redacted view of what the upstream said. `data` is already decoded. */
export function failure(call: Call, heading: string, data: Json): Rpc2McpError {
  const { redactor, tool } = call;
  const redacted = redactor.apply(data);
  const picked = pickError(call, redacted);
  const hideQuoted = redactor.tracer([data, call.values.args, quoteBigIntegers(call.input)]);
  const shown = maskSecrets(saysNothing(picked) ? redacted : picked, (text) => hideQuoted(call.mask(text)));
  const room = Math.min(MAX_ERROR_CHARS, tool.rules.result.maxChars ?? MAX_ERROR_CHARS);
  const whole = typeof shown === 'string' ? shown : shown === null ? '' : JSON.stringify(shown);
  const text =
    whole.length <= room
      ? whole
      : typeof shown === 'string'
        ? `${head(shown, room)}…`
        : JSON.stringify(cutToFit(shown, room, []));
  return new Rpc2McpError(text ? `${heading}\n${text}` : heading);
}

/** Decodes a reply, and throws if its status or the mapping's `ok` says that it failed. */
export function accept(call: Call, { ok, status, body, retryAfterMs }: Reply, context = ''): Json {
  const data = decode(call, dataOf(body));
  const retry = retryAfterMs ? ` (retry after ${Math.ceil(retryAfterMs / 1000)} s)` : '';
  if (!ok) throw failure(call, `${context}${status}${retry}`, data);
  const test = call.tool.rules.result.ok;
  // An envelope from `defaults` does not apply to a download.
  const applies = body.kind === 'json' || (body.kind === 'text' && !test?.isDefault);
  if (test && applies && !isTruthy(test.evaluate(data)))
    throw failure(call, `${context}The service reported a failure inside ${status}.`, data);
  return data;
}
