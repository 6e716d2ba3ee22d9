import { search } from '@jmespath-community/jmespath';
import { expect, test } from 'vitest';
import { followNames } from '../../../src/ui/page/try/follow-names.js';
import { layOutJson, layOutMarkup } from '../../../src/ui/page/try/lay-out.js';
import { replyField, selectOf } from '../../../src/ui/page/try/select.js';

const ORDER = {
  ok: true,
  data: {
    id: 1,
    'x-note': 'n',
    buyer: { id: 2, name: 'Ada' },
    lines: [
      { item: { sku: 'A' }, tags: [{ code: 't' }] },
      { item: { sku: 'B' }, tags: [], gift: true },
    ],
  },
};

test.each([
  [ORDER, ['data.id', 'data.buyer.name', 'data.x-note'], { id: 1, name: 'Ada', 'x-note': 'n' }],
  [ORDER, ['ok', 'data.id', 'data.buyer.id'], { ok: true, data_id: 1, data_buyer_id: 2 }],
  [ORDER, ['data.buyer'], { id: 2, name: 'Ada' }],
  [ORDER, ['data.lines.gift'], [{ gift: null }, { gift: true }]],
  [ORDER, ['data.id', 'data.lines.tags.code'], { id: 1, lines: [{ tags: [{ code: 't' }] }, { tags: [] }] }],
  [{ a_id: 1, a: { id: 2 }, b: { id: 3 } }, ['a_id', 'a.id', 'b.id'], { a_id: 1, a_id_2: 2, b_id: 3 }],
  [
    [{ to: { name: 'Ada' } }, { to: [{ name: 'Bob' }, { name: 'Cy' }] }, {}],
    ['to.name'],
    [{ to: [{ name: 'Ada' }] }, { to: [{ name: 'Bob' }, { name: 'Cy' }] }, { to: [] }],
  ],
  [ORDER.data.lines, ['item.sku'], [{ sku: 'A' }, { sku: 'B' }]],
])('the select for picked fields keeps just those (%#)', (reply, paths, expected) => {
  const picked = new Set(paths.map((path) => JSON.stringify(path.split('.'))));
  expect(search(reply, selectOf(replyField([reply]), picked))).toEqual(expected);
});

test('typed values follow their arguments to new names, inside lists too', () => {
  const before = { a: 'body.a', b: 'body.b', gone: 'body.c', lines: 'body.l', 'lines[].sku': 'body.l[].s' };
  const now = { b: 'body.a', a: 'body.b', items: 'body.l', 'items[].code': 'body.l[].s' };
  expect(followNames({ a: 1, b: 2, gone: 3, lines: [{ sku: 'T' }] }, before, now)).toEqual({
    b: 1,
    a: 2,
    gone: 3,
    items: [{ code: 'T' }],
  });
});

test('laying out a body adds only white space', () => {
  expect(layOutJson('{"a":[{"b":"{, [x]:"}],"n":9007199254740993,"e":{}}')).toBe(
    '{\n  "a": [\n    {"b": "{, [x]:"}\n  ],\n  "n": 9007199254740993,\n  "e": {}\n}',
  );
  expect(layOutJson('{cut')).toBeUndefined();
  expect(layOutMarkup('<?xml version="1.0"?><a><b>1</b><c/></a>')).toBe(
    '<?xml version="1.0"?>\n<a>\n  <b>1</b>\n  <c/>\n</a>',
  );
});
