// What Dubbo's own failures mean, and what to do about them.
import type { Reply } from '../../model/reply.js';
import { thrownReply, withoutStack } from './exception.js';
import type { Refused } from './invocation.js';

const STATUS_NAMES = new Map([
  [25, 'SERIALIZATION_ERROR'],
  [30, 'CLIENT_TIMEOUT'],
  [31, 'SERVER_TIMEOUT'],
  [35, 'CHANNEL_INACTIVE'],
  [40, 'BAD_REQUEST'],
  [50, 'BAD_RESPONSE'],
  [60, 'SERVICE_NOT_FOUND'],
  [70, 'SERVICE_ERROR'],
  [80, 'SERVER_ERROR'],
  [90, 'CLIENT_ERROR'],
  [100, 'SERVER_THREADPOOL_EXHAUSTED_ERROR'],
]);

interface Cause {
  /** Providers give most causes under a general status, so the message is asked too. */
  statuses?: readonly number[];
  message?: RegExp;
  remedy: string;
  isTransient?: boolean;
}

const CLASS_CHECK = /\[Serialization Security\]|Trigger the safety barrier|must implement java\.io\.Serializable/;
const ALLOW_CLASS = "Make it Serializable, or add it to the provider's allow list.";
const NO_RESULT = 'The call ran, but the provider could not send its result.';
const UNBUILDABLE = 'Before Dubbo 3.3, Hessian2 cannot build a record or a class whose constructor refuses null.';

