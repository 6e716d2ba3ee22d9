// A program that uses only the published package: it adds JSON-RPC as a third protocol, and serves it on stdio.
import { type Adapter, defineTool, type Json, type JsonSchema, load, type Operation, type Request } from 'rpc2mcp';
import { env } from 'rpc2mcp/runtime';

interface Method {
  name: string;
  description: string;
  params: JsonSchema;
}

function operationOf({ name, description, params }: Method): Operation {
  return {
    id: name,
    nameWords: name,
    description,
    tags: [],
    traits: {
      readOnly: false,
      idempotent: false,
      destructive: false,
      partialUpdate: false,
      streaming: 'none',
      longRunning: false,
    },
    input: () => ({ type: 'object', required: ['body'], properties: { body: params } }),
    output: () => undefined,
    wireFormat: () => ({ protocol: 'json-rpc' }),
  };
}

const envelope = (method: string, { body }: Request): string =>
  JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: body });

const jsonRpc: Adapter = {
  name: 'json-rpc',
  accepts: ({ target }) => target?.startsWith('jsonrpc://') ?? false,
  async load({ target = '' }, { signal }) {
    const url = target.replace('jsonrpc:', 'http:');
    const post = async (body: string, ending: AbortSignal): Promise<string> =>
      (await fetch(url, { method: 'POST', body, signal: ending })).text();
    const listing: { result: Method[] } = JSON.parse(await post(envelope('methods', {}), signal));
    return {
      operations: listing.result.map(operationOf),
      resolveRef: () => true,
      files: [],
      warnings: [],
      async send({ id }, request, options) {
        const { result = null, error }: { result?: Json; error?: Json } = JSON.parse(
          await post(envelope(id, request), options.signal),
        );
        return { ok: !error, status: error ? 'JSON-RPC error' : 'OK', body: { kind: 'json', value: error ?? result } };
      },
      preview: async ({ id }, request) => ({ method: 'POST', url, headers: {}, body: envelope(id, request) }),
      close: async () => {},
    };
  },
};

const echo = defineTool({
  name: 'echo',
  description: 'Say it back.',
  input: { type: 'object', properties: { text: { type: 'string' } } },
  run: ({ text }) => ({ content: [{ type: 'text', text: String(text) }] }),
});

const gateway = await load({
  service: { target: env('TARGET'), mapping: env('MAPPING') },
  adapters: [jsonRpc],
  tools: [echo],
});
await gateway.serveStdio();
await gateway.close();
