import { expect, test } from 'vitest';
import { inQuery, integer, listOf, loadBody, object, string } from '../support/spec.mjs';

const published = async (field, name = 'f') => (await loadBody(object({ [name]: field }))).schema.properties[name];
const mapOf = (values) => ({ type: 'object', additionalProperties: values });
const tag = (value) => ({ ...string, enum: [value] });

test.each([
  { enum: [0, 1], 'x-enumNames': ['Draft', 'Paid'] },
  { enum: [0, 1], 'x-enum-varnames': ['Draft', 'Paid'] },
  { enum: [0, 1], 'x-apifox': { enumDescriptions: { 0: 'Draft', 1: 'Paid' } } },
  { enum: [0, 1], 'x-enumDescriptions': { 1: 'Paid', 0: 'Draft' } },
  {
    enum: [0, 1],
    'x-ms-enum': {
      values: [
        { value: 1, name: 'Paid' },
        { value: 0, name: 'Draft' },
      ],
    },
  },
  {
    oneOf: [
      { const: 0, title: 'Draft' },
      { const: 1, title: 'Paid' },
    ],
  },
])('the meanings of an enum are told: %j', async (keywords) => {
  expect(await published({ ...integer, ...keywords })).toEqual({
    ...integer,
    enum: [0, 1],
    description: '0 = Draft; 1 = Paid.',
  });
});

test('names that repeat their values are left out, and an enum on a list is told of its items', async () => {
  expect(await published({ enum: ['open', 'done'], 'x-enum-varnames': ['StateOpen', 'StateDone'] })).toEqual({
    ...string,
    enum: ['open', 'done'],
  });
  expect((await published({ ...listOf(string), enum: ['open', 'done'] })).description).toBe(
    'Each item is one of: open; done.',
  );
});

test('a credential in a default or example is not published', async () => {
  expect(await published({ ...string, default: 'abc', example: 'def' }, 'api_key')).toEqual(string);
  expect(await published({ ...string, example: 'Bearer 4417abcdefgh' })).toEqual(string);
  expect(await published({ type: 'object', example: { password: 'x' } })).toEqual({ type: 'object' });
  expect(await published({ ...integer, default: 30 }, 'session_timeout')).toEqual({ ...integer, default: 30 });
});

test.each([
  ['^\\p{L}+$', false],
  ['^(?!1)\\w+$', false],
  ['^(a)\\1$', false],
  ['^(?:[a-z]\\d){1,9}$', true],
])('the pattern %s is enforced; published: %s', async (pattern, isPublished) => {
  const { schema, refusal } = await loadBody(object({ f: { ...string, pattern } }));
  expect(schema.properties.f.pattern).toBe(isPublished ? pattern : undefined);
  expect(await refusal({ f: '1' })).toContain(pattern);
});

test('a shortened description keeps its unit', async () => {
  const description = `How long to wait. ${'It matters little. '.repeat(60)}It is given in milliseconds. Zero is fine.`;
  const { schema } = await loadBody(
    object(Object.fromEntries([...'abcde'].map((name) => [name, { ...integer, description }]))),
  );
  expect(schema.properties.a.description).toBe('How long to wait. It is given in milliseconds.');
});

test("a variant's fields name their tag, in descriptions and errors", async () => {
  const closed = (fields) => object(fields, { additionalProperties: false });
  const { schema, refusal } = await loadBody({
    oneOf: [
      object({ 'kind!': tag('card'), 'last4!': string, config: closed({ cvc: string }) }),
      object({ 'kind!': tag('bank'), 'iban!': string, config: closed({ bic: string }) }),
    ],
  });
  expect(schema.properties.config_bic.description).toBe('Only when kind is bank.');
  const text = await refusal({ kind: 'card', iban: 'X', config_bic: 'Y' });
  expect(text).toContain('last4: is required when kind is card');
  expect(text).toContain('iban: cannot be given here, only when kind is bank');
  expect(text).toContain('config_bic: cannot be given here, only when kind is bank');
});

test('a tag that the mapping renames goes by its new name', async () => {
  const variants = [object({ 'kind!': tag('card'), last4: string }), object({ 'kind!': tag('bank'), iban: string })];
  const { schema } = await loadBody(object({ pay: { oneOf: variants } }), {
    tool: { args: { method: 'body.pay.kind' } },
  });
  expect(schema.properties.pay_iban.description).toBe('Only when method is bank.');
});

test('a sketch without room for all names the large, described and example-bearing fields first', async () => {
  const plain = (prefix, count) =>
    Object.fromEntries(Array.from({ length: count }, (_, at) => [`${prefix}${at}`, string]));
  const job = object({
    ...plain('Attribute', 120),
    Region: { ...string, description: 'Where it runs.' },
    Schedule: { ...string, example: 'daily' },
    TaskGroups: listOf(object(plain('Part', 20))),
  });
  const { schema } = await loadBody(object({ job, note: string }), { tool: { maxArgs: 2 } });
  expect(schema.properties.job.description).toMatch(/^Fields: TaskGroups\[\]\{.*\}, Schedule, Region, Attribute0/);
});

test('a sketch shows maps and lists as they nest, required fields first, with short enums', async () => {
  const port = object({ protocol: { enum: ['TCP', 'UDP'] }, 'number!': integer });
  const spec = object({ labels: mapOf(string), byHost: mapOf(listOf(port)), a: string, b: string });
  const { schema } = await loadBody(object({ spec, routes: mapOf(listOf(port)) }), { tool: { maxArgs: 2 } });
  expect(schema.properties.spec.description).toBe(
    'Fields: labels{<key>: …}, byHost{<key>: [{number*, protocol(TCP|UDP)}]}, a, b',
  );
  expect(schema.properties.routes.description).toBe('Form: {<key>: [{number*, protocol(TCP|UDP)}]}');
});

test('a partly folded object says what its siblings give, and does not demand it again', async () => {
  const body = object({ 'spec!': object({ 'image!': string, a: string, b: string, c: string }) });
  const operation = {
    requestBody: { required: true, content: { 'application/json': { schema: body } } },
    parameters: [inQuery('q')],
  };
  const { schema, call } = await loadBody(undefined, { operation, tool: { maxArgs: 2 } });
  expect(schema.properties.spec.description).toBe('The spec_* arguments give image. More fields: a, b, c');
  const described = (await call({ name: 'run', argument: 'spec' }, { name: 'describe_tool' })).json().schema;
  expect(described.required).toBeUndefined();
  expect(described.properties.image.description).toBe('Also set by spec_image; give it once.');
});
