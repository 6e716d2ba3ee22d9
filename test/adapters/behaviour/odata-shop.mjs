// The shop behind OData 4, with an action for each method.
import { once } from 'node:events';
import { join } from 'node:path';
import { folderWith } from '../../support/cli.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { csdl4, properties, tag, typed } from '../odata/support.mjs';

const described = (text) => tag('Annotation', { Term: 'Core.Description', String: text });
const record = (Name, types, more) => tag('ComplexType', { Name, ...more }, properties(types));

const ORDER = {
  'customer!': 's.Customer',
  lines: 'Collection(s.Line)',
  speed: 's.Speed',
  account_id: 'Int64',
  gift: 'Boolean',
  prio: 'Int32',
  ext_info: 'String',
  note: 'Binary',
  tags: 'String',
  due: 'Int64',
  labels: 's.Labels',
  card: 'String',
  iban: 'String',
  replaces: 's.Order',
};
const TASK = { id: 'String', state: 'String', percent: 'Int32' };
const METHODS = {
  PlaceOrder: [ORDER, 's.Envelope', 'Place an order.'],
  ListOrders: [{ cursor: 'String', page: 'Int32', offset: 'Int32' }, 's.Page', 'List orders.'],
  StartExport: [TASK, 's.Task', 'Start an export.'],
  GetExport: [TASK, 's.Task', 'Look at an export.'],
};

const METADATA = csdl4(
  [
    record('Order', ORDER),
    record('Customer', { 'name!': ['String', {}, described('The name on the parcel.')], address: 's.Address' }),
    record('Address', { 'city!': 'String', zip: 'String' }),
    record('Line', {
      product: 's.Product',
      quantity: ['Int32', {}, tag('Annotation', { Term: 'Validation.Minimum', Int: 1 })],
    }),
    record('Product', { sku: 'String' }),
    record('Labels', {}, { OpenType: true }),
    tag(
      'EnumType',
      { Name: 'Speed' },
      ['UNSET', 'SLOW', 'FAST'].map((Name) => tag('Member', { Name })),
    ),
    record('Envelope', { success: 'Boolean', error_code: 'String', data: 's.Receipt' }),
    record('Receipt', {
      id: 'String',
      status: 'Int32',
      phone: 'String',
      ext_info: 'String',
      note: 'Binary',
      account_id: 'Int64',
    }),
    record('Page', { rows: 'Collection(s.Receipt)', next: 'String' }),
    record('Task', TASK),
    ...Object.entries(METHODS).map(([method, [input, Type, about]]) =>
      tag(
        'Action',
        { Name: `shop${method}` },
        typed('Parameter', input),
        tag('ReturnType', { Type }),
        described(about),
      ),
    ),
  ],
  Object.keys(METHODS).map((method) => tag('ActionImport', { Name: `shop${method}`, Action: `s.shop${method}` })),
);

/** Handlers see a long as a string and bytes as base64, as they do behind the other adapters. */
function asHandlersSee(name, value) {
  if (name === 'note') return Buffer.from(value, 'base64url').toString('base64');
  return name === 'account_id' || name === 'due' ? String(value) : value;
}

async function start(handlers) {
  const calls = [];
  const { url, close } = await startUpstream(async ({ url: path, text, headers }, response) => {
    const call = { method: path.replace('/shop', ''), request: JSON.parse(text, asHandlersSee), headers };
    const cancelled = once(response, 'close').then(() => Object.assign(call, { aborted: !response.writableEnded }));
    calls.push(call);
    try {
      const count = calls.filter(({ method }) => method === call.method).length;
      return {
        json: { '@odata.context': '$metadata', ...(await handlers[call.method](call.request, { count, cancelled })) },
      };
    } catch ({ kind, message }) {
      return { status: kind === 'busy' ? 503 : 404, json: { error: { code: kind, message } } };
    }
  });
  return { spec: join(folderWith({ 'shop.edmx': METADATA }), 'shop.edmx'), target: url, calls: () => calls, close };
}

export const ODATA = {
  name: 'OData',
  start,
  select: (method) => `shop${method}`,
  notFound: '404',
  lacksMaps: 'CSDL has no map, so `labels` is an open type, whose values have no type',
  lacksJobs: 'a service answers at once unless it is asked not to',
};
