import { join } from 'node:path';
import { folderWith, toolsOf } from '../support/cli.mjs';
import { startUpstream } from '../support/upstream.mjs';

const operation = (operationId, more) => ({
  operationId,
  summary: `The ${operationId} operation.`,
  responses: { 200: { description: 'ok' } },
  ...more,
});
const id = { parameters: [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }] };

const SPEC = {
  openapi: '3.0.3',
  info: { title: 'Shop', version: '1' },
  paths: {
    '/orders/{id}': { get: operation('getOrder', id), delete: operation('deleteOrder', id) },
    '/feed': { get: operation('readFeed') },
    '/held': { post: operation('hold') },
    '/chime': { get: operation('getChime') },
    '/broken': { get: operation('getBroken') },
  },
};

export const MAPPING = {
  version: 1,
  tools: {
    delete_order: { operation: 'deleteOrder', confirm: 'Delete order {id}?' },
    get_order: { operation: 'getOrder', result: { redact: ['phone'] } },
  },
};

export const TOOL_NAMES = ['delete_order', 'get_broken', 'get_chime', 'get_order', 'hold', 'read_feed'];

export const toolNames = async (client) => (await toolsOf(client)).map(({ name }) => name).sort();

/**
 * A service on loopback, with a config for it. `hold` and `read_feed` stay open: the test gets their responses
 * in `held`, and ends them.
 */
export async function startShop({ mapping = MAPPING, service, ...config } = {}) {
  const held = [];
  const upstream = await startUpstream(({ url }, response) => {
    if (url === '/broken') return { status: 500, json: { error: 'out of order' } };
    if (url === '/chime') return { headers: { 'content-type': 'audio/wav' }, body: 'RIFF' };
    if (url.startsWith('/orders/')) return { json: { id: url.split('/')[2], phone: '555-0100' } };
    response.setHeader('content-type', url === '/feed' ? 'application/x-ndjson' : 'application/json');
    held.push(response);
    return undefined;
  });
  const shop = { spec: 'spec.json', mapping: 'mapping.json', target: upstream.url, prefix: '', ...service };
  const settings = { version: 1, services: { shop }, ...config };
  const folder = folderWith({ 'spec.json': SPEC, 'mapping.json': mapping, 'rpc2mcp.yaml': settings });
  return { args: ['--config', join(folder, 'rpc2mcp.yaml')], folder, settings, held, requests: upstream.requests };
}

export const initialize = (protocolVersion = '2025-11-25', capabilities = {}) => ({
  jsonrpc: '2.0',
  id: 'hello',
  method: 'initialize',
  params: { protocolVersion, capabilities, clientInfo: { name: 'test', version: '1' } },
});

export const toolCall = (id, name, args = {}, _meta = undefined) => ({
  jsonrpc: '2.0',
  id,
  method: 'tools/call',
  params: { name, arguments: args, _meta },
});

/** Options for `expect.poll` that suit a loaded machine. */
export const SOON = { timeout: 30_000, interval: 20 };
