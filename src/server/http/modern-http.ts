import type { ServerResponse } from 'node:http';
import {
  classifyInboundRequest,
  createMcpHandler,
  type InboundClassificationOutcome,
  type McpHttpHandler,
} from '@modelcontextprotocol/server';
import type { Endpoint } from '../../app/endpoint.js';
import { isObject } from '../../model/json.js';
import { createModernServer } from '../mcp-server.js';
import { asRequestId, errorAnswer } from '../messages.js';
import type { Runtime } from '../runtime.js';
import { eventText, sendJson } from './bodies.js';
import type { Visit } from './gate.js';
import { ModernCalls, plainCallOf } from './modern-calls.js';

/** All that the SDK reads. The handlers get the rest from `Inbound`. */
const PROTOCOL_HEADERS = ['content-type', 'accept', 'mcp-protocol-version', 'mcp-method', 'mcp-name'];

/** The SDK's status for an exchange that was closed before it had an answer. */
const UNANSWERED = 499;

export function isSubscription(body: unknown): boolean {
  return isObject(body) && body.method === 'subscriptions/listen';
}

/** Its `kind` is `legacy` unless the POST claims revision 2026-07-28 or later, soundly or not. */
export function classifyPost({ inbound: { headers } }: Visit, body: unknown): InboundClassificationOutcome {
  return classifyInboundRequest({
    httpMethod: 'POST',
    protocolVersionHeader: headers['mcp-protocol-version'],
    mcpMethodHeader: headers['mcp-method'],
    mcpNameHeader: headers['mcp-name'],
    body,
  });
}

/** Streamable HTTP for revision 2026-07-28, in which each request stands alone. */
export class ModernHttp {
  /** One for each toolset, as each has its own subscribers. */
  readonly #handlers = new Map<string | undefined, McpHttpHandler>();
  /** Keeps each web `Request` alive. Once it is garbage-collected, aborting our signal no longer reaches its own. */
  readonly #open = new WeakMap<ServerResponse, Request>();
  readonly #calls: ModernCalls;
  #closeReason = '';

  constructor(private readonly runtime: Runtime) {
    this.#calls = new ModernCalls(runtime);
  }

  post(visit: Visit, route: InboundClassificationOutcome, body: unknown, response: ServerResponse): Promise<void> {
    const call = plainCallOf(route, visit);
    return call ? this.#calls.post(visit, call, response) : this.#postToSdk(visit, body, response);
  }

  async #postToSdk({ endpoint, inbound, stepUp }: Visit, body: unknown, response: ServerResponse): Promise<void> {
    const hangUp = new AbortController();
    response.once('close', () => response.writableEnded || hangUp.abort());
    const headers = PROTOCOL_HEADERS.flatMap((name) => {
      const value = inbound.headers[name];
      return value === undefined ? [] : [[name, value]];
    });
    const request = new Request('http://localhost/mcp', { method: 'POST', headers, signal: hangUp.signal });
    this.#open.set(response, request);
    const answer = await this.#handlerFor(endpoint).fetch(request, { parsedBody: body, authInfo: inbound });
    const aborted = () => errorAnswer(isObject(body) ? asRequestId(body.id) : undefined, this.#closeReason);
    if (answer.status === UNANSWERED) return sendJson(response, 200, aborted());

    response.statusCode = answer.status;
    for (const [name, value] of answer.headers) if (name !== 'connection') response.setHeader(name, value);
    if (!answer.body || answer.headers.get('content-type') !== 'text/event-stream') {
      const challenge = stepUp();
      if (challenge) response.writeHead(403, challenge);
      response.end(Buffer.from(await answer.arrayBuffer()));
      return;
    }
    for await (const chunk of answer.body) response.write(chunk);
    response.end(this.#closeReason && !isSubscription(body) ? eventText(JSON.stringify(aborted())) : undefined);
  }

  announceChange(): void {
    for (const handler of this.#handlers.values()) {
      handler.notify.toolsChanged();
      handler.notify.resourcesChanged();
      handler.notify.promptsChanged();
    }
  }

  /** Aborts open calls, and answers them with `reason`. */
  async close(reason: string): Promise<void> {
    this.#closeReason = reason;
    this.#calls.close(reason);
    await Promise.all([...this.#handlers.values()].map((handler) => handler.close()));
  }

  #handlerFor(endpoint: Endpoint): McpHttpHandler {
    const { runtime } = this;
    const handler =
      this.#handlers.get(endpoint.toolset) ??
      createMcpHandler(() => createModernServer({ runtime, endpoint }), {
        legacy: 'reject',
        maxSubscriptions: runtime.settings.limits.sessions,
        onerror: (error) => runtime.log.write('debug', 'protocol fault', { error: error.message }),
      });
    this.#handlers.set(endpoint.toolset, handler);
    return handler;
  }
}
