import { describe, expect, test } from 'vitest';
import { BOOKS, open } from './support.mjs';

const withBook = (rules, more) =>
  open({ mapping: { tools: { book: { operation: 'Query.book', ...rules } }, ...more } });
const asking = (...fields) => ({ id: 'b0', fields });

describe.each([
  ['include', { include: ['Query.book'] }],
  ['exclude', { exclude: ['Query.apiKey'] }],
])('once a mapping has %s', (_key, mapping) => {
  test('fields stay within the default', async () => {
    const api = await open({ mapping });
    for (const path of ['author.email', 'author.mentor.name', 'reviews', 'reviews.totalCount', 'price.margin'])
      expect(await api.refusal('book', asking(path))).toContain('not offered');
    expect(await api.json('book', asking('title', 'author'))).toEqual({
      title: 'Book 0',
      author: { id: 'a1', name: 'Ann' },
    });
  });

  test('reach lists further paths, and fixed fields are free', async () => {
    const api = await withBook(
      { reach: ['reviews.stars'] },
      { ...mapping, defaults: { reach: ['author.email', 'unfit'] } },
    );
    expect(await api.json('book', asking('author.email', 'reviews'))).toEqual({
      author: { email: 'ann@example.com' },
      reviews: [{ stars: 5 }],
    });
    await api.refusal('book', asking('reviews.by.name'));
    const fixed = await withBook({ fixed: { 'query.fields': ['price.margin'] } }, mapping);
    expect(await fixed.json('book', { id: 'b0' })).toEqual({ price: { margin: 0.3 } });
    await fixed.refusal('book', asking('title'));
  });
});

test("an argument's enum and default list further paths too", async () => {
  const fields = {
    to: 'query.fields',
    items: { enum: ['id', 'author.state', 'price.margin'] },
    default: ['author.state'],
  };
  const api = await withBook({ args: { fields } }, { include: [] });
  expect(await api.json('book', { id: 'b0' })).toEqual({ author: { state: 'active' } });
  expect(await api.json('book', asking('price.margin'))).toEqual({ price: { margin: 0.3 } });
  await api.refusal('book', asking('author.email'));
});

test('a query that is only for some callers binds the tools that are for all', async () => {
  const guarding = (match) => open({ mapping: { groups: [{ match, allow: "caller.role == 'staff'" }] } });
  await (await guarding('Query.book.reviews')).refusal('book', asking('reviews.stars'));
  expect(await (await guarding('Mutation.*')).json('book', asking('reviews.stars'))).toEqual({
    reviews: [{ stars: 5 }],
  });
});

describe.each([
  { allow: "caller.role != 'guest'" },
  { scopes: ['shelves'] },
  { fixed: { 'body.name': 'top' } },
  { result: { redact: ['email'] } },
])('where a root field has %o', (rules) => {
  const shelf = { operation: 'Query.shelf', ...rules };
  const offered = async (mapping) => {
    const api = await open({ mapping });
    const names = api.tools.map(({ name }) => name);
    return { lists: names.filter((name) => name.startsWith('shelf_')), logged: api.logged.join() };
  };

  test('the lists below it are no way round', async () => {
    for (const mapping of [{ tools: { shelf } }, { groups: [{ match: 'Query.shelf', ...rules }] }]) {
      const { lists, logged } = await offered(mapping);
      expect(lists).toEqual([]);
      expect(logged).toMatch(/Left out.*Query.shelf has: shelf_books/);
    }
  });

  test('they stay with the same rule, or when they are named', async () => {
    const groups = [{ match: ['Query.shelf', 'Query.shelf.*'], ...rules }];
    expect((await offered({ groups })).lists).toEqual(['shelf_books', 'shelf_keepers', 'shelf_codes']);
    expect((await offered({ tools: { shelf }, include: ['Query.shelf.books'] })).lists).toEqual(['shelf_books']);
  });
});

