import { createTraceState, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-base';
import type { TracingSettings } from '../config/server-settings.js';
import { messageOf } from '../model/errors.js';
import type { Logger } from '../model/logger.js';
import { VERSION } from '../model/version.js';
import type { TraceHeaders, Tracer } from './tracing.js';

function contextOf(parent: TraceHeaders | undefined): typeof ROOT_CONTEXT {
  if (!parent) return ROOT_CONTEXT;
  const [, traceId = '', spanId = '', flags = ''] = parent.traceparent.split('-');
  const traceState = parent.tracestate === undefined ? undefined : createTraceState(parent.tracestate);
  const traceFlags = Number.parseInt(flags, 16);
  return trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags, traceState, isRemote: true });
}

function createExporter(settings: TracingSettings | undefined, protocol: string, log: Logger): SpanExporter {
  // The exporters read the OTEL_ variables for whatever is not given here.
  const options = settings && {
    url: `${settings.endpoint.replace(/(?:\/v1\/traces)?\/?$/, '')}/v1/traces`,
    headers: { ...settings.headers },
  };
  const exporter = protocol === 'http/json' ? new JsonExporter(options) : new ProtobufExporter(options);
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        if (result.error) log.write('warn', 'spans were not exported', { error: messageOf(result.error) });
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}

export function createOtlpTracer(settings: TracingSettings | undefined, protocol: string, log: Logger): Tracer {
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ 'service.name': 'rpc2mcp', 'service.version': VERSION }))
      .merge(detectResources({ detectors: [envDetector] }))
      .merge(settings?.serviceName ? resourceFromAttributes({ 'service.name': settings.serviceName }) : null),
    spanProcessors: [new BatchSpanProcessor(createExporter(settings, protocol, log))],
  });
  const tracer = provider.getTracer('rpc2mcp', VERSION);
  return {
    startSpan(record, parent) {
      const span = tracer.startSpan(record.method, { kind: SpanKind.SERVER }, contextOf(parent));
      const { traceId, spanId, traceFlags } = span.spanContext();
      return {
        headers: { ...parent, traceparent: `00-${traceId}-${spanId}-0${traceFlags & 1}` },
        end() {
          const { method, tool, service, toolset, caller, status } = record;
          // Without a service, the name may be any text that a caller made up.
          if (service) span.updateName(`${method} ${tool}`);
          span.setAttributes({
            'mcp.method.name': method,
            'gen_ai.tool.name': tool || undefined,
            'enduser.id': caller,
            'rpc2mcp.service': service,
            'rpc2mcp.toolset': toolset,
            'rpc2mcp.status': status,
          });
          if (status !== 'ok' && status !== 'unconfirmed') span.setStatus({ code: SpanStatusCode.ERROR });
          span.end();
        },
      };
    },
    // The exporter has logged the cause of a failure.
    close: () => provider.shutdown().catch(() => {}),
  };
}
