import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Project } from '../../app/project.js';
import type { ServiceState } from '../../app/service-slot.js';
import type { JsonObject } from '../../model/json.js';
import { Rejection } from '../messages.js';
import { family, type Sample } from '../metrics.js';
import type { Runtime } from '../runtime.js';
import { sendJson } from './bodies.js';
import { type Gate, METADATA_PATH, parseRoute } from './gate.js';

/** One service that is down must not take the others out of the load balancer, so any ready one will do. */
function readiness(project: Project): ServiceState {
  const states = Object.values(project.serviceStates());
  if (states.length === 0 || states.includes('ready')) return 'ready';
  return states.includes('loading') ? 'loading' : 'unavailable';
}

export function sendReadiness(response: ServerResponse, project: Project, isStopping: boolean): void {
  const status = isStopping ? 'draining' : readiness(project);
  sendJson(response, status === 'ready' ? 200 : 503, { status });
}

export function sendMetrics(response: ServerResponse, project: Project, runtime: Runtime, sessions: number): void {
  const single = (name: string, type: string, help: string, value: number): string =>
    family(name, type, help, [[{}, value]]);
  const services = Object.entries(project.serviceStates()).map(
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

/** A browser brings no token. What lets it in is the `state` of the link that it was sent off with. */
export async function sendCallbackPage(
  request: IncomingMessage,
  response: ServerResponse,
  project: Project,
): Promise<void> {
  if (request.method !== 'GET') throw new Rejection(405, 'Open this page in a browser.', { headers: { allow: 'GET' } });
  const { status, headers, html } = await project.finishSignIn(
    new URL(request.url ?? '', 'http://localhost').searchParams,
  );
  response.writeHead(status, headers).end(html);
}

/** The protected-resource metadata (RFC 9728) at this path, if there is any. */
export function resourceMetadata(request: IncomingMessage, path: string, gate: Gate): JsonObject | undefined {
  if (!path.startsWith(METADATA_PATH)) return undefined;
  // The resource's public path follows, so it may start with the prefix that a proxy takes off all other paths.
  const named = path.slice(METADATA_PATH.length);
  const { basePath } = gate.site;
  const resource = parseRoute(named) || !named.startsWith(basePath) ? named : named.slice(basePath.length);
  if (resource !== '' && !parseRoute(resource)) return undefined;
  return gate.tokenChecker?.metadata(`${gate.site.baseUrl(request)}${resource}`);
}
