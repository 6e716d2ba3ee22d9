import {
  INVALID_PARAMS,
  type JSONRPCRequest,
  ProtocolError,
  ResourceNotFoundError,
  type Result,
  Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { Rpc2McpError, UnknownNameError } from '../model/errors.js';
import type { Logger } from '../model/logger.js';
import { VERSION } from '../model/version.js';
import { handleToolCalls } from './call-tool.js';
import type { Endpoint } from './endpoint.js';
import { SERVER_ERROR } from './messages.js';
import { pageOf } from './paging.js';
import { traceProtocol } from './protocol-trace.js';
import { runRequest, toProtocolError } from './run-request.js';

type Handler = (request: JSONRPCRequest, context: ServerContext) => Promise<Result>;

class GatewayServer extends Server {
  constructor(private readonly endpoint: Endpoint) {
    const { resources, prompts } = endpoint.surface.offers();
    const list = endpoint.isSessionless ? {} : { listChanged: true };
    super(
      { name: 'rpc2mcp', version: VERSION },
      { capabilities: { tools: list, ...(resources && { resources: list }), ...(prompts && { prompts: list }) } },
    );
    this.onerror = (error) => endpoint.runtime.log.write('debug', 'protocol fault', { error: error.message });
  }

  /** The SDK would check each call a second time and copy its result through a schema. Ours are typed. */
  protected override _wrapHandler(method: string, handler: Handler): Handler {
    return method === 'tools/call' ? handler : super._wrapHandler(method, handler);
  }

  override connect(transport: Parameters<Server['connect']>[0]): Promise<void> {
    const { runtime, surface } = this.endpoint;
    if (runtime.log.enabled('trace')) traceProtocol(transport, surface, runtime.log);
    return super.connect(transport);
  }
}

function orProtocolError<T>(work: Promise<T>, log: Logger): Promise<T> {
  return work.catch((error: unknown) => Promise.reject(toProtocolError(error, log)));
}

function handleResources(server: Server, endpoint: Endpoint): void {
  const { surface, runtime } = endpoint;
  const page = async (templates: boolean, cursor: string | undefined) => {
    const listings = await orProtocolError(surface.listResources(), runtime.log);
    const chosen = listings.filter(({ isTemplate }) => isTemplate === templates);
    return pageOf(chosen, cursor, runtime.settings.pageSize);
  };
  server.setRequestHandler('resources/list', async ({ params }) => {
    const { items, ...next } = await page(false, params?.cursor);
    return { resources: items.map(({ uri, name, description }) => ({ uri, name, description })), ...next };
  });
  server.setRequestHandler('resources/templates/list', async ({ params }) => {
    const { items, ...next } = await page(true, params?.cursor);
    const resourceTemplates = items.map(({ uri, name, description }) => ({ uriTemplate: uri, name, description }));
    return { resourceTemplates, ...next };
  });
  server.setRequestHandler('resources/read', async ({ params: { uri } }, request) => {
    try {
      return await runRequest(endpoint, request, { method: 'resources/read', tool: '' }, async (context, record) => {
        const overload = runtime.overload();
        if (overload) {
          record.status = 'overloaded';
          throw new ProtocolError(SERVER_ERROR, overload);
        }
        const contents = await surface.readResource(uri, context);
        record.status = 'ok';
        return { contents };
      });
    } catch (error) {
      if (request.mcpReq.signal.aborted) throw error;
      throw error instanceof UnknownNameError
        ? new ResourceNotFoundError(uri, error.message)
        : toProtocolError(error, runtime.log);
    }
  });
}

function handlePrompts(server: Server, { surface, runtime }: Endpoint): void {
  server.setRequestHandler('prompts/list', async ({ params }) => {
    const prompts = await orProtocolError(surface.listPrompts(), runtime.log);
    const { items, ...next } = pageOf(prompts, params?.cursor, runtime.settings.pageSize);
    return { prompts: items.map((prompt) => ({ ...prompt })), ...next };
  });
  server.setRequestHandler('prompts/get', async ({ params }) => {
    try {
      const { description, text } = await surface.getPrompt(params.name, params.arguments ?? {});
      return { description, messages: [{ role: 'user', content: { type: 'text', text } }] };
    } catch (error) {
      throw error instanceof Rpc2McpError
        ? new ProtocolError(INVALID_PARAMS, error.message)
        : toProtocolError(error, runtime.log);
    }
  });
}

/** A server for one connection, session or sessionless request. It holds no tools, so it is cheap to make. */
export function createMcpServer(endpoint: Endpoint): Server {
  const { surface, runtime } = endpoint;
  const server = new GatewayServer(endpoint);
  const { resources, prompts } = server.getCapabilities();
  server.setRequestHandler('tools/list', async ({ params }) => {
    const tools = await orProtocolError(surface.listTools(), runtime.log);
    const { items, ...next } = pageOf(tools, params?.cursor, runtime.settings.pageSize);
    return { tools: items, ...next };
  });
  handleToolCalls(server, endpoint);
  if (resources) handleResources(server, endpoint);
  if (prompts) handlePrompts(server, endpoint);
  return server;
}

/** Tells a connected client that the lists have changed. One that has gone needs no news. */
export function announceChange(server: Server): void {
  const { resources, prompts } = server.getCapabilities();
  void Promise.allSettled([
    server.sendToolListChanged(),
    resources && server.sendResourceListChanged(),
    prompts && server.sendPromptListChanged(),
  ]);
}
