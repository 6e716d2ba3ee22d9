import { describe, expect, test } from 'vitest';
import { portableFaults } from '../../support/portable.mjs';
import {
  assertValid,
  bodyIn,
  complexType,
  element,
  extension,
  loadTypes,
  loadWsdl,
  optional,
  repeated,
  schemaOf,
  sequence,
  simpleType,
  wrapper,
  wsdlOf,
} from './support.mjs';

const one = (type, types) => loadTypes({ input: sequence(optional('v', type)), types });

describe('content models', () => {
  test("elements go in the schema's order, through groups and bases", async () => {
    const { sent } = await loadTypes({
      types: `<group name="G">${sequence(element('b'), element('c'))}</group>
        ${complexType('Base', sequence(element('x')))}${extension('More', 't:Base', sequence(element('y')))}
        ${complexType('Any', `<all>${element('p')}${optional('q')}</all>`)}`,
      input: sequence(element('a'), '<group ref="t:G"/>', element('m', 't:More'), element('n', 't:Any')),
    });
    expect(await sent({ n_q: '7', n_p: '6', m_y: '5', m_x: '4', c: '3', b: '2', a: '1' })).toBe(
      '<a>1</a><b>2</b><c>3</c><m><x>4</x><y>5</y></m><n><p>6</p><q>7</q></n>',
    );
  });

  test('a choice takes exactly one branch', async () => {
    const { sent, refusal, schema } = await loadTypes({
      input: sequence(`<choice>${element('card')}${element('iban')}</choice>`),
    });
    expect(schema.properties.card.description).toContain('iban');
    expect(await sent({ iban: '1' })).toBe('<iban>1</iban>');
    expect(await refusal({ card: '1', iban: '2' })).toMatch(/card.*iban/s);
    expect(await refusal({})).toMatch(/card.*iban/s);
  });

  test('a branch may have several elements, and share some with another', async () => {
    const branches =
      sequence(element('id'), optional('part')) + sequence(element('name'), element('city'), optional('part'));
    const { sent, refusal } = await loadTypes({
      input: sequence(`<choice minOccurs="0">${branches}</choice>`, optional('z')),
    });
    expect(await sent({ part: 'p', city: 'c', name: 'n' })).toBe('<name>n</name><city>c</city><part>p</part>');
    expect(await sent({ part: 'p', id: '1' })).toBe('<id>1</id><part>p</part>');
    expect(await sent({ z: '1' })).toBe('<z>1</z>');
    expect(await refusal({ name: 'n' })).toContain('city');
    expect(await refusal({ id: '1', name: 'n', city: 'c' })).toMatch(/id|name/);
  });

  test('an optional sequence is given whole or not at all', async () => {
    const { sent, refusal } = await loadTypes({
      input: sequence(`<sequence minOccurs="0">${element('from')}${element('to')}</sequence>`),
    });
    expect(await sent({})).toBe('');
    expect(await refusal({ from: '1' })).toContain('to');
  });

  test('a repeated choice is a list for each element, and a repeated sequence a list of objects', async () => {
    const { sent } = await loadTypes({
      input: sequence(
        `<choice maxOccurs="unbounded">${element('a')}${element('b')}</choice>`,
        `<sequence maxOccurs="unbounded">${element('key')}${optional('text')}</sequence>`,
      ),
    });
    expect(await sent({ b: ['3'], a: ['1', '2'], entries: [{ key: 'k' }, { text: 't', key: 'l' }] })).toBe(
      '<a>1</a><a>2</a><b>3</b><key>k</key><key>l</key><text>t</text>',
    );
  });

  test('an element that has two places is a list', async () => {
    const { sent } = await loadTypes({ input: sequence(element('a'), element('b'), optional('a')) });
    expect(await sent({ a: ['1', '3'], b: '2' })).toBe('<a>1</a><b>2</b><a>3</a>');
  });

  test('a wrapper around one repeated element is that list', async () => {
    const { sent, schema } = await one('t:ArrayOfInt', complexType('ArrayOfInt', sequence(repeated('int', 'int'))));
    expect(schema.properties.v).toEqual({ type: 'array', items: { type: 'integer' } });
    expect(await sent({ v: [1] })).toBe('<v><int>1</int></v>');
    expect(await sent({ v: [] })).toBe('<v/>');
  });

  test('such a list may also be given as the schema spells it', async () => {
    const types = [
      complexType('Ids', sequence(repeated('id', 'int'))),
      complexType('Lines', sequence(repeated('line', 't:Line'))),
      complexType('Line', sequence(element('sku'))),
      complexType('Notes', sequence(repeated('note', 't:Note'))),
      complexType('Note', sequence(element('note'))),
    ].join('');
    const input = sequence(optional('ids', 't:Ids'), optional('lines', 't:Lines'), optional('notes', 't:Notes'));
    const { sent } = await loadTypes({ types, input });
    expect(await sent({ ids: { id: [1, 2] }, lines: { line: { sku: 'a' } }, notes: { note: 'n' } })).toBe(
      '<ids><id>1</id><id>2</id></ids><lines><line><sku>a</sku></line></lines><notes><note><note>n</note></note></notes>',
    );
  });

  test('null is nil, and absent is absent unless the element must be there', async () => {
    const nillable = 'nillable="true"';
    const { sent } = await loadTypes({
      input: sequence(optional('a', 'int', nillable), element('b', 'int', nillable), optional('c', 'int')),
    });
    expect(await sent({})).toBe('<b xsi:nil="true"/>');
    expect(await sent({ a: null, b: 0, c: null })).toBe('<a xsi:nil="true"/><b>0</b>');
  });

  test('an empty element is sent on request, or by itself where it is required', async () => {
    const { sent } = await loadTypes({
      types: complexType('Empty', ''),
      input: sequence(element('a', 't:Empty'), optional('b', 't:Empty')),
    });
    expect(await sent({})).toBe('<a/>');
    expect(await sent({ b: {} })).toBe('<a/><b/>');
  });

  test('a type may hold itself', async () => {
    const { sent, tools } = await one(
      't:Node',
      complexType('Node', sequence(element('id', 'int'), repeated('child', 't:Node'))),
    );
    expect(tools.flatMap(portableFaults)).toEqual([]);
    expect(await sent({ v_id: 1, v_child: [{ child: [{ id: 3 }], id: 2 }] })).toBe(
      '<v><id>1</id><child><id>2</id><child><id>3</id></child></child></v>',
    );
  });

  test('a restriction has only what it restates', async () => {
    const { schema } = await one(
      't:Less',
      complexType('Base', `${sequence(element('a'), optional('b'))}<attribute name="c"/><attribute name="d"/>`) +
        complexType(
          'Less',
          `<complexContent><restriction base="t:Base">${sequence(element('a'))}<attribute name="c" use="prohibited"/></restriction></complexContent>`,
        ),
    );
    expect(Object.keys(schema.properties)).toEqual(['v_a', 'v_d']);
  });

  test('a substitution group is a choice of its concrete members', async () => {
    const { sent, schema } = await loadTypes({
      types: `${element('pay', 'string', 'abstract="true"')}<element name="card" substitutionGroup="t:pay"/>
        <element name="debit" substitutionGroup="t:card"/>`,
      input: sequence('<element ref="t:pay"/>'),
    });
    expect(Object.keys(schema.properties)).toEqual(['card', 'debit']);
    expect(await sent({ debit: '1' })).toBe('<debit>1</debit>');
  });
});

