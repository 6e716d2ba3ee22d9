import { expect, test } from 'vitest';
import { callEach, ejectAndBuild, startEjected } from '../../commands/eject/ejected.mjs';
import { project } from '../../commands/orders.mjs';
import { resultJson, serveStdio } from '../../support/cli.mjs';
import { SDL, startGraphQl } from './support.mjs';

const CARD = 'query BookCard($id: ID!) { book(id: $id) { title } }';

async function library(mapping, { files, server, service } = {}) {
  const { url, requests } = await startGraphQl();
  const api = { spec: ['schema.graphql', 'ops'], target: url, mapping: 'mapping.yaml', prefix: '', ...service };
  const all = { 'schema.graphql': SDL, 'ops/card.graphql': CARD, 'mapping.yaml': { version: 1, ...mapping }, ...files };
  return { requests, ...project({ ...all, 'rpc2mcp.yaml': { services: { api }, server } }, { bare: true }) };
}

test('init by introspection gives a project that checks, locks and reports', async () => {
  const { url } = await startGraphQl();
  const { run, read, write } = project({}, { bare: true });
  expect(await run(`init --protocol graphql --target ${url}`)).toMatchObject({ code: 0 });
  write('mappings/api.yaml', read('mappings/api.yaml').replace(/^( *)# (?!yaml-|include)/gm, '$1'));
  expect(JSON.parse((await run('call books --args {"first":1,"fields":["id"]}')).stdout)).toEqual([{ id: 'b0' }]);
  expect((await run('check')).stdout).toContain('0 errors');
  await run('lock');
  expect((await run('diff')).stdout).toContain('No changes.');
  expect((await run('report --out report.html')).stdout).toContain('17 tools');
});

test('diff judges changes to the schema and to a named operation', async () => {
  const { run, write } = await library();
  await run('lock');
  write(
    'schema.graphql',
    SDL.replace('book(id: ID!)', 'book(id: ID!, draft: Boolean)').replace('pages: Int', 'pages: Int isbn: ID'),
  );
  expect(await run('diff')).toMatchObject({ code: 0, stdout: expect.stringMatching(/safe.*draft/) });
  write('schema.graphql', SDL.replace('deleteBook(id: ID!', 'deleteBook(id: ID!, reason: String!'));
  write('ops/card.graphql', CARD.replace('title', 'pages'));
  const { code, stdout } = await run('diff');
  expect([code, stdout]).toEqual([1, expect.stringMatching(/breaking.*book_card.*breaking.*delete_book.*reason/s)]);
});

test('check warns of a node that reads what is excluded, and report shows the bounds', async () => {
  const { run } = await library({ exclude: ['Query.book'] });
  expect((await run('report --json')).stdout).toContain('Bounds what is read');
  expect((await run('check')).stdout).toMatch(/warning reads-any-record.*Query\.node/);
});

test("test takes a reply as the service sends it, or as the field's value", async () => {
  const page = (id, hasNextPage) => ({
    body: { data: { books: { nodes: [{ id }], pageInfo: { hasNextPage, endCursor: id } } } },
  });
  const tests = [
    {
      name: 'pages',
      tool: 'books',
      replies: [page('a', true), page('b', false)],
      sent: "[1].body.after == 'a'",
      result: "[1].id == 'b'",
    },
    {
      name: 'errors',
      tool: 'book',
      args: { id: 'x' },
      replies: [{ body: { errors: [{ message: 'No way' }] } }],
      fails: 'No way',
    },
    { name: 'value', tool: 'book', args: { id: 'x' }, replies: [{ body: { title: 'T' } }], result: "title == 'T'" },
  ];
  const { run, requests } = await library({}, { files: { 'rpc2mcp.test.yaml': { version: 1, tests } } });
  expect(await run('test')).toMatchObject({ code: 0, stdout: expect.stringContaining('3 passed') });
  expect(requests).toEqual([]);
});

test('learn sends only queries, and leaves a mapping that works', async () => {
  const { run, requests, read } = await library();
  const { code, stdout } = await run('learn --yes --write');
  expect(code, stdout).toBe(0);
  expect(stdout).toContain('redact: [email]');
  expect(requests.filter(({ query }) => !query.startsWith('query'))).toEqual([]);
  expect(read('mapping.yaml')).not.toContain('paginate');
  expect((await run('check')).stdout).toContain('0 errors');
});

test('code gets whole pages, within the same bounds', async () => {
  const { cwd } = await library({ exclude: ['Query.node'] }, { server: { discovery: 'code' } });
  const client = await serveStdio([], { cwd });
  const code = `const books = await tools.shelf_books({ name: 'top' });
    return [books.length, await tools.book({ id: 'b0', fields: ['author.email'] }).catch((error) => error.message)];`;
  const result = resultJson(await client.callTool({ name: 'run_code', arguments: { code } }));
  expect(result).toEqual([120, expect.stringContaining('not offered')]);
});

test("a call carries its caller's credential, and introspection nobody's", async () => {
  const service = {
    spec: undefined,
    protocol: 'graphql',
    accounts: { ann: { token: 'ann-token' } },
    auth: { bearer: { from: 'account.token' } },
  };
  const { run, requests } = await library({}, { service });
  expect(await run('call api_key --account ann')).toMatchObject({ code: 0 });
  expect(requests.map(({ headers }) => headers.authorization)).toEqual([undefined, 'Bearer ann-token']);
});

test('an ejected server sends, pages and refuses the same', async () => {
  const lend = {
    name: 'lend',
    operation: 'Mutation.lend',
    fixed: { 'body.to.email': { from: 'steps.find.author.email' } },
  };
  const { cwd, requests } = await library({
    exclude: ['Query.shelf.codes', 'Query.node'],
    defaults: { reach: ['author.state'] },
    tools: {
      margin: { operation: 'Query.book', fixed: { 'query.fields': ['price.margin'] } },
      few: { operation: 'Query.books', paginate: { max: 2 } },
      page: { operation: 'Query.books', paginate: false },
      lend_to_author: { args: { id: 'find.body.id' }, steps: [{ name: 'find', operation: 'Query.book' }, lend] },
    },
  });
  const { folder } = await ejectAndBuild([], { cwd });
  const clients = [await serveStdio([], { cwd }), await startEjected(folder)];
  const calls = [
    ['margin', { id: 'b0' }],
    ['few', { fields: ['author.state'] }],
    ['page', { first: 1, after: '3' }],
    ['shelf', { name: 'top' }],
    ['shelf_books', { name: 'top', fields: ['id'] }],
    ['book_card', { id: 'b0' }],
    ['update_book', { id: 'b0', title: null }],
    ['add_book', { title: 'New', copies: '9007199254740993' }],
    ['lend_to_author', { id: 'b0' }],
  ];
  for (const [name, args] of calls) {
    const [served, ejected] = await callEach(clients, requests, name, args);
    expect(resultJson(ejected), name).toEqual(resultJson(served));
  }
  for (const client of clients)
    for (const [name, args] of [
      ['few', { fields: ['author.email'] }],
      ['shelf', { name: 'top', fields: ['codes'] }],
    ])
      expect((await client.callTool({ name, arguments: args })).content[0].text).toContain('not offered');
});
