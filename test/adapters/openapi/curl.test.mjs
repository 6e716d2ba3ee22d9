import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { readCommands } from '../../../src/adapters/openapi/drafts/curl/commands.ts';
import { draftsFromCurl } from '../../../src/adapters/openapi/drafts/curl/index.ts';
import { readRequest } from '../../../src/adapters/openapi/drafts/curl/request.ts';
import { folderWith, runCli, serveStdio, toolsOf } from '../../support/cli.mjs';
import { startUpstream } from '../../support/upstream.mjs';

const draftsOf = async (text) =>
  (await draftsFromCurl(join(folderWith({ 'calls.txt': text }), 'calls.txt'))).definitions;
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
  expect(requests[0].headers).toMatchObject({ authorization: 'Bearer of-SHOP_AUTHORIZATION', 'x-version': '3' });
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
    'one-line cmd',
    String.raw`curl "shop.invalid/notes" --data-binary "^{^\^"text^\^":^\^"it's ^\^\^\^"on^\^\^\^"^\^"^}"`,
  ],
  ['Firefox for Windows', String.raw`curl "shop.invalid/notes" --data-raw "{""text"":""it's \\""on\\""""}"`],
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
  expect(JSON.parse(readRequest(readCommands(command, 'calls.txt')[0]).body.text)).toEqual({ text: `it's "on"` });
  const { schema } = (await bodyOf(command))['application/json'];
  expect(schema.properties).toEqual({ text: { type: 'string' } });
});

test('forms, files and uploads get their media types', async () => {
  const file = { type: 'string', format: 'binary' };
  const form = await bodyOf('curl shop.invalid/a -d n=1 --data-urlencode "q=a&b"');
  expect(form['application/x-www-form-urlencoded'].schema.properties).toEqual({
    n: { type: 'number', example: 1 },
    q: { type: 'string' },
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
    'size number',
    'tag array',
  ]);
});

test('one sample narrows no type, and a person is no example', async () => {
  const sample =
    '{"value": 1, "big": 1790000000000000123, "note": null, "mixed": [1, "a", 2], "who": "ada@shop.invalid", "user": {"first": "Ada"}}';
  const { schema } = (
    await bodyOf(`curl shop.invalid/a -d '${sample}' -H 'Content-Type: application/x-www-form-urlencoded'`)
  )['application/json'];
  expect(schema.properties).toEqual({
    value: { type: 'number', example: 1 },
    big: { type: 'integer', format: 'int64' },
    note: {},
    mixed: { type: 'array', items: {} },
    who: { type: 'string' },
    user: { type: 'object', properties: { first: { type: 'string' } } },
  });
});

test('a line may hold several commands, and the comment above is a summary', async () => {
  const paths = await pathsOf(`# Read an order
curl shop.invalid/orders/ORD-2024-0012 | jq . && curl shop.invalid/api/2.0/oauth2; curl 'shop.invalid/api.php?action=deleteBill&bill=4'
# curl shop.invalid/old -u ada:secret
curl shop.invalid/stock -H 'Accept: application/vnd.shop.v2+json'`);
  expect(Object.entries(paths).map(([path, { get }]) => [path, get.summary])).toEqual([
    ['/orders/{order_id}', 'Read an order'],
    ['/api/2.0/oauth2', ''],
    ['/api.php?action=deleteBill', ''],
    ['/stock', ''],
  ]);
  expect(Object.keys(paths['/stock'].get.responses[200].content)).toEqual(['application/vnd.shop.v2+json']);
});

test('a part keeps its type, and one that repeats is a list', async () => {
  const body = await bodyOf(
    `curl shop.invalid/a -F 'meta={"n":1};type=application/json' -F page=@a.png -F page=@b.png`,
  );
  expect(body['multipart/form-data']).toMatchObject({
    schema: { properties: { meta: { type: 'object' }, page: { type: 'array' } } },
    encoding: { meta: { contentType: 'application/json' } },
  });
});

test('each origin is a service with its own credentials, and a variable keeps its name', async () => {
  const drafts = await draftsOf(`curl -u ada:pw https://api.shop.invalid/a
curl https://crm.invalid/b -H "Authorization: Bearer $CRM_TOKEN" -H 'sec-fetch-mode: cors'`);
  expect(drafts.map(({ title, headers, auth }) => [title, headers, auth?.kind])).toEqual([
    ['shop', {}, 'basic'],
    ['crm', { Authorization: { before: 'Bearer ', variable: 'CRM_TOKEN', isWholeName: true } }, undefined],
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
