import { describe, expect, test } from 'vitest';
import { ANN, BOOKS, open } from './support.mjs';

const ids = (books) => books.map(({ id }) => id);
const fail = (message) => () => {
  throw new Error(message);
};

describe('arguments', () => {
  test('a lone input object is the body, with its types and notes', async () => {
    const { properties, required } = (await open()).tool('add_book').inputSchema;
    expect(required).toEqual(['title']);
    expect(properties).toMatchObject({
      title: { type: 'string', description: 'As on the cover.' },
      author_name: { type: 'string' },
      genre: {
        enum: ['NOVEL', 'POEM', 'SAGA'],
        default: 'NOVEL',
        description: expect.stringMatching(/A long story.*Deprecated/s),
      },
      published: { format: 'date-time' },
      isbn: { description: expect.stringMatching(/Deprecated.*Not kept/s) },
      sequelOf: { type: 'object' },
    });
  });

  test('values travel only as variables, whole', async () => {
    const api = await open();
    const title = '") { apiKey } #';
    const big = '9007199254740993';
    const args = {
      title,
      author_name: 'Ann',
      copies: big,
      serial: 5,
      outline: '{"a":[1]}',
      sequelOf: { title: 'One' },
    };
    expect((await api.json('add_book', args)).book.title).toBe(title);
    const [{ query, variables }] = api.requests;
    expect(query).toBe(
      'mutation($input: BookInput!) { addBook(input: $input) { book { id title } userErrors { message field } } }',
    );
    expect(variables).toEqual({
      input: {
        title,
        author: { name: 'Ann' },
        copies: big,
        serial: '5',
        outline: { a: [1] },
        sequelOf: { title: 'One' },
      },
    });
  });

  test('absent and null stay apart', async () => {
    const seen = [];
    const api = await open({ root: { updateBook: (args) => seen.push(args) && BOOKS[0] } });
    for (const more of [{}, { title: null }, { author: null }, { author_name: 'A', author_email: null }])
      await api.json('update_book', { id: 7, ...more });
    expect(seen).toEqual([
      { id: '7' },
      { id: '7', title: null },
      { id: '7', author: null },
      { id: '7', author: { name: 'A', email: null } },
    ]);
  });

  test('@oneOf takes exactly one', async () => {
    const api = await open();
    expect(await api.refusal('lend', { to_card: 1, to_email: 'a' })).toMatch(/to_card.*to_email/s);
    expect(await api.refusal('lend', {})).toMatch(/to_card/);
    await api.json('lend', { to_card: 1, to_email: null });
    expect(api.requests[0].variables).toEqual({ to: { card: 1 } });
  });

  test('a list below a query has the arguments of both', async () => {
    const api = await open();
    expect(api.tool('shelf_books').inputSchema.required).toEqual(['name']);
    await api.json('shelf_books', { name: 'top', books_name: 'B', first: 1 });
    expect(api.requests[0].query).toContain('shelf(name: $name) { books(first: $first, name: $books_name)');
    expect(await api.json('shelf_keepers', { name: 'top', fields: ['name'] })).toEqual([{ name: 'Ann' }]);
  });
});

describe('fields', () => {
  test('by default are the plain scalars, and what names related objects', async () => {
    expect(await (await open()).json('book', { id: 'b0' })).toEqual({
      id: 'b0',
      title: 'Book 0',
      pages: 100,
      state: 'POEM',
      author: { id: 'a1', name: 'Ann' },
      price: { amount: 9.5, currency: 'EUR' },
    });
  });

  test('follow paths, and read a connection as a list', async () => {
    const api = await open();
    const book = (...fields) => api.json('book', { id: 'b0', fields });
    expect(await book('title, author.mentor.email')).toEqual({
      title: 'Book 0',
      author: { mentor: { email: 'mo@example.com' } },
    });
    expect(await book('price')).toEqual({ price: BOOKS[0].price });
    for (const path of ['reviews.by.name', 'reviews[].by.name', 'reviews.edges.node.by.name', 'reviews.nodes.by.name'])
      expect(await book(path)).toEqual({ reviews: [{ by: { name: 'Ann' } }] });
    expect(await book('reviews.totalCount')).toEqual({ reviews: { totalCount: 1 } });
    expect((await api.call('book', { id: 'b1', fields: ['reviews.stars'] })).note).toMatch(/reviews stops at 20 items/);
  });

  test('of a union give __typename, also where members differ in the type of a field', async () => {
    const api = await open();
    expect(await api.json('search', { text: 'a', fields: ['state', 'title'] })).toEqual([
      { __typename: 'Book', state: 'POEM', title: 'Book 0' },
      { __typename: 'Author', state: 'active' },
    ]);
    expect(await api.json('node', { id: 'a1' })).toEqual({ ...ANN, mentor: { id: 'a0', name: 'Mo' } });
  });

  test.each([
    ['author.emial', /fields.*Author has no field emial.*Did you mean email\?/s],
    ['title.length', /title has no fields/],
    ['excerpt', /needs the argument length/],
    ['author.mentor.mentor.mentor.name', /more than 4 fields deep/],
    ['id } apiKey {', /not a path/],
    ['key: title', /not a path/],
    ['constructor', /no field constructor/],
    ['__schema.types', /no field __schema/],
  ])('refuse %s', async (path, message) => {
    expect(await (await open()).refusal('book', { id: 'b0', fields: [path] })).toMatch(message);
  });
});

