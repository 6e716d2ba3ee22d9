import type { ServerResponse } from 'node:http';
import {
  type InboundClassificationOutcome,
  type JSONRPCMessage,
  type JSONRPCRequest,
  ProtocolErrorCode,
  type RequestId,
  type Transport,
} from '@modelcontextprotocol/server';
import type { Endpoint } from '../../app/endpoint.js';
import { createModernServer } from '../mcp-server.js';
import { answeredIdOf, errorAnswer, MODERN_REVISION } from '../messages.js';
import type { Runtime } from '../runtime.js';
import type { Visit } from './gate.js';
import { PostResponse } from './post-response.js';

/** The `tools/call` of a POST whose headers plainly agree with its body. The SDK's handler judges every other. */
export function plainCallOf(route: InboundClassificationOutcome, { inbound }: Visit): JSONRPCRequest | undefined {
  if (route.kind !== 'modern' || route.messageKind !== 'request') return undefined;
  const { headers } = inbound;
  const { method, params } = route.message;
  const isPlain =
    method === 'tools/call' &&
    headers['mcp-method'] === method &&
    headers['mcp-name'] === params?.name &&
    headers['mcp-protocol-version'] === MODERN_REVISION &&
    headers.accept?.includes('text/event-stream');
  return isPlain ? route.message : undefined;
}

interface OpenCall {
  /** The id that its client gave it. */
  id: RequestId;
  response: PostResponse;
  transport: Transport;
}

/**
 * Tool calls over HTTP at revision 2026-07-28. The SDK's handler builds a server and a web `Request` and `Response` for
 * each, which costs more than the call. Here the callers of a toolset share one server. It knows nothing of any of them:
 * each request brings its own caller and capabilities, and runs under an id of ours, since clients' ids collide.
 */
export class ModernCalls {
  /** By toolset. */
  readonly #servers = new Map<string | undefined, { title: string | undefined; connected: Promise<Transport> }>();
  /** By our id. */
  readonly #open = new Map<RequestId, OpenCall>();
  #lastId = 0;
  #closeReason: string | undefined;

  constructor(private readonly runtime: Runtime) {}

  async post({ endpoint, inbound, stepUp }: Visit, call: JSONRPCRequest, outgoing: ServerResponse): Promise<void> {
    const transport = await this.#transportFor(endpoint);
    if (outgoing.closed) return;
    const response = new PostResponse(outgoing, 1, false, stepUp);
    if (this.#closeReason !== undefined) return response.settle(errorAnswer(call.id, this.#closeReason));
    const ownId = ++this.#lastId;
    this.#open.set(ownId, { id: call.id, response, transport });
    // In this revision, a client cancels by hanging up.
    outgoing.on('close', () => this.#cancel(ownId));
    transport.onmessage?.({ ...call, id: ownId }, { authInfo: inbound });
  }

  /** Aborts open calls, and answers them with `reason`. */
  close(reason: string): void {
    this.#closeReason = reason;
    for (const [ownId, { id }] of this.#open) this.#cancel(ownId, errorAnswer(id, reason));
  }

  #cancel(ownId: RequestId, answer?: JSONRPCMessage): void {
    const call = this.#open.get(ownId);
    if (!call) return;
    this.#open.delete(ownId);
    call.response.settle(answer);
    call.transport.onmessage?.({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: ownId } });
  }

  /** What belongs to no open call is dropped. */
  readonly #send: Transport['send'] = async (message, options) => {
    const ownId = answeredIdOf(message) ?? options?.relatedRequestId;
    const call = ownId === undefined ? undefined : this.#open.get(ownId);
    if (ownId === undefined || !call) return;
    if ('method' in message) return call.response.send(message);
    this.#open.delete(ownId);
    // The one error of a handler to which MCP gives an HTTP status.
    const lacksCapability =
      'error' in message && message.error.code === ProtocolErrorCode.MissingRequiredClientCapability;
    call.response.settle({ ...message, id: call.id }, lacksCapability ? 400 : 200);
  };

  /** Every result names the server by its title, so a reload that changes the title needs a new one. */
  #transportFor(endpoint: Endpoint): Promise<Transport> {
    const title = endpoint.current.toolset?.title ?? this.runtime.settings.title;
    const known = this.#servers.get(endpoint.toolset);
    if (known && known.title === title) return known.connected;
    const connected = this.#connect(endpoint);
    this.#servers.set(endpoint.toolset, { title, connected });
    return connected;
  }

  async #connect(endpoint: Endpoint): Promise<Transport> {
    const server = await createModernServer({ runtime: this.runtime, endpoint });
    // biome-ignore lint/complexity/useLiteralKeys: the member is protected, as the SDK's own entry points set it
    server['_negotiatedProtocolVersion'] = MODERN_REVISION;
    const transport: Transport = { start: async () => {}, send: this.#send, close: async () => {} };
    await server.connect(transport);
    return transport;
  }
}
