import { symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { SetupError, UnavailableError } from '../../../src/model/errors.ts';
import { folderWith } from '../../support/cli.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { bodyOf, loadFiles, loadSpec, STRING, sendOptions, specWith } from './support.mjs';

const operationOf = async (definition) => (await loadFiles({ 'api.json': specWith(definition) })).operations[0];
const referringTo = ($ref) => specWith(bodyOf('application/json', { $ref }));
const bodySchemaOf = (service) => service.operations[0].input().properties.body;

describe('files', () => {
  test('YAML keeps dates and `no` as text, merges keys, and ignores a BOM and CRLF', async () => {
    const yaml = `\uFEFFswagger: 2.0
x-shared: &query {in: Query, type: string}
paths:
  /a:
    GET:
      parameters:
        - {<<: *query, name: day, enum: [2024-01-02, no], required: yes}
`;
    const [operation] = (await loadFiles({ 'api.yaml': yaml.replaceAll('\n', '\r\n') })).operations;
    expect(operation.id).toBe('GET /a');
    expect(operation.input().properties.query).toEqual({
      type: 'object',
      properties: { day: { type: 'string', enum: ['2024-01-02', 'no'] } },
      required: ['day'],
    });
  });

  const chain = Array.from({ length: 9000 }, (_, i) => `${9000 - i}: &a${i + 1} [*a${i}]`).join('\n');
  const bomb = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`)}]`).join('\n');
  test.each([
    ['api.json', '{\n"openapi": "3.0.0",\n"paths": {},\n}', /api\.json:4: this is not valid JSON/],
    [
      'api.json',
      '{\n"openapi": "3.0.0",\n"paths": nope,\n"info": {"title": "T"}}',
      /api\.json:3: this is not valid JSON/,
    ],
    ['api.json', '{\n"openapi":\n', /api\.json:2: this is not valid JSON/],
    ['api.yaml', 'openapi: 3.0.0\npaths:\n  a: b: c\n', /api\.yaml:3: this is not valid YAML/],
    ['api.yaml', 'info: {}\nopenapi: 4.0.0\n', /api\.yaml:2: openapi "4.0.0" is not supported/],
    ['api.yaml', 'openapi: 3.0.0\npaths: []\n', /api\.yaml:2: paths is not an object/],
    ['api.yaml', '```yaml\nopenapi: 3.0.0\n```', /api\.yaml:1: this line has a Markdown code fence/],
    ['api.yaml', 'info: {}\nopenapi:\u00a03.0.0\npaths: {}', /api\.yaml:2: this line has a non-breaking space/],
    ['api.yaml', '', /api\.yaml: the definition is empty/],
    ['api.yaml', 'info: {}', /api\.yaml: this is not an OpenAPI definition/],
    ['api.yaml', '<!doctype html>', /HTML/],
    ['api.json', Buffer.from('\uFEFF{}', 'utf16le'), /not UTF-8.*UTF-16/],
    ['api.yaml', `a0: &a0 [1]\n${bomb}`, /limits\.yamlAliasNodes/],
    ['api.yaml', `x: &a0 []\n${chain}`, /limits\.definitionDepth/],
    ['api.yaml', 'a: &a [*a]', /inside its own anchor/],
    ['api.json', `${'['.repeat(100_000)}${']'.repeat(100_000)}`, /limits\.definitionDepth/],
    ['api.yaml', `a: ${'['.repeat(100_000)}${']'.repeat(100_000)}`, /limits\.definitionDepth/],
  ])('fault %#: %s', async (name, text, message) => {
    const error = await loadFiles({ [name]: text }).catch((reason) => reason);
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toMatch(message);
  });

  test('the size limit counts all files together', async () => {
    const files = { 'api.json': referringTo('b.json'), 'b.json': { description: 'x'.repeat(700) } };
    await expect(loadFiles(files, { limits: { definitionBytes: 800 } })).rejects.toThrow(/limits\.definitionBytes/);
  });

  test('a missing file and a folder are named as such', async () => {
    await expect(loadSpec(join(folderWith(), 'none.json'))).rejects.toThrow(/none\.json: there is no such file/);
    await expect(loadSpec(folderWith())).rejects.toThrow(/a folder/);
  });
});

