// What WCF, ASP.NET, Salesforce and older Java stacks really send, and what they need to be sent.
import { describe, expect, test } from 'vitest';
import { folderWith, runCli } from '../../support/cli.mjs';
import {
  bodyIn,
  complexType,
  element,
  extension,
  loadTypes,
  loadWsdl,
  optional,
  repeated,
  responseOf,
  schemaOf,
  sequence,
  simpleType,
  wrapper,
  wsdlOf,
  XSD,
} from './support.mjs';

const OPEN = '<any namespace="##targetNamespace" processContents="lax" minOccurs="0" maxOccurs="unbounded"/>';

describe("WCF's references", () => {
  const z = 'xmlns:z="http://schemas.microsoft.com/2003/10/Serialization/"';
  const node = (attributes, content = '') => `<node ${z} ${attributes}>${content}</node>`;
  const open = () =>
    loadTypes({
      types: complexType('Node', sequence(optional('n', 'int'), repeated('node', 't:Node'))),
      output: sequence(repeated('node', 't:Node')),
    });

  test('give the value that they name, even beside nil', async () => {
    const { read } = await open();
    const nodes = node('z:Id="1"', '<n>4</n>') + node('z:Ref="1"') + node('z:Ref="1" xsi:nil="true"');
    expect(await read(nodes)).toEqual([{ n: 4 }, { n: 4 }, { n: 4 }]);
  });

  test('say so where they lead back or nowhere', async () => {
    const { read } = await open();
    expect(await read(node('z:Id="1"', node('z:Ref="1"') + node('z:Ref="9" xsi:nil="true"')))).toEqual([
      { node: ['(a reference to a value that holds this one)', '(a reference to a value that the reply lacks)'] },
    ]);
  });

  test('cannot multiply a reply past its limit', async () => {
    const { answered } = await open();
    const doubling = Array.from({ length: 26 }, (_, at) => node(`z:Id="${at + 1}"`, node(`z:Ref="${at}"`).repeat(2)));
    const { text } = await answered(
      responseOf(node('z:Id="0"', `<pad>${'x'.repeat(50_000)}</pad>`) + doubling.join('')),
    );
    expect(text).toContain('with its references written out');
  });
});

test.each([
  ['<Id>7</Id><Id>7</Id>', '7'],
  ['<Id xsi:nil="true"/><Id>7</Id>', '7'],
  ['<Id>7</Id><Id>8</Id>', ['7', '8']],
])('a declared field that a wildcard states again: %s', async (content, Id) => {
  const { read } = await loadTypes({ output: sequence(element('Id'), OPEN) });
  expect(await read(content)).toEqual({ Id });
});

test('a DataSet with changes keeps its tables, its earlier rows and its errors', async () => {
  const table = wrapper('Bin', sequence(optional('Left', 'int')));
  const schema = `<schema xmlns="${XSD}" xmlns:m="urn:schemas-microsoft-com:xml-msdata"><element name="Store" m:IsDataSet="true">
    <complexType><choice maxOccurs="unbounded">${table}</choice></complexType></element></schema>`;
  const bin = (id, left) => `<Bin d:id="Bin${id}"><Left>${left}</Left></Bin>`;
  const rows = `<d:diffgram xmlns="" xmlns:d="urn:schemas-microsoft-com:xml-diffgram-v1"><Store>${bin(1, 5)}${bin(2, -1)}</Store>
    <d:before>${bin(2, 0)}${bin(3, 9)}</d:before>
    <d:errors><Bin d:id="Bin2" d:Error="Not saved"><Left d:Error="Below zero"/></Bin></d:errors></d:diffgram>`;
  const { read } = await loadTypes({ output: sequence(optional('result', 'anyType')) });
  expect(await read(`<result>${schema}${rows}</result>`)).toEqual({
    Bin: [{ Left: 5 }, { Left: -1 }],
    rows_before_changes: { Bin: [{ Left: 0 }, { Left: 9 }] },
    row_errors: [{ table: 'Bin', row: 1, error: 'Not saved', columns: { Left: 'Below zero' } }],
  });
});

test.each([
  [`<?xml version="1.0"?><!-- Published -->${wsdlOf('')}`, 'a WSDL'],
  [schemaOf(''), 'an XML Schema'],
  ['<?xml version="1.0"?>\n<!DOCTYPE html><html/>', 'an HTML page'],
])('a document that is no reply is a failure (%#)', async (body, what) => {
  const { status, text } = await (await loadTypes({})).answered(body);
  expect([status, text]).toEqual(['failed', expect.stringContaining(`with ${what}`)]);
});

