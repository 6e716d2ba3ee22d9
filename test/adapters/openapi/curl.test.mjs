import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { draftsFromCurl } from '../../../src/adapters/openapi/curl/index.ts';
import { folderWith, runCli, serveStdio, toolsOf } from '../../support/cli.mjs';
import { startUpstream } from '../../support/upstream.mjs';

const draftsOf = (text) => draftsFromCurl(join(folderWith({ 'calls.txt': text }), 'calls.txt'));
const pathsOf = async (text) => parse((await draftsOf(text))[0].text).paths;
const bodyOf = async (text) => Object.values(Object.values(await pathsOf(text))[0])[0].requestBody.content;

test('init writes a definition whose tools make the same calls, and keeps no credential', async () => {
  const { url, requests } = await startUpstream();
  const calls = `# Orders
$ curl -sS "${url}/v1/orders/1042?expand=lines&api_key=query-secret" \\
    -H 'Authorization: Bearer header-secret' -H 'X-Version: 3' | jq .

curl -XPOST ${url}/v1/orders -H "X-Version: 3" -b 'sid=cookie-secret' -H 'Content-Type: application/json' -d '{
  "customer": {"name": "Ada", "password": "body-secret"}, "lines": [{"sku": "TEA", "qty": 2}]
}'
`;
  const cwd = folderWith({ 'calls.txt': `\ufeff${calls.replaceAll('\n', '\r\n')}` });
  const { code, stdout, stderr } = await runCli(['init', '--curl', 'calls.txt', '--name', 'shop', '--json'], { cwd });
  expect([code, stderr, requests]).toEqual([0, '', []]);
  const { files, variables } = JSON.parse(stdout);
  expect(files).toContain(join('specs', 'shop.openapi.yaml'));
  for (const file of files) expect(readFileSync(join(cwd, file), 'utf8')).not.toMatch(/\w+-secret/);
  const env = Object.fromEntries(variables.map((name) => [name, `of-${name}`]));
  const client = await serveStdio([], { cwd, env });
  const [read, create] = (await toolsOf(client)).map(({ name }) => name);
  await client.callTool({ name: read, arguments: { order_id: '7', expand: 'all' } });
  await client.callTool({ name: create, arguments: { customer: { name: 'Bo' }, lines: [{ sku: 'CUP', qty: 1 }] } });
  expect(requests[0].url).toBe('/v1/orders/7?expand=all&api_key=of-SHOP_API_KEY');
  expect(requests[0].headers).toMatchObject({ authorization: 'Bearer of-API_AUTHORIZATION', 'x-version': '3' });
  expect(JSON.parse(requests[1].text)).toEqual({ customer: { name: 'Bo' }, lines: [{ sku: 'CUP', qty: 1 }] });
});

test.each([
  [
    'POSIX',
    String.raw`curl 'https://shop.invalid/notes' \
  -H 'content-type: application/json' \
  --data-raw '{"text":"it'\''s \"on\""}' ;`,
  ],
  ['bash', String.raw`curl 'https://shop.invalid/notes' --data-raw $'{"text":"it\'s \\"\u006fn\\""}' --compressed`],
  [
    'cmd',
    String.raw`curl ^"https://shop.invalid/notes^" ^
  -H ^"content-type: application/json^" ^
  --data-raw ^"^{^

^\^"text^\^":^\^"it's ^\^\^\^"on^\^\^\^"^\^"^}^" &`,
  ],
  [
    'typed cmd',
    String.raw`C:\> curl.exe "https://shop.invalid/notes" ^
  --json "{\"text\":\"it's \\\"on\\\"\"}"`,
  ],
])('the %s form is read', async (_form, command) => {
  const { schema } = (await bodyOf(command))['application/json'];
  expect(schema.properties).toEqual({ text: { type: 'string', example: `it's "on"` } });
});

test('forms, files and uploads get their media types', async () => {
  const file = { type: 'string', format: 'binary' };
  const form = await bodyOf('curl shop.invalid/a -d n=1 --data-urlencode "q=a&b"');
  expect(form['application/x-www-form-urlencoded'].schema.properties).toEqual({
    n: { type: 'integer', example: 1 },
    q: { type: 'string', example: 'a&b' },
  });
  const parts = await bodyOf('curl shop.invalid/a -F scan=@a.pdf -F label=May');
  expect(parts['multipart/form-data'].schema.properties.scan).toEqual(file);
  expect((await pathsOf('curl -T a.bin shop.invalid/a'))['/a'].put.requestBody.content).toEqual({
    'application/octet-stream': { schema: file },
  });
});

test('ids and placeholders become path parameters, and commands for one route are joined', async () => {
  const paths = await pathsOf(`curl -G shop.invalid/2/categories/12/items/:sku -d size=5
curl 'shop.invalid/2/categories/{id}/items/$ITEM?tag=a&tag=b'`);
  const { parameters } = paths['/2/categories/{category_id}/items/{sku}'].get;
  expect(parameters.map(({ name, schema }) => `${name} ${schema.type}`)).toEqual([
    'category_id string',
    'sku string',
    'size integer',
    'tag array',
  ]);
});

test('each origin is a service with its own credentials, and a variable keeps its name', async () => {
  const drafts = await draftsOf(`curl -u ada:pw https://api.shop.invalid/a
curl https://crm.invalid/b -H "Authorization: Bearer $CRM_TOKEN" -H 'sec-fetch-mode: cors'`);
  expect(drafts.map(({ title, headers, auth }) => [title, headers, auth?.kind])).toEqual([
    ['shop', {}, 'basic'],
    ['crm', { Authorization: 'Bearer ${CRM_TOKEN}' }, undefined],
  ]);
});

test.each([
  ["curl shop.invalid/b -d 'open", /calls.txt:2: this command does not end/],
  ['wget shop.invalid/b', /calls.txt:2: this line does not start a curl command/],
  ['curl shop.invalid/b --heder x', /calls.txt:2: the option --heder .*header/],
  ['curl $BASE/b', /calls.txt:2: the URL has no host/],
  ["curl shop.invalid/b --json '{a: 1}'", /calls.txt:2: the body is not JSON/],
])('%s is named by its line', async (command, message) => {
  await expect(draftsOf(`curl shop.invalid/a\n${command}`)).rejects.toThrow(message);
});

test('a bad command writes nothing', async () => {
  const cwd = folderWith({ 'calls.txt': 'curl shop.invalid/a\ncurl' });
  const { code, stderr } = await runCli(['init', '--curl', 'calls.txt'], { cwd });
  expect([code, existsSync(join(cwd, 'rpc2mcp.yaml'))]).toEqual([2, false]);
  expect(stderr).toContain('calls.txt:2');
});