describe('a connection', () => {
  test('is paged without a mapping, and goes on from its cursor', async () => {
    const api = await open();
    const { text, note } = await api.call('books', { fields: ['id'] });
    expect(ids(JSON.parse(text))).toEqual(ids(BOOKS.slice(0, 200)));
    expect(note).toContain('230');
    const [, page_cursor] = /page_cursor: "(.+)"/.exec(note);
    expect(ids(await api.json('books', { fields: ['id'], page_cursor }))).toEqual(ids(BOOKS.slice(200)));
  });

  test.each([
    [{ first: 3 }, 0, 3],
    [{ first: 150 }, 0, 150],
    [{ last: 2 }, 228, 230],
    [{ offset: 100 }, 100, 230],
  ])('gives what %o asks for', async (args, from, to) => {
    expect(ids(await (await open()).json('books', { ...args, fields: ['id'] }))).toEqual(ids(BOOKS.slice(from, to)));
  });

  test("obeys a mapping's max, false, and the select of a group", async () => {
    const api = await open({
      mapping: {
        groups: [{ match: 'Query.shelf.books', result: { select: '[].title' }, paginate: { max: 2 } }],
        tools: { page: { operation: 'Query.books', paginate: false } },
      },
    });
    expect(await api.json('shelf_books', { name: 'top' })).toEqual(['Book 0', 'Book 1']);
    expect((await api.call('page', { first: 2, after: '4' })).note).toContain('pass after: "6"');
    expect((await api.call('page', { last: 2 })).note).toContain('230 in all. To go on, pass before: "228"');
  });

  test('of an object that does not exist says so', async () => {
    expect(await (await open()).call('shelf_books', { name: 'none' })).toMatchObject({
      text: '[]',
      note: expect.stringContaining('found no shelf'),
    });
  });
});

describe('errors', () => {
  test("without the field's data are a tool error", async () => {
    const { status, text } = await (await open()).call('book', { id: 'x' });
    expect(status).toBe('failed');
    expect(text).toMatch(/no book x.*NOT_FOUND/);
    expect(text).not.toMatch(/db\.js|locations|taken effect/);
  });

  test('beside data are a note, which hides what the mapping does', async () => {
    const book = { ...BOOKS[0], pages: fail('ask ann@example.com') };
    const api = await open({ root: { book }, mapping: { defaults: { result: { redact: ['email'] } } } });
    const { status, text, note } = await api.call('book', { id: 'b0', fields: ['pages', 'author.email'] });
    expect([status, JSON.parse(text)]).toEqual(['ok', { pages: null, author: { email: '[redacted]' } }]);
    expect(note).toMatch(/ask \[redacted\].*pages/);
  });

  test('of a mutation say that it may have taken effect', async () => {
    const api = await open({
      root: { deleteBook: fail('disk full'), updateBook: { ...BOOKS[0], pages: fail('no count') } },
    });
    expect((await api.call('delete_book', { id: 'b0' })).text).toMatch(/disk full.*may have taken effect/s);
    expect(await api.call('update_book', { id: 'b0' })).toMatchObject({
      status: 'ok',
      note: expect.stringMatching(/no count.*may have taken effect/s),
    });
  });

  test.each([
    { status: 503, json: { message: 'later' } },
    { json: { errors: [{ message: 'later', extensions: { code: 'THROTTLED' } }] } },
  ])('that pass repeat a query, and never a mutation: %#', async (busy) => {
    const service = { retry: { attempts: 3, backoff: '1ms' } };
    const api = await open({ service, before: (_request, count) => (count < 3 ? busy : undefined) });
    expect((await api.call('delete_book', { id: 'b0' })).status).toBe('failed');
    expect(api.requests).toHaveLength(1);
    expect(await api.json('book', { id: 'b0', fields: ['id'] })).toEqual({ id: 'b0' });
  });

  test.each(['<html>Welcome</html>', '{"ok":true}', '{"data":null}'])(
    '%s under HTTP 200 is no success',
    async (body) => {
      const { text } = await (await open({ before: () => ({ body }) })).call('delete_book', { id: 'b0' });
      expect(text).toMatch(/no GraphQL reply.*may have taken effect/s);
    },
  );
});
