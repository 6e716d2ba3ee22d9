import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { Project } from '../../../src/app/project.ts';
import { project } from '../../commands/orders.mjs';
import { startUpstream } from '../../support/upstream.mjs';

const answer = (body, status = 200) => ({
  status,
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(body),
});

/** Runs `init`, and opens what it wrote. Each variable is set to `address`, or else `of-NAME`. */
async function started(flags, content, address = undefined) {
  const here = project({ 'in.txt': content }, { bare: true });
  const { code, stdout, stderr } = await here.run(`init ${flags} in.txt --name shop --json`);
  expect([code, stderr]).toEqual([0, '']);
  const { files, variables, notes } = JSON.parse(stdout);
  const env = Object.fromEntries(variables.map((name) => [name, address ?? `of-${name}`]));
  const opened = await Project.open({ config: join(here.cwd, 'rpc2mcp.yaml'), env });
  onTestFinished(() => opened.close());
  await opened.load();
  const endpoint = opened.endpoint();
  return {
    notes,
    tools: Object.fromEntries((await endpoint.state()).catalog.tools.map((tool) => [tool.name, tool])),
    written: files.map((file) => readFileSync(join(here.cwd, file), 'utf8')).join('\n'),
    paths: () => parse(here.read('specs/shop.openapi.yaml')).paths,
    call: async (name, args = {}) => {
      const { result } = await endpoint.callTool(name, args, { confirmed: true });
      return result.isError ? { error: result.content[0].text } : JSON.parse(result.content[0].text);
    },
  };
}

test('a Postman collection gives tags, summaries, reply schemas and variables, and none of its values', async () => {
  const { url, requests } = await startUpstream();
  const read = {
    name: 'Read an order',
    request: { method: 'GET', url: '{{baseUrl}}/orders/:id?expand=lines', description: 'Try it with PRIVATE-token.' },
    response: [
      { code: 200, body: '{"total": "<integer>", "buyer": "PRIVATE", "seen": {"PRIVATE@shop.invalid": true}}' },
      { code: 404, body: '{"problem": "none"}' },
    ],
  };
  const raw = '{\n  // who pays\n  "buyer": "PRIVATE", "qty": {{qty}}, "link": "http://a"\n}';
  const create = { name: 'Order', request: { method: 'POST', url: '{{baseUrl}}/orders', body: { mode: 'raw', raw } } };
  const shop = await started('--postman', {
    info: { name: 'Shop' },
    variable: [
      { key: 'baseUrl', value: `${url}/v2` },
      { key: 'accessToken', value: 'PRIVATE-token' },
    ],
    auth: { type: 'bearer', bearer: [{ key: 'token', value: '{{accessToken}}' }] },
    item: [{ name: 'Orders', item: [read, create] }],
  });
  expect(shop.written).not.toContain('PRIVATE');
  expect(shop.written).toContain(`\${SHOP_BASE_URL:-${url}}`);
  const { get } = shop.paths()['/orders/{id}'];
  expect(get).toMatchObject({ summary: 'Read an order', description: 'Try it with ***.', tags: ['Orders'] });
  expect(get.responses[200].content['application/json'].schema.properties).toEqual({
    total: { type: 'number' },
    buyer: { type: 'string' },
    seen: { type: 'object', additionalProperties: { type: 'boolean' } },
  });
  await shop.call('get_orders_by_id', { id: 'A1' });
  await shop.call('post_orders', { qty: 2, link: 'b' });
  expect(requests[0]).toMatchObject({
    url: '/v2/orders/A1',
    headers: { authorization: 'Bearer of-SHOP_ACCESS_TOKEN' },
  });
  expect(JSON.parse(requests[1].text)).toEqual({ qty: 2, link: 'b' });
});

test("a HAR gives its own site's calls, counts the rest, and keeps nothing of the person", async () => {
  const entry = (url, mimeType, reply, more = {}) => ({
    request: {
      method: 'GET',
      url,
      headers: Object.entries({ ':path': '/', Cookie: 'sid=PRIVATE', 'X-Team': 'PRIVATE' }).map(([name, value]) => ({
        name,
        value,
      })),
      ...more,
    },
    response: { status: 200, content: { mimeType, text: JSON.stringify(reply) } },
  });
  const postData = { mimeType: 'application/json', text: '{"text": "PRIVATE", "pin": 918273}' };
  const entries = [
    entry('https://www.shop.invalid/', 'text/html'),
    entry('https://www.shop.invalid/app.js', 'text/javascript'),
    ...['a', 'b', 'c', 'd'].map((path) => entry(`https://tracker.invalid/${path}`, 'application/json', {})),
    entry('https://api.shop.invalid/users/PRIVATE/teams?q=PRIVATE', 'application/json', [{ slug: 'PRIVATE-team' }]),
    entry('https://api.shop.invalid/teams/PRIVATE-team/notes', 'application/json', {}, { method: 'POST', postData }),
  ];
  const shop = await started('--har', { log: { entries } });
  expect(shop.written).not.toMatch(/PRIVATE|918273|tracker/);
  expect(Object.keys(shop.paths())).toEqual(['/users/{user_id}/teams', '/teams/{team_id}/notes']);
  expect(shop.notes.join()).toContain('6 of 8 entries: 2 for pages, scripts and the like, and 4 for other hosts');
});

