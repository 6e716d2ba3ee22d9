// Schemas as real generators write them.
import { describe, expect, test } from 'vitest';
import { inQuery, integer, listOf, load, loadBody, object, refTo, string } from '../support/spec.mjs';

describe('a character class', () => {
  test.each([
    ['^[a-z[\\]]+$', '^[a-z\\[\\]]+$'],
    ['^[^[]\\[[0-9]$', '^[^\\[]\\[[0-9]$'],
    ['^[+--a]+$', undefined],
    ['^[a&&b]+$', undefined],
  ])('%s is published as %s, and enforced', async (pattern, published) => {
    const { schema, refusal } = await loadBody(object({ tag: { ...string, pattern } }));
    expect(schema.properties.tag.pattern).toBe(published);
    expect(await refusal({ tag: '???' })).toMatch(/tag/);
  });

  test("inside another, as in Java, is left to the service's engine", async () => {
    const { schema, sent } = await loadBody(object({ tag: { ...string, pattern: '^[a-z[0-9]]+$' } }));
    expect([schema.properties.tag, await sent({ tag: 'a1' })]).toEqual([string, { tag: 'a1' }]);
  });
});

describe('numbers', () => {
  test('a format alone gives the type', async () => {
    const formats = { price: 'decimal', size: 'long', ratio: 'float64', every: 'interval' };
    const fields = Object.fromEntries(Object.entries(formats).map(([name, format]) => [name, { format }]));
    const { schema, sent } = await loadBody(object(fields));
    expect(Object.values(schema.properties).map(({ type }) => type)).toEqual(['number', 'integer', 'number', 'string']);
    expect(await sent({ price: 19.9 })).toEqual({ price: 19.9 });
    expect(await sent({ price: '0.12345678901234567891' })).toEqual({ price: '0.12345678901234567891' });
  });

  test('one that ASP.NET Core also reads from text is a number', async () => {
    const { schema, sent } = await loadBody(
      object({
        count: { type: ['integer', 'string'], format: 'int32', pattern: '^-?(?:0|[1-9]\\d*)$' },
        cost: { type: ['null', 'number', 'string'], format: 'double', pattern: '^-?(?:0|[1-9]\\d*)(?:\\.\\d+)?$' },
      }),
    );
    expect(schema.properties).toEqual({ count: integer, cost: { type: 'number', description: 'Also takes null.' } });
    expect(await sent({ count: '3', cost: 2.5 })).toEqual({ count: 3, cost: 2.5 });
    expect(await sent({ cost: '1234567890123456.78' })).toEqual({ cost: '1234567890123456.78' });
  });
});

test('a list of texts or of token lists is published as a list of texts, and takes both', async () => {
  const one = { anyOf: [listOf(integer), string] };
  const { schema, sent } = await loadBody(object({ input: { anyOf: [one, listOf(one)] } }));
  expect(schema.properties.input).toMatchObject({ type: 'array', items: string });
  for (const input of ['a', ['a', 'b'], [1, 2], [[1], [2]]]) expect(await sent({ input })).toEqual({ input });
});

test.each(['merge-patch', 'strategic-merge-patch'])('a %s requires fields only inside lists', async (kind) => {
  const site = object({ 'city!': string, 'zip!': string });
  const schemas = { Shop: object({ 'name!': string, 'site!': site, depots: listOf(site), owner: refTo('Shop') }) };
  const requestBody = { content: { [`application/${kind}+json`]: { schema: refTo('Shop') } } };
  const operations = { run: { route: 'PATCH /shop', requestBody }, create: { body: refTo('Shop') } };
  const { schema, sent, refusal } = await load({ operations, schemas });
  expect(schema.required).toBeUndefined();
  expect(await sent({ site_zip: '1', owner: { name: 'A' } })).toEqual({ site: { zip: '1' }, owner: { name: 'A' } });
  expect(await sent({ name: 'B' })).toEqual({ name: 'B' });
  expect(await refusal({ depots: [{ zip: '1' }] })).toMatch(/city/);
  expect(await refusal({ name: 'B' }, { name: 'create' })).toMatch(/site_city/);
});

describe('a fixed field in a recursive type', () => {
  const loadWith = (fields) =>
    loadBody(refTo('Unit'), {
      schemas: { Unit: object({ ...fields, tenant: string, parent: refTo('Unit') }) },
      tool: { fixed: { 'body.parent.tenant': 'acme' } },
    });

  test('leaves its parent optional', async () => {
    const { schema, sent } = await loadWith({ name: string });
    expect(schema.required).toBeUndefined();
    expect(await sent({})).toEqual({ parent: { tenant: 'acme' } });
    expect(await sent({ parent: { name: 'A' } })).toEqual({ parent: { name: 'A', tenant: 'acme' } });
  });

  test('asks for a parent that needs more', async () => {
    expect((await loadWith({ 'name!': string })).schema.required).toEqual(['name', 'parent']);
  });
});

test('a field under a parent in another script names the parent', async () => {
  const person = object({ 电话: string, id: string });
  const { schema } = await loadBody(object({ 买方: person, 收件人: person }));
  expect(Object.values(schema.properties).map(({ description }) => description)).toEqual([
    '买方.电话',
    '买方.id',
    '收件人.电话',
    '收件人.id',
  ]);
});

test('signs become words where only they tell fields apart', async () => {
  const names = ['tag', 'tag[]', 'Sent', 'Sent<', 'Sent>=', '$top', 'ids[]'];
  const operations = { run: { route: 'GET /run', parameters: names.map((name) => inQuery(name)) } };
  const { schema, call, requests } = await load({ operations });
  expect(Object.keys(schema.properties)).toEqual(['tag', 'tag_list', 'Sent', 'Sent_lt', 'Sent_gte', 'top', 'ids']);
  await call({ tag_list: 'a', Sent_gte: 'b' });
  expect(decodeURIComponent(requests[0].url)).toBe('/run?tag[]=a&Sent>==b');
});
