import { describe, expect, test } from 'vitest';
import { integer, listOf, load, object, string } from '../../support/spec.mjs';
import { loadFiles, serviceWith, specWith } from './support.mjs';

const FORM = 'application/x-www-form-urlencoded';
const MULTIPART = 'multipart/form-data';
const [MERGE, STRATEGIC] = ['merge-patch', 'strategic-merge-patch'].map((kind) => `application/${kind}+json`);
const file = { type: 'string', format: 'binary' };
const offering = (schema, ...types) => ({
  requestBody: { content: Object.fromEntries(types.map((type) => [type, { schema }])) },
});
const formOf = ({ bytes, headers }) => new Response(bytes, { headers }).formData();
const partsOf = async (request) =>
  [...(await formOf(request))].map(([key, part]) => (part.name ? [key, part.name, part.type] : [key, part]));

test.each([
  [offering(object({ a: file }), 'application/json', MULTIPART), MULTIPART],
  [offering(object({ a: listOf(file) }), FORM, MULTIPART), MULTIPART],
  [offering(object({ a: string }), 'application/json', MULTIPART), 'application/json'],
  [offering(object({}), MERGE, STRATEGIC), STRATEGIC],
])('the best type on offer is picked: %#', async (operation, type) => {
  const { operations } = await loadFiles({ 'api.json': specWith(operation) });
  expect(operations[0].wireFormat().body).toBe(type);
});

describe('a type that the definition omits', () => {
  const json = offering(object({ a: integer }), 'application/json');

  test.each([
    [json, { contentType: FORM }, { a: 1 }, 'a=1'],
    [json, { contentType: 'text/plain' }, { a: 1 }, '{"a":1}'],
    [json, { contentType: 'text/csv' }, { body: 'a\n1' }, 'a\n1'],
    [json, { contentType: 'application/pdf' }, { body: 'YQ==' }, 'a'],
    [{}, { contentType: FORM, add: { 'body.a': integer } }, { a: 1 }, 'a=1'],
  ])('is sent: %#', async (run, tool, args, text) => {
    const { call, requests } = await load({ operations: { run }, tool });
    await call(args);
    expect(requests).toMatchObject([{ text, headers: { 'content-type': tool.contentType } }]);
  });

  test('carries a file that only the mapping adds', async () => {
    const tool = { contentType: MULTIPART, add: { 'body.logo': file } };
    const { call, requests } = await load({ operations: { run: {} }, tool });
    await call({ logo: 'YQ==' });
    expect(await (await formOf(requests[0])).get('logo').text()).toBe('a');
  });

  test.each(['application/x-protobuf', 'form', 'text/plain\r\nX: y'])('is refused if it is %j', async (contentType) => {
    await expect(load({ operations: { run: json }, tool: { contentType } })).rejects.toThrow(
      /mapping\.yaml:\d+: .*cannot be sent as/s,
    );
  });

  test('is not taken from the defaults', async () => {
    const { sent } = await load({ operations: { run: json }, mapping: { defaults: { contentType: FORM } } });
    expect(await sent({ a: 1 })).toEqual({ a: 1 });
  });
});

test.each([
  [offering(object({}), MERGE), /replaces the whole list/],
  [offering(object({}), STRATEGIC), /merged by/],
  [offering(listOf(object({ op: string })), 'application/json-patch+json'), /by index/],
  [offering(object({ a: object({ tags: listOf(string) }) }), 'application/json'), /list in full/],
  [offering(object({ a: string }), 'application/json'), /^Edit\.$/],
])('a patch says how it treats lists: %#', async (operation, note) => {
  const { tools } = await load({ operations: { run: { route: 'PATCH /a', summary: 'Edit.', ...operation } } });
  expect(tools[0].description).toMatch(note);
});

describe("a file's name", () => {
  const upload = (fields, more) => load({ operations: { run: offering(object(fields), MULTIPART) }, ...more });

  test('gives its type, and is no part itself', async () => {
    const { call, requests } = await upload({ sheet: file, scans: listOf(file) });
    await call({ sheet: 'YQ==', sheet_filename: 'Q"1.CSV', scans: ['YQ==', 'YQ=='], scans_filename: ['a.png'] });
    expect(await partsOf(requests[0])).toEqual([
      ['sheet', 'Q"1.CSV', 'text/csv'],
      ['scans', 'a.png', 'image/png'],
      ['scans', '2-scans', 'application/octet-stream'],
    ]);
  });

  test('follows a file that a mapping renames', async () => {
    const { call, requests } = await upload({ f: file }, { tool: { args: { sheet: 'body.f' }, rest: 'drop' } });
    await call({ sheet: 'YQ==', sheet_filename: 'a.csv' });
    expect(await partsOf(requests[0])).toEqual([['f', 'a.csv', 'text/csv']]);
  });

  test('yields to a field of that name', async () => {
    const { call, requests } = await upload({ f: file, f_filename: string });
    await call({ f: 'YQ==', f_filename: 'own' });
    expect(await partsOf(requests[0])).toContainEqual(['f_filename', 'own']);
  });

  test.each(['../a.csv', 'a\r\nb'])('cannot be %j', async (name) => {
    const { refusal } = await upload({ f: file });
    expect(await refusal({ f: 'YQ==', f_filename: name })).toMatch(/f_filename/);
  });
});

test.each([
  ['the whole body', [{ in: 'body', name: 'pic', schema: file }], { body: 'YQ==' }, ['pic']],
  ['a parameter of the query', [{ in: 'query', name: 'pic', ...file }], { body: { pic: 'YQ==' } }, ['pic']],
  [
    'a form field beside a body',
    [
      { in: 'form', name: 'pic', type: 'file' },
      { in: 'body', name: 'b', schema: object({ a: string }) },
    ],
    { body: { pic: 'YQ==', a: 'x' } },
    ['pic', 'a'],
  ],
])('an upload that springfox declares as %s goes in parts', async (_, parameters, request, names) => {
  const definition = { root: { swagger: '2.0' }, consumes: [MULTIPART], parameters };
  const { send, requests } = await serviceWith(definition);
  await send(request);
  const form = await formOf(requests[0]);
  expect([[...form.keys()], await form.get('pic').text()]).toEqual([names, 'a']);
});

test('with slashes, a read may name the root of a tree, and a write may not', async () => {
  const operations = { run: { route: 'GET /files/{path}' }, drop: { route: 'DELETE /files/{path}' } };
  const { call, refusal, requests } = await load({
    operations,
    mapping: { defaults: { encode: { 'path.path': 'slashes' } } },
  });
  await call({ path: '/' });
  await refusal({ path: '/' }, { name: 'drop' });
  expect(requests.map(({ url }) => url)).toEqual(['/files/']);
});

test('an operation gives its reply headers and extensions', async () => {
  const responses = { 201: { headers: { Location: {}, 'Content-Type': {} } }, 429: { headers: { 'Retry-After': {} } } };
  const paths = { '/run': { 'x-internal': true, 'x-team': 'a', post: { responses, 'x-team': 'b' } } };
  const [operation] = (await loadFiles({ 'api.json': { openapi: '3.1.0', paths } })).operations;
  expect(operation.replyHeaders()).toEqual(['location']);
  expect(['x-internal', 'x-team', 'toString'].map((name) => operation.extension(name))).toEqual([true, 'b', undefined]);
});
