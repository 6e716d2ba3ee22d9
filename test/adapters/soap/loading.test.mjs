import { describe, expect, test } from 'vitest';
import { folderWith, runCli } from '../../support/cli.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import {
  bodyIn,
  complexType,
  definitions,
  element,
  extension,
  loadWsdl,
  optional,
  portOf,
  schemaOf,
  sequence,
  wrapper,
  wsdlOf,
  xmlReply,
} from './support.mjs';

const RUN = wrapper('run', sequence(element('a')));
const argumentsOf = ({ schema }) => Object.keys(schema.properties);
const importing = (location) =>
  schemaOf(
    `<import namespace="urn:o" schemaLocation="${location}"/>${wrapper('run', sequence(element('a', 'o:A')))}${wrapper('other')}`,
  );
const OTHER = schemaOf(complexType('A', sequence(element('x'), optional('y'))), { namespace: 'urn:o' });

describe('imports', () => {
  test('WSDLs and schemas import and include each other, also in a circle', async () => {
    const loaded = await loadWsdl({
      'api.wsdl': definitions(`<w:import namespace="urn:t" location="parts/types.wsdl"/>${portOf({ run: {} })}`),
      'parts/types.wsdl': definitions(
        `<w:import namespace="urn:t" location="../api.wsdl"/><w:types>${importing('x/o.xsd')}</w:types>`,
      ),
      'parts/x/o.xsd': schemaOf('<include schemaLocation="no namespace.xsd"/>', { namespace: 'urn:o' }),
      'parts/x/no namespace.xsd': schemaOf(complexType('A', sequence(element('x'))), { namespace: '' }),
    });
    const { text } = await loaded.request({ a_x: '1' });
    expect([bodyIn(text), text.includes('xmlns:ns1="urn:o"')]).toEqual([
      '<ns2:run><ns2:a><ns1:x>1</ns1:x></ns2:a></ns2:run>',
      true,
    ]);
  });

  test('redefine replaces a type by one that extends it', async () => {
    const redefine = `<redefine schemaLocation="old.xsd">${extension('A', 't:A', sequence(element('y')))}</redefine>`;
    const loaded = await loadWsdl({
      'api.wsdl': wsdlOf(schemaOf(redefine + wrapper('run', sequence(element('a', 't:A'))))),
      'old.xsd': schemaOf(complexType('A', sequence(element('x')))),
    });
    expect(argumentsOf(loaded)).toEqual(['a_x', 'a_y']);
  });

  test('a served WSDL is told by its content, and gives its own address', async () => {
    const server = await startUpstream(({ url, method }) => {
      if (method === 'POST') return xmlReply('', 202);
      return xmlReply(
        url.includes('xsd') ? OTHER : wsdlOf(importing('?xsd=1')).replace('http://unused.invalid', server.url),
      );
    });
    const { code, stderr } = await runCli(['call', 'run', '--args', '{"a_x":"1"}', '--spec', `${server.url}/contract`]);
    expect([code, stderr]).toEqual([0, '']);
    expect(server.requests.map(({ url }) => url)).toEqual(['/contract', '/contract?xsd=1', '/Shop']);
  });

  test('another origin is read only under allowRefs', async () => {
    const other = await startUpstream(() => xmlReply(OTHER));
    const wsdl = wsdlOf(importing(`${other.url}/o.xsd`), { run: {}, other: {} });
    const bounded = await loadWsdl(wsdl);
    expect(bounded.tools.map(({ name }) => name)).toEqual(['other']);
    expect([bounded.logged.join(), other.requests]).toEqual([expect.stringContaining('allowRefs'), []]);
    expect(argumentsOf(await loadWsdl(wsdl, { service: { allowRefs: [other.url] } }))).toEqual(['a_x', 'a_y']);
  });

  test("a file outside the WSDL's folder is not read", async () => {
    const { logged } = await loadWsdl({
      'in/api.wsdl': wsdlOf(importing('../o.xsd'), { run: {}, other: {} }),
      'o.xsd': OTHER,
    });
    expect(logged.join()).toMatch(/o\.xsd.*outside.*allowRefs/);
  });

  test('a copy in `spec` stands in for an import that is out of reach', async () => {
    const web = await startUpstream();
    const cwd = folderWith({ 'api.wsdl': wsdlOf(importing(`${web.url}/Shop?xsd=1`)), 'copy.xsd': OTHER });
    const { stdout, stderr } = await runCli(['tools', '--json', '--spec', 'api.wsdl', '--spec', 'copy.xsd'], { cwd });
    const names = Object.keys(JSON.parse(stdout).tools[0].inputSchema.properties);
    expect([names, stderr, web.requests]).toEqual([['a_x', 'a_y'], '', []]);
  });

  test('well-known schemas are not fetched', async () => {
    const web = await startUpstream();
    const imports = ['http://www.w3.org/XML/1998/namespace', 'http://www.w3.org/2005/05/xmlmime']
      .map((namespace) => `<import namespace="${namespace}" schemaLocation="${web.url}/known.xsd"/>`)
      .join('');
    const file = element('file', 'm:base64Binary', 'xmlns:m="http://www.w3.org/2005/05/xmlmime"');
    const loaded = await loadWsdl(
      wsdlOf(schemaOf(imports + wrapper('run', `${sequence(file)}<attribute ref="xml:lang"/>`))),
    );
    expect([argumentsOf(loaded), loaded.logged, web.requests]).toEqual([
      ['file_value', 'file_contentType', 'lang'],
      [],
      [],
    ]);
  });
});