/** The stack trace tells that a getter of the result failed, whatever it threw. */
const IN_GETTER = /\sat \S+\.PojoUtils\.generalize\(/;

export const failedInGetter = ({ message, mayBeGetter }: Refused): boolean => mayBeGetter || IN_GETTER.test(message);

export const failedToWrite = (status: number): boolean => status === 25 || status === 50;

/** Failures after the method has run, or while it does. The first that fits counts. */
const LATE_CAUSES: readonly Cause[] = [
  {
    statuses: [30, 31],
    remedy: 'Raise `timeout` to wait longer.',
    isTransient: true,
  },
];

/** Why a result could not be written. */
const RESULT_CAUSES: readonly Cause[] = [
  { message: CLASS_CHECK, remedy: `${NO_RESULT} Its class check refused a class. ${ALLOW_CLASS}` },
  {
    message: /Data length too large|Response Entity Too Large/,
    remedy:
      "The reply was larger than the provider's payload limit, and the call did run. Ask for less, or raise that limit.",
  },
  { statuses: [25, 50], remedy: NO_RESULT },
];

/** Failures before the method. */
const EARLY_CAUSES: readonly Cause[] = [
  {
    statuses: [100],
    message: /thread ?pool is exhausted/i,
    remedy:
      "The provider's thread pool is exhausted, and the call did not run. Try again later, lower limits.concurrency, or give the provider more threads.",
    isTransient: true,
  },
  {
    message: /exceed max service tps|The service using threads greater than/,
    remedy:
      'The provider is at its limit of calls, and the call did not run. Try again later, or lower limits.concurrency.',
    isTransient: true,
  },
  {
    statuses: [60],
    message:
      /Not found exported service|Service \S+ with version \S+ not found|Service not found|^Invoker for gRPC not found/,
    remedy:
      'The provider has no such service, so the call did not run. Check the interface, dubbo.version and dubbo.group.',
  },
  {
    // From 3.2 on, the reason why a request was not read goes only to the provider's log.
    message: /^Fail to decode request due to: RpcInvocation /,
    remedy: `The call did not run. Most often the provider has no such service: check the interface, dubbo.version and dubbo.group. If those are right, its log names an argument that it could not read. ${UNBUILDABLE}`,
  },
  {
    message:
      /NoSuchMethodException|No such method|Not found method|^unimplemented method:|^Method ?:.* not found of service/,
    remedy:
      'The provider has no such method, so the call did not run. Check that the definition is of the release that it runs.',
  },
  {
    message: /Invalid token!|^Forbid invoke .* consumer incorrect token/,
    remedy:
      "The call did not run. Set dubbo.token to the provider's token. With a registry, which gives it, the provider may just have restarted: try again.",
  },
  {
    message: CLASS_CHECK,
    remedy: `The provider's class check refused a class, so the call did not run. ${ALLOW_CLASS}`,
  },
  {
    message: /Data length too large/,
    remedy:
      "The request was larger than the provider's payload limit, so the call did not run. Send less, or raise that limit.",
  },
  {
    message: /Unexpected serialization id/,
    remedy: 'The call did not run. Export the service with serialization=hessian2.',
  },
  {
    statuses: [40],
    message: /\sat \S+\.PojoUtils\.realize\w*\(/,
    remedy: `The provider could not read the request, so the call did not run. Check that the definition is of the release that it runs. ${UNBUILDABLE}`,
  },
];

/** A provider ends some messages with the whole request, which may hold credentials. */
const ECHOED_REQUEST = / ?, (?:channel: consumer:|message:RpcInvocation|consumer incorrect token is).*$/s;

/** One that cannot write a result prints it instead, private fields and all. The last cause is its own. */
const ECHOED_RESULT = /(?<=^Failed to send response): .*\](?=, cause: )/s;
/** On JDK 17, Dubbo 3.2 cannot write any exception with Hessian2, so the service's own is known only from that print. */
const ECHOED_EXCEPTION =
  /^Failed to send response: [^[]*\[[^[]*\[value=null, exception=(?:[\w.]+\.GenericException: )?(\w+\.[\w.$]+)(?:: (.*?))?(?:\n\1\b|\n\s+at |\]\], cause: )/s;

/** A failure that is not known to come before the method leaves a write in doubt. */
function causeOf(refused: Refused, text: string): Partial<Cause> & { inDoubt: boolean } {
  const { status, isLate, remedy } = refused;
  if (isLate) return { ...(remedy && { remedy }), inDoubt: true };
  if (failedInGetter(refused)) return { remedy: `${NO_RESULT} One of its getters failed.`, inDoubt: true };
  const fits = ({ statuses, message }: Cause): boolean => Boolean(statuses?.includes(status) || message?.test(text));
  const late = (failedToWrite(status) ? RESULT_CAUSES : LATE_CAUSES).find(fits);
  const early = late ? undefined : EARLY_CAUSES.find(fits);
  return { ...(late ?? early), inDoubt: !early };
}

/** `advice` goes after the remedy of its cause. */
export function refusalReply(refused: Refused, advice?: string): Reply {
  const { status: code, message: text, statusName } = refused;
  const [, exception, thrown] = ECHOED_EXCEPTION.exec(text) ?? [];
  if (exception) return thrownReply(exception, thrown);
  const status = statusName ?? STATUS_NAMES.get(code) ?? `Dubbo status ${code}`;
  const own = text.replace(ECHOED_RESULT, '');
  const { remedy, isTransient, inDoubt } = causeOf(refused, own);
  // Dubbo puts the exception's class and message in front of a stack trace, which starts with both again.
  const [message = ''] = withoutStack(own)
    .replace(ECHOED_REQUEST, '')
    .split(/\n(?=[\w$.]+(?:Exception|Error)\b)/);
  return {
    ok: false,
    status,
    code: statusName ?? code,
    // Under `message`, an `error` that was written for the service's own envelope would pick it and drop the remedy.
    body: {
      kind: 'json',
      value: { cause: message, ...(remedy && { remedy: advice ? `${remedy} ${advice}` : remedy }) },
    },
    transient: isTransient ?? refused.isTransient,
    inDoubt,
  };
}

/** For a result that came without its content, which must not pass for a success. */
export function lostResultReply(cause: string, advice: string): Reply {
  const value = { cause, remedy: `${NO_RESULT} ${advice}` };
  return { ok: false, status: 'The result is incomplete', body: { kind: 'json', value }, inDoubt: true };
}
