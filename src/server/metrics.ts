import type { CallOutcome } from '../calls/call-request.js';
import type { JsonObject } from '../model/json.js';

/** What the audit line, the metrics and the span say of one call. Of its arguments, it holds only those that `audit` names. */
export interface CallRecord {
  readonly method: 'tools/call' | 'resources/read';
  readonly toolset: string | undefined;
  readonly caller: string | undefined;
  tool: string;
  service?: string | undefined;
  /** Whose credentials its requests carried: `shared`, or `KIND:NAME`. */
  credentials?: Set<string> | undefined;
  status: CallOutcome['status'] | 'declined' | 'unknown' | 'overloaded';
  confirmed?: true;
  args?: JsonObject | undefined;
  /** The tool that made this call, if no client did. */
  via?: string;
}

const BUCKET_SECONDS = [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60];
/** A definition can have tens of thousands of tools. Those first called after this many series share one label. */
const MAX_CALL_SERIES = 2000;

type Labels = Readonly<Record<string, string | number>>;
export type Sample = readonly [labels: Labels, value: number];

interface Histogram {
  buckets: number[];
  count: number;
  sum: number;
}

function line(name: string, [labels, value]: Sample): string {
  const pairs = Object.entries(labels).map(
    ([key, text]) => `${key}="${String(text).replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`,
  );
  return `${name}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${value}\n`;
}

/** One metric in the Prometheus text format. */
export function family(name: string, type: string, help: string, samples: readonly Sample[]): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${samples.map((sample) => line(name, sample)).join('')}`;
}

export class Metrics {
  readonly #calls = new Map<string, { labels: Labels; count: number }>();
  readonly #durations = new Map<string, Histogram>();
  readonly #refusals = new Map<number, number>();

  countCall({ toolset = '', service = '', tool, status }: CallRecord, seconds: number): void {
    // Without a service, the name may be any text that a caller made up.
    this.#count(toolset, service, service ? tool : '', status);
    const histogram = this.#durations.get(service) ?? { buckets: BUCKET_SECONDS.map(() => 0), count: 0, sum: 0 };
    this.#durations.set(service, histogram);
    histogram.count++;
    histogram.sum += seconds;
    BUCKET_SECONDS.forEach((bound, index) => {
      if (seconds <= bound) histogram.buckets[index] = (histogram.buckets[index] ?? 0) + 1;
    });
  }

  countRefusal(status: number): void {
    this.#refusals.set(status, (this.#refusals.get(status) ?? 0) + 1);
  }

  toString(): string {
    const duration = 'rpc2mcp_call_duration_seconds';
    const calls = [...this.#calls.values()].map(({ labels, count }): Sample => [labels, count]);
    const refusals = [...this.#refusals].map(([status, count]): Sample => [{ status }, count]);
    return [
      family('rpc2mcp_calls_total', 'counter', 'Calls that have ended.', calls),
      family('rpc2mcp_http_refusals_total', 'counter', 'HTTP requests refused before any call.', refusals),
      family(duration, 'histogram', 'Time from a call to its result.', []),
      ...[...this.#durations].flatMap(([service, { buckets, count, sum }]) => [
        ...BUCKET_SECONDS.map((le, index) => line(`${duration}_bucket`, [{ service, le }, buckets[index] ?? 0])),
        line(`${duration}_bucket`, [{ service, le: '+Inf' }, count]),
        line(`${duration}_sum`, [{ service }, sum]),
        line(`${duration}_count`, [{ service }, count]),
      ]),
    ].join('');
  }

  #count(toolset: string, service: string, tool: string, status: string): void {
    const key = `${toolset}\n${service}\n${tool}\n${status}`;
    const series = this.#calls.get(key);
    if (series) series.count++;
    else if (tool && this.#calls.size >= MAX_CALL_SERIES) this.#count(toolset, service, '', status);
    else this.#calls.set(key, { labels: { toolset, service, tool, status }, count: 1 });
  }
}