test('JSON-RPC methods and query actions are tools with their own marks', async () => {
  const { url, requests } = await startUpstream(({ text }) =>
    answer(
      text.includes('"B7"') ? { id: 1, error: { code: 4, message: 'No such job' } } : { id: 1, result: { up: true } },
    ),
  );
  const rpc = (method, params) => `curl ${url}/rpc -d '${JSON.stringify({ jsonrpc: '2.0', id: 7, method, params })}'`;
  const commands = [
    rpc('job.status', ['token:PRIVATE', 'A1']),
    rpc('job.remove', { job: 'A1' }),
    `curl '${url}/api.php?action=listBills'`,
    `curl '${url}/api.php?action=dial'`,
    `curl '${url}/api.php?action=version'`,
    `curl '${url}/api.php?action=deleteBill&bill=4'`,
  ];
  const shop = await started('--curl', commands.join('\n'));
  expect(shop.written).not.toContain('PRIVATE');
  expect(
    Object.values(shop.tools)
      .map(({ name, readOnly, destructive }) => [name, readOnly, destructive])
      .sort(),
  ).toEqual([
    ['delete_bill', false, true],
    ['dial', false, false],
    ['job_remove', false, true],
    ['job_status', false, false],
    ['list_bills', true, false],
    ['version', true, false],
  ]);
  expect(await shop.call('job_status', { arg1: 'A2' })).toEqual({ up: true });
  expect((await shop.call('job_remove', { job: 'B7' })).error).toContain('No such job');
  await shop.call('delete_bill', { bill: 5 });
  expect(JSON.parse(requests[0].text)).toEqual({
    jsonrpc: '2.0',
    id: 1,
    method: 'job.status',
    params: ['token:of-SHOP_SECRET', 'A2'],
  });
  expect(JSON.parse(requests[1].text).params).toEqual({ job: 'B7' });
  expect(requests[2].url).toBe('/api.php?action=deleteBill&bill=5');
});

test("a password or a session that few calls have is data, and not the caller's credential", async () => {
  const hook = (path) => `curl shop.invalid/${path} --json '{"password": "PRIVATE"}'`;
  const reads = ['a', 'b', 'c?sessionResult=PRIVATE'].map((path) => `curl shop.invalid/${path}`);
  const shop = await started('--curl', [hook('hooks'), hook('alerts'), ...reads].join('\n'));
  const namesOf = (tool) => shop.tools[tool].flattened.scope.bindings.map(({ name }) => name);
  expect([namesOf('post_hooks'), namesOf('get_c')]).toEqual([['password'], ['session_result']]);
  expect(shop.written).not.toContain('PRIVATE');
});

test('an OpenRPC document is a definition', async () => {
  const { url, requests } = await startUpstream(() => answer({ jsonrpc: '2.0', id: 1, result: [3] }));
  const params = [{ $ref: '#/components/contentDescriptors/Farm' }, { name: 'limit', schema: { type: 'integer' } }];
  const shop = await started('--spec', {
    openrpc: '1.2.6',
    info: { title: 'Farms' },
    servers: [{ url: `${url}/rpc` }],
    methods: [
      { name: 'list_cows', params, result: { name: 'cows', schema: { type: 'array' } } },
      { name: 'count_cows', params, paramStructure: 'by-name' },
      { name: 'ping', params: [] },
    ],
    components: {
      contentDescriptors: { Farm: { name: 'farm', required: true, schema: { $ref: '#/components/schemas/Name' } } },
      schemas: { Name: { type: 'string' } },
    },
  });
  expect((await shop.call('list_cows')).error).toContain('farm');
  expect(await shop.call('list_cows', { farm: 'Oak' })).toEqual([3]);
  await shop.call('count_cows', { farm: 'Oak' });
  await shop.call('ping');
  expect(requests.map(({ url, text }) => [url, JSON.parse(text).params])).toEqual([
    ['/rpc', ['Oak']],
    ['/rpc', { farm: 'Oak' }],
    ['/rpc', []],
  ]);
});

test.each([
  ['--postman', { info: { _postman_id: '1' }, item: [] }],
  ['--har', { log: { entries: [] } }],
  ['--curl', "# Orders\ncurl shop.invalid/a -H 'A: b'\n"],
])('a file of sample calls as a spec points to %s', async (flag, content) => {
  const { code, stderr } = await project({ 'in.txt': content }, { bare: true }).run('init --spec in.txt');
  expect([code, stderr]).toEqual([2, expect.stringContaining(`init ${flag} FILE`)]);
});