describe('attributes', () => {
  const money = complexType(
    'Money',
    '<simpleContent><extension base="decimal"><attributeGroup ref="t:Unit"/><attribute name="value"/></extension></simpleContent>',
  );
  const types = `${money}<attributeGroup name="Unit"><attribute name="currency" use="required"/></attributeGroup>`;

  test('they are fields, and simple content is value', async () => {
    const { sent, refusal } = await one('t:Money', types);
    expect(await sent({ v_value: '1.10', v_currency: 'a"<\n', v_value_attribute: 'x' })).toBe(
      '<v currency="a&quot;&lt;&#10;" value="x">1.10</v>',
    );
    expect(await refusal({ v_value: '1' })).toContain('v_currency');
  });

  test('a fixed value is filled in', async () => {
    const { request, schema } = await loadTypes({
      input: `${sequence(element('kind', 'int', 'fixed="7"'))}<attribute name="version" use="required" fixed="2.0"/>`,
    });
    expect(schema.properties).toEqual({});
    expect(bodyIn((await request({})).text)).toBe('<ns1:run version="2.0"><ns1:kind>7</ns1:kind></ns1:run>');
  });

  test('forms decide which names are qualified', async () => {
    const { request } = await loadTypes({
      form: 'attributeFormDefault="qualified"',
      types: element('g'),
      input: `${sequence(element('a'), element('b', 'string', 'form="qualified"'), '<element ref="t:g"/>')}
        <attribute name="c"/><attribute name="d" form="unqualified"/><attribute ref="xml:lang"/>`,
    });
    expect(bodyIn((await request({ a: '1', b: '2', g: '3', c: '4', d: '5', lang: 'en' })).text)).toBe(
      '<ns1:run ns1:c="4" d="5" xml:lang="en"><a>1</a><ns1:b>2</ns1:b><ns1:g>3</ns1:g></ns1:run>',
    );
  });
});

