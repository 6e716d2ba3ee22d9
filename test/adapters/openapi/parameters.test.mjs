import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { FieldError } from '../../../src/model/errors.ts';
import { bodyOf, loadFiles, STRING, sendOptions, sent, serviceWith, specWith } from './support.mjs';

const LIST = ['x', 'y'];
const OBJECT = { w: 3, h: 4 };
const inPath = (more) => ({ route: 'GET /a/{v}', parameters: [{ in: 'path', name: 'v', ...more }] });
const at = (place, more) => ({ route: 'GET /a', parameters: [{ in: place, name: 'v', ...more }] });

describe('styles', () => {
  test.each([
    ['simple', false, ['x', 'x,y', 'w,3,h,4']],
    ['simple', true, ['x', 'x,y', 'w=3,h=4']],
    ['label', false, ['.x', '.x,y', '.w,3,h,4']],
    ['label', true, ['.x', '.x.y', '.w=3.h=4']],
    ['matrix', false, [';v=x', ';v=x,y', ';v=w,3,h,4']],
    ['matrix', true, [';v=x', ';v=x;v=y', ';w=3;h=4']],
  ])('path: %s, explode %s', async (style, explode, expected) => {
    const { send, requests } = await serviceWith(inPath({ style, explode }));
    for (const v of ['x', LIST, OBJECT]) await send({ path: { v } });
    expect(requests.map(({ url }) => url)).toEqual(expected.map((text) => `/a/${text}`));
  });

  test.each([
    [{}, LIST, 'v=x&v=y'],
    [{}, OBJECT, 'w=3&h=4'],
    [{}, '', 'v='],
    [{}, 2n ** 63n - 1n, 'v=9223372036854775807'],
    [{}, [{ a: 1 }], 'v%5B0%5D%5Ba%5D=1'],
    [{ explode: false }, ['a,b', 'c'], 'v=a%2Cb,c'],
    [{ explode: false }, OBJECT, 'v=w,3,h,4'],
    [{ style: 'spaceDelimited' }, LIST, 'v=x%20y'],
    [{ style: 'pipeDelimited' }, LIST, 'v=x%7Cy'],
    [{ style: 'pipeDelimited', explode: true }, LIST, 'v=x&v=y'],
    [{ style: 'deepObject' }, { a: { b: [1] }, c: [] }, 'v%5Ba%5D%5Bb%5D%5B0%5D=1&v%5Bc%5D='],
    [{ allowReserved: true }, 'a/b:c%20d&e#f+ 100%', 'v=a/b:c%20d%26e%23f%2B%20100%25'],
    [{ content: { 'application/json': {} } }, { a: 'b' }, 'v=%7B%22a%22%3A%22b%22%7D'],
  ])('query: %j with %o', async (more, v, expected) => {
    expect((await sent(at('query', more), { query: { v } })).url).toBe(`/a?${expected}`);
  });

  test.each([
    [undefined, 'v=x,y'],
    ['multi', 'v=x&v=y'],
    ['ssv', 'v=x%20y'],
    ['tsv', 'v=x%09y'],
    ['pipes', 'v=x%7Cy'],
  ])('Swagger 2.0 collectionFormat %s', async (collectionFormat, expected) => {
    const definition = { ...at('query', { type: 'array', collectionFormat }), root: { swagger: '2.0' } };
    expect((await sent(definition, { query: { v: LIST } })).url).toBe(`/a?${expected}`);
  });

  test.each([
    ['header', {}, LIST, 'x,y'],
    ['header', { explode: true }, OBJECT, 'w=3,h=4'],
    ['header', { content: { 'application/json': {} } }, { a: '中' }, '{"a":"\\u4e2d"}'],
    ['cookie', {}, 'a b;c', 'v=a%20b%3Bc'],
    ['cookie', {}, OBJECT, 'w=3; h=4'],
    ['cookie', { style: 'cookie' }, 'YQ==', 'v=YQ=='],
  ])('%s: %j with %j', async (place, more, v, expected) => {
    const { headers } = await sent(at(place, more), { [place]: { v } });
    expect(headers[place === 'cookie' ? 'cookie' : 'v']).toBe(expected);
  });

  test('a querystring parameter is the whole query', async () => {
    const schema = { type: 'object', properties: { a: STRING } };
    const form = await serviceWith(at('querystring', { content: { 'application/x-www-form-urlencoded': { schema } } }));
    await form.send({ query: { a: 'b c' } });
    expect([form.operation.input().properties.query, form.requests[0].url]).toEqual([schema, '/a?a=b%20c']);
    const json = await sent(at('querystring', { content: { 'application/json': {} } }), { query: { v: [1] } });
    expect(json.url).toBe('/a?%5B1%5D');
  });
});