describe('references', () => {
  test('they cross files in both directions, and give the same object each time', async () => {
    const service = await loadFiles({
      'api.yaml': "openapi: 3.0.0\npaths:\n  /a: {$ref: 'paths/a b.yaml'}\nx-id: {type: integer}",
      'paths/a b.yaml': "post: {requestBody: {content: {'*/*': {schema: {$ref: '../types.json#/Tree'}}}}}",
      'types.json': { Tree: { properties: { next: { $ref: '#/Tree' }, id: { $ref: './api.yaml#/x-id' } } } },
    });
    const tree = service.resolveRef(bodySchemaOf(service).$ref);
    expect(service.resolveRef(tree.properties.next.$ref)).toBe(tree);
    expect(service.resolveRef(tree.properties.id.$ref)).toEqual({ type: 'integer' });
    expect(service.files.map((file) => basename(file))).toEqual(['api.yaml', 'a b.yaml', 'types.json']);
  });

  test('pointers may be escaped, and a name finds its $anchor', async () => {
    const root = { 'x-a/b': { '{c}': [STRING], d: { $anchor: 'money' } } };
    const { resolveRef } = await loadFiles({ 'api.json': specWith({ root }) });
    expect([resolveRef('#/x-a~1b/%7Bc%7D/0'), resolveRef('#money')]).toEqual([STRING, { $anchor: 'money' }]);
    expect(resolveRef('#/constructor')).toBe(true);
  });

  test('a schema with that $id stands in for a file', async () => {
    const money = { $id: 'urn:shop:money', type: 'integer' };
    const service = await loadFiles({ 'api.json': { ...referringTo(money.$id), components: { schemas: { money } } } });
    expect(service.resolveRef(bodySchemaOf(service).$ref)).toEqual(money);
  });

  test.each(['../private/a.json', 'link.json'])('%s is outside the folder until allowRefs names it', async (ref) => {
    const folder = folderWith({ 'specs/api.json': referringTo(ref), 'private/a.json': STRING });
    symlinkSync(join(folder, 'private/a.json'), join(folder, 'specs/link.json'));
    const refused = await loadSpec(join(folder, 'specs/api.json'));
    expect(() => bodySchemaOf(refused)).toThrow(/api\.json:\d+: POST \/run: .*outside.*allowRefs/);
    const allowed = await loadSpec(join(folder, 'specs/api.json'), { allowRefs: [join(folder, 'private')] });
    expect(allowed.resolveRef(bodySchemaOf(allowed).$ref)).toEqual(STRING);
  });

  test('a broken operation is named with its line, and the others work', async () => {
    const yaml = `openapi: 3.0.0
paths:
  /a:
    get:
      operationId: listA
      parameters:
        - $ref: '#/components/parameters/Pgae'
    put:
      parameters: [{name: x, in: qeury}]
    post: {parameters: [{$ref: '#/components/parameters/Loop'}]}
    delete: {}
  /b: {$ref: missing.yaml}
components:
  parameters:
    Page: {in: query, name: page}
    Loop: {$ref: '#/components/parameters/Loop'}
`;
    const { operations, warnings, logged } = await loadFiles({ 'api.yaml': yaml });
    expect(operations[0].input().properties).toEqual({});
    expect(logged).toEqual([expect.stringMatching(/api\.yaml:7: .*parameter is left out\. Did you mean Page\?/)]);
    expect(() => operations[1].input()).toThrow(/api\.yaml:8: PUT \/a: .*Did you mean query\?/);
    expect(() => operations[2].input()).toThrow(/leads back to itself/);
    expect(operations[3].input().properties).toEqual({});
    expect(warnings).toEqual([expect.stringMatching(/api\.yaml:12: \/b is left out.*no such file/)]);
  });

  test('a discriminator learns the schemas that extend its own', async () => {
    const extending = (name, more) => ({ allOf: [{ $ref: `#/definitions/${name}` }], ...more });
    const definitions = {
      Pet: { discriminator: 'kind' },
      Dog: extending('Pet'),
      Pug: extending('Dog', { 'x-ms-discriminator-value': 'pug' }),
    };
    const { resolveRef } = await loadFiles({ 'api.json': { swagger: '2.0', definitions } });
    expect(resolveRef('#/definitions/Pet').discriminator).toEqual({
      propertyName: 'kind',
      mapping: { Pet: '#/definitions/Pet', Dog: '#/definitions/Dog', pug: '#/definitions/Pug' },
    });
    expect(resolveRef('#/definitions/Pet')).toBe(resolveRef('#/definitions/Pet'));
  });
});

