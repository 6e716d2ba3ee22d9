import { checkHttpUrl, type TracingSettings } from '../config/server-settings.js';
import type { Logger } from '../model/logger.js';
import type { CallRecord } from './metrics.js';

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

export interface Tracer {
  /** `headers` make the upstream's span a child of this one. `end` reads the record as it is by then. */
  startSpan(record: CallRecord, parent: TraceHeaders | undefined): { headers: TraceHeaders; end(): void };
  close(): Promise<void>;
}

/** The OTLP protocol to export spans by; `undefined` unless the config or the standard variables ask for spans. */
export function exportProtocol(settings: TracingSettings | undefined, log: Logger): string | undefined {
  const { env } = process;
  const exporters =
    env.OTEL_TRACES_EXPORTER?.toLowerCase()
      .split(/\s*,\s*/)
      .filter(Boolean) ?? [];
  const hasEndpoint = Boolean(env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT);
  const isAskedFor = exporters.length > 0 ? exporters.includes('otlp') : hasEndpoint;
  if (env.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || !(settings || isAskedFor)) return undefined;
  if (settings) checkHttpUrl(settings.endpoint, 'server.tracing.endpoint');
  const protocol = settings?.protocol || env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL;
  if (!settings && protocol === 'grpc') {
    log.write('warn', 'spans are not exported over gRPC: set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf');
    return undefined;
  }
  return protocol || 'http/protobuf';
}
