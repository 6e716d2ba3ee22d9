import { expect, test } from 'vitest';
import { bodyOf, STRING, sent, serviceWith } from './support.mjs';

const FORM = 'application/x-www-form-urlencoded';
const FILE = { type: 'string', format: 'binary' };
const PNG = Buffer.from('89504e470d0a1a0a00ff', 'hex');
const object = (properties, more) => ({ type: 'object', properties, ...more });
const formOf = ({ bytes, headers }) => new Response(bytes, { headers }).formData();

test.each([
  [['application/xml', FORM, 'application/json'], 'application/json'],
  [['application/json-patch+json', 'application/merge-patch+json'], 'application/merge-patch+json'],
  [[FORM, 'application/vnd.api+json'], 'application/vnd.api+json'],
  [['application/xml', 'multipart/form-data', FORM], FORM],
  [['text/plain', 'application/xml'], 'application/xml'],
  [['application/*+json'], 'application/json'],
  [['*/*'], 'application/json'],
])('of %j it sends %s', async (types, expected) => {
  const content = Object.fromEntries(types.map((type) => [type, { schema: object({}) }]));
  expect((await sent({ requestBody: { content } }, { body: {} })).headers['content-type']).toBe(expected);
});

test('another declared content type can be chosen, and a mistyped one is refused', async () => {
  const content = { 'application/json': { schema: STRING }, [FORM]: { schema: object({ a: STRING }) } };
  const { operation, send, requests } = await serviceWith({ requestBody: { content } });
  await send({ body: { a: 'b' } }, { contentType: FORM });
  expect([requests[0].text, operation.input(FORM).properties.body]).toEqual(['a=b', object({ a: STRING })]);
  expect(() => operation.input('application/jsno')).toThrow(/POST \/run.*Did you mean application\/json/);
});

test('JSON keeps 64-bit integers and null', async () => {
  const { text } = await sent(bodyOf('application/json', {}), { body: { id: 2n ** 63n - 1n, gone: null } });
  expect(text).toBe('{"id":9223372036854775807,"gone":null}');
});

test('a form repeats lists, writes objects as JSON and nests a deepObject', async () => {
  const encoding = { items: { style: 'deepObject', explode: true }, csv: { explode: false } };
  const body = { tag: ['a', 'b'], meta: { k: 1 }, items: [{ price: 'p&q', tax: ['t'] }], csv: [1, 2], note: null };
  const { text } = await sent(bodyOf(FORM, object({}), { encoding }), { body });
  expect([...new URLSearchParams(text)]).toEqual([
    ['tag', 'a'],
    ['tag', 'b'],
    ['meta', '{"k":1}'],
    ['items[0][price]', 'p&q'],
    ['items[0][tax][0]', 't'],
    ['csv', '1,2'],
    ['note', ''],
  ]);
});

test('multipart sends files as bytes with a type and a name', async () => {
  const schema = { allOf: [object({ logo: FILE, pages: { type: 'array', items: FILE }, sum: { format: 'byte' } })] };
  const definition = bodyOf('multipart/form-data', schema, { encoding: { pages: { contentType: 'text/csv' } } });
  const body = { logo: PNG.toString('base64'), pages: ['YQ==', 'Yg'], sum: 'YQ==', meta: { a: 1 }, 'x"\r\ny': 'z' };
  const form = await formOf(await sent(definition, { body }));
  const files = [form.get('logo'), ...form.getAll('pages')];
  expect(files.map(({ name, type }) => `${name} ${type}`)).toEqual([
    'logo.png image/png',
    '1-pages.csv text/csv',
    '2-pages.csv text/csv',
  ]);
  expect(Buffer.from(await files[0].arrayBuffer())).toEqual(PNG);
  expect([await files[2].text(), form.get('sum'), form.get('meta'), form.get('x"\r\ny')]).toEqual([
    'b',
    'YQ==',
    '{"a":1}',
    'z',
  ]);
});

test('a path in place of a file is refused', async () => {
  const { send } = await serviceWith(bodyOf('multipart/form-data', object({ file: FILE })));
  await expect(send({ body: { file: './notes.txt' } })).rejects.toMatchObject({ path: ['body', 'file'] });
});