describe('URLs', () => {
  const auth = { kind: 'bearer', token: 'top-secret' };

  test('relative references and servers start from where the definition was found', async () => {
    const pages = {
      '/spec': { status: 302, headers: { location: '/v2/api.json' }, body: '' },
      '/v2/api.json': { json: { ...referringTo('name.json'), servers: [{ url: 'rest' }] } },
      '/v2/name.json': { json: STRING },
    };
    const { url, requests } = await startUpstream((request) => pages[request.url]);
    const service = await loadSpec(`${url}/spec`, { auth });
    expect(service.resolveRef(bodySchemaOf(service).$ref)).toEqual(STRING);
    expect((await service.preview(service.operations[0], {}, sendOptions())).url).toBe(`${url}/v2/rest/run`);
    expect(requests.map(({ headers }) => headers.authorization)).toEqual(Array(3).fill('Bearer top-secret'));
  });

  test('another origin is read only when allowed, and gets no credentials', async () => {
    const other = await startUpstream(() => ({ json: STRING }));
    const home = await startUpstream(() => ({ json: referringTo(`${other.url}/a.json`) }));
    const refused = await loadSpec(home.url, { auth });
    expect(() => bodySchemaOf(refused)).toThrow(/allowRefs/);
    expect(other.requests).toEqual([]);
    await loadSpec(home.url, { auth, allowRefs: [other.url], target: (await startUpstream()).url });
    expect([home.requests[1], other.requests[0]].map(({ headers }) => headers.authorization)).toEqual([
      undefined,
      undefined,
    ]);
  });

  test('a remote definition cannot read a local file', async () => {
    const file = join(folderWith({ 'a.json': STRING }), 'a.json');
    const service = await loadSpec((await startUpstream(() => ({ json: referringTo(`file://${file}`) }))).url);
    expect(() => bodySchemaOf(service)).toThrow(/outside/);
  });

  test.each([
    [404, SetupError],
    [503, UnavailableError],
  ])('HTTP %i, without the query in the message', async (status, type) => {
    const { url } = await startUpstream(() => ({ status, body: '' }));
    const error = await loadSpec(`${url}/api?key=hunter2`).catch((reason) => reason);
    expect(error).toBeInstanceOf(type);
    expect(error.message).toMatch(new RegExp(`/api: the server answered HTTP ${status}`));
  });
});

