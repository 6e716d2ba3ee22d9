export type TraceHeaders = Readonly<{ traceparent: string; tracestate?: string }>;

/** W3C Trace Context: version ff and ids of all zeros are invalid, and only later versions may add fields. */
const TRACEPARENT =
  /^(?!ff|00-.{53})[\da-f]{2}-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}(?:-[!-~]{0,200})?$/;
const TRACESTATE = /^[ -~]{1,512}$/;

/** The trace that `_meta` or the HTTP headers name. One that is malformed is ignored, as the standard asks. */
export function readTraceHeaders(carrier: Readonly<Record<string, unknown>> | undefined): TraceHeaders | undefined {
  const traceparent = carrier?.traceparent;
  if (typeof traceparent !== 'string' || !TRACEPARENT.test(traceparent)) return undefined;
  const tracestate = carrier?.tracestate;
  return typeof tracestate === 'string' && TRACESTATE.test(tracestate) ? { traceparent, tracestate } : { traceparent };
}

export function traceIdOf(headers: TraceHeaders | undefined): string | undefined {
  return headers?.traceparent.slice(3, 35);
}