test('OpenAPI 3.1 marks a file by its content media type', async () => {
  const schema = object({ scan: { type: 'string', contentMediaType: 'application/pdf' }, filename: STRING });
  const { operation, send, requests } = await serviceWith(bodyOf('multipart/form-data', schema));
  await send({ body: { scan: 'YQ==', filename: 'tax.pdf' } });
  expect(operation.input().properties.body.allOf[1]).toEqual({ properties: { scan: FILE } });
  expect((await formOf(requests[0])).get('scan')).toMatchObject({ name: 'tax.pdf', type: 'application/pdf', size: 1 });
});

test('Swagger 2.0 form fields become a body, multipart when one is a file', async () => {
  const ids = { in: 'formData', name: 'ids', type: 'array', items: { type: 'integer' } };
  const file = { in: 'formData', name: 'file', type: 'file', required: true };
  const root = { swagger: '2.0', consumes: ['application/json'] };
  expect((await sent({ root, parameters: [ids] }, { body: { ids: [1, 2] } })).text).toBe('ids=1,2');
  const form = await formOf(await sent({ root, parameters: [ids, file] }, { body: { ids: [1, 2], file: 'YQ==' } }));
  expect([form.get('ids'), await form.get('file').text()]).toEqual(['1,2', 'a']);
});

test('XML follows the names, attributes, wrappers and order of its schema', async () => {
  const Order = object({
    id: { xml: { attribute: true } },
    lines: { type: 'array', xml: { wrapped: true }, items: { xml: { name: 'line' } } },
    tag: { type: 'array', items: STRING },
    price: object({ unit: { xml: { nodeType: 'attribute' } }, amount: { xml: { nodeType: 'text' } } }),
    note: { xml: { prefix: 'n', namespace: 'urn:n' } },
  });
  const definition = {
    ...bodyOf('application/xml', { $ref: '#/components/schemas/Order' }),
    root: { components: { schemas: { Order } } },
  };
  const { send, requests } = await serviceWith(definition);
  await send({ body: { note: ']]>&', price: { amount: 5, unit: 'kr' }, tag: ['a', 'b'], lines: [1], id: '"\n' } });
  expect(requests[0].text.split('\n')[1]).toBe(
    '<Order id="&quot;&#10;"><lines><line>1</line></lines><tag>a</tag><tag>b</tag>' +
      '<price unit="kr">5</price><n:note xmlns:n="urn:n">]]&gt;&amp;</n:note></Order>',
  );
  await expect(send({ body: { 'a><b': 1 } })).rejects.toMatchObject({ path: ['body', 'a><b'] });
  await expect(send({ body: { note: '\0' } })).rejects.toMatchObject({ path: ['body', 'note'] });
});

test.each([
  ['text/plain', undefined, STRING, 'blå', Buffer.from('blå'), 'text/plain; charset=utf-8'],
  ['application/xml', STRING, STRING, '<a/>', Buffer.from('<a/>'), 'application/xml'],
  [FORM, {}, { type: 'object' }, { a: 1 }, Buffer.from('a=1'), FORM],
  ['image/png', undefined, FILE, PNG.toString('base64'), PNG, 'image/png'],
  ['*/*', FILE, FILE, PNG.toString('base64'), PNG, 'application/octet-stream'],
  ['application/json', undefined, {}, 'a', Buffer.from('"a"'), 'application/json'],
  [
    'application/x-ndjson',
    { type: 'array' },
    { type: 'array' },
    [1, {}],
    Buffer.from('1\n{}\n'),
    'application/x-ndjson',
  ],
])('a %s body', async (mediaType, schema, published, body, bytes, contentType) => {
  const { operation, send, requests } = await serviceWith(bodyOf(mediaType, schema));
  await send({ body });
  expect(operation.input().properties.body).toEqual(published);
  expect([requests[0].bytes, requests[0].headers['content-type']]).toEqual([bytes, contentType]);
});

/** A multipart request's type and text, with numbers for its boundaries and line feeds for its line breaks. */
function outline({ headers, text }) {
  const whole = `${headers['content-type']}\r\n${text}`;
  const boundaries = [...new Set(whole.match(/rpc2mcp-[\da-f-]{36}/g))];
  return boundaries.reduce((rest, boundary, i) => rest.replaceAll(boundary, i + 1), whole).split('\r\n');
}

