import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../support/cli.mjs';
import { listOf, load, loadBody, object, string } from '../support/spec.mjs';

const bytes = { type: 'string', format: 'byte' };
const file = { type: 'string', format: 'binary' };
const base64 = (text) => Buffer.from(text).toString('base64');
const multipart = (fields) => ({ requestBody: { content: { 'multipart/form-data': { schema: object(fields) } } } });
const formOf = ({ bytes, headers }) => new Response(bytes, { headers }).formData();

/** A shared folder, with a secret beside it. */
function shared(server = {}) {
  const around = folderWith({
    'share/a.csv': 'sku\nTEA\n',
    'share/in/b.txt': 'b',
    'secret.txt': 'secret',
    'share2/c': 'c',
  });
  const files = join(around, 'share');
  return { around, files, config: { server: { files, ...server } } };
}

describe('text:', () => {
  test('is UTF-8 wherever bytes stand, and plain text anywhere else', async () => {
    const body = object({
      data: bytes,
      name: string,
      parts: listOf(object({ data: bytes })),
      map: { type: 'object', additionalProperties: bytes },
      either: { anyOf: [bytes, { type: 'null' }] },
    });
    const { sent } = await loadBody(body);
    const args = {
      data: 'text:TÉ\n',
      name: 'text:a',
      parts: [{ data: 'text:' }],
      map: { k: 'text:v' },
      either: 'text:e',
    };
    expect(await sent(args)).toEqual({
      data: base64('TÉ\n'),
      name: 'text:a',
      parts: [{ data: '' }],
      map: { k: base64('v') },
      either: base64('e'),
    });
  });

  test('means nothing to a codec, or in a value that `from` reads', async () => {
    const { config } = shared();
    const body = object({ data: bytes, name: string });
    const coded = await loadBody(body, { tool: { encode: { 'body.data': 'base64' } }, config });
    expect(await coded.sent({ data: 'file:a.csv' })).toEqual({ data: base64('file:a.csv') });
    const copied = await loadBody(body, { tool: { fixed: { 'body.data': { from: 'args.name' } } }, config });
    for (const name of ['file:a.csv', 'text:a']) expect(await copied.refusal({ name })).toMatch(/expected base64/);
  });
});

describe('file:', () => {
  test('is refused without server.files', async () => {
    const { refusal } = await loadBody(object({ data: bytes }));
    expect(await refusal({ data: 'file:api.json' })).toMatch(/- data: .*needs a folder in server\.files/);
  });

  test('uploads files under their own names and types, unless the caller gives a name', async () => {
    const { config } = shared();
    const api = await load({ operations: { run: multipart({ sheet: file, more: listOf(file) }) }, config });
    await api.call({ sheet: 'file:a.csv', more: ['text:x', 'file:in/b.txt'] });
    const form = await formOf(api.requests[0]);
    expect([form.get('sheet').name, form.get('sheet').type, await form.get('sheet').text()]).toEqual([
      'a.csv',
      'text/csv',
      'sku\nTEA\n',
    ]);
    expect(form.getAll('more').map(({ name }) => name)).toEqual(['1-more', 'b.txt']);
    await api.call({ sheet: 'file:a.csv', sheet_filename: 'other.json' });
    expect((await formOf(api.requests[1])).get('sheet').name).toBe('other.json');
  });

  test('reaches only regular files inside the folder', async () => {
    const { around, files, config } = shared();
    symlinkSync(join(around, 'secret.txt'), join(files, 'link.txt'));
    symlinkSync(around, join(files, 'up'));
    symlinkSync(join(files, 'a.csv'), join(files, 'alias.csv'));
    const { refusal, sent } = await loadBody(object({ data: bytes }), { config });
    const secret = join(around, 'secret.txt');
    const outside = [
      '../secret.txt',
      'in/../../secret.txt',
      '../share2/c',
      secret,
      `//${secret}`,
      'link.txt',
      'up/secret.txt',
    ];
    for (const name of [...outside, 'in', '', 'none.txt', 'a.csv\0'])
      expect(await refusal({ data: `file:${name}` })).toContain(
        'expected the name of a file in the folder of server.files',
      );
    for (const data of ['file:alias.csv', `file:${join(files, 'a.csv')}`, pathToFileURL(join(files, 'a.csv')).href])
      expect(await sent({ data })).toEqual({ data: base64('sku\nTEA\n') });
  });

  test('is bounded for the whole call, however often one file is named', async () => {
    const { files, config } = shared({ limits: { files: '1KB' } });
    writeFileSync(join(files, 'large'), Buffer.alloc(2000));
    writeFileSync(join(files, 'half'), Buffer.alloc(600));
    const { refusal, sent } = await loadBody(object({ all: listOf(bytes) }), { config });
    expect((await sent({ all: ['file:half'] })).all).toHaveLength(1);
    for (const all of [['file:large'], ['file:half', 'file:half']])
      expect(await refusal({ all })).toContain('server.limits.files');
  });

  test('is shown to a person by its name, and keys a write by its content', async () => {
    const { files, config } = shared();
    const tool = { confirm: 'Upload {data}?', fixed: { 'body.key': { generate: 'hash' } } };
    const { call, sent } = await loadBody(object({ data: bytes, key: string }), { tool, config });
    expect((await call({ data: 'file:a.csv' })).question).toBe('Upload file:a.csv?');
    const first = await sent({ data: 'file:a.csv' }, { confirmed: true });
    writeFileSync(join(files, 'a.csv'), 'changed');
    expect((await sent({ data: 'file:a.csv' }, { confirmed: true })).key).not.toBe(first.key);
  });

  test("works in a step's argument, and never in what a service answered", async () => {
    const { config } = shared();
    const steps = [
      { name: 'first', operation: 'run' },
      { name: 'second', operation: 'run', fixed: { 'body.data': { from: 'steps.first.echo' } } },
    ];
    const api = await load({
      operations: { run: { body: object({ data: bytes }) } },
      mapping: { tools: { twice: { description: 'Twice.', args: { data: 'first.body.data' }, steps } } },
      answer: () => ({ json: { echo: 'file:a.csv' } }),
      config,
    });
    expect((await api.call({ data: 'file:a.csv' }, { name: 'twice' })).text).toMatch(/Step second failed.*base64/s);
    expect(api.requests.map(({ text }) => JSON.parse(text))).toEqual([{ data: base64('sku\nTEA\n') }]);
  });

  test('a folder that is missing gets a warning, and one that holds the config stops the load', async () => {
    const warned = async (files) => (await loadBody(object({}), { config: { server: { files } } })).logged.join('\n');
    expect(await warned('absent')).toMatch(/rpc2mcp\.yaml:\d+.*absent, which is no folder/);
    await expect(warned('.')).rejects.toThrow(/holds this config/);
  });
});

test('result: sends a kept result whole, for its own caller only', async () => {
  const log = 'line\n'.repeat(20_000);
  const api = await load({
    operations: { run: { body: object({ data: bytes }) }, log: { route: 'GET /log' } },
    answer: () => ({ headers: { 'content-type': 'text/plain' }, body: log }),
  });
  const caller = { sub: 'ada' };
  const data = `result:${/handle: "(\w+)"/.exec((await api.call({}, { name: 'log', caller })).note)[1]}`;
  expect(await api.sent({ data }, { caller })).toEqual({ data: base64(log) });
  expect(await api.refusal({ data }, { caller: { sub: 'bob' } })).toMatch(
    /- data: expected the handle of a result of yours/,
  );
});
