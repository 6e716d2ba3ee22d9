import Ajv from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { complete } from '../../src/schema/complete.ts';
import { Conformer } from '../../src/schema/conform.ts';
import { flatten } from '../../src/schema/flatten.ts';
import { Normaliser } from '../../src/schema/normalise.ts';
import { argumentsFromProfile, schemaForProfile } from '../../src/schema/profiles.ts';
import { rebuild } from '../../src/schema/rebuild.ts';
import { portableFaults } from '../support/portable.mjs';

// A sample is a schema with a generator of the values that fit it. Few keys make names collide often.
const keys = fc.constantFrom(
  'id',
  'a',
  'b',
  'a_b',
  'a.b',
  'A-b',
  'body',
  'body_id',
  '$top',
  '名',
  '1st',
  'constructor',
);
const plain = (value) => JSON.parse(JSON.stringify(value));

const scalar = fc.constantFrom(
  { schema: { type: 'string' }, value: fc.constantFrom('', 'x', '5', 'true', '{"a":1}', 'null') },
  { schema: { type: 'integer', minimum: 0 }, value: fc.nat(9) },
  { schema: { type: 'boolean' }, value: fc.boolean() },
  { schema: { type: 'string', enum: ['on', 'off'] }, value: fc.constantFrom('on', 'off') },
  { schema: { type: ['number', 'null'] }, value: fc.constantFrom(null, 1.5, 2) },
  { schema: { const: 'fixed' }, value: fc.constant('fixed') },
);

function objectOf(fields) {
  const required = fields.filter(([, , isRequired]) => isRequired).map(([key]) => key);
  return {
    schema: {
      type: 'object',
      properties: Object.fromEntries(fields.map(([key, { schema }]) => [key, schema])),
      required,
    },
    value: fc.record(Object.fromEntries(fields.map(([key, { value }]) => [key, value])), { requiredKeys: required }),
  };
}

const fieldsOf = (sample) =>
  fc.uniqueArray(fc.tuple(keys, sample, fc.boolean()), { minLength: 1, maxLength: 4, selector: ([key]) => key });
const tagged = (tag, fields) =>
  objectOf([['kind', { schema: { const: tag }, value: fc.constant(tag) }, true], ...fields]);
const anyOf = (keyword, ...variants) => ({
  schema: { [keyword]: variants.map(({ schema }) => schema) },
  value: fc.oneof(...variants.map(({ value }) => value)),
});

const { object } = fc.letrec((tie) => ({
  any: fc.oneof(
    { maxDepth: 3, depthIdentifier: 'schema' },
    { arbitrary: scalar, weight: 2 },
    { arbitrary: tie('object'), weight: 2 },
    tie('other'),
  ),
  object: fieldsOf(tie('any')).map(objectOf),
  other: fc.oneof(
    tie('any').map(({ schema, value }) => ({
      schema: { type: 'array', items: schema },
      value: fc.array(value, { maxLength: 2 }),
    })),
    tie('any').map(({ schema, value }) => ({
      schema: { type: 'object', additionalProperties: schema },
      value: fc.dictionary(keys, value, { maxKeys: 2 }),
    })),
    fc
      .tuple(fieldsOf(tie('any')), fieldsOf(tie('any')))
      .map(([x, y]) => anyOf('oneOf', tagged('x', x), tagged('y', y))),
    tie('object').map((structure) => anyOf('anyOf', structure, { schema: { type: 'integer' }, value: fc.nat(9) })),
    fieldsOf(tie('any')).map((fields) => ({
      ...objectOf(fields),
      schema: { allOf: fields.map((field) => objectOf([field]).schema) },
    })),
  ),
}));

const cases = fc
  .tuple(fieldsOf(scalar).map(objectOf), object, fc.constantFrom(3, 8, 40))
  .chain(([query, body, maxArgs]) => {
    const { schema, value } = objectOf([
      ['query', query, true],
      ['body', body, true],
    ]);
    return fc.record({ schema: fc.constant(schema), request: value.map(plain), maxArgs: fc.constant(maxArgs) });
  });