test('since OpenAPI 3.1, a part without a type is a file', async () => {
  const schema = object({ photo: {}, scans: { type: 'array', items: {} }, note: {} });
  const definition = bodyOf('multipart/form-data', schema, { encoding: { note: { contentType: 'text/plain' } } });
  const body = { photo: 'YQ==', scans: ['Yg=='], note: 'Yw==' };
  const form = await formOf(await sent(definition, { body }));
  expect([await form.get('photo').text(), await form.get('scans').text(), form.get('note')]).toEqual([
    'a',
    'b',
    'Yw==',
  ]);
  const older = await formOf(await sent({ ...definition, root: { openapi: '3.0.3' } }, { body }));
  expect(older.get('photo')).toBe('YQ==');
});

test('a part follows its encoding: XML, one of several types, fixed headers', async () => {
  const encoding = {
    history: { contentType: 'application/xml', headers: { 'Content-ID': { schema: { enum: ['<h>'] } }, 'X-Any': {} } },
    sheet: { contentType: 'text/csv, image/png' },
  };
  const definition = bodyOf('multipart/form-data', object({ history: object({ by: STRING }), sheet: FILE }), {
    encoding,
  });
  expect(outline(await sent(definition, { body: { history: { by: 'ann' }, sheet: 'YQ==' } })).slice(2)).toEqual([
    'Content-Disposition: form-data; name="history"',
    'Content-Type: application/xml',
    'Content-ID: <h>',
    '',
    '<?xml version="1.0" encoding="UTF-8"?>\n<history><by>ann</by></history>',
    '--1',
    'Content-Disposition: form-data; name="sheet"; filename="sheet.csv"',
    'Content-Type: text/csv',
    '',
    'a',
    '--1--',
    '',
  ]);
});

test('OpenAPI 3.2 sends a list as parts by position, which may nest', async () => {
  const schema = { type: 'array', prefixItems: [{ type: 'object' }, { type: 'array', items: {} }], items: STRING };
  const prefixEncoding = [{}, { contentType: 'multipart/mixed', itemEncoding: { contentType: 'audio/ogg' } }];
  const media = { prefixEncoding, itemEncoding: { contentType: 'text/css' } };
  const definition = {
    ...bodyOf('multipart/related; type="application/json"', schema, media),
    root: { openapi: '3.2.0' },
  };
  expect(outline(await sent(definition, { body: [{ n: 1 }, ['YQ=='], 'p{}'] })).join('|')).toBe(
    'multipart/related; type="application/json"; boundary=1|--1|Content-Type: application/json||{"n":1}|' +
      '--1|Content-Type: multipart/mixed; boundary=2||--2|Content-Type: audio/ogg||a|--2--||' +
      '--1|Content-Type: text/css||p{}|--1--|',
  );
});

test.each([
  ['3.1.0', ['["a","b"]']],
  ['3.2.0', ['"a"', '"b"']],
])('in OpenAPI %s, a list with a JSON content type is %j', async (openapi, values) => {
  for (const mediaType of [FORM, 'multipart/form-data']) {
    const encoding = { tags: { contentType: 'application/json' } };
    const definition = bodyOf(mediaType, object({ tags: { type: 'array', items: STRING } }), { encoding });
    const form = await formOf(await sent({ ...definition, root: { openapi } }, { body: { tags: ['a', 'b'] } }));
    expect(form.getAll('tags')).toEqual(values);
  }
});

test.each([
  ['{"page": 9007199254740993}', '{"page": 9007199254740993}'],
  ['plain', '"plain"'],
  ['12', '"12"'],
  ['{open', '"{open"'],
])('the string %s in a JSON part is sent as %s', async (options, part) => {
  const encoding = { options: { contentType: 'application/json' } };
  const definition = bodyOf('multipart/form-data', object({ options: STRING }), { encoding });
  expect((await formOf(await sent(definition, { body: { options } }))).get('options')).toBe(part);
});

test('XML marks a null element as nil, and names the items of a tuple by position', async () => {
  const steps = { type: 'array', prefixItems: [{ xml: { name: 'from' } }, { xml: { name: 'to' } }] };
  const schema = object({ id: { xml: { attribute: true } }, note: STRING, tags: { type: 'array' }, steps });
  const { text } = await sent(bodyOf('application/xml', schema), {
    body: { id: null, note: null, tags: null, steps: [1, 2] },
  });
  expect(text.split('\n')[1]).toBe(
    '<root><note xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true"></note><from>1</from><to>2</to></root>',
  );
});