describe('subtypes', () => {
  const types = [
    complexType('Pet', sequence(element('name')), 'abstract="true"'),
    extension('Dog', 't:Pet', sequence(element('bark', 'int'))),
    extension('Puppy', 't:Dog', sequence(optional('age', 'int'))),
    extension('Cat', 't:Pet'),
    extension('Fish', 't:Pet'),
  ].join('');

  test('the fields choose the least derived type that fits, unless xsi_type names one', async () => {
    const { sent, schema } = await one('t:Pet', types);
    expect(schema.properties.v_xsi_type.enum).toEqual(['Dog', 'Cat', 'Fish', 'Puppy']);
    expect(await sent({ v_bark: 1, v_name: 'a' })).toBe('<v xsi:type="Dog"><name>a</name><bark>1</bark></v>');
    expect(await sent({ v_name: 'a', v_bark: 1, v_age: 2 })).toContain('"Puppy"');
    expect(await sent({ v_name: 'a', v_bark: 1, v_xsi_type: 'Puppy' })).toContain('"Puppy"');
  });

  test('fields that fit several types, or none, are refused', async () => {
    const { refusal } = await one('t:Pet', types);
    expect(await refusal({ v_name: 'a' })).toMatch(/v_xsi_type.*Cat, Fish/s);
    expect(await refusal({ v_name: 'a', v_xsi_type: 'Cat', v_bark: 1 })).toMatch(/v_bark|v_xsi_type/);
  });

  test('a concrete base is sent without a type', async () => {
    const { sent } = await one('t:Dog', types);
    expect(await sent({ v_name: 'a', v_bark: 1 })).toBe('<v><name>a</name><bark>1</bark></v>');
  });
});

