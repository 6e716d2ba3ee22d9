import type { Logger } from '../model/logger.js';
import type { CallRecord } from './call-record.js';
import { checkHttpUrl } from './check-http-url.js';
import type { TracingSettings } from './settings.js';
import type { TraceHeaders } from './trace-context.js';

export interface Tracer {
  /** `headers` make the upstream's span a child of this one. `end` reads the record as it is by then. */
  startSpan(record: CallRecord, parent: TraceHeaders | undefined): { headers: TraceHeaders; end(): void };
  close(): Promise<void>;
}

/** Loads OpenTelemetry only when the config or the standard variables ask for spans. */
export function loadTracer(settings: TracingSettings | undefined, log: Logger): Promise<Tracer> | undefined {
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
  return import('./otlp-tracer.js').then(({ createOtlpTracer }) => createOtlpTracer(settings, protocol, log));
}