test('any text arrives in its own place', async () => {
  const { send, requests } = await serviceWith(inPath());
  const text = fc.string({ unit: fc.oneof(fc.constantFrom(...'/?#&=%+.; \\\n'), fc.string({ unit: 'grapheme' })) });
  const property = fc.asyncProperty(text, text, async (v, q) => {
    fc.pre(!['', '.', '..'].includes(v));
    await send({ path: { v }, query: { q }, cookie: { c: q } });
    const { url, headers } = requests.at(-1);
    const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
    expect(pathname.split('/').map(decodeURIComponent)).toEqual(['', 'a', v]);
    expect([...searchParams]).toEqual([['q', q]]);
    expect(headers.cookie.split(';').map(decodeURIComponent)).toEqual([`c=${q}`]);
  });
  await fc.assert(property, { seed: 7, numRuns: 150 });
});

test.each([
  [inPath(), { path: { v: '..' } }, ['path', 'v']],
  [inPath(), { path: { v: '.' } }, ['path', 'v']],
  [inPath(), { path: { v: '' } }, ['path', 'v']],
  [inPath(), {}, ['path', 'v']],
  [inPath({ style: 'label' }), { path: { v: '.' } }, ['path', 'v']],
  [inPath(), { path: { v: '\ud800' } }, ['path', 'v']],
  [at('header'), { header: { v: 'a\nb' } }, ['header', 'v']],
  [at('header'), { header: { v: '中' } }, ['header', 'v']],
  [at('header'), { header: { 'a b': 'c' } }, ['header', 'a b']],
  [at('header'), { header: { 'Content-Length': 1 } }, ['header', 'Content-Length']],
  [at('cookie', { style: 'cookie' }), { cookie: { v: 'a; admin=1' } }, ['cookie', 'v']],
])('refusal %#: nothing is sent', async (definition, request, path) => {
  const { send, requests } = await serviceWith(definition);
  const error = await send(request).catch((reason) => reason);
  expect(error).toBeInstanceOf(FieldError);
  expect([error.path, requests]).toEqual([path, []]);
});

test('a value of several segments has each escaped and checked', async () => {
  const { send, requests } = await serviceWith(inPath());
  await send({ path: { v: 'docs/a b?.md' } }, { multiSegment: ['v'] });
  for (const v of ['a/../b', '/a', 'a//b', 'a/.']) {
    await expect(send({ path: { v } }, { multiSegment: ['v'] })).rejects.toThrow(FieldError);
  }
  expect(requests.map(({ url }) => url)).toEqual(['/a/docs/a%20b%3F.md']);
});

test('a Latin-1 header is the same with a body as without', async () => {
  const { send, requests } = await serviceWith({});
  await send({ header: { name: 'Åse' } });
  await send({ header: { name: 'Åse' }, body: {} });
  expect(requests.map(({ headers }) => headers.name)).toEqual(['Åse', 'Åse']);
});

test('dots that are only part of a segment pass', async () => {
  const { url } = await sent({ route: 'GET /c/{base}...{head}' }, { path: { base: '.', head: 'v1.' } });
  expect(url).toBe('/c/....v1.');
});

test.each([
  ['/#Action=List', {}, '/'],
  ['/b/{Key+}#tagging', { path: { Key: 'k' } }, '/b/k'],
  ['/b?comp=list', { query: { max: 1 } }, '/b?comp=list&max=1'],
  ['/b?comp=list', { query: { comp: 'list' } }, '/b?comp=list'],
  ['/b?id={id}', { path: { id: 'a&b' } }, '/b?id=a%26b'],
  ['/#env/{id}', { path: { id: 1 } }, '/%23env/1'],
  ['/b{?page}', {}, '/b'],
  ['/订单/a b', {}, '/%E8%AE%A2%E5%8D%95/a%20b'],
  ['/b', { query: { $top: 1, none: null } }, '/b?$top=1'],
])('the path key %s', async (key, request, expected) => {
  expect((await sent({ route: 'GET /x', root: { paths: { '/x': {}, [key]: { get: {} } } } }, request)).url).toBe(
    expected,
  );
});

