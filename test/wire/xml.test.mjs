import { expect, test } from 'vitest';
import { parseXml } from '../../src/wire/xml.ts';

const parse = (text) => parseXml(text, { maxDepth: 10 });

test('long attributes, comments and texts come whole, wherever the parser is interrupted', () => {
  const [written, read] = ['x&amp;🍵 '.repeat(20_000), 'x&🍵 '.repeat(20_000)];
  const root = parse(
    `<a one="${written}" one="${written}" two="2${written}"><!--${written}--><b one="1"/>${written}<![CDATA[${written}]]></a>`,
  );
  expect(root.attributes).toEqual({ one: read, two: `2${read}` });
  expect([root.text, root.children[0].attributes]).toEqual([read + written, { one: '1' }]);
});

test.each([
  ['&#xD83C;&#xDF75;', '🍵'],
  ['&#55356;&#57205;', '🍵'],
  ['&#xd83c;!', '\uFFFD!'],
  ['&#x1;', '\x01'],
])('the references %s', (written, read) => {
  const { text, attributes } = parse(`<a b="${written}">${written}</a>`);
  expect([text, attributes.b]).toEqual([read, read]);
});
