// One logical service behind each adapter. A test gives the same handlers and mapping to all of them.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { vi } from 'vitest';
import { folderWith, serveStdio } from '../../support/cli.mjs';
import { grpcError, startGrpcServer, status } from '../../support/grpc-server.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { GRAPHQL } from './graphql-shop.mjs';
import { DUBBO, HESSIAN, TRIPLE } from './java-shop.mjs';
import { ODATA } from './odata-shop.mjs';
import { SOAP } from './soap-shop.mjs';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

/** Thrown by a handler: the protocol's own way to say "not found" or "try later". */
export class Refusal extends Error {
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }
}

const FRAMES = {
  'application/x-ndjson': (message) => `${JSON.stringify(message)}\n`,
  'text/event-stream': (message) => `data: ${JSON.stringify(message)}\n\n`,
};

/** In both directions the tests see a 64-bit field as a string, which is how it stays exact. */
const LONG_FIELD = /("(?:account_id|due|left)":)"?(-?\d+)"?/g;

async function startHttp(handlers, streamType) {
  const calls = [];
  const { url, close } = await startUpstream(async ({ url: path, text, headers }, response) => {
    const method = path.slice(1);
    const call = { method, request: JSON.parse(text.replace(LONG_FIELD, '$1"$2"') || '{}'), headers };
    const cancelled = once(response, 'close').then(() => Object.assign(call, { aborted: !response.writableEnded }));
    calls.push(call);
    try {
      const count = calls.filter((other) => other.method === method).length;
      const reply = await handlers[method](call.request, { count, cancelled });
      if (method === 'Events') {
        response.writeHead(200, { 'content-type': streamType }).flushHeaders();
        return void (await pipeline(Readable.from(reply).map(FRAMES[streamType]), response).catch(() => {}));
      }
      if (method.endsWith('Report') && reply.state !== 'DONE') {
        return { status: 202, headers: { location: '/PollReport', 'retry-after': '0' }, json: reply };
      }
      return { body: JSON.stringify(reply)?.replace(LONG_FIELD, '$1$2') };
    } catch (error) {
      return { status: { missing: 404, busy: 503 }[error.kind] ?? 500, json: { message: error.message } };
    }
  });
  return { spec: here('shop.openapi.yaml'), target: url, calls: () => calls, close };
}

async function startGrpc(handlers) {
  const asGrpc = (error) =>
    grpcError({ missing: status.NOT_FOUND, busy: status.UNAVAILABLE }[error.kind], error.message);
  const asOperation = (task) => {
    const packed = server.pack('shop.v1.Task', task);
    return task.state === 'DONE' ? { name: 'r1', done: true, response: packed } : { name: 'r1', metadata: packed };
  };
  const adapt = (method) => async (request, context) => {
    try {
      const reply = await handlers[method](request, context);
      return method.endsWith('Report') ? asOperation(reply) : reply;
    } catch (error) {
      throw asGrpc(error);
    }
  };
  const server = await startGrpcServer({
    protos: { 'shop.proto': readFileSync(here('shop.proto'), 'utf8') },
    handlers: {
      ...Object.fromEntries(Object.keys(handlers).map((method) => [method, adapt(method)])),
      GetOperation: adapt('PollReport'),
      CancelOperation: () => ({}),
    },
  });
  const calls = () =>
    server.calls.map(({ path, request, metadata, aborted }) => ({
      method: path.split('/').at(-1).replace('GetOperation', 'PollReport'),
      request: { ...request, ...(request.note && { note: request.note.toString('base64') }) },
      headers: metadata,
      aborted,
    }));
  return { spec: here('shop.proto'), target: server.target, calls, close: server.close };
}

const operationId = (method) => `shop${method}`;

export const OPENAPI = {
  name: 'OpenAPI',
  start: (handlers) => startHttp(handlers, 'application/x-ndjson'),
  select: operationId,
  notFound: '404',
};
export const GRPC = {
  name: 'gRPC',
  start: startGrpc,
  select: (method) => `shop.v1.ShopService/${method}`,
  notFound: 'NOT_FOUND',
};
export const ADAPTERS = [OPENAPI, GRPC, DUBBO, HESSIAN, SOAP, GRAPHQL, ODATA, TRIPLE];
export const STREAM_KINDS = [
  { ...OPENAPI, name: 'NDJSON' },
  { ...OPENAPI, name: 'SSE', start: (handlers) => startHttp(handlers, 'text/event-stream') },
  GRPC,
  TRIPLE,
];

/**
 * Starts the upstream and `rpc2mcp serve`, and connects the official client. In `mapping`, an `operation` is a
 * method's bare name. `service` and `server` add keys to the config.
 */
export async function openShop(adapter, { handlers = {}, mapping = {}, service, server, env } = {}) {
  const upstream = await adapter.start({ PlaceOrder: () => ({ success: true }), ...handlers });
  const selectOperation = (key, value) => (key === 'operation' ? adapter.select(value) : value);
  const shop = { spec: upstream.spec, target: upstream.target, prefix: '', mapping: 'mapping.yaml', ...service };
  const cwd = folderWith({
    'rpc2mcp.yaml': { version: 1, services: { shop }, server },
    'mapping.yaml': JSON.stringify({ version: 1, groups: adapter.groups, ...mapping }, selectOperation, 2),
  });
  const client = await serveStdio([], { cwd, env });
  const call = (name, args = {}, options = {}) => client.callTool({ name, arguments: args }, options);
  return {
    client,
    cwd,
    call,
    stopUpstream: upstream.close,
    calls: (method) => upstream.calls().filter((made) => method === undefined || made.method === method),
    tool: async (name) => (await client.listTools()).tools.find((tool) => tool.name === name),
    /** Calls with a progress token. `progress` fills as notifications arrive. */
    watch(name, args) {
      const progress = [];
      const stop = new AbortController();
      const result = call(name, args, { onprogress: (event) => progress.push(event), signal: stop.signal });
      const cancel = () => {
        stop.abort();
        return result.catch(() => {});
      };
      return { progress, result, cancel };
    },
  };
}

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });
export const hang = (_request, { cancelled }) => cancelled.then(() => ({}));

/** The text of a failed result. */
export function errorText({ isError, content }) {
  if (!isError) throw new Error(`the tool succeeded: ${content[0].text}`);
  return content.map(({ text }) => text).join('\n');
}

/** Each test starts a server. So `npm test` runs a file against `one` of its kinds, and `npm run test:slow` against all. */
export const inThisRun = (all, one) => (process.env.RPC2MCP_ALL_ADAPTERS ? all : [all[one]]);