test('an empty body is not sent with GET, and a full one has its length', async () => {
  const { send, requests } = await serviceWith({ route: 'GET /a', ...bodyOf('application/json', {}) });
  await send({ body: {} });
  await send({ body: { q: 'é' } });
  expect(requests.map(({ text, headers }) => [text, headers['content-length']])).toEqual([
    ['', undefined],
    ['{"q":"é"}', '10'],
  ]);
});

describe('servers', () => {
  const urlOf = async (definition, target) => {
    const service = await loadFiles({ 'api.json': specWith(definition) }, { target });
    return (await service.preview(service.operations[0], {}, sendOptions())).url;
  };
  const served = (url, variables) => ({ root: { servers: [{ url, variables }] } });
  const swagger = { root: { swagger: '2.0', host: 'a.test', basePath: '/v1/', schemes: ['http'] } };

  test.each([
    [served('https://a.test/v1/'), undefined, 'https://a.test/v1/run'],
    [served('https://a.test/v1'), 'http://b.test', 'http://b.test/v1/run'],
    [served('https://a.test/v1'), 'http://b.test/v2/', 'http://b.test/v2/run'],
    [served('https://{h}.test/{v}', { h: { default: 'a' }, v: { default: 2 } }), undefined, 'https://a.test/2/run'],
    [served('{scheme}://{host}/v1'), 'http://b.test', 'http://b.test/v1/run'],
    [served('{endpoint}/v1'), 'http://b.test', 'http://b.test/v1/run'],
    [served('a.test/v1'), undefined, 'https://a.test/v1/run'],
    [served('https://a.test//v1'), undefined, 'https://a.test/v1/run'],
    [served('v1.0'), 'http://b.test', 'http://b.test/v1.0/run'],
    [{ ...served('https://a.test'), servers: [{ url: 'https://up.test/u' }] }, undefined, 'https://up.test/u/run'],
    [{ servers: [{ url: 'https://up.test/u' }] }, 'http://b.test', 'http://b.test/u/run'],
    [swagger, undefined, 'http://a.test/v1/run'],
  ])('%j with the target %s', async (definition, target, expected) => {
    expect(await urlOf(definition, target)).toBe(expected);
  });

  test('without a usable server, a call asks for a target', async () => {
    await expect(urlOf(served('/v1'))).rejects.toThrow(/no usable server for POST \/run.*--target/);
  });

  test('a target must be an HTTP URL without a password', async () => {
    await expect(urlOf({}, 'localhost:3000')).rejects.toThrow(/not an HTTP URL/);
    await expect(urlOf({}, 'http://me:pw@a.test')).rejects.toThrow(/^(?!.*pw@).*auth\.basic/);
  });
});

describe('allowReserved outside a query', () => {
  const reserved = { allowReserved: true };
  const root = { openapi: '3.2.0' };
  const v = 'a:b@c%20/?#;';

  test('counts since OpenAPI 3.2, short of what would end the value', async () => {
    expect((await sent({ ...inPath(reserved), root }, { path: { v } })).url).toBe('/a/a:b@c%20%2F%3F%23;');
    expect((await sent({ ...at('cookie', reserved), root }, { cookie: { v } })).headers.cookie).toBe(
      'v=a:b@c%20/?#%3B',
    );
    expect((await sent(inPath(reserved), { path: { v } })).url).toBe('/a/a%3Ab%40c%2520%2F%3F%23%3B');
  });

  test('neither climbs by an escaped dot nor adds a query field', async () => {
    const { send } = await serviceWith({ ...inPath(reserved), root });
    await expect(send({ path: { v: '%2E%2e' } })).rejects.toMatchObject({ path: ['path', 'v'] });
    const inQuery = { ...inPath(reserved), route: 'GET /a?q={v}', root };
    expect((await sent(inQuery, { path: { v: 'x&y=1' } })).url).toBe('/a?q=x%26y%3D1');
  });
});

test('an empty member of an exploded matrix has no equals sign', async () => {
  const request = await sent(inPath({ style: 'matrix', explode: true }), { path: { v: { w: '', h: 4 } } });
  expect(request.url).toBe('/a/;w;h=4');
});