describe('a pattern on a number', () => {
  const open = (base, pattern) =>
    loadTypes({ types: simpleType('N', base, { pattern }), input: sequence(element('n', 't:N')) });

  test.each([
    ['decimal', '\\d+\\.\\d{2}', 19.9, '19.90'],
    ['decimal', '-?\\d{3}\\.\\d', -5, '-005.0'],
    ['int', '\\d{4}', '0042', '0042'],
    ['int', '\\d{4}', 42, '0042'],
    ['int', '[+\\-]\\d+', 3, '+3'],
    ['double', '\\d\\.\\d{3}', 0.5, '0.500'],
    ['boolean', '0|1', true, '1'],
  ])('%s of the form %s takes %j', async (base, pattern, n, text) => {
    expect(await (await open(base, pattern)).sent({ n })).toBe(`<n>${text}</n>`);
  });

  test('never rounds', async () => {
    const { refusal, requests } = await open('decimal', '\\d+\\.\\d{2}');
    expect([await refusal({ n: 1.999 }), requests]).toEqual([expect.stringContaining('of the form'), []]);
  });
});

test('an encoded part is required, and may be null', async () => {
  const run = { input: '<w:part name="till" type="xsd:string"/>', output: '' };
  const { request, schema } = await loadWsdl(wsdlOf('', { run }, { style: 'rpc', use: 'encoded' }));
  expect(schema.required).toEqual(['till']);
  expect(bodyIn((await request({ till: null })).text)).toMatch(/<till \w+:nil="true"\/>/);
});

test('list items with a wildcard say that they take further fields', async () => {
  const { schema } = await loadTypes({
    types: complexType('Record', sequence(element('kind'), OPEN)),
    input: sequence(repeated('records', 't:Record')),
  });
  expect(schema.properties.records.description).toBe('An item may have further fields.');
});

test('describe_tool names the subtypes of a large family, and shows the fields of one', async () => {
  const fieldsOf = (kind) => Array.from({ length: 40 }, (_, at) => optional(`f${kind}_${at}`));
  const kinds = Array.from({ length: 60 }, (_, kind) =>
    extension(`Kind${kind}`, 't:Base', sequence(...fieldsOf(kind))),
  );
  const { call } = await loadTypes({
    types: complexType('Base', sequence(optional('id'))) + kinds.join(''),
    input: sequence(repeated('items', 't:Base')),
  });
  const describe = async (argument) => (await call({ name: 'run', argument }, { name: 'describe_tool' })).json().schema;
  expect((await describe('items')).items.description).toMatch(/xsi_type is one of: Base, Kind0, .*Kind59\./);
  expect(Object.keys((await describe('items.Kind7')).properties)).toEqual(expect.arrayContaining(['id', 'f7_39']));
});

describe('a WSDL that was saved with its schemas', () => {
  const importOf = (namespace, query) =>
    `<import namespace="${namespace}" schemaLocation="http://unused.invalid/Shop.svc?${query}"/>`;
  const wsdl = wsdlOf(schemaOf(importOf('urn:t', 'xsd=xsd0'), { namespace: 'urn:imports' }));
  const taking = (name) => schemaOf(wrapper('run', sequence(element(name))) + wrapper('runResponse'));
  const argumentsWith = async (files) =>
    Object.keys((await loadWsdl({ 'Shop.wsdl': wsdl, ...files })).schema.properties);

  test('finds them by their namespaces, whatever else the folder holds', async () => {
    const files = {
      'Shop.xml': schemaOf(importOf('urn:o', 'xsd=xsd1') + wrapper('run', sequence(element('a', 'o:A')))),
      'xsd/more.xsd': schemaOf(complexType('A', sequence(element('b'))), { namespace: 'urn:o' }),
      'notes.xml': '<not closed',
    };
    expect(await argumentsWith(files)).toEqual(['a_b']);
  });

  test('takes the one that is named after it, where two services share a namespace', async () => {
    expect(await argumentsWith({ 'Billing1.xsd': taking('other'), 'Shop1.xsd': taking('own') })).toEqual(['own']);
  });

  test('does not guess between two, and init takes the right one in any order', async () => {
    const cwd = folderWith({ 'Shop.wsdl': wsdl, 'a.xsd': taking('a'), 'b.xsd': taking('b') });
    expect((await runCli(['tools', '--spec', 'Shop.wsdl'], { cwd })).stderr).toContain(
      'the right one of a.xsd and b.xsd',
    );
    expect((await runCli(['init', '--spec', 'b.xsd', '--spec', 'Shop.wsdl'], { cwd })).code).toBe(0);
    const { tools } = JSON.parse((await runCli(['tools', '--json'], { cwd })).stdout);
    expect(Object.keys(tools[0].inputSchema.properties)).toEqual(['b']);
  });
});
