// Triple ends a call with a gRPC status. Its words are mostly those of Dubbo2's refusals, and have the same remedies.
import type { IncomingHttpHeaders } from 'node:http2';
import { unescape as percentDecode } from 'node:querystring';
import { textIn } from '../exception.js';
import { HessianMap, type HessianValue } from '../hessian/values.js';
import type { GenericInvocation, Refused } from '../invocation.js';
import { fieldsOf } from './messages.js';

const NAMES = `OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS PERMISSION_DENIED
  RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS
  UNAUTHENTICATED`.split(/\s+/);
const TRANSIENT = new Set(['RESOURCE_EXHAUSTED', 'UNAVAILABLE']);

/** Dubbo2's statuses. */
const [SERVER_TIMEOUT, BAD_REQUEST, BAD_RESPONSE, SERVICE_ERROR] = [31, 40, 50, 70];

/** All that Dubbo says of a request that it cannot read, and of a result that it cannot write. */
const STATUS_BY_MESSAGE = new Map([
  ['Server error', BAD_REQUEST],
  ['Serialize response failed', BAD_RESPONSE],
  ['Response Entity Too Large', BAD_RESPONSE],
]);
export const NO_SERVICE = /^(?:Invoker for gRPC not found|Service not found:)/;
/** A stream's own failure comes as a status too, so only these words show that its method did not run. */
const NOT_STARTED = /^(?:Invoker for gRPC not found|Service not found:|unimplemented method:|Method ?:|Forbid invoke )/;
/** How a failure after the method reads, when Dubbo turns its result into maps. */
const AFTER_METHOD = /^java\.util\.concurrent\.ExecutionException: /;

export const EXCEPTION_HEADER = 'tri-exception-code';
const LOST_EXCEPTION =
  "The method or a getter of its result threw an exception that the provider could not send. The provider's log has it.";
const OPEN_JAVA_LANG = 'On JDK 17, Dubbo 3.2 needs --add-opens java.base/java.lang=ALL-UNNAMED to send one.';

/** The first line of the stack trace in a google.rpc.Status: its `details`, their `value`, and its `stack_entries`. */
function causeIn(trailers: IncomingHttpHeaders): string | undefined {
  try {
    const status = Buffer.from(String(trailers['grpc-status-details-bin'] ?? ''), 'base64');
    const within = (bytes: Buffer | undefined, field: number): Buffer | undefined =>
      bytes && fieldsOf(bytes).get(field)?.[0];
    return within(within(within(status, 3), 2), 1)?.toString();
  } catch {
    return undefined;
  }
}

/** `undefined` for a call that ended well. */
export function refusalIn(
  headers: IncomingHttpHeaders,
  trailers: IncomingHttpHeaders,
  { isStream, wantsObjects }: GenericInvocation,
): Refused | undefined {
  const code = trailers['grpc-status'];
  if (code === '0') return undefined;
  const message = percentDecode(String(trailers['grpc-message'] ?? ''));
  const statusName = code === undefined ? `HTTP ${headers[':status']}` : (NAMES[Number(code)] ?? `gRPC status ${code}`);
  const isTransient = TRANSIENT.has(statusName);
  const refused: Refused = { kind: 'refusal', status: SERVICE_ERROR, statusName, message, isTransient };
  const status = STATUS_BY_MESSAGE.get(message);
  if (code === undefined)
    return {
      ...refused,
      isLate: true,
      remedy: "This is no answer of Triple. Check what listens on the provider's port.",
    };
  if (EXCEPTION_HEADER in headers) {
    if (status) return { ...refused, isLate: true, remedy: `${LOST_EXCEPTION} ${OPEN_JAVA_LANG}` };
    const form = wantsObjects ? { status: BAD_RESPONSE } : { mayBeGetter: true };
    return { ...refused, ...form, isLate: true, remedy: LOST_EXCEPTION };
  }
  if (statusName === 'DEADLINE_EXCEEDED') return { ...refused, status: SERVER_TIMEOUT };
  if (isStream && !NOT_STARTED.test(message) && status !== BAD_RESPONSE) return { ...refused, isLate: true };
  if (status) return { ...refused, status, message: causeIn(trailers) ?? message };
  return { ...refused, mayBeGetter: !wantsObjects && AFTER_METHOD.test(message) };
}

/** Dubbo 3.3 sends its own failures as exceptions. A generic call wraps those of the method, which tells them apart. */
export function refusalThrown(thrown: HessianValue, { isTyped, wantsObjects }: GenericInvocation): Refused | undefined {
  if (isTyped || !(thrown instanceof HessianMap) || thrown.type !== 'org.apache.dubbo.rpc.RpcException')
    return undefined;
  const message = textIn(thrown, 'detailMessage') ?? '';
  return { kind: 'refusal', status: SERVICE_ERROR, message, mayBeGetter: !wantsObjects && AFTER_METHOD.test(message) };
}
