import { buildSchema, introspectionFromSchema } from 'graphql';
import { describe, expect, test } from 'vitest';
import { portableFaults } from '../../support/portable.mjs';
import { open, SDL } from './support.mjs';

const namesOf = ({ tools }) => tools.map(({ name }) => name).sort();
const refuse = (message, status = 200) => ({ status, json: { errors: [{ message }] } });

test('root fields and the lists below a query are portable tools, marked by their verbs', async () => {
  const api = await open();
  expect(namesOf(api).join(' ')).toBe(
    'add_book api_key book book_reviews books delete_book describe_tool lend node old_book old_book_reviews relay search shelf shelf_books shelf_codes shelf_keepers update_book',
  );
  expect(api.tools.flatMap(portableFaults)).toEqual([]);
  expect(api.tool('shelf')).toMatchObject({ description: 'Finds a shelf.', annotations: { readOnlyHint: true } });
  expect(api.tool('old_book').description).toBe('Deprecated. Use book.');
  expect(api.tool('add_book').annotations).toMatchObject({ readOnlyHint: false, destructiveHint: false });
  expect(api.tool('delete_book').annotations).toMatchObject({ destructiveHint: true, idempotentHint: false });
});

test('where names meet, the root query keeps its own', async () => {
  const sdl = 'type Query { user: User userTags: [Int] } type Mutation { user: Int } type User { tags: [Int] }';
  const api = await open({ sdl, files: { 'a.graphql': sdl, 'b.graphql': 'query User { user { tags } }' } });
  expect(namesOf(api)).toEqual(['list_user_tags', 'user', 'user_mutation', 'user_query', 'user_tags']);
});

describe('a schema from', () => {
  const introspection = introspectionFromSchema(buildSchema(SDL));
  const withoutProtocol = { protocol: undefined };

  test.each([
    ['introspection', {}, {}],
    ['SDL under any name', { 'api.txt': SDL }, withoutProtocol],
    ['the endpoint as its spec', {}, (url) => ({ spec: `${url}/graphql`, target: undefined, protocol: undefined })],
    ['introspection JSON', { 'schema.json': JSON.stringify({ data: introspection }) }, withoutProtocol],
    [
      'bare introspection JSON with a byte order mark',
      { 'a.json': `\ufeff${JSON.stringify(introspection)}` },
      withoutProtocol,
    ],
    [
      'a folder',
      { 'api/a.gql': SDL.replaceAll('\n', '\r\n'), 'api/empty.gql': '# later', 'api/x.json': '[]' },
      withoutProtocol,
    ],
  ])('%s gives the tools that SDL does', async (_name, files, service) => {
    const api = await open({ files, service });
    expect(api.tools).toEqual((await open()).tools);
    expect(await api.json('delete_book', { id: 'b1' })).toBe(true);
  });

  test('files that repeat or only extend a type has all their fields', async () => {
    const files = {
      'a.graphql': 'type Query { a: Int @key } extend type Mutation { setA: Int }',
      'b.graphql': 'type Query { b: Int } extend type Query { c: Int }',
    };
    expect(namesOf(await open({ files }))).toEqual(['a', 'b', 'c', 'set_a']);
  });
});

describe('introspection', () => {
  test("carries the service's credentials", async () => {
    const service = { auth: { bearer: 'open-sesame' }, headers: { 'X-Tenant': 't1' } };
    const { requests } = await open({ files: {}, service });
    expect(requests.map(({ headers }) => headers)).toMatchObject([
      { authorization: 'Bearer open-sesame', 'x-tenant': 't1' },
    ]);
  });

  test.each([
    [/isOneOf/, 400, true],
    [/isOneOf|args\(includeDeprecated/, 200, false],
  ])('asks less of a server that lacks %s', async (newer, status, hasDeprecated) => {
    const api = await open({
      files: {},
      before: ({ query }) => (newer.test(query) ? refuse('Unknown field', status) : undefined),
    });
    expect('isbn' in api.tool('add_book').inputSchema.properties).toBe(hasDeprecated);
  });

  test.each([200, 400, 403, 500])('that is turned off under HTTP %i says to give a file', async (status) => {
    const before = () => refuse('introspection is not allowed for open-sesame', status);
    const error = await open({ files: {}, before, service: { auth: { bearer: 'open-sesame' } } }).catch(
      (thrown) => thrown,
    );
    expect(error.message).toMatch(/not allowed.*give the schema as a file/s);
    expect(error.message).not.toContain('open-sesame');
  });
});

test.each([
  [{ 'a.graphql': 'type Query {\n  a Int\n}' }, /a\.graphql:2: Syntax Error/],
  [{ 'a.graphql': 'type Query {\n  a: Ordr\n}\ntype Order { id: ID }' }, /a\.graphql:2: there is no type Ordr.*Order/],
  [{ 'a.graphql': Buffer.from('\ufefftype Query { a: Int }', 'utf16le') }, /UTF-8/],
  [{ 'a.graphql': 'type Order { id: ID }' }, /no query and no mutation/],
  [{ 'a.json': '{"errors": []}' }, /no __schema/],
  [{ 'a.graphql': SDL, 'b.graphql': '\nquery Mine { book(id: 1) { titel } }' }, /b\.graphql:2: .*titel.*title/],
  [
    { 'a.graphql': SDL, 'b.graphql': 'query A { apiKey }\nquery A { relay { apiKey } }' },
    /b\.graphql:2: A is also defined/,
  ],
])('a wrong file stops the load with its place: %#', async (files, message) => {
  await expect(open({ files })).rejects.toThrow(message);
});

describe('named operations', () => {
  const card =
    '# A book in brief.\nquery BookCard($id: ID! = "b2") { book(id: $id) { ...Brief writer: author { contact: email } } }';
  const files = {
    'ops/card.graphql': card,
    'ops/more.graphql': `fragment Brief on Book { title }
      query Both { apiKey book(id: "b0") { id } }
      mutation Tidy($id: ID!) { deleteBook(id: $id) }
      mutation addBook($book: BookInput!) { addBook(input: $book) { book { title } } }
      subscription Added { bookAdded { id } }
      { apiKey }`,
  };

  test('are sent as written, with their fragments, beside a schema from the service', async () => {
    const api = await open({ files });
    expect(api.tool('book_card').description).toBe('A book in brief.');
    expect(await api.json('book_card')).toEqual({ title: 'Book 2', writer: { contact: 'ann@example.com' } });
    expect(api.requests.at(-1).query).toBe(`${card.split('\n')[1]}\nfragment Brief on Book { title }`);
    expect(await api.json('both')).toEqual({ apiKey: 'k-123456789', book: { id: 'b0' } });
    expect(await api.json('add_book_mutation', { title: 'New' })).toEqual({ book: { title: 'New' } });
    expect(api.tool('tidy').annotations.destructiveHint).toBe(true);
    expect(api.logged.join('\n')).toMatch(/without a name.*Added is a subscription/s);
  });

  test('cannot get a redacted field past its alias', async () => {
    const mapping = { tools: { card: { operation: 'BookCard', result: { redact: ['email'] } } } };
    expect((await (await open({ files, mapping })).json('card')).writer).toEqual({ contact: '[redacted]' });
  });
});