const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
const at = (value, path) =>
  path.reduce((inner, key) => (isObject(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined), value);
const isBelow = (path, prefix) => path.length > prefix.length && prefix.every((key, i) => key === path[i]);

/** A nested value as a model writes it: flat wherever there is an argument, and the rest of a folded object nested. */
function toFlat(scope, value) {
  const args = {};
  const inside = (item, { scope: inner, listDepth }) =>
    listDepth > 0 && Array.isArray(item)
      ? item.map((each) => inside(each, { scope: inner, listDepth: listDepth - 1 }))
      : isObject(item) && listDepth === 0
        ? toFlat(inner, item)
        : item;
  for (const {
    name,
    paths: [path],
    form,
    inner,
  } of scope.bindings) {
    const field = at(value, path);
    if (field === undefined) continue;
    const taken = scope.bindings
      .filter(({ paths }) => isBelow(paths[0], path))
      .map(({ paths }) => paths[0][path.length]);
    if (!isObject(field) || (taken.length === 0 && form !== 'alternative'))
      args[name] = inner ? inside(field, inner) : field;
    else {
      const rest = Object.entries(field).filter(([key]) => !taken.includes(key));
      if (rest.length > 0 || Object.keys(field).length === 0) args[name] = Object.fromEntries(rest);
    }
  }
  return args;
}

function rebuilt(shape, scope, args) {
  const conformer = new Conformer();
  const complaints = [];
  const { value, issues } = conformer.check(complete(rebuild(scope, args, conformer, complaints), shape), shape);
  return { value, faults: [...complaints, ...issues] };
}

/** An optional object that holds nothing but constants, or nothing, has no flat argument to give. */
function hasSilentObject(scope, value) {
  const isSilent = ({ path }) =>
    path.length > 0 &&
    isObject(at(value, path)) &&
    !scope.bindings.some(
      ({ paths: [own] }) => (isBelow(own, path) || String(own) === String(path)) && at(value, own) !== undefined,
    );
  const isPartlyShown = scope.dissolved[0].open;
  return (
    isPartlyShown ||
    scope.dissolved.some(isSilent) ||
    scope.bindings.some(
      ({ paths, inner }) =>
        inner && [at(value, paths[0])].flat(5).some((item) => isObject(item) && hasSilentObject(inner.scope, item)),
    )
  );
}

const ajv = new Ajv({ strict: false, ownProperties: true });
const run = (check, numRuns = 400) =>
  fc.assert(
    fc.property(cases, ({ schema, request, maxArgs }) => {
      const shape = new Normaliser(() => false).shapeOf(schema);
      check({ request, shape, original: schema, ...flatten(shape, { maxArgs }) });
    }),
    { seed: 20261225, numRuns },
  );

test('a valid request, written as flat arguments, is rebuilt identically', () => {
  run(({ request, shape, scope }) => {
    fc.pre(!hasSilentObject(scope, request));
    expect(rebuilt(shape, scope, toFlat(scope, request))).toEqual({ value: request, faults: [] });
  }, 1500);
});

test('every published schema is portable, with distinct names', () => {
  run(({ schema, scope }) => {
    expect(portableFaults({ name: 'tool', description: 'A tool.', inputSchema: schema })).toEqual([]);
    expect(Object.keys(schema.properties)).toHaveLength(scope.bindings.length);
  });
});

test('a value that Ajv accepts is accepted unchanged, and a damaged one is repaired to fit or refused', () => {
  const damage = (value, seed) =>
    isObject(value)
      ? Object.fromEntries(
          Object.entries(value).map(([key, inner], i) => [
            key,
            i === seed % Object.keys(value).length ? damage(inner, seed + 1) : inner,
          ]),
        )
      : [-1, 'x', '7', [], true][seed % 5];
  let seed = 0;
  run(({ request, shape, original }) => {
    const isValid = ajv.compile(original);
    expect(isValid(request)).toBe(true);
    expect(new Conformer().check(request, shape)).toEqual({ value: request, issues: [] });
    const { value, issues } = new Conformer().check(damage(request, seed++), shape);
    if (issues.length === 0) expect(isValid(value), JSON.stringify(isValid.errors)).toBe(true);
  }, 200);
});

test('a call under openai-strict, padded with nulls, rebuilds the same request', () => {
  const pad = (args, scope, { properties }) => {
    const padded = Object.fromEntries(Object.keys(properties).map((name) => [name, null]));
    const cleared = [];
    for (const [name, value] of Object.entries(args)) {
      const { inner, required } = scope.bindings.find((binding) => binding.name === name);
      const inside = (item, schema) =>
        Array.isArray(item) && schema.items
          ? item.map((each) => inside(each, schema.items))
          : isObject(item) && schema.properties
            ? pad(item, inner.scope, schema)
            : item;
      if (value === null && !required) cleared.push(name);
      else padded[name] = inner ? inside(value, properties[name]) : isObject(value) ? JSON.stringify(value) : value;
    }
    return cleared.length > 0 ? { ...padded, set_null: cleared } : padded;
  };
  run(({ request, shape, scope, schema }) => {
    fc.pre(!hasSilentObject(scope, request));
    const args = pad(toFlat(scope, request), scope, schemaForProfile(schema, scope, 'openai-strict'));
    expect(rebuilt(shape, scope, argumentsFromProfile(args, scope, 'openai-strict'))).toEqual({
      value: request,
      faults: [],
    });
  });
});