test('a value that a mapping passes on from an argument is still bounded', async () => {
  const rules = { args: { want: { type: 'string' } }, fixed: { 'query.fields': { from: '[args.want]' } } };
  const api = await withBook(rules, { include: [] });
  expect(await api.refusal('book', { id: 'b0', want: 'author.email' })).toContain('not offered');
});

test('what is excluded cannot be read by another way', async () => {
  const api = await open({ mapping: { exclude: ['ext:internal', 'Query.book', 'Query.shelf.codes'] } });
  expect(api.tools.map(({ name }) => name).filter((name) => /^book_|api_key/.test(name))).toEqual([]);
  expect(await api.json('relay')).toEqual({ __typename: 'Query' });
  await api.refusal('relay', { fields: ['apiKey'] });
  expect(await api.json('shelf', { name: 'top' })).toEqual({ name: 'top' });
  await api.refusal('shelf', { name: 'top', fields: ['codes'] });
});

test.each([{ reach: ['author.emial'] }, { fixed: { 'query.fields': ['author.emial'] } }])(
  'a wrong path in %o stops the load',
  (rules) => expect(withBook(rules)).rejects.toThrow(/mapping\.yaml:\d+: .*Did you mean email/),
);

test('hidden fields leave the default', async () => {
  const api = await withBook({ hide: ['query.fields'] });
  await api.refusal('book', asking('author.email'));
  expect(await api.json('book', { id: 'b0' })).toHaveProperty('title');
});

test('ok keeps the field that it reads, and a select adds nothing to fixed fields that it finds', async () => {
  expect(await (await withBook({ result: { ok: 'pages' } })).json('book', asking('id'))).toEqual({
    id: 'b0',
    pages: 100,
  });
  const api = await withBook({ fixed: { 'query.fields': ['author.state'] }, result: { select: '[author, pages]' } });
  expect(await api.json('book', { id: 'b0' })).toEqual([{ state: 'active' }, 100]);
});

describe('select', () => {
  test('gets what it names, and a caller nothing further', async () => {
    const api = await withBook({ result: { select: '{by: author, stars: reviews[?by.state].stars}' } });
    expect(await api.json('book', { id: 'b0' })).toEqual({ by: { id: 'a1', name: 'Ann' }, stars: [5] });
    await api.refusal('book', asking('author.email'));
  });

  test('keeps the field that it filters by', async () => {
    const mapping = {
      tools: { thin: { operation: 'Query.books', result: { select: '[?pages == `100` || !pages].id' } } },
    };
    expect(await (await open({ mapping })).json('thin', { fields: ['id'] })).toEqual(['b0']);
  });
});

describe('redact', () => {
  test('by path cannot be passed on another path', async () => {
    const api = await withBook({ result: { redact: ['author.email'] } });
    expect(await api.json('book', asking('author.email'))).toEqual({ author: { email: '[redacted]' } });
    for (const path of ['reviews.by.email', 'author.mentor'])
      expect(await api.refusal('book', asking(path))).toContain('redacted');
  });

  test('may name the way through a connection', async () => {
    const api = await withBook({
      fixed: { 'query.fields': ['reviews.stars'] },
      result: { redact: ['reviews.edges.node.stars'] },
    });
    expect(await api.json('book', { id: 'b0' })).toEqual({ reviews: [{ stars: '[redacted]' }] });
  });

  test("holds for an operation's own field", async () => {
    const api = await open({ mapping: { defaults: { result: { redact: ['apiKey', 'shelf.codes'] } } } });
    expect(await api.json('api_key')).toEqual({ apiKey: '[redacted]' });
    expect(await api.json('shelf_codes', { name: 'top' })).toEqual([{ codes: '[redacted]' }]);
  });
});

