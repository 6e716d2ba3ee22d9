import { join } from 'node:path';
import { folderWith, serveStdio } from '../../support/cli.mjs';
import { inPath, inQuery, integer, listOf, object, openApi, refTo, string } from '../../support/spec.mjs';
import { startUpstream } from '../../support/upstream.mjs';

const SPEC = openApi(
  {
    listOrders: { route: 'GET /orders', parameters: [inQuery('page', integer)], reply: listOf(refTo('Order')) },
    getOrder: { route: 'GET /orders/{id}', parameters: [inPath('id')], reply: refTo('Order') },
    deleteOrder: { route: 'DELETE /orders/{id}', parameters: [inPath('id')] },
    refund: { body: object({ 'order!': string }) },
    hold: {},
    drop: {},
    whoami: { route: 'GET /whoami' },
    getAll: { route: 'GET /all' },
  },
  { Order: object({ 'id!': string, total: integer, card: string }) },
);

const TOOLS = {
  list_orders: { operation: 'listOrders', paginate: { by: 'page', into: 'query.page', max: 20 } },
  get_order: { operation: 'getOrder', result: { redact: ['card'] } },
  delete_order: { operation: 'deleteOrder', confirm: 'Delete order {id}?' },
};

const orders = (count) => Array.from({ length: count }, (_, at) => ({ id: `O${at}`, total: at, card: `4111-${at}` }));

/** A service on loopback, and a config that offers it through code. The test gets the open responses of `hold` in `held`. */
export async function startShop({ tools, service, server, toolsets } = {}) {
  const held = [];
  const upstream = await startUpstream(({ url, headers, text }, response) => {
    const { pathname, searchParams } = new URL(url, 'http://shop');
    const page = Number(searchParams.get('page'));
    if (pathname === '/hold') return void held.push(response);
    if (pathname === '/drop') return void response.destroy();
    if (pathname === '/orders') return { json: orders(45).slice((page - 1) * 10, page * 10) };
    if (pathname === '/all') return { json: orders(20_000) };
    if (pathname === '/whoami') return { json: { user: headers['x-user'], key: headers.authorization } };
    if (pathname === '/refund') return { json: { refunded: JSON.parse(text).order } };
    const order = orders(45).find(({ id }) => pathname === `/orders/${id}`);
    return order ? { json: order } : { status: 404, json: { error: 'no such order', card: '4111-x' } };
  });
  const shop = { spec: 'spec.json', mapping: 'mapping.json', target: upstream.url, prefix: '', ...service };
  const folder = folderWith({
    'spec.json': SPEC,
    'mapping.json': { version: 1, tools: { ...TOOLS, ...tools } },
    'rpc2mcp.yaml': { version: 1, services: { shop }, toolsets, server: { discovery: 'code', ...server } },
  });
  const config = join(folder, 'rpc2mcp.yaml');
  return { args: ['--config', config], config, folder, held, requests: upstream.requests };
}

/** `run(code)` gives the result's text and its note. */
export const runnerOf = (client) => async (code, options) => {
  const { content, isError = false } = await client.callTool({ name: 'run_code', arguments: { code } }, options);
  return { text: content[0].text, note: content[1]?.text, isError, content };
};

/** The shop, served on stdio to the official client. */
export async function serveShop(settings, flags = []) {
  const shop = await startShop(settings);
  const client = await serveStdio([...shop.args, ...flags]);
  return { ...shop, client, run: runnerOf(client) };
}

export const SOON = { timeout: 30_000, interval: 20 };