describe('simple values', () => {
  test.each([
    ['long', '9223372036854775807', '9223372036854775807'],
    ['integer', '-123456789012345678901234567890', '-123456789012345678901234567890'],
    ['decimal', '12345678901234567890.10', '12345678901234567890.10'],
    ['decimal', 1e-7, '0.0000001'],
    ['double', 1.5e300, '1.5e+300'],
    ['boolean', false, 'false'],
    ['int', 0, '0'],
    ['dateTime', '2026-01-31T09:30:00', '2026-01-31T09:30:00'],
    ['duration', 'PT1H', 'PT1H'],
    ['base64Binary', '-_8', '+/8='],
    ['NMTOKENS', ['a', 'b'], 'a b'],
    ['QName', 't:x', 'x'],
    ['string', '</v><admin>1</admin>]]>&amp;\r', '&lt;/v&gt;&lt;admin&gt;1&lt;/admin&gt;]]&gt;&amp;amp;&#13;'],
  ])('%s %j', async (type, v, text) => {
    expect(await (await one(type)).sent({ v })).toBe(`<v>${text}</v>`);
  });

  test.each([
    ['string', 'a\u0000', /U\+0000/],
    ['string', 'half \ud800', /U\+D800/],
    ['unsignedByte', 256, /255/],
    ['int', 2 ** 31, /2147483647/],
    ['decimal', '1,5', /decimal/],
    ['date', '2026-02-30', /2026-01-31/],
    ['dateTime', '2026-01-31', /T09:30/],
    ['hexBinary', 'ABC', /hexBinary/],
    ['NMTOKENS', ['a b'], /spaces/],
    ['QName', 'unknown:x', /name such as/],
  ])('%s refuses %j by its argument', async (type, quantity, message) => {
    const { refusal } = await loadTypes({ input: sequence(element('quantity', type)) });
    const text = await refusal({ quantity });
    expect(text).toContain('quantity');
    expect(text).toMatch(message);
  });

  test('facets are constraints, also through a chain of restrictions', async () => {
    const { schema, refusal, sent } = await loadTypes({
      types: [
        simpleType('Code', 'string', { pattern: '[A-Z]{2}\\d+', maxLength: 5 }),
        simpleType('Short', 't:Code', { minLength: 3 }),
        simpleType('Size', 'int', { enumeration: [1, 2] }),
        simpleType('Count', 'int', { minExclusive: 0, maxInclusive: 9 }),
        simpleType('Price', 'decimal', { minInclusive: '0.01', fractionDigits: 2 }),
      ].join(''),
      input: sequence(
        optional('code', 't:Short'),
        optional('size', 't:Size'),
        optional('count', 't:Count'),
        optional('price', 't:Price'),
      ),
    });
    expect(schema.properties).toMatchObject({
      code: { type: 'string', pattern: '^[A-Z]{2}\\d+$', minLength: 3, maxLength: 5 },
      size: { type: 'integer', enum: [1, 2] },
      count: { exclusiveMinimum: 0, maximum: 9 },
      price: { type: 'string' },
    });
    expect(await refusal({ code: 'xAB1' })).toContain('code');
    expect(await refusal({ price: '0.00' })).toMatch(/price.*0\.01/s);
    expect(await refusal({ price: '1.005' })).toMatch(/price.*2 digits/s);
    expect(await sent({ code: 'AB1', price: '1.500', size: '' })).toBe('<code>AB1</code><price>1.500</price>');
  });

  test.each([
    ['a|b', 'b', 'ab'],
    ['\\i\\c*', 'a-1', '1a'],
    ['[a-z-[aeiou]]+', 'xyz', 'xaz'],
    ['\\w+', 'é+', 'a b'],
    ['\\d\\-\\$?', '1-', '1'],
    ['\\p{IsBasicLatin}*', 'abc', 'é'],
  ])('the pattern %s takes %s and not %s', async (pattern, good, bad) => {
    const { request, refusal } = await one('t:P', simpleType('P', 'string', { pattern }));
    expect((await request({ v: good })).text).toContain(`>${good}<`);
    expect(await refusal({ v: bad })).toContain('matches');
  });

  test.each([
    ['date', { minInclusive: '2000-01-01' }, '2000-01-01', '1999-12-31'],
    ['dateTime', { maxExclusive: '2030-01-01T00:00:00Z' }, '2030-01-01T00:30:00+01:00', '2030-01-01T00:00:00Z'],
    ['time', { pattern: '[0-9:]{8}' }, '09:30:00', '09:30:00Z'],
    ['decimal', { pattern: '[0-9]+\\.[0-9]{2}' }, '1.50', '1.5'],
  ])('a %s is held to %j', async (base, facets, good, bad) => {
    const { sent, refusal } = await one('t:T', simpleType('T', base, facets));
    expect(await sent({ v: good })).toBe(`<v>${good}</v>`);
    expect(await refusal({ v: bad })).toContain('- v: expected');
  });

  test('the documentation of listed values carries over', async () => {
    const value = (name, about) =>
      `<enumeration value="${name}"><annotation><documentation>${about}</documentation></annotation></enumeration>`;
    const type = `<simpleType name="T"><restriction base="string">${value('A', 'Active')}${value('X', 'Cancelled')}</restriction></simpleType>`;
    expect((await one('t:T', type)).schema.properties.v.description).toMatch(/A.*Active.*X.*Cancelled/);
  });

  test('a union takes each member', async () => {
    const all = '<simpleType><restriction base="string"><enumeration value="all"/></restriction></simpleType>';
    const { sent, refusal } = await one(
      't:Limit',
      `<simpleType name="Limit"><union memberTypes="int">${all}</union></simpleType>`,
    );
    expect([await sent({ v: 5 }), await sent({ v: 'all' })]).toEqual(['<v>5</v>', '<v>all</v>']);
    expect(await refusal({ v: 'some' })).toContain('all');
  });
});