describe('steps', () => {
  const find = { name: 'find', operation: 'Query.book' };

  test('get the true value of each field that they read', async () => {
    const lend = {
      name: 'lend',
      operation: 'Mutation.lend',
      fixed: { 'body.to.email': { from: 'steps.find.author.email' } },
    };
    const tool = { args: { id: 'find.body.id' }, steps: [find, lend], result: { redact: ['email'] } };
    const api = await open({ mapping: { include: [], tools: { lend_to_author: tool } } });
    expect(await api.json('lend_to_author', { id: 'b0' })).toBe(true);
    expect(api.requests[1].variables).toEqual({ to: { email: BOOKS[0].author.email } });
  });

  test("hold a caller's fields to the tool's select", async () => {
    const tool = {
      args: { id: 'find.body.id', fields: 'find.query.fields' },
      steps: [find],
      result: { select: 'steps.find.author' },
    };
    const api = await open({ mapping: { tools: { writer: tool } } });
    expect(await api.json('writer', { id: 'b0' })).toEqual({ id: 'a1', name: 'Ann' });
    await api.refusal('writer', asking('author.email'));
  });
});

describe('a redacted field', () => {
  const sdl = `
    type User { name: String, email: String }
    input Text { startsWith: String }
    input Where { name: String, email: Text, email_gt: String, emailVerified: Boolean, or: [Where!] }
    input Options { filter: Where, sort: [Order!], note: String }
    enum Order { NAME_ASC, EMAIL_DESC }
    type Query {
      users(where: Where, orderBy: [Order!], sort: String, filter: String): [User]
      count(where: Where): Int
      user(email: String): User
      people(email: String, pageToken: String, query: String, options: Options): [User]
      one(email: Text): User
      owned(email: String!): [User]
    }`;
  const files = {
    'schema.graphql': sdl,
    'named.graphql': `
      query Named($where: Where) { users(where: $where) { name } }
      query Renamed($w: Where, $by: String) { users(where: { or: [{ name: "a" }] }, sort: $by) { name } count(where: $w) }
      query Written($email: String) { users(where: { email_gt: $email }) { name } }`,
  };
  const opening = (more) =>
    open({ sdl, files, mapping: { defaults: { result: { redact: ['email', '*token'] } }, ...more } });

  test('cannot be probed by a filter or an order', async () => {
    const api = await opening();
    for (const name of ['users', 'count', 'named'])
      for (const where of [{ email: { startsWith: 'a' } }, { or: [{ email_gt: 'a' }] }])
        expect(await api.refusal(name, { where })).toContain('names a redacted field');
    for (const args of [{ orderBy: ['EMAIL_DESC'] }, { sort: '-email' }, { filter: 'email:a*' }])
      expect(await api.refusal('users', args)).toContain('names a redacted field');
  });

  test.each([
    ['people', { email: 'a' }],
    ['people', { query: 'email:a*' }],
    ['people', { query: 'ann in:name,email' }],
    ['users', { filter: '{"email": {"$regex": "^a"}}' }],
    ['users', { filter: 'email sw "a"' }],
    ['people', { options: { filter: { email_gt: 'a' } } }],
    ['people', { options: { sort: ['EMAIL_DESC'] } }],
    ['one', { email: { startsWith: 'a' } }],
    ['renamed', { w: { email_gt: 'a' } }],
    ['renamed', { by: 'email' }],
  ])('cannot be probed by %s with %j', async (name, args) => {
    expect(await (await opening()).refusal(name, args)).toContain('names a redacted field');
  });

  test("is not seen in other names, in values, in a lookup, or in the operator's filter", async () => {
    const api = await opening({
      tools: {
        users: { operation: 'Query.users' },
        staff: { operation: 'Query.users', fixed: { 'body.where.email_gt': 'a' } },
      },
    });
    await api.call('users', { where: { name: 'email', emailVerified: true }, orderBy: ['NAME_ASC'], filter: 'email' });
    await api.call('user', { email: 'a' });
    await api.call('staff');
    await api.call('people', { pageToken: 't', query: 'email me', options: { note: 'email:a' } });
    await api.call('owned', { email: 'a' });
    await api.call('written', { email: 'a' });
    expect(api.requests).toHaveLength(6);
  });
});
