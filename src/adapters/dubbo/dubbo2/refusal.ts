// What Dubbo's own failures mean, and what to do about them.
import type { Reply } from '../../../model/reply.js';
import { withoutStack } from '../exception.js';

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

/** The first that fits counts. */
const CAUSES: readonly Cause[] = [
  {
    statuses: [100],
    message: /thread ?pool is exhausted/i,
    remedy:
      "The provider's thread pool is exhausted, and the call did not run. Try again later, lower limits.concurrency, or give the provider more threads.",
    isTransient: true,
  },
  {
    statuses: [60],
    message: /Not found exported service|Service \S+ with version \S+ not found|Service not found/,
    remedy:
      'The provider has no such service, so the call did not run. Check the interface, dubbo.version and dubbo.group.',
  },
  {
    message: /NoSuchMethodException|No such method|Not found method/,
    remedy:
      'The provider has no such method, so the call did not run. Check that the definition is of the release that it runs.',
  },
  {
    message: /Invalid token!/,
    remedy:
      "The call did not run. Set dubbo.token to the provider's token. With a registry, which gives it, the provider may just have restarted: try again.",
  },
  {
    message: /\[Serialization Security\]|Trigger the safety barrier/,
    remedy: "The provider's class check refused a class. Make it Serializable, or add it to the provider's allow list.",
  },
  {
    message: /Data length too large/,
    remedy:
      "A message was larger than the provider's payload limit. If it was the reply, the call did run: ask for less, or raise that limit.",
  },
  {
    message: /Unexpected serialization id/,
    remedy: 'The call did not run. Export the service with serialization=hessian2.',
  },
  {
    statuses: [30, 31],
    remedy: 'The call may still have taken effect. Raise `timeout` to wait longer.',
    isTransient: true,
  },
  { statuses: [50], remedy: 'The call ran, but the provider could not send its result.' },
  {
    statuses: [40],
    remedy:
      'The provider could not read the request, so the call did not run. Check that the definition is of the release that it runs.',
  },
];

/** A provider ends some messages with the whole request, which may hold credentials. */
const ECHOED_REQUEST = / ?, (?:channel: consumer:|message:RpcInvocation|consumer incorrect token is).*$/s;

function causeOf(status: number, text: string): Cause | undefined {
  return CAUSES.find(({ statuses, message }) => statuses?.includes(status) || message?.test(text));
}

export function refusalReply(code: number, text: string): Reply {
  const status = STATUS_NAMES.get(code) ?? `Dubbo status ${code}`;
  const cause = causeOf(code, text);
  // Dubbo puts the exception's class and message in front of a stack trace, which starts with both again.
  const [message = ''] = withoutStack(text)
    .replace(ECHOED_REQUEST, '')
    .split(/\n(?=[\w$.]+(?:Exception|Error)\b)/);
  return {
    ok: false,
    status,
    code,
    // Under `message`, an `error` that was written for the service's own envelope would pick it and drop the remedy.
    body: { kind: 'json', value: { cause: message, ...(cause && { remedy: cause.remedy }) } },
    transient: cause?.isTransient,
  };
}
