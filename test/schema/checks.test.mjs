import { describe, expect, test } from 'vitest';
import { createCodec } from '../../src/mapping/codecs.ts';
import { readMapping } from '../../src/mapping/read-mapping.ts';
import { Secrets } from '../../src/privacy/secrets.ts';
import { lockedFieldsIn } from '../../src/schema/locked-fields.ts';
import { ANY } from '../../src/schema/shape.ts';
import { folderWith } from '../support/cli.mjs';
import { integer, listOf, load, loadBody, object, string } from '../support/spec.mjs';

const mapOf = (values) => ({ type: 'object', additionalProperties: values });

describe('validation', () => {
  test('int-or-string takes a number, also as text, and a name', async () => {
    const { sent } = await loadBody(object({ ports: listOf({ ...string, format: 'int-or-string' }) }));
    expect(await sent({ ports: [80, '81', 'http', '25%'] })).toEqual({ ports: [80, 81, 'http', '25%'] });
  });

  test('a required body that declares nothing may be left out', async () => {
    const requestBody = { required: true, content: { 'application/json': { schema: { type: 'object' } } } };
    const { schema, sent } = await loadBody(undefined, { operation: { requestBody } });
    expect(schema.required).toBeUndefined();
    expect([await sent({}), await sent({ body: { a: 1 } })]).toEqual([{}, { a: 1 }]);
  });

  test('a keyword that is not checked refuses nothing under not or if', async () => {
    const conditional = JSON.parse('{"if": {"format": "email"}, "then": {"minLength": 9}, "else": {"maxLength": 3}}');
    const { sent, refusal } = await loadBody(
      object({ roles: { ...listOf(string), not: { contains: { const: 'root' } } }, to: { ...string, ...conditional } }),
    );
    expect(await sent({ roles: ['dev'], to: 'ops' })).toEqual({ roles: ['dev'], to: 'ops' });
    expect(await refusal({ to: 'middle' })).toMatch(/to: expected at least 9/);
  });

  test('a value that fits exactly one variant passes', async () => {
    const { sent, refusal } = await loadBody({
      oneOf: [object({ 'a!': integer }), object({ 'b!': integer, 'c!': integer })],
    });
    expect(await sent({ a: 1, b: 2 })).toEqual({ a: 1, b: 2 });
    expect(await refusal({ a: 1, b: 2, c: 3 })).toMatch(/cannot be given together/);
  });

  test("a pattern that overflows the stack is left to the service, unless it is a mapping's", async () => {
    const pattern = '^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$';
    const content = Buffer.alloc(8e6, 7).toString('base64');
    const own = await loadBody(object({ content: { ...string, pattern } }));
    expect((await own.sent({ content })).content.length).toBe(content.length);
    const mapped = await loadBody(object({ content: string }), {
      tool: { args: { content: { to: 'body.content', pattern } } },
    });
    expect(await mapped.refusal({ content })).toMatch(/content: expected text that matches/);
  });
});

test.each([
  { doc: { user: {}, USER: { Role: 'admin' } } },
  { doc: { user: { ro_le: 'admin' } } },
  { doc: { User: '{"role":"admin"}' } },
  { doc: { User: [{ role: 'admin' }] } },
  { doc: { uſer: { role: 'admin' } } },
  { doc: { 'user[role]': 'admin' } },
  { doc: { 'user.role': 'admin' } },
])('no second spelling sets a hidden field: %j', async (args) => {
  const user = object({ role: string }, { additionalProperties: true });
  const body = object({ doc: object({ user }, { additionalProperties: true }) });
  const { refusal } = await loadBody(body, { tool: { hide: ['body.doc.user.role'] } });
  expect(await refusal(args)).toMatch(/cannot be set by the caller/);
});

test('one value in place of a list counts as its first item', () => {
  expect(lockedFieldsIn({ body: { tags: 'admin' } }, ANY, [['body', 'tags', 0]])).toEqual([['body', 'tags']]);
});

