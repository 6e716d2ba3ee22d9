// The shop behind SOAP. libxml2 reads each request, and holds it to the WSDL's schema.
import { once } from 'node:events';
import { join } from 'node:path';
import { XmlDocument } from 'libxml2-wasm';
import { folderWith } from '../../support/cli.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import {
  assertValid,
  complexType,
  element,
  envelope,
  optional,
  repeated,
  responseOf,
  schemaOf,
  sequence,
  simpleType,
  wsdlOf,
  xmlReply,
} from '../soap/support.mjs';

/** A type whose fields are all optional, as `{name: type}`. */
const fields = (types) => Object.entries(types).map(([name, type]) => optional(name, type));
const record = (name, ...members) => complexType(name, sequence(...members.flat()));

const METHODS = {
  PlaceOrder: ['Order', 'Envelope', 'Place an order.'],
  ListOrders: ['PageRequest', 'Page', 'List orders.'],
  StartExport: ['Task', 'Task', 'Start an export.'],
  GetExport: ['Task', 'Task', 'Look at an export.'],
};

const SCHEMA = schemaOf(
  [
    record(
      'Order',
      element('customer', 't:Customer'),
      repeated('lines', 't:Line'),
      fields({ speed: 't:Speed', account_id: 'long', gift: 'boolean', prio: 'int', ext_info: 'string' }),
      fields({ note: 'base64Binary', tags: 'string', due: 'long', labels: 't:Labels' }),
      fields({ card: 'string', iban: 'string', replaces: 't:Order' }),
    ),
    record(
      'Customer',
      '<element name="name" type="string"><annotation><documentation>The name on the parcel.</documentation></annotation></element>',
      optional('address', 't:Address'),
    ),
    record('Address', element('city'), optional('zip')),
    record('Line', fields({ product: 't:Product', quantity: 't:Quantity' })),
    record('Product', optional('sku')),
    record('Labels', '<any processContents="skip" minOccurs="0" maxOccurs="unbounded"/>'),
    simpleType('Quantity', 'int', { minInclusive: 1 }),
    simpleType('Speed', 'string', { enumeration: ['UNSET', 'SLOW', 'FAST'] }),
    record('Envelope', fields({ success: 'boolean', error_code: 'string', data: 't:Receipt' })),
    record(
      'Receipt',
      fields({ id: 'string', status: 'int', phone: 'string', ext_info: 'string' }),
      fields({ note: 'base64Binary', account_id: 'long' }),
    ),
    record('PageRequest', fields({ cursor: 'string', page: 'int', offset: 'int' })),
    record('Page', repeated('rows', 't:Receipt'), optional('next')),
    record('Task', fields({ id: 'string', state: 'string', percent: 'int' })),
    ...Object.entries(METHODS).map(
      ([method, [input, output]]) =>
        element(`shop${method}`, `t:${input}`) + element(`shop${method}Response`, `t:${output}`),
    ),
  ].join('\n'),
);
const WSDL = wsdlOf(
  SCHEMA,
  Object.fromEntries(Object.entries(METHODS).map(([method, [, , about]]) => [`shop${method}`, { about }])),
);

/** Handlers see a long as a string and bytes as base64, as they do behind the other adapters. */
function fromXml(parent) {
  const object = {};
  for (const child of parent.find('*')) {
    const { name, content } = child;
    const isScalar = /^(?:gift|prio|quantity|page|offset|percent)$/.test(name);
    const value = child.get('*') ? fromXml(child) : isScalar ? JSON.parse(content) : content;
    object[name] = name === 'lines' ? [...(object.lines ?? []), value] : value;
  }
  return object;
}

function toXml(value) {
  if (typeof value !== 'object') return String(value).replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  const given = Object.entries(value).filter(([, field]) => field !== undefined);
  return given.flatMap(([name, field]) => [field].flat().map((item) => `<${name}>${toXml(item)}</${name}>`)).join('');
}

function readCall(text) {
  assertValid(text, SCHEMA);
  const document = XmlDocument.fromString(text);
  const wrapper = document.get('/*/*[local-name()="Body"]/*');
  const call = { method: wrapper.name.replace('shop', ''), request: fromXml(wrapper) };
  document.dispose();
  return call;
}

async function start(handlers) {
  const calls = [];
  const { url, close } = await startUpstream(async ({ text, headers }, response) => {
    const call = { ...readCall(text), headers };
    const cancelled = once(response, 'close').then(() => Object.assign(call, { aborted: !response.writableEnded }));
    calls.push(call);
    try {
      const count = calls.filter(({ method }) => method === call.method).length;
      const reply = await handlers[call.method](call.request, { count, cancelled });
      return xmlReply(responseOf(toXml(reply), `shop${call.method}Response`));
    } catch ({ kind, message }) {
      const fault = toXml({ faultcode: kind === 'busy' ? 'e:Server' : 'e:Client.NotFound', faultstring: message });
      return xmlReply(envelope(`<e:Fault>${fault}</e:Fault>`), kind === 'busy' ? 503 : 500);
    }
  });
  return { spec: join(folderWith({ 'shop.wsdl': WSDL }), 'shop.wsdl'), target: url, calls: () => calls, close };
}

export const SOAP = {
  name: 'SOAP',
  start,
  select: (method) => `Shop/shop${method}`,
  notFound: 'Client.NotFound',
  lacksMaps: 'XML Schema has no map, so `labels` is open content, whose values have no type',
  lacksJobs: 'WSDL has no standard for long-running work',
};
