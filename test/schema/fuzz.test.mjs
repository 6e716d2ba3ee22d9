import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HandleSealer } from '../../src/calls/handles.ts';
import { compileExpression } from '../../src/mapping/expression.ts';
import { fillTemplate, matchUri } from '../../src/mapping/placeholders.ts';
import { Rpc2McpError } from '../../src/model/errors.ts';
import { ANY_DEPTH, EACH, parsePath, pathToString } from '../../src/model/field-path.ts';
import { matchesGlob } from '../../src/model/patterns.ts';
import { boolean, inPath, inQuery, integer, listOf, load, object, refTo, string } from '../support/spec.mjs';

const seeded = (numRuns) => ({ seed: 20261225, numRuns });
const textOf = (...pieces) =>
  fc
    .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: 'binary', maxLength: 1 })), { maxLength: 12 })
    .map((parts) => parts.join(''));

/** The outcome, or nothing if it threw one of our own errors. */
function attempt(work) {
  try {
    return work();
  } catch (error) {
    expect(error).toBeInstanceOf(Rpc2McpError);
  }
}

test('a field path is read or refused, and survives being written', () => {
  fc.assert(
    fc.property(textOf('.', '[', ']', '"', "'", '\\', '**', '0', 'body', '[]'), (text) => {
      const path = attempt(() => parsePath(text));
      if (path) expect(parsePath(pathToString(path))).toEqual(path);
    }),
    seeded(3000),
  );
  const steps = fc.array(fc.oneof(fc.string(), fc.nat(9), fc.constantFrom(EACH, ANY_DEPTH, '**')), { minLength: 1 });
  fc.assert(
    fc.property(steps, (path) => void expect(parsePath(pathToString(path))).toEqual(path)),
    seeded(1000),
  );
});

test('a glob agrees with a regular expression', () => {
  const over = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 7 }).map((parts) => parts.join(''));
  fc.assert(
    fc.property(over('a', 'b', '/', '*'), over('a', 'b', '/'), (glob, text) => {
      const source = glob.replace(/\*+/g, (stars) => (stars.length > 1 ? '.*' : '[^/]*'));
      expect(matchesGlob(glob, text, true)).toBe(new RegExp(`^${source}$`).test(text));
    }),
    seeded(5000),
  );
  expect(matchesGlob(`${'a*'.repeat(50)}b`, 'a'.repeat(500))).toBe(false);
});

test('a URI template gives back the values that filled it, and never throws', () => {
  fc.assert(
    fc.property(fc.string({ minLength: 1 }), fc.string({ minLength: 1 }), (a, b) => {
      const uri = fillTemplate('x://{a}/in/{b}.json', (name) => encodeURIComponent({ a, b }[name]));
      expect(matchUri('x://{a}/in/{b}.json', uri)).toEqual({ a, b });
    }),
    seeded(500),
  );
  const odd = textOf('{a}', '{+b}', '{', '}', '/', '%', '%E0');
  fc.assert(
    fc.property(
      odd,
      odd,
      (template, uri) => void expect(['object', 'undefined']).toContain(typeof matchUri(template, uri)),
    ),
    seeded(2000),
  );
});

test('an expression is compiled or refused, and runs or fails with our error', () => {
  fc.assert(
    fc.property(
      textOf(
        'a',
        '.',
        '[',
        ']',
        '?',
        '==',
        '0',
        '`',
        "'",
        '"',
        'length(',
        ')',
        '|',
        '*',
        '{',
        '}',
        ':',
        'constructor',
        '__proto__',
      ),
      (source) => {
        const found = attempt(() => compileExpression(source, 'key', 'file:1', []).evaluate({ a: [{ a: 1 }] }));
        expect(typeof found).not.toBe('function');
      },
    ),
    seeded(3000),
  );
});

test('a handle that is changed in any way is refused', () => {
  const handles = new HandleSealer(() => 'secret', 60_000);
  const handle = handles.seal('handle', 'ann', { job: 1 });
  expect(handles.open('handle', 'ann', handle)).toEqual({ job: 1 });
  expect(() => handles.open('page_cursor', 'ann', handle)).toThrow('not valid');
  fc.assert(
    fc.property(fc.nat(handle.length), fc.nat(3), textOf('A', '_', '='), (at, removed, added) => {
      const changed = handle.slice(0, at) + added + handle.slice(at + removed);
      fc.pre(changed.trim() !== handle);
      expect(() => handles.open('handle', 'ann', changed)).toThrow('not valid');
    }),
    seeded(1000),
  );
});

test('any arguments end in a result or a refusal, and touch no prototype', async () => {
  const schemas = {
    Node: object({
      n: integer,
      next: refTo('Node'),
      tags: listOf(string),
      free: { type: 'object' },
      any: {},
      pick: { oneOf: [object({ 'a!': boolean }), listOf(object({ b: string })), string] },
      secret: string,
      when: string,
    }),
  };
  const operations = {
    run: {
      route: 'POST /n/{id}',
      parameters: [inPath('id'), inQuery('q', listOf(string)), { in: 'header', name: 'h', schema: {} }],
      body: refTo('Node'),
    },
  };
  const tool = {
    hide: ['body.secret'],
    encode: { 'body.**.when': { date: 'epoch-millis' } },
    fixed: { 'body.free.by': 'bot' },
  };
  const { call, requests } = await load({ operations, schemas, tool });
  const key = fc.constantFrom(
    '__proto__',
    'constructor',
    'prototype',
    'toString',
    'n',
    'next',
    'tags',
    'free',
    'any',
    'pick',
    'pick_a',
    'q',
    'h',
    'body',
    'secret',
    'when',
    '',
  );
  const { value, entries } = fc.letrec((tie) => ({
    entries: fc.array(fc.tuple(key, tie('value')), { maxLength: 2 }).map(Object.fromEntries),
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        null,
        '',
        1,
        -0.5,
        1e308,
        true,
        'x',
        '\ud800',
        '1e999',
        '{"__proto__":{"polluted":1}}',
        '2026-01-02',
      ),
      tie('entries'),
      fc.array(tie('value'), { maxLength: 2 }),
    ),
  }));
  const property = fc.asyncProperty(
    entries,
    fc.oneof({ arbitrary: fc.constant('1'), weight: 9 }, value),
    async (args, id) => {
      expect(['ok', 'refused']).toContain((await call({ ...args, id })).status);
    },
  );
  await fc.assert(property, seeded(1500));
  expect({}.polluted).toBeUndefined();
  expect(requests.length).toBeGreaterThan(200);
  expect(
    requests.filter(({ text }) => Object.hasOwn(JSON.parse(text), 'secret') || JSON.parse(text).free.by !== 'bot'),
  ).toEqual([]);
});
