import { describe, expect, test } from 'vitest';
import {
  complexType,
  element,
  envelope,
  extension,
  loadTypes,
  optional,
  repeated,
  responseOf,
  SOAP_12,
  sequence,
  wrapper,
  xmlReply,
} from './support.mjs';

const types = [
  complexType('Line', `${sequence(element('sku'), optional('qty', 'int'))}<attribute name="gift" type="boolean"/>`),
  extension('Bundle', 't:Line', sequence(repeated('part', 'long'))),
  complexType('Lines', sequence(repeated('line', 't:Line'))),
  complexType(
    'Money',
    '<simpleContent><extension base="decimal"><attribute name="currency"/></extension></simpleContent>',
  ),
  complexType('Pairs', `<sequence maxOccurs="unbounded">${element('key')}${optional('n', 'int')}</sequence>`),
  complexType('Prose', sequence(repeated('b')), 'mixed="true"'),
  '<simpleType name="Ints"><list itemType="int"/></simpleType><simpleType name="Either"><union memberTypes="int string"/></simpleType>',
].join('');

const returning = (type, more) => loadTypes({ types, output: sequence(optional('return', type)), ...more });

describe('values', () => {
  test.each([
    ['long', ' 42 ', 42],
    ['long', '+09007199254740993', '9007199254740993'],
    ['decimal', '19.90', '19.90'],
    ['double', '1.5E3', 1500],
    ['boolean', '1', true],
    ['t:Ints', '1\n2', [1, 2]],
    ['t:Either', '7', 7],
    ['t:Money', '1.10', { value: '1.10' }],
    ['t:Lines', '', []],
    ['t:Lines', '<line gift="0"><sku> 007 </sku></line>', [{ sku: ' 007 ', gift: false }]],
    ['t:Lines', '<line xsi:nil="true"/>', [null]],
    ['t:Lines', '<line xsi:type="t:Bundle"><sku/><part>1</part></line>', [{ xsi_type: 'Bundle', sku: '', part: [1] }]],
    ['t:Pairs', '<key>a</key><key>b</key><n>2</n><key>c</key>', [{ key: 'a' }, { key: 'b', n: 2 }, { key: 'c' }]],
    ['t:Prose', 'Very <b>good</b> work', { b: ['good'], value: 'Very good work' }],
    ['anyType', '<x:a xmlns:x="urn:x" n="1">t</x:a><b xsi:type="xsd:int">2</b>', { a: { value: 't', n: '1' }, b: 2 }],
  ])('%s %j', async (type, content, expected) => {
    expect(await (await returning(type)).read(`<return>${content}</return>`)).toEqual(expected);
  });

  test('a lone repeated return is a list, even of one or none', async () => {
    const { read } = await loadTypes({ output: sequence(repeated('return', 'int')) });
    expect([await read('<return>1</return>'), await read('')]).toEqual([[1], []]);
  });

  test('an empty element has its default', async () => {
    const { read } = await loadTypes({ output: sequence(element('n', 'int', 'default="5"')) });
    expect(await read('<n/>')).toBe(5);
  });

  test('a .NET DataSet is its tables, typed by the schema that it brings', async () => {
    const output = sequence(wrapper('result', sequence('<element ref="xsd:schema"/><any/>')));
    const table = wrapper('Order', sequence(optional('id', 'int'), optional('total', 'decimal')));
    const dataSet = `<result xmlns:m="urn:schemas-microsoft-com:xml-msdata" xmlns:d="urn:schemas-microsoft-com:xml-diffgram-v1">
      <schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="Set" m:IsDataSet="true"><complexType>
        <choice minOccurs="0" maxOccurs="unbounded">${table}</choice></complexType></element></schema>
      <d:diffgram><Set xmlns=""><Order d:id="Order1" m:rowOrder="0"><id>7</id><total>1.10</total></Order></Set></d:diffgram>
    </result>`;
    expect(await (await loadTypes({ output })).read(dataSet)).toEqual({ Order: [{ id: 7, total: '1.10' }] });
  });

  test('several results keep their names', async () => {
    const { read } = await loadTypes({ output: sequence(element('a', 'int'), repeated('b')) });
    expect(await read('<a>1</a><b>x&#x1;&#13;</b>')).toEqual({ a: 1, b: ['x\u0001\r'] });
  });

  test('the output schema describes the unwrapped result', async () => {
    const { tools, answered } = await returning('t:Lines', { tool: { result: { schema: true } } });
    expect(tools[0].outputSchema.properties.result.items.properties.qty.type).toContain('integer');
    const { result } = await answered(responseOf('<return><line><sku>a</sku><qty>1</qty></line></return>'));
    expect(result.structuredContent).toEqual({ result: [{ sku: 'a', qty: 1 }] });
  });

  test.each([
    ['a charset', 'text/xml; charset=ISO-8859-1', (text) => Buffer.from(text, 'latin1')],
    [
      'a declaration',
      'text/xml',
      (text) => Buffer.from(`<?xml version="1.0" encoding="windows-1252"?>${text}`, 'latin1'),
    ],
    ['a byte order mark', 'text/xml; charset=utf-8', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
    ['a wrong type and a warning before it', 'text/html', (text) => `<b>Warning</b>: old<br>\n${text}\n`],
  ])('a reply is read with %s', async (_name, type, encode) => {
    const { answered } = await returning('t:Line');
    const body = encode(responseOf('<return><sku>å</sku></return>'));
    expect((await answered({ headers: { 'content-type': type }, body })).json()).toEqual({ sku: 'å' });
  });
});

describe('a reply that strays from its schema is still shown', () => {
  test.each([
    ['<return><qty>many</qty><sku>a</sku><sku>b</sku></return>', { qty: 'many', sku: ['a', 'b'] }],
    [
      '<return xmlns="" new="1"><qty>1</qty><__proto__>x</__proto__></return>',
      JSON.parse('{"qty":1,"__proto__":"x","new":"1"}'),
    ],
    ['<return><qty><low>1</low></qty></return><extra>2</extra>', { return: { qty: { low: '1' } }, extra: '2' }],
    ['<return>none found</return>', { value: 'none found' }],
    ['<return><qty/></return>', { qty: null }],
  ])('%s', async (content, expected) => {
    expect(await (await returning('t:Line')).read(content)).toEqual(expected);
  });

  test('another element in place of the wrapper keeps its name', async () => {
    const { answered } = await loadTypes({ output: sequence(element('n', 'int')) });
    expect((await answered(responseOf('denied', 'Error'))).json()).toEqual({ Error: 'denied' });
    expect((await answered(responseOf('<n>1</n>', 'runResult'))).json()).toBe(1);
  });

  test('what is no envelope comes as text, and an HTML page is an error', async () => {
    const { answered } = await returning('int');
    expect(await answered(xmlReply('<ok>1'))).toMatchObject({
      status: 'ok',
      text: '<ok>1',
    });
    const page = await answered(xmlReply('<!DOCTYPE html><html><body>Welcome</body></html>'));
    expect([page.result.isError, page.text]).toEqual([true, expect.stringContaining('HTML page')]);
  });

  test('an envelope that breaks off is an error, and leaves a write in doubt', async () => {
    const { answered } = await returning('string');
    const [start] = envelope('<t:r>Half|</t:r>').split('|');
    const { result, text } = await answered(xmlReply(start));
    expect([result.isError, text]).toEqual([true, expect.stringMatching(/breaks off.*Half.*may have taken effect/s)]);
  });
});

describe('faults', () => {
  const declared = { types: `${types}${element('Short', 't:Line')}` };
  const detail = '<t:Short><t:sku>a</t:sku><t:qty>3</t:qty></t:Short>';
  const shown = ({ result, text }) => [result.isError, JSON.parse(text.split('\n')[1])];

  test.each([500, 200])('SOAP 1.1 under HTTP %i', async (status) => {
    const stack = ['http://xml.apache.org/axis/', 'http://cxf.apache.org/fault']
      .map((namespace) => `<stackTrace xmlns="${namespace}">at Main</stackTrace>`)
      .join('');
    const fault = `<e:Fault><faultcode>e:Client</faultcode><faultstring>Too few</faultstring><detail>${detail}${stack}</detail></e:Fault>`;
    expect(shown(await (await returning('int', declared)).answered(xmlReply(envelope(fault), status)))).toEqual([
      true,
      { code: 'Client', message: 'Too few', detail: { Short: { sku: 'a', qty: 3 } } },
    ]);
  });

  test('one that is not well-formed is an error too', async () => {
    const fault = envelope('<e:Fault><faultstring>AT&T said no</faultstring></e:Fault>');
    const { result, text } = await (await loadTypes({})).answered(fault);
    expect([result.isError, text]).toEqual([true, expect.stringContaining('AT&T said no')]);
  });

  test('SOAP 1.2', async () => {
    const fault = `<e:Fault><e:Code><e:Value>e:Sender</e:Value><e:Subcode><e:Value>t:Stock</e:Value></e:Subcode></e:Code>
      <e:Reason><e:Text xml:lang="de">Zu wenig</e:Text><e:Text xml:lang="en">Too few</e:Text></e:Reason><e:Detail>none left</e:Detail></e:Fault>`;
    expect(
      shown(await (await returning('int')).answered(xmlReply(envelope(fault, { namespace: SOAP_12 }), 400))),
    ).toEqual([true, { code: 'Sender.Stock', message: 'Too few', detail: 'none left' }]);
  });
});

describe('MTOM', () => {
  const PNG = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x2d, 0x2d, 0, 0xff, 0x0d]);
  const include = '<x:Include xmlns:x="http://www.w3.org/2004/08/xop/include" href="cid:a%40b"/>';
  const mtom = (content, end = '\r\n--=_b--\r\n') => ({
    headers: { 'content-type': 'multipart/related; type="application/xop+xml"; boundary="=_b"; start="<root>"' },
    body: Buffer.concat([
      Buffer.from('--=_b\r\nContent-Type: image/png\r\nContent-ID: <a@b>\r\n\r\n'),
      PNG,
      Buffer.from(
        `\r\n--=_b\r\nContent-Id: <root>\r\nContent-Type: application/xop+xml;\r\n charset=utf-8\r\n\r\n${responseOf(content)}${end}`,
      ),
    ]),
  });
  const image = { type: 'image', mimeType: 'image/png', data: PNG.toString('base64') };

  test('a lone attachment is the result', async () => {
    const { result } = await (await returning('base64Binary')).answered(mtom(`<return>${include}</return>`));
    expect(result.content).toContainEqual(image);
  });

  test('one among other fields comes as a file beside them', async () => {
    const { answered } = await loadTypes({ output: sequence(element('name'), element('data', 'base64Binary')) });
    const { result, json } = await answered(mtom(`<name>a.png</name><data>${include}</data>`));
    expect(json()).toEqual({ name: 'a.png', data: expect.stringContaining('file 1') });
    expect(result.content).toContainEqual(image);
  });

  test('a redacted field takes its file with it', async () => {
    const output = sequence(element('name'), element('data', 'base64Binary'));
    const { answered } = await loadTypes({ output, tool: { result: { redact: ['data'] } } });
    const { result } = await answered(mtom(`<name>a.png</name><data>${include}</data>`));
    expect(JSON.stringify(result)).not.toContain(image.data);
  });

  test('a reply that breaks off is an error', async () => {
    const { result, text } = await (await returning('base64Binary')).answered(mtom(`<return>${include}</return>`, ''));
    expect([result.isError, text]).toEqual([true, expect.stringContaining('middle of an attachment')]);
  });
});

describe('hostile XML', () => {
  test('no entity is expanded, and no DTD is fetched', async () => {
    const { answered, upstream, requests } = await returning('t:Line');
    const doctype = `<!DOCTYPE e SYSTEM "${upstream.url}/dtd" [<!ENTITY a "aaaa"><!ENTITY b SYSTEM "${upstream.url}/entity">]>`;
    expect((await answered(doctype + responseOf('<return><sku>&a;&b;</sku></return>'))).json()).toEqual({
      sku: '&a;&b;',
    });
    expect(requests).toHaveLength(1);
  });

  test('nesting past the limit is refused by name', async () => {
    const { answered } = await returning('anyType');
    expect((await answered(responseOf(`${'<a>'.repeat(50_000)}${'</a>'.repeat(50_000)}`))).text).toContain(
      'limits.valueDepth',
    );
  });
});
