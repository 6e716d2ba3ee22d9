import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EACH } from '../../src/model/field-path.ts';
import { allBindings } from '../../src/schema/binding.ts';
import { itemsOf } from '../../src/schema/branch.ts';
import { Conformer } from '../../src/schema/conform.ts';
import { fieldNamed, unlistedField } from '../../src/schema/field-names.ts';
import { flatten } from '../../src/schema/flatten.ts';
import { Normaliser } from '../../src/schema/normalise.ts';
import { outlineOf } from '../../src/schema/outline.ts';
import { rebuild } from '../../src/schema/rebuild.ts';
import { inQuery, integer, listOf, load, loadBody, object, string } from '../support/spec.mjs';

/**
 * The field that an argument's name reaches, whether it is listed or not; `undefined` if the name is not accepted.
 * The name is dotted as in `allBindings`, such as `lines[].product_sku`.
 */
function fieldReachedBy(scope, name) {
  let inside = scope;
  let shape;
  const path = [];
  for (const step of name.split('.')) {
    const [own = '', ...lists] = step.split('[]');
    const root = inside?.dissolved[0];
    const binding = inside?.bindings.find((each) => each.name === own);
    const group = inside?.dissolved.findLast((each) => each.name === own && own !== '');
    const found = binding
      ? { path: binding.paths[0], shape: binding.shape }
      : (group ?? (inside && root ? unlistedField(inside, root, own) : shape && fieldNamed(shape, own)));
    if (!found) return undefined;
    path.push(...found.path, ...lists.map(() => EACH));
    shape = lists.reduce((list) => itemsOf(outlineOf(list)), found.shape);
    inside = binding?.inner?.scope;
  }
  return path;
}

const KEYS = [
  'id',
  'name',
  'zip-code',
  '$top',
  '2fa',
  '姓名',
  'Größe',
  'max_size',
  'aVeryLongNameThatSoonPassesTheLimit',
];
const structure = (depth) =>
  fc
    .dictionary(fc.constantFrom(...KEYS), field(depth - 1), { minKeys: 1, maxKeys: 3, noNullPrototype: true })
    .map((fields) => object(fields));
const field = (depth) =>
  depth <= 0 ? fc.constantFrom(string, integer) : fc.oneof(field(0), structure(depth), structure(depth).map(listOf));

function sampleOf({ type, properties, items }, next) {
  if (type === 'array') return [sampleOf(items, next)];
  if (type !== 'object') return type === 'string' ? `text ${next()}` : next();
  return Object.fromEntries(Object.entries(properties).map(([key, inner]) => [key, sampleOf(inner, next)]));
}

/** A request as the arguments of a scope in which nothing is folded. */
function argumentsFor(request, { bindings }) {
  const entries = bindings.map(({ name, paths: [path], inner }) => {
    const value = path.reduce((parent, step) => parent[step], request);
    return [name, inner ? value.map((item) => argumentsFor(item, inner.scope)) : value];
  });
  return Object.fromEntries(entries);
}

test('under any budget, the names of an unfolded tool and the nested form give the same request', () => {
  const property = fc.property(structure(4), fc.integer({ min: 1, max: 12 }), (body, maxArgs) => {
    const schema = object({ body });
    const input = new Normaliser(() => undefined).shapeOf(schema);
    let count = 0;
    const request = sampleOf(schema, () => ++count);
    const unfolded = flatten(input, { maxArgs: 1000 }).scope;
    const { scope } = flatten(input, { maxArgs });
    for (const args of [argumentsFor(request, unfolded), request.body, request]) {
      const complaints = [];
      expect(rebuild(scope, args, new Conformer(), complaints)).toEqual(request);
      expect(complaints).toEqual([]);
    }
    for (const [name] of allBindings(unfolded)) {
      expect(fieldReachedBy(scope, name)).toBeDefined();
      expect(fieldReachedBy(scope, name)).toEqual(fieldReachedBy(unfolded, name));
    }
  });
  fc.assert(property, { seed: 6, numRuns: 300 });
});

const doc = object({
  meta: object({ a: string, n: integer, any: {} }),
  lines: listOf(object({ item: object({ sku: string }) })),
  c: string,
});
const folded = (tool = {}, more = {}) =>
  loadBody(object({ name: string, doc }), { tool: { maxArgs: 2, ...tool }, ...more });

test('a folded field is repaired as a listed one is, and joins its folded argument', async () => {
  const { schema, sent, refusal, project } = await folded();
  expect(Object.keys(schema.properties)).toEqual(['name', 'doc']);
  expect(await sent({ doc_meta_n: '5', doc_meta_any: '[1]', doc: { c: 'x' }, doc_lines: [{ item_sku: 'T' }] })).toEqual(
    {
      doc: { c: 'x', meta: { n: 5, any: [1] }, lines: [{ item: { sku: 'T' } }] },
    },
  );
  expect(await sent({ name: 'n', doc_meta_n: '', doc_c: null })).toEqual({ name: 'n' });
  expect(await refusal({ doc_c: 'x', doc: { c: 'y' } })).toMatch(/doc_c: cannot be given together with doc/);
  expect(await refusal({ doc_meta_z: 1 })).toMatch(/doc_meta_z: is not an argument/);
  const { scope } = (await project.endpoint().find('run')).flattened;
  expect(fieldReachedBy(scope, 'doc_lines[].item_sku')).toEqual(['body', 'doc', 'lines', EACH, 'item', 'sku']);
  expect(fieldReachedBy(scope, 'doc_meta_z')).toBeUndefined();
});

test('an unlisted name reaches nothing that a mapping took away', async () => {
  expect(await (await folded({ hide: ['body.doc.meta.a'] })).refusal({ doc_meta_a: 'x' })).toMatch(/doc_meta_a/);
  const { refusal } = await folded({ args: { name: 'body.name' }, rest: 'drop' });
  expect(await refusal({ doc_c: 'x' })).toMatch(/doc_c: is not an argument/);
});

test('a parameter answers to its own spelling, and to its name with the location', async () => {
  const parameters = [inQuery('$top', integer), inQuery('page[size]', integer), inQuery('q')];
  const { call, requests } = await load({ operations: { run: { route: 'GET /r', parameters } } });
  await call({ $top: 1, 'page[size]': 2, query_q: 'x' });
  expect(decodeURIComponent(requests[0].url)).toBe('/r?$top=1&page[size]=2&q=x');
});

test('a name in another script is transliterated', async () => {
  const body = object({ 姓名: string, город: string });
  const { schema, sent } = await loadBody(body);
  expect(Object.keys(schema.properties)).toEqual(['XingMing', 'gorod']);
  expect(await sent({ XingMing: '甲', gorod: 'Омск' })).toEqual({ 姓名: '甲', город: 'Омск' });
});

test('a companion is listed outside the budget, and yields its name', () => {
  const body = object({ f: string, f_filename: { ...string, 'x-companion-of': 'f' }, box: object({ a: string }) });
  const listed = (input) =>
    flatten(new Normaliser(() => undefined).shapeOf(object(input)), { maxArgs: 2 }).scope.bindings.map(
      ({ name, paths }) => `${name}=${paths[0].join('.')}`,
    );
  expect(listed({ body })).toEqual(['f=body.f', 'f_filename=body.f_filename', 'box_a=body.box.a']);
  expect(listed({ query: object({ f_filename: string }), body }).join()).not.toContain('body.f_filename');
});