describe('* in a codec path', () => {
  test('is every value of a map, both ways', async () => {
    const { schema, call, requests } = await loadBody(
      object({ data: mapOf({ ...string, format: 'byte' }), jobs: mapOf(object({ at: integer })) }),
      {
        tool: {
          encode: { 'body.data.*': 'base64', 'body.jobs.*.at': { date: 'epoch-seconds' } },
          result: { decode: { 'data.*': 'base64' } },
        },
        answer: ({ text }) => ({ body: text }),
      },
    );
    const { json } = await call({ data: { a: 'x y', b: 'é' }, jobs: { j: { at: '1970-01-02' } } });
    expect(schema.properties.data).toEqual(mapOf(string));
    expect(JSON.parse(requests[0].text)).toEqual({ data: { a: 'eCB5', b: 'w6k=' }, jobs: { j: { at: 86_400 } } });
    expect(json().data).toEqual({ a: 'x y', b: 'é' });
  });

  test.each([
    [object({ '*': string }, { additionalProperties: true }), 'body.acl.*'],
    [mapOf(string), 'body.acl["*"]'],
  ])('is one key where it is declared or quoted', async (acl, path) => {
    const { sent } = await loadBody(object({ acl }), { tool: { encode: { [path]: 'base64' } } });
    expect(await sent({ acl: { '*': 'x y', b: 'x y' } })).toEqual({ acl: { '*': 'eCB5', b: 'x y' } });
  });

  test('is an error on what is no map', async () => {
    const operations = { run: { body: object({ tags: listOf(string) }) } };
    await expect(load({ operations, tool: { encode: { 'body.tags.*': 'base64' } } })).rejects.toThrow(/is not a map/);
  });
});

test.each([
  ['dd-MMM-yy', 'UTC', '2026-03-05', '05-Mar-26'],
  ["yyyy-MM-ddTHH:mm:ss.SSS'Z'", 'UTC', '2026-03-05T01:02:03.004Z', '2026-03-05T01:02:03.004Z'],
  ['yyyy-MM-ddTHH:mm:ssXXX', 'UTC', '2026-03-05T01:02:03Z', '2026-03-05T01:02:03Z'],
  ['yyyyMMddHHmmssZ', '+08:00', '2026-03-05T01:02:03+08:00', '20260305010203+0800'],
  ['yyyy年MM月dd日 HH:mm', 'Europe/Oslo', '2026-10-25T02:30:00+02:00', '2026年10月25日 02:30'],
])('the date pattern %s', (date, zone, iso, wire) => {
  const codec = createCodec({ date, zone });
  expect([codec.encode(iso, false), codec.decode(wire)]).toEqual([wire, iso]);
});

describe('a mapping as people paste it', () => {
  const clean = 'version: 1\ntools:\n  run:\n    description: Prix\u00a0= 5\u00a0€\n    hide:\n      - body.a\n';
  const read = (text) => readMapping(`${folderWith({ 'm.yaml': text })}/m.yaml`, { variables: {} }, new Secrets());

  test('CR line ends, and a non-breaking space inside text, are read', async () => {
    const { tools } = await read(clean.replaceAll('\n', '\r'));
    expect(tools[0].rules).toMatchObject({ description: 'Prix\u00a0= 5\u00a0€', hide: [{ path: ['body', 'a'] }] });
  });

  test.each([
    [`\`\`\`yaml\n${clean}\`\`\`\n`, /m\.yaml:1.*Markdown code fence/],
    [clean.replace('  run', '\u00a0\u00a0run'), /m\.yaml:3.*non-breaking space/],
    [`${clean}    result: { select: a\u00a0|| b }\n`, /m\.yaml:7.*non-breaking space/],
    [clean.replace(': 1', ':\u00a01'), /m\.yaml:1.*non-breaking space/],
    [clean.replace('- ', '-\u00a0'), /m\.yaml:6.*non-breaking space/],
  ])('the cause is named: %#', (text, message) => expect(read(text)).rejects.toThrow(message));
});
