const text = { type: 'string' };
const integer = { type: 'integer' };
const int64 = { type: 'integer', format: 'int64' };
const object = (properties, ...required) => ({ type: 'object', properties, required });
const listOf = (items) => ({ type: 'array', items });
const inPath = (name, schema = text) => ({ name, in: 'path', required: true, schema });
const inQuery = (name, schema = text) => ({ name, in: 'query', schema });
const json = (schema, required = true) => ({ required, content: { 'application/json': { schema } } });
const operation = (operationId, more = {}) => ({ operationId, responses: { 200: { description: 'ok' } }, ...more });

const line = object({ product: object({ sku: text }, 'sku'), quantity: integer, currency: text, prio: integer });
const node = object({
  name: text,
  key: text,
  data: text,
  owner: text,
  children: listOf({ $ref: '#/components/schemas/Node' }),
});

/** One operation for each way in which arguments become a request. */
export const SHOP = {
  openapi: '3.0.3',
  info: { title: 'Shop', version: '1' },
  components: { schemas: { Node: node } },
  paths: {
    '/orders': {
      get: operation('listOrders', { parameters: [inQuery('cursor'), inQuery('states'), inQuery('since', integer)] }),
      post: operation('createOrder', {
        requestBody: json(
          object({
            customer: object({ address: object({ city: text, zip: text }) }),
            lines: listOf(line),
            codes: listOf(integer),
            prio: integer,
            extInfo: text,
            deadline: text,
            channel: text,
            amount: { type: 'integer', maximum: 5 },
            billing: object({ street: text, country: text }),
          }),
        ),
      }),
    },
    '/orders/{id}': {
      patch: operation('updateOrder', {
        parameters: [inPath('id', int64), { name: 'X-Trace', in: 'header', schema: text }],
        requestBody: json(
          object(
            {
              kind: { type: 'string', enum: ['order'] },
              options: object({ fast: { type: 'boolean' } }),
              total: int64,
              note: { type: 'string', nullable: true },
              anything: {},
              labels: { type: 'object', additionalProperties: text },
              card: object({ type: { type: 'string', enum: ['card'] }, last4: text, cvc: text }, 'type', 'last4'),
              limits: { ...object({ daily: integer }), nullable: true },
              grid: listOf(listOf(object({ cell: object({ x: integer }) }))),
              parts: { oneOf: [listOf(object({ size: object({ mm: integer }) })), { type: 'string', enum: [''] }] },
            },
            'kind',
            'options',
          ),
        ),
      }),
      delete: operation('deleteOrder', { parameters: [inPath('id')] }),
    },
    '/trees': { put: operation('putTree', { requestBody: json({ $ref: '#/components/schemas/Node' }) }) },
    '/ping': { post: operation('ping', { requestBody: json(object({ echo: text }), false) }) },
    '/files/{path}': { get: operation('getFile', { parameters: [inPath('path')] }) },
    '/exports': { post: operation('startExport') },
    '/exports/{task}': { get: operation('getExport', { parameters: [inPath('task')] }) },
    '/reports': {
      post: operation('startReport', {
        responses: { 202: { description: 'accepted', headers: { Location: { schema: text } } } },
      }),
    },
  },
};

export const SHOP_MAPPING = `
version: 1
defaults:
  add: { query.app: { type: string } }
  fixed: { header.X-Tenant: { from: vars.tenant }, query.app: "\${SHOP_APP:-web}" }
  result: { ok: success, error: "{code: errorCode}", select: data, redact: phone }
tools:
  place_order:
    operation: createOrder
    args:
      city: body.customer.address.city
      items: { to: "body.lines[]", args: { sku: product.sku, qty: { to: quantity, default: 1 }, rush: prio } }
      currency: "body.lines[].currency"
      priority: { to: body.prio, default: normal }
      codes: body.codes
      coupon: { to: body.extInfo.coupon, type: string }
      deliver_by: body.deadline
      amount: { to: body.amount, maximum: 100 }
      billing: body.billing
    encode:
      body.extInfo: json
      body.prio: &prio { values: { normal: 1, urgent: 9 } }
      "body.lines[].prio": *prio
      body.codes: *prio
      body.deadline: { date: "yyyy-MM-dd HH:mm:ss", zone: Asia/Shanghai }
    fixed: { body.channel: ASSISTANT }
    rest: drop
    result: { decode: { data.status: { values: { new: 1, paid: 2 } } }, schema: true }
  list_orders:
    operation: listOrders
    encode: { query.states: csv, query.since: { date: epoch-seconds } }
    paginate: { items: data.rows, next: data.cursor, into: query.cursor, max: 3 }
  put_tree:
    operation: putTree
    args: { data: { to: body.data, type: json } }
    encode: { "body.**.key": base64, body.data: json }
    fixed: { "body.children[].name": child }
    hide: ["body.children[].owner"]
  delete_order:
    operation: deleteOrder
    confirm: "Delete order {id}?"
    fixed: { header.Idempotency-Key: { generate: hash } }
  get_file: { operation: getFile, encode: { path.path: slashes } }
  export_orders:
    operation: startExport
    wait:
      operation: getExport
      with: { path.task: { from: reply.data.task } }
      until: "data.state == 'DONE'"
      progress: data.percent
      total: 100
      every: 150ms
`;

export const SHOP_CONFIG = `
version: 1
services:
  shop:
    spec: shop.json
    mapping: shop.yaml
    prefix: ""
    target: \${SHOP_URL}
    headers: { X-Source: assistant, X-Version: 1.10 }
    auth: { bearer: "\${SHOP_TOKEN}" }
toolsets:
  retail: { vars: { tenant: R1 } }
`;

/** Answers in an envelope. Each export ends on its second poll. */
export function shopAnswers() {
  let polls = 0;
  const data = (value) => ({ json: { success: true, data: value } });
  return ({ method, url }) => {
    const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
    const page = Number(searchParams.get('cursor'));
    if (pathname === '/orders' && method === 'GET')
      return data({ rows: [page, page + 1], cursor: page < 4 && page + 2 });
    if (pathname === '/exports') return data({ task: 'T1' });
    if (pathname === '/exports/T1')
      return data(++polls % 2 ? { state: 'RUN', percent: 40 } : { state: 'DONE', percent: 100 });
    if (pathname === '/reports') return { status: 202, headers: { location: '/reports/1' }, json: { success: true } };
    if (pathname === '/files/missing') return { json: { success: false, errorCode: 'NO_FILE' } };
    return data({ status: 2, phone: '5550100' });
  };
}
