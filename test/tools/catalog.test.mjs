import { describe, expect, test } from 'vitest';
import { boolean, inPath, integer, listOf, load, loadBody, object, string } from '../support/spec.mjs';

const operations = {
  listOrders: { route: 'GET /orders', summary: 'List orders' },
  getOrder: { route: 'GET /orders/{id}', summary: 'Get an order', parameters: [inPath('id')] },
  refundOrder: { summary: 'Refund an order', body: object({ 'id!': string, reason: { enum: ['late', 'broken'] } }) },
};
const namesOf = (tools) => tools.map(({ name }) => name);

describe('search mode', () => {
  test('auto switches above 80 tools', async () => {
    const many = (count) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`op${i}`, {}]));
    expect((await load({ operations: many(80) })).tools).toHaveLength(80);
    expect(namesOf((await load({ operations: many(81) })).tools)).toEqual([
      'search_tools',
      'describe_tool',
      'call_tool',
      'call_read_tool',
    ]);
  });

  test('a hit has enough to make the call', async () => {
    const { call, requests } = await load({ operations, options: { discovery: 'search' } });
    const [hit] = (await call({ query: 'refund an order' }, { name: 'search_tools' })).json().tools;
    expect(hit).toEqual({
      name: 'refund_order',
      description: 'Refund an order',
      readOnly: false,
      arguments: 'id: string, reason?: late|broken',
    });
    expect((await call({ name: hit.name, arguments: { id: 'A' } }, { name: 'call_read_tool' })).text).toContain(
      'not read-only',
    );
    expect(await call({ name: hit.name, arguments: '{"id":"A"}' }, { name: 'call_tool' })).toMatchObject({
      status: 'ok',
      tool: 'refund_order',
    });
    expect(requests.map(({ text }) => text)).toEqual(['{"id":"A"}']);
  });
});

describe('toolsets', () => {
  const config = {
    toolsets: {
      support: {
        include: ['*order*'],
        exclude: ['list_*'],
        readOnly: true,
        allow: "contains(caller.groups, 'support')",
      },
    },
  };
  const mapping = { resources: { 'orders://all': 'list_orders', 'orders://one/{id}': 'get_order' } };

  test('a tool outside cannot be listed, found, described, called or read', async () => {
    const { project, call, requests } = await load({ operations, config, mapping });
    const support = project.endpoint('support');
    const inside = (name, args) => call(args, { name, toolset: 'support' });
    expect(namesOf(await support.listTools())).toEqual(['get_order', 'read_result']);
    expect(namesOf((await inside('search_tools', { query: 'refund order' })).json().tools)).toEqual(['get_order']);
    for (const name of ['describe_tool', 'call_tool'])
      expect((await inside(name, { name: 'refund_order' })).text).toMatch(/^There is no tool refund_order/);
    await expect(inside('list_orders', {})).rejects.toThrow('There is no tool');
    await expect(support.readResource('orders://all', {})).rejects.toThrow('There is no resource');
    expect(requests).toEqual([]);
    expect(await support.readResource('orders://one/a%2Fb', {})).toEqual([
      { uri: 'orders://one/a%2Fb', mimeType: 'application/json', text: '{"ok":true}' },
    ]);
    expect(requests[0].url).toBe('/orders/a%2Fb');
  });

  test('allow lets in only callers for whom it holds', async () => {
    const support = (await load({ operations, config })).project.endpoint('support');
    expect(
      [{ groups: ['support'] }, { groups: ['sales'] }, {}, undefined].map((caller) => support.allows(caller)),
    ).toEqual([true, false, false, false]);
  });
});

describe('profiles', () => {
  const body = object({
    'title!': { ...string, maxLength: 9 },
    due: { type: ['string', 'null'] },
    size: { ...integer, enum: [1, 2] },
    price: { type: 'number', exclusiveMinimum: 0 },
    labels: { type: 'object', additionalProperties: string },
    owner: { ...object({ name: string }), nullable: true },
    lines: listOf(object({ done: { ...boolean, nullable: true } })),
  });
  const under = (profile) => loadBody(body, { operation: { route: 'PATCH /t' }, options: { profile } });

  test('under openai-strict, null pads and only set_null clears', async () => {
    const { schema, sent, refusal } = await under('openai-strict');
    for (const scope of [schema, schema.properties.lines.items])
      expect(scope).toMatchObject({ required: Object.keys(scope.properties), additionalProperties: false });
    const padded = { ...Object.fromEntries(schema.required.map((name) => [name, null])), title: 'T' };
    expect(await sent({ ...padded, labels: '{"a":"b"}', lines: [{ done: null, set_null: null }] })).toEqual({
      title: 'T',
      labels: { a: 'b' },
      lines: [{}],
    });
    expect(await sent({ ...padded, set_null: ['due', 'owner'] })).toEqual({ title: 'T', due: null, owner: null });
    expect(await refusal({ ...padded, set_null: ['size'] })).toContain('set_null');
  });

  test('under gemini, what the dialect lacks is said in words and still enforced', async () => {
    const { schema, sent, refusal } = await under('gemini');
    expect(schema.properties.size).toEqual({ type: 'integer', description: '(enum: [1,2])' });
    expect(JSON.stringify(schema)).not.toMatch(/"(exclusiveMinimum|additionalProperties)"|"type":"null"/);
    expect(await sent({ title: 'T', labels: '{"a":"b"}', owner: 'null' })).toEqual({
      title: 'T',
      labels: { a: 'b' },
      owner: null,
    });
    expect(await refusal({ title: 'T', price: 0 })).toContain('price: expected more than 0');
  });
});
