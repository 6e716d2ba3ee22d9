import type { JsonObject } from '../../model/json.js';
import type { Reply } from '../../model/reply.js';
import { HessianMap, type HessianValue } from './hessian/values.js';

/** The frames of a Java stack trace, and all that follows the first of them. */
const STACK = /\n[ \t]*at [\w$./<>@-]+\(.*$/s;

/** The provider gave up waiting, for the method or for another service, which may still do the work. */
const TIMED_OUT = /^[\w.$]*TimeoutException:|Invoke remote method timeout|Waiting server-side response timeout/;

export const withoutStack = (text: string): string => text.replace(STACK, '').trim();

/** A field that holds text. */
export function textIn(value: HessianValue | undefined, name: string): string | undefined {
  const field = value instanceof HessianMap ? value.entries.get(name) : undefined;
  return typeof field === 'string' ? field : undefined;
}

/**
 * The reply for a Java exception: its class and message, and no stack. A generic invocation wraps it in a
 * GenericException, which keeps those two in fields of its own.
 */
export function exceptionReply(thrown: HessianValue | undefined, fallbackMessage?: string): Reply {
  const wrapped = textIn(thrown, 'exceptionClass');
  const ownClass = textIn(thrown, 'class') ?? (thrown instanceof HessianMap ? thrown.type : undefined);
  const exception = wrapped ?? ownClass ?? 'java.lang.Exception';
  const message = wrapped
    ? textIn(thrown, 'exceptionMessage')
    : (textIn(thrown, 'detailMessage') ?? textIn(thrown, 'message') ?? fallbackMessage);
  return thrownReply(exception, message);
}

export function thrownReply(exception: string, message: string | undefined): Reply {
  const value: JsonObject = { exception, message: message === undefined ? null : withoutStack(message) };
  // A mapping's `error` may show only the message, so the status names the class too.
  const status = `The service threw ${exception}`;
  const inDoubt = TIMED_OUT.test(`${exception}: ${message}`);
  return { ok: false, status, code: exception, body: { kind: 'json', value }, inDoubt };
}
