import { createHash } from 'node:crypto';
import {
  type CacheHint,
  INVALID_PARAMS,
  ProtocolError,
  ResourceNotFoundError,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { EndpointState } from '../app/endpoint-state.js';
import {
  fillPrompt,
  listPrompts,
  listResources,
  promptChoices,
  resourceChoices,
} from '../app/resources-and-prompts.js';
import { Rpc2McpError, UnknownNameError } from '../model/errors.js';
import type { Logger } from '../model/logger.js';
import { SERVER_ERROR, toProtocolError } from './messages.js';
import { claimsOfRequest, runRequest, type ServerSetup } from './run-request.js';

type Named = { readonly name: string };

const versions = new WeakMap<readonly Named[], string>();

/** Equal on every replica that has the same list, so a cursor is good on all of them. */
function versionOf(list: readonly Named[]): string {
  const version =
    versions.get(list) ??
    createHash('sha256')
      .update(list.map(({ name }) => name).join('\n'))
      .digest('hex')
      .slice(0, 12);
  versions.set(list, version);
  return version;
}

/** The page that `cursor` names. A cursor into a list that has changed is refused, as it would skip or repeat. */
function pageOf<T extends Named>(
  list: readonly T[],
  cursor: string | undefined,
  { runtime, era }: ServerSetup,
): { items: T[]; nextCursor?: string } & CacheHint {
  const [, offset, version] = /^(\d{1,9})-(\w+)$/.exec(cursor ?? '') ?? [];
  if (cursor && version !== versionOf(list)) {
    throw new ProtocolError(INVALID_PARAMS, 'The cursor is invalid, or the list has changed. List again without one.');
  }
  const start = Number(offset ?? 0);
  const end = start + (runtime.settings.pageSize ?? list.length);
  return {
    items: list.slice(start, end),
    ...(end < list.length && { nextCursor: `${end}-${versionOf(list)}` }),
    ...(era === 'modern' && runtime.cacheHint()),
  };
}

function orProtocolError<T>(work: Promise<T>, log: Logger): Promise<T> {
  return work.catch((error: unknown) => Promise.reject(toProtocolError(error, log)));
}

/** What the endpoint offers to whoever sent this request. */
function stateFor(setup: ServerSetup, request: ServerContext): Promise<EndpointState> {
  return setup.endpoint.stateFor(claimsOfRequest(setup, request));
}

export function handleToolList(server: Server, setup: ServerSetup): void {
  const { endpoint, runtime } = setup;
  server.setRequestHandler('tools/list', async ({ params }, request) => {
    const tools = await orProtocolError(endpoint.listTools(claimsOfRequest(setup, request)), runtime.log);
    const { items, ...rest } = pageOf(tools, params?.cursor, setup);
    return { tools: items, ...rest };
  });
}

export function handleResources(server: Server, setup: ServerSetup): void {
  const { endpoint, runtime } = setup;
  const page = async (templates: boolean, cursor: string | undefined, request: ServerContext) => {
    const listings = await orProtocolError(stateFor(setup, request).then(listResources), runtime.log);
    const chosen = listings.filter(({ isTemplate }) => isTemplate === templates);
    return pageOf(chosen, cursor, setup);
  };
  server.setRequestHandler('resources/list', async ({ params }, request) => {
    const { items, ...rest } = await page(false, params?.cursor, request);
    return { resources: items.map(({ uri, name, description }) => ({ uri, name, description })), ...rest };
  });
  server.setRequestHandler('resources/templates/list', async ({ params }, request) => {
    const { items, ...rest } = await page(true, params?.cursor, request);
    const resourceTemplates = items.map(({ uri, name, description }) => ({ uriTemplate: uri, name, description }));
    return { resourceTemplates, ...rest };
  });
  server.setRequestHandler('resources/read', async ({ params: { uri } }, request) => {
    try {
      return await runRequest(setup, request, { method: 'resources/read', tool: '' }, async (context, record) => {
        const overload = runtime.overload();
        if (overload) {
          record.status = 'overloaded';
          throw new ProtocolError(SERVER_ERROR, overload);
        }
        const contents = await endpoint.readResource(uri, context);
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

export function handlePrompts(server: Server, setup: ServerSetup): void {
  const { runtime } = setup;
  server.setRequestHandler('prompts/list', async ({ params }, request) => {
    const prompts = await orProtocolError(stateFor(setup, request).then(listPrompts), runtime.log);
    const { items, ...rest } = pageOf(prompts, params?.cursor, setup);
    return { prompts: items, ...rest };
  });
  server.setRequestHandler('prompts/get', async ({ params }, request) => {
    try {
      const { description, text } = fillPrompt(await stateFor(setup, request), params.name, params.arguments ?? {});
      return { description, messages: [{ role: 'user', content: { type: 'text', text } }] };
    } catch (error) {
      throw error instanceof Rpc2McpError
        ? new ProtocolError(INVALID_PARAMS, error.message)
        : toProtocolError(error, runtime.log);
    }
  });
}

/** MCP allows no more in one answer. */
const MAX_COMPLETIONS = 100;

/** Completes an argument of a prompt or a variable of a resource template from its enum. */
export function handleCompletions(server: Server, setup: ServerSetup): void {
  server.setRequestHandler('completion/complete', async ({ params: { ref, argument } }, request) => {
    const finding = stateFor(setup, request).then((state) =>
      ref.type === 'ref/prompt'
        ? promptChoices(state, ref.name, argument.name)
        : resourceChoices(state, ref.uri, argument.name),
    );
    const choices = await orProtocolError(finding, setup.runtime.log);
    const typed = argument.value.toLowerCase();
    const values = choices.filter((choice) => choice.toLowerCase().startsWith(typed));
    const total = values.length;
    return { completion: { values: values.slice(0, MAX_COMPLETIONS), total, hasMore: total > MAX_COMPLETIONS } };
  });
}