describe('operations', () => {
  test('QUERY, additionalOperations and x-ms-paths are listed', async () => {
    const paths = { '/a': { query: {}, additionalOperations: { COPY: {} }, summary: 'A' }, 'x-note': 'none' };
    const service = await loadFiles({ 'api.json': { openapi: '3.2.0', paths, 'x-ms-paths': { '/a?b': { get: {} } } } });
    expect(service.operations.map(({ id }) => id)).toEqual(['QUERY /a', 'COPY /a', 'GET /a?b']);
    expect(service.warnings).toEqual([]);
  });

  test('input leaves out credentials and transport headers, and adds undeclared path variables', async () => {
    const headers = ['Accept', 'authorization', 'Host', 'x-key'].map((name) => ({ in: 'header', name }));
    const limit = { in: 'query', name: 'limit', description: 'How many.', example: 5, schema: { type: 'integer' } };
    const pathItem = {
      parameters: [{ in: 'query', name: 'limit', required: true }],
      get: { parameters: [...headers, limit] },
    };
    const components = { securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'X-Key' } } };
    const operation = await operationOf({ route: 'GET /a/{id}', root: { components, paths: { '/a/{id}': pathItem } } });
    expect(operation.input()).toEqual({
      type: 'object',
      properties: {
        path: { type: 'object', properties: { id: STRING }, required: ['id'] },
        query: {
          type: 'object',
          properties: { limit: { type: 'integer', description: 'How many.', example: 5 } },
          required: [],
        },
      },
      required: ['path'],
    });
  });

  test.each([
    ['GET /pods', undefined, [true, true, false]],
    ['GET /settings', 'settings', [true, true, false]],
    ['GET /StopPoint', 'StopPoint_Search', [true, true, false]],
    ['GET /terms/{id}/set', 'terms.GetSet', [true, true, false]],
    ['GET /pods/{name}/exec', undefined, [false, false, true]],
    ['GET /nodes/{name}/proxy/{path}', undefined, [false, false, true]],
    ['GET /user/logout', undefined, [false, false, false]],
    ['GET /order/deleteOrder.do', undefined, [false, false, true]],
    ['GET /', 'GET_CreateQueue', [false, false, false]],
    ['POST /pods', undefined, [false, false, false]],
    ['PUT /pods', undefined, [false, true, true]],
    ['DELETE /pods', undefined, [false, true, true]],
  ])('%s (%s) is read-only, idempotent, destructive: %j', async (route, operationId, expected) => {
    const { readOnly, idempotent, destructive } = (await operationOf({ route, operationId })).traits;
    expect([readOnly, idempotent, destructive]).toEqual(expected);
  });

  test('tags that are not text are passed over', async () => {
    expect((await operationOf({ tags: ['pets', 2024, { toString: 1 }] })).tags).toEqual(['pets', '2024']);
  });

  test('output is the JSON or XML reply, or one message of a stream', async () => {
    const replying = (type, media) => operationOf({ responses: { 200: { content: { [type]: media } } } });
    const lines = await replying('application/jsonl', { itemSchema: STRING });
    expect([lines.output(), lines.traits.streaming]).toEqual([STRING, 'server']);
    expect((await replying('application/xml', { schema: STRING })).output()).toEqual(STRING);
    const swagger = await operationOf({ root: { swagger: '2.0' }, responses: { 200: { schema: STRING } } });
    expect(swagger.output()).toEqual(STRING);
  });

  test('the wire format records the media type and any style that is not the default', async () => {
    const parameters = [
      { in: 'query', name: 'a', schema: STRING },
      { in: 'query', name: 'b', style: 'pipeDelimited', schema: { type: 'array' } },
    ];
    expect((await operationOf({ parameters, ...bodyOf('*/*', {}) })).wireFormat()).toEqual({
      route: 'POST /run',
      'query.b': 'pipeDelimited joined "|"',
      body: 'application/json',
    });
  });
});

test('a reference by the URL in $self stays among the local files', async () => {
  const $self = 'https://specs.invalid/api/openapi';
  const parameters = [`${$self}#/x-a`, 'openapi#/x-b', 'https://specs.invalid/api/more/parts.json#/c'];
  const inQuery = (name) => ({ in: 'query', name });
  const root = { openapi: '3.2.0', $self, 'x-a': inQuery('a'), 'x-b': inQuery('b'), 'x-c': inQuery('c') };
  const { operations } = await loadFiles({
    'api.json': specWith({ root, parameters: parameters.map(($ref) => ({ $ref })) }),
    'more/parts.json': { c: { $ref: `${$self}#/x-c` } },
  });
  expect(Object.keys(operations[0].input().properties.query.properties)).toEqual(['a', 'b', 'c']);
});