describe('open content', () => {
  const open = (namespace) =>
    complexType(
      'Open',
      `${sequence(element('id'), `<any namespace="${namespace}" processContents="lax" minOccurs="0" maxOccurs="2"/>`)}`,
    );

  test('any takes further elements, typed where the schema declares them', async () => {
    const { sent } = await one('t:Open', open('##any') + wrapper('known', sequence(element('a'), element('b'))));
    expect(await sent({ v_id: '1', v: { known: { b: '2', a: '1' }, free: { '@n': 1, x: ['<', 2] } } })).toBe(
      '<v><id>1</id><known><a>1</a><b>2</b></known><free n="1"><x>&lt;</x><x>2</x></free></v>',
    );
  });

  test('an element of another namespace names it', async () => {
    const { sent } = await one('t:Open', open('##other'));
    expect(await sent({ v_id: '1', v: { x: { '@xmlns': 'urn:x', '#text': 'a' } } })).toBe(
      '<v><id>1</id><x xmlns="urn:x">a</x></v>',
    );
  });

  test.each([{ 'a><b': 1 }, { 'ns1:id': 1 }, { x: { '@a="1" b': 1 } }, { '@a': 1 }, { x: [1, 2, 3] }])(
    '%j is refused',
    async (v) => {
      const { refusal } = await one('t:Open', open('##any'));
      expect(await refusal({ v_id: '1', v })).toMatch(/cannot|no room/);
    },
  );

  test('a value of anyType says what it is', async () => {
    const { sent } = await one('anyType', complexType('Point', sequence(element('x', 'int'), element('y', 'int'))));
    expect(await sent({ v: '5' })).toBe('<v xsi:type="xsd:int">5</v>');
    expect(await sent({ v: '{"xsi_type":"date","value":"2026-01-31"}' })).toBe('<v xsi:type="xsd:date">2026-01-31</v>');
    expect(await sent({ v: '{"xsi_type":"Point","y":2,"x":1}' })).toBe('<v xsi:type="Point"><x>1</x><y>2</y></v>');
  });
});

test('documentation carries over', async () => {
  const about = (text) => `<annotation><documentation>${text}</documentation></annotation>`;
  const schema = schemaOf(
    `<simpleType name="Sku">${about('A stock number.')}<restriction base="string"/></simpleType>` +
      wrapper(
        'run',
        sequence(
          `<element name="a" type="int">${about('How <b>many</b>\n to take.')}</element>`,
          element('b', 't:Sku'),
        ),
      ),
  );
  const loaded = await loadWsdl(wsdlOf(schema, { run: { about: 'Takes stock.' } }));
  expect(loaded.tools[0].description).toContain('Takes stock.');
  expect(Object.values(loaded.schema.properties).map(({ description }) => description)).toEqual([
    'How many to take.',
    'A stock number.',
  ]);
  assertValid((await loaded.request({ a: 1, b: '' })).text, schema);
});

test('the xml codec opens a document that travels in one string', async () => {
  const { sent, read, refusal } = await loadTypes({
    input: sequence(optional('doc')),
    output: sequence(element('doc')),
    tool: { encode: { 'body.doc': 'xml' }, result: { decode: { '@': 'xml' } } },
  });
  expect(await sent({ doc: { order: { '@id': 7, line: ['a&', 'b'] } } })).toBe(
    '<doc>&lt;order id="7"&gt;&lt;line&gt;a&amp;amp;&lt;/line&gt;&lt;line&gt;b&lt;/line&gt;&lt;/order&gt;</doc>',
  );
  expect(await refusal({ doc: { a: 1, b: 2 } })).toMatch(/doc.*one key/s);
  expect(await refusal({ doc: { a: '\u0001' } })).toMatch(/doc.*U\+0001/s);
  expect(
    await read('<doc><![CDATA[<?xml version="1.0" encoding="utf-16"?>\n<r n="1">\n <a>01</a></r>]]></doc>'),
  ).toEqual({
    r: { a: '01', '@n': '1' },
  });
});
