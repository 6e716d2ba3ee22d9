import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith } from '../../support/cli.mjs';
import { inPath, inQuery, integer, object, openApi, string } from '../../support/spec.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { startWorkbench } from '../../support/workbench.mjs';

export const TOKEN = 'token-of-the-shop';
export const CARD = 'card-4417';

const OPERATIONS = {
  listOrders: {
    route: 'GET /orders',
    summary: 'List orders.',
    parameters: [inQuery('email', string, { required: true, description: 'Of the buyer.' }), inQuery('limit', integer)],
  },
  createRefund: { route: 'POST /refunds', summary: 'Refund.', body: object({ 'card!': string, reason: string }) },
  sendNotice: { route: 'POST /notices', summary: 'Send a notice.', body: object({ to: string }) },
  dropOrder: { route: 'DELETE /orders/{id}', summary: 'Delete an order.', parameters: [inPath('id')] },
  awaitStock: { route: 'GET /stock', summary: 'Wait for stock.' },
};

export const MAPPING = `version: 1
defaults:
  result: { redact: [card] }
tools:
  refund_last:
    description: Refund the latest order.
    args: { email: find.query.email, reason: refund.body.reason }
    confirm: "Refund {email}?"
    steps:
      - { name: find, operation: listOrders, fixed: { query.limit: 1 }, result: { select: "data[0]" } }
      - name: refund
        operation: createRefund
        when: "steps.find.status == 'paid'"
        fixed: { body.card: { from: steps.find.card } }
      - { name: notify, operation: sendNotice, each: steps.find.contacts, fixed: { body.to: { from: item } } }
`;

const ORDER = { id: 'O1', status: 'paid', card: CARD, contacts: ['ada', 'bob'] };

/** `/stock` never answers, and a refund gives the card back under another name. */
function answer({ url }) {
  if (url.startsWith('/orders?')) return { json: { data: [ORDER] } };
  return url === '/stock' ? undefined : { json: url === '/refunds' ? { id: 'R1', source: CARD } : { done: true } };
}

/** A workbench on a small shop for one test, with the requests that reach the shop and the means to save a file. */
export async function startShop(files = {}, answers = answer) {
  const { url: target, requests } = await startUpstream(answers);
  const shop = { spec: 'api.json', mapping: 'mapping.yaml', target, prefix: '', auth: { bearer: TOKEN } };
  const cwd = folderWith({
    'api.json': openApi(OPERATIONS),
    'mapping.yaml': MAPPING,
    'rpc2mcp.yaml': { services: { shop } },
    ...files,
  });
  return {
    ...(await startWorkbench([], { cwd })),
    cwd,
    requests,
    target,
    read: (name) => readFileSync(join(cwd, name), 'utf8'),
    save: (name, text) => writeFileSync(join(cwd, name), text),
  };
}

/** The API as the page uses it. */
export function apiOf({ url }) {
  const { origin, searchParams } = new URL(url);
  const headers = { authorization: `Bearer ${searchParams.get('token')}` };
  const read = async (path) => (await fetch(`${origin}/api/${path}`, { headers })).json();
  const post = async (path, tool, args, ticket) => {
    const body = JSON.stringify({ tool, args: JSON.stringify(args), ticket });
    const text = await (await fetch(`${origin}/api/${path}`, { method: 'POST', headers, body })).text();
    return text.trim().split('\n').map(JSON.parse);
  };
  const ask = async (path, body) => {
    const response = await fetch(`${origin}/api/${path}`, { method: 'POST', headers, body: JSON.stringify(body) });
    return response.ok ? response.json() : { refusal: await response.text() };
  };
  return {
    read,
    learn: (...trial) => post('learn', ...trial),
    draft: (edit) => ask('draft', edit),
    apply: ({ ticket }) => ask(`apply?ticket=${ticket}`, {}),
    preview: async (...trial) => (await post('preview', ...trial))[0],
    call: (...trial) => post('call', ...trial),
  };
}