test.each([
  ['Latin-1', (text) => Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${text}`, 'latin1')],
  ['UTF-16', (text) => Buffer.from(`\ufeff<?xml version="1.0" encoding="UTF-16"?>${text}`, 'utf16le')],
  ['UTF-8 that claims UTF-16', (text) => `<?xml version="1.0" encoding="utf-16"?>${text}`],
  ['a byte order mark and CRLF', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
])('a file in %s is read, whatever its name', async (_name, save) => {
  const { tools } = await loadWsdl({ 'api.xml': save(wsdlOf(schemaOf(RUN), { run: { about: 'Größe prüfen.' } })) });
  expect(tools[0].description).toContain('Größe prüfen.');
});

describe('a broken type costs only its own operations', () => {
  const doubling = Array.from(
    { length: 40 },
    (_, n) => `<group name="g${n}">${sequence(...Array(2).fill(`<group ref="t:g${n + 1}"/>`))}</group>`,
  );
  test.each([
    ['missing', '', /api\.wsdl:\d+.*\{urn:t\}A is not defined/],
    ['its own base', extension('A', 't:B') + extension('B', 't:A'), /defined by itself/],
    [
      'its own group',
      `<group name="g">${sequence('<group ref="t:g"/>')}</group>${complexType('A', '<group ref="t:g"/>')}`,
      /defined by itself/,
    ],
    [
      'too large',
      `${doubling.join('')}<group name="g40">${sequence(element('x'))}</group>${complexType('A', '<group ref="t:g0"/>')}`,
      /more than 50000 members/,
    ],
  ])('%s', async (_name, types, message) => {
    const schema = schemaOf(
      types +
        RUN +
        wrapper('bad', sequence(element('a', 't:A'))) +
        wrapper('runResponse', sequence(element('r', 't:A'))),
    );
    const { tools, logged, call } = await loadWsdl(wsdlOf(schema, { run: {}, bad: {} }));
    expect([tools.map(({ name }) => name), logged.join()]).toEqual([['run'], expect.stringMatching(message)]);
    expect((await call({ a: '1' })).status).toBe('ok');
  });
});

test.each([
  ['<description xmlns="http://www.w3.org/ns/wsdl"/>', /WSDL 2\.0/],
  ['<!DOCTYPE html>\n<html><body>Sign in<br></body></html>', /HTML page/],
  [schemaOf(RUN), /XML Schema, not a WSDL/],
  [definitions('<w:types>'), /api\.wsdl:\d+: this is not well-formed XML/],
  ['<!-- portal -->\n<HTML lang=en>', /HTML page/],
  ['', /this is empty/],
  [`<!DOCTYPE d [<!ENTITY ns "urn:t">]>${definitions('', '&ns;')}`, /uses &ns; from its DTD/],
  [definitions(''), /no binding for SOAP/],
  [definitions('<w:import namespace="urn:t" location="gone.wsdl"/>'), /gone\.wsdl.*no such file/],
  [definitions(`${'<a>'.repeat(600)}${'</a>'.repeat(600)}`), /limits\.definitionDepth/],
])('what is no usable WSDL is named: %#', async (text, message) => {
  const { code, stderr } = await runCli(['tools', '--spec', 'api.wsdl'], { cwd: folderWith({ 'api.wsdl': text }) });
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});

test('overloads of one name are told apart by their inputs', async () => {
  const operations = {
    a: { input: '<w:part name="id" type="xsd:int"/>' },
    b: { input: '<w:part name="name" type="xsd:string"/>' },
  };
  const wsdl = wsdlOf('', operations, { style: 'rpc' })
    .replace('<w:input message="t:ShopaIn"', '$& name="findRequest"')
    .replace('<w:input message="t:ShopbIn"', '$& name="findRequest1"')
    .replaceAll(/operation name="[ab]"/g, 'operation name="find"');
  const { tools, request } = await loadWsdl(wsdl);
  expect(tools.map(({ name }) => name)).toEqual(['find', 'find1']);
  expect(bodyIn((await request({ name: 'x' }, { name: 'find1' })).text)).toBe('<ns1:find><name>x</name></ns1:find>');
});

test('a name in another script is transliterated', async () => {
  const parts = { input: '', output: '' };
  const { tools } = await loadWsdl(wsdlOf('', { ПолучитьЗаказ: parts, 查询订单: parts, größePrüfen: parts }));
  expect(tools.map(({ name }) => name).sort()).toEqual(['cha_xun_ding_dan', 'grosse_prufen', 'poluchit_zakaz']);
});

test("an operation without documentation has its element's", async () => {
  const run = '<element name="run"><annotation><documentation>Runs it.</documentation></annotation></element>';
  expect((await loadWsdl(wsdlOf(schemaOf(run)))).tools[0].description).toBe('Runs it.');
});