test('people and tokens that stand as keys, in paths or as a body reach no file from a recording', async () => {
  const entry = (path, reply = {}, text = undefined, mimeType = 'application/json') => ({
    request: { method: text ? 'POST' : 'GET', url: `http://127.0.0.1:9/api/${path}`, postData: { mimeType, text } },
    response: { status: 200, content: { mimeType: 'application/json', text: JSON.stringify(reply) } },
  });
  const paths = `users/wombats users/by-name/wombat username/wombat search/wombat files/wombat_cv.docx ~wombat/x
    items;owner=wombat People('wombat') invite/wombatXk9 a/sk_live_wombatAbcdefghijk users/settings`.split(/\s+/);
  const entries = [
    ...paths.map((path) => entry(path)),
    entry('widgets', [{ id: 'widgets' }]),
    entry('scores', { total: 3, wombat: 3 }),
    entry('wombat/inbox', { username: 'wombat', online: { wombat: { since: 1 } } }),
    entry('shares', {}, '{"flavour": "x", "permissions": {"wombat": "read", "admin": "all"}, "of[wombat]": 1}'),
    entry('log', {}, 'a note on wombat', 'application/x-www-form-urlencoded'),
  ];
  const shop = await started('--har', { log: { entries } });
  expect(shop.written).not.toMatch(/wombat/i);
  expect(shop.written).toMatch(/total:.*flavour:/s);
  expect(Object.keys(shop.paths())).toEqual(
    expect.arrayContaining([
      '/api/users/settings',
      '/api/widgets',
      '/api/users/by-name/{by_name_id}',
      "/api/People('{id}')",
    ]),
  );
});

test.each([
  ['--curl', (url, form) => `curl '${url}' -g -d '${form}'`],
  [
    '--har',
    (url, text) => {
      const postData = { mimeType: 'application/x-www-form-urlencoded', text };
      return { log: { entries: [{ request: { method: 'POST', url, postData }, response: { status: 200 } }] } };
    },
  ],
  [
    '--postman',
    (url, form) => {
      const urlencoded = [...new URLSearchParams(form)].map(([key, value]) => ({ key, value }));
      const request = { method: 'POST', url, body: { mode: 'urlencoded', urlencoded } };
      return { info: { name: 'Shop' }, item: [{ name: 'Share', request }] };
    },
  ],
])('with %s, a key in brackets that may be a person is left to the caller', async (flag, fileOf) => {
  const { url, requests } = await startUpstream();
  const file = fileOf(`${url}/shares?filter[wombat]=1&filter[status]=open`, 'roles[user][wombat]=read&note=x');
  const shop = await started(flag, file);
  expect(shop.written).not.toMatch(/wombat/);
  const [name] = Object.keys(shop.tools);
  await shop.call(name, { filter: { ada: '1' }, filter_status: 'open', roles_user: { ada: 'read' } });
  expect(requests.map(({ url, text }) => decodeURIComponent(`${url} ${text}`))).toEqual([
    '/shares?filter[ada]=1&filter[status]=open roles[user][ada]=read',
  ]);
});

test("a collection's names, descriptions and webhook addresses give away no credential", async () => {
  const description = `Log in with wombat-one or wombat-two. password: wombat3, "Authorization: Bearer wombat4",
    http://ada:wombat5@localhost/?api_key=wombat6. It takes a Bearer token.`;
  const body = { mode: 'raw', raw: '{"user": {"password": "wombat-two"}}' };
  const shop = await started(
    '--postman',
    {
      info: { name: 'Shop' },
      auth: { type: 'basic', basic: [{ key: 'password', value: 'wombat-one' }] },
      variable: [{ key: 'hook', value: 'http://127.0.0.1:9/services/wombat12345abcdefGHIJKLmnop' }],
      item: [
        {
          name: 'http://127.0.0.1:9/find?q=wombat',
          request: { method: 'GET', url: 'http://127.0.0.1:9/find?q=wombat' },
        },
        { name: 'Log in', request: { method: 'POST', url: 'http://127.0.0.1:9/login', description, body } },
        { name: 'Notify', request: { method: 'POST', url: '{{hook}}' } },
      ],
    },
    'http://127.0.0.1:9',
  );
  expect(shop.written).not.toMatch(/wombat/);
  expect(shop.written).toContain('It takes a Bearer token.');
});

test('a typed call gives no example of a password that goes by its place, or of a recipient', async () => {
  const shop = await started(
    '--curl',
    `# log in with wombat-one
curl -u ada:wombat-one http://127.0.0.1:9/rpc -d '{"jsonrpc":"2.0","id":1,"method":"login","params":["ada","wombat"]}'
curl http://127.0.0.1:9/mail -d '{"to":"wombat","db":{"pw":"wombat"}}'`,
  );
  expect(shop.written).not.toMatch(/wombat/);
});
