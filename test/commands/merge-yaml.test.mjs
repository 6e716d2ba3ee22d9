import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { mergeYaml } from '../../src/commands/merge-yaml.ts';

const merge = (text, entries) =>
  mergeYaml(
    text,
    Object.entries(entries).map(([path, value]) => ({
      keys: path.split('.').map((key) => (/^\d$/.test(key) ? Number(key) : key)),
      value,
    })),
    { shorthandFor: 'to' },
  );

test.each([
  ['a new key', 'a: 007   # why\nb: [1,2]', { 'c.d': 'true' }, 'a: 007   # why\nb: [1,2]\nc:\n  d: "true"\n'],
  ['a value that is there', 'a: old # why\nb: 1\n', { a: 'GET /x/{id}' }, 'a: "GET /x/{id}" # why\nb: 1\n'],
  ['an empty key', 'a:\nb: 1\n', { 'a.c': 1 }, 'a:\n  c: 1\nb: 1\n'],
  ['an empty key with a comment', 'a: # why\nb: 1\n', { 'a.c': 1 }, 'a: # why\n  c: 1\nb: 1\n'],
  ['empty braces', 'a: {} # why\n', { 'a.c': 1 }, 'a: # why\n  c: 1\n'],
  ['braces', 'a: { b: 1, c: {} }\n', { 'a.d.e': 'x[]', 'a.c.f': 2 }, 'a: { b: 1, c: { f: 2 }, d: { e: "x[]" } }\n'],
  ['JSON', '{"a": 1}', { b: 2 }, '{"a": 1, b: 2}\n'],
  ['an item of a list', 'a:\n- b: 1\n- b: 2\n', { 'a.0.c': 3 }, 'a:\n- b: 1\n  c: 3\n- b: 2\n'],
  ['a short form', 'a: x.y # why\n', { 'a.args.b': 'c' }, 'a: # why\n  to: x.y\n  args:\n    b: c\n'],
  [
    'a block of text',
    'a:\n    b: |\n      # text\n',
    { 'a.c': 1, d: 2 },
    'a:\n    b: |\n      # text\n    c: 1\nd: 2\n',
  ],
  ['Windows line ends', 'a:\r\n  b: 1\r\n', { 'a.c': 2 }, 'a:\r\n  b: 1\r\n  c: 2\r\n'],
  [
    'comments, which stay with their entry',
    'a:\n  b:\n    c: 1\n\n    # d: 2\n\n# about e\ne: 3\n',
    { 'a.f': 4 },
    'a:\n  b:\n    c: 1\n\n    # d: 2\n  f: 4\n\n# about e\ne: 3\n',
  ],
])('entries are merged into %s, and the rest stays as it was typed', (_name, text, entries, merged) => {
  expect(merge(text, entries)).toBe(merged);
});

test.each(['a', 'b', 'c'])('an entry under %s changes nothing that shares an anchor with it', (key) => {
  const text = '# why\na: &base\n  args:\n    zip: 007\nb: *base\nc:\n  <<: *base\n';
  const merged = merge(text, { [`${key}.args.city`]: 'Oslo' });
  const same = { args: { zip: 7 } };
  expect(parse(merged, { merge: true })).toEqual({
    a: same,
    b: same,
    c: same,
    [key]: { args: { zip: 7, city: 'Oslo' } },
  });
  expect(merged).toContain('# why');
  expect(merged).not.toContain('zip: 7');
});

test.each([
  ['a:\n  - x # one\nb: 1\n', 'a:\n  - x # one\n  - k: v\nb: 1\n'],
  ['a:\n- x\n', 'a:\n- x\n- k: v\n'],
  ['a: [x] # one\n', 'a: [x, { k: v }] # one\n'],
  ['a: x\n', 'a:\n  - x\n  - k: v\n'],
  ['a: []\n', 'a:\n  - k: v\n'],
  ['a: # none\nb: 1\n', 'a: # none\n  - k: v\nb: 1\n'],
  ['\ufeffb: 1\r\n', '\ufeffb: 1\r\na:\r\n  - k: v\r\n'],
  ['b: &l [x]\na: *l\n', 'b: &l [ x ]\na: [ x, { k: v } ]\n'],
])('an item goes at the end of its list: %j', (text, merged) => {
  expect(mergeYaml(text, [{ keys: ['a'], value: { k: 'v' }, isItem: true }], { maxInlineList: 90 })).toBe(merged);
});
