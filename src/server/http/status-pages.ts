import type { ServerResponse } from 'node:http';
import type { Hub } from '../../calls/surface.js';
import { family, type Sample } from '../metrics.js';
import type { Runtime } from '../runtime.js';
import { sendJson } from './respond.js';

/** One service that is down must not take the others out of the load balancer, so any ready one will do. */
export function sendReadiness(response: ServerResponse, gateway: Hub, isStopping: boolean): void {
  const states = Object.values(gateway.serviceStates());
  const hasService = states.length === 0 || states.includes('ready');
  const status = isStopping
    ? 'draining'
    : hasService
      ? 'ready'
      : states.includes('loading')
        ? 'loading'
        : 'unavailable';
  sendJson(response, status === 'ready' ? 200 : 503, { status });
}

export function sendMetrics(response: ServerResponse, gateway: Hub, runtime: Runtime, sessions: number): void {
  const single = (name: string, type: string, help: string, value: number): string =>
    family(name, type, help, [[{}, value]]);
  const services = Object.entries(gateway.serviceStates()).map(
    ([service, state]): Sample => [{ service }, state === 'ready' ? 1 : 0],
  );
  const { user, system } = process.cpuUsage();
  response.setHeader('content-type', 'text/plain; version=0.0.4; charset=utf-8');
  response.end(
    [
      runtime.metrics.toString(),
      single('rpc2mcp_calls_in_flight', 'gauge', 'Calls that have not ended.', runtime.calls.size),
      single('rpc2mcp_sessions', 'gauge', 'Open sessions and WebSockets.', sessions),
      family('rpc2mcp_service_ready', 'gauge', "Whether a service's definition has loaded.", services),
      single('process_resident_memory_bytes', 'gauge', 'Resident memory.', process.memoryUsage.rss()),
      single('process_cpu_seconds_total', 'counter', 'User and system CPU time.', (user + system) / 1e6),
    ].join(''),
  );
}
