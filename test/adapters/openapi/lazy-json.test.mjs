import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseLazily, scanJson } from '../../../src/adapters/openapi/document/lazy-json.ts';

const scan = (text, maxDepth = 100) => scanJson(Buffer.from(text).toString('latin1'), maxDepth);
const parse = (text) => parseLazily(Buffer.from(text), scan(text));

function isContainer(text) {
  try {
    JSON.parse(text);
    return /^[ \t\r\n]*[{[]/.test(text);
  } catch {
    return false;
  }
}

const key = fc.oneof(fc.string({ unit: 'binary', maxLength: 5 }), fc.constantFrom('__proto__', '0', '"}', '\\'));
const objectOf = (value, maxLength) => fc.array(fc.tuple(key, value), { maxLength }).map(Object.fromEntries);
const component = objectOf(fc.jsonValue({ maxDepth: 3, stringUnit: 'binary' }), 8);
const holderOf = (value) => fc.oneof(objectOf(value, 3), fc.array(value, { maxLength: 3 }));
const document = fc
  .tuple(holderOf(holderOf(holderOf(component))), fc.constantFrom('', '\t', '\r\n '))
  .map(([value, indent]) => JSON.stringify(value, null, indent));

test('any document reads as JSON.parse reads it', () => {
  let deferred = 0;
  const property = fc.property(document, fc.constantFrom('', '\uFEFF'), (text, mark) => {
    deferred += scan(text).length;
    expect(JSON.stringify(parse(mark + text))).toBe(JSON.stringify(JSON.parse(text)));
  });
  fc.assert(property, { seed: 11, numRuns: 300 });
  expect(deferred).toBeGreaterThan(100);
});

test('a damaged document is accepted only if JSON.parse accepts it', () => {
  const sound =
    '{"a": [1, -0.5e+3, true, null, {}, [], "x\\n\\u00e9"], "b": {"c": {"d": false, "e": [[0], {"f": ""}]}}}';
  const patches = ['', ...'{}[],:"\\ \n\0\f0123-+.eu/é', 'null', '{}', '[]'];
  for (let at = 0; at <= sound.length; at++) {
    for (const text of patches.flatMap((patch) =>
      [0, 1, 2].map((cut) => sound.slice(0, at) + patch + sound.slice(at + cut)),
    ))
      expect(scan(text) !== 'unread', text).toBe(isContainer(text));
  }
});

test('long containers and repeated keys read as usual, and a deferred value can be replaced', () => {
  const wide = JSON.stringify(Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`k${index}`, index])));
  const text = `{"a": {"b": {"c": ${wide}, "d": ${wide}, "d": 1, "e": 2, "e": ${wide}}}, "list": [${Array(500).fill('"}"')}]}`;
  const value = parse(text);
  expect(value).toEqual(JSON.parse(text));
  expect(value.a.b.c).toBe(value.a.b.c);
  value.a.b.c = { new: true };
  expect(value.a.b.c).toEqual({ new: true });
});

test('nesting is refused one level past the limit', () => {
  expect(scan('{"a": [["]"]]}', 3)).toEqual([]);
  expect(scan('{"a": [[{}]]}', 3)).toBe('too deep');
});
